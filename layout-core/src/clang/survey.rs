//! All that one parse shows of a host's or a kernel's file. It outlives the parse, so that many
//! checks can share it, and parses again only for what few of them need.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::bases::{self, Question};
use super::calls::HostCalls;
use super::constants::{Constant, Constants, Definition, Value, values_in, variables_for};
use super::crossing::{Crossing, Usage};
use super::declarations::{bare, is_called, named_types};
use super::entities::{is_typedef, name_of};
use super::layouts::Converter;
use super::signatures::Signature;
use super::unit::{Extent, Place, Unit};
use super::{Declarations, Dialect, LibClang};
use crate::error::{ErrorKind, Result};
use crate::model::layout::{Layout, Location};
use crate::model::types::{Target, TooDeep};
use crate::source::{Header, passed_macros};

#[derive(Debug)]
pub(crate) struct Survey {
    pub header: Header,
    pub dialect: Dialect,
    arguments: Vec<String>,
    /// Its errors and the names that it has, but no types.
    pub file: Declarations,
    pub missing_includes: Vec<String>,
    pub types: Vec<Named>,
    by_name: HashMap<String, Vec<usize>>,
    /// The records that cross, but are declared within a function.
    pub local_records: Vec<Unreachable>,
    /// The same for those that have no name, such as a template's instance without a typedef.
    pub unnamed_records: Vec<Unreachable>,
    pub constants: Constants,
    pub kernels: Vec<String>,
    pub signatures: Vec<Signature>,
    pub calls: HostCalls,
    /// For a kernel file: how many functions do not compile, and the first error.
    pub broken_functions: Option<(usize, String)>,
    /// By qualified names.
    finished_layouts: Mutex<HashMap<String, Result<Layout>>>,
    macro_values: OnceLock<HashMap<String, Value>>,
    pub(super) definitions: OnceLock<Vec<passed_macros::PassedMacro>>,
}

/// One name of a type: a typedef, or a tag.
#[derive(Clone, Debug)]
pub(crate) struct Named {
    pub name: String,
    pub qualified_name: String,
    pub location: Option<Arc<Location>>,
    pub file: Option<Arc<Path>>,
    /// The same for all names of one type.
    pub identity: usize,
    pub is_typedef: bool,
    pub is_record: bool,
    /// Whether a kernel's parameter points to it by this name.
    pub is_buffer_element: bool,
    /// It lacks what takes further parses: see [`Survey::layout`].
    pub first_layout: Result<Layout>,
    pub crossing: Option<Crossing>,
    /// The tokens of a kernel's type that has no layout.
    unread_source: String,
}

impl Named {
    /// What a baseline knows it by.
    pub fn evidence(&self) -> String {
        self.first_layout.as_ref().map_or_else(|_| self.unread_source.clone(), Layout::spelled_out)
    }
}

/// A record that crosses, and that no probe can name.
#[derive(Debug)]
pub(crate) struct Unreachable {
    pub name: String,
    pub location: Option<Arc<Location>>,
    /// As C declares them.
    pub members: String,
}

