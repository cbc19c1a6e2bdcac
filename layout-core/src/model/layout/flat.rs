//! A host's layout as plain data, for a worker process. Shared nodes stay shared.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{CType, Language, Layout, Member, Origin, Shape};
use crate::model::types::{Enum, Number, RecordKind, Scalar};

/// Each node comes after its parts.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FlatLayout(Vec<Node>);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Node {
    shape: FlatShape,
    size: usize,
    align: usize,
    language: Language,
    c_type: Option<CType>,
    is_partial: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum FlatShape {
    Number(String),
    Enum { repr: String, name: String, values: Vec<(String, i128)> },
    Array { element: usize, len: usize },
    Record { name: String, is_union: bool, members: Vec<FlatMember> },
    Opaque,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct FlatMember {
    name: Option<String>,
    offset: usize,
    node: usize,
}

impl FlatLayout {
    pub fn of(layout: &Layout) -> Self {
        let mut flat = Self::default();
        flat.add(layout, &mut HashMap::new());
        flat
    }

    fn add(&mut self, layout: &Layout, positions: &mut HashMap<usize, usize>) -> usize {
        if let Some(known) = positions.get(&layout.identity()) {
            return *known;
        }

        let shape = match layout.shape() {
            Shape::Number(number) => FlatShape::Number(number.to_string()),
            Shape::Enum(repr, it) => FlatShape::Enum {
                repr: repr.to_string(),
                name: it.name.clone(),
                values: it.values.clone(),
            },
            Shape::Array(element, len) => {
                FlatShape::Array { element: self.add(element, positions), len: *len }
            }
            Shape::Record(name, kind, members) => FlatShape::Record {
                name: name.clone(),
                is_union: *kind == RecordKind::Union,
                members: Vec::from_iter(members.iter().map(|member| FlatMember {
                    name: member.name.clone(),
                    offset: member.offset,
                    node: self.add(&member.layout, positions),
                })),
            },
            Shape::Opaque => FlatShape::Opaque,
        };

        let Origin { language, c_type, is_partial, .. } = layout.origin().clone();
        let (size, align) = (layout.size(), layout.align());
        positions.insert(layout.identity(), self.0.len());
        self.0.push(Node { shape, size, align, language, c_type, is_partial });
        self.0.len() - 1
    }

    /// `None` unless it came from [`of`](Self::of).
    pub fn restored(&self) -> Option<Layout> {
        let mut done: Vec<Layout> = Vec::new();

        for Node { shape, size, align, language, c_type, is_partial } in self.0.iter().cloned() {
            let shape = match shape {
                FlatShape::Number(name) => Shape::Number(number(&name)?),
                FlatShape::Enum { repr, name, values } => {
                    let repr = number(&repr)?;
                    Shape::Enum(repr, Arc::new(Enum::new(name, repr, values)))
                }
                FlatShape::Array { element, len } => Shape::Array(done.get(element)?.clone(), len),
                FlatShape::Record { name, is_union, members } => {
                    let members = members.iter().map(|FlatMember { name, offset, node }| {
                        Some(Member::new(name.as_deref(), *offset, done.get(*node)?.clone()))
                    });
                    let kind = if is_union { RecordKind::Union } else { RecordKind::Struct };
                    Shape::Record(name, kind, members.collect::<Option<_>>()?)
                }
                FlatShape::Opaque => Shape::Opaque,
            };

            let origin = Origin { language, c_type, is_partial, ..Origin::default() };
            done.push(Layout::new(shape, size, align).ok()?.with_origin(origin));
        }
        done.pop()
    }
}

fn number(name: &str) -> Option<Number> {
    Number::all().chain([Scalar::Bool.into()]).find(|number| number.to_string() == name)
}
