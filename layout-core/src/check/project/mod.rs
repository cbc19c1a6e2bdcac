//! A whole check: which types go into which program, and one report from all of them.

mod calls;
mod constants;
mod host_macros;
mod namespaces;
mod pairing;
mod pairs;
mod predict;
mod source_errors;

use std::collections::{HashMap, HashSet};

pub use calls::settle_calls;
use pairs::Pairs;
use predict::Prediction;
pub(crate) use predict::list_cuda_members;

use super::backend::Backend;
use super::candidates::nothing_to_check;
use super::header::{Checker, Others};
use super::options::CheckOptions;
use super::other_builds::in_each_build;
use super::report::Report;
use super::report::several::add_new;
use crate::clang::survey::Survey;
use crate::clang::{Dialect, Host, LibClang};
use crate::error::{Result, error};
use crate::model::types::{Target, Type, reachable};
use crate::source::{Header, refuse_other_languages};
use crate::text::describe::Description;
use crate::text::emit::Padding;

/// What `cl-layout check` does: it compares types and hosts' files with a kernel's source.
/// A check that fails is an error, which has [its report](crate::Error::report).
///
/// ```
/// use cl_layout::clang::{Dialect, LibClang};
/// use cl_layout::{Check, CheckOptions, Header};
///
/// let host = Header::new("host.h", "enum Mode { FAST, EXACT }; struct Job { int mode; };");
/// let kernel = "enum Mode { EXACT, FAST }; struct Job { int mode; }; kernel void run(struct Job job) {}";
/// let error = Check::new(CheckOptions::default())
///     .host(LibClang::load()?.host(&host, &Dialect::host())?)
///     .header(Header::new("run.cl", kernel))
///     .predict(&Dialect::opencl()) // or `run(&device)`
///     .unwrap_err();
/// assert_eq!(error.report().unwrap().all_findings().count(), 2);
/// # Ok::<(), cl_layout::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is checked until `run` or `predict`"]
pub struct Check {
    options: CheckOptions,
    /// Each can be declared in one program. With the types that the header must have.
    groups: Vec<(Vec<Type>, Vec<Type>)>,
    /// What each description was read for.
    targets: Vec<Target>,
    hosts: Vec<Host>,
    header: Option<Header>,
    padding: Padding,
    build_options: String,
}

impl Check {
    /// A check of nothing yet.
    pub fn new(options: CheckOptions) -> Self {
        Self {
            options,
            groups: Vec::new(),
            targets: Vec::new(),
            hosts: Vec::new(),
            header: None,
            padding: Padding::Minimal,
            build_options: String::new(),
        }
    }

    /// Adds types, each of which the header must have.
    pub fn types(mut self, types: &[Type]) -> Self {
        self.groups.push((types.to_vec(), types.to_vec()));
        self
    }

    /// Adds a description's types. The header must have those that it is about.
    pub fn description(mut self, description: &Description) -> Self {
        let roots = description.roots().into_iter().cloned().collect();
        self.groups.push((description.types().to_vec(), roots));
        self.targets.push(description.target());
        self
    }

    /// Adds a host's file, whose types and constants are compared with those that cross to the header's kernels.
    pub fn host(mut self, host: Host) -> Self {
        self.hosts.push(host);
        self
    }

    /// Sets the kernel's source. Without one, types are compared with our own declarations of them.
    pub fn header(self, header: Header) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Sets how those declarations are padded.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// Sets further options for the kernel's compiler.
    pub fn build_options(self, options: &str) -> Self {
        Self { build_options: options.to_owned(), ..self }
    }

    /// Takes the kernel's layouts from libclang, for `target`.
    pub fn predict(&self, target: &Dialect) -> Result<Report> {
        self.run_with(&Prediction(target), target)
    }

