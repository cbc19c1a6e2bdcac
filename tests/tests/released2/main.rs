//! Programs written against all that the second release added, and the files that its users stored.
//! They must keep compiling and passing as they are: never edit them, or `tests/data/release2`, to
//! follow a change. The wording of messages and of text reports is not held here.
//!
//! This is a crate of its own, because `released.rs` registers every derived type of its binary.

mod checks;
mod command;
mod derive;
mod devices;
mod stored;
mod traits;
mod types;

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
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data/release2").join(name)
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
