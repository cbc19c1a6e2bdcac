//! Giving the program an OpenCL loader that takes layers. That of the CUDA toolkit takes none.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::failure::{Failure, Outcome, Status};

const NAME: &str = "libOpenCL.so.1";
const SEARCH_PATH: &str = "LD_LIBRARY_PATH";
const GET_ONE: &str = "install ocl-icd 2.3 or later (Debian and Ubuntu: `sudo apt install ocl-icd-libopencl1`), \
    or put its folder in LD_LIBRARY_PATH";

/// A folder that has to come first, if the loader that a program would find takes no layers.
pub struct Loader(Option<PathBuf>);

impl Loader {
    /// It may put links into `folder`.
    pub fn choose(folder: &Path) -> Outcome<Self> {
        let all = installed();
        let Some(position) = all.iter().position(|loader| takes_layers(loader)) else {
            let message = match all.first() {
                Some(first) => format!(
                    "the OpenCL loader {} takes no layers, and there is no other that does",
                    first.display()
                ),
                None => format!("no OpenCL loader ({NAME}) is installed"),
            };
            return Err(Failure::new(Status::NoDevice, message, Some(GET_ONE)));
        };
        if position == 0 {
            return Ok(Self(None));
        }

        for name in [NAME, "libOpenCL.so"] {
            let loader = std::path::absolute(&all[position]);
            let linked = loader.and_then(|it| std::os::unix::fs::symlink(it, folder.join(name)));
            linked.map_err(|cause| Failure::io(folder, &cause))?;
        }
        Ok(Self(Some(folder.to_owned())))
    }

    pub fn give_to(&self, command: &mut Command) {
        let Some(folder) = &self.0 else { return };

        let mut folders = OsString::from(folder);
        if let Some(others) = std::env::var_os(SEARCH_PATH).filter(|others| !others.is_empty()) {
            folders.extend([OsStr::new(":"), &others]);
        }
        command.env(SEARCH_PATH, folders);
    }
}

/// For a program from which nothing was heard. Its own `RPATH` may lead to another loader.
pub fn require_layers_for(program: &OsStr, loader: &Loader) -> Outcome<()> {
    let mut ldd = Command::new("ldd");
    loader.give_to(ldd.arg("--").arg(program));

    match listed_by(&mut ldd).first() {
        Some(own) if !takes_layers(own) => {
            let message =
                format!("the program's OpenCL loader, {}, takes no layers", own.display());
            let remedy = "link it without an RPATH to that folder, or run it with LD_PRELOAD set to ocl-icd's libOpenCL.so.1";
            Err(Failure::new(Status::NoDevice, message, Some(remedy)))
        }
        _ => Ok(()),
    }
}

/// In the order in which the dynamic linker looks.
fn installed() -> Vec<PathBuf> {
    let folders = std::env::var_os(SEARCH_PATH).unwrap_or_default();
    let mut all = Vec::from_iter(std::env::split_paths(&folders).map(|folder| folder.join(NAME)));
    all.extend(listed_by(Command::new("/sbin/ldconfig").arg("-p")));

    let by_triple = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    all.extend([&by_triple, "/usr/lib64", "/usr/lib"].map(|folder| Path::new(folder).join(NAME)));
    all.retain(|loader| loader.is_file());
    all
}

/// The loaders in lines such as `libOpenCL.so.1 (libc6,x86-64) => /lib/libOpenCL.so.1 (0x7f00)`.
fn listed_by(command: &mut Command) -> Vec<PathBuf> {
    let output = command.output().map(|output| output.stdout).unwrap_or_default();
    let text = String::from_utf8_lossy(&output);

    // The cache calls a 32-bit library `(libc6)`.
    let lines =
        text.lines().filter(|line| line.trim().starts_with(NAME) && !line.contains("(libc6)"));
    let paths = lines.filter_map(|line| line.split_once(" => ")?.1.split(" (0x").next());
    paths.map(PathBuf::from).filter(|path| path.is_file()).collect()
}

fn takes_layers(loader: &Path) -> bool {
    const VARIABLE: &[u8] = b"OPENCL_LAYERS";
    std::fs::read(loader).is_ok_and(|bytes| bytes.windows(VARIABLE.len()).any(|it| it == VARIABLE))
}
