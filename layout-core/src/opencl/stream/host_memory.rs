//! The owners of host memory that a stream takes.

use super::pinned::Pinned;
use crate::error::Result;
use crate::opencl::buffer::Records;
use crate::opencl::transfer::{Room, Started};
use crate::rust::ClStruct;

/// What a [`Stream`](crate::Stream) moves to and from a `Buffer<T>`: a [`Pinned<T>`] or a `Vec<T>`.
/// For a buffer of [`Records`], either of them holds bytes.
#[expect(private_bounds, reason = "the trait is sealed")]
#[diagnostic::on_unimplemented(
    message = "a stream cannot move `{Self}` to or from a buffer of `{T}`",
    note = "pass a `Vec` or `Pinned` of that type by value; `Pending::wait` gives it back"
)]
pub trait HostMemory<T>: Sealed<T> {}

pub(super) trait Sealed<T>: 'static {
    /// The memory stays where it is when its owner moves.
    fn bytes(&mut self) -> OwnedBytes;

    /// Where the host converts these records, if it does.
    fn room(&mut self, started: &mut Started) -> Result<Option<Room>> {
        started.room(self.spare_room())
    }

    /// Where memory that is meant for reuse keeps the room that it is converted in.
    fn spare_room(&mut self) -> Option<&mut Option<Room>> {
        None
    }
}

#[derive(Clone, Copy)]
pub(super) struct OwnedBytes {
    pub start: *mut u8,
    pub len: usize,
    /// All that the owner keeps alive, which may be more than `len`.
    pub allocated: usize,
    /// The number of values. A packed one may have no bytes at all.
    pub count: usize,
    /// Whether there is room for a flag after them.
    pub has_flag_room: bool,
    /// Whether a driver may have them: their values hold nothing to drop, so any thread may free
    /// them, whatever they have become.
    pub can_be_lent: bool,
}

impl OwnedBytes {
    pub fn of<T: ClStruct>((start, len): (*mut T, usize), has_flag_room: bool) -> Self {
        let contents = T::BLUEPRINT.contents;
        let can_be_lent =
            !std::mem::needs_drop::<T>() && !contents.skips && !contents.needs_packing;
        let bytes = len * size_of::<T>();
        Self {
            start: start.cast(),
            len: bytes,
            allocated: bytes,
            count: len,
            has_flag_room,
            can_be_lent,
        }
    }
}

impl<T: ClStruct> HostMemory<T> for Vec<T> {}
impl<T: ClStruct> Sealed<T> for Vec<T> {
    fn bytes(&mut self) -> OwnedBytes {
        let values = OwnedBytes::of((self.as_mut_ptr(), self.len()), false);
        OwnedBytes { allocated: self.capacity() * size_of::<T>(), ..values }
    }

    fn room(&mut self, started: &mut Started) -> Result<Option<Room>> {
        started.room_for_vector()
    }
}

impl<T: ClStruct> HostMemory<T> for Pinned<T> {}
impl<T: ClStruct> Sealed<T> for Pinned<T> {
    fn bytes(&mut self) -> OwnedBytes {
        let values = OwnedBytes::of(self.raw_parts(), self.is_page_locked());
        let spare_bytes = self.spare_room.as_ref().map_or(0, Room::len);
        OwnedBytes { allocated: values.len + spare_bytes, ..values }
    }

    fn spare_room(&mut self) -> Option<&mut Option<Room>> {
        Some(&mut self.spare_room)
    }
}

impl HostMemory<Records> for Vec<u8> {}
impl Sealed<Records> for Vec<u8> {
    fn bytes(&mut self) -> OwnedBytes {
        Sealed::<u8>::bytes(self)
    }

    fn room(&mut self, started: &mut Started) -> Result<Option<Room>> {
        started.room_for_vector()
    }
}

impl HostMemory<Records> for Pinned<u8> {}
impl Sealed<Records> for Pinned<u8> {
    fn bytes(&mut self) -> OwnedBytes {
        Sealed::<u8>::bytes(self)
    }

    fn spare_room(&mut self) -> Option<&mut Option<Room>> {
        Some(&mut self.spare_room)
    }
}
