//! Buffers of records, typed or known only at run time.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::RangeBounds;
use std::sync::{Arc, Mutex};

use opencl3::types::cl_mem;

use super::driver::Allocation;
use super::handle::Device;
use super::storage::Storage;
use super::transfer::{HostSource, HostTarget};
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::rust::{ClStruct, Places};
use crate::transfer::copy::{Route, collect, reserve, resolve, whole_records};

/// Records on a device, in the layout that was measured there. Padding in it is zero.
///
/// Every transfer converts as needed, and returns when it is done. An invalid `bool` or enum that
/// comes back is an error that names the record and field; records before it may have been read.
pub struct Buffer<T> {
    pub(super) storage: Storage,
    /// The storage's memory, for kernels that have the buffer as an argument.
    pub(super) current: CurrentMemory,
    is_reserved: bool,
    marker: PhantomData<fn(T) -> T>,
}

/// Follows a buffer when it is resized.
pub(super) type CurrentMemory = Arc<Mutex<UsedMemory>>;

/// What a kernel may have of a buffer.
pub(super) struct UsedMemory {
    /// `None` if there are no records, though the buffer may have room for some.
    pub allocation: Option<Arc<Allocation>>,
    /// The bytes that hold records.
    pub len: usize,
}

impl UsedMemory {
    pub fn of(storage: &Storage) -> Self {
        let allocation = if storage.len > 0 { storage.memory.clone() } else { None };
        Self { allocation, len: storage.len * storage.element.size() }
    }
}

/// Stands for the element of a buffer or array whose type is known only at run time. Its host
/// side is bytes, in the layout and byte order that the type states.
#[derive(Debug)]
pub enum Records {}

impl Device {
    /// A new buffer that holds `values`.
    ///
    /// # Errors
    ///
    /// If kernels may expect the host's bytes, and the device would have others: `T` has
    /// `repr(packed)`, `repr(align)` or `padding` fields, or has passed
    /// [`verify_layouts`](Self::verify_layouts) on this device. State its layout with attributes,
    /// or allow the change with `#[cl(convert)]`.
    pub fn upload<T: ClStruct>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::new(Storage::allocate(self, self.element::<T>()?, values.len())?);
        buffer.write(values)?;
        Ok(buffer)
    }

    /// A new buffer of `len` records whose bytes are all zero. If `T` has an enum without a zero
    /// value, a record cannot be read until it is written.
    pub fn zeroed<T: ClStruct>(&self, len: usize) -> Result<Buffer<T>> {
        Storage::zeroed(self, self.element::<T>()?, len).map(Buffer::new)
    }

    /// A new buffer that holds the records of type `ty` in `bytes`.
    ///
    /// ```
    /// use cl_layout::{Device, describe::Description};
    ///
    /// let description = Description::parse(r#"[["id", ">i4"], ["tag", "u1"]]"#, "Event")?;
    /// let buffer = Device::open()?.upload_records(description.root()?, &[0, 0, 0, 7, 1])?;
    /// assert_eq!(buffer.to_bytes()?, [0, 0, 0, 7, 1]); // A kernel sees `id` as 7.
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn upload_records(&self, ty: &Type, bytes: &[u8]) -> Result<Buffer<Records>> {
        let element = self.described_element(ty)?;
        let len = whole_records(bytes.len(), &element.codec.host.layout)?;
        let mut buffer = Buffer::new(Storage::allocate(self, element, len)?);
        buffer.write_bytes(0, bytes)?;
        Ok(buffer)
    }

    /// A new buffer of `len` records of type `ty` whose bytes are all zero.
    pub fn zeroed_records(&self, ty: &Type, len: usize) -> Result<Buffer<Records>> {
        Storage::zeroed(self, self.described_element(ty)?, len).map(Buffer::new)
    }

    /// Your own buffer as records of `T`, in the layout that is measured for it. The result keeps
    /// it alive.
    ///
    /// # Safety
    ///
    /// `memory` must be a live memory object. Nothing else may write to it while a call or command
    /// of the result uses it. Your commands on the same queue are in order, and so keep to that.
    ///
    /// # Errors
    ///
    /// If it is of another context, or its size is no whole number of records. Also for a type
    /// that [`upload`](Self::upload) refuses.
    pub unsafe fn wrap_buffer<T: ClStruct>(&self, memory: cl_mem) -> Result<Buffer<T>> {
        // SAFETY: it is a live memory object.
        let memory = unsafe { Allocation::adopt(&self.context.driver, memory) }?;
        Storage::within(self, self.element::<T>()?, memory).map(Buffer::new)
    }

    /// As [`wrap_buffer`](Self::wrap_buffer), for records of type `ty`.
    ///
    /// # Safety
    ///
    /// As for `wrap_buffer`.
    pub unsafe fn wrap_records(&self, ty: &Type, memory: cl_mem) -> Result<Buffer<Records>> {
        // SAFETY: it is a live memory object.
        let memory = unsafe { Allocation::adopt(&self.context.driver, memory) }?;
        Storage::within(self, self.described_element(ty)?, memory).map(Buffer::new)
    }

    /// Whether `T` goes to this device and back as it is, or why not.
    pub fn route<T: ClStruct>(&self) -> Result<Route> {
        Ok(self.measured_element::<T>()?.codec.route())
    }
}

