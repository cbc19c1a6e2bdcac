//! From libclang's types to ours. Every offset and size is stated, and what the OpenCL rules give
//! anyway is then dropped.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use cl_layout::Registry;
use cl_layout::layout::Rules;
use cl_layout::types::{Enum, Field, MAX_NESTING, Record, RecordKind, Scalar, Type};
use clang::{Entity, EntityKind, TypeKind};

use super::offsets;
use crate::failure::{Failure, Outcome, Status};

pub struct Converter<'a> {
    /// The declaration that names each struct, union and enum, by its definition.
    namers: HashMap<Entity<'a>, Entity<'a>>,
    done: HashMap<Entity<'a>, Type>,
    rules: Rules,
    depth: usize,
    pub notes: BTreeSet<String>,
}

/// The name of a declaration. For one without, libclang's versions give nothing or a remark.
pub fn name_of(entity: Entity) -> Option<String> {
    entity.get_name().filter(|name| !name.is_empty() && !name.contains([' ', '(']))
}

/// The struct, union or enum that a declaration is, or is another name for.
pub fn definition_of(entity: Entity) -> Option<Entity> {
    let ty = entity.get_type()?.get_canonical_type();
    ty.get_declaration()
        .filter(|_| matches!(ty.get_kind(), TypeKind::Record | TypeKind::Enum))?
        .get_definition()
}

