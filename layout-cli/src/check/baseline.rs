//! A baseline accepts unproven findings one by one, so that only a new doubt fails.

use std::collections::HashSet;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use cl_layout::Report;
use cl_layout::report::{Finding, Grade};

use super::baseline_file::{self, Counts, Entry, raise};
use super::checked::Checked;
use crate::args::Accepting;
use crate::failure::{Failure, Outcome};

/// Further entries that no longer apply are only counted.
const MAX_STALE_NOTES: usize = 10;

pub struct Baseline {
    path: PathBuf,
    /// The canonical folder from which the entries' files count.
    folder: PathBuf,
    counts: Counts,
    is_accepting: bool,
}

impl Baseline {
    /// `None` if there is neither `--baseline` nor a `default`.
    pub fn open(flags: &Accepting, default: Option<PathBuf>) -> Outcome<Option<Self>> {
        let path = match (&flags.baseline, default) {
            (Some(path), _) => path.clone(),
            (None, Some(default)) => default,
            // The default name would let one check write over a whole project's baseline.
            (None, None) if flags.accept => {
                return Err(Failure::bad_input(
                    "without a config, --accept has no file to write",
                    "name one with --baseline FILE, here and in later checks",
                ));
            }
            (None, None) => return Ok(None),
        };

        let counts = if path.try_exists().map_err(|cause| Failure::io(&path, &cause))? {
            baseline_file::read(&path)?
        } else if flags.baseline.is_some() && !flags.accept {
            let message = format!("the baseline {} does not exist", path.display());
            return Err(Failure::bad_input(message, "check the path, or add --accept to write it"));
        } else {
            Counts::new()
        };

        let folder = path.with_file_name(".");
        let folder = folder.canonicalize().map_err(|cause| Failure::io(&path, &cause))?;
        Ok(Some(Self { path, folder, counts, is_accepting: flags.accept }))
    }

    /// Applies the baseline, if there is one. Gives the notes to print after the report.
    pub fn settle(baseline: Option<Self>, checks: &mut [Checked]) -> Outcome<Vec<String>> {
        let (mut notes, accept) = match baseline {
            Some(baseline) => (baseline.apply(checks)?, "--accept"),
            None => (Vec::new(), "--baseline FILE --accept"),
        };

        if checks.iter().any(Checked::has_unproven) {
            notes.push(format!(
                "fix what is unproven, or review it and run again with `{accept}`; then only new findings fail"
            ));
        }
        Ok(notes)
    }

    /// For `init`. Accepts what `checks` doubt if they are new, and what lies in a file that is. A
    /// check is new if its file is among `tabled`, and a file if it is among `drafted` and has no entry.
    pub fn extend(
        mut self,
        checks: &[Checked],
        tabled: &HashSet<&str>,
        drafted: &HashSet<&str>,
    ) -> Outcome<usize> {
        let mut is_new = drafted.clone();
        for entry in self.counts.keys() {
            is_new.remove(entry.file.as_str());
        }
        // These said that a file had no table.
        self.counts.retain(|entry, _| !(entry.path.is_empty() && tabled.contains(&*entry.file)));

        let mut found = Counts::new();
        for check in checks {
            let is_new_check = tabled.contains(&*relative(&check.file, &self.folder));
            for (entry, count) in self.unproven_in(check) {
                if is_new_check || self.is_accepting || is_new.contains(&*entry.file) {
                    *found.entry(entry).or_default() += count;
                }
            }
        }

        let count = found.values().sum();
        for (entry, count) in found {
            raise(&mut self.counts, entry, count);
        }
        baseline_file::write(&self.path, &self.counts)?;
        Ok(count)
    }

    /// Moves the findings that it accepts to [`Report::accepted`]. Under `--accept`, that is all
    /// the unproven ones.
    fn apply(mut self, checks: &mut [Checked]) -> Outcome<Vec<String>> {
        let of_each = Vec::from_iter(checks.iter().map(|check| self.unproven_in(check)));
        let mut found = Counts::new();
        for (entry, count) in of_each.iter().flatten() {
            *found.entry(entry.clone()).or_default() += count;
        }

        let is_complete = checks.iter().all(Checked::is_complete);
        let notes = if self.is_accepting {
            vec![self.rewrite(found, is_complete)?]
        } else {
            self.notes(&found, is_complete)
        };

        // All checks draw on the same counts, but each device of a check has the same share.
        let mut left = self.counts.clone();
        for (check, own) in checks.iter_mut().zip(of_each) {
            let mut share = Counts::new();
            for (entry, count) in own {
                if let Some(left) = left.get_mut(&entry) {
                    share.insert(entry, count.min(*left));
                    *left = left.saturating_sub(count);
                }
            }

            for report in check.reports.iter_mut().flatten() {
                self.set_aside(report, &check.file, share.clone());
            }
        }
        Ok(notes)
    }

