//! `cl-layout init`, on small projects in the shapes that real ones have.

use cl_layout_tests::programs::Folder;

const BODY: &str = "typedef struct { float mass; float speed; int id; } Body;\n";
const STEP: &str = "kernel void step(global Body *bodies) {}";
const LAUNCH: &str = "const char *file = \"kernels/step.cl\";\n";

/// Returns the config, after asserting that it passes now, and fails once `file` has drifted.
#[track_caller]
fn gates(folder: &Folder, file: &str) -> String {
    folder.cli("init").expect(0, &["wrote"]);
    folder.cli("check --strict").expect(0, &[]);
    folder.write(file, folder.read(file).replace("float mass", "int mass"));
    folder.cli("check").expect(1, &[".mass`"]);
    folder.read("cl-layout.toml")
}

#[test]
fn it_finds_hosts_and_include_folders() {
    let folder = Folder::default();
    folder
        .write(
            "kernels/step.cl",
            format!("#include \"real.h\"\n{}{STEP}", BODY.replace("float speed", "real speed")),
        )
        .write("common/real.h", "typedef float real;")
        .write("include/sim/body.h", BODY)
        .write("src/main.cpp", format!("#include <sim/body.h>\n{LAUNCH}"));
    assert!(gates(&folder, "include/sim/body.h").contains("host = \"src/main.cpp\""));
}