impl<'a> Converter<'a> {
    /// A type is called what the user asked for, else by its first typedef, else by its tag.
    pub fn new(declarations: impl Iterator<Item = Entity<'a>>, wanted: &[Entity<'a>]) -> Self {
        let mut namers = HashMap::new();
        for entity in declarations.filter(|entity| {
            entity.get_kind() == EntityKind::TypedefDecl || wanted.contains(entity)
        }) {
            if let Some(definition) = definition_of(entity) {
                namers.entry(definition).or_insert(entity);
            }
        }
        Self {
            namers,
            done: HashMap::new(),
            rules: Rules::default(),
            depth: 0,
            notes: BTreeSet::new(),
        }
    }

    pub fn name_of_definition(&self, entity: Entity<'a>) -> String {
        let namer = definition_of(entity).and_then(|definition| self.namers.get(&definition));
        name_of(*namer.unwrap_or(&entity)).unwrap_or_default()
    }

    /// The declared type, under the declaration's own name.
    pub fn declaration(&mut self, entity: Entity<'a>) -> Outcome<Type> {
        let name = name_of(entity).unwrap_or_default();
        let ty = self.definition(entity)?;
        if ty.name() == Some(&name) {
            return Ok(ty);
        }
        let own_align = self.rules.layout(&ty)?.align();
        let align = entity.get_type().and_then(|typedef| typedef.get_alignof().ok());
        if let Some(align) = align.filter(|align| *align > own_align) {
            let aligned = ty.as_record().map(|record| {
                let mut record = record.clone();
                record.name = name.clone();
                record.align = Some(align);
                record
            });
            let size = self.rules.layout(&ty)?.size();
            match aligned.filter(|_| size.is_multiple_of(align)) {
                Some(record) => return Ok(Type::record(record)?),
                None => self.note_lost_alignment(&name, align),
            }
        }
        Ok(Type::alias(name, ty)?)
    }

    fn note_lost_alignment(&mut self, name: &str, align: usize) {
        self.notes.insert(format!(
            "the typedef `{name}` is aligned to {align}, which a description can say only of a \
             struct or union whose size is a multiple of it; members of this type keep their offsets"
        ));
    }

    /// The declared type, under its usual name.
    pub fn definition(&mut self, entity: Entity<'a>) -> Outcome<Type> {
        self.depth = 0;
        self.type_of(entity, &self.name_of_definition(entity))
    }

    /// `place` names a record that has no name, and the member in an error.
    fn type_of(&mut self, entity: Entity<'a>, place: &str) -> Outcome<Type> {
        let (mut ty, mut shape) = (
            entity
                .get_type()
                .ok_or_else(|| refusal(place, "a type that libclang does not know"))?,
            Vec::new(),
        );
        // Typedefs are followed one at a time, as `size_t` and `atomic_int` are known by name.
        let element = loop {
            let declaration = ty
                .get_declaration()
                .filter(|declaration| declaration.get_kind() == EntityKind::TypedefDecl);
            if let Some(word) =
                declaration.and_then(name_of).and_then(|name| built_in_typedef(&name))
            {
                break word;
            } else if let Some(target) =
                declaration.and_then(|typedef| typedef.get_typedef_underlying_type())
            {
                ty = target;
            } else if ty.get_kind() == TypeKind::ConstantArray {
                shape.extend(ty.get_size());
                ty = ty
                    .get_element_type()
                    .ok_or_else(|| refusal(place, "an array of unknown elements"))?;
            } else if ty != ty.get_canonical_type() {
                ty = ty.get_canonical_type();
            } else {
                break self.element(ty, place)?;
            }
        };
        Type::array(element, &shape)
            .map_err(|error| Failure::in_file(&error, &format!("`{place}`"), ""))
    }

    fn element(&mut self, ty: clang::Type<'a>, place: &str) -> Outcome<Type> {
        let unknown = || refusal(place, &format!("`{}`", ty.get_display_name()));
        match ty.get_kind() {
            TypeKind::Pointer => Ok(Scalar::UintptrT.into()),
            // Only a vector is left to have elements; the bindings do not know its kind.
            _ if ty.get_element_type().is_some() => {
                let lane = ty.get_element_type().and_then(scalar).ok_or_else(unknown)?;
                Ok(Type::vector(lane, ty.get_size().ok_or_else(unknown)?)?)
            }
            TypeKind::Record | TypeKind::Enum => {
                let definition = ty
                    .get_declaration()
                    .and_then(|declaration| declaration.get_definition())
                    .ok_or_else(unknown)?;
                if let Some(known) = self.done.get(&definition) {
                    return Ok(known.clone());
                }
                let name = self
                    .namers
                    .get(&definition)
                    .and_then(|namer| name_of(*namer))
                    .or_else(|| name_of(definition))
                    .unwrap_or_else(|| place.replace('.', "_"));
                let converted = if ty.get_kind() == TypeKind::Enum {
                    enumeration(definition, name)?
                } else {
                    self.record(definition, ty, name)?
                };
                Ok(self.done.entry(definition).or_insert(converted).clone())
            }
            _ => Ok(scalar(ty).ok_or_else(unknown)?.into()),
        }
    }

    fn record(
        &mut self,
        definition: Entity<'a>,
        ty: clang::Type<'a>,
        name: String,
    ) -> Outcome<Type> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(refusal(&name, &format!("nesting deeper than the limit of {MAX_NESTING}")));
        }
        let members = ty.get_fields().unwrap_or_default();
        let (mut fields, mut natural_align, mut unfolded) = (Vec::new(), 1, members.len());
        for (index, &member) in members.iter().enumerate() {
            let place = format!(
                "{name}.{}",
                name_of(member).unwrap_or_else(|| format!("anonymous{index}"))
            );
            if member.is_bit_field() {
                return Err(refusal(&place, "a bit-field"));
            }
            let mut field = Field::anonymous(self.type_of(member, &place)?);
            let layout = self.rules.layout(&field.ty)?;
            natural_align = natural_align.max(layout.align());
            unfolded = unfolded.saturating_add(layout.unfolded_members());
            field.name = name_of(member);
            fields.push(field);
        }
        let offsets = offsets::of(definition, &members, unfolded).ok_or_else(|| {
            let message = format!("libclang would take too long over the members of `{name}`");
            Failure::new(Status::BadInput, message, Some("describe it in JSON"))
        })?;
        fields.iter_mut().zip(offsets).for_each(|(field, offset)| field.offset = Some(offset));
        self.depth -= 1;
        let (size, mut align) = ty
            .get_sizeof()
            .ok()
            .zip(ty.get_alignof().ok())
            .ok_or_else(|| refusal(&name, "a type without a size"))?;
        match self.namers.get(&definition).and_then(|namer| namer.get_type()?.get_alignof().ok()) {
            Some(of_typedef) if size.is_multiple_of(of_typedef) => align = of_typedef,
            Some(of_typedef) => self.note_lost_alignment(&name, of_typedef),
            None => {}
        }
        let kind = if definition.get_kind() == EntityKind::UnionDecl {
            RecordKind::Union
        } else {
            RecordKind::Struct
        };
        let mut record = Record::new(name, kind, fields);
        record.size = Some(size);
        record.packed = align < natural_align || self.is_misaligned(&record)?;
        record.align =
            Some(align).filter(|align| *align > if record.packed { 1 } else { natural_align });
        Ok(self.rules.simplified(record)?)
    }

    fn is_misaligned(&mut self, record: &Record) -> Outcome<bool> {
        for field in &record.fields {
            if !field.offset.unwrap_or(0).is_multiple_of(self.rules.layout(&field.ty)?.align()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Compilers store an enum without negative values as `uint`, but hosts nearly always use `int`.
fn enumeration(definition: Entity, name: String) -> Outcome<Type> {
    let stored = definition
        .get_enum_underlying_type()
        .and_then(scalar)
        .ok_or_else(|| refusal(&name, "an enum of unknown width"))?;
    let constant = |entity: Entity| {
        let (signed, unsigned) = entity.get_enum_constant_value()?;
        Some((
            name_of(entity)?,
            if stored.is_signed() { i128::from(signed) } else { i128::from(unsigned) },
        ))
    };
    let values: Vec<(String, i128)> =
        definition.get_children().into_iter().filter_map(constant).collect();
    let fits_int =
        stored == Scalar::UInt && values.iter().all(|(_, value)| i32::try_from(*value).is_ok());
    Ok(Type::enumeration(Enum::new(name, if fits_int { Scalar::Int } else { stored }, values))?)
}

fn scalar(ty: clang::Type) -> Option<Scalar> {
    let ty = ty.get_canonical_type();
    match ty.get_kind() {
        TypeKind::Bool => Some(Scalar::Bool),
        TypeKind::Half | TypeKind::Float16 => Some(Scalar::Half),
        TypeKind::Float => Some(Scalar::Float),
        TypeKind::Double => Some(Scalar::Double),
        _ if ty.is_integer() => Scalar::integer(ty.get_sizeof().ok()?, ty.is_signed_integer()),
        _ => None,
    }
}

fn built_in_typedef(name: &str) -> Option<Type> {
    static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::opencl);
    BUILT_IN.get(name).filter(|_| name.starts_with("atomic_") || name.ends_with("_t")).cloned()
}

fn refusal(place: &str, what: &str) -> Box<Failure> {
    Failure::new(
        Status::BadInput,
        format!("`{place}`: {what} cannot be shared with a host"),
        Some("use a number of fixed width, or an array of them"),
    )
}
