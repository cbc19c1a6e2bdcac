//! Finding a part of a layout by a path such as `parts[1].mass`.

use super::{Layout, Shape};
use crate::error::{Result, error, suggest};

impl Layout {
    /// The offset and layout of the part at `path`, written as in C: `pos`, `cells[2].weight`.
    /// An index also picks a lane of a vector.
    pub fn find(&self, path: &str) -> Result<(usize, Self)> {
        let (mut offset, mut part, mut rest) = (0, self.clone(), path);
        while !rest.is_empty() {
            let step = match rest.strip_prefix('[') {
                Some(index) => part.element_at(index),
                None => part.member_at(rest.strip_prefix('.').unwrap_or(rest)),
            };
            let further;
            (further, part, rest) = step.map_err(|error| error.within(format_args!("`{path}`")))?;
            offset += further;
        }
        Ok((offset, part))
    }

    fn element_at<'a>(&self, text: &'a str) -> Result<(usize, Self, &'a str)> {
        let (element, len) = match self.shape() {
            Shape::Array(element, len) => (element.clone(), *len),
            Shape::Number(number) if number.lanes() > 1 => {
                let lane = number.lane();
                (Self::new(Shape::Number(lane), lane.size(), lane.size())?, number.lanes())
            }
            _ => return Err(error!(Name, "`{self}` is not an array")),
        };
        let (index, rest) = text
            .split_once(']')
            .and_then(|(index, rest)| {
                Some((index.trim().parse::<usize>().ok().filter(|index| *index < len)?, rest))
            })
            .ok_or_else(|| error!(Shape, "an index into `{self}` must be a number below {len}"))?;
        Ok((index * element.size(), element, rest))
    }

    fn member_at<'a>(&self, text: &'a str) -> Result<(usize, Self, &'a str)> {
        let members = self.named_members();
        // The longest name that fits, since numpy allows dots and brackets in names.
        let fitting = members.iter().filter_map(|member| {
            let rest = text.strip_prefix(member.label())?;
            (rest.is_empty() || rest.starts_with(['.', '['])).then_some((member, rest))
        });
        match fitting.min_by_key(|(_, rest)| rest.len()) {
            Some((member, rest)) => Ok((member.offset, member.layout.clone(), rest)),
            None if members.is_empty() => Err(error!(Name, "`{self}` has no members")),
            None => {
                let name = text.split(['.', '[']).next().unwrap_or(text);
                let names: Vec<&str> = members.iter().map(|member| member.label()).collect();
                Err(error!(Name, "`{self}` has no member `{name}`").help(suggest(name, &names)))
            }
        }
    }
}

pub(crate) fn joined(parent: &str, member: &str) -> String {
    if parent.is_empty() { member.to_owned() } else { format!("{parent}.{member}") }
}

/// Whether `path` is `outer`, or that of one of its parts.
pub(crate) fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
