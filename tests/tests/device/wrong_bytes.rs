//! Launches that would pass wrong bytes, and headers that would mislead the probe.

use cl_layout::emit::{self, Options};
use cl_layout::{ClStruct, ErrorKind, Half4, Header, Kernel, f16, type_of};
use cl_layout_tests::zoo::Pair;
use cl_layout_tests::{described, refused};

use crate::device;

fn kernel(source: &str) -> Kernel {
    device().program(source).build().unwrap().kernel("k").unwrap()
}

fn launch(kernel: Kernel) -> cl_layout::Result<()> {
    // SAFETY: each kernel here takes one record from each buffer, and they all have one.
    unsafe { kernel.launch(1) }
}

#[test]
fn a_struct_of_the_same_name_must_have_the_same_members() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C)]
    struct Settings {
        max_depth: u32,
        time_step: f32,
    }

    let out = device().zeroed::<f32>(1).unwrap();
    let run = |members: &str, value: &str| {
        let source = format!(
            "typedef struct {{ {members} }} Settings;
             kernel void k(global float *out, Settings s) {{ *out = {value}; }}"
        );
        launch(kernel(&source).arg(&out).arg(Settings { max_depth: 3, time_step: 0.5 }))
    };
    refused(
        run("float timeStep; uint maxDepth;", "0"),
        ErrorKind::Argument,
        &["argument 1", "offset 4"],
    );
    refused(run("long id;", "0"), ErrorKind::Argument, &["would misread `Settings`", "`long`"]);
    refused(run("uint a; uint b;", "0"), ErrorKind::Argument, &["`float`"]);
    refused(run("uint n; float dt;", "0"), ErrorKind::Argument, &["may misread", "`dt`"]);

    run("uint maxDepth; float timeStep;", "s.timeStep").unwrap();
    assert_eq!(out.to_vec().unwrap(), [0.5]);
}

#[test]
fn a_pointer_to_arrays_takes_only_their_element() {
    let source = "typedef struct { uint key; float value; } Own;
        kernel void k(global int m[][2], global const Own own[][1]) { m[0][1] = own[0][0].key; }";
    let rows = device().zeroed::<[i32; 2]>(1).unwrap();
    let flat = device().zeroed::<i32>(2).unwrap();
    let floats = device().zeroed::<f32>(2).unwrap();
    let pairs = device().upload(&[Pair { key: 4, value: 0.0 }]).unwrap();
    launch(kernel(source).arg(&rows).arg(&pairs)).unwrap();
    launch(kernel(source).arg(&flat).arg(&pairs)).unwrap();
    assert_eq!((rows.to_vec().unwrap(), flat.to_vec().unwrap()), (vec![[0, 4]], vec![0, 4]));
    refused(
        launch(kernel(source).arg(&floats).arg(&pairs)),
        ErrorKind::Argument,
        &["`float`", "`int`"],
    );
    refused(launch(kernel(source).arg(&flat).arg(&floats)), ErrorKind::Argument, &["`Own`"]);
}

#[test]
fn an_over_aligned_value_arrives_or_is_refused() {
    #[derive(ClStruct)]
    struct Small(u32);
    #[derive(ClStruct)]
    #[cl(align = 16)]
    struct Wide(u64, u64);

    let source =
        "kernel void after(global ulong *out, Small s, Wide w) { *out = s._0 + w._0 + w._1; }
        kernel void before(global ulong *out, Wide w, Small s) { *out = s._0 + w._0 + w._1; }";
    let program = device().program(source).declare::<Small>().declare::<Wide>().build().unwrap();
    let out = device().zeroed::<u64>(1).unwrap();
    launch(program.kernel("before").unwrap().arg(&out).arg(Wide(20, 300)).arg(Small(1))).unwrap();
    assert_eq!(out.to_vec().unwrap(), [321]);
    // Which it is depends on the driver's version and the processor.
    match launch(program.kernel("after").unwrap().arg(&out).arg(Small(4)).arg(Wide(50, 600))) {
        Ok(()) => assert_eq!(out.to_vec().unwrap(), [654]),
        outcome => refused(outcome, ErrorKind::Argument, &["argument 2", "first struct by value"]),
    }
}

#[test]
fn half_vectors_compile_where_their_names_are_reserved() {
    #[derive(ClStruct)]
    struct Colour(Half4);

    let types = [type_of::<Colour>().unwrap()];
    let reserved =
        "#undef cl_khr_fp16\n#define half4 reserved_half4\ntypedef struct Reserved half4;\n";
    let with = |options: Options| {
        let text = emit::opencl_with(&types, &options).unwrap();
        device().program(format!("{reserved}{text}kernel void k(global Colour *c) {{}}")).build()
    };
    refused(with(Options::default()), ErrorKind::Build, &["redefinition"]);
    with(Options::default().portable_halves()).unwrap();

    let source = "kernel void k(global Colour *c, global half4 *h, global float *out) {
        *out = vload_half(1, (global half *)&c->_0) + vload_half(2, (global half *)h);
    }";
    let lanes = Half4([1.0, 2.0, 4.0, 8.0].map(f16::from_f32));
    let out = device().zeroed::<f32>(1).unwrap();
    let kernel = device().program(source).declare::<Colour>().build().unwrap().kernel("k").unwrap();
    let colours = device().upload(&[Colour(lanes)]).unwrap();
    launch(kernel.arg(&colours).arg(&device().upload(&[lanes]).unwrap()).arg(&out)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [6.0]);
}

#[test]
fn the_probe_ignores_a_headers_macros() {
    for macros in [
        "#define if(condition)",
        "#define cl_layout_out cl_layout_out[1]",
        "#define cl_layout_at cl_layout_at = 99999, cl_layout_other",
        "#define unsigned\n#define int long",
        "#define sizeof(x) 1\n#define void int\n#define get_global_id(x) 99999",
    ] {
        let text = format!("typedef struct {{ uint key; float value; }} Pair;\n{macros}\n");
        let report =
            device().verify_header(&[type_of::<Pair>().unwrap()], &Header::new("pair.h", text));
        assert!(report.as_ref().is_ok_and(|report| report.is_ok()), "{macros}: {report:?}");
    }
}

#[test]
fn two_types_of_one_name_are_measured_together() {
    let types =
        [r#"[["first", "u1"]]"#, r#"[["first", "u2"]]"#, r#"[["other", "u4", 3]]"#].map(described);
    let layouts = device().measure_types(&types).unwrap();
    assert_eq!(Vec::from_iter(layouts.iter().map(|layout| layout.size())), [1, 2, 12]);
}
