//! Converting on the device, so that only the host's smaller records cross the link.
//!
//! A plan becomes a table for one kernel. A kernel's text for each plan would cost a build for
//! each type, which takes longer than the largest transfer gains.

use crate::copy::{Codec, Plan};
use crate::device::Device;
use crate::device::driver::{Event, Kernel, Memory, Queue, Setting};
use crate::device::storage::Element;
use crate::error::Result;
use crate::types::ByteOrder;

static SOURCE: &str = include_str!("conversion.cl");

/// A larger record's table would not stay in the device's cache.
const MAX_RECORD_BYTES: usize = 64 << 10;

pub(in crate::device) struct DeviceConversion {
    /// All that is left for the host: a copy, and the checks.
    pub(super) host_codec: Codec,
    /// 4 where whole words move, else 1.
    unit: usize,
    up: Table,
    down: Table,
}

struct Table {
    entries: Memory,
    src_units: usize,
    dst_units: usize,
}

/// One transfer's kernel.
pub(super) struct Converting<'a> {
    device: &'a Device,
    conversion: &'a DeviceConversion,
    kernel: Kernel,
}

impl DeviceConversion {
    /// `None` if the plans are no mere moves of bytes, or the device cannot run the kernel.
    pub(super) fn of<'a>(device: &Device, element: &'a Element) -> Option<&'a Self> {
        element.conversion.get_or_init(|| Self::new(device, &element.codec)).as_ref()
    }

    fn new(device: &Device, codec: &Codec) -> Option<Self> {
        let maps = [codec.up.byte_map(MAX_RECORD_BYTES)?, codec.down.byte_map(MAX_RECORD_BYTES)?];
        let moves_words = |map: &Vec<Option<usize>>| {
            map.chunks(4).all(|word| match word {
                [Some(first), rest @ ..] => {
                    first % 4 == 0 && rest.iter().copied().eq((first + 1..first + 4).map(Some))
                }
                _ => word == [None; 4],
            })
        };
        let unit = if maps.iter().all(moves_words) { 4 } else { 1 };
        let (up, down) = (
            Table::new(device, &codec.up, &maps[0], unit).ok()?,
            Table::new(device, &codec.down, &maps[1], unit).ok()?,
        );
        let conversion = Self { host_codec: codec.unconverted().ok()?, unit, up, down };
        conversion.start(device).ok()?;
        Some(conversion)
    }

    pub(super) fn start<'a>(&'a self, device: &'a Device) -> Result<Converting<'a>> {
        let kernel = device
            .helper(SOURCE, if self.unit == 4 { "convert_uints" } else { "convert_uchars" })?;
        Ok(Converting { device, conversion: self, kernel })
    }
}

impl Table {
    fn new(device: &Device, plan: &Plan, map: &[Option<usize>], unit: usize) -> Result<Self> {
        let encode = if device.info().byte_order == ByteOrder::Big {
            i32::to_be_bytes
        } else {
            i32::to_le_bytes
        };
        let bytes: Vec<u8> = map
            .iter()
            .step_by(unit)
            .flat_map(|from| encode(from.map_or(-1, |from| (from / unit) as i32)))
            .collect();
        let entries = device.context().memory(bytes.len(), false)?;
        device.queue().write_bytes(&entries, 0, &bytes)?;
        Ok(Self { entries, src_units: plan.src_size / unit, dst_units: plan.dst_size / unit })
    }
}

impl Converting<'_> {
    /// From host records in `scratch` to device records.
    ///
    /// # Safety
    ///
    /// Both sides must hold `count` records.
    pub unsafe fn expand(
        &mut self,
        queue: &Queue,
        scratch: &Memory,
        to: (&Memory, usize),
        count: usize,
    ) -> Result<Event> {
        // SAFETY: the caller's promise.
        unsafe { self.launch(queue, &self.conversion.up, (scratch, 0), to, count) }
    }

    /// From device records to host records in `scratch`.
    ///
    /// # Safety
    ///
    /// Both sides must hold `count` records.
    pub unsafe fn compact(
        &mut self,
        queue: &Queue,
        from: (&Memory, usize),
        scratch: &Memory,
        count: usize,
    ) -> Result<Event> {
        // SAFETY: the caller's promise.
        unsafe { self.launch(queue, &self.conversion.down, from, (scratch, 0), count) }
    }

    /// # Safety
    ///
    /// Both sides must hold `count` records, as `table` has them.
    unsafe fn launch(
        &mut self,
        queue: &Queue,
        table: &Table,
        src: (&Memory, usize),
        dst: (&Memory, usize),
        count: usize,
    ) -> Result<Event> {
        let units = count * table.dst_units;
        let [src_at, src_units, dst_at, dst_units, total] =
            [src.1, table.src_units, dst.1, table.dst_units, units]
                .map(|value| self.device.long(value as i64));
        // SAFETY: these are the kernel's parameters, and it stops at `units`. The table's entries
        // lie within a source record, as the plan's steps do.
        unsafe {
            self.kernel.set_all(&[
                Setting::Memory(src.0.raw()),
                Setting::Bytes(&src_at),
                Setting::Bytes(&src_units),
                Setting::Memory(dst.0.raw()),
                Setting::Bytes(&dst_at),
                Setting::Bytes(&dst_units),
                Setting::Memory(table.entries.raw()),
                Setting::Bytes(&total),
            ])?;
            self.device.launch_linear(queue, &self.kernel, units, 256)
        }
    }
}
