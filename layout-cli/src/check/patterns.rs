//! From one table of a config, whose paths may be patterns, to its checks.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use glob::{MatchOptions, Pattern};
use ignore::WalkBuilder;

use crate::args::CheckInput;

/// It matches as `*` does, and joins a header to the hosts in whose names it matches the same.
const JOIN: &str = "{n}";

const WITHIN_FOLDERS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

#[derive(Default)]
pub struct Expansion {
    pub checks: Vec<CheckInput>,
    /// The headers for which `{n}` joins no host, each with the pattern of the hosts.
    pub without_host: Vec<(PathBuf, String)>,
}

/// Paths count from `folder`. No pattern matches what one of `excluded` does. An error is a message.
pub fn expand(table: &CheckInput, excluded: &[String], folder: &Path) -> Result<Expansion, String> {
    let excluded = excluded.iter().map(|text| compile(&in_folder(folder, text)));
    let finder = Finder { folder, excluded: excluded.collect::<Result<_, _>>()? };
    let (joined, plain): (Vec<PathBuf>, Vec<PathBuf>) = table
        .hosts
        .iter()
        .cloned()
        .partition(|host| finder.pattern(host).is_some_and(|text| text.contains(JOIN)));
    let base = CheckInput {
        files: finder.all(&table.files)?,
        hosts: finder.all(&plain)?,
        ..table.clone()
    };
    let mut hosts_by_key: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for pattern in joined.iter().filter_map(|host| finder.pattern(host)) {
        for host in finder.matches(&pattern)? {
            for key in keys(&pattern, &host)? {
                hosts_by_key.entry(key).or_default().push(host.clone());
            }
        }
    }

    let patterns = Vec::from_iter(table.headers.iter().map(|header| finder.pattern(header)));
    if !joined.is_empty() && !patterns.iter().flatten().any(|pattern| pattern.contains(JOIN)) {
        return Err(format!("`host` has `{JOIN}`, but `header` has none to join it to"));
    }
    // The headers that are no patterns are part of every program.
    let program = |position: usize, found: &Path| {
        let each = table.headers.iter().zip(&patterns).enumerate();
        let part = |(index, (header, pattern)): (usize, (&PathBuf, &Option<String>))| match pattern
        {
            None => Some(folder.join(header)),
            Some(_) => (index == position).then(|| found.to_owned()),
        };
        Vec::from_iter(each.filter_map(part))
    };
    let mut expansion = Expansion::default();
    if patterns.iter().all(Option::is_none) {
        expansion.checks.push(CheckInput { headers: finder.all(&table.headers)?, ..base.clone() });
    }
    for (position, pattern) in patterns.iter().enumerate() {
        let Some(pattern) = pattern else { continue };
        for header in finder.matches(pattern)? {
            let mut check = CheckInput {
                headers: program(position, &header),
                is_from_pattern: true,
                ..base.clone()
            };
            let own_hosts = keys(pattern, &header)?.iter().find_map(|key| hosts_by_key.get(key));
            check.hosts.splice(..0, own_hosts.into_iter().flatten().cloned());
            match joined.first() {
                Some(hosts) if own_hosts.is_none() => {
                    expansion.without_host.push((header, hosts.display().to_string()))
                }
                _ => expansion.checks.push(check),
            }
        }
    }
    Ok(expansion)
}

struct Finder<'a> {
    folder: &'a Path,
    excluded: Vec<Pattern>,
}

impl Finder<'_> {
    /// `None` for a plain path, and for a file that really has such a name.
    fn pattern(&self, path: &Path) -> Option<String> {
        let text =
            path.to_str().filter(|text| text.contains(['*', '?', '[']) || text.contains(JOIN))?;
        (!self.folder.join(path).exists()).then(|| in_folder(self.folder, text))
    }

    fn all(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
        let mut found = Vec::new();
        for path in paths {
            match self.pattern(path) {
                Some(pattern) => found.extend(self.matches(&pattern)?),
                None => found.push(self.folder.join(path)),
            }
        }
        Ok(found)
    }

    fn matches(&self, pattern: &str) -> Result<Vec<PathBuf>, String> {
        let mut paths = if pattern.contains("**") {
            in_any_folder(pattern)?
        } else {
            let paths = glob::glob_with(&wildcards(pattern), WITHIN_FOLDERS)
                .map_err(|cause| no_pattern(pattern, &cause))?;
            paths.collect::<Result<Vec<_>, _>>().map_err(|cause| cause.to_string())?
        };
        paths.retain(|path| {
            path.is_file()
                && !self
                    .excluded
                    .iter()
                    .any(|excluded| excluded.matches_path_with(path, WITHIN_FOLDERS))
        });
        if paths.is_empty() { Err(format!("no file matches `{pattern}`")) } else { Ok(paths) }
    }
}

