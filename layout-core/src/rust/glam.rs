//! glam's vectors, quaternions and matrices.

use super::ClStruct;
use super::blueprint::Blueprint;
use super::fields::VectorField;
use crate::model::types::Scalar;

macro_rules! implement {
    ($name:ident, $blueprint:expr) => {
        // SAFETY: glam's types hold their lanes or columns in order, from their start. A spare
        // lane is left to copies as padding, which they initialise on the way back.
        #[diagnostic::do_not_recommend]
        unsafe impl ClStruct for glam::$name {
            const BLUEPRINT: &'static Blueprint = &$blueprint;
        }

        // SAFETY: as above.
        #[diagnostic::do_not_recommend]
        unsafe impl VectorField for glam::$name {
            const AS_VECTOR: &'static Blueprint = Self::BLUEPRINT;
        }
    };
}

macro_rules! vectors {
    ($($scalar:ident: $($name:ident $lanes:literal)+;)+) => {
        $($(implement!($name, Blueprint::number::<Self>(Scalar::$scalar, $lanes));)+)+
    };
}

macro_rules! matrices {
    ($($name:ident: $count:literal $column:ident),+) => {
        $(implement!($name, Blueprint::array::<Self>(glam::$column::BLUEPRINT, $count));)+
    };
}

vectors! {
    Float: Vec2 2 Vec3 3 Vec3A 3 Vec4 4 Quat 4;
    Double: DVec2 2 DVec3 3 DVec4 4 DQuat 4;
    Char: I8Vec2 2 I8Vec3 3 I8Vec4 4;
    UChar: U8Vec2 2 U8Vec3 3 U8Vec4 4;
    Short: I16Vec2 2 I16Vec3 3 I16Vec4 4;
    UShort: U16Vec2 2 U16Vec3 3 U16Vec4 4;
    Int: IVec2 2 IVec3 3 IVec4 4;
    UInt: UVec2 2 UVec3 3 UVec4 4;
    Long: I64Vec2 2 I64Vec3 3 I64Vec4 4;
    ULong: U64Vec2 2 U64Vec3 3 U64Vec4 4;
}

matrices!(Mat2: 2 Vec2, Mat3: 3 Vec3, Mat3A: 3 Vec3A, Mat4: 4 Vec4, DMat2: 2 DVec2, DMat3: 3 DVec3, DMat4: 4 DVec4);
