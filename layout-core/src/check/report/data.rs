//! Putting the outcome of the data check into words.

use std::collections::BTreeMap;

use super::findings::qualified;
use super::{Finding, FindingKind, SpaceOutcome, TypeReport};
use crate::model::layout::Layout;

impl TypeReport {
    /// Adds an error for each member that data did not pass through, and a warning if the compiler
    /// did not allow writing.
    pub(crate) fn add_data_check(&mut self, spaces: Vec<SpaceOutcome>, found: &Layout) {
        let location = found.origin().location.as_ref();
        let mut faults: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for outcome in &spaces {
            for (verb, paths) in [("read", &outcome.misread), ("written", &outcome.miswritten)] {
                for path in paths {
                    faults
                        .entry(path)
                        .or_default()
                        .push(format!("{verb} {}", outcome.space.phrase()));
                }
            }
        }
        for row in &mut self.members {
            row.differs |= faults.contains_key(row.path.as_str());
        }
        for (path, ways) in faults {
            let finding = Finding::new(
                FindingKind::Data,
                &qualified(&self.name, path),
                "the bytes at the reported offset",
                format!("other bytes when {}", ways.join(", ")),
                "this is a fault of the driver: avoid packed and misaligned members (for a \
                 description, `--align`), align the type to 4 or more, or do not use the type in that way",
            );
            self.findings.push(finding.at(location));
        }
        let unwritten = spaces.iter().filter(|outcome| outcome.is_write_refused);
        let unwritten: Vec<String> = unwritten.map(|outcome| outcome.space.to_string()).collect();
        if !unwritten.is_empty() {
            let warning = Finding::new(
                FindingKind::NotCompared,
                &self.name,
                "a type whose members kernels can write",
                format!(
                    "one that the compiler refuses to write, so that was not tried in {} memory",
                    unwritten.join(", ")
                ),
                "remove `const` from its members, or leave the data check out (`--no-data`)",
            );
            self.warnings.push(warning.under(super::Rule::NotCompared).at(location));
        }
        self.spaces = spaces;
    }
}
