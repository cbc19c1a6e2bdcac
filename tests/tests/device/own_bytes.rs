//! Rust hosts that upload their own bytes: `verify_layouts` and `#[cl(padding)]`.

use cl_layout::report::Rule;
use cl_layout::{CheckOptions, Header, Layout};
use cl_layout_tests::report_of;
use cl_layout_tests::zoo::Pair;

use crate::{caps_alignment, device, evaluate, raw_bytes};

mod lights {
    use cl_layout::ClStruct;

    #[derive(ClStruct)]
    #[repr(C)]
    pub struct Tight {
        #[cl(vector)]
        pub at: [f32; 3],
        pub watts: f32,
    }

    #[derive(ClStruct, Debug, PartialEq)]
    #[repr(C)]
    #[cl(convert)] // For a device that caps alignment.
    pub struct Padded {
        #[cl(vector)]
        pub at: [f32; 3],
        #[cl(padding)]
        pub lane: f32,
        pub watts: f32,
        #[cl(padding)]
        pub tail: [u8; 12],
    }
}

#[test]
fn only_the_padded_struct_may_be_uploaded_as_it_is() {
    let twin = |name| format!("typedef struct {{ float3 at; float watts; }} {name};");
    let header = Header::new("lights.h", twin("Tight") + &twin("Padded"));
    let layouts = Layout::enrolled_in(concat!(module_path!(), "::lights")).unwrap();
    let report = report_of(device().verify_layouts(&layouts, &header));
    let of = |name: &str| report.types.iter().find(|ty| ty.name == name).unwrap();
    let misplaced = &of("Tight").findings[0];
    assert_eq!(
        misplaced.to_string(),
        "`Tight.watts`: it is at offset 12 on the host, and offset 16 in the kernel"
    );
    assert!(misplaced.fix.contains("#[cl(padding)] watts_pad: [u8; 4]"), "{}", misplaced.fix);
    // With alignment capped, the kernel's struct ends after `watts`.
    assert_eq!(of("Padded").findings.is_empty(), !caps_alignment(), "{report}");
}

#[test]
fn a_struct_that_a_kernel_takes_needs_a_layout() {
    let header = Header::new(
        "k.cl",
        "typedef struct { uint key; float value; } Pair; typedef float real;
         typedef struct { int n; } Forgotten; typedef struct { int n; } Private;
         kernel void k(global Pair *pairs, Forgotten forgotten, real gain) { Private own; }",
    );
    let layouts = [Layout::of::<Pair>().unwrap()];
    let quick = CheckOptions::default().without_data();
    let verify = |options| device().with_check_options(options).verify_layouts(&layouts, &header);

    let report = report_of(verify(quick.clone()));
    assert!(!report.is_ok() && report.coverage.unpaired == ["Forgotten"], "{report}");
    verify(quick.clone().allow("Forgotten")).unwrap();
    verify(quick.ignore(Rule::Unpaired)).unwrap();

    let named = device().verify_header(&[cl_layout::type_of::<Pair>().unwrap()], &header).unwrap();
    assert!(named.notes[0].contains("`Forgotten`"), "{named}");
}

#[test]
fn padding_is_no_member_in_c_and_zero_on_the_device() {
    let declaration = cl_layout::declaration::<lights::Padded>().unwrap();
    assert!(declaration.contains("{\n    float3 at;\n    float watts;\n}"), "{declaration}");
    let light = |lane, tail| lights::Padded { at: [1.0, 2.0, 3.0], lane, watts: 60.0, tail };
    let buffer = device().upload(&[light(9.0, [9; 12])]).unwrap();
    assert_eq!(evaluate(device(), &buffer, "b.at.z + b.watts"), [63]);
    let bytes = raw_bytes(device(), &buffer);
    assert!(bytes[12..16].iter().chain(&bytes[20..]).all(|byte| *byte == 0), "{bytes:?}");
    assert_eq!(buffer.to_vec().unwrap(), [light(0.0, [0; 12])]);
}
