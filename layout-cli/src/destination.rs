//! Where `emit` and `import` put their text: `-o` and `--check`.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use crate::args::Destination;
use crate::failure::{Failure, Outcome, Status};
use crate::output::{note, print, write_file};

impl Destination {
    /// Prints, writes or compares `text`, which was made from the file `input`.
    pub fn deliver(&self, text: &str, input: &Path) -> Outcome {
        match &self.output {
            Some(path) if self.check && path == Path::new("-") => {
                let message = "--check cannot compare with standard output";
                return Err(Failure::new(Status::BadInput, message, Some("give -o a file")));
            }
            Some(path) if self.check => return compare(path, text),
            Some(path) if is_same_file(path, input) => {
                let message = format!("{} is the input, and would be lost", path.display());
                return Err(Failure::new(Status::BadInput, message, Some("give -o another file")));
            }
            Some(path) => write_file(path, text)?,
            None => print(text)?,
        }
        Ok(Status::Fine)
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// A file that differs only in its encoding or line ends, as a checkout on Windows has it, is fresh.
fn compare(path: &Path, fresh: &str) -> Outcome {
    let bytes = match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(|cause| Failure::io(path, &cause))?,
    };
    let committed = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
    if committed == fresh {
        return Ok(Status::Fine);
    }
    let name = path.display().to_string();
    let diff =
        TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(committed.as_str(), fresh);
    print(&diff.unified_diff().header(&name, &format!("{name} (fresh)")).to_string())?;
    note(&format!("{name} is stale; run the same command without --check to write it"));
    Ok(Status::Difference)
}
