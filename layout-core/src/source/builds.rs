//! The macros by which a CUDA file can tell its builds apart.

use std::collections::BTreeSet;

use super::files::Files;
use super::header::Header;
use crate::text::emit::RTC_TEST;

/// A `-D` or a `-U` for each macro in which one compiler differs from another.
pub(crate) type Disguise = &'static [&'static str];

#[cfg(feature = "cuda")]
pub(crate) const NVRTC_AS_NVCC: Disguise = &[
    "-U__CUDACC_RTC__",
    "-D__NVCC__",
    if cfg!(windows) { "-D_MSC_VER=1940" } else { "-D__GNUC__=13" },
    if cfg!(windows) { "-D_WIN32" } else { "-D__linux__" },
    if cfg!(target_arch = "aarch64") { "-D__aarch64__" } else { "-D__x86_64__" },
    "-D__SIZEOF_POINTER__=8",
    "-D__BYTE_ORDER__=1234",
    "-D__ORDER_LITTLE_ENDIAN__=1234",
    "-D__ORDER_BIG_ENDIAN__=4321",
];

/// clang calls itself GCC 4. For one after 6, the C library's headers use what clang lacks.
#[cfg(feature = "clang")]
pub(crate) const CLANG_AS_NVCC: Disguise =
    &["-D__NVCC__", "-U__clang__", "-U__CUDA__", "-D__GNUC__=6"];

#[cfg(feature = "clang")]
pub(crate) const CLANG_AS_NVRTC: Disguise = &[
    "-D__CUDACC_RTC__",
    "-U__clang__",
    "-U__CUDA__",
    "-U__GNUC__",
    "-U__linux__",
    "-U__x86_64__",
    "-U__aarch64__",
    "-U__SIZEOF_POINTER__",
    "-U__BYTE_ORDER__",
];

const ARCHITECTURE: &str = "__CUDA_ARCH__";

/// What the user's own text asks about.
pub(crate) struct Mentions<'a> {
    header: &'a Header,
    files: Files,
}

impl<'a> Mentions<'a> {
    pub fn of(header: &'a Header) -> Self {
        Self { header, files: Files::snapshot(header, "") }
    }

    /// Those of `flags` whose macro the text has, and the options leave open.
    pub fn open_among(&self, flags: Disguise) -> Vec<&'static str> {
        let is_open = |flag: &&str| flag[2..].split('=').next().is_some_and(|it| self.is_open(it));
        flags.iter().copied().filter(is_open).collect()
    }

    pub fn has_architecture(&self) -> bool {
        self.is_open(ARCHITECTURE)
    }

    /// Enough of `known` to take each way through the text's conditions.
    pub fn telling_architectures(&self, known: &[i32]) -> BTreeSet<i32> {
        let mut telling =
            BTreeSet::from_iter(known.first().into_iter().chain(known.last()).copied());

        let lines = self.texts().flat_map(str::lines);
        for line in lines.filter(|it| it.contains(ARCHITECTURE) && it.contains(['<', '=', '>'])) {
            let numbers = line.split(|c: char| !c.is_numeric()).filter_map(|it| it.parse().ok());
            let bounds = Vec::from_iter(numbers.filter(|number: &i32| *number >= 100));
            if bounds.is_empty() {
                telling.extend(known);
            }
            for bound in bounds {
                telling.extend(known.iter().filter(|it| **it * 10 >= bound).take(2));
            }
        }
        telling
    }

    fn is_open(&self, name: &str) -> bool {
        !self.header.sets_macro(name) && self.texts().any(|text| text.contains(name))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.users_texts().flat_map(|text| text.split(RTC_TEST))
    }
}
