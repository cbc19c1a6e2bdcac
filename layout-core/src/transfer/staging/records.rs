//! The host's side of a transfer, as a checked run of records.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use crate::error::{Result, error};
use crate::rust::{Backing, Places};
use crate::transfer::copy::{Codec, Mode, Run, whole_records};

/// What a target's buffers know of their records.
pub trait HasCodec: Sync {
    fn codec(&self) -> &Codec;

    /// The same for these records once they have the device's layout, and need only be copied.
    fn as_bytes(&self) -> Result<&Self>;
}

/// Records in host memory, which a transfer reads or writes according to `Direction`.
///
/// Invariants:
/// 1. `start` leads to `count` records in the host layout of `element`, borrowed for `'a`.
/// 2. In a [`HostSource`] their members are initialised, and nothing changes them.
/// 3. In a [`HostTarget`] nothing else uses them, and they are as `places` says.
pub struct HostRecords<'a, E, Direction> {
    element: &'a E,
    start: *mut u8,
    count: usize,
    places: Places<'a>,
    is_pinned: bool,
    direction: PhantomData<Direction>,
}

pub enum Up {}
pub enum Down {}

pub type HostSource<'a, E> = HostRecords<'a, E, Up>;
pub type HostTarget<'a, E> = HostRecords<'a, E, Down>;

// SAFETY: threads share these by taking different records, and only if `needs_one_thread` allows.
// What they touch then are plain bytes, or values that are `Send` and `Sync`.
unsafe impl<E: HasCodec, Direction> Sync for HostRecords<'_, E, Direction> {}

impl<'a, E: HasCodec> HostSource<'a, E> {
    /// # Safety
    ///
    /// `element` must have been made for `T`.
    pub unsafe fn values<T>(element: &'a E, values: &'a [T]) -> Self {
        debug_assert_eq!(size_of::<T>(), element.codec().host.size);
        Self::new(element, values.as_ptr().cast_mut().cast(), values.len())
    }

    /// Converts `piece` of these to the device's records at `dst`. `codec` is the element's, or
    /// that of its conversion on the device. Errors count all of these records from `first`.
    ///
    /// # Safety
    ///
    /// `dst` must have room for as many, which no other thread uses.
    pub unsafe fn encode(
        &self,
        codec: &Codec,
        piece: Range<usize>,
        dst: *mut u8,
        first: usize,
        mode: Mode,
    ) -> Result<()> {
        debug_assert!(piece.end <= self.count);
        let run = Run {
            src: self.record(piece.start),
            dst,
            count: piece.len(),
            first: first + piece.start,
            mode,
        };
        // SAFETY: the piece is among these records (invariants 1 and 2).
        unsafe { codec.encode(run) }
    }

    /// The records' bytes, if a driver can upload them as they are.
    pub fn direct_bytes(&self) -> Option<*mut u8> {
        self.element.codec().uploads_directly().then_some(self.start)
    }

    pub fn bytes(element: &'a E, bytes: &'a [u8]) -> Result<Self> {
        Ok(Self::new(element, bytes.as_ptr().cast_mut(), described_records(element, bytes.len())?))
    }
}

impl<'a, E: HasCodec> HostTarget<'a, E> {
    /// # Safety
    ///
    /// `element` must have been made for `T`.
    pub unsafe fn values<T>(element: &'a E, values: &'a mut [T]) -> Self {
        debug_assert_eq!(size_of::<T>(), element.codec().host.size);
        Self::new(element, values.as_mut_ptr().cast(), values.len())
    }

    /// # Safety
    ///
    /// `element` must have been made for `T`, and `places` must have come with `room`.
    pub unsafe fn room<T>(
        element: &'a E,
        room: &'a mut [MaybeUninit<T>],
        places: Places<'a>,
    ) -> Self {
        // SAFETY: the places say that the values are not there yet.
        Self { places, ..unsafe { Self::values(element, room) } }
    }

    /// Converts `piece` of these from the device's records at `src`.
    ///
    /// # Safety
    ///
    /// `src` must hold as many, initialised and unchanging. No other thread may have the piece.
    pub unsafe fn decode(
        &self,
        codec: &Codec,
        piece: Range<usize>,
        src: *const u8,
        first: usize,
        mode: Mode,
    ) -> Result<()> {
        debug_assert!(piece.end <= self.count);
        let run = Run {
            src,
            dst: self.record(piece.start),
            count: piece.len(),
            first: first + piece.start,
            mode,
        };
        // SAFETY: the piece is among these records (invariants 1 and 3).
        unsafe { codec.decode(run, self.places) }
    }

    /// The records' bytes, if a driver can download straight into them.
    pub fn direct_bytes(&self) -> Option<*mut u8> {
        self.element.codec().downloads_directly().then_some(self.start)
    }

    pub fn bytes(element: &'a E, bytes: &'a mut [u8]) -> Result<Self> {
        Ok(Self::new(element, bytes.as_mut_ptr(), described_records(element, bytes.len())?))
    }

    /// A download that succeeds initialises all of `room`.
    pub fn spare_bytes(element: &'a E, room: &'a mut [MaybeUninit<u8>]) -> Result<Self> {
        Ok(Self::new(element, room.as_mut_ptr().cast(), described_records(element, room.len())?))
    }
}

impl<'a, E: HasCodec, Direction> HostRecords<'a, E, Direction> {
    fn new(element: &'a E, start: *mut u8, count: usize) -> Self {
        Self {
            element,
            start,
            count,
            places: Places::Occupied,
            is_pinned: false,
            direction: PhantomData,
        }
    }

    /// # Safety
    ///
    /// The type's invariants must hold for `'a`.
    pub unsafe fn from_raw(element: &'a E, start: *mut u8, count: usize) -> Self {
        Self::new(element, start, count)
    }

    /// Says that the memory is page-locked. That changes only the speed.
    #[expect(dead_code)]
    pub(crate) fn pinned(self) -> Self {
        Self { is_pinned: true, ..self }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.is_pinned
    }

    pub fn element(&self) -> &'a E {
        self.element
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The size of a record on the side where it is larger.
    pub fn record_size(&self) -> usize {
        self.element.codec().host.size.max(self.element.codec().device.size())
    }

    /// Takes the first `count` records off these, or all if there are fewer.
    #[cfg(feature = "ndarray")]
    pub fn take(&mut self, count: usize) -> Self {
        let taken = Self { count: count.min(self.count), ..*self };
        self.start = self.record(taken.count);
        self.count -= taken.count;
        taken
    }

    pub fn needs_one_thread(&self) -> bool {
        self.element.codec().needs_one_thread(self.places)
    }

    pub fn record(&self, index: usize) -> *mut u8 {
        debug_assert!(index <= self.count);
        self.start.wrapping_add(index * self.element.codec().host.size)
    }
}

/// Only the plans of a described type check what they read.
fn described_records(element: &impl HasCodec, len: usize) -> Result<usize> {
    let host = &element.codec().host;
    if !matches!(host.backing, Backing::Bytes | Backing::BytesInUse) {
        return Err(error!(Conversion, "`{}` is a Rust type, and has no form as bytes", host.ty));
    }
    whole_records(len, &host.layout)
}

/// Memory that threads share by taking different pieces of it.
#[derive(Clone, Copy)]
pub struct Address(pub *mut u8);

// SAFETY: an address is only a number; each use of it argues for itself.
unsafe impl Sync for Address {}

impl Address {
    pub fn add(self, bytes: usize) -> *mut u8 {
        self.0.wrapping_add(bytes)
    }
}
