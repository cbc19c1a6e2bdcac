//! The verdicts agree with what happens: a compiled host program fills records and constants by
//! name, and a kernel reads them by name.

mod constants;
mod members;

use std::collections::BTreeMap;

use cl_layout::clang::{Dialect, LibClang};
use cl_layout::report::{Finding, FindingKind, Grade};
use cl_layout::{Check, CheckOptions, Device, Header};
use cl_layout_tests::programs::Folder;
use cl_layout_tests::report_of;
use constants::Constants;
use fastrand::Rng;
use members::{Member, lanes_of, plant_drift, random_members};

/// The pairs in one host and one kernel file.
const COUNT: usize = 50;
/// The bytes for each pair: its constants, and two records, of which the second shows the stride.
const ROOM: usize = 8192;
const FIRST_RECORD: usize = 128;

#[derive(Clone)]
struct Side {
    members: Vec<Member>,
    constants: Constants,
    is_packed: bool,
}

struct Pair {
    id: usize,
    kernel: Side,
    host: Side,
    drift: Option<&'static str>,
}

impl Pair {
    fn random(rng: &mut Rng, id: usize) -> Self {
        let members = random_members(rng, true);
        let kernel = Side { members, constants: Constants::random(rng, id), is_packed: false };
        let mut host = kernel.clone();
        let drift = (id % 2 == 1).then(|| match rng.usize(..12) {
            0 | 1 => host.constants.plant_drift(rng),
            2 => {
                host.is_packed = true;
                "packing"
            }
            _ => plant_drift(rng, &mut host.members),
        });
        Self { id, kernel, host, drift }
    }

    fn in_kernel(&self) -> String {
        let members = String::from_iter(self.kernel.members.iter().map(Member::in_kernel));
        format!(
            "{}typedef struct {{ {members} }} S{};\n",
            self.kernel.constants.in_kernel(),
            self.id
        )
    }

    fn on_host(&self) -> String {
        let id = self.id;
        let (inherited, own) = self.host.members.split_at(usize::from(id.is_multiple_of(5)));
        let [inherited, own] =
            [inherited, own].map(|part| String::from_iter(part.iter().map(Member::on_host)));
        format!(
            "{}#pragma pack({})\nstruct B{id} {{ {inherited} }};\nstruct S{id} : B{id} {{ {own} }};\n#pragma pack()\n",
            self.host.constants.on_host(),
            if self.host.is_packed { "2" } else { "" },
        )
    }

    /// The host's statements that fill its room, and the kernel's that test record `r` there.
    fn code(&self) -> (String, String) {
        let id = self.id;
        let room = format!("all + {}", id * ROOM);
        let mut fill = String::new();
        let mut tests = Vec::new();
        for (index, (in_kernel, on_host)) in self.kernel.constants.expressions().iter().enumerate()
        {
            fill += &format!("((int *)({room}))[{index}] = (int){on_host};\n");
            tests.push(format!("(((global const int *)({room}))[{index}] == {in_kernel})"));
        }
        // Only the lanes that the kernel reads are filled. A lone value is an array's first.
        let written = lanes_of(&self.host.members);
        let is_same = |a: &str, b: &str| a.replace("[0]", "") == b.replace("[0]", "");
        for (number, lane) in lanes_of(&self.kernel.members).into_iter().enumerate() {
            let value =
                |scalar: members::Scalar| format!("{} + {} + 50 * r", scalar.3, number % 50);
            let is_absent = lane.record.map_or("0".to_owned(), |record| format!("r != {record}"));
            tests.push(format!(
                "(({is_absent}) | (s[r]{} == {}))",
                lane.in_kernel,
                value(lane.scalar)
            ));
            let exact = written.iter().find(|same| same.in_kernel == lane.in_kernel);
            let is_flat = |path: &str| !path.contains("][");
            let alike = written.iter().find(|same| {
                is_same(&same.in_kernel, &lane.in_kernel)
                    && is_flat(&same.in_kernel)
                    && is_flat(&lane.in_kernel)
            });
            if let Some(same) = exact.or(alike) {
                fill += &format!(
                    "for (int r : {{0, 1}}) if (!({is_absent})) ((S{id} *)({room} + {FIRST_RECORD}))[r]{} = {};\n",
                    same.on_host,
                    value(same.scalar)
                );
            }
        }
        let read = format!(
            "{{ global const S{id} *s = (global const S{id} *)({room} + {FIRST_RECORD}); right[2 * {id} + r] = {}; }}\n",
            tests.join(" & ")
        );
        (fill, read)
    }
}

