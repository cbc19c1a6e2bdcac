//! Items at even steps in two places, and the loops that copy them.

use std::mem::MaybeUninit;
use std::ptr;

/// Items at even steps, and the places that they go to. Steps count bytes.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Line {
    pub src: *const u8,
    pub dst: *mut u8,
    pub len: usize,
    pub src_step: isize,
    pub dst_step: isize,
}

impl Line {
    /// The same line, so many bytes further on each side.
    pub(crate) fn moved(self, src: isize, dst: isize) -> Self {
        Self { src: self.src.wrapping_offset(src), dst: self.dst.wrapping_offset(dst), ..self }
    }

    /// Calls `visit` with each item and its place.
    #[inline(always)]
    pub fn each(self, mut visit: impl FnMut(*const u8, *mut u8)) {
        for index in 0..self.len as isize {
            visit(
                self.src.wrapping_offset(index * self.src_step),
                self.dst.wrapping_offset(index * self.dst_step),
            );
        }
    }

    /// A call to `memcpy` for each would cost more than the copy, so short items are moved as a head
    /// and a tail of fixed size, which may overlap.
    ///
    /// # Safety
    ///
    /// Each item must have `size` bytes to read, and its place as many to write, apart from them.
    pub(crate) unsafe fn copy(self, size: usize) {
        // SAFETY: each arm copies within `size` bytes.
        unsafe {
            match size {
                1 => self.copy_at::<1, 1>([0]),
                2 => self.copy_at::<2, 1>([0]),
                4 => self.copy_at::<4, 1>([0]),
                8 => self.copy_at::<8, 1>([0]),
                16 => self.copy_at::<16, 1>([0]),
                3 => self.copy_at::<2, 2>([0, 1]),
                5..8 => self.copy_at::<4, 2>([0, size - 4]),
                9..16 => self.copy_at::<8, 2>([0, size - 8]),
                17..32 => self.copy_at::<16, 2>([0, size - 16]),
                32..=64 => self.copy_at::<32, 2>([0, size - 32]),
                _ => self.each(|src, dst| ptr::copy_nonoverlapping(src, dst, size)),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::copy`], for `SIZE` bytes at each of `offsets`.
    unsafe fn copy_at<const SIZE: usize, const N: usize>(self, offsets: [usize; N]) {
        // SAFETY: the caller's promise. `MaybeUninit` carries a union's unused bytes.
        self.each(|src, dst| unsafe {
            for at in offsets {
                let bytes = src.add(at).cast::<MaybeUninit<[u8; SIZE]>>().read();
                dst.add(at).cast::<MaybeUninit<[u8; SIZE]>>().write(bytes);
            }
        });
    }
}
