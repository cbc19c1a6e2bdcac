//! Dividing checks among devices and workers, and putting their answers together again.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use cl_layout::Report;
use indicatif::ProgressBar;

use super::Assignment;
use crate::args::Check;
use crate::failure::Outcome;
use crate::worker::{self, Answer, Job};

/// Each worker loads the compiler and measures every type, which fewer would not repay.
const MIN_TYPES_PER_WORKER: usize = 32;

/// A device's index and name. A prediction has no index.
type Target = (Option<usize>, String);

/// The name of each device that a check ran on, and what came of it.
pub type Results = Vec<(String, Answer<Report>)>;

/// The results of each check. A device that cannot be chosen ends the whole run.
pub fn run(checks: &[(&Check, &Assignment)], timeout: Duration) -> Outcome<Vec<Results>> {
    let targets = targets(checks, timeout)?;
    let mut devices: Vec<&Target> = targets.iter().flatten().collect();
    devices.sort();
    devices.dedup();
    let mut results: Vec<Results> = checks.iter().map(|_| Vec::new()).collect();
    for (done, &target) in devices.iter().enumerate() {
        let (device, name) = target;
        let message = format!("checking on {name} ({} of {})", done + 1, devices.len());
        let progress = ProgressBar::new_spinner().with_message(message);
        progress.enable_steady_tick(Duration::from_millis(100));
        let here =
            Vec::from_iter((0..checks.len()).filter(|&check| targets[check].contains(target)));
        let shares = Vec::from_iter(here.iter().map(|&check| shares(checks[check].1, name)));
        let mut jobs = Vec::new();
        for (&check, &count) in here.iter().zip(&shares) {
            jobs.extend((0..count).map(|index| {
                let mut assignment = checks[check].1.clone();
                assignment.share = (index, count);
                Job::Check(*device, Box::new(assignment))
            }));
        }
        let mut answers = worker::ask_all(&jobs, timeout).into_iter();
        progress.finish_and_clear();
        for (check, count) in here.into_iter().zip(shares) {
            results[check].extend(
                answers.by_ref().take(count).reduce(joined).map(|answer| (name.clone(), answer)),
            );
        }
    }
    Ok(results)
}

fn targets(checks: &[(&Check, &Assignment)], timeout: Duration) -> Outcome<Vec<Vec<Target>>> {
    let mut chosen: HashMap<&Option<String>, Vec<Target>> = HashMap::new();
    let mut targets = Vec::new();
    for (args, _) in checks {
        targets.push(match (&args.device_target, chosen.entry(&args.device)) {
            (Some(triple), _) => vec![(None, format!("clang's prediction for {triple}"))],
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
    Ok(targets)
}

/// PoCL compiles on one thread of a process, where other drivers let the library use several. So
/// there, several workers each send data through a share of the types.
fn shares(assignment: &Assignment, device: &str) -> usize {
    if !device.starts_with("Portable Computing Language") {
        return 1;
    }
    (assignment.data_types / MIN_TYPES_PER_WORKER).clamp(1, worker::max_count())
}

/// One report from those of two shares.
fn joined(whole: Answer<Report>, share: Answer<Report>) -> Answer<Report> {
    let mut whole = whole?;
    let tried = whole.types.iter_mut().zip(share?.types).filter(|(_, ty)| !ty.spaces.is_empty());
    tried.for_each(|(untried, ty)| *untried = ty);
    Ok(whole)
}
