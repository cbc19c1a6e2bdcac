//! Comparing types with those of a user's header, or with our own declarations of them.

use std::cell::RefCell;
use std::collections::HashSet;

use super::backend::{Backend, Job};
use super::candidates::{Candidate, Role};
use super::options::{CheckOptions, Compare};
use super::other_builds::in_each_build;
use super::report::problems::{Problem, RunProblem, TypeProblem};
use super::report::{Part, Report, TypeReport};
use crate::error::Result;
use crate::model::layout::{CType, Layout, Shape};
use crate::model::types::c_name::without_tag;
use crate::model::types::{Target, Type};
use crate::probe::{Compiler, Detail, Found, LayoutProbe, Measured, Members, Subject, measure};
use crate::source::{Header, Oracle, Outline, refuse_other_languages};
use crate::text::emit::{self, GENERATED, Padding};
use crate::text::words::listed;

/// One back end, and how to check with it. A report that fails is no error here yet.
#[derive(Clone, Copy)]
pub(crate) struct Checker<'a> {
    pub backend: &'a dyn Backend,
    pub options: &'a CheckOptions,
}

/// What to make of a struct that a kernel takes, and that is not among the candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Others {
    /// The user has named the types to check.
    Note,
    /// The candidates are meant to be all that the host sends.
    Unpaired,
    /// libclang has seen to them.
    Known,
}

/// The result for one type, before any data is sent through it.
struct Compared {
    position: usize,
    report: TypeReport,
    /// What to send data through.
    found: Option<Found>,
}

