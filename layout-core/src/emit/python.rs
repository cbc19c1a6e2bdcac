//! numpy dtypes as Python text.

use std::collections::HashMap;

use serde_json::json;

use crate::error::{Result, error};
use crate::layout::{Layout, Rules, Shape, overlap};
use crate::types::{ByteOrder, Kind, Number, Record, RecordKind, Scalar, Type};

/// A dtype whose text is longer than this is bound to a name if it comes again. Otherwise shared
/// inner types would make the text grow exponentially.
const MAX_REPEATED_TEXT: usize = 2000;

pub(super) fn expression(types: &[&Type]) -> Result<String> {
    let mut writer = Writer::default();
    let mut dtypes = Vec::new();
    for ty in types {
        dtypes.push((ty.to_string(), format!("np.dtype({})", writer.dtype(ty)?)));
    }
    Ok(match &dtypes[..] {
        [(_, dtype)] => format!("{dtype}\n"),
        _ => format!(
            "{{\n{}}}\n",
            dtypes
                .iter()
                .map(|(name, dtype)| format!("    {}: {dtype},\n", json!(name)))
                .collect::<String>()
        ),
    })
}

#[derive(Default)]
struct Writer {
    rules: Rules,
    bound: HashMap<Type, String>,
}

#[derive(Default)]
struct Columns {
    names: Vec<String>,
    formats: Vec<String>,
    offsets: Vec<usize>,
}

impl Writer {
    fn dtype(&mut self, ty: &Type) -> Result<String> {
        if let Some(known) = ty.numpy_spelling().map(quoted).or_else(|| self.bound.get(ty).cloned())
        {
            return Ok(known);
        }
        if let Some(part) = ty.as_complex() {
            return Ok(quoted(&type_string('c', 2 * part.size(), part.order())));
        }
        Ok(match ty.kind() {
            Kind::Number(number) if number.lanes() > 1 => vector(*number),
            Kind::Number(number) => quoted(&scalar_string(*number)),
            Kind::Enum(definition) => quoted(&scalar_string(definition.repr)),
            Kind::Alias(_, target) => self.dtype(target)?,
            Kind::Array(..) => {
                let (element, shape) = ty.numpy_dimensions();
                format!("({}, {})", self.dtype(element)?, tuple(&shape))
            }
            Kind::Record(record) => self.record(ty, record)?,
        })
    }

    fn record(&mut self, ty: &Type, record: &Record) -> Result<String> {
        let (layout, mut columns) = (self.rules.layout(ty)?, Columns::default());
        self.add_fields(&mut columns, record, &layout, 0)?;
        let (names, formats, offsets, size) =
            (columns.names.join(", "), columns.formats.join(", "), columns.offsets, layout.size());
        let text = format!(
            r#"{{"names": [{names}], "formats": [{formats}], "offsets": {offsets:?}, "itemsize": {size}}}"#
        );
        if text.len() <= MAX_REPEATED_TEXT {
            return Ok(text);
        }
        let name = format!("_dtype{}", self.bound.len());
        self.bound.insert(ty.clone(), name.clone());
        Ok(format!("({name} := {text})"))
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
                columns.names.push(quoted(field.label()));
                columns.formats.push(self.dtype(&field.ty)?);
                columns.offsets.push(base + member.offset);
            }
        }
        Ok(())
    }
}

/// A vector as pyopencl describes it.
fn vector(number: Number) -> String {
    let lane = |index: usize| {
        let name = match ["x", "y", "z", "w"].get(index) {
            _ if index >= number.lanes() => quoted("padding0"),
            Some(title) => format!(r#"("{title}", "s{index}")"#),
            None => format!(r#""s{index}""#),
        };
        format!("({name}, {})", quoted(&scalar_string(number.lane())))
    };
    format!(
        "[{}]",
        (0..number.lanes().next_power_of_two()).map(lane).collect::<Vec<_>>().join(", ")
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

/// A JSON string is a Python string of the same text.
fn quoted(text: &str) -> String {
    json!(text).to_string()
}
