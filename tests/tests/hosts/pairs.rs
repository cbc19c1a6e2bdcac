//! The verdict by bytes agrees with what happens: a compiled host program fills records by name,
//! and a kernel reads them by name.

use cl_layout::clang::{Dialect, LibClang};
use cl_layout::{CheckOptions, Device, Header};
use cl_layout_tests::programs::Folder;
use fastrand::Rng;

const COUNT: usize = 300;
/// The bytes for each pair's two records. The second shows the stride.
const ROOM: usize = 4096;

/// The kernel's name, the host's, the size, and a value that needs all of those bytes.
type Scalar = (&'static str, &'static str, usize, &'static str);

const SCALARS: [Scalar; 6] = [
    ("uchar", "unsigned char", 1, "1"),
    ("short", "short", 2, "0x1100"),
    ("int", "int", 4, "0x11223300"),
    ("long", "long long", 8, "0x1122334455667700"),
    ("float", "float", 4, "0.5f"),
    ("double", "double", 8, "0.25"),
];

const PRELUDE: &str = "#include <array>\n#include <CL/cl_platform.h>
template <class T, int N, int A> class alignas(A) Vec { T s[N]; public: T first() { return s[0]; } };\n";

#[derive(Clone)]
struct Member {
    name: String,
    content: Content,
    /// The length, if it is an array.
    len: Option<usize>,
    /// Which of the faithful spellings the host uses.
    style: usize,
    /// The host does not align the vector.
    is_loose: bool,
}

#[derive(Clone)]
enum Content {
    Number(Scalar, usize),
    Struct(Vec<Member>),
}

fn random_members(rng: &mut Rng, may_nest: bool) -> Vec<Member> {
    let member = |index| {
        let content = if may_nest && rng.usize(..6) == 0 {
            Content::Struct(random_members(rng, false))
        } else {
            Content::Number(rng.choice(SCALARS).unwrap(), rng.choice([1, 1, 1, 2, 3, 4]).unwrap())
        };
        Member {
            name: format!("item_{}", char::from(b'a' + index)),
            content,
            len: (rng.usize(..5) == 0).then(|| rng.usize(2..4)),
            style: rng.usize(..12),
            is_loose: false,
        }
    };
    (0..if may_nest { 4 } else { 2 }).map(member).collect()
}

impl Member {
    fn extent(&self) -> String {
        self.len.map_or(String::new(), |len| format!("[{len}]"))
    }

    fn host_name(&self) -> String {
        match self.style / 4 {
            0 => self.name.clone(),
            1 => format!("m_{}", self.name),
            _ => self.name.replace('_', "").to_uppercase(),
        }
    }

    fn in_kernel(&self) -> String {
        let ty = match &self.content {
            Content::Number(scalar, 1) => scalar.0.to_owned(),
            Content::Number(scalar, lanes) => format!("{}{lanes}", scalar.0),
            Content::Struct(members) => {
                format!("struct {{ {} }}", String::from_iter(members.iter().map(Self::in_kernel)))
            }
        };
        format!("{ty} {}{}; ", self.name, self.extent())
    }

    fn on_host(&self) -> String {
        let name = self.host_name();
        let declarator = format!("{name}{}", self.extent());
        let (scalar, lanes) = match &self.content {
            Content::Number(scalar, lanes) => (scalar, *lanes),
            Content::Struct(members) => {
                let inner = String::from_iter(members.iter().map(Self::on_host));
                return format!("struct {{ {inner} }} {declarator}; ");
            }
        };
        let (ty, size) = (scalar.1, scalar.2);
        let align = if self.is_loose { size } else { size * lanes.next_power_of_two() };
        match (lanes, self.style % 4, self.len) {
            (1, 0, Some(len)) => format!("std::array<{ty}, {len}> {name}; "),
            (1, 1, None) => format!("union {{ {ty} {name}; char {name}_view[{size}]; }}; "),
            (1, 2, _) if ty == "int" => format!("unsigned {declarator}; "),
            (1, ..) => format!("{ty} {declarator}; "),
            (_, 0, _) if !self.is_loose => format!("cl_{}{lanes} {declarator}; ", scalar.0),
            (3, 1, None) if !self.is_loose => {
                format!("alignas({align}) {ty} {name}[3]; {ty} {name}_pad; ")
            }
            _ => format!("Vec<{ty}, {lanes}, {align}> {declarator}; "),
        }
    }

    /// Each lane's path in the kernel, its path on the host, and its type.
    fn lanes(&self) -> Vec<(String, String, Scalar)> {
        let inner = match &self.content {
            Content::Number(scalar, 1) => vec![(String::new(), String::new(), *scalar)],
            Content::Number(scalar, lanes) => {
                let access = if self.on_host().starts_with("alignas") { "" } else { ".s" };
                let lane = |lane| (format!(".s{lane}"), format!("{access}[{lane}]"), *scalar);
                (0..*lanes).map(lane).collect()
            }
            Content::Struct(members) => lanes_of(members),
        };
        let indices = match self.len {
            Some(len) => (0..len).map(|index| format!("[{index}]")).collect(),
            None => vec![String::new()],
        };
        let mut lanes = Vec::new();
        for index in indices {
            lanes.extend(inner.iter().map(|(kernel, host, scalar)| {
                let kernel = format!(".{}{index}{kernel}", self.name);
                (kernel, format!(".{}{index}{host}", self.host_name()), *scalar)
            }));
        }
        lanes
    }
}

fn lanes_of(members: &[Member]) -> Vec<(String, String, Scalar)> {
    members.iter().flat_map(Member::lanes).collect()
}

/// Changes the host's members, or returns a line to put before its struct. Some changes move nothing.
fn plant_drift(rng: &mut Rng, members: &mut Vec<Member>) -> &'static str {
    let index = rng.usize(..members.len());
    let next = (index + 1) % members.len();
    let mut added = members[index].clone();
    match (rng.usize(..7), &mut members[index].content) {
        (0..3, Content::Struct(inner)) => return plant_drift(rng, inner),
        (0, Content::Number(scalar, _)) => {
            *scalar =
                rng.choice(Vec::from_iter(SCALARS.into_iter().filter(|s| s != scalar))).unwrap()
        }
        (1, Content::Number(_, 2..)) => members[index].is_loose = true,
        (2, _) => members[index].len = Some(members[index].len.map_or(2, |len| 5 - len)),
        (3, _) => drop(members.remove(index)),
        (4, _) => {
            added.name = "added".to_owned();
            members.insert(index, added);
        }
        (5, _) => return "#pragma pack(2)",
        _ => members.swap(index, next),
    }
    ""
}

