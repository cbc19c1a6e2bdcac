//! From a probe's answers to layouts. Each answer passes through [`Layout::new`], so a driver's
//! nonsense becomes an error here and never reaches a copy.

use std::collections::HashMap;
use std::sync::Arc;

use super::constants::Constants;
use super::layout_probe::{LayoutProbe, sketched_record};
use super::question::{Answer, Class, Detail, Question};
use crate::error::{Result, error};
use crate::model::layout::{CType, Language, Layout, Member, Origin, Reading, Shape, overlap};
use crate::model::types::{Enum, Number, RecordKind, Scalar, Target};

/// A type as the device's compiler has it.
#[derive(Clone)]
pub(crate) struct Found {
    pub spelling: String,
    pub layout: Layout,
}

/// Which members the layouts get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Members {
    Expected,
    /// Also those that only the header has.
    All,
}

impl LayoutProbe<'_> {
    /// What was found for each type, in their order.
    pub fn found(&self, members: Members) -> Result<Vec<Option<Found>>> {
        let mut assembler = Assembler { probe: self, members, done: HashMap::new() };
        let found = |&root: &usize| {
            let spelling = self.questions[root].spelling().to_owned();
            let layout = assembler.layout(root).map_err(|cause| {
                error!(Driver, "the device's layout of `{spelling}` cannot be used: {}", cause.message())
                    .help("check the declaration's size; else update the driver, or choose another device")
            })?;
            let Question { expected, sketch, .. } = &self.questions[root];
            let location = match expected.as_ref().filter(|expected| is_kernels_own(expected)) {
                Some(own) => own.origin().location.clone(),
                None => sketch.as_ref().and_then(|sketch| sketch.location.clone()),
            };
            let located =
                |layout: Layout| layout.with_origin(Origin { location, ..layout.origin().clone() });
            Ok(layout.map(|layout| Found { spelling, layout: located(layout) }))
        };
        self.roots.iter().map(found).collect()
    }
}

fn is_kernels_own(expected: &Layout) -> bool {
    expected.origin().language == Language::Kernel
}

fn is_known_whole(question: &Question) -> bool {
    sketched_record(question.sketch.as_ref()).is_some_and(|sketch| sketch.is_complete)
}

struct Assembler<'a> {
    probe: &'a LayoutProbe<'a>,
    members: Members,
    done: HashMap<usize, Layout>,
}

