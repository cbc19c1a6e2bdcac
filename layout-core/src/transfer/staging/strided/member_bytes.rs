//! The bytes of a record that its members take. A user may keep other data between them: numpy's
//! view of some fields of an array is a record whose gaps hold the other fields.

use crate::error::{Result, error};
use crate::model::layout::{Layout, Shape};

/// Unions of shared types can unfold to more members than any record has bytes.
const MAX_MEMBERS: usize = 1 << 22;

/// The bytes of a record that its members take.
pub struct MemberBytes {
    pub(crate) runs: Vec<Run>,
    pub(super) record_size: usize,
}

/// Bytes that follow each other, once for each element of the arrays around them.
pub struct Run {
    pub offset: usize,
    pub len: usize,
    pub repeats: Vec<Repeat>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Repeat {
    pub count: usize,
    pub step: usize,
}

impl MemberBytes {
    /// `None` if the members take all of a record.
    pub fn of(layout: &Layout) -> Result<Option<Self>> {
        if layout.data_size() == layout.size() {
            return Ok(None);
        }
        if layout.unfolded_members() > MAX_MEMBERS {
            return Err(error!(Type, "`{layout}` has too many members to be written one by one")
                .help("copy it to a new array"));
        }
        let mut bytes = Self { runs: Vec::new(), record_size: layout.size() };
        bytes.add(layout, 0, &[]);
        Ok(Some(bytes))
    }

    fn add(&mut self, layout: &Layout, offset: usize, repeats: &[Repeat]) {
        let has_gaps = layout.data_size() < layout.size();
        match layout.shape() {
            Shape::Array(element, count) if has_gaps => {
                let repeat = Repeat { count: *count, step: element.size() };
                self.add(element, offset, &[repeats, &[repeat]].concat());
            }
            Shape::Record(_, _, members) if has_gaps => {
                for member in members {
                    self.add(&member.layout, offset + member.offset, repeats);
                }
            }
            // The only gap that is left is the spare lane at the end of a vector.
            _ => match self.runs.last_mut() {
                Some(last) if last.offset + last.len == offset && last.repeats == repeats => {
                    last.len += layout.data_size();
                }
                _ => self.runs.push(Run {
                    offset,
                    len: layout.data_size(),
                    repeats: repeats.to_vec(),
                }),
            },
        }
    }

    /// For each byte of a record, 1 if it is a member's, and otherwise 0.
    #[cfg(feature = "cuda")]
    pub(crate) fn flags(&self) -> Vec<u8> {
        let mut flags = vec![0; self.record_size];
        for run in &self.runs {
            flag(&mut flags[run.offset..], &run.repeats, run.len);
        }
        flags
    }
}

#[cfg(feature = "cuda")]
fn flag(flags: &mut [u8], repeats: &[Repeat], len: usize) {
    let Some((outer, inner)) = repeats.split_first() else { return flags[..len].fill(1) };
    for index in 0..outer.count {
        flag(&mut flags[index * outer.step..], inner, len);
    }
}
