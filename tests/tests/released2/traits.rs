//! The traits, variants and features that a program may rely on. Most of this is held by compiling.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::{AnyBitPattern, Pod};
use cl_layout::clang::{Declarations, Declared, Dialect, LibClang, Pairs};
use cl_layout::copy::Path;
use cl_layout::emit::{self, Constant, Padding};
use cl_layout::layout::map::{BestOrder, Hole, Map, Stretch};
use cl_layout::layout::{Location, Member, Rules, Selection, Shape};
use cl_layout::registry::{AddressSpace, DataModel, NameSet, Parameter, Qualifiers};
use cl_layout::report::{Finding, FindingKind, Format, Part, Row, Space, SpaceOutcome, TypeReport};
use cl_layout::types::{ByteOrder, Enum, Field, Kind, Number, Record, RecordKind, Scalar, Variant};
use cl_layout::*;

use crate::json;

/// Compiles only if each type has the traits.
macro_rules! have {
    ([$($traits:tt)+] $($ty:ty),+ $(,)?) => {{
        fn holds<T: $($traits)+>() {}
        $(holds::<$ty>();)+
    }};
}

const _: fn() = || {
    have!([Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Debug]
        Stream, Event, Pinned<f32>, Pending<Vec<f32>>, Pending<Pinned<f32>>, Local<f32>,
        Unchecked<f32>, Strided<f32>, InOrder<f32>, ByReference, Records, Rules,
    );
    have!([Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Debug + Clone]
        Stream, Event, Null, Raw, Placement, DeviceLimits, KernelLimits, CheckOptions, Compare,
        emit::Options, Constant, Padding, Dialect, Declarations, Declared, Pairs, Map, Stretch, Hole,
        BestOrder, Location, Member, Selection, Shape, Variant, Enum, Field, Record, Kind, Format,
        TypeReport, Finding, Part, Row, SpaceOutcome, Parameter, Route, Path, describe::Description,
    );
    have!([Clone + Debug + Unpin] LibClang);
    have!([Copy] Null, Placement);
    have!([Copy + Eq]
        DeviceLimits, KernelLimits, TransferOptions, Compare, Format, Padding, DeviceKind, DataModel,
        NameSet, Qualifiers,
    );
    have!([Copy + Eq + Hash]
        ErrorKind, FindingKind, Space, RecordKind, Scalar, Number, ByteOrder, AddressSpace,
    );
    have!([Eq] Constant, Dialect, Location, Variant, Grid, Report, TypeReport, Finding, Part, Row);
    have!([Eq] SpaceOutcome, Parameter, Route, Path);
    have!([Eq + Hash] Type, Kind, Enum, Field, Record);
    have!([Ord] Space);
    have!([Default] CheckOptions, emit::Options, TransferOptions, Padding, Registry, Qualifiers);
    have!([Display] Location, Report, TypeReport, Finding, Space, Layout, Type, Number, Route, Path);
    have!([Display] DeviceInfo, DeviceKind);
    have!([AsRef<[f32]> + AsMut<[f32]> + std::ops::DerefMut<Target = [f32]>] Pinned<f32>);
    have!([HostMemory<f32>] Vec<f32>, Pinned<f32>);
    have!([HostMemory<Records>] Vec<u8>, Pinned<u8>);
    have!([Argument] Null, Raw, Option<&Buffer<f32>>, InOrder<f32>, Option<f32>, (f32, u8));
    have!([Argument<ByReference>] &f32);
    have!([Pod + Default + Ord + Hash] SizeT, PtrdiffT, IntptrT, UintptrT);
    have!([ClStruct + Pod + Default + PartialEq]
        Char2, Char4, Char8, Char16, Uchar2, Uchar4, Uchar8, Uchar16, Short2, Short4, Short8, Short16,
        Ushort2, Ushort4, Ushort8, Ushort16, Int2, Int4, Int8, Int16, Uint2, Uint4, Uint8, Uint16,
        Long2, Long4, Long8, Long16, Ulong2, Ulong4, Ulong8, Ulong16, Half2, Half4, Half8, Half16,
        Float2, Float4, Float8, Float16, Double2, Double4, Double8, Double16,
    );
    have!([ClStruct + AnyBitPattern + Default + PartialEq]
        Char3, Uchar3, Short3, Ushort3, Int3, Uint3, Long3, Ulong3, Half3, Float3, Double3,
    );
    have!([Eq + Hash] Char2, Uchar3, Short4, Ushort8, Int16, Uint2, Long3, Ulong4);
    have!([From<Float2> + Into<Float2>] mint::Vector2<f32>, mint::Point2<f32>);
    have!([From<Int3> + Into<Int3>] mint::Vector3<i32>, mint::Point3<i32>);
    have!([From<Double4> + Into<Double4>] mint::Vector4<f64>, mint::Quaternion<f64>);

    use glam::*;
    have!([ClStruct]
        Vec2, Vec3, Vec3A, Vec4, Quat, DVec2, DVec3, DVec4, DQuat, I8Vec2, I8Vec3, I8Vec4, U8Vec2,
        U8Vec3, U8Vec4, I16Vec2, I16Vec3, I16Vec4, U16Vec2, U16Vec3, U16Vec4, IVec2, IVec3, IVec4,
        UVec2, UVec3, UVec4, I64Vec2, I64Vec3, I64Vec4, U64Vec2, U64Vec3, U64Vec4, Mat2, Mat3, Mat3A,
        Mat4, DMat2, DMat3, DMat4,
    );
    have!([ClStruct]
        mint::RowMatrix2<f32>, mint::RowMatrix2x3<f32>, mint::RowMatrix2x4<f32>,
        mint::RowMatrix3x2<f32>, mint::RowMatrix3<f32>, mint::RowMatrix3x4<f32>,
        mint::RowMatrix4x2<f32>, mint::RowMatrix4x3<f32>, mint::RowMatrix4<f32>,
        mint::ColumnMatrix2<f32>, mint::ColumnMatrix2x3<f32>, mint::ColumnMatrix2x4<f32>,
        mint::ColumnMatrix3x2<f32>, mint::ColumnMatrix3<f32>, mint::ColumnMatrix3x4<f32>,
        mint::ColumnMatrix4x2<f32>, mint::ColumnMatrix4x3<f32>, mint::ColumnMatrix4<f32>,
    );

    use std::num::NonZero;
    have!([ClStruct]
        NonZero<i8>, NonZero<u8>, NonZero<i16>, NonZero<u16>, NonZero<i32>, NonZero<u32>,
        NonZero<i64>, NonZero<u64>, (u8,), (u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8),
    );

    let _ = [DataModel::Lp64, DataModel::Llp64, DataModel::Ilp32];
    let _ = (NameSet::OpenCl, ByteOrder::Big, Shape::Opaque);
    let _ = [AddressSpace::Constant, AddressSpace::Local, AddressSpace::Private];
    let _ = [
        ErrorKind::Type,
        ErrorKind::Name,
        ErrorKind::Description,
        ErrorKind::Conversion,
        ErrorKind::InvalidValue,
        ErrorKind::Shape,
        ErrorKind::NoDevice,
        ErrorKind::Unsupported,
        ErrorKind::Build,
        ErrorKind::Argument,
        ErrorKind::Driver,
        ErrorKind::Io,
    ];
};

