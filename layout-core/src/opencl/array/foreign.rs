//! Transfers between any host memory and a user's own buffer, where the records, offsets and strides
//! of both sides are known only at run time. Bindings to other languages are built on these.

use std::sync::Arc;

use opencl3::types::cl_mem;

use super::DeviceArray;
use crate::error::{Result, error};
use crate::model::types::{Scalar, Type};
use crate::model::view::View;
use crate::opencl::buffer::Records;
use crate::opencl::driver::{Access, Allocation};
use crate::opencl::element::{Element, ElementKey};
use crate::opencl::handle::Device;
use crate::opencl::storage::Storage;
use crate::opencl::transfer::{HostSource, HostTarget, Span};
use crate::rust::Backing;
use crate::transfer::staging::strided::{self, Contents, HostArray, Placement, Sides, Way};

/// Records in a user's own buffer.
#[derive(Clone, Copy)]
pub struct ForeignArray<'a> {
    /// The handle in whose queue transfers run.
    pub device: &'a Device,
    /// It may be null if there are no records.
    pub memory: cl_mem,
    /// Where the records are in it. They have the shape of the host's.
    pub placement: Placement<'a>,
    /// What else it holds.
    pub contents: Contents,
}

/// A transfer of at least one record.
pub(super) struct Transfer<'a> {
    device: &'a Device,
    pub sides: Sides,
    pub element: Arc<Element>,
    memory: Arc<Allocation>,
    /// Whether the host's bytes may be the buffer's own memory. Then all records must be read before
    /// any is written.
    pub overlaps: bool,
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
        (memory, placement): (cl_mem, Placement),
        (bytes, from): (&[u8], Placement),
    ) -> Result<()> {
        let host = HostArray::within(std::ptr::from_ref(bytes).cast_mut(), shape, from)?;
        let array = ForeignArray { device: self, memory, placement, contents: Contents::Shared };
        // SAFETY: the caller vouches for the memory object, and the bytes are borrowed.
        unsafe { array.write(host) }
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
        (memory, placement): (cl_mem, Placement),
        (bytes, to): (&mut [u8], Placement),
    ) -> Result<()> {
        let host = HostArray::within(bytes, shape, to)?;
        let array = ForeignArray { device: self, memory, placement, contents: Contents::Shared };
        // SAFETY: as in `write_strided`.
        unsafe { array.read(host) }
    }

    fn stated_element(&self, host: &Type, device: &Type, backing: Backing) -> Result<Arc<Element>> {
        self.cached(ElementKey::Stated(host.clone(), device.clone(), backing), || {
            let (host, layout) = strided::stated(host, device, backing)?;
            Element::new(host, layout)
        })
    }
}

impl<'a> ForeignArray<'a> {
    /// Converts the host's records into these, matching members by name.
    ///
    /// # Safety
    ///
    /// As for [`Device::write_strided`]. The host's parts must be memory that nothing changes meanwhile.
    pub unsafe fn write(&self, host: HostArray) -> Result<()> {
        // SAFETY: the caller vouches for the memory object.
        let transfer = unsafe { self.transfer(host, Way::Up) }?;
        let Some(transfer) = transfer else { return Ok(()) };

        let staging = &self.device.staging;
        // SAFETY: the element is the host's, and the rest is the caller's promise.
        let source = unsafe { transfer.sides.source(&*transfer.element, staging, self.contents) }?;

        let send = |source: HostSource| transfer.send(source, self.contents);
        if transfer.overlaps { staging.send_copy(source, 0, send) } else { send(source) }
    }

