//! A file's enums, constants and macros, apart from those of system headers.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use clang::token::TokenKind;
use clang::{Entity, EntityKind, EntityVisitResult, EvaluationResult, TypeKind};

use super::declarations::qualified_name;
use super::entities::{definition_of, name_of};
use super::expansion::Expansions;
use super::unit::{Place, Unit};
use super::{Dialect, numbers};
use crate::model::layout::enumerators::have_equal_bits;
use crate::model::layout::{Location, Shape};
use crate::model::types::{Enum, Target};

/// A longer macro is code, and no constant.
const MAX_TOKENS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    /// With its size in bytes.
    Integer(i128, usize),
    Float(f32),
    Double(f64),
}

#[derive(Clone, Debug)]
pub(crate) enum Definition {
    Known(Value),
    /// The tokens of a macro, whose value takes a further parse.
    Macro {
        text: String,
        is_literal: bool,
    },
    /// The tokens of a macro that becomes too long to be evaluated.
    TooLong(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Constant {
    pub name: String,
    pub qualified_name: String,
    pub definition: Definition,
    pub location: Arc<Location>,
    pub file: Arc<Path>,
}

#[derive(Debug)]
pub(crate) struct NamedEnum {
    pub definition: Arc<Enum>,
    /// Its tag and its typedefs.
    pub names: Vec<String>,
    pub qualified_name: String,
    pub is_scoped: bool,
    /// One for each of the definition's values.
    pub constants: Vec<Constant>,
}

#[derive(Debug, Default)]
pub(crate) struct Constants {
    pub enums: Vec<NamedEnum>,
    /// Macros, constant variables, and the constants of enums that have no name.
    pub loose: Vec<Constant>,
}

impl Definition {
    pub fn text(&self) -> String {
        match self {
            Self::Known(value) => value.to_string(),
            Self::Macro { text, .. } | Self::TooLong(text) => text.clone(),
        }
    }
}

impl Value {
    /// The value of a variable, if it is a number that the compiler knows.
    pub fn of(variable: Entity) -> Option<Self> {
        let ty = variable.get_type()?.get_canonical_type();
        let size = ty.get_sizeof().ok()?;
        let is_number = ty.get_kind() == TypeKind::Enum || numbers::scalar(ty).is_some();
        match (is_number && !variable.is_invalid_declaration()).then(|| variable.evaluate())?? {
            EvaluationResult::SignedInteger(value) => Some(Self::Integer(value.into(), size)),
            EvaluationResult::UnsignedInteger(value) => Some(Self::Integer(value.into(), size)),
            EvaluationResult::Float(value) if size <= 4 => Some(Self::Float(value as f32)),
            EvaluationResult::Float(value) => Some(Self::Double(value)),
            _ => None,
        }
    }

    /// Floats agree at the precision of the narrower one.
    pub fn agrees_with(self, other: Self) -> bool {
        let (a, b) = (self.to_double(), other.to_double());
        match (self, other) {
            (Self::Integer(a, size), Self::Integer(b, other_size)) => {
                have_equal_bits(a, b, size.max(other_size))
            }
            _ if a.is_nan() => b.is_nan(),
            (Self::Float(_), _) | (_, Self::Float(_)) => a as f32 == b as f32,
            _ => a == b,
        }
    }

    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Integer(value, _) => Some(value),
            Self::Float(_) | Self::Double(_) => None,
        }
    }

    fn to_double(self) -> f64 {
        match self {
            Self::Integer(value, _) => value as f64,
            Self::Float(value) => value.into(),
            Self::Double(value) => value,
        }
    }

    /// As OpenCL C writes it.
    pub fn to_literal(self) -> String {
        let constant: crate::text::emit::Constant = match self {
            Self::Integer(value, _) => return value.to_string(),
            Self::Float(value) => value.into(),
            Self::Double(value) => value.into(),
        };
        constant.text().to_owned()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value, _) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}

