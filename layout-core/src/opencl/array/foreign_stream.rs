//! The transfers of `foreign`, on a stream. A view passes through compact memory on its own side.
//! Each call gives all of the driver's events, since a failure shows only in the one that has met it.

use std::sync::{Arc, LazyLock};

use ndarray::Order;
use opencl3::types::cl_event;

use super::DeviceArray;
use super::copy::DISCRETE_SLAB_BYTES;
use super::foreign::{ForeignArray, Transfer};
use super::strided_copy::copy_members;
use crate::error::Result;
use crate::lock::lock;
use crate::model::view::{self, View};
use crate::opencl::buffer::{Buffer, Records};
use crate::opencl::driver::Access;
use crate::opencl::storage::Storage;
use crate::opencl::stream::{Event, ForeignBytes, Pending, Stream};
use crate::opencl::transfer::Staging;
use crate::transfer::staging::strided::{HostArray, Parts, Way};
use crate::transfer::staging::{Address, Division, Scattered, new_room, records_in};

const PIECE_BYTES: usize = 64 << 10;

/// It keeps the host's memory in its place, and is dropped once a transfer has no more use for that.
type Owner = Box<dyn Send>;

/// A download that [`ForeignArray::start_read`] has started.
pub struct StridedRead {
    pending: Pending<ForeignBytes>,
    /// Where the records go from there, unless they arrive in their places.
    target: Option<LateTarget>,
}

struct LateTarget {
    parts: Parts,
    staging: Arc<Staging>,
    _owner: Owner,
}

#[doc(hidden)]
impl Event {
    pub fn cl_events(&self) -> impl Iterator<Item = cl_event> {
        self.0.events().iter().map(|event| event.raw())
    }
}

#[doc(hidden)]
impl Stream {
    /// As [`wait_for`](Self::wait_for), for several events.
    ///
    /// # Safety
    ///
    /// All of them must be live.
    pub unsafe fn wait_for_all(&self, events: &[cl_event]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue.wait_for(events) }.map(drop)
    }

    /// Calls `work` with a compact array like `array`. Its memory serves the next call too.
    fn through_compact<T>(
        &self,
        array: &DeviceArray<Records>,
        work: impl FnOnce(&DeviceArray<Records>) -> Result<T>,
    ) -> Result<T> {
        let (device, element, len) = (self.device(), array.element.clone(), array.len());
        let kept = lock(&self.scratch).compact.take();
        let storage = match kept.filter(|memory| memory.len() / element.size() >= len) {
            None => Storage::allocate(device, element, len)?,
            memory => Storage { device: device.clone(), element, len, memory },
        };
        let compact =
            DeviceArray::new(storage, View::compact(array.shape(), view::Order::RowMajor)?);
        let outcome = work(&compact);
        lock(&self.scratch).compact =
            compact.storage.memory.filter(|memory| memory.len() <= DISCRETE_SLAB_BYTES);
        outcome
    }
}

