//! Transfers that go on after their call has returned.
//!
//! Where it can, the driver is lent the host's own records, and a kernel does any converting.
//! Otherwise the host converts through bytes that the command owns: before an upload starts, and
//! after a download has ended.

use std::sync::atomic::{AtomicI64, Ordering};

use super::blocking::validate_source;
use super::job::Transfer;
use super::link::{Link, Scratch};
use super::pages::advise_huge_pages;
use super::records::{Address, HostSource, HostTarget, Span, Up};
use super::staging::Staging;
use super::workers::records_in;
use crate::copy::{Mode, reserve};
use crate::device::context::Context;
use crate::device::conversion::DeviceConversion;
use crate::device::driver::Operation;
use crate::device::element::Element;
use crate::error::Result;

/// Below this, converting on the host takes less than a kernel's launch.
const MIN_KERNEL_BYTES: usize = 32 << 10;
const PIECE_BYTES: usize = 256 << 10;

/// How the records of a started transfer cross.
#[derive(Clone, Copy)]
pub enum Crossing<'a> {
    /// The host's records are the device's.
    Direct,
    ConvertedByKernel(&'a DeviceConversion),
    ConvertedOnHost,
}

/// What is left to do when a download's commands have ended.
pub enum Landing {
    Nothing,
    /// The host's records have arrived unchecked.
    Check,
    /// They were checked on the device, and are valid unless the report is this ticket.
    CheckIfReported(i64),
    /// The device's records have arrived in this vector's capacity.
    Convert(Vec<u8>),
}

impl<'a> Crossing<'a> {
    /// For `count` records that the driver may be lent.
    pub fn choose(
        context: &Context,
        element: &'a Element,
        count: usize,
        is_direct: bool,
    ) -> Result<Self> {
        if is_direct {
            return Ok(Self::Direct);
        }
        if context.info.shares_host_memory || count * element.size() < MIN_KERNEL_BYTES {
            return Ok(Self::ConvertedOnHost);
        }
        Ok(context.conversion(element)?.map_or(Self::ConvertedOnHost, Self::ConvertedByKernel))
    }
}

/// One transfer to start.
pub struct Started<'a> {
    pub context: &'a Context,
    pub staging: &'a Staging,
    pub span: Span<'a>,
    pub crossing: Crossing<'a>,
}

impl<'a> Started<'a> {
    /// Checks `source`, and gives the device's bytes if the host is to convert it.
    pub fn prepare_upload(&self, source: HostSource<'a>) -> Result<Option<Vec<u8>>> {
        let transfer = Transfer::<Up>::new(self.context, self.staging, self.span, source)?;
        validate_source(&transfer)?;
        let Crossing::ConvertedOnHost = self.crossing else { return Ok(None) };
        let mut bytes = self.room()?;
        let start = &Address(bytes.as_mut_ptr());
        let codec = &transfer.element().codec;
        let mode = Mode::for_size(transfer.bytes());
        let division = transfer.in_pieces_of(records_in(PIECE_BYTES, transfer.record_size()));
        self.staging.workers.share(division, &|piece| {
            let dst = start.0.wrapping_add(piece.start * self.span.record_size);
            // SAFETY: both sides hold these records, and no other thread has this piece.
            unsafe { transfer.host.encode(codec, piece, dst, self.span.first, mode) }
        })?;
        Ok(Some(bytes))
    }

    /// # Safety
    ///
    /// `src` must lead to the bytes from [`Self::prepare_upload`] if it gave any, and else to its
    /// source. They must stay as they are until the operation has ended.
    pub unsafe fn upload(
        &self,
        operation: &mut Operation,
        scratch: &mut Scratch,
        src: *const u8,
    ) -> Result<()> {
        // SAFETY: those are the records as they cross.
        unsafe { self.link(operation, scratch)?.write_all(operation, src) }
    }

