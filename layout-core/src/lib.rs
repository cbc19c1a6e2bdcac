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
//! | [`types`] | scalars, vectors, arrays, structs, unions, enums; [`Target`] |
//! | [`layout`], `view` | where bytes are; where an array's items are |
//! | `host`, [`registry`], [`copy`] | [`ClStruct`](trait@ClStruct); names and types; copy plans |
//! | `staging` | the host's side of a transfer: threads, and a ring of pinned memory |
//! | [`emit`], [`describe`] | types to text; JSON and numpy text to types |
//! | `source` | a user's [`Header`], and what its text shows |
//! | [`report`], `probe`, `check` | findings; the programs that measure; from measurements to a report |
//! | [`draw`] | layouts as tables and pictures |
//! | `clang` | layouts from C, C++ and OpenCL C files |
//! | `device` | `Device`, `Buffer`, `DeviceArray`, `Kernel`: all that touches an OpenCL driver |
//! | `cuda` | NVRTC, and transfers on cudarc's streams |
//! | `run` | `Check`: a whole check, as the command runs it |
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
//!
//! opencl3 0.12, cudarc 0.19 and ndarray 0.17 appear in the API, and are re-exported.

// What only one feature uses stays compiled without it, so that the pure modules have no `cfg`.
#![cfg_attr(
    not(all(feature = "opencl", feature = "clang", feature = "cuda", feature = "ndarray")),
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
pub use opencl::*;
#[cfg(feature = "opencl")]
pub use opencl3;
#[cfg(feature = "files")]
#[doc(hidden)]
pub use replace::replace_file;
pub use rust::blueprint::Blueprint;
pub use rust::*;
pub use source::Header;
pub use text::emit::{self, declaration};
pub use text::{describe, draw};
pub use transfer::copy::{self, Route};
#[cfg(any(feature = "opencl", feature = "cuda"))]
#[doc(hidden)]
pub use transfer::staging::Strategy;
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
