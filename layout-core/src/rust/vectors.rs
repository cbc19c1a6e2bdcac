//! `Float3` and the other vector types, which have the device's size and alignment on the host.

use std::ops::{Deref, DerefMut};

use super::ClStruct;
use super::blueprint::Blueprint;
use crate::model::types::Scalar;

macro_rules! vectors {
    ($derive:meta, $scalar:ty, $kind:ident, $c_name:literal: $v2:ident $v3:ident $v4:ident $v8:ident $v16:ident; $a2:tt $a4:tt $a8:tt $a16:tt) => {
        vectors!(@one $derive, $scalar, $kind, $c_name, $v2 2 $a2);
        vectors!(@one $derive, $scalar, $kind, $c_name, $v3 3 $a4);
        vectors!(@one $derive, $scalar, $kind, $c_name, $v4 4 $a4);
        vectors!(@one $derive, $scalar, $kind, $c_name, $v8 8 $a8);
        vectors!(@one $derive, $scalar, $kind, $c_name, $v16 16 $a16);
        vectors!(@pod $v2 $v4 $v8 $v16);
        // SAFETY: any lanes are valid. Its spare lane is padding, which keeps it from being `Pod`.
        unsafe impl bytemuck::AnyBitPattern for $v3 {}
        #[cfg(feature = "mint")]
        vectors!(@mint $scalar: $v2 Vector2, $v2 Point2, $v3 Vector3, $v3 Point3, $v4 Vector4, $v4 Quaternion);
    };
    (@pod $($name:ident)+) => {$(
        // SAFETY: the lanes fill it, and any lanes are valid.
        unsafe impl bytemuck::Pod for $name {}
    )+};
    (@mint $scalar:ty: $($name:ident $mint:ident),+) => {$(
        impl From<mint::$mint<$scalar>> for $name {
            fn from(other: mint::$mint<$scalar>) -> Self {
                Self(other.into())
            }
        }

        impl From<$name> for mint::$mint<$scalar> {
            fn from(vector: $name) -> Self {
                vector.0.into()
            }
        }
    )+};
    (@one $derive:meta, $scalar:ty, $kind:ident, $c_name:literal, $name:ident $lanes:literal $align:tt) => {
        #[doc = concat!("OpenCL's `", $c_name, $lanes, "`: ", $align, " bytes, and aligned to as many.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[$derive]
        #[repr(C, align($align))]
        pub struct $name(pub [$scalar; $lanes]);

        // SAFETY: the lanes lie at the start of a `repr(C)` struct, and the rest is padding.
        #[diagnostic::do_not_recommend]
        unsafe impl ClStruct for $name {
            const BLUEPRINT: &'static Blueprint = &Blueprint::number::<Self>(Scalar::$kind, $lanes);
        }

        // SAFETY: lanes of zero are valid.
        unsafe impl bytemuck::Zeroable for $name {}

        impl From<[$scalar; $lanes]> for $name {
            fn from(lanes: [$scalar; $lanes]) -> Self {
                Self(lanes)
            }
        }

        impl From<$name> for [$scalar; $lanes] {
            fn from(vector: $name) -> Self {
                vector.0
            }
        }

        impl Deref for $name {
            type Target = [$scalar; $lanes];

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }
    };
}

vectors!(derive(Eq, Hash), i8, Char, "char": Char2 Char3 Char4 Char8 Char16; 2 4 8 16);
vectors!(derive(Eq, Hash), u8, UChar, "uchar": Uchar2 Uchar3 Uchar4 Uchar8 Uchar16; 2 4 8 16);
vectors!(derive(Eq, Hash), i16, Short, "short": Short2 Short3 Short4 Short8 Short16; 4 8 16 32);
vectors!(derive(Eq, Hash), u16, UShort, "ushort": Ushort2 Ushort3 Ushort4 Ushort8 Ushort16; 4 8 16 32);
vectors!(derive(Eq, Hash), i32, Int, "int": Int2 Int3 Int4 Int8 Int16; 8 16 32 64);
vectors!(derive(Eq, Hash), u32, UInt, "uint": Uint2 Uint3 Uint4 Uint8 Uint16; 8 16 32 64);
vectors!(derive(Eq, Hash), i64, Long, "long": Long2 Long3 Long4 Long8 Long16; 16 32 64 128);
vectors!(derive(Eq, Hash), u64, ULong, "ulong": Ulong2 Ulong3 Ulong4 Ulong8 Ulong16; 16 32 64 128);
vectors!(derive(), f32, Float, "float": Float2 Float3 Float4 Float8 Float16; 8 16 32 64);
vectors!(derive(), f64, Double, "double": Double2 Double3 Double4 Double8 Double16; 16 32 64 128);
#[cfg(feature = "half")]
vectors!(derive(), half::f16, Half, "half": Half2 Half3 Half4 Half8 Half16; 4 8 16 32);
