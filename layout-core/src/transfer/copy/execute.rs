//! Running a plan over many records. The step interpreter here is the portable executor: it runs
//! any plan, and takes whatever a shuffle table leaves.

use std::ptr;

use super::line::Line;
use super::mode::{BLOCK_BYTES, Executor, Mode, Stores};
use super::plan::{Action, Plan};
use super::shuffle::Shuffle;
use super::simd;
use crate::error::Result;

impl Plan {
    /// Checks and converts `count` records, of which the first is number `first` to the user. An
    /// invalid value is never written: on an error, only whole blocks before it have been.
    ///
    /// # Safety
    ///
    /// That of both [`Checks::validate`](super::checks::Checks::validate) and [`Self::convert`].
    pub unsafe fn run(
        &self,
        src: *const u8,
        dst: *mut u8,
        count: usize,
        first: usize,
        mode: Mode,
    ) -> Result<()> {
        let group = self.shuffle(mode).map_or(1, |shuffle| shuffle.records);
        let block =
            if self.has_checks() { self.block_len().next_multiple_of(group) } else { count.max(1) };
        let outcome = (0..count).step_by(block).try_for_each(|start| {
            let len = block.min(count - start);
            // SAFETY: records `start..start + len` are among the caller's `count`.
            unsafe {
                let src = src.add(start * self.src_size);
                self.checks.validate(src, len, first + start)?;
                self.convert_unfenced(src, dst.add(start * self.dst_size), len, mode);
            }
            Ok(())
        });
        simd::fence(mode.stores);
        outcome
    }

    /// Converts `count` records without checking them.
    ///
    /// # Safety
    ///
    /// `src` must be readable for `count` source records whose members are initialised, apart
    /// from unions. `dst` must be writable for `count` destination records, and overlap no source.
    pub unsafe fn convert(&self, src: *const u8, dst: *mut u8, count: usize, mode: Mode) {
        // SAFETY: the caller's promise.
        unsafe { self.convert_unfenced(src, dst, count, mode) };
        simd::fence(mode.stores);
    }

    /// # Safety
    ///
    /// As for [`Self::convert`], and the caller must fence streaming stores.
    unsafe fn convert_unfenced(&self, src: *const u8, dst: *mut u8, count: usize, mode: Mode) {
        // SAFETY: every call below is given a part of the caller's `count` records.
        unsafe {
            if self.is_plain_copy() && mode.stores == Stores::Cached {
                return ptr::copy_nonoverlapping(src, dst, count * self.dst_size);
            }
            let done = self.shuffle(mode).map_or(0, |shuffle| shuffle.run(src, dst, count, mode));
            if self.is_plain_copy() {
                let at = done * self.dst_size;
                return ptr::copy_nonoverlapping(
                    src.add(at),
                    dst.add(at),
                    (count - done) * self.dst_size,
                );
            }
            let block = self.block_len();
            for start in (done..count).step_by(block) {
                let (src, dst) = (src.add(start * self.src_size), dst.add(start * self.dst_size));
                self.interpret(
                    Line {
                        src,
                        dst,
                        len: block.min(count - start),
                        src_step: self.src_size as isize,
                        dst_step: self.dst_size as isize,
                    },
                    mode,
                );
            }
        }
    }

    fn block_len(&self) -> usize {
        BLOCK_BYTES.div_ceil(self.src_size.max(self.dst_size).max(1))
    }

    fn shuffle(&self, mode: Mode) -> Option<&Shuffle> {
        if mode.executor == Executor::Portable {
            return None;
        }
        self.shuffle
            .get_or_init(|| {
                Shuffle::new(self.src_size, self.dst_size, |limit| self.byte_map(limit))
            })
            .as_ref()
    }

    /// Runs each step over a whole column of records, so that choosing the step costs little.
    ///
    /// # Safety
    ///
    /// Each place in `records` must be a record as [`Self::convert`] asks.
    unsafe fn interpret(&self, records: Line, mode: Mode) {
        for step in &self.steps {
            debug_assert!(step.dst_range().end <= self.dst_size && step.src <= self.src_size);
            // SAFETY: a step stays within its records, which is the plan's invariant.
            unsafe {
                let column = records.moved(step.src as isize, step.dst as isize);
                match &step.action {
                    Action::Copy { len } => column.copy(*len),
                    Action::Zero { len } => column.zero(*len),
                    Action::Swap { width: 2, count } => column.swap(*count, u16::swap_bytes),
                    Action::Swap { width: 4, count } => column.swap(*count, u32::swap_bytes),
                    Action::Swap { count, .. } => column.swap(*count, u64::swap_bytes),
                    Action::Resize { from, to } => {
                        column.each(|src, dst| to.write(dst, from.read(src)))
                    }
                    Action::Switch(switch) => column.each(|src, dst| match switch.case(src) {
                        Some(case) => case.interpret(Line { src, dst, len: 1, ..column }, mode),
                        // Checks have ruled this out.
                        None => dst.write_bytes(0, step.dst_range().len()),
                    }),
                    Action::Repeat { body, count: 1 } => body.interpret(column, mode),
                    Action::Repeat { body, count } => {
                        // Streaming pays only where whole cache lines are written at a stretch.
                        let mode = if body.dst_size * count < BLOCK_BYTES {
                            Mode { stores: Stores::Cached, ..mode }
                        } else {
                            mode
                        };
                        column.each(|src, dst| body.convert_unfenced(src, dst, *count, mode));
                    }
                }
            }
        }
    }
}

/// These require that what they read and write at each place is valid for it.
impl Line {
    unsafe fn zero(self, len: usize) {
        static ZEROS: [u8; 64] = [0; 64];
        // SAFETY: `ZEROS` is long enough where it is the source, and `len` bytes are writable.
        unsafe {
            if len <= ZEROS.len() {
                Self { src: ZEROS.as_ptr(), src_step: 0, ..self }.copy(len);
            } else {
                self.each(|_, dst| dst.write_bytes(0, len));
            }
        }
    }

    unsafe fn swap<T>(self, count: usize, swap_bytes: impl Fn(T) -> T) {
        self.each(|src, dst| {
            for index in 0..count {
                // SAFETY: the step has `count` numbers of `T`'s width, none of them in a union.
                unsafe {
                    dst.cast::<T>()
                        .add(index)
                        .write_unaligned(swap_bytes(src.cast::<T>().add(index).read_unaligned()))
                };
            }
        });
    }
}
