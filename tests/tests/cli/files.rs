//! Files as editors and shells really save them.

use cl_layout_tests::programs::{Folder, OCLGRIND, Ran, binary};

fn savings(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        format!("\n  {text}\n\n").into(),
    ]
}

#[test]
fn a_description_means_the_same_however_it_is_saved() {
    let folder = Folder::default();
    for text in [
        "{\"fields\": [\n{\"name\": \"größe\", \"type\": \"int\"}\n]}\n",
        "dtype([('größe', '<i4'),\n       ('b', 'u1')])\n",
        ">i4\n",
    ] {
        let clean = folder.write("S.json", text).cli("emit S.json --to json").expect(0, &[]);
        for bytes in savings(text) {
            let path = "my files/übung/S.json";
            assert_eq!(
                Ran::of(
                    &mut folder
                        .write(path, bytes)
                        .command(binary(), &["emit", path, "--to", "json"])
                )
                .expect(0, &[]),
                clean
            );
        }
    }
    folder
        .write("latin.json", b"[[\"gr\xf6\xdfe\", \"i4\"]]")
        .cli("emit latin.json")
        .expect(2, &["latin.json", "not UTF-8", "save it as"]);
}

#[test]
fn so_does_a_header_with_its_includes_under_paths_with_spaces() {
    let (folder, text) = (
        Folder::default(),
        "// Größe\n#include \"beside.h\"\n#include \"far.h\"\n#define BOTH a; \\\n  far_t größe\ntypedef struct { beside_t BOTH; WORD c; } S;\n",
    );
    folder
        .write("my kernels/beside.h", b"// \xe9t\xe9\ntypedef int beside_t;")
        .write("other dir/far.h", "typedef float far_t;");
    folder.write("S.json", r#"[["a", "i4"], ["größe", "f4"], ["c", "u4"]]"#);
    let latin_1 = [b"/* \xa9 Fran\xe7ois */\n", text.as_bytes()].concat();
    for bytes in savings(text).into_iter().chain([latin_1]) {
        let options = ["my kernels/k.cl", "-I", "other dir", "-D", "WORD=unsigned int"];
        folder.write(options[0], bytes);
        Ran::of(
            folder
                .command(binary(), &["check", "S.json", "--header"])
                .args(options)
                .env("OCL_ICD_VENDORS", OCLGRIND),
        )
        .expect(0, &["S: ok"]);
        Ran::of(folder.command(binary(), &["import"]).args(options))
            .expect(0, &[r#"{"name": "größe", "type": "float"}"#]);
    }
    let check = || {
        Ran::of(&mut folder.command(
            binary(),
            &["check", "S.json", "--header", "my kernels/k.cl", "-Iother dir", "-DWORD=uint"],
        ))
    };
    check().expect(0, &[]);
    folder.write("other dir/far.h", "typedef int far_t;");
    check().expect(1, &["`S.größe`: expected `float`, found `int`"]);
}
