//! Enums with data and converted fields, without a device. valgrind runs these too.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Mutex;
use std::thread::ThreadId;

use cl_layout::copy::Converter;
use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::{ClStruct, ErrorKind, Float2, Float3, Float4, Layout, type_of};
use cl_layout_tests::shapes::{Shape, Thing};
use cl_layout_tests::{described, refused};

fn converter<T: ClStruct>() -> Converter<T> {
    Converter::new(&Layout::predicted(&type_of::<T>().unwrap()).unwrap()).unwrap()
}

#[test]
fn unused_bytes_go_up_as_zero_and_are_never_read() {
    let shapes = [
        Shape::Empty,
        Shape::Ball(1.0),
        Shape::Slab { size: [1.0; 3], skin: None, is_hollow: true },
    ];
    let mut bytes = [0xee; 144];
    converter().encode(&shapes, &mut bytes).unwrap();
    let one = 1.0_f32.to_bits();
    let mut words = [[0; 12]; 3];
    words[1][..5].copy_from_slice(&[1, 0, 0, 0, one]);
    words[2][..10].copy_from_slice(&[2, 0, 0, 0, one, one, one, 0, 0, 1]);
    assert_eq!(bytes, *bytemuck::bytes_of::<[[u32; 12]; 3]>(&words));
    bytes[4..48].fill(0xee);
    bytes[68..96].fill(0xee);
    bytes[130..132].fill(0xee);
    assert_eq!(converter::<Shape>().to_vec(&bytes).unwrap(), shapes);
}

#[test]
fn variants_may_have_other_offsets_and_byte_orders_on_the_other_side() {
    let other = described(
        r#"{"name": "Shape", "kind": "enum", "type": ">u4", "variants": [
            {"name": "Empty"},
            {"name": "Ball", "fields": [{"name": "_0", "type": ">f4", "offset": 4}]},
            {"name": "Slab", "fields": [
                {"name": "is_hollow", "type": "bool"},
                {"name": "skin", "type": {"kind": "option", "type": ">u2"}},
                {"name": "size", "type": ">f4", "shape": [3]}]}]}"#,
    );
    let converter = Converter::<Shape>::new(&Layout::predicted(&other).unwrap()).unwrap();
    let shapes = [
        Shape::Ball(2.0),
        Shape::Slab { size: [0.0, 0.0, 2.0], skin: Some(0x102), is_hollow: true },
    ];
    let mut bytes = [0xee; 48];
    converter.encode(&shapes, &mut bytes).unwrap();
    assert_eq!(bytes[..12], [0, 0, 0, 1, 0, 0, 0, 0, 0x40, 0, 0, 0]);
    assert_eq!(
        bytes[24..],
        [0, 0, 0, 2, 1, 0, 1, 0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x40, 0, 0, 0]
    );
    assert_eq!(converter.to_vec(&bytes).unwrap(), shapes);
    bytes[30] = 2;
    refused(
        converter.to_vec(&bytes),
        ErrorKind::InvalidValue,
        &["record 1, field `Slab.skin.is_some`"],
    );
}

#[test]
fn any_changed_byte_gives_an_error_or_a_valid_value() {
    let converter = converter::<Thing>();
    let things = Thing::many(12);
    let mut bytes = vec![0; 12 * Layout::predicted(&type_of::<Thing>().unwrap()).unwrap().size()];
    converter.encode(&things, &mut bytes).unwrap();
    let mut refusals = 0;
    for at in 0..bytes.len() {
        bytes[at] ^= 0x42;
        match converter.to_vec(&bytes) {
            // Printing looks at every tag, which valgrind and the formatter would both notice.
            Ok(found) => assert!(
                found
                    .iter()
                    .zip(&things)
                    .filter(|(a, b)| format!("{a:?}") != format!("{b:?}"))
                    .count()
                    <= 1
            ),
            Err(error) => refusals += usize::from(error.record() == Some(12 * at / bytes.len())),
        }
        bytes[at] ^= 0x42;
    }
    assert!(refusals > 200, "{refusals}");
}

