//! From the drafts of all kernel files to a short config.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use cl_layout::Target;
use cl_layout::internal::printable;
use glob::Pattern;
use toml::Value;

use super::draft::{Draft, Readiness, Settings};
use super::tree::{Tree, target_of};

/// For one table. `check` has them all.
const MAX_COMMENTS: usize = 4;
const MAX_COMMENT_CHARS: usize = 400;

struct Table<'a> {
    header: String,
    excluded: Vec<&'a str>,
    drafts: Vec<&'a Draft>,
}

pub fn of(drafts: &[Draft], tree: &Tree) -> String {
    let tables = tables(drafts);
    let is_common = |folder: &&String| {
        2 * tables.iter().filter(|table| table.include_dirs().contains(folder)).count()
            > tables.len()
    };
    let mut common = Vec::from_iter(tables.iter().flat_map(Table::include_dirs));
    let mut seen = HashSet::new();
    common.retain(|folder| seen.insert(*folder) && is_common(folder));

    let mut text = "# `cl-layout check` runs each [[check]] table. The keys are its flags; those up here are defaults.\n\
                    # With `--device gpu`, it measures on a device in place of asking clang.\n\
                    device-target = \"spir64\"\n"
        .to_owned();
    text += &key("compile-commands", tree.compile_commands());
    text += &key("host-options", Some(tree.host_options()).filter(|options| !options.is_empty()));
    text += &key("I", &common);
    let mut said = HashSet::new();
    for table in &tables {
        let mut comments = Vec::from_iter(
            table
                .drafts
                .iter()
                .flat_map(|draft| &draft.comments)
                .filter(|comment| said.insert(*comment)),
        );
        comments.truncate(MAX_COMMENTS);
        text += "\n";
        text.extend(comments.iter().map(|text| comment(text)));
        text += &table.text(&common);
    }
    for draft in drafts.iter().filter(|draft| draft.readiness == Readiness::Unsettled) {
        text += &format!("\n{}", comment(&format!("NOT checked: {}", draft.kernel)));
        text.extend(draft.comments.iter().take(MAX_COMMENTS).map(|text| comment(text)));
        if !draft.settings.hosts.is_empty() {
            text.extend(Table::of(draft).text(&common).lines().map(|line| format!("# {line}\n")));
        }
    }
    let is_in_table = |draft: &Draft| {
        tables.iter().flat_map(|table| &table.drafts).any(|other| other.kernel == draft.kernel)
    };
    let idle = drafts
        .iter()
        .filter(|draft| draft.readiness == Readiness::SharesNothing && !is_in_table(draft));
    for (index, draft) in idle.enumerate() {
        if index == 0 {
            text += "\n# In no table, as nothing was found that they share with a host:\n";
        }
        text += &comment(&format!(
            "  {}",
            [std::slice::from_ref(&draft.kernel), &draft.comments].concat().join(": ")
        ));
    }
    text
}

/// Where most of a folder's kernel files can share a table, a pattern takes in new ones too.
fn tables(drafts: &[Draft]) -> Vec<Table<'_>> {
    let mut folders: BTreeMap<(&str, &str), Vec<&Draft>> = BTreeMap::new();
    for draft in drafts {
        let folder = &draft.kernel[..draft.kernel.rfind('/').map_or(0, |slash| slash + 1)];
        folders
            .entry((folder, draft.kernel.rsplit('.').next().unwrap_or_default()))
            .or_default()
            .push(draft);
    }
    let mut tables = Vec::new();
    for ((folder, ending), drafts) in folders {
        let ready = Vec::from_iter(
            drafts.iter().copied().filter(|draft| draft.readiness == Readiness::Ready),
        );
        let count =
            |settings: &&Settings| drafts.iter().filter(|draft| draft.fits(settings)).count();
        let Some(usual) = ready.iter().map(|draft| &draft.settings).rev().max_by_key(count) else {
            continue;
        };
        let (mut fitting, mut others): (Vec<&Draft>, Vec<&Draft>) =
            drafts.iter().copied().partition(|draft| draft.fits(usual));
        if fitting.len() > others.len().max(1) {
            fitting.sort_by_key(|draft| draft.settings != *usual);
            let is_left_out = |kernel: &&str| fitting.iter().all(|draft| draft.kernel != *kernel);
            let mut excluded = Vec::from_iter(
                others.iter().map(|draft| draft.kernel.as_str()).filter(is_left_out),
            );
            excluded.dedup();
            tables.push(Table {
                header: format!("{}*.{ending}", Pattern::escape(folder)),
                excluded,
                drafts: fitting,
            });
        } else {
            others = ready;
        }
        tables.extend(
            others.into_iter().filter(|draft| draft.readiness == Readiness::Ready).map(Table::of),
        );
    }
    tables
}

impl<'a> Table<'a> {
    fn of(draft: &'a Draft) -> Self {
        Self { header: draft.kernel.clone(), excluded: Vec::new(), drafts: vec![draft] }
    }

    fn include_dirs(&self) -> Vec<&'a String> {
        let mut seen = HashSet::new();
        self.drafts
            .iter()
            .flat_map(|draft| &draft.include_dirs)
            .filter(|folder| seen.insert(*folder))
            .collect()
    }

    fn text(&self, common_dirs: &[&String]) -> String {
        let Settings { hosts, defines, host_defines } = &self.drafts[0].settings;
        let options = Vec::from_iter(defines.iter().map(|define| format!("-D{define}"))).join(" ");
        let is_cuda = target_of(&self.header) == Target::Cuda;
        let pairs = self.drafts.iter().flat_map(|draft| &draft.pairs);
        [
            "[[check]]\n".to_owned(),
            key("header", [&self.header]),
            key("device-target", is_cuda.then_some("nvptx64-nvidia-cuda")),
            key("exclude", self.excluded.iter().map(|path| Pattern::escape(path))),
            key("host", hosts),
            key(
                "I",
                self.include_dirs().into_iter().filter(|folder| !common_dirs.contains(folder)),
            ),
            key("build-options", (!options.is_empty()).then_some(options)),
            key("host-define", host_defines),
            key(
                "pair",
                BTreeSet::from_iter(pairs.map(|(host, kernel)| format!("{host}={kernel}"))),
            ),
        ]
        .concat()
    }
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

fn comment(text: &str) -> String {
    let line = |line: &str| {
        format!("# {}\n", String::from_iter(printable(line).chars().take(MAX_COMMENT_CHARS)))
    };
    text.lines().take(MAX_COMMENTS).map(line).collect()
}
