//! Getting new memory from the system. Its page faults take longer than a download does.

use std::mem::MaybeUninit;

use super::Staging;
use super::records::Address;
use crate::error::Result;
use crate::transfer::copy::reserve;

const HUGE_PAGE: usize = 2 << 20;

impl<Memory> Staging<Memory> {
    /// Has the system back `room` with memory, before a download fills it. Each page goes to one
    /// thread: several that fault on one huge page would each clear one.
    pub fn populate<T>(&self, room: &mut [MaybeUninit<T>]) -> Result<()> {
        let (start, pages) = advise_huge_pages(room);
        let start = &Address(start);
        self.workers.share(self.divide(pages, HUGE_PAGE, 1), &|pages| {
            for page in pages {
                // SAFETY: the page lies within `room`, whose bytes may be anything. Zero keeps
                // what a caller has cleared.
                unsafe { start.0.add(page * HUGE_PAGE).write_volatile(0) };
            }
            Ok(())
        })
    }
}

/// An empty vector with room for `len` bytes.
pub fn new_room(len: usize) -> Result<Vec<u8>> {
    let mut bytes = reserve(len)?;
    advise_huge_pages(bytes.spare_capacity_mut());
    Ok(bytes)
}

/// Gives the first whole huge page within `room`, and their number.
fn advise_huge_pages<T>(room: &mut [MaybeUninit<T>]) -> (*mut u8, usize) {
    let len = size_of_val(room);
    let start = room.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let pages = len.saturating_sub(skipped) / HUGE_PAGE;
    let first = start.wrapping_add(skipped);
    #[cfg(target_os = "linux")]
    if pages > 1 {
        // SAFETY: the pages are the caller's, and advice changes no byte. If it is refused, they
        // stay small.
        unsafe { libc::madvise(first.cast(), pages * HUGE_PAGE, libc::MADV_HUGEPAGE) };
    }
    (first, pages)
}
