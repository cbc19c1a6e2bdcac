//! From one table of a config, whose paths may be patterns, to its checks.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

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

    let has_join = |path: &PathBuf| finder.pattern(path).is_some_and(|text| text.contains(JOIN));
    let (joined, plain): (Vec<_>, Vec<_>) = table.hosts.iter().cloned().partition(has_join);
    if !joined.is_empty() && !table.headers.iter().any(has_join) {
        return Err(format!("`host` has `{JOIN}`, but `header` has none to join it to"));
    }

    let mut hosts_by_key: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for pattern in joined.iter().filter_map(|host| finder.pattern(host)) {
        for host in finder.matches(&pattern)? {
            for key in keys(&pattern, &host)? {
                hosts_by_key.entry(key).or_default().push(host.clone());
            }
        }
    }

    // The headers that are no patterns are part of every program.
    let mut base = table.clone();
    (base.files, base.hosts) = (finder.all(&table.files)?, finder.all(&plain)?);
    base.headers.retain(|header| finder.pattern(header).is_none());
    base.headers = finder.all(&base.headers)?;

    let (mut expansion, mut position) = (Expansion::default(), 0);
    for header in &table.headers {
        let Some(pattern) = finder.pattern(header) else {
            position += 1;
            continue;
        };
        for header in finder.matches(&pattern)? {
            let own_hosts = keys(&pattern, &header)?.iter().find_map(|key| hosts_by_key.get(key));
            if let (None, Some(hosts)) = (own_hosts, joined.first()) {
                expansion.without_host.push((header, hosts.display().to_string()));
                continue;
            }

            let mut check = CheckInput { is_from_pattern: true, ..base.clone() };
            check.headers.insert(position, header);
            check.hosts.splice(..0, own_hosts.into_iter().flatten().cloned());
            expansion.checks.push(check);
        }
    }
    if position == table.headers.len() {
        expansion.checks.push(base);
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
        let whole = compile(pattern)?;
        let (start, rest) = pattern.split_once("**").unzip();
        let start = start.map_or(pattern, |it| if it.is_empty() { "." } else { it });
        let found = glob::glob_with(&wildcards(start), WITHIN_FOLDERS).map_err(|it| it.msg)?;
        let mut paths = found.collect::<Result<Vec<_>, _>>().map_err(|cause| cause.to_string())?;

        if rest.is_some() {
            paths = paths.into_iter().map(files_within).collect::<Result<Vec<_>, _>>()?.concat();
            paths.retain(|path| whole.matches_path_with(path, WITHIN_FOLDERS));
        }
        let is_excluded =
            |path: &Path| self.excluded.iter().any(|it| it.matches_path_with(path, WITHIN_FOLDERS));
        paths.retain(|path| path.is_file() && !is_excluded(path));
        if paths.is_empty() { Err(format!("no file matches `{pattern}`")) } else { Ok(paths) }
    }
}

/// `glob` would follow links in circles. This enters each folder once, by a link only if it must, and
/// none of those above.
fn files_within(start: PathBuf) -> Result<Vec<PathBuf>, String> {
    let root = start.canonicalize().unwrap_or_default();
    let is_above = |link: &Path| link.canonicalize().is_ok_and(|to| root.starts_with(to));
    let mut pending = VecDeque::from([start]);
    let (mut entered, mut files) = (HashSet::new(), Vec::new());

    while let Some(path) = pending.pop_front() {
        if !path.is_dir() {
            files.push(path.strip_prefix(".").unwrap_or(&path).to_owned());
        } else if path.canonicalize().is_ok_and(|folder| entered.insert(folder)) {
            let entries = path.read_dir().map_err(|it| format!("{}: {it}", path.display()))?;
            for path in entries.flatten().map(|entry| entry.path()) {
                if !path.is_symlink() {
                    pending.push_front(path);
                } else if !is_above(&path) {
                    pending.push_back(path);
                }
            }
        }
    }
    files.sort();
    Ok(files)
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
    Pattern::new(&wildcards(pattern)).map_err(|it| format!("`{pattern}` is no pattern: {}", it.msg))
}

/// What `{n}` may stand for in `path`, the longest first.
fn keys(pattern: &str, path: &Path) -> Result<Vec<String>, String> {
    let Some((before, after)) = pattern.split_once(JOIN) else { return Ok(Vec::new()) };
    let path = path.to_string_lossy();
    let prefix = compile(before)?;

    // A `*` beside `{n}` takes no digit of its number, or `m{n}*.cl` would join 10 to 1.
    let cuts = |has_star: bool| {
        let is_digit = |c: char| c.is_ascii_digit();
        let all = (0..=path.len()).filter_map(|cut| path.split_at_checked(cut));
        all.filter(move |(a, b)| !(has_star && a.ends_with(is_digit) && b.starts_with(is_digit)))
    };

    let mut keys = Vec::new();
    let starts = cuts(before.ends_with('*')).map(|(start, _)| start);
    for start in starts.filter(|start| prefix.matches_with(start, WITHIN_FOLDERS)) {
        for (whole, rest) in cuts(after.starts_with('*')).filter(|it| it.0.len() > start.len()) {
            let key = &whole[start.len()..];
            let suffix = compile(&after.replace(JOIN, &Pattern::escape(key)))?;
            if !key.contains(std::path::is_separator) && suffix.matches(rest) {
                keys.push(key.to_owned());
            }
        }
    }
    keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
    Ok(keys)
}
