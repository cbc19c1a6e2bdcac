//! Uploads that change only the bytes of the records' members.

use opencl3::memory::CL_MAP_WRITE;

use super::DeviceArray;
use super::strided_copy::copy_members;
use crate::error::Result;
use crate::model::view::View;
use crate::opencl::driver::{Access, Operation};
use crate::opencl::transfer::HostSource;
use crate::transfer::copy::{Mode, Run, reserve};
use crate::transfer::staging::strided::MemberBytes;

/// Records are converted in blocks of about this size, which stay in the cache until they are used.
const BLOCK_BYTES: usize = 32 << 10;

impl<T> DeviceArray<T> {
    /// As [`Self::send_rows`], but only `members` of each item change. `records` has one of the
    /// host's records for each item.
    pub(super) fn send_members(
        &self,
        records: &[u8],
        first: usize,
        members: &MemberBytes,
    ) -> Result<()> {
        let device = self.device();
        let source = HostSource::bytes(&self.element, records)?;
        self.writing()?;
        let whole_records_written = 0;
        device.queue.run(self.storage.writing(whole_records_written), |operation| {
            if device.staging.prefers_mapping(device.info().shares_host_memory) {
                self.send_through_mapping(operation, records, first, members)
            } else {
                self.send_through_spare_memory(operation, source, first, members)
            }
        })
    }

    /// Whole records go up at full speed, and the device takes their members from there.
    fn send_through_spare_memory(
        &self,
        operation: &mut Operation,
        mut source: HostSource,
        first: usize,
        members: &MemberBytes,
    ) -> Result<()> {
        let device = self.device();
        self.for_each_slab(operation, |operation, slab, compact, done| {
            let Some(span) = compact.span(first + done)? else { return Ok(()) };
            device.send(operation, source.take(compact.len()), span)?;
            let Some((to, from)) = slab.side().zip(compact.side()) else { return Ok(()) };
            copy_members(&device.context, operation, &to, &from, slab.shape(), members)
        })
    }

    fn send_through_mapping(
        &self,
        operation: &mut Operation,
        records: &[u8],
        first: usize,
        members: &MemberBytes,
    ) -> Result<()> {
        let Some(side) = self.side() else { return Ok(()) };
        side.memory.check_host_may(Access::Update)?;
        let codec = &self.element.codec;
        let host_size = self.element.host_size();
        let size = self.element.size();
        // SAFETY: there are that many records, and the plans of a described type take any bytes.
        unsafe { codec.validate(records.as_ptr(), records.len() / host_size, first) }?;

        let items = View::new(self.shape(), &side.strides, self.byte_offset(), side.memory.len())?;
        let starts = items.span();
        let region = side.memory.region(starts.start, starts.len() - 1 + size)?;
        let mut places = items.places().map(|place| place - starts.start);
        let block_len = (BLOCK_BYTES / size.max(host_size)).clamp(1, self.len());
        let mut converted = reserve(block_len * size)?;
        converted.resize(block_len * size, 0);
        operation.with_mapping(region, CL_MAP_WRITE, |mapped| {
            // SAFETY: the mapping has the region's bytes, and the operation's claim keeps others
            // away from them.
            let mapped = unsafe { std::slice::from_raw_parts_mut(mapped, region.len()) };
            for block in records.chunks(block_len * host_size) {
                let count = block.len() / host_size;
                let dst = converted.as_mut_ptr();
                let run = Run { src: block.as_ptr(), dst, count, first, mode: Mode::cached() };
                // SAFETY: the block holds validated records, and `converted` has room for as many.
                unsafe { codec.encode(run) }?;
                members.scatter(&converted[..count * size], mapped, &mut places);
            }
            Ok(())
        })?;
        operation.wait()
    }
}
