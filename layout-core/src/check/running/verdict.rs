//! One thing that a running program gave to one parameter.

use super::elements::{self, Meeting};
use super::{Gift, WantedAt};
use crate::check::call::{self, Outcome};
use crate::check::fit::{Doubt, Fit};
use crate::check::report::problems::{Gap, LaunchProblem, Problem};
use crate::check::report::{Finding, Grade};
use crate::error::Result;
use crate::model::arguments::{Given, Obstacle, Passing};
use crate::model::call::{Parameter, RestOfArray, Sent, Source};
use crate::model::layout::{Extent, Layout, Shape};
use crate::model::sighting::{Argument, Basis, Direction, HostObject, Sighting};
use crate::model::types::RecordKind;

const HANDLE_SIZE: usize = size_of::<usize>();

pub(super) enum Verdict {
    /// It is a handle or a size, and of the right sort.
    NoData,
    Compared(Vec<Finding>),
}

pub(super) struct Comparison<'a> {
    pub path: &'a str,
    pub parameter: &'a Parameter,
    pub index: usize,
    pub wanted: WantedAt<'a>,
}

impl Verdict {
    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::NoData => &[],
            Self::Compared(findings) => findings,
        }
    }
}

impl Comparison<'_> {
    pub fn of(&self, gift: &Gift) -> Result<Verdict> {
        let Some(passing) = self.parameter.passing else {
            return Ok(Verdict::Compared(self.gap(Gap::Doubt(Doubt::NoParameter))));
        };
        if self.was_replaced(gift)? {
            return Ok(Verdict::NoData);
        }
        // A look that got no answer has not even the call's size.
        if gift.passed.sighting == Sighting::default() {
            return Ok(Verdict::Compared(self.no_type(gift)));
        }

        let size = gift.passed.sighting.size;
        let has_data = gift.objects.iter().any(|(_, it)| !holds_pointer(it) && !it.is_byte());

        // Numbers that were never set may have the bytes of a handle.
        let is_handle = !has_data && gift.objects.iter().any(|(_, it)| holds_pointer(it));
        // `NULL` may be an integer, but is never a float.
        let is_float = gift.objects.iter().any(|(_, layout)| {
            layout.dimensions().0.number().is_some_and(|number| number.scalar().is_float())
        });
        let argument = match gift.passed.argument {
            Argument::Zero if is_float => Argument::Value,
            Argument::Buffer if passing == Passing::Value && !is_handle => Argument::Value,
            argument => argument,
        };

        let findings = match (argument, passing) {
            (Argument::Copy(Direction::Mapped, _), Passing::Buffer) => self.gap(Gap::NeverUnmapped),
            (Argument::Copy(direction, offset), Passing::Buffer) => {
                self.agreed(gift, |_, layout| self.of_copy(layout, size, direction, offset))?
            }
            (Argument::MoreCopies(stride), Passing::Buffer) if self.is_split_by(stride)? => {
                self.gap(Gap::ManyOffsets)
            }
            // That it is no buffer's parameter is said where it was set.
            (Argument::Copy(..) | Argument::MoreCopies(_), _)
            | (Argument::Zero, Passing::Buffer) => {
                return Ok(Verdict::NoData);
            }
            // The layer does not follow these handles, which hold nothing that has a layout.
            (Argument::Value, Passing::Image | Passing::Sampler)
                if size == HANDLE_SIZE && !has_data =>
            {
                return Ok(Verdict::NoData);
            }
            // An extension may have made it.
            (Argument::Value, Passing::Buffer) if is_handle => {
                self.of_call(&sent(Source::Pointer, size), gift)?
            }
            (Argument::Value | Argument::Zero, _) if gift.objects.is_empty() => {
                self.of_call(&sent(Source::Unknown, size), gift)?
            }
            (Argument::Value | Argument::Zero, _) => self
                .agreed(gift, |object, layout| self.of_call(&value(object, layout, size)?, gift))?,
            (Argument::NullPointer, _) => self.of_call(&sent(Source::Null, size), gift)?,
            (Argument::Buffer, _) => {
                self.of_call(&sent(Source::Handle(Given::Buffer), size), gift)?
            }
            (Argument::SharedMemory, _) => {
                self.of_call(&sent(Source::SharedMemory, HANDLE_SIZE), gift)?
            }
        };
        Ok(Verdict::Compared(findings))
    }

    /// Otherwise copies at this stride all meet what the earlier ones have.
    fn is_split_by(&self, stride: u64) -> Result<bool> {
        let Ok(wanted) = (self.wanted)(self.index, None)? else { return Ok(false) };
        let element = wanted.layout.dimensions().0;
        let unit = element.number().map_or(element.size(), |number| number.scalar().size());
        Ok(!stride.is_multiple_of(unit as u64))
    }

    /// A later copy of less than an element only updates a member, and the rest still counts.
    fn was_replaced(&self, gift: &Gift) -> Result<bool> {
        let replaced = gift.passed.replaced;
        Ok(replaced > 0
            && (self.wanted)(self.index, None)?.is_ok_and(|it| it.layout.size() <= replaced))
    }

    /// What holds whichever of its objects is the true one.
    fn agreed(
        &self,
        gift: &Gift,
        compare: impl Fn(&HostObject, &Layout) -> Result<Vec<Finding>>,
    ) -> Result<Vec<Finding>> {
        let grade = |findings: &[Finding]| findings.iter().map(Finding::grade).max();
        let typed = gift.objects.iter().filter(|(_, layout)| !layout.is_byte());
        let has_type = typed.clone().next().is_some();
        let has_declared_type = typed.clone().any(|(object, _)| object.basis == Basis::Declared);
        let has_sure = gift.objects.iter().any(|(object, _)| object.basis != Basis::PossibleCast);

        let mut all = Vec::new();
        for (object, layout) in &gift.objects {
            let findings = compare(object, layout)?;
            let is_misfit_bytes = layout.is_byte() && !findings.is_empty();
            let says_nothing = match object.basis {
                // An array of bytes only holds the other.
                Basis::Declared => is_misfit_bytes && has_type,
                // Of two pointers, either may be the stale one.
                Basis::Pointer => is_misfit_bytes && has_declared_type,
                Basis::PossibleCast => has_sure || !findings.is_empty(),
            };
            if !says_nothing {
                all.push(((object, layout), findings));
            }
        }

        all.sort_by_key(|(_, findings)| grade(findings));
        let (Some((one, mildest)), Some((other, gravest))) = (all.first(), all.last()) else {
            return Ok(self.no_type(gift));
        };
        let is_bytes_beside_a_fit = other.1.is_byte() && mildest.is_empty();
        if grade(mildest) == grade(gravest)
            || grade(gravest) == Some(Grade::Warning)
            || is_bytes_beside_a_fit
        {
            return Ok(mildest.clone());
        }
        Ok(self.gap(Gap::TwoTypes([one, other].map(|(object, layout)| (&*object.name, *layout)))))
    }

    fn of_call(&self, sent: &Sent, gift: &Gift) -> Result<Vec<Finding>> {
        let host = match &sent.source {
            Source::Data { layout, .. } => Some(layout),
            _ => None,
        };
        let wanted = match self.parameter.passing {
            Some(Passing::Value) => {
                match (self.wanted)(self.index, host.map(|host| host.dimensions().0))? {
                    Ok(wanted) => Some(wanted),
                    Err(doubt) => return Ok(self.gap(Gap::Doubt(doubt))),
                }
            }
            _ => None,
        };

        let layout = wanted.as_ref().map(|wanted| wanted.layout.clone());
        let parameter = Parameter { layout, ..self.parameter.clone() };
        Ok(match (call::compare(sent, &parameter, &|_, _| true), host.zip(wanted)) {
            (Outcome::Fits, Some((host, wanted))) => {
                self.misfits(host, &Fit::of_type(host, &wanted), None)
            }
            (Outcome::Fits, None) => Vec::new(),
            (Outcome::Wrong(problem), _) => vec![problem.of(self.path)],
            (Outcome::Open(Obstacle::UnknownType), _) if gift.objects.is_empty() => {
                self.no_type(gift)
            }
            (Outcome::Open(obstacle), _) => self.gap(Gap::Obstacle(obstacle)),
        })
    }

    fn of_copy(
        &self,
        host: &Layout,
        size: usize,
        direction: Direction,
        offset: i64,
    ) -> Result<Vec<Finding>> {
        let wanted = match (self.wanted)(self.index, Some(host.dimensions().0))? {
            Ok(wanted) => wanted,
            Err(doubt) => return Ok(self.gap(Gap::Doubt(doubt))),
        };

        Ok(match elements::compare(host, size, offset, &wanted)? {
            Meeting::Compared(fit) => self.misfits(host, &fit, Some(direction)),
            Meeting::RawBytes => {
                let takes = &self.parameter.type_name;
                vec![LaunchProblem::RawBytes { direction, sent: host, takes }.of(self.path)]
            }
            Meeting::Open(gap) => self.gap(gap),
        })
    }

    /// Each member of a struct has its own findings, so that accepting one hides no other.
    fn misfits(&self, sent: &Layout, fit: &Fit, direction: Option<Direction>) -> Vec<Finding> {
        let Fit::Differs(_, wanted, report) = fit else { return Vec::new() };

        let mut causes = Vec::from_iter(report.findings.iter().chain(&report.warnings));
        if !matches!(wanted.layout.shape(), Shape::Record(..)) && !report.findings.is_empty() {
            let by_size = report.findings.last().filter(|_| sent.size() != wanted.layout.size());
            causes = Vec::from_iter(by_size.or(fit.cause()));
        }

        let takes = &self.parameter.type_name;
        Vec::from_iter(causes.into_iter().map(|cause| {
            let member = cause.path.strip_prefix(&wanted.name).unwrap_or_default();
            let problem =
                LaunchProblem::Misfit { direction, sent, takes, wanted: &wanted.layout, cause };
            Finding {
                location: cause.location.clone(),
                ..problem.of(&format!("{}{member}", self.path))
            }
        }))
    }

    fn no_type(&self, gift: &Gift) -> Vec<Finding> {
        self.gap(if gift.passed.sighting.line.is_some() {
            Gap::NoType
        } else {
            Gap::NoDebugInformation
        })
    }

    fn gap(&self, gap: Gap) -> Vec<Finding> {
        vec![LaunchProblem::NotCompared { gap, takes: &self.parameter.type_name }.of(self.path)]
    }
}