impl Constants {
    /// `types` are the file's named types.
    pub fn of(unit: &Unit, types: &[(Entity, String)]) -> Self {
        let mut names: HashMap<Entity, Vec<(String, &String)>> = HashMap::new();
        for (entity, qualified) in types {
            if let Some(definition) =
                definition_of(*entity).filter(|found| found.get_kind() == EntityKind::EnumDecl)
            {
                names
                    .entry(definition)
                    .or_default()
                    .extend(name_of(*entity).map(|name| (name, qualified)));
            }
        }
        let mut all = Self::default();
        let mut expansions = Expansions::default();
        unit.tree.get_entity().visit_children(|entity, _| {
            use EntityKind::{
                ClassDecl, EnumDecl, LinkageSpec, MacroDefinition, Namespace, StructDecl,
                UnexposedDecl, UnionDecl, VarDecl,
            };
            match entity.get_kind() {
                EntityKind::MacroExpansion => {}
                // A later definition replaces an earlier one.
                MacroDefinition => {
                    expansions.definitions.extend(entity.get_name().map(|name| (name, entity)));
                }
                _ if entity.is_in_system_header() => {}
                VarDecl
                    if entity.get_type().is_some_and(|ty| {
                        ty.is_const_qualified() || ty.get_address_space() != 0
                    }) =>
                {
                    all.loose.extend(
                        Value::of(entity)
                            .and_then(|value| constant(unit, entity, Definition::Known(value))),
                    );
                }
                EnumDecl if entity.is_definition() && !entity.is_invalid_declaration() => {
                    all.add_enum(unit, entity, &names.remove(&entity).unwrap_or_default());
                }
                Namespace | LinkageSpec | UnexposedDecl | StructDecl | ClassDecl | UnionDecl => {
                    return EntityVisitResult::Recurse;
                }
                _ => {}
            }
            EntityVisitResult::Continue
        });
        // The names that are left are those of enums within a host's functions.
        for definition in types.iter().filter_map(|(entity, _)| definition_of(*entity)) {
            if let Some(names) = names.remove(&definition).filter(|_| {
                !definition.is_in_system_header() && !definition.is_invalid_declaration()
            }) {
                all.add_enum(unit, definition, &names);
            }
        }
        let mut macros = Vec::from_iter(expansions.definitions.clone());
        macros.retain(|(_, entity)| !entity.is_in_system_header());
        // A chain is followed from its start, and so never deeply.
        macros.sort_by_cached_key(|(_, it)| Place::of_entity(*it).map(|it| (it.offset, it.file)));
        for (name, entity) in macros {
            let definition = match macro_definition(entity) {
                Some(_) if expansions.is_fragment(&name) => continue,
                Some(Definition::Macro { text, .. }) if expansions.is_too_long(&name) => {
                    Definition::TooLong(text)
                }
                Some(definition) => definition,
                None => continue,
            };
            all.loose.extend(constant(unit, entity, definition));
        }
        all.loose.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    fn add_enum(&mut self, unit: &Unit, entity: Entity, names: &[(String, &String)]) -> Option<()> {
        // clang gives a constant with an error some value, and counts on from there.
        if unit.has_error_within(entity) {
            return None;
        }
        let (name, qualified) =
            names.first().map_or((String::new(), qualified_name(entity)), |(name, qualified)| {
                (name.clone(), (*qualified).clone())
            });
        let Shape::Enum(repr, definition) = numbers::enumeration(entity, name)? else {
            return None;
        };
        let children = entity
            .get_children()
            .into_iter()
            .filter(|child| child.get_kind() == EntityKind::EnumConstantDecl);
        let each = children.zip(&definition.values).map(|(child, (_, value))| {
            constant(unit, child, Definition::Known(Value::Integer(*value, repr.size())))
        });
        let constants = each.collect::<Option<Vec<_>>>()?;
        if names.is_empty() {
            self.loose.extend(constants);
        } else {
            let names = names.iter().map(|(name, _)| name.clone()).collect();
            self.enums.push(NamedEnum {
                definition,
                names,
                qualified_name: qualified,
                is_scoped: entity.is_scoped(),
                constants,
            });
        }
        Some(())
    }
}

/// `None` for a macro from the options, which has no file.
fn constant(unit: &Unit, entity: Entity, definition: Definition) -> Option<Constant> {
    let place = Place::of_entity(entity)?;
    Some(Constant {
        name: entity.get_name()?,
        qualified_name: qualified_name(entity),
        definition,
        location: unit.location(&place),
        file: unit.identity_of(&place),
    })
}

/// `None` unless it could be an expression for a number, and cannot upset the code around its use.
fn macro_definition(entity: Entity) -> Option<Definition> {
    Place::of_entity(entity).filter(|_| !entity.is_function_like_macro())?;
    let mut tokens = entity.get_range()?.tokenize();
    tokens.retain(|token| token.get_kind() != TokenKind::Comment);
    let body = tokens.get(1..).filter(|body| (1..=MAX_TOKENS).contains(&body.len()))?;
    let words = Vec::from_iter(body.iter().map(|token| token.get_spelling()));
    let mut depth = 0_usize;
    for word in &words {
        match word.as_str() {
            "(" => depth += 1,
            ")" => depth = depth.checked_sub(1)?,
            "#" | "##" => return None,
            _ if word.contains('"') || (word == "," && depth == 0) => return None,
            _ => {}
        }
    }
    let is_literal = body
        .iter()
        .all(|token| matches!(token.get_kind(), TokenKind::Literal | TokenKind::Punctuation));
    (depth == 0).then(|| Definition::Macro { text: words.concat(), is_literal })
}

/// Code that has a variable for each of `expressions`, and before it a marker that always compiles.
pub(crate) fn variables_for(expressions: &[&str], dialect: &Dialect) -> String {
    let is_opencl = !dialect.is_host && dialect.target == Target::OpenCl;
    let qualifier = if is_opencl { "__constant" } else { "static const" };
    let variable = |(index, expression)| {
        format!(
            "typedef int cl_layout_before{index};\n\
             {qualifier} __typeof__(({expression}) + 0) cl_layout_value{index} = ({expression});\n"
        )
    };
    let variables: String = expressions.iter().enumerate().map(variable).collect();
    format!("\n#line 1 \"{}\"\n{variables}", super::bases::QUESTIONS_FILE)
}

/// The values of the variables from [`variables_for`], up to the first marker that is missing.
pub(crate) fn values_in(unit: &Unit) -> Vec<Option<Value>> {
    let mut declared: HashMap<String, Entity> = HashMap::new();
    for entity in unit.tree.get_entity().get_children().into_iter().rev() {
        declared.extend(entity.get_name().map(|name| (name, entity)));
        if declared.contains_key("cl_layout_before0") {
            break;
        }
    }
    let reached =
        (0..).take_while(|index| declared.contains_key(&format!("cl_layout_before{index}")));
    reached.map(|index| Value::of(*declared.get(&format!("cl_layout_value{index}"))?)).collect()
}
