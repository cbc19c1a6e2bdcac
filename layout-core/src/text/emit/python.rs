//! numpy dtypes, as data and as Python text.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{Result, error};
use crate::model::layout::{Layout, Rules, Shape, overlap};
use crate::model::types::{ByteOrder, Kind, Number, Record, RecordKind, Scalar, Type};
use crate::text::words::quoted;

/// A dtype whose text is longer than this is bound to a name if it comes again. Otherwise shared
/// inner types would make the text grow exponentially.
const MAX_REPEATED_TEXT: usize = 2000;

/// What `numpy.dtype` takes to make a type's dtype. The uses of one record share it.
#[allow(missing_docs)]
pub enum Dtype {
    /// Such as `<f4`.
    Text(String),
    /// A vector as pyopencl describes it: each lane's title and name, and their type.
    Lanes(Vec<(Option<&'static str>, String)>, String),
    Array(Arc<Dtype>, Vec<usize>),
    Record {
        names: Vec<String>,
        formats: Vec<Arc<Dtype>>,
        offsets: Vec<usize>,
        itemsize: usize,
    },
}

impl Dtype {
    /// The dtype with the layout that `ty` means.
    pub fn of(ty: &Type) -> Result<Arc<Self>> {
        Builder::default().dtype(ty)
    }
}

pub(super) fn expression(types: &[&Type]) -> Result<String> {
    let mut builder = Builder::default();
    let mut bound = HashMap::new();
    let mut dtypes = Vec::new();
    for ty in types {
        let text = text(&builder.dtype(ty)?, &mut bound);
        dtypes.push((ty.to_string(), format!("np.dtype({text})")));
    }
    Ok(match &dtypes[..] {
        [(_, dtype)] => format!("{dtype}\n"),
        _ => format!(
            "{{\n{}}}\n",
            dtypes
                .iter()
                .map(|(name, dtype)| format!("    {}: {dtype},\n", quoted(name)))
                .collect::<String>()
        ),
    })
}

/// `bound` has the names of the long records that were written before, which must be alive.
fn text(dtype: &Arc<Dtype>, bound: &mut HashMap<*const Dtype, String>) -> String {
    if let Some(name) = bound.get(&Arc::as_ptr(dtype)) {
        return name.clone();
    }
    match &**dtype {
        Dtype::Text(text) => quoted(text),
        Dtype::Lanes(lanes, ty) => {
            let lane = |(title, name): &(Option<&str>, String)| match title {
                Some(title) => format!(r#"(("{title}", "{name}"), "{ty}")"#),
                None => format!(r#"("{name}", "{ty}")"#),
            };
            format!("[{}]", Vec::from_iter(lanes.iter().map(lane)).join(", "))
        }
        Dtype::Array(element, shape) => format!("({}, {})", text(element, bound), tuple(shape)),
        Dtype::Record { names, formats, offsets, itemsize } => {
            let names = Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ");
            let formats =
                Vec::from_iter(formats.iter().map(|format| text(format, bound))).join(", ");
            let text = format!(
                r#"{{"names": [{names}], "formats": [{formats}], "offsets": {offsets:?}, "itemsize": {itemsize}}}"#
            );
            if text.len() <= MAX_REPEATED_TEXT {
                return text;
            }
            let name = format!("_dtype{}", bound.len());
            bound.insert(Arc::as_ptr(dtype), name.clone());
            format!("({name} := {text})")
        }
    }
}

#[derive(Default)]
struct Builder {
    rules: Rules,
    records: HashMap<Type, Arc<Dtype>>,
}

#[derive(Default)]
struct Columns {
    names: Vec<String>,
    formats: Vec<Arc<Dtype>>,
    offsets: Vec<usize>,
}

impl Builder {
    fn dtype(&mut self, ty: &Type) -> Result<Arc<Dtype>> {
        if let Some(spelling) = ty.numpy_spelling() {
            return Ok(Dtype::Text(spelling.to_owned()).into());
        }
        if let Some(part) = ty.as_complex() {
            return Ok(Dtype::Text(type_string('c', 2 * part.size(), part.order())).into());
        }
        Ok(Arc::new(match ty.kind() {
            Kind::Number(number) if number.lanes() > 1 => vector(*number),
            Kind::Number(number) => Dtype::Text(scalar_string(*number)),
            Kind::Enum(definition) => Dtype::Text(scalar_string(definition.repr)),
            Kind::Array(..) => {
                let (element, shape) = ty.numpy_dimensions();
                Dtype::Array(self.dtype(element)?, shape)
            }
            Kind::Alias(_, target) => return self.dtype(target),
            Kind::Record(record) => return self.record(ty, record),
        }))
    }

    fn record(&mut self, ty: &Type, record: &Record) -> Result<Arc<Dtype>> {
        if let Some(known) = self.records.get(ty) {
            return Ok(known.clone());
        }
        let layout = self.rules.layout(ty)?;
        let mut columns = Columns::default();
        self.add_fields(&mut columns, record, &layout, 0)?;
        let Columns { names, formats, offsets } = columns;
        let dtype = Dtype::Record { names, formats, offsets, itemsize: layout.size() };
        Ok(self.records.entry(ty.clone()).or_insert(dtype.into()).clone())
    }

    fn add_fields(
        &mut self,
        columns: &mut Columns,
        record: &Record,
        layout: &Layout,
        base: usize,
    ) -> Result<()> {
        for (field, member) in record.fields.iter().zip(layout.members()) {
            if let (None, Some(anonymous)) = (&field.name, field.ty.as_record()) {
                self.add_fields(columns, anonymous, &member.layout, base + member.offset)?;
            } else {
                columns.names.push(field.label().to_owned());
                columns.formats.push(self.dtype(&field.ty)?);
                columns.offsets.push(base + member.offset);
            }
        }
        Ok(())
    }
}

fn vector(number: Number) -> Dtype {
    let lane = |index: usize| {
        if index < number.lanes() {
            (["x", "y", "z", "w"].get(index).copied(), format!("s{index}"))
        } else {
            (None, "padding0".to_owned())
        }
    };
    Dtype::Lanes(
        (0..number.lanes().next_power_of_two()).map(lane).collect(),
        scalar_string(number.lane()),
    )
}

/// The `descr` of a `.npy` file for `layout`'s values without any padding, and the dimensions
/// that it adds to the file's shape. Vectors are sub-arrays.
#[cfg_attr(not(feature = "npy"), allow(dead_code))]
pub(crate) fn dense_descr(layout: &Layout) -> Result<(String, Vec<usize>)> {
    let (element, mut shape) = layout.dimensions();
    let members = element.named_members();
    let descr = match (element.number(), element.shape()) {
        (Some(number), _) => {
            shape.extend((number.lanes() > 1).then_some(number.lanes()));
            quoted(&scalar_string(number.lane()))
        }
        (_, Shape::Record(_, RecordKind::Complex, _)) => {
            quoted(&type_string('c', element.size(), ByteOrder::Little))
        }
        _ if overlap(&members).is_some() => {
            return Err(error!(
                Conversion,
                "`{element}` has a union, which a .npy file cannot describe"
            )
            .help("save one of its fields"));
        }
        _ => {
            let mut fields = Vec::new();
            for member in &members {
                let (descr, shape) = dense_descr(&member.layout)?;
                fields.push(format!("({}, {descr}, {})", quoted(member.label()), tuple(&shape)));
            }
            format!("[{}]", fields.join(", "))
        }
    };
    Ok((descr, shape))
}

pub(super) fn scalar_string(number: Number) -> String {
    let kind = match number.scalar() {
        Scalar::Bool => 'b',
        scalar if scalar.is_float() => 'f',
        scalar if scalar.is_signed() => 'i',
        _ => 'u',
    };
    type_string(kind, number.size(), number.order())
}

pub(super) fn type_string(kind: char, size: usize, order: ByteOrder) -> String {
    let order = match order {
        _ if size == 1 => '|',
        ByteOrder::Little => '<',
        ByteOrder::Big => '>',
    };
    format!("{order}{kind}{size}")
}

pub(crate) fn tuple(shape: &[usize]) -> String {
    match shape {
        [len] => format!("({len},)"),
        _ => format!("({})", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    }
}
