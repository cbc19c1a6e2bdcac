//! Random hosts. Each is run, with all values of its flags, against a stand-in that records its calls.

use std::collections::BTreeSet;

use cl_layout::clang::{Dialect, LibClang};
use cl_layout::report::{FindingKind, Grade};
use cl_layout::{Check, CheckOptions, Header};
use cl_layout_tests::programs::Folder;
use cl_layout_tests::report_of;
use fastrand::Rng;

use super::C_API;

const HOSTS_IN_A_FILE: usize = 250;
const FLAGS: usize = 9;

/// A parameter, the host's variable for it, and the bytes that it must get.
const KINDS: [(&str, &str, &str); 9] = [
    ("int", "count", "01000000"),
    ("float", "gain", "00000040"),
    ("long", "pitch", "0300000000000003"),
    ("double", "time", "0000000000001040"),
    ("short", "level", "0500"),
    ("float2", "corner", "0000c0400000e040"),
    ("Plan", "plan", "0800000000001041"),
    ("global float *", "image", "0a00000000000000"),
    ("local float *", "", "null"),
];

const PRELUDE: &str = r#"struct Tuning { int steps; float rate; };
static int count = 1; static float gain = 2; static long pitch = 0x0300000000000003; static double time_ = 4;
static short level = 5; static cl_float2 corner = {{6, 7}}; static Tuning plan = {8, 9}; static cl_mem image = (cl_mem)10;
#define time time_
#define CHECK(call) do { cl_int status_ = (call); if (status_ != CL_SUCCESS) return; } while (0)
#define NEXT(v) clSetKernelArg(k, next++, sizeof(v), &(v))
#define AT(index, v) CHECK(clSetKernelArg(k, index, sizeof v, &v))
static cl_kernel load(const char *name) { return clCreateKernel(0, name, 0); }
"#;

const STAND_IN: &str = r#"#include <cstdio>
#include <set>
#include <string>
static std::set<std::string> calls;
static cl_int record(int line, cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    std::string call = std::to_string(line) + " " + (const char *)kernel + " " + std::to_string(index) + (value ? " " : " null");
    for (size_t i = 0; value && i < size; i++) for (int shift : {4, 0}) call += "0123456789abcdef"[((const char *)value)[i] >> shift & 15];
    calls.insert(call);
    return CL_SUCCESS;
}
#define clCreateKernel(program, name, status) (cl_kernel)(name)
#define clSetKernelArg(...) record(__LINE__, __VA_ARGS__)
#include "host.cpp"
"#;

/// Writes one host, with a call to a line.
struct Writer<'a> {
    rng: &'a mut Rng,
    id: usize,
    /// The kinds of each kernel's parameters. All start alike.
    kernels: [Vec<usize>; 3],
    flags_used: usize,
    /// How many calls come before the one with the mistake, if it is yet to come.
    until_mistake: Option<usize>,
    code: String,
}

