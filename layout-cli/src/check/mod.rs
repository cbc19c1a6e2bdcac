//! `cl-layout check`.

mod assignment;
mod baseline;
mod baseline_file;
mod checked;
mod compile_commands;
mod config;
mod coverage;
mod header;
mod patterns;
mod runner;
pub mod tables;
mod toml_file;

use std::collections::HashSet;
use std::path::Path;

pub use assignment::{Assignment, Share};
pub use baseline::{Baseline, relative};
pub use checked::Checked;
#[cfg(has_layer)]
pub use checked::set_aside;
use cl_layout::internal::bad_input;
use cl_layout::report::Format;
pub use runner::{Backend, BackendKind, Runner};
pub use toml_file::TomlFile;

use crate::args::{Check, ReportFormat};
use crate::failure::{Failure, Outcome, Status};
use crate::output::{note, print};
use crate::tree::Tree;

pub const CONFIG_NAME: &str = "cl-layout.toml";
/// Beside the config.
pub const BASELINE_NAME: &str = "cl-layout.baseline.toml";

const GRAVEST_FIRST: [Status; 3] = [Status::BadInput, Status::Difference, Status::NoDevice];

pub fn run(args: &Check) -> Outcome {
    if let Some(conflict) = args.input.conflict() {
        return Err(Failure::bad_input(conflict, "see `cl-layout check --help`"));
    }
    let config = config_path(args)?;
    let baseline =
        Baseline::open(&args.accepting, config.map(|it| it.with_file_name(BASELINE_NAME)))?;

    let mut runner = Runner::new(args.timeout.duration());
    let mut checks = match config {
        Some(path) => {
            let file = TomlFile::read(path)?;
            tables::run(&file, &args.input, &Tree::read(file.folder()), &mut runner)?
        }
        None => {
            let reports = runner.run(&[&args.input], &HashSet::new())?.swap_remove(0)?;
            vec![Checked::of(&args.input, Ok(reports))]
        }
    };

    let notes = Baseline::settle(baseline, &mut checks)?;
    let statuses = Vec::from_iter(checks.iter().map(Checked::status));
    print(&render(checks, args.format, config))?;
    for text in notes {
        note(&text);
    }

    Ok(GRAVEST_FIRST.into_iter().find(|status| statuses.contains(status)).unwrap_or(Status::Fine))
}

/// `None` if the flags name what to check.
fn config_path(args: &Check) -> Outcome<Option<&Path>> {
    if args.config.is_some() || args.input.has_sources() {
        return Ok(args.config.as_deref());
    }

    if !Path::new(CONFIG_NAME).exists() {
        return Err(Failure::bad_input(
            "there is nothing to check: no FILE or --host is given, and this folder has no cl-layout.toml",
            "for a C or C++ project, `cl-layout init` writes one; see also `cl-layout check --help`",
        ));
    }
    Ok(Some(Path::new(CONFIG_NAME)))
}

/// A check that could not run is reported among the others.
pub fn render(checks: Vec<Checked>, format: ReportFormat, config: Option<&Path>) -> String {
    let file = config.or(checks.first().map(|check| &*check.file));
    let file = file.map(|file| file.display().to_string()).unwrap_or_default();

    let (mut all, mut printed) = (Vec::new(), HashSet::new());
    for Checked { title, reports, .. } in checks {
        let reports = reports.unwrap_or_else(|failure| {
            if printed.insert(failure.message.clone()) {
                failure.print();
            }
            let cause = Vec::from_iter(failure.message.lines().take(2)).join(" ");
            let fix = failure.remedy().unwrap_or("fix this table, or its files");
            vec![bad_input("none", cause, fix)]
        });

        for mut report in reports {
            report.check.clone_from(&title);
            all.push(report);
        }
    }

    let format = match format {
        ReportFormat::Text => Format::Text,
        ReportFormat::Json => Format::Json,
        ReportFormat::Junit => Format::Junit,
        ReportFormat::Github => Format::Github(&file),
    };
    format.render(&all)
}
