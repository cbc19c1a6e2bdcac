//! The judge, fed with the bytes of a faultless device and then with wrong ones.

use super::*;
use crate::probe::batch::paired_read;
use crate::text::describe::Description;

const LIMITS: Limits = Limits {
    allocation: 1 << 30,
    constant: 1 << 16,
    local: 1 << 15,
    arguments: 1024,
    shared_samples: 128,
};

const MEMBERS: [&str; 6] = ["tag", "at", "cells[0].id", "cells[0].gain", "cells[2].gain", "is_on"];

fn found(name: &str) -> Found {
    let text = r#"{"fields": [{"name": "tag", "type": "uchar"}, {"name": "at", "type": "float3"},
        {"name": "cells", "shape": [3], "type": {"fields": [
            {"name": "id", "type": "int"}, {"name": "gain", "type": "half"}]}},
        {"name": "is_on", "type": "bool"}]}"#;
    let description = Description::parse(text, name).unwrap();
    Found {
        spelling: name.to_owned(),
        layout: Layout::predicted(description.root().unwrap()).unwrap(),
    }
}

/// Plays a device on `count` types. `fault` may change the bytes of each access to a member of the
/// second, given the record's bytes from that member on. Returns what is reported of all.
fn faults(
    count: usize,
    fault: impl Fn(Access, &str, &mut [u8], &[u8]),
) -> Vec<(usize, Access, String)> {
    let subjects = Vec::from_iter((0..count).map(|index| found(&format!("S{index}"))));
    let mut check = DataCheck::new(Target::OpenCl, subjects.iter().collect(), LIMITS);
    let run = |batch: &Batch| {
        let mut output = batch.blank_output();
        for job in &batch.jobs {
            for (access, sample, range) in job.outputs() {
                let start = job.record_at + sample.offset;
                let record = Vec::from_iter((start..start + 32).map(|at| batch.input.get(at)));
                let mut bytes = record[..range.len()].to_vec();
                let read = match access {
                    Access::Write(space) if job.is_paired => paired_read(space).map(Access::Read),
                    _ => None,
                };
                for access in read.into_iter().chain([access]).filter(|_| job.subject == 1) {
                    fault(access, &sample.path, &mut bytes, &record);
                }
                range.zip(bytes).for_each(|(at, byte)| output.set(at, byte));
            }
        }
        output
    };
    while let batches @ [_, ..] = &check.batches().0[..] {
        check.judge_round(batches, &Vec::from_iter(batches.iter().map(run)));
    }
    let mut faults = Vec::new();
    for subject in 0..subjects.len() {
        for SpaceOutcome { space, misread, miswritten, .. } in check.outcomes(subject) {
            faults.extend(misread.into_iter().map(|path| (subject, Access::Read(space), path)));
            faults.extend(miswritten.into_iter().map(|path| (subject, Access::Write(space), path)));
        }
    }
    faults
}

#[test]
fn right_bytes_pass() {
    assert_eq!(faults(MIN_TYPES_TO_PAIR, |_, _, _, _| {}), []);
}

#[test]
fn each_kind_of_wrong_bytes_is_blamed_on_its_member_and_access_alone() {
    type Damage = fn(&mut [u8], &[u8]);
    let damages: [Damage; 3] = [
        |bytes, _| *bytes.last_mut().unwrap() ^= 0x40,
        // The store never happened.
        |bytes, _| bytes.fill(0),
        // The compiler used another offset than it reported.
        |bytes, record| bytes.copy_from_slice(&record[1..=bytes.len()]),
    ];
    for (damage, access) in
        damages.iter().flat_map(|damage| ACCESSES.map(|access| (damage, access)))
    {
        for (member, count) in MEMBERS.into_iter().zip([2, MIN_TYPES_TO_PAIR].into_iter().cycle()) {
            let reported = faults(count, |current, path, bytes, record| {
                if (current, path) == (access, member) {
                    damage(bytes, record);
                }
            });
            assert_eq!(reported, [(1, access, member.to_owned())]);
        }
    }
}

#[test]
fn a_kernel_that_writes_nothing_fails_everywhere() {
    assert_eq!(
        faults(MIN_TYPES_TO_PAIR, |_, _, bytes, _| bytes.fill(0)).len(),
        ACCESSES.len() * MEMBERS.len()
    );
}

#[test]
fn a_header_that_has_changed_stops_the_check() {
    let subject = found("S");
    let mut check = DataCheck::new(Target::OpenCl, vec![&subject], LIMITS);
    let log = format!("error: {}:2:14: an array with a negative size", data_kernel::UNCHANGED);
    assert!(check.reject(&log).unwrap_err().message().contains("has changed"));
}

#[test]
fn a_type_too_large_for_a_space_does_not_stand_in_for_one_that_fits() {
    let inner = found("Inner").layout;
    let holder = |len| Found {
        spelling: "T".to_owned(),
        layout: Layout::array(inner.clone(), len).unwrap(),
    };
    let subjects = [holder(1 << 15), holder(1)];
    let (batches, _) = DataCheck::new(Target::OpenCl, subjects.iter().collect(), LIMITS).batches();
    let jobs = batches.iter().flat_map(|batch| &batch.jobs);
    let in_private = jobs.filter(|job| job.tries(Access::Read(Space::Private)));
    assert_eq!(in_private.map(|job| job.samples.len()).sum::<usize>(), MEMBERS.len());
}
