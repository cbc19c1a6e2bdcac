//! The functions of one frame, inlined ones too, with their lines and the variables in scope.

use std::path::PathBuf;

use super::entries::{Entry, EntryId};
use super::index::Index;
use super::memory::Memory;
use super::places::{Machine, Place};
use super::types::bare;

/// Of blocks and inlined calls within each other.
const MAX_DEPTH: usize = 256;

/// A function that waits in a call.
pub(super) struct Activation {
    pub unit: usize,
    pub line: Option<SourceLine>,
    pub is_generic: bool,
    pub variables: Vec<Variable>,
}

#[derive(Clone)]
pub(super) struct SourceLine {
    pub file: PathBuf,
    pub number: usize,
}

pub(super) struct Variable {
    pub name: String,
    pub ty: EntryId,
    /// `None` if it is optimised away.
    pub place: Option<Place>,
    /// Other than `this` and `self`.
    pub is_parameter: bool,
    /// A pointer to `void` or to bytes.
    pub is_untyped_pointer: bool,
}

/// A function or an inlined call, and the variables of its blocks that hold the address.
struct Scope<'a> {
    function: Entry<'a>,
    variables: Vec<Entry<'a>>,
}

/// The innermost first.
pub(super) fn activations(
    index: &Index,
    mut machine: Machine,
    memory: &mut Memory,
) -> Vec<Activation> {
    let Some(function) = index.function_at(machine.address) else { return Vec::new() };
    machine.find_frame_base(&function, memory);

    let unit = function.id.unit;
    let mut line = line_at(index, unit, machine.address);
    let mut all = Vec::new();
    for Scope { function, variables } in scopes(function, machine.address).into_iter().rev() {
        let declared = variables.iter().filter(|entry| !is_declared_after(entry, line.as_ref()));
        let variables = declared.filter_map(|entry| variable(entry, &machine, memory)).collect();
        all.push(Activation { unit, line, is_generic: is_generic(&function), variables });

        line = source_line(&function, gimli::DW_AT_call_file, gimli::DW_AT_call_line);
    }
    all
}

/// The outermost first.
fn scopes(function: Entry, address: u64) -> Vec<Scope> {
    let mut done = Vec::new();
    let mut pending = vec![(function.clone(), 0)];
    done.push(Scope { function, variables: Vec::new() });

    while let Some((block, owner)) = pending.pop() {
        for child in block.children() {
            let holds_address = || child.code().iter().any(|range| range.contains(&address));
            match child.tag() {
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    done[owner].variables.push(child);
                }
                gimli::DW_TAG_GNU_formal_parameter_pack => pending.push((child, owner)),
                gimli::DW_TAG_lexical_block if holds_address() => pending.push((child, owner)),
                gimli::DW_TAG_inlined_subroutine if holds_address() && done.len() < MAX_DEPTH => {
                    pending.push((child.clone(), done.len()));
                    done.push(Scope { function: child, variables: Vec::new() });
                }
                _ => {}
            }
        }
    }
    done
}

fn variable(entry: &Entry, machine: &Machine, memory: &mut Memory) -> Option<Variable> {
    if entry.own(gimli::DW_AT_declaration).is_some() {
        return None;
    }
    let ty = entry.ty()?;
    let name = entry.name().unwrap_or_else(|| "the argument".to_owned());

    let is_untyped = |target: Entry| {
        let is_byte = target.tag() == gimli::DW_TAG_base_type
            && target.number(gimli::DW_AT_byte_size) == Some(1);
        is_byte || target.name().as_deref() == Some("c_void")
    };
    let pointer = bare(Some(ty.clone())).filter(|ty| ty.tag() == gimli::DW_TAG_pointer_type);

    Some(Variable {
        ty: ty.id,
        place: machine.locate(entry, gimli::DW_AT_location, memory),
        is_parameter: entry.tag() == gimli::DW_TAG_formal_parameter
            && !matches!(&*name, "this" | "self" | "__closure"),
        is_untyped_pointer: pointer.is_some_and(|it| bare(it.ty()).is_none_or(is_untyped)),
        name,
    })
}

/// Such a variable has room in the frame, but holds what was there before.
fn is_declared_after(variable: &Entry, call: Option<&SourceLine>) -> bool {
    let Some(call) = call.filter(|_| variable.tag() == gimli::DW_TAG_variable) else {
        return false;
    };

    variable.size(gimli::DW_AT_decl_line).is_some_and(|line| line > call.number)
        && source_line(variable, gimli::DW_AT_decl_file, gimli::DW_AT_decl_line)
            .is_some_and(|declared| declared.file == call.file)
}

fn is_generic(function: &Entry) -> bool {
    // GCC names an instance, and Rust a method of one, with its arguments.
    function.name().is_some_and(|name| name.ends_with('>') && !name.starts_with("operator"))
}

fn source_line(entry: &Entry, file: gimli::DwAt, line: gimli::DwAt) -> Option<SourceLine> {
    let (_, owner) = entry.inherited(file)?;
    let file = entry.units.file(owner.id.unit, owner.number(file)?)?;
    Some(SourceLine { file, number: entry.size(line)? })
}

fn line_at(index: &Index, unit: usize, address: u64) -> Option<SourceLine> {
    let mut rows = index.units.linked(unit).line_program.clone()?.rows();
    let mut previous: Option<gimli::LineRow> = None;
    let mut sequence_start = None;

    while let Some((_, row)) = rows.next_row().ok()? {
        // The linker moves the code that it drops to address 0.
        let is_kept = *sequence_start.get_or_insert(row.address()) > 0;
        if let Some(before) = previous
            && is_kept
            && (before.address()..row.address()).contains(&address)
        {
            let file = index.units.file(unit, before.file_index())?;
            return Some(SourceLine { file, number: before.line()?.get().try_into().ok()? });
        }

        previous = Some(*row);
        if row.end_sequence() {
            (previous, sequence_start) = (None, None);
        }
    }
    None
}
