//! Putting the differences by bytes into words. *Expected* is the host, and *found* the kernel.

use std::collections::HashSet;

use super::findings::{found_type, qualified};
use super::{Finding, FindingKind, Part, Row, TypeReport};
use crate::layout::bytes::{self, Clash, Cure, Disagreement, Mismatch, Piece};
use crate::layout::{Language, Layout, Member};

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
    /// assert_eq!(report.findings[0].to_string(), "`Light.at`: expected offset 4, found offset 16");
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn by_bytes(name: &str, host: &Layout, kernel: &Layout) -> Self {
        let diff = bytes::compare(host, kernel);
        let mut report = Self::blank(name, host);
        report.measured = Some(Part::new(&(0, kernel.clone())));
        let is_misplaced = |found: &Disagreement| matches!(found.mismatch, Mismatch::Offset(_));
        let words = Words {
            name,
            language: host.origin().language,
            has_misplaced: diff.disagreements.iter().any(is_misplaced),
        };
        let mut differing = HashSet::new();
        for found in &diff.disagreements {
            let finding = words.describe(found);
            if is_error(&found.mismatch) {
                differing.extend(found.host.as_ref().map(|piece| &piece.path));
                report.findings.push(finding);
            } else {
                report.warnings.push(finding);
            }
        }
        let part = |piece: &Piece| Part::new(&(piece.offset, piece.layout.clone()));
        let row = |(ours, theirs): &(Piece, Option<Piece>)| Row {
            path: ours.path.clone(),
            expected: part(ours),
            measured: theirs.as_ref().map(part),
            differs: differing.contains(&ours.path),
        };
        report.members = diff.rows.iter().map(row).collect();
        report
    }
}

fn is_error(mismatch: &Mismatch) -> bool {
    match mismatch {
        Mismatch::Size | Mismatch::Offset(_) | Mismatch::Constant(..) | Mismatch::OnlyInKernel => {
            true
        }
        Mismatch::Numbers(clash) => clash.is_error(),
        Mismatch::Name | Mismatch::FourthLane | Mismatch::OnlyOnHost | Mismatch::NotCompared => {
            false
        }
    }
}

struct Words<'a> {
    name: &'a str,
    language: Language,
    has_misplaced: bool,
}

