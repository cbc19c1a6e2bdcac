//! Our rules against NVIDIA's compilers and clang, on random types.

use std::ffi::{CStr, CString};

use cl_layout::clang::Dialect;
use cl_layout::cuda::cudarc::nvrtc::{compile_ptx, result};
use cl_layout::emit::{self, Padding};
use cl_layout::{Check, CheckOptions, Header, Report, Type};
use cl_layout_tests::programs::{Folder, Ran};
use cl_layout_tests::random::Generator;
use cl_layout_tests::{described, report_of};
use serde_json::{Value, json};

use crate::{compile_options, for_each_seed, nvrtc};

const CHUNK: usize = 50;

fn random_types(seed: u64) -> (Vec<Type>, Padding) {
    let mut generator = Generator::new(seed, true).with_variants();
    let types = (0..CHUNK).map(|_| described(&generator.record().to_string())).collect();
    (types, if seed % 4 == 3 { Padding::Explicit } else { Padding::Minimal })
}

#[track_caller]
fn assert_all_pass(report: Report, seed: u64) {
    assert_eq!(report.types.len(), CHUNK);
    let said =
        Vec::from_iter(report.all_findings().chain(report.all_warnings()).map(ToString::to_string));
    assert!(said.is_empty(), "seed {seed}, {}: {said:#?}", report.device);
}

/// NVRTC 12 cannot make errors of them, and cudarc's safe call drops the log of a success.
fn warnings_about(source: String) -> String {
    let source = CString::new(source).unwrap();
    let folders = compile_options().include_paths;
    let options = Vec::from_iter(folders.iter().map(|folder| format!("-I{folder}")));
    let program = result::create_program(&source, None).unwrap();
    // SAFETY: the program is live until the last call.
    unsafe {
        let outcome = result::compile_program(program, &options);
        let log = result::get_program_log(program).unwrap();
        result::destroy_program(program).unwrap();
        let log = CStr::from_ptr(log.as_ptr()).to_string_lossy().into_owned();
        outcome.expect(&log);
        log
    }
}

#[test]
fn nvrtc_agrees_and_has_no_warning() {
    for_each_seed(CHUNK, |seed| {
        let (types, padding) = random_types(seed);
        assert_all_pass(nvrtc().verify_types(&types, padding).unwrap(), seed);
        assert_eq!(warnings_about(emit::cuda(&types, padding).unwrap()), "");
    });
}

#[test]
fn clang_agrees_also_for_windows() {
    for_each_seed(CHUNK, |seed| {
        let (types, padding) = random_types(seed);
        let check = Check::new(CheckOptions::default()).types(&types).padding(padding);
        for dialect in [Dialect::cuda(), Dialect::cuda().target("x86_64-pc-windows-msvc")] {
            assert_all_pass(check.predict(&dialect).unwrap(), seed);
        }
    });
}

