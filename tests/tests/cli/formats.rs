//! What users stored with version 1 of each format keeps its meaning.

use cl_layout::Report;
use cl_layout_tests::programs::{Folder, OCLGRIND};
use serde_json::Value;

/// Whether `fresh` has all that `stored` has. Keys may be added, and advice reworded.
fn keeps(fresh: &Value, stored: &Value) -> bool {
    match (fresh, stored) {
        (_, Value::Object(stored)) => {
            stored.iter().all(|(key, value)| key == "fix" || keeps(&fresh[key], value))
        }
        (Value::Array(fresh), Value::Array(stored)) => {
            fresh.len() == stored.len() && fresh.iter().zip(stored).all(|(a, b)| keeps(a, b))
        }
        _ => fresh == stored,
    }
}

#[test]
fn version_1_keeps_its_meaning() {
    let (folder, header) = (Folder::default(), include_str!("../../data/version1/types.h"));
    folder
        .write("types.json", include_str!("../../data/version1/types.json"))
        .write("types.h", header);
    folder.cli("emit types.json -o types.h --check").expect(0, &[]);

    let json = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    let shown = folder.cli("show types.json --format json").expect(0, &[]);
    assert!(keeps(&json(&shown), &json(include_str!("../../data/version1/show.json"))), "{shown}");

    let stored = json(include_str!("../../data/version1/report.json"));
    folder.write("drifted.h", header.replace("uint bits", "int bits"));
    let checked = folder
        .cli_with(
            "check types.json --header drifted.h --format json",
            &[("OCL_ICD_VENDORS", OCLGRIND)],
        )
        .expect(1, &[]);
    assert!(keeps(&json(&checked), &stored), "{checked}");
    assert!(!serde_json::from_value::<Report>(stored["devices"][0].clone()).unwrap().is_ok());
}
