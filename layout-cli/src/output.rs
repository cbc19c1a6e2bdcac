//! Results go to standard output or a file, and notes to standard error.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstyle::AnsiColor;
use cl_layout::internal::{printable, replace_file};

use crate::failure::{Failure, Outcome};

/// Colour is kept only for a terminal that wants it. A reader that has left is no error.
pub fn print(text: &str) -> Outcome<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::io(Path::new("standard output"), &cause))
        }
        _ => Ok(()),
    }
}

pub fn print_to_stderr(text: &str) {
    // There is nowhere to report that standard error is closed.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn note(text: &str) {
    remark("note", AnsiColor::Cyan, text);
}

pub fn warn(text: &str) {
    remark("warning", AnsiColor::Yellow, text);
}

fn remark(level: &str, colour: AnsiColor, text: &str) {
    let style = colour.on_default().bold();
    print_to_stderr(&format!("{style}{level}{style:#}: {}\n", printable(text)));
}

/// Replaces the file only once all of `text` is safely beside it.
pub fn write_file(path: &Path, text: &str) -> Outcome<()> {
    if ["-", "/dev/stdout"].map(Path::new).contains(&path) {
        return print(text);
    }
    let failure = |cause| Failure::io(path, &cause);
    replace_file(path, failure, |file| file.write_all(text.as_bytes()).map_err(failure))
}
