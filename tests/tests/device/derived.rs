//! Each kind of derived field, read by a kernel under its name.

use cl_layout::{ClStruct, Complex, ErrorKind, Float3, Float4, Half3, PtrdiffT, SizeT, f16};
use cl_layout_tests::refused;
use cl_layout_tests::zoo::Labelled;

use crate::{device, evaluate, has_32_bit_pointers};

#[track_caller]
fn crosses<T: ClStruct + PartialEq>(values: [T; 2], is_second: &str) {
    let buffer = device().upload(&values).unwrap();
    assert_eq!(evaluate(device(), &buffer, is_second), [0, 1]);
    assert!(buffer.to_vec().unwrap() == values);
}

#[test]
fn packed_on_either_side_and_aligned() {
    #[derive(ClStruct, Clone, Copy, PartialEq)]
    #[repr(C, packed)]
    #[cl(convert)]
    struct TightHere(u8, u32);
    #[derive(ClStruct, PartialEq)]
    #[cl(packed, align = 16)]
    struct TightThere(u8, i64, TightHere, #[cl(align = 4)] u16);

    crosses(
        [0, 5].map(|n| TightThere(1, -n, TightHere(2, n as u32), 4)),
        "b._1 == -5 && b._2._1 == 5 && b._3 == 4 && sizeof b == 32",
    );
}

#[test]
fn half_complex_and_pointer_sized() {
    #[derive(ClStruct, PartialEq)]
    struct Odd<T> {
        gain: f16,
        normal: Half3,
        z: Complex<f32>,
        count: SizeT,
        step: PtrdiffT,
        extra: T,
    }

    let odd = |n: u64| Odd {
        gain: f16::from_f32(1.5),
        normal: Half3([f16::ONE; 3]),
        z: Complex::new(2.0, -3.0),
        count: SizeT(n),
        step: PtrdiffT(-7),
        extra: 9_u8,
    };
    let halves =
        "vload_half(0, &b.gain) == 1.5f && vload_half(2, (global const half *)&b.normal) == 1";
    crosses(
        [odd(0), odd(4_000_000_000)],
        &format!(
            "{halves} && b.z.im == -3 && b.count == 4000000000u && b.step == -7 && b.extra == 9"
        ),
    );
    if has_32_bit_pointers() {
        refused(
            device().upload(&[odd(1), odd(1 << 32)]),
            ErrorKind::InvalidValue,
            &["record 1, field `count`", "32-bit size_t"],
        );
    } else {
        crosses([odd(0), odd(1 << 32)], "b.count >> 32");
    }
}

#[test]
fn unions_named_and_anonymous() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C)]
    union Word {
        real: f32,
        bytes: [u8; 4],
        flag: bool,
    }
    #[derive(ClStruct)]
    struct Slot {
        tag: u8,
        named: Word,
        #[cl(anonymous)]
        inline: Word,
    }

    let slots = device()
        .upload(&[Slot {
            tag: 1,
            named: Word { real: 1.0 },
            inline: Word { bytes: [7, 0, 0, 0x40] },
        }])
        .unwrap();
    assert_eq!(
        evaluate(device(), &slots, "b.named.bytes[3] == 0x3f && b.real > 2 && b.bytes[0] == 7"),
        [1]
    );
    // SAFETY: all four bytes were set.
    assert_eq!(unsafe { slots.to_vec().unwrap()[0].inline.bytes }, [7, 0, 0, 0x40]);
}

#[test]
fn maths_libraries() {
    #[derive(ClStruct, PartialEq)]
    struct Pose {
        #[cl(vector, as = [f32; 3])]
        at: glam::Vec3,
        #[cl(as = Float3)]
        fast: glam::Vec3A,
        #[cl(as = [Float4; 4])]
        frame: glam::Mat4,
        #[cl(vector, as = [[f32; 3]; 3])]
        turn: nalgebra::Matrix3<f32>,
        spin: mint::Quaternion<f32>,
        axes: mint::ColumnMatrix2x3<i32>,
    }

    let pose = |n: f32| Pose {
        at: glam::vec3(1.0, 2.0, n),
        fast: glam::vec3a(4.0, 5.0, 6.0),
        frame: glam::Mat4::from_translation(glam::vec3(7.0, 8.0, 9.0)),
        turn: nalgebra::Matrix3::from_fn(|row, column| (10 * row + column) as f32),
        spin: [0.0, 0.0, 0.5, 1.0].into(),
        axes: [[1, 2], [3, 4], [5, 6]].into(),
    };
    crosses(
        [pose(0.0), pose(3.0)],
        "b.at.z == 3 && b.fast.z == 6 && b.frame[3].y == 8 && b.turn[2].y == 12 && b.spin.w == 1 && b.axes[2].x == 5",
    );
}

#[test]
fn a_number_can_be_sent_as_its_parts() {
    #[derive(ClStruct, PartialEq)]
    struct Texel {
        #[cl(as = cl_layout::Uchar4)]
        colour: u32,
        #[cl(as = [u32; 2])]
        key: u64,
        #[cl(as = f32)]
        from_a_file: [u8; 4],
    }

    let texel = |colour| Texel { colour, key: 5 << 32, from_a_file: 2.5_f32.to_ne_bytes() };
    crosses(
        [texel(0), texel(0x0403_0201)],
        "b.colour.w == 4 && b.key[1] == 5 && b.from_a_file == 2.5f",
    );
}

#[test]
fn skipped_fields_stay_on_the_host() {
    let labelled = |id: u32, label: &str| Labelled { id, label: label.to_owned(), is_seen: true };
    crosses([labelled(0, ""), labelled(8, "")], "b.id == 8 && b.is_seen && sizeof b == 8");
    let mut kept = [labelled(0, "kept")];
    device().upload(&[labelled(5, "sent")]).unwrap().read(&mut kept).unwrap();
    assert_eq!(kept, [labelled(5, "kept")]);
}

#[test]
fn doubles_cross_or_are_refused_by_name() {
    #[derive(ClStruct, PartialEq)]
    struct Precise {
        id: u8,
        times: [f64; 2],
    }

    let values = [0.0, 0.1].map(|time| Precise { id: 1, times: [1.0, time] });
    if device().info().has_doubles {
        crosses(values, "b.times[1] == 0.1");
    } else {
        refused(
            device().upload(&values),
            ErrorKind::Unsupported,
            &["`times[0]` of `Precise`", "`double`"],
        );
    }
}

/// PoCL for aarch64 caps a vector's alignment at 16.
#[test]
fn wide_vectors_follow_the_device() {
    #[derive(ClStruct, PartialEq)]
    struct Wide(i8, #[cl(vector)] [f32; 8]);

    crosses([Wide(0, [0.0; 8]), Wide(1, [2.0; 8])], "b._0 == 1 && b._1.s7 == 2");
}
