//! The memory of a program whose thread waits for us.

use std::collections::HashMap;

/// Memory comes in pieces of this size, each of which is there whole or not at all.
pub const PAGE_SIZE: usize = 4096;

/// One search reads no more than this.
const MAX_PAGES: usize = 2048;

/// Gives the page at an address, if there is one.
pub type ReadPage<'a> = &'a mut dyn FnMut(u64) -> Option<Vec<u8>>;

pub(super) struct Memory<'a> {
    read_page: ReadPage<'a>,
    pages: HashMap<u64, Option<Vec<u8>>>,
}

impl<'a> Memory<'a> {
    pub fn new(read_page: ReadPage<'a>) -> Self {
        Self { read_page, pages: HashMap::new() }
    }

    /// An unsigned integer of up to 8 bytes.
    pub fn number(&mut self, address: u64, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        for (byte, offset) in bytes.get_mut(..size)?.iter_mut().zip(0..) {
            let address = address.checked_add(offset)?;
            let within = address % PAGE_SIZE as u64;
            *byte = *self.page(address - within)?.get(within as usize)?;
        }
        Some(u64::from_le_bytes(bytes))
    }

    fn page(&mut self, start: u64) -> Option<&[u8]> {
        if self.pages.len() >= MAX_PAGES && !self.pages.contains_key(&start) {
            return None;
        }
        self.pages.entry(start).or_insert_with(|| (self.read_page)(start)).as_deref()
    }

    /// The size of the block that glibc's `malloc` has given at `start`, if its header is there.
    pub fn block_size(&mut self, start: u64) -> Option<u64> {
        const HEADER: u64 = 16;
        const PREVIOUS_IS_USED: u64 = 1;
        const IS_MAPPED: u64 = 2;

        let header = start.checked_sub(HEADER).filter(|header| header % 16 == 0)?;
        let word = self.number(header + 8, 8)?;
        let size = word & !7;
        if size < 2 * HEADER || size % 16 != 0 {
            return None;
        }

        let end = header.checked_add(size)?;
        if word & IS_MAPPED != 0 {
            // The word before has the gap that an aligned block leaves in its first page.
            let mapping = header.checked_sub(self.number(header, 8)?)?;
            let is_whole_pages = (mapping | end) % PAGE_SIZE as u64 == 0;
            return is_whole_pages.then_some(size - HEADER);
        }

        let next = self.number(end.checked_add(8)?, 8)?;
        (next & PREVIOUS_IS_USED != 0 && next >= HEADER && next >> 40 == 0).then_some(size - 8)
    }
}
