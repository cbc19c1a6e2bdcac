//! Running other programs: the command line under test, and the oracles.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Where `scripts/test` finds Oclgrind on Debian and Ubuntu.
pub const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

pub(crate) static DRIVERS: LazyLock<Option<OsString>> =
    LazyLock::new(|| std::env::var_os("OCL_ICD_FILENAMES"));

/// The repository's root.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The `cl-layout` binary: `CL_LAYOUT_BIN`, or the one that `cargo test --workspace` has built.
pub fn binary() -> PathBuf {
    let built = || std::env::current_exe().unwrap().parent().unwrap().with_file_name("cl-layout");
    let binary = std::env::var_os("CL_LAYOUT_BIN").map_or_else(built, PathBuf::from);
    assert!(
        binary.exists(),
        "{} is missing: run ./scripts/test, or `cargo test --workspace`",
        binary.display()
    );
    binary
}

/// A Python with numpy: `CL_LAYOUT_PYTHON`, or the one that the scripts set up.
pub fn python() -> Command {
    Command::new(
        std::env::var_os("CL_LAYOUT_PYTHON")
            .map_or_else(|| root().join("target/python/bin/python"), PathBuf::from),
    )
}

/// What a program did.
#[derive(Debug)]
pub struct Ran {
    /// The exit status, or -1 after a signal.
    pub status: i32,
    /// Standard output.
    pub out: String,
    /// Standard error.
    pub err: String,
}

impl Ran {
    /// Runs `command` to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        command.envs(DRIVERS.iter().map(|drivers| ("OCL_ICD_FILENAMES", drivers)));
        let output = command.output().unwrap_or_else(|cause| {
            panic!("cannot run {:?} ({cause}); ./scripts/test installs it", command.get_program())
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    /// Asserts the exit status, and that the output has each of `words`. Returns standard output.
    #[track_caller]
    pub fn expect(self, status: i32, words: &[&str]) -> String {
        let said = format!("{}{}", self.out, self.err);
        let excerpt: String = said.chars().take(6000).collect();
        assert_eq!(self.status, status, "{excerpt}");
        words
            .iter()
            .for_each(|word| assert!(said.contains(word), "`{word}` is not in:\n{excerpt}"));
        self.out
    }
}

/// A temporary folder that commands run in.
pub struct Folder(tempfile::TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Folder {
    /// The path of `name` in this folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Reads a file.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command that runs in this folder.
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        // Tests choose their drivers themselves.
        command.args(args).current_dir(self.0.path()).env_remove("CL_LAYOUT_DEVICE");
        command
    }

    /// Runs `cl-layout` with `args`, which are split at spaces.
    #[track_caller]
    pub fn cli(&self, args: &str) -> Ran {
        self.cli_with(args, &[])
    }

    /// As [`Self::cli`], with more variables in the environment.
    #[track_caller]
    pub fn cli_with(&self, args: &str, environment: &[(&str, &str)]) -> Ran {
        Ran::of(
            self.command(binary(), &args.split(' ').collect::<Vec<_>>())
                .envs(environment.iter().copied()),
        )
    }

    /// Runs a Python script that must succeed, and returns what it printed.
    #[track_caller]
    pub fn python(&self, script: &str, args: &[&str]) -> String {
        Ran::of(python().arg("-c").arg(script).args(args).current_dir(self.0.path())).expect(0, &[])
    }
}
