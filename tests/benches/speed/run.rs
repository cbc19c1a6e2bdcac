//! A program under `cl-layout run`, beside the same program alone.

use std::time::{SystemTime, UNIX_EPOCH};

use cl_layout_tests::programs::{Folder, Ran};

use crate::timing::median;

/// It prints the seconds of its loop, the time of its first launch's end, and the peak KiB of
/// itself and of its parent.
const HOST: &str = r#"#include "setup.h"
#include <time.h>
#include <unistd.h>
static double now(void) { struct timespec t; clock_gettime(CLOCK_REALTIME, &t); return t.tv_sec + t.tv_nsec / 1e9; }
static long peak(int process) {
    char line[256]; long kib = 0;
    sprintf(line, "/proc/%d/status", process);
    FILE *file = fopen(line, "r");
    while (fgets(line, sizeof line, file)) sscanf(line, "VmHWM: %ld", &kib);
    return kib;
}
int main(int count, char **words) {
    int launches = atoi(words[1]);
    float *gains = calloc(1000, sizeof *gains);
    start("");
    cl_kernel k = kernel("k");
    cl_mem buffer = filled(gains, 4);
    double first = 0;
    size_t one = 1;
    for (int i = 0; i <= launches; i++) {
        bind(k, 0, buffer); bind(k, 1, buffer);
        set(k, 2, 4, &i); set(k, 3, 4, &launches); set(k, 4, 4, &gains[i % 1000]); set(k, 5, 4, gains);
        check(clEnqueueNDRangeKernel(queue, k, 1, 0, &one, 0, 0, 0, 0));
        if (i % 100 == 0) check(clFinish(queue));
        if (i == 0) first = now();
    }
    printf("%f %f %ld %ld", now() - first, first, peak(getpid()), peak(getppid()));
}"#;

const KERNEL: &str = "kernel void k(global float *a, global float *b, int m, int n, float x, float y) { *a = *b + m * x + n * y; }";

/// A unit of C++ with much debug information, whose symbols are all its own.
const BALLAST: &str = "#include <map>\n#include <string>\n#include <unordered_map>\n#include <vector>
namespace { template <int N> struct S { int n; std::map<std::string, std::vector<S>> by_name; std::unordered_map<int, S *> by_id; };
template <int N> int use() { S<N> s; return s.by_name.size() + s.by_id.size() + use<N - 1>(); }
template <> int use<0>() { return 0; }
__attribute__((used)) int (*kept)() = use<12>; }";

struct Measured {
    loop_seconds: f64,
    start_seconds: f64,
    program_kib: f64,
    command_kib: f64,
}

pub fn run() {
    let folder = Folder::default();
    folder.write("setup.h", include_str!("../../data/run/setup.h"));
    folder.write("app.c", HOST).write("kernels.cl", KERNEL).write("ballast.cpp", BALLAST);
    let shell = |line: &str| Ran::of(&mut folder.command("sh", &["-c", line])).expect(0, &[]);
    shell("gcc -g -Og -w -c app.c && gcc app.o -o small -l:libOpenCL.so.1");

    let [alone, watched] = race(&folder, "./small", "100000");
    println!(
        "100,000 launches with six arguments: {:.2} s alone, {:.2} s under `run`: {:.2}x",
        alone.loop_seconds,
        watched.loop_seconds,
        watched.loop_seconds / alone.loop_seconds
    );
    let [_, few] = race(&folder, "./small", "1000");
    println!(
        "peak memory after 1,000 and 100,000: the program {:.0} and {:.0} KiB, the command {:.0} and {:.0} KiB",
        few.program_kib, watched.program_kib, few.command_kib, watched.command_kib
    );

    shell("g++ -g -w -c ballast.cpp");
    let debug_bytes = |file: &str| -> usize {
        shell(&format!("size -A {file} | awk '/^.debug_info/ {{ print $2 }}'"))
            .trim()
            .parse()
            .unwrap()
    };
    let copies = "ballast.o ".repeat(200_000_000_usize.div_ceil(debug_bytes("ballast.o")));
    shell(&format!("g++ app.o {copies} -o large -l:libOpenCL.so.1"));

    let [alone, watched] = race(&folder, "./large", "0");
    println!(
        "with {} MB of .debug_info, the first launch ends {:.2} s later",
        debug_bytes("large") / 1_000_000,
        watched.start_seconds - alone.start_seconds
    );
}

/// The medians alone and under `run`, which take turns.
fn race(folder: &Folder, program: &str, launches: &str) -> [Measured; 2] {
    let mut rounds = [Vec::new(), Vec::new()];
    for _ in 0..5 {
        for (is_watched, rounds) in [false, true].into_iter().zip(&mut rounds) {
            let start = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
            let ran = if is_watched {
                folder.cli(&format!("run {program} {launches}"))
            } else {
                Ran::of(&mut folder.command(program, &[launches]))
            };

            let printed = ran.expect(0, &[]);
            let mut figures =
                Vec::from_iter(printed.split(' ').map(|it| it.parse::<f64>().unwrap()));
            figures[1] -= start;
            rounds.push(figures);
        }
    }

    rounds.map(|rounds| {
        let [loop_seconds, start_seconds, program_kib, command_kib] =
            [0, 1, 2, 3].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
        Measured { loop_seconds, start_seconds, program_kib, command_kib }
    })
}
