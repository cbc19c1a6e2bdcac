//! The misaligned numbers that NVIDIA's compilers get wrong.
//!
//! A copy of an aligned record may load one whole, which faults the GPU. And ptxas (12.9 to 13.5 at
//! least) may join the loads of the pieces of one with 8 bytes, and then loses two of them.

use std::collections::HashSet;

use super::{Layout, Member};

/// What is known of an address within a record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Alignment {
    /// It is a multiple of this.
    sure: usize,
    /// Whether the outermost record is aligned to more than a byte.
    is_in_aligned_record: bool,
}

impl Alignment {
    /// At the start of a record that is aligned to `align`.
    pub fn of_record(align: usize) -> Self {
        Self { sure: align, is_in_aligned_record: align > 1 }
    }

    pub fn at(self, offset: usize) -> Self {
        Self { sure: 1 << (self.sure | offset).trailing_zeros(), ..self }
    }

    /// Among the elements of `array`, which starts here.
    pub fn within(self, array: &Layout) -> Self {
        let (element, shape) = array.dimensions();
        if shape.iter().all(|len| *len == 1) { self } else { self.at(element.size()) }
    }

    pub fn is_multiple_of(self, align: usize) -> bool {
        self.sure >= align
    }

    /// Whether a scalar of `size` bytes may be misread here.
    pub fn endangers(self, size: usize) -> bool {
        size > self.sure && (self.is_in_aligned_record || (size == 8 && self.sure < 4))
    }
}

impl Layout {
    /// The members that lead to the first number or pointer that `is_wanted`, by the size of its
    /// scalars, where it lies. The whole is at `start`.
    pub(crate) fn find_number(
        &self,
        start: Alignment,
        is_wanted: &dyn Fn(&Layout, usize, Alignment) -> bool,
    ) -> Option<Vec<&Member>> {
        let mut path = Vec::new();
        self.has_number(start, is_wanted, &mut path, &mut HashSet::new()).then_some(path)
    }

    fn has_number<'a>(
        &'a self,
        start: Alignment,
        is_wanted: &dyn Fn(&Layout, usize, Alignment) -> bool,
        path: &mut Vec<&'a Member>,
        seen: &mut HashSet<(usize, Alignment)>,
    ) -> bool {
        let (element, start) = (self.dimensions().0, start.within(self));
        match element.number() {
            Some(number) => return is_wanted(element, number.scalar().size(), start),
            None if element.is_pointer() => return is_wanted(element, element.size(), start),
            None if !seen.insert((element.identity(), start)) => return false,
            None => {}
        }

        for member in element.members() {
            path.push(member);
            if member.layout.has_number(start.at(member.offset), is_wanted, path, seen) {
                return true;
            }
            path.pop();
        }
        false
    }

    /// The members that lead to the first number that CUDA may misread, in any of an array of these.
    pub(crate) fn misread_in_cuda(&self) -> Option<Vec<&Member>> {
        // Our own declarations hold such a number in bytes, which have no alignment.
        let is_endangered =
            |number: &Layout, size, place: Alignment| number.align() > 1 && place.endangers(size);
        let stride = 1 << (self.size() | 16).trailing_zeros();
        let sure = if self.align() > 1 { self.align() } else { stride };
        self.find_number(Alignment { sure, ..Alignment::of_record(self.align()) }, &is_endangered)
    }
}
