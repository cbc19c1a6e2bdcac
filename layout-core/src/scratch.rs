//! A temporary folder. A crate for this would add a tenth to the first build of a user's program.

use std::fs::DirBuilder;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

/// A new folder that only this user can enter. Dropping it removes all within.
#[derive(Debug)]
pub(crate) struct ScratchFolder(PathBuf);

impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        // The hasher's keys come from the system's randomness, so nobody can guess the name.
        let name = format!("cl-layout-{:016x}", RandomState::new().hash_one(std::process::id()));
        let path = std::path::absolute(std::env::temp_dir().join(name))?;

        let builder = &mut DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        // This fails if anything has the name already.
        builder.create(&path)?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // A folder that stays behind harms no result.
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
