//! What a kernel file asks of its host, and what a host offers.

use std::path::PathBuf;

use super::calls::Targets;
use super::survey::{Named, Survey};
use super::{Dialect, Host, LibClang};
use crate::error::{ErrorKind, Result};
use crate::model::layout::Layout;
use crate::source::Header;

/// A kernel file's kernels, the types that cross to them, and its constants.
///
/// A type crosses if a kernel's parameter reaches it, or if the code points to one in global or
/// constant memory, as after a cast. In a file without a kernel, every type does.
#[derive(Debug)]
pub struct Interface(pub(crate) Survey);

/// What a host's file declares. It is a type of its own to keep these methods out of the API.
#[derive(Clone, Debug)]
pub struct HostFacts(pub Host);

/// A type of a kernel's or a host's file.
#[derive(Clone, Debug)]
pub struct TypeFacts {
    /// Its typedefs and its tag.
    pub names: Vec<String>,
    /// The first of them, with its namespaces.
    pub qualified_name: String,
    /// The file that declares it.
    pub file: Option<PathBuf>,
    /// As far as one parse shows it.
    pub layout: Option<Layout>,
    /// Whether its declaration has no error.
    pub compiles: bool,
}

impl TypeFacts {
    /// `names` are those of one type, and not empty.
    fn of(names: &[&Named]) -> Self {
        let first = names[0];

        Self {
            names: names.iter().map(|ty| ty.name.clone()).collect(),
            qualified_name: first.qualified_name.clone(),
            file: first.file.as_deref().map(Into::into),
            layout: first.first_layout.clone().ok(),
            compiles: !matches!(&first.first_layout, Err(error) if error.kind() == ErrorKind::Build),
        }
    }
}

impl HostFacts {
    /// How many calls in `hosts` may set an argument of one of these kernels.
    pub fn calls_for(hosts: &[Self], kernels: &[String]) -> usize {
        Targets::new(hosts.iter().map(|host| &host.0.0.calls).collect()).count_for(kernels)
    }

    /// The included files that were not found.
    pub fn missing_includes(&self) -> &[String] {
        &self.0.0.missing_includes
    }

    /// Its types of this name, in any namespace.
    pub fn types_called(&self, name: &str) -> Vec<TypeFacts> {
        self.0.0.called(name).into_iter().map(|ty| TypeFacts::of(&[ty])).collect()
    }

    /// All its structs and unions.
    pub fn records(&self) -> Vec<TypeFacts> {
        self.0.0.records().iter().map(|names| TypeFacts::of(names)).collect()
    }
}

impl LibClang {
    /// Reads OpenCL C or CUDA with its functions. Errors in it leave the types that depend on them unread.
    pub(crate) fn interface(&self, source: &Header, device: &Dialect) -> Result<Interface> {
        Survey::new(self, source, device).map(Interface)
    }
}

impl Interface {
    /// In the order of their declarations.
    pub fn crossing_types(&self) -> Vec<TypeFacts> {
        let crossing = self.0.records().into_iter().filter(|names| names[0].crossing.is_some());
        crossing.map(|names| TypeFacts::of(&names)).collect()
    }
}