impl Writer<'_> {
    fn flag(&mut self) -> String {
        self.flags_used += 1;
        format!("(flags & {})", 1 << (self.flags_used - 1))
    }

    fn handle(&mut self, kernel: usize) -> String {
        let id = self.id;
        match self.rng.usize(..5) {
            0 => format!("load(\"k{id}_{kernel}\")"),
            1 => format!("state{id}.all[{kernel}]"),
            2 => format!("self->m{kernel}"),
            3 => format!("get{id}_{kernel}()"),
            _ => format!("state{id}.m{kernel}"),
        }
    }

    fn call(&mut self, index: usize, kind: usize, is_counted: bool) {
        let is_mistake = self.until_mistake == Some(0);
        self.until_mistake = self.until_mistake.and_then(|calls| calls.checked_sub(1));
        let (mut index, mut variable, mut size) = (index, KINDS[kind].1, None);
        match self.rng.usize(..4) {
            _ if !is_mistake => {}
            0 if is_counted => self.code += "next += 1;\n",
            0 => index += 1,
            1 if variable == "count" => size = Some("sizeof(cl_long)".to_owned()),
            _ => variable = KINDS[(kind + self.rng.usize(1..KINDS.len())) % KINDS.len()].1,
        }
        let position = if is_counted { "next++".to_owned() } else { index.to_string() };
        self.code += &match (self.rng.usize(..3), variable, size) {
            (_, "", _) => format!("clSetKernelArg(k, {position}, 64 * count, NULL);\n"),
            (0, _, None) if is_counted => format!("NEXT({variable});\n"),
            (0, _, None) => format!("AT({index}, {variable});\n"),
            (1, _, None) => format!(
                "status |= clSetKernelArg(k, {position}, sizeof({variable}), (void *)&{variable});\n"
            ),
            (.., size) => {
                let size = size.unwrap_or(format!("sizeof {variable}"));
                format!("CHECK(clSetKernelArg(k, {position}, {size}, &{variable}));\n")
            }
        };
    }

    fn calls(&mut self, kernel: usize, indices: std::ops::Range<usize>, is_counted: bool) {
        indices.for_each(|index| self.call(index, self.kernels[kernel][index], is_counted));
    }

    /// Chooses between two kernels, and sets the arguments of whichever it was.
    fn launch(&mut self) {
        let (first, second) = (self.rng.usize(..3), self.rng.usize(..3));
        let (a, b, flag) = (self.handle(first), self.handle(second), self.flag());
        let is_counted = self.rng.bool();
        let (before, after) = match self.rng.usize(..6) {
            0 => (format!("if {} {{\n", self.flag()), "}\n".to_owned()),
            1 => ("for (int round = 0; round < 2; round++) {\n".to_owned(), "}\n".to_owned()),
            2 => (format!("do {{ if {} break;\n", self.flag()), "} while (0);\n".to_owned()),
            3 => (
                format!("if {} goto end{};\n", self.flag(), self.flags_used),
                format!("end{}:;\n", self.flags_used),
            ),
            _ => Default::default(),
        };
        self.code += &before;
        self.code += "next = 0;\n";
        let lens = [first, second].map(|kernel| self.kernels[kernel].len());
        match self.rng.usize(..7) {
            0 | 1 => {
                self.code += &format!("k = {a};\n");
                self.calls(first, 0..lens[0], is_counted);
            }
            2 => {
                self.code += &format!("if {flag} {{ k = {a};\n");
                self.calls(first, 0..lens[0], is_counted);
                self.code += &format!("}} else {{ k = {b};\n");
                self.calls(second, 0..lens[1], is_counted);
                self.code += "}\n";
            }
            choice => {
                self.code += &match choice {
                    3 => format!("k = {flag} ? {a} : {b};\n"),
                    4 => format!("k = {b}; if {flag} k = {a};\n"),
                    5 => format!("switch {flag} {{ case 0: k = {b}; break; default: k = {a}; }}\n"),
                    _ => format!("if (!{flag}) k = {b}; else k = {a};\n"),
                };
                self.calls(first, 0..2, is_counted);
                self.code += &format!("if {flag} {{\n");
                self.calls(first, 2..lens[0], is_counted);
                self.code += "} else {\n";
                self.calls(second, 2..lens[1], is_counted);
                self.code += "}\n";
            }
        }
        self.code += &after;
    }
}

/// The host's code, and the kinds of its kernels' parameters.
fn random_host(rng: &mut Rng, id: usize) -> (String, [Vec<usize>; 3]) {
    let mut kinds = |count| Vec::from_iter((0..count).map(|_| rng.usize(..KINDS.len())));
    let common = kinds(2);
    let kernels = [1, 2, 3].map(|more| [common.clone(), kinds(more)].concat());
    let mut code =
        format!("static struct State{id} {{ cl_kernel m0, m1, m2, all[3]; }} state{id};\n");
    let mut start = String::new();
    for kernel in 0..3 {
        code += &format!("static cl_kernel get{id}_{kernel}() {{ return state{id}.m{kernel}; }}\n");
        start +=
            &format!("state{id}.all[{kernel}] = state{id}.m{kernel} = load(\"k{id}_{kernel}\"); ");
    }
    code += &format!("void start{id}() {{ {start}}}\n");
    code += &format!(
        "void run{id}(State{id} *self, int flags) {{ cl_kernel k; int next; cl_int status = 0;\n"
    );
    let until_mistake = (id % 2 == 1).then(|| rng.usize(..9));
    let mut writer = Writer { rng, id, kernels, flags_used: 0, until_mistake, code };
    (0..3).for_each(|_| writer.launch());
    assert!(writer.flags_used <= FLAGS && writer.until_mistake.is_none());
    (writer.code + "}\n", writer.kernels)
}

