//! Random programs, half of them with a planted drift, by both compilers at three levels.

use cl_layout::report::Grade;
use fastrand::Rng;

use super::{compile, grades, project, report, said_of};

/// So many share an executable and a source of kernels.
const BATCH: usize = 50;

/// Each of these is misread as any other.
const SCALARS: [&str; 5] = ["short", "int", "long", "float", "double"];

const WRAPPERS: &str = "
static void deep(cl_kernel k, int i, size_t size, const void *value) { set(k, i, size, value); }
static __attribute__((noinline)) cl_mem as_bytes(const char *bytes, size_t size) { return filled(bytes, size); }
#ifdef __cplusplus
#include <memory>
#include <vector>
template <class T> void by_reference(cl_kernel k, int i, const T &value) { set(k, i, sizeof value, &value); }
template <class... T> void by_pack(cl_kernel k, int i, T... values) { (set(k, i++, sizeof values, &values), ...); }
template <class T> cl_mem typed(const T *first, size_t count) { return filled(first, count * sizeof(T)); }
#endif
";

#[derive(Clone, PartialEq)]
enum Ty {
    Number(&'static str, usize),
    /// Each member has a name and a length, where 1 is no array.
    Struct(Vec<(String, Ty, usize)>),
}

impl Ty {
    fn random(random: &mut Rng, depth: usize) -> Self {
        if depth == 0 || random.bool() {
            return Self::Number(
                random.choice(SCALARS).unwrap(),
                random.choice([1, 1, 1, 2, 4]).unwrap(),
            );
        }
        let count = random.usize(2..6);
        let mut member = |index| {
            (
                format!("m{index}"),
                Self::random(random, depth - 1),
                random.choice([1, 1, 1, 3]).unwrap(),
            )
        };
        Self::Struct((0..count).map(&mut member).collect())
    }

    fn drift(&mut self, random: &mut Rng) {
        match self {
            Self::Number(scalar, _) => {
                *scalar = random
                    .choice(Vec::from_iter(SCALARS.into_iter().filter(|it| it != scalar)))
                    .unwrap();
            }
            Self::Struct(members) => {
                let index = random.usize(..members.len() - 1);
                match random.u8(..4) {
                    0 => members.swap(index, index + 1),
                    1 => members.insert(0, ("added".to_owned(), Self::Number("int", 1), 1)),
                    _ => members[index].1.drift(random),
                }
            }
        }
    }

    fn spelled(&self, prefix: &str) -> String {
        match self {
            Self::Number(scalar, 1) => format!("{prefix}{scalar}"),
            Self::Number(scalar, lanes) => format!("{prefix}{scalar}{lanes}"),
            Self::Struct(members) => {
                let member = |(name, ty, len): &(String, Self, usize)| match len {
                    1 => format!("{} {name}; ", ty.spelled(prefix)),
                    _ => format!("{} {name}[{len}]; ", ty.spelled(prefix)),
                };
                format!("struct {{ {}}}", members.iter().map(member).collect::<String>())
            }
        }
    }
}

#[derive(Default)]
struct Batch {
    kernels: String,
    host: String,
    calls: String,
}

impl Batch {
    fn add(&mut self, number: usize, is_cpp: bool, has_drift: bool) {
        let mut random = Rng::with_seed(number as u64);
        let count = random.usize(1..5);
        let drifted = has_drift.then(|| random.usize(..count));

        let (mut parameters, mut before, mut after) = (Vec::new(), String::new(), String::new());
        for index in 0..count {
            let name = format!("T{number}_{index}");
            let kernel_type = Ty::random(&mut random, 2);
            let mut host_type = kernel_type.clone();
            if drifted == Some(index) {
                host_type.drift(&mut random);
            }
            self.kernels += &format!("typedef {} {name};\n", kernel_type.spelled(""));
            self.host += &format!("typedef {} {name};\n", host_type.spelled("cl_"));

            // Kernels take only so many bytes by value.
            let is_value = random.bool() && kernel_type.spelled("").len() < 120;
            parameters.push(format!(
                "{} p{index}",
                if is_value { name.clone() } else { format!("global {name} *") }
            ));

            let (declaration, array) = self.holder(&mut random, &name, is_cpp);
            let [first, second] = passing(&mut random, &name, &array, index, is_value, is_cpp);
            before += &format!("    {declaration}\n    {first}\n");
            after += &format!("    {second}\n");
        }

        self.kernels += &format!("kernel void k{number}({}) {{}}\n", parameters.join(", "));
        self.host += &format!(
            "static void *program{number}(void *unused) {{\n    cl_kernel k = kernel(\"k{number}\");\n{before}    launch(k);\n{after}    return 0;\n}}\n"
        );
        self.calls += &match random.u8(..3) {
            0 => format!("pthread_create(&threads[started++], 0, program{number}, 0);\n"),
            _ => format!("program{number}(0);\n"),
        };
    }

