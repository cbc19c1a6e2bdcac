//! Each form of description, with gcc holding the emitted host C against offsets written here.

use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::internal::Source;
use cl_layout::{Layout, Type};
use cl_layout_tests::programs::{Folder, Ran};
use cl_layout_tests::random::Generator;
use cl_layout_tests::{described, doubling};

/// A description, its size, and some members as `path offset type`.
const FORMS: &[(&str, usize, &str)] = &[
    (
        r#"[["x","<u4",[2]],["y","<f4"],["z","<u4",[3]]]"#,
        24,
        "x[1] 4 uint, y 8 float, z 12 uint[3]",
    ),
    ("dtype([('n', '<i2', (2, 3)), ('w', '<f8')], align=True)", 24, "n 0 short[2][3], w 16 double"),
    ("np.dtype([\n  ('n', np.uint8),  # a count\n  ('w', float, 2),\n])", 17, "w 1 double[2]"),
    ("(numpy.record, [('a', 'u1'), ('b', '?')])", 2, "b 1 bool"),
    (r#""(10,)<i8""#, 80, ""),
    ("('<i2', (2, 3))", 12, ""),
    ("dtype('float32')", 4, ""),
    (">u2", 2, ""),
    (
        r#"{"fields":[{"name":"n","type":"atomic_uint"},{"name":"w","type":"atomic_float"}]}"#,
        8,
        "n 0 uint, w 4 float",
    ),
    ("{'descr': [(u'a', '<i2', (2L, 3L))], 'shape': (1L,)}", 12, "a 0 short[2][3]"),
    ("dtype((numpy.uint32, [(np.str_('lo'), '<u2'), ('hi', '<u2')]))", 4, "hi 2 ushort"),
    (
        "dtype([('k', 'u1'), ('name', 'S', 3), ('w', 'f4')], align=1)",
        8,
        "name 1 char[3], w 4 float",
    ),
    (r#"{"names":["bits","value"],"formats":["u4","f4"],"offsets":[0,0]}"#, 4, "value 0 float"),
    (
        r#"{"k":["u1",0],"all":["u8",8],"lo":["u4",8],"hi":["u4",12],"end":["u1",16]}"#,
        17,
        "all 8 ulong, lo 8 uint, hi 12 uint, end 16 uchar",
    ),
    (r#"[["", "<f8"]]"#, 8, ""),
    ("u1, (2,2)f4, 3S2", 23, "f1 1 float[2][2], f2 17 char[3][2]"),
    (r#"[["a","|i1"],["","|V7"],["b","<i8"],["c","<u2"],["","|V6"]]"#, 24, "b 8 long, c 16 ushort"),
    (
        r#"{"names":["p","q"],"formats":["<u2","<f4"],"offsets":[12,4],"itemsize":20}"#,
        20,
        "p 12 ushort, q 4 float",
    ),
    (
        r#"{"names":["p","q"],"formats":["int8","float16"],"titles":["P",null],"aligned":true}"#,
        4,
        "p 0 char, q 2 half",
    ),
    (r#"[[["Speed","v"],"<f8"],["k","<i4"]]"#, 12, "v 0 double, k 8 int"),
    (r#"[["k","u1"],["in",[["s","<u2"],["t","u1"]],[3]]]"#, 10, "in[2].t 9 uchar"),
    (
        r#"[["k",">u2"],["z",">c16"],["when","<M8[ns]"],["text","<U2"],["raw","V3"]]"#,
        37,
        "z.im 10 double, when 18 long, text 26 uint[2], raw 34 uchar[3]",
    ),
    (r#"[["k","<i4"],["z","<c8"]]"#, 12, "z 4 cfloat"),
    (
        r#"[["v",[[["x","s0"],"<i2"],[["y","s1"],"<i2"],[["z","s2"],"<i2"],["padding0","<i2"]]],["w",[[["x","s0"],"<f4"],[["y","s1"],"<f4"]]]]"#,
        16,
        "v 0 short3, w 8 float2",
    ),
    (
        r#"{"fields":[{"name":"p","type":"float3"},{"name":"c","type":"float3"},{"name":"k","type":"float"}]}"#,
        48,
        "c 16 float3, k 32 float",
    ),
    (
        r#"{"fields":[{"name":"t","type":"char"},{"name":"m","type":"int[3]","shape":[2],"align":32},],}"#,
        64,
        "m 32 int[2][3]",
    ),
    (
        r#"{"version":1,"types":[{"name":"S","fields":[{"name":"a","type":"I"},{"name":"b","type":"struct I[2]"}]},{"name":"I","fields":[{"name":"n","type":"long"},{"name":"c","type":"char"}]}]}"#,
        48,
        "b[1].c 40 char",
    ),
    (
        r#"{"fields":[{"name":"a","type":"short  unsigned int"},{"name":"b","type":"int64_t"},{"name":"c","type":"cl_uint8"},{"name":"d","type":"f4"},{"name":"e","type":"i16"},{"name":"f","type":"size_t"}]}"#,
        96,
        "a 0 ushort, b 8 long, c 32 uint8, d 64 float, e 68 short, f 72 size_t",
    ),
    (
        r#"{"packed":true,"align":8,"fields":[{"name":"a","type":"char"},{"name":"b","type":"long"}]}"#,
        16,
        "b 1 long",
    ),
    (
        r#"{"fields":[{"name":"k","type":"char"},{"type":{"kind":"union","fields":[{"name":"v","type":"int2"},{"type":{"fields":[{"name":"lo","type":"int"},{"name":"hi","type":"int[2]"}]}}]}}]}"#,
        24,
        "v 8 int2, hi 12 int[2]",
    ),
    (
        r#"{"fields":[{"name":"k","type":"char"},{"name":"Mode","type":{"name":"Mode","kind":"enum","type":"long","values":{"LEAST":-9223372036854775808}}}]}"#,
        16,
        "Mode 8 Mode",
    ),
];

#[test]
fn every_form_means_its_layout() {
    for (text, size, members) in FORMS {
        let ty = described(text);
        let layout = Layout::predicted(&ty).unwrap();
        let mut source =
            format!("{}CL_LAYOUT_ASSERT(sizeof(S) == {size});\n", emit::host_c(&[ty]).unwrap());
        for member in members.split_terminator(", ") {
            let [path, offset, name] = Vec::from_iter(member.split(' '))[..] else {
                panic!("{member}")
            };
            assert_eq!(layout.find(path).unwrap().1.to_string(), name, "{text}");
            source += &format!("CL_LAYOUT_ASSERT(offsetof(S, {path}) == {offset});\n");
        }
        compile_as_c_and_cpp(&source);
    }
}

fn compile_as_c_and_cpp(source: &str) {
    let folder = Folder::default();
    folder.write("types.h", source).write("user.c", "#include \"types.h\"\n#include \"types.h\"\n");
    for (compiler, standard) in [("gcc", "-std=c11"), ("g++", "-std=c++11")] {
        Ran::of(&mut folder.command(
            compiler,
            &[standard, "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "user.c"],
        ))
        .expect(0, &[]);
    }
}

fn random_types(count: usize) -> Vec<Type> {
    let mut generator = Generator::new(5, true).with_variants();
    (0..count).map(|_| described(&generator.record().to_string())).collect()
}

#[test]
fn host_headers_of_random_types_hold_their_assertions_and_share_types() {
    let mut types = random_types(400);
    types.push(described(r#"[["class", "i4"], ["new", "f4"], ["int32_t", "u1"], ["linux", "u1"], ["WCHAR_MAX", "u1"], ["uint_fast8_t", "u1"], ["INTPTR_MIN", "u1"], ["_pad0", "u1"], ["", "V9"]]"#));
    compile_as_c_and_cpp(&(emit::host_c(&types).unwrap() + &emit::host_c(&types[..10]).unwrap()));
}

#[test]
fn json_reads_back_to_the_same_types() {
    let mut types = random_types(300);
    types.extend(FORMS.iter().map(|(text, ..)| described(text)));
    types.push(Description::parse(r#"[["a\"\n", "f4"]]"#, "float").unwrap().types()[0].clone());
    for ty in types {
        let json = emit::json(std::slice::from_ref(&ty)).unwrap();
        assert_eq!(described(&json), ty, "{json}");
    }
}

#[test]
fn python_reads_back_with_the_same_members_in_the_same_places() {
    fn places_of(layout: &Layout) -> Vec<(String, usize, usize)> {
        let mut places = Vec::new();
        for member in layout.dimensions().0.named_members() {
            places.push((member.label().to_owned(), member.offset, member.layout.size()));
            places.extend(places_of(&member.layout));
        }
        places.sort();
        places
    }
    let mut types = random_types(300);
    types.push(described(&doubling("union", 12)));
    let text = emit::python(&types).unwrap();
    assert!(text.contains(":="));
    let read = Description::parse(&text, "").unwrap();
    assert_eq!(read.types().len(), types.len());
    for (ty, back) in types.iter().zip(read.types()) {
        let [ours, theirs] = [ty, back].map(|ty| Layout::predicted(ty).unwrap());
        assert_eq!((ty.name(), ours.size()), (back.name(), theirs.size()));
        assert_eq!(places_of(&ours), places_of(&theirs), "{ty}");
    }
}

#[test]
fn names_change_by_one_rule_with_a_note() {
    let description = Description::parse(r#"[["local","i4"],["M_PI","i4"],["2nd try","i4"],["größe","i4"],["min","i4"],["a*/;","i4"]]"#, "step").unwrap();
    let text = emit::opencl(description.types(), Padding::Minimal).unwrap();
    assert!(text.contains("{\n    int local_;\n    int M_PI_;\n    int _2nd_try;\n    int gr__e;\n    int min;\n    int a___;\n} step_;"), "{text}");
    assert!(description.notes()[0].contains("`step` is `step_`, `local` is `local_`"));
}

#[test]
fn a_constant_that_two_enums_have_is_qualified_in_both() {
    let text = r#"{"types": [{"name": "Edge", "kind": "enum", "values": {"Off": 0, "Wrap": 1}},
        {"name": "Lamp", "kind": "enum", "values": {"On": 0, "Off": 1}}]}"#;
    let description = Description::parse(text, "S").unwrap();
    assert!(description.notes()[0].ends_with("`Off` is `Edge_Off`, `Off` is `Lamp_Off`"));
    let claim = "CL_LAYOUT_ASSERT(Edge_Off + 2 * Lamp_Off + 4 * Wrap + 8 * On == 6);";
    compile_as_c_and_cpp(&(emit::host_c(description.types()).unwrap() + claim));
}

#[test]
fn notes_warn_of_what_surprises() {
    let notes = |text: &str| Description::parse(text, "S").unwrap().notes().join("\n");
    assert!(notes(r#"[["a","u1"],["b","f4"]]"#).contains("`--align` avoids them"));
    assert!(notes(r#"[["a",">i4"]]"#).contains("big-endian"));
    assert!(notes("dtype([('a', [('b', 'u1')])])").contains("whether it is aligned"));
    assert!(notes(r#"[["a","float"]]"#).contains("8 bytes"));
    assert_eq!(notes(r#"[["a","f4"],["b","u4"]]"#), "");
    let realigned = Description::parse(r#"[["a","u1"],["b","f4"],["c","u1"]]"#, "S")
        .unwrap()
        .realigned()
        .unwrap();
    assert_eq!(
        (Layout::predicted(realigned.root().unwrap()).unwrap().size(), realigned.notes().len()),
        (12, 0)
    );
}

#[test]
fn refusals_have_a_place_a_cause_and_a_remedy() {
    let field = |rest: &str| {
        format!(
            r#"{{"name":"S","fields":[{{"name":"first","type":"int"}},{{"name":"it",{rest}}}]}}"#
        )
    };
    let cases = [
        ("u1, (2,24, 3f4".to_owned(), "(2,24", "(2,3)f4"),
        (r#"[["when", "M8[9]"]]"#.to_owned(), "M8[9]", "type string"),
        (field(r#""type":"doubel""#), "doubel", "did you mean `double`"),
        (
            field(r#""type":"int16""#),
            "int16",
            "`cl_int16` for OpenCL's vector of 16 `int`, or `int16_t`",
        ),
        (field(r#""type":"u8""#), "u8", "two meanings"),
        (field(r#""type":"char[0]""#), "char[0]", "`S.it`: a zero-length"),
        (field(r#""type":"S""#), "\"S\"", "`S` contains itself"),
        (field(r#""type":"int *""#), "int *", "pointer"),
        (field(r#""type":"int","algin":4"#), "algin", "did you mean `align`"),
        (field(r#""type":"int","type":"char""#), "type", "twice"),
        (field(r#""type":"int","align":3"#), "it", "power of two"),
        (
            field(r#""type":"int","offset":2"#),
            "it",
            "`first` (bytes 0..4) and `it` (bytes 2..6) overlap",
        ),
        (field(r#""type":"int","offset":-4"#), "-4", "from 0 up"),
        (field(r#""type":"long[4294967296][4294967296]""#), "it", "2 GiB"),
        (field(r#""type":{"fields":[]}"#), "fields", "`S_it` is empty"),
        (
            field(r#""type":{"kind":"enum","type":"uchar","values":{"BIG":256}}"#),
            "kind",
            "`BIG` is 256",
        ),
        (field(r#""type":"long double""#), "it", "no OpenCL device"),
        (r#"[["a b","i4"],["a-b","i4"]]"#.to_owned(), "a-b", "both be printed as `a_b`"),
        (r#"[["ok","i4"],["thing","|O"]]"#.to_owned(), "|O", "`S.thing`"),
        (
            "{'names': ['a', 'b'], 'formats': ['i8', 'i4'], 'offsets': [0, 4]}".to_owned(),
            "'b'",
            "overlap",
        ),
        (
            r#"{"names":["a"],"formats":["i8"],"itemsize":4}"#.to_owned(),
            "\"a\"",
            "past the size of 4",
        ),
        (r#"{"names":["a"],"formats":[]}"#.to_owned(), "[]", "1 names, but 0 formats"),
        (r#"[["","|V80"]]"#.to_owned(), "", "str(dtype)"),
        (r#"{"version":2,"types":[]}"#.to_owned(), "2", "upgrade"),
        (r#"{"name": "S", "fields": ["#.to_owned(), "", "ends early"),
        ("// mine\n[[\"a\", \"i4\"]]".to_owned(), "", "no comments"),
        ("[('a', open('x'))]".to_owned(), "open('x')", "never run"),
        ("np.dtype([('a', 'u1')], aligned=True)".to_owned(), "aligned", "did you mean `align`"),
        (r#"{"names": ["a" "b"], "formats": ["u1"]}"#.to_owned(), "", "commas"),
        (r#"{"name": "S" "T", "fields": []}"#.to_owned(), "", "commas"),
        ("u1,".repeat(1 << 20), "u1", "limit of 64 KiB"),
    ];
    for (text, place, words) in cases {
        let error = Description::parse(&text, "S").expect_err(&text);
        assert!(error.to_string().contains(words) && error.remedy().is_some(), "{text}: {error}");
        assert!(text[error.span().unwrap()].contains(place), "{text}: {:?}", error.span());
    }
}

#[test]
fn nesting_stops_at_64_in_every_form() {
    let forms = |depth: usize| {
        let wrap = |open: &str, core: &str, close: &str| {
            format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
        };
        let link = |level: usize| {
            format!(
                r#"{{"name":"T{level}","fields":[{{"name":"a","type":"{}"}}]}}"#,
                if level == depth { "int".to_owned() } else { format!("T{}", level + 1) }
            )
        };
        [
            wrap(r#"{"fields":[{"name":"a","shape":[1],"type":"#, "\"int\"", "}]}"),
            wrap("[('a', ", "'i4'", ")]"),
            wrap("dtype({'names': ['a'], 'formats': [(", "'i4'", ", (1,))]})"),
            format!(r#"{{"types":[{}]}}"#, Vec::from_iter((1..=depth).map(link)).join(",")),
        ]
    };
    forms(64)
        .iter()
        .for_each(|text| assert_eq!(Layout::predicted(&described(text)).unwrap().size(), 4));
    for text in [65, 20_000].into_iter().flat_map(forms) {
        assert!(
            Description::parse(&text, "S").unwrap_err().to_string().contains("limit of 64"),
            "{}",
            &text[..40]
        );
    }
}

#[test]
fn a_file_over_16_mib_is_refused_without_being_read_whole() {
    assert!(Source::read(std::io::repeat(b' ')).unwrap_err().to_string().contains("16 MiB"));
    assert!(
        Source::read(&b"\x93NUMPY\x02\x00\xff\xff\xff\xff"[..])
            .unwrap_err()
            .to_string()
            .contains("16 MiB")
    );
}
