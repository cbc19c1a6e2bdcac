//! Packing enums whose layout Rust does not define: those with data or without a `repr`, and `Option`.
//! The derive writes two `match`es in safe code, and the offsets come from here.

use std::any::TypeId;
use std::marker::PhantomData;

use super::ClStruct;
use super::blueprint::{Blueprint, Contents, Form};
use super::fields::FieldForm;
use super::packing::{Fault, Outcome, PlacedField, read_integer, with_value};
use super::plans::{EnumPlan, after_tag};
use crate::model::types::Scalar;

/// An enum that packs and unpacks itself.
#[allow(missing_docs)]
pub trait Variants: Sized + 'static {
    const PLAN: &'static EnumPlan;

    fn pack(&self, output: Output<'_, Self>) -> Outcome;
    fn unpack(input: Input<'_, Self>) -> Outcome<Self>;
}

/// The packed bytes of one `T`, to write. `V` numbers a variant, and `F` one of its sent fields.
pub struct Output<'a, T>(*mut u8, PhantomData<&'a mut T>);

/// The packed bytes of one `T`, to read.
pub struct Input<'a, T>(*const u8, PhantomData<&'a T>);

/// A field's offset in the whole enum. `M` must fit there, whatever the derive was shown.
const fn locate<T: Variants, M: FieldForm>(variant: usize, index: usize) -> PlacedField {
    let Some(field) = T::PLAN.variants[variant].record.placed_field(index) else {
        panic!("no such field")
    };
    let (given, planned) = (M::BLUEPRINT, field.blueprint);
    assert!(
        given.predicted.size == planned.predicted.size
            && given.contents.has_unions == planned.contents.has_unions
    );
    assert!(given.contents.is_thread_bound == planned.contents.is_thread_bound);
    assert!(given.contents.may_change_when_shared == planned.contents.may_change_when_shared);
    PlacedField { packed_offset: T::PLAN.predict().1 + field.packed_offset, ..field }
}

#[cold]
fn in_field<T: Variants>(fault: Fault, variant: usize, field: PlacedField) -> Fault {
    fault.in_member(field.name).in_member(Some(T::PLAN.variants[variant].record.name.0))
}

impl<T: Variants> Output<'_, T> {
    /// Writes the variant's tag.
    #[inline(always)]
    pub fn tag<const V: usize>(&self) {
        let bytes = const { T::PLAN.variants[V].value }.to_le_bytes();
        // SAFETY: the packed bytes start with the tag.
        unsafe {
            std::ptr::copy_nonoverlapping(bytes.as_ptr(), self.0, const { T::PLAN.tag.size() })
        };
    }

    /// Writes one field.
    #[inline(always)]
    pub fn field<M: FieldForm, const V: usize, const F: usize>(&self, value: &M::Host) -> Outcome {
        let field = const { locate::<T, M>(V, F) };
        // SAFETY: the field lies within the packed bytes, and has the size that `M` packs to.
        unsafe { M::BLUEPRINT.pack_value(value, self.0.add(field.packed_offset)) }
            .map_err(|fault| in_field::<T>(fault, V, field))
    }
}

impl<T: Variants> Input<'_, T> {
    #[inline(always)]
    fn tag(&self) -> i128 {
        // SAFETY: the packed bytes start with the tag.
        unsafe { read_integer(const { T::PLAN.tag }, self.0) }
    }

    /// Whether the tag is that variant's.
    #[inline(always)]
    pub fn is<const V: usize>(&self) -> bool {
        self.tag() == const { T::PLAN.variants[V].value }
    }

    /// Reads one field.
    #[inline(always)]
    pub fn field<M: FieldForm, const V: usize, const F: usize>(&self) -> Outcome<M::Host> {
        let field = const { locate::<T, M>(V, F) };
        // SAFETY: the field lies within the packed bytes, and has the size that `M` packs to.
        unsafe { M::BLUEPRINT.unpack_value(self.0.add(field.packed_offset)) }
            .map_err(|fault| in_field::<T>(fault, V, field))
    }

    /// For a tag that is no variant's.
    #[cold]
    pub fn invalid_tag(self) -> Fault {
        let has_data = T::PLAN.variants.iter().any(|variant| !variant.record.fields.is_empty());
        Fault::not_a_value(self.tag(), T::PLAN.name.0).in_member(has_data.then_some("tag"))
    }
}

