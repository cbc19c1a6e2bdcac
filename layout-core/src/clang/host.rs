//! A host's C or C++ file.

use std::sync::Arc;

use super::constants::Constant;
use super::survey::{Named, Survey};
use super::unit::Extent;
use super::{CrossingType, Dialect, LibClang, strings};
use crate::check::report::TypeReport;
use crate::error::{Error, ErrorKind, Result, error};
use crate::model::layout::{Layout, Member, names};
use crate::source::Header;

/// A host's file, as it was when it was read. Clones share it, so one reading serves many checks.
#[derive(Clone, Debug)]
pub struct Host(pub(crate) Arc<Survey>);

impl LibClang {
    /// Reads a C or C++ file for a `Check`. Errors in it become the check's warnings.
    pub fn host(&self, file: &Header, dialect: &Dialect) -> Result<Host> {
        Survey::new(self, file, dialect).map(|survey| Host(Arc::new(survey)))
    }

    /// The value of a macro, constant or enumerator in the first of `hosts` that has it, as OpenCL C.
    pub fn host_constant(&self, hosts: &[Host], name: &str) -> Result<String> {
        for Host(survey) in hosts {
            let enumerators = survey.constants.enums.iter().flat_map(|found| &found.constants);
            // One within a namespace or class is not in scope at the file's end.
            let inner = survey
                .constants
                .loose
                .iter()
                .chain(enumerators)
                .filter(|constant| constant.name == name);
            let value_of = |constant: &Constant| survey.value_of(self, constant);
            let mut values = Vec::from_iter(survey.evaluate(self, &[name])?.pop().flatten());
            if values.is_empty() {
                values.extend(inner.filter_map(value_of));
            }
            match values[..] {
                [] => {}
                [first, ..] if values.iter().all(|other| other.agrees_with(first)) => {
                    return Ok(first.to_literal());
                }
                _ => {
                    return Err(error!(
                        Name,
                        "`{name}` has several values in {}",
                        survey.header.name()
                    )
                    .help("give its qualified name"));
                }
            }
        }
        Err(error!(Name, "the host has no macro, constant or enumerator `{name}` that is a number")
            .help("check the name, and the -I and -D options"))
    }

    /// The source that the string variable `name` holds in the first of `hosts` that has it.
    pub fn host_string(&self, hosts: &[Host], name: &str) -> Result<Header> {
        for Host(survey) in hosts {
            if let Some(source) = survey
                .parse_again(self, Extent::Types, "", |unit| strings::source_in(unit, name))??
            {
                return Ok(source);
            }
        }
        Err(error!(Name, "the host has no variable `{name}` that is set to a string")
            .help("check the name, and the -I and -D options"))
    }
}

impl Host {
    /// The included files that were not found.
    pub fn missing_includes(&self) -> &[String] {
        &self.0.missing_includes
    }

    /// Whether it has a type with one of the names of `theirs`, and no error in it.
    pub fn has_namesake(&self, theirs: &CrossingType) -> bool {
        let is_readable = |error: &Error| error.kind() != ErrorKind::Build;
        self.namesakes(theirs).any(|ours| ours.first_layout.as_ref().err().is_none_or(is_readable))
    }

    /// Whether such a type also has at least half of the names of its members.
    pub fn resembles(&self, theirs: &CrossingType) -> bool {
        let names = theirs.layout.iter().flat_map(member_names).collect::<Vec<_>>();
        self.namesakes(theirs).flat_map(|ours| &ours.first_layout).any(|ours| {
            2 * member_names(ours).iter().filter(|name| names.contains(name)).count() >= names.len()
        })
    }

    /// The name of its only type that has the same members as `theirs`, in the same places.
    pub fn renamed_twin(&self, theirs: &CrossingType) -> Option<String> {
        let kernel = theirs.layout.as_ref()?;
        let is_twin = |ours: &Layout| {
            ours.size() == kernel.size()
                && member_names(ours) == member_names(kernel)
                && TypeReport::by_bytes("", ours, kernel).findings.is_empty()
        };
        let mut twins = self.0.records();
        twins.retain(|names| names[0].first_layout.as_ref().is_ok_and(is_twin));
        // One or two members may be alike by chance.
        (twins.len() == 1 && member_names(kernel).len() > 2)
            .then(|| twins[0][0].qualified_name.clone())
    }

    fn namesakes(&self, theirs: &CrossingType) -> impl Iterator<Item = &Named> {
        theirs.names.iter().flat_map(|name| self.0.called(name))
    }
}

/// Without padding, and in one style.
fn member_names(layout: &Layout) -> Vec<String> {
    let members = layout.named_members();
    let data = members.iter().map(Member::label).filter(|name| !names::is_padding(name));
    data.map(names::of_member).collect()
}
