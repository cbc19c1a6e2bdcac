//! The program keeps its input, output and signals, and the command has its flags and statuses.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use cl_layout_tests::programs::{Folder, OCLGRIND, Ran, binary};

use super::{compile, project, shell};

/// Its `main` has a kernel `k` that takes an `int`.
fn program(statements: &str, flags: &str) -> Folder {
    let host = format!(
        "#include <signal.h>\n#include <sys/resource.h>\n#include <unistd.h>\nint main(void) {{ start(\"\"); cl_kernel k = kernel(\"k\");\n{statements}\n}}"
    );
    let kernels = "kernel void k(int step) {} kernel void answer(global int *n) { *n = 42; }";
    let folder = project(kernels, "app.c", &host);
    compile(&folder, &format!("gcc {flags} app.c"));
    folder
}

const RIGHT: &str = "int n = 1; set(k, 0, 4, &n); launch(k);";
const WRONG: &str = "float n = 1; for (int i = 0; i < 50; i++) { set(k, 0, 4, &n); launch(k); }";

/// Gives the command once the program has printed a line.
fn started(folder: &Folder) -> Child {
    let mut command = folder.command(binary(), &["run", "./app"]);
    command.env("TMPDIR", folder.path(".")).stdin(Stdio::piped());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

#[test]
fn a_finding_comes_once_with_the_users_line_and_outlasts_a_crash() {
    let folder = program(&format!("{WRONG} puts(\"ran\"); fflush(stdout); abort();"), "-g");

    let ran = folder.cli("run -- sh -c ./app;./app");
    assert_eq!(ran.err.matches("error: `k.step`").count(), 1, "{}", ran.err);
    let words = [
        "host:   app.c:6: float n",
        "the program failed",
        "never launched (`answer`)",
        "compared 1 of 1 parameter",
    ];
    assert_eq!(ran.expect(1, &words), "ran\nran\n");

    folder.cli("run --allow k.step --format junit -o out.xml ./app").expect(2, &[]);
    assert!(folder.read("out.xml").contains("<error message=\"the program failed"));
}

#[test]
fn what_is_unproven_can_be_accepted() {
    let folder = program(RIGHT, "");

    folder.cli("run ./app").expect(1, &["unproven:", "-g -Og", "compared 0 of 1"]);
    folder.cli("run --accept ./app").expect(0, &["wrote cl-layout-run.baseline.toml: 1 added"]);
    folder.cli("run --accept false").expect(2, &["every old entry stays"]);
    folder.cli("run ./app").expect(0, &["1 accepted"]);
}

#[test]
fn a_global_does_not_speak_for_another_in_code_without_debug_information() {
    let host = "extern int right; extern float wrong; void *all[] = { &right, &wrong };
        int main(void) {
            start(\"\"); cl_kernel k = kernel(\"k\");
            for (int i = 0; i < 2; i++) { set(k, 0, 4, all[i]); launch(k); }
        }";
    let folder = project("kernel void k(int step) {}", "app.c", host);
    folder.write("globals.c", "int right = 1; float wrong = 1;");
    compile(&folder, "gcc -g -c globals.c && gcc app.c globals.o");

    folder.cli("run ./app").expect(1, &["error: `k.step`"]);
}

#[test]
fn a_run_that_shows_nothing_is_no_pass() {
    let folder = Folder::default();
    folder.cli("run true").expect(2, &["launched no kernel"]);
    folder.cli("run ./missing").expect(2, &["cannot run ./missing"]);
    folder.cli("run -o no/report.txt -- touch ran").expect(2, &["no/"]);
    assert!(!folder.path("ran").exists());
}

#[test]
fn calls_without_a_free_descriptor_are_unproven() {
    let without_descriptors = |before: &str, during: &str, after: &str| {
        let statements = format!(
            "{before} struct rlimit old; getrlimit(RLIMIT_NOFILE, &old);
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){{ 0, old.rlim_max }});
            {during} setrlimit(RLIMIT_NOFILE, &old); {after}"
        );
        let ran = program(&statements, "-g").cli("run --skip-kernels ./app");
        assert!(!ran.err.contains("error:"), "{}", ran.err);
        ran.expect(1, &["unproven:", "could not be reported"]);
    };

    without_descriptors(RIGHT, "set(k, 0, 4, &n);", "launch(k);");
    without_descriptors(&format!("{RIGHT} float x = 1; set(k, 0, 4, &x);"), "launch(k);", "");
}

#[test]
fn the_layers_folder_is_private() {
    let folder = Folder::default();
    folder.write("mode.sh", "stat -c %a \"$CL_LAYOUT_RUN\"");
    assert_eq!(folder.cli("run sh mode.sh").expect(2, &[]), "700\n");
}

#[test]
fn a_process_that_outlives_the_program_is_unproven() {
    let folder = program(
        &format!(
            "{RIGHT} puts(\"\"); fflush(stdout); while (access(\"app\", F_OK) == 0) usleep(10000);"
        ),
        "-g",
    );
    folder.write("start.sh", "mkfifo ready; ./app >ready 2>&1 & read line <ready");
    folder.cli("run sh start.sh").expect(1, &["has outlived the program"]);
}

