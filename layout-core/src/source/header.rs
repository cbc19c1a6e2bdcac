//! A user's header or kernel files, with the options that their own build gives them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::build_options::BuildOptions;
use super::nvidia::CudaCompiler;
use crate::error::{Error, Result, error};
use crate::model::types::Target;
use crate::text::describe::{Decoded, Encoding, read_up_to};

const MAX_BYTES: usize = 64 << 20;

/// OpenCL C or CUDA that declares the types to check: a header, or whole kernel files.
///
/// A header is code, as a `build.rs` is. A check runs kernels that are compiled with it, and a CPU
/// device runs those inside your process.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Header {
    name: String,
    /// Never empty.
    pub(crate) parts: Vec<Part>,
    /// Texts that only an `#include` brings in.
    pub(crate) embedded: Vec<Part>,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) options: BuildOptions,
    language: Option<Target>,
    pub(crate) cuda_compiler: Option<CudaCompiler>,
    /// For each other way in which the project builds it, the options that follow its own.
    pub(crate) further_builds: Vec<Vec<String>>,
}

/// One file or text of a [`Header`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "run", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Part {
    pub name: String,
    pub text: String,
    pub home: Home,
}

/// Where a part came from, which decides where its `#include "x.h"` looks first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "run", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Home {
    Memory,
    /// A file that the compiler reads itself, by this absolute path.
    File(String),
    /// The folder of a file that the compiler could not read or name.
    Folder(PathBuf),
}

impl Header {
    /// A header from its text. Compile errors call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::of(Part { name: name.into(), text: text.into(), home: Home::Memory })
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark; other bytes may stand in its
    /// comments. `#include "x.h"` looks beside it first.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Part::read(path.as_ref()).map(Self::of)
    }

    /// Reads a stream, such as standard input, as [`read`](Self::read) does a file.
    pub fn from_reader(name: impl Into<String>, mut reader: impl Read) -> Result<Self> {
        let name = name.into();
        let (text, _) = decode(&mut reader).map_err(|error| error.within(&name))?;
        Ok(Self::new(name, text))
    }

    fn of(part: Part) -> Self {
        Self {
            name: part.name.clone(),
            parts: vec![part],
            embedded: Vec::new(),
            include_dirs: Vec::new(),
            defines: Vec::new(),
            options: BuildOptions::default(),
            language: None,
            cuda_compiler: None,
            further_builds: Vec::new(),
        }
    }

    /// One program of this header and then `next`, under the options of both.
    pub fn followed_by(mut self, next: Self) -> Self {
        self.name = format!("{} with {}", self.name, next.name);
        self.parts.extend(next.parts);
        self.embedded.extend(next.embedded);
        self.include_dirs.extend(next.include_dirs);
        self.defines.extend(next.defines);
        self.language = self.language.or(next.language);
        self.cuda_compiler = self.cuda_compiler.or(next.cuda_compiler);
        self.options.append(next.options);
        self
    }

    /// Adds a folder to look for included files in, as `-I` does.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Gives the text of a file that is included, so that it can ship inside the binary.
    /// `#include "name"` then means this text, whatever is on the disk. The name must be written
    /// out there, and not come from a macro. Of two texts with one name, the later counts.
    ///
    /// ```
    /// let source = cl_layout::Header::new("step.cl", "#include \"types.h\"")
    ///     .embed("types.h", "typedef struct { float mass; } Body;"); // or `include_str!`
    /// ```
    pub fn embed(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.embedded.push(Part { name: name.into(), text: text.into(), home: Home::Memory });
        self
    }

    /// Defines a macro, as `-D name=value` does.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Adds other build options, such as `-cl-std=CL2.0`.
    pub fn options(mut self, options: &str) -> Self {
        self.options.append(BuildOptions::parse(options));
        self
    }

    /// Says which language it is in, whatever its files are called.
    pub fn language(self, target: Target) -> Self {
        Self { language: Some(target), ..self }
    }

    /// Says who builds this CUDA file. If nobody says, a type that NVRTC and nvcc lay out differently
    /// is unproven.
    pub fn cuda_compiler(self, compiler: CudaCompiler) -> Self {
        let macros = match compiler {
            CudaCompiler::Nvrtc => "-D__CUDACC_RTC__ -U__NVCC__",
            CudaCompiler::Nvcc => "-D__NVCC__ -U__CUDACC_RTC__",
        };
        Self { cuda_compiler: Some(compiler), ..self.options(macros) }
    }

    /// Its language. Unless that is said, `.cu` and `.cuh` files are CUDA, unless they come with a `.cl`
    /// file, and all others are OpenCL C.
    pub fn target(&self) -> Target {
        self.stated_target().unwrap_or_default()
    }

    /// `None` for a text or a `.h` file, which may be in either.
    pub(crate) fn stated_target(&self) -> Option<Target> {
        let has = |wanted: &str| {
            let mut endings =
                self.parts.iter().filter_map(|part| Path::new(&part.name).extension());
            endings.any(|ending| ending.eq_ignore_ascii_case(wanted))
        };
        let by_name = if has("cl") {
            Some(Target::OpenCl)
        } else {
            (has("cu") || has("cuh")).then_some(Target::Cuda)
        };
        self.language.or(by_name)
    }

    /// The name that messages use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text of the first file, without the macros.
    pub fn text(&self) -> &str {
        &self.parts[0].text
    }

    /// Whether it defines this macro, or an option defines or undefines it.
    pub(crate) fn sets_macro(&self, name: &str) -> bool {
        let is_it = |(own, _): &(String, String)| own.split('(').next() == Some(name);
        self.options.sets_macro(name) || self.defines.iter().any(is_it)
    }

    /// The macros, as lines of C.
    pub(crate) fn definitions(&self) -> String {
        self.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect()
    }

    /// The folders to pass as `-I`, in order.
    pub(crate) fn search_path(&self) -> Vec<PathBuf> {
        let folders_of = |are_files: bool| {
            let parts = self.parts.iter();
            parts
                .filter(move |part| matches!(part.home, Home::File(_)) == are_files)
                .filter_map(Part::folder)
        };
        let mut folders = Vec::new();
        for folder in folders_of(false).chain(self.include_dirs.clone()).chain(folders_of(true)) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }
}

