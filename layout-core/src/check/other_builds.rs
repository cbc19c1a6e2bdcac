//! One file is built in several ways, and a check sees one. An error is one only if each has it.

use std::collections::HashSet;

use super::backend::{Backend, OtherBuilds};
use super::report::problems::{Choice, Guess, Problem, TypeProblem};
use super::report::{Finding, Report};
use crate::error::Result;
use crate::source::{BuildOptions, CudaCompiler, Header, Mentions, VERSIONS};

/// A build other than the one that was checked.
pub(super) struct Build {
    pub choice: Choice,
    /// How it differs.
    pub flags: String,
}

/// The report of `check`, with what the builds of a CUDA file for other GPUs and compilers show.
pub(super) fn in_each_build(
    backend: &dyn Backend,
    header: &Header,
    check: impl Fn(&dyn Backend, &Header) -> Result<Report>,
) -> Result<Report> {
    let mut report = check(backend, header)?;
    let Some(others) = backend.other_builds() else { return Ok(report) };

    for (choice, words) in cuda_builds(header, &others) {
        let build = Build { choice, flags: words.join(" ") };
        let (flags, mut header) = (&build.flags, header.clone());
        header.options.append(BuildOptions::from_words(words));

        match check(&*others.backend, &header) {
            Ok(other) => build.weigh(&mut report, Some(&other)),
            // Then nobody builds it in that way.
            Err(_) if matches!(build.choice, Choice::Gpu | Choice::Version) => {
                report.notes.push(format!("{} does not compile with `{flags}`", header.name()));
            }
            Err(_) => {
                build.weigh(&mut report, None);
                report.warnings.push(TypeProblem::Unbuilt { choice, flags }.of(""));
            }
        }
    }
    Ok(report)
}

/// Those that the text can tell apart, and that the options leave open.
fn cuda_builds(header: &Header, others: &OtherBuilds) -> Vec<(Choice, Vec<String>)> {
    let mentions = Mentions::of(header);
    let mut builds = Vec::new();

    let owned = |flags: &[&str]| Vec::from_iter(flags.iter().map(|it| (*it).to_owned()));
    let as_nvcc = owned(&[mentions.open_among(others.as_nvcc), mentions.open_limits()].concat());
    if header.cuda_compiler != Some(CudaCompiler::Nvcc) {
        builds.push((Choice::Compiler, owned(&mentions.open_among(others.as_nvrtc))));
    }
    if header.cuda_compiler != Some(CudaCompiler::Nvrtc) {
        builds.push((Choice::Compiler, as_nvcc.clone()));
        for (name, range) in VERSIONS {
            for version in mentions.telling_versions(name, range) {
                let mut words = as_nvcc.clone();
                words.retain(|word| !word.contains(name));
                words.push(format!("-D{name}={version}"));
                builds.push((Choice::Version, words));
            }
        }
    }

    let has_architecture = mentions.has_architecture();
    if has_architecture && header.options.architecture().is_none() {
        let numbers = mentions.telling_architectures(others.architectures).into_iter();
        builds.extend(numbers.map(|it| (Choice::Gpu, vec![format!("-arch=compute_{it}")])));
    }
    for mut words in header.further_builds.clone() {
        words.retain(|word| has_architecture || !word.starts_with("-arch="));
        builds.push((Choice::Command, words));
    }

    let mut seen = HashSet::from([Vec::new()]);
    builds.retain(|(_, words)| seen.insert(words.clone()));
    builds
}

impl Build {
    /// Makes unproven what only one of `report` and `other` has. `other` is that of this build, if it
    /// could be checked.
    pub fn weigh(&self, report: &mut Report, other: Option<&Report>) {
        let doubts = other.map(|other| self.doubts(report, other)).unwrap_or_default();
        report.warnings.extend(doubts);
        report.calls.kernels.extend(other.into_iter().flat_map(|it| it.calls.kernels.clone()));

        let in_other = Vec::from_iter(other.into_iter().flat_map(errors_of));
        let weighed = |error: Finding| {
            if in_other.iter().any(|it| it.path == error.path && it.says_the_same_as(&error)) {
                return error;
            }
            error.difference_resting_on(Guess::SameBuild(self.choice))
        };

        for ty in &mut report.types {
            std::mem::take(&mut ty.findings).into_iter().for_each(|error| ty.add(weighed(error)));
        }
        for error in std::mem::take(&mut report.calls.findings) {
            report.calls.add(weighed(error));
        }
        let calls = report.calls.open.iter_mut().flat_map(|run| &mut run.calls);
        for outcome in calls.flat_map(|call| &mut call.for_kernels) {
            outcome.finding = outcome.finding.take().map(|error| Box::new(weighed(*error)));
        }
    }

    fn doubts(&self, report: &Report, other: &Report) -> Vec<Finding> {
        // A host may never make this choice of its macros, so only a difference counts there.
        let failures = |report| {
            let unproven = Report::failures(report).filter(|_| self.choice != Choice::HostMacros);
            errors_of(report).chain(unproven)
        };
        // A baseline may accept what `report` has at a path, so only the same finding is known.
        let known = Vec::from_iter(failures(report));
        let is_new = |new: &&Finding| {
            !known.iter().any(|it| it.path == new.path && it.says_the_same_as(new))
        };
        let mut paths = HashSet::new();

        let doubt = |finding: &Finding| Finding {
            location: finding.location.clone(),
            host_location: finding.host_location.clone(),
            ..TypeProblem::OtherBuild { choice: self.choice, flags: &self.flags, finding }
                .of(&finding.path)
        };
        failures(other).filter(is_new).filter(|it| paths.insert(&it.path)).map(doubt).collect()
    }
}

/// With those of the calls that are not settled yet.
fn errors_of(report: &Report) -> impl Iterator<Item = &Finding> {
    let calls = report.calls.open.iter().flat_map(|run| &run.calls);
    let of_calls = calls.flat_map(|call| &call.for_kernels).filter_map(|it| it.finding.as_deref());
    report.all_findings().chain(of_calls).filter(|finding| finding.is_difference())
}
