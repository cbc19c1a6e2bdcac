//! A host file's flags from a build's `compile_commands.json`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::failure::{Failure, Outcome, Status};
use crate::output::note;

/// The flags that are followed by a path.
const PATH_FLAGS: [&str; 9] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-F",
    "-isysroot",
    "--sysroot",
];

/// The beginnings of the other flags that can change a layout. libclang may not know the rest.
const LAYOUT_FLAGS: [&str; 21] = [
    "-std=",
    "--target=",
    "-m32",
    "-m64",
    "-mx32",
    "-march=",
    "-mavx",
    "-msse",
    "-mno-avx",
    "-mno-sse",
    "-malign-double",
    "-mms-bitfields",
    "-mno-ms-bitfields",
    "-mlong-double-",
    "-fpack-struct",
    "-fshort-",
    "-fno-short-",
    "-fsigned-char",
    "-funsigned-char",
    "-fno-signed-char",
    "-fms-extensions",
];

/// MSVC's flags, without their `/` or `-`, and clang's for them.
const MSVC_FLAGS: [(&str, &str); 9] = [
    ("D", "-D"),
    ("U", "-U"),
    ("I", "-I"),
    ("external:I", "-isystem"),
    ("FI", "-include"),
    ("Zp", "-fpack-struct="),
    ("std:c++latest", "-std=c++2b"),
    ("std:", "-std="),
    ("J", "-funsigned-char"),
];

/// GCC's long spellings of flags. A value follows after `=` or as the next word.
const LONG_FLAGS: [(&str, &str); 5] = [
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
];

/// Each database is read once, however many checks use it.
#[derive(Default)]
pub struct Databases {
    commands: HashMap<PathBuf, Vec<Command>>,
    flags: HashMap<(PathBuf, PathBuf), Vec<String>>,
    pub is_quiet: bool,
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
    /// The options for `host`. One that is not in the database, as no header is, gets those of the
    /// nearest file.
    pub fn flags(&mut self, database: &Path, host: &Path) -> Outcome<Vec<String>> {
        let key = (database.to_owned(), host.to_owned());
        if let Some(flags) = self.flags.get(&key) {
            return Ok(flags.clone());
        }
        let commands = match self.commands.entry(database.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(read(database)?),
        };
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
        let flags = command.layout_flags(needs_cpp)?;
        let is_another_build = |other: &Command| {
            other.file == path && other.layout_flags(needs_cpp).is_ok_and(|own| own != flags)
        };
        if !self.is_quiet && commands.iter().any(is_another_build) {
            note(&format!(
                "{} builds {} in several ways, and only the first is checked; add a table with `host-options` for another",
                database.display(),
                host.display()
            ));
        }
        self.flags.insert(key, flags.clone());
        Ok(flags)
    }
}

fn read(database: &Path) -> Outcome<Vec<Command>> {
    let path = if database.is_dir() {
        database.join("compile_commands.json")
    } else {
        database.to_owned()
    };
    let text = read_text(&path)?;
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
            command.arguments =
                split(&command.command).filter(|words| !words.is_empty()).ok_or_else(|| {
                    refusal(&format!(
                        "the command for {} is missing, or has an open quote",
                        command.file.display()
                    ))
                })?;
        }
    }
    Ok(commands)
}

fn read_text(path: &Path) -> Outcome<String> {
    let bytes = std::fs::read(path).map_err(|cause| Failure::io(path, &cause))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// On Windows, a backslash escapes only a quote.
fn split(command: &str) -> Option<Vec<String>> {
    if cfg!(windows) {
        shlex::split(&command.replace('\\', r"\\").replace(r#"\\""#, r#"\""#))
    } else {
        shlex::split(command)
    }
}

/// The words that `-Wp,-DX` or `--define-macro=X` stands for.
fn in_short_form(word: &str) -> Vec<&str> {
    if let Some(flags) = word.strip_prefix("-Wp,") {
        return flags.split(',').collect();
    }
    let mut parts = Vec::from_iter(word.splitn(2, '='));
    match LONG_FLAGS.iter().find(|(long, _)| *long == parts[0]) {
        Some((_, short)) => parts[0] = short,
        None => parts = vec![word],
    }
    parts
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

    fn is_msvc(&self) -> bool {
        ["cl", "clang-cl"].contains(&self.compiler().to_lowercase().as_str())
    }

    /// Such as `aarch64-linux-gnu-g++` on another processor than that, or `cl.exe` on Linux.
    fn cross_compiler(&self) -> Option<&str> {
        let compiler = self.compiler();
        let is_native =
            compiler.starts_with(std::env::consts::ARCH) && compiler.contains(std::env::consts::OS);
        let is_for_windows = self.is_msvc();
        let is_foreign = (compiler.matches('-').count() >= 3 && !is_native)
            || (is_for_windows && !cfg!(windows));
        is_foreign.then_some(compiler)
    }

    /// The arguments, with each `@file` replaced by its words and MSVC's flags by clang's.
    fn words(&self) -> Outcome<Vec<String>> {
        let mut words = Vec::new();
        for word in &self.arguments {
            match word.strip_prefix('@') {
                Some(file) => {
                    words.extend(split(&read_text(&self.directory.join(file))?).unwrap_or_default())
                }
                None => words.push(word.clone()),
            }
        }
        words = words.iter().flat_map(|word| in_short_form(word)).map(str::to_owned).collect();
        if self.is_msvc() {
            for word in &mut words {
                let Some(flag) = word.strip_prefix(['/', '-']) else { continue };
                let translated = |(msvc, clang): &(&str, &str)| {
                    Some(format!("{clang}{}", flag.strip_prefix(msvc)?))
                };
                if let Some(flag) = MSVC_FLAGS.iter().find_map(translated) {
                    *word = flag;
                }
            }
        }
        Ok(words)
    }

    fn layout_flags(&self, needs_cpp: bool) -> Outcome<Vec<String>> {
        let is_c = self.is_c() && !needs_cpp;
        let language = if is_c { ["-x", "c", "-std=gnu17"] } else { ["-x", "c++", "-std=gnu++17"] };
        let mut flags = Vec::from(language.map(str::to_owned));
        let mut words = self.words()?.into_iter().filter(|word| word != "-Xclang");
        while let Some(word) = words.next() {
            let mut value_of = |flag: &str| match word.strip_prefix(flag)? {
                "" => words.next(),
                // `-include-pch` is not `-include`.
                value if value.starts_with('-') => None,
                value => Some(value.trim_start_matches('=').to_owned()),
            };
            if let Some((flag, path)) =
                PATH_FLAGS.iter().find_map(|flag| Some((flag, value_of(flag)?)))
            {
                // `-include` looks in the include folders too.
                let here = self.directory.join(&path);
                let path = if *flag == "-include" && !here.exists() {
                    path
                } else {
                    here.display().to_string()
                };
                flags.extend([(*flag).to_owned(), path]);
            } else if let Some((flag, value)) =
                ["-D", "-U", "-target"].iter().find_map(|flag| Some((flag, value_of(flag)?)))
            {
                flags.extend([(*flag).to_owned(), value]);
            } else if word.starts_with("-std=") {
                // Older libclangs know these standards only by their draft names.
                let draft =
                    word.replace("++23", "++2b").replace("++26", "++2b").replace("23", "2x");
                flags.extend((word.contains("++") != is_c).then_some(draft));
            } else if LAYOUT_FLAGS.iter().any(|flag| word.starts_with(flag)) {
                flags.push(word);
            }
        }
        Ok(flags)
    }
}
