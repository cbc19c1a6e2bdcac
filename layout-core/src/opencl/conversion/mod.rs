//! Converting on the device, so that the host's records cross the link as they are.
//!
//! A plan becomes a table for one kernel. A kernel's text for each plan would cost a build for
//! each type, which takes longer than the largest transfer gains.

mod table;

use std::sync::Arc;

use super::driver::{Allocation, Event, Operation, Queue, Region};
use super::helpers::{Helper, HelperArgument, Helpers, MAX_GRID, long_bytes};
use crate::error::{ErrorKind, Result, error};
use crate::model::types::ByteOrder;
use crate::transfer::copy::{Codec, Plan};
use table::{Table, WORD};

static SOURCE: &str = include_str!("kernels.cl");

pub(super) struct DeviceConversion {
    /// All that is left for the host: a copy and the checks, or the packing into a dense form.
    pub host_codec: Codec,
    /// From the layout that crosses to the device's.
    pub up: ConversionKernel,
    pub down: ConversionKernel,
}

pub(super) struct ConversionKernel {
    src_size: usize,
    dst_size: usize,
    period: usize,
    by_bytes: (Arc<Helper>, Allocation),
    by_words: Option<(Arc<Helper>, Allocation)>,
    checks: Allocation,
    check_count: usize,
}

/// Where a kernel that meets an invalid value writes `mark`: eight bytes, aligned to eight.
#[derive(Clone, Copy)]
pub(super) struct InvalidFlag<'a> {
    pub place: Region<'a>,
    pub mark: i64,
}

impl DeviceConversion {
    /// `None` if the plans do more than move bytes, or the device cannot compile the kernels.
    /// The tables are written through `queue`.
    pub fn new(
        codec: &Codec,
        helpers: &Helpers,
        queue: &Queue,
        order: ByteOrder,
    ) -> Result<Option<Self>> {
        let (up_plan, down_plan, dense_codec) = match codec.dense()? {
            Some(dense) => (dense.spread, dense.gather, Some(dense.host_codec)),
            None if codec.host.packer.is_some() => return Ok(None),
            None => (codec.up.clone(), codec.down.clone(), None),
        };
        let (Some(up), Some(down)) = (Table::of(&up_plan), Table::of(&down_plan)) else {
            return Ok(None);
        };
        let by_bytes = match helpers.kernel(SOURCE, "convert_bytes") {
            Err(error) if error.kind() == ErrorKind::Build => return Ok(None),
            built => built?,
        };
        let by_words = helpers.kernel(SOURCE, "convert_words")?;
        let upload = |bytes: Vec<u8>| -> Result<Allocation> {
            let allocation = Allocation::new(queue.context(), bytes.len())?;
            queue.run([], |operation| operation.write_bytes(allocation.whole(), &bytes))?;
            Ok(allocation)
        };
        let int_bytes = if order == ByteOrder::Big { i32::to_be_bytes } else { i32::to_le_bytes };
        let ints = |ints: Vec<i32>| upload(ints.into_iter().flat_map(int_bytes).collect());
        let kernel = |plan: &Plan, table: Table| -> Result<ConversionKernel> {
            let checks = table.checks.as_flattened().iter();
            Ok(ConversionKernel {
                src_size: plan.src_size,
                dst_size: plan.dst_size,
                period: table.period,
                by_bytes: (by_bytes.clone(), ints(table.bytes)?),
                by_words: table.words.map(ints).transpose()?.map(|words| (by_words.clone(), words)),
                checks: upload(checks.flat_map(|value| long_bytes(*value, order)).collect())?,
                check_count: table.check_count,
            })
        };
        let up = kernel(&up_plan, up)?;
        let down = kernel(&down_plan, down)?;
        Ok(Some(Self {
            host_codec: dense_codec.map_or_else(|| codec.unconverted(), Ok)?,
            up,
            down,
        }))
    }

    /// The bytes of one record on the link.
    pub fn crossing_size(&self) -> usize {
        self.up.src_size
    }
}

impl ConversionKernel {
    /// Queues the conversion of the records in `src`, and with a `flag` their checks.
    pub fn launch(
        &self,
        operation: &mut Operation,
        src: Region,
        dst: Region,
        flag: Option<InvalidFlag>,
    ) -> Result<Event> {
        let count = src.len() / self.src_size;
        // The kernels count bytes and checks in 32 bits, which is much faster on a GPU.
        let max_count = MAX_GRID / self.src_size.max(self.dst_size).max(self.check_count);
        let mut last = Err(error!(Shape, "there is no whole record to convert"));
        for start in (0..count).step_by(max_count) {
            let len = max_count.min(count - start);
            let src = src.part(start * self.src_size, len * self.src_size)?;
            let dst = dst.part(start * self.dst_size, len * self.dst_size)?;
            last = Ok(self.launch_part(operation, src, dst, flag)?);
        }
        last
    }

    fn launch_part(
        &self,
        operation: &mut Operation,
        src: Region,
        dst: Region,
        flag: Option<InvalidFlag>,
    ) -> Result<Event> {
        let count = src.len() / self.src_size;
        debug_assert_eq!(dst.len(), count * self.dst_size);
        debug_assert!(
            flag.is_none_or(|flag| flag.place.offset() % 8 == 0 && flag.place.len() == 8)
        );
        let is_aligned = [src.offset(), dst.offset(), dst.len()].iter().all(|at| at % WORD == 0);
        let (helper, table) =
            self.by_words.as_ref().filter(|_| is_aligned).unwrap_or(&self.by_bytes);
        let check_count = if flag.is_some() { self.check_count } else { 0 };
        // Without checks nothing is written to the flag, so any place will do.
        let InvalidFlag { place, mark } = flag.unwrap_or(InvalidFlag { place: dst, mark: 0 });
        let arguments = [
            HelperArgument::Memory(src.allocation()),
            src.offset().into(),
            (self.period * self.src_size).into(),
            HelperArgument::Memory(dst.allocation()),
            dst.offset().into(),
            dst.len().into(),
            HelperArgument::Memory(table),
            (self.period * self.dst_size / WORD).into(),
            HelperArgument::Memory(&self.checks),
            check_count.into(),
            count.into(),
            self.src_size.into(),
            HelperArgument::Memory(place.allocation()),
            place.offset().into(),
            HelperArgument::Long(mark),
        ];
        // SAFETY: these are the kernel's parameters. Both regions hold `count` records, and the
        // tables' entries lie within a source record, as the plan's steps and checks do.
        unsafe { helper.launch(operation, &arguments, dst.len().div_ceil(WORD)) }
    }
}
