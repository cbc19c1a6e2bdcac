//! Transfers between any host bytes and a user's own buffer, where the records, offsets and strides
//! of both sides are known only at run time. Bindings to other languages are built on these.

use std::ops::Range;
use std::sync::Arc;

use opencl3::types::cl_mem;

use super::DeviceArray;
use crate::error::{Result, error};
use crate::model::layout::Layout;
use crate::model::types::{Scalar, Type};
use crate::model::view::View;
use crate::opencl::buffer::Records;
use crate::opencl::driver::Allocation;
use crate::opencl::element::{Element, ElementKey};
use crate::opencl::handle::Device;
use crate::opencl::storage::Storage;
use crate::opencl::transfer::{HostSource, HostTarget};
use crate::rust::{Backing, HostType};
use crate::transfer::copy::reserve;
use crate::transfer::staging::strided::{
    Destination, Placement, SCATTERED_SLAB_BYTES, check_time_units, gather, in_host_order, run_of,
    scatter,
};

/// Both sides, with their axes in the order and the direction of the host's memory.
pub(super) struct Sides {
    pub array: DeviceArray<Records>,
    /// It counts bytes.
    pub host: View,
    /// Whether the host's bytes are the buffer's own memory. Then all records must be read before
    /// any is written.
    overlap: bool,
}

impl Device {
    /// Converts the records of `shape` from `bytes` into `memory`, matching members by name. Only
    /// the members' bytes change: padding stays as it is, like the gaps between records.
    ///
    /// # Safety
    ///
    /// As for [`wrap_buffer`](Self::wrap_buffer), during this call. `memory` may be null if there
    /// are no records.
    ///
    /// # Errors
    ///
    /// If the types have other members or units of time, a placement reaches outside its memory,
    /// or a value is invalid.
    pub unsafe fn write_strided(
        &self,
        shape: &[usize],
        (memory, to): (cl_mem, Placement),
        (bytes, from): (&[u8], Placement),
    ) -> Result<()> {
        // SAFETY: the caller vouches for the memory object.
        let sides = unsafe { self.sides(shape, (memory, to), (bytes, from)) }?;
        sides.map_or(Ok(()), |sides| sides.write(bytes, Destination::InUse))
    }

    /// As [`write_strided`](Self::write_strided), for records in `memory` that hold nothing yet.
    ///
    /// # Safety
    ///
    /// The same.
    #[doc(hidden)]
    pub unsafe fn write_strided_to_new(
        &self,
        shape: &[usize],
        (memory, to): (cl_mem, Placement),
        (bytes, from): (&[u8], Placement),
    ) -> Result<()> {
        // SAFETY: the caller vouches for the memory object.
        let sides = unsafe { self.sides(shape, (memory, to), (bytes, from)) }?;
        sides.map_or(Ok(()), |sides| sides.write(bytes, Destination::New))
    }

    /// Converts the records of `shape` from `memory` into `bytes`, whose other bytes stay: those
    /// between the records, and their padding.
    ///
    /// # Safety
    ///
    /// As for [`write_strided`](Self::write_strided), whose errors it has too.
    pub unsafe fn read_strided(
        &self,
        shape: &[usize],
        (memory, from): (cl_mem, Placement),
        (bytes, to): (&mut [u8], Placement),
    ) -> Result<()> {
        // SAFETY: the caller vouches for the memory object.
        let sides = unsafe { self.sides(shape, (memory, from), (bytes, to)) }?;
        let Some(sides) = sides else { return Ok(()) };
        match sides.sparing_gaps(to.ty, from.ty)? {
            Some((array, run)) => {
                array.read_rows(HostTarget::bytes(&array.element, &mut bytes[run])?, 0)
            }
            None => sides.read(bytes, Destination::InUse),
        }
    }

    /// As [`read_strided`](Self::read_strided), for records in `bytes` that hold nothing yet.
    ///
    /// # Safety
    ///
    /// The same.
    #[doc(hidden)]
    pub unsafe fn read_strided_to_new(
        &self,
        shape: &[usize],
        (memory, from): (cl_mem, Placement),
        (bytes, to): (&mut [u8], Placement),
    ) -> Result<()> {
        // SAFETY: the caller vouches for the memory object.
        let sides = unsafe { self.sides(shape, (memory, from), (bytes, to)) }?;
        sides.map_or(Ok(()), |sides| sides.read(bytes, Destination::New))
    }

    /// `None` if there are no records.
    ///
    /// # Safety
    ///
    /// `memory` must be a live memory object, unless there are no records.
    pub(super) unsafe fn sides(
        &self,
        shape: &[usize],
        (memory, on_device): (cl_mem, Placement),
        (bytes, on_host): (&[u8], Placement),
    ) -> Result<Option<Sides>> {
        let element = self.stated_element(on_host.ty, on_device.ty, Backing::Bytes)?;
        let host = on_host.view(shape, bytes.len(), element.host_size())?;
        if host.is_empty() {
            return Ok(None);
        }
        // SAFETY: it is a live memory object.
        let memory = unsafe { Allocation::adopt(&self.context.driver, memory) }?;
        let overlap = memory.is_backed_by(bytes)?;
        let array = self.array_within(memory, element, shape, on_device)?;
        let [host, view] = in_host_order(&host, &array.view)?;
        Ok(Some(Sides { array: array.viewed(view), host, overlap }))
    }