/// The three texts, to which each pair adds its part.
#[derive(Default)]
struct Sources {
    host: String,
    fill: String,
    kernel: String,
    read: String,
}

impl Sources {
    fn add(&mut self, id: usize, kernel: &[Member], host: &[Member], before: &str) {
        let declared = String::from_iter(kernel.iter().map(Member::in_kernel));
        self.kernel += &format!("typedef struct {{ {declared} }} S{id};\n");
        let (inherited, own) = host.split_at(usize::from(id.is_multiple_of(5)));
        let [inherited, own] =
            [inherited, own].map(|part| String::from_iter(part.iter().map(Member::on_host)));
        self.host += &format!(
            "{before}\nstruct B{id} {{ {inherited} }};\nstruct S{id} : B{id} {{ {own} }};\n#pragma pack()\n"
        );

        // Only the lanes that the kernel reads are filled. A lone value is an array's first.
        let written = lanes_of(host);
        let is_same = |a: &str, b: &str| a.replace("[0]", "") == b.replace("[0]", "");
        let mut tests = Vec::new();
        for (number, (path, _, scalar)) in lanes_of(kernel).into_iter().enumerate() {
            let number = number % 50;
            tests.push(format!("(s[r]{path} == {} + {number} + 50 * r)", scalar.3));
            for (_, path, scalar) in written.iter().filter(|lane| is_same(&lane.0, &path)) {
                self.fill += &format!(
                    "for (int r : {{0, 1}}) ((S{id} *)(all + {}))[r]{path} = {} + {number} + 50 * r;\n",
                    id * ROOM,
                    scalar.3
                );
            }
        }
        self.read += &format!(
            "{{ global const S{id} *s = (global const S{id} *)(all + {}); right[2 * {id} + r] = {}; }}\n",
            id * ROOM,
            tests.join(" & ")
        );
    }
}

