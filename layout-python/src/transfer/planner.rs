//! Pairing the host's arrays with the fields of a device's records. All that dtypes can be refused for
//! is refused here, before anything is written.

use std::sync::Arc;

use cl_layout::Layout;
use cl_layout::internal::host::{Item, converts_in_place};
use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::casts::NumberCast;
use super::dtypes::{Dtype, Field, Repeat, can_be_lane, fields, lanes, record, repeated};
use super::dtypes::{is_native, stated, unfolded};
use super::host::{HostSide, label, python_tuple};
use super::plan::{Casting, Conversion, Leaf, Plan, Request, Source};
use crate::errors::{Failure, raised};

/// The data for a part of each record.
enum Data<'py> {
    Items(Items<'py>),
    Fields(Vec<(String, Self)>),
}

#[derive(Clone)]
struct Items<'py> {
    /// It is no sub-array.
    dtype: Dtype<'py>,
    /// Of the array's own axes, after those of the records.
    lens: Vec<usize>,
    source: Source,
}

/// Some items within each of the device's records.
#[derive(Clone)]
struct Place<'py> {
    /// It is no sub-array.
    dtype: Dtype<'py>,
    offset: usize,
    axes: Vec<Repeat>,
    path: String,
}

struct Planner<'a> {
    request: &'a Request,
    /// Of the records, for messages.
    shape: &'a [usize],
    leaves: Vec<Leaf>,
    has_all_fields: bool,
}

pub fn plan(request: &Request, host: &HostSide, device: &Dtype, shape: &[usize]) -> PyResult<Plan> {
    // A narrower record may be read as another kind of type, as a union or a vector is.
    if request.may_narrow
        && let Some((skipped_bytes, narrow)) = narrowed(device)?
        && let Ok(plan) = plan_for(request, host, narrow, shape)
    {
        return Ok(Plan { skipped_bytes, has_all_fields: false, ..plan });
    }

    plan_for(request, host, device.clone(), shape)
}

fn plan_for(request: &Request, host: &HostSide, device: Dtype, shape: &[usize]) -> PyResult<Plan> {
    let mut planner = Planner { request, shape, leaves: Vec::new(), has_all_fields: true };
    let data = Data::of(host, shape.len(), &mut 0);
    let whole = planner.whole(&data, &device)?;
    let crossing = match whole {
        Some(_) => device,
        None => planner.part(data, Place::within(&device, 0, &[], String::new()))?,
    };

    let host = whole.as_ref().unwrap_or(&crossing);
    Ok(Plan {
        host: stated(host)?,
        host_size: host.itemsize(),
        leaves: planner.leaves,
        device: stated(&crossing)?,
        skipped_bytes: 0,
        has_all_fields: planner.has_all_fields,
        is_native: is_native(&crossing)?,
        is_whole: whole.is_some(),
        is_upload: request.is_upload,
    })
}

/// If its fields lie within a half of `dtype`: where they start, and a record of just their bytes.
fn narrowed<'py>(dtype: &Dtype<'py>) -> PyResult<Option<(usize, Dtype<'py>)>> {
    let mut fields = fields(dtype)?;
    let start = fields.iter().map(|field| field.offset).min().unwrap_or(0);
    let end = fields.iter().map(|field| field.bytes().end).max().unwrap_or(0);
    if start == end || end - start > dtype.itemsize() / 2 {
        return Ok(None);
    }

    for field in &mut fields {
        field.offset -= start;
    }
    Ok(Some((start, record(dtype.py(), &fields, end - start)?)))
}

