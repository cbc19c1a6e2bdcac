//! Comparing types with those of a user's header.

use super::{Candidate, CheckOptions, Compare, Compared, Role};
use crate::check::names::{Difference, compare};
use crate::check::report::{Declaration, TypeReport};
use crate::error::Result;
use crate::model::layout::{CType, Layout, Shape};
use crate::model::types::Target;
use crate::probe::{Detail, Found, LayoutProbe, Members, Subject, member_count};
use crate::source::Outline;

pub(crate) struct HeaderCheck<'a> {
    pub target: Target,
    pub outline: &'a Outline,
    pub options: &'a CheckOptions,
    pub has_doubles: bool,
    /// Has the compiler answer all of a probe's questions about the header.
    pub answer: &'a dyn Fn(&mut LayoutProbe) -> Result<()>,
}

impl HeaderCheck<'_> {
    pub fn compare(&self, candidates: &[Candidate]) -> Result<Vec<Compared>> {
        let mut probe = self.probe();
        for candidate in candidates {
            let expected = candidate.predicted.as_ref().unwrap_or(&candidate.host);
            let subject = Subject::in_header(
                &candidate.kernel_name,
                expected.clone(),
                self.outline,
                self.target,
            );
            probe.add_type(Subject { sketch: candidate.sketch.clone(), ..subject });
        }
        (self.answer)(&mut probe)?;
        let wholes = probe.found(Members::All)?;
        let has_more = self.have_more_members(candidates, &wholes)?;
        let shared_parts = probe.found(Members::Expected)?;

        let mut compared = Vec::new();
        for (index, (candidate, shared)) in candidates.iter().zip(shared_parts).enumerate() {
            let Candidate { name, host, role, .. } = candidate;
            let report = match &wholes[index] {
                Some(whole) => {
                    let mut report = compare_found(candidate, &whole.layout);
                    report.add_member_count(has_more[index], &whole.layout, self.target);
                    report
                }
                None if *role == Role::Outermost || self.options.required.contains(name) => {
                    TypeReport::missing(name, &candidate.kernel_name, host)
                }
                None if *role == Role::Unnamed => continue,
                None => TypeReport::only_as_a_member(name, host),
            };
            let found =
                if candidate.compare == Compare::Bytes { wholes[index].clone() } else { shared };
            compared.push(Compared { position: candidate.position, report, found });
        }
        Ok(compared)
    }

    fn probe(&self) -> LayoutProbe<'_> {
        LayoutProbe::new(self.target, Detail::Kinds { doubles: self.has_doubles }, self.outline)
    }

    /// For each type, whether its padding holds members that were not found, if that can be told.
    fn have_more_members(
        &self,
        candidates: &[Candidate],
        types: &[Option<Found>],
    ) -> Result<Vec<Option<bool>>> {
        let mut answers = vec![Some(false); types.len()];
        let mut probe = self.probe();
        let mut asked = Vec::new();
        // libclang has named every member of a predicted type. In C++, a name may not be enough.
        let is_open =
            |index: usize| candidates[index].predicted.is_none() || self.target == Target::Cuda;
        for (index, found) in types.iter().enumerate().filter(|(index, _)| is_open(*index)) {
            let Some(found) =
                found.as_ref().filter(|found| member_count::may_hide_members(&found.layout))
            else {
                continue;
            };
            answers[index] = None;
            // C++ counts nothing by an initialiser.
            if self.target == Target::OpenCl
                && let Some(expression) = member_count::has_more_members(found)
            {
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

fn compare_found(
    Candidate { name, host, role, compare: how, .. }: &Candidate,
    found: &Layout,
) -> TypeReport {
    // C cannot choose an enum's width, so kernels hold a small one in a `uchar`. Those members are
    // compared in their own types.
    let is_only_constants = *role != Role::Outermost
        && matches!(host.shape(), Shape::Enum(..))
        && found.origin().c_type == Some(CType::Enum);
    if *how == Compare::Bytes && !is_only_constants {
        return TypeReport::by_bytes(name, host, found);
    }
    let mut comparisons = compare(host, found);
    for root in comparisons.iter_mut().filter(|_| is_only_constants) {
        root.differences
            .retain(|difference| !matches!(difference, Difference::Kind | Difference::Size));
    }
    TypeReport::compared(name, host, &comparisons, Declaration::Users)
}
