//! The stored form of a baseline. Every later release must read it.

use std::collections::BTreeMap;
use std::path::Path;

use cl_layout::internal::replace_file;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::toml_file::TomlFile;
use crate::failure::{Failure, Outcome};

const VERSION: u32 = 1;

const HEAD: &str = "\
# The unproven findings that this project accepts. Any other fails.
# cl-layout's `--accept` rewrites this file.
";

const REMEDY: &str = "if this file is a baseline, fix it, or delete it and use --accept";

/// What an unproven finding is known by. It has no line number, and none of the report's wording.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    /// From the baseline's folder, with `/`.
    pub file: String,
    pub path: String,
    /// As text, since a later release may have more rules.
    pub rule: String,
    pub evidence: String,
}

/// How many equal findings each entry stands for.
pub type Counts = BTreeMap<Entry, usize>;

/// It is read first, because another version may have other keys.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    accepted: Vec<Table>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(flatten)]
    entry: Entry,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
}

pub fn read(path: &Path) -> Outcome<Counts> {
    let text = TomlFile::read(path)?;
    if text.text.trim().is_empty() {
        return Ok(Counts::new());
    }

    let Versioned { version: Some(version) } = text.parse(REMEDY)? else {
        let remedy = "give --baseline a file that --accept has written, or a new one";
        return Err(text.failure("this is no baseline, as it has no `version`", None, remedy));
    };
    if *version.get_ref() != VERSION {
        let message = format!(
            "the baseline has version {version}, and this cl-layout reads only version {VERSION}"
        );
        return Err(text.failure(&message, Some(version.span()), "update cl-layout"));
    }

    let mut counts = Counts::new();
    for Table { entry, count } in text.parse::<Document>(REMEDY)?.accepted {
        // A merge may leave one entry twice, which must not accept more.
        raise(&mut counts, entry, count.unwrap_or(1));
    }
    Ok(counts)
}

pub fn write(path: &Path, counts: &Counts) -> Outcome<()> {
    let table = |(entry, count)| Table { entry, count: (count > 1).then_some(count) };
    let accepted = counts.clone().into_iter().map(table).collect();

    let failure = |cause| Failure::io(path, &cause);
    let text = toml::to_string(&Document { version: VERSION, accepted })
        .map_err(|cause| failure(std::io::Error::other(cause)))?;
    replace_file(path, failure, |file| write!(file, "{HEAD}{text}").map_err(failure))
}

/// Makes the count of `entry` at least `count`.
pub fn raise(counts: &mut Counts, entry: Entry, count: usize) {
    let known = counts.entry(entry).or_default();
    *known = count.max(*known);
}
