//! What a path says of a file. These paths count from a tree's root, with `/`.

use cl_layout::Target;

const OPENCL: [&str; 5] = ["cl", "clh", "clcpp", "ocl", "opencl"];
const CUDA: [&str; 2] = ["cu", "cuh"];
const SOURCES: [&str; 5] = ["c", "cc", "cpp", "cxx", "c++"];
const HEADERS: [&str; 6] = ["h", "hh", "hpp", "hxx", "inc", "inl"];
const OTHER_LANGUAGES: [&str; 14] =
    ["cs", "d", "f90", "go", "java", "jl", "js", "kt", "m", "mm", "py", "rs", "scala", "ts"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Kernel(Target),
    /// In C or C++, as a header is.
    Source,
    Header,
    OtherLanguage,
}

impl Kind {
    pub fn of(path: &str) -> Option<Self> {
        let (start, ending) = path.rsplit_once('.')?;
        // As in `main.cpp.OpenCL`, which is a host's file for that target.
        if ending.eq_ignore_ascii_case("opencl")
            && let inner = Self::of(start)
            && (inner.is_some() || start.ends_with("Makefile"))
        {
            return inner;
        }

        let kinds: [(&[&str], Self); 5] = [
            (&OPENCL, Self::Kernel(Target::OpenCl)),
            (&CUDA, Self::Kernel(Target::Cuda)),
            (&SOURCES, Self::Source),
            (&HEADERS, Self::Header),
            (&OTHER_LANGUAGES, Self::OtherLanguage),
        ];
        let has_it = |endings: &[&str]| endings.iter().any(|it| it.eq_ignore_ascii_case(ending));
        kinds.into_iter().find_map(|(endings, kind)| has_it(endings).then_some(kind))
    }
}

pub fn is_kernel(path: &str) -> bool {
    matches!(Kind::of(path), Some(Kind::Kernel(_)))
}

pub fn is_cuda(path: &str) -> bool {
    Kind::of(path) == Some(Kind::Kernel(Target::Cuda))
}

pub fn is_source(path: &str) -> bool {
    Kind::of(path) == Some(Kind::Source)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Of the file's name, up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// With its last `/`, so it is empty for the root.
pub fn folder_of(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

/// How many folders two paths have in common.
pub fn nearness(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

/// All that have the highest score.
pub fn best<T, S: Ord>(all: impl IntoIterator<Item = T>, score: impl Fn(&T) -> S) -> Vec<T> {
    let mut all = Vec::from_iter(all);
    let highest = all.iter().map(&score).max();
    all.retain(|it| Some(score(it)) == highest);
    all
}
