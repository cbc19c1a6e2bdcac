//! N-dimensional arrays on a device, and the views that share their buffers.

mod argument;
#[cfg(feature = "num-complex")]
mod complex;
mod copy;
mod foreign;
mod foreign_stream;
mod host;
#[cfg(feature = "npy")]
mod npy;
mod strided_copy;
mod view_transfer;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub use argument::{InOrder, Strided};
pub use foreign::ForeignArray;
pub use foreign_stream::StridedRead;
use ndarray::{Order, SliceInfoElem};
use opencl3::types::cl_mem;

use super::driver::{Operation, Use};
use super::element::Element;
use super::storage::Storage;
use crate::error::{Result, error};
use crate::model::layout::Layout;
use crate::model::view::{self, Select, View};
use crate::opencl::handle::Device;
use crate::rust::{ClStruct, HostType};

/// An array of records on a device, or a view of one. Views and clones share the buffer, so a
/// write through one shows in all.
///
/// ```
/// use cl_layout::Device;
/// use ndarray::{array, s};
///
/// let matrix = Device::open()?.array(&array![[0, 1, 2], [3, 4, 5]])?;
/// let corner = matrix.slice(s![..;-1, 1..])?.t();
/// assert_eq!(corner.to_ndarray()?, array![[4, 1], [5, 2]].into_dyn());
/// corner.fill(&9)?;
/// assert_eq!(matrix.to_ndarray()?, array![[0, 9, 9], [3, 9, 9]].into_dyn());
/// # Ok::<(), cl_layout::Error>(())
/// ```
pub struct DeviceArray<T> {
    /// The whole records, within which `view` lies.
    storage: Storage,
    view: View,
    /// What an item is: a record, or the field at `field_offset` in one.
    element: Arc<Element>,
    field_offset: usize,
    /// The dtype of the file that the items came from, to save them as.
    #[cfg_attr(not(feature = "npy"), allow(dead_code))]
    descr: Option<Arc<str>>,
    marker: PhantomData<fn(T) -> T>,
}

impl Device {
    /// A new array whose bytes are all zero.
    pub fn zeroed_array<T: ClStruct>(
        &self,
        shape: &[usize],
        order: Order,
    ) -> Result<DeviceArray<T>> {
        let view = View::compact(shape, view_order(order))?;
        Ok(DeviceArray::new(Storage::zeroed(self, self.element::<T>()?, view.len())?, view))
    }
}

impl<T> DeviceArray<T> {
    fn new(storage: Storage, view: View) -> Self {
        Self {
            element: storage.element.clone(),
            storage,
            view,
            field_offset: 0,
            descr: None,
            marker: PhantomData,
        }
    }

    /// `view` must reach no item that this array's own does not, or else be checked.
    fn viewed(&self, view: View) -> Self {
        Self {
            storage: self.storage.clone(),
            view,
            element: self.element.clone(),
            descr: self.descr.clone(),
            ..*self
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.view.shape()
    }

    /// The step along each axis, in the buffer's records. A view of a field has its parent's.
    pub fn strides(&self) -> &[isize] {
        self.view.strides()
    }

    /// The step along each axis, in bytes on the device.
    pub fn byte_strides(&self) -> Vec<isize> {
        self.strides()
            .iter()
            .map(|stride| stride.saturating_mul(self.storage.element.size() as isize))
            .collect()
    }

    /// Where in the buffer the item with all indices zero is, in bytes.
    pub fn byte_offset(&self) -> usize {
        if self.is_empty() {
            0
        } else {
            self.view.offset() * self.storage.element.size() + self.field_offset
        }
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.view.len()
    }

    /// Whether some axis has length zero.
    pub fn is_empty(&self) -> bool {
        self.view.is_empty()
    }

    /// Whether the items follow each other in `order`, without gaps.
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.view.is_contiguous(view_order(order))
            && (self.len() < 2 || self.element.size() == self.storage.element.size())
    }

    /// The layout of one item, as it was measured.
    pub fn layout(&self) -> &Layout {
        self.element.layout()
    }

