//! From the drafts of all kernel files to a short config.

use std::collections::BTreeMap;

use cl_layout::Target;
use cl_layout::internal::printable;
use glob::Pattern;
use toml::Value;

use super::clues::HostFlags;
use super::draft::{Draft, Settings, add_new};
use crate::check::TomlFile;
use crate::failure::Outcome;
use crate::tree::Tree;
use crate::tree::paths::{Kind, folder_of};

/// What each new table needs, as the defaults of a user's config lack it.
#[derive(Default)]
pub struct OwnKeys {
    include_dirs: Vec<String>,
    device_target: Option<&'static str>,
}

impl OwnKeys {
    pub fn under(config: &TomlFile, include_dirs: &[String]) -> Outcome<Self> {
        let defaults: toml::Table = config.parse("see `cl-layout check`")?;
        let has_device = defaults.keys().any(|key| key.starts_with("device"));
        Ok(Self {
            include_dirs: include_dirs.to_vec(),
            device_target: (!has_device).then_some("spir64"),
        })
    }
}

/// What stands above the tables.
pub fn head(tree: &Tree, include_dirs: &[String]) -> String {
    let HostFlags { database, options } = HostFlags::of(tree);
    [
        "# `cl-layout check` runs each [[check]] table. The keys are its flags; those up here are defaults.\n",
        "# With `--device gpu`, it measures on a device in place of asking clang.\n",
        "device-target = \"spir64\"\n",
        &key("compile-commands", database),
        &key("host-options", (!options.is_empty()).then_some(options)),
        &key("I", include_dirs),
    ]
    .concat()
}

/// Where most of a folder's kernel files can share a table, a pattern takes in new ones too.
pub fn tables(drafts: &[Draft], tree: &Tree, own: &OwnKeys) -> String {
    let mut by_pattern: BTreeMap<String, Vec<&Draft>> = BTreeMap::new();
    for draft in drafts.iter().filter(|draft| draft.obstacle.is_none()) {
        by_pattern.entry(pattern_of(&draft.kernel)).or_default().push(draft);
    }

    let mut text = String::new();
    for (pattern, mut drafts) in by_pattern {
        let count =
            |settings: &&Settings| drafts.iter().filter(|it| it.settings == **settings).count();
        let usual = drafts
            .iter()
            .map(|it| &it.settings)
            .filter(|it| it.variable.is_none())
            .max_by_key(count);

        if let Some(usual) = usual {
            let is_usual =
                |path: &str| drafts.iter().any(|it| it.kernel == path && it.settings == *usual);
            let others =
                tree.files.keys().filter(|path| pattern_of(path) == pattern && !is_usual(path));
            let excluded = Vec::from_iter(others.map(|path| Pattern::escape(path)));

            if count(&usual) > excluded.len().max(1) {
                text += &table(&pattern, &excluded, usual, own);
                drafts.retain(|draft| draft.settings != *usual);
            }
        }
        text.extend(drafts.iter().map(|it| table(&it.kernel, &[], &it.settings, own)));
    }
    text
}

/// The files that have no table, under their reasons.
pub fn comments<'a>(left_out: impl Iterator<Item = &'a Draft>) -> String {
    let mut by_obstacle: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for Draft { kernel, obstacle, .. } in left_out {
        let lines = Vec::from_iter(obstacle.iter().flat_map(|it| it.lines()).take(3));
        add_new(by_obstacle.entry(lines.join(" ")).or_default(), [kernel]);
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

fn table(header: &str, excluded: &[String], settings: &Settings, own: &OwnKeys) -> String {
    let Settings { hosts, include_dirs, pairs, variable } = settings;
    let is_cuda = Kind::of(header) == Some(Kind::Kernel(Target::Cuda));
    [
        "\n[[check]]\n".to_owned(),
        key("header", variable.is_none().then_some(header)),
        key("header-variable", variable),
        key("device-target", if is_cuda { Some("nvptx64-nvidia-cuda") } else { own.device_target }),
        key("exclude", excluded),
        key("host", hosts),
        key("I", include_dirs.iter().chain(&own.include_dirs)),
        key("pair", pairs),
    ]
    .concat()
}

/// Nothing, for no values.
fn key(name: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut values = Vec::from_iter(values.into_iter().map(|value| Value::from(value.as_ref())));
    match values.len() {
        0 => String::new(),
        1 => format!("{name} = {}\n", values.remove(0)),
        _ => format!("{name} = {}\n", Value::Array(values)),
    }
}
