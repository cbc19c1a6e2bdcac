//! Gets structs to OpenCL and CUDA devices with every byte in the right place.
//!
//! Write a struct once. The derive gives its C declaration, a probe kernel measures it on the real
//! device, and that measurement drives every copy.
//!
#![cfg_attr(feature = "opencl", doc = "```")]
#![cfg_attr(not(feature = "opencl"), doc = "```ignore")]
//! use cl_layout::{ClStruct, Device};
//!
//! #[derive(ClStruct)]
//! struct Particle { #[cl(vector)] pos: [f32; 3], mass: f32 } // 16 bytes here, 32 there
//!
//! let source = "kernel void fall(global Particle *p) { p[get_global_id(0)].pos.z -= 1; }";
//! let device = Device::open()?;
//! let buffer = device.upload(&[Particle { pos: [0.0, 0.0, 9.0], mass: 2.0 }])?;
//! let program = device.program(source).declare::<Particle>().build()?;
//! // SAFETY: there is one work-item for each particle.
//! unsafe { program.kernel("fall")?.arg(&buffer).launch(buffer.len())? };
//! assert_eq!(buffer.to_vec()?[0].pos, [0.0, 0.0, 8.0]);
//! # Ok::<(), cl_layout::Error>(())
//! ```
//!
//! A record has a *type*, which says what its members are, and *layouts*, which say where its bytes
//! are: on the host, in a description, by a language's rules, or on a device. Emitting prints a type,
//! checking is a diff of two layouts, and copying is a plan compiled from two.
//!
//! | Modules, each using only those above | Job |
//! |---|---|
//! | `error`, `lock`, `cache`, `replace`, `scratch` | [`Error`]; locking; a bounded cache; replacing a file safely; a temporary folder |
//! | `model` | what a record is: [`types`], [`layout`], the [`registry`], and views of arrays |
//! | `rust` | [`ClStruct`](trait@ClStruct), and what the derive writes |
//! | `text` | types from text and to text: [`describe`], [`emit`], [`draw`] |
//! | `transfer` | [`copy`] plans, and the host's side of a transfer to either target |
//! | `source` | a user's [`Header`] with its build options, and what its text shows |
//! | `probe` | the programs that ask a compiler about types, and the trait for such a compiler |
//! | `clang` | facts from C, C++, OpenCL C and CUDA files |
//! | `dwarf` | facts from a running program's debug information |
//! | `check` | the one judge: from those facts to a [`report`], or to a refused argument |
//! | `opencl` | `Device`, `Buffer`, `DeviceArray`, `Kernel`: all that touches an OpenCL driver |
//! | `cuda` | NVRTC, and transfers on cudarc's streams |
//! | `internal` | what only the command and the Python package use |
//!
//! | Feature | Adds |
//! |---|---|
//! | `opencl` (default) | devices; the driver is loaded at run time |
//! | `cuda` | CUDA, with or without `opencl`; NVRTC and the driver are loaded at run time |
//! | `clang` | reading C and C++ files; libclang is loaded at run time |
//! | `ndarray` | `DeviceArray` |
//! | `half`, `num-complex`, `mint`, `glam` | those crates' types as fields |
//! | `ocl` | the vectors of `ocl::prm` as fields, without linking to OpenCL |
//! | `npy` | loading and saving device arrays |
//! | `serde` | serde's traits for reports, and `report::Format` |
//!
//! opencl3 0.12, cudarc 0.19 and ndarray 0.17 appear in the API, and are re-exported.

// What only one feature uses stays compiled without it, so that the pure modules have no `cfg`.
#![cfg_attr(
    not(all(
        feature = "opencl",
        feature = "clang",
        feature = "cuda",
        feature = "ndarray",
        feature = "run"
    )),
    allow(dead_code, unused_imports)
)]
#![deny(unsafe_code)]

mod cache;
mod check;
#[cfg(feature = "clang")]
pub mod clang;
#[cfg(feature = "cuda")]
#[allow(unsafe_code)]
pub mod cuda;
#[cfg(feature = "run")]
mod dwarf;
mod error;
#[doc(hidden)]
pub mod internal;
mod lock;
mod model;
#[cfg(feature = "opencl")]
#[allow(unsafe_code)]
mod opencl;
mod probe;
#[cfg(feature = "files")]
mod replace;
#[allow(unsafe_code)]
mod rust;
mod scratch;
mod source;
mod text;
#[allow(unsafe_code)]
mod transfer;

#[cfg(feature = "clang")]
pub use check::project::Check;
pub use check::report::{self, Report};
pub use check::{CheckOptions, Compare};
pub use cl_layout_derive::ClStruct;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "half")]
pub use half::f16;
pub use model::layout::{self, Layout};
pub use model::registry::{self, Registry};
pub use model::types::{self, Target, Type};
#[cfg(feature = "ndarray")]
pub use ndarray::{self, Order};
#[cfg(feature = "num-complex")]
pub use num_complex::Complex;
#[cfg(feature = "opencl")]
pub use opencl::{
    Argument, Buffer, BufferSlice, ByReference, Completion, Device, DeviceInfo, DeviceKind,
    DeviceLimits, Event, Grid, HostMemory, Kernel, KernelLimits, Local, Null, Pending, Pinned,
    Program, ProgramBuilder, Raw, Records, Stream, Unchecked,
};
#[cfg(all(feature = "opencl", feature = "ndarray"))]
pub use opencl::{DeviceArray, InOrder, Strided};
#[cfg(feature = "opencl")]
pub use opencl3;

pub use rust::blueprint::Blueprint;
pub use rust::vectors::{
    Char2, Char3, Char4, Char8, Char16, Double2, Double3, Double4, Double8, Double16, Float2,
    Float3, Float4, Float8, Float16, Int2, Int3, Int4, Int8, Int16, Long2, Long3, Long4, Long8,
    Long16, Short2, Short3, Short4, Short8, Short16, Uchar2, Uchar3, Uchar4, Uchar8, Uchar16,
    Uint2, Uint3, Uint4, Uint8, Uint16, Ulong2, Ulong3, Ulong4, Ulong8, Ulong16, Ushort2, Ushort3,
    Ushort4, Ushort8, Ushort16,
};
#[cfg(feature = "half")]
pub use rust::vectors::{Half2, Half3, Half4, Half8, Half16};
pub use rust::{ClStruct, IntptrT, PtrdiffT, SizeT, UintptrT, type_of};
pub use source::{CudaCompiler, Header};
pub use text::emit::{self, declaration};
pub use text::{describe, draw};
pub use transfer::copy::{self, Route};

#[cfg(any(feature = "opencl", feature = "cuda"))]
pub use transfer::staging::TransferOptions;
#[cfg(all(any(feature = "opencl", feature = "cuda"), feature = "ndarray"))]
pub use transfer::staging::strided::Placement;

/// What the derive's output refers to. It is no part of the API.
#[doc(hidden)]
pub mod __derive {
    pub use bytemuck::Pod;

    pub use crate::__enrol as enrol;
    pub use crate::model::types::{RecordKind, Scalar};
    pub use crate::rust::ClStruct;
    pub use crate::rust::blueprint::Blueprint;
    pub use crate::rust::enrolment::Enrolment;
    pub use crate::rust::fields::*;
    pub use crate::rust::own_bytes::HostRepr;
    pub use crate::rust::packing::Outcome;
    pub use crate::rust::plans::*;
    pub use crate::rust::variants::*;
}
