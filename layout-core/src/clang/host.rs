//! A host's C or C++ file.

use std::sync::Arc;

use super::constants::Constant;
use super::survey::Survey;
use super::unit::Extent;
use super::{Dialect, LibClang, strings};
use crate::error::{Result, error};
use crate::source::passed_macros::{PassedMacro, PassedValue, passed_macros};
use crate::source::{Files, Header};

/// A host's file, as it was when it was read. Clones share it, so one reading serves many checks.
#[derive(Clone, Debug)]
pub struct Host(pub(crate) Arc<Survey>);

impl Host {
    /// With their expressions evaluated.
    pub(crate) fn definitions(&self, libclang: &LibClang) -> &[PassedMacro] {
        self.0.definitions.get_or_init(|| {
            let mut passed = passed_macros(self.0.header.text());
            // A header's options may be for another of its includers.
            for file in Files::read(&self.0.header, "").all.iter().skip(1) {
                let theirs = passed_macros(&file.part.text).into_iter();
                passed.extend(theirs.map(|it| PassedMacro { is_conditional: true, ..it }));
            }

            let expressions = Vec::from_iter(passed.iter().filter_map(|it| match &it.value {
                Some(PassedValue::Expression(expression)) => Some(expression.as_str()),
                _ => None,
            }));
            let mut values = self.0.evaluate(libclang, &expressions).into_iter().flatten();

            for PassedMacro { value, .. } in &mut passed {
                if let Some(PassedValue::Expression(_)) = value {
                    *value = values.next().flatten().map(|it| PassedValue::Text(it.to_literal()));
                }
            }
            passed
        })
    }
}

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