/// A pointer, a class around one such as `cl::Image2D`, or a union with one.
fn holds_pointer(layout: &Layout) -> bool {
    let mut inner = layout;
    while let [only] = inner.members() {
        inner = &only.layout;
    }

    let is_union = matches!(inner.shape(), Shape::Record(_, RecordKind::Union, _));
    inner.is_pointer() || (is_union && inner.members().iter().any(|it| it.layout.is_pointer()))
}

fn sent(source: Source, size: usize) -> Sent {
    Sent {
        size: Some(size),
        source,
        may_be_null: false,
        handle_size: HANDLE_SIZE,
        rest_of_array: None,
        image_type: None,
        in_launch: None,
    }
}

/// A call that sends `size` bytes from `object`.
fn value(object: &HostObject, layout: &Layout, size: usize) -> Result<Sent> {
    let name = object.name.clone();
    let count =
        size.checked_div(layout.size()).filter(|count| *count > 1 && count * layout.size() == size);

    let source = match (object.extent, count) {
        _ if layout.is_pointer() => Source::Pointer,
        (Extent::Element(_), Some(count)) => {
            Source::Data { layout: Layout::array(layout.clone(), count)?, variable: None }
        }
        _ => Source::Data { layout: layout.clone(), variable: Some(name.clone()) },
    };
    let rest_of_array = match object.extent {
        Extent::Element(Some(bytes)) => Some(RestOfArray { start: name, bytes }),
        _ => None,
    };
    Ok(Sent { rest_of_array, ..sent(source, size) })
}
