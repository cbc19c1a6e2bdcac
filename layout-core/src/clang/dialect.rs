//! Whose compiler libclang stands in for, and the arguments that make it so.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{LibClang, cuda};
use crate::error::{Result, error};
use crate::model::layout::Language;
use crate::model::types::{Number, Target};
use crate::source::{
    DEFAULT_ARCHITECTURE, Flag, Header, USUAL_TOOLKIT, has_nvidias_headers, named_toolkits,
    nvidias_folders,
};

/// An absolute path for a text that exists only in memory.
pub(super) fn virtual_path(name: &str) -> String {
    format!("{}/cl-layout/{name}", if cfg!(windows) { "C:" } else { "" })
}

/// The folder in memory that holds a header's embedded texts.
pub(super) const EMBEDDED: &str = "embedded";

pub(crate) const PRELUDE_NAME: &str = "prelude.h";
pub(crate) static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    let reinterpretation =
        |number| format!("#define as_{number}(x) __builtin_astype((x), {number})\n");
    let reinterpretations: String = Number::all().map(reinterpretation).collect();
    format!("#pragma clang system_header\n{}{reinterpretations}", include_str!("prelude.h"))
});

/// A language, and a target of clang's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Dialect {
    pub(crate) is_host: bool,
    /// For a host, the language of its kernels.
    pub(crate) target: Target,
    pub(crate) triple: Option<String>,
    pub(crate) skips_bodies: bool,
}

impl Dialect {
    /// OpenCL C 1.2 with every extension, for a 64-bit device that follows the OpenCL rules.
    pub fn opencl() -> Self {
        Self { is_host: false, target: Target::OpenCl, triple: None, skips_bodies: false }
    }

    /// CUDA as a device sees it, with any host code. It needs no toolkit. Its `long` follows the
    /// host, which is this machine unless [`target`](Self::target) names another.
    pub fn cuda() -> Self {
        Self { target: Target::Cuda, ..Self::opencl() }
    }

    /// C or C++, for this machine. A file's ending decides which, or else the one that it compiles
    /// best as.
    pub fn host() -> Self {
        Self { is_host: true, ..Self::opencl() }
    }

    /// As [`host`](Self::host), for a host of CUDA kernels. It has CUDA's vectors, and may be a
    /// `.cu` file itself.
    pub fn cuda_host() -> Self {
        Self { is_host: true, ..Self::cuda() }
    }

    pub(crate) fn without_bodies(&self) -> Self {
        Self { skips_bodies: true, ..self.clone() }
    }

    /// The same language for a target of clang's, such as `aarch64-linux-gnu`.
    pub fn target(self, triple: impl Into<String>) -> Self {
        let triple = triple.into();
        let is_gpus = ["nvptx", "spir", "amdgcn"].iter().any(|start| triple.starts_with(start));
        let says_nothing = self.target == Target::Cuda && is_gpus;
        Self { triple: (!says_nothing).then_some(triple), ..self }
    }

    pub(crate) fn is_cuda_kernel(&self) -> bool {
        self.target == Target::Cuda && !self.is_host
    }

    pub(crate) fn language(&self) -> Language {
        if self.is_host { Language::C } else { Language::Kernel }
    }

    pub(crate) fn device_target(&self) -> &str {
        match self.target {
            Target::OpenCl => self.triple.as_deref().unwrap_or("spir64"),
            Target::Cuda => "nvptx64-nvidia-cuda",
        }
    }

