//! The host's side of a transfer, as a checked run of records.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::scattered::{self, Scattered};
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
/// 1. `memory` has `count` records in the host layout of `element`, borrowed for `'a`.
/// 2. In a [`HostSource`] their members are initialised, and nothing changes them.
/// 3. In a [`HostTarget`] nothing else uses them, and they are as `places` says.
pub struct HostRecords<'a, E, Direction> {
    element: &'a E,
    memory: Memory<'a>,
    count: usize,
    places: Places<'a>,
    is_validated: bool,
    is_pinned: bool,
    direction: PhantomData<Direction>,
}

#[derive(Clone, Copy)]
enum Memory<'a> {
    /// They follow each other from here.
    Run(*mut u8),
    /// They are those from this number on, by which errors call them too.
    #[cfg_attr(not(feature = "ndarray"), expect(dead_code))]
    Scattered(&'a dyn Scattered, usize),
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
        let (count, first) = (piece.len(), first + piece.start);

        // SAFETY: the piece is among these records (invariants 1 and 2).
        unsafe {
            match self.memory_from(piece.start) {
                Memory::Run(src) => codec.encode(Run { src, dst, count, first, mode }),
                Memory::Scattered(host, start) => {
                    scattered::encode(host, start..start + count, codec, Some((dst, mode)))
                }
            }
        }
    }

    /// Whether [`Self::validate`] can find anything.
    pub fn needs_validation(&self) -> bool {
        let may_refuse = matches!(self.memory, Memory::Scattered(host, _) if host.may_refuse());
        !self.is_validated && (may_refuse || self.element.codec().needs_validation())
    }

    /// Finds what [`Self::encode`] would refuse in `piece`, as [`Codec::validate`] does.
    pub fn validate(&self, piece: Range<usize>, first: usize) -> Result<()> {
        assert!(piece.end <= self.count);
        let codec = self.element.codec();

        // SAFETY: the piece is among these records (invariants 1 and 2).
        unsafe {
            match self.memory_from(piece.start) {
                Memory::Run(src) => codec.validate(src, piece.len(), first + piece.start),
                Memory::Scattered(host, start) => {
                    scattered::encode(host, start..start + piece.len(), codec, None)
                }
            }
        }
    }

    /// # Safety
    ///
    /// Unless they are scattered, all of them must have passed [`Self::validate`].
    #[cfg(feature = "ndarray")]
    pub unsafe fn validated(self) -> Self {
        Self { is_validated: true, ..self }
    }

    /// The first record, if a driver may take the records from there as they are.
    pub fn direct_bytes(&self) -> Option<*mut u8> {
        self.run().filter(|_| self.element.codec().uploads_directly())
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
        let (count, first) = (piece.len(), first + piece.start);

        // SAFETY: the piece is among these records (invariants 1 and 3).
        unsafe {
            match self.memory_from(piece.start) {
                Memory::Run(dst) => codec.decode(Run { src, dst, count, first, mode }, self.places),
                Memory::Scattered(host, start) => {
                    scattered::decode(host, start..start + count, codec, src)
                }
            }
        }
    }

    /// The first record, if a driver may put the device's records there as they are.
    pub fn direct_bytes(&self) -> Option<*mut u8> {
        self.run().filter(|_| self.element.codec().downloads_directly())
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
            memory: Memory::Run(start),
            count,
            places: Places::Occupied,
            is_validated: false,
            is_pinned: false,
            direction: PhantomData,
        }
    }

    /// # Safety
    ///
    /// The type's invariants must hold for `'a`, and the element must suit [`Scattered`].
    #[cfg(feature = "ndarray")]
    pub unsafe fn scattered(element: &'a E, host: &'a dyn Scattered, count: usize) -> Self {
        let memory = Memory::Scattered(host, 0);
        Self { memory, ..Self::new(element, std::ptr::null_mut(), count) }
    }

    /// # Safety
    ///
    /// The type's invariants must hold for `'a`.
    pub unsafe fn from_raw(element: &'a E, start: *mut u8, count: usize) -> Self {
        Self::new(element, start, count)
    }

    /// Says that the memory is page-locked. That changes only the speed.
    #[cfg(feature = "ndarray")]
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
    #[cfg(all(feature = "opencl", feature = "ndarray"))]
    pub fn take(&mut self, count: usize) -> Self {
        let taken = Self { count: count.min(self.count), ..*self };
        self.memory = self.memory_from(taken.count);
        self.count -= taken.count;
        taken
    }

    pub fn needs_one_thread(&self) -> bool {
        self.element.codec().needs_one_thread(self.places)
    }

    /// The first record, if all follow each other.
    pub fn run(&self) -> Option<*mut u8> {
        match self.memory {
            Memory::Run(start) => Some(start),
            Memory::Scattered(..) => None,
        }
    }

    fn memory_from(&self, index: usize) -> Memory<'a> {
        debug_assert!(index <= self.count);

        match self.memory {
            Memory::Run(start) => {
                Memory::Run(start.wrapping_add(index * self.element.codec().host.size))
            }
            Memory::Scattered(host, start) => Memory::Scattered(host, start + index),
        }
    }
}

/// Only the plans of a described type check what they read.
fn described_records(element: &impl HasCodec, len: usize) -> Result<usize> {
    let host = &element.codec().host;
    if matches!(host.backing, Backing::Values | Backing::ValuesWithSkips) {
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
