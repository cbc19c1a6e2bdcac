//! From a constant blueprint to a validated type and host layout.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use super::blueprint::{Blueprint, Form, Name, NameArgument, RecordPlan};
use super::enrolment::Enrolment;
use crate::error::Result;
use crate::layout::{Layout, Member, Shape};
use crate::types::{ByteOrder, Enum, Field, Number, Record, RecordKind, Scalar, Type};

pub(super) fn resolve(blueprint: &Blueprint) -> Result<(Type, Layout)> {
    Resolver::default().resolve(blueprint)
}

impl Enrolment {
    pub(crate) fn ty(&self) -> Result<Type> {
        Ok(resolve(self.blueprint)?.0)
    }
}

#[derive(Default)]
struct Resolver {
    records: HashMap<TypeId, (Type, Layout)>,
}

impl Resolver {
    fn resolve(&mut self, blueprint: &Blueprint) -> Result<(Type, Layout)> {
        let with_shape = |shape| Layout::new(shape, blueprint.size, blueprint.align);
        match &blueprint.form {
            Form::Number(scalar, lanes) => {
                let number = Number::new(*scalar, *lanes)?;
                Ok((
                    number.into(),
                    with_shape(Shape::Number(number.with_order(ByteOrder::NATIVE)))?,
                ))
            }
            Form::Complex(scalar) => {
                let (ty, size) = (Type::complex(*scalar)?, scalar.size());
                let part = Layout::new(Shape::Number(native(*scalar)), size, size)?;
                let members = vec![
                    Member::new(Some("re"), 0, part.clone()),
                    Member::new(Some("im"), size, part),
                ];
                let layout =
                    with_shape(Shape::Record(ty.to_string(), RecordKind::Complex, members))?;
                Ok((ty, layout))
            }
            Form::Array(element, len) => {
                let (ty, layout) = self.resolve(element)?;
                Ok((Type::array(ty, &[*len])?, with_shape(Shape::Array(layout, *len))?))
            }
            Form::Enum(name, repr, values) => {
                let values =
                    values.iter().map(|(name, value)| ((*name).to_owned(), *value)).collect();
                let definition = Enum::new(*name, *repr, values);
                let layout = with_shape(Shape::Enum(native(*repr), Arc::new(definition.clone())))?;
                Ok((Type::enumeration(definition)?, layout))
            }
            Form::Wrapper(None, inner, _) => self.resolve(inner),
            Form::Wrapper(Some(name), inner, _) => {
                let (ty, layout) = self.resolve(inner)?;
                Ok((Type::alias(self.name(name)?, ty)?, layout))
            }
            Form::Record(type_id, plan) => {
                if let Some(known) = self.records.get(&type_id()) {
                    return Ok(known.clone());
                }
                let (ty, shape) = self.record(plan)?;
                let resolved = (ty, with_shape(shape)?);
                self.records.insert(type_id(), resolved.clone());
                Ok(resolved)
            }
        }
    }

    fn record(&mut self, plan: &RecordPlan) -> Result<(Type, Shape)> {
        let name = self.name(&plan.name)?;
        let (mut fields, mut members) = (Vec::new(), Vec::new());
        for field in plan.fields {
            let (ty, layout) = self.resolve(field.blueprint).map_err(|error| {
                error.within(format_args!("`{name}.{}`", field.name.unwrap_or("(anonymous)")))
            })?;
            fields.push(Field {
                name: field.name.map(str::to_owned),
                ty,
                align: field.align,
                offset: field.offset,
            });
            members.push(Member::new(field.name, field.host_offset, layout));
        }
        let record = Record {
            packed: plan.packed,
            align: plan.align,
            size: plan.size,
            ..Record::new(&name, plan.kind, fields)
        };
        Ok((Type::record(record)?, Shape::Record(name, plan.kind, members)))
    }

    /// `Pair<[f32; 3], 4>` is `Pair_float_x3_4`.
    fn name(&mut self, Name(stem, arguments): &Name) -> Result<String> {
        let mut parts = vec![(*stem).to_owned()];
        for argument in *arguments {
            parts.push(match argument {
                NameArgument::Type(blueprint) => {
                    self.resolve(blueprint)?.0.to_string().replace('[', "_x").replace(']', "")
                }
                NameArgument::Text(text) => text(),
            });
        }
        Ok(parts.join("_"))
    }
}

fn native(scalar: Scalar) -> Number {
    Number::from(scalar).with_order(ByteOrder::NATIVE)
}