impl Checker<'_> {
    pub fn types(self, types: &[Type], header: &Header) -> Result<Report> {
        let candidates = Candidate::of_types(self.backend.target(), types, self.options)?;
        self.in_each_build(&candidates, header, Others::Note)
    }

    pub fn layouts(self, layouts: &[Layout], header: &Header) -> Result<Report> {
        self.in_each_build(&Candidate::of_layouts(layouts, self.options)?, header, Others::Unpaired)
    }

    /// Checks our own declarations of `types`, as built with `build_options`.
    pub fn declarations(
        self,
        types: &[Type],
        padding: Padding,
        build_options: &str,
    ) -> Result<Report> {
        let target = self.backend.target();
        let (candidates, unsupported) =
            self.supported(&Candidate::of_types(target, types, self.options)?);
        let mut seen = HashSet::new();
        let distinct = Vec::from_iter(types.iter().filter(|ty| seen.insert(*ty)));
        let named = emit::with_names(&Vec::from_iter(
            candidates.iter().map(|candidate| distinct[candidate.position].clone()),
        ))?;

        let (header, detail, name_of): (_, _, fn(&Type) -> String) = match target {
            Target::OpenCl => {
                let text =
                    emit::opencl_with(&named, &emit::Options::for_driver().padding(padding))?;
                (Header::new(GENERATED, text), Detail::Places, emit::opencl_name)
            }
            // A finding says more than a failed assertion does.
            Target::Cuda => {
                let header = Header::new(GENERATED, emit::cuda(&named, padding)?);
                (
                    header.define("CL_LAYOUT_ASSERT(claim)", ""),
                    Detail::Kinds { doubles: true },
                    emit::cuda_name,
                )
            }
        };

        self.report(&header.options(build_options), &|compiler, _| {
            let outline = Outline::default();
            let mut probe = LayoutProbe::new(target, detail, &outline);
            for (ty, candidate) in named.iter().zip(&candidates) {
                probe.add_type(Subject::spelled(vec![name_of(ty)], candidate.host.clone()));
            }
            probe.answer(compiler)?;

            let mut compared = Vec::new();
            for (Candidate { position, name, host, .. }, found) in
                candidates.iter().zip(probe.found(Members::Expected)?)
            {
                let report = match &found {
                    Some(found) => {
                        TypeReport::of_our_declaration(name, host, &found.layout, padding)
                    }
                    None => TypeReport::of_problem(name, host, &TypeProblem::Missing(name)),
                };
                compared.push(Compared { position: *position, report, found });
            }
            self.with_data_check(compiler, compared, &unsupported, padding)
        })
    }

    fn in_each_build(
        self,
        candidates: &[Candidate],
        header: &Header,
        others: Others,
    ) -> Result<Report> {
        refuse_other_languages(header, self.backend.target())?;
        in_each_build(self.backend, header, |backend, header| {
            let mut candidates = candidates.to_vec();
            let warnings = backend.list_members(&mut candidates, header)?;
            let mut report = Checker { backend, ..self }.candidates(&candidates, header, others)?;
            report.warnings.extend(warnings);
            Ok(report)
        })
    }

    pub(super) fn candidates(
        self,
        candidates: &[Candidate],
        header: &Header,
        others: Others,
    ) -> Result<Report> {
        let target = self.backend.target();
        let (supported, unsupported) = self.supported(candidates);
        let left_out = RefCell::new(Vec::new());

        let mut report = self.report(header, &|compiler, outline| {
            let spellings = others_taken(candidates, outline, target, others);
            let mut subjects = Vec::from_iter(
                supported.iter().map(|candidate| candidate.subject(outline, target)),
            );
            if others == Others::Unpaired {
                subjects.extend(
                    spellings
                        .iter()
                        .map(|spelling| Subject::unknown(spelling))
                        .collect::<Result<Vec<_>>>()?,
                );
            }
            let mut measured = measure(compiler, outline, subjects)?;

            let mut measured_others = measured.split_off(supported.len()).into_iter();
            let with_layout = |spelling: &&str| {
                (without_tag(spelling).to_owned(), measured_others.next().flatten())
            };
            left_out.replace(spellings.iter().map(with_layout).collect());

            let compared = supported
                .iter()
                .zip(measured)
                .filter_map(|(candidate, found)| self.compare(candidate, found, header));
            self.with_data_check(compiler, compared.collect(), &unsupported, Padding::Minimal)
        })?;
        add_others(&mut report, left_out.take(), others);
        Ok(report)
    }

    /// `None` for a type that the header need not have.
    fn compare(
        self,
        candidate: &Candidate,
        measured: Option<Measured>,
        header: &Header,
    ) -> Option<Compared> {
        let Candidate { position, name, kernel_name, host, role, compare, .. } = candidate;
        let mut report = match &measured {
            // C cannot choose an enum's width, so kernels hold a small one in a `uchar`. Those members
            // are compared in their own types.
            Some(Measured { whole, .. })
                if *role != Role::Outermost
                    && matches!(host.shape(), Shape::Enum(..))
                    && whole.layout.origin().c_type == Some(CType::Enum) =>
            {
                TypeReport::of_constants(name, host, &whole.layout)
            }
            Some(measured) => TypeReport::of_measured(name, host, measured, *compare),
            None if *role == Role::Outermost || self.options.required.contains(name) => {
                TypeReport::of_problem(name, host, &TypeProblem::Missing(kernel_name))
            }
            None if *role == Role::Unnamed => return None,
            None => {
                let note =
                    "the header has no type of this name; it is compared where it is a member";
                TypeReport {
                    notes: vec![note.to_owned()],
                    ..TypeReport::blank(name, Part::new(0, host))
                }
            }
        };

        let oracle = if self.backend.is_libclang() { Oracle::LibClang } else { Oracle::Nvrtc };
        if let Some(dispute) = candidate.dispute(oracle.settles(header.cuda_compiler))
            && measured.is_some()
        {
            report.add_dispute(&dispute);
        }

        let found = measured
            .map(|found| if *compare == Compare::Bytes { found.whole } else { found.shared });
        Some(Compared { position: *position, report, found })
    }

    /// The types that the device can take, and the positions and reports of the others.
    fn supported(self, candidates: &[Candidate]) -> (Vec<Candidate>, Vec<(usize, TypeReport)>) {
        let mut supported = Vec::new();
        let mut unsupported = Vec::new();
        for candidate in candidates {
            let Candidate { position, name, host, predicted, .. } = candidate;
            match self.backend.require_features(predicted.as_ref().unwrap_or(host)) {
                Ok(()) => supported.push(candidate.clone()),
                Err(cause) => unsupported.push((
                    *position,
                    TypeReport::of_problem(name, host, &TypeProblem::Unsupported(&cause)),
                )),
            }
        }
        (supported, unsupported)
    }

    /// All reports in order, after data was sent through the types that the options leave in.
    fn with_data_check(
        self,
        compiler: &dyn Compiler,
        mut compared: Vec<Compared>,
        unsupported: &[(usize, TypeReport)],
        padding: Padding,
    ) -> Result<Vec<TypeReport>> {
        let (reports, subjects): (Vec<_>, Vec<_>) = compared
            .iter_mut()
            .filter(|compared| self.options.sends_data_through(compared.position))
            .filter_map(|Compared { report, found, .. }| Some((report, found.as_ref()?)))
            .unzip();
        let outcomes = compiler.send_data(&subjects, padding)?;
        for ((report, found), spaces) in reports.into_iter().zip(subjects).zip(outcomes) {
            report.add_data_check(spaces, &found.layout);
        }

        let mut all = unsupported.to_vec();
        all.extend(compared.into_iter().map(|compared| (compared.position, compared.report)));
        all.sort_by_key(|(position, _)| *position);
        Ok(all.into_iter().map(|(_, report)| report).collect())
    }

    fn report(self, header: &Header, job: Job) -> Result<Report> {
        let (types, errors) = self.backend.compile(header, job)?;
        let mut report = Report { types, ..self.backend.blank_report() };
        if let Some((first, more)) = errors.split_first() {
            let problem = RunProblem::BrokenFunction { message: &first.message, more: more.len() };
            report.warnings.push(problem.of("").in_kernel_at(first.location.as_ref()));
        }
        Ok(report)
    }
}

