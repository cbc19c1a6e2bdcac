//! Where a file's functions, globals and definitions are. Each unit is read once, when it is needed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use gimli::{Abbreviation, DebuggingInformationEntry, Operation, Reader, UnitOffset, UnitRef};

use super::elf::Bytes;
use super::entries::{Entry, EntryId, Units, Value, ranges};

pub(super) struct Index {
    pub units: Units,
    /// Each unit's code, by its start.
    code: Vec<(Range<u64>, usize)>,
    contents: Vec<OnceLock<Contents>>,
    globals: OnceLock<Vec<Global>>,
    /// `None` where units disagree.
    definitions: OnceLock<HashMap<NameHash, Option<Record>>>,
}

/// Of a name with its namespaces and classes. A large program has millions.
type NameHash = u64;

#[derive(Clone, Copy)]
pub(super) struct Global {
    pub address: u64,
    pub id: EntryId,
}

#[derive(Clone, Copy)]
struct Record {
    name: NameHash,
    id: EntryId,
    /// The size and the line of a definition.
    mark: Option<(u64, u64)>,
}

#[derive(Default)]
struct Contents {
    functions: Vec<(Range<u64>, UnitOffset)>,
    globals: Vec<Global>,
    /// In the order of their offsets.
    records: Vec<Record>,
}

impl Index {
    pub fn new(units: Units) -> Self {
        let mut code = Vec::new();
        for unit in 0..units.all.len() {
            code.extend(ranges(units.linked(unit).unit_ranges()).into_iter().map(|it| (it, unit)));
        }
        code.sort_by_key(|(range, _)| range.start);

        let contents = Vec::from_iter(units.all.iter().map(|_| OnceLock::new()));
        Self { units, code, contents, globals: OnceLock::new(), definitions: OnceLock::new() }
    }

    /// Several units may have an inline function, of which the linker has kept one copy.
    pub fn function_at(&self, address: u64) -> Option<Entry<'_>> {
        let before = &self.code[..self.code.partition_point(|(range, _)| range.start <= address)];
        let units = before.iter().rev().take(64).filter(|(range, _)| range.contains(&address));

        units.into_iter().find_map(|&(_, unit)| {
            let mut functions = self.contents(unit).functions.iter();
            let (_, offset) = functions.rfind(|(range, _)| range.contains(&address))?;
            self.units.entry(EntryId { unit, offset: *offset })
        })
    }

    pub fn globals_of(&self, unit: usize) -> &[Global] {
        &self.contents(unit).globals
    }

    /// In the order of their addresses.
    pub fn globals(&self) -> &[Global] {
        self.globals.get_or_init(|| {
            let mut all = Vec::from_iter(self.all_contents().flat_map(|it| &it.globals).copied());
            all.sort_by_key(|global| global.address);
            all
        })
    }

    /// Compilers describe a class only in the unit that has its constructor or its virtual table.
    pub fn definition_of(&self, declaration: EntryId) -> Option<Entry<'_>> {
        let records = &self.contents(declaration.unit).records;
        let position = records.binary_search_by_key(&declaration.offset, |it| it.id.offset).ok()?;

        let definitions = self.definitions.get_or_init(|| {
            let mut all = HashMap::new();
            let records = self.all_contents().flat_map(|contents| &contents.records);
            for record in records.filter(|record| record.mark.is_some()) {
                let known = all.entry(record.name).or_insert(Some(*record));
                known.take_if(|known| known.mark != record.mark);
            }
            all
        });
        self.units.entry((*definitions.get(&records[position].name)?)?.id)
    }

    fn all_contents(&self) -> impl Iterator<Item = &Contents> {
        let count = self.contents.len();
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(count);
        std::thread::scope(|scope| {
            for first in 0..threads {
                let share = (first..count).step_by(threads);
                scope.spawn(move || share.for_each(|unit| _ = self.contents(unit)));
            }
        });
        (0..count).map(|unit| self.contents(unit))
    }

    fn contents(&self, unit: usize) -> &Contents {
        self.contents[unit].get_or_init(|| {
            let mut contents = Contents::default();
            // What comes before any damage still serves.
            let _ = contents.read(self.units.whole(unit), unit);
            contents
        })
    }
}

