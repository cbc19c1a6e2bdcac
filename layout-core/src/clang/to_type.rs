//! From a file's layouts to types, as `cl-layout import` prints them. Every offset and size is
//! stated, and what the OpenCL rules give anyway is then dropped.

use std::collections::HashMap;

use super::declarations::bare;
use super::layouts::lost_alignment;
use super::{Declarations, Declared};
use crate::error::{Error, Result, error};
use crate::layout::{Layout, Rules, Shape};
use crate::types::{Enum, Field, Record, RecordKind, Scalar, Type};

impl Declarations {
    /// Fails if the file has any error, even one that touches no type.
    pub fn require_no_errors(&self) -> Result<()> {
        if self.log.is_empty() { Ok(()) } else { Err(self.does_not_compile()) }
    }

    /// The types called `names`, which these declarations were read for, and notes for the user.
    /// Without names, a type that a description cannot hold is left out with a note.
    pub fn to_types(&self, names: &[&str]) -> Result<(Vec<Type>, Vec<String>)> {
        let mut converter = TypeConverter {
            rules: Rules::default(),
            done: HashMap::new(),
            notes: self.notes.clone(),
        };
        let mut types = Vec::new();
        for name in names {
            types.push(converter.declared(self.named(bare(name))?)?);
        }
        for declared in self.types.iter().filter(|_| names.is_empty()) {
            match converter.declared(declared) {
                Ok(ty) => types.push(ty),
                Err(cause) => converter.notes.push(format!(
                    "`{}` is left out: {}",
                    declared.name,
                    cause.message().replace('\n', " ")
                )),
            }
        }
        if types.is_empty() {
            let causes: String = converter.notes.iter().map(|note| format!("; {note}")).collect();
            return Err(error!(
                Name,
                "{} has no named struct, union or enum to import{causes}", self.file
            )
            .help("check the -D options"));
        }
        Ok((types, converter.notes))
    }
}

struct TypeConverter {
    rules: Rules,
    done: HashMap<usize, Type>,
    notes: Vec<String>,
}

impl TypeConverter {
    /// The type under the declaration's own name.
    fn declared(&mut self, declared: &Declared) -> Result<Type> {
        let layout = declared.layout.as_ref().map_err(Error::clone)?;
        let name = declared.name.rsplit("::").next().unwrap_or_default();
        let ty = self.convert(layout, name)?;
        if ty.name() == Some(name) || name.contains(['<', '>']) {
            return Ok(ty);
        }
        match (declared.align.filter(|align| *align > layout.align()), ty.as_record()) {
            (Some(align), Some(record)) if layout.size().is_multiple_of(align) => {
                return Type::record(Record {
                    name: name.to_owned(),
                    align: Some(align),
                    ..record.clone()
                });
            }
            (Some(align), _) => self.notes.push(lost_alignment(name, align)),
            (None, _) => {}
        }
        Type::alias(name, ty)
    }

    fn convert(&mut self, layout: &Layout, place: &str) -> Result<Type> {
        if let Some(known) = self.done.get(&layout.identity()) {
            return Ok(known.clone());
        }
        let ty = match layout.shape() {
            Shape::Number(number) => (*number).into(),
            Shape::Enum(_, definition) => Type::enumeration(Enum::clone(definition))?,
            Shape::Array(element, len) => Type::array(self.convert(element, place)?, &[*len])
                .map_err(|error| error.within(format_args!("`{place}`")))?,
            Shape::Record(name, kind, _) if !layout.origin().is_partial => {
                self.record(layout, name, *kind)?
            }
            Shape::Record(..) => {
                return Err(refusal(place, "a base class that libclang cannot place"));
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

fn refusal(place: &str, what: &str) -> Error {
    error!(Type, "`{place}`: a description cannot hold {what}")
        .help("use a number of fixed width, or an array of them")
}
