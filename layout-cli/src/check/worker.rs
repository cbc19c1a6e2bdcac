//! Drivers crash and hang, so `check` talks to each from a process of its own, through files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use cl_layout::{Device, DeviceInfo, Report, Type, emit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::header::HeaderFile;
use crate::emit::padding;
use crate::failure::{Failure, Outcome, Status};
use crate::input::Input;
use crate::output::note;

const JOB: &str = "job.json";
const ANSWER: &str = "answer.json";
const CHATTER: &str = "chatter.txt";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Answers with the index and name of each device that the selector means.
    Choose(Option<String>),
    /// Answers with the report of the device at this index.
    Check(usize, Box<Assignment>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub inputs: Vec<Input>,
    pub header: Option<HeaderFile>,
    pub options: String,
    pub explicit_padding: bool,
}

pub enum Trouble {
    /// The worker ran, and has a reason.
    Refused(Box<Failure>),
    /// What happened to the driver.
    Driver(String),
}

pub fn ask<T: DeserializeOwned>(job: &Job, timeout: Duration) -> Result<T, Trouble> {
    let attempt = || -> std::io::Result<Result<Outcome<T>, String>> {
        let folder = tempfile::tempdir()?;
        let path = |name| folder.path().join(name);
        fs::write(path(JOB), serde_json::to_vec(job)?)?;
        let chatter = File::create(path(CHATTER))?;
        let mut child = Command::new(std::env::current_exe()?)
            .arg("worker")
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(chatter.try_clone()?)
            .stderr(chatter)
            .spawn()?;
        // Open for as long as this process lives: see `end_with_parent`.
        let _lifeline = child.stdin.take();
        let exit = child.wait_timeout(timeout)?;
        if exit.is_none() {
            child.kill().and_then(|()| child.wait())?;
        }
        let answer =
            fs::read(path(ANSWER)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        pass_on(&String::from_utf8_lossy(&fs::read(path(CHATTER))?));
        Ok(answer.ok_or_else(|| match exit {
            Some(exit) => format!("that it crashed ({exit})"),
            None => format!("that it hung: no answer in {} s (see --timeout)", timeout.as_secs()),
        }))
    };
    match attempt() {
        Ok(Ok(answer)) => answer.map_err(Trouble::Refused),
        Ok(Err(happened)) => Err(Trouble::Driver(happened)),
        Err(cause) => Err(Trouble::Refused(Failure::new(
            Status::NoDevice,
            format!("cannot run a worker process: {cause}"),
            None,
        ))),
    }
}

/// Compilers count the errors of each probe for a missing member, and Mesa warns of most kernels.
fn pass_on(chatter: &str) {
    let lines = chatter.lines().filter(|line| {
        !line.trim().is_empty()
            && !line.ends_with(" generated.")
            && !line.starts_with("MESA: warning")
    });
    lines.take(20).for_each(|line| note(&format!("the driver says: {line}")));
}

/// A worker whose parent was killed has nobody to enforce its time limit, or to clear its files.
fn end_with_parent(folder: PathBuf) {
    std::thread::spawn(move || {
        let _ = std::io::stdin().read_line(&mut String::new());
        let _ = [JOB, CHATTER].map(|name| fs::remove_file(folder.join(name)));
        let _ = fs::remove_dir(folder);
        std::process::exit(Status::NoDevice as i32)
    });
}

pub fn serve(folder: &Path) -> Outcome {
    let job = fs::read(folder.join(JOB)).map_err(|cause| Failure::io(folder, &cause))?;
    end_with_parent(folder.to_owned());
    let answer = match serde_json::from_slice(&job)? {
        Job::Choose(selector) => serde_json::to_vec(&choose(selector.as_deref()))?,
        Job::Check(index, assignment) => serde_json::to_vec(&check(index, &assignment))?,
    };
    fs::write(folder.join(ANSWER), answer).map_err(|cause| Failure::io(folder, &cause))?;
    Ok(Status::Fine)
}

fn choose(selector: Option<&str>) -> Outcome<Vec<(usize, String)>> {
    let only = if selector.is_some_and(|selector| selector.eq_ignore_ascii_case("all")) {
        None
    } else {
        Some(DeviceInfo::position(selector)?)
    };
    let named = DeviceInfo::all()?.iter().map(DeviceInfo::to_string).enumerate();
    Ok(named.filter(|(index, _)| only.is_none_or(|only| only == *index)).collect())
}

fn check(index: usize, assignment: &Assignment) -> Outcome<Report> {
    let device = Device::select(&index.to_string())?.with_build_options(&assignment.options);
    let header = assignment.header.as_ref().map(HeaderFile::to_header).transpose()?;
    let verify = |types: &[Type]| match &header {
        Some(header) => device.verify_header(types, header),
        None => device.verify_types(types, padding(assignment.explicit_padding)),
    };
    let files = assignment
        .inputs
        .iter()
        .map(|input| Ok(input.parse()?.types().to_vec()))
        .collect::<Outcome<Vec<_>>>()?;
    // One program for all is much faster, but cannot hold two types of one name.
    let all = files.concat();
    if emit::json(&all).is_ok() {
        return Ok(verify(&all)?);
    }
    let mut report = verify(&files[0])?;
    for types in &files[1..] {
        report.types.extend(verify(types)?.types);
    }
    Ok(report)
}
