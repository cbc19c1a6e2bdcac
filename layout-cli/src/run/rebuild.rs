//! From what was observed to reports. Workers build each program again, on its own device.

use std::collections::BTreeMap;
use std::time::Duration;

use cl_layout::internal::driver_failed;
use cl_layout::internal::run::{compare_launches, join_launches};
use cl_layout::{Device, DeviceInfo, Report};

use super::observations::{Observations, Program};
use crate::failure::Outcome;
use crate::worker::{self, Job};

impl Program {
    /// In a worker.
    pub fn compare(&self) -> Outcome<Report> {
        let title = self.device.title();
        let device =
            match DeviceInfo::all().map(|all| all.iter().find(|it| it.to_string() == title)) {
                Ok(Some(info)) => Device::from_info(info),
                // This fails with a list of those that there are.
                _ => Device::select(&title),
            };
        Ok(compare_launches(device, &self.sources, &self.kernels)?)
    }
}

/// One for each device.
pub fn reports(observations: &Observations, timeout: Duration) -> Vec<Report> {
    let mut by_device: BTreeMap<_, Vec<Job>> = BTreeMap::new();
    for program in observations.programs() {
        by_device.entry(program.device.clone()).or_default().push(Job::Compare(program));
    }

    let mut by_title: BTreeMap<String, (Vec<Report>, Vec<String>)> = BTreeMap::new();
    for (device, jobs) in by_device {
        let title = device.title();
        let doing = format!("measuring on {title}");

        for answer in worker::ask_all_with(&jobs, &device.variables, timeout, doing) {
            let report = answer.unwrap_or_else(|trouble| {
                let failure = trouble.into_failure("building the program's kernels again", timeout);
                driver_failed(
                    &title,
                    &failure.message,
                    failure.remedy().unwrap_or("update the driver"),
                )
            });
            by_title.entry(title.clone()).or_default().0.push(report);
        }
    }
    for (name, title) in observations.never_launched() {
        by_title.entry(title).or_default().1.push(name);
    }

    by_title
        .into_iter()
        .map(|(title, (reports, idle))| join_launches(&title, reports, idle))
        .collect()
}
