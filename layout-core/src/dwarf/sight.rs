//! One look at an address: all that explains it, and the user's line that passed it.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::frames::{Activation, SourceLine, activations};
use super::index::Global;
use super::memory::{Memory, ReadPage};
use super::modules::{DebugFiles, Module};
use super::places::{Machine, Place};
use super::search::{Found, Proof, Root, Search};
use crate::model::layout::{Extent, FlatLayout, Location};
use crate::model::sighting::{Basis, HostObject, Sighting};

/// Parts of the paths of code that is not the user's own.
const LIBRARY_PATHS: [&str; 9] = [
    "/usr/include/",
    "/usr/local/include/",
    "/include/c++/",
    "/rustc/",
    "/rustlib/",
    "/registry/src/",
    "/opencl.hpp",
    "/cl2.hpp",
    "/cl.hpp",
];

/// A call of a running program, as the layer reports it.
#[derive(Deserialize)]
pub struct Look {
    purpose: Purpose,
    address: u64,
    size: usize,
    /// The innermost first.
    frames: Vec<Frame>,
    maps: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Purpose {
    Value,
    /// A buffer's. One look serves for any address.
    Handle,
    Elements,
    /// Only the call's line is wanted.
    Line,
}

#[derive(Deserialize)]
struct Frame {
    return_address: u64,
    stack_pointer: u64,
    registers: Vec<(u16, u64)>,
}

/// What a look has shown. The same call would show the same at each `stride`th of `addresses`.
#[allow(missing_docs)]
pub struct Seen {
    pub sighting: Sighting,
    pub addresses: Range<u64>,
    pub stride: u64,
}

type Stack = Vec<(Module, Activation)>;

impl Look {
    fn is_brief(&self) -> bool {
        matches!(self.purpose, Purpose::Handle | Purpose::Line)
    }
}

impl DebugFiles {
    /// The program's thread must wait meanwhile.
    pub fn look(&self, look: &Look, read_page: ReadPage) -> Seen {
        let mut memory = Memory::new(read_page);
        let stack = self.stack(look, &mut memory);

        let mut found = self.search(look, &stack, &mut memory);
        let line = users_line(&stack, &found, look.address, &mut memory);
        if look.purpose == Purpose::Line {
            found.clear();
        }

        let is_blind = stack.is_empty() && found.is_empty();
        let (addresses, stride) =
            if look.is_brief() || is_blind { (0..u64::MAX, 1) } else { same_for(look, &found) };
        let objects = objects(&found, look.size, &stack);
        Seen { sighting: Sighting { line, size: look.size, objects }, addresses, stride }
    }

    fn stack(&self, look: &Look, memory: &mut Memory) -> Stack {
        let mut stack = Vec::new();

        for (position, frame) in look.frames.iter().enumerate() {
            // A call may be the last instruction of its scope.
            let address = frame.return_address.wrapping_sub(1);
            let Some(module) = self.module_at(&look.maps, address) else { continue };

            let machine = Machine {
                address: address.wrapping_sub(module.bias),
                bias: module.bias,
                stack_pointer: frame.stack_pointer,
                frame_end: look.frames.get(position + 1).map(|caller| caller.stack_pointer),
                registers: &frame.registers,
                frame_base: None,
            };
            let all = activations(&module.file.types.index, machine, memory);
            stack.extend(all.into_iter().map(|activation| (module.clone(), activation)));
        }
        stack
    }

