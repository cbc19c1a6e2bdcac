//! A user's header as NVRTC takes it: texts in memory, and options.

use super::toolkit::{INSTALL, Toolkit};
use crate::error::{Error, Result, error};
use crate::source::{Files, Flag, Header, name_and_value, numbered_from_one};
use crate::text::emit::RTC_TEST;

const RTC: &str = "__CUDACC_RTC__";
const NVCC: &str = "__NVCC__";

/// C's headers whose contents NVRTC has built in, as far as a kernel can use them.
const BUILT_IN: [&str; 5] = ["assert", "stddef", "stdio", "stdlib", "string"];
const BUILT_IN_TEXT: &str = "#pragma once
namespace std { using ::ptrdiff_t; using ::size_t; }
#ifndef offsetof
#define offsetof(type, member) __INTADDR__(&((type *)0)->member)
#endif
";

/// Those that it lacks, and that kernels written for nvcc often include.
const WRITTEN_OUT: [(&str, &str); 4] = [
    ("math", include_str!("math.h")),
    ("stdint", include_str!("stdint.h")),
    ("limits", include_str!("limits.h")),
    ("float", "#include <limits.h>\n"),
];

#[derive(Clone)]
pub(super) struct Unit {
    pub name: String,
    pub text: String,
    /// Each file as it was read, under the name that the text includes it by.
    pub headers: Vec<(String, String)>,
    pub options: Vec<String>,
}

impl Unit {
    pub fn new(toolkit: &Toolkit, header: &Header) -> Result<Self> {
        let files = Files::snapshot(header, "");
        let name_of = |index: usize| format!("cl_layout_file{index}.h");
        let is_as_nvcc = header
            .options
            .iter()
            .filter(|it| it.value == RTC)
            .last()
            .is_some_and(|it| it.flag == Flag::Undefine);
        let copies = files.all.iter().enumerate().map(|(index, file)| {
            let copy = file.copy(None, |included| included.map(name_of));
            // NVRTC does not take a lone CR for the end of a line.
            let mut copy = copy.replace("\r\n", "\n").replace('\r', "\n");
            // NVIDIA's headers and ours must still know who reads them.
            if is_as_nvcc && !file.is_nvidias() {
                let own = copy.split(RTC_TEST).map(|text| {
                    text.replace(RTC, "cl_layout_undefined").replace(NVCC, "__CUDACC__")
                });
                copy = Vec::from_iter(own).join(RTC_TEST);
            }
            if !file.is_nvidias() {
                copy = with_own_versions(copy, header);
            }
            (name_of(index), numbered_from_one(&file.part.name, &copy))
        });
        let c_library = BUILT_IN.map(|name| (name, BUILT_IN_TEXT));
        let c_library = c_library.into_iter().chain(WRITTEN_OUT);
        let c_library = c_library.flat_map(|(name, text)| {
            [
                (format!("{name}.h"), text.to_owned()),
                (format!("c{name}"), format!("#include <{name}.h>\n")),
            ]
        });
        let includes =
            (0..header.parts.len()).map(|index| format!("#include \"{}\"\n", name_of(index)));

        header.options.require_closed_quotes()?;
        let mut options = Vec::new();
        let mut reserved = String::new();
        for option in header.options.iter() {
            let value = option.value;
            match option.flag {
                Flag::Define | Flag::Undefine if value == RTC || (is_as_nvcc && value == NVCC) => {}
                // A macro such as `__GNUC__` would mislead NVRTC's built-in header, which follows
                // the options.
                Flag::Define if value.starts_with('_') => {
                    let (name, value) = name_and_value(value);
                    reserved += &format!("#undef {name}\n#define {name} {value}\n");
                }
                Flag::Undefine if value.starts_with('_') => {
                    reserved += &format!("#undef {value}\n")
                }
                Flag::Define => options.push(format!("-D{value}")),
                Flag::Undefine => options.push(format!("-U{value}")),
                Flag::IncludeDir => options.push(format!("-I{value}")),
                Flag::Include => options.push(format!("-include={value}")),
                Flag::Standard => options.push(format!("-std={value}")),
                Flag::Architecture => {}
                Flag::Other => options.push(value.to_owned()),
            }
        }
        options.extend(header.options.architecture().map(|name| format!("-arch={name}")));

        // A function without `__device__` is otherwise an error, even one that is never called.
        if !options.iter().any(|option| option.ends_with("-default-device")) {
            options.push("-default-device".to_owned());
        }
        let beside = files.unfollowed.iter().filter_map(|&index| files.all[index].part.folder());
        let mut folders = Vec::from_iter(beside);
        folders.dedup();
        folders.extend(header.search_path());
        folders.extend_from_slice(&toolkit.include_dirs);
        options.extend(folders.iter().map(|folder| format!("-I{}", folder.display())));
        Ok(Self {
            name: header.name().to_owned(),
            text: with_own_versions(reserved + &header.definitions(), header)
                + &includes.collect::<String>(),
            headers: copies.chain(c_library).collect(),
            options,
        })
    }
}

/// NVRTC 12 lets nobody redefine its version, and NVIDIA's headers need the true one. So where `header`
/// gives another, the user's text gets a macro of its own.
fn with_own_versions(mut text: String, header: &Header) -> String {
    for name in ["__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__"] {
        if header.sets_macro(name) {
            text = text.replace(name, &format!("cl_layout{name}"));
        }
    }
    text
}

/// The options that make libclang see the same text as NVRTC.
pub(super) fn options_for_libclang(header: &Header) -> Vec<String> {
    let mut options = vec![format!("-D{RTC}")];

    for option in header.options.iter() {
        let value = option.value;
        match option.flag {
            Flag::Define => options.push(format!("-D{value}")),
            Flag::Undefine => options.push(format!("-U{value}")),
            Flag::IncludeDir => options.push(format!("-I{value}")),
            Flag::Include => options.extend(["-include", value].map(str::to_owned)),
            Flag::Standard => options.push(format!("-std={value}")),
            Flag::Architecture => options.push(format!("-arch={value}")),
            Flag::Other => {}
        }
    }

    options
}

/// The error for the `log` of what does not compile.
pub(super) fn does_not_compile(what: &str, log: String) -> Error {
    let missing = log.split("open source file \"").nth(1).and_then(|rest| rest.split('"').next());
    let is_nvidias = |name: &str| {
        ["cuda", "cuComplex", "crt/", "nv/", "vector_"].iter().any(|start| name.starts_with(start))
    };
    let by_clang = "NVRTC takes no host code: for a file that has some, ask clang with `--device-target nvptx64-nvidia-cuda`";
    let remedy = match missing {
        Some(name) if name.starts_with("cuda/") => {
            "`pip install nvidia-cuda-cccl`, or give its folder with -I".to_owned()
        }
        Some(name) if is_nvidias(name) => INSTALL.to_owned(),
        Some(_) => format!("give its folder with -I. {by_clang}"),
        None if log.contains("host") || log.contains("cuda") => {
            format!("pass the options that your own build uses. {by_clang}")
        }
        None => "fix it, or pass the options that your own build uses".to_owned(),
    };
    let warnings = log.lines().position(|line| line.contains("error: ")).unwrap_or(0);
    let lines = log.lines().skip(warnings).filter(|line| !line.trim().is_empty());
    let start = Vec::from_iter(lines.take(30)).join("\n");
    error!(Build, "{what} does not compile with NVRTC:\n{start}").with_build_log(log).help(remedy)
}
