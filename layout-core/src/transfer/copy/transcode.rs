//! Running a codec over records: by its plans, and by its packer if it has one.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use super::codec::Codec;
use super::mode::{BLOCK_BYTES, Mode, Stores};
use super::sizes::reserve;
use crate::error::Result;
use crate::rust::{ClStruct, Places, with_stack_for};

#[cfg(any(feature = "opencl", feature = "cuda"))]
pub(crate) type ValueBytes = smallvec::SmallVec<[MaybeUninit<u8>; 32]>;

/// Some records on both sides.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub src: *const u8,
    pub dst: *mut u8,
    pub count: usize,
    /// The number that errors give the first.
    pub first: usize,
    pub mode: Mode,
}

impl Codec {
    /// Whether [`Self::encode`] calls a user's code.
    pub fn encodes_with_user_code(&self) -> bool {
        self.host.packer.is_some_and(|packer| packer.packs_with_user_code())
    }

    /// Whether [`Self::decode`] calls a user's code.
    pub fn decodes_with_user_code(&self) -> bool {
        self.host.packer.is_some_and(|packer| packer.unpacks_with_user_code())
    }

    /// Whether [`Self::validate`] can find anything.
    pub fn needs_validation(&self) -> bool {
        self.up.has_checks()
            || self.host.packer.is_some_and(|packer| packer.contents.may_be_unreadable)
    }

    /// Whether the host's records must all be converted by the caller's thread, in order.
    pub fn needs_one_thread(&self, places: Places) -> bool {
        let is_counted = matches!(places, Places::Vacant(_));
        self.host.packer.is_some_and(|packer| {
            packer.contents.is_thread_bound || (packer.needs_drop && is_counted)
        })
    }

    /// Finds what [`Self::encode`] would refuse, and writes nothing. It is not for records that
    /// take a user's code, which would then run twice.
    ///
    /// # Safety
    ///
    /// `src` must hold `count` of the host's records.
    pub unsafe fn validate(&self, src: *const u8, count: usize, first: usize) -> Result<()> {
        debug_assert!(!self.encodes_with_user_code());
        // SAFETY: each block is among the records, and `packed` has room for one.
        unsafe {
            let Some(packer) = self.host.packer else {
                return self.up.checks.validate(src, count, first);
            };
            self.for_each_block(count, |block, packed| {
                let first = first + block.start;
                (packer.pack)(src.add(block.start * self.host.size), packed, block.len(), first)?;
                self.up.checks.validate(packed, block.len(), first)
            })
        }
    }

