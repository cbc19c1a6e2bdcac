//! What users stored keeps opening, and fresh documents keep what the stored ones have.

use std::collections::BTreeSet;

use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::layout::map::Map;
use cl_layout::report::Format;
use cl_layout::{Layout, Report, Result, Type, type_of};
use cl_layout_tests::programs::{Folder, OCLGRIND, Ran};
use serde_json::Value;

use crate::{command, data, json, run, stored};

#[allow(dead_code)]
mod exported {
    include!("../../data/released/emitted/types.rs");
}

/// The keys that hold prose, or a device's name.
const WORDED: [&str; 7] = ["device", "message", "expected", "found", "fix", "not_tried", "check"];

/// Asserts that `fresh` has all that `stored` has. Keys may be added, and prose may change.
fn assert_keeps(fresh: &Value, stored: &Value, path: &str) {
    match (fresh, stored) {
        (Value::Object(fresh), Value::Object(stored)) => {
            for (key, value) in stored {
                let path = format!("{path}.{key}");
                let kept = fresh.get(key).unwrap_or_else(|| panic!("{path} is gone"));
                if key == "notes" {
                    assert!(kept.is_array(), "{path}");
                } else if value.is_string() && WORDED.contains(&key.as_str()) {
                    assert!(kept.is_string(), "{path}");
                } else {
                    assert_keeps(kept, value, &path);
                }
            }
        }
        (Value::Array(fresh), Value::Array(stored)) => {
            assert_eq!(fresh.len(), stored.len(), "{path}");
            for (index, (fresh, stored)) in fresh.iter().zip(stored).enumerate() {
                assert_keeps(fresh, stored, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(fresh, stored, "{path}"),
    }
}

/// Asserts that `types` give the declarations of the emitted file `name`, in any order.
fn assert_declares(types: &[Type], name: &str) -> Result<()> {
    let declarations = |text: String| -> BTreeSet<String> {
        text.trim_end().split("\n\n").map(str::to_owned).collect()
    };
    let fresh = emit::opencl(types, Padding::Minimal)?;
    assert_eq!(declarations(fresh), declarations(stored(&format!("emitted/{name}"))), "{name}");
    Ok(())
}

#[test]
fn exported_types_open_as_the_same_types() -> Result<()> {
    let open = |name: &str| Description::read(data("emitted").join(name));
    for (description, text) in [("types.json", "types.cl"), ("derived.json", "derived.cl")] {
        assert_declares(open(description)?.types(), text)?;
    }
    let from_rust = [type_of::<exported::Cell>()?, type_of::<exported::Pixel>()?];
    assert_declares(&from_rust, "types.cl")?;

    let cell = Layout::predicted(&from_rust[0])?;
    for name in ["types.py.txt", "imported_types.json"] {
        let description = open(name)?;
        let ty = description.types().iter().find(|ty| ty.name() == Some("Cell")).unwrap();
        let layout = Layout::predicted(ty)?;
        assert_eq!(layout.size(), cell.size(), "{name}");
        assert_eq!(layout.find("head.tag")?.0, cell.find("head.tag")?.0, "{name}");
    }
    Ok(())
}

#[test]
fn maps_keep_their_keys() {
    let document = json(&stored("show.json"));
    assert_keeps(&json(&run("show ../types.json --format json", 0)), &document, "show");

    let maps: Vec<Map> = serde_json::from_value(document["types"].clone()).unwrap();
    assert_keeps(&serde_json::to_value(maps).unwrap(), &document["types"], "maps");
}

#[test]
fn reports_keep_their_keys() {
    let on_device = "check packed.txt --name Sample --align --header drifted.h --device pocl";
    let of_host = "check --host host.cpp --header lights.cl --type Light \
        --host-options -DPOWER=int --allow Light.power --device-target spir64";
    for (name, args, status) in [("report.json", on_device, 1), ("host_report.json", of_host, 0)] {
        let document = json(&stored(name));
        assert_keeps(&json(&run(&format!("{args} --format json"), status)), &document, name);

        let reports: Vec<Report> = serde_json::from_value(document["devices"].clone()).unwrap();
        assert_keeps(&json(&Format::Json.render(&reports)), &document, name);
    }
}

#[test]
fn a_drifted_header_keeps_its_report() {
    let (folder, header) = (Folder::default(), stored("drift/types.h"));
    folder.write("types.json", stored("drift/types.json")).write("types.h", &header);
    folder.cli("emit types.json -o types.h --check").expect(0, &[]);

    let shown = folder.cli("show types.json --format json").expect(0, &[]);
    assert_keeps(&json(&shown), &json(&stored("drift/show.json")), "show");

    let document = json(&stored("drift/report.json"));
    folder.write("drifted.h", header.replace("uint bits", "int bits"));
    let check = "check types.json --header drifted.h --format json";
    let checked = folder.cli_with(check, &[("OCL_ICD_VENDORS", OCLGRIND)]).expect(1, &[]);
    assert_keeps(&json(&checked), &document, "report");
    assert!(!serde_json::from_value::<Report>(document["devices"][0].clone()).unwrap().is_ok());
}

#[test]
fn a_stored_baseline_accepts_the_same_findings() {
    let ran = Ran::of(command("check --format json").current_dir(data("baseline")));

    // An entry that no longer applied would be a note.
    assert_eq!(ran.err, "");
    let document = json(&ran.expect(0, &[]));

    let reports: Vec<Report> = serde_json::from_value(document["devices"].clone()).unwrap();
    assert_eq!(Vec::from_iter(reports.iter().map(|report| report.accepted.len())), [4, 8]);
}