impl Planner<'_> {
    /// The dtype of the host's records, if it has whole ones that the library converts by itself.
    fn whole<'py>(
        &mut self,
        data: &Data<'py>,
        device: &Dtype<'py>,
    ) -> PyResult<Option<Dtype<'py>>> {
        let Data::Items(items) = data else { return Ok(None) };
        let size = items.dtype.itemsize();

        let (wanted, axes) = match lanes(device)? {
            Some((lane, axis)) if can_be_lane(&items.dtype) => {
                (lane, vec![Repeat { len: axis.len, step: size }])
            }
            _ => (device.clone(), Vec::new()),
        };
        if !items.lens.iter().copied().eq(axes.iter().map(|axis| axis.len)) {
            return Ok(None);
        }

        let host = repeated(&items.dtype, &axes)?;
        match convert(&host, device) {
            Ok(_) if self.request.casting != Casting::No || items.dtype.eq(&wanted)? => {}
            Err(refusal) if self.request.casting == Casting::Equiv && axes.is_empty() => {
                return Err(refusal);
            }
            _ => return Ok(None),
        }

        let conversion = self.copy_of(&items.dtype)?;
        self.leaves.push(Leaf { source: items.source.clone(), offset: 0, axes, conversion });
        Ok(Some(host))
    }

    /// Adds the leaves for `place`, and gives the dtype of one of its items without the fields that
    /// have no data.
    fn part<'py>(&mut self, data: Data<'py>, place: Place<'py>) -> PyResult<Dtype<'py>> {
        let mut items = match data {
            Data::Fields(given) => return self.fields(given, &place),
            Data::Items(items) => items,
        };
        if self.copies(&items, &place)? {
            // They are checked as values of the destination's type.
            return Ok(if self.request.is_upload { place.dtype } else { items.dtype });
        }

        let mut numbers = place.clone();
        if let Some((lane, axis)) = lanes(&items.dtype)? {
            items.dtype = lane;
            items.source.axes.push(axis);
            items.source.has_lanes = true;
        }
        if let Some((lane, axis)) = lanes(&place.dtype)?.filter(|_| can_be_lane(&items.dtype)) {
            numbers.dtype = lane;
            numbers.axes.push(axis);
        }
        self.check_shape(&items, &numbers)?;

        if items.dtype.has_fields() && numbers.dtype.has_fields() {
            return self.fields(items.fields_for(&place)?, &place);
        }
        // A vector has no `bool` lanes to check them as.
        if items.dtype.kind() == b'b' || !self.copies(&items, &numbers)? {
            self.cast(items, numbers)?;
        }
        Ok(place.dtype)
    }

    fn fields<'py>(
        &mut self,
        mut given: Vec<(String, Data<'py>)>,
        place: &Place<'py>,
    ) -> PyResult<Dtype<'py>> {
        let (mut used, unused): (Vec<_>, Vec<_>) = fields(&place.dtype)?
            .into_iter()
            .partition(|field| given.iter().any(|(name, _)| *name == field.name));
        check_names(&given, &used, &unused, place)?;
        if self.request.is_upload {
            refuse_shared_bytes(&used, place)?;
        }

        for field in &mut used {
            let Some(index) = given.iter().position(|(name, _)| *name == field.name) else {
                continue;
            };
            let item = self.part(given.swap_remove(index).1, place.field(field))?;
            field.dtype = repeated(&item, &unfolded(&field.dtype).1)?;
        }

        // A vector's spare lane is no data.
        self.has_all_fields &= unused.is_empty() || lanes(&place.dtype)?.is_some();
        record(place.dtype.py(), &used, place.dtype.itemsize())
    }

    /// Adds a leaf if the bytes of the items can stay as they are.
    fn copies(&mut self, items: &Items, place: &Place) -> PyResult<bool> {
        let stays = items.shape() == place.shape()
            && (self.request.casting != Casting::No || items.dtype.eq(&place.dtype)?)
            && convert(&items.dtype, &place.dtype).unwrap_or(false);

        if stays {
            let conversion = self.copy_of(&items.dtype)?;
            self.leaves.push(place.leaf(items.source.clone(), conversion));
        }
        Ok(stays)
    }

    fn copy_of(&self, dtype: &Dtype) -> PyResult<Conversion> {
        if self.request.is_upload {
            return Ok(Conversion::Native(Item::Bytes(dtype.itemsize())));
        }

        let item = Layout::predicted(&stated(dtype)?).and_then(|layout| Item::members_of(&layout));
        Ok(Conversion::Native(item.map_err(Failure::from)?))
    }

    fn cast(&mut self, items: Items, place: Place) -> PyResult<()> {
        let Request { casting, is_upload, .. } = *self.request;
        let (host, device) = (&items.dtype, &place.dtype);
        let (from, to) = if is_upload { (host, device) } else { (device, host) };
        refuse_cast(from, to, casting, &place.path)?;

        let is_checked = casting != Casting::Unsafe;
        let conversion = match NumberCast::new(from, to, is_upload, is_checked, &place.path) {
            Some(cast) => Conversion::Native(Item::Cast(Arc::new(cast))),
            None => Conversion::ByNumpy {
                dtype: device.clone().unbind(),
                field: place.path.clone(),
                is_checked,
            },
        };
        self.leaves.push(place.leaf(items.source, conversion));
        Ok(())
    }

    fn check_shape(&self, items: &Items, place: &Place) -> PyResult<()> {
        if items.shape() == place.shape() {
            return Ok(());
        }

        let [host, device] = [items.shape(), place.shape()]
            .map(|inner| python_tuple(&[self.shape, &inner].concat()));
        Err(raised(
            "ArgumentError",
            format!(
                "{} has the shape {host} on the host, and {device} on the device",
                place.label()
            ),
            "give each column one item for each record, and each vector its number of lanes",
        ))
    }
}

impl<'py> Data<'py> {
    /// `count` is the number of arrays before these.
    fn of(host: &HostSide<'py>, rank: usize, count: &mut usize) -> Self {
        match host {
            HostSide::Array(array) => {
                let source = Source { array: *count, ..Source::default() };
                *count += 1;
                let lens = array.shape().get(rank..).unwrap_or_default().to_vec();
                Self::Items(Items { dtype: array.dtype(), lens, source })
            }
            HostSide::Columns(columns) => Self::Fields(Vec::from_iter(
                columns.iter().map(|(name, column)| (name.clone(), Self::of(column, rank, count))),
            )),
        }
    }
}

impl<'py> Items<'py> {
    fn shape(&self) -> Vec<usize> {
        self.lens.iter().copied().chain(self.source.axes.iter().map(|axis| axis.len)).collect()
    }

