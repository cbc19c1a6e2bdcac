//! Transfers that go on after their call has returned.
//!
//! Where it can, the driver is lent the host's own records, and a kernel does any converting.
//! Otherwise the host converts through a [`Room`], a batch at a time while others are on the link.

use std::sync::atomic::{AtomicI64, Ordering};

use super::job::Transfer;
use super::link::{Link, Scratch};
use super::plain::chunks;
use super::room::Room;
use super::{HostSource, HostTarget, Span, Staging, staged};
use crate::error::{Result, error};
use crate::opencl::context::Context;
use crate::opencl::conversion::DeviceConversion;
use crate::opencl::driver::{Access, Event, Operation};
use crate::opencl::element::Element;
use crate::transfer::copy::Mode;
use crate::transfer::staging::{
    Address, Division, HostRecords, Up, decoder, encoder, new_room, records_in,
};

/// Below this, converting on the host takes less than a kernel's launch.
const MIN_KERNEL_BYTES: usize = 32 << 10;

/// A kernel's launch takes as long as about this many bytes on the link.
const MIN_SPARED_BYTES: usize = 256 << 10;

/// Below this, the driver's own staging is as quick as pinned memory on the way up.
const MIN_LOCKED_ROOM_BYTES: usize = 128 << 10;

/// Below this, threads copy an upload no faster than a driver does.
const MIN_COPIED_BYTES: usize = 1 << 20;

/// Each batch costs a command, and nothing overlaps with the first and the last.
const MIN_BATCH_BYTES: usize = 3 << 20;
const MAX_BATCH_BYTES: usize = 8 << 20;
const BATCHES_WANTED: usize = 12;

/// Who turns the host's records into the device's, and back.
#[derive(Clone, Copy)]
pub enum ConvertedBy<'a> {
    /// They are the same.
    Nobody,
    Kernel(&'a DeviceConversion),
    Host,
    /// The host packs them densely, and a kernel spreads them.
    Both(&'a DeviceConversion),
}

/// What the host has to do for a download that was started.
pub enum AfterDownload {
    Nothing,
    /// The host's records arrive unchecked.
    Check,
    /// A kernel checks them. They are valid unless the flag has this mark.
    CheckIfFlagged(*mut u8, i64),
    /// The records arrive in this room. Those before each number are there after its event.
    Convert {
        room: *mut u8,
        is_dense: bool,
        arrivals: Vec<(usize, Event)>,
    },
}

impl<'a> ConvertedBy<'a> {
    pub fn choose(
        context: &Context,
        element: &'a Element,
        span: Span,
        is_direct: bool,
        can_be_lent: bool,
    ) -> Result<Self> {
        if is_direct && can_be_lent {
            return Ok(Self::Nobody);
        }
        let is_packed = element.codec.host.packer.is_some();
        let gains_from_kernel = if is_packed {
            span.count() * (element.size() - element.crossing_size.min(element.size()))
                >= MIN_SPARED_BYTES
        } else {
            can_be_lent && span.region.len() >= MIN_KERNEL_BYTES
        };
        if context.info.shares_host_memory
            || !gains_from_kernel
            || !span.region.allocation().suits_any_kernel()
        {
            return Ok(Self::Host);
        }
        Ok(context
            .conversion(element)?
            .map_or(Self::Host, if is_packed { Self::Both } else { Self::Kernel }))
    }
}

/// One transfer to start.
pub struct Started<'a> {
    pub context: &'a Context,
    pub staging: &'a Staging,
    pub span: Span<'a>,
    pub converted_by: ConvertedBy<'a>,
    pub is_download: bool,
    /// Whether it is a vector's upload that is too large for a pinned room.
    pub prefers_ring: bool,
}

impl<'a> Started<'a> {
    /// Where the host converts, if it does. Host memory that is meant for reuse has a `spare`.
    pub fn room(&self, spare: Option<&mut Option<Room>>) -> Result<Option<Room>> {
        let (ConvertedBy::Host | ConvertedBy::Both(_)) = self.converted_by else { return Ok(None) };
        let len = self.span.count() * self.size_in_room();
        let is_small = len < MIN_LOCKED_ROOM_BYTES;
        let is_discrete = !self.context.info.shares_host_memory;

        let room = match spare.map(Option::take) {
            Some(Some(room)) if room.len() >= len => Some(room),
            Some(_) if is_discrete && !is_small => Some(Room::Locked(self.context.pin(len)?)),
            _ if is_small && !self.is_download => None,
            _ => self.staging.pooled_room(self.context, len)?,
        };
        if room.is_some() {
            return Ok(room);
        }

        let mut bytes = new_room(len)?;
        if !self.prefers_ring {
            self.staging.populate(bytes.spare_capacity_mut())?;
        }
        Ok(Some(Room::Ordinary(bytes)))
    }

