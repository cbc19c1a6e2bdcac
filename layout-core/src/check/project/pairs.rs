//! A host's types with their twins, and what else holding the two sides together has shown.

use std::sync::Arc;

use crate::check::report::{Coverage, Finding, FindingKind, OpenCalls, Report, TypeReport};
use crate::check::{Candidate, CheckOptions, Compare};
use crate::clang::survey::Survey;
use crate::clang::{Dialect, Host, LibClang};
use crate::error::Result;
use crate::model::layout::{Layout, Location};
use crate::model::types::Target;
use crate::source::Header;

/// A host's types, each with its twin in a kernel's source. `Device::verify_pairs` checks them on a
/// device, and [`LibClang::predict_pairs`] without one.
#[derive(Clone, Debug)]
pub struct Pairs {
    pub(super) pairs: Vec<Pair>,
    /// The host's types that have no layout.
    pub(super) unreadable: Vec<TypeReport>,
    /// The enums whose constants disagree.
    pub(super) enums: Vec<TypeReport>,
    pub(super) warnings: Vec<Finding>,
    pub(super) notes: Vec<String>,
    pub(super) coverage: Coverage,
    pub(super) calls: Vec<OpenCalls>,
    pub(super) leaves_calls_open: bool,
    /// What the kernel was read as.
    pub(super) source: (Header, Dialect),
    /// Its errors outside functions. They may hide what crosses, even if a device's compiler has none.
    kernel_warnings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub(super) struct Pair {
    pub name: String,
    pub kernel_name: String,
    /// Among the kernel's declarations.
    pub position: usize,
    pub kernel_location: Option<Arc<Location>>,
    pub host: Layout,
    /// Only the device's compiler may be able to find or read the kernel's type.
    pub kernel: Option<Result<Layout>>,
}

impl LibClang {
    /// Pairs the types that cross to `kernel` with those of `hosts`, each a file of its own, by their
    /// unqualified names. If `names` has any pairs of a host's and a kernel's name, it picks those.
    ///
    /// No pair at all is an error, and so is an ambiguous name. `Check` has more options.
    pub fn pair(
        &self,
        hosts: &[Header],
        host: &Dialect,
        kernel: &Header,
        device: &Dialect,
        names: &[(&str, &str)],
    ) -> Result<Pairs> {
        let interface = self.interface(kernel, device)?;
        let hosts = hosts.iter().map(|file| self.host(file, host)).collect::<Result<Vec<_>>>()?;
        let picked = |options: CheckOptions, (host, kernel): &(&str, &str)| {
            options.pick(*host).pair(*host, *kernel)
        };
        self.pair_with(&hosts, &interface, &names.iter().fold(CheckOptions::default(), picked))
    }
}

/// The compiler checks a launch with `<<< >>>`, but not one that takes an array of pointers.
fn unchecked_launches(kernel: &Survey, hosts: &[Host]) -> Option<String> {
    let launches_by_call = |host: &&Host| host.0.header.text().contains("LaunchKernel");
    let host =
        hosts.iter().find(launches_by_call).filter(|_| kernel.dialect.target == Target::Cuda)?;
    Some(format!("the arguments of the launches in {} were not compared", host.0.header.name()))
}

impl Pairs {
    pub(super) fn new(kernel: &Survey, hosts: &[Host]) -> Self {
        let broken = kernel.broken_functions.iter().map(|(count, first)| {
            format!("clang finds errors in {count} of the kernel's functions, whose text then shows what crosses; the first is {first}")
        });
        Self {
            pairs: Vec::new(),
            unreadable: Vec::new(),
            enums: Vec::new(),
            warnings: hosts.iter().flat_map(|host| host.0.file.warnings.clone()).collect(),
            notes: broken.chain(unchecked_launches(kernel, hosts)).collect(),
            coverage: Coverage::default(),
            calls: Vec::new(),
            leaves_calls_open: false,
            source: (kernel.header.clone(), kernel.dialect.clone()),
            kernel_warnings: kernel.file.warnings.clone(),
        }
    }

    pub(crate) fn candidates(&self, options: &CheckOptions) -> Vec<Candidate> {
        let compare = options.compare.unwrap_or(Compare::Bytes);
        let candidate = |(position, pair): (usize, &Pair)| {
            let own = pair.kernel.as_ref().and_then(|layout| layout.as_ref().ok());
            let mut candidate = Candidate {
                kernel_name: pair.kernel_name.clone(),
                predicted: own.filter(|_| compare == Compare::Bytes).cloned(),
                compare,
                ..Candidate::new(position, pair.name.clone(), pair.host.clone(), options)
            };
            if let Some(own) = own.filter(|_| self.source.1.target == Target::Cuda) {
                candidate.read_as(&pair.kernel_name, own);
            }
            candidate
        };
        self.pairs.iter().enumerate().map(candidate).collect()
    }

    /// `report`, with what reading the files has shown.
    pub(crate) fn annotate(&self, mut report: Report) -> Report {
        let mut enums = self.enums.clone();
        let in_members = report.all_findings().chain(report.all_warnings());
        let in_members =
            Vec::from_iter(in_members.filter(|finding| finding.kind == FindingKind::Constant));
        let is_new =
            |finding: &Finding| !in_members.iter().any(|known| known.says_the_same_as(finding));
        for ty in &mut enums {
            ty.findings.retain(is_new);
            ty.warnings.retain(is_new);
        }
        enums.retain(|ty| !ty.findings.is_empty() || !ty.warnings.is_empty());
        // A device may have told of the same errors in its own words.
        if report.warnings.iter().all(|warning| warning.kind != FindingKind::Source) {
            report.warnings.extend_from_slice(&self.kernel_warnings);
        }
        report.types.extend(enums);
        report.types.extend_from_slice(&self.unreadable);
        report.warnings.extend_from_slice(&self.warnings);
        report.notes.extend_from_slice(&self.notes);
        report.coverage = self.coverage.clone();
        report.calls.open = self.calls.clone();
        if !self.leaves_calls_open {
            Report::settle_calls(&mut [&mut report]);
        }
        report
    }
}
