//! Putting the differences by bytes into words. *Expected* is the host, and *found* the kernel.

use std::collections::HashSet;
use std::sync::Arc;

use super::findings::{found_type, qualified};
use super::{Finding, FindingKind, Part, Row, Rule, TypeReport};
use crate::check::bytes::{self, Clash, Disagreement, Mend, Mismatch, Piece};
use crate::model::layout::{Language, Layout, Location, Member, Shape};
use crate::model::types::{Enum, Number, Target};
use crate::text::words::counted;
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
    /// assert_eq!(report.findings[0].to_string(), "`Light.at`: expected offset 4, found offset 16");
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn by_bytes(name: &str, host: &Layout, kernel: &Layout) -> Self {
        let mut diff = bytes::compare(host, kernel);
        if kernel.origin().target == Target::Cuda {
            diff.disagreements.retain(|found| !is_address_as_integer(found));
        }
        let mut report = Self::blank(name, host);
        report.measured = Some(Part::new(&(0, kernel.clone())));
        let is_wrong_member = |found: &Disagreement| {
            found.mismatch.is_error()
                && !matches!(found.mismatch, Mismatch::Size | Mismatch::Constant(_))
        };
        let words = Words {
            name,
            language: host.origin().language,
            host_size: host.size(),
            host_location: host.origin().location.as_ref(),
            has_wrong_members: diff.disagreements.iter().any(is_wrong_member),
        };
        let mut differing = HashSet::new();
        for found in &diff.disagreements {
            let finding = words.describe(found);
            if found.mismatch.is_error() {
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
        if !diff.presumed_padding.is_empty() {
            report.notes.push(format!(
                "{} was taken for padding by its name; only a check of a C or C++ host against a file with kernels can tell whether they read it",
                listed(&diff.presumed_padding)
            ));
        }
        report.members = diff.rows.iter().map(row).collect();
        report
    }
}

/// That is how a host holds the addresses of CUDA's memory, and its kernels may follow them.
fn is_address_as_integer(found: &Disagreement) -> bool {
    let is_address = |side: &Option<Piece>| {
        let Some((element, _)) = side.as_ref().map(|piece| piece.layout.dimensions()) else {
            return false;
        };
        let is_integer = |number: Number| number.lanes() == 1 && !number.scalar().is_float();
        element.size() == 8 && (element.is_pointer() || element.number().is_some_and(is_integer))
    };
    matches!(found.mismatch, Mismatch::Numbers(Clash::Pointer))
        && is_address(&found.host)
        && is_address(&found.kernel)
}

struct Words<'a> {
    name: &'a str,
    language: Language,
    host_size: usize,
    /// For a finding about a member that only the kernel has.
    host_location: Option<&'a Arc<Location>>,
    has_wrong_members: bool,
}

