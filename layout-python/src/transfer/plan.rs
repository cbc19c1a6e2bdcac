//! How the host's arrays make the device's records. That depends only on dtypes, so it is kept.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cl_layout::Type;
use cl_layout::internal::Cache;
use cl_layout::internal::host::Item;
use numpy::PyArrayDescr;
use pyo3::prelude::*;

use super::dtypes::{Dtype, Repeat};
use super::host::{HostSide, Signature};
use super::planner;
use crate::errors::raised;
use crate::fingerprint::Fingerprint;

/// numpy's rules for which types may become which, the strictest first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Casting {
    No,
    Equiv,
    Safe,
    SameKind,
    Unsafe,
}

/// What decides a plan, beside the host's dtypes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub device: Fingerprint,
    pub casting: Casting,
    pub is_upload: bool,
    /// Whether the unused ends of the device's records may be left out.
    pub may_narrow: bool,
}

pub struct Plan {
    /// Of the records that `leaves` make.
    pub host: Type,
    pub host_size: usize,
    pub leaves: Vec<Leaf>,
    /// Of those members of the device's records that cross.
    pub device: Type,
    /// The bytes of each of its records before that type starts.
    pub skipped_bytes: usize,
    pub has_all_fields: bool,
    /// Whether the device's numbers all have the host's byte order.
    pub is_native: bool,
    /// Whether the one leaf has the host's own records.
    pub is_whole: bool,
    pub is_upload: bool,
}

/// Some items of one of the host's arrays, and their places in a record.
pub struct Leaf {
    pub source: Source,
    pub offset: usize,
    /// The array's own axes after those of the records, and then those of `source`.
    pub axes: Vec<Repeat>,
    pub conversion: Conversion,
}

/// Where some items are within those of one of the host's arrays.
#[derive(Clone, Default)]
pub struct Source {
    /// Its number, in the order of the dicts.
    pub array: usize,
    pub offset: usize,
    /// The axes of sub-arrays and lanes.
    pub axes: Vec<Repeat>,
    /// The same for numpy: the names that lead there, and whether they end at a vector's lanes.
    pub fields: Vec<String>,
    pub has_lanes: bool,
}

pub enum Conversion {
    Native(Item),
    /// Through a copy with the device's dtype.
    ByNumpy {
        dtype: Py<PyArrayDescr>,
        field: String,
        is_checked: bool,
    },
}

impl Casting {
    pub const ALL: [Self; 5] = [Self::No, Self::Equiv, Self::Safe, Self::SameKind, Self::Unsafe];

    pub fn name(self) -> &'static str {
        match self {
            Self::No => "no",
            Self::Equiv => "equiv",
            Self::Safe => "safe",
            Self::SameKind => "same_kind",
            Self::Unsafe => "unsafe",
        }
    }

    pub fn named(given: &Bound<PyAny>) -> PyResult<Self> {
        let name = given.extract::<&str>().unwrap_or_default();
        if let Some(casting) = Self::ALL.into_iter().find(|casting| casting.name() == name) {
            return Ok(casting);
        }

        let remedy = format!("pass one of {:?}", Self::ALL.map(Self::name));
        Err(raised("ArgumentError", format!("`casting` is {}", given.repr()?), remedy))
    }
}

/// `device` is the dtype of the request, and `shape` that of its records.
pub fn cached(
    request: Request,
    host: &HostSide,
    device: &Dtype,
    shape: &[usize],
) -> PyResult<Arc<Plan>> {
    type Plans = Cache<(Request, Signature), Arc<Plan>>;
    static PLANS: LazyLock<Mutex<Plans>> = LazyLock::new(Mutex::default);
    let plans = || PLANS.lock().unwrap_or_else(PoisonError::into_inner);

    let key = (request, host.signature(shape.len())?);
    if let Some(known) = plans().get(&key) {
        return Ok(known.clone());
    }

    // Planning runs Python's code, and so other threads, which is why it holds no lock.
    let plan = Arc::new(planner::plan(&key.0, host, device, shape)?);
    plans().extend([(key, plan.clone())]);
    Ok(plan)
}
