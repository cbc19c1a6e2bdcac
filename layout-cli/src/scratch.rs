//! Temporary folders that go away on Ctrl-C too.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What shells report for a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

static HANDLER: Once = Once::new();
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> std::io::Result<Self> {
        // This fails where a signal is to be ignored, as under `nohup`. Workers then clear up.
        HANDLER.call_once(|| drop(ctrlc::try_set_handler(remove_all_and_exit)));

        // By default, the umask decides who else may write there. `run` loads code from it.
        let builder = &mut tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));

        let mut live = live();
        let path = builder.tempdir()?.keep();
        live.push(path.clone());
        Ok(Self(path))
    }

    /// For a command with handlers of its own. They end in [`remove_all_and_exit`].
    #[cfg(has_layer)]
    pub fn leave_signals_to_caller() {
        HANDLER.call_once(|| ());
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = live();
        let _ = std::fs::remove_dir_all(&self.0);
        live.retain(|path| *path != self.0);
    }
}

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Holds the lock to the end, so that no other thread makes a folder or reports a failure.
pub fn remove_all_and_exit() {
    let live = live();
    for path in live.iter() {
        // A worker may add a file just as the folder is emptied.
        let _ = (0..3).find(|_| std::fs::remove_dir_all(path).is_ok());
    }
    std::process::exit(INTERRUPTED)
}