impl Words<'_> {
    fn describe(&self, Disagreement { mismatch, host, kernel }: &Disagreement) -> Finding {
        let path =
            qualified(self.name, host.as_ref().or(kernel.as_ref()).map_or("", |piece| &piece.path));
        let sides = [host, kernel];
        let [offset, found_offset] =
            sides.map(|side| side.as_ref().map_or(0, |piece| piece.offset));
        let [size, found_size] =
            sides.map(|side| side.as_ref().map_or(0, |piece| piece.layout.size()));
        let [ours, theirs] = sides
            .map(|side| side.as_ref().map_or(String::new(), |piece| found_type(&piece.layout)));
        let [host_name, kernel_name] =
            sides.map(|side| side.as_ref().map_or("", |piece| &piece.path));
        let finding = |kind, expected: &str, found: &str, fix: &str| {
            Finding::new(kind, &path, expected, found, fix)
        };
        let finding = match mismatch {
            Mismatch::Size => {
                let fix = host.as_ref().map_or(String::new(), |host| self.size_fix(host, found_size));
                finding(FindingKind::Size, &format!("size {size}"), &format!("size {found_size}"), &fix)
            }
            Mismatch::Shape => {
                let [ours, theirs] = sides.map(|side| side.as_ref().map_or(String::new(), |piece| shape(&piece.layout)));
                let fix = "give both sides the same lengths and elements; check the `-D` options too";
                finding(FindingKind::Extents, &ours, &theirs, fix).said(format!("the host has {ours}, and the kernel {theirs}"))
            }
            Mismatch::Offset(mend) => finding(
                FindingKind::Offset,
                &format!("offset {offset}"),
                &format!("offset {found_offset}"),
                &self.offset_fix(mend),
            ),
            Mismatch::Numbers(clash) => {
                let mut found = theirs;
                if *clash == Clash::ByteOrder {
                    found += " in the other byte order";
                }
                if kernel_name != host_name {
                    found += &format!(" (`{kernel_name}`, at offset {found_offset})");
                }
                let (fix, rule) = clash_fix(*clash);
                let kind = if *clash == Clash::Unknown { FindingKind::NotCompared } else { FindingKind::Kind };
                Finding { rule, ..finding(kind, &ours, &found, fix) }
            }
            Mismatch::Constant(found) => match sides.map(|side| enum_of(side.as_ref()?)) {
                [Some(host), Some(kernel)] => Finding::of_enums(&path, host, kernel, *found),
                _ => Finding::of_values(&path, ours, theirs),
            },
            Mismatch::Name => finding(
                FindingKind::Name,
                "a member of this name",
                &format!("`{kernel_name}` in its place"),
                "give both sides one name, if they mean the same",
            )
            .said(format!("the kernel calls these bytes `{kernel_name}`"))
            .under(Rule::Name),
            Mismatch::OnlyInKernel if host.is_some() => finding(
                FindingKind::Extents,
                &ours,
                &format!("{theirs}, which reaches into the host's padding"),
                "give both sides one length; check the `-D` options too",
            ),
            Mismatch::OnlyInKernel => finding(
                FindingKind::Extra,
                "padding, as on the host",
                &format!("{theirs} at offset {found_offset}"),
                "add the member to the host's type; if it is padding, end its name in `pad`, and do not read it",
            )
            .said(format!(
                "the kernel has {theirs} at offset {found_offset}, where the host's struct {}",
                if found_offset >= self.host_size { "has ended" } else { "has nothing or padding" }
            )),
            Mismatch::FourthLane => finding(
                FindingKind::Extents,
                "three lanes",
                &format!("{theirs}, whose last lane is padding on the host"),
                "give the host a fourth lane, or the kernel a vector of three",
            )
            .under(Rule::ExtraMember),
            Mismatch::LaneOrder(names) => {
                let order = format!("the order `{}`", names.join("`, `"));
                finding(FindingKind::Name, "lanes in the vector's order", &order, "declare the members in the order of the lanes, unless the code swizzles them")
                    .said(format!("members in {order} stand for the lanes of a vector"))
                    .under(Rule::LaneOrder)
            }
            Mismatch::Straddle => {
                let ours = format!("bytes {offset}..{}", offset + size);
                let theirs = format!("`{kernel_name}` in bytes {found_offset}..{}", found_offset + found_size);
                finding(FindingKind::Extents, &ours, &theirs, "give both sides the same members, in one order")
                    .said(format!("it has {ours}, and partly overlaps the kernel's {theirs}"))
                    .under(Rule::Overlap)
            }
            Mismatch::OnlyOnHost => finding(
                FindingKind::Missing,
                &format!("{ours} at offset {offset}"),
                "that the kernel lacks it, or part of it",
                "add it to the kernel's type; if it is padding, end its name in `pad`",
            )
            .said(format!("the host has {ours} at offset {offset}, and the kernel lacks it, or part of it"))
            .under(Rule::ExtraMember),
            Mismatch::NotCompared => {
                let cause = "too many of another shape, or a base class that libclang cannot place";
                finding(FindingKind::NotCompared, "members that can be compared", cause, "declare it with the same structure on both sides")
                    .said(format!("its members were not compared: there are {cause}"))
                    .under(Rule::NotCompared)
            }
        };
        let [on_host, in_kernel] =
            sides.map(|side| side.as_ref().and_then(|piece| piece.location.as_ref()));
        finding.at(in_kernel).on_host_at(on_host.or(self.host_location))
    }

    fn padding(&self, len: usize, name: &str) -> String {
        match self.language {
            Language::C | Language::Kernel => format!("`char {name}_pad[{len}];`"),
            Language::Rust => format!("`#[cl(padding)] {name}_pad: [u8; {len}],`"),
            Language::Description => format!("`(\"{name}_pad\", \"V{len}\")`"),
        }
    }

    fn offset_fix(&self, mend: &Mend) -> String {
        let repr = if self.language == Language::Rust { ", under `#[repr(C)]`" } else { "" };
        match mend {
            Mend::Pad(len, name) => {
                format!("on the host, insert {} before `{name}`{repr}", self.padding(*len, name))
            }
            Mend::Unpad(len, name) => format!(
                "the host has {len} bytes more before `{name}`: look there for padding or alignment that \
                 only the host has, or packing that only the kernel has"
            ),
            Mend::Reorder(names) => format!(
                "on the host, declare the members in the order `{}`{repr}",
                names.join("`, `")
            ),
            Mend::Resize(name) => format!("give `{name}` the same size on both sides, as it moves what follows"),
            Mend::OnlyInKernel(name) => format!("only the kernel has `{name}`, which moves what follows: add it on the host"),
            Mend::OnlyOnHost(name) if name == "_vptr" => {
                "the host's class starts with a pointer to its virtual methods: send a struct that has none".to_owned()
            }
            Mend::OnlyOnHost(name) => format!("only the host has `{name}`, which moves what follows: add it to the kernel"),
        }
    }

    fn size_fix(&self, host: &Piece, wanted: usize) -> String {
        let end = host.layout.members().iter().map(Member::end).max();
        match end {
            _ if self.has_wrong_members => "mend the members first".to_owned(),
            Some(end) if wanted > host.layout.size() => {
                format!(
                    "on the host, end `{}` in {}",
                    host.layout,
                    self.padding(wanted - end, "tail")
                )
            }
            _ => "look for a member or a lane that only one side has, and for packing or alignment"
                .to_owned(),
        }
    }
}

/// An array's type. A struct's name does not say how large it is.
fn shape(array: &Layout) -> String {
    match array.dimensions().0 {
        element if element.number().is_none() => {
            format!("`{array}` with elements of {}", counted(element.size(), "byte"))
        }
        _ => format!("`{array}`"),
    }
}

fn enum_of(piece: &Piece) -> Option<&Enum> {
    match piece.layout.dimensions().0.shape() {
        Shape::Enum(_, definition) => Some(definition),
        _ => None,
    }
}

/// With the rule, if it is a warning.
fn clash_fix(clash: Clash) -> (&'static str, Option<Rule>) {
    match clash {
        Clash::Signedness => {
            ("give both sides one signedness, unless every value fits both", Some(Rule::Signedness))
        }
        Clash::Pointer => {
            ("make sure that the kernel never follows the address", Some(Rule::Pointer))
        }
        Clash::RawBytes => (
            "declare the same members on both sides, so that they can be compared",
            Some(Rule::RawBytes),
        ),
        Clash::Unknown => (
            "use numbers of fixed width on both sides, so that they can be compared",
            Some(Rule::NotCompared),
        ),
        Clash::ByteOrder => ("convert the host's data to the device's byte order", None),
        Clash::FloatAndInteger | Clash::Width => ("give both sides the same type there", None),
    }
}
