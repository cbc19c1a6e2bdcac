//! Reports as the workflow commands from which GitHub Actions makes annotations.

use std::path::{MAIN_SEPARATOR, Path};

use super::overview::titled;
use super::{Finding, Grade, Report};
use crate::text::words::printable;

/// GitHub shows this many errors for a step, and as many warnings, and drops the rest.
const MAX_ANNOTATIONS: usize = 10;

/// A finding, and the title of its report.
type Entry<'a> = (&'a str, &'a Finding);

pub(super) fn annotations(reports: &[Report], fallback_file: &str) -> String {
    let reports: Vec<(String, &Report)> = titled(reports).collect();
    let mut errors: Vec<Entry> = Vec::new();
    let mut warnings: Vec<Entry> = Vec::new();
    for (title, report) in &reports {
        for finding in report.all_findings().chain(report.all_warnings()) {
            // What is unproven fails the step, so it must not hide among the warnings.
            let list = if finding.grade() == Grade::Warning { &mut warnings } else { &mut errors };
            list.push((title, finding));
        }
    }
    let mut text =
        commands("error", &errors, fallback_file) + &commands("warning", &warnings, fallback_file);
    for (_, report) in &reports {
        text.extend(report.notes.iter().map(|note| format!("note: {}\n", log_text(note))));
        let allowed = report.all_allowed();
        text.extend(
            allowed.map(|finding| format!("allowed: {}\n", log_text(&finding.to_string()))),
        );
    }
    text
}

/// GitHub also obeys `##[command]` in the middle of a line, so user text must not contain it.
fn log_text(text: &str) -> String {
    printable(text).replace("##[", "## [")
}

/// Past the limit, the last annotation lists all that are left. GitHub cuts a long message short,
/// so they go to the log too.
fn commands(level: &str, entries: &[Entry], fallback_file: &str) -> String {
    let shown = if entries.len() > MAX_ANNOTATIONS { MAX_ANNOTATIONS - 1 } else { entries.len() };
    let (own, rest) = entries.split_at(shown);
    let mut text: String = own.iter().map(|entry| command(level, entry, fallback_file)).collect();
    if rest.is_empty() {
        return text;
    }
    let line = |(title, finding): &Entry| {
        let place = finding.location.as_ref().map_or(String::new(), |place| format!("{place}: "));
        format!("{}: {place}{} (on {title})", finding.grade(), finding.with_rule())
    };
    let lines: Vec<String> = rest.iter().map(line).collect();
    text += &format!(
        "::{level} file={},title=cl-layout found {} more::{}\n",
        file_property(fallback_file),
        rest.len(),
        Vec::from_iter(lines.iter().map(|line| data(line))).join("%0A")
    );
    for (line, (_, finding)) in lines.iter().zip(rest) {
        text += &format!("{}\n  fix: {}\n", log_text(line), log_text(&finding.fix));
    }
    text
}

fn command(level: &str, (title, finding): &Entry, fallback_file: &str) -> String {
    let place = match finding.host_location.as_ref().or(finding.location.as_ref()) {
        Some(location) => format!("file={},line={}", file_property(&location.file), location.line),
        None => format!("file={}", file_property(fallback_file)),
    };
    let title = property(&format!("cl-layout on {title}"));
    // With one declaration, the annotation is on it.
    let both = finding.declarations().filter(|_| finding.host_location.is_some());
    let grade = if finding.grade() == Grade::Unproven { "unproven: " } else { "" };
    let lines = [format!("{grade}{}", finding.with_rule())]
        .into_iter()
        .chain(both)
        .chain([format!("fix: {}", finding.fix)]);
    format!(
        "::{level} {place},title={title}::{}\n",
        Vec::from_iter(lines.map(|line| data(&line))).join("%0A")
    )
}

/// GitHub counts a relative path from the repository's root, whatever folder the step runs in.
fn file_property(file: &str) -> String {
    let from_root = || {
        let root = Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
        let path = Path::new(file).canonicalize().ok()?;
        Some(path.strip_prefix(root).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
    };
    property(from_root().as_deref().unwrap_or(file))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
