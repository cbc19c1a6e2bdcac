//! Dividing checks among devices and workers, and putting their answers together again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use cl_layout::internal::{join_shares, settle_calls};
use cl_layout::{Report, Target};

use super::assignment::Assignment;
use super::backend::{Backend, BackendKind};
use crate::failure::Outcome;
use crate::worker::{self, Answer, Job};

/// Each worker loads the compiler and measures every type, which fewer would not repay.
const MIN_TYPES_PER_WORKER: usize = 32;

/// The name of each device that a check ran on, and what came of it.
pub type Answers = Vec<(String, Answer<Report>)>;

pub struct Runner {
    pub timeout: Duration,
    /// The unsettled reports, by their jobs' JSON, as `init` runs a config again after each change.
    known: HashMap<String, Report>,
}

impl Runner {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, known: HashMap::new() }
    }

    /// The answers to each check. A device that cannot be chosen ends the whole run. `elsewhere`
    /// names the kernels that an unchecked file has too.
    pub fn run(
        &mut self,
        checks: &[&Assignment],
        elsewhere: &HashSet<String>,
    ) -> Outcome<Vec<Answers>> {
        let chosen = backends_of_each(checks, self.timeout)?;
        let backends = BTreeSet::from_iter(chosen.iter().flatten());
        let mut all: Vec<Answers> = checks.iter().map(|_| Vec::new()).collect();

        for (done, &backend) in backends.iter().enumerate() {
            let name = &backend.name;
            let doing = match backends.len() {
                1 => format!("checking on {name}"),
                count => format!("checking on {name} ({} of {count})", done + 1),
            };

            let indices =
                Vec::from_iter((0..checks.len()).filter(|&at| chosen[at].contains(backend)));
            let here = Vec::from_iter(indices.iter().map(|&index| checks[index]));
            let mut answers = self.run_on(backend, &here, doing)?;
            settle_calls(&mut Vec::from_iter(answers.iter_mut().flatten()), elsewhere);

            for (index, answer) in indices.into_iter().zip(answers) {
                all[index].push((name.clone(), answer));
            }
        }
        Ok(all)
    }

    fn run_on(
        &mut self,
        backend: &Backend,
        checks: &[&Assignment],
        doing: String,
    ) -> Outcome<Vec<Answer<Report>>> {
        let (mut jobs, mut plans) = (Vec::new(), Vec::new());
        for &check in checks {
            let key = serde_json::to_string(&(backend, check))?;
            let count = if self.known.contains_key(&key) { 0 } else { shares(check, backend) };
            for index in 0..count {
                let mut assignment = check.clone();
                assignment.share = (index, count);
                jobs.push(Job::Check(backend.kind, Box::new(assignment)));
            }
            plans.push((key, count));
        }

        let mut answers = worker::ask_all(&jobs, self.timeout, doing).into_iter();
        let each = plans.into_iter().map(|(key, count)| {
            if let Some(answer) = answers.by_ref().take(count).reduce(joined) {
                self.known.insert(key.clone(), answer?);
            }
            Ok(self.known[&key].clone())
        });
        Ok(each.collect())
    }
}

fn backends_of_each(checks: &[&Assignment], timeout: Duration) -> Outcome<Vec<Vec<Backend>>> {
    let mut by_selector: HashMap<&Option<String>, Vec<Backend>> = HashMap::new();
    let mut chosen = Vec::new();

    for Assignment { input, .. } in checks {
        chosen.push(if let Some(triple) = &input.device_target {
            vec![compiler(BackendKind::Clang, format!("clang's prediction for {triple}"))]
        } else if input.target() == Target::Cuda {
            vec![compiler(BackendKind::Nvrtc, "NVRTC".to_owned())]
        } else if let Some(known) = by_selector.get(&input.device) {
            known.clone()
        } else {
            let devices: Vec<Backend> = worker::ask(&Job::Choose(input.device.clone()), timeout)
                .map_err(|trouble| trouble.into_failure("listing the devices", timeout))?;
            by_selector.insert(&input.device, devices.clone());
            devices
        });
    }
    Ok(chosen)
}

fn compiler(kind: BackendKind, name: String) -> Backend {
    Backend { kind, name, compiles_on_one_thread: false }
}

/// Where a driver compiles on one thread of a process, several workers each send data through a
/// share of the types.
fn shares(assignment: &Assignment, backend: &Backend) -> usize {
    if !backend.compiles_on_one_thread {
        return 1;
    }
    (assignment.data_types / MIN_TYPES_PER_WORKER).clamp(1, worker::max_count())
}

fn joined(whole: Answer<Report>, share: Answer<Report>) -> Answer<Report> {
    Ok(join_shares(whole?, share?))
}
