//! `cl-layout.toml`: any number of `[[check]]` tables, whose keys are the flags of `check`.
//!
//! Each table is turned into a command line, so that the two can never differ.

use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use crate::args::{Check, Cli, Command};
use crate::failure::{Failure, Outcome};

/// The flags that are about the whole run.
const NO_KEYS: [&str; 4] = ["config", "format", "timeout", "help"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    check: Vec<Spanned<Table>>,
}

/// Each table's place, and its check. The flags of `common` apply to all of them.
pub fn read(path: &Path, common: &Check) -> Outcome<Vec<(String, Check)>> {
    let bytes = std::fs::read(path).map_err(|cause| Failure::io(path, &cause))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let file = path.display().to_string();
    let refusal =
        |message: &str, span, remedy| Failure::at(message, Some(remedy), &file, &text, span);
    let config: Config = toml::from_str(&text).map_err(|cause| {
        refusal(cause.message(), cause.span(), "write `[[check]]` tables with keys such as `host = \"host.h\"`; a path with `\\` needs single quotes")
    })?;
    if config.check.is_empty() {
        return Err(refusal(
            "there is no check, and a check of nothing must not pass",
            None,
            "add a `[[check]]` table",
        ));
    }
    let mut checks = Vec::new();
    for table in &config.check {
        let mut check = parse(table.get_ref()).map_err(|(message, remedy)| {
            Failure::at(&message, Some(&remedy), &file, &text, Some(table.span()))
        })?;
        resolve_paths(&mut check, path.parent().unwrap_or(Path::new("")));
        apply(common, &mut check);
        let line = 1 + text.bytes().take(table.span().start).filter(|byte| *byte == b'\n').count();
        checks.push((format!("{file}:{line}"), check));
    }
    Ok(checks)
}

/// An error is a message and a remedy.
fn parse(table: &Table) -> Result<Check, (String, String)> {
    let mut words = vec!["cl-layout".to_owned(), "check".to_owned()];
    let mut files = Vec::new();
    for (key, value) in table {
        let flag = flag_of(key)?;
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match (item, &flag) {
                (Value::String(text), None) => files.push(text.clone()),
                (Value::String(text), Some(flag)) => words.push(format!("{flag}={text}")),
                (Value::Integer(number), Some(flag)) => words.push(format!("{flag}={number}")),
                (Value::Boolean(is_set), Some(flag)) => words.extend(is_set.then(|| flag.clone())),
                _ => {
                    let remedy = "write a string, a list of strings, `true` or `false`";
                    return Err((
                        format!("`{key}` cannot be of the type {}", item.type_str()),
                        remedy.to_owned(),
                    ));
                }
            }
        }
    }
    let remedy = || "give the table the keys that `cl-layout check` would need as flags".to_owned();
    match Cli::try_parse_from(words.into_iter().chain(["--".to_owned()]).chain(files))
        .map(|cli| cli.command)
    {
        Ok(Command::Check(check)) => Ok(*check),
        Ok(_) => Err(("this is no check".to_owned(), remedy())),
        Err(cause) => {
            let text = cause.render().to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            Err((Vec::from_iter(cause.split_whitespace()).join(" "), remedy()))
        }
    }
}

/// The flag that `key` stands for. The descriptions have none.
fn flag_of(key: &str) -> Result<Option<String>, (String, String)> {
    let command = Cli::command();
    let flags =
        command.find_subcommand("check").into_iter().flat_map(|check| check.get_arguments());
    let keys = Vec::from_iter(
        flags.filter_map(|flag| flag.get_long()).filter(|name| !NO_KEYS.contains(name)),
    );
    match key.replace('_', "-").as_str() {
        "file" | "files" => Ok(None),
        "I" | "include" => Ok(Some("-I".to_owned())),
        "D" | "define" => Ok(Some("-D".to_owned())),
        name if keys.contains(&name) => Ok(Some(format!("--{name}"))),
        _ => Err((
            format!("unknown key `{key}`"),
            format!("use one of `files`, `I`, `D`, `{}`", keys.join("`, `")),
        )),
    }
}

/// Paths count from the config's own folder.
fn resolve_paths(check: &mut Check, folder: &Path) {
    let lists: [&mut Vec<PathBuf>; 4] = [
        &mut check.files,
        &mut check.hosts,
        &mut check.headers,
        &mut check.preprocessing.include_dirs,
    ];
    lists.into_iter().flatten().for_each(|path| *path = folder.join(&*path));
}

fn apply(common: &Check, check: &mut Check) {
    check.strict |= common.strict;
    check.no_data |= common.no_data;
    if common.device.is_some() || common.device_target.is_some() {
        check.device.clone_from(&common.device);
        check.device_target.clone_from(&common.device_target);
    }
    if common.compiler.host_target.is_some() && !check.hosts.is_empty() {
        check.compiler.host_target.clone_from(&common.compiler.host_target);
    }
    check.preprocessing.include_dirs.extend_from_slice(&common.preprocessing.include_dirs);
    check.preprocessing.defines.extend_from_slice(&common.preprocessing.defines);
}
