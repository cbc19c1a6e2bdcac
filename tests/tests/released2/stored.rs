//! What users stored keeps opening, and fresh documents keep what the stored ones have.

use std::collections::BTreeSet;

use cl_layout::describe::Description;
use cl_layout::emit::{self, Padding};
use cl_layout::layout::map::Map;
use cl_layout::report::{Finding, FindingKind, Format, Part, Row, Space, SpaceOutcome, TypeReport};
use cl_layout::{Layout, Report, Result, Type, type_of};
use serde_json::Value;

use crate::{data, json, run, stored};

#[allow(dead_code)]
mod exported {
    include!("../../data/release2/emitted/types.rs");
}

/// The keys that hold prose, or a device's name.
const WORDED: [&str; 6] = ["device", "expected", "found", "fix", "not_tried", "check"];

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
fn a_stored_report_has_its_fields() {
    let report: Report =
        serde_json::from_value(json(&stored("report.json"))["devices"][0].clone()).unwrap();
    let _: (&Vec<Finding>, &Vec<Finding>) = (&report.findings, &report.warnings);
    let _: (&Vec<String>, &Option<String>) = (&report.notes, &report.check);

    let TypeReport { name, expected, measured, members, findings, warnings, spaces, .. } =
        &report.types[0];
    let _: (&Vec<Finding>, &Vec<String>) = (&report.types[0].allowed, &report.types[0].notes);
    let Part { type_name, offset, size, align, .. } = expected;
    assert_eq!((type_name, *offset, *size, *align), (name, 0, 8, 4));
    assert_eq!(measured.as_ref(), Some(expected));

    let Row { path, expected, measured, differs, .. } = members.last().unwrap();
    assert!(path == "value" && *differs && measured.as_ref() != Some(expected));
    let Finding { expected, found, fix, location, .. } = &findings[0];
    assert!(expected.contains("float") && found.contains("int") && !fix.is_empty());
    assert_eq!((location.as_ref().unwrap().line, warnings[0].kind), (1, FindingKind::Extra));

    let SpaceOutcome { space, not_tried, misread, miswritten, is_write_refused, .. } = &spaces[0];
    let _: (&Option<String>, &Vec<String>) = (not_tried, misread);
    assert!(*space == Space::Global && misread == miswritten && !is_write_refused);
}
