//! The `cl-layout` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    cl_layout_cli::run(std::env::args_os(), Vec::new()).into()
}
