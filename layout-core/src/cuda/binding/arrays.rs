//! Transfers between any host bytes and any device array, with strides on both sides.

use std::sync::{Arc, LazyLock, Mutex};

use cudarc::driver::CudaStream;

use super::gpu::{Gpu, StreamHandle};
use super::strided::Strided;
use crate::cache::Cache;
use crate::cuda::element::Element;
use crate::cuda::link::Dense;
use crate::cuda::nvrtc::Nvrtc;
use crate::cuda::transfer;
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::model::view::View;
use crate::rust::{Backing, HostType};
use crate::transfer::copy::reserve;
use crate::transfer::staging::strided::{
    Destination, MemberBytes, Placement, SCATTERED_SLAB_BYTES, check_time_units, gather,
    in_host_order, run_of, scatter,
};
use crate::transfer::staging::{HostSource, HostTarget};

/// An array on a GPU.
pub struct DeviceSide<'a> {
    /// Of the record whose indices are all zero.
    pub address: u64,
    pub shape: &'a [usize],
    /// In bytes.
    pub strides: &'a [isize],
    /// The records have the layout that it states, as for [`Placement`].
    pub ty: &'a Type,
    pub stream: StreamHandle,
    /// Only a view with gaps needs it.
    pub nvrtc: &'a (dyn Fn() -> Result<Nvrtc> + Sync),
}

impl DeviceSide<'_> {
    /// Converts the records of `bytes` into the array. Unless that `is_new`, only its members' bytes change.
    ///
    /// # Safety
    ///
    /// The array must be writable device memory, and its stream live, during this call.
    pub unsafe fn write(&self, (bytes, from): (&[u8], Placement), is_new: bool) -> Result<()> {
        let element = &*element(from.ty, self.ty, Backing::Bytes)?;
        let members = Destination::of(is_new).writable(element.layout())?;
        // SAFETY: the caller's promise.
        let Some(sides) = unsafe { self.sides(element, bytes.len(), from) }? else { return Ok(()) };
        if sides.device.may_repeat_items() {
            return Err(error!(
                Shape,
                "the array has several indices for one record, as after a broadcast"
            )
            .help("write to a copy of it"));
        }
        let mut way = sides.way(self, members.as_ref())?;
        let mut send =
            |compact: &[u8], first| way.send(HostSource::bytes(element, compact)?, first);
        if let Some(run) = run_of(&sides.host, element.codec.host.size) {
            return send(&bytes[run], 0);
        }
        sides.for_each_slab(usize::MAX, |places, compact, first| {
            gather(bytes, places, element.codec.host.size, compact);
            send(compact, first)
        })
    }

    /// Converts the array's records into `bytes`. Unless those are new, only the members' bytes change.
    ///
    /// # Safety
    ///
    /// The array must be device memory, and its stream live, during this call.
    pub unsafe fn read(&self, (bytes, to): (&mut [u8], Placement), is_new: bool) -> Result<()> {
        let whole = &*element(to.ty, self.ty, Backing::Bytes)?;
        // SAFETY: the caller's promise.
        let Some(sides) = unsafe { self.sides(whole, bytes.len(), to) }? else { return Ok(()) };
        let mut way = sides.way(self, None)?;
        let size = whole.codec.host.size;
        if let Some(run) = run_of(&sides.host, size) {
            if is_new {
                sides.gpu.cuda.staging.populate_bytes(&mut bytes[run.clone()])?;
                return way.fetch(HostTarget::bytes(whole, &mut bytes[run])?, 0);
            }
            let sparing = element(to.ty, self.ty, Backing::BytesInUse)?;
            return way.fetch(HostTarget::bytes(&*sparing, &mut bytes[run])?, 0);
        }
        let members = Destination::of(is_new).writable(&whole.codec.host.layout)?;
        let max_bytes = if members.is_some() { SCATTERED_SLAB_BYTES } else { usize::MAX };
        sides.for_each_slab(max_bytes, |places, compact, first| {
            way.fetch(HostTarget::bytes(whole, compact)?, first)?;
            scatter(compact, size, members.as_ref(), places, bytes);
            Ok(())
        })
    }

    /// `None` if there are no records.
    ///
    /// # Safety
    ///
    /// The array must be device memory, and its stream live, while the result is.
    unsafe fn sides<'e>(
        &self,
        element: &'e Element,
        host_len: usize,
        on_host: Placement,
    ) -> Result<Option<Sides<'e>>> {
        let host = on_host.view(self.shape, host_len, element.codec.host.size)?;
        if host.is_empty() {
            return Ok(None);
        }
        // The view counts from address zero, and the driver knows where its memory ends.
        let device = View::new(self.shape, self.strides, self.address as usize, usize::MAX)?;
        let [host, device] = in_host_order(&host, &device)?;
        let span = device.span();
        let gpu = Gpu::holding(span.start as u64..(span.end - 1) as u64 + element.size() as u64)?;
        // SAFETY: the caller's promise.
        let stream = unsafe { gpu.stream(self.stream) }?;
        Ok(Some(Sides { element, host, device, stream, gpu }))
    }
}

