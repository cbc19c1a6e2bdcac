//! The two sides of a strided transfer, for any target.

use std::ops::Range;

use super::parts::{Item, Part, Parts, Way};
use super::{Contents, Placement};
use crate::error::{Result, error};
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::model::view::View;
use crate::rust::Backing;
use crate::transfer::copy::Codec;
use crate::transfer::staging::{HasCodec, HostRecords, HostSource, HostTarget, Scattered, Staging};

/// Up to here, the host turns the axes in less time than a kernel takes to start.
const MAX_BYTES_TURNED_BY_HOST: usize = 64 << 10;

/// The host's side of a transfer.
pub struct HostArray {
    /// The records that `parts` make have the layout and byte order that it states.
    pub ty: Type,
    /// Where they are.
    pub parts: Parts,
    /// What else their memory holds.
    pub contents: Contents,
    /// Whether that is known to be page-locked.
    pub is_pinned: bool,
}

/// Both sides, with at least one record. Unless they are small, their axes are in the order and the
/// direction of the host's memory.
pub(crate) struct Sides {
    pub host: HostArray,
    /// It counts bytes.
    pub device: View,
    /// The host's first byte, if its records are whole and follow each other.
    pub run: Option<*mut u8>,
}

impl HostArray {
    /// Records of `shape` among a user's `bytes`, whose other bytes are in use.
    pub(crate) fn within(bytes: *mut [u8], shape: &[usize], at: Placement) -> Result<Self> {
        let layout = Layout::predicted(at.ty)?;
        at.view(shape, bytes.len(), layout.size()).map_err(|error| error.within("on the host"))?;

        let start = bytes.cast::<u8>().wrapping_add(at.offset);
        let part = Part::new(start, at.strides, Item::members_of(&layout)?);
        let parts = Parts::new(shape, layout.size(), [part]);
        Ok(Self { ty: at.ty.clone(), parts, contents: Contents::Shared, is_pinned: false })
    }
}

impl Sides {
    /// `device` has the host's shape, and `codec` is for their types.
    pub fn new(mut host: HostArray, mut device: View, codec: &Codec, way: Way) -> Result<Self> {
        // Errors count records in the order of the host's memory, whatever the size.
        let may_refuse =
            codec.up.has_checks() || codec.down.has_checks() || host.parts.may_refuse();
        let is_turned_by_host = !may_refuse
            && device.len().saturating_mul(codec.device.size()) <= MAX_BYTES_TURNED_BY_HOST
            && run_of(&device, codec.device.size()).is_some();
        if !is_turned_by_host {
            device = host.parts.turn_forwards(device)?;
        }

        let run = host.parts.as_run();

        let repeats_items = match way {
            Way::Up => device.may_repeat_items(),
            Way::Down if run.is_some() || host.contents == Contents::New => false,
            Way::Down => host.parts.may_repeat_items()?,
        };
        if repeats_items {
            let cause = "the array has several indices for one record, as after a broadcast";
            return Err(error!(Shape, "{cause}").help("write to a copy of it"));
        }

        Ok(Self { host, device, run })
    }

    /// What the plans may do with the host's bytes. Parts spare their gaps themselves.
    pub fn backing(&self, way: Way, on_device: Contents) -> Backing {
        match (way, self.host.contents, on_device) {
            (_, Contents::Padded, _) | (Way::Up, _, Contents::Padded) => Backing::BytesWithPadding,
            (Way::Down, Contents::Shared, _) if self.run.is_some() => Backing::BytesInUse,
            _ => Backing::Bytes,
        }
    }

    /// The records to upload. If the device's array is in use, they are all checked first, so that a
    /// refusal leaves it as it was.
    ///
    /// # Safety
    ///
    /// `element` must be for the host's type, and nothing may change the host's memory meanwhile.
    pub unsafe fn source<'a, E: HasCodec>(
        &'a self,
        element: &'a E,
        staging: &Staging<impl Sized>,
        destination: Contents,
    ) -> Result<HostSource<'a, E>> {
        // SAFETY: the caller's promise.
        let source = unsafe { self.records(element) };
        // Parts are checked again as they are put together.
        if destination != Contents::New || self.run.is_some() {
            staging.validate(&source, 0)?;
        }
        // SAFETY: as just said.
        Ok(unsafe { source.validated() })
    }

    /// The records to download to.
    ///
    /// # Safety
    ///
    /// `element` must be for the host's type, and nothing else may use the host's memory meanwhile.
    pub unsafe fn target<'a, E: HasCodec>(
        &'a self,
        element: &'a E,
        staging: &Staging<impl Sized>,
    ) -> Result<HostTarget<'a, E>> {
        if let (Some(start), Contents::New) = (self.run, self.host.contents) {
            let len = self.host.parts.count() * self.host.parts.record_size();
            // SAFETY: the run has these bytes, and they hold nothing yet.
            staging.populate::<u8>(unsafe { std::slice::from_raw_parts_mut(start.cast(), len) })?;
        }

        // SAFETY: the caller's promise.
        Ok(unsafe { self.records(element) })
    }

    /// The bytes of the device's records, if those follow each other.
    pub fn device_run(&self, record_size: usize) -> Option<Range<usize>> {
        run_of(&self.device, record_size)
    }

    /// # Safety
    ///
    /// As for [`Self::source`] or [`Self::target`].
    unsafe fn records<'a, E: HasCodec, D>(&'a self, element: &'a E) -> HostRecords<'a, E, D> {
        let parts = &self.host.parts;

        // SAFETY: the caller's promise.
        unsafe {
            match self.run {
                Some(start) if self.host.is_pinned => {
                    HostRecords::from_raw(element, start, parts.count()).pinned()
                }
                Some(start) => HostRecords::from_raw(element, start, parts.count()),
                None => HostRecords::scattered(element, parts, parts.count()),
            }
        }
    }
}

/// The bytes of the records at `places`, if those follow each other.
fn run_of(places: &View, record_size: usize) -> Option<Range<usize>> {
    let mut len = record_size;
    for (side, stride) in places.shape().iter().zip(places.strides()).rev() {
        if *side > 1 && *stride != len as isize {
            return None;
        }
        len *= side;
    }
    Some(places.offset()..places.offset() + len)
}
