//! Transfers between device arrays and ndarray's, with any strides on either side.
//!
//! Both sides are turned so that the host's memory is walked forwards, and the device does what
//! reordering is left.

use std::mem::MaybeUninit;
use std::sync::Arc;

use ndarray::{
    ArrayBase, ArrayD, ArrayRef, ArrayViewD, ArrayViewMutD, Axis, Dimension, IxDyn, RawData, Slice,
};

use super::DeviceArray;
use crate::error::{Result, error};
use crate::model::view::{Select, View};
use crate::opencl::element::Element;
use crate::opencl::handle::Device;
use crate::opencl::storage::Storage;
use crate::opencl::transfer::{HostSource, HostTarget};
use crate::rust::{ClStruct, Places};
use crate::transfer::copy::collect;
use crate::transfer::staging::strided::{Item, Part, Parts};

/// Gathering clones each item through the stack. A larger one is moved from where it is.
const MAX_GATHERED_ITEM_BYTES: usize = 64 << 10;

impl Device {
    /// A new compact array that holds `host`'s items, and keeps its order of axes in memory.
    pub fn array<T: ClStruct + Clone, D: Dimension>(
        &self,
        host: &ArrayRef<T, D>,
    ) -> Result<DeviceArray<T>> {
        DeviceArray::from_host(self, self.element::<T>()?, host.view().into_dyn())
    }
}

impl<T: ClStruct> DeviceArray<T> {
    /// Reads the items into a new array that keeps this one's order of axes in memory.
    pub fn to_ndarray(&self) -> Result<ArrayD<T>> {
        let axes = self.view.memory_order();
        let turned = self.permuted_axes(&axes)?;
        let fetch = |items: &mut [MaybeUninit<T>], places: Places| {
            self.device().staging.populate(items)?;
            // SAFETY: a `DeviceArray<T>` has the element of `T`.
            let target = unsafe { HostTarget::room(&self.element, items, places) };
            turned.read_rows(target, 0)
        };
        // SAFETY: `fetch` reads every item.
        let items = unsafe { collect(self.len(), fetch) }?;
        let mut back: Vec<usize> = (0..axes.len()).collect();
        back.sort_by_key(|&place| axes[place]);
        let array = ArrayD::from_shape_vec(turned.shape(), items)
            .map_err(|cause| error!(Shape, "{cause}"))?;
        Ok(array.permuted_axes(back))
    }
}

impl<T: ClStruct + Clone> DeviceArray<T> {
    /// Reads the items into `host`, which has this shape and any strides.
    pub fn read<D: Dimension>(&self, host: &mut ArrayRef<T, D>) -> Result<()> {
        if host.shape() != self.shape() {
            return Err(error!(
                Shape,
                "the device's array has the shape {:?}, and the host's {:?}",
                self.shape(),
                host.shape()
            ));
        }
        let (array, mut host) = self.turned_with(host.view_mut().into_dyn())?;
        let fetch = |array: &Self, items: &mut [T], first: usize| {
            // SAFETY: a `DeviceArray<T>` has the element of `T`.
            let target = unsafe { HostTarget::values(&self.element, items) };
            array.read_rows(target, first)
        };
        if let Some(items) = host.as_slice_mut() {
            return fetch(&array, items, 0);
        }
        if let Some(parts) = self.parts_of(host.as_mut_ptr(), &host) {
            // SAFETY: they are the borrowed items of the element's type.
            let target = unsafe { HostTarget::scattered(&*self.element, &parts, parts.count()) };
            return array.read_rows(target, 0);
        }
        array.for_each_host_slab(|slab, ranges, first| {
            let mut part = host.slice_each_axis_mut(|axis| ranges[axis.axis.0]);
            if let Some(items) = part.as_slice_mut() {
                return fetch(slab, items, first);
            }
            // Skipped fields keep their values by coming along.
            let mut items = gathered(part.view());
            fetch(slab, &mut items, first)?;
            scatter(items, part);
            Ok(())
        })
    }

    /// Overwrites the items with `host`'s, broadcast to this shape. Only this view's own bytes
    /// change.
    pub fn write<D: Dimension>(&self, host: &ArrayRef<T, D>) -> Result<()> {
        if host.shape() != self.shape() {
            return self.assign(&Self::from_host(
                self.device(),
                self.element.clone(),
                host.view().into_dyn(),
            )?);
        }
        self.write_items(host.view().into_dyn())
    }

    /// Sets every item to `value`.
    pub fn fill(&self, value: &T) -> Result<()> {
        if self.is_empty() { Ok(()) } else { self.write(&ndarray::aview0(value)) }
    }

