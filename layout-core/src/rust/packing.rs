//! Moving values whose bytes no plan can read, because Rust does not define their layout or code
//! has to convert them. They are packed: written out in the layout that the OpenCL rules predict.
//!
//! Each blueprint has the functions for its type. They take the blueprint, which is a constant,
//! so that the compiler folds a whole type into one function as good as a hand-written one.

use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};

use super::ClStruct;
use super::blueprint::{Blueprint, Form};
use super::plans::RecordPlan;
use super::stack::MAX_VALUE_ON_STACK;
use crate::error::Error;
use crate::model::types::Scalar;

/// Why a value cannot be packed or unpacked.
pub struct Fault(Box<FaultDetails>);

struct FaultDetails {
    path: String,
    complaint: String,
    remedy: &'static str,
}

/// The result of packing or unpacking.
pub type Outcome<T = ()> = Result<T, Fault>;

/// From a value to its packed bytes, or back. Neither place need be aligned.
///
/// Packing needs a valid value, and packed bytes that are all zero. Unpacking needs packed bytes
/// that are initialised, and a value's place that is all zero; if it fails or panics, that place
/// holds nothing to drop.
pub(super) type Routine = unsafe fn(&'static Blueprint, *const u8, *mut u8) -> Outcome;

impl Fault {
    #[cold]
    pub(super) fn new(complaint: String, remedy: &'static str) -> Self {
        Self(Box::new(FaultDetails { path: String::new(), complaint, remedy }))
    }

    #[cold]
    pub(super) fn not_a_value(value: i128, type_name: &str) -> Self {
        let remedy = "store only values that the type has, or declare the field as a plain integer";
        Self::new(format!("{value} is not a value of `{type_name}`"), remedy)
    }

    #[cold]
    pub(super) fn in_member(mut self, name: Option<&str>) -> Self {
        name.iter().for_each(|name| self.0.path.insert_str(0, &format!(".{name}")));
        self
    }

    #[cold]
    fn in_element(mut self, index: usize) -> Self {
        self.0.path.insert_str(0, &format!("[{index}]"));
        self
    }

    #[cold]
    pub(super) fn in_record(self, record: usize) -> Error {
        Error::invalid_value(record, &self.0.path, &self.0.complaint).help(self.0.remedy)
    }
}

impl Blueprint {
    /// # Safety
    ///
    /// See [`Routine`]. The blueprint must be true of `F`.
    #[inline(always)]
    pub(super) unsafe fn pack_value<F>(&'static self, value: &F, packed: *mut u8) -> Outcome {
        // SAFETY: a reference leads to a valid value.
        unsafe { (self.pack)(self, std::ptr::from_ref(value).cast(), packed) }
    }

    /// # Safety
    ///
    /// See [`Routine`]. The blueprint must be true of `F`.
    #[inline(always)]
    pub(super) unsafe fn unpack_value<F>(&'static self, packed: *const u8) -> Outcome<F> {
        let mut value = MaybeUninit::<F>::zeroed();
        // SAFETY: the place is all zero, and holds a valid `F` on success.
        unsafe {
            (self.unpack)(self, packed, value.as_mut_ptr().cast())?;
            Ok(value.assume_init())
        }
    }
}

/// Calls `visit` with the value at `place`, which a `repr(packed)` struct may have misaligned.
///
/// # Safety
///
/// `place` must hold a valid `T`, of which `blueprint` is true.
#[inline(always)]
pub(super) unsafe fn with_value<T>(
    blueprint: &Blueprint,
    place: *const u8,
    visit: impl FnOnce(&T) -> Outcome,
) -> Outcome {
    let is_aligned = place.cast::<T>().is_aligned();
    if !is_aligned && blueprint.contents.may_change_when_shared {
        return Err(Fault::new(
            "it is misaligned, so that only a copy can be read, and it is not `Copy`".to_owned(),
            "derive `Copy` for the field's type, or drop `repr(packed)`",
        ));
    }
    if is_aligned && const { size_of::<T>() > MAX_VALUE_ON_STACK } {
        // SAFETY: the value is valid and aligned.
        return visit(unsafe { &*place.cast::<T>() });
    }
    // For a small value there is one call of `visit`, which the compiler then inlines.
    // SAFETY: the value is valid. Nothing changes it or its copy, which is not dropped.
    with_room(|room: *mut T| unsafe {
        if !is_aligned {
            room.cast::<u8>().copy_from_nonoverlapping(place, size_of::<T>());
        }
        visit(&*if is_aligned { place.cast::<T>() } else { room })
    })
}

/// Calls `work` with aligned room for a `T`, which is on the heap if it is large.
#[inline(always)]
pub(super) fn with_room<T, R>(work: impl FnOnce(*mut T) -> R) -> R {
    // A function of its own, so that the frame for a large `T` is never entered.
    #[inline]
    fn on_stack<T, R>(work: impl FnOnce(*mut T) -> R) -> R {
        work(MaybeUninit::<T>::uninit().as_mut_ptr())
    }

    if const { size_of::<T>() <= MAX_VALUE_ON_STACK } {
        on_stack(work)
    } else {
        work(Box::<T>::new_uninit().as_mut_ptr())
    }
}

/// # Safety
///
/// `place` must hold a valid `T`, which is not used again. It may be misaligned.
pub(super) unsafe fn drop_at<T>(place: *mut u8) {
    // SAFETY: the caller gives the value up, so it can be moved.
    with_room(|room: *mut T| unsafe {
        room.cast::<u8>().copy_from_nonoverlapping(place, size_of::<T>());
        room.drop_in_place();
    });
}

/// # Safety
///
/// `place` must hold an integer of that kind.
#[inline(always)]
pub(super) unsafe fn read_integer(scalar: Scalar, place: *const u8) -> i128 {
    // SAFETY: each arm reads the scalar's size.
    unsafe {
        match (scalar.size(), scalar.is_signed()) {
            (1, false) => place.read().into(),
            (1, true) => place.cast::<i8>().read().into(),
            (2, false) => place.cast::<u16>().read_unaligned().into(),
            (2, true) => place.cast::<i16>().read_unaligned().into(),
            (4, false) => place.cast::<u32>().read_unaligned().into(),
            (4, true) => place.cast::<i32>().read_unaligned().into(),
            (_, false) => place.cast::<u64>().read_unaligned().into(),
            (_, true) => place.cast::<i64>().read_unaligned().into(),
        }
    }
}

/// Numbers, plain enums and unions are the same bytes on both sides.
///
/// # Safety
///
/// See [`Routine`], as for all below.
#[inline(always)]
pub(super) unsafe fn copy_bytes(
    blueprint: &'static Blueprint,
    src: *const u8,
    dst: *mut u8,
) -> Outcome {
    let len = match blueprint.form {
        Form::Number(scalar, lanes) => scalar.size() * lanes,
        _ => blueprint.size.min(blueprint.predicted.size),
    };
    // SAFETY: both sides have that many bytes.
    unsafe { std::ptr::copy_nonoverlapping(src, dst, len) };
    Ok(())
}

#[inline(always)]
pub(super) unsafe fn unpack_leaf(
    blueprint: &'static Blueprint,
    packed: *const u8,
    place: *mut u8,
) -> Outcome {
    // SAFETY: the packed bytes are that scalar, and are copied only if they are a valid one.
    unsafe {
        match blueprint.form {
            Form::Number(Scalar::Bool, _) if packed.read() > 1 => {
                return Err(Fault::not_a_value(packed.read().into(), "bool"));
            }
            Form::Enum(ref plan) => {
                let value = read_integer(plan.repr, packed);
                if plan.values.iter().all(|(_, valid)| *valid != value) {
                    return Err(Fault::not_a_value(value, plan.name));
                }
            }
            _ => {}
        }
        copy_bytes(blueprint, packed, place)
    }
}

// The unused parameter gives each array type its own function, as a recursive one is not inlined.
#[inline]
#[expect(clippy::extra_unused_type_parameters)]
pub(super) unsafe fn pack_array<T>(
    blueprint: &'static Blueprint,
    place: *const u8,
    packed: *mut u8,
) -> Outcome {
    let Form::Array(element, len) = blueprint.form else { return Ok(()) };
    for index in 0..len {
        // SAFETY: both sides hold this element.
        unsafe {
            (element.pack)(
                element,
                place.add(index * element.size),
                packed.add(index * element.predicted.size),
            )
        }
        .map_err(|fault| fault.in_element(index))?;
    }
    Ok(())
}

#[inline]
pub(super) unsafe fn unpack_array<T>(
    blueprint: &'static Blueprint,
    packed: *const u8,
    place: *mut u8,
) -> Outcome {
    let Form::Array(element, len) = blueprint.form else { return Ok(()) };
    // SAFETY: part `index` is an element that was built.
    let mut built =
        Built::<T, _>::new(|index| unsafe { (element.drop)(place.add(index * element.size)) });
    for index in 0..len {
        // SAFETY: both sides hold this element.
        unsafe {
            (element.unpack)(
                element,
                packed.add(index * element.predicted.size),
                place.add(index * element.size),
            )
        }
        .map_err(|fault| fault.in_element(index))?;
        built.count += 1;
    }
    built.keep()
}

/// A field of a record, with both of its offsets.
#[derive(Clone, Copy)]
pub(super) struct PlacedField {
    pub name: Option<&'static str>,
    pub host_offset: usize,
    pub packed_offset: usize,
    pub blueprint: &'static Blueprint,
}

impl PlacedField {
    #[inline(always)]
    unsafe fn pack(self, record: *const u8, packed: *mut u8) -> Outcome {
        let Self { name, host_offset, packed_offset, blueprint } = self;
        // SAFETY: the field lies at those offsets.
        unsafe { (blueprint.pack)(blueprint, record.add(host_offset), packed.add(packed_offset)) }
            .map_err(|fault| fault.in_member(name))
    }

    #[inline(always)]
    unsafe fn unpack(self, packed: *const u8, record: *mut u8) -> Outcome {
        let Self { name, host_offset, packed_offset, blueprint } = self;
        // SAFETY: the field lies at those offsets.
        unsafe { (blueprint.unpack)(blueprint, packed.add(packed_offset), record.add(host_offset)) }
            .map_err(|fault| fault.in_member(name))
    }
}

/// Runs `$body` for each field of `$T`. The first ones are constants, which the compiler folds.
macro_rules! for_each_field {
    ($T:ident, $field:ident => $body:block) => {
        for_each_field!($T, $field, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        if const { plan_of::<$T>().fields.len() > 16 } {
            for $field in const { plan_of::<$T>() }.placed_fields().skip(16) $body
        }
    };
    ($T:ident, $field:ident, $body:block, $($index:literal)*) => {
        $(if let Some($field) = const { plan_of::<$T>().placed_field($index) } $body)*
    };
}

const fn plan_of<T: ClStruct>() -> &'static RecordPlan {
    match &T::BLUEPRINT.form {
        Form::Record(_, plan) | Form::Wrapper { plan, .. } => plan,
        _ => panic!("only a record's blueprint has these functions"),
    }
}

#[inline]
pub(super) unsafe fn pack_record<T: ClStruct>(
    _: &'static Blueprint,
    place: *const u8,
    packed: *mut u8,
) -> Outcome {
    for_each_field!(T, field => {
        // SAFETY: both sides hold the record.
        unsafe { field.pack(place, packed) }?;
    });
    Ok(())
}

#[inline]
pub(super) unsafe fn unpack_record<T: ClStruct>(
    _: &'static Blueprint,
    packed: *const u8,
    place: *mut u8,
) -> Outcome {
    let plan = const { plan_of::<T>() };
    // SAFETY: the fields are built in their order, and then the skipped ones.
    let mut built = Built::<T, _>::new(|index| unsafe {
        match plan.fields.get(index) {
            Some(field) => (field.blueprint.drop)(place.add(field.host_offset)),
            None => plan.skipped[index - plan.fields.len()].drop_in(place),
        }
    });
    for_each_field!(T, field => {
        // SAFETY: both sides hold the record.
        unsafe { field.unpack(packed, place) }?;
        built.count += 1;
    });
    for field in plan.skipped {
        // SAFETY: `place` is the record's.
        unsafe { field.write_default_in(place) };
        built.count += 1;
    }
    built.keep()
}

/// Drops the first `count` parts of a value, if an error or a panic leaves it unfinished.
struct Built<T, D: Fn(usize)> {
    drop_part: D,
    count: usize,
    whole: PhantomData<T>,
}

impl<T, D: Fn(usize)> Built<T, D> {
    #[inline(always)]
    fn new(drop_part: D) -> Self {
        Self { drop_part, count: 0, whole: PhantomData }
    }

    #[inline(always)]
    fn keep(self) -> Outcome {
        std::mem::forget(self);
        Ok(())
    }
}

impl<T, D: Fn(usize)> Drop for Built<T, D> {
    #[inline(always)]
    fn drop(&mut self) {
        // As a constant, this lets the compiler keep other values in registers.
        if const { needs_drop::<T>() } {
            (0..self.count).for_each(&self.drop_part);
        }
    }
}