/// For each pair, whether the kernel read all as the host meant it.
fn what_happens(device: &Device, folder: &Folder, fill: &str, kernel: &str) -> Vec<bool> {
    let main = format!(
        "#include <cstdio>\n#include <cstring>\n#include \"host.hpp\"
         alignas(128) unsigned char all[{}];
         int main() {{ memset(all, 0xA5, sizeof all);\n{fill}
             FILE *out = fopen(\"bytes\", \"wb\"); fwrite(all, 1, sizeof all, out); return fclose(out); }}",
        COUNT * ROOM
    );
    crate::run_main(folder.write("main.cpp", main));
    let bytes = device.upload(&std::fs::read(folder.path("bytes")).unwrap()).unwrap();
    let right = device.zeroed::<i32>(2 * COUNT).unwrap();
    let program = device.program(kernel).options("-cl-opt-disable").build().unwrap();
    for record in [0_i32, 1] {
        let kernel = program.kernel("read_all").unwrap();
        // SAFETY: two records of any pair fit its room, and `right` has two entries for each pair.
        unsafe { kernel.arg(&bytes).arg(&right).arg(record).launch(1) }.unwrap();
    }
    right.to_vec().unwrap().chunks(2).map(|both| both == [1, 1]).collect()
}

/// The first number in the finding's path.
fn id_of(finding: &Finding) -> usize {
    let digits = finding.path.split(|c: char| !c.is_ascii_digit()).find(|part| !part.is_empty());
    digits.unwrap_or_else(|| panic!("this is about no pair: {finding}")).parse().unwrap()
}

/// Returns the kinds of those drifts that did harm.
fn judge_one_file(seed: u64) -> Vec<&'static str> {
    let mut rng = Rng::with_seed(seed);
    let pairs = Vec::from_iter((0..COUNT).map(|id| Pair::random(&mut rng, id)));
    let (fill, read): (String, String) = pairs.iter().map(Pair::code).unzip();
    let kernel = format!(
        "{}kernel void read_all(global const uchar *all, global int *right, int r) {{\n{read}}}",
        String::from_iter(pairs.iter().map(Pair::in_kernel))
    );
    let folder = Folder::default();
    let host = String::from_iter(pairs.iter().map(Pair::on_host));
    folder.write("host.hpp", format!("{}{host}", members::PRELUDE));
    let device = Device::open().unwrap();
    let is_read_right = what_happens(&device, &folder, &fill, &kernel);

    let host = Header::read(folder.path("host.hpp")).unwrap();
    let check = Check::new(CheckOptions::default().without_data())
        .host(LibClang::load().unwrap().host(&host, &Dialect::host()).unwrap())
        .header(Header::new("kernels.cl", &kernel));
    let mut wrong = Vec::new();
    for report in [check.run(&device), check.predict(&Dialect::opencl())].map(report_of) {
        for (pair, &is_right) in pairs.iter().zip(&is_read_right) {
            let is_about = |finding: &&Finding| id_of(finding) == pair.id;
            let errors =
                Vec::from_iter(report.all_findings().filter(is_about).map(Finding::to_string));
            let warnings =
                Vec::from_iter(report.all_warnings().filter(is_about).map(Finding::to_string));
            let passes_strict = errors.is_empty() && warnings.is_empty();
            let passes = errors.is_empty()
                && report
                    .all_warnings()
                    .filter(is_about)
                    .all(|found| found.grade() == Grade::Warning);
            // An array that is longer on the host is an error, although the kernel reads it right.
            let has_misread = report
                .all_findings()
                .filter(is_about)
                .any(|found| found.kind != FindingKind::Extents);
            let fault = match pair.drift {
                None if !is_right => "an equal pair is misread",
                None if !passes_strict => "an equal pair fails",
                Some(_) if !is_right && passes => "a harmful drift passes",
                Some(_) if is_right && has_misread => "a harmless drift is an error",
                _ => continue,
            };
            let (host, kernel) = (pair.on_host(), pair.in_kernel());
            wrong.push(format!(
                "{fault} on {}:\n{host}{kernel}{errors:?}\n{warnings:?}",
                report.device
            ));
        }
    }
    assert!(wrong.is_empty(), "{} verdicts are wrong:\n{}", wrong.len(), wrong.join("\n\n"));
    let harmful = pairs.iter().zip(is_read_right).filter(|(_, is_right)| !is_right);
    harmful.filter_map(|(pair, _)| pair.drift).collect()
}

/// Returns how many kinds of drift did harm.
fn judge(seeds: std::ops::Range<u64>) -> usize {
    let mut harmful: BTreeMap<&str, usize> = BTreeMap::new();
    seeds.flat_map(judge_one_file).for_each(|kind| *harmful.entry(kind).or_default() += 1);
    println!("harmful drifts, all found: {harmful:?}");
    harmful.len()
}

#[test]
fn a_check_passes_equal_pairs_and_no_harmful_drift() {
    assert!(judge(0..3) >= 8);
}

#[test]
#[ignore = "it takes minutes; scripts/test-more runs it"]
fn two_thousand_pairs() {
    assert_eq!(judge(3..43), 13, "a kind of drift never did harm");
}
