//! numpy's arrays as the host's side of a transfer.

use cl_layout::internal::host::{Axis, Contents, HostArray, Item, Part, Parts};
use cl_layout::types::MAX_NESTING;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::dtypes::{Dtype, can_be_lane, lanes, unfolded};
use super::plan::{Conversion, Leaf};
use super::{DeviceRecords, Planned, are_in_step, pinned};
use crate::errors::raised;
use crate::fingerprint::{self, Fingerprint};

type Array<'py> = Bound<'py, PyUntypedArray>;

/// An array, or the data of each field by its name.
pub enum HostSide<'py> {
    Array(Array<'py>),
    Columns(Vec<(String, Self)>),
}

/// All that a plan depends on: each array's dtype, and its axes after those of the records.
#[derive(PartialEq, Eq, Hash)]
pub enum Signature {
    Array(Fingerprint, Vec<usize>),
    Columns(Vec<(String, Self)>),
}

impl<'py> HostSide<'py> {
    /// Each array must start with the axes of `shape`.
    pub fn of(given: &Bound<'py, PyAny>, shape: &[usize]) -> PyResult<Self> {
        Self::at(given, shape, "", 0)
    }

    fn at(given: &Bound<'py, PyAny>, shape: &[usize], name: &str, depth: usize) -> PyResult<Self> {
        if let Ok(array) = given.cast::<PyUntypedArray>() {
            if array.shape().starts_with(shape) {
                return Ok(Self::Array(array.clone()));
            }

            let [own, records] = [array.shape(), shape].map(python_tuple);
            return Err(raised(
                "ArgumentError",
                format!(
                    "{} has the shape {own} on the host, and the device's {records}",
                    label(name)
                ),
                "give the host one item for each of the device's, in a dtype that is no sub-array",
            ));
        }
        if depth > MAX_NESTING {
            return Err(raised("DtypeError", "the columns nest too deeply", "use fewer dicts"));
        }

        let mut columns = Vec::new();
        for (name, column) in given.cast::<PyDict>()? {
            let name: String = name.extract()?;
            let column = Self::at(&column, shape, &name, depth + 1)?;
            columns.push((name, column));
        }
        Ok(Self::Columns(columns))
    }

    pub fn signature(&self, rank: usize) -> PyResult<Signature> {
        match self {
            Self::Array(array) => {
                let inner = array.shape().get(rank..).unwrap_or_default();
                Ok(Signature::Array(fingerprint::of(&array.dtype())?, inner.to_vec()))
            }
            Self::Columns(columns) => {
                let mut signatures = Vec::with_capacity(columns.len());
                for (name, column) in columns {
                    signatures.push((name.clone(), column.signature(rank)?));
                }
                Ok(Signature::Columns(signatures))
            }
        }
    }

    /// With each leaf of the device's plan as a part. `is_new` says that the arrays hold nothing yet.
    pub fn arranged(
        self,
        device: DeviceRecords,
        shape: &[usize],
        is_new: bool,
    ) -> PyResult<Planned<'py>> {
        let plan = &*device.plan;
        let mut arrays = Vec::new();
        self.list(&mut arrays);

        let (mut parts, mut casts) = (Vec::with_capacity(plan.leaves.len()), Vec::new());
        for leaf in &plan.leaves {
            let array = &arrays[leaf.source.array];
            match &leaf.conversion {
                Conversion::Native(item) => {
                    let steps = leaf.source.axes.iter().map(|axis| axis.step as isize);
                    parts.push(part(array, leaf.source.offset, steps, leaf, shape, item.clone())?);
                }
                Conversion::ByNumpy { dtype, field, is_checked } => {
                    let class = array.py().import("cl_layout._casts")?.getattr("Cast")?;
                    let items = (array, &leaf.source.fields, leaf.source.has_lanes);
                    let cast = class.call1((items, shape.len(), dtype, field, is_checked))?;

                    let step = if plan.is_upload { "uploaded" } else { "room" };
                    let copy: Array = cast.call_method0(step)?.cast_into()?;
                    let item = Item::Bytes(copy.dtype().itemsize());
                    parts.push(part(&copy, 0, [], leaf, shape, item)?);
                    arrays.push(copy);
                    casts.push(cast);
                }
            }
        }

