//! Where a host file's `#include <..>` is found. libclang alone often finds neither the C++ library
//! nor its own `stddef.h`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::scratch::ScratchFolder;
use crate::source::BuildOptions;

/// What follows a folder of frameworks in a compiler's list.
const FRAMEWORKS: &str = " (framework directory)";

/// The stand-ins' folder for those that go before clang's own headers.
const BEFORE_CLANGS: &str = "first";

/// For a target whose libraries are not installed: the headers that declare members' types.
const STAND_INS: [(&str, &str); 5] = [
    (
        "stddef.h",
        "#pragma once\ntypedef __SIZE_TYPE__ size_t;\ntypedef __PTRDIFF_TYPE__ ptrdiff_t;\n#define NULL 0\n\
         #define offsetof __builtin_offsetof\n",
    ),
    (
        "stdbool.h",
        "#ifndef __cplusplus\n#define bool _Bool\n#define true 1\n#define false 0\n#endif\n",
    ),
    (
        "cstdint",
        "#pragma once\n#include <stdint.h>\nnamespace std {\n\
         using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;\n\
         using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;\n\
         using ::int_fast16_t; using ::int_fast32_t; using ::uint_fast16_t; using ::uint_fast32_t;\n}\n",
    ),
    (
        "cstddef",
        "#pragma once\n#include <stddef.h>\n\
         namespace std { using ::size_t; using ::ptrdiff_t; enum class byte : unsigned char {}; }\n",
    ),
    (
        "array",
        "#pragma once\n#include <cstddef>\n\
         namespace std { template <class T, size_t N> struct array { T elements[N]; }; }\n",
    ),
];

pub(super) struct SystemHeaders {
    /// clang's own headers, such as `stddef.h` and `xmmintrin.h`.
    built_in: Option<PathBuf>,
    /// What the machine's compiler searches, for C and for C++.
    c: OnceCell<Vec<PathBuf>>,
    cpp: OnceCell<Vec<PathBuf>>,
    stand_ins: OnceCell<Result<ScratchFolder>>,
}

/// Where a host's `#include <..>` is looked for on this machine.
pub fn system_include_dirs() -> Result<Vec<PathBuf>> {
    Ok(super::LibClang::load()?.system_headers().of_compiler("c++").to_vec())
}

impl SystemHeaders {
    pub fn find() -> Self {
        Self {
            built_in: built_in_headers(),
            c: OnceCell::new(),
            cpp: OnceCell::new(),
            stand_ins: OnceCell::new(),
        }
    }

    /// `options` are the user's, which may name the target's own headers.
    pub fn for_target(&self, target: &str, options: &BuildOptions) -> Result<Vec<String>> {
        let stand_ins = self.stand_ins.get_or_init(|| self.write_stand_ins());
        let stand_ins = stand_ins.as_ref().map_err(Error::clone)?.path();
        let mut arguments = ["-target", target].map(str::to_owned).to_vec();
        if !options.has_sysroot() {
            arguments.push("-ffreestanding".to_owned());
            arguments.extend(with("-isystem", &stand_ins.join(BEFORE_CLANGS)));
        }
        arguments.extend(self.built_in.iter().flat_map(|folder| with("-isystem", folder)));
        arguments.extend(with("-idirafter", stand_ins));
        if target.contains("musl") {
            arguments.push("-DCL_LAYOUT_MUSL".to_owned());
        }
        // `cl_platform.h` aligns its vectors for MSVC only under these macros, which MSVC lacks.
        let is_windows = ["windows", "win32"].iter().any(|system| target.contains(system));
        if is_windows && !["gnu", "cygnus"].iter().any(|other| target.ends_with(other)) {
            arguments.extend(["-U__SSE__", "-U__SSE2__", "-U__MMX__"].map(str::to_owned));
        }
        Ok(arguments)
    }

