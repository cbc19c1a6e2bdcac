//! A file's flags from a build's `compile_commands.json`.

mod flags;
mod words;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use cl_layout::internal::{add_new, split_words};
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Outcome};
use crate::input::read_text;
use crate::output::note;
use crate::tree::paths::{best, file_name};

const MAX_MIB: u64 = 1024;
const RECONFIGURE: &str = "configure the build again";

/// Each database is read once, however many checks use it.
#[derive(Default)]
pub struct Databases {
    commands: HashMap<PathBuf, Vec<Command>>,
    /// By a database, a host and its target.
    flags: HashMap<(PathBuf, PathBuf, Option<String>), Vec<Vec<String>>>,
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
        let key = (database.to_owned(), host.to_owned(), target.map(str::to_owned));
        if let Some(builds) = self.flags.get(&key) {
            return Ok(builds.clone());
        }

        let mut builds = builds_of(host, self.commands(database)?, database)?;
        let foreign = builds.iter_mut().flat_map(|flags| flags::remove_foreign(flags, target));
        if let Some(foreign) = foreign.reduce(|all, flag| all + " " + &flag) {
            let cause = "which is for another processor; see --host-target";
            note(&format!("{} is read without `{foreign}`, {cause}", host.display()));
        }
        Ok(self.flags.entry(key).or_insert(builds).clone())
    }

    /// By the entries that `files` have of their own.
    pub fn cuda_builds(&mut self, database: &Path, files: &[PathBuf]) -> Outcome<CudaBuilds> {
        let commands = self.commands(database)?;
        let mut builds = CudaBuilds::default();

        for file in files {
            let path = file.canonicalize().unwrap_or_else(|_| file.clone());
            let mut each = Vec::new();
            for command in commands.iter().filter(|it| it.file == path) {
                each.extend(flags::for_cuda(command.words()?, &command.directory)?);
                builds.is_by_nvcc |= command.compiler() == "nvcc";
            }

            if let [first, others @ ..] = &each[..] {
                builds.flags.extend_from_slice(first);
                builds.further.extend(others.iter().map(|other| flags::changes(first, other)));
            }
        }
        Ok(builds)
    }

    fn commands(&mut self, database: &Path) -> Outcome<&[Command]> {
        Ok(match self.commands.entry(database.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(read(database)?),
        })
    }
}

fn builds_of(host: &Path, commands: &[Command], database: &Path) -> Outcome<Vec<Vec<String>>> {
    let path = host.canonicalize().unwrap_or_else(|_| host.to_owned());
    let needs_cpp = path.extension().is_some_and(|ending| ending != "c" && ending != "h");
    let (host, database) = (host.display(), database.display());

    let mut own = best(commands, |it| {
        let shared = it.file.components().zip(path.components()).take_while(|(a, b)| a == b);
        let has_stem = it.file.file_stem() == path.file_stem();
        (it.file == path, it.file == path || !needs_cpp || !it.is_c(), has_stem, shared.count())
    });
    let Some(&first) = own.first() else {
        return Err(Failure::bad_input(format!("{database} has no command"), RECONFIGURE));
    };
    if first.file != path {
        let nearest = first.file.display();
        note(&format!("{host} is not in {database}, and gets the flags of {nearest}"));
        own.truncate(1);
    }
    if let Some(compiler) = first.cross_compiler() {
        let remedy = "give its target with --host-target";
        note(&format!("`{compiler}` builds {host} for another machine; {remedy}"));
    }

    let mut builds = Vec::new();
    for command in own {
        let flags =
            flags::for_layouts(command.words()?, &command.directory, command.is_c() && !needs_cpp)?;
        add_new(&mut builds, [flags]);
    }
    Ok(builds)
}

fn read(database: &Path) -> Outcome<Vec<Command>> {
    let path = if database.is_dir() { &database.join("compile_commands.json") } else { database };
    let refusal = |cause: String| {
        let remedy =
            "give a compile_commands.json, as from `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`";
        Failure::bad_input(format!("{}: {cause}", path.display()), remedy)
    };
    let mut commands: Vec<Command> =
        serde_json::from_str(&text_of(path)?).map_err(|cause| refusal(cause.to_string()))?;

    for Command { directory, file, arguments, command } in &mut commands {
        *directory = path.with_file_name("").join(&directory);
        *file = directory.join(&file);
        *file = file.canonicalize().unwrap_or(file.clone());

        if arguments.is_empty() {
            let compiler = command.split(" -").next().unwrap_or_default();
            let is_windows = cfg!(windows) || compiler.contains(":\\") || compiler.contains(".exe");
            *arguments = split_words(command, is_windows).unwrap_or_default();
        }
        if arguments.is_empty() {
            let cause = "is missing, or has an open quote";
            return Err(refusal(format!("the command for {} {cause}", file.display())));
        }
    }
    Ok(commands)
}

fn text_of(path: &Path) -> Outcome<String> {
    read_text(path, MAX_MIB).map_err(|cause| Failure::io(path, &cause))
}

impl Command {
    fn compiler(&self) -> &str {
        let mut names = self.arguments.iter().map(|word| file_name(word).trim_end_matches(".exe"));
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
        let has_triple = compiler.matches('-').count() >= 3;
        let is_for_windows = words::is_msvc(compiler);
        ((has_triple && !is_native) || (is_for_windows && !cfg!(windows))).then_some(compiler)
    }

    fn words(&self) -> Outcome<Vec<String>> {
        words::expanded(&self.arguments, self.compiler(), &self.directory)
    }
}
