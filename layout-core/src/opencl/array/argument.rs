//! Passing arrays to kernels.

use ndarray::Order;

use super::DeviceArray;
use crate::error::{Result, error};
use crate::opencl::handle::Device;
use crate::opencl::launch::{Argument, Binding, BoundBuffer, Sealed};

/// An array as several arguments: the buffer, then as `long`s the offset and each axis's stride,
/// in bytes. See [`DeviceArray::strided`].
#[derive(Debug)]
pub struct Strided<'a, T>(&'a DeviceArray<T>);

/// An array as a plain pointer, in the order that the kernel indexes it in. See
/// [`DeviceArray::in_order`].
#[derive(Debug)]
pub struct InOrder<'a, T>(&'a DeviceArray<T>, Order);

impl<T> DeviceArray<T> {
    /// Passes the array as a plain pointer to a kernel that indexes it in `order`. An array in
    /// another order is refused. `&array` alone means C's order.
    pub fn in_order(&self, order: Order) -> InOrder<'_, T> {
        InOrder(self, order)
    }

    /// Passes any view to a kernel, which takes `global uchar *base, long offset` and one `long`
    /// stride for each axis.
    ///
    /// ```
    /// use ndarray::{array, s};
    ///
    /// let device = cl_layout::Device::open()?;
    /// let source = "kernel void number(global uchar *base, long offset, long stride) {
    ///     long i = get_global_id(0);
    ///     *(global int *)(base + offset + i * stride) = i + 1;
    /// }";
    /// let array = device.array(&array![0, 0, 0, 0, 0])?;
    /// let view = array.slice(s![..;-2])?;
    /// // SAFETY: there is one work-item for each item of the view.
    /// unsafe { device.program(source).build()?.kernel("number")?.arg(view.strided()).launch(view.len())? };
    /// assert_eq!(array.to_ndarray()?, array![3, 0, 2, 0, 1].into_dyn());
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn strided(&self) -> Strided<'_, T> {
        Strided(self)
    }
}

impl<T> Argument for Strided<'_, T> {}
impl<T> Sealed for Strided<'_, T> {
    fn bind(self, device: &Device) -> Result<Vec<Binding>> {
        let array = self.0;
        let buffer = BoundBuffer::new(&array.storage, Some(array.layout()));
        let mut bindings = vec![Binding::Buffer(BoundBuffer { bytes_allowed: true, ..buffer })];
        for bytes in std::iter::once(array.byte_offset() as isize).chain(array.byte_strides()) {
            bindings.extend((bytes as i64).bind(device)?);
        }
        Ok(bindings)
    }
}

/// As a plain pointer, an array must be contiguous from its buffer's start, in C's order.
impl<T> Argument for &DeviceArray<T> {}
impl<T> Sealed for &DeviceArray<T> {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        let pointer = self.as_pointer()?;

        if !self.is_contiguous(Order::RowMajor) {
            return Err(error!(
                Argument,
                "the array with shape {:?} is in Fortran order, and a kernel that expects C order \
                 would read it transposed",
                self.shape()
            )
            .help(
                "pass a copy from `to_order(Order::RowMajor)`, or `array.in_order(Order::ColumnMajor)` \
                 if the kernel expects that order",
            ));
        }
        Ok(pointer)
    }
}

impl<T> Argument for InOrder<'_, T> {}
impl<T> Sealed for InOrder<'_, T> {
    fn bind(self, _: &Device) -> Result<Vec<Binding>> {
        let Self(array, order) = self;
        if !array.is_contiguous(order) {
            let name = if order.is_column_major() { "Fortran" } else { "C" };
            let (shape, strides) = (array.shape(), array.strides());
            return Err(error!(
                Argument,
                "the array with shape {shape:?} and strides {strides:?} is not in {name} order"
            )
            .help(format!("pass a copy from `to_order(Order::{order:?})`")));
        }

        array.as_pointer()
    }
}

impl<T> DeviceArray<T> {
    /// Fails unless it is contiguous from its buffer's start, in either order.
    fn as_pointer(&self) -> Result<Vec<Binding>> {
        let is_contiguous =
            self.is_contiguous(Order::RowMajor) || self.is_contiguous(Order::ColumnMajor);
        if self.byte_offset() != 0 || !is_contiguous {
            let (offset, strides) = (self.byte_offset(), self.byte_strides());
            return Err(error!(
                Argument,
                "the view is not contiguous from its buffer's start (offset {offset}, strides \
                 {strides:?}, in bytes), so a plain pointer would misread it"
            )
            .help("pass `view.strided()`, or a copy from `to_order`"));
        }

        Ok(vec![Binding::Buffer(BoundBuffer::new(&self.storage, Some(self.layout())))])
    }
}
