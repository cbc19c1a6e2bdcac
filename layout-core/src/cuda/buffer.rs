//! Records on a GPU.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut, DevicePtr, LaunchArgs, PushKernelArg};

use super::driver::Doing;
use super::element::Element;
use super::handle::Cuda;
use crate::error::{Result, error};
use crate::model::layout::Layout;
use crate::rust::ClStruct;
use crate::transfer::copy::resolve;
use crate::transfer::staging::{HostSource, HostTarget};

/// Records on a GPU, in the layout of [`declaration`](super::declaration). Padding in it is zero.
///
/// cudarc's launches take `&buffer`, and `&mut buffer` for a kernel that writes. An invalid `bool`
/// or enum that comes back is an error that names the record and field.
pub struct Buffer<T> {
    cuda: Cuda,
    element: Arc<Element>,
    /// At least one byte, as CUDA has no empty allocations.
    pub(super) memory: CudaSlice<u8>,
    len: usize,
    marker: PhantomData<fn(T) -> T>,
}

impl Cuda {
    /// A new buffer that holds `values`.
    pub fn upload<T: ClStruct>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// A new buffer of `len` records whose bytes are all zero. If `T` has an enum without a zero
    /// value, a record cannot be read until it is written.
    pub fn zeroed<T: ClStruct>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        self.stream.memset_zeros(&mut buffer.memory).doing("zeroing a buffer")?;
        Ok(buffer)
    }

    fn allocate<T: ClStruct>(&self, len: usize) -> Result<Buffer<T>> {
        let element = self.element::<T>()?;
        let layout = element.layout();
        let bytes = len.checked_mul(layout.size()).ok_or_else(|| {
            error!(Shape, "no memory can hold {len} records of {} bytes", layout.size())
        })?;
        // SAFETY: any bytes are valid, and the callers write them all.
        let memory = unsafe { self.stream.alloc(bytes.max(1)) };
        let memory = memory.doing(&format!("allocating {bytes} bytes"))?;
        if !memory.device_ptr(&self.stream).0.is_multiple_of(layout.align() as u64) {
            return Err(error!(
                Unsupported,
                "`{layout}` is aligned to {} bytes, and CUDA's memory is not",
                layout.align()
            )
            .help("align it to 256 or less"));
        }
        Ok(Buffer { cuda: self.clone(), element, memory, len, marker: PhantomData })
    }
}

impl<T> Buffer<T> {
    /// The number of records.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The layout of one record.
    pub fn layout(&self) -> &Layout {
        self.element.layout()
    }

    /// The records as cudarc's memory, for its copies, or to pass a part of them to a kernel.
    pub fn bytes(&self) -> CudaView<'_, u8> {
        self.memory.slice(..self.len * self.element.size())
    }

    /// As [`bytes`](Self::bytes), to write to.
    pub fn bytes_mut(&mut self) -> CudaViewMut<'_, u8> {
        self.memory.slice_mut(..self.len * self.element.size())
    }

    /// The bytes of `count` records from `start`.
    fn span(&self, start: usize, count: usize) -> Result<Range<usize>> {
        let records = resolve(&(start..start.saturating_add(count)), self.len)?;
        Ok(records.start * self.element.size()..records.end * self.element.size())
    }

    fn check_len(&self, len: usize) -> Result<()> {
        if len == self.len {
            return Ok(());
        }
        Err(error!(Shape, "the buffer holds {} records, and the slice {len}", self.len)
            .help("for a part, use `write_at` or `read_at`"))
    }
}

impl<T: ClStruct> Buffer<T> {
    /// Overwrites every record; `values` has the buffer's length.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.check_len(values.len())?;
        self.write_at(0, values)
    }

    /// Overwrites the records from `start`.
    pub fn write_at(&mut self, start: usize, values: &[T]) -> Result<()> {
        let span = self.span(start, values.len())?;
        // SAFETY: a `Buffer<T>` has the element of `T`.
        let source = unsafe { HostSource::values(&*self.element, values) };
        self.cuda.send(&mut self.memory.slice_mut(span), source, start)
    }

    /// Reads every record; `values` has the buffer's length. Skipped fields keep what they hold.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        self.check_len(values.len())?;
        self.read_at(0, values)
    }

    /// Reads the records from `start`.
    pub fn read_at(&self, start: usize, values: &mut [T]) -> Result<()> {
        let span = self.span(start, values.len())?;
        // SAFETY: a `Buffer<T>` has the element of `T`.
        let target = unsafe { HostTarget::values(&*self.element, values) };
        self.cuda.fetch(&self.memory.slice(span), target, start)
    }

    /// Reads every record into a new vector. Skipped fields get their defaults.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.cuda.read_from(&self.bytes())
    }
}

// SAFETY: it pushes just what cudarc pushes for its own memory.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b Buffer<T>> for LaunchArgs<'a> {
    fn arg(&mut self, buffer: &'b Buffer<T>) -> &mut Self {
        self.arg(&buffer.memory)
    }
}

// SAFETY: the same.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b mut Buffer<T>> for LaunchArgs<'a> {
    fn arg(&mut self, buffer: &'b mut Buffer<T>) -> &mut Self {
        self.arg(&mut buffer.memory)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} of {})", self.len, self.layout())
    }
}
