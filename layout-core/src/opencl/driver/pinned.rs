//! Page-locked host memory, which a device reaches at the full speed of its link.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};

use super::allocation::Allocation;
use super::queue::Queue;
use crate::error::Result;
use crate::lock::lock;

/// The start and the end of each live mapping. OpenCL cannot be asked whether memory is pinned.
static MAPPINGS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// A buffer in host memory that stays mapped. No command names the buffer itself.
pub struct PinnedBytes {
    allocation: Allocation,
    start: *mut u8,
    queue: Arc<Queue>,
}

// SAFETY: this owns the mapping, and gives out only its address.
unsafe impl Send for PinnedBytes {}
// SAFETY: as above.
unsafe impl Sync for PinnedBytes {}

impl PinnedBytes {
    /// `queue` maps and unmaps it, and should have nothing else to do.
    pub fn new(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
        let allocation = Allocation::with_flags(queue.context(), len, flags)?;
        let start = queue
            .run([], |operation| operation.map(allocation.whole(), CL_MAP_READ | CL_MAP_WRITE))?;
        lock(&MAPPINGS).insert(start.addr(), start.addr() + len);
        Ok(Self { allocation, start, queue: queue.clone() })
    }

    /// Whether `address` is within any such memory.
    pub fn any_holds(address: *const u8) -> bool {
        let mappings = lock(&MAPPINGS);
        mappings.range(..=address.addr()).next_back().is_some_and(|(_, end)| address.addr() < *end)
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn len(&self) -> usize {
        self.allocation.len()
    }
}

impl Drop for PinnedBytes {
    fn drop(&mut self) {
        lock(&MAPPINGS).remove(&self.start.addr());
        // SAFETY: the mapping is this value's own. Its contents are of no further use, so a
        // failure loses nothing.
        let _ = self
            .queue
            .run([], |operation| unsafe { operation.unmap(self.allocation.whole(), self.start) });
    }
}