    /// `dialect` is what libclang reads the kernel as.
    pub(crate) fn run_with(&self, backend: &dyn Backend, dialect: &Dialect) -> Result<Report> {
        let target = backend.target();
        self.header.iter().try_for_each(|header| refuse_other_languages(header, target))?;
        if let Some(other) = self.targets.iter().find(|other| **other != target) {
            return Err(error!(
                Argument,
                "a description was read for {other}, and the check is of {target}"
            )
            .help("read it with `Description::parse_for`"));
        }

        let header = self.header.clone().map(|header| header.options(&self.build_options));
        let (groups, options) = self.programs();
        let checker = Checker { backend, options: &options };
        let mut reports = Vec::new();
        for types in &groups {
            reports.push(match &header {
                Some(header) => checker.types(types, header)?,
                None => checker.declarations(types, self.padding, &self.build_options)?,
            });
        }

        // The names that no description has are the hosts'.
        let is_described = |name: &str| groups.iter().flatten().any(|ty| ty.name() == Some(name));
        let mut for_hosts = options.clone();
        for_hosts.picked.retain(|name| !is_described(name));
        for_hosts.pairs.retain(|(name, _)| !is_described(name));
        if let Some(name) = for_hosts.picked.first().filter(|_| self.hosts.is_empty()) {
            return Err(error!(Name, "`{name}` is picked, but no type has this name")
                .help("check the name"));
        }
        let has_host_types_to_pair =
            !self.hosts.is_empty() && (options.picked.is_empty() || !for_hosts.picked.is_empty());
        if has_host_types_to_pair {
            let header = header.ok_or_else(|| {
                error!(Argument, "there is no kernel to compare the host with")
                    .help("give its source as the header")
            })?;
            reports.push(in_each_build(backend, &header, |backend, header| {
                self.check_hosts(Checker { backend, options: &for_hosts }, header, dialect)
            })?);
        }

        options.verdict(reports.into_iter().reduce(joined).ok_or_else(nothing_to_check)?)
    }

    fn check_hosts(&self, checker: Checker, header: &Header, dialect: &Dialect) -> Result<Report> {
        let (builds, untried) = host_macros::builds(&LibClang::load()?, &self.hosts, header);
        let mut report = self.check_build(&checker, &builds[0].0, dialect)?;
        report.warnings.extend(untried);
        for (header, build) in &builds[1..] {
            // Functions show how types are used, and nothing about calls.
            let dialect = if report.types.is_empty() { &dialect.without_bodies() } else { dialect };
            let other = self.check_build(&checker, header, dialect).ok();
            build.weigh(&mut report, other.as_ref());
        }

        if !checker.options.in_run.leaves_calls_open {
            settle_calls(&mut [&mut report], &HashSet::new());
        }
        Ok(report)
    }

    fn check_build(&self, checker: &Checker, header: &Header, dialect: &Dialect) -> Result<Report> {
        let Checker { backend, options } = *checker;
        let libclang = LibClang::load()?;
        let kernel = Survey::new(&libclang, &backend.for_libclang(header), dialect)?;
        let pairs = Pairs::find(&libclang, &self.hosts, &kernel, options)?;

        let candidates = pairs.candidates(options);
        let report = if backend.is_libclang()
            && let Some(types) = pairs.as_read(options, header)
        {
            Report { types, ..backend.blank_report() }
        } else if candidates.is_empty() {
            backend.blank_report()
        } else {
            checker.candidates(&candidates, header, Others::Known)?
        };
        Ok(pairs.annotate(report))
    }

    /// The types for each program, and options under which the header must have the required ones.
    fn programs(&self) -> (Vec<Vec<Type>>, CheckOptions) {
        let picked = &self.options.picked;
        let mut options = picked.iter().fold(self.options.clone(), CheckOptions::require);
        let mut groups = Vec::new();
        for (types, required) in &self.groups {
            if picked.is_empty() {
                // What a file is about must be in the header, even if another file contains it.
                options = required.iter().map(Type::to_string).fold(options, CheckOptions::require);
                groups.push(types.clone());
            } else {
                let is_picked = |ty: &&Type| picked.iter().any(|name| ty.name() == Some(name));
                groups.push(reachable(types).into_iter().filter(is_picked).cloned().collect());
            }
        }
        groups.retain(|types| !types.is_empty());
        // One program for all is much faster, but cannot hold two types of one name.
        if groups.len() > 1 && have_distinct_names(&groups.concat()) {
            groups = vec![groups.concat()];
        }
        (groups, options)
    }
}

/// Whether one program can declare all of `types`, with those within them.
fn have_distinct_names(types: &[Type]) -> bool {
    let mut by_name = HashMap::new();
    reachable(types)
        .into_iter()
        .all(|ty| ty.name().is_none_or(|name| *by_name.entry(name).or_insert(ty) == ty))
}

/// Reports about one header may say the same of it. Only the last, which is the hosts', has a coverage.
fn joined(earlier: Report, mut later: Report) -> Report {
    later.types.splice(..0, earlier.types);
    add_new(&mut later.findings, earlier.findings);
    add_new(&mut later.warnings, earlier.warnings);
    add_new(&mut later.notes, earlier.notes);
    later
}
