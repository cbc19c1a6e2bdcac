//! A CUDA file is compiled for many GPUs, and by NVRTC or nvcc, whose macros differ. A check sees one
//! of those builds, so it tries the others too if the file can tell them apart.

use crate::check::report::{Finding, FindingKind, Report, Rule};
use crate::error::Result;
use crate::source::{Files, Header};

/// The macros in which a compiler differs from nvcc, each with the flag that makes them agree.
const IN_CLANG: &[(&str, &str)] = &[("__NVCC__", "-D__NVCC__"), ("__clang__", "-U__clang__")];
const IN_NVRTC: &[(&str, &str)] = &[
    ("__NVCC__", "-D__NVCC__"),
    if cfg!(windows) { ("_MSC_VER", "-D_MSC_VER=1940") } else { ("__GNUC__", "-D__GNUC__=4") },
    if cfg!(windows) { ("_WIN32", "-D_WIN32") } else { ("__linux__", "-D__linux__") },
];

/// Who compiles, and so which builds are left to try.
#[derive(Clone, Copy)]
pub(crate) enum Checker<'a> {
    /// With the compute capabilities that it knows.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    Nvrtc(&'a [i32]),
    #[cfg_attr(not(all(feature = "clang", feature = "opencl")), expect(dead_code))]
    Clang,
}

/// Adds a warning to `report` for each other build of `header` in which `check` finds more.
pub(crate) fn warn_of_other_builds(
    mut report: Report,
    header: &Header,
    checker: Checker,
    check: impl Fn(&Header) -> Result<Report>,
) -> Report {
    for (flags, fix) in other_builds(header, checker) {
        let other = match check(&header.clone().options(&flags)) {
            Ok(other) => other,
            Err(_) => {
                report
                    .notes
                    .push(format!("{} could not also be checked with `{flags}`", header.name()));
                continue;
            }
        };
        let is_new = |finding: &&Finding| {
            !report
                .all_findings()
                .any(|known| (&known.path, known.kind) == (&finding.path, finding.kind))
        };
        let Some(first) = other.all_findings().find(is_new) else { continue };
        let (expected, found) = (&first.expected, &first.found);
        let warning = Finding::new(FindingKind::NotCompared, &first.path, expected, found, fix)
            .said(format!(
                "this depends on the build; with `{flags}`, expected {expected}, found {found}"
            ))
            .under(Rule::NotCompared);
        report.warnings.push(Finding { location: first.location.clone(), ..warning });
    }
    report
}

/// The flags of each, and what settles it.
fn other_builds(header: &Header, checker: Checker) -> Vec<(String, &'static str)> {
    let files = Files::snapshot(header, "");
    let is_open = |name: &str| {
        let is_given =
            header.options.sets_macro(name) || header.defines.iter().any(|(own, _)| own == name);
        !is_given && files.texts().any(|text| text.contains(name))
    };
    let (macros, architectures) = match checker {
        Checker::Nvrtc(known) => (IN_NVRTC, [known.iter().min(), known.iter().max()]),
        Checker::Clang => (IN_CLANG, [Some(&50), Some(&121)]),
    };
    let mut builds = Vec::new();
    let open = macros.iter().copied().filter(|(name, _)| is_open(name));
    let flags = Vec::from_iter(open.map(|(_, flag)| flag)).join(" ");
    if !flags.is_empty() {
        let fix =
            "if you build with nvcc, pass those flags; if not, pass their opposites, with -U or -D";
        builds.push((flags, fix));
    }
    if is_open("__CUDA_ARCH__") && header.options.architecture().is_none() {
        let fix = "pass the `-arch` of your build, or give the type one layout for all GPUs";
        let each = architectures.into_iter().flatten();
        builds.extend(each.map(|number| (format!("-arch=compute_{number}"), fix)));
    }
    builds
}