#[doc(hidden)]
impl Blueprint {
    pub const fn variants<T: Variants>() -> Self {
        #[inline(always)]
        unsafe fn pack<T: Variants>(
            blueprint: &'static Blueprint,
            place: *const u8,
            packed: *mut u8,
        ) -> Outcome {
            // SAFETY: `place` holds a `T`.
            unsafe {
                with_value(blueprint, place, |value: &T| value.pack(Output(packed, PhantomData)))
            }
        }

        #[inline(always)]
        unsafe fn unpack<T: Variants>(
            _: &'static Blueprint,
            packed: *const u8,
            place: *mut u8,
        ) -> Outcome {
            let value = T::unpack(Input(packed, PhantomData))?;
            // SAFETY: `place` has room for a `T`.
            unsafe { place.cast::<T>().write_unaligned(value) };
            Ok(())
        }

        let plan = T::PLAN;
        let own = if plan.skips { Contents::SKIPPED } else { Contents::PLAIN };
        let mut contents = Contents { needs_packing: true, ..own };
        let mut index = 0;
        while index < plan.variants.len() {
            let variant = &plan.variants[index];
            assert!(
                variant.value >= 0 || plan.tag.is_signed(),
                "a negative discriminant needs a `repr` such as `i32`"
            );
            contents = contents.and(Contents::of(&variant.record));
            index += 1;
        }
        Self::new::<T>(
            Form::Variants(TypeId::of::<T>, plan),
            contents.made_on_stack(size_of::<T>(), plan.variants.len()),
            plan.predict().0,
            [pack::<T>, unpack::<T>],
        )
    }
}

const fn value_offset<T: ClStruct>() -> usize {
    after_tag(Scalar::Bool, T::BLUEPRINT.predicted.size, T::BLUEPRINT.predicted.align).1
}

#[inline(always)]
unsafe fn pack_option<T: ClStruct>(
    blueprint: &'static Blueprint,
    place: *const u8,
    packed: *mut u8,
) -> Outcome {
    // SAFETY: `place` holds an option, and its packed bytes are `is_some` and the value.
    unsafe {
        with_value(blueprint, place, |option: &Option<T>| {
            let Some(value) = option else { return Ok(()) };
            packed.write(1);
            let outcome = T::BLUEPRINT.pack_value(value, packed.add(const { value_offset::<T>() }));
            outcome.map_err(|fault| fault.in_member(Some("value")))
        })
    }
}

#[inline(always)]
unsafe fn unpack_option<T: ClStruct>(
    _: &'static Blueprint,
    packed: *const u8,
    place: *mut u8,
) -> Outcome {
    // SAFETY: as in `pack_option`.
    unsafe {
        let option = match packed.read() {
            0 => None,
            1 => {
                let value = T::BLUEPRINT.unpack_value(packed.add(const { value_offset::<T>() }));
                Some(value.map_err(|fault| fault.in_member(Some("value")))?)
            }
            other => {
                return Err(Fault::not_a_value(other.into(), "bool").in_member(Some("is_some")));
            }
        };
        place.cast::<Option<T>>().write_unaligned(option);
    }
    Ok(())
}

// SAFETY: its routines touch the value only as an `Option<T>`.
#[diagnostic::do_not_recommend]
unsafe impl<T: ClStruct> ClStruct for Option<T> {
    const BLUEPRINT: &'static Blueprint = &{
        let value = T::BLUEPRINT;
        let contents =
            Contents { needs_packing: true, ..value.contents }.made_on_stack(size_of::<Self>(), 0);
        let (predicted, _) = after_tag(Scalar::Bool, value.predicted.size, value.predicted.align);
        Blueprint::new::<Self>(
            Form::Optional(value),
            contents,
            predicted,
            [pack_option::<T>, unpack_option::<T>],
        )
        .bound_only_by(value.contents)
    };
}