fn element(host: &Type, device: &Type, backing: Backing) -> Result<Arc<Element>> {
    type Elements = Cache<(Type, Type, Backing), Arc<Element>>;
    static ELEMENTS: LazyLock<Mutex<Elements>> = LazyLock::new(Mutex::default);
    let key = (host.clone(), device.clone(), backing);
    if let Some(known) = lock(&ELEMENTS).get(&key) {
        return Ok(known.clone());
    }
    check_time_units(host, device)?;
    let host = HostType::plain(host.clone(), Layout::predicted(host)?, backing);
    let element = Element::new(host, Layout::predicted(device)?)?;
    lock(&ELEMENTS).extend([(key, element.clone())]);
    Ok(element)
}

/// Both sides in bytes, in the order of the host's memory. `device` is live memory.
struct Sides<'a> {
    element: &'a Element,
    host: View,
    device: View,
    stream: Arc<CudaStream>,
    /// Last, as it gives the thread's context back.
    gpu: Gpu,
}

/// The way to the device's records, which is by a kernel unless they are one run of bytes.
struct Way<'a> {
    sides: &'a Sides<'a>,
    strided: Option<Strided<'a>>,
}

impl Sides<'_> {
    fn way(&self, array: &DeviceSide, members: Option<&MemberBytes>) -> Result<Way<'_>> {
        let size = self.element.size();
        if members.is_none() && run_of(&self.device, size).is_some() {
            return Ok(Way { sides: self, strided: None });
        }
        let mut is_member = vec![u8::from(members.is_none()); size];
        if let Some(members) = members {
            members.scatter(&vec![1; size], &mut is_member, &mut [0].into_iter());
        }
        // SAFETY: the view is live memory, and the link is used for its records only.
        let strided =
            unsafe { Strided::new(&(array.nvrtc)()?, &self.stream, &self.device, &is_member) }?;
        Ok(Way { sides: self, strided: Some(strided) })
    }

    /// Calls `visit` with each slab of the host's side, room for its records without gaps, and the
    /// number of records before it.
    fn for_each_slab(
        &self,
        max_bytes: usize,
        mut visit: impl FnMut(&View, &mut [u8], usize) -> Result<()>,
    ) -> Result<()> {
        let size = self.element.codec.host.size;
        let max_len =
            (max_bytes.min(self.gpu.cuda.staging.slab_bytes()) / size).clamp(1, self.host.len());
        let mut compact = reserve(max_len * size)?;
        compact.resize(max_len * size, 0);
        let mut done = 0;
        for selects in self.host.slabs(max_len) {
            let places = self.host.slice(&selects)?;
            visit(&places, &mut compact[..places.len() * size], done)?;
            done += places.len();
        }
        Ok(())
    }

    /// For the records from number `first`, if all follow each other.
    fn dense(&self, first: usize) -> Dense<'_> {
        let size = self.element.size();
        // SAFETY: the view is live memory, and the link is used for its records only.
        unsafe { Dense::new(&self.stream, (self.device.offset() + first * size) as u64, size) }
    }
}

impl Way<'_> {
    fn send(&mut self, source: HostSource<Element>, first: usize) -> Result<()> {
        let staging = &self.sides.gpu.cuda.staging;
        match &mut self.strided {
            Some(link) => transfer::send(staging, source, first, link.starting_at(first)),
            None => transfer::send(staging, source, first, &mut self.sides.dense(first)),
        }
    }

    fn fetch(&mut self, target: HostTarget<Element>, first: usize) -> Result<()> {
        let staging = &self.sides.gpu.cuda.staging;
        match &mut self.strided {
            Some(link) => transfer::fetch(staging, target, first, link.starting_at(first)),
            None => transfer::fetch(staging, target, first, &mut self.sides.dense(first)),
        }
    }
}