impl Contents {
    fn read(&mut self, unit: UnitRef<Bytes>, number: usize) -> gimli::Result<()> {
        let mut entries = unit.entries_raw(None)?;
        let mut entry = DebuggingInformationEntry::null();
        // The name of the scope at each depth.
        let mut scopes: Vec<NameHash> = Vec::new();

        while !entries.is_empty() {
            scopes.truncate(entries.next_depth().try_into().unwrap_or(0));
            let id = EntryId { unit: number, offset: entries.next_offset() };
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };

            // No other unit knows what lies in a scope without a name, other than the root.
            let mut name = if scopes.is_empty() { 0 } else { (number << 32 | id.offset.0) as u64 };
            if is_indexed(abbreviation) {
                entries.read_attributes(abbreviation.attributes(), &mut entry.attrs)?;
                if let Some(own) = self.add(unit, id, abbreviation, &entry, scopes.last()) {
                    name = own;
                }
            } else {
                entries.skip_attributes(abbreviation.attributes())?;
            }
            scopes.push(name);
        }
        Ok(())
    }

    /// Gives the name of a namespace or a record.
    fn add(
        &mut self,
        unit: UnitRef<Bytes>,
        id: EntryId,
        abbreviation: &Abbreviation,
        entry: &DebuggingInformationEntry<Bytes>,
        scope: Option<&NameHash>,
    ) -> Option<NameHash> {
        match abbreviation.tag() {
            gimli::DW_TAG_subprogram => {
                let code = ranges(unit.die_ranges(entry)).into_iter();
                self.functions.extend(code.map(|range| (range, id.offset)));
                None
            }
            gimli::DW_TAG_variable => {
                self.globals.push(Global { address: fixed_address(unit, entry)?, id });
                None
            }
            tag => {
                let own = unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?;
                let mut hasher = DefaultHasher::new();
                (scope, own.to_slice().ok()?).hash(&mut hasher);
                let name = hasher.finish();

                if tag != gimli::DW_TAG_namespace {
                    let number = |attribute| entry.attr(attribute)?.udata_value();
                    let line = number(gimli::DW_AT_decl_line).unwrap_or(0);
                    let mark = number(gimli::DW_AT_byte_size)
                        .filter(|_| !entry.has_attr(gimli::DW_AT_declaration));
                    self.records.push(Record { name, id, mark: mark.map(|size| (size, line)) });
                }
                Some(name)
            }
        }
    }
}

fn is_indexed(abbreviation: &Abbreviation) -> bool {
    let has = |name| abbreviation.attributes().iter().any(|attribute| attribute.name() == name);
    match abbreviation.tag() {
        gimli::DW_TAG_subprogram => has(gimli::DW_AT_low_pc) || has(gimli::DW_AT_ranges),
        gimli::DW_TAG_variable => has(gimli::DW_AT_location),
        gimli::DW_TAG_namespace
        | gimli::DW_TAG_structure_type
        | gimli::DW_TAG_class_type
        | gimli::DW_TAG_union_type => true,
        _ => false,
    }
}

fn fixed_address(unit: UnitRef<Bytes>, entry: &DebuggingInformationEntry<Bytes>) -> Option<u64> {
    let Value::Exprloc(expression) = entry.attr_value(gimli::DW_AT_location)? else { return None };
    let mut operations = expression.operations(unit.encoding());

    let address = match operations.next().ok()?? {
        Operation::Address { address } => address,
        Operation::AddressIndex { index } => unit.address(index).ok()?,
        _ => return None,
    };
    (address > 0 && operations.next().ok()?.is_none()).then_some(address)
}
