//! From two layouts to the report of one type.

use std::collections::{BTreeMap, HashSet};

use super::diff::Diff;
use super::options::Compare;
use super::pieces::Piece;
use super::report::problems::{
    Advice, Disagreement, Guess, MemberProblem, Mismatch, Problem, TypeProblem,
};
use super::report::{Finding, Part, Row, TypeReport};
use super::{bytes, names};
use crate::model::layout::{Layout, Reading};
use crate::model::types::Target;
use crate::probe::{Hidden, Measured, SpaceOutcome};
use crate::text::emit::Padding;
use crate::text::words::listed;

impl TypeReport {
    /// Compares two layouts by their bytes, as for a host that uploads its records as they are.
    /// An error is what a kernel would misread. No device is needed.
    ///
    /// ```
    /// use cl_layout::report::TypeReport;
    /// use cl_layout::{ClStruct, Layout};
    ///
    /// #[derive(ClStruct)]
    /// #[repr(C)]
    /// struct Light { kind: i32, #[cl(vector)] at: [f32; 3] }
    ///
    /// let kernel = Layout::predicted(&cl_layout::type_of::<Light>()?)?;
    /// let report = TypeReport::by_bytes("Light", &Layout::of::<Light>()?, &kernel);
    /// assert_eq!(report.findings[0].to_string(), "`Light.at`: it is at offset 4 on the host, and offset 16 in the kernel");
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn by_bytes(name: &str, host: &Layout, kernel: &Layout) -> Self {
        let diff = bytes::compare(host, kernel);
        let has_wrong_members = diff.disagreements.iter().any(|found| {
            found.mismatch.is_error()
                && !matches!(found.mismatch, Mismatch::Size | Mismatch::Constant(_))
        });
        let advice = Advice::OwnBytes { language: host.origin().language, has_wrong_members };
        Self::of_diff(name, host, kernel, diff, advice)
    }

    /// Compares two layouts member by member and by name, as for a host whose records cl-layout
    /// converts. No device is needed.
    pub fn by_names(name: &str, host: &Layout, kernel: &Layout) -> Self {
        Self::of_names(name, host, kernel, Advice::UsersDeclaration)
    }

    /// For a type that the kernel's own source declares.
    pub(super) fn of_measured(
        name: &str,
        host: &Layout,
        kernel: &Measured,
        compare: Compare,
    ) -> Self {
        let whole = &kernel.whole.layout;
        let mut report = match compare {
            Compare::Names => Self::by_names(name, host, whole),
            Compare::Bytes => Self::by_bytes(name, host, whole),
        };
        report.add_hidden(kernel.hidden, whole);
        report
    }

    /// For a type that the kernel has from us, declared with `padding`.
    pub(super) fn of_our_declaration(
        name: &str,
        host: &Layout,
        kernel: &Layout,
        padding: Padding,
    ) -> Self {
        Self::of_names(name, host, kernel, Advice::OurDeclaration(padding))
    }

    /// For two enums, whatever integers hold them.
    pub(super) fn of_constants(name: &str, host: &Layout, kernel: &Layout) -> Self {
        let mut diff = names::compare(host, kernel);
        diff.disagreements.retain(|found| matches!(found.mismatch, Mismatch::Constant(_)));
        Self::of_diff(name, host, kernel, diff, Advice::UsersDeclaration)
    }

    /// For a type that could not be compared.
    pub(super) fn of_problem(name: &str, host: &Layout, problem: &TypeProblem) -> Self {
        let mut report = Self::blank(name, Part::new(0, host));
        report.add(problem.of(name));
        report
    }

    fn of_names(name: &str, host: &Layout, kernel: &Layout, advice: Advice) -> Self {
        let diff = names::compare(host, kernel);
        let has_narrow_addresses = diff.disagreements.iter().any(|found| {
            let number = found.host.as_ref().and_then(|piece| piece.layout.dimensions().0.number());
            matches!(found.mismatch, Mismatch::Size)
                && number.is_some_and(|number| number.scalar().is_pointer_sized())
        });
        Self::of_diff(
            name,
            host,
            kernel,
            diff,
            if has_narrow_addresses { Advice::NarrowAddresses } else { advice },
        )
    }

    fn of_diff(name: &str, host: &Layout, kernel: &Layout, diff: Diff, advice: Advice) -> Self {
        let mut report = Self::blank(name, Part::new(0, host));
        report.measured = Some(Part::new(0, kernel));

        let mut differing = HashSet::new();
        for found in &diff.disagreements {
            let finding = finding(name, host, found, advice);
            if finding.rule.is_none() {
                differing.extend(found.host.as_ref().map(|piece| &piece.path));
            }
            report.add(finding);
        }

        let part = |piece: &Piece| Part::new(piece.offset, &piece.layout);
        for (ours, theirs) in &diff.rows {
            let differs = differing.contains(&ours.path);
            report.members.push(Row {
                path: ours.path.clone(),
                expected: part(ours),
                measured: theirs.as_ref().map(part),
                differs,
            });
        }

        if kernel.origin().target == Target::Cuda
            && let Some(members) = kernel.misread_in_cuda()
        {
            let path = Vec::from_iter(members.iter().filter_map(|it| it.name.as_deref())).join(".");
            let location = members.last().and_then(|member| member.location.as_ref());
            let finding = TypeProblem::Misaligned(kernel).of(&qualified(name, &path));
            report.add(finding.in_kernel_at(location));
        }

        if !diff.presumed_padding.is_empty() {
            let names = listed(&diff.presumed_padding);
            report.notes.push(format!("{names} was taken for padding by its name; only a file with kernels shows whether they read it"));
        }
        report
    }

    pub(super) fn add_hidden(&mut self, hidden: Hidden, kernel: &Layout) {
        let problem = match hidden {
            Hidden::Nothing => return,
            Hidden::Members => TypeProblem::HiddenMembers(kernel),
            Hidden::Unknown => TypeProblem::UncountedMembers(kernel),
        };
        self.add(problem.of(&self.name).in_kernel_at(kernel.origin().location.as_ref()));
    }

    /// Adds an error for each member that data did not pass through.
    pub(super) fn add_data_check(&mut self, spaces: Vec<SpaceOutcome>, kernel: &Layout) {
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
            let finding = TypeProblem::Misread(&ways).of(&qualified(&self.name, path));
            self.add(finding.in_kernel_at(kernel.origin().location.as_ref()));
        }

        if spaces.iter().any(|outcome| outcome.is_write_refused) {
            self.notes.push("the compiler refuses to write it, as for a `const` member, so only reads were tried".to_owned());
        }
        self.spaces = spaces;
    }
}

fn finding(name: &str, host: &Layout, found: &Disagreement, advice: Advice) -> Finding {
    let (ours, theirs) = (found.host.as_ref(), found.kernel.as_ref());
    let path = qualified(name, ours.or(theirs).map_or("", |piece| &piece.path));
    let on_host =
        ours.and_then(|piece| piece.location.as_ref()).or(host.origin().location.as_ref());
    let finding = MemberProblem { found, advice, host_size: host.size() }
        .of(&path)
        .on_host_at(on_host)
        .in_kernel_at(theirs.and_then(|piece| piece.location.as_ref()));

    match theirs {
        Some(piece)
            if piece.reading == Reading::Perhaps && piece.is_read_in_spite_of_its_name() =>
        {
            finding.resting_on(Guess::PaddingIsRead)
        }
        _ => finding,
    }
}

fn qualified(name: &str, path: &str) -> String {
    let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
    format!("{name}{dot}{path}")
}
