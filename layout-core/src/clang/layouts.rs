//! From libclang's types to layouts.

use std::collections::{BTreeSet, HashMap};

use clang::{Entity, EntityKind, TypeKind};

use super::bases::{self, Answers, Question};
use super::crossing::Usage;
use super::entities::{definition_of, is_typedef, name_of};
use super::unit::{ParseError, Unit};
use super::{Dialect, cuda, damage, numbers, offsets, quirks};
use crate::error::{Error, Result, error};
use crate::model::layout::{CType, Layout, Member, Origin, Quirk, Reading, Shape, overlap};
use crate::model::types::{MAX_NESTING, Number, RecordKind, Target, too_deep};

pub(super) struct Converter<'a> {
    unit: &'a Unit<'a>,
    dialect: &'a Dialect,
    /// The declaration that names each struct, union and enum, by its definition.
    namers: HashMap<Entity<'a>, Entity<'a>>,
    answers: &'a Answers<'a>,
    done: HashMap<Entity<'a>, Result<Layout>>,
    depth: usize,
    /// Whether to give up on a type that would take libclang long.
    pub is_hurried: bool,
    /// What a kernel's code does with the members, if it was read.
    pub usage: Option<&'a Usage<'a>>,
    /// What a further parse would have to answer.
    pub questions: Vec<Question>,
    pub notes: BTreeSet<String>,
}

impl<'a> Converter<'a> {
    /// A type is called by the first of `namers` that stands for it, else by its tag.
    pub fn new(
        unit: &'a Unit,
        dialect: &'a Dialect,
        namers: impl Iterator<Item = Entity<'a>>,
        answers: &'a Answers<'a>,
    ) -> Self {
        let mut first_namers = HashMap::new();
        for entity in namers {
            if let Some(definition) = definition_of(entity) {
                first_namers.entry(definition).or_insert(entity);
            }
        }
        Self {
            unit,
            dialect,
            namers: first_namers,
            answers,
            done: HashMap::new(),
            depth: 0,
            is_hurried: false,
            usage: None,
            questions: Vec::new(),
            notes: BTreeSet::new(),
        }
    }

    /// The name that the type of `entity` goes by.
    pub fn usual_name(&self, entity: Entity<'a>) -> String {
        let namer = definition_of(entity).and_then(|definition| self.namers.get(&definition));
        name_of(*namer.unwrap_or(&entity)).unwrap_or_default()
    }

    /// The layout of `ty`. `place` names a record that has no name, and the member in an error.
    pub fn layout(&mut self, mut ty: clang::Type<'a>, place: &str) -> Result<Layout> {
        let mut shape = Vec::new();
        // Typedefs are followed one at a time, as some are known by name.
        let element = loop {
            if let Some(typedef) = ty.get_declaration().filter(is_typedef) {
                let error = damage::in_references(self.unit, typedef);
                if typedef.is_invalid_declaration() || error.is_some() {
                    return Err(self
                        .damaged(place, error.or_else(|| damage::on_line_of(self.unit, typedef))));
                }
                let known = name_of(typedef)
                    .and_then(|name| numbers::well_known(&name, self.dialect.is_host));
                match known.and_then(|number| sized(ty, Shape::Number(number), None).ok()) {
                    Some(layout) => break layout,
                    None => {
                        ty =
                            typedef.get_typedef_underlying_type().unwrap_or(ty.get_canonical_type())
                    }
                }
            } else if let (TypeKind::ConstantArray, Some(element)) =
                (ty.get_kind(), ty.get_element_type())
            {
                shape.extend(ty.get_size());
                ty = element;
            } else if ty != ty.get_canonical_type() {
                ty = ty.get_canonical_type();
            } else {
                break self.element(ty, place)?;
            }
        };
        if shape.len() > MAX_NESTING {
            return Err(too_deep());
        }
        shape.into_iter().rev().try_fold(element, Layout::array)
    }

