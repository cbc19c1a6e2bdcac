//! Enums with data, options and converted fields, read and written by kernels under their names.

use std::sync::LazyLock;

use cl_layout::emit::{self, Padding};
use cl_layout::ndarray::{Array2, s};
use cl_layout::{Buffer, ClStruct, ErrorKind, Header, Program, type_of};
use cl_layout_tests::shapes::{Shape, Thing};
use cl_layout_tests::{refused, report_of};

use crate::buffers::strategies;
use crate::{caps_alignment, device, evaluate, is_mesa};

/// Each is planted in record 7, which has a slab with a skin and then an empty shape, and is `Right`.
const FAULTS: [(&str, &str); 10] = [
    ("shapes[1].tag = 3", "shapes[1].tag"),
    ("shapes[0].Slab.is_hollow = 2", "shapes[0].Slab.is_hollow"),
    ("shapes[0].Slab.skin.is_some = 255", "shapes[0].Slab.skin.is_some"),
    ("choice.tag = 0", "choice.tag"),
    ("choice.Right._1 = 1", "choice.Right._1"),
    ("side = 1", "side"),
    ("parent.value = 0", "parent.value"),
    ("isLit = 256", "isLit"),
    ("pair._1.value.is_some = 2", "pair._1.value.is_some"),
    ("shapes[1].tag = Shape_Slab; t->shapes[1].Slab.is_hollow = 9", "shapes[1].Slab.is_hollow"),
];

fn program() -> &'static Program {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
        let plants = FAULTS
            .iter()
            .enumerate()
            .map(|(index, (fault, _))| format!("if (fault == {index}) {{ t->{fault}; }}\n"));
        let source = format!(
            "{}
            kernel void advance(global Thing *things, global int *wrong) {{
                int n = get_global_id(0);
                if (!IS_THING(things[n], n)) *wrong = n + 1;
                make_thing(&things[n], n + 1);
            }}
            kernel void plant(global Thing *things, int fault) {{ global Thing *t = &things[7];\n{}}}
            kernel void by_value(global float *out, Shape shape) {{ *out = shape.tag == Shape_Ball ? shape.Ball._0 : -1; }}",
            Thing::SOURCE,
            plants.collect::<String>()
        );
        // Oclgrind cannot run all that its optimiser makes of unions.
        let options = if device().info().platform == "Oclgrind" { "-cl-opt-disable" } else { "" };
        device().program(source).options(options).declare::<Thing>().build().unwrap()
    });
    &PROGRAM
}

/// Asserts that record `n` is `Thing::new(n)`, and makes it the next one.
#[track_caller]
fn advance(things: &Buffer<Thing>) {
    let wrong = device().zeroed::<i32>(1).unwrap();
    let kernel = program().kernel("advance").unwrap().arg(things).arg(&wrong).group_size(4);
    // SAFETY: there is one work-item for each record.
    unsafe { kernel.launch(things.len()) }.unwrap();
    assert_eq!(wrong.to_vec().unwrap(), [0]);
}

#[test]
fn kernels_read_and_rewrite_every_variant() {
    let things = Thing::many(121);
    for device in strategies() {
        let buffer = device.upload(&things[..120]).unwrap();
        advance(&buffer);
        assert_eq!(buffer.to_vec().unwrap(), things[1..]);
    }
    let stream = device().stream().unwrap();
    let mut buffer = device().zeroed(120).unwrap();
    let host = stream.write(&mut buffer, device().pinned(&things[..120]).unwrap()).unwrap();
    advance(&buffer);
    assert_eq!(
        stream.read(&buffer, host.wait().unwrap()).unwrap().wait().unwrap()[..],
        things[1..]
    );
}

#[test]
fn kernels_that_plant_a_bad_tag_or_payload_are_found_out() {
    for (index, (_, field)) in FAULTS.iter().enumerate() {
        let buffer = strategies()[index % 4].upload(&Thing::many(12)).unwrap();
        // SAFETY: the buffer has record 7.
        unsafe { program().kernel("plant").unwrap().arg(&buffer).arg(index as i32).launch(1) }
            .unwrap();
        let error = buffer.to_vec().unwrap_err();
        assert_eq!(
            (error.kind(), error.record(), error.field()),
            (ErrorKind::InvalidValue, Some(7), Some(*field))
        );
    }
}

#[test]
fn a_value_that_does_not_convert_leaves_the_buffer_as_it_was() {
    let mut things = Thing::many(300);
    for device in strategies() {
        let mut buffer = device.upload(&Thing::many(300)).unwrap();
        things[0].first_byte = 99;
        things[299].item_count = 1 << 32;
        refused(
            buffer.write(&things),
            ErrorKind::InvalidValue,
            &["record 299, field `itemCount`", "`usize` to `u32`"],
        );
        assert!(buffer.to_vec().unwrap() == Thing::many(300));
    }
}

