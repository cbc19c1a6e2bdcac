//! Drivers and libclang crash and hang, so commands talk to them from processes of their own,
//! through files. This is the commands' side; `serve` is the workers'.

mod serve;
mod tools;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use serve::serve;
pub use tools::Tools;
use wait_timeout::ChildExt;

use crate::check::{Assignment, BackendKind, Share};
use crate::failure::{Failure, Outcome, Status};
use crate::input::Input;
use crate::output::note;
use crate::scratch::Scratch;

const JOBS: &str = "job.json";
const OUTPUT: &str = "output.txt";
/// The worker's `TMPDIR`, so that its files go with the job's however it ends.
const TEMPORARY: &str = "cl-layout-tmp";
const MAX_WORKERS: usize = 8;
/// Between the lines of progress where there is no terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Answers with each device that the selector means.
    Choose(Option<String>),
    /// Answers with a report.
    Check(BackendKind, Box<Assignment>, Share),
    /// Answers with the name of the selected device, and the maps of the types as measured there.
    Show(String, Input),
    /// Answers with a report.
    #[cfg(has_layer)]
    Compare(crate::run::Program),
}

#[derive(Clone)]
pub enum Trouble {
    /// The worker ran, and has a reason.
    Refused(Box<Failure>),
    /// The worker ended without an answer, with this exit status.
    Crashed(String),
    TimedOut,
}

pub type Answer<T> = Result<T, Trouble>;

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

/// How many workers to run at once.
pub fn max_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS)
}

pub fn ask<T: DeserializeOwned>(job: &Job, timeout: Duration) -> Answer<T> {
    ask_in_turn(std::slice::from_ref(job), &[], timeout, &ProgressBar::hidden())
        .pop()
        .unwrap_or(Err(Trouble::TimedOut))
}

/// Deals `jobs` out to several workers. The answers are in their order, and `timeout` is for each.
/// Meanwhile standard error shows what they are `doing`, and how far they are.
pub fn ask_all<T: DeserializeOwned + Send>(
    jobs: &[Job],
    timeout: Duration,
    doing: String,
) -> Vec<Answer<T>> {
    ask_all_with(jobs, &[], timeout, doing)
}

/// As [`ask_all`], with these `variables` in the workers' environment.
pub fn ask_all_with<T: DeserializeOwned + Send>(
    jobs: &[Job],
    variables: &[(String, String)],
    timeout: Duration,
    doing: String,
) -> Vec<Answer<T>> {
    let progress = &ProgressBar::new_spinner().with_message(doing);
    if let (2.., Ok(style)) =
        (jobs.len(), ProgressStyle::with_template("{spinner} {pos}/{len} {wide_msg}"))
    {
        progress.set_length(jobs.len() as u64);
        progress.set_style(style);
    }
    progress.enable_steady_tick(Duration::from_millis(100));

    // Neighbours tend to have the same hosts, which a worker reads only once.
    let hands = jobs.chunks(jobs.len().div_ceil(max_count()).max(1));
    let answers = std::thread::scope(|scope| {
        let (at_work, all_done) = mpsc::channel::<()>();
        let waiters = Vec::from_iter(hands.map(move |hand| {
            let at_work = at_work.clone();
            scope.spawn(move || {
                let _until_done = at_work;
                ask_in_turn(hand, variables, timeout, progress)
            })
        }));

        while jobs.len() > 1
            && progress.is_hidden()
            && all_done.recv_timeout(LOG_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {
            note(&format!("{}: {} of {}", progress.message(), progress.position(), jobs.len()));
        }
        let joined = waiters.into_iter().map(|waiter| waiter.join());
        joined.flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    progress.finish_and_clear();
    answers
}

/// One worker takes `jobs` in turn, as loading a compiler is slow. If it dies over one, another
/// takes the rest.
fn ask_in_turn<T: DeserializeOwned>(
    jobs: &[Job],
    variables: &[(String, String)],
    timeout: Duration,
    progress: &ProgressBar,
) -> Vec<Answer<T>> {
    let mut answers = Vec::new();
    while answers.len() < jobs.len() {
        answers.extend(run(&jobs[answers.len()..], variables, timeout, progress).unwrap_or_else(
            |cause| {
                let message = format!("cannot run a worker process: {cause}");
                vec![Err(Trouble::Refused(Failure::new(Status::NoDevice, message, None)))]
            },
        ));
    }
    answers
}

fn answer_path(folder: &Path, job: usize) -> PathBuf {
    folder.join(format!("answer{job}.json"))
}

/// The answers up to the first job that got none, and then the trouble with that one.
fn run<T: DeserializeOwned>(
    jobs: &[Job],
    variables: &[(String, String)],
    timeout: Duration,
    progress: &ProgressBar,
) -> std::io::Result<Vec<Answer<T>>> {
    let scratch = Scratch::new()?;
    let folder = scratch.path();
    fs::write(folder.join(JOBS), serde_json::to_vec(jobs)?)?;
    let mut child = spawn(folder, variables)?;
    // Open for as long as this process lives: see `end_with_parent`.
    let _lifeline = child.stdin.take();
    let exit = wait(&mut child, folder, timeout, progress)?;
    pass_on(&String::from_utf8_lossy(&fs::read(folder.join(OUTPUT))?));
    let read =
        |job| serde_json::from_slice::<Outcome<T>>(&fs::read(answer_path(folder, job)).ok()?).ok();
    let mut answers = Vec::from_iter(
        (0..jobs.len()).map_while(read).map(|answer| answer.map_err(Trouble::Refused)),
    );
    if answers.len() < jobs.len() {
        answers
            .push(Err(exit.map_or(Trouble::TimedOut, |exit| Trouble::Crashed(exit.to_string()))));
    }
    Ok(answers)
}

/// How to start this command again, where it runs within another program.
pub static OWN_COMMAND: OnceLock<Vec<OsString>> = OnceLock::new();

fn spawn(folder: &Path, variables: &[(String, String)]) -> std::io::Result<Child> {
    fs::create_dir(folder.join(TEMPORARY))?;
    let output = File::create(folder.join(OUTPUT))?;
    let (program, arguments) = match OWN_COMMAND.get().and_then(|words| words.split_first()) {
        Some((program, arguments)) => (program.into(), arguments),
        None => (std::env::current_exe()?, &[][..]),
    };
    let mut command = Command::new(program);
    command.args(arguments).arg("worker").arg(folder).env("TMPDIR", folder.join(TEMPORARY));
    command.envs(variables.iter().cloned());
    command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output);
    // Ctrl-C must not reach the worker, where it would look like a driver's crash.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn()
}

/// Waits for the worker to end, and kills it once one job has taken longer than `timeout`.
fn wait(
    child: &mut Child,
    folder: &Path,
    timeout: Duration,
    progress: &ProgressBar,
) -> std::io::Result<Option<ExitStatus>> {
    let mut answered = 0;
    let mut started = Instant::now();
    while started.elapsed() < timeout {
        let exit = child.wait_timeout(Duration::from_millis(200))?;
        while answer_path(folder, answered).exists() {
            answered += 1;
            started = Instant::now();
            progress.inc(1);
        }
        if exit.is_some() {
            return Ok(exit);
        }
    }
    child.kill().and_then(|()| child.wait()).map(|_| None)
}

/// Some compilers count the errors of each probe for a missing member, and Mesa warns of most kernels.
fn pass_on(output: &str) {
    let lines = output.lines().filter(|line| {
        !line.trim().is_empty()
            && !line.ends_with(" generated.")
            && !line.starts_with("MESA: warning")
    });
    lines.take(20).for_each(|line| note(&format!("the driver says: {line}")));
}
