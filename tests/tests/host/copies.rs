//! Host conversions. `scripts/test` runs these under valgrind too.

use cl_layout::copy::{Converter, Path};
use cl_layout::describe::Description;
use cl_layout::internal::{Executor, convert_bytes};
use cl_layout::{ClStruct, ErrorKind, Float3, Layout, type_of};
use cl_layout_tests::random::{Generator, Leaf, records};
use cl_layout_tests::zoo::{Body, Labelled, Pair};
use cl_layout_tests::{described, refused};

fn predicted<T: ClStruct>() -> Layout {
    Layout::predicted(&type_of::<T>().unwrap()).unwrap()
}

fn converter<T: ClStruct>() -> Converter<T> {
    Converter::new(&predicted::<T>()).unwrap()
}

fn executors() -> [Executor; 2] {
    [Executor::Portable, Executor::best()]
}

#[test]
fn every_executor_moves_each_lane_of_random_types_and_zeroes_the_rest() {
    let mut generator = Generator::new(11, true).with_variants();
    for _ in 0..150 {
        // The other side is in the other byte order, and without packing or stated offsets.
        let text = generator.record().to_string();
        let from = Layout::predicted(&described(&text)).unwrap();
        let realigned =
            Description::parse(&text.replace("\">", "\"<"), "").unwrap().realigned().unwrap();
        let to = Layout::predicted(realigned.root().unwrap()).unwrap();
        let count = generator.rng.usize(..40).min(20_000 / from.size() + 1);
        let src = records(&from, count, &mut generator.rng);

        let mut expected = vec![0; count * to.size()];
        let leaves = Vec::from_iter(Leaf::all(&from).into_iter().zip(Leaf::all(&to)));
        for (src, dst) in src.chunks(from.size()).zip(expected.chunks_mut(to.size())) {
            let mut in_use = Leaf::in_use(&from, src).into_iter().peekable();
            for (ours, theirs) in &leaves {
                if in_use.next_if(|leaf| leaf.path == ours.path).is_some() {
                    theirs.set(dst, ours.get(src));
                }
            }
        }
        for executor in executors() {
            let mut dst = vec![0xee; expected.len()];
            convert_bytes((&from, &src), (&to, &mut dst), executor).unwrap();
            assert!(dst == expected, "{executor:?} on {count} of {text}");
        }
    }
}

#[test]
fn uninitialised_host_padding_never_reaches_the_bytes() {
    #[derive(ClStruct)]
    #[repr(C)]
    struct Holes(u8, Float3, u16);

    let values: Vec<Holes> = (0..100).map(|n| Holes(n, Float3([1.0, 2.0, 4.0]), 0x0102)).collect();
    for executor in executors() {
        let mut bytes = vec![0xee; 4800];
        converter().with_executor(executor).encode(&values, &mut bytes).unwrap();
        for (n, record) in bytes.chunks(48).enumerate() {
            let words: [u32; 12] = bytemuck::pod_read_unaligned(record);
            assert_eq!(
                words,
                [n as u32, 0, 0, 0, 0x3f80_0000, 0x4000_0000, 0x4080_0000, 0, 0x0102, 0, 0, 0]
            );
        }
    }
}

