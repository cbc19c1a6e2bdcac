//! The bytes of a record that its members take. A user may keep other data between them: numpy's
//! view of some fields of an array is a record whose gaps hold the other fields.

use crate::error::{Result, error};
use crate::model::layout::{Layout, Shape};

/// Unions of shared types can unfold to more members than any record has bytes.
const MAX_MEMBERS: usize = 1 << 22;

/// So many records stay in the cache while each run is copied in all of them.
const BLOCK_LEN: usize = 64;

pub struct MemberBytes {
    pub runs: Vec<Run>,
    record_size: usize,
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

    /// Copies the members of `records`, which follow each other, to the next `places` in `to`.
    pub fn scatter(&self, records: &[u8], to: &mut [u8], places: &mut impl Iterator<Item = usize>) {
        let mut starts = Vec::with_capacity(BLOCK_LEN);
        for block in records.chunks(self.record_size.saturating_mul(BLOCK_LEN)) {
            starts.clear();
            starts.extend(places.take(block.len() / self.record_size));
            for run in &self.runs {
                for_each_offset(run.offset, &run.repeats, &mut |offset| {
                    let records = block.chunks_exact(self.record_size).zip(&starts);
                    // With a constant length, a copy is a move and not a call.
                    match run.len {
                        1 => copy_each(records, to, offset, 1),
                        4 => copy_each(records, to, offset, 4),
                        8 => copy_each(records, to, offset, 8),
                        12 => copy_each(records, to, offset, 12),
                        len => copy_each(records, to, offset, len),
                    }
                });
            }
        }
    }
}

/// Each record comes with its start in `to`.
#[inline(always)]
fn copy_each<'a>(
    records: impl Iterator<Item = (&'a [u8], &'a usize)>,
    to: &mut [u8],
    offset: usize,
    len: usize,
) {
    for (record, start) in records {
        to[start + offset..][..len].copy_from_slice(&record[offset..][..len]);
    }
}

fn for_each_offset(offset: usize, repeats: &[Repeat], visit: &mut impl FnMut(usize)) {
    let Some((outer, inner)) = repeats.split_first() else { return visit(offset) };
    for index in 0..outer.count {
        for_each_offset(offset + index * outer.step, inner, visit);
    }
}
