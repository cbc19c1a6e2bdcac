//! `import`, with the device's own compiler as the oracle.

use cl_layout_tests::doubling;
use cl_layout_tests::programs::{Folder, Ran, binary};

fn scene() -> Folder {
    let folder = Folder::default();
    folder.write("scene.cl", include_str!("../../data/scene.cl"));
    folder
}

#[test]
fn what_is_imported_passes_against_its_header_and_as_our_own_c() {
    let folder = scene();
    let imported = folder.cli("import scene.cl -D STEPS=3").expect(
        0,
        &[
            r#""next", "type": "uintptr_t""#,
            r#""length", "type": "size_t""#,
            r#""FINISH_GLOSS": 5"#,
        ],
    );
    assert!(imported.contains("{\"name\": \"Block\", \"packed\": true, \"fields\": [\n    {\"name\": \"scale\", \"type\": \"half\"},"), "{imported}");

    // A macro declares one of `Scene`'s members, so its gaps may hide another.
    folder
        .write("scene.json", imported)
        .cli("check scene.json --header scene.cl -D STEPS=3 --ignore not-compared")
        .expect(0, &["World: ok", "Scene: ok", "Loose: ok"]);
    folder.cli("check scene.json").expect(0, &[]);
    folder
        .cli("check scene.json --header scene.cl")
        .expect(1, &["`Ramp.stops`: the host has `float4[3]`, and the kernel `float4[4]`"]);
    folder.cli("emit scene.json").expect(0, &["} __attribute__((packed, aligned(64))) Wide;"]);
}

#[test]
fn chosen_types_come_with_what_they_need_in_any_language() {
    let folder = scene();
    assert!(
        !folder
            .cli("import scene.cl --type Ramp_s --type Row")
            .expect(0, &[r#""name": "Ramp_s""#, r#""name": "Row", "type": "long""#])
            .contains("Scene")
    );
    folder
        .cli("import scene.cl --type Scene --to rust")
        .expect(0, &["pub struct Ramp {", "pub enum Finish {", "pub union Scene_anonymous0 {"]);
    let dtype = folder.cli("import scene.cl --type Ramp --to python").expect(0, &[]);
    folder.python(
        &format!(
            "import numpy as np\nassert {}.fields['wraps'] == (np.dtype('?'), 66)",
            dtype.trim()
        ),
        &[],
    );
}

#[test]
fn members_moved_without_an_attribute_of_their_own_are_found_where_the_device_has_them() {
    let folder = Folder::default();
    folder.write(
        "moved.h",
        "typedef int loose __attribute__((aligned(2)));
         typedef int tight __attribute__((aligned(16)));
         struct Typedefs { char a; loose b; tight c; struct Inner { char d[FLT_RADIX]; long e; } inner; };
         #pragma pack(2)
         struct Pragma { char a; long b; short c __attribute__((aligned(2))); };",
    );
    let imported = folder.cli("import moved.h --type Typedefs --type Inner --type Pragma");
    folder.write("moved.json", imported.expect(0, &[]));
    folder.cli("check moved.json --header moved.h").expect(0, &["checked 3 types"]);
    folder
        .write("plain.h", "struct Plain { char a; long b; };")
        .cli("import plain.h --build-options -fpack-struct=2")
        .expect(0, &[r#""offset": 2"#]);
}

#[test]
fn deeply_shared_types_are_imported_or_refused_under_a_cap_on_time() {
    let folder = Folder::default();
    let header = folder.write("in.json", doubling("union", 60)).cli("emit in.json").expect(0, &[]);
    let import = |header: String| {
        let capped = "ulimit -t 20; exec \"$0\" import in.h --type T59";
        Ran::of(folder.write("in.h", header).command("bash", &["-c", capped]).arg(binary()))
    };
    import(header.replace("} T59", "} __attribute__((packed)) T59"))
        .expect(2, &["too long", "`T59`"]);
    import(header).expect(0, &[r#""name": "T0""#]);
}

#[test]
fn failures_say_what_to_do() {
    let folder = scene();
    folder.cli("import scene.cl --type Scen").expect(2, &["no type `Scen`", "Scene"]);
    folder
        .write("bad.h", "struct S { floot x; };")
        .cli("import bad.h")
        .expect(2, &["bad.h:1:12", "floot"]);
    folder
        .write("open.h", "struct S { int n; int rest[]; };")
        .cli("import open.h --type S")
        .expect(2, &["`S.rest`"]);
    let no_libclang = [("LIBCLANG_PATH", "/nonexistent")];
    folder.cli_with("import scene.cl", &no_libclang).expect(2, &["libclang-dev"]);
    folder.write("a.json", crate::DTYPE).cli_with("emit a.json", &no_libclang).expect(0, &[]);
}

#[test]
fn atomics_and_built_in_constants_are_what_the_device_has() {
    let constants = "CLK_FILTER_LINEAR CLK_ADDRESS_REPEAT CLK_ADDRESS_CLAMP_TO_EDGE CLK_GLOBAL_MEM_FENCE \
        CLK_NORMALIZED_COORDS_TRUE CLK_BGRA CLK_HALF_FLOAT (int)(M_PI_F*1000) (int)(M_2_SQRTPI*1e6) (int)(1/FLT_EPSILON)";
    let constants: String =
        constants.split(' ').enumerate().map(|(n, value)| format!("C{n} = {value}, ")).collect();
    let folder = Folder::default();
    folder.write("k.cl", format!("enum Known {{ {constants} }}; struct Tally {{ atomic_uint hits; atomic_float sum[2]; }};"));
    for options in ["", " --build-options=-cl-std=CL2.0"] {
        folder.cli(&format!("import k.cl -o k.json{options}")).expect(0, &[]);
        assert!(folder.read("k.json").contains(r#""hits", "type": "uint""#));
        folder
            .cli("check k.json --header k.cl --strict --device pocl")
            .expect(0, &["Known: ok", "Tally: ok"]);
    }
}

#[test]
fn a_typedefs_alignment_is_kept_and_each_note_comes_once() {
    let folder = Folder::default();
    folder.write(
        "k.cl",
        "typedef struct { float4 a, b; } Pair __attribute__((aligned(32)));
         typedef struct Open { int n; int rest[]; } Open; typedef Open Again;",
    );
    let ran = folder.cli("import k.cl");
    assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
    ran.expect(0, &[r#""name": "Pair", "align": 32"#, "`Open` is left out"]);
}

#[test]
fn output_reads_back_with_every_type_that_was_asked_for_and_can_be_checked() {
    let folder = scene();
    let import = "import scene.cl --type Ramp --type Scene --to python -o types.py";
    folder.cli(&format!("{import} --check")).expect(1, &["stale"]);
    folder.cli(import).expect(0, &[]);
    folder.cli(&format!("{import} --check")).expect(0, &[]);
    folder.cli("show types.py").expect(0, &["Ramp: 80 bytes", "Scene: "]);
    folder
        .cli("emit types.py --type Ramp --type Scene --to python")
        .expect(0, &["\"Ramp\": np.dtype"]);
    folder.cli("import scene.cl -o scene.cl").expect(2, &["would be lost"]);
}
