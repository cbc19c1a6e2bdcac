//! Host records whose type, offset and strides are known only at run time, as those of numpy are.

mod member_bytes;
mod parts;
mod sides;
mod time_units;

pub use member_bytes::MemberBytes;
pub(crate) use parts::Way;
pub use parts::{Axis, Cast, Item, Part, Parts};
pub use sides::HostArray;
pub(crate) use sides::Sides;

use crate::error::Result;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::model::view::View;
use crate::rust::{Backing, HostType};
use crate::transfer::copy::Codec;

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
    /// Where its records start among `len` bytes.
    pub(crate) fn view(&self, shape: &[usize], len: usize, record_size: usize) -> Result<View> {
        let starts = len.saturating_add(1).saturating_sub(record_size);
        View::new(shape, self.strides, self.offset, starts)
    }
}

/// What is known of an array's memory, and so of the gaps between its members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// The gaps may be another array's columns, and must stay as they are.
    Shared,
    /// The gaps are its own padding, which means nothing, so whole records may cross as they are.
    Padded,
    /// It holds nothing yet.
    New,
}

impl Contents {
    /// The bytes of a record that may be written, or `None` if all may.
    pub(crate) fn writable(self, layout: &Layout) -> Result<Option<MemberBytes>> {
        if self == Self::Shared { MemberBytes::of(layout) } else { Ok(None) }
    }
}

/// The host's type and the device's layout, for records whose layouts these two types state.
pub(crate) fn stated(host: &Type, device: &Type, backing: Backing) -> Result<(HostType, Layout)> {
    time_units::check_time_units(host, device)?;

    let host = HostType::plain(host.clone(), Layout::predicted(host)?, backing);
    Ok((host, Layout::predicted(device)?))
}

/// Whether each byte of a member stays in its place between the two.
///
/// # Errors
///
/// Unless their records can be converted to each other.
pub fn converts_in_place(host: &Type, device: &Type) -> Result<bool> {
    let (host, device) = stated(host, device, Backing::Bytes)?;
    Ok(Codec::new(host, device)?.up.keeps_places())
}
