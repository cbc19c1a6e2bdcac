//! The constants that the derive writes. Only [`Blueprint`]'s name is public API.

use std::any::TypeId;
use std::mem::needs_drop;

use super::ClStruct;
use super::packing::{self, Routine};
use super::plans::{EnumPlan, IntegerEnumPlan, RecordPlan, Skipped};
use super::stack::stack_to_make;
use crate::model::types::{RecordKind, Scalar, Target};

/// The constant description of a [`ClStruct`] type and of where rustc put its parts.
pub struct Blueprint {
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) form: Form,
    pub(crate) contents: Contents,
    /// Whether the type has `#[cl(convert)]`.
    pub(crate) says_convert: bool,
    pub(super) predicted: Prediction,
    pub(super) pack: Routine,
    pub(super) unpack: Routine,
    pub(super) drop: unsafe fn(*mut u8),
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Number(Scalar, usize),
    Complex(Scalar),
    Array(&'static Blueprint, usize),
    Record(fn() -> TypeId, RecordPlan),
    Enum(IntegerEnumPlan),
    /// A transparent newtype, whose plan has one field. With a name it is a typedef.
    Wrapper {
        is_named: bool,
        plan: RecordPlan,
    },
    Variants(fn() -> TypeId, &'static EnumPlan),
    Optional(&'static Blueprint),
    /// Code turns it into a value of this other type.
    Converted(&'static Blueprint),
}

/// What a type holds, at any depth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contents {
    pub skips: bool,
    pub has_unions: bool,
    /// Whether a record has [shaped its own bytes](super::own_bytes), with no `convert` around it.
    pub has_shaped_bytes: bool,
    /// Whether a vector lacks its size or alignment on the host, as `[f32; 3]` does.
    pub has_bare_vectors: bool,
    /// Whether no plan can read it, so that it must be [packed](super::packing).
    pub needs_packing: bool,
    /// Whether a user's conversion may refuse a value.
    pub has_hooks: bool,
    /// Whether packing may run a user's code on a value that is not `Send` and `Sync`.
    pub is_thread_bound: bool,
    /// Whether it may change behind a `&`, so that a copy of its bytes cannot stand for it.
    pub may_change_when_shared: bool,
    /// Whether a `repr(packed)` struct may misalign such a value, which packing then refuses.
    pub may_be_unreadable: bool,
    /// The most stack that unpacking it takes.
    pub stack_bytes: usize,
}

/// What the OpenCL rules make of a type, known early enough to fail a build.
#[derive(Clone, Copy)]
pub(super) struct Prediction {
    pub size: usize,
    pub align: usize,
    /// Whether every value is at the same offset on the host.
    pub same_offsets: bool,
}

impl Contents {
    pub(super) const PLAIN: Self = Self {
        skips: false,
        has_unions: false,
        has_shaped_bytes: false,
        has_bare_vectors: false,
        needs_packing: false,
        has_hooks: false,
        is_thread_bound: false,
        may_change_when_shared: false,
        may_be_unreadable: false,
        stack_bytes: 0,
    };

    /// For a value with skipped fields, which may be of any type.
    pub(super) const SKIPPED: Self =
        Self { skips: true, is_thread_bound: true, may_change_when_shared: true, ..Self::PLAIN };

    pub(super) const fn of(plan: &RecordPlan) -> Self {
        let mut all = Self { has_unions: matches!(plan.kind, RecordKind::Union), ..Self::PLAIN };
        let mut index = 0;
        while index < plan.skipped.len() {
            all = all.and(Self::SKIPPED.made_on_stack(plan.skipped[index].size, 0));
            index += 1;
        }
        let mut index = 0;
        while index < plan.fields.len() {
            all = all.and(plan.fields[index].blueprint.contents);
            index += 1;
        }
        all
    }

    pub(super) const fn and(self, other: Self) -> Self {
        Self {
            skips: self.skips || other.skips,
            has_unions: self.has_unions || other.has_unions,
            has_shaped_bytes: self.has_shaped_bytes || other.has_shaped_bytes,
            has_bare_vectors: self.has_bare_vectors || other.has_bare_vectors,
            needs_packing: self.needs_packing || other.needs_packing,
            has_hooks: self.has_hooks || other.has_hooks,
            is_thread_bound: self.is_thread_bound || other.is_thread_bound,
            may_change_when_shared: self.may_change_when_shared || other.may_change_when_shared,
            may_be_unreadable: self.may_be_unreadable || other.may_be_unreadable,
            stack_bytes: if self.stack_bytes > other.stack_bytes {
                self.stack_bytes
            } else {
                other.stack_bytes
            },
        }
    }

    /// For a value of `size` bytes with these contents that only a constructor can make.
    pub(super) const fn made_on_stack(self, size: usize, variants: usize) -> Self {
        Self { stack_bytes: self.stack_bytes.saturating_add(stack_to_make(size, variants)), ..self }
    }
}

#[doc(hidden)]
impl Blueprint {
    pub(super) const fn new<T>(
        form: Form,
        contents: Contents,
        predicted: Prediction,
        [pack, unpack]: [Routine; 2],
    ) -> Self {
        Self {
            size: size_of::<T>(),
            align: align_of::<T>(),
            form,
            contents: Contents {
                is_thread_bound: contents.is_thread_bound || needs_drop::<T>(),
                ..contents
            },
            says_convert: false,
            predicted,
            pack,
            unpack,
            drop: packing::drop_at::<T>,
        }
    }

    const fn leaf<T>(form: Form, size: usize, align: usize) -> Self {
        let predicted = Prediction { size, align, same_offsets: true };
        Self::new::<T>(
            form,
            Contents::PLAIN,
            predicted,
            [packing::copy_bytes, packing::unpack_leaf],
        )
    }

    pub(super) const fn number<T>(scalar: Scalar, lanes: usize) -> Self {
        let (size, align) = Target::OpenCl.size_and_align(scalar, lanes);
        let mut number = Self::leaf::<T>(Form::Number(scalar, lanes), size, align);
        number.contents.has_bare_vectors = lanes > 1 && align_of::<T>() != align;
        number
    }

    pub const fn complex<T>(part: Scalar) -> Self {
        Self::leaf::<T>(Form::Complex(part), 2 * part.size(), Target::OpenCl.complex_align(part))
    }

    pub const fn enumeration<T>(plan: IntegerEnumPlan) -> Self {
        let size = plan.repr.size();
        Self::leaf::<T>(Form::Enum(plan), size, size)
    }

    pub(super) const fn array<T>(element: &'static Self, len: usize) -> Self {
        let inner = element.predicted;
        let same_offsets = inner.same_offsets && (len < 2 || inner.size == element.size);
        let predicted =
            Prediction { size: inner.size.saturating_mul(len), align: inner.align, same_offsets };
        let routines: [Routine; 2] = [packing::pack_array::<T>, packing::unpack_array::<T>];
        Self::new::<T>(Form::Array(element, len), element.contents, predicted, routines)
            .bound_only_by(element.contents)
    }

    pub(super) const fn tuple<T: ClStruct>(plan: RecordPlan) -> Self {
        Self::record::<T>(plan).bound_only_by(Contents::of(&plan))
    }

    /// For a standard container. It has no `Drop` of its own, so it may go wherever its parts may.
    pub(super) const fn bound_only_by(mut self, parts: Contents) -> Self {
        self.contents.is_thread_bound = parts.is_thread_bound;
        self
    }

    /// It must become `T`'s own blueprint, as must a [`record`](Self::record).
    pub const fn wrapper<T: ClStruct>(is_named: bool, plan: RecordPlan) -> Self {
        let inner = plan.fields[0].blueprint;
        assert!(
            size_of::<T>() == inner.size,
            "the field that is sent must fill a transparent struct"
        );
        let contents = Contents::of(&plan);
        let routines: [Routine; 2] = [packing::pack_record::<T>, packing::unpack_record::<T>];
        Self::new::<T>(Form::Wrapper { is_named, plan }, contents, inner.predicted, routines)
    }

    pub const fn record<T: ClStruct>(plan: RecordPlan) -> Self {
        let mut contents = Contents::of(&plan);
        contents.has_shaped_bytes |= plan.shaped_by(align_of::<T>()).is_some();

        let mut index = 0;
        while index < plan.fields.len() {
            let field = plan.fields[index].blueprint;
            contents.may_be_unreadable |= field.align > align_of::<T>()
                && field.contents.needs_packing
                && field.contents.may_change_when_shared;
            index += 1;
        }

        let predicted = plan.predict(plan.fields.len());
        let routines: [Routine; 2] = match plan.kind {
            RecordKind::Union => [packing::copy_bytes, packing::copy_bytes],
            _ => [packing::pack_record::<T>, packing::unpack_record::<T>],
        };
        Self::new::<T>(Form::Record(TypeId::of::<T>, plan), contents, predicted, routines)
    }

    /// `is_send_and_sync` must be true of the blueprint's type.
    pub const fn shared_if(mut self, is_send_and_sync: bool) -> Self {
        self.contents.is_thread_bound &= !is_send_and_sync;
        self
    }

    /// For `#[cl(convert)]`, which speaks for the types within too.
    pub const fn converted_if(mut self, says_convert: bool) -> Self {
        self.says_convert = says_convert;
        self.contents.has_shaped_bytes &= !says_convert;
        self
    }

    /// `is_copy` must be true of the blueprint's type. No `Copy` type holds a `Cell`.
    pub const fn copied_if(&self, is_copy: bool) -> Self {
        let may_change_when_shared = self.contents.may_change_when_shared && !is_copy;
        Self { contents: Contents { may_change_when_shared, ..self.contents }, ..*self }
    }

    /// For a union's field: whether its bytes are all there is to it.
    pub const fn field_is_plain(&self, index: usize) -> bool {
        let contents = self.field(index).contents;
        !contents.skips && !contents.needs_packing
    }

    /// For `zero_copy`: whether the first `count` fields are where the OpenCL rules put them.
    pub const fn fields_agree(&self, count: usize) -> bool {
        match &self.form {
            Form::Record(_, plan) => plan.predict(count).same_offsets,
            _ => self.predicted.same_offsets,
        }
    }

    /// For `zero_copy`: false if the whole has the wrong size, and this field has too.
    pub const fn field_size_is_harmless(&self, index: usize) -> bool {
        self.size_agrees() || self.field(index).size_agrees()
    }

    /// For `zero_copy`: whether the host has the predicted size, with nothing skipped in it.
    pub const fn size_agrees(&self) -> bool {
        self.size == self.predicted.size && !self.contents.skips
    }

    const fn field(&self, index: usize) -> &Self {
        match &self.form {
            Form::Record(_, plan) | Form::Wrapper { plan, .. } => plan.fields[index].blueprint,
            _ => self,
        }
    }

    /// Writes the default value of every skipped field, without dropping what was there. After a
    /// panic, none is left to drop.
    ///
    /// # Safety
    ///
    /// `place` must be valid for writes of the type that this blueprint is true of.
    pub(crate) unsafe fn fill_skipped(&self, place: *mut u8) {
        struct Written<'a>(&'a Blueprint, *mut u8, usize);

        impl Drop for Written<'_> {
            fn drop(&mut self) {
                let Self(blueprint, place, count) = self;
                blueprint.for_each_skipped(0, &mut |offset, field| {
                    if *count > 0 {
                        *count -= 1;
                        // SAFETY: the first `count` fields were written.
                        unsafe { field.drop_in(place.add(offset)) }
                    }
                });
            }
        }

        let mut written = Written(self, place, 0);
        self.for_each_skipped(0, &mut |offset, field| {
            // SAFETY: the blueprint is true, so each offset leads to that field's struct.
            unsafe { field.write_default_in(place.add(offset)) };
            written.2 += 1;
        });
        std::mem::forget(written);
    }

    /// Visits each skipped field that is not within an enum or a conversion, with its struct's offset.
    pub(super) fn for_each_skipped(&self, base: usize, visit: &mut impl FnMut(usize, &Skipped)) {
        match &self.form {
            _ if !self.contents.skips => {}
            Form::Array(element, len) => {
                (0..*len)
                    .for_each(|index| element.for_each_skipped(base + index * element.size, visit));
            }
            Form::Record(_, plan) | Form::Wrapper { plan, .. } => {
                for field in plan.fields {
                    field.blueprint.for_each_skipped(base + field.host_offset, visit);
                }
                plan.skipped.iter().for_each(|field| visit(base, field));
            }
            _ => {}
        }
    }
}
