//! Packing and unpacking many values of one type.

use std::mem::needs_drop;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::ClStruct;
use super::blueprint::Contents;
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
}

unsafe fn pack<T: ClStruct>(
    src: *const u8,
    dst: *mut u8,
    count: usize,
    first: usize,
) -> Result<()> {
    let size = const { T::BLUEPRINT.predicted.size };
    for index in 0..count {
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
    for index in 0..count {
        // SAFETY: the source holds this record.
        let value = unsafe { T::BLUEPRINT.unpack_value::<T>(src.add(index * size)) };
        let mut value = value.map_err(|fault| fault.in_record(first + index))?;
        let place = dst.cast::<T>().wrapping_add(index);
        // SAFETY: the place is a `T`'s, and is read or dropped only if it holds one.
        unsafe {
            match places {
                Places::Occupied if const { needs_drop::<T>() || T::BLUEPRINT.contents.skips } => {
                    let new = std::ptr::from_mut(&mut value).cast::<u8>();
                    T::BLUEPRINT.for_each_skipped(0, &mut |offset, field| {
                        field.swap_in(new.add(offset), place.cast::<u8>().add(offset));
                    });
                    drop(place.replace(value));
                }
                Places::Vacant(made) if needs_drop::<T>() => {
                    place.write(value);
                    made.fetch_add(1, Ordering::Relaxed);
                }
                _ => place.write(value),
            }
        }
    }
    Ok(())
}