/// How many calls there are, and were compared; how many mistakes the record has, and were found.
fn judge_one_file(seed: u64) -> [usize; 4] {
    let mut rng = Rng::with_seed(seed);
    let (hosts, kernels): (String, Vec<_>) =
        (0..HOSTS_IN_A_FILE).map(|id| random_host(&mut rng, id)).unzip();
    let host = format!("{C_API}{PRELUDE}{hosts}");
    let mut source = "typedef struct { int steps; float rate; } Plan;\n".to_owned();
    let mut main = String::new();
    for (id, each) in kernels.iter().enumerate() {
        for (number, kinds) in each.iter().enumerate() {
            let parameters = kinds
                .iter()
                .enumerate()
                .map(|(index, kind)| format!("{} p{index}", KINDS[*kind].0));
            source += &format!(
                "kernel void k{id}_{number}({}) {{}}\n",
                Vec::from_iter(parameters).join(", ")
            );
        }
        main += &format!(
            "start{id}(); for (int flags = 0; flags < 1 << {FLAGS}; flags++) run{id}(&state{id}, flags);\n"
        );
    }
    let folder = Folder::default();
    let main = format!(
        "{C_API}{STAND_IN}int main() {{ {main} for (auto &call : calls) puts(call.c_str()); }}"
    );
    folder.write("host.cpp", &host).write("main.cpp", main);
    let (mut lines, mut mistakes) = (BTreeSet::new(), BTreeSet::new());
    for call in crate::run_main(&folder).lines() {
        let words = Vec::from_iter(call.split([' ', '_', 'k']).filter(|word| !word.is_empty()));
        let [line, id, kernel, index] =
            [0, 1, 2, 3].map(|word| words[word].parse::<usize>().unwrap());
        lines.insert(line);
        if kernels[id][kernel].get(index).is_none_or(|kind| KINDS[*kind].2 != words[4]) {
            mistakes.insert(line);
        }
    }

    let file = Header::read(folder.path("host.cpp")).unwrap();
    let check = Check::new(CheckOptions::default())
        .host(LibClang::load().unwrap().host(&file, &Dialect::host()).unwrap())
        .header(Header::new("kernels.cl", source));
    let calls = report_of(check.predict(&Dialect::opencl())).calls;
    let errors = BTreeSet::from_iter(
        calls.findings.iter().map(|error| error.host_location.as_ref().unwrap().line),
    );
    assert!(calls.warnings.iter().all(|finding| finding.kind == FindingKind::UncomparedCall));
    let unproven = calls.warnings.iter().filter(|finding| finding.grade() == Grade::Unproven);
    let open =
        BTreeSet::from_iter(unproven.map(|finding| finding.host_location.as_ref().unwrap().line));
    let shown = |line: &usize| {
        Vec::from_iter(host.lines().take(*line).skip(line.saturating_sub(20))).join("\n")
    };
    assert_eq!(
        errors.difference(&mistakes).next().map(shown),
        None,
        "a false error, on the last line"
    );
    assert_eq!(
        (&mistakes - &open).difference(&errors).next().map(shown),
        None,
        "a mistake has passed, on the last line"
    );
    assert_eq!(open.len(), calls.not_compared.len());
    assert_eq!(calls.total(), lines.len());
    [lines.len(), calls.compared, mistakes.len(), errors.len()]
}

fn judge(seeds: std::ops::Range<u64>) {
    let sum = |a: [usize; 4], b: [usize; 4]| std::array::from_fn(|index| a[index] + b[index]);
    let [calls, compared, mistakes, found] = seeds.map(judge_one_file).fold([0; 4], sum);
    println!("compared {compared} of {calls} calls, and found {found} of {mistakes} wrong ones");
    assert!(3 * compared > 2 * calls && 2 * found > mistakes, "too much was left open");
}

#[test]
fn no_error_is_false_and_no_mistake_passes() {
    judge(0..1);
}

#[test]
#[ignore = "scripts/test-more runs it"]
fn a_thousand_hosts() {
    judge(1..5);
}
