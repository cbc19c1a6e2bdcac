//! One file is built in several ways, and a check sees one. An error is one only if each has it.

use std::collections::HashSet;

use super::backend::{Backend, OtherBuilds};
use super::report::problems::{Choice, Guess, Problem, TypeProblem};
use super::report::{Finding, Report};
use crate::error::Result;
use crate::source::{BuildOptions, CudaCompiler, Header, Mentions, VERSIONS};
use crate::text::words::listed;

const MAX_COMBINATIONS: usize = 8;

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

    for (choice, words) in cuda_builds(header, &others, &mut report) {
        let build = Build { choice, flags: words.join(" ") };
        let (flags, mut header) = (&build.flags, header.clone());
        header.options.append(BuildOptions::from_words(words));

        match check(&*others.backend, &header) {
            Ok(other) => build.weigh(&mut report, Some(&other)),
            // Then nobody builds it in that way.
            Err(error)
                if matches!(choice, Choice::Gpu | Choice::Version)
                    && error.build_log().is_some() =>
            {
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

/// An index below each of `counts`, starting with all zeros, and whether these are all combinations.
/// If those are too many, each index still comes once.
pub(super) fn combinations(counts: &[usize]) -> (Vec<Vec<usize>>, bool) {
    let longest = counts.iter().copied().max().unwrap_or(1);
    let total = counts.iter().fold(1, |total, count| count.saturating_mul(total));
    if total > MAX_COMBINATIONS.max(longest) {
        let together = |index: usize| counts.iter().map(|count| index.min(count - 1)).collect();
        return ((0..longest).map(together).collect(), false);
    }

    let digits = |mut number: usize| {
        let mut digits = Vec::new();
        for count in counts {
            digits.push(number % count);
            number /= count;
        }
        digits
    };
    ((0..total).map(digits).collect(), true)
}

/// Those that the text can tell apart, and that the options leave open. `report` learns if there are
/// too many.
fn cuda_builds(
    header: &Header,
    others: &OtherBuilds,
    report: &mut Report,
) -> Vec<(Choice, Vec<String>)> {
    let mentions = Mentions::of(header);
    let mut builds = Vec::new();

    let owned = |flags: &[&str]| Vec::from_iter(flags.iter().map(|it| (*it).to_owned()));
    let as_nvcc = owned(&[mentions.open_among(others.as_nvcc), mentions.open_limits()].concat());
    if header.cuda_compiler != Some(CudaCompiler::Nvcc) {
        builds.push((Choice::Compiler, owned(&mentions.open_among(others.as_nvrtc))));
    }
    if header.cuda_compiler != Some(CudaCompiler::Nvrtc) {
        builds.push((Choice::Compiler, as_nvcc.clone()));

        let mut open = Vec::from_iter(
            VERSIONS
                .map(|(name, all)| (name, Vec::from_iter(mentions.telling_versions(name, all)))),
        );
        open.retain(|(_, versions)| !versions.is_empty());
        let (combinations, is_complete) =
            combinations(&Vec::from_iter(open.iter().map(|it| it.1.len())));
        for combination in combinations {
            let mut words = as_nvcc.clone();
            for ((name, versions), index) in open.iter().zip(combination) {
                words.retain(|word| !word.contains(name));
                words.push(format!("-D{name}={}", versions[index]));
            }
            builds.push((Choice::Version, words));
        }
        if !is_complete {
            let names = listed(&Vec::from_iter(open.iter().map(|(name, _)| (*name).to_owned())));
            report.warnings.push(TypeProblem::Untried(Choice::Version, &names).of(""));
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
        let unproven = Report::failures(other).filter(|_| self.choice != Choice::HostMacros);
        // A baseline may accept what `report` has at a path, so only the same finding is known.
        let known = Vec::from_iter(errors_of(report).chain(report.failures()));
        let is_new = |new: &&Finding| {
            let is_same = |it: &Finding| (&it.expected, &it.found) == (&new.expected, &new.found);
            !known.iter().any(|it| it.path == new.path && is_same(it))
        };
        let mut paths = HashSet::new();

        let doubt = |finding: &Finding| Finding {
            location: finding.location.clone(),
            host_location: finding.host_location.clone(),
            ..TypeProblem::OtherBuild { choice: self.choice, flags: &self.flags, finding }
                .of(&finding.path)
        };
        errors_of(other)
            .chain(unproven)
            .filter(is_new)
            .filter(|it| paths.insert(&it.path))
            .map(doubt)
            .collect()
    }
}

/// With those of the calls that are not settled yet.
fn errors_of(report: &Report) -> impl Iterator<Item = &Finding> {
    let calls = report.calls.open.iter().flat_map(|run| &run.calls);
    let of_calls = calls.flat_map(|call| &call.for_kernels).filter_map(|it| it.finding.as_deref());
    report.all_findings().chain(of_calls).filter(|finding| finding.is_difference())
}
