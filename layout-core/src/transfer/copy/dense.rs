//! Packed records without their padding. An enum with data is mostly padding on the device, so it
//! crosses a link in this form, and the device spreads it.

use std::ops::Range;
use std::sync::Arc;

use super::codec::Codec;
use super::compile::{Trust, compile};
use super::plan::{Plan, Reach};
use crate::error::Result;
use crate::model::layout::{Layout, Member, Shape};
use crate::model::types::{RecordKind, Scalar};

const MAX_RECORD_BYTES: usize = 32 << 10;
const MAX_MEMBERS: usize = 1 << 16;

/// The plans between the dense form and the device's layout, and the host's side of the same.
pub(crate) struct Dense {
    pub host_codec: Codec,
    pub spread: Arc<Plan>,
    pub gather: Arc<Plan>,
}

impl Codec {
    /// The bytes of one record on a link, where the device converts.
    pub fn crossing_size(&self) -> usize {
        match self.host.packer {
            None => self.host.size,
            Some(_) => self.data_runs().map_or(self.device.size(), |runs| dense_size(&runs)),
        }
    }

    /// `None` unless the host packs its records, and they have padding to leave out.
    pub fn dense(&self) -> Result<Option<Dense>> {
        let Some(mut runs) = self.data_runs().filter(|runs| dense_size(runs) < self.device.size())
        else {
            return Ok(None);
        };
        // Whole words first, so that they stay aligned.
        runs.sort_by_key(|run| run.len() % 4 != 0);
        let mut end = 0;
        let joined = runs.iter().map(|run| {
            end += run.len();
            end - run.len()..end
        });
        let dense = of_runs(&Vec::from_iter(joined), dense_size(&runs))?;
        let padded = of_runs(&runs, self.device.size())?;
        let plan = |src, dst| compile(src, dst, Trust::Trusted, Reach::WholeRecords);
        let (spread, gather) = (plan(&dense, &padded)?, plan(&padded, &dense)?);
        let host_codec = Self {
            host: self.host.clone(),
            device: dense,
            up: gather.clone(),
            down: spread.clone(),
        };
        Ok(Some(Dense { host_codec, spread, gather }))
    }

    /// The bytes that some variant uses, if packing alone gives the device's records.
    fn data_runs(&self) -> Option<Vec<Range<usize>>> {
        let is_verbatim = |plan: &Plan| plan.is_plain_copy() && !plan.has_checks();
        // A union may have members that its derive was not shown.
        let is_suitable = !self.host.packer?.contents.has_unions
            && is_verbatim(&self.up)
            && is_verbatim(&self.down)
            && !self.encodes_with_user_code()
            && !self.decodes_with_user_code()
            && self.device.size() <= MAX_RECORD_BYTES
            && self.device.unfolded_members() <= MAX_MEMBERS;
        let mut is_data = vec![false; is_suitable.then_some(self.device.size())?];
        mark_data(&self.device, &mut is_data);
        let mut end = 0;
        let runs = is_data.chunk_by(|a, b| a == b).filter_map(|run| {
            end += run.len();
            run[0].then_some(end - run.len()..end)
        });
        Some(runs.collect())
    }
}

/// `is_data` starts where `layout` does.
fn mark_data(layout: &Layout, is_data: &mut [bool]) {
    match layout.shape() {
        Shape::Array(element, len) => {
            (0..*len).for_each(|index| mark_data(element, &mut is_data[index * element.size()..]))
        }
        Shape::Record(_, _, members) => members
            .iter()
            .for_each(|member| mark_data(&member.layout, &mut is_data[member.offset..])),
        _ => is_data[..layout.data_size()].fill(true),
    }
}

fn dense_size(runs: &[Range<usize>]) -> usize {
    runs.iter().map(Range::len).sum::<usize>().next_multiple_of(4)
}

/// A struct with an array of bytes for each run.
fn of_runs(runs: &[Range<usize>], size: usize) -> Result<Layout> {
    let byte = Layout::new(Shape::Number(Scalar::UChar.into()), 1, 1)?;
    let member = |(index, run): (usize, &Range<usize>)| {
        Ok(Member::new(
            Some(&format!("run{index}")),
            run.start,
            Layout::array(byte.clone(), run.len())?,
        ))
    };
    let members = runs.iter().enumerate().map(member).collect::<Result<_>>()?;
    Layout::new(Shape::Record("dense".to_owned(), RecordKind::Struct, members), size, 1)
}
