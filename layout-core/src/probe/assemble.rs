//! From a probe's answers to layouts. Each answer passes through [`Layout::new`], so a driver's
//! nonsense becomes an error here and never reaches a copy.

use std::collections::HashMap;
use std::sync::Arc;

use super::query::Answer;
use super::questions::{Detail, LayoutProbe, Question};
use crate::error::{Result, error};
use crate::layout::{Layout, Member, Shape, overlap};
use crate::types::{Enum, Number, RecordKind, Scalar};

/// A type as the device's compiler has it.
pub(crate) struct Found {
    pub spelling: String,
    pub layout: Layout,
}

impl LayoutProbe {
    /// What was found for each subject, in their order.
    pub fn finish(&self) -> Result<Vec<Option<Found>>> {
        let mut assembler = Assembler { probe: self, done: HashMap::new() };
        let found = |&root: &usize| {
            let question = &self.questions[root];
            let layout = assembler.layout(root).map_err(|cause| {
                error!(Driver, "the device's layout of `{}` cannot be used: {}", question.expected, cause.message())
                    .help("check the declaration's size; else update the driver, or choose another device")
            })?;
            Ok(layout.map(|layout| Found { spelling: question.spelling().to_owned(), layout }))
        };
        self.roots.iter().map(found).collect()
    }
}

struct Assembler<'a> {
    probe: &'a LayoutProbe,
    done: HashMap<usize, Layout>,
}

impl Assembler<'_> {
    fn layout(&mut self, index: usize) -> Result<Option<Layout>> {
        let question = &self.probe.questions[index];
        let Some(answer) = question.answer() else { return Ok(None) };
        if let Some(twin) = question.twin {
            return self.layout(twin);
        }
        if !self.done.contains_key(&index) {
            let layout = Layout::new(self.shape(question, answer)?, answer.size, answer.align)?;
            self.done.insert(index, layout);
        }
        Ok(self.done.get(&index).cloned())
    }

    fn shape(&mut self, question: &Question, answer: Answer) -> Result<Shape> {
        let is_ours = self.probe.detail == Detail::Places;
        let (expected, order) = (&question.expected, self.probe.byte_order);
        let element = question.element.filter(|&index| {
            is_ours || self.probe.questions[index].answer().is_some_and(|answer| answer.is_element)
        });
        let element = element.map(|index| self.layout(index)).transpose()?.flatten();
        Ok(match (expected.shape(), element) {
            (Shape::Number(number), _)
                if is_ours
                    && (number.scalar().is_pointer_sized() || answer.size == number.size()) =>
            {
                Shape::Number(number.with_order(order))
            }
            (Shape::Number(number), _) if is_ours => {
                return Err(error!(Driver, "`{number}` is {} bytes", answer.size));
            }
            (Shape::Enum(number, definition), _) if is_ours => {
                Shape::Enum(number.with_order(order), definition.clone())
            }
            (Shape::Array(_, len), Some(element)) if is_ours => Shape::Array(element, *len),
            (_, Some(element)) if element.size() > 0 => {
                Shape::Array(element.clone(), answer.size / element.size())
            }
            _ if answer.is_enum || answer.number.is_some() => self.number(
                expected,
                answer.number.unwrap_or(Number::from(Scalar::UInt).with_order(order)),
                answer.is_enum,
            ),
            (Shape::Record(..), _) => self.record(expected, &mut question.members.iter())?,
            _ => Shape::Opaque,
        })
    }

    fn number(&self, expected: &Layout, found: Number, is_enum: bool) -> Shape {
        match (expected.shape(), self.probe.constants.get(&expected.identity())) {
            (Shape::Enum(_, definition), Some(questions)) => {
                let value = |((name, _), &index): (&(String, i128), &usize)| {
                    Some((name.clone(), self.probe.questions[index].answer()?.constant()))
                };
                let values = definition.values.iter().zip(questions).filter_map(value).collect();
                Shape::Enum(found, Arc::new(Enum::new(found.to_string(), found, values)))
            }
            _ if is_enum => Shape::Enum(found, Arc::new(Enum::new("enum", found, Vec::new()))),
            _ => Shape::Number(found),
        }
    }

    /// The members have offsets from the nearest named record. `questions` has one for each name.
    fn record(
        &mut self,
        expected: &Layout,
        questions: &mut std::slice::Iter<usize>,
    ) -> Result<Shape> {
        let mut members = Vec::new();
        for member in expected.members() {
            if member.name.is_none() {
                members.extend(self.anonymous(&member.layout, questions)?);
            } else if let Some(&index) = questions.next() {
                let question = &self.probe.questions[index];
                let found = self.layout(index)?.zip(question.answer());
                let c_name = Some(question.spelling().to_owned());
                members.extend(found.map(|(layout, answer)| Member {
                    name: member.name.clone(),
                    c_name,
                    offset: answer.offset,
                    layout,
                }));
            }
        }
        let kind = match expected.shape() {
            Shape::Record(_, kind, _)
                if self.probe.detail == Detail::Places || overlap(&members).is_none() =>
            {
                *kind
            }
            _ => RecordKind::Union,
        };
        Ok(Shape::Record(expected.to_string(), kind, members))
    }

    /// C cannot name an anonymous member, so it is taken to span just its own members.
    fn anonymous(
        &mut self,
        expected: &Layout,
        questions: &mut std::slice::Iter<usize>,
    ) -> Result<Option<Member>> {
        let Shape::Record(name, kind, mut members) = self.record(expected, questions)? else {
            return Ok(None);
        };
        let Some(start) = members.iter().map(|member| member.offset).min() else { return Ok(None) };
        members.iter_mut().for_each(|member| member.offset -= start);
        let size = members.iter().map(Member::end).max().unwrap_or(0);
        Ok(Some(Member::new(
            None,
            start,
            Layout::new(Shape::Record(name, kind, members), size, 1)?,
        )))
    }
}
