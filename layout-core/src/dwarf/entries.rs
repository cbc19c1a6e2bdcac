//! A file's units, and their entries with what they take over from others.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DwAt, DwTag, Dwarf, Reader, UnitOffset, UnitRef, UnitType};

use super::elf::{self, Bytes};

pub(super) type Value = AttributeValue<Bytes>;

pub(super) struct Units {
    dwarf: Dwarf<Bytes>,
    /// Those of `.debug_info` come first, in order.
    pub all: Vec<Unit>,
    /// Where `-fdebug-types-section` has put each type.
    by_signature: HashMap<u64, EntryId>,
}

pub(super) struct Unit {
    /// It has the lines. With split DWARF, that is all that it has.
    linked: gimli::Unit<Bytes>,
    split: OnceLock<Option<(Dwarf<Bytes>, gimli::Unit<Bytes>)>>,
    pub is_rust: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EntryId {
    pub unit: usize,
    pub offset: UnitOffset,
}

#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub units: &'a Units,
    pub id: EntryId,
    raw: Arc<gimli::DebuggingInformationEntry<Bytes>>,
}

impl Units {
    pub fn new(dwarf: Dwarf<Bytes>) -> Self {
        let (mut compiled, mut types) = (dwarf.units(), dwarf.type_units());
        let headers = std::iter::from_fn(|| compiled.next().ok()?)
            .chain(std::iter::from_fn(|| types.next().ok()?));

        let mut all = Vec::new();
        let mut by_signature = HashMap::new();
        for linked in headers.filter_map(|header| dwarf.unit(header).ok()) {
            if let UnitType::Type { type_signature, type_offset } = linked.header.type_() {
                let id = EntryId { unit: all.len(), offset: type_offset };
                by_signature.insert(type_signature.0, id);
            }

            let root = linked.entry(linked.header.root_offset()).ok();
            let language = root.and_then(|root| root.attr_value(gimli::DW_AT_language));
            let is_rust = matches!(language, Some(Value::Language(gimli::DW_LANG_Rust)));
            all.push(Unit { linked, split: OnceLock::new(), is_rust });
        }
        Self { dwarf, all, by_signature }
    }

    /// The unit as it is in the linked file, with its lines and addresses.
    pub fn linked(&self, unit: usize) -> UnitRef<'_, Bytes> {
        self.all[unit].linked.unit_ref(&self.dwarf)
    }

    /// The unit with its entries.
    pub fn whole(&self, unit: usize) -> UnitRef<'_, Bytes> {
        match self.all[unit].split.get_or_init(|| self.read_split(unit)) {
            Some((dwarf, unit)) => unit.unit_ref(dwarf),
            None => self.linked(unit),
        }
    }

    fn read_split(&self, unit: usize) -> Option<(Dwarf<Bytes>, gimli::Unit<Bytes>)> {
        let skeleton = self.linked(unit);
        let name = text(&skeleton.attr_string(skeleton.dwo_name().ok()??).ok()?)?;
        let mut dwarf = elf::read_split(&folder_of(skeleton).join(name))?;
        dwarf.make_dwo(&self.dwarf);

        let mut headers = dwarf.units();
        let mut units = std::iter::from_fn(|| dwarf.unit(headers.next().ok()??).ok());
        let mut unit = units.find(|unit| unit.dwo_id == skeleton.dwo_id)?;
        unit.copy_relocated_attributes(&skeleton);
        Some((dwarf, unit))
    }

    pub fn entry(&self, id: EntryId) -> Option<Entry<'_>> {
        let raw = self.whole(id.unit).entry(id.offset).ok()?;
        Some(Entry { units: self, id, raw: Arc::new(raw) })
    }

    /// The path of a file that `unit` knows by a number.
    pub fn file(&self, unit: usize, number: u64) -> Option<PathBuf> {
        let unit = self.linked(unit);
        let header = unit.line_program.as_ref()?.header();
        let file = header.file(number)?;

        let mut path = folder_of(unit);
        for part in file.directory(header).into_iter().chain([file.path_name()]) {
            path.push(text(&unit.attr_string(part).ok()?)?);
        }
        Some(path)
    }

    fn target(&self, from: usize, reference: &Value) -> Option<EntryId> {
        match *reference {
            Value::UnitRef(offset) => Some(EntryId { unit: from, offset }),
            Value::DebugTypesRef(signature) => self.by_signature.get(&signature.0).copied(),
            // It would count from the start of a `.dwo` file.
            Value::DebugInfoRef(_) if self.all[from].linked.dwo_id.is_some() => None,
            Value::DebugInfoRef(offset) => {
                let starts_before = |unit: &Unit| {
                    unit.linked.header.debug_info_offset().is_some_and(|start| start <= offset)
                };
                let unit = self.all.partition_point(starts_before).checked_sub(1)?;
                Some(EntryId {
                    unit,
                    offset: offset.to_unit_offset(&self.all[unit].linked.header)?,
                })
            }
            _ => None,
        }
    }
}

