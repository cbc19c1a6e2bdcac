//! From the drafts of all kernel files to a short config.

use std::collections::{BTreeMap, BTreeSet};

use cl_layout::internal::printable;
use glob::Pattern;
use toml::Value;

use super::draft::{Draft, Settings};
use crate::tree::paths::{Kind, folder_of, is_cuda, is_kernel};
use crate::tree::{File, Scan, Tree};

/// What stands above the tables.
pub fn head(tree: &Tree, include_dirs: &[String]) -> String {
    [
        "# `cl-layout check` runs each [[check]] table. The keys are its flags; those up here are defaults.\n",
        "# With `--device gpu`, it measures on a device in place of asking clang.\n",
        "device-target = \"spir64\"\n",
        &match compile_commands(tree) {
            Some(database) => key("compile-commands", [database]),
            None => key("host-options", host_options(tree)),
        },
        &key("I", include_dirs),
    ]
    .concat()
}

/// The one nearest to the root. A build's folder is not in the tree, and is looked into here.
fn compile_commands(tree: &Tree) -> Option<String> {
    let root = Pattern::escape(&tree.root.join(".").to_string_lossy());
    let patterns = ["", "*/", "*/*/"].map(|it| format!("{root}/{it}compile_commands.json"));
    let found = patterns.iter().flat_map(|pattern| glob::glob(pattern)).flatten();
    found.flatten().find_map(|path| tree.path_of(&path))
}

/// What the hosts need to have any OpenCL code.
fn host_options(tree: &Tree) -> Option<String> {
    let may_have =
        |it: &&File| it.text.contains("_OPENCL") || it.includes.iter().any(|it| is_kernel(it));
    let hosts = tree.files.values().filter(|it| matches!(it.kind, Kind::Source | Kind::Header));
    let switches =
        BTreeSet::from_iter(hosts.filter(may_have).flat_map(|it| Scan::of(&it.text).switches()));
    switches.iter().map(|name| format!("-D{name}")).reduce(|all, flag| all + " " + &flag)
}

/// Where most of a folder's kernel files can share a table, a pattern takes in new ones too.
/// Each table gets `device_target`, if the defaults lack a device.
pub fn tables(drafts: &[Draft], tree: &Tree, device_target: Option<&str>) -> String {
    let mut by_pattern: BTreeMap<String, Vec<(&str, &Settings)>> = BTreeMap::new();
    for Draft { kernel, settings } in drafts {
        let alike = by_pattern.entry(pattern_of(kernel)).or_default();
        alike.extend(settings.iter().map(|settings| (*kernel, settings)));
    }

    let mut text = String::new();
    for (pattern, mut drafts) in by_pattern {
        let count = |settings: &&Settings| drafts.iter().filter(|(_, it)| it == settings).count();
        let for_files = drafts.iter().map(|(_, it)| *it).filter(|it| it.variable.is_none());

        if let Some(usual) = for_files.max_by_key(count) {
            let matches = tree.files.keys().filter(|path| pattern_of(path) == pattern);
            let others = matches.filter(|path| !drafts.contains(&(path, usual)));
            let excluded = Vec::from_iter(others.map(|path| Pattern::escape(path)));

            if count(&usual) > excluded.len().max(1) {
                text += &table(&pattern, &excluded, usual, device_target);
                drafts.retain(|(_, settings)| *settings != usual);
            }
        }
        text.extend(drafts.iter().map(|(kernel, it)| table(kernel, &[], it, device_target)));
    }
    text
}

/// The files that have no table, under their reasons.
pub fn comments<'a>(left_out: impl Iterator<Item = &'a Draft<'a>>) -> String {
    let mut by_obstacle: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for Draft { kernel, settings } in left_out {
        let lines = settings.as_ref().err().into_iter().flat_map(|it| it.lines().take(3));
        by_obstacle.entry(Vec::from_iter(lines).join(" ")).or_default().insert(kernel);
    }

    let mut text = String::new();
    for (obstacle, files) in by_obstacle {
        text += &format!("\n# NOT checked: {}\n", printable(&obstacle));
        text.extend(files.iter().map(|file| format!("#   {}\n", printable(file))));
    }
    text
}

fn pattern_of(path: &str) -> String {
    format!("{}*.{}", Pattern::escape(folder_of(path)), path.rsplit('.').next().unwrap_or_default())
}

fn table(header: &str, excluded: &[String], settings: &Settings, target: Option<&str>) -> String {
    let Settings { hosts, include_dirs, pairs, variable } = settings;
    [
        "\n[[check]]\n".to_owned(),
        variable.map_or_else(|| key("header", [header]), |name| key("header-variable", [name])),
        key("device-target", if is_cuda(header) { Some("nvptx64-nvidia-cuda") } else { target }),
        key("exclude", excluded),
        key("host", hosts),
        key("I", include_dirs),
        key("pair", pairs),
    ]
    .concat()
}

/// Nothing, for no values.
fn key(name: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let values = Vec::from_iter(values.into_iter().map(|value| Value::from(value.as_ref())));
    match &values[..] {
        [] => String::new(),
        [only] => format!("{name} = {only}\n"),
        _ => format!("{name} = {}\n", Value::Array(values)),
    }
}
