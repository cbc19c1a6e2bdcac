//! Copy plans, compiled from two layouts, and the executors that run them on the host.
//!
//! [`Buffer`](crate::Buffer)s use these for you. A [`Converter`] runs them without a device.

// | Modules, each using only those above | Job |
// |---|---|
// | `sizes`, `integer`, `line`, `mode` | counting; integers in memory; items at even steps; how a plan runs |
// | `checks`, `simd` | valid values; vector instructions |
// | `shuffle` | a table that moves bytes with those instructions |
// | `plan` | what a copy does to one record |
// | `compile`, `execute` | making plans, and running them |
// | `merged` | one plan for all variants of an enum |
// | `codec` | the two plans of a host type |
// | `transcode` | running them, with its packer if it has one |
// | `dense` | packed records without their padding |
// | `converter` | the same without a device |
mod checks;
mod codec;
mod compile;
pub(crate) mod converter;
mod dense;
mod execute;
mod integer;
pub(crate) mod line;
mod merged;
pub(crate) mod mode;
mod plan;
mod shuffle;
mod simd;
mod sizes;
mod transcode;

pub(crate) use codec::Codec;
pub use codec::{Path, Route};
pub(crate) use compile::same_places;
pub use converter::Converter;
pub(crate) use mode::Mode;
pub(crate) use plan::Plan;
pub(crate) use sizes::{gcd, reserve, resolve, whole_records};
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub(crate) use transcode::ValueBytes;
pub(crate) use transcode::{Run, collect};