    /// Statements that make four of `ty`, and the expression for them.
    fn holder(&mut self, random: &mut Rng, ty: &str, is_cpp: bool) -> (String, String) {
        let name = format!("v{ty}");
        let heap =
            |ty: &str, count| format!("({ty} *)aligned_alloc(128, 128 * {count} * sizeof({ty}))");
        let owner = format!("Owner{ty}");
        self.host +=
            &format!("typedef struct {{ char tag; {ty} own[4]; {ty} *others; }} {owner};\n");

        match random.u8(..if is_cpp { 9 } else { 7 }) {
            0 => (format!("{ty} {name}[4]; memset({name}, 0, sizeof {name});"), name),
            1 => (format!("static {ty} {name}[4];"), name),
            2 => {
                self.host += &format!("{ty} {name}[4];\n");
                (String::new(), name)
            }
            3 => {
                self.host += &format!("{ty} *{name};\n");
                (format!("{name} = {};", heap(ty, 4)), name)
            }
            4 => (format!("{ty} *{name} = {};", heap(ty, 4)), name),
            5 => (format!("{owner} *{name} = {};", heap(&owner, 1)), format!("{name}->own")),
            6 => (
                format!("{owner} {name}; {name}.others = {};", heap(ty, 4)),
                format!("{name}.others"),
            ),
            7 => (format!("std::vector<{ty}> {name}(4);"), name),
            _ => (format!("auto {name} = std::make_unique<{owner}>();"), format!("{name}->own")),
        }
    }
}

/// The statements before the launch, and after it.
fn passing(
    random: &mut Rng,
    ty: &str,
    array: &str,
    index: usize,
    is_value: bool,
    is_cpp: bool,
) -> [String; 2] {
    let one = format!("{array}[{}]", random.usize(..3));
    let (size, buffer) = (format!("2 * sizeof({ty})"), format!("b{index}"));
    let bound = |made: String| format!("cl_mem {buffer} = {made}; bind(k, {index}, {buffer});");

    let before = match (is_value, random.u8(..if is_cpp { 6 } else { 4 })) {
        (true, 0) => format!("clSetKernelArg(k, {index}, sizeof({ty}), &{one});"),
        (true, 1) => format!("deep(k, {index}, sizeof({ty}), &{one});"),
        (true, 2 | 3) => format!("{{ {ty} copy = {one}; set(k, {index}, sizeof copy, &copy); }}"),
        (true, 4) => format!("by_reference(k, {index}, {one});"),
        (true, _) => format!("by_pack(k, {index}, {one});"),
        (false, 0) => bound(format!("filled(&{one}, {size})")),
        (false, 1) => bound(format!("as_bytes((char *)&{one}, {size})")),
        (false, 2) => {
            return [bound(format!("empty({size})")), format!("get({buffer}, {size}, &{one});")];
        }
        (false, 3) => {
            bound(format!("empty({size})")) + &format!(" put({buffer}, 0, {size}, &{one});")
        }
        (false, _) => bound(format!("typed(&{one}, 2)")),
    };
    [before, String::new()]
}

#[test]
#[ignore = "it takes minutes: scripts/test-more runs it"]
fn no_error_is_false_and_no_drift_passes() {
    let count = std::env::var("CL_LAYOUT_PROGRAMS").map_or(500, |count| count.parse().unwrap());
    let mut wrong = Vec::new();
    // By build: right programs that pass, and drifts that are errors.
    let mut proven = std::collections::BTreeMap::<String, [usize; 2]>::new();

    for first in (0..count).step_by(BATCH) {
        let is_cpp = first / BATCH % 2 == 1;
        let mut batch = Batch::default();
        (first..first + BATCH).for_each(|number| batch.add(number, is_cpp, number % 2 == 1));

        let Batch { kernels, host, calls } = batch;
        let main = format!(
            "int main(void) {{ pthread_t threads[{BATCH}]; int started = 0; start(\"\");\n{calls}while (started) pthread_join(threads[--started], 0); }}"
        );
        let file = if is_cpp { "app.cpp" } else { "app.c" };
        let folder = project(&kernels, file, &format!("{WRAPPERS}{host}{main}"));

        for (family, for_cpp) in [("gcc", "g++ -std=c++17"), ("clang", "clang++ -std=c++17")] {
            for level in ["-O0", "-Og", "-O2"] {
                compile(
                    &folder,
                    &format!("{} -g {level} {file}", if is_cpp { for_cpp } else { family }),
                );
                let report = report(&folder);
                let grades = grades(&report);

                for number in first..first + BATCH {
                    let (name, has_drift) = (format!("k{number}"), number % 2 == 1);
                    let is_proven = grades[&name] == has_drift.then_some(Grade::Error);
                    proven.entry(format!("{family} {level}")).or_default()
                        [usize::from(has_drift)] += usize::from(is_proven);

                    let needs_proof = has_drift && level == "-O0";
                    if !is_proven && (needs_proof || grades[&name] != Some(Grade::Unproven)) {
                        wrong.push(format!(
                            "{family} {level}: program {number}\n{}",
                            said_of(&report, &name)
                        ));
                    }
                }
            }
        }
    }

    println!(
        "of {} each, right programs that pass and drifts that are errors: {proven:?}",
        count / 2
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    // A variable that was never set may point anywhere, and so cast a doubt.
    for build in ["gcc -O0", "clang -O0"] {
        assert!(100 * proven[build][0] >= 95 * (count / 2), "{build}");
    }
}
