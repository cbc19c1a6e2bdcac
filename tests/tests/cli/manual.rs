//! The manual's snippets that are not Rust; rustdoc runs those.
//!
//! In a `console` block each command runs, and what follows it must be in its output. A `json`
//! block must be a description that passes the schema. A `python` block runs, and so do a `toml`
//! config and the `cl-layout` lines of a `yaml` block.

use cl_layout::describe::Description;
use cl_layout::emit;
use cl_layout_tests::described;
use cl_layout_tests::programs::{Folder, Ran, binary, root};
use cl_layout_tests::random::Generator;

/// The text of each block in `language`, from every page.
fn blocks(language: &str) -> Vec<String> {
    let pages = std::fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root().join("README.md")]);
    let texts = pages
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .map(|path| std::fs::read_to_string(path).unwrap());
    let blocks =
        Vec::from_iter(texts.flat_map(|text| {
            Vec::from_iter(text.split("```").filter_map(|part| {
                Some(part.strip_prefix(language)?.strip_prefix('\n')?.to_owned())
            }))
        }));
    assert!(!blocks.is_empty(), "no {language} block was found");
    blocks
}

fn with_examples() -> Folder {
    let folder = Folder::default();
    for name in ["dtype.json", "particle.json", "kernels.cl", "lights/host.cpp", "lights/shade.cl"]
    {
        let name = &format!("examples/{name}");
        folder.write(name, std::fs::read(root().join(name)).unwrap());
    }
    folder
}

fn shell(folder: &Folder, line: &str) -> Ran {
    let path =
        format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    Ran::of(folder.command("bash", &["-c", line]).env("PATH", path))
}

#[test]
fn commands_print_what_the_manual_shows() {
    for block in blocks("console") {
        let folder = with_examples();
        for (command, shown) in format!("\n{block}")
            .split("\n$ ")
            .skip(1)
            .map(|step| step.split_once('\n').unwrap_or((step, "")))
        {
            let ran = shell(&folder, command);
            let status =
                if shown.contains("help:") { 2 } else { i32::from(shown.contains("error:")) };
            ran.expect(status, &Vec::from_iter(shown.lines().filter(|line| *line != "...")));
        }
    }
    for line in
        blocks("yaml").concat().lines().filter_map(|line| line.split_once("run: cl-layout "))
    {
        shell(&with_examples(), &format!("cl-layout {}", line.1)).expect(0, &[]);
    }
    for config in blocks("toml").into_iter().filter(|text| !text.starts_with("# Cargo.toml")) {
        let folder = with_examples();
        folder.write("cl-layout.toml", config).cli("check --config cl-layout.toml").expect(0, &[]);
    }
    // CUDA's are run with its other tests.
    for script in blocks("python").iter().filter(|script| !script.contains("import cuda")) {
        with_examples().python(script, &[]);
    }
}

#[test]
fn the_schema_takes_what_the_reader_takes() {
    let (mut documents, mut generator) = (blocks("json"), Generator::new(9, true).with_variants());
    documents.extend((0..40).map(|_| generator.record().to_string()));
    documents.push(
        emit::json(&Vec::from_iter(
            documents[documents.len() - 40..].iter().map(|text| described(text)),
        ))
        .unwrap(),
    );
    documents.iter().for_each(|text| drop(Description::parse(text, "S").unwrap()));
    let refused = [
        r#"{"fields":[]}"#,
        r#"{"fields":[{"name":"a"}]}"#,
        r#"{"type":"int","ofset":1}"#,
        r#"{"version":2,"types":[{"type":"int"}]}"#,
    ];
    assert!(refused.iter().all(|text| Description::parse(text, "S").is_err()));

    let folder = Folder::default();
    folder
        .write("good.json", format!("[{}]", documents.join(",")))
        .write("bad.json", format!("[{}]", refused.join(",")));
    let script = "import json, sys, jsonschema
schema = jsonschema.Draft202012Validator(json.load(open(sys.argv[1])))
for document in json.load(open('good.json')): schema.validate(document)
assert not any(schema.is_valid(document) for document in json.load(open('bad.json')))";
    folder.python(script, &[root().join("docs/description.schema.json").to_str().unwrap()]);
}
