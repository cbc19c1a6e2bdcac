//! Conversions between host memory and bytes in another layout, without a device.

use std::fmt;
use std::marker::PhantomData;

use super::codec::{Codec, Route};
use super::compile::{Trust, compile};
use super::mode::{Executor, Mode};
use super::plan::Reach;
use super::sizes::whole_records;
use super::transcode::{Run, collect};
use crate::error::{Result, error};
use crate::model::layout::Layout;
use crate::rust::{ClStruct, HostType, Places};

/// Converts between values of `T` and bytes in any layout of its type, on the calling thread.
///
/// ```
/// use cl_layout::{ClStruct, Layout, copy::Converter};
///
/// #[derive(ClStruct, Debug, PartialEq)]
/// struct Tagged { tag: u8, value: u16 }
///
/// let layout = Layout::predicted(&cl_layout::type_of::<Tagged>()?)?;
/// let converter = Converter::<Tagged>::new(&layout)?;
/// let mut bytes = [0xff; 4];
/// converter.encode(&[Tagged { tag: 7, value: 0x0102 }], &mut bytes)?;
/// assert_eq!(bytes, [7, 0, 2, 1]);
/// assert_eq!(converter.to_vec(&bytes)?, [Tagged { tag: 7, value: 0x0102 }]);
/// # Ok::<(), cl_layout::Error>(())
/// ```
pub struct Converter<T> {
    codec: Codec,
    executor: Executor,
    marker: PhantomData<fn(T) -> T>,
}

impl<T: ClStruct> Converter<T> {
    /// Compiles the plans between `T` and `layout`.
    pub fn new(layout: &Layout) -> Result<Self> {
        let host = HostType::of::<T>()?;
        Ok(Self {
            codec: Codec::new(host, layout.clone())?,
            executor: Executor::best(),
            marker: PhantomData,
        })
    }

    /// Uses `executor` in place of the fastest. One that this processor lacks means the portable one.
    #[doc(hidden)]
    pub fn with_executor(self, executor: Executor) -> Self {
        Self { executor, ..self }
    }

    /// Whether the bytes change on the way, and why.
    pub fn route(&self) -> Route {
        self.codec.route()
    }

    /// Writes `values` to `bytes`, which must be of just the right length, with zero padding.
    /// A type with a union is refused: its unused bytes must not end up in a `[u8]`.
    pub fn encode(&self, values: &[T], bytes: &mut [u8]) -> Result<()> {
        if T::BLUEPRINT.contents.has_unions {
            return Err(error!(
                Conversion,
                "`{}` has a union, which may hold uninitialised bytes", self.codec.host.ty
            )
            .help("upload it to a device, or hold the union's bytes in an array"));
        }
        same_count(values.len(), whole_records(bytes.len(), &self.codec.device)?)?;
        let run = self.run(values.as_ptr().cast(), bytes.as_mut_ptr(), values.len(), bytes.len());
        // SAFETY: both slices hold that many records, and without unions only initialised bytes
        // are written.
        unsafe { self.codec.check_and_encode(run) }
    }

    /// Reads `bytes` into `values`. Skipped fields keep what they hold.
    pub fn decode(&self, bytes: &[u8], values: &mut [T]) -> Result<()> {
        same_count(values.len(), whole_records(bytes.len(), &self.codec.device)?)?;
        let run =
            self.run(bytes.as_ptr(), values.as_mut_ptr().cast(), values.len(), size_of_val(values));
        // SAFETY: both slices hold that many records.
        unsafe { self.codec.decode(run, Places::Occupied) }
    }

    /// Reads `bytes` into new values. Skipped fields get their defaults.
    pub fn to_vec(&self, bytes: &[u8]) -> Result<Vec<T>> {
        let len = whole_records(bytes.len(), &self.codec.device)?;
        // SAFETY: this thread decodes all `len` records, which `bytes` holds.
        unsafe {
            collect(len, |room, places| {
                self.codec.decode(
                    self.run(bytes.as_ptr(), room.as_mut_ptr().cast(), len, bytes.len()),
                    places,
                )
            })
        }
    }

    fn run(&self, src: *const u8, dst: *mut u8, count: usize, bytes: usize) -> Run {
        Run { src, dst, count, first: 0, mode: mode(self.executor, bytes) }
    }
}

impl<T> fmt::Debug for Converter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Converter({})", self.codec.host.ty)
    }
}

/// Converts records from one layout to another of the same type, such as from a packed
/// big-endian dtype to the OpenCL rules. `dst` must be of just the right length.
pub fn convert_bytes(
    (from, src): (&Layout, &[u8]),
    (to, dst): (&Layout, &mut [u8]),
    executor: Executor,
) -> Result<()> {
    let count = whole_records(src.len(), from)?;
    same_count(count, whole_records(dst.len(), to)?)?;
    let plan = compile(from, to, Trust::Unchecked, Reach::WholeRecords)?;
    // SAFETY: both slices hold `count` records of initialised bytes.
    unsafe { plan.run(src.as_ptr(), dst.as_mut_ptr(), count, 0, mode(executor, dst.len())) }
}

fn mode(executor: Executor, bytes: usize) -> Mode {
    Mode { executor, ..Mode::for_size(bytes) }
}

fn same_count(a: usize, b: usize) -> Result<()> {
    if a == b { Ok(()) } else { Err(error!(Shape, "one side holds {a} records and the other {b}")) }
}
