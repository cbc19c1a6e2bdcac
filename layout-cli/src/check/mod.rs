//! `cl-layout check`.

mod formats;
mod header;
pub mod worker;

use std::time::Duration;

use cl_layout::Report;
use cl_layout::report::FindingKind;
use header::HeaderFile;
use indicatif::ProgressBar;
use worker::{Assignment, Job, Trouble};

use crate::args::Check;
use crate::failure::{Failure, Outcome, Status};
use crate::input::Input;
use crate::output::{note, print};

pub fn run(args: &Check) -> Outcome {
    let inputs = args
        .files
        .iter()
        .map(|path| Ok(Input::load(path, &args.reading)?.0))
        .collect::<Outcome<_>>()?;
    let assignment = Assignment {
        inputs,
        header: header(args)?,
        options: args.preprocessing.build_options.clone(),
        explicit_padding: args.explicit_padding,
    };
    let timeout = Duration::from_secs(args.timeout.into());

    let devices = chosen_devices(args, timeout)?;
    let (mut reports, mut refusals) = (Vec::new(), Vec::new());
    for (done, (index, name)) in devices.iter().enumerate() {
        let progress = ProgressBar::new_spinner().with_message(format!(
            "checking on {name} ({} of {})",
            done + 1,
            devices.len()
        ));
        progress.enable_steady_tick(Duration::from_millis(100));
        let answer = worker::ask(&Job::Check(*index, Box::new(assignment.clone())), timeout);
        progress.finish_and_clear();
        reports.push(answer.unwrap_or_else(|trouble| match trouble {
            Trouble::Driver(happened) => Report::driver_failed(name, happened),
            Trouble::Refused(failure) => {
                let report = Report::driver_failed(name, &failure.message);
                refusals.push(failure);
                report
            }
        }));
    }
    // What every device refuses is bad input. What only some refuse is a finding about those.
    if refusals.len() == reports.len() {
        return refusals.into_iter().next().map_or(Ok(Status::NoDevice), Err);
    }
    let file = args
        .header
        .as_ref()
        .map_or_else(|| assignment.inputs[0].file.clone(), |header| header.display().to_string());
    print(&formats::render(args.format, &reports, &file)?)?;
    Ok(status(&reports))
}

/// Each one's index and name.
fn chosen_devices(args: &Check, timeout: Duration) -> Outcome<Vec<(usize, String)>> {
    worker::ask(&Job::Choose(args.device.clone()), timeout).map_err(|trouble| match trouble {
        Trouble::Refused(failure) => failure,
        Trouble::Driver(happened) => {
            let message = format!("while listing the devices: {happened}");
            let remedy = "find the driver by setting OCL_ICD_VENDORS to one .icd file at a time, \
                then update or remove it";
            Failure::new(Status::NoDevice, message, Some(remedy))
        }
    })
}

fn header(args: &Check) -> Outcome<Option<HeaderFile>> {
    let given = &args.preprocessing;
    if args.header.is_none() && !(given.defines.is_empty() && given.include_dirs.is_empty()) {
        note("-D and -I have no effect without --header");
    }
    args.header.as_deref().map(|path| HeaderFile::read(path, given)).transpose()
}

/// A type that a device could not take was not checked, which is no pass and no difference.
fn status(reports: &[Report]) -> Status {
    let findings = || reports.iter().flat_map(Report::all_findings);
    match findings().next() {
        None => Status::Fine,
        Some(_) if findings().all(|finding| finding.kind == FindingKind::Unsupported) => {
            Status::NoDevice
        }
        Some(_) => Status::Difference,
    }
}
