//! A baseline accepts unproven findings one by one, so that only a new doubt fails.

use std::collections::{BTreeMap, HashMap, HashSet};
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
        let Some(path) = flags.baseline.clone().or(default) else {
            // The default name would let one check write over a whole project's baseline.
            let message = "without a config, --accept has no file to write";
            let remedy = "name one with --baseline FILE, here and in later checks";
            return if flags.accept { Err(Failure::bad_input(message, remedy)) } else { Ok(None) };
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

        let mut warnings =
            checks.iter().flat_map(Checked::each_report).flat_map(Report::all_warnings);
        if warnings.any(|finding| finding.grade() == Grade::Unproven) {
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
        mut drafted: HashSet<&str>,
    ) -> Outcome<usize> {
        for entry in self.counts.keys() {
            drafted.remove(entry.file.as_str());
        }
        // These said that a file had no table.
        self.counts.retain(|entry, _| !(entry.path.is_empty() && tabled.contains(&*entry.file)));

        let found = self.unproven_in(checks, |file, entry| {
            self.is_accepting
                || drafted.contains(&*entry.file)
                || tabled.contains(&*relative(file, &self.folder))
        });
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
        let found = self.unproven_in(checks, |_, _| true);
        let is_complete = checks.iter().all(|check| check.failure_to_run().is_none());
        let notes = if self.is_accepting {
            vec![self.rewrite(found, is_complete)?]
        } else {
            self.notes(&found, is_complete)
        };

        // All checks draw on the same counts, but each of their devices has its own.
        let mut left: HashMap<usize, Counts> = HashMap::new();
        for Checked { file, reports, .. } in checks {
            for (device, report) in reports.iter_mut().flatten().enumerate() {
                let left = left.entry(device).or_insert_with(|| self.counts.clone());
                self.set_aside(report, file, left);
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
        let (name, all) = (self.path.display(), found.len());
        let kept =
            if is_complete { "" } else { "; a check could not run, so every old entry stays" };
        self.counts = found;
        Ok(format!("wrote {name}: {added} added, {removed} removed, {all} in all{kept}"))
    }

    /// About the entries whose counts are not those that were `found`.
    fn notes(&self, found: &Counts, is_complete: bool) -> Vec<String> {
        let name = self.path.display();
        let (mut notes, mut stale) = (Vec::new(), Vec::new());

        for (entry, &accepted) in &self.counts {
            match found.get(entry).copied() {
                None => stale.push(format!("no longer applies: {entry}")),
                Some(count) if count < accepted => {
                    stale.push(format!("applies only {count} of {accepted} times: {entry}"));
                }
                Some(count) if count > accepted => notes.push(format!(
                    "{name} accepts {accepted} of {count} equal findings, and any of them may be the new one: {entry}"
                )),
                Some(_) => {}
            }
        }

        // After a check that could not run, an entry may only seem stale.
        if is_complete {
            let (listed, more) = stale.split_at(stale.len().min(MAX_STALE_NOTES));
            notes.extend(listed.iter().map(|words| format!("an entry of {name} {words}")));
            if !more.is_empty() {
                notes.push(format!("{name} has {} more such entries", more.len()));
            }
        }
        notes
    }

    /// Each with the count of the device that has it most often. `is_wanted` gets its check's file.
    fn unproven_in(&self, checks: &[Checked], is_wanted: impl Fn(&Path, &Entry) -> bool) -> Counts {
        let mut by_device: BTreeMap<(usize, Entry), usize> = BTreeMap::new();
        for Checked { file, reports, .. } in checks {
            for (device, report) in reports.iter().flatten().enumerate() {
                let open = report.all_warnings().filter_map(|it| self.entry(it, file));
                // An entry still applies while this run's flags set its finding aside.
                let of_types = report.types.iter().flat_map(|ty| &ty.allowed);
                let aside = of_types.chain(&report.allowed).chain(&report.ignored);
                let aside = aside.filter_map(|it| self.entry(it, file));
                let aside = aside.filter(|entry| self.counts.contains_key(entry));

                for entry in open.chain(aside).filter(|entry| is_wanted(file, entry)) {
                    *by_device.entry((device, entry)).or_default() += 1;
                }
            }
        }

        let mut most = Counts::new();
        by_device.into_iter().for_each(|((_, entry), count)| raise(&mut most, entry, count));
        most
    }

    fn set_aside(&self, report: &mut Report, main_file: &Path, left: &mut Counts) {
        let mut is_accepted = |finding: &mut Finding| {
            let count = self.entry(finding, main_file).and_then(|entry| left.get_mut(&entry));
            let Some(count @ 1..) = count else { return false };
            *count -= 1;
            true
        };

        let of_types = report.types.iter_mut().map(|ty| &mut ty.warnings);
        let lists = [&mut report.warnings].into_iter().chain(of_types);
        for list in lists.chain([&mut report.calls.warnings]) {
            report.accepted.extend(list.extract_if(.., &mut is_accepted));
        }
    }

    /// `None` for an error or a warning.
    fn entry(&self, finding: &Finding, main_file: &Path) -> Option<Entry> {
        if finding.grade() != Grade::Unproven {
            return None;
        }

        let location = finding.location.as_ref().or(finding.host_location.as_ref());
        // A kernel in a string is in "`variable` in FILE".
        let name = location.and_then(|it| it.file.rsplit("` in ").next());
        let file = name.map_or(main_file, Path::new);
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
