//! A part of a buffer, as a kernel's argument.

use std::fmt;
use std::ops::{Range, RangeBounds};

use super::buffer::Buffer;
use crate::error::{Result, error};
use crate::transfer::copy::{gcd, resolve};

/// Some records of a [`Buffer`], to pass to a kernel by reference. See [`Buffer::slice`].
pub struct BufferSlice<'a, T> {
    pub(super) buffer: &'a Buffer<T>,
    pub(super) range: Range<usize>,
}

impl<T> Buffer<T> {
    /// The records in `range`, for a kernel whose pointer is to start at the first of them.
    ///
    /// A launch with it is ordered as one with the whole buffer is, and follows a
    /// [`resize`](Self::resize); it is refused while the buffer is too short for the slice. So is a
    /// launch with a slice that overlaps another argument, unless both parameters are `const`.
    ///
    /// ```
    /// let device = cl_layout::Device::open()?;
    /// let program = device.program("kernel void mark(global int *xs) { *xs = 1; }").build()?;
    /// let buffer = device.zeroed::<i32>(2048)?;
    /// // SAFETY: the slice has a record.
    /// unsafe { program.kernel("mark")?.arg(&buffer.slice(1024..)?).launch(1)? };
    /// assert_eq!(buffer.to_vec_range(1023..1026)?, [0, 1, 0]);
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the range passes the end, or starts where the device's alignment forbids. The error then
    /// has the nearest starts that work. Also on PoCL 7, whose sub-buffers corrupt memory.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferSlice<'_, T>> {
        self.device().info().check_sub_buffers()?;
        let range = resolve(&range, self.len())?;
        let alignment = self.device().info().base_alignment;
        let step = alignment / gcd(alignment, self.layout().size());
        if range.is_empty() || range.start.is_multiple_of(step) {
            return Ok(BufferSlice { buffer: self, range });
        }
        let below = range.start - range.start % step;
        let above =
            if below + step < self.len() { format!(" or {}", below + step) } else { String::new() };
        Err(error!(
            Argument,
            "a slice cannot start at record {}: on this device it starts at a multiple of {alignment} bytes, which is {step} of `{}`",
            range.start,
            self.layout()
        )
        .help(format!("start at {below}{above}, or launch the whole buffer with `global_offset`")))
    }
}

impl<T> BufferSlice<'_, T> {
    /// The number of records.
    pub fn len(&self) -> usize {
        self.range.len()
    }

    /// Whether there are no records. A kernel then gets a null pointer.
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }
}

impl<T> fmt::Debug for BufferSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BufferSlice({:?} of {:?})", self.range, self.buffer)
    }
}