#[test]
fn a_copy_large_enough_to_stream_is_right_at_any_alignment() {
    let (from, to) = (
        described(r#"[["a", ">u4"], ["b", "u1"]]"#),
        described(
            r#"{"fields": [{"name": "a", "type": "uint"}, {"name": "b", "type": "uchar"}], "size": 64}"#,
        ),
    );
    let (from, to) = (Layout::predicted(&from).unwrap(), Layout::predicted(&to).unwrap());
    let count = (16 << 20) / 64 + 3;
    let src: Vec<u8> =
        (0..count as u32).flat_map(|n| n.to_be_bytes().into_iter().chain([n as u8])).collect();
    let mut room = vec![0xee; count * 64 + 1];
    for start in [0, 1] {
        let dst = &mut room[start..][..count * 64];
        convert_bytes((&from, &src), (&to, dst), Executor::best()).unwrap();
        let is_right = |(record, n): (&[u8], u32)| {
            record[..4] == n.to_le_bytes() && record[4] == n as u8 && record[5..] == [0; 59]
        };
        assert!(dst.chunks(64).zip(0..).all(is_right));
    }
}

#[test]
fn an_invalid_value_is_named_and_never_stored() {
    let (layout, bodies) = (predicted::<Body>(), Body::many(300));
    for (executor, (field, bad, words)) in executors().into_iter().flat_map(|executor| {
        [
            ("is_on", 2, ["record 250, field `is_on`", "2 is not a value of `bool`"]),
            ("mode", 1, ["record 250, field `mode`", "`Mode`"]),
        ]
        .map(|case| (executor, case))
    }) {
        let (converter, mut bytes) =
            (converter().with_executor(executor), vec![0; 300 * layout.size()]);
        converter.encode(&bodies, &mut bytes).unwrap();
        assert_eq!(converter.to_vec(&bytes).unwrap(), bodies);
        bytes[250 * layout.size() + layout.find(field).unwrap().0] = bad;
        let mut values = vec![Body::new(1); 300];
        refused(converter.decode(&bytes, &mut values), ErrorKind::InvalidValue, &words);
        assert!(
            values.iter().zip(&bodies).all(|(value, body)| value == body || *value == Body::new(1))
        );
        assert_eq!(values[250], Body::new(1));
    }
}

#[test]
fn an_invalid_value_deep_in_a_large_record_has_its_whole_path() {
    #[derive(ClStruct)]
    struct Cell([bool; 3], u32);
    #[derive(ClStruct)]
    struct Sheet {
        cells: [Cell; 5000],
    }

    let mut bytes = vec![0; 80_000];
    bytes[40_000 + 8 * 4321 + 2] = 9;
    refused(
        converter::<Sheet>().to_vec(&bytes),
        ErrorKind::InvalidValue,
        &["record 1, field `cells[4321]._0[2]`: 9"],
    );
}

#[test]
fn skipped_fields_are_kept_on_a_read_and_default_in_new_values() {
    let labelled = |id: u32, label: &str| {
        [
            Labelled { id, label: label.to_owned(), is_seen: id > 50 },
            Labelled { id: 7, label: label.to_owned(), is_seen: true },
        ]
    };
    let (converter, mut bytes) = (converter(), vec![0xee; 1600]);
    converter.encode(&Vec::from_iter((0..100).map(|id| labelled(id, "sent"))), &mut bytes).unwrap();
    assert_eq!(bytes[16..32], [1, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 1, 0, 0, 0]);

    let mut values = vec![labelled(0, "kept"); 100];
    converter.decode(&bytes, &mut values).unwrap();
    assert_eq!(values, Vec::from_iter((0..100).map(|id| labelled(id, "kept"))));
    assert_eq!(
        converter.to_vec(&bytes).unwrap(),
        Vec::from_iter((0..100).map(|id| labelled(id, "")))
    );
}

#[test]
fn a_route_says_why_it_converts() {
    #[derive(ClStruct)]
    #[repr(C)]
    struct Padded(u8, u32);

    let route = converter::<Pair>().route();
    assert_eq!((route.upload, route.download), (Path::Direct, Path::Direct));
    assert_eq!(
        converter::<Padded>().route().to_string(),
        "upload: converted, because the layouts agree, but padding must be zeroed\ndownload: direct"
    );
    assert!(converter::<bool>().route().download.to_string().contains("must be checked"));
    assert!(converter::<Body>().route().upload.to_string().contains("`tag` is at byte"));
}

#[test]
fn what_cannot_be_copied_is_refused() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C)]
    union Either {
        #[cl(vector)]
        pair: [[f32; 3]; 2],
        bits: u32,
    }
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C)]
    union Word {
        byte: u8,
        bits: u32,
    }

    refused(
        Converter::<Either>::new(&predicted::<Either>()),
        ErrorKind::Conversion,
        &["union `Either`", "Float3"],
    );
    refused(
        converter().encode(&[Word { byte: 1 }], &mut [0; 4]),
        ErrorKind::Conversion,
        &["uninitialised"],
    );
    refused(
        Converter::<Pair>::new(
            &Layout::predicted(&described(r#"[["key", "i4"], ["value", "f4"]]"#)).unwrap(),
        ),
        ErrorKind::Conversion,
        &["`key`", "`uint`", "`int`"],
    );
    refused(
        Converter::<Pair>::new(&Layout::predicted(&described(r#"[["key", "u4"]]"#)).unwrap()),
        ErrorKind::Conversion,
        &["`value`"],
    );
    refused(converter::<Pair>().to_vec(&[0; 9]), ErrorKind::Shape, &["9 bytes"]);
}
