//! Stack for values that Rust has to move. A record may be larger than a thread's whole stack.

use std::panic::resume_unwind;

use super::blueprint::Contents;
use crate::error::{Result, error};

/// A larger value is held on the heap while it is converted.
pub(super) const MAX_VALUE_ON_STACK: usize = 1 << 10;

/// What a thread of ours has for a user's conversions. Only the pages that are used take memory.
pub(crate) const STACK_FOR_USER_CODE: usize = if usize::BITS >= 64 { 256 << 20 } else { 16 << 20 };

/// What any caller is taken to have left.
const SPARE_STACK: usize = 512 << 10;

/// The most stack that making one value takes. An unoptimised build has a slot for each move.
pub(super) const fn stack_to_make(size: usize, variants: usize) -> usize {
    size.saturating_mul(24 + 6 * variants)
}

/// Runs `work`, which makes values with these contents. If they are large and may change threads,
/// it runs on a thread with room for them.
///
/// # Safety
///
/// Apart from those values, `work` must use only what may be sent to another thread.
pub(crate) unsafe fn with_stack_for(
    contents: Contents,
    work: impl FnOnce() -> Result<()>,
) -> Result<()> {
    struct Sent<F>(F);
    // SAFETY: the values are not bound to their thread, and the caller vouches for the rest.
    unsafe impl<F> Send for Sent<F> {}

    if contents.stack_bytes <= SPARE_STACK || contents.is_thread_bound {
        return work();
    }
    let work = Sent(work);
    let size = contents.stack_bytes.saturating_add(STACK_FOR_USER_CODE).min(isize::MAX as usize);
    std::thread::scope(|scope| {
        // The block moves all of `work`, where a closure would capture only its field.
        let thread =
            std::thread::Builder::new().stack_size(size).spawn_scoped(scope, || ({ work }.0)());
        let thread = thread.map_err(|cause| {
            error!(Shape, "the host has no thread with {size} bytes of stack to convert these records: {cause}")
                .help("keep large arrays out of enums, options and converted fields")
        })?;
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