    fn from_host(device: &Device, element: Arc<Element>, host: ArrayViewD<T>) -> Result<Self> {
        let view = host_view(&host)?.compacted();
        let array = Self::new(Storage::allocate(device, element, view.len())?, view);
        array.write_items(host)?;
        Ok(array)
    }

    fn write_items(&self, host: ArrayViewD<T>) -> Result<()> {
        let (array, host) = self.turned_with(host)?;
        // A slab alone may repeat no item, though the whole view does.
        self.writing()?;
        let send = |array: &Self, items: &[T], first: usize| {
            // SAFETY: a `DeviceArray<T>` has the element of `T`.
            array.send_rows(unsafe { HostSource::values(&self.element, items) }, first)
        };
        if let Some(items) = host.as_slice() {
            return send(&array, items, 0);
        }
        if let Some(parts) = self.parts_of(host.as_ptr().cast_mut(), &host) {
            // SAFETY: they are the borrowed items of the element's type, and are only read.
            let source = unsafe { HostSource::scattered(&*self.element, &parts, parts.count()) };
            return array.send_rows(source, 0);
        }
        array.for_each_host_slab(|slab, ranges, first| {
            let part = host.slice_each_axis(|axis| ranges[axis.axis.0]);
            match part.as_slice() {
                Some(items) => send(slab, items, first),
                None => send(slab, &gathered(part), first),
            }
        })
    }

    /// The items of `host`, if the converting threads may move them as bytes.
    fn parts_of(&self, start: *mut T, host: &ArrayRef<T, IxDyn>) -> Option<Parts> {
        let contents = T::BLUEPRINT.contents;
        if contents.needs_packing || contents.skips {
            return None;
        }

        let size = size_of::<T>();
        // An axis of one item may have any stride.
        let in_bytes = |stride: &isize| stride.wrapping_mul(size as isize);
        let strides = Vec::from_iter(host.strides().iter().map(in_bytes));
        Some(Parts::new(host.shape(), size, [Part::new(start.cast(), &strides, Item::Bytes(size))]))
    }

    /// Both arrays, with their axes in the order and the direction of the host's memory.
    fn turned_with<S: RawData>(
        &self,
        mut host: ArrayBase<S, IxDyn>,
    ) -> Result<(Self, ArrayBase<S, IxDyn>)> {
        let mut selects = Vec::with_capacity(host.ndim());
        for axis in 0..host.ndim() {
            let step = if host.strides()[axis] < 0 && !host.is_empty() { -1 } else { 1 };
            if step < 0 {
                host.invert_axis(Axis(axis));
            }
            selects.push(Select::Range { start: 0, end: None, step });
        }
        let axes = host_view(&host)?.memory_order();
        Ok((self.viewed(self.view.slice(&selects)?.permuted(&axes)?), host.permuted_axes(axes)))
    }

    /// Calls `visit` with each slab that the host may gather at once, its range on each axis, and
    /// the number of items before it.
    fn for_each_host_slab(
        &self,
        mut visit: impl FnMut(&Self, &[Slice], usize) -> Result<()>,
    ) -> Result<()> {
        let max_len = match size_of::<T>() {
            size @ ..=MAX_GATHERED_ITEM_BYTES => self.device().staging.slab_bytes() / size.max(1),
            _ => 1,
        };
        let mut done = 0;
        for selects in self.view.slabs(max_len) {
            let range = |axis: usize| match selects.get(axis) {
                Some(&Select::Range { start, end, step }) => Slice { start, end, step },
                _ => Slice::from(..),
            };
            let slab = self.viewed(self.view.slice(&selects)?);
            visit(&slab, &(0..self.ndim()).map(range).collect::<Vec<_>>(), done)?;
            done += slab.len();
        }
        Ok(())
    }
}

// These two have items on the stack, so they must not become part of a frame that large ones use.
#[inline(never)]
fn gathered<T: Clone>(part: ArrayViewD<T>) -> Vec<T> {
    // ndarray's own loop is several times faster than its iterator's `next`.
    let mut items = Vec::with_capacity(part.len());
    part.iter().for_each(|item| items.push(item.clone()));
    items
}

#[inline(never)]
fn scatter<T>(items: Vec<T>, mut part: ArrayViewMutD<T>) {
    part.iter_mut().zip(items).for_each(|(place, item)| *place = item);
}

/// A view with the host's shape and order of axes.
fn host_view<S: RawData>(host: &ArrayBase<S, IxDyn>) -> Result<View> {
    let strides: Vec<isize> = host.strides().iter().map(|stride| stride.saturating_abs()).collect();
    View::new(host.shape(), &strides, 0, usize::MAX)
}
