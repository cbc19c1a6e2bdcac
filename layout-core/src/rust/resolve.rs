//! From a constant blueprint to a validated type and host layout.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use super::blueprint::{Blueprint, Form};
use super::enrolment::Enrolment;
use super::plans::{EnumPlan, FieldPlan, IntegerEnumPlan, Name, NameArgument, RecordPlan};
use crate::error::{Error, Result, error};
use crate::model::layout::{Layout, Member, Shape};
use crate::model::types::{
    ByteOrder, Enum, Field, Number, Record, RecordKind, Scalar, Type, Variant,
};

/// For a type that needs packing, the layout is that of its packed bytes.
pub(super) fn resolve(blueprint: &Blueprint) -> Result<(Type, Layout)> {
    let mut resolver =
        Resolver { is_packed: blueprint.contents.needs_packing, ..Resolver::default() };
    let ty = resolver.ty(blueprint)?;
    if !resolver.is_packed {
        return Ok((ty, resolver.layout(blueprint)?));
    }
    let layout = Layout::predicted(&ty)?;
    if layout.size() != blueprint.predicted.size || ByteOrder::NATIVE != ByteOrder::Little {
        return Err(error!(Unsupported, "`{ty}` cannot be packed on this processor"));
    }
    Ok((ty, layout))
}

impl Enrolment {
    pub(crate) fn ty(&self) -> Result<Type> {
        Ok(resolve(self.blueprint)?.0)
    }

    /// All that can be resolved, as they were at the first call.
    pub(crate) fn all_types() -> &'static [Type] {
        static TYPES: LazyLock<Vec<Type>> = LazyLock::new(|| {
            Enrolment::within("")
                .into_iter()
                .flatten()
                .filter_map(|entry| entry.ty().ok())
                .collect()
        });
        &TYPES
    }
}

#[derive(Default)]
struct Resolver {
    is_packed: bool,
    types: HashMap<TypeId, Type>,
    layouts: HashMap<TypeId, Layout>,
}

impl Resolver {
    fn ty(&mut self, blueprint: &Blueprint) -> Result<Type> {
        match &blueprint.form {
            Form::Number(scalar, lanes) => Ok(Number::new(*scalar, *lanes)?.into()),
            Form::Complex(scalar) => Type::complex(*scalar),
            Form::Array(element, len) => Type::array(self.ty(element)?, &[*len]),
            Form::Enum(plan) => Type::enumeration(integer_enum(plan)),
            Form::Wrapper { is_named: false, plan } => self.ty(plan.fields[0].blueprint),
            Form::Wrapper { plan, .. } => {
                Type::alias(self.name(&plan.name)?, self.ty(plan.fields[0].blueprint)?)
            }
            Form::Optional(value) => Type::optional(self.ty(value)?),
            Form::Converted(sent) => self.ty(sent),
            Form::Record(id, plan) => self.once(id(), |resolver| resolver.record(plan)),
            Form::Variants(id, plan) => self.once(id(), |resolver| resolver.variants(plan)),
        }
    }

    fn once(&mut self, id: TypeId, make: impl FnOnce(&mut Self) -> Result<Type>) -> Result<Type> {
        if let Some(known) = self.types.get(&id) {
            return Ok(known.clone());
        }
        let ty = make(self)?;
        Ok(self.types.entry(id).or_insert(ty).clone())
    }

    fn record(&mut self, plan: &RecordPlan) -> Result<Type> {
        let name = self.name(&plan.name)?;
        let is_misplaced =
            |field: &&FieldPlan| field.host_offset != 0 || !field.blueprint.predicted.same_offsets;
        // Packing copies a union as it is. For other types, the copy's own plan finds this.
        if self.is_packed
            && plan.kind == RecordKind::Union
            && let Some(field) = plan.fields.iter().find(is_misplaced)
        {
            return Err(misplaced_in_union(
                &name,
                field.name.unwrap_or("(anonymous)"),
                field.host_offset,
            ));
        }
        let fields = self.fields(plan, &name)?;
        let RecordPlan { packed, align, size, .. } = *plan;
        Type::record(Record {
            packed,
            align,
            size,
            doc: plan.doc.map(str::to_owned),
            ..Record::new(name, plan.kind, fields)
        })
    }

    fn fields(&mut self, plan: &RecordPlan, parent: &str) -> Result<Vec<Field>> {
        let field = |&FieldPlan { name, align, offset, blueprint, doc, .. }| {
            let ty = self.ty(blueprint).map_err(|error| {
                error.within(format_args!("`{parent}.{}`", name.unwrap_or("(anonymous)")))
            })?;
            Ok(Field {
                name: name.map(str::to_owned),
                ty,
                align,
                offset,
                doc: doc.map(str::to_owned),
            })
        };
        plan.fields.iter().map(field).collect()
    }

