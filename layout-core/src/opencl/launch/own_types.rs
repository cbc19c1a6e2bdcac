//! Holding an argument against a type that the program's own source declares.

use super::built::{Built, Checked, Measured};
use crate::check::names::{Comparison, Difference, compare};
use crate::check::report::{Declaration, Finding, FindingKind, TypeReport};
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::layout::{CType, Layout, Shape};
use crate::model::types::{Scalar, c_name};
use crate::probe::{is_found_by_short_name, member_count};

impl Built {
    /// Fails if the source's own type `name` can be shown to misread `layout`.
    pub fn check_own_type(&self, name: &str, layout: &Layout) -> Result<Checked> {
        let Some(Measured { shared, whole }) = self.measure(name, layout)? else {
            return Ok(Checked::Partly);
        };
        let mut is_full = self.text.is_complete();
        let mut comparisons = compare(layout, &shared);
        for part in &mut comparisons {
            is_full &= self.keep_certain_constants(part) == Checked::Fully;
        }
        let own_name = layout.to_string();
        let mut findings =
            TypeReport::compared(&own_name, layout, &comparisons, Declaration::Users).findings;
        let mut warnings = TypeReport::by_names(&own_name, layout, &whole).warnings;
        warnings.retain(|warning| warning.kind == FindingKind::Extra);
        if member_count::may_hide_members(&whole) {
            let fix = "check it with `Device::verify_header`, which counts them";
            let warning = Finding::new(FindingKind::NotCompared, name, "all members", "some", fix);
            warnings.push(warning.said("macros declare its members, so its padding may hold more"));
        }
        let is_missing = |finding: &Finding| finding.kind == FindingKind::Missing;
        // In a type of the right name, members may have other names over the same bytes.
        if c_name::global(&own_name) == without_tag(name) && findings.iter().any(is_missing) {
            findings.retain(|finding| !is_missing(finding));
            if findings.is_empty() {
                let report = TypeReport::by_bytes(&own_name, layout, &whole);
                is_full &= !member_count::may_hide_members(&whole)
                    && report
                        .warnings
                        .iter()
                        .all(|warning| warning.kind != FindingKind::NotCompared);
                findings = report.findings;
                warnings = report.warnings;
            }
        }
        if findings.is_empty() {
            let warning =
                warnings.into_iter().next().map(|first| Checked::FullyButFor(first.into()));
            return Ok(if is_full { warning.unwrap_or(Checked::Fully) } else { Checked::Partly });
        }
        let findings = Vec::from_iter(findings.iter().map(ToString::to_string)).join("; ");
        Err(error!(Argument, "`{layout}` was given, but the source's `{name}` differs: {findings}")
            .help("pass the type that the kernel takes, or make the two declarations agree"))
    }

    /// Whether an argument for the type `name` could be checked.
    pub fn finds_type(&self, name: &str) -> bool {
        if let Some(known) = lock(&self.found_types).get(name) {
            return *known;
        }
        let Ok(found) = self.own_layout(name, None) else { return false };
        let is_found = found.is_some() && self.text.is_complete();
        *lock(&self.found_types).entry(name.to_owned()).or_insert(is_found)
    }

    /// With the members that the source's text shows, and those that `like` has.
    pub fn own_layout(&self, name: &str, like: Option<&Layout>) -> Result<Option<Layout>> {
        let any = Layout::predicted(&Scalar::UChar.into())?;
        Ok(self.measure(name, like.unwrap_or(&any))?.map(|measured| measured.whole))
    }

    /// Drops the differences in an enum's constants that do not show a drift.
    fn keep_certain_constants(&self, part: &mut Comparison) -> Checked {
        let Shape::Enum(_, definition) = part.expected.1.dimensions().0.shape() else {
            return Checked::Fully;
        };
        let is_missing =
            |difference: &Difference| matches!(difference, Difference::MissingConstant(..));
        let missing = part.differences.iter().filter(|difference| is_missing(difference)).count();
        let are_most_found = 2 * missing < definition.values.len();
        let is_c_enum = |(_, found): &(usize, Layout)| {
            found.dimensions().0.origin().c_type == Some(CType::Enum)
        };
        let mut checked = Checked::Fully;
        part.differences.retain(|difference| match difference {
            // A lone `MAX` need have nothing to do with `Op::Max`.
            Difference::Constant(name, ..)
                if !are_most_found
                    && is_found_by_short_name(name, definition, self.text.outline()) =>
            {
                checked = Checked::Partly;
                false
            }
            Difference::NoConstants | Difference::MissingConstant(..) => {
                // A constant that the kernel has no name for moves no byte, but its own enum may
                // have it under another.
                if part.found.as_ref().is_some_and(is_c_enum) {
                    checked = Checked::Partly;
                }
                false
            }
            _ => true,
        });
        checked
    }
}

/// `Light` for `struct Light`.
pub(super) fn without_tag(name: &str) -> &str {
    name.rsplit(' ').next().unwrap_or(name)
}
