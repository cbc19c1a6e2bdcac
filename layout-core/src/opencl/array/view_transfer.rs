//! Transfers with a view that has gaps: by a kernel through compact memory, or by the host's threads.

use std::sync::Arc;

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};

use super::DeviceArray;
use super::strided_copy::copy_members;
use crate::error::{Result, error};
use crate::model::view::View;
use crate::opencl::driver::{Access, Operation, Region};
use crate::opencl::transfer::{HostSource, HostTarget};
use crate::transfer::copy::{Mode, reserve};
use crate::transfer::staging::strided::{Item, MemberBytes, Part, Parts};
use crate::transfer::staging::{Scattered, for_each_block};

/// Up to here, reading a view with all of its gaps takes less than a kernel's launch.
const MAX_READ_WITH_GAPS_BYTES: usize = 64 << 10;

/// The bytes from a view's lowest item to the end of its highest.
struct Extent<'a> {
    region: Region<'a>,
    /// It counts bytes, from the region's start.
    items: View,
}

impl Extent<'_> {
    /// The items, where the host has the region at `start`.
    fn places(&self, start: *mut u8, size: usize, item: Item) -> Parts {
        let part = Part::new(start.wrapping_add(self.items.offset()), self.items.strides(), item);
        Parts::new(self.items.shape(), size, [part])
    }
}

impl<T> DeviceArray<T> {
    /// As [`Self::fetch_rows`], for a view whose items do not follow each other.
    pub(super) fn fetch_view(
        &self,
        operation: &mut Operation,
        mut target: HostTarget,
        first: usize,
    ) -> Result<()> {
        let Some(extent) = self.extent()? else { return Ok(()) };
        let (device, region) = (self.device(), extent.region);
        let is_readable = region.allocation().check_host_may(Access::Read).is_ok();
        let is_small = region.len() <= MAX_READ_WITH_GAPS_BYTES;

        if is_readable && is_small && device.staging.options.strategy.is_none() {
            let mut bytes = reserve(region.len())?;
            bytes.resize(region.len(), 0);
            operation.read_bytes(region, &mut bytes)?;
            // SAFETY: they are the region's bytes.
            return unsafe { self.pick(&extent, bytes.as_mut_ptr(), &target, first) };
        }

        if is_readable && self.suits_mapping() {
            // SAFETY: the mapping has the region's bytes, and the operation's claim keeps writers away.
            let pick = |mapped| unsafe { self.pick(&extent, mapped, &target, first) };
            return operation.with_mapping(region, CL_MAP_READ, pick);
        }

        self.for_each_slab(operation, |operation, slab, compact, done| {
            compact.copy_items(operation, slab)?;
            let Some(span) = compact.span(first + done)? else { return Ok(()) };
            device.fetch(operation, span, target.take(compact.len()))
        })
    }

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

        if self.suits_mapping() {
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
        let Some(extent) = self.extent()? else { return Ok(()) };
        extent.region.allocation().check_host_may(Access::Update)?;
        let staging = &self.device().staging;
        staging.validate(source, 0)?;

        let (codec, size) = (&source.element().codec, self.element.size());
        operation.with_mapping(extent.region, CL_MAP_WRITE, |mapped| {
            let places = extent.places(mapped, size, item);

            staging.workers.share(staging.divide_evenly(source), &|piece| {
                // SAFETY: the room has space for the block. The mapping has its places, which no
                // other record shares, and the operation's claim keeps others away from them.
                for_each_block(piece, size, |block, room| unsafe {
                    source.encode(codec, block.clone(), room, 0, Mode::cached())?;
                    places.scatter(block, room)
                })
            })
        })
    }

    /// Converts the items at `start` to `target`, which has as many.
    ///
    /// # Safety
    ///
    /// `start` must lead to the bytes of the extent, which nothing changes meanwhile.
    unsafe fn pick(
        &self,
        extent: &Extent,
        start: *mut u8,
        target: &HostTarget,
        first: usize,
    ) -> Result<()> {
        let (codec, size) = (&target.element().codec, self.element.size());
        if (target.count(), codec.device.size()) != (self.len(), size) {
            return Err(error!(Shape, "the two sides of a transfer hold different records"));
        }

        let (staging, places) =
            (&self.device().staging, extent.places(start, size, Item::Bytes(size)));
        staging.workers.share(staging.divide_evenly(target), &|piece| {
            // SAFETY: the room has space for the block, and no other thread has the block.
            for_each_block(piece, size, |block, room| unsafe {
                places.gather(block.clone(), room)?;
                target.decode(codec, block, room, first, Mode::cached())
            })
        })
    }

    /// Threads would be slow to turn the axes, and a kernel is not.
    fn suits_mapping(&self) -> bool {
        let device = self.device();
        device.staging.prefers_mapping(device.info().shares_host_memory)
            && self.view.memory_order().is_sorted()
    }

    /// `None` if there are no items.
    fn extent(&self) -> Result<Option<Extent<'_>>> {
        let Some(side) = self.side() else { return Ok(None) };
        let starts = View::new(self.shape(), &side.strides, self.byte_offset(), usize::MAX)?.span();

        let region = side.memory.region(starts.start, starts.len() - 1 + self.element.size())?;
        let offset = self.byte_offset() - starts.start;
        Ok(Some(Extent {
            region,
            items: View::new(self.shape(), &side.strides, offset, usize::MAX)?,
        }))
    }
}
