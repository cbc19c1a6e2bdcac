//! The macros by which a CUDA file can tell its builds apart.

use std::collections::BTreeSet;

use super::build_options::name_and_value;
use super::files::Files;
use super::header::Header;
use super::lexer;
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

/// nvcc includes `<limits.h>` unasked, so an `#if` has these. NVRTC lacks them.
const LIMITS: Disguise = &[
    "-DCHAR_BIT=8",
    "-DINT_MAX=0x7fffffff",
    "-DUINT_MAX=0xffffffffU",
    if cfg!(windows) { "-DLONG_MAX=0x7fffffffL" } else { "-DLONG_MAX=0x7fffffffffffffffL" },
    if cfg!(windows) { "-DULONG_MAX=0xffffffffUL" } else { "-DULONG_MAX=0xffffffffffffffffUL" },
    "-DLLONG_MAX=0x7fffffffffffffffLL",
];

/// Each macro, with its least and its greatest value under CUDA 12 and 13.
pub(crate) const VERSIONS: [(&str, [u32; 2]); 3] = [
    ("__CUDACC_VER_MAJOR__", [12, 13]),
    ("__CUDACC_VER_MINOR__", [0, 9]),
    if cfg!(windows) { ("_MSC_VER", [1910, 1950]) } else { ("__GNUC__", [6, 15]) },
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
        flags.iter().copied().filter(|flag| self.is_open(macro_of(flag))).collect()
    }

    /// Those of the limits that an `#if` tests.
    pub fn open_limits(&self) -> Vec<&'static str> {
        let mut open = self.open_among(LIMITS);
        open.retain(|flag| {
            self.directives_with(macro_of(flag)).iter().any(|it| it[1].contains("if"))
        });
        open
    }

    /// Enough values of a version's macro to take each way through the text's conditions. There are
    /// none if all values take one way.
    pub fn telling_versions(&self, name: &str, [least, greatest]: [u32; 2]) -> BTreeSet<u32> {
        let mut telling = BTreeSet::new();
        if !self.is_open(name) {
            return telling;
        }

        for words in self.directives_with(name) {
            for at in (2..words.len()).filter(|at| words[*at] == name) {
                let signs = words[at + 1..].iter().take_while(|it| "<>=!".contains(**it)).count();
                let next = words.get(at + 1 + signs).copied().unwrap_or(")");
                let starts_term = ["if", "elif", "ifdef", "ifndef", "defined", "(", "&", "|", "!"]
                    .contains(&words[at - 1]);
                let ends_term =
                    |after: usize| words.get(after).is_none_or(|it| [")", "&", "|"].contains(it));

                match next.parse::<u32>() {
                    Ok(bound) if starts_term && signs > 0 && ends_term(at + signs + 2) => {
                        if (least..=greatest).contains(&bound) {
                            telling.extend([least, bound, greatest.min(bound + 1), greatest]);
                        }
                    }
                    // It is only asked whether there is such a macro.
                    _ if starts_term && signs == 0 && ends_term(at + 1) && words[at - 1] != "(" => {
                    }
                    _ if words[at - 2] == "defined" => {}
                    _ => telling.extend(least..=greatest),
                }
            }
        }
        telling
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

    /// The words of each, from its `#`.
    fn directives_with(&self, name: &str) -> Vec<Vec<&str>> {
        let items = self.texts().filter(|text| text.contains(name)).flat_map(lexer::items);
        let all = items.map(|item| Vec::from_iter(item.tokens().iter().map(|token| token.text)));
        all.filter(|words| words.len() > 2 && words.contains(&name)).collect()
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.users_texts().flat_map(|text| text.split(RTC_TEST))
    }
}

fn macro_of(flag: &str) -> &str {
    name_and_value(&flag[2..]).0
}
