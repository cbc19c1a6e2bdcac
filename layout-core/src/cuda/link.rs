//! The calls that take batches of records over the link, with or without a kernel to convert them.

use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdeviceptr};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr};

use super::conversion::Conversion;
use super::driver::Doing;
use crate::error::Result;
use crate::transfer::copy::Codec;

/// Queues batches of one transfer's records, in order, on one stream.
pub(super) trait StreamLink {
    fn stream(&self) -> &CudaStream;

    /// # Safety
    ///
    /// `src` must hold the batch's records as they cross, unchanged until the queued work has ended.
    /// It must be pinned, unless [`Self::only_copies`].
    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<()>;

    /// # Safety
    ///
    /// `dst` must have room for the batch's records as they cross, unused until the queued work has
    /// ended. It must be pinned, unless [`Self::only_copies`].
    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<()>;

    /// Whether a batch of any size is one copy by the driver.
    fn only_copies(&self) -> bool {
        false
    }

    /// Between the host's records and those that cross, unless these are the device's.
    fn host_codec(&self) -> Option<Arc<Codec>> {
        None
    }
}

/// Records that follow each other in a device's memory.
pub(super) struct Dense<'a> {
    stream: &'a CudaStream,
    start: CUdeviceptr,
    record_size: usize,
}

impl<'a> Dense<'a> {
    /// # Safety
    ///
    /// For `'a`, `start` must lead to device memory for all records that the link is used for.
    pub unsafe fn new(stream: &'a CudaStream, start: CUdeviceptr, record_size: usize) -> Self {
        Self { stream, start, record_size }
    }

    /// The address and the length.
    fn bytes_of(&self, batch: &Range<usize>) -> (CUdeviceptr, usize) {
        (self.start + (batch.start * self.record_size) as u64, batch.len() * self.record_size)
    }
}

impl StreamLink for Dense<'_> {
    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<()> {
        let (to, len) = self.bytes_of(&batch);
        // SAFETY: the promises of the caller and of `new`.
        let status =
            unsafe { sys::cuMemcpyHtoDAsync_v2(to, src.cast(), len, self.stream.cu_stream()) };
        status.result().doing("uploading")
    }

    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<()> {
        let (from, len) = self.bytes_of(&batch);
        // SAFETY: as in `write`.
        let status =
            unsafe { sys::cuMemcpyDtoHAsync_v2(dst.cast(), from, len, self.stream.cu_stream()) };
        status.result().doing("downloading")
    }

    fn only_copies(&self) -> bool {
        true
    }

    fn stream(&self) -> &CudaStream {
        self.stream
    }
}

/// As [`Dense`], for records that cross in the host's layout.
pub(super) struct Converting<'a> {
    stream: &'a Arc<CudaStream>,
    start: CUdeviceptr,
    conversion: &'a Conversion,
    /// A batch as it crosses. The stream's order lets one after another use it.
    room: &'a mut Option<CudaSlice<u8>>,
}

impl<'a> Converting<'a> {
    /// # Safety
    ///
    /// As for [`Dense::new`]. `conversion` must suit those records, and it and `room` be `stream`'s.
    pub unsafe fn new(
        stream: &'a Arc<CudaStream>,
        start: CUdeviceptr,
        conversion: &'a Conversion,
        room: &'a mut Option<CudaSlice<u8>>,
    ) -> Self {
        Self { stream, start, conversion, room }
    }

    /// The link between the host and room for `batch`, and the address of the batch's records.
    fn crossing(&mut self, batch: &Range<usize>) -> Result<(Dense<'a>, CUdeviceptr)> {
        let (host_size, device_size) = (self.conversion.up.src_size, self.conversion.up.dst_size);
        let len = batch.len() * host_size;
        let room = match self.room.take().filter(|room| room.len() >= len) {
            Some(room) => room,
            None => self.stream.alloc_zeros(len).doing("allocating a batch")?,
        };
        let start = self.room.insert(room).device_ptr(self.stream).0;
        let crossing = Dense { stream: self.stream, start, record_size: host_size };
        Ok((crossing, self.start + (batch.start * device_size) as u64))
    }
}

impl StreamLink for Converting<'_> {
    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<()> {
        let (mut crossing, records) = self.crossing(&batch)?;
        // SAFETY: the promises of the caller and of `new`, and the room holds the batch.
        unsafe {
            crossing.write(0..batch.len(), src)?;
            self.conversion.up.launch(crossing.start, records, batch.len())
        }
    }

    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<()> {
        let (mut crossing, records) = self.crossing(&batch)?;
        // SAFETY: as in `write`.
        unsafe {
            self.conversion.down.launch(records, crossing.start, batch.len())?;
            crossing.read(0..batch.len(), dst)
        }
    }

    fn stream(&self) -> &CudaStream {
        self.stream
    }

    fn host_codec(&self) -> Option<Arc<Codec>> {
        Some(self.conversion.host_codec.clone())
    }
}
