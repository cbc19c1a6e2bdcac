//! Looking for changes in the files that a compiler finds by itself.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::source::{Files, Header, Home};

/// A look for changed files stops after this many, and then cannot rule a change out.
const MAX_FILES_VISITED: usize = 100_000;

/// The clock that stamps files lags by up to this much.
const TICK: Duration = Duration::from_millis(10);

/// Whether one of `files`, or another that they may include, has changed since `time`.
pub(super) fn may_have_changed_since(files: &Files, time: SystemTime) -> bool {
    let beside = files.all.iter().filter_map(|file| file.part.folder());
    let mut folders = Vec::from_iter(beside.chain(files.search_path.iter().cloned()));
    folders.sort();
    folders.dedup();
    let is_changed = |name| folders.iter().any(|folder| is_changed_since(&folder.join(name), time));
    // A file that is named may have any extension, and lie outside the folders.
    let paths_read = files.all.iter().filter_map(|file| match &file.part.home {
        Home::File(path) => Some(path.as_str()),
        _ => None,
    });
    let mut names = paths_read.chain(files.names_in_macros());
    names.any(is_changed)
        || files
            .all
            .iter()
            .any(|file| is_changed_within_tick(&file.part.home, &file.part.text, time))
        || has_newer_source(folders, time)
}

fn is_changed_within_tick(home: &Home, text: &str, time: SystemTime) -> bool {
    let Home::File(path) = home else { return false };
    is_changed_since(Path::new(path), time - TICK)
        && !Header::read(path).is_ok_and(|now| now.text() == text)
}

fn is_changed_since(path: &Path, time: SystemTime) -> bool {
    let is_newer = |file: Metadata| file.is_file() && changed_at(&file).is_some_and(|at| at > time);
    path.metadata().is_ok_and(is_newer)
}

/// `mv`, `cp -p` and `rsync` keep a file's old time of modification, but not its `ctime`.
#[cfg(unix)]
fn changed_at(file: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;

    let seconds = file.ctime().try_into().ok()?;
    let nanoseconds = file.ctime_nsec().try_into().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn changed_at(file: &Metadata) -> Option<SystemTime> {
    file.modified().ok()
}

fn has_newer_source(mut folders: Vec<PathBuf>, time: SystemTime) -> bool {
    let is_source = |path: &Path| {
        path.extension().is_some_and(|ending| {
            ["h", "hpp", "cl", "clh", "inc"].iter().any(|known| ending == *known)
        })
    };
    let mut visited = 0;
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            visited += 1;
            let path = entry.path();
            if visited > MAX_FILES_VISITED {
                return true;
            } else if path.is_dir() {
                folders.push(path);
            } else if is_source(&path) && is_changed_since(&path, time) {
                return true;
            }
        }
    }
    false
}