    fn element(&mut self, ty: clang::Type<'a>, place: &str) -> Result<Layout> {
        let opaque = || sized(ty, Shape::Opaque, Some(CType::Other(ty.get_display_name())));
        match ty.get_kind() {
            TypeKind::Pointer => sized(ty, Shape::Opaque, Some(CType::Pointer)),
            // libclang gives the size of what a reference leads to.
            TypeKind::LValueReference | TypeKind::RValueReference => {
                Layout::opaque(self.pointer_size(), CType::Pointer)
            }
            TypeKind::IncompleteArray => Ok(Layout::opaque(0, CType::FlexibleArray)?),
            TypeKind::Record | TypeKind::Enum => self.defined(ty, place),
            // What else has elements is a vector or a complex number.
            _ => match (numbers::scalar(ty), ty.get_element_type().and_then(numbers::scalar)) {
                (Some(scalar), _) => sized(ty, Shape::Number(scalar.into()), None),
                (_, Some(lane)) => match Number::new(lane, ty.get_size().unwrap_or(2)) {
                    Ok(vector) => sized(ty, Shape::Number(vector), None),
                    Err(_) => opaque(),
                },
                _ => opaque(),
            },
        }
    }

    /// A struct, union, class or enum.
    fn defined(&mut self, ty: clang::Type<'a>, place: &str) -> Result<Layout> {
        let Some(definition) =
            ty.get_declaration().and_then(|declaration| declaration.get_definition())
        else {
            let name = bases::spelling(ty);
            self.questions.extend(name.contains('<').then(|| Question::instance(&name)));
            return Err(error!(Type, "`{place}`: `{name}` is declared, but not defined")
                .help("give the file that defines it"));
        };
        if self.dialect.target == Target::Cuda
            && let Some((number, c_type)) = cuda::number(definition)
        {
            let origin = Origin { target: Target::Cuda, c_type, ..Origin::default() };
            return Ok(sized(ty, Shape::Number(number), None)?.with_origin(origin));
        }
        if let Some(known) = self.done.get(&definition) {
            return known.clone();
        }
        if self.depth == MAX_NESTING {
            return Err(too_deep().within(format_args!("`{place}`")));
        }
        let named = self.namers.get(&definition).and_then(|namer| name_of(*namer));
        let name =
            named.or_else(|| instance_name(definition)).unwrap_or_else(|| place.replace('.', "_"));
        let error = damage::in_record(self.unit, definition);
        self.depth += 1;
        let layout = if definition.is_invalid_declaration() || error.is_some() {
            Err(self.damaged(&name, error))
        } else if ty.get_kind() == TypeKind::Enum {
            let shape = numbers::enumeration(definition, name);
            let origin = Origin {
                language: self.dialect.language(),
                target: self.dialect.target,
                location: self.unit.location_of(definition),
                c_type: Some(CType::Enum),
                is_partial: false,
                quirk: self.quirk_of(definition),
            };
            sized(ty, shape.unwrap_or(Shape::Opaque), None).map(|layout| layout.with_origin(origin))
        } else {
            self.record(definition, ty, name)
        };
        self.depth -= 1;
        self.done.insert(definition, layout.clone());
        layout
    }