    /// As [`Self::room`], for a vector. If a pinned room can be had, the host's threads take the
    /// records through that, as a driver reaches ordinary memory on one thread.
    pub fn room_for_vector(&mut self) -> Result<Option<Room>> {
        let len = self.span.region.len();
        if let ConvertedBy::Nobody | ConvertedBy::Kernel(_) = self.converted_by
            && (self.is_download || len >= MIN_COPIED_BYTES)
            && let Some(room) = self.staging.pooled_room(self.context, len)?
        {
            self.converted_by = ConvertedBy::Host;
            return Ok(Some(room));
        }

        let crossing_len = self.span.count() * self.size_in_room();
        self.prefers_ring = !self.is_download
            && !self.context.info.shares_host_memory
            && crossing_len > self.staging.options.max_staging_bytes.max(MIN_COPIED_BYTES);
        self.room(None)
    }

    /// Does all of an upload now, if that needs no wait for other work and spares a whole copy.
    /// `source` must have passed [`Self::prepare_upload`].
    pub fn upload_at_once(
        &self,
        operation: &mut Operation,
        source: HostSource<'a>,
    ) -> Result<bool> {
        if !self.prefers_ring || source.element().codec.encodes_with_user_code() {
            return Ok(false);
        }
        staged::run_if_free(
            &Transfer::new(self.context, self.staging, self.span, source)?,
            operation,
        )
    }

    /// Does all that may refuse `source` or run a user's code, before any lock is taken.
    ///
    /// # Safety
    ///
    /// `room` must be the start of what [`Self::room`] gave, which nothing else uses.
    pub unsafe fn prepare_upload(
        &self,
        source: HostSource<'a>,
        room: Option<*mut u8>,
    ) -> Result<Upload<'a>> {
        self.span.region.allocation().check_host_may(Access::Update)?;
        let transfer = Transfer::<Up>::new(self.context, self.staging, self.span, source)?;
        Ok(match room {
            Some(room) if transfer.element().codec.encodes_with_user_code() => {
                // SAFETY: the room has space for the span's records.
                unsafe { self.staging.encode_all(&transfer.host, room, self.span.first) }?;
                Upload::Ready(room)
            }
            _ => {
                self.staging.validate(&transfer.host, self.span.first)?;
                match room {
                    Some(room) => Upload::Through(room, transfer.host),
                    None => Upload::Ready(lent(&transfer.host)?),
                }
            }
        })
    }

    /// # Safety
    ///
    /// `upload` must be from [`Self::prepare_upload`], whose source and room must be left alone
    /// until the operation has ended.
    pub unsafe fn upload(
        &self,
        operation: &mut Operation,
        scratch: &mut Scratch,
        upload: Upload,
    ) -> Result<()> {
        let (room, source) = match upload {
            Upload::Ready(src) => {
                // SAFETY: those are the records as they cross.
                return unsafe { self.link(operation, scratch, 1)?.write_all(operation, src) };
            }
            Upload::Through(room, source) => (room, source),
        };
        let division = self.staging.divide_evenly(&source);
        let batch_len = self.batch_len(division);
        let mut link = self.link(operation, scratch, batch_len)?;
        let codec = source.element().codec_for_room(self.is_dense());
        // A discrete device reads from the cores' own caches at half its speed.
        let len = self.span.region.len();
        let is_streamed = !self.context.info.shares_host_memory && len >= MIN_LOCKED_ROOM_BYTES;
        let mode = if is_streamed { Mode::streaming() } else { Mode::for_size(len) };
        // SAFETY: the room has space for the records, and the workers give each piece to one thread.
        let encode = unsafe { encoder(&source, codec, room, self.span.first, mode) };
        self.staging.workers.lead(division, &encode, |job| {
            job.open(division.count);
            for batch in chunks(division.count, batch_len) {
                job.finish(batch.end)?;
                let src = room.wrapping_add(batch.start * self.size_in_room());
                // SAFETY: the batch is converted, and no thread touches it again.
                unsafe { link.write(operation, batch, src) }?;
            }
            Ok(())
        })
    }

    /// `room` is as for an upload. `flag` is a place beside the target where a kernel may say that
    /// it has met an invalid value.
    ///
    /// # Safety
    ///
    /// Nothing may use the target, the room or the flag until the operation has ended. The flag is
    /// as for [`Link::read_all`].
    pub unsafe fn download(
        &self,
        operation: &mut Operation,
        scratch: &mut Scratch,
        target: &HostTarget,
        room: Option<*mut u8>,
        flag: Option<*mut u8>,
    ) -> Result<AfterDownload> {
        // The flag is never cleared, so each download has a mark of its own.
        static MARKS: AtomicI64 = AtomicI64::new(0x5a17_c0de_0000_0000);
        self.span.region.allocation().check_host_may(Access::Read)?;
        if let Some(room) = room {
            let batch_len = self.batch_len(self.staging.divide_evenly(target));
            let mut link = self.link(operation, scratch, batch_len)?;
            let mut arrivals = Vec::new();
            for batch in chunks(target.count(), batch_len) {
                let (end, dst) = (batch.end, room.wrapping_add(batch.start * self.size_in_room()));
                // SAFETY: the batch's place lies within the room.
                let arrived = unsafe { link.read(operation, batch, dst) }?;
                // A user's code must see nothing of a download that goes on to fail.
                if end < target.count() && !target.element().codec.decodes_with_user_code() {
                    arrivals.push((end, arrived));
                }
            }
            link.end_reads(operation)?;
            return Ok(AfterDownload::Convert { room, is_dense: self.is_dense(), arrivals });
        }
        let link = self.link(operation, scratch, 1)?;
        let has_checks = target.element().codec.down.has_checks();
        let flag =
            flag.filter(|_| has_checks).map(|at| (at, MARKS.fetch_add(1, Ordering::Relaxed)));
        // SAFETY: the target has room for the records as they cross.
        unsafe { link.read_all(operation, lent(target)?, flag) }?;
        Ok(match flag {
            Some((at, mark)) => AfterDownload::CheckIfFlagged(at, mark),
            None if has_checks => AfterDownload::Check,
            None => AfterDownload::Nothing,
        })
    }

    /// A kernel takes a whole number of batches of `batch_len` records.
    fn link<'s>(
        &'s self,
        operation: &mut Operation,
        scratch: &'s mut Scratch,
        batch_len: usize,
    ) -> Result<Link<'s>> {
        let (ConvertedBy::Kernel(conversion) | ConvertedBy::Both(conversion)) = self.converted_by
        else {
            return Ok(Link::direct(self.span));
        };
        let fitting = records_in(self.staging.chunk_bytes(), conversion.crossing_size());
        let chunk_len = (fitting / batch_len).max(1) * batch_len;
        Link::converting(self.context, operation, self.span, conversion, scratch, chunk_len)
    }

    fn is_dense(&self) -> bool {
        matches!(self.converted_by, ConvertedBy::Both(_))
    }

    fn size_in_room(&self) -> usize {
        match self.converted_by {
            ConvertedBy::Both(conversion) => conversion.crossing_size(),
            _ => self.span.record_size,
        }
    }

    /// A whole number of pieces.
    fn batch_len(&self, division: Division) -> usize {
        let size = self.size_in_room();
        let bytes =
            (division.count * size / BATCHES_WANTED).clamp(MIN_BATCH_BYTES, MAX_BATCH_BYTES);
        bytes.div_ceil(size).next_multiple_of(division.piece_len)
    }
}

