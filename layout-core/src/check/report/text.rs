//! A report as text for people.

use std::fmt::{self, Display, Formatter};

use super::{Finding, Grade, Part, Report, TypeReport};
use crate::text::words::{counted, printable};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_head(f)?;
        self.types.iter().try_for_each(|ty| write!(f, "\n{ty}"))?;
        self.write_calls(f)
    }
}

impl Report {
    pub(super) fn write_calls(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let calls = &self.calls;
        if calls.compared == 0 && calls.warnings.is_empty() {
            return Ok(());
        }
        let verdict = verdict(&calls.findings, &calls.warnings);
        let unit = if self.launches.is_some() { "parameter" } else { "call" };
        writeln!(f, "arguments: {verdict} ({})", counted(calls.compared, unit))?;
        write_findings(f, "  ", &calls.findings)?;
        write_findings(f, "  ", &calls.warnings)
    }

    /// All but its types and calls.
    pub(super) fn write_head(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.check.iter().try_for_each(|check| writeln!(f, "check: {}", printable(check)))?;
        writeln!(f, "device: {}", self.device)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "note: {}", printable(note)))?;
        self.allowed.iter().try_for_each(|finding| writeln!(f, "allowed: {finding}"))?;
        write_findings(f, "", &self.findings)?;
        write_findings(f, "", &self.warnings)
    }
}

impl Display for TypeReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, true)
    }
}

impl TypeReport {
    /// Without its table, a type that has passed takes one line.
    pub(super) fn write(&self, f: &mut Formatter<'_>, has_table: bool) -> fmt::Result {
        write!(f, "{}: {}", printable(&self.name), verdict(&self.findings, &self.warnings))?;
        let tried: Vec<String> = self
            .spaces
            .iter()
            .filter(|outcome| outcome.not_tried.is_none())
            .map(|outcome| outcome.space.to_string())
            .collect();
        let tried = (!tried.is_empty()).then(|| format!("data tried: {}", tried.join(", ")));
        match &self.measured {
            Some(measured) if has_table => {
                writeln!(f)?;
                self.write_table(f, measured)?;
                tried.iter().try_for_each(|tried| writeln!(f, "  {tried}"))?;
            }
            Some(measured) => {
                let tried = tried.map_or(String::new(), |tried| format!("; {tried}"));
                writeln!(f, " ({}{tried})", counted(measured.size, "byte"))?;
            }
            None => writeln!(f)?,
        }
        for outcome in &self.spaces {
            outcome.not_tried.iter().try_for_each(|reason| {
                writeln!(f, "  not tried {}: {reason}", outcome.space.phrase())
            })?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "  note: {}", printable(note)))?;
        self.allowed.iter().try_for_each(|finding| writeln!(f, "  allowed: {finding}"))?;
        write_findings(f, "  ", &self.findings)?;
        write_findings(f, "  ", &self.warnings)
    }
}

fn verdict(errors: &[Finding], others: &[Finding]) -> String {
    let mut parts = counts_by_grade(others);
    if !errors.is_empty() {
        parts.insert(0, counted(errors.len(), "finding"));
    } else if others.iter().all(|finding| finding.grade() == Grade::Warning) {
        parts.insert(0, "ok".to_owned());
    }
    parts.join(", ")
}

/// Such as `2 unproven` and `1 warning`, for findings that are no errors.
pub(super) fn counts_by_grade<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<String> {
    let (unproven, warnings): (Vec<&Finding>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.grade() == Grade::Unproven);

    let mut counts = Vec::new();
    if !unproven.is_empty() {
        counts.push(format!("{} unproven", unproven.len()));
    }
    if !warnings.is_empty() {
        counts.push(counted(warnings.len(), "warning"));
    }
    counts
}

/// Findings in a row that share a fix say it once.
fn write_findings(f: &mut Formatter<'_>, indent: &str, findings: &[Finding]) -> fmt::Result {
    for run in findings.chunk_by(|a, b| a.fix == b.fix) {
        for finding in run {
            writeln!(f, "{indent}{}: {}", finding.grade(), finding.with_rule())?;
            finding.declarations().try_for_each(|line| writeln!(f, "{indent}  {line}"))?;
        }
        writeln!(f, "{indent}  fix: {}", printable(&run[0].fix))?;
    }
    Ok(())
}

impl TypeReport {
    fn write_table(&self, f: &mut Formatter<'_>, measured: &Part) -> fmt::Result {
        let mark = |differs: bool| if differs { "<- differs" } else { "" }.to_owned();
        let mut rows =
            vec![["member", "type", "size", "expected", "measured", ""].map(str::to_owned)];
        rows.extend(self.members.iter().map(|row| {
            let Part { type_name, size, offset, .. } = &row.expected;
            let found =
                row.measured.as_ref().map_or("-".to_owned(), |part| part.offset.to_string());
            [
                printable(&row.path),
                printable(type_name),
                size.to_string(),
                offset.to_string(),
                found,
                mark(row.differs),
            ]
        }));
        let [ours, theirs] = [self.expected.size, measured.size];
        rows.push([
            "(size)".to_owned(),
            String::new(),
            String::new(),
            ours.to_string(),
            theirs.to_string(),
            mark(ours != theirs),
        ]);
        // One long name must not widen every line.
        let [w0, w1, w2, w3, w4] = [0, 1, 2, 3, 4].map(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60)
        });
        rows.iter().try_for_each(|[path, ty, size, expected, found, mark]| {
            writeln!(
                f,
                "{}",
                format!(
                    "  {path:w0$}  {ty:w1$}  {size:>w2$}  {expected:>w3$}  {found:>w4$}  {mark}"
                )
                .trim_end()
            )
        })
    }
}

impl Finding {
    /// As it prints, with the name by which it can be ignored.
    pub(super) fn with_rule(&self) -> String {
        self.rule.map_or_else(|| self.to_string(), |rule| format!("{self} [{rule}]"))
    }

    /// A line for each declaration that is known.
    pub(super) fn declarations(&self) -> impl Iterator<Item = String> {
        let sides = [("host:  ", &self.host_location), ("kernel:", &self.location)];
        sides.into_iter().filter_map(|(side, location)| {
            location
                .as_ref()
                .map(|location| printable(&format!("{side} {location}: {}", location.text)))
        })
    }
}