/// `glob` would follow links in circles. This enters each folder once.
fn in_any_folder(pattern: &str) -> Result<Vec<PathBuf>, String> {
    let whole = compile(pattern)?;
    let start = match pattern.split("**").next().unwrap_or_default() {
        "" => ".",
        start => start,
    };

    let mut paths = Vec::new();
    let starts = glob::glob_with(&wildcards(start), WITHIN_FOLDERS);
    for start in starts.map_err(|cause| no_pattern(pattern, &cause))?.flatten() {
        let Ok(root) = start.canonicalize() else { continue };
        let entered = Mutex::new(HashSet::new());
        let is_new = move |folder: PathBuf| {
            !folder.starts_with(&root)
                && !root.starts_with(&folder)
                && entered.lock().is_ok_and(|mut all| all.insert(folder))
        };

        let mut walk = WalkBuilder::new(&start);
        walk.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp);
        walk.filter_entry(move |it| {
            !it.path_is_symlink()
                || it.path().is_file()
                || it.path().canonicalize().is_ok_and(&is_new)
        });
        for entry in walk.build() {
            match entry {
                Ok(entry) => {
                    paths.push(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned())
                }
                Err(cause)
                    if cause
                        .io_error()
                        .is_some_and(|it| it.kind() == ErrorKind::PermissionDenied) =>
                {
                    return Err(cause.to_string());
                }
                // A link that leads nowhere, or in a circle.
                Err(_) => {}
            }
        }
    }
    paths.retain(|path| whole.matches_path_with(path, WITHIN_FOLDERS));
    Ok(paths)
}

/// Without `./`, which the paths that are found do not have either.
fn in_folder(folder: &Path, pattern: &str) -> String {
    let whole = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let parts = whole.components().filter(|part| *part != std::path::Component::CurDir);
    PathBuf::from_iter(parts).display().to_string()
}

fn wildcards(pattern: &str) -> String {
    pattern.replace(&format!("{JOIN}*"), JOIN).replace(&format!("*{JOIN}"), JOIN).replace(JOIN, "*")
}

fn compile(pattern: &str) -> Result<Pattern, String> {
    Pattern::new(&wildcards(pattern)).map_err(|cause| no_pattern(pattern, &cause))
}

fn no_pattern(pattern: &str, cause: &glob::PatternError) -> String {
    format!("`{pattern}` is no pattern: {}", cause.msg)
}

/// What `{n}` may stand for in `path`, the longest first.
fn keys(pattern: &str, path: &Path) -> Result<Vec<String>, String> {
    let Some((before, after)) = pattern.split_once(JOIN) else { return Ok(Vec::new()) };
    let path = path.to_string_lossy();
    // A `*` beside `{n}` takes no digit of its number, or `m{n}*.cl` would join 10 to 1.
    let splits_number = |cut: usize| {
        path[..cut].ends_with(|c: char| c.is_ascii_digit())
            && path[cut..].starts_with(|c: char| c.is_ascii_digit())
    };
    let may_start = |cut: &&usize| !(before.ends_with('*') && splits_number(**cut));
    let may_end = |cut: &&usize| !(after.starts_with('*') && splits_number(**cut));
    let before = compile(before)?;
    let cuts = Vec::from_iter((0..=path.len()).filter(|cut| path.is_char_boundary(*cut)));
    let mut keys = Vec::new();
    for &start in cuts
        .iter()
        .filter(may_start)
        .filter(|start| before.matches_with(&path[..**start], WITHIN_FOLDERS))
    {
        for &end in cuts.iter().filter(may_end).filter(|end| **end > start) {
            let key = &path[start..end];
            let rest = compile(&after.replace(JOIN, &Pattern::escape(key)))?;
            if !key.contains(std::path::is_separator) && rest.matches(&path[end..]) {
                keys.push(key.to_owned());
            }
        }
    }
    keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
    Ok(keys)
}