/// The first of the records that a driver is lent.
fn lent<Direction>(host: &HostRecords<Element, Direction>) -> Result<*mut u8> {
    host.run().ok_or_else(|| error!(Shape, "a stream needs records that follow each other"))
}

/// An upload that only the driver can still refuse.
pub enum Upload<'a> {
    /// The records as they cross.
    Ready(*const u8),
    /// These records are yet to be converted in this room.
    Through(*mut u8, HostSource<'a>),
}

impl AfterDownload {
    /// Makes `target` hold valid records, or fails. `wait` waits for the whole download. Errors
    /// count the records from `first`.
    ///
    /// # Safety
    ///
    /// The target must be that of the download, whose room and flag must be alive.
    pub unsafe fn finish(
        &self,
        staging: &Staging,
        target: HostTarget,
        first: usize,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let division = staging.divide_evenly(&target);
        if let Self::Convert { room, is_dense, arrivals } = self {
            let codec = target.element().codec_for_room(*is_dense);
            // SAFETY: a piece is open only once it has arrived, and goes to one thread.
            let decode = unsafe { decoder(&target, codec, *room, first) };
            return staging.workers.lead(division, &decode, |job| {
                let mut opened = 0;
                for (end, arrived) in arrivals {
                    arrived.wait()?;
                    job.open(*end);
                    job.finish(std::mem::replace(&mut opened, *end))?;
                }
                wait()?;
                job.open(division.count);
                job.finish(division.count)
            });
        }
        wait()?;
        let is_suspect = match *self {
            Self::CheckIfFlagged(at, mark) => {
                // SAFETY: the download has written the flag, in the device's byte order.
                let flag = unsafe { at.cast::<i64>().read_unaligned() };
                flag == mark || flag.swap_bytes() == mark
            }
            _ => matches!(self, Self::Check),
        };
        if !is_suspect {
            return Ok(());
        }
        let element = target.element();
        let checks = match element.conversion.get() {
            Some(Some(conversion)) => conversion.host_codec.down.checks.clone(),
            _ => element.codec.unconverted()?.down.checks.clone(),
        };
        let (records, size) = (Address(lent(&target)?), element.host_size());
        // SAFETY: the download has initialised all bytes of the target's records.
        staging.workers.share(division, &|piece| unsafe {
            checks.validate(records.add(piece.start * size), piece.len(), first + piece.start)
        })
    }
}
