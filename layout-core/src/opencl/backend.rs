//! A device as the back end of a check. It compiles as little of a header's functions as it can.
//!
//! Compiling a large kernel takes seconds, and it may need what this device lacks. Neither says
//! anything about the types.

use super::build_log::{CompileError, errors_in};
use super::compiler::DeviceCompiler;
use super::driver::BuildFailure;
use super::handle::Device;
use super::prepared::Prepared;
use crate::check::report::{Report, TypeReport};
use crate::check::{Backend, Job};
use crate::error::{ErrorKind, Result, error};
use crate::model::layout::{Layout, Rules};
use crate::model::types::{Target, Type};
use crate::probe::{Detail, Found, LayoutProbe, Members, Subject};
use crate::source::{
    Files, Header, Omit, Outline, SourceError, numbered_from_one, refuse_other_languages,
};

/// In the name of a declaration that does not compile, so that a build ends after parsing.
const STOP: &str = "cl_layout_stop";

impl Backend for Device {
    fn target(&self) -> Target {
        Target::OpenCl
    }

    fn blank_report(&self) -> Report {
        Report::new(self.info().to_string(), Vec::new())
    }

    fn compile(&self, header: &Header, job: Job) -> Result<(Vec<TypeReport>, Vec<SourceError>)> {
        let files = Files::read(header, &self.build_options);
        let outline = Outline::of(&files);
        let run = |prepared: &Prepared| {
            let compiler = DeviceCompiler { device: self, unit: &prepared.unit() };
            job(&compiler, &outline).map_err(|error| prepared.explain(error))
        };

        let whole = Prepared::new(header, &self.build_options)?;
        if !files.has_functions() {
            return Ok((run(&whole)?, Vec::new()));
        }

        let reduced = |omit| Prepared::reduced(header, &self.build_options, &files, Some(omit));
        let mut prepared = reduced(Omit::Bodies)?;
        let errors = self.syntax_errors(&whole)?;
        if errors.is_empty() {
            let types = match run(&prepared) {
                // Macros have made something else look like a function.
                Err(error) if error.kind() == ErrorKind::Build => run(&whole),
                types => types,
            };
            return Ok((types?, Vec::new()));
        }

        let in_declarations = self.syntax_errors(&prepared)?;
        if !in_declarations.is_empty() && in_declarations.iter().all(needs_optional_feature) {
            prepared = reduced(Omit::Functions)?;
        }
        let located = |CompileError { place, message }| SourceError {
            message,
            location: place.map(|(file, line)| files.location(&file, line)),
            missing_file: None,
        };
        Ok((run(&prepared)?, errors.into_iter().map(located).collect()))
    }

    fn require_features(&self, layout: &Layout) -> Result<()> {
        self.check_features(layout)
    }

    /// The macros among the device's own options decide what crosses, too.
    fn for_libclang(&self, header: &Header) -> Header {
        let as_built = header.clone().options(&self.build_options);
        match self.info().version_macro() {
            Some(version) => as_built.define("__OPENCL_VERSION__", version.to_string()),
            None => as_built,
        }
    }
}

impl Device {
    /// The layouts that this device gives the declarations of `types` in your own header.
    ///
    /// # Errors
    ///
    /// If the header does not compile, or lacks one of them.
    pub fn measure_header(&self, types: &[Type], header: &Header) -> Result<Vec<Layout>> {
        refuse_other_languages(header, Target::OpenCl)?;
        let files = Files::read(header, &self.build_options);
        let outline = Outline::of(&files);
        let measure = |prepared: Prepared| {
            let mut probe = LayoutProbe::new(
                Target::OpenCl,
                Detail::Kinds { doubles: self.info().has_doubles },
                &outline,
            );
            let mut rules = Rules::default();
            for ty in types {
                probe.add_type(Subject::in_header(
                    &ty.to_string(),
                    rules.layout(ty)?,
                    &outline,
                    Target::OpenCl,
                ));
            }
            probe
                .answer(&DeviceCompiler { device: self, unit: &prepared.unit() })
                .map_err(|error| prepared.explain(error))?;
            probe.found(Members::Expected)
        };
        let found = match measure(Prepared::reduced(
            header,
            &self.build_options,
            &files,
            Some(Omit::Bodies),
        )?) {
            Err(error) if error.kind() == ErrorKind::Build => {
                measure(Prepared::new(header, &self.build_options)?)
            }
            found => found,
        };
        let layout = |(found, ty): (Option<Found>, &Type)| {
            let missing = || error!(Name, "{} has no `{ty}` on {}", header.name(), self.info());
            found
                .map(|found| found.layout)
                .ok_or_else(|| missing().help("check the name, and the macros around it"))
        };
        found?.into_iter().zip(types).map(layout).collect()
    }

    /// Parses the source, and generates no code.
    fn syntax_errors(&self, prepared: &Prepared) -> Result<Vec<CompileError>> {
        let stop = numbered_from_one(STOP, &format!("typedef char {STOP}[-1];"));
        match self.build_after(&prepared.unit(), &stop) {
            Ok(_) => Ok(Vec::new()),
            Err(BuildFailure::Other(error)) => Err(error),
            Err(BuildFailure::Log(log)) => {
                let mut errors = errors_in(&prepared.with_users_paths(&log));
                errors.retain(|error| !error.message.contains(STOP));
                Ok(errors)
            }
        }
    }
}

fn needs_optional_feature(error: &CompileError) -> bool {
    ["half", "double"].iter().any(|ty| error.message.contains(ty))
}