impl Survey {
    pub fn new(libclang: &LibClang, header: &Header, dialect: &Dialect) -> Result<Self> {
        let index = libclang.index();
        let (arguments, mut unit) =
            libclang.best_reading(&index, header, dialect, Extent::Everything)?;
        if dialect.is_cuda_kernel() {
            unit = with_instances(unit, |after| {
                Unit::parse(&index, header, dialect, &arguments, Extent::Everything, after)
            })?;
        }
        let all = named_types(&unit, dialect);
        let usage =
            if dialect.is_host { Usage::default() } else { Usage::of(&unit, &all, dialect.target) };
        let answers = HashMap::new();
        let typedefs = all.iter().map(|(entity, _)| *entity).filter(is_typedef);
        let mut converter = Converter::new(&unit, dialect, typedefs, &answers);
        converter.is_hurried = dialect.is_host;
        converter.usage = Some(&usage);

        let mut types = Vec::new();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        let mut identities = HashMap::new();
        for (entity, qualified_name) in &all {
            let Some((name, ty)) = name_of(*entity).zip(entity.get_type()) else { continue };
            let canonical = ty.get_canonical_type();
            let is_record = canonical.get_kind() == clang::TypeKind::Record;
            let declaration =
                canonical.get_declaration().map(|found| found.get_definition().unwrap_or(found));
            let place = Place::of_entity(*entity);
            by_name.entry(name.clone()).or_default().push(types.len());
            let first_layout = converter.layout(ty, &name);
            let unread = declaration.filter(|_| first_layout.is_err() && !dialect.is_host);
            types.push(Named {
                unread_source: unread.map(spelled).unwrap_or_default(),
                qualified_name: qualified_name.clone(),
                location: place.as_ref().map(|place| unit.location(place)),
                file: place.as_ref().map(|place| unit.identity_of(place)),
                identity: *identities.entry(declaration.unwrap_or(*entity)).or_insert(types.len()),
                is_typedef: is_typedef(entity),
                is_record,
                is_buffer_element: usage.element_typedefs.contains(entity),
                first_layout,
                crossing: declaration
                    .and_then(|declaration| usage.crossing.get(&declaration).copied()),
                name,
            });
        }
        let signatures = Signature::of_each(&unit, &mut converter, &usage.kernels);
        let calls = if dialect.is_host {
            HostCalls::of(&unit, &mut converter)
        } else {
            HostCalls::default()
        };
        let unnamed =
            if dialect.target == Target::Cuda { usage.unnamed_records(&all) } else { Vec::new() };
        let describe = |record: clang::Entity| {
            let name = record.get_type().map(|ty| ty.get_display_name()).unwrap_or_default();
            let fields = record.get_type().and_then(|ty| ty.get_fields()).unwrap_or_default();
            let members = fields.iter().filter_map(|field| {
                Some(format!(
                    "{} {}",
                    field.get_type()?.get_canonical_type().get_display_name(),
                    field.get_name()?
                ))
            });
            Unreachable {
                name: bare(&name).to_owned(),
                location: unit.location_of(record),
                members: Vec::from_iter(members).join("; "),
            }
        };
        let first_broken =
            unit.broken_functions.iter().min_by_key(|(place, _)| (&place.file, place.offset));
        Ok(Self {
            header: header.clone(),
            dialect: dialect.clone(),
            arguments,
            file: Declarations::without_types(&unit, header, dialect, &all),
            missing_includes: unit
                .errors
                .iter()
                .filter_map(|error| Some(error.missing_include()?.to_owned()))
                .collect(),
            types,
            by_name,
            local_records: usage.local_records().into_iter().map(describe).collect(),
            unnamed_records: unnamed.into_iter().map(describe).collect(),
            constants: Constants::of(&unit, &all),
            kernels: usage
                .kernels
                .iter()
                .map(|kernel| kernel.get_name().unwrap_or_default())
                .collect(),
            signatures,
            calls,
            broken_functions: first_broken
                .map(|(_, error)| (unit.broken_functions.len(), unit.describe(error))),
            finished_layouts: Mutex::default(),
            macro_values: OnceLock::new(),
            definitions: OnceLock::new(),
        })
    }

    /// The different types that `name` may mean. It may be qualified.
    pub fn called(&self, name: &str) -> Vec<&Named> {
        let last = bare(name).rsplit("::").next().unwrap_or(name);
        let mut found: Vec<&Named> = Vec::new();
        // A typedef comes after a tag of the same name, and goes before it.
        for ty in
            self.by_name.get(last).into_iter().flatten().rev().map(|&index| &self.types[index])
        {
            let is_known = |other: &&Named| {
                other.qualified_name == ty.qualified_name || other.identity == ty.identity
            };
            if is_called(&ty.qualified_name, name) && !found.iter().any(is_known) {
                found.insert(0, ty);
            }
        }
        found
    }

    /// Each struct and union with all of its names, the usual one first.
    pub fn records(&self) -> Vec<Vec<&Named>> {
        let mut records: Vec<Vec<&Named>> = vec![Vec::new(); self.types.len()];
        for ty in self.types.iter().filter(|ty| ty.is_record) {
            records[ty.identity].push(ty);
        }
        records.retain(|names| !names.is_empty());
        records.iter_mut().for_each(|names| names.sort_by_key(|ty| !ty.is_typedef));
        records
    }