    fn variants(&mut self, plan: &EnumPlan) -> Result<Type> {
        let name = self.name(&plan.name)?;
        let mut variants = Vec::new();
        for variant in plan.variants {
            let own_name = variant.record.name.0;
            let fields = self.fields(&variant.record, &format!("{name}.{own_name}"))?;
            let doc = variant.record.doc.map(str::to_owned);
            variants.push(Variant { doc, ..Variant::new(own_name, variant.value, fields) });
        }
        if variants.iter().any(|variant| !variant.fields.is_empty()) {
            return Ok(Type::tagged(name, plan.tag, variants)?.documented(plan.doc));
        }
        let values = variants.iter().map(|variant| (variant.name.clone(), variant.value)).collect();
        let value_docs = variants.into_iter().map(|variant| variant.doc).collect();
        Type::enumeration(Enum {
            doc: plan.doc.map(str::to_owned),
            value_docs,
            ..Enum::new(name, plan.tag, values)
        })
    }

    /// `Pair<[f32; 3], 4>` is `Pair_float_x3_4`.
    fn name(&mut self, Name(stem, arguments): &Name) -> Result<String> {
        let mut parts = vec![(*stem).to_owned()];
        for argument in *arguments {
            parts.push(match argument {
                NameArgument::Type(blueprint) => self.ty(blueprint)?.as_name_part(),
                NameArgument::Text(text) => text(),
            });
        }
        Ok(parts.join("_"))
    }

    /// Where rustc has put the parts of a type that needs no packing.
    fn layout(&mut self, blueprint: &Blueprint) -> Result<Layout> {
        let with_shape = |shape| Layout::new(shape, blueprint.size, blueprint.align);
        match &blueprint.form {
            Form::Number(scalar, lanes) => with_shape(Shape::Number(
                Number::new(*scalar, *lanes)?.with_order(ByteOrder::NATIVE),
            )),
            Form::Complex(scalar) => {
                let size = scalar.size();
                let part = Layout::new(Shape::Number(native(*scalar)), size, size)?;
                let members = vec![
                    Member::new(Some("re"), 0, part.clone()),
                    Member::new(Some("im"), size, part),
                ];
                with_shape(Shape::Record(
                    self.ty(blueprint)?.to_string(),
                    RecordKind::Complex,
                    members,
                ))
            }
            Form::Array(element, len) => with_shape(Shape::Array(self.layout(element)?, *len)),
            Form::Enum(plan) => {
                with_shape(Shape::Enum(native(plan.repr), Arc::new(integer_enum(plan))))
            }
            Form::Wrapper { plan, .. } => self.layout(plan.fields[0].blueprint),
            Form::Record(id, plan) => {
                if let Some(known) = self.layouts.get(&id()) {
                    return Ok(known.clone());
                }
                let member = |field: &FieldPlan| {
                    Ok(Member::new(field.name, field.host_offset, self.layout(field.blueprint)?))
                };
                let members = plan.fields.iter().map(member).collect::<Result<_>>()?;
                let layout = with_shape(Shape::Record(self.name(&plan.name)?, plan.kind, members))?;
                Ok(self.layouts.entry(id()).or_insert(layout).clone())
            }
            Form::Variants(..) | Form::Optional(_) | Form::Converted(_) => {
                Err(error!(Type, "Rust does not define the layout of `{}`", self.ty(blueprint)?))
            }
        }
    }
}

/// The error for a union's member that the two sides lay out differently. `offset` is its own.
pub(crate) fn misplaced_in_union(union: &str, member: &str, offset: usize) -> Error {
    let remedy = if offset == 0 {
        format!(
            "give the types within `{member}` `#[repr(C)]`, vectors such as `Float3`, fixed widths and \
             the device's byte order; or use an enum with data, whose offsets may differ"
        )
    } else {
        format!("give `{union}` `#[repr(C)]`, or use an enum with data")
    };
    error!(
        Conversion,
        "the member `{member}` of the union `{union}` does not have the same offsets on both sides, and \
         nobody knows which member is in use"
    )
    .help(remedy)
}

fn integer_enum(plan: &IntegerEnumPlan) -> Enum {
    let values = plan.values.iter().map(|(name, value)| ((*name).to_owned(), *value)).collect();
    let value_docs = plan.value_docs.iter().map(|doc| doc.map(str::to_owned)).collect();
    Enum { doc: plan.doc.map(str::to_owned), value_docs, ..Enum::new(plan.name, plan.repr, values) }
}

fn native(scalar: Scalar) -> Number {
    Number::from(scalar).with_order(ByteOrder::NATIVE)
}
