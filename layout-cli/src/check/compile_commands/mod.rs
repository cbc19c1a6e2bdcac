//! A file's flags from a build's `compile_commands.json`.

mod flags;
mod words;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Outcome, Status};
use crate::input::read_text;
use crate::output::note;

const MAX_MIB: u64 = 1024;

/// Each database is read once, however many checks use it.
#[derive(Default)]
pub struct Databases {
    commands: HashMap<PathBuf, Vec<Command>>,
    flags: HashMap<(PathBuf, PathBuf), Vec<Vec<String>>>,
    pub is_quiet: bool,
}

/// How a project builds a CUDA file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CudaBuilds {
    pub flags: Vec<String>,
    /// For each of its other builds, the options that follow those.
    pub further: Vec<Vec<String>>,
    pub is_by_nvcc: bool,
}

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

impl Databases {
    /// The options for `host`, once for each way in which it is built. One that is not in the database,
    /// as no header is, gets those of the nearest file.
    pub fn flags(
        &mut self,
        database: &Path,
        host: &Path,
        target: Option<&str>,
    ) -> Outcome<Vec<Vec<String>>> {
        let mut builds = self.as_built(database, host)?;
        let foreign = builds.iter_mut().flat_map(|flags| flags::remove_foreign(flags, target));
        let foreign = Vec::from_iter(foreign);
        if !foreign.is_empty() && !self.is_quiet {
            let (host, foreign) = (host.display(), foreign.join(" "));
            note(&format!(
                "{host} is read without `{foreign}`, which is for another processor; see --host-target"
            ));
        }
        Ok(builds)
    }

    /// By the entries that `files` have of their own.
    pub fn cuda_builds(&mut self, database: &Path, files: &[PathBuf]) -> Outcome<CudaBuilds> {
        let commands = commands_in(&mut self.commands, database)?;
        let mut builds = CudaBuilds::default();

        for file in files {
            let path = file.canonicalize().unwrap_or_else(|_| file.clone());
            let mut each = Vec::new();
            for command in commands.iter().filter(|it| it.file == path) {
                let Command { arguments, directory, .. } = command;
                let words = words::expanded(arguments, command.compiler(), directory)?;
                each.extend(flags::for_cuda(words, directory)?);
                builds.is_by_nvcc |= command.compiler() == "nvcc";
            }

            if let [first, others @ ..] = &each[..] {
                builds.flags.extend_from_slice(first);
                builds.further.extend(others.iter().map(|other| flags::changes(first, other)));
            }
        }
        Ok(builds)
    }

    fn as_built(&mut self, database: &Path, host: &Path) -> Outcome<Vec<Vec<String>>> {
        let key = (database.to_owned(), host.to_owned());
        if let Some(flags) = self.flags.get(&key) {
            return Ok(flags.clone());
        }
        let commands = commands_in(&mut self.commands, database)?;
        let path = host.canonicalize().unwrap_or_else(|_| host.to_owned());
        let needs_cpp = path.extension().is_some_and(|ending| ending != "c" && ending != "h");
        let nearness = |command: &&Command| {
            let shared = command
                .file
                .components()
                .zip(path.components())
                .take_while(|(a, b)| a == b)
                .count();
            (
                command.file == path,
                !needs_cpp || !command.is_c(),
                command.file.file_stem() == path.file_stem(),
                shared,
            )
        };
        // Of equally near ones, this takes the first.
        let command = commands.iter().rev().max_by_key(nearness).ok_or_else(|| {
            let message = format!("{} has no command", database.display());
            Failure::new(Status::BadInput, message, Some("configure the build again"))
        })?;
        if command.file != path && !self.is_quiet {
            note(&format!(
                "{} is not in {}, and gets the flags of {}",
                host.display(),
                database.display(),
                command.file.display()
            ));
        }
        if let Some(compiler) = command.cross_compiler().filter(|_| !self.is_quiet) {
            note(&format!(
                "`{compiler}` builds {} for another machine; give its target with --host-target",
                host.display()
            ));
        }

        let mut builds = vec![command.layout_flags(needs_cpp)?];
        for other in commands.iter().filter(|other| other.file == path) {
            let flags = other.layout_flags(needs_cpp)?;
            if !builds.contains(&flags) {
                builds.push(flags);
            }
        }
        self.flags.insert(key, builds.clone());
        Ok(builds)
    }
}

fn commands_in<'a>(
    known: &'a mut HashMap<PathBuf, Vec<Command>>,
    database: &Path,
) -> Outcome<&'a [Command]> {
    Ok(match known.entry(database.to_owned()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(read(database)?),
    })
}

fn read(database: &Path) -> Outcome<Vec<Command>> {
    let path = if database.is_dir() {
        database.join("compile_commands.json")
    } else {
        database.to_owned()
    };
    let text = text_of(&path)?;
    let refusal = |cause: &dyn std::fmt::Display| {
        let remedy =
            "give a compile_commands.json, as from `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`";
        Failure::new(Status::BadInput, format!("{}: {cause}", path.display()), Some(remedy))
    };
    let mut commands: Vec<Command> =
        serde_json::from_str(&text).map_err(|cause| refusal(&cause))?;
    for command in &mut commands {
        command.directory = path.with_file_name("").join(&command.directory);
        let file = command.directory.join(&command.file);
        command.file = file.canonicalize().unwrap_or(file);
        if command.arguments.is_empty() {
            let compiler = command.command.split(" -").next().unwrap_or_default();
            let is_windows = cfg!(windows) || compiler.contains(":\\") || compiler.contains(".exe");
            command.arguments = words::split(&command.command, is_windows)
                .filter(|words| !words.is_empty())
                .ok_or_else(|| {
                    refusal(&format!(
                        "the command for {} is missing, or has an open quote",
                        command.file.display()
                    ))
                })?;
        }
    }
    Ok(commands)
}

fn text_of(path: &Path) -> Outcome<String> {
    read_text(path, MAX_MIB).map_err(|cause| Failure::io(path, &cause))
}

impl Command {
    fn compiler(&self) -> &str {
        let names =
            self.arguments.iter().map(|word| word.rsplit(['/', '\\']).next().unwrap_or(word));
        let mut names = names.map(|name| name.trim_end_matches(".exe"));
        names.find(|name| !["ccache", "sccache", "distcc"].contains(name)).unwrap_or_default()
    }

    fn is_c(&self) -> bool {
        let is_told_otherwise =
            |word: &String| ["c++", "-xc++", "/TP", "-TP"].contains(&word.as_str());
        self.file.extension().is_some_and(|ending| ending == "c")
            && !self.compiler().contains("++")
            && !self.arguments.iter().any(is_told_otherwise)
    }

    /// Such as `aarch64-linux-gnu-g++` on another processor than that, or `cl.exe` on Linux.
    fn cross_compiler(&self) -> Option<&str> {
        let compiler = self.compiler();
        let is_native =
            compiler.starts_with(std::env::consts::ARCH) && compiler.contains(std::env::consts::OS);
        let is_for_windows = words::is_msvc(compiler);
        let is_foreign = (compiler.matches('-').count() >= 3 && !is_native)
            || (is_for_windows && !cfg!(windows));
        is_foreign.then_some(compiler)
    }

    fn layout_flags(&self, needs_cpp: bool) -> Outcome<Vec<String>> {
        let words = words::expanded(&self.arguments, self.compiler(), &self.directory)?;
        flags::for_layouts(words, &self.directory, self.is_c() && !needs_cpp)
    }
}