#[test]
fn it_finds_the_macros_of_both_builds() {
    let folder = Folder::default();
    let body = BODY.replace("int id", "int id[IDS]");
    folder
        .write("kernels/step.cl", format!("#ifndef GPU\n#error\n#endif\n{body}{STEP}"))
        .write("build.c", "const char *options = \"-cl-mad-enable -DGPU\";")
        .write(
            "main.c",
            format!(
                "#ifdef HAVE_OPENCL\n#include <stdio.h>\nenum {{ COUNT = 3 }};\n{}{LAUNCH}
             void build(char *to) {{ sprintf(to, \"-DIDS=%d\", COUNT); }}\n#endif",
                body.replace("IDS", "COUNT")
            ),
        );
    assert!(!gates(&folder, "main.c").contains("IDS"));
}

#[test]
fn it_passes_a_macro_that_chooses_a_type() {
    let folder = Folder::default();
    let choice = "#if WORD == 8\n#define word long\n#else\n#define word int\n#endif\n";
    let build = "#include <stdio.h>
        void build(char *to) { sprintf(to, \"-cl-mad-enable %s%d\", \"-DWORD=\", (int)sizeof(double)); }";
    folder
        .write("kernels/step.cl", format!("{choice}{}{STEP}", BODY.replace("int id", "word id")))
        .write("build.c", build)
        .write("main.c", BODY.replace("int id", "long long id") + LAUNCH);
    assert!(gates(&folder, "main.c").contains("build.c"));
}

#[test]
fn it_pairs_a_renamed_copy_and_no_chance_namesake() {
    let folder = Folder::default();
    folder
        .write("kernels/step.cl", format!("{BODY}{STEP}"))
        .write("html/body.h", "struct Body { char *text; };")
        .write("main.cpp", BODY.replace("Body", "BodyData") + LAUNCH);
    assert!(gates(&folder, "main.cpp").contains("pair = \"BodyData=Body\""));
}

#[test]
fn many_kernels_share_a_table_that_takes_in_new_ones() {
    let folder = Folder::default();
    folder.write("main.c", format!("{BODY}{LAUNCH}"));
    for name in ["step", "kick", "drift"] {
        folder.write(&format!("kernels/{name}.cl"), format!("{BODY}{STEP}").replace("step", name));
    }
    assert_eq!(gates(&folder, "kernels/kick.cl").matches("\n[[check]]").count(), 1);
    folder.write("kernels/new.cl", format!("{}{STEP}", BODY.replace("int id", "float id")));
    folder.cli("check").expect(1, &["kernels/new.cl:1"]);
}

#[test]
fn a_type_that_depends_on_a_run_time_macro_is_accepted_as_it_is() {
    let folder = Folder::default();
    let build =
        "#include <stdio.h>\nvoid build(char *to, int width) { sprintf(to, \"-DIDS=%d\", width); }";
    let kernel = BODY.replace("int id", "int id[IDS]") + STEP;
    folder
        .write("project/kernels/step.cl", &kernel)
        .write("project/main.c", format!("{BODY}{LAUNCH}{build}"));

    folder.cli("init project").expect(0, &["the baseline now accepts"]);
    folder.cli("check --config project/cl-layout.toml").expect(0, &["0 findings"]);
    folder.write("project/kernels/step.cl", kernel.replace("float mass", "int mass"));
    folder.cli("check --config project/cl-layout.toml").expect(1, &["Body"]);
}

#[test]
fn it_writes_over_nothing_and_needs_a_kernel() {
    let folder = Folder::default();
    folder.cli("check").expect(2, &["cl-layout init"]);
    folder.cli("init").expect(2, &["no kernel file"]);
    folder.write("step.cl", STEP).cli("init").expect(2, &["no host file was found", "step.cl"]);
    assert!(!folder.path("cl-layout.toml").exists());
    assert!(!folder.path("cl-layout.baseline.toml").exists());
    folder.write("cl-layout.toml", "# mine").cli("init").expect(2, &["exists"]);
    assert_eq!(folder.read("cl-layout.toml"), "# mine");
}

#[test]
fn it_turns_on_a_kernel_under_an_if() {
    let folder = Folder::default();
    folder
        .write("kernels/step.cl", format!("{BODY}#ifdef MOVING\n{STEP}\n#endif"))
        .write("main.c", format!("{BODY}{LAUNCH}const char *options = \"-DMOVING\";"));
    gates(&folder, "main.c");
}

#[test]
fn it_names_each_file_that_it_leaves_out() {
    let folder = Folder::default();
    folder
        .write("kernels/step.cl", format!("{BODY}{STEP}"))
        .write("hidden.cl", "#if RARE\nkernel void rare(global int *out) {}\n#endif")
        .write("types.cl", BODY)
        .write("manual.h", "/* As in\n kernel void example() */ int kernel; void run();")
        .write("plain.CL", "kernel void fill(global int *out) {}")
        .write("inline.cpp", "auto source = \"\\n__kernel void blur(global int *out) {}\";")
        .write("main.c", format!("{BODY}{LAUNCH}"));
    let config = gates(&folder, "main.c");
    for words in
        ["  hidden.cl", "header = \"types.cl\"", "  plain.CL", "header-variable = \"source\""]
    {
        assert!(config.contains(words), "{words}: {config}");
    }
    assert!(!config.contains("manual.h"), "{config}");
}

#[test]
fn it_takes_the_original_and_not_the_builds_copy() {
    let folder = Folder::default();
    folder
        .write("kernels/one step.cl", format!("{BODY}{STEP}"))
        .write("build/one step.cl", format!("{BODY}{STEP}"))
        .write("build/CMakeCache.txt", "")
        .write("main.c", format!("{BODY}const char *file = \"one step.cl\";"));
    assert!(!gates(&folder, "main.c").contains("build/"));
}

#[test]
fn it_reads_options_that_cpp_joins() {
    for join in [
        "\"-DIDS=\" + std::to_string(kIds + 1) + \" -w\"",
        "out << \"-D IDS=\" << kIds + 1 << \" -w\"",
    ] {
        let folder = Folder::default();
        let body = BODY.replace("int id", "int id[IDS]");
        let host = format!(
            "enum {{ kIds = 2 }};\n{}{LAUNCH}void build() {{ {join}; }}",
            body.replace("IDS", "3")
        );
        folder
            .write("kernels/step.cl", body + STEP)
            .write("main.cpp", format!("#include <sstream>\nstd::ostringstream out;\n{host}"));
        gates(&folder, "main.cpp");
    }
}

#[test]
fn it_adds_the_hosts_that_have_only_constants() {
    let folder = Folder::default();
    folder
        .write("kernels/step.cl", format!("#define TILE 8\n#define LANES 4\n{BODY}{STEP}"))
        .write("step.c", "#define TILE 8")
        .write("run.c", "#define LANES 4\nconst char *name = \"step\";")
        .write("main.c", format!("{BODY}{LAUNCH}"));
    assert!(gates(&folder, "main.c").contains(r#"["main.c", "run.c", "step.c"]"#));
}

#[test]
fn comments_suggest_nothing_and_strings_may_hold_any_character() {
    let folder = Folder::default();
    let body = BODY.replace("int id", "int id[IDS]");
    let build = "/* \"-DIDS=9\" */ const char quote = '\"', *options = \"-I a;b -DIDS=3\";";

    folder
        .write("kernels/step.cl", format!("{body}{STEP}"))
        .write("main.c", format!("{}{LAUNCH}{build}", body.replace("IDS", "3")))
        .write("a_note.c", format!("// {LAUNCH}struct Body {{ char tag; }};"));

    assert!(!gates(&folder, "main.c").contains("a_note.c"));
}

#[test]
fn an_update_adds_tables_and_accepts_only_what_is_in_new_files() {
    let folder = Folder::default();
    folder
        .write("kernels/step.cl", format!("{BODY}{STEP}"))
        .write("main.c", format!("{BODY}{LAUNCH}"));
    folder.write("old.cl", "kernel void old(int n) {}").cli("init").expect(0, &["1 of 2"]);
    let before = folder.read("cl-layout.toml");

    folder
        .write("old.cl", "kernel void old(float n) {}")
        .write("lone.cl", "kernel void lone(int n) {}")
        .write("two.cl", "typedef struct { float b; } B; kernel void two(global B *b) {}")
        .write("two.c", "#include <b.h>\nconst char *name = \"two.cl\";")
        .write(".vendor/b.h", "typedef struct { double b; } B;");
    folder.cli("init --update -I .vendor").expect(0, &["2 of 4", "errors"]);

    assert!(folder.read("cl-layout.toml").starts_with(&before));
    let report = folder.cli("check").expect(1, &["error: `B.b`", "old.cl:1", "1 unproven"]);
    assert!(!report.contains("lone.cl"), "{report}");
}

#[test]
fn it_reads_a_macro_with_parameters() {
    let folder = Folder::default();
    let body = format!("#ifndef WIDEN\n#define WIDEN(n) n\n#endif\n{BODY}");
    let build =
        "const char *options = \"-D TWICE(n)=2*n -DWIDEN(n)=TWICE(n)\", *usage = \"-DMAD(a, b)\";";
    folder
        .write("kernels/step.cl", body.replace("int id", "int id[WIDEN(2)]") + STEP)
        .write("main.c", BODY.replace("int id", "int id[4]") + LAUNCH + build);
    gates(&folder, "main.c");
}

#[test]
fn a_guessed_pair_gives_no_error() {
    let folder = Folder::default();
    let other = BODY.replace("Body", "Sample").replace("float", "double");
    folder.write("kernels/step.cl", format!("{BODY}{STEP}")).write("main.c", other + LAUNCH);

    folder.cli("init").expect(0, &["1 of 1"]);
    assert!(!folder.read("cl-layout.toml").contains("pair"));
    folder.cli("check").expect(0, &["accepted"]);
}

#[test]
fn a_file_named_like_a_system_header_brings_no_include_folder() {
    let folder = Folder::default();
    folder
        .write("kernels/step.cl", format!("{BODY}{STEP}"))
        .write("compat/stdint.h", "typedef short int32_t;")
        .write(
            "main.c",
            format!("#include <stdint.h>\n{}{LAUNCH}", BODY.replace("int ", "int32_t ")),
        );
    assert!(!gates(&folder, "main.c").contains("compat"));
}

#[test]
fn files_that_come_in_pairs_may_share_a_kernels_name() {
    let folder = Folder::default();
    for (name, number) in [("blur", "int"), ("sharpen", "float")] {
        let host = format!(
            "#include <CL/cl.h>\nvoid {name}(cl_program p, {number} by) {{
                clSetKernelArg(clCreateKernel(p, \"filter\", 0), 0, sizeof by, &by);
            }}"
        );
        folder.write(&format!("{name}.cl"), format!("kernel void filter({number} by) {{}}"));
        folder.write(&format!("{name}.c"), host);
    }

    folder.cli("init").expect(0, &["2 of their 2 parameters"]);
    assert!(folder.read("cl-layout.toml").contains("header = \"blur.cl\"\nhost = \"blur.c\"\n"));
}

#[test]
fn no_file_that_sets_arguments_is_left_out_in_silence() {
    let folder = Folder::default();
    let set = |name: &str, ty: &str| {
        format!(
            "#include <CL/cl.h>\nextern cl_kernel k;\nvoid {name}({ty} n) {{ clSetKernelArg(k, 0, sizeof n, &n); }}\n"
        )
    };
    let create = "cl_kernel k; void start(cl_program p) { k = clCreateKernel(p, \"fill\", 0); }";
    folder
        .write("fill.cl", "kernel void fill(int n) {}")
        .write("main.c", set("first", "int") + create)
        .write("step.c", set("step", "int"));
    folder.cli("init").expect(0, &["1 of 1"]);
    folder.cli("check").expect(0, &["2 calls"]);

    folder.write("later.c", set("later", "long"));
    folder.cli("check").expect(1, &["later.c:1", "is the host of no table"]);
}

#[test]
fn a_string_is_checked_though_another_samples_file_has_its_kernel() {
    let folder = Folder::default();
    let own = format!(
        "{BODY}const char *text = \"{} {STEP}\"; void buildProgram(void);",
        BODY.trim().replace("int id", "float id")
    );
    folder
        .write("one/main.c", own)
        .write("two/kernels/step.cl", format!("{BODY}{STEP}"))
        .write("two/main.c", format!("{BODY}{LAUNCH}"));
    folder.cli("init").expect(0, &["2 of 2"]);
    folder.cli("check").expect(1, &["error: `Body.id`", "one/main.c:1"]);
}

#[test]
fn it_does_not_choose_between_two_headers_of_one_name() {
    let folder = Folder::default();
    folder
        .write("kernels/step.cl", format!("{BODY}{STEP}"))
        .write("include/body.h", BODY)
        .write("old/body.h", BODY.replace("int id", "short id"))
        .write("src/main.c", format!("#include \"body.h\"\n{LAUNCH}"));
    folder.cli("init").expect(0, &["the baseline now accepts"]);
    assert!(!folder.read("cl-layout.toml").contains("old"));
    folder.cli("check").expect(0, &["`body.h` was not found"]);
}

#[test]
fn a_kernel_file_that_its_host_makes_a_string_of_is_checked_from_any_folder() {
    let folder = Folder::default();
    let host = "#define TEXT(...) #__VA_ARGS__\n#ifdef GPU\n#include \"step.cl\"\n#endif\n";
    folder
        .write("app/step.cl", format!("static const char *const source = TEXT(\n{BODY}{STEP});"))
        .write("app/main.c", format!("{host}{BODY}"));

    folder.cli("init app").expect(0, &["1 of 1", "the baseline now accepts"]);
    folder.cli("check --config ./app/cl-layout.toml").expect(0, &["1 type", "1 accepted"]);
    folder.write("app/main.c", format!("{host}{}", BODY.replace("float mass", "int mass")));
    folder.cli("check --config app/cl-layout.toml").expect(1, &["error: `Body.mass`"]);
}
