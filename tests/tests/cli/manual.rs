//! The manual's snippets that are not Rust; `tests/manual` runs those.
//!
//! In a `console` block each command runs, and what follows it must be in its output. A `json`
//! block must be a description that passes the schema. A `python` block runs, and so do a `toml`
//! config and the `cl-layout` lines of a `yaml` block.
//!
//! The released manual's blocks run too, unless today's has the same. Of their output, only emitted
//! text has to stay.

use std::path::Path;

use cl_layout::describe::Description;
use cl_layout::emit;
use cl_layout_tests::described;
use cl_layout_tests::programs::{Folder, Ran, binary, root};
use cl_layout_tests::random::Generator;

const RELEASED: &str = "tests/data/released/manual";

struct Block {
    text: String,
    is_released: bool,
}

impl Block {
    /// A new folder with the example files of the block's manual.
    fn folder(&self) -> Folder {
        let home = if self.is_released { root().join(RELEASED) } else { root() };
        let folder = Folder::default();
        for name in
            ["dtype.json", "particle.json", "kernels.cl", "lights/host.cpp", "lights/shade.cl"]
        {
            let name = &format!("examples/{name}");
            folder.write(name, std::fs::read(home.join(name)).unwrap());
        }
        folder.write("examples/points.c", std::fs::read(root().join("examples/points.c")).unwrap());
        folder
    }
}

/// The Markdown files in `folder`, joined.
fn pages(folder: &Path) -> String {
    let mut text = String::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|ending| ending == "md") {
            text += &std::fs::read_to_string(path).unwrap();
        }
    }
    text
}

/// Each distinct block in `language`, from both manuals.
fn blocks(language: &str) -> Vec<Block> {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    let today = readme + &pages(&root().join("docs"));
    let released = pages(&root().join(RELEASED));

    let mut blocks = Vec::<Block>::new();
    for (manual, is_released) in [(today, false), (released, true)] {
        for part in manual.split("```") {
            let Some((label, text)) = part.split_once('\n') else { continue };
            if label == language && blocks.iter().all(|block| block.text != text) {
                blocks.push(Block { text: text.to_owned(), is_released });
            }
        }
    }

    assert!(!blocks.is_empty(), "no {language} block was found");
    blocks
}

fn shell(folder: &Folder, line: &str) -> Ran {
    let path =
        format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    Ran::of(folder.command("bash", &["-c", line]).env("PATH", path))
}

#[test]
fn commands_print_what_the_manual_shows() {
    for block in blocks("console") {
        let folder = block.folder();
        for step in format!("\n{}", block.text).split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let fails = shown.contains("error:") || shown.contains("unproven:");
            let status = if shown.contains("help:") { 2 } else { i32::from(fails) };

            let emits = command.contains("cl-layout emit") || command.contains("cl-layout import");
            let mut lines = Vec::new();
            if !block.is_released || emits && status == 0 {
                lines.extend(shown.lines().filter(|line| *line != "..."));
            }
            shell(&folder, command).expect(status, &lines);
        }
    }
}

#[test]
fn workflows_and_configs_pass() {
    for block in blocks("yaml") {
        for (_, args) in block.text.lines().filter_map(|line| line.split_once("run: cl-layout ")) {
            shell(&block.folder(), &format!("cl-layout {args}")).expect(0, &[]);
        }
    }

    for block in blocks("toml") {
        if !block.text.starts_with("# Cargo.toml") {
            let folder = block.folder();
            folder.write("cl-layout.toml", block.text);
            // The example files have more kernels and parameters than a config covers.
            folder.cli("check --config cl-layout.toml --accept").expect(0, &[]);
        }
    }
}

#[test]
fn python_programs_run() {
    for block in blocks("python") {
        // CUDA's are run with its other tests.
        if !block.text.contains("import cuda") {
            block.folder().python(&block.text, &[]);
        }
    }
}

#[test]
fn the_schema_takes_what_the_reader_takes() {
    let mut documents = Vec::from_iter(blocks("json").into_iter().map(|block| block.text));
    let mut generator = Generator::new(9, true).with_variants();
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
