//! Comparing types with those of a user's header.

use std::collections::HashSet;

use super::{Candidate, CheckOptions, Compared};
use crate::error::Result;
use crate::layout::diff::{Difference, compare};
use crate::layout::{CType, Shape};
use crate::probe::{Detail, Found, LayoutProbe, Members, Subject, member_count};
use crate::report::{Declaration, TypeReport};
use crate::source::Outline;
use crate::types::{Kind, Type, reachable, roots};

pub(crate) struct HeaderCheck<'a> {
    pub outline: &'a Outline,
    pub options: &'a CheckOptions,
    pub has_doubles: bool,
    /// Has the compiler answer all of a probe's questions about the header.
    pub answer: &'a dyn Fn(&mut LayoutProbe) -> Result<()>,
}

impl HeaderCheck<'_> {
    /// `candidates` are those of `types` that the device can take.
    pub fn by_names(&self, types: &[Type], candidates: &[Candidate]) -> Result<Vec<Compared>> {
        let mut probe = self.probe();
        for Candidate { ty, expected, .. } in candidates {
            let name = ty.to_string();
            probe.add_type(Subject::in_header(
                self.options.kernel_name(&name),
                expected.clone(),
                self.outline,
            ));
        }
        (self.answer)(&mut probe)?;
        let wholes = probe.found(Members::All)?;
        let has_more = self.have_more_members(&wholes)?;
        let shared_parts = probe.found(Members::Expected)?;

        let outermost: HashSet<&Type> = roots(types).into_iter().collect();
        let unnamed = named_by_place(types);
        let mut compared = Vec::new();
        for (index, (candidate, found)) in candidates.iter().zip(shared_parts).enumerate() {
            let name = candidate.ty.to_string();
            let is_inner = !outermost.contains(candidate.ty);
            let report = match &wholes[index] {
                Some(whole) => {
                    let mut report = compare_found(candidate, whole, is_inner);
                    report.add_member_count(has_more[index], &whole.layout);
                    report
                }
                None if !is_inner || self.options.required.contains(&name) => {
                    TypeReport::missing(&name, self.options.kernel_name(&name), &candidate.expected)
                }
                None if unnamed.contains(candidate.ty) => continue,
                None => TypeReport::only_as_a_member(&name, &candidate.expected),
            };
            compared.push(Compared { position: candidate.position, report, found });
        }
        Ok(compared)
    }

    fn probe(&self) -> LayoutProbe<'_> {
        LayoutProbe::new(Detail::Kinds { doubles: self.has_doubles }, self.outline)
    }

    /// For each type, whether its padding holds members that were not found, if that can be told.
    fn have_more_members(&self, types: &[Option<Found>]) -> Result<Vec<Option<bool>>> {
        let mut answers = vec![Some(false); types.len()];
        let mut probe = self.probe();
        let mut asked = Vec::new();
        for (index, found) in types.iter().enumerate() {
            let Some(found) =
                found.as_ref().filter(|found| member_count::may_hide_members(&found.layout))
            else {
                continue;
            };
            answers[index] = None;
            if let Some(expression) = member_count::has_more_members(found) {
                probe.add_expression(expression);
                asked.push(index);
            }
        }
        (self.answer)(&mut probe)?;
        for (index, value) in asked.into_iter().zip(probe.values()) {
            answers[index] = value.map(|value| value != 0);
        }
        Ok(answers)
    }
}

fn compare_found(candidate: &Candidate, found: &Found, is_inner: bool) -> TypeReport {
    let mut comparisons = compare(&candidate.expected, &found.layout);
    // C cannot choose an enum's width, so kernels hold a small one in a `uchar`. Those members are
    // compared in their own types.
    let is_only_constants = is_inner
        && matches!(candidate.expected.shape(), Shape::Enum(..))
        && found.layout.origin().c_type == Some(CType::Enum);
    for root in comparisons.iter_mut().filter(|_| is_only_constants) {
        root.differences
            .retain(|difference| !matches!(difference, Difference::Kind | Difference::Size));
    }
    TypeReport::compared(
        &candidate.ty.to_string(),
        &candidate.expected,
        &comparisons,
        Declaration::Users,
    )
}

/// The types that have no name of their own: complex numbers, and those named after their place,
/// such as `Cell_head`. No header is expected to have such a name.
fn named_by_place(types: &[Type]) -> HashSet<&Type> {
    let mut unnamed = HashSet::new();
    for ty in reachable(types) {
        let places: Vec<(&str, &Type)> = match ty.kind() {
            Kind::Record(record) => {
                record.fields.iter().map(|field| (field.label(), &field.ty)).collect()
            }
            Kind::Alias(_, target) => vec![("element", target)],
            _ => Vec::new(),
        };
        for (label, inner) in places {
            let inner = inner.dimensions().0;
            if inner.as_complex().is_some() || inner.name() == Some(&format!("{ty}_{label}")) {
                unnamed.insert(inner);
            }
        }
    }
    unnamed
}
