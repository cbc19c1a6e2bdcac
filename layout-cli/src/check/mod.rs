//! `cl-layout check`.

mod formats;
pub mod worker;

use std::time::Duration;

use cl_layout::report::FindingKind;
use cl_layout::{Header, Report};
use indicatif::ProgressBar;
use worker::{Assignment, Job, Trouble};

use crate::args::Check;
use crate::failure::{Failure, Outcome, Status};
use crate::input::Input;
use crate::output::print;

pub fn run(args: &Check) -> Outcome {
    let inputs = args
        .files
        .iter()
        .map(|path| Ok(Input::load(path, &args.reading)?.0))
        .collect::<Outcome<_>>()?;
    let (header, options) = header_and_options(args)?;
    let assignment =
        Assignment { inputs, header, options, explicit_padding: args.explicit_padding };
    let timeout = Duration::from_secs(args.timeout.into());

    let devices: Vec<(usize, String)> = worker::ask(&Job::Choose(args.device.clone()), timeout).map_err(|trouble| match trouble {
        Trouble::Refused(failure) => failure,
        Trouble::Driver(happened) => {
            let remedy = "find the driver by setting OCL_ICD_VENDORS to one .icd file at a time, then update or remove it";
            Failure::new(Status::NoDevice, format!("while listing the devices: {happened}"), Some(remedy))
        }
    })?;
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

/// With a header, `-I` and `-D` go with it. Without one they are plain build options.
fn header_and_options(args: &Check) -> Outcome<(Option<Header>, String)> {
    let given = &args.preprocessing;
    let Some(path) = &args.header else {
        let defines: String =
            given.macros().map(|(name, value)| format!(" -D{name}={value}")).collect();
        return Ok((None, format!("{}{defines}", given.build_options)));
    };
    let header = given.include_dirs.iter().fold(Header::read(path)?, Header::include_dir);
    Ok((
        Some(given.macros().fold(header, |header, (name, value)| header.define(name, value))),
        given.build_options.clone(),
    ))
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
