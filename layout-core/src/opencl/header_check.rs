//! Checking against a user's header, with as little of its functions as the compiler will take.
//!
//! Compiling a large kernel takes seconds, and it may need what this device lacks. Neither says
//! anything about the types.

use super::build_log::{CompileError, errors_in};
use super::driver::BuildFailure;
use super::handle::Device;
use super::prepared::Prepared;
use crate::check::report::{Finding, FindingKind, Report, Rule};
use crate::check::{Compared, HeaderCheck};
use crate::error::{ErrorKind, Result, error};
use crate::model::layout::{Layout, Rules};
use crate::model::types::{Target, Type};
use crate::probe::{Detail, Found, LayoutProbe, Members, Subject};
use crate::source::{Files, Header, Omit, Outline, numbered_from_one, refuse_other_languages};
use crate::text::emit::Padding;

/// In the name of a declaration that does not compile, so that a build ends after parsing.
const STOP: &str = "cl_layout_stop";

impl Device {
    /// Has `compare` ask about `header`, and then sends data through what it found.
    pub(super) fn check_header(
        &self,
        header: &Header,
        compare: impl Fn(&HeaderCheck) -> Result<Vec<Compared>>,
    ) -> Result<Report> {
        refuse_other_languages(header, Target::OpenCl)?;
        let files = Files::read(header, &self.build_options);
        let outline = Outline::of(&files);
        let check = |prepared: &Prepared| {
            let unit = prepared.unit();
            let check = HeaderCheck {
                target: Target::OpenCl,
                outline: &outline,
                options: &self.checks,
                has_doubles: self.info().has_doubles,
                answer: &|probe| self.answer(&unit, probe),
            };
            compare(&check)
                .and_then(|compared| self.finish_report(&unit, compared, Padding::Minimal))
                .map_err(|error| prepared.explain(error))
        };
        let whole = Prepared::new(header, &self.build_options)?;
        if !files.has_functions() {
            return check(&whole);
        }
        let reduced = |omit| Prepared::reduced(header, &self.build_options, &files, Some(omit));
        let mut prepared = reduced(Omit::Bodies)?;
        let errors = self.syntax_errors(&whole)?;
        let Some(first) = errors.first() else {
            return match check(&prepared) {
                // Macros have made something else look like a function.
                Err(error) if error.kind() == ErrorKind::Build => check(&whole),
                result => result,
            };
        };
        let in_declarations = self.syntax_errors(&prepared)?;
        if !in_declarations.is_empty() && in_declarations.iter().all(needs_optional_feature) {
            prepared = reduced(Omit::Functions)?;
        }
        let mut report = check(&prepared)?;
        let more = match errors.len() - 1 {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        let warning = Finding::new(
            FindingKind::Source,
            "",
            "functions that compile on this device",
            format!("an error, so the types were checked without them: {}{more}", first.message),
            "pass the options that your own build uses, or check on a device that the kernels are for",
        );
        let location = first.place.as_ref().map(|(file, line)| files.location(file, *line));
        let message = format!(
            "a function does not compile, so the types were checked without them: {}{more}",
            first.message
        );
        report.warnings.push(warning.said(message).under(Rule::SourceError).at(location.as_ref()));
        Ok(report)
    }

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
            self.answer(&prepared.unit(), &mut probe).map_err(|error| prepared.explain(error))?;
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
