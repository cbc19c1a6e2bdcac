//! A worker process: it does the jobs in a folder, and leaves an answer to each.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use cl_layout::DeviceInfo;

use super::{JOBS, Job, OUTPUT, TEMPORARY, Tools, answer_path};
use crate::check::{Backend, BackendKind};
use crate::failure::{Failure, Outcome, Status};
use crate::show;

/// Held from the parent's end to this process's.
static ENDING: Mutex<()> = Mutex::new(());

pub fn serve(folder: &Path) -> Outcome {
    let jobs = fs::read(folder.join(JOBS)).map_err(|cause| Failure::io(folder, &cause))?;
    let jobs: Vec<Job> = serde_json::from_slice(&jobs)?;
    end_with_parent(folder.to_owned(), jobs.len());
    let mut tools = Tools::default();
    for (number, job) in jobs.iter().enumerate() {
        let answer = match job {
            Job::Choose(selector) => serde_json::to_vec(&choose(selector.as_deref()))?,
            Job::Check(backend, assignment, share) => {
                serde_json::to_vec(&assignment.run(*backend, *share, &mut tools))?
            }
            #[cfg(has_layer)]
            Job::Compare(program) => serde_json::to_vec(&program.compare())?,
            Job::Show(selector, input) => serde_json::to_vec(&show::measure(selector, input))?,
        };
        let written = fs::write(answer_path(folder, number), answer);
        // A folder that went with the parent is no error: the other thread is about to exit.
        drop(ENDING.lock());
        written.map_err(|cause| Failure::io(folder, &cause))?;
    }
    Ok(Status::Fine)
}

/// A worker whose parent was killed has nobody to enforce its time limit, or to clear its files.
fn end_with_parent(folder: PathBuf, job_count: usize) {
    std::thread::spawn(move || {
        let _ = std::io::stdin().read_line(&mut String::new());
        let _until_exit = ENDING.lock();
        let answers = (0..job_count).map(|job| answer_path(&folder, job));
        for file in [JOBS, OUTPUT].map(|name| folder.join(name)).into_iter().chain(answers) {
            let _ = fs::remove_file(file);
        }
        let _ = fs::remove_dir_all(folder.join(TEMPORARY));
        let _ = fs::remove_dir(folder);
        std::process::exit(Status::NoDevice as i32)
    });
}

fn choose(selector: Option<&str>) -> Outcome<Vec<Backend>> {
    let only = if selector.is_some_and(|selector| selector.eq_ignore_ascii_case("all")) {
        None
    } else {
        Some(DeviceInfo::position(selector)?)
    };
    let backend = |(index, info): (usize, &DeviceInfo)| Backend {
        kind: BackendKind::Device(index),
        name: info.to_string(),
        compiles_on_one_thread: info.compiles_on_one_thread(),
    };
    let all = DeviceInfo::all()?.iter().enumerate();
    Ok(all.filter(|(index, _)| only.is_none_or(|only| only == *index)).map(backend).collect())
}