    fn stated_element(&self, host: &Type, device: &Type, backing: Backing) -> Result<Arc<Element>> {
        self.cached(ElementKey::Stated(host.clone(), device.clone(), backing), || {
            check_time_units(host, device)?;
            let host = HostType::plain(host.clone(), Layout::predicted(host)?, backing);
            Element::new(host, Layout::predicted(device)?)
        })
    }

    fn array_within(
        &self,
        memory: Allocation,
        element: Arc<Element>,
        shape: &[usize],
        Placement { offset, strides, .. }: Placement,
    ) -> Result<DeviceArray<Records>> {
        // A view counts the storage's records. Where strides fall between items, those are bytes.
        let unit =
            if strides.iter().all(|stride| stride.unsigned_abs().is_multiple_of(element.size())) {
                element.clone()
            } else {
                let byte = Type::from(Scalar::UChar);
                Element::new(HostType::described(&byte)?, Layout::predicted(&byte)?)?
            };
        let size = unit.size();
        let field_offset = offset % size;
        let len = (memory.len() + size).saturating_sub(field_offset + element.size()) / size;
        let strides = Vec::from_iter(strides.iter().map(|stride| stride / size as isize));
        let view = View::new(shape, &strides, offset / size, len).map_err(|cause| {
            error!(Shape, "the array does not fit in its buffer of {} bytes", memory.len())
                .help("check its shape, strides and offset")
                .caused_by(cause)
        })?;
        let storage =
            Storage { device: self.clone(), element: unit, len, memory: Some(Arc::new(memory)) };
        Ok(DeviceArray::<Records>::new(storage, view).part(field_offset, element))
    }
}

impl Sides {
    fn write(&self, bytes: &[u8], destination: Destination) -> Result<()> {
        let element = &self.array.element;
        let members = destination.writable(element.layout())?;
        let send = |array: &DeviceArray<Records>, compact: &[u8], first| match &members {
            Some(members) => array.send_members(compact, first, members),
            None => array.send_rows(HostSource::bytes(element, compact)?, first),
        };
        if let Some(run) = self.host_run() {
            return send(&self.array, &bytes[run], 0);
        }
        self.array.writing()?;
        self.for_each_slab(usize::MAX, |slab, host, compact, first| {
            gather(bytes, host, element.host_size(), compact);
            send(slab, compact, first)
        })
    }

    fn read(&self, bytes: &mut [u8], destination: Destination) -> Result<()> {
        let element = &self.array.element;
        let members = destination.writable(&element.codec.host.layout)?;
        let fetch = |array: &DeviceArray<Records>, compact: &mut [u8], first| {
            array.read_rows(HostTarget::bytes(element, compact)?, first)
        };
        if let (Some(run), None) = (self.host_run(), &members) {
            if let Destination::New = destination {
                self.array.device().staging.populate_bytes(&mut bytes[run.clone()])?;
            }
            return fetch(&self.array, &mut bytes[run], 0);
        }
        let max_bytes = if members.is_some() { SCATTERED_SLAB_BYTES } else { usize::MAX };
        self.for_each_slab(max_bytes, |slab, host, compact, first| {
            fetch(slab, compact, first)?;
            scatter(compact, element.host_size(), members.as_ref(), host, bytes);
            Ok(())
        })
    }

    /// If the host's records follow each other and have gaps: the array, with a plan that writes only
    /// their members, and their bytes. All threads can run a plan, and one would scatter.
    pub fn sparing_gaps(
        &self,
        host: &Type,
        device: &Type,
    ) -> Result<Option<(DeviceArray<Records>, Range<usize>)>> {
        let layout = &self.array.element.codec.host.layout;
        let Some(run) = self.host_run().filter(|_| layout.data_size() < layout.size()) else {
            return Ok(None);
        };
        let element = self.array.device().stated_element(host, device, Backing::BytesInUse)?;
        let mut array = self.array.part(0, element.clone());
        if Arc::ptr_eq(&array.storage.element, &self.array.element) {
            array.storage.element = element;
        }
        Ok(Some((array, run)))
    }

    /// The host's bytes, if a transfer can work right in them: its records must follow each other.
    pub fn host_run(&self) -> Option<Range<usize>> {
        run_of(&self.host, self.array.element.host_size()).filter(|_| !self.overlap)
    }

    /// Calls `visit` with each slab on both sides, room for its records without gaps, and the
    /// number of records before it.
    fn for_each_slab(
        &self,
        max_bytes: usize,
        mut visit: impl FnMut(&DeviceArray<Records>, &View, &mut [u8], usize) -> Result<()>,
    ) -> Result<()> {
        let size = self.array.element.host_size();
        let max_bytes = max_bytes.min(self.array.device().staging.slab_bytes());
        let len = self.host.len();
        let max_len = if self.overlap { len } else { (max_bytes / size).clamp(1, len) };
        let mut compact = reserve(max_len * size)?;
        compact.resize(max_len * size, 0);
        let mut done = 0;
        for selects in self.host.slabs(max_len) {
            let slab = self.array.viewed(self.array.view.slice(&selects)?);
            visit(&slab, &self.host.slice(&selects)?, &mut compact[..slab.len() * size], done)?;
            done += slab.len();
        }
        Ok(())
    }
}
