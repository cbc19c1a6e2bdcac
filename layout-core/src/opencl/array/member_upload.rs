//! Uploads to a view that change only the bytes of the records' members.

use std::sync::Arc;

use opencl3::memory::CL_MAP_WRITE;

use super::DeviceArray;
use super::strided_copy::copy_members;
use crate::error::Result;
use crate::model::view::View;
use crate::opencl::driver::{Access, Operation};
use crate::opencl::transfer::HostSource;
use crate::transfer::copy::Mode;
use crate::transfer::staging::strided::{Item, MemberBytes, Part, Parts};
use crate::transfer::staging::{Scattered, for_each_block};

impl<T> DeviceArray<T> {
    /// As [`Self::send_rows`], for records that take no user's code. If there are `members`, only those
    /// of each item change.
    pub(super) fn send_members(
        &self,
        source: HostSource,
        members: Option<MemberBytes>,
    ) -> Result<()> {
        let device = self.device();
        let whole_records_written = 0;
        let uses = self.storage.writing(whole_records_written);

        // Threads would be slow to turn the axes, and a kernel is not.
        let is_in_order = self.view.memory_order().is_sorted();
        if is_in_order && device.staging.prefers_mapping(device.info().shares_host_memory) {
            let item = match members {
                Some(members) => Item::Members(Arc::new(members)),
                None => Item::Bytes(self.element.size()),
            };
            return device.queue.run(uses, |work| self.send_through_mapping(work, &source, item));
        }

        let Some(members) = members else { return self.send_rows(source, 0) };
        device.queue.run(uses, |work| self.send_through_spare_memory(work, source, &members))
    }

    /// Whole records go up at full speed, and the device takes their members from there.
    fn send_through_spare_memory(
        &self,
        operation: &mut Operation,
        mut source: HostSource,
        members: &MemberBytes,
    ) -> Result<()> {
        let device = self.device();

        self.for_each_slab(operation, |operation, slab, compact, done| {
            let Some(span) = compact.span(done)? else { return Ok(()) };
            device.send(operation, source.take(compact.len()), span)?;

            let Some((to, from)) = slab.side().zip(compact.side()) else { return Ok(()) };
            copy_members(&device.context, operation, &to, &from, slab.shape(), members)
        })
    }

    fn send_through_mapping(
        &self,
        operation: &mut Operation,
        source: &HostSource,
        item: Item,
    ) -> Result<()> {
        let Some(side) = self.side() else { return Ok(()) };
        side.memory.check_host_may(Access::Update)?;
        let staging = &self.device().staging;
        staging.validate(source, 0)?;

        let (codec, size) = (&source.element().codec, self.element.size());
        let items = View::new(self.shape(), &side.strides, self.byte_offset(), side.memory.len())?;
        let starts = items.span();
        let region = side.memory.region(starts.start, starts.len() - 1 + size)?;

        operation.with_mapping(region, CL_MAP_WRITE, |mapped| {
            let start = mapped.wrapping_add(items.offset() - starts.start);
            let places = Parts::new(self.shape(), size, [Part::new(start, &side.strides, item)]);

            staging.workers.share(staging.divide_evenly(source), &|piece| {
                // SAFETY: the room has space for the block. The mapping has its places, which no
                // other record shares, and the operation's claim keeps others away from them.
                for_each_block(piece, size, |block, room| unsafe {
                    source.encode(codec, block.clone(), room, 0, Mode::cached())?;
                    places.scatter(block, room)
                })
            })
        })?;
        operation.wait()
    }
}