impl<'a> Entry<'a> {
    pub fn tag(&self) -> DwTag {
        self.raw.tag()
    }

    pub fn unit(&self) -> UnitRef<'a, Bytes> {
        self.units.whole(self.id.unit)
    }

    pub fn is_rust(&self) -> bool {
        self.units.all[self.id.unit].is_rust
    }

    pub fn own(&self, name: DwAt) -> Option<Value> {
        self.raw.attr_value(name)
    }

    /// This entry, and then those that it is an instance or the definition of.
    pub fn with_origins(&self) -> impl Iterator<Item = Self> + use<'a> {
        let origin = |entry: &Self| {
            let reference = entry.own(gimli::DW_AT_abstract_origin);
            entry.follow(&reference.or_else(|| entry.own(gimli::DW_AT_specification))?)
        };
        std::iter::successors(Some(self.clone()), origin).take(8)
    }

    /// An attribute, and the entry that has it.
    pub fn inherited(&self, name: DwAt) -> Option<(Value, Self)> {
        self.with_origins().find_map(|entry| Some((entry.own(name)?, entry)))
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        self.with_origins().find_map(|entry| entry.raw.attr(name).map(|it| it.udata_value()))?
    }

    pub fn size(&self, name: DwAt) -> Option<usize> {
        self.number(name)?.try_into().ok()
    }

    pub fn name(&self) -> Option<String> {
        let (value, owner) = self.inherited(gimli::DW_AT_name)?;
        text(&owner.unit().attr_string(value).ok()?)
    }

    pub fn referenced(&self, name: DwAt) -> Option<Self> {
        let (reference, owner) = self.inherited(name)?;
        owner.follow(&reference)
    }

    /// `None` for `void`.
    pub fn ty(&self) -> Option<Self> {
        self.referenced(gimli::DW_AT_type)
    }

    fn follow(&self, reference: &Value) -> Option<Self> {
        self.units.entry(self.units.target(self.id.unit, reference)?)
    }

    pub fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        let unit = self.unit().unit;
        let Ok(mut tree) = unit.entries_tree(Some(self.id.offset)) else { return children };
        let Ok(mut nodes) = tree.root().map(|root| root.children()) else { return children };

        while let Ok(Some(node)) = nodes.next() {
            let id = EntryId { offset: node.entry().offset(), ..self.id };
            children.push(Self { units: self.units, id, raw: Arc::new(node.entry().clone()) });
        }
        children
    }

    /// The addresses of its code.
    pub fn code(&self) -> Vec<Range<u64>> {
        ranges(self.unit().die_ranges(&self.raw))
    }
}

/// Without the code that the linker has dropped, which it gives the address 0.
pub(super) fn ranges(all: gimli::Result<gimli::RangeIter<Bytes>>) -> Vec<Range<u64>> {
    let all = all.into_iter().flatten().map_while(Result::ok);
    Vec::from_iter(all.filter(|range| range.begin > 0).map(|range| range.begin..range.end))
}

fn folder_of(unit: UnitRef<Bytes>) -> PathBuf {
    let folder = unit.comp_dir.as_ref().and_then(text).unwrap_or_default();
    Path::new(&folder).to_owned()
}

fn text(bytes: &Bytes) -> Option<String> {
    Some(bytes.to_string_lossy().ok()?.into_owned())
}
