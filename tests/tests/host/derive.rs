//! What the derive declares. The device tests hold these declarations against real compilers.

use std::marker::PhantomData;

use cl_layout::{
    ClStruct, ErrorKind, Float3, Float4, Layout, Long16, Registry, Uchar3, declaration, type_of,
};
use cl_layout_tests::refused;
use cl_layout_tests::zoo::Body;

/// The declaration on one line, without its guards.
fn c<T: ClStruct>() -> String {
    let text = declaration::<T>().unwrap();
    text.lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn inner_types_come_once_and_first() {
    assert_eq!(
        c::<[Body; 2]>(),
        "typedef struct Part { uchar _0; long _1; } Part; typedef short Mode; enum { Mode_Off = -2, Mode_Slow = 0, Mode_Fast = 700, }; \
         typedef struct Body { uchar tag; float3 pos; uchar is_on; ushort grid[3][2]; Part parts[2]; Mode mode; int3 corners[2]; } Body;"
    );
}

#[test]
fn attributes_name_and_place_members() {
    #[derive(ClStruct)]
    #[cl(name = "Wire", packed, align = 4)]
    struct Packet {
        #[cl(rename = "kind")]
        r#type: u8,
        local: u32,
        #[cl(align(2))]
        r#in: u16,
        #[cl(offset = 13)]
        last: i8,
    }

    assert_eq!(
        c::<Packet>(),
        "typedef struct Wire { uchar kind; uint local_; ushort in __attribute__((aligned(2))); uchar _pad0[5]; char last; } __attribute__((packed, aligned(4))) Wire;"
    );
}

#[test]
fn each_generic_instance_has_its_own_name() {
    struct Metres;
    #[derive(ClStruct)]
    struct Samples<T, Unit, const N: usize> {
        values: [T; N],
        #[cl(skip)]
        _unit: PhantomData<Unit>,
    }
    #[derive(ClStruct)]
    struct Point<T>(#[cl(vector)] [T; 2]);

    assert_eq!(
        c::<Samples<f32, Metres, 3>>(),
        "typedef struct Samples_float_Metres_3 { float values[3]; } Samples_float_Metres_3;"
    );
    assert_eq!(
        type_of::<Samples<[u8; 2], Option<Metres>, 1>>().unwrap().to_string(),
        "Samples_uchar_x2_Option_Metres_1"
    );
    assert_eq!(c::<Point<i16>>(), "typedef struct Point_short { short2 _0; } Point_short;");
}

#[test]
fn a_transparent_struct_is_its_field_or_a_typedef() {
    type Real = f32;
    #[derive(ClStruct)]
    #[repr(transparent)]
    struct Seconds(Real, #[cl(skip)] ());
    #[derive(ClStruct)]
    #[repr(transparent)]
    #[cl(name = "Row")]
    struct Row([Seconds; 10]);

    assert_eq!(c::<Row>(), "typedef float Row[10];");
    refused(declaration::<[Seconds; 10]>(), ErrorKind::Name, &["`float[10]` has no name"]);
}

#[test]
fn vector_types_have_the_devices_size_and_alignment() {
    #[derive(ClStruct)]
    #[repr(C)]
    #[cl(zero_copy)]
    struct Light(Float3, Float3, f32, Uchar3, [Float4; 2]);

    assert_eq!(
        [size_of::<Float3>(), align_of::<Float3>(), size_of::<Uchar3>(), align_of::<Long16>()],
        [16, 16, 4, 128]
    );
    assert_eq!(Layout::of::<Light>().unwrap().find("_4[1]").unwrap().0, 64);
}

#[test]
fn types_that_cannot_exist_are_errors() {
    #[derive(ClStruct)]
    struct Empty<const N: usize>([u8; N], u8);
    #[derive(ClStruct)]
    struct Grows<const N: usize>(#[cl(vector)] [[u8; 3]; N]);

    refused(type_of::<Empty<0>>(), ErrorKind::Type, &["`Empty_0._0`", "zero-length"]);
    refused(declaration::<Grows<{ 1 << 29 }>>(), ErrorKind::Type, &["2 GiB"]);
}

#[test]
fn derived_types_enrol_themselves() {
    let zoo = Registry::enrolled_in("cl-layout-tests::zoo").unwrap();
    let mut names: Vec<String> = zoo.types().iter().map(ToString::to_string).collect();
    names.sort();
    assert_eq!(names, ["Body", "Labelled", "Mode", "Pair", "Part"]);
    refused(Registry::enrolled_in("cl_layout_tests::zo"), ErrorKind::Name, &["no type derives"]);
}

#[allow(non_camel_case_types, dead_code)]
mod hygiene {
    #![no_implicit_prelude]

    struct Option;
    struct i128;
    struct usize;

    #[derive(::cl_layout::ClStruct)]
    #[repr(u8)]
    enum Switch {
        None,
        Some,
    }

    #[derive(::cl_layout::ClStruct)]
    #[cl(zero_copy)]
    struct Holder<T, const N: ::core::primitive::usize>([T; N]);

    #[::core::prelude::v1::test]
    fn the_derive_needs_no_prelude() {
        ::core::assert_eq!(::cl_layout::Layout::of::<Holder<Switch, 3>>().unwrap().size(), 3);
    }
}

#[test]
fn the_library_can_be_reached_through_another_crate() {
    mod engine {
        pub use cl_layout as gpu;
    }
    #[derive(ClStruct)]
    #[cl(crate = engine::gpu)]
    struct ByPath(u8);
    #[derive(ClStruct)]
    #[cl(crate = "engine::gpu")]
    struct ByString(ByPath);

    assert!(c::<ByString>().ends_with("{ ByPath _0; } ByString;"));
}