    pub fn for_this_machine(&self, language: &str) -> Vec<String> {
        let folders = self.of_compiler(language);
        let mut arguments = Vec::from_iter((!folders.is_empty()).then(|| "-nostdinc".to_owned()));
        let mut built_in = self.built_in.as_ref();
        for folder in folders {
            // GCC's own headers use built-in functions that clang lacks, so clang's come first.
            if folder.join("stdarg.h").is_file() {
                arguments.extend(built_in.take().into_iter().flat_map(|own| with("-isystem", own)));
            }
            // macOS has `<OpenCL/opencl.h>` in such a folder.
            let frameworks = folder.to_str().and_then(|folder| folder.strip_suffix(FRAMEWORKS));
            arguments.extend(
                frameworks.map_or(with("-isystem", folder), |folder| {
                    with("-iframework", Path::new(folder))
                }),
            );
        }
        arguments.extend(built_in.into_iter().flat_map(|own| with("-isystem", own)));
        arguments
    }

    fn of_compiler(&self, language: &str) -> &[PathBuf] {
        let (known, variable, default) =
            if language == "c" { (&self.c, "CC", "cc") } else { (&self.cpp, "CXX", "c++") };
        known.get_or_init(|| {
            let compiler = std::env::var(variable).unwrap_or_else(|_| default.to_owned());
            search_list(&compiler, language).unwrap_or_default()
        })
    }

    fn write_stand_ins(&self) -> Result<ScratchFolder> {
        let write = || {
            let folder = ScratchFolder::new()?;
            std::fs::create_dir(folder.path().join(BEFORE_CLANGS))?;
            std::fs::write(
                folder.path().join(BEFORE_CLANGS).join("stdint.h"),
                include_str!("stdint.h"),
            )?;
            STAND_INS
                .iter()
                .try_for_each(|(name, text)| std::fs::write(folder.path().join(name), text))?;
            // The OpenCL headers are the same for every target.
            #[cfg(unix)]
            if let Some(opencl) = self
                .of_compiler("c")
                .iter()
                .map(|system| system.join("CL"))
                .find(|path| path.is_dir())
            {
                for name in ["CL", "OpenCL"] {
                    std::os::unix::fs::symlink(&opencl, folder.path().join(name))?;
                }
            }
            Ok(folder)
        };
        write().map_err(|cause| Error::io(&std::env::temp_dir(), cause))
    }
}

fn with(flag: &str, folder: &Path) -> [String; 2] {
    [flag.to_owned(), folder.display().to_string()]
}

/// The folders that GCC or clang lists under `-v`.
fn search_list(compiler: &str, language: &str) -> Option<Vec<PathBuf>> {
    let compiler = BuildOptions::parse(compiler);
    let (program, flags) = compiler.words().split_first()?;
    let mut command = Command::new(program);
    command
        .args(flags)
        .args(["-E", "-v", "-x", language, "-"])
        .env("LC_ALL", "C")
        .stdin(Stdio::null());
    let log = String::from_utf8(command.output().ok()?.stderr).ok()?;
    let (_, list) = log.split_once("#include <...> search starts here:")?;
    let lines = list.lines().skip(1).take_while(|line| line.starts_with(' '));
    let exists = |line: &&str| Path::new(line.trim_end_matches(FRAMEWORKS)).is_dir();
    Some(lines.map(str::trim).filter(exists).map(PathBuf::from).collect())
}

/// They are in `clang/VERSION/include`, beside the library or, on Debian, in LLVM's own folder.
fn built_in_headers() -> Option<PathBuf> {
    let library = clang_sys::get_library()?.path().to_owned();
    let version = clang::get_version();
    let full =
        version.split(|c: char| !c.is_ascii_digit() && c != '.').find(|word| word.contains('.'))?;
    let major = full.split('.').next()?;
    let beside = library.parent()?;
    let roots = [
        beside.to_owned(),
        beside.join("../lib"),
        format!("/usr/lib/llvm-{major}/lib").into(),
        "/usr/lib".into(),
    ];
    let mut candidates = roots
        .iter()
        .flat_map(|root| [full, major].map(|name| root.join("clang").join(name).join("include")));
    candidates.find(|folder| folder.join("stddef.h").is_file())
}
