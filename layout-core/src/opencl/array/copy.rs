//! Copies between arrays on the device, and the piecewise transfers that are built on them.

use std::sync::Arc;

use ndarray::Order;

use super::strided_copy::{Side, copy_strided};
use super::{DeviceArray, view_order};
use crate::error::Result;
use crate::lock::lock;
use crate::model::view::{self, View};
use crate::opencl::driver::Operation;
use crate::opencl::element::Element;
use crate::opencl::storage::Storage;
use crate::opencl::transfer::{HostSource, HostTarget, Span};
use crate::rust::{Backing, HostType};
use crate::transfer::copy::{reserve, same_places};

/// Device memory is not the host's to count, and larger slabs keep the link busier.
pub(super) const DISCRETE_SLAB_BYTES: usize = 256 << 20;

impl<T> DeviceArray<T> {
    /// A compact copy on the device that keeps this array's order of axes in memory: that of a
    /// Fortran array is a Fortran array.
    pub fn copy(&self) -> Result<Self> {
        self.reading(|operation| self.copied_as(operation, self.view.compacted()))
    }

    /// A compact copy on the device, in `order`.
    pub fn to_order(&self, order: Order) -> Result<Self> {
        let view = View::compact(self.shape(), view_order(order))?;
        self.reading(|operation| self.copied_as(operation, view))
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
        let ours = self.view.span();
        let theirs = source.view.span();
        let overlaps =
            self.cl_mem() == source.cl_mem() && ours.start < theirs.end && theirs.start < ours.end;
        let uses = self.writing()?.into_iter().chain(source.storage.reading());
        self.device().queue.run(uses, |operation| {
            let source = if !same_places(self.layout(), source.layout()) {
                source.converted_like(operation, &self.element)?
            } else if overlaps {
                source.copied_as(operation, source.view.compacted())?
            } else {
                source.clone()
            };
            self.copy_items(operation, &source.broadcast(self.shape())?)
        })
    }

    /// A new array with the compact `view`, whose contents the caller must write.
    fn blank(&self, view: View) -> Result<Self> {
        Ok(Self {
            descr: self.descr.clone(),
            ..Self::new(Storage::allocate(self.device(), self.element.clone(), view.len())?, view)
        })
    }

    fn copied_as(&self, operation: &mut Operation, view: View) -> Result<Self> {
        let copy = self.blank(view)?;
        copy.copy_items(operation, self)?;
        Ok(copy)
    }

    /// One Rust type can lie in two ways, as `float[3]` and as a `float3` field do. That is rare
    /// enough to go through the host.
    fn converted_like(&self, operation: &mut Operation, element: &Arc<Element>) -> Result<Self> {
        let as_bytes = HostType::plain(
            element.codec.host.ty.clone(),
            element.layout().clone(),
            Backing::Bytes,
        );
        let reader = Element::new(as_bytes, self.layout().clone())?;
        let storage = Storage::allocate(self.device(), element.clone(), self.len())?;
        let mut bytes: Vec<u8> = reserve(self.len() * element.size())?;
        bytes.resize(self.len() * element.size(), 0);
        self.fetch_rows(operation, HostTarget::bytes(&reader, &mut bytes)?, 0)?;
        if let Some(memory) = &storage.memory {
            operation.write_bytes(memory.whole(), &bytes)?;
        }
        Ok(Self::new(storage, View::compact(self.shape(), view::Order::RowMajor)?))
    }

    /// `source` must have this shape and layout, and share no byte with this view.
    pub(super) fn copy_items(&self, operation: &mut Operation, source: &Self) -> Result<()> {
        let (Some(dst), Some(src)) = (self.side(), source.side()) else { return Ok(()) };
        copy_strided(
            &self.device().context,
            operation,
            &dst,
            &src,
            self.shape(),
            self.element.size(),
        )
    }

    pub(super) fn side(&self) -> Option<Side<'_>> {
        let memory = self.storage.memory.as_deref().filter(|_| !self.is_empty())?;
        Some(Side { memory, at: self.byte_offset() as isize, strides: self.byte_strides() })
    }

    /// The items as one run of the buffer, or `None` if there are none. The view must be
    /// contiguous in row-major order.
    pub(super) fn span(&self, first: usize) -> Result<Option<Span<'_>>> {
        debug_assert!(self.is_contiguous(Order::RowMajor));
        let Some(side) = self.side() else { return Ok(None) };
        let record_size = self.element.size();
        let region = side.memory.region(self.byte_offset(), self.len() * record_size)?;
        Ok(Some(Span { region, record_size, first }))
    }

    /// Calls `visit` with each slab of this view in row-major order, a compact array of the slab's
    /// shape to pass it through, and the number of items before it.
    pub(super) fn for_each_slab(
        &self,
        operation: &mut Operation,
        mut visit: impl FnMut(&mut Operation, &Self, &Self, usize) -> Result<()>,
    ) -> Result<()> {
        let info = self.device().info();
        let bytes = if info.shares_host_memory {
            self.device().staging.slab_bytes()
        } else {
            DISCRETE_SLAB_BYTES.min(info.max_allocation / 8)
        };
        let max_len = (bytes / self.element.size()).max(1).min(self.len());
        let needed = max_len * self.element.size();
        let spare = &self.device().staging.memory.spare;
        let kept = lock(spare).take().filter(|memory| memory.len() >= needed);
        let memory = match kept {
            Some(kept) => kept,
            None => Arc::new(self.device().context.allocate(needed)?),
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
            let view = View::compact(slab.shape(), view::Order::RowMajor)?;
            visit(operation, &slab, &Self::new(room.clone(), view), done)?;
            done += slab.len();
        }
        operation.wait()?;
        *lock(spare) = Some(memory);
        Ok(())
    }

    /// Reads the items in row-major order into `target`, whose element has this array's layout.
    /// Errors count them from `first`.
    pub(super) fn fetch_rows(
        &self,
        operation: &mut Operation,
        target: HostTarget,
        first: usize,
    ) -> Result<()> {
        if !self.is_contiguous(Order::RowMajor) {
            return self.fetch_view(operation, target, first);
        }

        let Some(span) = self.span(first)? else { return Ok(()) };
        self.device().fetch(operation, span, target)
    }

    /// As [`Self::fetch_rows`], in an operation of its own.
    pub(super) fn read_rows(&self, target: HostTarget, first: usize) -> Result<()> {
        self.device().staging.converting_after(target, first, |target| {
            self.reading(|operation| self.fetch_rows(operation, target, first))
        })
    }

    /// Writes the items in row-major order; otherwise as [`Self::read_rows`].
    pub(super) fn send_rows(&self, source: HostSource, first: usize) -> Result<()> {
        let uses = self.writing()?;
        self.device().staging.converting_before(source, first, |mut source| {
            let mut send = |operation: &mut Operation, array: &Self, done: usize| {
                let Some(span) = array.span(first + done)? else { return Ok(()) };
                self.device().send(operation, source.take(array.len()), span)
            };
            self.device().queue.run(uses, |operation| {
                if self.is_contiguous(Order::RowMajor) {
                    return send(operation, self, 0);
                }
                self.for_each_slab(operation, |operation, slab, compact, done| {
                    send(operation, compact, done)?;
                    slab.copy_items(operation, compact)
                })
            })
        })
    }
}
