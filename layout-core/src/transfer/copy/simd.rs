//! The vector instructions behind shuffle tables, and the choice among them at run time.

use super::mode::{Executor, Stores};

pub(super) const VECTOR_BYTES: usize = 16;

/// For each byte of a vector, the byte of a window that it takes. It is aligned, so that a shuffle
/// can take it straight from memory.
#[repr(align(16))]
pub(super) struct Mask(pub [u8; VECTOR_BYTES]);

/// A loop that is written once for all kinds of vector.
pub(super) trait VectorLoop {
    /// # Safety
    ///
    /// The processor must have `V`'s instructions, and the loop's memory must allow what it does
    /// with them. If it `streams`, its destination must be aligned to a vector.
    unsafe fn run<V: Vector>(self, streams: bool);
}

/// Sixteen bytes in a register.
pub(super) trait Vector: Copy {
    /// The bytes of the window `start` bytes after `src` that `mask` names, and zero elsewhere.
    ///
    /// The window may hold uninitialised padding, which Rust code must not load into an integer
    /// or a vector. So the load is assembly, whose result is some initialised value.
    ///
    /// # Safety
    ///
    /// The window must be readable, and the processor must have the instructions.
    unsafe fn pick(src: *const u8, start: usize, mask: &Mask) -> Self;

    /// Hints that `src`, which may be any address, will be read soon.
    fn prefetch(_src: *const u8) {}

    /// # Safety
    ///
    /// The processor must have the instructions.
    unsafe fn or(self, other: Self) -> Self;

    /// # Safety
    ///
    /// `dst` must be writable. If it `streams`, it must be aligned, and [`fence`] must follow.
    unsafe fn store(self, dst: *mut u8, streams: bool);
}

/// Runs `work` and returns true, if `executor` is one that this processor has.
///
/// # Safety
///
/// As for [`VectorLoop::run`], apart from the instructions.
pub(super) unsafe fn run(executor: Executor, work: impl VectorLoop, streams: bool) -> bool {
    let is_available = executor != Executor::Portable && executor == Executor::best();
    if is_available {
        // SAFETY: the caller's promise, and `best` has found the instructions.
        unsafe { native::run(work, streams) };
    }
    is_available
}

/// Makes streaming stores visible, to this thread and to a device.
pub(super) fn fence(stores: Stores) {
    if stores == Stores::Streaming {
        // SAFETY: every x86-64 processor has SSE.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod native {
    use std::arch::asm;
    use std::arch::x86_64::{
        __m128i, _MM_HINT_T0, _mm_load_si128, _mm_or_si128, _mm_prefetch, _mm_shuffle_epi8,
        _mm_storeu_si128, _mm_stream_si128,
    };

    use super::{Mask, Vector, VectorLoop};

    /// # Safety
    ///
    /// As for [`VectorLoop::run`].
    #[target_feature(enable = "ssse3")]
    pub unsafe fn run(work: impl VectorLoop, streams: bool) {
        // SAFETY: the caller's promise. Two calls take the branch out of the loop.
        unsafe { if streams { work.run::<__m128i>(true) } else { work.run::<__m128i>(false) } }
    }

    impl Vector for __m128i {
        #[inline(always)]
        fn prefetch(src: *const u8) {
            // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(src.cast()) }
        }

        #[inline(always)]
        unsafe fn pick(src: *const u8, start: usize, mask: &Mask) -> Self {
            let window: Self;
            // SAFETY: the caller's promise; the window needs no alignment, and the mask has it.
            unsafe {
                asm!("movdqu {}, [{} + {}]", out(xmm_reg) window, in(reg) src, in(reg) start, options(pure, readonly, nostack, preserves_flags));
                _mm_shuffle_epi8(window, _mm_load_si128(mask.0.as_ptr().cast()))
            }
        }

        #[inline(always)]
        unsafe fn or(self, other: Self) -> Self {
            // SAFETY: every x86-64 processor has SSE2.
            unsafe { _mm_or_si128(self, other) }
        }

        #[inline(always)]
        unsafe fn store(self, dst: *mut u8, streams: bool) {
            // SAFETY: the caller's promise.
            unsafe {
                if streams {
                    _mm_stream_si128(dst.cast(), self)
                } else {
                    _mm_storeu_si128(dst.cast(), self)
                }
            }
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
mod native {
    use std::arch::aarch64::{uint8x16_t, vld1q_u8, vorrq_u8, vqtbl1q_u8, vst1q_u8};
    use std::arch::asm;

    use super::{Mask, Vector, VectorLoop};

    /// # Safety
    ///
    /// As for [`VectorLoop::run`].
    pub unsafe fn run(work: impl VectorLoop, _streams: bool) {
        // SAFETY: the caller's promise. These cores notice a stream of stores by themselves.
        unsafe { work.run::<uint8x16_t>(false) }
    }

    impl Vector for uint8x16_t {
        #[inline(always)]
        unsafe fn pick(src: *const u8, start: usize, mask: &Mask) -> Self {
            let window: Self;
            // SAFETY: the caller's promise; the window needs no alignment, and the mask has it.
            unsafe {
                asm!("ldr {:q}, [{}, {}]", out(vreg) window, in(reg) src, in(reg) start, options(pure, readonly, nostack, preserves_flags));
                vqtbl1q_u8(window, vld1q_u8(mask.0.as_ptr()))
            }
        }

        #[inline(always)]
        unsafe fn or(self, other: Self) -> Self {
            // SAFETY: the target has NEON.
            unsafe { vorrq_u8(self, other) }
        }

        #[inline(always)]
        unsafe fn store(self, dst: *mut u8, _streams: bool) {
            // SAFETY: the caller's promise.
            unsafe { vst1q_u8(dst, self) }
        }
    }
}

#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_endian = "little", target_feature = "neon")
)))]
mod native {
    pub unsafe fn run(_: impl super::VectorLoop, _: bool) {}
}