        let memory = arrays.first().and_then(pinned::memory_of);
        let contents = match &memory {
            _ if is_new => Contents::New,
            Some(memory) if plan.is_whole && are_own_records(&arrays[0], memory.get())? => {
                Contents::Padded
            }
            _ => Contents::Shared,
        };

        let parts = Parts::new(shape, plan.host_size, parts);
        let is_pinned = memory.is_some() && casts.is_empty();
        let host = HostArray { ty: plan.host.clone(), parts, contents, is_pinned };
        // numpy neither frees nor resizes an array while something refers to it.
        let kept = arrays.into_iter().map(|array| array.into_any().unbind()).collect();
        Ok(Planned { host, device, kept, casts })
    }

    fn list(self, arrays: &mut Vec<Array<'py>>) {
        match self {
            Self::Array(array) => arrays.push(array),
            Self::Columns(columns) => columns.into_iter().for_each(|(_, inner)| inner.list(arrays)),
        }
    }
}

/// The items at `offset` in those of `array`, with `further_steps` along the leaf's last axes.
fn part(
    array: &Array,
    offset: usize,
    further_steps: impl IntoIterator<Item = isize, IntoIter: ExactSizeIterator>,
    leaf: &Leaf,
    shape: &[usize],
    item: Item,
) -> PyResult<Part> {
    let further_steps = further_steps.into_iter();
    let own_axes = &leaf.axes[..leaf.axes.len() - further_steps.len()];

    // Another thread may have run since the plan was chosen.
    let planned = shape.iter().copied().chain(own_axes.iter().map(|axis| axis.len));
    if !planned.eq(array.shape().iter().copied()) {
        let cause = "an array was reshaped during its transfer";
        return Err(raised("ArgumentError", cause, "leave it alone until the call has returned"));
    }

    let (outer, inner) = array.strides().split_at(shape.len());
    let axes = inner.iter().copied().chain(further_steps).zip(&leaf.axes);
    let axes =
        axes.map(|(host_step, axis)| Axis { len: axis.len, host_step, record_step: axis.step });
    Ok(Part::new(start_of(array).wrapping_add(offset), outer, item)
        .within_record(leaf.offset, axes))
}

fn start_of(array: &Array) -> *mut u8 {
    // SAFETY: the array is alive, and this thread is attached to the interpreter.
    unsafe { (*array.as_array_ptr()).fields.data }.cast()
}

fn are_own_records(array: &Array, memory: &pinned::PinnedMemory) -> PyResult<bool> {
    let dtype = array.dtype();
    let offset = start_of(array).addr().wrapping_sub(memory.start);
    Ok(fingerprint::of(&dtype)? == memory.dtype
        && are_in_step(offset, array.strides(), dtype.itemsize()))
}

/// The shape of the records of `dtype` that `host` has data for, going by its first column.
#[pyfunction]
pub fn records_shape<'py>(host: &Bound<'py, PyAny>, dtype: Dtype<'py>) -> PyResult<Vec<usize>> {
    let (mut host, mut dtype, mut inner_rank) = (HostSide::of(host, &[])?, dtype, 0);

    loop {
        let columns = match host {
            HostSide::Columns(columns) => columns,
            HostSide::Array(array) => {
                let own = array.dtype();
                if can_be_lane(&own) && lanes(&dtype)?.is_some() {
                    inner_rank += 1;
                } else if inner_rank > 0 && can_be_lane(&dtype) && lanes(&own)?.is_some() {
                    inner_rank -= 1;
                }
                return Ok(array.shape()[..array.ndim().saturating_sub(inner_rank)].to_vec());
            }
        };

        let known = |(name, column): (String, _)| Some((dtype.get_field(&name).ok()?.0, column));
        let Some((field, column)) = columns.into_iter().find_map(known) else {
            return Ok(Vec::new());
        };
        let (item, axes) = unfolded(&field);
        (host, dtype, inner_rank) = (column, item, inner_rank + axes.len());
    }
}

/// What messages call the part of a record at `path`.
pub fn label(path: &str) -> String {
    if path.is_empty() { "the array".to_owned() } else { format!("`{path}`") }
}

pub fn python_tuple(numbers: &[usize]) -> String {
    match numbers {
        [one] => format!("({one},)"),
        _ => format!("({})", Vec::from_iter(numbers.iter().map(usize::to_string)).join(", ")),
    }
}