    /// The device that the array is on.
    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    /// The whole buffer's memory object, as [`Buffer::cl_mem`](super::Buffer::cl_mem) gives it.
    pub fn cl_mem(&self) -> cl_mem {
        self.storage.cl_mem()
    }

    /// The view that ndarray's `s![..]` describes. Axes that it leaves out stay whole.
    pub fn slice(&self, info: impl AsRef<[SliceInfoElem]>) -> Result<Self> {
        let select = |element: &SliceInfoElem| match *element {
            SliceInfoElem::Slice { start, end, step } => Select::Range { start, end, step },
            SliceInfoElem::Index(index) => Select::Index(index),
            SliceInfoElem::NewAxis => Select::NewAxis,
        };
        Ok(self.viewed(self.view.slice(&info.as_ref().iter().map(select).collect::<Vec<_>>())?))
    }

    /// The view at `index` along `axis`, which goes away.
    pub fn index_axis(&self, axis: ndarray::Axis, index: usize) -> Result<Self> {
        let mut selects =
            vec![Select::Range { start: 0, end: None, step: 1 }; axis.0.min(self.ndim())];
        selects.push(Select::Index(isize::try_from(index).unwrap_or(isize::MAX)));
        Ok(self.viewed(self.view.slice(&selects)?))
    }

    /// The view with the axes reversed.
    #[must_use]
    pub fn t(&self) -> Self {
        self.viewed(self.view.transposed())
    }

    /// The view whose axis `i` is this one's axis `axes[i]`.
    pub fn permuted_axes(&self, axes: &[usize]) -> Result<Self> {
        Ok(self.viewed(self.view.permuted(axes)?))
    }

    /// The view that repeats this one to fill `shape`. It can be read but not written.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.viewed(self.view.broadcast(shape)?))
    }

    /// Any view of the same buffer. `strides` and `offset` count its records, from its start.
    pub fn as_strided(&self, shape: &[usize], strides: &[isize], offset: usize) -> Result<Self> {
        Ok(self.viewed(View::new(shape, strides, offset, self.storage.len)?))
    }

    /// The view of one field of each record, at its measured offset. `path` is as in C: `mass`,
    /// `body.pos`, `ids[1]`.
    pub fn field<F: ClStruct>(&self, path: &str) -> Result<DeviceArray<F>> {
        let (offset, layout) = self.layout().find(path)?;
        let element = Element::new(HostType::of::<F>()?, layout).map_err(|error| {
            error.within(format_args!("the field `{path}` as `{}`", std::any::type_name::<F>()))
        })?;
        Ok(self.part(offset, element))
    }

    /// `element` must lie within an item, at `offset`.
    fn part<F>(&self, offset: usize, element: Arc<Element>) -> DeviceArray<F> {
        DeviceArray {
            element,
            field_offset: self.field_offset + offset,
            ..DeviceArray::new(self.storage.clone(), self.view.clone())
        }
    }

    /// Runs `work` while nothing writes to the buffer.
    fn reading<R>(&self, work: impl FnOnce(&mut Operation) -> Result<R>) -> Result<R> {
        self.device().queue.run(self.storage.reading(), work)
    }

    /// The use of an operation that writes every item.
    fn writing(&self) -> Result<Option<Use<'_>>> {
        if self.view.may_repeat_items() {
            let (shape, strides) = (self.shape(), self.strides());
            return Err(error!(
                Shape,
                "a view with shape {shape:?} and strides {strides:?} repeats items, as a broadcast \
                 does, and cannot be written"
            )
            .help("write to the array that it was made from, or to a copy"));
        }
        let has_whole_records = self.element.size() == self.storage.element.size();
        Ok(self.storage.writing(if has_whole_records { self.len() } else { 0 }))
    }
}

fn view_order(order: Order) -> view::Order {
    if order.is_column_major() { view::Order::ColumnMajor } else { view::Order::RowMajor }
}

impl<T> Clone for DeviceArray<T> {
    fn clone(&self) -> Self {
        self.viewed(self.view.clone())
    }
}

impl<T> fmt::Debug for DeviceArray<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "DeviceArray({}, shape {:?}, strides {:?})",
            self.layout(),
            self.shape(),
            self.strides()
        )
    }
}
