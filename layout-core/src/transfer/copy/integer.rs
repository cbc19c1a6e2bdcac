//! Integers of any width and byte order, in memory.

use std::ptr;

use crate::model::types::{ByteOrder, Number};

/// An integer as one side stores it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Integer {
    pub number: Number,
    pub width: usize,
}

impl Integer {
    /// # Safety
    ///
    /// `width` bytes at `place` must be readable and initialised.
    #[inline]
    pub unsafe fn read(self, place: *const u8) -> i128 {
        // SAFETY: the caller's promise, for each of the four widths that integers have.
        let native = unsafe {
            match self.width {
                1 => u64::from(place.read()),
                2 => u64::from(place.cast::<u16>().read_unaligned()),
                4 => u64::from(place.cast::<u32>().read_unaligned()),
                _ => place.cast::<u64>().read_unaligned(),
            }
        };
        let unused = 64 - 8 * self.width;
        let top = if self.number.order() == ByteOrder::NATIVE {
            native << unused
        } else {
            native.swap_bytes()
        };
        if self.number.scalar().is_signed() {
            i128::from(top as i64 >> unused)
        } else {
            i128::from(top >> unused)
        }
    }

    /// # Safety
    ///
    /// `width` bytes at `place` must be writable.
    pub unsafe fn write(self, place: *mut u8, value: i128) {
        let mut bytes = value.to_le_bytes();
        let bytes = &mut bytes[..self.width];
        if self.number.order() == ByteOrder::Big {
            bytes.reverse();
        }
        // SAFETY: the caller's promise.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), place, self.width) };
    }
}
