//! The ways to build a host and its kernels.

use cl_layout::report::Grade::{Error, Unproven};
use cl_layout_tests::programs::Folder;

use super::{compile, grades, project, report, said_of, shell};

const KERNELS: &str = "typedef struct { float mass; int id; } Body;
kernel void right(global Body *bodies, float dt) {}
kernel void wrong(global Body *bodies) {}";

/// `World`'s constructor is in another file, so that clang describes it only there.
const HEADER: &str = "
struct Body { float mass; int id; };
struct Old { int mass; int id; };
struct World { World(); virtual void keep(); Body *bodies; Old *old; float dt; void step(); };
";

fn two_files() -> Folder {
    let host = "#include \"world.h\"
void World::step() {
    start(\"\");
    cl_kernel right = kernel(\"right\");
    set(right, 1, sizeof dt, &dt);
    launch_with(right, filled(bodies, 64));
    launch_with(kernel(\"wrong\"), filled(old, 64));
    puts(\"done\");
}";
    let folder = project(KERNELS, "step.cpp", host);
    folder.write("world.h", HEADER).write(
        "main.cpp",
        "#include \"world.h\"
World::World() : bodies(new Body[8]()), old(new Old[8]()), dt(1) {}
void World::keep() {}
int main() { World world; world.step(); return world.dt != 1; }",
    );
    folder
}

#[track_caller]
fn expect_drift(folder: &Folder, build: &str) {
    let report = report(folder);
    assert_eq!(
        Vec::from_iter(grades(&report).into_values()),
        [None, Some(Error)],
        "{build}\n{report}"
    );

    let line = report.calls.findings[0].host_location.as_ref().unwrap();
    assert_eq!((&*line.file, line.line), ("step.cpp", 8), "{build}");
}

#[test]
fn each_form_of_debug_information_is_read() {
    let folder = two_files();
    for flags in [
        "g++ -g -Og",
        "g++ -g -no-pie -gz",
        "g++ -g -flto -Og",
        "g++ -gdwarf-4 -fdebug-types-section",
        "g++ -g -gsplit-dwarf",
        "clang++ -g",
        "clang++ -g -fdebug-types-section",
    ] {
        compile(&folder, &format!("{flags} step.cpp main.cpp"));
        expect_drift(&folder, flags);
    }
}

#[test]
fn a_library_with_its_own_debug_file_is_read_and_a_stale_file_is_not() {
    let folder = two_files();
    let library = "g++ -g -w -shared -fPIC step.cpp -o libstep.so -l:libOpenCL.so.1 -femit-class-debug-always";
    shell(&folder, &format!("{library} && objcopy --only-keep-debug libstep.so step.debug"));
    shell(&folder, "objcopy --strip-debug --add-gnu-debuglink=step.debug libstep.so");
    compile(&folder, "g++ main.cpp -L. -lstep -Wl,-rpath,'$ORIGIN'");
    expect_drift(&folder, "a separate file");

    shell(
        &folder,
        &format!(
            "{library} -O1 && objcopy --strip-debug --add-gnu-debuglink=step.debug libstep.so"
        ),
    );
    assert_eq!(Vec::from_iter(grades(&report(&folder)).into_values()), [Some(Unproven); 2]);
}

#[test]
fn damaged_debug_information_stops_nothing() {
    let folder = two_files();
    compile(&folder, "g++ -g step.cpp main.cpp");
    shell(&folder, "objcopy --dump-section .debug_info=info app");
    let whole = std::fs::read(folder.path("info")).unwrap();

    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        let mut bytes = whole.clone();
        for _ in 0..1 << round {
            bytes[random.usize(..whole.len())] = random.u8(..);
        }
        folder.write("info", bytes);
        shell(&folder, &format!("objcopy --update-section .debug_info=info app damaged{round}"));
    }

    folder.write("all.sh", "for app in damaged*; do ./$app || exit; done");
    let ran = folder.cli("run --skip-kernels -- sh all.sh");
    assert!(!ran.err.contains("panicked"), "{}", ran.err);
    assert_eq!(ran.expect(1, &[]), "done\n".repeat(12));
}

#[test]
fn rust_is_read() {
    let host = r#"
        use std::ffi::{c_char, c_int, c_void};
        type Handle = *mut c_void;
        unsafe extern "C" {
            fn begin();
            fn with_buffer(name: *const c_char, host: *const c_void, size: usize);
            fn with_value(name: *const c_char, host: *const c_void, size: usize);
        }
        #[derive(Clone, Default)] #[repr(C)] struct Body { mass: f32, id: i32 }
        #[derive(Clone, Default)] struct Sorted { flag: u8, mass: f32, kind: u8 }
        struct Seconds(f32);
        struct World { bodies: Option<Vec<Body>>, ids: Box<[i32]> }

        fn slice<T>(name: &std::ffi::CStr, all: &[T]) {
            unsafe { with_buffer(name.as_ptr(), all.as_ptr().cast(), size_of_val(all)) }
        }
        fn main() {
            let world = Box::new(World { bodies: Some(vec![Body::default(); 9]), ids: vec![0; 9].into() });
            let dt = Seconds(1.0);
            unsafe {
                begin();
                with_buffer(c"a".as_ptr(), world.bodies.as_ref().unwrap().as_ptr().add(3).cast(), 16);
                with_buffer(c"b".as_ptr(), world.ids.as_ptr().cast(), 16);
                with_value(c"c".as_ptr(), (&raw const dt).cast(), 4);
            }
            slice(c"d", &vec![Sorted::default(); 6]);
            slice(c"e", &[[0.0_f32; 4]; 3]);
        }"#;
    let kernels = "typedef struct { float mass; int id; } Body;
        typedef struct { uchar flag; float mass; uchar kind; } Sorted;
        kernel void a(global Body *p) {} kernel void b(global float *p) {} kernel void c(float dt) {}
        kernel void d(global Sorted *p) {} kernel void e(global float4 *p) {}";
    let glue = r#"void begin(void) { start(""); }
        void with_buffer(const char *name, void *host, size_t size) { launch_with(kernel(name), filled(host, size)); }
        void with_value(const char *name, void *host, size_t size) { cl_kernel k = kernel(name); set(k, 0, size, host); launch(k); }"#;

    let folder = project(kernels, "glue.c", glue);
    folder.write("app.rs", host);
    shell(
        &folder,
        "gcc -w -c -fPIC glue.c && rustc -g -Awarnings --edition 2024 app.rs -Clink-arg=glue.o -Clink-arg=-l:libOpenCL.so.1 -Clink-arg=-lc",
    );

    let report = report(&folder);
    let expected = [None, Some(Error), None, Some(Error), None];
    assert_eq!(Vec::from_iter(grades(&report).into_values()), expected, "{report}");
    assert!(
        report.calls.findings.iter().all(|it| !it
            .host_location
            .as_ref()
            .unwrap()
            .text
            .contains("all.as_ptr"))
    );
}

#[test]
fn kernels_are_measured_as_the_program_has_built_them() {
    let host = r##"#include <unistd.h>
        static void with_float(const char *name) { float x = 1; cl_kernel k = kernel(name); set(k, 0, 4, &x); launch(k); }
        int main(void) {
            open_device();
            chdir("work");
            const char *text = "#include \"real.h\"\nkernel void NAME(real x) {}";
            program = from_text(text);
            check(clBuildProgram(program, 0, 0, "-I include -DNAME=included", 0, 0));
            system("echo 'typedef int real;' > include/real.h");
            with_float("included");
            clReleaseProgram(program);

            program = from_text(text);
            check(clBuildProgram(program, 0, 0, "-I include -DNAME=changed", 0, 0));
            system("rm -r include");
            with_float("changed");

            const char *name = "embedded.h";
            cl_program header = from_text("typedef struct { int x; } Params; int twice(int);");
            cl_program parts[] = {
                from_text("int twice(int n) { return 2 * n; }"),
                from_text("#include \"embedded.h\"\nkernel void linked(Params p) { twice(p.x); } kernel void idle(int n) {}"),
            };
            check(clCompileProgram(parts[0], 0, 0, "", 0, 0, 0, 0, 0));
            check(clCompileProgram(parts[1], 0, 0, "", 1, &header, &name, 0, 0));
            program = clLinkProgram(context, 0, 0, "", 2, parts, 0, 0, 0);
            with_float("linked");

            size_t size;
            program = from_text("kernel void binary(float x) {} kernel void zero(long n) {}");
            check(clBuildProgram(program, 0, 0, "", 0, 0));
            clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, 0);
            const unsigned char *bytes = malloc(size);
            clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, 0);
            program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, 0, 0);
            check(clBuildProgram(program, 0, 0, "", 0, 0));
            with_float("binary");
            double zero = 0; cl_kernel k = kernel("zero"); set(k, 0, 8, &zero); launch(k);
        }"##;
    let folder = project("", "app.c", host);
    folder.write("work/include/real.h", "typedef float real;");
    compile(&folder, "gcc -g app.c");

    let report = report(&folder);
    let expected = [
        ("binary", Some(Unproven)),
        ("changed", Some(Error)),
        ("included", None),
        ("linked", Some(Error)),
        ("zero", Some(Unproven)),
    ];
    assert_eq!(
        grades(&report),
        expected.map(|(name, grade)| (name.to_owned(), grade)).into(),
        "{report}"
    );
    assert!(said_of(&report, "binary").contains("from a binary"));

    let launches = report.launches.unwrap();
    assert_eq!(launches.never_launched, ["idle"]);
    assert_eq!((launches.compared, launches.not_compared), (3, 1));
}
