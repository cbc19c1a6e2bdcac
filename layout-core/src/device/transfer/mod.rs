//! Moving records between host memory and a buffer, by the way that suits the device and the size.

mod conversion;
mod crew;
mod mapped;
mod plain;
mod staged;

use std::sync::{Mutex, OnceLock};

pub(super) use conversion::DeviceConversion;

use super::Device;
use super::driver::Memory;
use super::storage::Element;
use crate::error::Result;
use crew::{Address, Crew, records_in};

/// Below this, starting threads and mapping or staging cost more than they gain.
const MIN_PARALLEL_BYTES: usize = 2 << 20;

/// A thread with less to do than this takes longer to start than to work.
const BYTES_PER_THREAD: usize = 8 << 20;

/// Below this, converting on the device does not repay building its kernel.
const MIN_DEVICE_CONVERSION_BYTES: usize = 64 << 20;

/// Limits on transfers, for [`Device::with_transfer_options`]. The defaults suit most programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct TransferOptions {
    max_threads: usize,
    max_staging_bytes: usize,
    strategy: Option<Strategy>,
}

/// A way to move records. Each gives the same bytes on any device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Blocking transfers on the calling thread, through a scratch buffer if records convert.
    /// Chosen for small sizes.
    Plain,
    /// Threads convert straight into or out of the mapped buffer. Chosen where the device shares
    /// the host's memory.
    Mapped,
    /// Threads convert through pinned memory while other batches are on the link. Chosen for
    /// discrete devices.
    Staged,
    /// As `Staged`, but host bytes cross the link and a kernel converts them. Chosen for large
    /// transfers of records that are larger on the device.
    StagedWithKernel,
}

impl Default for TransferOptions {
    fn default() -> Self {
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores =
            *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from));
        Self { max_threads: cores.min(12), max_staging_bytes: 48 << 20, strategy: None }
    }
}

impl TransferOptions {
    /// The most threads that one transfer uses, the caller's included. By default the number of
    /// cores, up to 12.
    pub fn max_threads(self, threads: usize) -> Self {
        Self { max_threads: threads.max(1), ..self }
    }

    /// The most host memory held for staging; by default 48 MiB. A record that is larger still
    /// needs room for itself while it is converted.
    pub fn max_staging_bytes(self, bytes: usize) -> Self {
        Self { max_staging_bytes: bytes, ..self }
    }

    /// Uses `strategy` whatever the device and size, where the records allow it. This is for tests
    /// and benchmarks.
    #[doc(hidden)]
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy: Some(strategy), ..self }
    }
}

/// The options of a [`Device`] handle, and the staging memory that its transfers reuse.
#[derive(Default)]
pub(super) struct Transfers {
    options: TransferOptions,
    slots: Mutex<Vec<staged::Slot>>,
    /// Device memory that views are gathered in, with its size. Allocating it anew each time would
    /// take longer than the gathering.
    #[cfg(feature = "ndarray")]
    pub spare: Mutex<Option<(std::sync::Arc<Memory>, usize)>>,
}

impl Transfers {
    pub fn new(options: TransferOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// How many bytes one step of a piecewise operation may hold on the host.
    #[cfg(feature = "ndarray")]
    pub fn slab_bytes(&self) -> usize {
        self.options.max_staging_bytes.min(32 << 20)
    }
}

/// Some records that lie within a buffer, and at least one.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub memory: &'a Memory,
    /// The offset of the first record, in bytes.
    pub at: usize,
    pub count: usize,
    /// The number that errors give the first record.
    pub first: usize,
}

/// One transfer, in either direction.
#[derive(Clone, Copy)]
struct Transfer<'a> {
    device: &'a Device,
    element: &'a Element,
    span: Span<'a>,
    host: Address,
}

impl Device {
    /// # Safety
    ///
    /// `src` must be readable for the span's number of host records of `element`.
    pub(super) unsafe fn send(&self, element: &Element, src: *const u8, span: Span) -> Result<()> {
        let transfer = Transfer { device: self, element, span, host: Address(src.cast_mut()) };
        // SAFETY: the caller's promise. No way of sending writes through `host`.
        unsafe {
            transfer.validate_source()?;
            match transfer.strategy(element.codec.uploads_directly()) {
                Strategy::Plain => plain::send(transfer),
                Strategy::Mapped => mapped::send(transfer),
                strategy => staged::send(transfer, strategy),
            }
        }
    }

    /// # Safety
    ///
    /// `dst` must be writable for the span's number of host records of `element`, and no other
    /// thread or kernel may write to the span meanwhile.
    pub(super) unsafe fn fetch(&self, element: &Element, span: Span, dst: *mut u8) -> Result<()> {
        let transfer = Transfer { device: self, element, span, host: Address(dst) };
        // SAFETY: the caller's promise.
        unsafe {
            match transfer.strategy(element.codec.downloads_directly()) {
                Strategy::Plain => plain::fetch(transfer),
                Strategy::Mapped => mapped::fetch(transfer),
                strategy => staged::fetch(transfer, strategy),
            }
        }
    }
}

impl<'a> Transfer<'a> {
    fn options(&self) -> TransferOptions {
        self.device.transfers.options
    }

    fn host_size(&self) -> usize {
        self.element.codec.host.layout.size()
    }

    /// The size of a record on the side where it is larger.
    fn record_size(&self) -> usize {
        self.host_size().max(self.element.size())
    }

    fn bytes(&self) -> usize {
        self.span.count.saturating_mul(self.record_size())
    }

    /// The place of a record of the span in host memory.
    fn host_record(&self, index: usize) -> *mut u8 {
        self.host.0.wrapping_add(index * self.host_size())
    }

    /// The place of a record of the span on the device.
    fn device_record(&self, index: usize) -> (&'a Memory, usize) {
        (self.span.memory, self.span.at + index * self.element.size())
    }

    fn threads(&self) -> usize {
        self.options().max_threads.min(1 + self.bytes() / BYTES_PER_THREAD)
    }

    fn strategy(&self, is_direct: bool) -> Strategy {
        let grows_on_device = 10 * self.element.size() as u64 >= 11 * self.host_size() as u64;
        let strategy = self.options().strategy.unwrap_or(match self.bytes() {
            ..MIN_PARALLEL_BYTES => Strategy::Plain,
            // With nothing to convert, it takes more than one thread to beat the driver.
            ..BYTES_PER_THREAD if is_direct => Strategy::Plain,
            _ if self.device.info().shares_host_memory => Strategy::Mapped,
            MIN_DEVICE_CONVERSION_BYTES.. if grows_on_device => Strategy::StagedWithKernel,
            _ => Strategy::Staged,
        });
        let is_staged = matches!(strategy, Strategy::Staged | Strategy::StagedWithKernel);
        if is_staged && self.record_size() > staged::max_slot_bytes(self.options()) {
            Strategy::Plain
        } else {
            strategy
        }
    }

    /// An upload is checked whole before it starts, so that a bad record leaves the buffer as it was.
    ///
    /// # Safety
    ///
    /// As for [`Device::send`].
    unsafe fn validate_source(&self) -> Result<()> {
        let plan = &self.element.codec.up;
        if !plan.has_checks() {
            return Ok(());
        }
        Crew::share(
            self.threads(),
            records_in(MIN_PARALLEL_BYTES, self.host_size()),
            self.span.count,
            &|range| {
                // SAFETY: the range is among the caller's records.
                unsafe {
                    plan.checks.validate(
                        self.host_record(range.start),
                        range.len(),
                        self.span.first + range.start,
                    )
                }
            },
        )
    }
}
