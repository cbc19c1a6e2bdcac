//! Where a host file's `#include <..>` is found. libclang alone often finds neither the C++ library
//! nor its own `stddef.h`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::error::{Error, Result};

/// For a target whose C++ library is not installed: the headers that declare members' types.
const STAND_INS: [(&str, &str); 3] = [
    (
        "cstdint",
        "#pragma once\n#include <stdint.h>\nnamespace std {\n\
         using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;\n\
         using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;\n}\n",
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
    stand_ins: OnceCell<Result<TempDir>>,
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

    pub fn arguments(&self, language: &str, target: Option<&str>) -> Result<Vec<String>> {
        let with = |flag: &str, folder: &Path| [flag.to_owned(), folder.display().to_string()];
        if let Some(target) = target {
            // Without the target's C library, clang's `stdint.h` must stand alone.
            let mut arguments = ["-target", target, "-ffreestanding"].map(str::to_owned).to_vec();
            arguments.extend(self.built_in.iter().flat_map(|folder| with("-isystem", folder)));
            let stand_ins = self.stand_ins.get_or_init(|| self.write_stand_ins());
            arguments.extend(with("-idirafter", stand_ins.as_ref().map_err(Error::clone)?.path()));
            return Ok(arguments);
        }
        let folders = self.of_compiler(language);
        let mut arguments = Vec::from_iter((!folders.is_empty()).then(|| "-nostdinc".to_owned()));
        let mut built_in = self.built_in.as_ref();
        for folder in folders {
            // GCC's own headers use built-in functions that clang lacks, so clang's come first.
            if folder.join("stdarg.h").is_file() {
                arguments.extend(built_in.take().into_iter().flat_map(|own| with("-isystem", own)));
            }
            arguments.extend(with("-isystem", folder));
        }
        arguments.extend(built_in.into_iter().flat_map(|own| with("-isystem", own)));
        Ok(arguments)
    }

    fn of_compiler(&self, language: &str) -> &[PathBuf] {
        let (known, variable, default) =
            if language == "c" { (&self.c, "CC", "cc") } else { (&self.cpp, "CXX", "c++") };
        known.get_or_init(|| {
            let compiler = std::env::var(variable).unwrap_or_else(|_| default.to_owned());
            search_list(&compiler, language).unwrap_or_default()
        })
    }

    fn write_stand_ins(&self) -> Result<TempDir> {
        let write = || {
            let folder = TempDir::new()?;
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
                std::os::unix::fs::symlink(opencl, folder.path().join("CL"))?;
            }
            Ok(folder)
        };
        write().map_err(|cause| Error::io(&std::env::temp_dir(), cause))
    }
}

/// The folders that GCC or clang lists under `-v`.
fn search_list(compiler: &str, language: &str) -> Option<Vec<PathBuf>> {
    let words = shlex::split(compiler)?;
    let (program, flags) = words.split_first()?;
    let mut command = Command::new(program);
    command
        .args(flags)
        .args(["-E", "-v", "-x", language, "-"])
        .env("LC_ALL", "C")
        .stdin(Stdio::null());
    let log = String::from_utf8(command.output().ok()?.stderr).ok()?;
    let (_, list) = log.split_once("#include <...> search starts here:")?;
    let lines = list.lines().skip(1).take_while(|line| line.starts_with(' '));
    Some(lines.map(|line| PathBuf::from(line.trim())).filter(|folder| folder.is_dir()).collect())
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