#[test]
fn kernels_run_unless_they_are_skipped_and_any_device_can_be_a_gpu() {
    let statements =
        "int n = 5; cl_mem b = filled(&n, 4); launch_with(kernel(\"answer\"), b); get(b, 4, &n);
        cl_device_type type; clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, 0);
        printf(\"%d %d\", n, type == CL_DEVICE_TYPE_GPU);";
    let pocl = [("OCL_ICD_VENDORS", "pocl.icd")];

    let folder = program(statements, "-g");
    assert_eq!(folder.cli_with("run ./app", &pocl).expect(0, &[]), "42 0");

    compile(&folder, "gcc -g -DDEVICE_TYPE=CL_DEVICE_TYPE_GPU app.c");
    folder.cli_with("run ./app", &pocl).expect(2, &["--as-gpu"]);
    assert_eq!(folder.cli_with("run --as-gpu --skip-kernels ./app", &pocl).expect(0, &[]), "5 1");
}

#[test]
fn the_device_is_the_programs_own() {
    let kernels = "typedef struct { int id; double mass; } Body; kernel void k(global Body *p) {}";
    let host = "int main(void) { struct { int id; double mass; } all[4] = {0}; start(\"\"); launch_with(kernel(\"k\"), filled(all, 64)); }";
    let folder = project(kernels, "app.c", host);
    compile(&folder, "gcc -g app.c");

    let oclgrind = format!("run env OCL_ICD_VENDORS={OCLGRIND}");
    folder.cli(&format!("{oclgrind} ./app")).expect(0, &["device: Oclgrind"]);
    let packed = format!("{oclgrind} OCLGRIND_BUILD_OPTIONS=-fpack-struct=4 ./app");
    folder.cli(&packed).expect(1, &["error: `k.p.mass`", "offset 4 in the kernel"]);
}

#[test]
fn a_signal_reaches_the_program_and_the_report_still_comes() {
    let folder = program(&format!("{WRONG} puts(\"\"); fflush(stdout); pause();"), "-g");
    let child = started(&folder);
    shell(&folder, &format!("kill -TERM {}", child.id()));

    let output = child.wait_with_output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(report.contains("SIGTERM") && report.contains("k.step"), "{report}");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(shell(&folder, "ls -A | grep -c '^.tmp' || true"), "0\n");
}

#[test]
fn the_program_runs_on_when_the_command_has_died() {
    let folder = program(
        &format!("puts(\"\"); fflush(stdout); int c = getchar(); {WRONG} putchar(c);"),
        "-g",
    );
    let mut child = started(&folder);
    let mut input = child.stdin.take().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();

    input.write_all(b"x").unwrap();
    let mut rest = String::new();
    child.stdout.unwrap().read_to_string(&mut rest).unwrap();
    assert_eq!(rest, "x");
}

#[test]
fn a_loader_without_layers_is_replaced_or_named() {
    let folder = program(WRONG, "-g");
    // The system's loader, made to look for another variable.
    let without_layers = "mkdir old && sed s/OPENCL_LAYERS/OPENCL_LATERS/ $(gcc -print-file-name=libOpenCL.so.1) >old/libOpenCL.so.1";
    shell(&folder, without_layers);

    let mut command = folder.command(binary(), &["run", "./app"]);
    Ran::of(command.env("LD_LIBRARY_PATH", folder.path("old"))).expect(1, &["error: `k.step`"]);

    compile(&folder, "gcc -g app.c -Wl,--disable-new-dtags,-rpath,'$ORIGIN/old'");
    folder.cli("run ./app").expect(3, &["old/libOpenCL.so.1, takes no layers", "RPATH"]);
}

#[test]
fn a_launch_that_would_pass_the_layer_by_is_unproven() {
    let ask = "cl_platform_id p; clGetPlatformIDs(1, &p, 0);
        if (!clGetExtensionFunctionAddressForPlatform(p, \"clCommandNDRangeKernelKHR\")) return 7;";
    let folder = program(&format!("{RIGHT} {ask}"), "-g");
    folder
        .cli("run ./app")
        .expect(1, &["unproven: the program asks for `clCommandNDRangeKernelKHR`"]);
}

#[test]
fn a_copy_that_breaks_the_stride_of_many_does_not_pass() {
    let kernels = "typedef struct { float mass; int id; } Body; kernel void k(global Body *all) {}";
    for (last, status) in [(8 * 600, 0), (8 * 600 + 4, 1)] {
        let host = format!(
            "typedef struct {{ float mass; int id; }} Body;
            int main(void) {{
                start(\"\");
                cl_kernel k = kernel(\"k\");
                cl_mem all = empty(8000);
                Body one = {{0}};
                for (int i = 0; i <= 300; i++) {{
                    put(all, i < 300 ? 8 * i : {last}, sizeof one, &one);
                    launch_with(k, all);
                }}
            }}"
        );
        let folder = project(kernels, "app.c", &host);
        compile(&folder, "gcc -g app.c");
        folder.cli("run --skip-kernels ./app").expect(status, &[]);
    }
}
