//! From a type's entry to its layout and its pointers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::entries::{Entry, EntryId, Value};
use super::host_type::{Count, HostType, Link, POINTER_SIZE};
use super::index::Index;
use super::records::record;
use crate::lock::lock;
use crate::model::layout::{CType, Language, Layout, Origin, Shape};
use crate::model::types::{MAX_NESTING, Number, Scalar};

/// Typedefs, qualifiers and base classes count too.
const MAX_DEPTH: usize = 4 * MAX_NESTING;

const UNNAMED: &str = "(unnamed)";

/// All that one file's debug information says.
pub(super) struct Types {
    pub index: Index,
    done: Mutex<HashMap<EntryId, Option<Arc<HostType>>>>,
}

impl Types {
    pub fn new(index: Index) -> Self {
        Self { index, done: Mutex::default() }
    }

    /// `None` for what has no layout, such as a struct that is defined nowhere.
    pub fn get(&self, id: EntryId) -> Option<Arc<HostType>> {
        self.within(id, 0)
    }

    fn within(&self, id: EntryId, depth: usize) -> Option<Arc<HostType>> {
        if let Some(known) = lock(&self.done).get(&id) {
            return known.clone();
        }

        let entry = self.index.units.entry(id).filter(|_| depth < MAX_DEPTH);
        let ty = entry.and_then(|entry| self.convert(&entry, depth + 1));
        lock(&self.done).entry(id).or_insert(ty).clone()
    }

    fn convert(&self, entry: &Entry, depth: usize) -> Option<Arc<HostType>> {
        let type_of = |entry: &Entry| self.within(entry.id, depth);
        if let Some(elsewhere) = entry.referenced(gimli::DW_AT_signature) {
            return type_of(&elsewhere);
        }

        let name = entry.name().unwrap_or_else(|| UNNAMED.to_owned());
        let ty = match entry.tag() {
            gimli::DW_TAG_typedef => return Some(named(type_of(&entry.ty()?)?, name)),
            tag if is_qualifier(tag) => return type_of(&entry.ty()?),
            gimli::DW_TAG_base_type => number(entry, name)?,
            gimli::DW_TAG_enumeration_type => {
                let stored = entry.ty().and_then(|stored| type_of(&stored)?.layout.number());
                enumeration(entry, name, stored.map(Number::scalar))?
            }
            gimli::DW_TAG_pointer_type if !name.starts_with('&') => pointer(entry, Count::Unknown)?,
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => pointer(entry, Count::One)?,
            gimli::DW_TAG_array_type => array(entry, &*type_of(&entry.ty()?)?)?,
            // These are OpenCL's handles. A look for their definitions would read the whole file.
            _ if name.starts_with("_cl_") && is_declaration(entry) => return None,
            _ if is_declaration(entry) => return type_of(&self.index.definition_of(entry.id)?),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                record(entry, name, &type_of)?
            }
            _ => HostType::opaque(entry.size(gimli::DW_AT_byte_size)?, name)?,
        };
        (ty.layout.depth() <= MAX_NESTING).then(|| Arc::new(ty))
    }
}

/// `ty` without its typedefs and qualifiers. `None` for `void`.
pub(super) fn bare<'a>(ty: Option<Entry<'a>>) -> Option<Entry<'a>> {
    let mut chain = std::iter::successors(ty, Entry::ty).take(MAX_DEPTH);
    chain.find(|ty| ty.tag() != gimli::DW_TAG_typedef && !is_qualifier(ty.tag()))
}

fn is_qualifier(tag: gimli::DwTag) -> bool {
    use gimli::{
        DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_restrict_type, DW_TAG_volatile_type,
    };
    [DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type, DW_TAG_atomic_type]
        .contains(&tag)
}

fn is_declaration(entry: &Entry) -> bool {
    entry.own(gimli::DW_AT_declaration).is_some()
}

