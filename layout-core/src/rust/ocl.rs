//! The vectors of the `ocl` crate. They have a device's sizes, but are aligned as one lane is.

use super::ClStruct;
use super::blueprint::Blueprint;
use super::fields::VectorField;
use crate::model::types::Scalar;

macro_rules! vectors {
    ($($scalar:ident: $($name:ident $lanes:literal)+;)+) => {$($(
        // SAFETY: its one field is an array of lanes, which the assertion shows to fill it. A spare
        // lane is left to copies as padding, which they initialise on the way back.
        #[diagnostic::do_not_recommend]
        unsafe impl ClStruct for ocl_core_vector::$name {
            const BLUEPRINT: &'static Blueprint = {
                assert!(size_of::<Self>() == Scalar::$scalar.size() * usize::next_power_of_two($lanes));
                &Blueprint::number::<Self>(Scalar::$scalar, $lanes)
            };
        }

        // SAFETY: as above.
        #[diagnostic::do_not_recommend]
        unsafe impl VectorField for ocl_core_vector::$name {
            const AS_VECTOR: &'static Blueprint = Self::BLUEPRINT;
        }
    )+)+};
}

// `Uint8` is left out: that crate makes it of eight `i8`, so it is no `uint8`.
vectors! {
    Char: Char 1 Char2 2 Char3 3 Char4 4 Char8 8 Char16 16;
    UChar: Uchar 1 Uchar2 2 Uchar3 3 Uchar4 4 Uchar8 8 Uchar16 16;
    Short: Short 1 Short2 2 Short3 3 Short4 4 Short8 8 Short16 16;
    UShort: Ushort 1 Ushort2 2 Ushort3 3 Ushort4 4 Ushort8 8 Ushort16 16;
    Int: Int 1 Int2 2 Int3 3 Int4 4 Int8 8 Int16 16;
    UInt: Uint 1 Uint2 2 Uint3 3 Uint4 4 Uint16 16;
    Long: Long 1 Long2 2 Long3 3 Long4 4 Long8 8 Long16 16;
    ULong: Ulong 1 Ulong2 2 Ulong3 3 Ulong4 4 Ulong8 8 Ulong16 16;
    Float: Float 1 Float2 2 Float3 3 Float4 4 Float8 8 Float16 16;
    Double: Double 1 Double2 2 Double3 3 Double4 4 Double8 8 Double16 16;
}