    /// Converts these records into the host's.
    ///
    /// # Safety
    ///
    /// As for [`Device::read_strided`]. The host's parts must be memory that nothing uses meanwhile.
    pub unsafe fn read(&self, host: HostArray) -> Result<()> {
        // SAFETY: the caller vouches for the memory object.
        let transfer = unsafe { self.transfer(host, Way::Down) }?;
        let Some(transfer) = transfer else { return Ok(()) };

        let staging = &self.device.staging;
        // SAFETY: the element is the host's, and the rest is the caller's promise.
        let target = unsafe { transfer.sides.target(&*transfer.element, staging) }?;

        let fetch = |target: HostTarget| transfer.fetch(target);
        if transfer.overlaps { staging.fetch_copy(target, 0, fetch) } else { fetch(target) }
    }

    /// `None` if there are no records.
    ///
    /// # Safety
    ///
    /// The memory object must be live, unless there are no records.
    pub(super) unsafe fn transfer(
        &self,
        host: HostArray,
        way: Way,
    ) -> Result<Option<Transfer<'a>>> {
        let Self { device, placement, .. } = *self;
        let mut element = device.stated_element(&host.ty, placement.ty, Backing::Bytes)?;
        if host.parts.count() == 0 {
            return Ok(None);
        }

        // SAFETY: it is a live memory object.
        let memory = unsafe { Allocation::adopt(&device.context.driver, self.memory) }?;
        let len = memory.len();
        let view = placement.view(host.parts.shape(), len, element.size()).map_err(|cause| {
            error!(Shape, "the array does not fit in its buffer of {len} bytes")
                .help("check its shape, strides and offset")
                .caused_by(cause)
        })?;

        let overlaps = memory.host_addresses().is_some_and(|own| host.parts.may_overlap(&own));
        let sides = Sides::new(host, view, &element.codec, way)?;
        if element.codec.host.has_gaps() {
            element = device.stated_element(
                &sides.host.ty,
                placement.ty,
                sides.backing(way, self.contents),
            )?;
        }

        Ok(Some(Transfer { device, sides, element, memory: Arc::new(memory), overlaps }))
    }
}

impl Transfer<'_> {
    fn send(&self, source: HostSource, contents: Contents) -> Result<()> {
        let members = contents.writable(self.element.layout())?;

        if let (Some(span), None) = (self.span()?, &members) {
            let uses = [(&*self.memory, Access::Update)];
            return self.device.queue.run(uses, |work| self.device.send(work, source, span));
        }
        self.array()?.send_members(source, members)
    }

    fn fetch(&self, target: HostTarget) -> Result<()> {
        let Some(span) = self.span()? else { return self.array()?.read_rows(target, 0) };

        let uses = [(&*self.memory, Access::Read)];
        self.device.queue.run(uses, |work| self.device.fetch(work, span, target))
    }

    /// The device's records, if they follow each other.
    fn span(&self) -> Result<Option<Span<'_>>> {
        let record_size = self.element.size();
        let Some(run) = self.sides.device_run(record_size) else { return Ok(None) };
        Ok(Some(Span { region: self.memory.region(run.start, run.len())?, record_size, first: 0 }))
    }

    /// The device's side as an array.
    pub fn array(&self) -> Result<DeviceArray<Records>> {
        let (bytes, element) = (&self.sides.device, self.element.clone());

        // A view counts the storage's records. Where strides fall between items, those are bytes.
        let is_whole = |stride: &isize| stride.unsigned_abs().is_multiple_of(element.size());
        let unit = if bytes.strides().iter().all(is_whole) {
            element.clone()
        } else {
            let byte = Type::from(Scalar::UChar);
            self.device.stated_element(&byte, &byte, Backing::Bytes)?
        };

        let size = unit.size();
        let field_offset = bytes.offset() % size;
        let len = (self.memory.len() + size).saturating_sub(field_offset + element.size()) / size;
        let strides = Vec::from_iter(bytes.strides().iter().map(|stride| stride / size as isize));
        let view = View::new(bytes.shape(), &strides, bytes.offset() / size, len)?;

        let memory = Some(self.memory.clone());
        let storage = Storage { device: self.device.clone(), element: unit, len, memory };
        Ok(DeviceArray::<Records>::new(storage, view).part(field_offset, element))
    }
}