/// A typedef names a record or an enum that has no name of its own.
fn named(ty: Arc<HostType>, name: String) -> Arc<HostType> {
    let layout = &ty.layout;
    let shape = match layout.shape() {
        Shape::Record(own, kind, members) if own == UNNAMED => {
            Shape::Record(name, *kind, members.clone())
        }
        Shape::Enum(repr, own) if own.name == UNNAMED => {
            Shape::of_c_enum(name, repr.scalar(), own.values.clone())
        }
        _ => return ty,
    };

    match Layout::new(shape, layout.size(), layout.align()) {
        Ok(renamed) => {
            let layout = renamed.with_origin(layout.origin().clone());
            Arc::new(HostType { layout, links: ty.links.clone() })
        }
        Err(_) => ty,
    }
}

fn number(entry: &Entry, name: String) -> Option<HostType> {
    let size = entry.size(gimli::DW_AT_byte_size)?;
    let Value::Encoding(encoding) = entry.own(gimli::DW_AT_encoding)? else { return None };
    let float = |size| {
        [Scalar::Half, Scalar::Float, Scalar::Double].into_iter().find(|it| it.size() == size)
    };

    let (scalar, lanes) = match encoding {
        _ if name == "__bf16" => (None, 1),
        gimli::DW_ATE_boolean if size == 1 => (Some(Scalar::Bool), 1),
        gimli::DW_ATE_float => (float(size), 1),
        gimli::DW_ATE_complex_float => (float(size / 2), 2),
        gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => (Scalar::integer(size, true), 1),
        gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF => {
            (Scalar::integer(size, false), 1)
        }
        _ => (None, 1),
    };
    match scalar {
        Some(scalar) => {
            Layout::of_number(Number::new(scalar, lanes).ok()?).ok().map(HostType::plain)
        }
        None => HostType::opaque(size, name),
    }
}

fn enumeration(entry: &Entry, name: String, stored: Option<Scalar>) -> Option<HostType> {
    let stored = stored.or_else(|| Scalar::integer(entry.size(gimli::DW_AT_byte_size)?, true))?;
    let constant = |child: &Entry| {
        let value = match child.own(gimli::DW_AT_const_value)? {
            Value::Sdata(signed) => i128::from(signed),
            other => i128::from(other.udata_value()?),
        };
        // A form of fixed width has no sign of its own.
        let wraps = value > *stored.range(stored.size()).end();
        Some((child.name()?, if wraps { value - (1 << (8 * stored.size())) } else { value }))
    };
    let values = entry.children().iter().filter_map(constant).collect();

    let language = if entry.is_rust() { Language::Rust } else { Language::C };
    let origin = Origin { language, c_type: Some(CType::Enum), ..Origin::default() };
    let layout = Layout::new(Shape::of_c_enum(name, stored, values), stored.size(), stored.size());
    Some(HostType::plain(layout.ok()?.with_origin(origin)))
}

fn pointer(entry: &Entry, count: Count) -> Option<HostType> {
    // Rust's `c_void` is an enum of one byte.
    let is_typed = bare(entry.ty()).is_some_and(|it| it.name().as_deref() != Some("c_void"));
    let mut links = Vec::new();
    if is_typed {
        links.push(Link { offset: 0, target: entry.ty()?.id, count, conditions: Vec::new() });
    }
    Some(HostType { layout: Layout::opaque(POINTER_SIZE, CType::Pointer).ok()?, links })
}

/// An outermost length that is missing, or known only at run time, counts as 0.
fn array(entry: &Entry, element: &HostType) -> Option<HostType> {
    let mut ranges = entry.children();
    ranges.retain(|child| child.tag() == gimli::DW_TAG_subrange_type);
    let len_of = |range: &Entry| {
        let last = || range.size(gimli::DW_AT_upper_bound)?.checked_add(1);
        range.size(gimli::DW_AT_count).or_else(last)
    };
    let (outermost, inner) = ranges.split_first()?;
    let len = len_of(outermost).unwrap_or(0);

    if entry.own(gimli::DW_AT_GNU_vector).is_some()
        && let Ok(vector) = Number::new(element.layout.number()?.scalar(), len)
    {
        return Layout::of_number(vector).ok().map(HostType::plain);
    }

    let mut row = element.clone();
    for range in inner.iter().rev() {
        match len_of(range) {
            Some(len) => row = row.array(len)?,
            None => return element.array(0),
        }
    }
    // One of 2 GiB has no layout, but its elements have.
    row.array(len).or_else(|| row.array(0))
}