    /// The arguments for each way in which `header` may be meant, the likeliest first.
    pub(crate) fn readings(
        &self,
        libclang: &LibClang,
        header: &Header,
    ) -> Result<Vec<Vec<String>>> {
        let is_cuda =
            self.target == Target::Cuda && (!self.is_host || header.target() == Target::Cuda);

        header.options.require_closed_quotes()?;
        let mut own = Vec::new();
        for option in header.options.iter() {
            match option.flag {
                // For a host, `-arch` is Apple's flag. For CUDA it becomes a macro.
                Flag::Architecture if is_cuda => {}
                Flag::Other if is_cuda && only_tunes_nvidias_code(option.value) => {}
                // clang takes none of NVIDIA's spellings.
                Flag::Include => own.extend(["-include", option.value].map(str::to_owned)),
                _ => own.extend_from_slice(option.words),
            }
        }
        if !header.embedded.is_empty() {
            own.push(format!("-I{}", virtual_path(EMBEDDED)));
        }
        own.extend(header.search_path().iter().map(|folder| format!("-I{}", folder.display())));
        own.extend(header.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        own.extend(["-fno-spell-checking", "-ferror-limit=0", "-w"].map(str::to_owned));
        let readings = match (self.target, self.is_host) {
            (Target::OpenCl, false) => self.opencl_readings(),
            _ if is_cuda => self.cuda_readings(libclang, header)?,
            _ => self.host_readings(libclang, header)?,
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

    /// As NVRTC takes it, and with the C headers that nvcc includes unasked. clang's device mode
    /// would refuse much that nvcc takes, so its host mode stands in, where the layouts are the same.
    fn cuda_readings(&self, libclang: &LibClang, header: &Header) -> Result<Vec<Vec<String>>> {
        let folder = virtual_path(cuda::FOLDER);
        let words = "-x cuda --cuda-host-only -nocudainc -nocudalib -nobuiltininc -std=gnu++17 -fno-access-control";
        let mut bare = Vec::from_iter(words.split(' ').map(str::to_owned));
        bare.extend(["-include".to_owned(), format!("{folder}/{}", cuda::PRELUDE_NAME)]);
        if !self.is_host {
            let capability =
                header.options.architecture().map_or(Ok(DEFAULT_ARCHITECTURE), capability)?;
            bare.push(format!("-D__CUDA_ARCH__={capability}0"));
        }
        bare.extend(self.system_arguments(libclang, header, "c++")?);
        let as_nvcc = [&bare[..], &["-DCL_LAYOUT_AS_NVCC".to_owned()]].concat();
        Ok(vec![bare, as_nvcc])
    }

    fn system_arguments(
        &self,
        libclang: &LibClang,
        header: &Header,
        language: &str,
    ) -> Result<Vec<String>> {
        let mut arguments = match &self.triple {
            Some(triple) => libclang.system_headers().for_target(triple, &header.options)?,
            None => libclang.system_headers().for_this_machine(language),
        };
        if self.target == Target::Cuda {
            let real = self.nvidias_folders(header).into_iter();
            arguments.splice(..0, real.map(|folder| format!("-isystem{}", folder.display())));
            arguments.extend(["-idirafter".to_owned(), virtual_path(cuda::FOLDER)]);
        }
        Ok(arguments)
    }

    /// Those that the user has given, or else this machine's. They are system headers, whose
    /// functions clang cannot all read.
    fn nvidias_folders(&self, header: &Header) -> Vec<PathBuf> {
        let mut given = Vec::from_iter(header.options.values(Flag::IncludeDir).map(PathBuf::from));
        given.extend(header.include_dirs.iter().cloned());
        given.retain(|folder| has_nvidias_headers(folder));
        if !given.is_empty() || self.triple.is_some() {
            return given;
        }

        // pip has this one in a package of its own, and the others are of no use without it.
        let found = nvidias_folders(named_toolkits().chain([USUAL_TOOLKIT.into()]));
        let is_whole = found.iter().any(|folder| folder.join("crt/host_defines.h").is_file());
        if is_whole { found } else { Vec::new() }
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
            arguments.extend(self.system_arguments(libclang, header, language)?);
            Ok(arguments)
        };
        languages.iter().map(reading).collect()
    }
}

/// `sm_90a` has 90.
fn capability(architecture: &str) -> Result<u32> {
    let digits = architecture.split_once('_').map(|(_, rest)| rest.trim_end_matches(['a', 'f']));
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        error!(Argument, "`{architecture}` is not the architecture of one GPU")
            .help("name one, as in `-arch=sm_80`")
    })
}

/// Such an option changes no layout, and clang refuses it.
fn only_tunes_nvidias_code(option: &str) -> bool {
    const NAMES: [&str; 13] = [
        "G",
        "lineinfo",
        "use_fast_math",
        "expt-relaxed-constexpr",
        "expt-extended-lambda",
        "extended-lambda",
        "fmad",
        "ftz",
        "prec-div",
        "prec-sqrt",
        "maxrregcount",
        "rdc",
        "default-device",
    ];
    option.trim_start_matches('-').split('=').next().is_some_and(|name| NAMES.contains(&name))
}
