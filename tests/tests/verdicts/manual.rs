//! The examples in the tables of docs/verdicts.md have the verdicts that it gives them.

use cl_layout::report::Rule;
use cl_layout_tests::programs::{Folder, root};

use crate::checks::findings;

/// The code in one cell, by where it belongs.
#[derive(Default)]
struct Side<'a> {
    declarations: String,
    statements: String,
    flags: Vec<&'a str>,
}

fn side(cell: &str) -> Side<'_> {
    let mut side = Side::default();
    for code in cell.split('`').skip(1).step_by(2) {
        if code.starts_with('{') {
            side.declarations += &format!("struct S {code};\n");
        } else if code.starts_with("s->") || code.starts_with("clSetKernelArg") {
            side.statements += code;
        } else if code.starts_with("--") {
            side.flags.push(code);
        } else {
            side.declarations += &format!("{code}\n");
        }
    }
    side
}

/// The gravest of the findings, as the page writes it.
fn verdict(host: &Side, kernel: &Side) -> String {
    let mut host_text = host.declarations.clone();
    if !host.statements.is_empty() {
        host_text = format!(
            "#include <CL/cl.h>\n{host_text}void set(cl_program p) {{
                cl_kernel k = clCreateKernel(p, \"run\", NULL); {} }}",
            host.statements
        );
    }

    let mut kernel_text = kernel.declarations.clone();
    if kernel_text.contains("struct S") {
        kernel_text += &format!("kernel void run(global struct S *s) {{ {} }}", kernel.statements);
    }

    let folder = Folder::default();
    folder.write("host.cpp", host_text).write("run.cl", kernel_text);
    let check = "check --host host.cpp --header run.cl --device-target spir64 --format json";
    let ran = folder.cli(&[&[check], &host.flags[..]].concat().join(" "));
    if ran.status > 1 {
        return ran.err;
    }

    let report = serde_json::from_str(&ran.out).unwrap();
    let findings = findings(&report);
    for grade in ["error", "unproven", "warning"] {
        if let Some(finding) = findings.iter().find(|finding| finding["grade"] == grade) {
            return match finding["rule"].as_str() {
                Some(rule) => format!("{grade}: `{rule}`"),
                None => grade.to_owned(),
            };
        }
    }
    "none".to_owned()
}

#[test]
fn each_rule_has_an_example_that_is_true() {
    let page = std::fs::read_to_string(root().join("docs/verdicts.md")).unwrap();

    let mut shown = String::new();
    let mut mistakes = Vec::new();
    for table in page.split("| Case | Host | Kernel | Verdict |\n|---|---|---|---|\n").skip(1) {
        for row in table.lines().take_while(|line| line.starts_with('|')) {
            let cells = Vec::from_iter(row.split('|').map(str::trim));
            let found = verdict(&side(cells[2]), &side(cells[3]));
            if found != cells[4] {
                mistakes.push(format!("{row} is {found}"));
            }
            shown += cells[4];
        }
    }

    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
    for rule in Rule::ALL {
        assert!(shown.contains(&format!("`{rule}`")), "`{rule}` has no example");
    }
}