impl<T> Buffer<T> {
    pub(super) fn new(storage: Storage) -> Self {
        Self {
            current: Arc::new(Mutex::new(UsedMemory::of(&storage))),
            storage,
            is_reserved: false,
            marker: PhantomData,
        }
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.storage.len
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The layout of one record, as it was measured.
    pub fn layout(&self) -> &Layout {
        self.storage.element.layout()
    }

    /// Whether records go to this buffer and back as they are, or why not.
    pub fn route(&self) -> Route {
        self.storage.element.codec.route()
    }

    /// The device that the buffer is on.
    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    /// The memory object, for your own OpenCL calls; null for an empty buffer. It is borrowed, so
    /// retain it before you wrap it in an opencl3 type, and it must not be written while one of
    /// the buffer's methods runs.
    pub fn cl_mem(&self) -> cl_mem {
        self.storage.cl_mem()
    }

    /// Copies all of `source`, which has the same length, on the device.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.check_len(source.len())?;
        self.copy_range_from(0, source, ..)
    }

    /// Copies `range` of `source` to the records from `start`, on the device.
    pub fn copy_range_from(
        &mut self,
        start: usize,
        source: &Self,
        range: impl RangeBounds<usize>,
    ) -> Result<()> {
        match self.storage.copy_from(start, &source.storage, resolve(&range, source.len())?)? {
            Some(copy) => {
                self.device().queue.run(copy.uses.clone(), |operation| copy.enqueue(operation))
            }
            None => Ok(()),
        }
    }

    /// Makes it `len` records long. Those that stay keep their values, and new ones are as from
    /// [`Device::zeroed`]. Kernels that have the buffer as an argument follow it, but
    /// [`cl_mem`](Self::cl_mem) may change, and may be larger than the records.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        self.move_to(self.resized(len)?)
    }

    /// How many records it can hold before a [`resize`](Self::resize) has to move them.
    pub fn capacity(&self) -> usize {
        self.storage.capacity()
    }

    /// Makes room for at least `additional` more records, as [`Vec::reserve`] does. From then on, a
    /// resize to zero keeps the memory, which it otherwise frees.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        self.move_to(self.storage.with_room(self.len(), self.len().saturating_add(additional))?)?;
        self.is_reserved = true;
        Ok(())
    }

    pub(super) fn resized(&self, len: usize) -> Result<Storage> {
        if len == 0 && !self.is_reserved {
            return Ok(Storage { len, memory: None, ..self.storage.clone() });
        }
        self.storage.with_room(len, len)
    }

    fn move_to(&mut self, new: Storage) -> Result<()> {
        if let Some(resize) = self.storage.move_to(&new)? {
            self.device().queue.run(resize.uses.clone(), |operation| resize.enqueue(operation))?;
        }
        self.replace_storage(new);
        Ok(())
    }

    /// Gives the old one.
    pub(super) fn replace_storage(&mut self, new: Storage) -> Storage {
        *lock(&self.current) = UsedMemory::of(&new);
        std::mem::replace(&mut self.storage, new)
    }

    pub(super) fn check_len(&self, len: usize) -> Result<()> {
        if len == self.len() {
            return Ok(());
        }
        Err(error!(Shape, "the buffer holds {} records, and the other side {len}", self.len())
            .help("for a part, use `write_at`, `read_at` or `copy_range_from`"))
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
        self.storage.write(start, self.source(values))
    }

    /// Reads every record; `values` has the buffer's length. Skipped fields keep what they hold.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        self.check_len(values.len())?;
        self.read_at(0, values)
    }

    /// Reads the records from `start`.
    pub fn read_at(&self, start: usize, values: &mut [T]) -> Result<()> {
        // SAFETY: a `Buffer<T>` has the element of `T`.
        self.storage.read(start, unsafe { HostTarget::values(&self.storage.element, values) })
    }

    /// Reads every record into a new vector. Skipped fields get their defaults.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.to_vec_range(..)
    }

    /// Reads the records in `range` into a new vector.
    pub fn to_vec_range(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let range = resolve(&range, self.len())?;
        let read = |room: &mut [MaybeUninit<T>], places: Places| {
            self.device().staging.populate(room)?;
            // SAFETY: a `Buffer<T>` has the element of `T`.
            self.storage
                .read(range.start, unsafe { HostTarget::room(&self.storage.element, room, places) })
        };
        // SAFETY: `read` downloads to all of its room.
        unsafe { collect(range.len(), read) }
    }

    /// Sets every record to `value`.
    pub fn fill(&mut self, value: &T) -> Result<()> {
        self.fill_range(.., value)
    }

    /// Sets the records in `range` to `value`.
    pub fn fill_range(&mut self, range: impl RangeBounds<usize>, value: &T) -> Result<()> {
        self.storage.fill(resolve(&range, self.len())?, self.source(std::slice::from_ref(value)))
    }

    fn source<'a>(&'a self, values: &'a [T]) -> HostSource<'a> {
        // SAFETY: a `Buffer<T>` has the element of `T`.
        unsafe { HostSource::values(&self.storage.element, values) }
    }
}

impl Buffer<Records> {
    /// Overwrites the records from number `start` with those in `bytes`. If one of them is
    /// invalid, nothing is written.
    pub fn write_bytes(&mut self, start: usize, bytes: &[u8]) -> Result<()> {
        self.storage.write(start, HostSource::bytes(&self.storage.element, bytes)?)
    }

    /// Reads the records from number `start` into `bytes`.
    pub fn read_bytes(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        self.storage.read(start, HostTarget::bytes(&self.storage.element, bytes)?)
    }

    /// Reads every record into new bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let len = self.len().saturating_mul(self.storage.element.host_size());
        let mut bytes = reserve(len)?;
        let room = &mut bytes.spare_capacity_mut()[..len];
        self.device().staging.populate(room)?;
        self.storage.read(0, HostTarget::spare_bytes(&self.storage.element, room)?)?;
        // SAFETY: the download has written them all.
        unsafe { bytes.set_len(len) };
        Ok(bytes)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} of {})", self.len(), self.layout())
    }
}
