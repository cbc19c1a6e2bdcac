//! Placing a dtype's members by a target's rules, except in records that have a device's layout.

use std::collections::HashMap;

use cl_layout::layout::Rules;
use cl_layout::types::{Field, Kind, Record};
use cl_layout::{Result, Type};

/// `kept` has the path of each record whose members stay where they are, and its alignment in C.
pub fn realigned(ty: &Type, kept: &[(Vec<String>, usize)], rules: Rules) -> Result<Type> {
    let kept = kept.iter().filter_map(|(path, align)| Some((record_at(ty, path)?.clone(), *align)));
    let mut realigner = Realigner { kept: kept.collect(), done: HashMap::new(), rules };
    realigner.ty(ty)
}

/// The struct or union that numpy reaches by the field names of `path`.
pub fn record_at<'a>(ty: &'a Type, path: &[String]) -> Option<&'a Type> {
    match (ty.kind(), path) {
        (Kind::Alias(_, inner) | Kind::Array(inner, _), _) => record_at(inner, path),
        (Kind::Record(_), []) => Some(ty),
        (Kind::Record(record), [first, rest @ ..]) => {
            record.fields.iter().find_map(|field| match &field.name {
                Some(name) if name == first => record_at(&field.ty, rest),
                Some(_) => None,
                None => record_at(&field.ty, path),
            })
        }
        _ => None,
    }
}

struct Realigner {
    kept: HashMap<Type, usize>,
    done: HashMap<Type, Type>,
    rules: Rules,
}

impl Realigner {
    fn ty(&mut self, ty: &Type) -> Result<Type> {
        if let Some(known) = self.done.get(ty) {
            return Ok(known.clone());
        }
        let realigned = match ty.kind() {
            Kind::Alias(name, target) => Type::alias(name, self.ty(target)?)?,
            Kind::Array(element, len) if ty.dimensions().0.as_record().is_some() => {
                Type::array(self.ty(element)?, &[*len])?
            }
            Kind::Record(record) if ty.as_complex().is_none() => match self.kept.get(ty) {
                Some(&align) => self.kept(ty, record, align)?,
                None => self.placed_by_the_rules(record)?,
            },
            _ => ty.clone(),
        };
        self.done.insert(ty.clone(), realigned.clone());
        Ok(realigned)
    }

    fn placed_by_the_rules(&mut self, record: &Record) -> Result<Type> {
        let mut fields = record.fields.clone();
        for field in &mut fields {
            field.offset = None;
            field.ty = self.ty(&field.ty)?;
        }
        Type::record(Record::new(&record.name, record.kind, fields))
    }

    fn kept(&mut self, ty: &Type, record: &Record, align: usize) -> Result<Type> {
        let mut record = self.with_offsets(ty, record)?;
        let implied_align = self.rules.layout(&Type::record(record.clone())?)?.align();
        record.packed = align < implied_align;
        record.align = (align > 1 && align != implied_align).then_some(align);
        self.rules.simplified(record)
    }

    /// States every offset and the size, so that no alignment of an inner record can move them.
    fn with_offsets(&mut self, ty: &Type, record: &Record) -> Result<Record> {
        let layout = self.rules.layout(ty)?;
        let mut fields: Vec<Field> = record.fields.clone();
        for (field, member) in fields.iter_mut().zip(layout.members()) {
            field.offset = Some(member.offset);
            field.ty = match (&field.name, field.ty.as_record()) {
                (None, Some(anonymous)) => Type::record(self.with_offsets(&field.ty, anonymous)?)?,
                _ => self.ty(&field.ty)?,
            };
        }
        let mut record = Record::new(&record.name, record.kind, fields);
        record.size = Some(layout.size());
        Ok(record)
    }
}
