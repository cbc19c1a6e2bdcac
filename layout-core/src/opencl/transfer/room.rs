//! Host memory for all records of a transfer in the device's layout.

use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::lock::lock;
use crate::opencl::context::Context;
use crate::opencl::driver::PinnedBytes;
use crate::transfer::staging::new_room;

/// Uninitialised bytes, which stay where they are when this moves.
pub enum Room {
    /// The vector's capacity.
    Ordinary(Vec<u8>),
    /// Only a [`RoomPool`] shares it, and leaves it alone meanwhile.
    Locked(Arc<PinnedBytes>),
}

impl Room {
    pub fn ordinary(len: usize) -> Result<Self> {
        new_room(len).map(Self::Ordinary)
    }

    pub fn start(&mut self) -> *mut u8 {
        match self {
            Self::Ordinary(bytes) => bytes.as_mut_ptr(),
            Self::Locked(bytes) => bytes.start(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Ordinary(bytes) => bytes.capacity(),
            Self::Locked(bytes) => bytes.len(),
        }
    }
}

/// Pinned rooms for vectors, the smallest first. One is free again once its `Room` is dropped.
#[derive(Default)]
pub struct RoomPool(Mutex<Vec<Arc<PinnedBytes>>>);

impl RoomPool {
    /// `None` if the pool would grow past `max_bytes`.
    pub fn take(&self, context: &Context, len: usize, max_bytes: usize) -> Result<Option<Room>> {
        let mut rooms = lock(&self.0);
        let is_free = |room: &mut Arc<PinnedBytes>| Arc::get_mut(room).is_some();
        for room in rooms.iter_mut() {
            if room.len() >= len && is_free(room) {
                return Ok(Some(Room::Locked(room.clone())));
            }
        }

        // Pinning is slow, so rooms grow in steps, and small ones go only to make way.
        let len = len.next_multiple_of(len.next_power_of_two().div_ceil(8));
        let total: usize = rooms.iter().map(|room| room.len()).sum();
        let taken = rooms.iter().filter(|room| Arc::strong_count(room) > 1);
        let in_use: usize = taken.map(|room| room.len()).sum();
        if in_use + len > max_bytes {
            return Ok(None);
        }
        if total + len > max_bytes {
            rooms.retain_mut(|room| !is_free(room));
        }

        let room = Arc::new(context.pin(len)?);
        let place = rooms.partition_point(|smaller| smaller.len() < len);
        rooms.insert(place, room.clone());
        Ok(Some(Room::Locked(room)))
    }
}
