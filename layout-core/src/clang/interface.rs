//! What a kernel file asks of its host.

use super::calls::Targets;
use super::survey::Survey;
use super::{Dialect, Host, LibClang};
use crate::error::Result;
use crate::model::layout::Layout;
use crate::source::Header;

/// A kernel file's kernels, the types that cross to them, and its constants.
///
/// A type crosses if a kernel's parameter reaches it, or if the code points to one in global or
/// constant memory, as after a cast. In a file without a kernel, every type does.
#[derive(Debug)]
pub struct Interface(pub(crate) Survey);

/// A struct or union that crosses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CrossingType {
    /// Its typedefs and its tag.
    pub names: Vec<String>,
    /// The file that declares it.
    pub file: Option<std::path::PathBuf>,
    pub(crate) layout: Option<Layout>,
}

impl LibClang {
    /// Reads OpenCL C or CUDA with its functions. Errors in it leave the types that depend on them unread.
    pub fn interface(&self, source: &Header, device: &Dialect) -> Result<Interface> {
        Survey::new(self, source, device).map(Interface)
    }
}

impl Interface {
    /// The names of the kernels.
    pub fn kernels(&self) -> &[String] {
        &self.0.kernels
    }

    /// How many calls in `hosts` may set an argument of one of these kernels.
    pub fn calls_in(&self, hosts: &[Host]) -> usize {
        Targets::new(hosts.iter().map(|host| &host.0.calls).collect()).count_for(self.kernels())
    }

    /// In the order of their declarations.
    pub fn crossing_types(&self) -> Vec<CrossingType> {
        let crossing = self.0.records().into_iter().filter(|names| names[0].crossing.is_some());
        let each = crossing.map(|names| CrossingType {
            names: names.iter().map(|ty| ty.name.clone()).collect(),
            file: names[0].file.as_deref().map(Into::into),
            layout: names[0].first_layout.clone().ok(),
        });
        each.collect()
    }

    /// The included files that were not found.
    pub fn missing_includes(&self) -> &[String] {
        &self.0.missing_includes
    }

    /// The errors outside functions, as a compiler prints them.
    pub fn errors(&self) -> &[String] {
        &self.0.file.log
    }
}