impl Words<'_> {
    fn describe(&self, Disagreement { mismatch, host, kernel }: &Disagreement) -> Finding {
        let path = host.as_ref().or(kernel.as_ref()).map_or("", |piece| &piece.path);
        let [offset, found_offset] =
            [host, kernel].map(|side| side.as_ref().map_or(0, |piece| piece.offset));
        let [ours, theirs] = [host, kernel]
            .map(|side| side.as_ref().map_or(String::new(), |piece| found_type(&piece.layout)));
        let kernel_name = kernel.as_ref().map_or("", |piece| &piece.path);
        let finding = |kind, expected: String, found: String, fix: &str| {
            Finding::new(kind, &qualified(self.name, path), expected, found, fix)
        };
        let finding = match mismatch {
            Mismatch::Size => {
                let [size, found] =
                    [host, kernel].map(|side| side.as_ref().map_or(0, |piece| piece.layout.size()));
                let fix = host.as_ref().map_or(String::new(), |host| self.size_fix(host, found));
                finding(FindingKind::Size, format!("size {size}"), format!("size {found}"), &fix)
            }
            Mismatch::Offset(cure) => finding(
                FindingKind::Offset,
                format!("offset {offset}"),
                format!("offset {found_offset}"),
                &self.offset_fix(cure),
            ),
            Mismatch::Numbers(clash) => {
                let other = if kernel_name == path {
                    String::new()
                } else {
                    format!(" (`{kernel_name}`, at offset {found_offset})")
                };
                let order =
                    if *clash == Clash::ByteOrder { " in the other byte order" } else { "" };
                let kind = if *clash == Clash::Unknown {
                    FindingKind::NotCompared
                } else {
                    FindingKind::Kind
                };
                finding(kind, ours, format!("{theirs}{order}{other}"), clash_fix(*clash))
            }
            Mismatch::Constant(name, value, other) => finding(
                FindingKind::Constant,
                format!("`{name}` = {value}"),
                format!("`{name}` = {other}"),
                "give the constant one value on both sides",
            ),
            Mismatch::Name => finding(
                FindingKind::Name,
                "a member of this name".to_owned(),
                format!("`{kernel_name}` in its place"),
                "give both sides one name, if they mean the same",
            ),
            Mismatch::OnlyInKernel if host.is_some() => finding(
                FindingKind::Extents,
                ours,
                format!("{theirs}, which reaches into the host's padding"),
                "give both sides one length; check the `-D` options too",
            ),
            Mismatch::OnlyInKernel => finding(
                FindingKind::Extra,
                "padding, as on the host".to_owned(),
                format!("{theirs} at offset {found_offset}"),
                "add the member to the host's type; if it is padding, end its name in `pad`",
            ),
            Mismatch::FourthLane => finding(
                FindingKind::Extents,
                "three lanes".to_owned(),
                format!("{theirs}, whose last lane is padding on the host"),
                "give the host a fourth lane, or the kernel a vector of three",
            ),
            Mismatch::OnlyOnHost => finding(
                FindingKind::Missing,
                format!("{ours} at offset {offset}"),
                "that the kernel lacks it, or part of it".to_owned(),
                "add it to the kernel's type; if it is padding, end its name in `pad`",
            ),
            Mismatch::NotCompared => finding(
                FindingKind::NotCompared,
                "members that can be compared".to_owned(),
                "too many of another shape, or a base class that libclang cannot place".to_owned(),
                "declare it with the same structure on both sides",
            ),
        };
        let location = |side: &Option<Piece>| {
            side.as_ref().and_then(|piece| piece.location.as_deref().cloned())
        };
        Finding { location: location(kernel), host_location: location(host), ..finding }
    }

    fn padding(&self, len: usize, name: &str) -> String {
        match self.language {
            Language::C => format!("`char {name}_pad[{len}];`"),
            Language::Rust => format!("`#[cl(padding)] {name}_pad: [u8; {len}],`"),
            Language::Description => format!("`(\"{name}_pad\", \"V{len}\")`"),
        }
    }

    fn offset_fix(&self, cure: &Cure) -> String {
        let repr = if self.language == Language::Rust { ", under `#[repr(C)]`" } else { "" };
        match cure {
            Cure::Pad(len, name) => {
                format!("on the host, insert {} before `{name}`{repr}", self.padding(*len, name))
            }
            Cure::Reorder(names) => format!(
                "on the host, declare the members in the order `{}`{repr}",
                names.join("`, `")
            ),
            Cure::Shrink(len, name) => format!(
                "the host has {len} bytes more before `{name}`: look there for a wider member, a virtual \
                 method, or packing that only the kernel has"
            ),
        }
    }

    fn size_fix(&self, host: &Piece, wanted: usize) -> String {
        let end = host.layout.members().iter().map(Member::end).max();
        match end {
            _ if self.has_misplaced => "mend the offsets first".to_owned(),
            Some(end) if wanted > host.layout.size() => {
                format!(
                    "on the host, add what only the kernel has, or end `{}` in {}",
                    host.layout,
                    self.padding(wanted - end, "tail")
                )
            }
            _ => "look for a member or a lane that only one side has, and for packing or alignment"
                .to_owned(),
        }
    }
}

fn clash_fix(clash: Clash) -> &'static str {
    match clash {
        Clash::Signedness => "give both sides one signedness, unless every value fits both",
        Clash::HalfAsInteger => "make sure that the integers hold the bits of a `half`",
        Clash::PointerAsInteger => "make sure that the kernel never follows the address",
        Clash::RawBytes => "declare the same members on both sides, so that they can be compared",
        Clash::Unknown => "use numbers of fixed width on both sides, so that they can be compared",
        Clash::ByteOrder => "convert the host's data to the device's byte order",
        Clash::FloatAndInteger | Clash::Width => "give both sides the same type there",
    }
}
