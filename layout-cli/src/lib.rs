//! The `cl-layout` command: arguments, files and printing around the library. It is a library
//! itself only so that the Python package can carry the command.

#![forbid(unsafe_code)]

mod args;
mod check;
mod destination;
mod devices;
mod emit;
mod failure;
mod import;
mod init;
mod input;
mod output;
mod paths;
#[cfg(has_layer)]
mod run;
mod scratch;
mod show;
mod tree;
mod worker;

use std::ffi::OsString;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use failure::{Outcome, Status};

/// Runs the command, and gives its exit status. `arguments` begin with its name. `own_command`
/// starts it again, for its worker processes; if that is empty, the current executable does.
pub fn run(arguments: impl IntoIterator<Item = OsString>, own_command: Vec<OsString>) -> u8 {
    worker::OWN_COMMAND.get_or_init(|| own_command);
    let outcome = match Cli::parse_from(arguments).command {
        Command::Emit(args) => emit::run(&args),
        Command::Show(args) => show::run(&args),
        #[cfg(has_layer)]
        Command::Run(args) => run::run(&args),
        #[cfg(not(has_layer))]
        Command::Run(_) => Err(failure::Failure::bad_input(
            "`run` works only on Linux with glibc, on x86-64 and aarch64",
            "check the sources with `cl-layout init` and `cl-layout check`",
        )),
        Command::Init(args) => init::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Devices => devices::run(),
        Command::Completions { shell } => completions(shell),
        Command::Worker { folder } => worker::serve(&folder),
    };
    let status = outcome.unwrap_or_else(|failure| {
        failure.print();
        failure.status
    });
    status as u8
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cl-layout", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}
