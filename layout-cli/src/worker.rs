//! Drivers crash and hang, so commands talk to each from a process of its own, through files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::ScopedJoinHandle;
use std::time::Duration;

use cl_layout::DeviceInfo;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use crate::check::Assignment;
use crate::failure::{Failure, Outcome, Status};
use crate::input::Input;
use crate::output::note;
use crate::scratch::Scratch;
use crate::show;

const JOB: &str = "job.json";
const ANSWER: &str = "answer.json";
const OUTPUT: &str = "output.txt";
/// The worker's `TMPDIR`, so that its files go with the job's however it ends.
const TEMPORARY: &str = "cl-layout-tmp";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Answers with the index and name of each device that the selector means.
    Choose(Option<String>),
    /// Answers with the report of the device at this index.
    Check(usize, Box<Assignment>),
    /// Answers with the name of the selected device, and the maps of the types as measured there.
    Show(String, Input),
}

pub enum Trouble {
    /// The worker ran, and has a reason.
    Refused(Box<Failure>),
    /// The worker ended without an answer, with this exit status.
    Crashed(String),
    TimedOut,
}

impl Trouble {
    /// For a job without which the command cannot go on. `doing` is what the driver was asked for.
    pub fn into_failure(self, doing: &str, timeout: Duration) -> Box<Failure> {
        let remedy = "find the driver by setting OCL_ICD_VENDORS to one .icd file at a time, then update or remove it";
        match self {
            Self::Refused(failure) => failure,
            Self::Crashed(exit) => Failure::new(
                Status::NoDevice,
                format!("a driver crashed while {doing} ({exit})"),
                Some(remedy),
            ),
            Self::TimedOut => Failure::new(
                Status::NoDevice,
                format!("a driver gave no answer in {} s while {doing}", timeout.as_secs()),
                Some(&format!("if it is only slow, raise --timeout; else {remedy}")),
            ),
        }
    }
}

pub fn ask<T: DeserializeOwned>(job: &Job, timeout: Duration) -> Result<T, Trouble> {
    run(job, timeout).unwrap_or_else(|cause| {
        let message = format!("cannot run a worker process: {cause}");
        Err(Trouble::Refused(Failure::new(Status::NoDevice, message, None)))
    })
}

/// How many workers to run at once.
pub fn max_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(8)
}

/// Runs all `jobs` at once. The answers are in their order.
pub fn ask_all<T: DeserializeOwned + Send>(
    jobs: &[Job],
    timeout: Duration,
) -> Vec<Result<T, Trouble>> {
    std::thread::scope(|scope| {
        let waiters = Vec::from_iter(jobs.iter().map(|job| scope.spawn(move || ask(job, timeout))));
        let answer = |waiter: ScopedJoinHandle<_>| {
            waiter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        waiters.into_iter().map(answer).collect()
    })
}

fn run<T: DeserializeOwned>(job: &Job, timeout: Duration) -> std::io::Result<Result<T, Trouble>> {
    let folder = Scratch::new()?;
    let path = |name| folder.path().join(name);
    fs::write(path(JOB), serde_json::to_vec(job)?)?;
    fs::create_dir(path(TEMPORARY))?;
    let output = File::create(path(OUTPUT))?;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("worker").arg(folder.path()).env("TMPDIR", path(TEMPORARY));
    command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output);
    // Ctrl-C must not reach the worker, where it would look like a driver's crash.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    // Open for as long as this process lives: see `end_with_parent`.
    let _lifeline = child.stdin.take();
    let exit = child.wait_timeout(timeout)?;
    if exit.is_none() {
        child.kill().and_then(|()| child.wait())?;
    }
    pass_on(&String::from_utf8_lossy(&fs::read(path(OUTPUT))?));
    let answer: Option<Outcome<T>> =
        fs::read(path(ANSWER)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    Ok(match (answer, exit) {
        (Some(answer), _) => answer.map_err(Trouble::Refused),
        (None, Some(exit)) => Err(Trouble::Crashed(exit.to_string())),
        (None, None) => Err(Trouble::TimedOut),
    })
}

/// Compilers count the errors of each probe for a missing member, and Mesa warns of most kernels.
fn pass_on(output: &str) {
    let lines = output.lines().filter(|line| {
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
        let _ = [JOB, ANSWER, OUTPUT].map(|name| fs::remove_file(folder.join(name)));
        let _ = fs::remove_dir_all(folder.join(TEMPORARY));
        let _ = fs::remove_dir(folder);
        std::process::exit(Status::NoDevice as i32)
    });
}

pub fn serve(folder: &Path) -> Outcome {
    let job = fs::read(folder.join(JOB)).map_err(|cause| Failure::io(folder, &cause))?;
    end_with_parent(folder.to_owned());
    let answer = match serde_json::from_slice(&job)? {
        Job::Choose(selector) => serde_json::to_vec(&choose(selector.as_deref()))?,
        Job::Check(index, assignment) => serde_json::to_vec(&assignment.run(index))?,
        Job::Show(selector, input) => serde_json::to_vec(&show::measure(&selector, &input))?,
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
