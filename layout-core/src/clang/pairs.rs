//! Which of a host's types goes with which of a kernel's.

use std::collections::HashSet;

use super::declarations::{ambiguous, bare};
use super::{Declarations, Declared, Dialect, LibClang};
use crate::check::{Candidate, CheckOptions, Compare};
use crate::error::{Error, Result, error};
use crate::layout::{Layout, Shape};
use crate::report::{Finding, Report};
use crate::source::Header;

/// A host's types, each with its twin in a kernel's source. `Device::verify_pairs` checks them on a
/// device, and [`LibClang::predict_pairs`] without one.
#[derive(Clone, Debug)]
pub struct Pairs {
    pairs: Vec<Pair>,
    warnings: Vec<Finding>,
    /// The kernel's structs and unions that have no twin.
    unpaired: Vec<String>,
}

#[derive(Clone, Debug)]
struct Pair {
    name: String,
    kernel_name: String,
    host: Layout,
    /// Only the device's compiler may be able to read the kernel's type.
    kernel: Option<Layout>,
}

impl LibClang {
    /// Pairs the types of `hosts`, each a file of its own, with those of `kernel` by their
    /// unqualified names. If `names` has any pairs of a host's and a kernel's name, it picks those.
    ///
    /// No pair at all is an error, and so is an ambiguous name.
    pub fn pair(
        &self,
        hosts: &[Header],
        host: &Dialect,
        kernel: &Header,
        device: &Dialect,
        names: &[(&str, &str)],
    ) -> Result<Pairs> {
        let kernel_names = Vec::from_iter(names.iter().map(|(_, kernel)| *kernel));
        let mut theirs = self.read(kernel, device, &kernel_names)?;
        if names.is_empty() {
            theirs
                .types
                .retain(|ty| !matches!(ty.layout.as_ref().map(Layout::shape), Ok(Shape::Enum(..))));
        }
        let mut wanted = Vec::from_iter(names.iter().map(|(host, _)| *host));
        wanted.extend(
            theirs
                .types
                .iter()
                .filter(|_| names.is_empty())
                .flat_map(|ty| &ty.aliases)
                .map(String::as_str),
        );
        if wanted.is_empty() {
            theirs.require_no_errors()?;
            return Err(error!(Name, "{} declares no struct or union", kernel.name())
                .help("check the -D options"));
        }
        let mut seen = HashSet::new();
        wanted.retain(|name| seen.insert(*name));
        let ours =
            hosts.iter().map(|file| self.read(file, host, &wanted)).collect::<Result<Vec<_>>>()?;

        let mut pairs = Pairs {
            pairs: Vec::new(),
            warnings: ours.iter().flat_map(|file| file.warnings.clone()).collect(),
            unpaired: Vec::new(),
        };
        for (name, kernel_name) in names {
            let twin = find(&ours, bare(name))?.ok_or_else(|| no_such_type(&ours, name))?;
            pairs.add(
                twin,
                bare(kernel_name),
                theirs.types.iter().find(|ty| ty.name == bare(kernel_name)),
            )?;
        }
        for ty in theirs.types.iter().filter(|_| names.is_empty()) {
            // A tag and a typedef that both sides have are one pair.
            let mut twins: Vec<&Declared> = Vec::new();
            for name in [&ty.name].into_iter().chain(&ty.aliases) {
                let twin = find(&ours, name)?.filter(|twin| {
                    !twins
                        .iter()
                        .any(|other| other.name == twin.name || other.aliases.contains(&twin.name))
                });
                twins.extend(twin);
            }
            pairs.unpaired.extend(twins.is_empty().then(|| ty.name.clone()));
            twins.into_iter().try_for_each(|twin| pairs.add(twin, &twin.name, Some(ty)))?;
        }
        if pairs.pairs.is_empty() {
            return Err(no_pair(&ours, &theirs));
        }
        Ok(pairs)
    }
}

impl Pairs {
    fn add(&mut self, host: &Declared, kernel_name: &str, kernel: Option<&Declared>) -> Result<()> {
        self.pairs.push(Pair {
            name: host.name.clone(),
            kernel_name: kernel_name.to_owned(),
            host: host.layout.as_ref().map_err(Error::clone)?.clone(),
            kernel: kernel.and_then(|ty| ty.layout.clone().ok()),
        });
        Ok(())
    }

    pub(crate) fn candidates(&self, options: &CheckOptions) -> Vec<Candidate> {
        let compare = options.compare.unwrap_or(Compare::Bytes);
        let candidate = |(position, pair): (usize, &Pair)| Candidate {
            kernel_name: pair.kernel_name.clone(),
            predicted: pair.kernel.clone().filter(|_| compare == Compare::Bytes),
            compare,
            ..Candidate::new(position, pair.name.clone(), pair.host.clone(), options)
        };
        self.pairs.iter().enumerate().map(candidate).collect()
    }

    /// `report`, with what reading the files has shown.
    pub(crate) fn annotate(&self, mut report: Report) -> Report {
        report.warnings.extend_from_slice(&self.warnings);
        if !self.unpaired.is_empty() {
            report.notes.push(format!(
                "the host has no type of the name of `{}`",
                self.unpaired.join("`, `")
            ));
        }
        report
    }
}

/// The one type called `name` among all files. Two files may include one header.
fn find<'a>(files: &'a [Declarations], name: &str) -> Result<Option<&'a Declared>> {
    let mut found: Vec<&Declared> = Vec::new();
    let place = |ty: &Declared| {
        ty.location.as_ref().map(|place| (std::fs::canonicalize(&place.file).ok(), place.line))
    };
    for ty in files.iter().flat_map(|file| &file.types).filter(|ty| ty.name == name) {
        let size = |ty: &Declared| ty.layout.as_ref().ok().map(Layout::size);
        if !found.iter().any(|other| {
            (&other.qualified_name, place(other), size(other))
                == (&ty.qualified_name, place(ty), size(ty))
        }) {
            found.push(ty);
        }
    }
    match found[..] {
        [] | [_] => Ok(found.pop()),
        _ => Err(ambiguous(name, &found)),
    }
}

/// What the files declare, and the errors that may have hidden more.
fn contents(files: &[Declarations]) -> String {
    let describe = |file: &Declarations| {
        let names = if file.known.is_empty() { "no type".to_owned() } else { file.some_names() };
        let errors: String = file.log.iter().take(5).map(|line| format!("\n{line}")).collect();
        format!("\n{} declares {names}{errors}", file.file)
    };
    files.iter().map(describe).collect()
}

fn no_such_type(hosts: &[Declarations], name: &str) -> Error {
    error!(Build, "the host has no type `{name}`{}", contents(hosts))
        .help("check the name, and the -I and -D options")
}

fn no_pair(hosts: &[Declarations], kernel: &Declarations) -> Error {
    error!(
        Build,
        "no struct has the same name on both sides{}{}",
        contents(hosts),
        contents(std::slice::from_ref(kernel))
    )
    .help("pair them with --type HOST=KERNEL")
}
