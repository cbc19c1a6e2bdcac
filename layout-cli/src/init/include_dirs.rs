//! The folders in which a file's text finds its includes.

use std::path::PathBuf;

use crate::tree::Tree;
use crate::tree::paths::folder_of;

/// Those that `path` needs beside the `given` ones.
pub fn needed_by(path: &str, given: &[PathBuf], tree: &Tree) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();

    for part in [path].into_iter().chain(tree.reach([path])) {
        for name in &tree.files[part].includes {
            // Between files that differ, any choice would be a guess.
            let all = tree.meant_by(name, path);
            let text = |path: &str| tree.files.get(path).map(|file| &file.text);
            let is_sure = all.windows(2).all(|pair| text(pair[0]) == text(pair[1]));
            let (true, [meant, ..]) = (is_sure, &all[..]) else { continue };

            let own = found.iter().map(String::as_str).chain([folder_of(part), folder_of(path)]);
            let folders = own.map(|folder| tree.root.join(folder)).chain(given.iter().cloned());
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
