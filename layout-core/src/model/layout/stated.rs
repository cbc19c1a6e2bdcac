//! From a layout back to a type that states it, which any emitter can print.

use std::collections::HashMap;

use super::{Layout, Shape};
use crate::error::{Result, error};
use crate::model::types::{ByteOrder, Enum, Field, Kind, Number, Record, RecordKind, Scalar, Type};

impl Type {
    /// This type with the offsets, sizes and byte order of `layout`, such as a measured one.
    ///
    /// ```
    /// use cl_layout::{Layout, describe::Description, emit};
    ///
    /// let packed = Description::parse(r#"[["flag", "u1"], ["value", "<f4"]]"#, "Sample")?;
    /// let aligned = Layout::predicted(packed.clone().realigned()?.root()?)?;
    /// let dtype = emit::python(&[packed.root()?.with_layout(&aligned)?])?;
    /// assert!(dtype.contains(r#""offsets": [0, 4], "itemsize": 8"#));
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `layout` is not one of this type.
    pub fn with_layout(&self, layout: &Layout) -> Result<Self> {
        Stater::default().state(self, layout)
    }
}

/// Remembers each pair, so that a shared inner type is done once.
#[derive(Default)]
struct Stater(HashMap<(Type, usize), Type>);

impl Stater {
    fn state(&mut self, ty: &Type, layout: &Layout) -> Result<Type> {
        let key = (ty.clone(), layout.identity());
        if let Some(known) = self.0.get(&key) {
            return Ok(known.clone());
        }
        let mismatch = || error!(Conversion, "`{layout}` is no layout of `{ty}`");
        let stated = match (ty.kind(), layout.shape(), layout.number()) {
            (Kind::Alias(name, target), ..) => Type::alias(name, self.state(target, layout)?)?,
            // CUDA's vectors of three have no spare lane.
            (Kind::Number(number), _, Some(found))
                if number.lanes() > 1 && layout.size() < number.size() =>
            {
                Type::array(number.lane().with_order(found.order()).into(), &[number.lanes()])?
            }
            (Kind::Number(number), _, Some(found)) => like(*number, found, layout.size()).into(),
            (Kind::Enum(definition), _, Some(found)) => {
                let repr = like(definition.repr, found, layout.size());
                Type::enumeration(Enum { repr, ..(**definition).clone() })?
            }
            (Kind::Array(element, len), Shape::Array(found, same), _) if len == same => {
                Type::array(self.state(element, found)?, &[*len])?
            }
            (Kind::Record(record), Shape::Record(..), _) => match ty.as_complex() {
                Some(part) => Type::complex(part.with_order(byte_order(layout)))?,
                None => self.record(record, layout)?.ok_or_else(mismatch)?,
            },
            // A pointer, which a type holds as an integer.
            (Kind::Number(number), Shape::Opaque, _) => {
                like(*number, *number, layout.size()).into()
            }
            _ => return Err(mismatch()),
        };
        let stated = match ty.numpy_spelling() {
            Some(spelling) => stated.spelled(in_order(spelling, byte_order(layout))),
            None => stated,
        };
        Ok(self.0.entry(key).or_insert(stated).clone())
    }

    /// `None` if the members differ.
    fn record(&mut self, record: &Record, layout: &Layout) -> Result<Option<Type>> {
        let members = layout.members();
        if !members
            .iter()
            .map(|member| &member.name)
            .eq(record.fields.iter().map(|field| &field.name))
        {
            return Ok(None);
        }
        let mut fields = Vec::new();
        for (field, member) in record.fields.iter().zip(members) {
            let ty = self.state(&field.ty, &member.layout)?;
            fields.push(Field { ty, offset: Some(member.offset), align: None, ..field.clone() });
        }
        let kind =
            if record.kind == RecordKind::Union { RecordKind::Union } else { RecordKind::Struct };
        Type::record(Record {
            size: Some(layout.size()),
            ..Record::new(&record.name, kind, fields)
        })
        .map(Some)
    }
}

/// `number` in the byte order of `found`. A pointer-sized one becomes an integer of `size` bytes.
fn like(number: Number, found: Number, size: usize) -> Number {
    let scalar = number.scalar();
    let resized = Scalar::integer(size, scalar.is_signed())
        .filter(|_| scalar.is_pointer_sized() && size != number.size());
    resized.map_or(number, Number::from).with_order(found.order())
}

/// That of its first number.
fn byte_order(layout: &Layout) -> ByteOrder {
    let element = layout.dimensions().0;
    match element.members().first() {
        Some(member) => byte_order(&member.layout),
        None => element.number().map_or(ByteOrder::Little, Number::order),
    }
}

fn in_order(numpy_spelling: &str, order: ByteOrder) -> String {
    numpy_spelling.replace(['<', '>'], if order == ByteOrder::Big { ">" } else { "<" })
}