/// Both of its passes compile the assertions.
#[test]
fn nvcc_agrees_and_has_no_warning() {
    let nvcc = std::env::var_os("CL_LAYOUT_NVCC").unwrap_or("nvcc".into());
    let folder = Folder::default();
    for (types, padding) in (0..4).map(random_types) {
        folder.write("types.cu", emit::cuda(&types, padding).unwrap().repeat(2));
        let arguments =
            ["-c", "types.cu", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"];
        Ran::of(&mut folder.command(&nvcc, &arguments)).expect(0, &[]);
    }
}

/// Changes a struct in a way that a maintainer might.
fn plant_drift(record: &mut Value, generator: &mut Generator) {
    let fields = record["fields"].as_array_mut().unwrap();
    let at = generator.rng.usize(..fields.len());
    let is_named = fields[at].get("name").is_some();
    match generator.rng.usize(..5) {
        0 if is_named => fields[at]["name"] = json!("renamed"),
        1 if is_named => fields[at]["shape"] = json!([5]),
        2 if is_named => {
            let name = format!("New{}", generator.rng.u32(..));
            fields[at]["type"] = json!({"name": name, "fields": [{"name": "a", "type": "int"}]});
        }
        3 if is_named && fields.len() > 1 => drop(fields.remove(at)),
        // It often fits in padding, and then moves nothing.
        _ => fields.insert(at + 1, json!({"name": "added", "type": "uchar"})),
    }
}

#[test]
fn planted_drifts_are_found() {
    for_each_seed(4 * CHUNK, |seed| {
        let mut generator = Generator::new(1000 + seed, true).with_variants();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for index in 0..CHUNK {
            let mut record = generator.record();
            ours.push(described(&record.to_string()));
            if index % 5 > 0 {
                plant_drift(&mut record, &mut generator);
            }
            theirs.push(described(&record.to_string()));
        }
        let header = Header::new("drifted.cuh", emit::cuda(&theirs, Padding::Minimal).unwrap());
        let check = Check::new(CheckOptions::default()).types(&ours).header(header);
        for report in [check.run_nvrtc(&nvrtc()), check.predict(&Dialect::cuda())].map(report_of) {
            assert_eq!(report.types.len(), CHUNK);
            for (index, ty) in report.types.iter().enumerate() {
                let said =
                    Vec::from_iter(ty.findings.iter().chain(&ty.warnings).map(ToString::to_string));
                assert_eq!(
                    said.is_empty(),
                    index % 5 == 0,
                    "seed {seed}, {}: `{}`: {said:?}",
                    report.device,
                    ty.name
                );
            }
        }
    });
}

/// ptxas may misread a number of 8 bytes whose pieces it is allowed to load together.
#[test]
fn a_misaligned_double_is_loaded_piece_by_piece() {
    let ty = described(
        r#"{"align": 16, "fields": [
            {"name": "first", "type": "short"},
            {"name": "alone", "type": "double", "offset": 2},
            {"name": "inner", "type": {"name": "Inner", "fields": [{"name": "id", "type": "long"}]}, "offset": 10}
        ]}"#,
    );
    let kernel = "__global__ void k(S *s, double *out) { *out = s->alone + s->inner.id; }";
    let source = emit::cuda(&[ty], Padding::Minimal).unwrap() + kernel;
    let ptx = compile_ptx(source).unwrap().to_src();
    assert!(ptx.contains("ld.volatile.global") && !ptx.contains("ld.global"), "{ptx}");
}

/// A load from a copy of the whole may be as wide as its member, wherever that lies.
#[test]
fn a_copy_of_the_whole_has_no_misaligned_load() {
    for (align, member, offset) in
        [(8, "double", 10), (4, "double", 4), (4, "int", 1), (2, "float", 2), (2, "short", 1)]
    {
        let number = json!({"name": "v", "type": member, "offset": offset});
        let inner = json!({"name": "P", "packed": true, "fields": [number]});
        for (field, path) in [(&number, "v"), (&json!({"name": "p", "type": inner}), "p.v")] {
            let ty = described(&json!({"align": align, "fields": [field]}).to_string());
            let kernel = format!(
                "__global__ void k(S *s, double *out) {{ S copy = *s; *out = copy.{path}; }}"
            );
            let ptx = compile_ptx(emit::cuda(&[ty], Padding::Minimal).unwrap() + &kernel)
                .unwrap()
                .to_src();

            let loads = Vec::from_iter(
                ptx.lines().filter(|line| line.contains("ld.") && line.contains(".global")),
            );
            assert!(!loads.is_empty(), "{ptx}");
            for load in loads {
                let (name, address) = load.trim().split_once(char::is_whitespace).unwrap();
                let (before, bits) = name.rsplit_once('.').unwrap();
                let lanes =
                    before.rsplit_once(".v").and_then(|(_, it)| it.parse().ok()).unwrap_or(1);
                let width = lanes * bits[1..].parse::<usize>().unwrap() / 8;
                let at = address
                    .split_once('+')
                    .map_or(0, |(_, it)| it.trim_end_matches("];").parse().unwrap());
                assert!(width <= align && at % width == 0, "{member} at {offset}: {load}");
            }
        }
    }
}
