//! Dividing checks among devices and workers, and putting their answers together again.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use cl_layout::{Report, Target};
use serde::{Deserialize, Serialize};

use super::Assignment;
use crate::args::Check;
use crate::failure::Outcome;
use crate::worker::{self, Answer, Job};

/// Each worker loads the compiler and measures every type, which fewer would not repay.
const MIN_TYPES_PER_WORKER: usize = 32;

/// A device, or a compiler in its place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Judge {
    pub authority: Authority,
    pub name: String,
    pub compiles_on_one_thread: bool,
}

/// Who says what the kernel's layouts are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Authority {
    Clang,
    /// The OpenCL device at this index.
    Device(usize),
    Nvrtc,
}

/// The name of each device that a check ran on, and what came of it.
pub type Results = Vec<(String, Answer<Report>)>;

/// The results of each check. A device that cannot be chosen ends the whole run.
pub fn run(checks: &[(&Check, &Assignment)], timeout: Duration) -> Outcome<Vec<Results>> {
    let judges = judges(checks, timeout)?;
    let mut devices: Vec<&Judge> = judges.iter().flatten().collect();
    devices.sort();
    devices.dedup();
    let mut results: Vec<Results> = checks.iter().map(|_| Vec::new()).collect();
    for (done, &judge) in devices.iter().enumerate() {
        let name = &judge.name;
        let here = Vec::from_iter((0..checks.len()).filter(|&check| judges[check].contains(judge)));
        let shares = Vec::from_iter(here.iter().map(|&check| shares(checks[check].1, judge)));
        let mut jobs = Vec::new();
        for (&check, &count) in here.iter().zip(&shares) {
            jobs.extend((0..count).map(|index| {
                let mut assignment = checks[check].1.clone();
                assignment.share = (index, count);
                Job::Check(judge.authority, Box::new(assignment))
            }));
        }
        let doing = match devices.len() {
            1 => format!("checking on {name}"),
            count => format!("checking on {name} ({} of {count})", done + 1),
        };
        let mut answers = worker::ask_all(&jobs, timeout, doing).into_iter();
        let mut wholes = Vec::from_iter(
            shares.iter().filter_map(|&count| answers.by_ref().take(count).reduce(joined)),
        );
        Report::settle_calls(&mut Vec::from_iter(wholes.iter_mut().flatten()));
        for (check, answer) in here.into_iter().zip(wholes) {
            results[check].push((name.clone(), answer));
        }
    }
    Ok(results)
}

fn judges(checks: &[(&Check, &Assignment)], timeout: Duration) -> Outcome<Vec<Vec<Judge>>> {
    let mut chosen: HashMap<&Option<String>, Vec<Judge>> = HashMap::new();
    let mut judges = Vec::new();
    let compiler = |authority, name| vec![Judge { authority, name, compiles_on_one_thread: false }];
    for (args, _) in checks {
        judges.push(match (&args.device_target, chosen.entry(&args.device)) {
            (Some(triple), _) => {
                compiler(Authority::Clang, format!("clang's prediction for {triple}"))
            }
            _ if args.target() == Target::Cuda => compiler(Authority::Nvrtc, "NVRTC".to_owned()),
            (None, Entry::Occupied(known)) => known.get().clone(),
            (None, Entry::Vacant(place)) => {
                let answer = worker::ask(&Job::Choose(args.device.clone()), timeout);
                place
                    .insert(
                        answer.map_err(|trouble| {
                            trouble.into_failure("listing the devices", timeout)
                        })?,
                    )
                    .clone()
            }
        });
    }
    Ok(judges)
}

/// Where a driver compiles on one thread of a process, several workers each send data through a
/// share of the types.
fn shares(assignment: &Assignment, judge: &Judge) -> usize {
    if !judge.compiles_on_one_thread {
        return 1;
    }
    (assignment.data_types / MIN_TYPES_PER_WORKER).clamp(1, worker::max_count())
}

fn joined(whole: Answer<Report>, share: Answer<Report>) -> Answer<Report> {
    Ok(whole?.with_share(share?))
}
