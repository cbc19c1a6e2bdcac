//! The ways in which a field can be sent, which its attributes choose.

use std::fmt::Display;
use std::marker::PhantomData;

use super::ClStruct;
use super::blueprint::{Blueprint, Contents, Form, Prediction};
use super::number_kinds::MadeOfNumbers;
use super::packing::{Fault, Outcome, with_value};
use crate::model::types::Scalar;

/// One way to send a field of type `Host`.
///
/// # Safety
///
/// The blueprint must be true of `Host`.
pub unsafe trait FieldForm: 'static {
    /// The field's type.
    type Host;
    /// How it is sent.
    const BLUEPRINT: &'static Blueprint;
}

/// A field without attributes.
pub struct Plain<F>(PhantomData<F>);
/// A field with `vector`.
pub struct Vector<F>(PhantomData<F>);
/// A field with `as`, whose bytes are those of `S`.
pub struct Reinterpreted<F, S>(PhantomData<(F, S)>);
/// A field with `into` or `try_from`, which becomes an `S`.
pub struct Converted<F, S>(PhantomData<(F, S)>);
/// The same for a `bool`, which has no `TryFrom` in older releases of Rust.
pub struct ConvertedBool<S>(PhantomData<S>);

// SAFETY: `ClStruct` promises it.
unsafe impl<F: ClStruct> FieldForm for Plain<F> {
    type Host = F;
    const BLUEPRINT: &'static Blueprint = F::BLUEPRINT;
}

// SAFETY: `VectorField` promises it.
unsafe impl<F: VectorField + 'static> FieldForm for Vector<F> {
    type Host = F;
    const BLUEPRINT: &'static Blueprint = F::AS_VECTOR;
}

// SAFETY: any bytes are an `F`, and `S` is nothing but as many bytes.
unsafe impl<F: bytemuck::Pod, S: FieldForm> FieldForm for Reinterpreted<F, S> {
    type Host = F;
    const BLUEPRINT: &'static Blueprint = reinterpreted::<F, S>(TypeOfField(PhantomData));
}

/// Turns a host's value into one that can be sent, and back.
pub(super) trait Conversion: 'static {
    type Host;
    type Sent: FieldForm;
    /// Whether it is a user's code.
    const IS_HOOK: bool;

    fn send(value: &Self::Host) -> Outcome<<Self::Sent as FieldForm>::Host>;
    fn receive(sent: <Self::Sent as FieldForm>::Host) -> Outcome<Self::Host>;
}

impl Blueprint {
    /// The blueprint of `C::Host`.
    pub(super) const fn converted<C: Conversion>() -> Self {
        #[inline(always)]
        unsafe fn pack<C: Conversion>(
            blueprint: &'static Blueprint,
            place: *const u8,
            packed: *mut u8,
        ) -> Outcome {
            // SAFETY: `place` holds a `Host`, and its packed bytes are those of what is sent.
            unsafe {
                with_value(blueprint, place, |value| {
                    C::Sent::BLUEPRINT.pack_value(&C::send(value)?, packed)
                })
            }
        }

        #[inline(always)]
        unsafe fn unpack<C: Conversion>(
            _: &'static Blueprint,
            packed: *const u8,
            place: *mut u8,
        ) -> Outcome {
            // SAFETY: as above.
            unsafe {
                let value = C::receive(C::Sent::BLUEPRINT.unpack_value(packed)?)?;
                place.cast::<C::Host>().write_unaligned(value);
            }
            Ok(())
        }

        let sent = C::Sent::BLUEPRINT;
        let own = Contents {
            needs_packing: true,
            has_hooks: C::IS_HOOK,
            is_thread_bound: C::IS_HOOK,
            may_change_when_shared: C::IS_HOOK,
            ..Contents::PLAIN
        };
        let contents = own.and(sent.contents).made_on_stack(size_of::<C::Host>() + sent.size, 0);
        let predicted = Prediction { same_offsets: false, ..sent.predicted };
        Self::new::<C::Host>(Form::Converted(sent), contents, predicted, [pack::<C>, unpack::<C>])
    }
}

#[cold]
fn refusal<From, To>(cause: impl Display) -> Fault {
    let (from, to) = (std::any::type_name::<From>(), std::any::type_name::<To>());
    Fault::new(
        format!("converting `{from}` to `{to}` has failed: {cause}"),
        "store only values that both types have, or name a wider type in `#[cl(into = ..)]`",
    )
}

impl<F, S> Conversion for Converted<F, S>
where
    F: Clone + TryInto<S::Host, Error: Display> + 'static,
    S: FieldForm<Host: TryInto<F, Error: Display>>,
{
    type Host = F;
    type Sent = S;
    const IS_HOOK: bool = true;

    #[inline(always)]
    fn send(value: &F) -> Outcome<S::Host> {
        value.clone().try_into().map_err(refusal::<F, S::Host>)
    }

    #[inline(always)]
    fn receive(sent: S::Host) -> Outcome<F> {
        sent.try_into().map_err(refusal::<S::Host, F>)
    }
}

// SAFETY: a converted blueprint touches its value only as that type.
unsafe impl<F, S> FieldForm for Converted<F, S>
where
    F: Clone + TryInto<S::Host, Error: Display> + 'static,
    S: FieldForm<Host: TryInto<F, Error: Display>>,
{
    type Host = F;
    const BLUEPRINT: &'static Blueprint = &Blueprint::converted::<Self>();
}

