//! Copies between arrays on the device, and the piecewise transfers that are built on them.

use std::sync::Arc;

use ndarray::Order;

use super::strided_copy::Side;
use super::{DeviceArray, view_order};
use crate::copy::{reserve, same_places};
use crate::device::driver::lock;
use crate::device::storage::{Element, Storage};
use crate::device::transfer::Span;
use crate::error::Result;
use crate::host::{Backing, HostType};
use crate::view::{self, View};

/// Device memory is not the host's to count, and larger slabs keep the link busier.
const DISCRETE_SLAB_BYTES: usize = 256 << 20;

impl<T> DeviceArray<T> {
    /// A compact copy on the device that keeps this array's order of axes in memory: that of a
    /// Fortran array is a Fortran array.
    pub fn copy(&self) -> Result<Self> {
        let _access = self.reading();
        self.copied_as(self.view.compacted())
    }

    /// A compact copy on the device, in `order`.
    pub fn to_order(&self, order: Order) -> Result<Self> {
        let _access = self.reading();
        self.copied_as(View::compact(self.shape(), view_order(order))?)
    }

    /// The items, read and placed in `order`, under another shape: a view where strides can do
    /// that, and otherwise a copy.
    pub fn reshape(&self, shape: &[usize], order: Order) -> Result<Self> {
        match self.view.reshaped(shape, view_order(order))? {
            Some(view) => Ok(self.viewed(view)),
            None => Ok(self.to_order(order)?.viewed(View::compact(shape, view_order(order))?)),
        }
    }

    /// Copies `source`, broadcast to this shape, on the device. Only this view's own bytes change.
    /// Where the two overlap, the result is as if `source` had been copied first.
    pub fn assign(&self, source: &Self) -> Result<()> {
        self.device().check_owns(source.device())?;
        source.view.broadcast(self.shape())?;
        let _access = self.writing()?;
        let (ours, theirs) = (self.view.span(), source.view.span());
        let source = if !same_places(self.layout(), source.layout()) {
            source.converted_like(&self.element)?
        } else if self.cl_mem() == source.cl_mem()
            && ours.start < theirs.end
            && theirs.start < ours.end
        {
            source.copied_as(source.view.compacted())?
        } else {
            source.clone()
        };
        self.copy_items(&source.broadcast(self.shape())?)
    }

    /// A new array with the compact `view`, whose contents the caller must write.
    fn blank(&self, view: View) -> Result<Self> {
        Ok(Self {
            descr: self.descr.clone(),
            ..Self::new(Storage::allocate(self.device(), self.element.clone(), view.len())?, view)
        })
    }

    fn copied_as(&self, view: View) -> Result<Self> {
        let copy = self.blank(view)?;
        copy.copy_items(self)?;
        Ok(copy)
    }

    /// One Rust type can lie in two ways, as `float[3]` and as a `float3` field do. That is rare
    /// enough to go through the host.
    fn converted_like(&self, element: &Arc<Element>) -> Result<Self> {
        let as_bytes = HostType {
            ty: element.codec.host.ty.clone(),
            layout: element.layout().clone(),
            backing: Backing::Bytes,
        };
        let reader = Element::new(as_bytes, self.layout().clone())?;
        let storage = Storage::allocate(self.device(), element.clone(), self.len())?;
        let mut bytes: Vec<u8> = reserve(self.len() * element.size())?;
        // SAFETY: there is room for every item, and the plan writes all their bytes.
        unsafe {
            self.fetch_rows(&reader, bytes.as_mut_ptr(), 0)?;
            bytes.set_len(self.len() * element.size());
        }
        storage
            .memory
            .iter()
            .try_for_each(|memory| self.device().queue().write_bytes(memory, 0, &bytes))?;
        Ok(Self::new(storage, View::compact(self.shape(), view::Order::RowMajor)?))
    }

