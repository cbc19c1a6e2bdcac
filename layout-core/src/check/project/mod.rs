//! A whole check: which types go into which program, and one report from all of them.

mod calls;
mod constants;
mod pairing;
mod pairs;
mod predict;

pub use pairs::Pairs;

use crate::check::report::Report;
use crate::check::{CheckOptions, Checker, warn_of_other_builds};
use crate::clang::{Dialect, Host, LibClang};
use crate::error::{Result, error};
use crate::model::types::{Target, Type, reachable};
use crate::opencl::Device;
use crate::source::{Header, refuse_other_languages};
use crate::text::describe::Description;
use crate::text::emit::{self, Padding};

/// What `cl-layout check` does: it holds types and hosts' files against a kernel's source.
///
/// ```
/// use cl_layout::clang::{Dialect, LibClang};
/// use cl_layout::{Check, CheckOptions, Header};
///
/// let host = Header::new("host.h", "enum Mode { FAST, EXACT }; struct Job { int mode; };");
/// let kernel = "enum Mode { EXACT, FAST }; struct Job { int mode; }; kernel void run(struct Job job) {}";
/// let report = Check::new(CheckOptions::default())
///     .host(LibClang::load()?.host(&host, &Dialect::host())?)
///     .header(Header::new("run.cl", kernel))
///     .predict(&Dialect::opencl())?; // or `run(&device)`
/// assert_eq!(report.all_findings().count(), 2);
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

/// Who says what the kernel's layouts are.
#[derive(Clone, Copy)]
enum Judge<'a> {
    Device(&'a Device),
    Clang(&'a Dialect),
    #[cfg(feature = "cuda")]
    Nvrtc(&'a crate::cuda::Nvrtc),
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

    /// Adds a host's file, whose types and constants are held against those that cross to the header's kernels.
    pub fn host(mut self, host: Host) -> Self {
        self.hosts.push(host);
        self
    }

    /// Sets the kernel's source. Without one, types are held against our own declarations of them.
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

    /// Measures the kernel's types on `device`, and sends data through them. Only hosts need libclang.
    pub fn run(&self, device: &Device) -> Result<Report> {
        self.report(Judge::Device(device))
    }

    /// As [`run`](Self::run), for a kernel in CUDA. Read the descriptions and hosts for CUDA too.
    #[cfg(feature = "cuda")]
    pub fn run_nvrtc(&self, nvrtc: &crate::cuda::Nvrtc) -> Result<Report> {
        self.report(Judge::Nvrtc(nvrtc))
    }

    /// Takes the kernel's layouts from libclang, for `target`.
    pub fn predict(&self, target: &Dialect) -> Result<Report> {
        self.report(Judge::Clang(target))
    }

    fn report(&self, judge: Judge) -> Result<Report> {
        let target = match judge {
            Judge::Device(_) => Target::OpenCl,
            Judge::Clang(dialect) => dialect.target,
            #[cfg(feature = "cuda")]
            Judge::Nvrtc(_) => Target::Cuda,
        };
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
        let mut reports = Vec::new();
        for types in &groups {
            reports.push(self.check_types(types, header.as_ref(), judge, &options)?);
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
                error!(Argument, "there is no kernel to hold the host against")
                    .help("give its source as the header")
            })?;
            reports.push(self.check_hosts(&header, judge, &for_hosts)?);
        }
        reports.into_iter().reduce(joined).ok_or_else(|| {
            error!(Argument, "there is no type to check, and a check of nothing must not pass")
        })
    }

    fn check_types(
        &self,
        types: &[Type],
        header: Option<&Header>,
        judge: Judge,
        options: &CheckOptions,
    ) -> Result<Report> {
        match (judge, header) {
            (Judge::Device(device), Some(header)) => {
                device.with_check_options(options.clone()).verify_header(types, header)
            }
            (Judge::Device(device), None) => device
                .with_more_build_options(&self.build_options)
                .with_check_options(options.clone())
                .verify_types(types, self.padding),
            #[cfg(feature = "cuda")]
            (Judge::Nvrtc(nvrtc), header) => {
                let nvrtc = nvrtc.with_check_options(options.clone());
                match header {
                    Some(header) => nvrtc.verify_header(types, header),
                    None => nvrtc.verify_generated(types, self.padding, &self.build_options),
                }
            }
            (Judge::Clang(target), Some(header)) => in_each_build(header, target, |header| {
                LibClang::load()?.predict(types, header, target, options)
            }),
            (Judge::Clang(target), None) => {
                let ours = Header::new(
                    emit::GENERATED,
                    emit::for_target(target.target, types, self.padding)?,
                );
                LibClang::load()?.predict(
                    types,
                    &ours.options(&self.build_options),
                    target,
                    options,
                )
            }
        }
    }

    fn check_hosts(&self, header: &Header, judge: Judge, options: &CheckOptions) -> Result<Report> {
        let libclang = LibClang::load()?;
        let pair = |header: &Header, target: &Dialect| {
            libclang.pair_with(&self.hosts, &libclang.interface(header, target)?, options)
        };
        match judge {
            Judge::Device(device) => {
                // The macros among the device's own options decide what crosses, too.
                let mut as_built = header.clone().options(&device.build_options);
                if let Some(version) = device.info().version_macro() {
                    as_built = as_built.define("__OPENCL_VERSION__", version.to_string());
                }
                let pairs = pair(&as_built, &Dialect::opencl())?;
                device.with_check_options(options.clone()).verify_pairs(&pairs, header)
            }
            #[cfg(feature = "cuda")]
            Judge::Nvrtc(nvrtc) => nvrtc.in_each_build(header, |nvrtc, header| {
                let pairs = pair(&nvrtc.for_libclang(header), &Dialect::cuda())?;
                nvrtc.with_check_options(options.clone()).verify_pairs(&pairs, header)
            }),
            Judge::Clang(target) => in_each_build(header, target, |header| {
                libclang.predict_pairs(&pair(header, target)?, header, target, options)
            }),
        }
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
        if groups.len() > 1 && emit::json(&groups.concat()).is_ok() {
            groups = vec![groups.concat()];
        }
        (groups, options)
    }
}

fn in_each_build(
    header: &Header,
    dialect: &Dialect,
    check: impl Fn(&Header) -> Result<Report>,
) -> Result<Report> {
    let report = check(header)?;
    Ok(match dialect.target {
        Target::Cuda => warn_of_other_builds(report, header, Checker::Clang, check),
        Target::OpenCl => report,
    })
}

/// Reports about one header may say the same of it. Only the last, which is the hosts', has a coverage.
fn joined(earlier: Report, mut later: Report) -> Report {
    fn add_new<T: PartialEq>(list: &mut Vec<T>, mut items: Vec<T>) {
        items.retain(|item| !list.contains(item));
        list.extend(items);
    }
    later.types.splice(..0, earlier.types);
    add_new(&mut later.findings, earlier.findings);
    add_new(&mut later.warnings, earlier.warnings);
    add_new(&mut later.notes, earlier.notes);
    later
}
