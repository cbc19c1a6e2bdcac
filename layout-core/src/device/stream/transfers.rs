//! Starting writes and reads on a stream.

use std::ops::RangeBounds;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use super::event::Event;
use super::host_memory::{HostMemory, OwnedBytes};
use super::pending::{Download, Parts, Pending, Rest};
use super::queue::Stream;
use crate::copy::whole_records;
use crate::device::buffer::Buffer;
use crate::device::driver::{Use, lock};
use crate::device::storage::resolve;
use crate::device::transfer::{ALARM_BYTES, Crossing, HostSource, HostTarget, Started};
use crate::error::Result;

/// From this size, converting straight to or from the buffer beats going through a copy.
const MIN_IN_PLACE_BYTES: usize = 2 << 20;

/// The records of the host that a transfer is about.
struct HostPart {
    start: *mut u8,
    count: usize,
    /// Where an alarm may be reported.
    report: Option<*mut u8>,
    can_be_lent: bool,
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
        let Some(started) = self.plan(buffer, start, &part, element.codec.uploads_directly())?
        else {
            return Ok(done(host, Duration::ZERO, Rest::Nothing));
        };
        let uses = buffer.storage.writing(part.count);
        // SAFETY: `host` owns these records of the buffer's element, and outlives the source.
        let source = unsafe { HostSource::from_raw(element, part.start, part.count) };
        if self.should_convert_in_place(&started, uses)? {
            let began = Instant::now();
            self.queue.run(uses, |operation| self.device.send(operation, source, started.span))?;
            return Ok(done(host, began.elapsed(), Rest::Nothing));
        }
        let converted = started.prepare_upload(source)?;
        let src = converted.as_ref().map_or(part.start.cast_const(), |bytes| bytes.as_ptr());
        let command = self.queue.start(&LABEL, uses, |operation| {
            // SAFETY: the command keeps the converted bytes, and the `Pending` keeps the host's.
            unsafe { started.upload(operation, &mut lock(&self.scratch), src) }
        })?;
        let is_lent = converted.is_none();
        converted.into_iter().for_each(|bytes| command.keep(Box::new(bytes)));
        Ok(Pending::new(Parts {
            event: Event::started(command),
            host,
            is_lent,
            rest: Rest::Nothing,
        }))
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
        let Some(started) = self.plan(buffer, start, &part, element.codec.downloads_directly())?
        else {
            return Ok(done(host, Duration::ZERO, Rest::Nothing));
        };
        let uses = buffer.storage.reading();
        if self.should_convert_in_place(&started, uses)? {
            let began = Instant::now();
            // SAFETY: `host` owns these records of the buffer's element, and outlives the target.
            let target = unsafe { HostTarget::from_raw(element, part.start, part.count) };
            let outcome = self
                .queue
                .run(uses, |operation| self.device.fetch(operation, started.span, target));
            return Ok(done(
                host,
                began.elapsed(),
                outcome.map_or_else(Rest::Fail, |()| Rest::Nothing),
            ));
        }
        let mut landing = started.prepare_download(element, part.report.is_some())?;
        let command = self.queue.start(&LABEL, uses, |operation| {
            let scratch = &mut lock(&self.scratch);
            // SAFETY: the `Pending` keeps both the landing and the host's memory, unused.
            unsafe { started.download(operation, scratch, &mut landing, part.start, part.report) }
        })?;
        // A read is about to be waited for, so there is time to check what came before it.
        self.queue.remove_ended();
        let download = Download {
            landing,
            staging: self.device.staging.clone(),
            element: element.clone(),
            start: part.start,
            report: part.report,
            count: part.count,
            first: start,
        };
        let is_lent = !matches!(started.crossing, Crossing::ConvertedOnHost);
        Ok(Pending::new(Parts {
            event: Event::started(command),
            host,
            is_lent,
            rest: Rest::Land(download),
        }))
    }

    /// `None` if there is no record to move.
    fn plan<'a, T>(
        &'a self,
        buffer: &'a Buffer<T>,
        start: usize,
        part: &HostPart,
        is_direct: bool,
    ) -> Result<Option<Started<'a>>> {
        self.device.check_owns(buffer.device())?;
        let Some(span) = buffer.storage.span(start, part.count)? else { return Ok(None) };
        if span.region.len() >= MIN_IN_PLACE_BYTES {
            // Large transfers that were dropped must not pile up.
            self.queue.remove_ended();
        }
        let context = &self.device.context;
        let crossing = if part.can_be_lent {
            Crossing::choose(context, &buffer.storage.element, part.count, is_direct)?
        } else {
            Crossing::ConvertedOnHost
        };
        Ok(Some(Started { context, staging: &self.device.staging, span, crossing }))
    }

    /// Where the host converts, its threads do nearly all the work. If nothing has to be waited
    /// for, the blocking way is then the quickest, and needs no copy of the records.
    fn should_convert_in_place(&self, started: &Started, uses: Option<Use>) -> Result<bool> {
        Ok(matches!(started.crossing, Crossing::ConvertedOnHost)
            && started.span.region.len() >= MIN_IN_PLACE_BYTES
            && self.queue.is_free_for(uses)?)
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
        // A report comes in one command with the records only if it is within an alarm's size of
        // their end. The bytes between are written then, so they must not be other records.
        let to_end = bytes.len - offset;
        let is_last = part.end == count;
        let report_at =
            if is_last { to_end.next_multiple_of(ALARM_BYTES) } else { to_end + ALARM_BYTES };
        let report = bytes.has_alarm_room.then(|| start.wrapping_add(report_at));
        Ok(Self { start, count: part.len(), report, can_be_lent: bytes.can_be_lent })
    }
}

fn done<H>(host: H, duration: Duration, rest: Rest) -> Pending<H> {
    Pending::new(Parts { event: Event::done(duration), host, is_lent: false, rest })
}