impl Part {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let mut file = File::open(path).map_err(|cause| Error::io(path, cause))?;
        let (text, is_utf8) = decode(&mut file).map_err(|error| error.within(path.display()))?;
        let absolute = std::path::absolute(path).map_err(|cause| Error::io(path, cause))?;
        let home = match absolute.to_str() {
            Some(absolute) if is_utf8 && path.is_file() && !absolute.contains(['"', '\n']) => {
                Home::File(absolute.to_owned())
            }
            _ => Home::Folder(path.with_file_name(".")),
        };
        Ok(Self { name: path.display().to_string(), text, home })
    }

    pub fn folder(&self) -> Option<PathBuf> {
        match &self.home {
            Home::Memory => None,
            Home::File(path) => Path::new(path).parent().map(Path::to_owned),
            Home::Folder(folder) => Some(folder.clone()),
        }
    }
}

/// The text, and whether it was UTF-8.
fn decode(reader: &mut impl Read) -> Result<(String, bool)> {
    let bytes = read_up_to(reader, MAX_BYTES + 1)?;
    if bytes.len() > MAX_BYTES {
        return Err(error!(Io, "the header is over the limit of 64 MiB")
            .help("give the file that declares the types"));
    }
    let Decoded { text, encoding, .. } = Decoded::new(&bytes);
    if text.contains('\0') {
        return Err(error!(Io, "this is not text")
            .help("save it as UTF-8, or as UTF-16 with a byte-order mark"));
    }
    Ok((text, encoding == Encoding::Utf8))
}

/// `text`, so that a log counts its lines from 1 whatever comes before it.
pub(crate) fn numbered_from_one(name: &str, text: &str) -> String {
    let name = name.replace('\\', "/").replace(|c: char| c == '"' || c.is_control(), "_");
    format!("#line 1 \"{name}\"\n{}\n", text.trim_start_matches('\u{feff}'))
}