    /// As [`Self::encode`], for records that were not validated. A failure may leave some written.
    ///
    /// # Safety
    ///
    /// As for `encode`.
    pub unsafe fn check_and_encode(&self, run: Run) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            // With a packer, encoding makes the checks anyway.
            if self.host.packer.is_none() {
                self.validate(run.src, run.count, run.first)?;
            }
            self.encode(run)
        }
    }

    /// One record of `size` bytes, for a launch. Those that it does not use are uninitialised.
    ///
    /// # Safety
    ///
    /// This must be the codec of `T`, and `size` that of its record on the device.
    #[cfg(any(feature = "opencl", feature = "cuda"))]
    pub unsafe fn encode_value<T>(&self, value: &T, size: usize) -> Result<ValueBytes> {
        let mut bytes = ValueBytes::from_elem(MaybeUninit::uninit(), size);
        let (src, dst) = (std::ptr::from_ref(value).cast(), bytes.as_mut_ptr().cast());

        // SAFETY: the codec reads one `T`, and writes one record.
        unsafe {
            self.check_and_encode(Run { src, dst, count: 1, first: 0, mode: Mode::cached() })
        }?;
        Ok(bytes)
    }

    /// From the host's records, which were validated, to the device's.
    ///
    /// # Safety
    ///
    /// The source must hold the host's records, and the destination must have room for the device's.
    pub unsafe fn encode(&self, run: Run) -> Result<()> {
        // SAFETY: the caller's promise. Beside the values, it uses only bytes.
        unsafe {
            match self.host.packer {
                // Only a conversion makes values on the way up.
                Some(packer) if packer.packs_with_user_code() => {
                    with_stack_for(packer.contents, || self.encode_on_this_thread(run))
                }
                _ => self.encode_on_this_thread(run),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::encode`].
    unsafe fn encode_on_this_thread(&self, run: Run) -> Result<()> {
        let Run { src, dst, count, first, mode } = run;
        // SAFETY: each block is among the records, and `packed` has room for one.
        unsafe {
            match self.host.packer {
                None => self.up.convert(src, dst, count, mode),
                // A packer's own stores stay in the cache, so streamed ones go through a block.
                Some(packer)
                    if self.up.is_plain_copy()
                        && !self.up.has_checks()
                        && mode.stores == Stores::Cached =>
                {
                    (packer.pack)(src, dst, count, first)?;
                }
                Some(packer) => self.for_each_block(count, |block, packed| {
                    let first = first + block.start;
                    (packer.pack)(
                        src.add(block.start * self.host.size),
                        packed,
                        block.len(),
                        first,
                    )?;
                    self.up.run(
                        packed,
                        dst.add(block.start * self.up.dst_size),
                        block.len(),
                        first,
                        mode,
                    )
                })?,
            }
        }
        Ok(())
    }

    /// From the device's records to the host's. An invalid value is never written.
    ///
    /// # Safety
    ///
    /// The source must be initialised and stay as it is, and the destination must be as `places` says.
    pub unsafe fn decode(&self, run: Run, places: Places) -> Result<()> {
        // SAFETY: the caller's promise. Beside the values, it uses only bytes and a counter.
        unsafe {
            match self.host.packer {
                Some(packer) => {
                    with_stack_for(packer.contents, || self.decode_on_this_thread(run, places))
                }
                None => self.decode_on_this_thread(run, places),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::decode`].
    unsafe fn decode_on_this_thread(&self, run: Run, places: Places) -> Result<()> {
        let Run { src, dst, count, first, mode } = run;
        // SAFETY: each block is among the records, and `packed` has room for one.
        unsafe {
            match self.host.packer {
                None => self.down.run(src, dst, count, first, mode),
                Some(packer) if self.down.is_plain_copy() && !self.down.has_checks() => {
                    (packer.unpack)(src, dst, count, first, places)
                }
                Some(packer) => self.for_each_block(count, |block, packed| {
                    let (first, mode) =
                        (first + block.start, Mode { stores: Stores::Cached, ..mode });
                    self.down.run(
                        src.add(block.start * self.down.src_size),
                        packed,
                        block.len(),
                        first,
                        mode,
                    )?;
                    (packer.unpack)(
                        packed,
                        dst.add(block.start * self.host.size),
                        block.len(),
                        first,
                        places,
                    )
                }),
            }
        }
    }

    /// Calls `visit` with each block of `count` records, and room for their packed bytes.
    fn for_each_block(
        &self,
        count: usize,
        mut visit: impl FnMut(Range<usize>, *mut u8) -> Result<()>,
    ) -> Result<()> {
        let size = self.host.layout.size();
        // With 64 at a time, blocks are whole cache lines and whole groups of a shuffle.
        let len =
            if size < BLOCK_BYTES / 16 { (BLOCK_BYTES / size).next_multiple_of(64) } else { 1 };
        let mut packed: Vec<u8> = reserve(len.min(count) * size)?;
        (0..count)
            .step_by(len)
            .try_for_each(|start| visit(start..count.min(start + len), packed.as_mut_ptr()))
    }
}

/// Makes a vector of `len` values, which `fill` downloads.
///
/// # Safety
///
/// If `fill` succeeds, it must have decoded (or directly downloaded) all of the slice with a codec
/// of `T`. It must pass on the [`Places`], and heed [`Codec::needs_one_thread`].
pub(crate) unsafe fn collect<T: ClStruct>(
    len: usize,
    fill: impl FnOnce(&mut [MaybeUninit<T>], Places) -> Result<()>,
) -> Result<Vec<T>> {
    /// Owns the values that were made, if `fill` fails or panics.
    struct Unfinished<'a, T>(&'a mut Vec<T>, AtomicUsize);

    impl<T> Drop for Unfinished<'_, T> {
        fn drop(&mut self) {
            // SAFETY: so many values were made, in order.
            unsafe { self.0.set_len(*self.1.get_mut()) }
        }
    }

    let contents = T::BLUEPRINT.contents;
    let plan_leaves_gaps = contents.skips && !contents.needs_packing;
    let mut values: Vec<T> = reserve(len)?;
    let mut unfinished = Unfinished(&mut values, AtomicUsize::new(0));
    let room = &mut unfinished.0.spare_capacity_mut()[..len];
    // SAFETY: there is room for `len` values. Their members are valid once `fill` has succeeded,
    // and `fill_skipped` supplies the rest. A plan that spares skipped fields spares the spare
    // lane of a reinterpreted field too, which must be initialised: hence the zeros.
    // Otherwise the plan zeroes that lane, or a direct download brings the driver's bytes for it.
    unsafe {
        if plan_leaves_gaps {
            room.as_mut_ptr().write_bytes(0, len);
        }
        fill(room, Places::Vacant(&unfinished.1))?;
        if plan_leaves_gaps {
            with_stack_for(contents, || {
                for value in room {
                    T::BLUEPRINT.fill_skipped(value.as_mut_ptr().cast());
                    *unfinished.1.get_mut() += 1;
                }
                Ok(())
            })?;
        }
    }
    *unfinished.1.get_mut() = len;
    drop(unfinished);
    Ok(values)
}
