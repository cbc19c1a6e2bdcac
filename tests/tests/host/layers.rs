//! Each module of the library uses only those above it in its parent's table.

use std::path::{Path, PathBuf};

use cl_layout_tests::programs::root;

/// The rows of the table of modules in `file`, each with the names in its first column.
fn rows(file: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(file).unwrap();
    let table =
        text.lines().skip_while(|line| !line.contains("| Modules, each using only those above"));
    let names = |line: &str| {
        let column = line.split('|').nth(1)?;
        Some(column.split('`').skip(1).step_by(2).map(str::to_owned).collect())
    };
    table.skip(2).map_while(names).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|ending| ending == "rs").then_some(path))
        }
    }
}

/// The first name of each path that follows `prefix` in `code`, also within braces.
fn names_after(code: &str, prefix: &str) -> Vec<String> {
    let name =
        |path: &str| path.trim().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let names = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(name).collect(),
        None => vec![name(rest)],
    };
    code.split(prefix).skip(1).flat_map(names).collect()
}

/// `path` is the parent's, as in `crate::device::`. A row's modules may use those before them in it.
fn assert_layered(folder: &str, parent_file: &str, path: &str) {
    let folder = root().join(folder);
    let order = rows(&folder.join(parent_file)).concat();
    let mut imports = 0;
    for file in files(folder.clone()).into_iter().filter(|file| *file != folder.join(parent_file)) {
        let relative = file.strip_prefix(&folder).unwrap();
        let module =
            Path::new(relative.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        let rank = order.iter().position(|name| name == module);
        let rank =
            rank.unwrap_or_else(|| panic!("`{module}` is not in the table of {parent_file}"));
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code =
            Vec::from_iter(code.lines().filter(|line| !line.trim().starts_with("//"))).join("\n");
        let mut used = names_after(&code.replace("$crate::", ""), path);
        if relative.iter().count() == 1 || relative == Path::new(module).join("mod.rs") {
            // An indented or inline `super` may be that of a module within the file.
            used.extend(names_after(&code, "\nuse super::"));
        }
        for name in used {
            let is_above = order[..=rank].contains(&name);
            assert!(is_above, "{} uses `{name}`, which is no module above it", file.display());
            imports += 1;
        }
    }
    assert!(imports > order.len(), "the imports were not found");
}

#[test]
fn modules_use_only_those_above_them() {
    assert_layered("layout-core/src", "lib.rs", "crate::");
    assert_layered("layout-core/src/copy", "mod.rs", "crate::copy::");
    assert_layered("layout-core/src/device", "mod.rs", "crate::device::");
}