thread_local! {
    static OWNER: Rc<()> = Rc::new(());
    static PANICS_AT: Cell<u8> = const { Cell::new(0) };
}

/// A user's own type, which owns something and may refuse or panic.
#[derive(Clone, Debug)]
struct Handle(u8, #[expect(dead_code)] Rc<()>);

impl From<Handle> for u8 {
    fn from(handle: Handle) -> Self {
        assert!(handle.0 != PANICS_AT.get(), "planted");
        handle.0
    }
}

impl TryFrom<u8> for Handle {
    type Error = &'static str;

    fn try_from(id: u8) -> Result<Self, Self::Error> {
        assert!(id != PANICS_AT.get(), "planted");
        if id < 200 { Ok(Self(id, OWNER.with(Rc::clone))) } else { Err("no such handle") }
    }
}

#[derive(ClStruct, Clone, Debug)]
#[repr(u8)]
enum Held {
    Nothing,
    One(
        #[cl(into = u8)] Handle,
        #[cl(skip)]
        #[expect(dead_code)]
        String,
    ),
}

#[derive(ClStruct, Clone, Debug)]
struct Holder {
    #[cl(into = u8, try_from = u8)]
    first: Handle,
    others: [Held; 2],
    #[cl(skip)]
    label: String,
}

#[test]
fn a_conversion_that_fails_or_panics_leaks_nothing() {
    let handles = || OWNER.with(Rc::strong_count) - 1;
    let converter = converter::<Holder>();
    let mut bytes = [1, 1, 2, 0, 0, 3, 1, 4, 1, 5];
    let mut holders = converter.to_vec(&bytes).unwrap();
    holders[1].label = "kept".to_owned();
    converter.decode(&bytes, &mut holders).unwrap();
    assert_eq!((handles(), holders[1].label.as_str()), (5, "kept"));
    for id in 1..=5 {
        PANICS_AT.set(id);
        assert!(catch_unwind(AssertUnwindSafe(|| converter.to_vec(&bytes))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| converter.decode(&bytes, &mut holders))).is_err());
        assert!(
            catch_unwind(AssertUnwindSafe(|| converter.encode(&holders, &mut [0; 10]))).is_err()
        );
        assert_eq!(handles(), 5);
    }
    PANICS_AT.set(0);
    bytes[9] = 200;
    let words = ["record 1, field `others[1].One._0`", "no such handle"];
    refused(converter.to_vec(&bytes), ErrorKind::InvalidValue, &words);
    refused(converter.decode(&bytes, &mut holders), ErrorKind::InvalidValue, &words);
    assert_eq!((handles(), holders[1].label.as_str()), (5, "kept"));
    drop(holders);
    assert_eq!(handles(), 0);
}

