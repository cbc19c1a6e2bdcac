//! The three grades in each report format.

use cl_layout::Report;
use cl_layout::internal::driver_failed;
use cl_layout::report::Format;
use cl_layout_tests::programs::Folder;
use serde_json::{Value, json};

use crate::{LIGHT, ON_OCLGRIND};

#[test]
fn a_warning_is_in_every_format_and_fails_only_a_strict_check() {
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .write("k.cl", "struct Light {\n char on;\n float3 at; float watts; };");

    for (strict, status) in [("", 0), (" --strict", 1)] {
        let check = |format: &str, words: &[&str]| {
            let command =
                format!("check light.json --header k.cl --compare bytes --format {format}{strict}");
            folder.cli_with(&command, &ON_OCLGRIND).expect(status, words)
        };

        check("text", &["warning: `Light.on`", "0 findings, 1 warning"]);
        check("github", &["::warning file=k.cl,line=2,"]);
        check(
            "junit",
            &[&format!("failures=\"{status}\" errors=\"0\""), "<system-out>warning: `Light.on`"],
        );

        let report: Value = serde_json::from_str(&check("json", &[])).unwrap();
        let warning = &report["devices"][0]["types"][0]["warnings"][0];
        assert_eq!(
            json!([report["ok"], warning["grade"], warning["location"]["line"]]),
            json!([status == 0, "warning", 2])
        );
    }
}

#[test]
fn what_is_unproven_fails_in_every_format() {
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .write("k.cl", "struct Light {\n uchar on; float3 at; float watts;\n int hue; };");
    let check = |format: &str, words: &[&str]| {
        let command = format!("check light.json --header k.cl --no-data --format {format}");
        folder.cli_with(&command, &ON_OCLGRIND).expect(1, words)
    };

    check("text", &["unproven: `Light.hue`", "0 findings, 1 unproven"]);
    check("github", &["::error file=k.cl,line=3,", "unproven: `Light.hue`"]);
    check("junit", &["failures=\"1\" errors=\"0\"", "unproven: `Light.hue`"]);

    let report: Value = serde_json::from_str(&check("json", &[])).unwrap();
    let finding = &report["devices"][0]["types"][0]["warnings"][0];
    assert_eq!(
        json!([report["ok"], finding["grade"], finding["kind"]]),
        json!([false, "unproven", "extra"])
    );
}

#[test]
fn github_gets_ten_annotations_that_name_every_finding() {
    let fields = Vec::from_iter((0..25).map(|n| json!({"name": format!("m{n}"), "type": "int"})));
    let members: String = (0..25).map(|n| format!("float m{n};\n")).collect();
    let text = Folder::default()
        .write("S.json", json!({"fields": fields}).to_string())
        .write("k.cl", format!("struct S {{\n{members}}};"))
        .cli_with("check S.json --header k.cl --no-data --format github", &ON_OCLGRIND)
        .expect(1, &["::error file=k.cl,line=10,", "found 16 more"]);
    let annotations = Vec::from_iter(text.lines().filter(|line| line.starts_with("::")));
    assert_eq!(annotations.len(), 10);
    assert!((0..25).all(|n| annotations.concat().contains(&format!("`S.m{n}`"))), "{text}");
}

#[test]
fn junit_counts_errors_and_tells_equal_devices_apart() {
    let reports =
        [Report::new("GPU", Vec::new()), driver_failed("GPU", "that it crashed", "update it")];
    Folder::default().write("report.xml", Format::Junit.render(&reports)).python(
        "import xml.etree.ElementTree as xml
suites = xml.parse('report.xml').findall('testsuite')
assert [suite.get('name') for suite in suites] == ['GPU (device 0)', 'GPU (device 1)']
assert [(suite.get('failures'), suite.get('errors')) for suite in suites] == [('0', '0'), ('0', '1')]
assert 'crashed' in suites[1].find('testcase/error').text",
        &[],
    );
}
