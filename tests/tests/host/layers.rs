//! In every folder of the library, modules use each other in one direction.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cl_layout_tests::programs::root;

/// The modules that may use each other, since their code recurses.
const RECURSIVE: &[(&str, &[&str])] = &[
    // Statements hold expressions, which hold lambdas.
    ("clang/calls", &["expressions", "statements", "tracer"]),
    // A command knows the backlog that holds it, and a handle the list that may put off its release.
    ("opencl/driver", &["backlog", "command", "handle", "releases"]),
    // A blueprint holds a plan, whose fields have blueprints.
    ("rust", &["blueprint", "fields", "number_kinds", "own_bytes", "packing", "plans", "stack"]),
];

/// For each module of one folder, its siblings that it uses.
type Uses = BTreeMap<String, BTreeSet<String>>;

fn source_folder() -> PathBuf {
    root().join("layout-core/src")
}

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(path).filter(|path| path.extension() == Some("rs".as_ref()))),
    }
}

fn module_of(file: &Path) -> Vec<String> {
    let path = file.strip_prefix(source_folder()).unwrap().with_extension("");
    let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
    names.filter(|name| name != "mod" && name != "lib").collect()
}

/// The paths in the tree at the start of `text`: `a::{b, c::d}` has `a::b` and `a::c::d`.
fn paths_in(text: &mut &str) -> Vec<String> {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_:*".contains(c)).unwrap();
    let (start, rest) = text.split_at(end);
    *text = rest;
    if !text.starts_with('{') {
        return vec![start.to_owned()];
    }

    let mut paths = Vec::new();
    while !text.starts_with('}') {
        *text = text[1..].trim_start();
        paths.extend(paths_in(text).iter().map(|path| format!("{start}{path}")));
        *text = &text[text.find([',', '}']).unwrap()..];
    }
    *text = &text[1..];
    paths
}

/// What the code in `file` names, from the crate's root.
fn named_in(file: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(file).unwrap().replace("$crate::", "");
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = code.lines().filter(|line| !line.trim().starts_with("//"));
    let code = Vec::from_iter(lines).join("\n");

    let mut named = Vec::new();
    // An indented `use super` is that of a module within the file.
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("\nuse super::")) {
        for path in paths_in(&mut code[start..].trim_start_matches("\nuse ")) {
            let mut names = module_of(file);
            for name in path.split("::") {
                match name {
                    "crate" => names.clear(),
                    "super" => names.truncate(names.len() - 1),
                    _ => names.push(name.to_owned()),
                }
            }
            named.push(names);
        }
    }
    named
}

fn uses_by_folder() -> BTreeMap<String, Uses> {
    let files = rust_files(source_folder());
    let modules = BTreeSet::from_iter(files.iter().map(|file| module_of(file)));

    let mut folders = BTreeMap::<String, Uses>::new();
    for file in &files {
        let module = module_of(file);
        for named in named_in(file) {
            let depth = module.iter().zip(&named).take_while(|(a, b)| a == b).count();
            let (Some(user), Some(used)) = (module.get(depth), named.get(depth)) else { continue };

            let is_module = modules.contains(&named[..=depth]);
            assert!(is_module || depth > 0, "{} uses the re-export `{used}`", file.display());
            if is_module {
                let uses = folders.entry(module[..depth].join("/")).or_default();
                uses.entry(user.clone()).or_default().insert(used.clone());
            }
        }
    }
    folders
}

fn reached_from<'a>(uses: &'a Uses, start: &'a str) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(module) = pending.pop() {
        for used in uses.get(module).into_iter().flatten() {
            if reached.insert(used.as_str()) {
                pending.push(used);
            }
        }
    }
    reached
}

#[test]
fn modules_use_each_other_only_where_their_code_recurses() {
    let folders = uses_by_folder();

    let mut cycles = Vec::new();
    for (folder, uses) in &folders {
        let modules = uses.keys().map(String::as_str);
        let in_cycle = Vec::from_iter(modules.filter(|it| reached_from(uses, it).contains(it)));
        if !in_cycle.is_empty() {
            cycles.push((folder.as_str(), in_cycle));
        }
    }

    assert_eq!(
        cycles,
        Vec::from_iter(RECURSIVE.iter().map(|(folder, all)| (*folder, all.to_vec())))
    );
}

#[test]
fn transfers_and_back_ends_give_no_verdicts() {
    let folders = uses_by_folder();
    for module in ["transfer", "clang", "dwarf", "probe"] {
        assert!(!reached_from(&folders[""], module).contains("check"), "`{module}` uses `check`");
    }
}

/// The modules in the first column of the table in `file`, in order.
fn table_in(file: &str) -> Vec<String> {
    let text = std::fs::read_to_string(source_folder().join(file)).unwrap();
    let rows = text.lines().skip_while(|line| !line.contains("| Modules, each using only those"));
    let cells = rows.skip(2).map_while(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
fn modules_use_only_those_above_them_in_their_table() {
    let folders = uses_by_folder();

    for folder in ["", "check", "cuda", "dwarf", "opencl", "transfer/copy"] {
        let file = if folder.is_empty() { "lib.rs".to_owned() } else { format!("{folder}/mod.rs") };
        let table = table_in(&file);
        let rank = |module: &String| {
            let position = table.iter().position(|name| name == module);
            position.unwrap_or_else(|| panic!("`{module}` is not in the table of {file}"))
        };

        for (user, all_used) in &folders[folder] {
            for used in all_used {
                assert!(rank(used) < rank(user), "`{user}` uses `{used}`, below it in {file}");
            }
        }
    }
}
