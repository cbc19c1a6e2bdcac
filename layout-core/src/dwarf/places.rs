//! Where a variable is, while its frame waits in a call.

use gimli::{EvaluationResult, Expression, Location, Piece, Reader};

use super::elf::Bytes;
use super::entries::{Entry, Value};
use super::memory::Memory;

/// DWARF's number for the stack pointer.
const STACK_POINTER: u16 = if cfg!(target_arch = "x86_64") { 7 } else { 31 };

const MAX_STEPS: u32 = 1000;

/// An optimiser spreads only small objects over registers.
const MAX_SPREAD_BYTES: usize = 1024;

/// A frame's state. Only the registers that a call preserves are known.
pub(super) struct Machine<'a> {
    /// Within the call, as the file was linked.
    pub address: u64,
    /// What the loader has added to the file's addresses.
    pub bias: u64,
    pub stack_pointer: u64,
    /// The caller's stack pointer.
    pub frame_end: Option<u64>,
    pub registers: &'a [(u16, u64)],
    pub frame_base: Option<u64>,
}

#[derive(Clone)]
pub(super) enum Place {
    /// It has this address for all its life.
    Home(u64),
    /// Its value is here for now, perhaps within another object.
    Visiting(u64),
    /// It has no address. Some of its bytes may be gone.
    Spread(Vec<Option<u8>>),
}

impl Place {
    pub fn number(&self, offset: usize, size: usize, memory: &mut Memory) -> Option<u64> {
        match self {
            Self::Home(start) | Self::Visiting(start) => {
                memory.number(start.checked_add(offset as u64)?, size)
            }
            Self::Spread(bytes) => {
                let mut bytes = bytes.get(offset..)?.get(..size)?.iter().rev();
                bytes.try_fold(0, |number: u64, byte| Some(number << 8 | u64::from((*byte)?)))
            }
        }
    }
}

impl Machine<'_> {
    pub fn find_frame_base(&mut self, function: &Entry, memory: &mut Memory) {
        self.frame_base = match self.locate(function, gimli::DW_AT_frame_base, memory) {
            Some(Place::Home(base) | Place::Visiting(base)) => Some(base),
            Some(register) => register.number(0, 8, memory),
            None => None,
        };
    }

    /// `None` if the optimiser has left nothing of it here.
    pub fn locate(&self, entry: &Entry, name: gimli::DwAt, memory: &mut Memory) -> Option<Place> {
        let attribute = entry.own(name)?;
        if let Value::Exprloc(expression) = attribute {
            return self.place(self.evaluate(entry, expression, memory)?, Place::Home, memory);
        }

        let mut list = entry.unit().attr_locations(attribute).ok()??;
        let mut stretches = std::iter::from_fn(|| list.next().ok()?);
        let here = stretches.find(|it| (it.range.begin..it.range.end).contains(&self.address))?;
        self.place(self.evaluate(entry, here.data, memory)?, Place::Visiting, memory)
    }

    fn evaluate(
        &self,
        entry: &Entry,
        expression: Expression<Bytes>,
        memory: &mut Memory,
    ) -> Option<Vec<Piece<Bytes>>> {
        let mut evaluation = expression.evaluation(entry.unit().encoding());
        evaluation.set_max_iterations(MAX_STEPS);

        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => return Some(evaluation.result()),
                EvaluationResult::RequiresFrameBase => {
                    evaluation.resume_with_frame_base(self.frame_base?)
                }
                EvaluationResult::RequiresCallFrameCfa => {
                    evaluation.resume_with_call_frame_cfa(self.frame_end?)
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    let value = self.register(register.0)?;
                    evaluation.resume_with_register(gimli::Value::Generic(value))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let value = memory.number(address, size.into())?;
                    evaluation.resume_with_memory(gimli::Value::Generic(value))
                }
                EvaluationResult::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(address.wrapping_add(self.bias))
                }
                EvaluationResult::RequiresIndexedAddress { index, relocate: true } => {
                    let address = entry.unit().address(index).ok()?;
                    evaluation.resume_with_indexed_address(address.wrapping_add(self.bias))
                }
                _ => return None,
            };
        }
    }

    fn place(
        &self,
        pieces: Vec<Piece<Bytes>>,
        in_memory: fn(u64) -> Place,
        memory: &mut Memory,
    ) -> Option<Place> {
        if let [Piece { size_in_bits: None, location: Location::Address { address }, .. }] =
            pieces[..]
        {
            return Some(in_memory(address));
        }

        let mut bytes = Vec::new();
        for Piece { size_in_bits, bit_offset, location } in pieces {
            let bits = size_in_bits.unwrap_or(64);
            let size = usize::try_from(bits / 8).ok()?;
            if bit_offset.is_some() || bits % 8 != 0 || size > MAX_SPREAD_BYTES {
                break;
            }

            for offset in 0..size as u64 {
                let of_word = |word: u64| word.to_le_bytes().get(offset as usize).copied();
                bytes.push(match &location {
                    Location::Register { register } => self.register(register.0).and_then(of_word),
                    Location::Value { value } => value.to_u64(u64::MAX).ok().and_then(of_word),
                    Location::Address { address } => {
                        memory.number(address.wrapping_add(offset), 1).map(|byte| byte as u8)
                    }
                    Location::Bytes { value } => {
                        value.to_slice().ok()?.get(offset as usize).copied()
                    }
                    Location::Empty | Location::ImplicitPointer { .. } => None,
                });
            }
        }
        bytes.iter().any(Option::is_some).then_some(Place::Spread(bytes))
    }

    fn register(&self, number: u16) -> Option<u64> {
        if number == STACK_POINTER {
            return Some(self.stack_pointer);
        }
        self.registers.iter().find(|(own, _)| *own == number).map(|(_, value)| *value)
    }
}