impl Assembler<'_> {
    fn layout(&mut self, index: usize) -> Result<Option<Layout>> {
        let question = &self.probe.questions[index];
        let Some(answer) = question.answer() else { return Ok(None) };
        if let Some(first_use) = question.first_use {
            return self.layout(first_use);
        }
        if !self.done.contains_key(&index) {
            let (shape, c_type) = match (&question.expected, self.probe.detail) {
                (Some(expected), Detail::Places) => {
                    (self.declared_shape(question, expected, answer)?, None)
                }
                _ => self.found_shape(question, answer)?,
            };
            let is_partial = self.probe.detail != Detail::Places
                && match shape {
                    Shape::Record(..) => !is_known_whole(question),
                    Shape::Enum(..) => question
                        .constants
                        .is_none_or(|index| !self.probe.constants[index].0.are_all()),
                    _ => false,
                };
            let origin =
                Origin { target: self.probe.target, c_type, is_partial, ..Origin::default() };
            self.done.insert(
                index,
                Layout::new(shape, answer.size(), answer.align())?.with_origin(origin),
            );
        }
        Ok(self.done.get(&index).cloned())
    }

    /// The shape of something that we declared ourselves.
    fn declared_shape(
        &mut self,
        question: &Question,
        expected: &Layout,
        answer: Answer,
    ) -> Result<Shape> {
        let order = self.probe.byte_order;
        let element = question.element.map(|index| self.layout(index)).transpose()?.flatten();
        Ok(match (expected.shape(), element) {
            (Shape::Number(number), _)
                if number.scalar().is_pointer_sized() || answer.size() == number.size() =>
            {
                Shape::Number(number.with_order(order))
            }
            (Shape::Number(number), _) => {
                return Err(error!(Driver, "`{number}` is {} bytes", answer.size()));
            }
            (Shape::Enum(number, definition), _) => {
                Shape::Enum(number.with_order(order), definition.clone())
            }
            (Shape::Array(_, len), Some(element)) => Shape::Array(element, *len),
            (Shape::Record(..), _) => self.record(question)?,
            _ => Shape::Opaque,
        })
    }

    /// The shape of something in a user's source.
    fn found_shape(
        &mut self,
        question: &Question,
        answer: Answer,
    ) -> Result<(Shape, Option<CType>)> {
        let answer_of = |index: usize| self.probe.questions[index].answer();
        if question.is_unsized {
            return Ok((Shape::Opaque, Some(CType::FlexibleArray)));
        }
        if let Some(number) = answer.number {
            return Ok((
                self.number(question, number, answer.is_enum),
                answer
                    .is_enum
                    .then_some(CType::Enum)
                    .or(answer.is_bfloat.then_some(CType::Bfloat16)),
            ));
        }
        let element = question
            .element
            .filter(|&index| answer_of(index).is_some_and(|answer| answer.is_element));
        let element = element.map(|index| self.layout(index)).transpose()?.flatten();
        if let Some(element) = element.filter(|element| element.size() > 0) {
            let len = answer.size() / element.size();
            return Ok((Shape::Array(element, len), None));
        }
        let has_members = question
            .members
            .iter()
            .chain(&question.extras)
            .any(|&index| answer_of(index).is_some());
        let class = question.class.and_then(answer_of).map_or(Class::Unknown, Answer::class);
        let other = |name: &str| (Shape::Opaque, Some(CType::Other(name.to_owned())));
        Ok(match class {
            _ if has_members => (self.record(question)?, None),
            Class::Struct | Class::Union | Class::Unknown if !question.members.is_empty() => {
                (self.record(question)?, None)
            }
            // C++ has structs without members.
            Class::Struct if self.probe.target == Target::Cuda && is_known_whole(question) => {
                (self.record(question)?, None)
            }
            Class::Atomic(number) => (self.number(question, number, false), Some(CType::Atomic)),
            // OpenCL reserves it for 128 bits, but some compilers have C's 64.
            Class::LongLong { is_signed } => match Scalar::integer(answer.size(), is_signed) {
                Some(scalar) => (
                    self.number(
                        question,
                        Number::from(scalar).with_order(self.probe.byte_order),
                        false,
                    ),
                    None,
                ),
                None => other(if is_signed { "long long" } else { "unsigned long long" }),
            },
            Class::Pointer => (Shape::Opaque, Some(CType::Pointer)),
            Class::Struct => other("struct"),
            Class::Union => other("union"),
            Class::Unknown => (Shape::Opaque, None),
        })
    }

    /// For an expected enum, with the constants that the source has for it.
    fn number(&self, question: &Question, found: Number, is_enum: bool) -> Shape {
        let expected = question.expected.as_ref().map(Layout::shape);
        let (Some(Shape::Enum(_, definition)), Some(index)) = (expected, question.constants) else {
            return match is_enum {
                true => Shape::Enum(found, Arc::new(Enum::new("enum", found, Vec::new()))),
                false => Shape::Number(found),
            };
        };

        let (constants, questions) = &self.probe.constants[index];
        let values = Vec::from_iter(
            questions
                .iter()
                .map(|&index| self.probe.questions[index].answer().map(Answer::constant)),
        );
        let name = match constants {
            Constants::Own => definition.name.clone(),
            _ => found.to_string(),
        };
        Shape::Enum(found, Arc::new(Enum::new(name, found, constants.found(definition, &values))))
    }

    fn record(&mut self, question: &Question) -> Result<Shape> {
        let expected = question.expected.as_ref().filter(|_| !question.members.is_empty());
        let mut members = match expected {
            Some(expected) => self.expected_members(expected, &mut question.members.iter())?,
            None => Vec::new(),
        };
        let extras = if self.members == Members::All { &question.extras[..] } else { &[] };
        for &index in extras {
            let name =
                self.probe.questions[index].sketch.as_ref().map(|sketch| sketch.name.clone());
            members.extend(self.member(index, name)?);
        }
        Ok(self.record_of(expected, members))
    }

    fn record_of(&self, expected: Option<&Layout>, members: Vec<Member>) -> Shape {
        let (name, kind) = match expected.map(Layout::shape) {
            Some(Shape::Record(name, kind, _)) => (name.as_str(), *kind),
            _ => ("struct", RecordKind::Struct),
        };
        let is_union = self.probe.detail != Detail::Places && overlap(&members).is_some();
        Shape::Record(name.to_owned(), if is_union { RecordKind::Union } else { kind }, members)
    }

    /// The members have offsets from the nearest named record. `questions` has one for each name.
    fn expected_members(
        &mut self,
        expected: &Layout,
        questions: &mut std::slice::Iter<usize>,
    ) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for member in expected.members() {
            if member.name.is_none() {
                members.extend(self.anonymous(&member.layout, questions)?);
            } else if let Some(&index) = questions.next() {
                let mut found = self.member(index, member.name.clone())?;
                // libclang knows which branch of an `#if` declares it, and the text does not.
                if let Some(found) = found.as_mut().filter(|_| is_kernels_own(expected)) {
                    found.location.clone_from(&member.location);
                    if member.reading != Reading::Unknown {
                        found.reading = member.reading;
                    }
                }
                // No probe can take the address of a bit-field or a reference.
                let is_unmeasurable = is_kernels_own(expected)
                    && matches!(member.layout.shape(), Shape::Opaque)
                    && self.probe.target == Target::Cuda;
                members.extend(found.or_else(|| {
                    is_unmeasurable.then(|| Member { c_name: None, ..member.clone() })
                }));
            }
        }
        Ok(members)
    }

    fn member(&mut self, index: usize, name: Option<String>) -> Result<Option<Member>> {
        let question = &self.probe.questions[index];
        let record = question
            .parent()
            .and_then(|parent| sketched_record(self.probe.questions[parent].sketch.as_ref()));
        let name_in_text = question.sketch.as_ref().map(|sketch| &sketch.name).or(name.as_ref());
        let reading =
            self.probe.outline.reading(record.as_deref(), name_in_text.map_or("", String::as_str));

        Ok(self.layout(index)?.zip(question.answer()).map(|(layout, answer)| Member {
            name,
            c_name: Some(question.spelling().to_owned()),
            location: question.sketch.as_ref().and_then(|sketch| sketch.location.clone()),
            offset: answer.offset(),
            layout,
            reading,
        }))
    }

    /// C cannot name an anonymous member, so it is taken to span just its own members.
    fn anonymous(
        &mut self,
        expected: &Layout,
        questions: &mut std::slice::Iter<usize>,
    ) -> Result<Option<Member>> {
        let mut members = self.expected_members(expected, questions)?;
        let Some(start) = members.iter().map(|member| member.offset).min() else { return Ok(None) };
        members.iter_mut().for_each(|member| member.offset -= start);
        let size = members.iter().map(Member::end).max().unwrap_or(0);
        let layout = Layout::new(self.record_of(Some(expected), members), size, 1)?;
        Ok(Some(Member::new(None, start, layout)))
    }
}
