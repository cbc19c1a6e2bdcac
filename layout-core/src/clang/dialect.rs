//! Whose compiler libclang stands in for, and the arguments that make it so.

use std::path::Path;
use std::sync::LazyLock;

use super::LibClang;
use super::unit::{EMBEDDED, virtual_path};
use crate::error::{Result, error};
use crate::layout::Language;
use crate::source::Header;
use crate::types::Number;

pub(super) const PRELUDE_NAME: &str = "prelude.h";
pub(super) static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    let reinterpretation =
        |number| format!("#define as_{number}(x) __builtin_astype((x), {number})\n");
    let reinterpretations: String = Number::all().map(reinterpretation).collect();
    format!("#pragma clang system_header\n{}{reinterpretations}", include_str!("prelude.h"))
});

/// A language and a target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Dialect {
    pub(super) is_host: bool,
    pub(super) target: Option<String>,
}

impl Dialect {
    /// OpenCL C 1.2 with every extension, for a 64-bit device that follows the OpenCL rules.
    pub fn opencl() -> Self {
        Self { is_host: false, target: None }
    }

    /// C or C++, for this machine. A file's ending decides which, or else the one that it compiles
    /// best as.
    pub fn host() -> Self {
        Self { is_host: true, target: None }
    }

    /// The same language for a target of clang's, such as `aarch64-linux-gnu`.
    pub fn target(self, triple: impl Into<String>) -> Self {
        Self { target: Some(triple.into()), ..self }
    }

    pub(super) fn language(&self) -> Language {
        if self.is_host { Language::C } else { Language::Kernel }
    }

    pub(super) fn device_target(&self) -> &str {
        self.target.as_deref().unwrap_or("spir64")
    }

    /// The arguments for each way in which `header` may be meant, the likeliest first.
    pub(super) fn readings(
        &self,
        libclang: &LibClang,
        header: &Header,
    ) -> Result<Vec<Vec<String>>> {
        let mut own = shlex::split(&header.options).ok_or_else(|| {
            error!(Argument, "the options `{}` have an open quote", header.options).help("close it")
        })?;
        if !header.embedded.is_empty() {
            own.push(format!("-I{}", virtual_path(EMBEDDED)));
        }
        own.extend(header.search_path().iter().map(|folder| format!("-I{}", folder.display())));
        own.extend(header.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        own.extend(["-fno-spell-checking", "-ferror-limit=0", "-w"].map(str::to_owned));
        let readings = if self.is_host {
            self.host_readings(libclang, header)?
        } else {
            self.opencl_readings()
        };
        let readings: Vec<Vec<String>> =
            readings.into_iter().map(|first| [first, own.clone()].concat()).collect();
        if readings.iter().flatten().any(|argument| argument.contains('\0')) {
            return Err(error!(Argument, "an option cannot hold NUL"));
        }
        Ok(readings)
    }

    /// OpenCL C 1.2 has no atomic types, but most drivers take them by default.
    fn opencl_readings(&self) -> Vec<Vec<String>> {
        let prelude = virtual_path(PRELUDE_NAME);
        let plain = [
            "-x",
            "cl",
            "-target",
            self.device_target(),
            "-cl-std=CL1.2",
            "-cl-no-stdinc",
            "-Xclang",
            "-cl-ext=+all",
            "-nogpulib",
            "-Xclang",
            "-fdeclare-opencl-builtins",
            "-include",
            &prelude,
        ];
        let with_atomics = [&plain[..], &["-DCL_LAYOUT_ATOMICS"]].concat();
        [plain.to_vec(), with_atomics]
            .map(|words| words.into_iter().map(str::to_owned).collect())
            .to_vec()
    }

    fn host_readings(&self, libclang: &LibClang, header: &Header) -> Result<Vec<Vec<String>>> {
        let languages: &[&str] =
            match Path::new(header.name()).extension().and_then(|ending| ending.to_str()) {
                Some("c") => &["c"],
                Some("cpp" | "cc" | "cxx" | "c++" | "hpp" | "hh" | "hxx") => &["c++"],
                _ => &["c++", "c"],
            };
        let reading = |&language: &&str| {
            let mut arguments = vec!["-x".to_owned(), language.to_owned()];
            if language == "c++" {
                // Base classes are placed by casts, which may name private types.
                arguments.extend(["-std=gnu++17", "-fno-access-control"].map(str::to_owned));
            }
            let system_headers = libclang.system_headers();
            arguments.extend(match &self.target {
                Some(target) => system_headers.for_target(target, &header.options)?,
                None => system_headers.for_this_machine(language),
            });
            Ok(arguments)
        };
        languages.iter().map(reading).collect()
    }
}
