//! Types that have shaped their own bytes are not converted behind the user's back.

use cl_layout::ndarray::arr1;
use cl_layout::{ClStruct, ErrorKind, Float4, Order};
use cl_layout_tests::refused;

use crate::{caps_alignment, device, evaluate};

#[derive(ClStruct, Clone, Copy)]
#[repr(C, packed)]
struct Entry {
    kind: u8,
    count: u32,
}

const ENTRY: Entry = Entry { kind: 1, count: 70_000 };
const MOVED: [&str; 4] =
    ["`Entry`", "`count` is at byte 1 on the host and 4", "#[cl(packed)]", "#[cl(convert)]"];

#[track_caller]
fn gets_no_buffer<T: ClStruct>(words: &[&str]) {
    refused(device().zeroed::<T>(2), ErrorKind::Conversion, words);
}

/// The second record is read, so that a wrong size shows too.
#[track_caller]
fn arrives<T: ClStruct + Clone>(value: T, is_right: &str) {
    let buffer = device().upload(&[value.clone(), value]).unwrap();
    assert_eq!(evaluate(device(), &buffer, is_right), [1, 1]);
}

#[test]
fn every_way_to_the_device_refuses_it() {
    let device = device();
    let conversion = ErrorKind::Conversion;
    refused(device.upload(&[ENTRY]), conversion, &MOVED);
    refused(device.array(&arr1(&[ENTRY])), conversion, &MOVED);
    refused(device.zeroed_array::<Entry>(&[2], Order::RowMajor), conversion, &MOVED);
    refused(device.pinned(&[ENTRY]), conversion, &MOVED);

    let words = device.zeroed::<u32>(10).unwrap();
    // SAFETY: the buffer is alive, and nothing writes to it.
    refused(unsafe { device.wrap_buffer::<Entry>(words.cl_mem()) }, conversion, &MOVED);

    let program = device.program("kernel void k(Entry entry) {}").declare::<Entry>().build();
    refused(program.unwrap().kernel("k").unwrap().set_arg(0, ENTRY), conversion, &MOVED);

    assert!(device.route::<Entry>().unwrap().to_string().contains("`count` is at byte 1"));
}

#[test]
fn alignment_and_padding_count_too() {
    #[derive(ClStruct)]
    #[repr(C, align(32))]
    struct Line(u32);
    #[derive(ClStruct)]
    #[repr(C, align(32))]
    #[cl(align = 8)]
    struct Understated(u32);
    #[derive(ClStruct)]
    #[repr(C, packed(2))]
    #[cl(packed)]
    struct Loose(u8, u32);
    #[derive(ClStruct)]
    #[repr(C)]
    struct Spaced(u8, #[cl(padding)] [u8; 7], u32);
    #[derive(ClStruct)]
    #[repr(C, packed)]
    #[cl(packed)]
    struct Corners(#[cl(vector)] [[f32; 3]; 2]);

    gets_no_buffer::<Line>(&["repr(align)", "32 bytes on the host and 4"]);
    gets_no_buffer::<Understated>(&["32 bytes on the host and 8"]);
    gets_no_buffer::<Loose>(&["`_1` is at byte 2 on the host and 1"]);
    gets_no_buffer::<Spaced>(&["`padding`", "`_2` is at byte 8 on the host and 4"]);
    gets_no_buffer::<Corners>(&["`_0[1]` is at byte 12 on the host and 16"]);
}

#[test]
fn it_is_found_within_other_types() {
    #[derive(ClStruct)]
    struct Table(u16, [[Entry; 2]; 2]);
    #[derive(ClStruct)]
    enum Slot {
        Free(u32),
        Taken { age: u8, entry: Entry },
    }
    #[derive(ClStruct)]
    #[repr(transparent)]
    struct Wrapped(Entry);

    gets_no_buffer::<Table>(&MOVED);
    gets_no_buffer::<Slot>(&MOVED);
    gets_no_buffer::<Option<(u8, Wrapped)>>(&MOVED);
}

#[test]
fn an_inner_alignment_shapes_the_struct_around_it() {
    #[derive(ClStruct, Clone)]
    #[repr(C, align(16))]
    struct Quad([f32; 4]);
    #[derive(ClStruct)]
    #[repr(C)]
    struct Fixed(f32, Quad);
    #[derive(ClStruct, Clone)]
    struct Free(f32, Quad);

    arrives(Quad([1.0, 2.0, 3.0, 4.0]), "b._0[3] == 4");
    gets_no_buffer::<Fixed>(&["`Fixed`", "`_1` is at byte 16 on the host and 4"]);
    arrives(Free(9.0, Quad([1.0, 2.0, 3.0, 4.0])), "b._0 == 9 && b._1._0[3] == 4");
}

#[test]
fn attributes_can_state_the_layout() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C, packed)]
    #[cl(packed)]
    struct Tight(u8, u32);
    #[derive(ClStruct, Clone)]
    #[repr(C)]
    #[cl(size = 16)]
    struct Spaced(u8, #[cl(padding)] [u8; 7], #[cl(offset = 8)] u32, #[cl(padding)] u32);
    #[derive(ClStruct, Clone)]
    #[repr(C, align(32))]
    #[cl(align = 32)]
    struct Line(Float4);

    arrives(Tight(1, 70_000), "b._1 == 70000 && sizeof b == 5");
    arrives(Spaced(1, [9; 7], 7, 9), "b._2 == 7 && sizeof b == 16");
    arrives(Line(Float4([1.0, 2.0, 3.0, 4.0])), "b._0.w == 4 && sizeof b == 32");

    let words = device().upload(&[[1_u32, 0, 7, 0]; 5]).unwrap();
    // SAFETY: the buffer is alive, and nothing writes to it.
    let wrapped = unsafe { device().wrap_buffer::<Spaced>(words.cl_mem()) }.unwrap();
    assert_eq!(wrapped.to_vec().unwrap()[4].2, 7);
}

/// As in the Rust that `emit` writes for a struct with stated offsets.
#[test]
fn a_repr_that_the_attributes_repeat_leaves_no_doubt() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C, packed)]
    #[cl(size = 8)]
    struct Shifted(#[cl(offset = 1)] u16);
    #[derive(ClStruct, Clone)]
    #[repr(C, align(8))]
    #[cl(align = 8, size = 32)]
    struct Roomy(Shifted, #[cl(offset = 16)] u32);

    arrives(Roomy(Shifted(300), 5), "b._0._0 == 300 && b._1 == 5 && sizeof b == 32");
}

#[test]
fn convert_allows_the_change() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C, packed)]
    #[cl(convert)]
    struct Row(u8, u64);
    #[derive(ClStruct, Clone)]
    #[repr(C)]
    struct Rows(u8, [Row; 2]);
    #[derive(ClStruct, Clone)]
    #[cl(convert)]
    enum Around {
        Taken(Entry),
    }

    let size = if caps_alignment() { 12 } else { 16 };
    arrives(Row(1, 5), &format!("b._1 == 5 && sizeof b == {size}"));
    arrives(Rows(1, [Row(2, 3), Row(4, 5)]), "b._1[1]._1 == 5");
    arrives(Around::Taken(ENTRY), "b.Taken._0.count == 70000");
}
