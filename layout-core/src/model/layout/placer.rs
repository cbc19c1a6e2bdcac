//! The arithmetic of C's layout rules. It is `const` so that `zero_copy` can use it too.

/// Places the members of one record, in order. Sums saturate, and so fail the size limit later.
pub(crate) struct Placer {
    is_union: bool,
    packed: bool,
    next: usize,
    end: usize,
    /// The alignment that the members' types ask for, which packing drops.
    natural_align: usize,
    /// The alignment that attributes ask for, which packing keeps.
    stated_align: usize,
    misaligned: bool,
}

/// What a [`Placer`] concludes.
pub(crate) struct Placed {
    pub size: usize,
    pub align: usize,
    /// Whether C needs `packed`: by request, or because a stated offset or size forces it.
    pub packed: bool,
    /// Whether some member is misaligned, in a lone record or in an array of them.
    pub misaligned: bool,
}

impl Placer {
    pub const fn new(is_union: bool, packed: bool, align: Option<usize>) -> Self {
        Self {
            is_union,
            packed,
            next: 0,
            end: 0,
            natural_align: 1,
            stated_align: or_one(align),
            misaligned: false,
        }
    }

    /// The alignment of a member whose type has `natural` alignment.
    pub const fn member_align(packed: bool, natural: usize, stated: Option<usize>) -> usize {
        max(if packed { 1 } else { natural }, or_one(stated))
    }

    /// Returns the offset of the next member.
    pub const fn place(
        &mut self,
        size: usize,
        align: usize,
        stated_align: Option<usize>,
        stated_offset: Option<usize>,
    ) -> usize {
        let offset = match stated_offset {
            Some(offset) => offset,
            None => round_up(self.next, Self::member_align(self.packed, align, stated_align)),
        };
        let end = offset.saturating_add(size);
        self.next = if self.is_union { 0 } else { end };
        self.end = max(self.end, end);
        self.natural_align = max(self.natural_align, align);
        self.stated_align = max(self.stated_align, or_one(stated_align));
        self.misaligned |= !offset.is_multiple_of(align);
        offset
    }

    /// Where the next member would go if it had `align`.
    pub const fn next_offset(&self, align: usize) -> usize {
        round_up(self.next, align)
    }

    pub const fn finish(self, stated_size: Option<usize>) -> Placed {
        let odd_size =
            matches!(stated_size, Some(size) if !size.is_multiple_of(self.natural_align));
        let packed = self.packed || self.misaligned || odd_size;
        let align = Self::member_align(packed, self.natural_align, Some(self.stated_align));
        let size = match stated_size {
            Some(size) => size,
            None => round_up(self.end, align),
        };
        Placed {
            size,
            align,
            packed,
            misaligned: self.misaligned || !size.is_multiple_of(self.natural_align),
        }
    }
}

const fn or_one(align: Option<usize>) -> usize {
    match align {
        Some(align) => align,
        None => 1,
    }
}

const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

const fn round_up(offset: usize, align: usize) -> usize {
    match offset.checked_next_multiple_of(align) {
        Some(rounded) => rounded,
        None => usize::MAX,
    }
}
