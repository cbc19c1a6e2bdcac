//! What a release promises: its manual, the files that its users stored, and the text that it
//! emitted. The wording of messages and of text reports is free.
//!
//! `tests/data/released` holds the data. Its `manual` has the released manual's programs, which are
//! run wherever today's are. Edit one only with an upgrade step of the changelog, and mark that.

mod command;
mod emitted;
mod names;
mod stored;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cl_layout::Device;
use cl_layout_tests::programs::{Ran, binary};

fn device() -> &'static Device {
    static DEVICE: LazyLock<Device> = LazyLock::new(|| cl_layout_tests::open_device().unwrap());
    &DEVICE
}

/// The path of a stored file.
fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data/released").join(name)
}

fn stored(name: &str) -> String {
    std::fs::read_to_string(data(name)).unwrap()
}

/// Asserts that `text` is what the release emitted into the file `name`.
#[track_caller]
fn assert_emitted(name: &str, text: &str) {
    assert_eq!(text, stored(&format!("emitted/{name}")), "{name} has changed");
}

/// The command, in the stored project's folder. `args` are split at white space.
fn command(args: &str) -> std::process::Command {
    let mut command = std::process::Command::new(binary());
    command.args(args.split_whitespace()).current_dir(data("project"));
    command
}

/// Runs the command, asserts its exit status, and gives its standard output.
#[track_caller]
fn run(args: &str, status: i32) -> String {
    let ran = Ran::of(&mut command(args));
    assert_eq!(ran.status, status, "cl-layout {args}\n{}{}", ran.out, ran.err);
    ran.out
}

#[track_caller]
fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}