    fn record(
        &mut self,
        definition: Entity<'a>,
        ty: clang::Type<'a>,
        name: String,
    ) -> Result<Layout> {
        let is_std = |name: &str| {
            definition.is_in_system_header() && definition.get_name().as_deref() == Some(name)
        };
        // Its pointer lies under several levels of base classes, each of which would take a parse.
        if is_std("unique_ptr") && ty.get_sizeof() == Ok(self.pointer_size()) {
            return sized(ty, Shape::Opaque, Some(CType::Pointer));
        }
        let (children, template) = bases::children(definition);
        let (mut members, of_bases) = self.inherited(ty, &children, template, &name)?;
        let is_dynamic =
            children.iter().any(|child| child.is_virtual_method() || child.is_virtual_base());
        let is_plain = !is_dynamic
            && children.iter().all(|child| child.get_kind() != EntityKind::BaseSpecifier);
        members.extend(self.fields(definition, ty, &name, is_plain)?);
        let (size, mut align) = size_and_align(ty).map_err(|_| self.damaged(&name, None))?;
        // Compilers put the pointer to a class's virtual methods first.
        let first = members.iter().map(|member| member.offset).min().unwrap_or(size);
        if is_dynamic && first >= 4 {
            let size = self.pointer_size();
            members.insert(
                0,
                Member::new(Some("_vptr"), 0, Layout::opaque(first.min(size), CType::Pointer)?),
            );
        }
        if let ([only], true) = (&members[..], bases::spelling(ty).starts_with("std::array<")) {
            return Ok(only.layout.clone());
        }
        match self.namers.get(&definition).and_then(|namer| namer.get_type()?.get_alignof().ok()) {
            Some(of_typedef) if size.is_multiple_of(of_typedef) => align = of_typedef,
            Some(of_typedef) => _ = self.notes.insert(lost_alignment(&name, of_typedef)),
            None => {}
        }
        let is_union =
            definition.get_kind() == EntityKind::UnionDecl || overlap(&members).is_some();
        let kind = if is_union { RecordKind::Union } else { RecordKind::Struct };
        let origin = Origin {
            language: self.dialect.language(),
            target: self.dialect.target,
            location: self.unit.location_of(definition),
            c_type: None,
            is_partial: of_bases.is_partial,
            quirk: self.quirk_of(definition).or(of_bases.quirk),
        };
        Ok(Layout::new(Shape::Record(name, kind, members), size, align)?.with_origin(origin))
    }

    fn quirk_of(&self, definition: Entity) -> Option<Quirk> {
        if self.dialect.is_cuda_kernel() { quirks::quirk_of(definition) } else { None }
    }

