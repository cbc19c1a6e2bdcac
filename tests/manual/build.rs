//! Writes a module for each page, with the page's Rust programs as its documentation. A program
//! that today's manual and the released one share is written once.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut seen = BTreeSet::new();
    let mut modules = String::new();

    for (prefix, path) in [
        ("today", "../../README.md"),
        ("today", "../../docs"),
        ("released", "../data/released/manual"),
    ] {
        println!("cargo::rerun-if-changed={path}");

        for page in pages(path.into())? {
            let text = fs::read_to_string(&page)?;
            for block in text.split("```") {
                if block.starts_with("rust") && seen.insert(block.to_owned()) {
                    writeln!(modules, "#[doc = {:?}]", format!("```{block}```"))?;
                }
            }

            let name = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
            writeln!(modules, "pub mod {prefix}_{} {{}}", name.to_lowercase())?;
        }
    }

    assert!(!seen.is_empty(), "no Rust program was found");
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("pages.rs"), modules)?)
}

/// The file itself, or the Markdown files in the folder.
fn pages(path: PathBuf) -> std::io::Result<BTreeSet<PathBuf>> {
    if path.is_file() {
        return Ok([path].into());
    }

    let mut pages = BTreeSet::new();
    for entry in fs::read_dir(path)? {
        let page = entry?.path();
        if page.extension().is_some_and(|ending| ending == "md") {
            pages.insert(page);
        }
    }
    Ok(pages)
}