    /// The whole layout of `ty`, which is one of these types.
    pub fn layout(&self, libclang: &LibClang, ty: &Named) -> Result<Layout> {
        // Further parses cure neither an error in the file nor a chain that is too deep.
        let is_finished = match &ty.first_layout {
            Ok(layout) => !has_partial_record(layout, &mut HashSet::new()),
            Err(error) => error.kind() == ErrorKind::Build || TooDeep::is_cause_of(error),
        };
        if is_finished {
            return ty.first_layout.clone();
        }
        self.read_again(libclang, &format!("::{}", ty.qualified_name))
    }

    /// For a name that the first parse could not lay out, such as that of a template's instance.
    pub fn read_again(&self, libclang: &LibClang, name: &str) -> Result<Layout> {
        let mut finished = self.finished_layouts.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || libclang.read(&self.header, &self.dialect, &[name])?.layout(name).cloned();
        finished.entry(name.to_owned()).or_insert_with(read).clone()
    }

    /// `None` for a macro that is no number, or is gone by the file's end.
    pub fn value_of(&self, libclang: &LibClang, constant: &Constant) -> Option<Value> {
        if let Definition::Known(value) = constant.definition {
            return Some(value);
        }
        let values = self.macro_values.get_or_init(|| {
            let macros = self
                .constants
                .loose
                .iter()
                .filter(|found| matches!(found.definition, Definition::Macro { .. }));
            let names = Vec::from_iter(macros.map(|found| found.name.as_str()));
            let values = self.evaluate(libclang, &names).unwrap_or_default();
            names
                .iter()
                .zip(values)
                .filter_map(|(name, value)| Some(((*name).to_owned(), value?)))
                .collect()
        });
        values.get(&constant.name).copied()
    }

    /// What each expression is at the file's end, if it is a number.
    pub fn evaluate(
        &self,
        libclang: &LibClang,
        expressions: &[&str],
    ) -> Result<Vec<Option<Value>>> {
        let mut values = Vec::new();
        // A macro that opens a brace swallows the variables after its own, which are asked again.
        while values.len() < expressions.len() {
            let variables = variables_for(&expressions[values.len()..], &self.dialect);
            let reached =
                self.parse_again(libclang, Extent::Declarations, &variables, values_in)?;
            if reached.is_empty() {
                break;
            }
            values.extend(reached);
        }
        values.resize(expressions.len(), None);
        Ok(values)
    }

    pub fn parse_again<T>(
        &self,
        libclang: &LibClang,
        extent: Extent,
        after: &str,
        read: impl FnOnce(&Unit) -> T,
    ) -> Result<T> {
        let index = libclang.index();
        Ok(read(&Unit::parse(&index, &self.header, &self.dialect, &self.arguments, extent, after)?))
    }
}

/// A pointer to a template's instance does not make the compiler lay that out, so `parse` has to.
fn with_instances<'a>(
    mut unit: Unit<'a>,
    parse: impl Fn(&str) -> Result<Unit<'a>>,
) -> Result<Unit<'a>> {
    /// An instance may point to ever new ones.
    const MAX_PARSES: usize = 4;
    let mut asked = BTreeSet::new();
    for _ in 0..MAX_PARSES {
        let known = asked.len();
        asked.extend(Usage::of(&unit, &[], Target::Cuda).uninstantiated);
        if asked.len() == known {
            break;
        }
        unit = parse(&bases::source(&Vec::from_iter(
            asked.iter().map(|name| Question::instance(name)),
        )))?;
    }
    Ok(unit)
}

fn spelled(entity: clang::Entity) -> String {
    let mut tokens = entity.get_range().map(|range| range.tokenize()).unwrap_or_default();
    tokens.retain(|token| token.get_kind() != clang::token::TokenKind::Comment);
    Vec::from_iter(tokens.iter().map(|token| token.get_spelling())).join(" ")
}

fn has_partial_record(layout: &Layout, seen: &mut HashSet<usize>) -> bool {
    let record = layout.dimensions().0;
    seen.insert(record.identity())
        && (record.origin().is_partial
            || record.members().iter().any(|member| has_partial_record(&member.layout, seen)))
}