    /// The members of all base classes, and the doubts about them. `template` is
    /// the one whose `children` stand in for those of the class.
    fn inherited(
        &mut self,
        ty: clang::Type<'a>,
        children: &[Entity<'a>],
        template: Option<Entity<'a>>,
        name: &str,
    ) -> Result<(Vec<Member>, Origin)> {
        let specifiers =
            children.iter().filter(|child| child.get_kind() == EntityKind::BaseSpecifier);
        let comes_first = specifiers.clone().count() == 1
            && !children.iter().any(|child| child.is_virtual_method() || child.is_virtual_base());
        let mut members = Vec::new();
        let mut doubts = Origin::default();
        for written in specifiers.filter_map(Entity::get_type) {
            let placed = match template.filter(|_| written.get_sizeof().is_err()) {
                Some(template) => self.answer(Question::dependent_base(ty, template, written)),
                None if comes_first => Some(vec![(written, 0)]),
                None => self.answer(vec![Question::known_base(ty, written)]),
            };
            doubts.is_partial |= placed.is_none();
            for (base, offset) in placed.into_iter().flatten() {
                let layout = self.layout(base, name)?;
                doubts.is_partial |= layout.origin().is_partial;
                doubts.quirk = doubts.quirk.or(layout.origin().quirk);
                match layout.shape() {
                    Shape::Record(..) => {
                        members.extend(layout.members().iter().map(|member| Member {
                            offset: offset + member.offset,
                            ..member.clone()
                        }))
                    }
                    _ => members.push(Member::new(Some("base"), offset, layout)),
                }
            }
        }
        Ok((members, doubts))
    }

    /// The first that one of `questions` has. Without any, they are kept for a further parse.
    fn answer(&mut self, questions: Vec<Question>) -> Option<Vec<(clang::Type<'a>, usize)>> {
        let answer = questions.iter().find_map(|question| self.answers.get(question)).cloned();
        if answer.is_none() {
            self.questions.extend(questions);
        }
        answer
    }

    fn fields(
        &mut self,
        definition: Entity<'a>,
        ty: clang::Type<'a>,
        name: &str,
        is_plain: bool,
    ) -> Result<Vec<Member>> {
        let fields = ty.get_fields().unwrap_or_default();
        let mut layouts = Vec::with_capacity(fields.len());
        for (index, &field) in fields.iter().enumerate() {
            let place =
                format!("{name}.{}", name_of(field).unwrap_or_else(|| format!("anonymous{index}")));
            let error = damage::in_references(self.unit, field);
            match field.get_type().filter(|_| !field.is_invalid_declaration() && error.is_none()) {
                Some(ty) => layouts.push(self.layout(ty, &place)?),
                None => return Err(self.damaged(&place, error)),
            }
        }
        if layouts.iter().any(|layout| layout.depth() >= MAX_NESTING) {
            return Err(too_deep().within(format_args!("`{name}`")));
        }
        let unfolded =
            layouts.iter().map(Layout::unfolded_members).fold(fields.len(), usize::saturating_add);
        let is_plain = is_plain && !fields.iter().any(Entity::is_bit_field);
        let offsets = offsets::in_bits(definition, &fields, unfolded, is_plain, self.is_hurried)
            .ok_or_else(|| {
                error!(Type, "libclang would take too long over the members of `{name}`")
                    .help("describe it in JSON")
            })?;
        let mut members = Vec::with_capacity(fields.len());
        for ((field, mut layout), bits) in fields.into_iter().zip(layouts).zip(offsets) {
            let name = name_of(field);
            match field.get_bit_field_width() {
                Some(_) if name.is_none() => continue,
                Some(width) => {
                    layout = Layout::opaque(
                        (bits + width).div_ceil(8) - bits / 8,
                        CType::Other("bit-field".to_owned()),
                    )?
                }
                // The standard library keeps its empty helpers in members that take no room.
                None if layout.data_size() == 0
                    && field.is_in_system_header()
                    && !layout.origin().is_partial =>
                {
                    continue;
                }
                None => {}
            }

            members.push(Member {
                reading: self.usage.map_or(Reading::Unknown, |usage| usage.reading(field)),
                location: self.unit.location_of(field),
                ..Member::new(name.as_deref(), bits / 8, layout)
            });
        }
        Ok(members)
    }

    pub fn target(&self) -> Target {
        self.dialect.target
    }

    /// What the pointer `ty` points to, if that has a layout.
    pub fn element_of(&mut self, ty: clang::Type<'a>) -> Option<Layout> {
        let element = ty.get_pointee_type().or(ty.get_canonical_type().get_pointee_type())?;
        self.layout(element, "element").ok()
    }

    pub fn pointer_size(&self) -> usize {
        self.unit.tree.get_target().pointer_width / 8
    }

    /// For a declaration whose layout an error has made worthless.
    fn damaged(&self, place: &str, error: Option<&ParseError>) -> Error {
        let missing = self.unit.errors.iter().filter(|error| error.is_missing_include());
        let cause =
            error.or_else(|| self.unit.errors.iter().find(|error| !error.is_missing_include()));
        let errors = cause.into_iter().chain(missing.clone().take(5));
        let log = Vec::from_iter(errors.map(|error| self.unit.describe(error)));
        let remedy = match &self.dialect.triple {
            Some(target) if self.dialect.is_host && missing.count() > 0 => format!(
                "if a system header is missing, install those for {target} and name them in the host's \
                 options (`--sysroot DIR` or `-isystem DIR`); else pass the -I and -D options that your own build uses"
            ),
            _ => {
                "pass the -I and -D options that your own build uses, and generate any missing file"
                    .to_owned()
            }
        };
        error!(Build, "`{place}` depends on something that does not compile:\n{}", log.join("\n"))
            .help(remedy)
    }
}

pub(super) fn lost_alignment(name: &str, align: usize) -> String {
    format!(
        "the typedef `{name}` is aligned to {align}, which a description can say only of a struct or \
         union whose size is a multiple of it; members of this type keep their offsets"
    )
}

/// `Vec<float, 3>` is `Vec_float_3`.
fn instance_name(definition: Entity) -> Option<String> {
    name_of(definition)?;
    let display = definition.get_display_name()?;
    let words =
        display.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    Some(Vec::from_iter(words).join("_"))
}

fn size_and_align(ty: clang::Type) -> Result<(usize, usize)> {
    let both = ty.get_sizeof().ok().zip(ty.get_alignof().ok());
    both.ok_or_else(|| {
        error!(Type, "`{}` has no size", ty.get_display_name()).help("choose another type")
    })
}

fn sized(ty: clang::Type, shape: Shape, c_type: Option<CType>) -> Result<Layout> {
    let (size, align) = size_and_align(ty)?;
    Ok(Layout::new(shape, size, align)?.with_origin(Origin { c_type, ..Origin::default() }))
}