impl<S: FieldForm<Host: From<bool> + PartialEq + Display>> Conversion for ConvertedBool<S> {
    type Host = bool;
    type Sent = S;
    const IS_HOOK: bool = true;

    #[inline(always)]
    fn send(value: &bool) -> Outcome<S::Host> {
        Ok((*value).into())
    }

    #[inline(always)]
    fn receive(sent: S::Host) -> Outcome<bool> {
        let refusal = || {
            Fault::new(
                format!("{sent} is not a value of `bool`"),
                "store 0 or 1, or declare the field as an integer",
            )
        };
        [false, true].into_iter().find(|value| sent == (*value).into()).ok_or_else(refusal)
    }
}

// SAFETY: as for `Converted`.
unsafe impl<S: FieldForm<Host: From<bool> + PartialEq + Display>> FieldForm for ConvertedBool<S> {
    type Host = bool;
    const BLUEPRINT: &'static Blueprint = &Blueprint::converted::<Self>();
}

/// Stands for the type that rustc gave a field. The derive's tokens may say otherwise: a later
/// attribute macro can change the field, and a macro in its type can expand differently each time.
pub struct TypeOfField<F>(PhantomData<F>);

/// Compiles only if the struct's field has the type `F`.
pub const fn struct_field<T, F>(_: fn(&T) -> *const F) -> TypeOfField<F> {
    TypeOfField(PhantomData)
}

/// Compiles only if the union's field has the type `F`.
pub const fn union_field<T, F>(_: fn(F) -> T) -> TypeOfField<F> {
    TypeOfField(PhantomData)
}

/// The blueprint of a field without attributes.
pub const fn plain<F: ClStruct>(_: TypeOfField<F>) -> &'static Blueprint {
    F::BLUEPRINT
}

/// The blueprint of a field with just `#[cl(vector)]`.
pub const fn vector<F: VectorField>(_: TypeOfField<F>) -> &'static Blueprint {
    F::AS_VECTOR
}

/// The blueprint of a field with `#[cl(as = ..)]`. As a function, it has errors point at the field.
pub const fn reinterpreted<F: bytemuck::Pod, S: FieldForm>(
    _: TypeOfField<F>,
) -> &'static Blueprint {
    let Blueprint { size, contents, .. } = *S::BLUEPRINT;
    assert!(size_of::<F>() == size, "the type in `#[cl(as = ..)]` must have the size of the field");
    assert!(!contents.skips, "the type in `#[cl(as = ..)]` must not skip fields");
    assert!(
        !contents.needs_packing,
        "the type in `#[cl(as = ..)]` must have defined bytes; to convert, use `#[cl(into = ..)]`"
    );
    S::BLUEPRINT
}

/// The blueprint of a field that is converted.
pub const fn converted<M: FieldForm>(
    _: TypeOfField<M::Host>,
    IsCopy(is_copy, _): IsCopy<M::Host>,
) -> &'static Blueprint {
    if is_copy { const { &M::BLUEPRINT.copied_if(true) } } else { M::BLUEPRINT }
}

/// Compiles only if any bytes are a value of a field with `#[cl(padding)]`, as a copy treats it as
/// padding, and may fill it with zeros.
pub const fn padding<F: bytemuck::Pod>(_: TypeOfField<F>) {}

/// A generic argument that stays on the host, without its module paths.
pub fn short_type_name<T: ?Sized>() -> String {
    let paths =
        std::any::type_name::<T>().split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    let names: Vec<&str> =
        paths.filter_map(|path| path.rsplit(':').next()).filter(|name| !name.is_empty()).collect();
    names.join("_")
}

/// Tells which traits `T` is known to have. Where it lacks one, rustc takes the constant of that
/// name from [`LacksTrait`], which must be in scope.
pub struct Traits<T>(PhantomData<T>);

/// Whether `T` is known to be `Copy`.
pub struct IsCopy<T>(bool, PhantomData<T>);

#[allow(missing_docs)]
impl<T: Send + Sync> Traits<T> {
    pub const IS_SEND_AND_SYNC: bool = true;
}

#[allow(missing_docs)]
impl<T: Copy> Traits<T> {
    pub const IS_COPY: IsCopy<T> = IsCopy(true, PhantomData);
}

#[allow(missing_docs)]
impl<T: MadeOfNumbers> Traits<T> {
    pub const SCALAR: Option<Scalar> = T::SCALAR;
}

/// See [`Traits`].
#[allow(missing_docs)]
pub trait LacksTrait<T> {
    const IS_SEND_AND_SYNC: bool = false;
    const IS_COPY: IsCopy<T> = IsCopy(false, PhantomData);
    const SCALAR: Option<Scalar> = None;
}

impl<T> LacksTrait<T> for Traits<T> {}

impl<T> IsCopy<T> {
    #[allow(missing_docs)]
    pub const fn get(self) -> bool {
        self.0
    }
}

/// An array that `#[cl(vector)]` sends as a vector, or as an array of vectors.
///
/// # Safety
///
/// The blueprint must be true of `Self`, as for [`ClStruct`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an OpenCL vector",
    label = "not an array of 2, 3, 4, 8 or 16 numbers",
    note = "drop `#[cl(vector)]` to send an array; for a maths library's type, write `#[cl(vector, as = [f32; 3])]`"
)]
pub unsafe trait VectorField {
    /// The blueprint in which the innermost array is a vector.
    const AS_VECTOR: &'static Blueprint;
}