    fn search(&self, look: &Look, stack: &Stack, memory: &mut Memory) -> Vec<Found> {
        let mut search = Search::new(memory, look.address, look.size);
        for (position, (module, activation)) in stack.iter().enumerate() {
            for variable in &activation.variables {
                let Some(place) = variable.place.clone() else { continue };
                let parameter_of = variable.is_parameter.then_some(position);
                let root =
                    Root { name: variable.name.clone(), module: module.clone(), parameter_of };
                search.add_variable(root, variable.ty, place);
            }
        }
        if let Some(module) = self.module_at(&look.maps, look.address) {
            add_globals(&mut search, &module, globals_at(&module, look.address));
        }

        // Of an object that is declared, only a pointer at hand may say something else.
        let is_declared = search.found.iter().any(|found| !found.part.layout.is_byte());
        if is_declared || look.is_brief() {
            search.follow_pointers(1);
            return search.found;
        }

        let mut units = HashSet::new();
        for (module, Activation { unit, .. }) in stack {
            if units.insert((Arc::as_ptr(&module.file), unit)) {
                add_globals(&mut search, module, module.file.types.index.globals_of(*unit));
            }
        }
        search.follow_pointers(usize::MAX);

        let mut files = HashSet::new();
        for (module, _) in stack {
            let is_explained = search.found.iter().any(|found| !is_cast_parameter(found));
            if !is_explained && files.insert(Arc::as_ptr(&module.file)) {
                add_globals(&mut search, module, module.file.types.index.globals());
                search.follow_pointers(usize::MAX);
            }
        }

        // A block may be a pool of several arrays.
        let mut found = search.found;
        if found.iter().any(|found| found.proof != Proof::Block && !found.part.layout.is_byte()) {
            found.retain(|found| found.proof != Proof::Block);
        }
        found
    }
}

/// Those that start last before `address`, or at it.
fn globals_at(module: &Module, address: u64) -> &[Global] {
    let all = module.file.types.index.globals();
    let before = &all[..all.partition_point(|it| it.address <= address.wrapping_sub(module.bias))];
    before.chunk_by(|a, b| a.address == b.address).next_back().unwrap_or_default()
}

fn add_globals(search: &mut Search, module: &Module, globals: &[Global]) {
    for global in globals {
        let Some(entry) = module.file.types.index.units.entry(global.id) else { continue };
        let (Some(name), Some(ty)) = (entry.name(), entry.ty()) else { continue };

        let place = Place::Home(global.address.wrapping_add(module.bias));
        search.add_variable(
            Root { name, module: module.clone(), parameter_of: None },
            ty.id,
            place,
        );
    }
}

/// A function may take any memory as bytes.
fn is_cast_parameter(found: &Found) -> bool {
    found.part.layout.is_byte() && found.distance == 1 && found.root.parameter_of.is_some()
}

fn objects(all: &[Found], size: usize, stack: &Stack) -> Vec<HostObject> {
    let mut variables = stack.iter().flat_map(|(_, activation)| &activation.variables);
    let is_some_lost = variables.any(|variable| variable.place.is_none());

    let mut objects: Vec<HostObject> = Vec::new();
    for found in all {
        let basis = match found.proof {
            _ if is_cast_parameter(found) => Basis::PossibleCast,
            Proof::Declared => Basis::Declared,
            _ if found.part.layout.is_byte() && is_some_lost => Basis::PossibleCast,
            _ => Basis::Pointer,
        };
        let object = HostObject {
            name: found.part.name.clone(),
            layout: FlatLayout::of(&found.part.layout),
            extent: match found.part.extent {
                Extent::Element(end) => Extent::Element(end.filter(|end| size > *end)),
                other => other,
            },
            basis,
        };

        let is_same = |other: &HostObject| {
            (&other.layout, other.extent, other.basis)
                == (&object.layout, object.extent, object.basis)
        };
        if !objects.iter().any(is_same) {
            objects.push(object);
        }
    }
    objects
}

/// A loop over an array's elements needs only one look.
fn same_for(look: &Look, found: &[Found]) -> (Range<u64>, u64) {
    let array = found.iter().find_map(|found| Some((found.array.clone()?, &found.part.layout)));

    match array {
        Some(((array, stride), layout))
            if found.iter().all(|other| other.part.layout.to_string() == layout.to_string()) =>
        {
            let first = array.start + (look.address - array.start) % stride;
            let last = array.end.saturating_sub(look.size as u64);
            if look.address <= last {
                return (first..last + 1, stride);
            }
        }
        _ => {}
    }
    (look.address..look.address.saturating_add(1), 1)
}

/// The innermost line that is in no library and no wrapper. Failing that, the best there is.
fn users_line(
    stack: &Stack,
    found: &[Found],
    address: u64,
    memory: &mut Memory,
) -> Option<Location> {
    let mut best = None;

    for (position, (_, activation)) in stack.iter().enumerate() {
        let Some(line) = &activation.line else { continue };
        let path = line.file.to_string_lossy();
        if LIBRARY_PATHS.iter().any(|part| path.contains(part)) {
            best = best.or(Some(line));
            continue;
        }

        let is_passed_on = activation.variables.iter().any(|variable| {
            let value = variable.place.as_ref().and_then(|place| place.number(0, 8, memory));
            variable.is_parameter
                && variable.is_untyped_pointer
                && value.is_none_or(|it| it == address)
        });
        let is_instance = activation.is_generic
            && found.iter().any(|found| found.root.parameter_of == Some(position));

        best = Some(line);
        if !is_passed_on && !is_instance {
            break;
        }
    }
    best.map(location)
}

fn location(SourceLine { file, number }: &SourceLine) -> Location {
    let bytes = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    let text = bytes.split(|byte| *byte == b'\n').nth(number.saturating_sub(1)).unwrap_or_default();

    let file = file.canonicalize().unwrap_or_else(|_| file.clone());
    let here = std::env::current_dir().unwrap_or_default();
    let shown: &Path = file.strip_prefix(here).unwrap_or(&file);
    Location::clone(&Location::new(
        &shown.to_string_lossy(),
        *number,
        &String::from_utf8_lossy(text),
    ))
}
