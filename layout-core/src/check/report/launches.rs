//! How much of a running program was compared.

use super::Report;
use crate::text::words::{counted, listed, printable};

/// The kernels of a program that `cl-layout run` has watched, and the counts of their parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Launches {
    /// The kernels that were launched. Each program has its own.
    pub launched: Vec<String>,
    /// The names of those that were only built.
    pub never_launched: Vec<String>,
    /// The parameters whose every value and copy was compared.
    pub compared: usize,
    /// Those of them for which one side has only bytes.
    pub as_raw_bytes: usize,
    /// The others that the host fills.
    pub not_compared: usize,
    /// Those that get no data from the host: buffers that it never copies, local memory, images and samplers.
    pub not_filled: usize,
}

impl Launches {
    pub(super) fn add(&mut self, other: Self) {
        self.launched.extend(other.launched);
        self.never_launched.extend(other.never_launched);
        self.compared += other.compared;
        self.as_raw_bytes += other.as_raw_bytes;
        self.not_compared += other.not_compared;
        self.not_filled += other.not_filled;
    }

    /// Of all `reports`, if they are of a running program.
    pub(super) fn total(reports: &[Report]) -> Option<Self> {
        let all = reports.iter().filter_map(|report| report.launches.clone());
        all.reduce(|mut total, other| {
            total.add(other);
            total
        })
    }

    /// The start of a summary.
    pub(super) fn in_words(&self) -> String {
        let mut text = String::new();
        if !self.never_launched.is_empty() {
            let (count, names) =
                (counted(self.never_launched.len(), "kernel"), listed(&self.never_launched));
            text = printable(&format!("not compared: {count} built and never launched ({names})"))
                + "\n";
        }

        let filled = counted(self.compared + self.not_compared, "parameter");
        let kernels = counted(self.launched.len(), "kernel");
        text += &format!("compared {} of {filled} that the host fills", self.compared);
        if self.as_raw_bytes > 0 {
            text += &format!(" ({} only as raw bytes)", self.as_raw_bytes);
        }
        format!("{text}, in {kernels}")
    }
}
