//! The transfers of `foreign`, on a stream. A view passes through compact memory on its own side.
//! Each call gives all of the driver's events, since a failure shows only in the one that has met it.

use std::sync::{Arc, LazyLock};

use ndarray::Order;
use opencl3::types::{cl_event, cl_mem};

use super::DeviceArray;
use super::copy::DISCRETE_SLAB_BYTES;
use super::foreign::Sides;
use super::strided_copy::copy_members;
use crate::error::Result;
use crate::lock::lock;
use crate::model::view::{self, View};
use crate::opencl::buffer::{Buffer, Records};
use crate::opencl::driver::Access;
use crate::opencl::storage::Storage;
use crate::opencl::stream::{Event, ForeignBytes, Pending, Stream};
use crate::transfer::copy::reserve;
use crate::transfer::staging::strided::{Destination, MemberBytes, Placement, gather, scatter};

/// The host's side of a transfer that outlasts its call.
pub struct HostArray<'a> {
    /// They must stay valid while `owner` lives.
    pub bytes: *mut [u8],
    /// Where its records are among them.
    pub placement: Placement<'a>,
    /// It is dropped once the transfer has no more use for the bytes.
    pub owner: Box<dyn Send>,
}

/// A download that [`Stream::read_strided`] has started.
pub struct StridedRead {
    pending: Pending<ForeignBytes>,
    /// Where the records go from there, unless they arrive in their places.
    target: Option<Scattered>,
}

struct Scattered {
    array: ForeignBytes,
    places: View,
    record_size: usize,
    members: Option<MemberBytes>,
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

    /// Starts what [`Device::write_strided`](crate::Device::write_strided) does. Only records that are
    /// `new` are written whole, with their padding.
    ///
    /// # Safety
    ///
    /// The same, and nothing may change the host's bytes until the events have ended.
    pub unsafe fn write_strided(
        &self,
        shape: &[usize],
        device: (cl_mem, Placement),
        host: HostArray,
        is_new: bool,
    ) -> Result<Vec<Event>> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "an upload to a view".into());
        // SAFETY: the caller vouches for the bytes and for the memory object.
        let (bytes, sides) = unsafe {
            (&*host.bytes, self.device().sides(shape, device, (&*host.bytes, host.placement))?)
        };
        let Some(sides @ Sides { array, .. }) = &sides else { return Ok(Vec::new()) };
        let uses = array.writing()?;
        let members = Destination::of(is_new).writable(array.element.layout())?;
        let records = match sides.host_run() {
            // SAFETY: the caller's promise.
            Some(run) => unsafe { ForeignBytes::new(part_of(host.bytes, run), host.owner) },
            None => {
                let mut compact = compact_records(sides)?;
                gather(bytes, &sides.host, array.element.host_size(), &mut compact);
                compact.into()
            }
        };
        if let (Some((mut buffer, start)), None) = (array.as_run(), &members) {
            return Ok(vec![self.write_at(&mut buffer, start, records)?.event()]);
        }
        uses.iter().try_for_each(|(memory, _)| memory.check_host_may(Access::Update))?;
        self.through_compact(array, |compact| {
            let sent = self.write(&mut Buffer::new(compact.storage.clone()), records)?.event();
            let uses = uses.into_iter().chain(compact.storage.reading());
            let placed = self.queue.start(&LABEL, uses, |operation| {
                match (&members, array.side().zip(compact.side())) {
                    (Some(members), Some((to, from))) => copy_members(
                        &self.device().context,
                        operation,
                        &to,
                        &from,
                        array.shape(),
                        members,
                    ),
                    _ => array.copy_items(operation, compact),
                }
            })?;
            Ok(vec![sent, Event(placed)])
        })
    }

    /// Starts what [`Device::read_strided`](crate::Device::read_strided) does. It gives the event
    /// after which the device's array is free, and nothing if there are no records.
    ///
    /// # Safety
    ///
    /// The same, and nothing may use the host's bytes until the read has been waited for.
    pub unsafe fn read_strided(
        &self,
        shape: &[usize],
        device: (cl_mem, Placement),
        host: HostArray,
        is_new: bool,
    ) -> Result<Option<StridedRead>> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "a download from a view".into());
        // SAFETY: the caller vouches for the bytes and for the memory object.
        let sides = unsafe { self.device().sides(shape, device, (&*host.bytes, host.placement)) }?;
        let Some(sides) = &sides else { return Ok(None) };
        let sparing =
            if is_new { None } else { sides.sparing_gaps(host.placement.ty, device.1.ty)? };
        let array = sparing.as_ref().map_or(&sides.array, |(array, _)| array);
        // SAFETY: the caller's promise.
        let keeping = |bytes| unsafe { ForeignBytes::new(bytes, host.owner) };
        let (records, target) = match sides.host_run() {
            Some(run) => (keeping(part_of(host.bytes, run)), None),
            None => {
                let members = Destination::of(is_new).writable(&array.element.codec.host.layout)?;
                let (places, record_size) = (sides.host.clone(), array.element.host_size());
                let target = Scattered { array: keeping(host.bytes), places, record_size, members };
                (compact_records(sides)?.into(), Some(target))
            }
        };
        let pending = match array.as_run() {
            Some((buffer, start)) => self.read_at(&buffer, start, records)?,
            None => self.through_compact(array, |compact| {
                let uses = compact.writing()?.into_iter().chain(array.storage.reading());
                self.queue.start(&LABEL, uses, |operation| compact.copy_items(operation, array))?;
                self.read(&Buffer::new(compact.storage.clone()), records)
            })?,
        };
        Ok(Some(StridedRead { pending, target }))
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

impl StridedRead {
    /// It ends after the device's part.
    pub fn event(&self) -> Event {
        self.pending.event()
    }

    /// Waits for the device, and does the host's part.
    pub fn wait(self) -> Result<()> {
        let records = self.pending.wait()?;
        if let Some(Scattered { array, places, record_size, members }) = &self.target {
            // SAFETY: both are alive and apart, and nothing else uses either until this returns.
            let (records, bytes) = unsafe { (&*records.bytes, &mut *array.bytes) };
            scatter(records, *record_size, members.as_ref(), places, bytes);
        }
        Ok(())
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

fn compact_records(sides: &Sides) -> Result<Vec<u8>> {
    let len = sides.host.len().saturating_mul(sides.array.element.host_size());
    let mut bytes = reserve(len)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

fn part_of(bytes: *mut [u8], part: std::ops::Range<usize>) -> *mut [u8] {
    std::ptr::slice_from_raw_parts_mut(bytes.cast::<u8>().wrapping_add(part.start), part.len())
}