#[test]
fn they_go_by_value_and_in_arrays() {
    let out = device().zeroed::<f32>(1).unwrap();
    // SAFETY: `out` has one number.
    let outcome =
        unsafe { program().kernel("by_value").unwrap().arg(&out).arg(Shape::Ball(2.5)).launch(1) };
    match outcome {
        // It takes no struct whose inner struct ends in padding.
        Err(_) if is_mesa() => refused(outcome, ErrorKind::Argument, &["pass it in a buffer"]),
        _ => assert_eq!(outcome.and_then(|()| out.to_vec()).unwrap(), [2.5]),
    }

    let host = Array2::from_shape_fn((3, 4), |(y, x)| Thing::new(4 * y + x));
    let array = device().array(&host).unwrap();
    assert_eq!(
        array.t().slice(s![..;-1, 1..]).unwrap().to_ndarray().unwrap(),
        host.t().slice(s![..;-1, 1..]).into_dyn()
    );
    let shapes = array.field::<Shape>("shapes[1]").unwrap();
    assert_eq!(shapes.to_ndarray().unwrap(), host.map(|thing| thing.shapes[1]).into_dyn());
}

#[test]
fn a_check_compares_tags_and_variants_with_a_header() {
    let types = [type_of::<Shape>().unwrap()];
    let header = "enum { SHAPE_EMPTY, SHAPE_BALL, SHAPE_SLAB };
        typedef struct { uint tag; union {
            struct { float _0; } Ball;
            struct { float3 size; struct { uchar is_some; ushort value; } skin; uchar is_hollow; } Slab;
        }; } Shape;";
    let quick = device().with_check_options(cl_layout::CheckOptions::default().without_data());
    let check =
        |text: &str| report_of(quick.verify_header(&types, &Header::new("shape.h", text))).strict();
    assert_eq!(check(header).is_ok(), !caps_alignment(), "{}", check(header));
    for (old, new, word) in [
        ("SHAPE_BALL, SHAPE_SLAB", "SHAPE_SLAB, SHAPE_BALL", "Shape_Ball"),
        ("ushort", "half", "Slab.skin.value"),
    ] {
        let report = check(&header.replace(old, new));
        assert!(
            report.all_findings().any(|finding| finding.to_string().contains(word)),
            "{report}"
        );
    }
    let emitted = Header::new("shape.h", emit::opencl(&types, Padding::Explicit).unwrap());
    let report = report_of(device().verify_header(&types, &emitted));
    assert!(report.is_ok(), "{report}");
}

#[test]
fn glam_needs_no_newtype() {
    let points = [glam::Vec3::new(1.0, 2.0, 3.0), glam::Vec3::new(4.0, 5.0, 6.0)];
    let buffer = device().upload(&points).unwrap();
    let source = "kernel void turn(global float3 *points, float3 by, constant float3 *m) { points[1] += by + m[2].y; }";
    let matrix = device()
        .upload(&[glam::Mat3A::from_cols_array(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0])])
        .unwrap();
    let kernel = device().program(source).build().unwrap().kernel("turn").unwrap();
    // SAFETY: there are two points and three columns.
    unsafe { kernel.arg(&buffer).arg(glam::Vec3A::Z).arg(&matrix).launch(1) }.unwrap();
    assert_eq!(buffer.to_vec().unwrap()[1], glam::Vec3::new(4.5, 5.5, 7.5));
}

#[test]
fn comments_stay_text_and_constants_keep_their_values() {
    /// Ends */ here? \
    /// /* Or here??/
    #[doc = "#error \r\u{0}\u{202e} naïve *\\\n/ int broken"]
    #[derive(ClStruct)]
    #[cl(doc)]
    struct Noted {
        /// In metres.
        depth: [i32; Noted::LEN],
    }

    impl Noted {
        const LEN: usize = 2;
    }

    assert!(
        cl_layout::declaration::<Noted>()
            .unwrap()
            .contains("    /* In metres. */\n    int depth[2];")
    );
    assert_eq!(
        evaluate(device(), &device().upload(&[Noted { depth: [3, 4] }]).unwrap(), "b.depth[1]"),
        [4]
    );

    let source = "kernel void k(global long *out) {
        int room[LEN];
        out[0] = sizeof room; out[1] = LEAST; out[2] = -LOW; out[3] = as_uint(TINY); out[4] = isinf(FAR) + UP.y; out[5] = MASK >> 31;
    }";
    let builder = device()
        .program(source)
        .constant("LEN", Noted::LEN)
        .constant("LEAST", i64::MIN)
        .constant("LOW", -5);
    let builder = builder
        .constant("TINY", 1.1e-30_f32)
        .constant("FAR", f32::NEG_INFINITY)
        .constant("UP", [0.0_f32, 4.0, 0.0]);
    let kernel = builder.constant("MASK", u32::MAX).build().unwrap().kernel("k").unwrap();
    let out = device().zeroed::<i64>(6).unwrap();
    // SAFETY: `out` has six numbers.
    unsafe { kernel.arg(&out).launch(1) }.unwrap();
    assert_eq!(out.to_vec().unwrap(), [8, i64::MIN, 5, 1.1e-30_f32.to_bits().into(), 5, 1]);
    refused(device().program("").constant("a b", 1).build(), ErrorKind::Name, &["`a b`"]);
}
