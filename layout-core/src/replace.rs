//! Replacing a file without losing it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// Has `write` fill the file at `path`. A regular file is replaced only once all is safely beside
/// it. A link is written through, even to a file that is not there yet, and so is a pipe or device.
pub fn replace_file<E>(
    path: &Path,
    io_error: impl Fn(io::Error) -> E,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    if path.symlink_metadata().is_ok() && !path.is_file() {
        return write(&mut File::create(path).map_err(io_error)?);
    }
    let target = path.canonicalize();
    let mut file = AtomicWriteFile::open(target.as_deref().unwrap_or(path)).map_err(&io_error)?;
    write(&mut file)?;
    file.commit().map_err(io_error)
}