impl ForeignArray<'_> {
    /// Starts what [`Self::write`] does, on a stream of the array's device.
    ///
    /// # Safety
    ///
    /// The same, until the events have ended. The host's memory must be valid while `owner` lives.
    pub unsafe fn start_write(
        &self,
        stream: &Stream,
        host: HostArray,
        owner: Owner,
    ) -> Result<Vec<Event>> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "an upload to a view".into());

        // SAFETY: the caller vouches for the memory object.
        let transfer = unsafe { self.transfer(host, Way::Up) }?;
        let Some(transfer) = transfer else { return Ok(Vec::new()) };
        let array = &transfer.array()?;
        let uses = array.writing()?;
        let members = self.contents.writable(array.element.layout())?;

        let parts = &transfer.sides.host.parts;
        let records = match transfer.lendable() {
            // SAFETY: the caller's promise.
            Some(run) => unsafe { ForeignBytes::new(run, transfer.sides.host.is_pinned, owner) },
            None => {
                let mut compact = room_for(parts)?;
                let (staging, room) = (&self.device.staging, Address(compact.as_mut_ptr()));
                // SAFETY: the room has a place for each piece, and the rest is the caller's promise.
                staging.workers.share(divided(staging, parts), &|piece| unsafe {
                    parts.gather(piece.clone(), room.add(piece.start * parts.record_size()))
                })?;
                compact.into()
            }
        };

        if let (Some((mut buffer, start)), None) = (array.as_run(), &members) {
            return Ok(vec![stream.write_at(&mut buffer, start, records)?.event()]);
        }

        uses.iter().try_for_each(|(memory, _)| memory.check_host_may(Access::Update))?;
        stream.through_compact(array, |compact| {
            let sent = stream.write(&mut Buffer::new(compact.storage.clone()), records)?.event();

            let uses = uses.into_iter().chain(compact.storage.reading());
            let placed = stream.queue.start(&LABEL, uses, |operation| {
                match (&members, array.side().zip(compact.side())) {
                    (Some(members), Some((to, from))) => {
                        let context = &self.device.context;
                        copy_members(context, operation, &to, &from, array.shape(), members)
                    }
                    _ => array.copy_items(operation, compact),
                }
            })?;
            Ok(vec![sent, Event(placed)])
        })
    }

    /// Starts what [`Self::read`] does. It gives nothing if there are no records.
    ///
    /// # Safety
    ///
    /// The same, until the read has been waited for. `owner` is as for [`Self::start_write`].
    pub unsafe fn start_read(
        &self,
        stream: &Stream,
        host: HostArray,
        owner: Owner,
    ) -> Result<Option<StridedRead>> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "a download from a view".into());

        // SAFETY: the caller vouches for the memory object.
        let transfer = unsafe { self.transfer(host, Way::Down) }?;
        let Some(transfer) = transfer else { return Ok(None) };
        let array = &transfer.array()?;

        let (records, target) = match transfer.lendable() {
            Some(run) => {
                // SAFETY: the caller's promise.
                (unsafe { ForeignBytes::new(run, transfer.sides.host.is_pinned, owner) }, None)
            }
            None => {
                let (parts, staging) = (transfer.sides.host.parts, self.device.staging.clone());
                (room_for(&parts)?.into(), Some(LateTarget { parts, staging, _owner: owner }))
            }
        };

        let pending = match array.as_run() {
            Some((buffer, start)) => stream.read_at(&buffer, start, records)?,
            None => stream.through_compact(array, |compact| {
                let uses = compact.writing()?.into_iter().chain(array.storage.reading());
                stream.queue.start(&LABEL, uses, |work| compact.copy_items(work, array))?;
                stream.read(&Buffer::new(compact.storage.clone()), records)
            })?,
        };
        Ok(Some(StridedRead { pending, target }))
    }
}

impl Transfer<'_> {
    /// The host's bytes, if a stream can work right in them.
    fn lendable(&self) -> Option<*mut [u8]> {
        if self.overlaps {
            return None;
        }

        let parts = &self.sides.host.parts;
        let len = parts.count() * parts.record_size();
        Some(std::ptr::slice_from_raw_parts_mut(self.sides.run?, len))
    }
}

impl StridedRead {
    /// It ends after the device's part.
    pub fn event(&self) -> Event {
        self.pending.event()
    }

    /// Waits for the device, and does the host's part.
    pub fn wait(self) -> Result<()> {
        let records = self.pending.wait()?;
        let Some(LateTarget { parts, staging, .. }) = &self.target else { return Ok(()) };

        let room = Address(records.bytes.cast());
        // SAFETY: both are alive and apart, and nothing else uses either until this returns.
        staging.workers.share(divided(staging, parts), &|piece| unsafe {
            parts.scatter(piece.clone(), room.add(piece.start * parts.record_size()))
        })
    }
}

impl DeviceArray<Records> {
    /// The buffer and the number of the first item, if the items are its records and follow each other.
    fn as_run(&self) -> Option<(Buffer<Records>, usize)> {
        let has_whole_records =
            Arc::ptr_eq(&self.element, &self.storage.element) && self.field_offset == 0;
        (has_whole_records && self.is_contiguous(Order::RowMajor))
            .then(|| (Buffer::new(self.storage.clone()), self.view.offset()))
    }
}

/// Zeros for all of the records, side by side.
fn room_for(parts: &Parts) -> Result<Vec<u8>> {
    let len = parts.count().saturating_mul(parts.record_size());
    let mut bytes = new_room(len)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

fn divided(staging: &Staging, parts: &Parts) -> Division {
    let size = parts.record_size();
    staging.divide(parts.count(), size, records_in(PIECE_BYTES, size))
}
