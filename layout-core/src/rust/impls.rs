//! [`ClStruct`] for Rust's own types, and for those of optional dependencies.

use std::num::{NonZero, Saturating, Wrapping};

use super::ClStruct;
use super::blueprint::Blueprint;
use super::fields::{Conversion, Plain, VectorField};
use super::packing::{Fault, Outcome};
use crate::model::types::Scalar;

macro_rules! scalars {
    ($($rust:ty => $scalar:ident),*) => {$(
        // SAFETY: the Rust type has the scalar's size and exactly its valid values.
        #[diagnostic::do_not_recommend]
        unsafe impl ClStruct for $rust {
            const BLUEPRINT: &'static Blueprint = &Blueprint::number::<Self>(Scalar::$scalar, 1);
        }
    )*};
}

macro_rules! lanes {
    ($($rust:ty => $scalar:ident),*) => {$(
        scalars!($rust => $scalar);
        lanes!(@vectors $rust, $scalar, 2 3 4 8 16);
    )*};
    (@vectors $rust:ty, $scalar:ident, $($lanes:literal)*) => {$(
        // SAFETY: an array holds its elements one after another, as a vector does its lanes.
        #[diagnostic::do_not_recommend]
        unsafe impl VectorField for [$rust; $lanes] {
            const AS_VECTOR: &'static Blueprint = &Blueprint::number::<Self>(Scalar::$scalar, $lanes);
        }
    )*};
}

macro_rules! pointer_sized {
    ($($name:ident($integer:ty) = $c_name:literal),*) => {$(
        #[doc = concat!("A `", $c_name, "` member: 64 bits on the host, and the width of an address on the device.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub $integer);
        scalars!($name => $name);

        // SAFETY: it is a transparent integer.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl bytemuck::Pod for $name {}
    )*};
}

scalars!(bool => Bool);
#[cfg(target_pointer_width = "64")]
scalars!(usize => SizeT, isize => PtrdiffT);
lanes!(i8 => Char, u8 => UChar, i16 => Short, u16 => UShort, i32 => Int, u32 => UInt);
lanes!(i64 => Long, u64 => ULong, f32 => Float, f64 => Double);
#[cfg(feature = "half")]
lanes!(half::f16 => Half);
pointer_sized!(SizeT(u64) = "size_t", PtrdiffT(i64) = "ptrdiff_t");
pointer_sized!(IntptrT(i64) = "intptr_t", UintptrT(u64) = "uintptr_t");

// SAFETY: an array is its elements one after another, and nothing else.
#[diagnostic::do_not_recommend]
unsafe impl<T: ClStruct, const N: usize> ClStruct for [T; N] {
    const BLUEPRINT: &'static Blueprint = &Blueprint::array::<Self>(T::BLUEPRINT, N);
}

// SAFETY: as for `ClStruct`.
#[diagnostic::do_not_recommend]
unsafe impl<V: VectorField, const N: usize> VectorField for [V; N] {
    const AS_VECTOR: &'static Blueprint = &Blueprint::array::<Self>(V::AS_VECTOR, N);
}

macro_rules! non_zero {
    ($($integer:ty),*) => {$(
        impl Conversion for NonZero<$integer> {
            type Host = Self;
            type Sent = Plain<$integer>;
            const IS_HOOK: bool = false;

            #[inline]
            fn send(value: &Self) -> Outcome<$integer> {
                Ok(value.get())
            }

            #[inline]
            fn receive(sent: $integer) -> Outcome<Self> {
                Self::new(sent).ok_or_else(|| Fault::not_a_value(0, concat!("NonZero<", stringify!($integer), ">")))
            }
        }

        // SAFETY: a converted blueprint touches its value only as that type.
        #[diagnostic::do_not_recommend]
        unsafe impl ClStruct for NonZero<$integer> {
            const BLUEPRINT: &'static Blueprint = &Blueprint::converted::<Self>();
        }
    )*};
}

non_zero!(i8, u8, i16, u16, i32, u32, i64, u64);

// SAFETY: it is a transparent `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: ClStruct> ClStruct for Wrapping<T> {
    const BLUEPRINT: &'static Blueprint = T::BLUEPRINT;
}

// SAFETY: it is a transparent `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: ClStruct> ClStruct for Saturating<T> {
    const BLUEPRINT: &'static Blueprint = T::BLUEPRINT;
}

#[cfg(feature = "num-complex")]
mod complex {
    use super::{Blueprint, ClStruct, Scalar};

    // SAFETY: `Complex` is `repr(C)`, with `re` before `im`.
    #[diagnostic::do_not_recommend]
    unsafe impl ClStruct for num_complex::Complex<f32> {
        const BLUEPRINT: &'static Blueprint = &Blueprint::complex::<Self>(Scalar::Float);
    }

    // SAFETY: as above.
    #[diagnostic::do_not_recommend]
    unsafe impl ClStruct for num_complex::Complex<f64> {
        const BLUEPRINT: &'static Blueprint = &Blueprint::complex::<Self>(Scalar::Double);
    }
}

#[cfg(feature = "mint")]
mod maths {
    use super::{Blueprint, ClStruct, VectorField};

    macro_rules! like_arrays {
        ($($array:ty: $($name:ident)+;)*) => {$($(
            // SAFETY: mint's types are `repr(C)` structs of these numbers, in this order.
            #[diagnostic::do_not_recommend]
            unsafe impl<T: 'static> ClStruct for mint::$name<T>
            where
                $array: VectorField,
            {
                const BLUEPRINT: &'static Blueprint = <$array>::AS_VECTOR;
            }

            // SAFETY: as above.
            #[diagnostic::do_not_recommend]
            unsafe impl<T> VectorField for mint::$name<T>
            where
                $array: VectorField,
            {
                const AS_VECTOR: &'static Blueprint = <$array>::AS_VECTOR;
            }
        )+)*};
    }

    like_arrays! {
        [T; 2]: Vector2 Point2;
        [T; 3]: Vector3 Point3;
        [T; 4]: Vector4 Quaternion;
        [[T; 2]; 2]: RowMatrix2 ColumnMatrix2;
        [[T; 3]; 2]: RowMatrix2x3 ColumnMatrix3x2;
        [[T; 4]; 2]: RowMatrix2x4 ColumnMatrix4x2;
        [[T; 2]; 3]: RowMatrix3x2 ColumnMatrix2x3;
        [[T; 3]; 3]: RowMatrix3 ColumnMatrix3;
        [[T; 4]; 3]: RowMatrix3x4 ColumnMatrix4x3;
        [[T; 2]; 4]: RowMatrix4x2 ColumnMatrix2x4;
        [[T; 3]; 4]: RowMatrix4x3 ColumnMatrix3x4;
        [[T; 4]; 4]: RowMatrix4 ColumnMatrix4;
    }
}
