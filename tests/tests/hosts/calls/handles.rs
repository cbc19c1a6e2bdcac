//! Following a handle and an index through a host's code.

use serde_json::Value;

use super::checked;

const KERNELS: &str =
    "kernel void ints(int a, int b, int c) {} kernel void floats(float a, float b, float c) {}";

/// Each line that ends in `// right`, `// wrong` or `// open` has one call, with that verdict.
#[track_caller]
fn traces(code: &str) {
    let host = format!(
        "#include <cstdlib>\n#include <map>\n#include <string>\n#include <vector>
         extern cl_program p; extern int n; extern bool a, b;
         #define NEW(name) clCreateKernel(p, name, 0)
         #define INT(k, index) clSetKernelArg(k, index, sizeof n, &n)
         void first() {{ INT(NEW(\"ints\"), 0); }} // right
         {code}"
    );
    let lines_with = |mark: &str| {
        Vec::from_iter(
            (3..)
                .zip(host.lines())
                .filter(|(_, line)| line.ends_with(mark))
                .map(|(number, _)| number),
        )
    };
    let status = i32::from(!lines_with("// wrong").is_empty() || !lines_with("// open").is_empty());
    let text = checked("host.cpp", &host, KERNELS, "--format json").expect(status, &[]);
    let calls = &serde_json::from_str::<Value>(&text).unwrap()["devices"][0]["calls"];
    let lines_in = |key: &str, pointer: &str| {
        let each = calls[key].as_array().unwrap().iter();
        let mut lines =
            Vec::from_iter(each.map(|entry| entry.pointer(pointer).unwrap().as_u64().unwrap()));
        lines.sort();
        lines
    };
    assert_eq!(lines_in("findings", "/host_location/line"), lines_with("// wrong"), "{calls:#}");
    assert_eq!(lines_in("not_compared", "/line"), lines_with("// open"), "{calls:#}");
    assert_eq!(calls["compared"], lines_with("// right").len() + lines_with("// wrong").len());
}

#[test]
fn a_call_that_is_wrong_for_some_kernels_is_an_error_only_if_it_always_runs() {
    traces(
        r#"void run() {
            cl_kernel k = a ? NEW("ints") : NEW("floats");
            INT(k, 0); // wrong
            if (a) INT(k, 0); // open
            if (INT(k, 3) != CL_SUCCESS) return; // wrong
            INT(k, 1); // wrong
            a && INT(k, 1); // open
            if (!a) return;
            INT(k, 2); // open
        }
        void ended() {
            cl_kernel k = NEW("floats");
            if (a) k = NEW("ints"); else std::abort();
            INT(k, 0); // right
            switch (n) { case 0: case 1: k = NEW("floats"); break; default: throw 1; }
            INT(k, 0); // wrong
            if (sizeof n == 1) INT(k, 0); // open
        }"#,
    );
}

#[test]
fn loops_and_jumps_carry_later_assignments_back() {
    traces(
        r#"void loop() {
            cl_kernel k = NEW("ints");
            int index = 0;
            while (a) {
                INT(k, 0); // open
                INT(NEW("ints"), index++); // open
                k = NEW("floats");
            }
        }
        void jump() {
            cl_kernel k = NEW("ints");
          again:
            INT(k, 0); // wrong
            k = NEW("floats");
            if (a) goto again;
        }
        void start() {
            if (int status = INT(NEW("floats"), 0); status != 0) return; // wrong
            int status;
            if (status = INT(NEW("floats"), 0); status != 0) return; // wrong
        }"#,
    );
}

#[test]
fn counters_are_counted() {
    traces(
        r#"#define NEXT(k, i) INT(k, (i)++)
        void skip(int &index);
        void run() {
            cl_kernel k = NEW("ints");
            int i = 0;
            INT(k, i++); // right
            NEXT(k, i); // right
            INT(k, i + 1); // wrong
            INT(k, ++i); // wrong
            i -= 1;
            INT(k, i--); // right
            INT(k, i + 1); // right
            if (a) i++;
            INT(k, i); // open
            int j = 5, l = 5;
            skip(j);
            INT(k, j); // open
            [&] { l = 0; }();
            INT(k, l); // open
        }"#,
    );
}

#[test]
fn handles_pass_through_members_arrays_and_functions() {
    traces(
        r#"struct State { cl_kernel member, both[2]; std::map<int, cl_kernel> map; std::vector<cl_kernel> all; } s;
        const char *const NAME = "floats";
        int create(cl_program, const char *name, cl_kernel *out);
        static cl_kernel getter() { return s.member; }
        static void helper(cl_kernel k) {
            INT(k, 0); // wrong
        }
        static void replace(cl_kernel &k) { k = NEW("floats"); }
        void elsewhere(cl_kernel *k);
        void start() {
            s.member = NEW(NAME);
            s.both[0] = NEW("ints");
            create(p, "floats", &s.both[1]);
            s.map[7] = NEW("ints");
            s.all.push_back(NEW("floats"));
            for (auto &k : s.all) clReleaseKernel(k);
        }
        void run(std::string name) {
            helper(getter());
            INT(s.both[0], 0); // right
            INT(s.both[1], 0); // wrong
            INT(s.both[n], 0); // open
            INT(s.map.at(7), 0); // right
            INT(s.map.find(n)->second, 0); // right
            INT(s.all[n], 0); // wrong
            cl_kernel x = NEW("ints"), y = NEW("floats"), z = NEW("floats");
            replace(x);
            INT(x, 0); // open
            elsewhere(&y);
            INT(y, 0); // open
            cl_kernel *alias = &z;
            *alias = NEW("ints");
            INT(z, 0); // open
            INT(NEW(name.c_str()), 0); // open
            INT(NEW("absent"), 0); // open
        }"#,
    );
}

#[test]
fn code_that_does_not_compile_is_counted_and_not_trusted() {
    traces(
        r#"cl_kernel shared;
        void start() { shared = NEW("floats"); if (a) shared = NEW(missing("ints")); }
        void run() {
            cl_kernel k = NEW("floats");
            k = missing();
            INT(k, 0); // open
            INT(shared, 0); // open
            clSetKernelArg(NEW("ints"), 0, sizeof gone, &gone); // open
            INT(NEW("floats"), 0); // wrong
        }
        template <class T> void set(cl_kernel k, T value) {
            clSetKernelArg(k, 0, sizeof value, &value); // open
        }"#,
    );
    let deep = format!(
        "void deep() {{ {} INT(NEW(\"ints\"), 0); }} // open",
        "if (a) n++; else ".repeat(600)
    );
    traces(&deep);
}

#[test]
fn no_call_goes_uncounted() {
    traces(
        r#"void thrown() { throw INT(NEW("floats"), 0); } // wrong
        void jump() { goto in; if (0) { in: INT(NEW("floats"), 0); } } // wrong
        void dead() { return; INT(NEW("floats"), 0); } // open
        struct Pass { void SetKernelArg() { INT(NEW("floats"), 0); } }; // wrong
        void run(Pass pass) { pass.SetKernelArg(); }"#,
    );
}

#[test]
fn a_name_that_may_have_changed_is_not_trusted() {
    traces(
        r#"extern "C" char *strcat(char *, const char *) noexcept;
        cl_kernel load(const std::string &name), from(const char *file, const char *name);
        cl_kernel build(const char *name, const char *options);
        void run(const char *other) {
            char array[32] = "floats";
            strcat(array, other);
            INT(NEW(array), 0); // open
            std::string string = "floats";
            string += other;
            INT(load(string), 0); // open
            const std::string fixed = "floats";
            INT(load(fixed), 0); // wrong
            INT(NEW(fixed.c_str()), 0); // wrong
            INT(from("floats", other), 0); // open
            INT(from(other, "floats"), 0); // wrong
            INT(build("floats", other), 0); // wrong
        }"#,
    );
}

#[test]
fn an_indirect_write_is_not_missed() {
    traces(
        r#"#include <algorithm>
        #include <cstring>
        #include <tuple>
        #define START cl_kernel k = NEW("floats"), l = k, ks[2] = {k, NEW("ints")}; int i = 7, j
        void next(cl_kernel, int, int, int *);
        void tied() { START; std::tie(i, j) = std::make_pair(0, 1); INT(ks[1], i); } // open
        void advanced() { START; next(k, 0, 0, &i); INT(ks[1], i); } // open
        void referred() { START; struct { int &to; } s = {i}; s.to = 0; INT(ks[1], i); } // open
        void either() { START; (a ? i : j) -= 7; INT(ks[1], i); } // open
        void zeroed() { int i{}; if (a) i = 7; if (!a) INT(NEW("ints"), i); } // open
        void chosen() { START; (a ? k : l) = ks[1]; INT(k, 0); } // open
        void table() { START; struct { cl_kernel *to; } s = {&k}; *s.to = ks[1]; INT(k, 0); } // open
        void captured() { START; [&to = k] { to = NEW("ints"); }(); INT(k, 0); } // open
        void bytes() { START; memcpy(ks, ks + 1, sizeof k); INT(ks[0], 0); } // open
        void copied() { START; std::copy(ks + 1, ks + 2, ks); INT(ks[0], 0); } // open
        template <class T> void replace(T &k) { k = NEW("ints"); }
        void generic() { START; replace(k); INT(k, 0); } // open
        void listed() { START; cl_kernel *to[] = {&k}; *to[0] = ks[1]; INT(k, 0); } // open
        void pushed(std::vector<cl_kernel *> to) { START; to.push_back(&k); *to[0] = ks[1]; INT(k, 0); } // open
        struct S { cl_kernel k; };
        void member(S s) { START; s.k = k; s.*&S::k = ks[1]; INT(s.k, 0); } // open
        void assembled() { START; asm("" : "=r"(i)); INT(ks[1], i); } // open
        void stepped() { START; cl_kernel *first = &ks[0]; INT(first[1], 0); } // open
        void rows() { START; cl_kernel m[2][1] = {k, ks[1]}; INT(m[1][0], 0); } // open
        void flat() { START; struct { cl_kernel m[2], z; } s = {k, k, ks[1]}; INT(s.z, 0); } // open"#,
    );
}

#[test]
fn an_indirect_way_is_not_missed() {
    traces(
        r#"void caught() {
            cl_kernel k = NEW("floats");
            try { k = NEW("ints"); first(); return; } catch (...) { INT(k, 0); } // open
        }
        void fallback() {
            int failed = clBuildProgram(p, 0, 0, 0, 0, 0);
            cl_kernel k = failed ? NEW("floats") : NEW("ints"), l = NEW("ints");
            if (failed) l = NEW("floats");
            if (!failed) INT(k, 0); // open
            if (!failed) INT(l, 0); // open
        }
        void skipped() { cl_kernel k = a ? NEW("floats") : NEW("ints"); n = n ?: INT(k, 0); } // open
        void like_a_setter(cl_kernel k, int, int, int *) { INT(k, 0); } // wrong
        void callback(cl_kernel k) { INT(k, 0); } // open
        void (*const table[])(cl_kernel) = {callback};
        struct Base { virtual void set(cl_kernel) = 0; };
        struct Pass : Base { void set(cl_kernel k) override { INT(k, 0); } }; // open
        struct Owner { Owner(cl_kernel k) { INT(k, 0); } }; // open
        void run(Pass &pass, Base &base) {
            std::vector<Owner> owners{Owner(NEW("ints"))};
            owners.emplace_back(NEW("floats"));
            like_a_setter(NEW("floats"), 0, 0, &n);
            callback(NEW("ints"));
            table[0](NEW("floats"));
            pass.set(NEW("ints"));
            base.set(NEW("floats"));
        }"#,
    );
}

#[test]
fn an_allocated_array_holds_only_what_is_stored_in_it() {
    traces(
        r#"void fill(void *);
        void run() {
            cl_kernel *zeroed = NULL;
            zeroed = (cl_kernel *)calloc(n, sizeof(cl_kernel));
            zeroed[n] = NEW("ints");
            INT(zeroed[n], 0); // right
            free(zeroed);
            cl_kernel *made = new cl_kernel[n];
            made[n] = NEW("floats");
            INT(made[n], 0); // wrong
            cl_kernel *cleared = new cl_kernel[4]();
            cleared[n] = NEW("ints");
            INT(cleared[n], 0); // right
            cl_kernel *listed = new cl_kernel[2]{NEW("ints")};
            listed[1] = NEW("floats");
            INT(listed[0], 0); // open
            cl_kernel *one, *same;
            one = same = static_cast<cl_kernel *>(malloc(16));
            one[0] = NEW("floats");
            same[1] = NEW("ints");
            INT(one[1], 0); // open
            cl_kernel *lent = (cl_kernel *)malloc(16);
            lent[0] = NEW("floats");
            fill(lent);
            INT(lent[1], 0); // open
        }"#,
    );
}

#[test]
fn a_string_names_a_kernel_if_nothing_changes_it() {
    traces(
        r#"cl_kernel load(std::string name);
        void change(std::string &);
        void run() {
            std::string fixed = "floats", longer = "floats", lent = "floats", caught = "floats";
            longer += "2";
            change(lent);
            [&] { caught.clear(); }();
            INT(load(fixed), 0); // wrong
            INT(NEW(fixed.c_str()), 0); // wrong
            INT(load(std::string(fixed, 1)), 0); // open
            INT(load(longer), 0); // open
            INT(load(lent), 0); // open
            INT(load(caught), 0); // open
        }
        void with_errors() {
            std::string fixed = "floats", longer = "floats";
            longer += missing();
            INT(load(fixed), 0); // wrong
            INT(load(longer), 0); // open
        }"#,
    );
}

#[test]
fn a_list_within_a_list_is_not_evaluated() {
    traces(
        r#"void run() {
            cl_uint8 zeros = {{0}};
            int last{1 * 2};
            INT(NEW("ints"), last); // right
        }"#,
    );
}

#[test]
fn a_projects_own_namespace_cl_is_not_taken_for_the_bindings() {
    traces(r#"namespace cl { void run() { INT(NEW("floats"), 0); } } // wrong"#);
}