#[test]
fn wide_and_packed_structs_hold_them_too() {
    #[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
    #[repr(C, packed)]
    struct Wide(
        u8,
        Shape,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u8,
        u16,
        Option<u32>,
        Word,
    );
    #[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
    struct Word(#[cl(into = u32)] char);

    let wide = Wide(
        1,
        Shape::Ball(3.0),
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        15,
        16,
        Some(17),
        Word('é'),
    );
    let mut bytes = [0; 96];
    converter().encode(&[wide], &mut bytes).unwrap();
    assert_eq!(bytes[77..92], [15, 16, 0, 1, 0, 0, 0, 17, 0, 0, 0, 0xe9, 0, 0, 0]);
    assert_eq!(converter::<Wide>().to_vec(&bytes).unwrap(), [wide]);
    refused(Layout::of::<Wide>(), ErrorKind::Type, &["`Wide`", "verify_header"]);
}

#[test]
fn names_follow_serdes_styles_and_comments_survive_json() {
    /// A light.
    #[derive(ClStruct)]
    #[cl(doc, rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
    enum Light {
        /// From one place.
        SpotLight { cone_angle_2d: f32 },
        #[cl(rename = "Sun", rename_all = "PascalCase")]
        Far { is_up: bool, kind: Kind },
    }

    #[derive(ClStruct)]
    #[cl(doc, rename_all = "snake_case")]
    #[repr(u8)]
    enum Kind {
        /// Yellow.
        MainSequence,
    }

    let types = [type_of::<Light>().unwrap()];
    let c = emit::opencl(&types, Padding::Minimal).unwrap();
    for part in [
        "    /* From one place. */\n    Light_SPOT_LIGHT = 0,\n    Light_Sun = 1,",
        "float coneAngle2d;",
        "uchar IsUp;",
        "    /* Yellow. */\n    Kind_main_sequence = 0,",
        "/* A light. */\ntypedef struct Light {\n    Light_tag tag;\n    union {\n        Light_SPOT_LIGHT_fields SPOT_LIGHT;",
    ] {
        assert!(c.contains(part), "`{part}` is not in:\n{c}");
    }
    assert_eq!(
        Description::parse(&emit::json(&types).unwrap(), "").unwrap().root().unwrap(),
        &types[0]
    );
}

#[test]
fn vectors_fit_the_ecosystem() {
    #[derive(ClStruct, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Vertex(Float4, Float2, Float2);

    let vertex = Vertex(mint::Vector4::from([1.0; 4]).into(), [2.0, 3.0].into(), Float2::default());
    assert_eq!(bytemuck::cast::<_, [f32; 8]>(vertex)[3..6], [1.0, 2.0, 3.0]);
    assert_eq!(mint::Point3::from(bytemuck::cast::<_, Float3>(vertex.0)).z, 1.0);
}

#[test]
fn large_values_share_one_roomy_thread() {
    static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());
    fn note_thread() {
        THREADS.lock().unwrap().push(std::thread::current().id());
    }

    #[derive(Clone)]
    struct Table([u32; 8192]);
    impl From<u32> for Table {
        fn from(first: u32) -> Self {
            note_thread();
            Self([first; 8192])
        }
    }
    impl From<Table> for u32 {
        fn from(table: Table) -> Self {
            note_thread();
            table.0[0]
        }
    }
    #[derive(ClStruct)]
    struct Row(#[cl(into = u32)] Table, [u32; 256]);
    /// With another layout, the rows are converted in blocks, each of which holds only one.
    #[derive(ClStruct)]
    #[cl(size = 2048)]
    struct Wide(u32, [u32; 256]);

    let wide = Layout::predicted(&type_of::<Wide>().unwrap()).unwrap();
    let converter = Converter::<Row>::new(&wide).unwrap();
    let mut bytes = vec![0; 5 * wide.size()];
    let rows = converter.to_vec(&bytes).unwrap();
    converter.encode(&rows, &mut bytes).unwrap();
    let mut threads = THREADS.lock().unwrap();
    assert_eq!(threads.len(), 10);
    threads.dedup();
    assert_eq!(threads.len(), 2, "one for each direction");
}

/// The test's own thread has half as much stack as one value.
#[test]
fn standard_containers_of_large_values_need_no_stack() {
    const WORDS: usize = 1 << 20;
    #[derive(ClStruct)]
    struct Tile([u32; WORDS], #[cl(skip)] String);

    let mut bytes = vec![0; 4 + 4 * WORDS];
    bytes[0] = 1;
    assert!(converter::<Option<Tile>>().to_vec(&bytes).unwrap()[0].is_some());
    assert!(converter::<[Option<Tile>; 1]>().to_vec(&bytes).unwrap()[0][0].is_some());
    bytes.extend([7, 0, 0, 0]);
    assert_eq!(converter::<(Option<Tile>, u8)>().to_vec(&bytes).unwrap()[0].1, 7);
}
