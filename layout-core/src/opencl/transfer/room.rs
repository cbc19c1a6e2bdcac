//! Host memory for all records of a transfer in the device's layout.

use std::sync::{Arc, Mutex};

use super::Staging;
use crate::error::Result;
use crate::lock::lock;
use crate::opencl::context::Context;
use crate::opencl::driver::PinnedBytes;
use crate::transfer::staging::new_room;

/// Pinning is slow, so a burst of small transfers must not pin for each.
const MAX_POOLED_ROOMS: usize = 16;
const MIN_POOLED_BYTES: usize = 128 << 10;

/// Uninitialised bytes, which stay where they are when this moves.
pub enum Room {
    /// The vector's capacity.
    Ordinary(Vec<u8>),
    Locked(PinnedBytes),
    /// Only its [`RoomPool`] shares it, and leaves it alone meanwhile.
    Pooled(Arc<PinnedBytes>),
}

impl Room {
    pub fn ordinary(len: usize) -> Result<Self> {
        new_room(len).map(Self::Ordinary)
    }

    pub fn start(&mut self) -> *mut u8 {
        match self {
            Self::Ordinary(bytes) => bytes.as_mut_ptr(),
            Self::Locked(bytes) => bytes.start(),
            Self::Pooled(bytes) => bytes.start(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Ordinary(bytes) => bytes.capacity(),
            Self::Locked(bytes) => bytes.len(),
            Self::Pooled(bytes) => bytes.len(),
        }
    }
}

/// Pinned rooms for memory that keeps none of its own, the smallest first. One is free again
/// once its `Room` is dropped.
#[derive(Default)]
pub struct RoomPool(Mutex<Vec<Arc<PinnedBytes>>>);

impl Staging {
    /// `None` if the device gains nothing from pinned memory, or the pool is used up.
    pub(super) fn pooled_room(&self, context: &Context, len: usize) -> Result<Option<Room>> {
        if context.info.shares_host_memory {
            return Ok(None);
        }
        self.memory.rooms.take(context, len, self.options.max_staging_bytes)
    }
}

impl RoomPool {
    fn take(&self, context: &Context, len: usize, max_bytes: usize) -> Result<Option<Room>> {
        let mut rooms = lock(&self.0);
        let is_free = |room: &mut Arc<PinnedBytes>| Arc::get_mut(room).is_some();
        for room in rooms.iter_mut() {
            if room.len() >= len && is_free(room) {
                return Ok(Some(Room::Pooled(room.clone())));
            }
        }

        // Rooms grow in steps, and free ones go only to make way.
        let len = len.max(MIN_POOLED_BYTES);
        let len = len.next_multiple_of(len.next_power_of_two().div_ceil(8));
        if !has_space(rooms.iter().filter(|room| Arc::strong_count(room) > 1), len, max_bytes) {
            return Ok(None);
        }
        if !has_space(rooms.iter(), len, max_bytes) {
            rooms.retain_mut(|room| !is_free(room));
        }

        let room = Arc::new(context.pin(len)?);
        let place = rooms.partition_point(|smaller| smaller.len() < len);
        rooms.insert(place, room.clone());
        Ok(Some(Room::Pooled(room)))
    }
}

/// Whether a pool with `rooms` may have another of `len` bytes.
fn has_space<'a>(
    rooms: impl Iterator<Item = &'a Arc<PinnedBytes>> + Clone,
    len: usize,
    max_bytes: usize,
) -> bool {
    let bytes: usize = rooms.clone().map(|room| room.len()).sum();
    rooms.count() < MAX_POOLED_ROOMS && bytes + len <= max_bytes
}
