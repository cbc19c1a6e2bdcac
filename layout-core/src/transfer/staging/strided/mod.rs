//! Host records whose type, offset and strides are known only at run time, as those of numpy are.

mod member_bytes;
mod time_units;

use std::ops::Range;

pub use member_bytes::MemberBytes;
pub use time_units::check_time_units;

use crate::error::Result;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::model::view::{Select, View};

/// One thread scatters members, and is faster while they are still in its cache.
pub const SCATTERED_SLAB_BYTES: usize = 2 << 20;

/// Where an array's records are in some memory, and what they are.
#[derive(Clone, Copy, Debug)]
pub struct Placement<'a> {
    /// The records have the layout and byte order that it states.
    pub ty: &'a Type,
    /// The bytes before the record whose indices are all zero.
    pub offset: usize,
    /// The step along each axis, in bytes.
    pub strides: &'a [isize],
}

impl Placement<'_> {
    /// Where its records start among the host's `len` bytes.
    pub(crate) fn view(&self, shape: &[usize], len: usize, record_size: usize) -> Result<View> {
        let starts = (len + 1).saturating_sub(record_size);
        View::new(shape, self.strides, self.offset, starts)
            .map_err(|error| error.within("on the host"))
    }
}

/// What the destination holds before a transfer.
#[derive(Clone, Copy)]
pub enum Destination {
    /// A user's data, also between the members.
    InUse,
    /// Nothing. Writing whole records is faster, and zeroes their padding.
    New,
}

impl Destination {
    pub fn of(is_new: bool) -> Self {
        if is_new { Self::New } else { Self::InUse }
    }

    /// The bytes of a record that may be written, or `None` if all may.
    pub fn writable(self, layout: &Layout) -> Result<Option<MemberBytes>> {
        match self {
            Self::InUse => MemberBytes::of(layout),
            Self::New => Ok(None),
        }
    }
}

/// Both views, with their axes in the order and the direction of the host's memory.
pub fn in_host_order(host: &View, device: &View) -> Result<[View; 2]> {
    let forwards = |stride: &isize| Select::Range {
        start: 0,
        end: None,
        step: if *stride < 0 { -1 } else { 1 },
    };
    let selects = Vec::from_iter(host.strides().iter().map(forwards));
    let axes = host.memory_order();
    let turned = |view: &View| view.slice(&selects)?.permuted(&axes);
    Ok([turned(host)?, turned(device)?])
}

/// The bytes of the records at `places`, if those follow each other.
pub fn run_of(places: &View, record_size: usize) -> Option<Range<usize>> {
    let mut len = record_size;
    for (side, stride) in places.shape().iter().zip(places.strides()).rev() {
        if *side > 1 && *stride != len as isize {
            return None;
        }
        len *= side;
    }
    Some(places.offset()..places.offset() + len)
}

/// Puts the records at `places` in `bytes` side by side.
pub fn gather(bytes: &[u8], places: &View, record_size: usize, compact: &mut [u8]) {
    for (record, at) in compact.chunks_exact_mut(record_size).zip(places.places()) {
        record.copy_from_slice(&bytes[at..][..record_size]);
    }
}

/// The reverse of [`gather`], for whole records or only their `members`.
pub fn scatter(
    compact: &[u8],
    record_size: usize,
    members: Option<&MemberBytes>,
    places: &View,
    bytes: &mut [u8],
) {
    if let Some(members) = members {
        return members.scatter(compact, bytes, &mut places.places());
    }
    for (record, at) in compact.chunks_exact(record_size).zip(places.places()) {
        bytes[at..][..record_size].copy_from_slice(record);
    }
}