/// For each pair, whether the kernel read every lane of both records as the host meant it.
fn what_happens(device: &Device, folder: &Folder, sources: &Sources) -> Vec<bool> {
    let main = format!(
        "#include <cstdio>\n#include <cstring>\n#include \"host.hpp\"
         alignas(128) unsigned char all[{}];
         int main() {{ memset(all, 0xA5, sizeof all);\n{}
             FILE *out = fopen(\"bytes\", \"wb\"); fwrite(all, 1, sizeof all, out); return fclose(out); }}",
        COUNT * ROOM,
        sources.fill
    );
    crate::run_main(folder.write("main.cpp", main));
    let bytes = device.upload(&std::fs::read(folder.path("bytes")).unwrap()).unwrap();
    let right = device.zeroed::<i32>(2 * COUNT).unwrap();
    let source = format!(
        "{}kernel void read_all(global const uchar *all, global int *right, int r) {{\n{}}}",
        sources.kernel, sources.read
    );
    let program = device.program(source).build().unwrap();
    for record in [0_i32, 1] {
        let kernel = program.kernel("read_all").unwrap();
        // SAFETY: two records of any pair fit its room, and `right` has two entries for each pair.
        unsafe { kernel.arg(&bytes).arg(&right).arg(record).launch(1) }.unwrap();
    }
    right.to_vec().unwrap().chunks(2).map(|both| both == [1, 1]).collect()
}

#[test]
fn a_pair_has_an_error_just_if_its_kernel_misreads_its_host() {
    let mut rng = Rng::with_seed(3);
    let mut sources = Sources { host: PRELUDE.to_owned(), ..Sources::default() };
    for id in 0..COUNT {
        let kernel = random_members(&mut rng, true);
        let mut host = kernel.clone();
        let before = if id % 2 == 1 { plant_drift(&mut rng, &mut host) } else { "" };
        sources.add(id, &kernel, &host, before);
    }
    let folder = Folder::default();
    folder.write("host.hpp", &sources.host);
    let device = Device::open().unwrap().with_check_options(CheckOptions::default().without_data());
    let is_read_right = what_happens(&device, &folder, &sources);

    let hosts = [Header::read(folder.path("host.hpp")).unwrap()];
    let kernel = Header::new("kernels.cl", &sources.kernel);
    let libclang = LibClang::load().unwrap();
    let pairs = libclang.pair(&hosts, &Dialect::host(), &kernel, &Dialect::opencl(), &[]).unwrap();
    let report = device.verify_pairs(&pairs, &kernel).unwrap();
    assert_eq!(report.types.len(), COUNT);
    let line_of = |text: &str, name: String| {
        text.lines().find(|line| line.contains(&name)).unwrap_or_default().to_owned()
    };
    let mut wrong = Vec::new();
    for (id, ty) in report.types.iter().enumerate() {
        assert_eq!(ty.name, format!("S{id}"));
        if ty.findings.is_empty() != is_read_right[id] {
            let host = line_of(&sources.host, format!("struct S{id} "));
            let kernel = line_of(&sources.kernel, format!(" S{id};"));
            wrong.push(format!("{host}\n{kernel}\n{:?}\n{:?}", ty.findings, ty.warnings));
        }
    }
    assert!(wrong.is_empty(), "{} verdicts are wrong:\n{}", wrong.len(), wrong.join("\n\n"));
    assert!(is_read_right.iter().step_by(2).all(|is_right| *is_right), "a faithful pair is not");
    let misread = is_read_right.iter().filter(|is_right| !**is_right).count();
    println!("{misread} of {} planted drifts are misread", COUNT / 2);
    assert!(misread > COUNT / 3, "only {misread} drifts have any effect");
}
