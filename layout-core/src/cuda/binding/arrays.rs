//! Transfers between any host memory and any device array, with strides on both sides.

use std::sync::{Arc, LazyLock, Mutex};

use cudarc::driver::CudaStream;

use super::gpu::{Gpu, StreamHandle};
use super::strided::Strided;
use crate::cache::Cache;
use crate::cuda::element::Element;
use crate::cuda::link::Dense;
use crate::cuda::nvrtc::Nvrtc;
use crate::cuda::transfer;
use crate::error::Result;
use crate::lock::lock;
use crate::model::types::Type;
use crate::rust::Backing;
use crate::transfer::staging::strided::{
    self, Contents, HostArray, MemberBytes, Placement, Sides, Way,
};

/// An array on a GPU.
pub struct DeviceSide<'a> {
    /// Its offset is an address. The records have the shape of the host's.
    pub placement: Placement<'a>,
    /// What else its memory holds.
    pub contents: Contents,
    pub stream: StreamHandle,
    /// Only a view with gaps needs it.
    pub nvrtc: &'a (dyn Fn() -> Result<Nvrtc> + Sync),
}

/// A transfer of at least one record, whose device side is live memory.
struct Transfer {
    element: Arc<Element>,
    sides: Sides,
    stream: Arc<CudaStream>,
    /// Last, as it gives the thread's context back.
    gpu: Gpu,
}

impl DeviceSide<'_> {
    /// Converts the host's records into these, matching members by name.
    ///
    /// # Safety
    ///
    /// The array must be writable device memory, and its stream live, during this call. The host's parts
    /// must be memory that nothing changes meanwhile.
    pub unsafe fn write(&self, host: HostArray) -> Result<()> {
        // SAFETY: the caller's promise.
        let transfer = unsafe { self.transfer(host, Way::Up) }?;
        let Some(transfer) = transfer else { return Ok(()) };

        let (element, staging) = (&*transfer.element, &*transfer.gpu.cuda.staging);
        // SAFETY: the element is the host's, and the rest is the caller's promise.
        let source = unsafe { transfer.sides.source(element, staging, self.contents) }?;

        match (transfer.dense(), self.contents.writable(element.layout())?) {
            (Some(mut link), None) => transfer::send(staging, source, 0, &mut link),
            (_, members) => {
                let mut link = transfer.strided(&(self.nvrtc)()?, members)?;
                transfer::send(staging, source, 0, &mut link)
            }
        }
    }

    /// Converts these records into the host's.
    ///
    /// # Safety
    ///
    /// The array must be device memory, and its stream live, during this call. The host's parts must be
    /// memory that nothing uses meanwhile.
    pub unsafe fn read(&self, host: HostArray) -> Result<()> {
        // SAFETY: the caller's promise.
        let transfer = unsafe { self.transfer(host, Way::Down) }?;
        let Some(transfer) = transfer else { return Ok(()) };

        let staging = &*transfer.gpu.cuda.staging;
        // SAFETY: the element is the host's, and the rest is the caller's promise.
        let target = unsafe { transfer.sides.target(&*transfer.element, staging) }?;

        match transfer.dense() {
            Some(mut link) => transfer::fetch(staging, target, 0, &mut link),
            None => {
                let mut link = transfer.strided(&(self.nvrtc)()?, None)?;
                transfer::fetch(staging, target, 0, &mut link)
            }
        }
    }

    /// `None` if there are no records.
    ///
    /// # Safety
    ///
    /// The array must be device memory, and its stream live, while the result is.
    unsafe fn transfer(&self, host: HostArray, way: Way) -> Result<Option<Transfer>> {
        let mut element = stated_element(&host.ty, self.placement.ty, Backing::Bytes)?;
        if host.parts.count() == 0 {
            return Ok(None);
        }

        // The view counts from address zero, and the driver knows where its memory ends.
        let view = self.placement.view(host.parts.shape(), usize::MAX, element.size())?;
        let span = view.span();
        let gpu = Gpu::holding(span.start as u64..(span.end - 1) as u64 + element.size() as u64)?;
        // SAFETY: the caller's promise.
        let stream = unsafe { gpu.stream(self.stream) }?;

        let sides = Sides::new(host, view, &element.codec, way)?;
        if element.codec.host.has_gaps() {
            element = stated_element(
                &sides.host.ty,
                self.placement.ty,
                sides.backing(way, self.contents),
            )?;
        }
        Ok(Some(Transfer { element, sides, stream, gpu }))
    }
}

impl Transfer {
    /// The link to the device's records, if they follow each other.
    fn dense(&self) -> Option<Dense<'_>> {
        let size = self.element.size();
        let run = self.sides.device_run(size)?;
        // SAFETY: the view is live memory, and the link is used for its records only.
        Some(unsafe { Dense::new(&self.stream, run.start as u64, size) })
    }

    /// The link by a kernel. If there are `members`, it writes only those.
    fn strided(&self, nvrtc: &Nvrtc, members: Option<MemberBytes>) -> Result<Strided<'_>> {
        let is_member = match members {
            Some(members) => members.flags(),
            None => vec![1; self.element.size()],
        };
        // SAFETY: the view is live memory, and the link is used for its records only.
        unsafe { Strided::new(nvrtc, &self.stream, &self.sides.device, &is_member) }
    }
}

fn stated_element(host: &Type, device: &Type, backing: Backing) -> Result<Arc<Element>> {
    type Elements = Cache<(Type, Type, Backing), Arc<Element>>;
    static ELEMENTS: LazyLock<Mutex<Elements>> = LazyLock::new(Mutex::default);

    let key = (host.clone(), device.clone(), backing);
    if let Some(known) = lock(&ELEMENTS).get(&key) {
        return Ok(known.clone());
    }

    let (host, layout) = strided::stated(host, device, backing)?;
    let element = Element::new(host, layout)?;
    lock(&ELEMENTS).extend([(key, element.clone())]);
    Ok(element)
}