    /// Each of its fields as data, but for padding that `place` lacks.
    fn fields_for(&self, place: &Place) -> PyResult<Vec<(String, Data<'py>)>> {
        let mut own = fields(&self.dtype)?;
        own.retain(|field| place.dtype.get_field(&field.name).is_ok() || !is_filler(&field.name));
        refuse_shared_bytes(&own, place)?;

        let mut data = Vec::new();
        for Field { name, dtype, offset } in own {
            let (dtype, axes) = unfolded(&dtype);
            let mut items = Self { dtype, ..self.clone() };
            items.source.offset += offset;
            items.source.axes.extend(axes);
            items.source.fields.push(name.clone());
            data.push((name, Data::Items(items)));
        }
        Ok(data)
    }
}

impl<'py> Place<'py> {
    fn within(dtype: &Dtype<'py>, offset: usize, outer: &[Repeat], path: String) -> Self {
        let (dtype, axes) = unfolded(dtype);
        Self { dtype, offset, axes: [outer, &axes].concat(), path }
    }

    fn field(&self, field: &Field<'py>) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        let path = format!("{}{dot}{}", self.path, field.name);
        Self::within(&field.dtype, self.offset + field.offset, &self.axes, path)
    }

    fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    fn leaf(&self, source: Source, conversion: Conversion) -> Leaf {
        Leaf { source, offset: self.offset, axes: self.axes.clone(), conversion }
    }

    fn label(&self) -> String {
        label(&self.path)
    }
}

/// Whether the library would convert between the two with each byte in its place. It fails for two that
/// the library cannot convert, as it moves values and never casts them.
fn convert(host: &Dtype, device: &Dtype) -> PyResult<bool> {
    Ok(converts_in_place(&stated(host)?, &stated(device)?).map_err(Failure::from)?)
}

/// Whether a field needs no data, as `pad0` and `_pad` do not. A plain `pad` may be a convolution's.
fn is_filler(name: &str) -> bool {
    let word = name.trim_matches(|c: char| c == '_' || c.is_ascii_digit());
    let is_marked = name.starts_with('_') || name.ends_with(|c: char| c.is_ascii_digit());
    is_marked && ["pad", "padding"].contains(&word)
}

/// `used` are the fields of `place` that are given, and `unused` the others.
fn check_names(
    given: &[(String, Data)],
    used: &[Field],
    unused: &[Field],
    place: &Place,
) -> PyResult<()> {
    if used.is_empty() && unused.is_empty() {
        let cause =
            format!("{} is {} on the device, and has no fields", place.label(), place.dtype);
        return Err(raised("DtypeError", cause, "pass an array for it"));
    }

    // One view of a union stands for the others.
    let is_missing =
        |field: &&Field| !is_filler(&field.name) && !used.iter().any(|own| own.overlaps(field));
    let missing = listed(unused.iter().filter(is_missing).map(|field| &field.name));
    let names = given.iter().map(|(name, _)| name);
    let unknown = listed(names.filter(|name| used.iter().all(|field| field.name != **name)));

    let lacks = match (missing.is_empty(), unknown.is_empty()) {
        (true, true) => return Ok(()),
        (false, true) => format!("the host lacks {missing}"),
        (true, false) => format!("the device lacks {unknown}"),
        (false, false) => format!("the host lacks {missing}, and the device lacks {unknown}"),
    };
    let all = listed(place.dtype.names().unwrap_or_default().iter());
    Err(raised(
        "ArgumentError",
        format!("{} has other fields on each side: {lacks}", place.label()),
        format!("give just the fields {all}, or name some of them with `fields=`"),
    ))
}

fn refuse_shared_bytes(fields: &[Field], place: &Place) -> PyResult<()> {
    let mut sorted = Vec::from_iter(fields);
    sorted.sort_by_key(|field| field.offset);

    match sorted.windows(2).find(|pair| pair[0].overlaps(pair[1])) {
        Some([first, second]) => Err(raised(
            "ArgumentError",
            format!("in {}, `{}` and `{}` share bytes", place.label(), first.name, second.name),
            "give one of them in a dict, or the union as records that need no cast",
        )),
        _ => Ok(()),
    }
}

fn refuse_cast(from: &Dtype, to: &Dtype, casting: Casting, path: &str) -> PyResult<()> {
    let cause = format!("{}: {from} cannot become {to}", label(path));
    if from.has_fields() || to.has_fields() {
        return Err(raised("DtypeError", cause, "give both sides the same fields"));
    }

    let can_cast = from.py().import("numpy")?.getattr("can_cast")?;
    let mut allowing = Vec::new();
    for rule in Casting::ALL {
        if can_cast.call1((from, to, rule.name()))?.is_truthy()? {
            allowing.push(rule);
        }
    }
    if allowing.contains(&casting) {
        return Ok(());
    }

    let remedy = match allowing.first() {
        Some(rule) => format!("use one type on both sides, or pass `casting='{}'`", rule.name()),
        None => "use one type on both sides".to_owned(),
    };
    Err(raised("DtypeError", format!("{cause} with `casting='{}'`", casting.name()), remedy))
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}
