//! The folders in which a file's text finds its includes.

use std::path::PathBuf;

use crate::tree::Tree;
use crate::tree::paths::folder_of;

/// Those that `path` needs beside the `given` ones.
pub fn needed_by(path: &str, given: &[PathBuf], tree: &Tree) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();

    for part in [path].into_iter().chain(tree.reach([path])) {
        for name in &tree.files[part].includes {
            let Some(meant) = tree.meant_by(name, path) else { continue };
            let near =
                [folder_of(part), folder_of(path)].into_iter().chain(found.iter().map(|it| &**it));
            let folders = near.map(|it| tree.root.join(it)).chain(given.iter().cloned());

            if !folders.into_iter().any(|folder| folder.join(name).is_file()) {
                found.extend(folder_with(name, meant, tree));
            }
        }
    }
    found
}

/// The folder from which `#include "name"` finds the file at `path`.
fn folder_with(name: &str, path: &str, tree: &Tree) -> Option<String> {
    let folder = path.strip_suffix(name.trim_start_matches("./").trim_start_matches("../"))?;

    // `../x/y.h` is found from any folder beside `x`.
    let steps_up = name.matches("../").count();
    let folder = tree.files.keys().find_map(|path| {
        let parts = Vec::from_iter(path.strip_prefix(folder)?.split('/'));
        (parts.len() > steps_up).then(|| format!("{folder}{}", parts[..steps_up].join("/")))
    })?;
    Some(if folder.is_empty() { "." } else { folder.trim_end_matches('/') }.to_owned())
}
