//! Transfers between numpy's arrays and a device's, for both targets.

mod casts;
mod dtypes;
mod host;
mod pinned;
mod plan;
mod planner;
mod stream;

use std::sync::Arc;

use cl_layout::internal::host::{Contents, HostArray};
use cl_layout::internal::{ForeignArray, shares_host_memory};
use cl_layout::{Device, Placement};
use host::HostSide;
pub use host::records_shape;
use numpy::{PyArrayDescr, PyArrayDescrMethods};
pub use pinned::PinnedMemory;
use plan::{Casting, Plan, Request};
use pyo3::prelude::*;
pub use stream::{Started, Stream};

use crate::fingerprint;

/// From this size on, a kernel that picks some fields of each record spares the link more than it costs.
const MIN_NARROWED_DOWNLOAD_BYTES: usize = 512 << 10;

/// A device's array as a back end describes it: its dtype, shape and strides, the offset or address of
/// its first record, and the dtype and start of the array that we have allocated its memory for.
#[derive(FromPyObject)]
pub struct DeviceSide<'py>(
    Bound<'py, PyArrayDescr>,
    Vec<usize>,
    Vec<isize>,
    usize,
    Option<(Bound<'py, PyArrayDescr>, usize)>,
);

/// Which way a transfer goes.
#[derive(Clone, Copy)]
pub enum Way {
    Up,
    /// Over a link, or else within the host's memory.
    Down {
        has_link: bool,
    },
}

/// The device's side of a planned transfer. It needs no GIL.
pub struct DeviceRecords {
    plan: Arc<Plan>,
    strides: Vec<isize>,
    offset: usize,
    pub contents: Contents,
}

/// A transfer with its plan.
pub struct Planned<'py> {
    pub host: HostArray,
    pub device: DeviceRecords,
    /// What must live for as long as `host` is used.
    pub kept: Vec<Py<PyAny>>,
    /// For a download, the casts that numpy is to `finish` afterwards.
    pub casts: Vec<Bound<'py, PyAny>>,
}

impl Way {
    pub fn down_from(device: &Device) -> Self {
        Self::Down { has_link: !shares_host_memory(device) }
    }
}

impl DeviceRecords {
    /// `memory` is the `int_ptr` of an OpenCL buffer.
    pub fn in_buffer<'a>(&'a self, device: &'a Device, memory: usize) -> ForeignArray<'a> {
        let memory = std::ptr::with_exposed_provenance_mut(memory);
        ForeignArray { device, memory, placement: self.placement(), contents: self.contents }
    }

    pub fn has_native_byte_order(&self) -> bool {
        self.plan.is_native
    }

    pub fn placement(&self) -> Placement<'_> {
        Placement { ty: &self.plan.device, offset: self.offset, strides: &self.strides }
    }
}

/// `host` is an array, or a dict of the data of each field. `is_new` says that the destination holds
/// nothing yet. A download's caller must have seen to it that `host` can be written.
pub fn plan<'py>(
    way: Way,
    host: &Bound<'py, PyAny>,
    DeviceSide(dtype, shape, strides, offset, allocated): DeviceSide<'py>,
    casting: &Bound<PyAny>,
    is_new: bool,
) -> PyResult<Planned<'py>> {
    let casting = Casting::named(casting)?;
    let is_upload = matches!(way, Way::Up);
    let size = dtype.itemsize();
    let may_narrow = match way {
        Way::Up => !is_new,
        Way::Down { has_link } => {
            let bytes = shape.iter().fold(size, |bytes, side| bytes.saturating_mul(*side));
            has_link && bytes >= MIN_NARROWED_DOWNLOAD_BYTES
        }
    };

    let side = HostSide::of(host, &shape)?;
    let own = fingerprint::of(&dtype)?;
    let request = Request { device: own.clone(), casting, is_upload, may_narrow };
    let plan = plan::cached(request, &side, &dtype, &shape)?;

    let contents = match allocated {
        _ if is_upload && is_new => Contents::New,
        Some((owner, start))
            if plan.has_all_fields
                && own == fingerprint::of(&owner)?
                && are_in_step(offset.wrapping_sub(start), &strides, size) =>
        {
            Contents::Padded
        }
        _ => Contents::Shared,
    };

    let offset = offset.saturating_add(plan.skipped_bytes);
    side.arranged(DeviceRecords { plan, strides, offset, contents }, &shape, is_new && !is_upload)
}

/// Whether each record of a view, from `offset` in an array, is one of that array's.
fn are_in_step(offset: usize, strides: &[isize], size: usize) -> bool {
    offset.is_multiple_of(size)
        && strides.iter().all(|stride| stride.unsigned_abs().is_multiple_of(size))
}
