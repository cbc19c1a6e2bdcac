//! The members that a data check sends data through: every one of every type once, and arrays and
//! further uses of a type at their ends.

use std::collections::HashSet;

use crate::model::layout::{CType, Layout, Member, Shape};
use crate::model::types::{Number, Scalar};

#[derive(Clone)]
pub(super) struct Sample {
    /// As the user names it.
    pub path: String,
    /// As a kernel reaches it from the record: `.cells[3].weight`.
    pub access: String,
    pub offset: usize,
    /// The bytes that hold data, and those that a store may overwrite.
    pub len: usize,
    pub size: usize,
    pub is_bool: bool,
    /// `None` where a kernel can move it only as bytes: a `half`, an atomic or a pointer.
    pub number: Option<Number>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Take {
    All,
    First,
    Last,
}

/// Samples one type after another, and remembers the inner types that it has been through.
#[derive(Default)]
pub(super) struct Sampler {
    /// A misaligned use of a type is read in another way, so it counts apart.
    opened: HashSet<(usize, bool)>,
    samples: Vec<Sample>,
}

impl Sampler {
    pub fn samples(&mut self, layout: &Layout) -> Vec<Sample> {
        self.opened.remove(&(layout.identity(), true));
        self.visit(layout, Take::All, ("", ""), 0);
        std::mem::take(&mut self.samples)
    }

    fn visit(&mut self, layout: &Layout, take: Take, (path, access): (&str, &str), offset: usize) {
        match layout.shape() {
            Shape::Array(_, 0) => {}
            Shape::Array(element, len) => {
                let ends = [(0, take), (len - 1, Take::Last)];
                let picked = match take {
                    Take::All if *len > 1 => &ends[..],
                    Take::All | Take::First => &ends[..1],
                    Take::Last => &ends[1..],
                };
                for &(index, take) in picked {
                    self.visit(
                        element,
                        take,
                        (&format!("{path}[{index}]"), &format!("{access}[{index}]")),
                        offset + index * element.size(),
                    );
                }
            }
            Shape::Record(..) => {
                let mut members = layout.named_members();
                members.retain(|member| member.c_name.is_some());
                let (first, last) = (
                    members.first().map(|member| (member, Take::First)),
                    members.last().map(|member| (member, Take::Last)),
                );
                let is_aligned = offset.is_multiple_of(layout.align());
                let picked: Vec<(&Member, Take)> = match take {
                    Take::All if self.opened.insert((layout.identity(), is_aligned)) => {
                        members.iter().map(|member| (member, Take::All)).collect()
                    }
                    Take::All => first.into_iter().chain(last).collect(),
                    Take::First => Vec::from_iter(first),
                    Take::Last => Vec::from_iter(last),
                };
                for (member, take) in picked {
                    let path = if path.is_empty() {
                        member.label().to_owned()
                    } else {
                        format!("{path}.{}", member.label())
                    };
                    let access =
                        format!("{access}.{}", member.c_name.as_deref().unwrap_or_default());
                    self.visit(&member.layout, take, (&path, &access), offset + member.offset);
                }
            }
            // It has been reported as the wrong kind.
            Shape::Opaque if !layout.is_pointer() => {}
            Shape::Number(_) | Shape::Enum(..) | Shape::Opaque => self.samples.push(Sample {
                path: path.to_owned(),
                access: access.to_owned(),
                offset,
                len: layout.data_size(),
                size: layout.size(),
                is_bool: layout.number().is_some_and(|number| number.scalar() == Scalar::Bool),
                number: layout.number().filter(|number| {
                    number.scalar() != Scalar::Half
                        && !matches!(layout.origin().c_type, Some(CType::Atomic | CType::Bfloat16))
                }),
            }),
        }
    }
}

/// The path of the first member, at any depth, whose scalar `is_wanted`.
pub(crate) fn first_member(
    layout: &Layout,
    is_wanted: impl Fn(Scalar) -> bool,
) -> Option<(String, Number)> {
    Sampler::default().samples(layout).into_iter().find_map(|sample| {
        Some((sample.path, sample.number.filter(|number| is_wanted(number.scalar()))?))
    })
}
