//! Starting writes and reads on a stream.

use std::ops::RangeBounds;
use std::sync::{Arc, LazyLock};

use super::event::Event;
use super::host_memory::{HostMemory, OwnedBytes};
use super::pending::{Download, InUse, Parts, Pending};
use super::queue::Stream;
use crate::error::Result;
use crate::lock::lock;
use crate::opencl::buffer::Buffer;
use crate::opencl::transfer::{
    AfterDownload, ConvertedBy, FLAG_BYTES, HostSource, HostTarget, Room, Started,
};
use crate::transfer::copy::{resolve, whole_records};

/// The records of the host that a transfer is about.
struct HostPart {
    start: *mut u8,
    count: usize,
    /// Where a kernel may flag an invalid value.
    flag: Option<*mut u8>,
    /// All of the memory that they are a part of.
    owned: OwnedBytes,
}

impl Stream {
    /// Starts to overwrite every record of `buffer` with those of `host`, which has as many.
    pub fn write<T, H: HostMemory<T>>(
        &self,
        buffer: &mut Buffer<T>,
        mut host: H,
    ) -> Result<Pending<H>> {
        buffer.check_len(HostPart::of(buffer, host.bytes(), ..)?.count)?;
        self.write_part(buffer, 0, host, ..)
    }

    /// Starts to overwrite the records of `buffer` from `start` with all of `host`.
    pub fn write_at<T, H: HostMemory<T>>(
        &self,
        buffer: &mut Buffer<T>,
        start: usize,
        host: H,
    ) -> Result<Pending<H>> {
        self.write_part(buffer, start, host, ..)
    }

    /// Starts to overwrite the records of `buffer` from `start` with `part` of `host`.
    pub fn write_part<T, H: HostMemory<T>>(
        &self,
        buffer: &mut Buffer<T>,
        start: usize,
        mut host: H,
        part: impl RangeBounds<usize>,
    ) -> Result<Pending<H>> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "an upload".into());
        let element = &*buffer.storage.element;
        let part = HostPart::of(buffer, host.bytes(), part)?;
        let is_direct = element.codec.uploads_directly();
        let Some(mut started) = self.route(buffer, start, &part, is_direct)? else {
            return Ok(pending(self.start_nothing()?, host, InUse::Nothing, None));
        };
        let mut room = host.room(&mut started)?;
        // SAFETY: `host` owns these records of the buffer's element.
        let source = || unsafe { HostSource::from_raw(element, part.start, part.count) };
        // SAFETY: the room is new to them.
        let upload = unsafe { started.prepare_upload(source(), room.as_mut().map(Room::start)) }?;
        let command =
            self.queue.start(&LABEL, buffer.storage.writing(part.count), |operation| {
                if started.upload_at_once(operation, source())? {
                    return Ok(());
                }
                // SAFETY: the `Pending` keeps the room and the host's memory.
                unsafe { started.upload(operation, &mut lock(&self.scratch), upload) }
            })?;
        Ok(pending(Event(command), host, part.in_use(room), None))
    }

    /// Starts to read every record of `buffer` into `host`, which has as many. Skipped fields keep
    /// what they hold.
    pub fn read<T, H: HostMemory<T>>(&self, buffer: &Buffer<T>, mut host: H) -> Result<Pending<H>> {
        buffer.check_len(HostPart::of(buffer, host.bytes(), ..)?.count)?;
        self.read_part(buffer, 0, host, ..)
    }

    /// Starts to read the records of `buffer` from `start` into all of `host`.
    pub fn read_at<T, H: HostMemory<T>>(
        &self,
        buffer: &Buffer<T>,
        start: usize,
        host: H,
    ) -> Result<Pending<H>> {
        self.read_part(buffer, start, host, ..)
    }

    /// Starts to read the records of `buffer` from `start` into `part` of `host`.
    pub fn read_part<T, H: HostMemory<T>>(
        &self,
        buffer: &Buffer<T>,
        start: usize,
        mut host: H,
        part: impl RangeBounds<usize>,
    ) -> Result<Pending<H>> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "a download".into());
        let element = &buffer.storage.element;
        let part = HostPart::of(buffer, host.bytes(), part)?;
        let is_direct = element.codec.downloads_directly();
        let Some(mut started) = self.route(buffer, start, &part, is_direct)? else {
            return Ok(pending(self.start_nothing()?, host, InUse::Nothing, None));
        };
        started.is_download = true;
        let mut room = host.room(&mut started)?;
        let mut after = AfterDownload::Nothing;
        let command = self.queue.start(&LABEL, buffer.storage.reading(), |operation| {
            let room = room.as_mut().map(Room::start);
            // SAFETY: `host` owns these records of the buffer's element. The `Pending` keeps them
            // and the room, unused.
            after = unsafe {
                let target = HostTarget::from_raw(element, part.start, part.count);
                started.download(operation, &mut lock(&self.scratch), &target, room, part.flag)
            }?;
            Ok(())
        })?;
        // A read is about to be waited for, so there is time to check what came before it.
        self.queue.remove_ended();
        let download = Download {
            after,
            staging: self.device.staging.clone(),
            element: element.clone(),
            start: part.start,
            count: part.count,
            first: start,
        };
        Ok(pending(Event(command), host, part.in_use(room), Some(download)))
    }

    /// `None` if there is no record to move.
    fn route<'a, T>(
        &'a self,
        buffer: &'a Buffer<T>,
        start: usize,
        part: &HostPart,
        is_direct: bool,
    ) -> Result<Option<Started<'a>>> {
        self.device.check_owns(buffer.device())?;
        let Some(span) = buffer.storage.span(start, part.count)? else { return Ok(None) };
        let context = &self.device.context;
        let converted_by = ConvertedBy::choose(
            context,
            &buffer.storage.element,
            span,
            is_direct,
            part.owned.can_be_lent,
        )?;
        Ok(Some(Started {
            context,
            staging: &self.device.staging,
            span,
            converted_by,
            is_download: false,
            prefers_ring: false,
        }))
    }
}

impl HostPart {
    fn of<T>(buffer: &Buffer<T>, bytes: OwnedBytes, part: impl RangeBounds<usize>) -> Result<Self> {
        let host = &buffer.storage.element.codec.host;
        let count = if host.packer.is_some() {
            bytes.count
        } else {
            whole_records(bytes.len, &host.layout)?
        };
        let part = resolve(&part, count)?;
        let offset = part.start * host.size;
        let start = bytes.start.wrapping_add(offset);
        // A flag comes in one command with the records only if it is within its own size of
        // their end. The bytes between are written then, so they must not be other records.
        let to_end = bytes.len - offset;
        let is_last = part.end == count;
        let flag_at =
            if is_last { to_end.next_multiple_of(FLAG_BYTES) } else { to_end + FLAG_BYTES };
        let flag = bytes.has_flag_room.then(|| start.wrapping_add(flag_at));
        Ok(Self { start, count: part.len(), flag, owned: bytes })
    }

    fn in_use(&self, room: Option<Room>) -> InUse {
        room.map_or(InUse::Host(self.owned.allocated), InUse::Room)
    }
}

fn pending<T, H: HostMemory<T>>(
    event: Event,
    host: H,
    in_use: InUse,
    download: Option<Download>,
) -> Pending<H> {
    Pending::new(Parts { event, host, in_use, spare_room: H::spare_room, download })
}
