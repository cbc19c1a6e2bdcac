//! Records in page-locked host memory.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};

use crate::error::{Result, error};
use crate::opencl::driver::PinnedBytes;
use crate::opencl::handle::Device;
use crate::opencl::transfer::{FLAG_ROOM, Room};
use crate::rust::ClStruct;
use crate::transfer::copy::reserve;

/// A slice in page-locked memory, which a [`Stream`](crate::Stream) moves at the full speed of the
/// link: the records cross as they are, and a kernel converts and checks them. Pinning is slow, so
/// make these once and reuse them. On a device that shares the host's memory, it is ordinary memory.
///
/// Records that only the host can convert get a second block, in the device's layout, at their
/// first transfer. It is kept for the next.
pub struct Pinned<T> {
    memory: Memory<T>,
    pub(super) spare_room: Option<Room>,
}

enum Memory<T> {
    Ordinary(Vec<T>),
    Locked(Locked<T>),
}

/// Invariant: `start` leads to `len` values within `_bytes`, which this owns. Once they are all
/// there, [`FLAG_ROOM`] more bytes follow them.
struct Locked<T> {
    start: NonNull<T>,
    len: usize,
    _bytes: PinnedBytes,
}

// SAFETY: it owns its values, as a `Vec` does.
unsafe impl<T: Send> Send for Locked<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Locked<T> {}

impl Device {
    /// Clones `values` into pinned memory.
    pub fn pinned<T: ClStruct + Clone>(&self, values: &[T]) -> Result<Pinned<T>> {
        self.pinned_from_fn(values.len(), |index| values[index].clone())
    }

    /// Pinned memory with `len` values, each made from its index.
    pub fn pinned_from_fn<T: ClStruct>(
        &self,
        len: usize,
        mut make: impl FnMut(usize) -> T,
    ) -> Result<Pinned<T>> {
        // Other types need no measuring yet.
        if T::BLUEPRINT.contents.has_shaped_bytes {
            self.element::<T>()?;
        }

        if self.info().shares_host_memory || len == 0 {
            let mut values = reserve(len)?;
            // A plain loop, as each adapter would copy a large value on the stack once more.
            for index in 0..len {
                values.push(make(index));
            }
            return Ok(Pinned { memory: Memory::Ordinary(values), spare_room: None });
        }
        let limit = self.info().max_allocation;
        let needed = len.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>() + FLAG_ROOM);
        if needed > limit {
            return Err(error!(
                Unsupported,
                "{len} values of {} bytes pass the limit of {limit} bytes for pinned memory",
                size_of::<T>()
            )
            .help("split the data, or use a `Vec`"));
        }
        let bytes = self.context.pin(needed)?;
        let start = bytes.start().map_addr(|address| address.next_multiple_of(align_of::<T>()));
        let start =
            NonNull::new(start.cast::<T>()).ok_or_else(|| error!(Driver, "the mapping is null"))?;
        let mut locked = Locked { start, len: 0, _bytes: bytes };
        for index in 0..len {
            // SAFETY: there is aligned room for `len` values, and this place has none yet.
            unsafe { start.add(index).write(make(index)) };
            locked.len += 1;
        }
        Ok(Pinned { memory: Memory::Locked(locked), spare_room: None })
    }
}

impl<T> Pinned<T> {
    /// Whether the memory is page-locked. It is not on a device that shares the host's memory.
    pub fn is_page_locked(&self) -> bool {
        matches!(self.memory, Memory::Locked(_))
    }

    /// The values' place, without a reference that would claim them to be valid.
    pub(super) fn raw_parts(&mut self) -> (*mut T, usize) {
        match &mut self.memory {
            Memory::Ordinary(values) => (values.as_mut_ptr(), values.len()),
            Memory::Locked(locked) => (locked.start.as_ptr(), locked.len),
        }
    }
}

impl<T> Locked<T> {
    fn values(&self) -> *mut [T] {
        ptr::slice_from_raw_parts_mut(self.start.as_ptr(), self.len)
    }
}

impl<T> Drop for Locked<T> {
    fn drop(&mut self) {
        // SAFETY: it owns the values. Those that a download may have spoilt need no drop.
        unsafe { self.values().drop_in_place() }
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.memory {
            Memory::Ordinary(values) => values,
            // SAFETY: it owns the values. While a driver has them, so does a `Pending`.
            Memory::Locked(locked) => unsafe { &*locked.values() },
        }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.memory {
            Memory::Ordinary(values) => values,
            // SAFETY: as in `deref`.
            Memory::Locked(locked) => unsafe { &mut *locked.values() },
        }
    }
}

impl<T> AsRef<[T]> for Pinned<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for Pinned<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
