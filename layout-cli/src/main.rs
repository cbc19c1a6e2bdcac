//! The `cl-layout` command: arguments, files and printing around the library.

#![forbid(unsafe_code)]

mod args;
mod check;
mod destination;
mod devices;
mod emit;
mod failure;
mod import;
mod input;
mod output;
mod scratch;
mod show;
mod worker;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use failure::{Outcome, Status};

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Emit(args) => emit::run(&args),
        Command::Show(args) => show::run(&args),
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
    ExitCode::from(status as u8)
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cl-layout", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}
