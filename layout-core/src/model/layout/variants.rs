//! Which members of an enum with data, or of an option, are in use for each tag.

use super::{Layout, Member, Shape};
use crate::model::types::{RecordKind, variant_name};

/// A layout's tag, and what each of its values selects. Offsets count from the layout's start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// `tag` or `is_some`.
    pub tag: Member,
    /// Each valid value of the tag, and the member that is in use with it, if any.
    pub cases: Vec<(i128, Option<Member>)>,
}

impl Layout {
    /// `None` unless this is an enum with data or an option.
    pub fn selection(&self) -> Option<Selection> {
        let Shape::Record(name, kind @ (RecordKind::Tagged | RecordKind::Optional), _) =
            self.shape()
        else {
            return None;
        };
        let members = self.named_members();
        let (tag, others) = members.split_first()?;
        let cases = match (kind, tag.layout.shape()) {
            (RecordKind::Optional, _) => vec![(0, None), (1, Some(others.first()?.clone()))],
            (_, Shape::Enum(_, definition)) => {
                let case = |(constant, value): &(String, i128)| {
                    let variant = variant_name(name, constant);
                    (*value, others.iter().find(|member| member.label() == variant).cloned())
                };
                definition.values.iter().map(case).collect()
            }
            _ => return None,
        };
        Some(Selection { tag: tag.clone(), cases })
    }
}