    /// `has_report` says that the host's memory has room for a kernel's alarm.
    pub fn prepare_download(&self, element: &Element, has_report: bool) -> Result<Landing> {
        static TICKETS: AtomicI64 = AtomicI64::new(0x5a17_c0de_0000_0000);
        Ok(match self.crossing {
            Crossing::ConvertedOnHost => Landing::Convert(self.room()?),
            _ if !element.codec.down.has_checks() => Landing::Nothing,
            _ if has_report => Landing::CheckIfReported(TICKETS.fetch_add(1, Ordering::Relaxed)),
            _ => Landing::Check,
        })
    }

    /// # Safety
    ///
    /// `landing` must be from [`Self::prepare_download`]. Until the operation has ended, it must
    /// live, and nothing may use `dst` and `report`, which are as for [`Link::read_all`].
    pub unsafe fn download(
        &self,
        operation: &mut Operation,
        scratch: &mut Scratch,
        landing: &mut Landing,
        dst: *mut u8,
        report: Option<*mut u8>,
    ) -> Result<()> {
        let link = self.link(operation, scratch)?;
        // SAFETY: the vector, or else `dst`, has room for the records as they cross.
        unsafe {
            match landing {
                Landing::Convert(bytes) => link.read_all(operation, bytes.as_mut_ptr(), None),
                Landing::CheckIfReported(ticket) => {
                    link.read_all(operation, dst, report.zip(Some(*ticket)))
                }
                Landing::Nothing | Landing::Check => link.read_all(operation, dst, None),
            }
        }
    }

    fn link<'s>(&'s self, operation: &mut Operation, scratch: &'s mut Scratch) -> Result<Link<'s>> {
        let Crossing::ConvertedByKernel(conversion) = self.crossing else {
            return Ok(Link::direct(self.span));
        };
        let chunk_len = records_in(self.staging.chunk_bytes(), conversion.host_size());
        Link::converting(self.context, operation, self.span, conversion, scratch, chunk_len)
    }

    /// An empty vector with room for the device's records.
    fn room(&self) -> Result<Vec<u8>> {
        let mut bytes = reserve(self.span.region.len())?;
        advise_huge_pages(bytes.spare_capacity_mut());
        Ok(bytes)
    }
}

impl Landing {
    /// Makes `target` hold valid records, or fails. Errors count the records from `first`.
    ///
    /// # Safety
    ///
    /// The download to `target` and `report` that this was prepared for must have succeeded.
    pub unsafe fn finish(
        &self,
        staging: &Staging,
        target: HostTarget,
        first: usize,
        report: Option<*mut u8>,
    ) -> Result<()> {
        let element = target.element();
        let record_size = element.size().max(element.host_size());
        let division = staging.divide_records(&target, records_in(PIECE_BYTES, record_size));
        // SAFETY: with a ticket, the download has written the report, in the device's byte order.
        let reported = || report.map(|at| unsafe { at.cast::<i64>().read_unaligned() });
        match self {
            Self::Nothing => Ok(()),
            Self::CheckIfReported(ticket)
                if reported()
                    .is_some_and(|other| other != *ticket && other.swap_bytes() != *ticket) =>
            {
                Ok(())
            }
            Self::Check | Self::CheckIfReported(_) => {
                let checks = match element.conversion.get() {
                    Some(Some(conversion)) => conversion.host_codec.down.checks.clone(),
                    _ => element.codec.unconverted()?.down.checks.clone(),
                };
                // SAFETY: the download has initialised all bytes of the target's records.
                staging.workers.share(division, &|piece| unsafe {
                    checks.validate(target.record(piece.start), piece.len(), first + piece.start)
                })
            }
            Self::Convert(bytes) => {
                let mode = Mode::for_size(target.count() * record_size);
                staging.workers.share(division, &|piece| {
                    let src = bytes.as_ptr().wrapping_add(piece.start * element.size());
                    // SAFETY: both sides hold these records, and no other thread has this piece.
                    unsafe { target.decode(&element.codec, piece, src, first, mode) }
                })
            }
        }
    }
}
