//! A host's types with their counterparts, and what else comparing the two sides has shown.

use std::collections::HashSet;
use std::sync::Arc;

use crate::check::candidates::Candidate;
use crate::check::options::{CheckOptions, Compare};
use crate::check::report::problems::{Problem, TypeProblem};
use crate::check::report::{Finding, FindingKind, Part, Report, TypeReport};
use crate::error::Result;
use crate::model::layout::{Layout, Location};
use crate::model::types::Target;
use crate::source::{Header, Oracle};

/// A host's types, each with its counterpart in a kernel's source.
pub(super) struct Pairs {
    pub pairs: Vec<Pair>,
    /// The enums whose constants disagree.
    pub enums: Vec<TypeReport>,
    /// What reading the files has shown. Its types are the host's that have no layout.
    pub read: Report,
    pub target: Target,
    /// The kernel's errors outside functions. They may hide what crosses, even if a device's compiler has none.
    pub kernel_warnings: Vec<Finding>,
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

impl Pairs {
    pub fn candidates(&self, options: &CheckOptions) -> Vec<Candidate> {
        let compare = options.compare.unwrap_or(Compare::Bytes);
        let candidate = |(position, pair): (usize, &Pair)| {
            let own = pair.kernel.as_ref().and_then(|layout| layout.as_ref().ok());
            let mut candidate = Candidate {
                kernel_name: pair.kernel_name.clone(),
                predicted: own.filter(|_| compare == Compare::Bytes).cloned(),
                compare,
                ..Candidate::new(position, pair.name.clone(), pair.host.clone(), options)
            };
            if let Some(own) = own.filter(|_| self.target == Target::Cuda) {
                candidate.read_as(&pair.kernel_name, own);
            }
            candidate
        };
        self.pairs.iter().enumerate().map(candidate).collect()
    }

    /// The reports of all pairs, with the kernel's types as libclang has read them. `None` if a
    /// compiler must be asked for one.
    pub fn as_read(&self, options: &CheckOptions, header: &Header) -> Option<Vec<TypeReport>> {
        if options.compare == Some(Compare::Names) {
            return None;
        }

        let settled = Oracle::LibClang.settles(header.cuda_compiler);
        let (mut reports, mut causes) = (Vec::new(), HashSet::new());
        for pair in &self.pairs {
            match pair.kernel.as_ref()? {
                Ok(kernel) => {
                    let mut report = TypeReport::by_bytes(&pair.name, &pair.host, kernel);
                    if let Some(dispute) = kernel.dispute(settled) {
                        report.add_dispute(&dispute);
                    }
                    reports.push(report);
                }
                // Every type that holds an unreadable one has its error.
                Err(error) if causes.insert(error.message()) => {
                    let finding = TypeProblem::Unreadable(error).of(&pair.name);
                    reports.push(unreadable(finding.in_kernel_at(pair.kernel_location.as_ref())));
                }
                Err(_) => {}
            }
        }
        Some(reports)
    }

    /// `report`, with what reading the files has shown.
    pub fn annotate(self, mut report: Report) -> Report {
        let Self { mut enums, read, kernel_warnings, .. } = self;
        let all = report.all_findings().chain(report.all_warnings());
        let in_members = Vec::from_iter(all.filter(|it| it.kind == FindingKind::Constant));
        let is_new = |new: &Finding| !in_members.iter().any(|it| it.says_the_same_as(new));
        enums.retain_mut(|ty| {
            ty.findings.retain(is_new);
            ty.warnings.retain(is_new);
            !ty.findings.is_empty() || !ty.warnings.is_empty()
        });

        // A device may have told of the same errors in its own words.
        if report.warnings.iter().all(|warning| warning.kind != FindingKind::Source) {
            report.warnings.extend(kernel_warnings);
        }
        report.types.extend(enums.into_iter().chain(read.types));
        report.warnings.extend(read.warnings);
        report.notes.extend(read.notes);
        Report { coverage: read.coverage, calls: read.calls, ..report }
    }
}

/// The report of a type that has no layout on one side.
pub(super) fn unreadable(finding: Finding) -> TypeReport {
    let expected = Part { type_name: finding.path.clone(), offset: 0, size: 0, align: 1 };
    let blank = TypeReport::blank(&finding.path, expected);
    TypeReport { findings: vec![finding], ..blank }
}