#[test]
fn variants_keep_their_names_in_json() {
    use FindingKind as K;
    let kinds = [
        (K::Missing, "missing"),
        (K::Offset, "offset"),
        (K::Size, "size"),
        (K::Kind, "kind"),
        (K::Extents, "extents"),
        (K::Constant, "constant"),
        (K::Data, "data"),
        (K::Unsupported, "unsupported"),
        (K::Driver, "driver"),
        (K::Extra, "extra"),
        (K::NotCompared, "not_compared"),
        (K::Source, "source"),
        (K::Name, "name"),
        (K::Unused, "unused"),
        (K::Input, "input"),
    ];
    for (kind, name) in kinds {
        assert_eq!(serde_json::to_value(kind).unwrap(), name);
        assert_eq!(serde_json::from_value::<K>(name.into()).unwrap(), kind);
    }
    let spaces = [Space::Global, Space::Constant, Space::Local, Space::Private, Space::Value];
    let names = json(r#"["global", "constant", "local", "private", "value"]"#);
    assert_eq!(serde_json::to_value(spaces).unwrap(), names);
    assert_eq!(serde_json::from_value::<[Space; 5]>(names).unwrap(), spaces);

    let ways = [Compare::Names, Compare::Bytes];
    let names = json(r#"["Names", "Bytes"]"#);
    assert_eq!(serde_json::to_value(ways).unwrap(), names);
    assert_eq!(serde_json::from_value::<[Compare; 2]>(names).unwrap(), ways);
}

#[test]
fn scalars_keep_their_sizes() {
    use Scalar as S;
    let signed = [S::Char, S::Short, S::Int, S::Long];
    let unsigned = [S::UChar, S::UShort, S::UInt, S::ULong];
    assert_eq!([signed.map(S::size), unsigned.map(S::size)], [[1, 2, 4, 8]; 2]);
    assert_eq!([S::Bool, S::Half, S::Float, S::Double].map(S::size), [1, 2, 4, 8]);
    assert_eq!([S::SizeT, S::PtrdiffT, S::IntptrT, S::UintptrT].map(S::size), [8; 4]);
    assert!(S::LongDouble.is_float());
}

#[test]
fn features_keep_their_names() {
    let manifest = include_str!("../../../layout-core/Cargo.toml");
    for name in "opencl clang files glam half mint ndarray npy num-complex python".split(' ') {
        assert!(manifest.contains(&format!("\n{name} = [")), "the feature `{name}` is gone");
    }
}
