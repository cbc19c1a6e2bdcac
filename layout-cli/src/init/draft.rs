//! What `init` has found out about one kernel file.

use cl_layout::Report;
use cl_layout::internal::Interface;
use cl_layout::report::{FindingKind, Rule};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Draft {
    pub kernel: String,
    pub settings: Settings,
    pub include_dirs: Vec<String>,
    /// The host's and the kernel's name of each type that has another name, and the same members.
    pub pairs: Vec<(String, String)>,
    pub readiness: Readiness,
    /// Whether a type that crosses has no counterpart, so that a further host could bring a false one.
    pub has_unpaired: bool,
    /// What could not be settled.
    pub comments: Vec<String>,
}

/// What kernel files must have in common to share a table.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub hosts: Vec<String>,
    /// For the kernel alone.
    pub defines: Vec<String>,
    pub host_defines: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Readiness {
    Ready,
    /// It compiles, and has no type that crosses and no constant or call that its host has.
    SharesNothing,
    /// It has no kernel, or compiles only within the files that include it.
    Fragment,
    #[default]
    Unsettled,
}

impl Draft {
    pub fn unsettled(kernel: &str, reason: String) -> Self {
        Self { kernel: kernel.to_owned(), comments: vec![reason], ..Self::default() }
    }

    /// Whether a table with these settings would do for it.
    pub fn fits(&self, table: &Settings) -> bool {
        let own = &self.settings;
        let has_its_hosts = own.hosts.iter().all(|host| table.hosts.contains(host));
        let has_its_macros = own.defines == table.defines && own.host_defines == table.host_defines;
        match self.readiness {
            Readiness::Ready | Readiness::SharesNothing if self.has_unpaired => own == table,
            Readiness::Ready | Readiness::SharesNothing => has_its_hosts && has_its_macros,
            Readiness::Fragment | Readiness::Unsettled => false,
        }
    }

    /// Takes the readiness and the comments from a trial of its table.
    pub fn take_trial(&mut self, report: &Report, interface: &Interface) {
        self.has_unpaired = !report.coverage.unpaired.is_empty();
        if let Some(unreadable) =
            report.all_findings().find(|found| found.kind == FindingKind::Input)
        {
            self.comments.push(unreadable.to_string());
            return;
        }
        let is_for_these =
            |kernels: &[String]| kernels.iter().any(|name| interface.kernels().contains(name));
        let has_calls = report.calls.compared > 0
            || report.calls.not_compared.iter().any(|call| is_for_these(&call.kernels));
        // An error may hide the very type that a kernel takes.
        let may_hide_types = self.has_unpaired || !interface.errors().is_empty();
        // The calls may be for kernels of other files too, so they need not be settled here.
        let shares_nothing_else = report.coverage.constants.is_empty() && !has_calls;
        self.readiness = match (report.types.is_empty(), shares_nothing_else) {
            (false, _) => Readiness::Ready,
            _ if may_hide_types => Readiness::Unsettled,
            (true, false) => Readiness::Ready,
            (true, true) => Readiness::SharesNothing,
        };
        self.comments.extend(
            interface
                .errors()
                .first()
                .map(|error| format!("a -D or another file may be missing: {error}")),
        );
        let is_open = |rule| matches!(rule, Some(Rule::Unpaired | Rule::MissingInclude));
        let open = report.warnings.iter().filter(|warning| is_open(warning.rule));
        if self.readiness != Readiness::SharesNothing {
            self.comments.extend(open.map(|warning| warning.to_string()));
        }
    }
}
