//! A numpy array and a pyopencl array as the two sides of a transfer.

use cl_layout::Placement;
use cl_layout::internal::HostArray;
use cl_layout::opencl3::types::cl_mem;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::types::Type;

/// The buffer's `int_ptr`, the records' type, and the offset and strides in bytes.
#[derive(FromPyObject)]
pub struct DeviceSide(usize, Type, usize, Vec<isize>);

impl DeviceSide {
    pub fn parts(&self) -> (cl_mem, Placement<'_>) {
        let Self(memory, ty, offset, strides) = self;
        (
            std::ptr::with_exposed_provenance_mut(*memory),
            Placement { ty: &ty.0, offset: *offset, strides },
        )
    }
}

/// A copy of an array's shape and strides, since another thread may reshape it during the transfer.
pub struct HostSide<'a> {
    pub shape: Vec<usize>,
    strides: Vec<isize>,
    ty: &'a cl_layout::Type,
    /// The bytes from its lowest item to the end of its highest.
    start: usize,
    len: usize,
    /// Of the item whose indices are all zero, among them.
    offset: usize,
}

impl<'a> HostSide<'a> {
    pub fn of(array: &'a Bound<PyUntypedArray>, ty: &'a Type) -> Self {
        let (shape, strides) = (array.shape().to_vec(), array.strides().to_vec());
        if array.is_empty() {
            return Self { shape, strides, ty: &ty.0, start: 1, len: 0, offset: 0 };
        }
        let reaches =
            || shape.iter().zip(&strides).map(|(len, stride)| (*len as isize - 1) * stride);
        let before = reaches().filter(|reach| *reach < 0).sum::<isize>().unsigned_abs();
        let after = reaches().filter(|reach| *reach > 0).sum::<isize>().unsigned_abs();
        // SAFETY: the array is alive, and this thread is attached to the interpreter.
        let data = unsafe { (*array.as_array_ptr()).fields.data }.expose_provenance();
        let len = before + after + array.dtype().itemsize();
        Self { shape, strides, ty: &ty.0, start: data - before, len, offset: before }
    }

    fn placement(&self) -> Placement<'_> {
        Placement { ty: self.ty, offset: self.offset, strides: &self.strides }
    }

    /// numpy neither frees nor resizes an array while `owner` refers to it.
    pub fn owned_by(&self, owner: Py<PyUntypedArray>) -> HostArray<'_> {
        let start = std::ptr::with_exposed_provenance_mut(self.start);
        let bytes = std::ptr::slice_from_raw_parts_mut(start, self.len);
        HostArray { bytes, placement: self.placement(), owner: Box::new(owner) }
    }

    /// # Safety
    ///
    /// No other thread may change the array meanwhile, as for numpy's own functions.
    pub unsafe fn source(&self) -> (&[u8], Placement<'_>) {
        // SAFETY: all of an array's items lie in one allocation.
        let bytes = unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.start), self.len)
        };
        (bytes, self.placement())
    }

    /// # Safety
    ///
    /// The array must be writable, and no other thread may use it meanwhile.
    #[expect(clippy::mut_from_ref, reason = "the bytes are numpy's")]
    pub unsafe fn target(&self) -> (&mut [u8], Placement<'_>) {
        // SAFETY: as in `source`.
        let bytes = unsafe {
            std::slice::from_raw_parts_mut(
                std::ptr::with_exposed_provenance_mut(self.start),
                self.len,
            )
        };
        (bytes, self.placement())
    }
}
