//! Packing and unpacking many values of one type.

use std::mem::{MaybeUninit, needs_drop};
use std::ptr::swap_nonoverlapping;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::ClStruct;
use super::blueprint::Contents;
use super::packing::with_room;
use crate::error::Result;

/// The loops for one type. Each takes the source, the destination, the number of values, and the
/// number that errors give the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packer {
    /// The source must be valid values, and the destination room for their packed bytes.
    pub pack: unsafe fn(*const u8, *mut u8, usize, usize) -> Result<()>,
    /// The source must be initialised, and the destination as [`Places`] says.
    pub unpack: unsafe fn(*const u8, *mut u8, usize, usize, Places) -> Result<()>,
    pub contents: Contents,
    pub needs_drop: bool,
}

/// What the host's memory holds before a download.
#[derive(Clone, Copy)]
pub(crate) enum Places<'a> {
    /// Values, which are dropped as they are replaced.
    Occupied,
    /// Nothing. Values that need a drop are made in order, and counted here.
    Vacant(&'a AtomicUsize),
}

impl Packer {
    pub fn of<T: ClStruct>() -> Self {
        Self {
            pack: pack::<T>,
            unpack: unpack::<T>,
            contents: T::BLUEPRINT.contents,
            needs_drop: needs_drop::<T>(),
        }
    }

    /// Whether packing calls a user's `Clone` or `TryFrom`.
    pub fn packs_with_user_code(&self) -> bool {
        self.contents.has_hooks
    }

    /// Whether unpacking calls a user's `TryFrom`, `Default` or `Drop`.
    pub fn unpacks_with_user_code(&self) -> bool {
        self.contents.has_hooks || self.contents.skips || self.needs_drop
    }
}

/// A loop with branches runs too little ahead to keep the memory busy, so this asks for what
/// comes some way after `place`, which may be any address.
#[inline(always)]
fn prefetch_after(place: *const u8) {
    const DISTANCE: usize = 2 << 10;
    let _ahead = place.wrapping_add(DISTANCE);
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_ahead.cast());
    }
}

unsafe fn pack<T: ClStruct>(
    src: *const u8,
    dst: *mut u8,
    count: usize,
    first: usize,
) -> Result<()> {
    let size = const { T::BLUEPRINT.predicted.size };
    for index in 0..count {
        prefetch_after(src.wrapping_add(index * size_of::<T>()));
        // SAFETY: both sides hold this record, and its packed bytes are zeroed first.
        unsafe {
            let packed = dst.add(index * size);
            packed.write_bytes(0, size);
            T::BLUEPRINT.pack_value(&*src.cast::<T>().add(index), packed)
        }
        .map_err(|fault| fault.in_record(first + index))?;
    }
    Ok(())
}

unsafe fn unpack<T: ClStruct>(
    src: *const u8,
    dst: *mut u8,
    count: usize,
    first: usize,
    places: Places,
) -> Result<()> {
    let size = const { T::BLUEPRINT.predicted.size };
    // SAFETY: the source holds each record, and `new` is zeroed for it. A place is a `T`'s, and
    // is read or dropped only if it holds one.
    with_room(|new: *mut T| unsafe {
        for index in 0..count {
            prefetch_after(src.add(index * size));
            prefetch_after(dst.add(index * size_of::<T>()));
            new.write_bytes(0, 1);
            (T::BLUEPRINT.unpack)(T::BLUEPRINT, src.add(index * size), new.cast())
                .map_err(|fault| fault.in_record(first + index))?;
            let place = dst.cast::<T>().add(index);
            match places {
                Places::Occupied if const { needs_drop::<T>() || T::BLUEPRINT.contents.skips } => {
                    T::BLUEPRINT.for_each_skipped(0, &mut |offset, field| {
                        field.swap_in(new.cast::<u8>().add(offset), place.cast::<u8>().add(offset));
                    });
                    // As bytes, since a typed swap may pass the whole value through the stack.
                    swap_nonoverlapping::<MaybeUninit<u8>>(
                        new.cast(),
                        place.cast(),
                        size_of::<T>(),
                    );
                    new.drop_in_place();
                }
                Places::Vacant(made) if needs_drop::<T>() => {
                    place.copy_from_nonoverlapping(new, 1);
                    made.fetch_add(1, Ordering::Relaxed);
                }
                _ => place.copy_from_nonoverlapping(new, 1),
            }
        }
        Ok(())
    })
}
