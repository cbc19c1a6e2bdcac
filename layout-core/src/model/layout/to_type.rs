//! From a layout that was read from C to a type. Every offset and size is stated, and what the OpenCL
//! rules give anyway is then dropped.

use std::collections::HashMap;

use super::{Layout, Rules, Shape};
use crate::error::{Error, Result, error};
use crate::model::types::{Enum, Field, Number, Record, RecordKind, Scalar, Target, Type};

#[derive(Default)]
pub(crate) struct TypeConverter {
    rules: Rules,
    done: HashMap<usize, Type>,
}

impl TypeConverter {
    /// `place` names it in an error.
    pub fn convert(&mut self, layout: &Layout, place: &str) -> Result<Type> {
        if let Some(known) = self.done.get(&layout.identity()) {
            return Ok(known.clone());
        }
        let ty = match layout.shape() {
            Shape::Number(number) if !is_alike_in_all_targets(*number, layout) => {
                Type::array(number.lane().into(), &[number.lanes()])?
            }
            Shape::Number(number) => (*number).into(),
            Shape::Enum(_, definition) => Type::enumeration(Enum::clone(definition))?,
            Shape::Array(element, len) => Type::array(self.convert(element, place)?, &[*len])
                .map_err(|error| error.within(format_args!("`{place}`")))?,
            Shape::Record(name, kind, _) if !layout.origin().is_partial => {
                self.record(layout, name, *kind)?
            }
            Shape::Record(..) => {
                return Err(refusal(place, "a struct whose members are not all known"));
            }
            Shape::Opaque if layout.is_pointer() && layout.size() == 4 => Scalar::UInt.into(),
            Shape::Opaque if layout.is_pointer() => Scalar::UintptrT.into(),
            Shape::Opaque => return Err(refusal(place, &format!("`{layout}`"))),
        };
        self.done.insert(layout.identity(), ty.clone());
        Ok(ty)
    }

    fn record(&mut self, layout: &Layout, name: &str, kind: RecordKind) -> Result<Type> {
        let mut fields = Vec::new();
        let mut natural_align = 1;
        let mut is_misaligned = false;
        for member in layout.members() {
            let ty = self.convert(&member.layout, &format!("{name}.{}", member.label()))?;
            let align = self.rules.layout(&ty)?.align();
            natural_align = natural_align.max(align);
            is_misaligned |= !member.offset.is_multiple_of(align);
            fields.push(Field {
                name: member.name.clone(),
                offset: Some(member.offset),
                ..Field::anonymous(ty)
            });
        }
        let packed = layout.align() < natural_align || is_misaligned;
        let implied_align = if packed { 1 } else { natural_align };
        self.rules.simplified(Record {
            packed,
            align: (layout.align() > implied_align).then_some(layout.align()),
            size: Some(layout.size()),
            ..Record::new(name, kind, fields)
        })
    }
}

/// A description says nothing of its target, so CUDA's `float3` must not pass for OpenCL's there.
fn is_alike_in_all_targets(number: Number, layout: &Layout) -> bool {
    let is_alike = |target: Target| {
        target.size_and_align(number.scalar(), number.lanes()) == (layout.size(), layout.align())
    };
    layout.origin().target != Target::Cuda
        || number.lanes() == 1
        || (is_alike(Target::OpenCl) && is_alike(Target::Cuda))
}

fn refusal(place: &str, what: &str) -> Error {
    error!(Type, "`{place}`: a description cannot hold {what}")
        .help("use a number of fixed width, or an array of them")
}