    fn rewrite(&mut self, mut found: Counts, is_complete: bool) -> Outcome<String> {
        // Nothing says which entries belong to the check that could not run.
        if !is_complete {
            for (entry, count) in &self.counts {
                raise(&mut found, entry.clone(), *count);
            }
        }
        baseline_file::write(&self.path, &found)?;

        let added = found.keys().filter(|entry| !self.counts.contains_key(entry)).count();
        let removed = self.counts.keys().filter(|entry| !found.contains_key(entry)).count();
        let mut note = format!(
            "wrote {}: {added} added, {removed} removed, {} in all",
            self.path.display(),
            found.len()
        );
        if !is_complete {
            note += "; a check could not run, so every old entry stays";
        }

        self.counts = found;
        Ok(note)
    }

    /// About the entries whose counts are not those that were `found`.
    fn notes(&self, found: &Counts, is_complete: bool) -> Vec<String> {
        let name = self.path.display();
        let mut notes = Vec::new();
        let mut stale = Vec::new();

        for (entry, &accepted) in &self.counts {
            let count = found.get(entry).copied().unwrap_or(0);
            if count > accepted {
                notes.push(format!(
                    "{name} accepts {accepted} of {count} equal findings, and any of them may be the new one: {entry}"
                ));
            } else if count == 0 {
                stale.push(format!("an entry of {name} no longer applies: {entry}"));
            } else if count < accepted {
                stale.push(format!(
                    "an entry of {name} applies only {count} of {accepted} times: {entry}"
                ));
            }
        }

        // After a check that could not run, an entry may only seem stale.
        if is_complete && !stale.is_empty() {
            let unlisted = stale.len().saturating_sub(MAX_STALE_NOTES);
            notes.extend(stale.into_iter().take(MAX_STALE_NOTES));
            if unlisted > 0 {
                notes.push(format!("{name} has {unlisted} more such entries"));
            }
        }
        notes
    }

    /// Each with the count of the device that has it most often.
    fn unproven_in(&self, check: &Checked) -> Counts {
        let mut most = Counts::new();

        for report in check.reports.iter().flatten() {
            let mut counts = Counts::new();
            for entry in report.all_warnings().filter_map(|found| self.entry(found, &check.file)) {
                *counts.entry(entry).or_default() += 1;
            }

            // An entry still applies while this run's flags set its finding aside.
            let allowed =
                report.allowed.iter().chain(report.types.iter().flat_map(|ty| &ty.allowed));
            for entry in
                allowed.chain(&report.ignored).filter_map(|found| self.entry(found, &check.file))
            {
                if self.counts.contains_key(&entry) {
                    *counts.entry(entry).or_default() += 1;
                }
            }

            for (entry, count) in counts {
                raise(&mut most, entry, count);
            }
        }
        most
    }

    fn set_aside(&self, report: &mut Report, main_file: &Path, mut left: Counts) {
        let mut lists = vec![&mut report.warnings];
        lists.extend(report.types.iter_mut().map(|ty| &mut ty.warnings));
        lists.push(&mut report.calls.warnings);

        for list in lists {
            for finding in std::mem::take(list) {
                match self.entry(&finding, main_file).and_then(|entry| left.get_mut(&entry)) {
                    Some(count) if *count > 0 => {
                        *count -= 1;
                        report.accepted.push(finding);
                    }
                    _ => list.push(finding),
                }
            }
        }
    }

    /// `None` for an error or a warning.
    fn entry(&self, finding: &Finding, main_file: &Path) -> Option<Entry> {
        if finding.grade() != Grade::Unproven {
            return None;
        }

        let file = match finding.location.as_ref().or(finding.host_location.as_ref()) {
            Some(location) => Path::new(&location.file),
            None => main_file,
        };
        Some(Entry {
            file: relative(file, &self.folder),
            path: finding.path.clone(),
            rule: finding.rule?.to_string(),
            evidence: finding.evidence.clone(),
        })
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.file)?;
        if !self.path.is_empty() {
            write!(f, "`{}`: ", self.path)?;
        }
        write!(f, "{} [{}]", self.evidence, self.rule)
    }
}

/// The way from `folder` to `file`, which is the same in every checkout and on every system.
pub fn relative(file: &Path, folder: &Path) -> String {
    // A name such as `<stdin>` is no file.
    let Ok(file) = file.canonicalize() else { return file.to_string_lossy().replace('\\', "/") };

    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts = up.chain(file.components().skip(shared));
    Vec::from_iter(parts.map(|part| part.as_os_str().to_string_lossy())).join("/")
}
