//! Dividing checks among devices and workers, and putting their answers together again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use cl_layout::internal::{driver_failed, join_shares, settle_calls};
use cl_layout::{Report, Target};
use serde::{Deserialize, Serialize};

use super::assignment::Assignment;
use super::checked::set_aside;
use super::compile_commands::Databases;
use crate::args::CheckInput;
use crate::failure::{Failure, Outcome, Status};
use crate::worker::{self, Answer, Job, Trouble};

/// Each worker loads the compiler and measures every type, which fewer types would not repay.
const MIN_SHARE: usize = 32;

/// Who says what a kernel's layouts are: a device, or a compiler in its place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Backend {
    pub kind: BackendKind,
    pub name: String,
    pub compiles_on_one_thread: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BackendKind {
    Clang,
    /// The OpenCL device at this index.
    Device(usize),
    Nvrtc,
}

/// Each with its device's name.
type Answers = Vec<(String, Answer<Report>)>;

#[derive(Default)]
pub struct Runner {
    timeout: Duration,
    databases: Databases,
    /// By their selector.
    devices: HashMap<Option<String>, Vec<Backend>>,
    /// The unsettled reports, by their jobs' JSON, as `init` runs a config again after each change.
    known: HashMap<String, Answer<Report>>,
}

impl Runner {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, ..Self::default() }
    }

    /// For each check, a report from each of its devices. One that cannot run does not stop the others,
    /// but a device that cannot be chosen does. `elsewhere` names the kernels of unchecked files.
    pub fn run(
        &mut self,
        inputs: &[&CheckInput],
        elsewhere: &HashSet<String>,
    ) -> Outcome<Vec<Outcome<Vec<Report>>>> {
        let checks =
            Vec::from_iter(inputs.iter().map(|it| Assignment::new(it, &mut self.databases)));
        let mut by_backend: BTreeMap<Backend, (Vec<usize>, Vec<&Assignment>)> = BTreeMap::new();
        for (index, check) in checks.iter().enumerate() {
            let Ok(check) = check else { continue };
            for backend in self.backends(&check.input)? {
                by_backend.entry(backend).or_default().extend([(index, check)]);
            }
        }

        let mut all = Vec::from_iter(checks.iter().map(|_| Vec::new()));
        for (done, (backend, (indices, here))) in by_backend.iter().enumerate() {
            let doing = match by_backend.len() {
                1 => format!("checking on {}", backend.name),
                count => format!("checking on {} ({} of {count})", backend.name, done + 1),
            };
            let mut answers = self.run_on(backend, here, doing)?;
            settle_calls(&mut Vec::from_iter(answers.iter_mut().flatten()), elsewhere);

            for (&index, answer) in indices.iter().zip(answers) {
                all[index].push((backend.name.clone(), answer));
            }
        }
        Ok(checks.into_iter().zip(all).map(|(check, it)| self.reports(it, &check?.input)).collect())
    }

    fn backends(&mut self, input: &CheckInput) -> Outcome<Vec<Backend>> {
        let compiler = |kind, name| Ok(vec![Backend { kind, name, compiles_on_one_thread: false }]);
        if let Some(triple) = &input.device_target {
            return compiler(BackendKind::Clang, format!("clang's prediction for {triple}"));
        } else if input.target() == Target::Cuda {
            return compiler(BackendKind::Nvrtc, "NVRTC".to_owned());
        }

        if !self.devices.contains_key(&input.device) {
            let devices = worker::ask(&Job::Choose(input.device.clone()), self.timeout)
                .map_err(|trouble| trouble.into_failure("listing the devices", self.timeout))?;
            self.devices.insert(input.device.clone(), devices);
        }
        Ok(self.devices[&input.device].clone())
    }

    /// Where a driver compiles on one thread of a process, several workers each send data through a
    /// share of the types.
    fn run_on(
        &mut self,
        backend: &Backend,
        checks: &[&Assignment],
        doing: String,
    ) -> Outcome<Vec<Answer<Report>>> {
        let (mut jobs, mut plans) = (Vec::new(), Vec::new());
        for &check in checks {
            let key = serde_json::to_string(&(backend, check))?;
            let shares = backend.compiles_on_one_thread.then_some(check.data_types / MIN_SHARE);
            let shares = shares.unwrap_or(1).clamp(1, worker::max_count());
            let count = if self.known.contains_key(&key) { 0 } else { shares };
            let job = |share| Job::Check(backend.kind, Box::new(check.clone()), (share, count));
            jobs.extend((0..count).map(job));
            plans.push((key, count));
        }

        let mut answers = worker::ask_all(&jobs, self.timeout, doing).into_iter();
        let each = plans.into_iter().map(|(key, count)| {
            let joined =
                answers.by_ref().take(count).reduce(|all, share| Ok(join_shares(all?, share?)));
            self.known.extend(joined.map(|answer| (key.clone(), answer)));
            self.known[&key].clone()
        });
        Ok(each.collect())
    }

    /// What every device refuses is bad input. What only some refuse is a finding about those.
    fn reports(&self, answers: Answers, input: &CheckInput) -> Outcome<Vec<Report>> {
        let refusals = answers.iter().map(|(_, answer)| match answer {
            Err(Trouble::Refused(failure)) => Some(failure),
            _ => None,
        });
        if let Some(all) = refusals.collect::<Option<Vec<_>>>() {
            let gravest = all.into_iter().min_by_key(|it| it.status != Status::BadInput).cloned();
            let no_device = Failure::new(Status::NoDevice, "there is no device to check on", None);
            return Err(gravest.unwrap_or(no_device));
        }

        let each = answers.into_iter().map(|(device, answer)| {
            answer.unwrap_or_else(|trouble| self.failed(&device, &trouble, input))
        });
        Ok(set_aside(each.collect(), &input.tolerance))
    }

    fn failed(&self, device: &str, trouble: &Trouble, input: &CheckInput) -> Report {
        const REPLACE: &str = "update or remove this driver, or choose other devices";
        match trouble {
            Trouble::Refused(it) => {
                driver_failed(device, &it.message, it.remedy().unwrap_or(REPLACE))
            }
            Trouble::Crashed(exit) => {
                let fix = if input.device_target.is_some() {
                    "no driver ran, so this was libclang: try another, with LIBCLANG_PATH"
                } else if input.hosts.is_empty() {
                    REPLACE
                } else {
                    "if it also crashes with --device-target, try another libclang; if not, update or remove this driver"
                };
                driver_failed(device, format!("that it crashed ({exit})"), fix)
            }
            Trouble::TimedOut => {
                let fix = "some compilers are slow: raise --timeout, or leave the data check out with --no-data";
                driver_failed(device, format!("no answer in {} s", self.timeout.as_secs()), fix)
            }
        }
    }
}