    /// `source` must have this shape and layout, and share no byte with this view.
    fn copy_items(&self, source: &Self) -> Result<()> {
        let (Some(dst), Some(src)) = (self.side(), source.side()) else { return Ok(()) };
        // SAFETY: each view lies within its buffer, and each item within its record.
        unsafe { self.device().copy_strided(dst, src, self.shape(), self.element.size()) }
    }

    fn side(&self) -> Option<Side<'_>> {
        let memory = self.storage.memory.as_deref().filter(|_| !self.is_empty())?;
        Some(Side { memory, at: self.byte_offset() as isize, strides: self.byte_strides() })
    }

    /// The items as one run of the buffer, if that is how they lie in row-major order.
    fn as_span(&self, first: usize) -> Option<Span<'_>> {
        let side = self.side().filter(|_| self.is_contiguous(Order::RowMajor))?;
        Some(Span { memory: side.memory, at: self.byte_offset(), count: self.len(), first })
    }

    /// Calls `visit` with each slab of this view in row-major order, a compact array of the slab's
    /// shape to pass it through, and the number of items before it.
    fn for_each_slab(
        &self,
        mut visit: impl FnMut(&Self, &Self, usize) -> Result<()>,
    ) -> Result<()> {
        let info = self.device().info();
        let bytes = if info.shares_host_memory {
            self.device().transfers.slab_bytes()
        } else {
            DISCRETE_SLAB_BYTES.min(info.max_allocation / 8)
        };
        let max_len = (bytes / self.element.size()).max(1).min(self.len());
        let (spare, needed) = (&self.device().transfers.spare, max_len * self.element.size());
        let kept = lock(spare).take().filter(|(_, size)| *size >= needed);
        let (memory, size) = match kept {
            Some(kept) => kept,
            None => (Arc::new(self.device().context().memory(needed, false)?), needed),
        };
        let room = Storage {
            device: self.device().clone(),
            element: self.element.clone(),
            len: max_len,
            memory: Some(memory.clone()),
        };
        let mut done = 0;
        for selects in self.view.slabs(max_len) {
            let slab = self.viewed(self.view.slice(&selects)?);
            visit(
                &slab,
                &Self::new(room.clone(), View::compact(slab.shape(), view::Order::RowMajor)?),
                done,
            )?;
            done += slab.len();
        }
        *lock(spare) = Some((memory, size));
        Ok(())
    }

    /// Reads the items in row-major order through `element`, which has this array's layout.
    /// Errors count them from `first`.
    ///
    /// # Safety
    ///
    /// `dst` must be writable for that many host records of `element`, and the caller must hold
    /// the device's array lock.
    pub(super) unsafe fn fetch_rows(
        &self,
        element: &Element,
        dst: *mut u8,
        first: usize,
    ) -> Result<()> {
        let fetch = |array: &Self, done: usize| {
            // SAFETY: these items are among the caller's.
            array.as_span(first + done).map_or(Ok(()), |span| unsafe {
                self.device().fetch(element, span, dst.add(done * element.codec.host.layout.size()))
            })
        };
        if self.is_contiguous(Order::RowMajor) {
            return fetch(self, 0);
        }
        self.for_each_slab(|slab, compact, done| {
            compact.copy_items(slab).and_then(|()| fetch(compact, done))
        })
    }

    /// Writes the items in row-major order; otherwise as [`Self::fetch_rows`].
    ///
    /// # Safety
    ///
    /// `src` must be readable for that many host records of `element`, and no other thread may
    /// use these items meanwhile.
    pub(super) unsafe fn send_rows(
        &self,
        element: &Element,
        src: *const u8,
        first: usize,
    ) -> Result<()> {
        let send = |array: &Self, done: usize| {
            // SAFETY: these items are among the caller's.
            array.as_span(first + done).map_or(Ok(()), |span| unsafe {
                self.device().send(element, src.add(done * element.codec.host.layout.size()), span)
            })
        };
        if self.is_contiguous(Order::RowMajor) {
            return send(self, 0);
        }
        self.for_each_slab(|slab, compact, done| {
            send(compact, done).and_then(|()| slab.copy_items(compact))
        })
    }
}