/// The spellings of the types that kernels take, that may be records, and that no candidate is.
fn others_taken<'a>(
    candidates: &[Candidate],
    outline: &'a Outline,
    target: Target,
    others: Others,
) -> Vec<&'a str> {
    if others == Others::Known {
        return Vec::new();
    }

    let known = Vec::from_iter(
        candidates.iter().flat_map(|candidate| candidate.subject(outline, target).spellings),
    );
    let names: HashSet<&str> = known.iter().map(|spelling| without_tag(spelling)).collect();
    let mut found: Vec<&str> = Vec::new();
    for spelling in outline.taken_types().filter(|spelling| !names.contains(without_tag(spelling)))
    {
        let may_be_record = match outline.declared(spelling) {
            Some(ty) => ty.record.is_some(),
            // Only the compiler can tell.
            None => others == Others::Unpaired && !outline.is_macro(spelling),
        };
        let mut earlier = known.iter().map(String::as_str).chain(found.iter().copied());
        if may_be_record && !earlier.any(|other| outline.are_one_record(other, spelling)) {
            found.push(spelling);
        }
    }
    found
}

fn add_others(report: &mut Report, types: Vec<(String, Option<Measured>)>, others: Others) {
    for (name, measured) in types {
        let Some(Measured { whole: Found { layout: kernel, .. }, .. }) = &measured else {
            report.coverage.left_out.extend((others == Others::Note).then_some(name));
            continue;
        };
        let element = kernel.dimensions().0;
        if element.number().is_none() && !element.is_pointer() {
            let finding = TypeProblem::NotGiven { name: &name, kernel }.of(&name);
            report.warnings.push(finding.in_kernel_at(kernel.origin().location.as_ref()));
            report.coverage.unpaired.push(name);
        }
    }

    if !report.coverage.left_out.is_empty() {
        report.notes.push(format!(
            "the kernels also take {}, which was not asked about",
            listed(&report.coverage.left_out)
        ));
    }
}
