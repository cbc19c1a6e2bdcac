//! A CUDA file is compiled for many GPUs, and by NVRTC or nvcc, whose macros differ. A check sees one
//! of those builds, so it tries the others too if the file can tell them apart.

use super::backend::{Backend, OtherBuilds};
use super::report::problems::{Problem, TypeProblem};
use super::report::{Finding, Report};
use crate::error::Result;
use crate::source::{Files, Header};

struct Build {
    flags: String,
    is_for_other_gpu: bool,
}

/// The report of `check`, which is unproven if another build of `header` would fail on more.
pub(super) fn in_each_build(
    backend: &dyn Backend,
    header: &Header,
    check: impl Fn(&dyn Backend, &Header) -> Result<Report>,
) -> Result<Report> {
    let mut report = check(backend, header)?;
    let Some(others) = backend.other_builds() else { return Ok(report) };

    for Build { flags, is_for_other_gpu } in builds(header, &others) {
        let Ok(other) = check(&*others.backend, &header.clone().options(&flags)) else {
            report
                .notes
                .push(format!("{} could not also be checked with `{flags}`", header.name()));
            continue;
        };

        let is_known = |finding: &Finding| {
            report
                .failures()
                .any(|known| (&known.path, known.kind) == (&finding.path, finding.kind))
        };
        if let Some(finding) = other.failures().find(|finding| !is_known(finding)) {
            let doubt = TypeProblem::OtherBuild { flags: &flags, finding, is_for_other_gpu }
                .of(&finding.path);
            report.warnings.push(Finding { location: finding.location.clone(), ..doubt });
        }
    }
    Ok(report)
}

fn builds(header: &Header, others: &OtherBuilds) -> Vec<Build> {
    let files = Files::snapshot(header, "");
    let is_open =
        |name: &str| !header.sets_macro(name) && files.texts().any(|text| text.contains(name));

    let mut builds = Vec::new();
    let as_nvcc = Vec::from_iter(
        others.macros.iter().filter(|(name, _)| is_open(name)).map(|(_, flag)| *flag),
    );
    if !as_nvcc.is_empty() {
        builds.push(Build { flags: as_nvcc.join(" "), is_for_other_gpu: false });
    }
    if is_open("__CUDA_ARCH__") && header.options.architecture().is_none() {
        for number in &others.architectures {
            builds.push(Build { flags: format!("-arch=compute_{number}"), is_for_other_gpu: true });
        }
    }
    builds
}
