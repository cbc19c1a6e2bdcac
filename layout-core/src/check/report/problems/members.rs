//! Differences between members. *Expected* is the host, and *found* the kernel.

use super::constants::ConstantProblem;
use super::{Problem, Words};
use crate::check::pieces::Piece;
use crate::check::report::finding::FindingKind;
use crate::check::report::rule::Rule;
use crate::model::layout::{CType, Language, Layout, Member, Shape};
use crate::model::types::RecordKind;
use crate::text::emit::Padding;
use crate::text::words::counted;

/// A part of the host's type and one of the kernel's, or just one of them.
pub(crate) struct Disagreement {
    pub mismatch: Mismatch,
    pub host: Option<Piece>,
    pub kernel: Option<Piece>,
}

pub(crate) enum Mismatch {
    /// The types, or the elements of two arrays, have different sizes.
    Size,
    /// Members of one name are at different offsets.
    Offset(Option<Repair>),
    /// Arrays of one name have other extents or elements.
    Shape,
    /// By names, where a member must have one type on both sides.
    Type,
    /// By bytes.
    Numbers(Clash),
    Constant(ConstantProblem),
    Name,
    OnlyInKernel {
        is_read: bool,
    },
    /// The kernel's member of this name reaches into the host's padding.
    Longer,
    /// The host has nothing for the last lane of the kernel's vector of four.
    FourthLane,
    /// Members with these names stand for the lanes of a vector.
    LaneOrder(Vec<String>),
    /// They share some bytes, and each has others too.
    Straddle,
    OnlyOnHost,
    /// There are too many parts, or some are not known.
    NotCompared,
}

/// What is wrong with reading the host's numbers as the kernel's, the mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Clash {
    Signedness,
    /// An integer, bytes or a vector stand for a pointer.
    Pointer,
    /// An array of bytes or words stands for other data.
    RawBytes,
    /// The numbers agree, and their names do not.
    Name,
    /// One side is something without known parts, such as a bit-field.
    Unknown,
    ByteOrder,
    FloatAndInteger,
    Width,
}

/// What moves a host's member to the kernel's offset, once those before it are in place.
#[derive(Clone)]
pub(crate) enum Repair {
    /// These many bytes of padding before it.
    Pad(usize, String),
    /// The host has these many bytes of padding too many before it.
    Unpad(usize, String),
    /// This order of members.
    Reorder(Vec<String>),
    /// This earlier member has another size, so padding would only hide the cause.
    Resize(String),
    OnlyInKernel(String),
    OnlyOnHost(String),
}

/// What the fix for a wrong offset or size depends on.
#[derive(Clone, Copy)]
pub(crate) enum Advice {
    /// The host uploads its own bytes, and is written in this language.
    OwnBytes {
        language: Language,
        has_wrong_members: bool,
    },
    /// cl-layout converts, and the kernel has a declaration of its own.
    UsersDeclaration,
    OurDeclaration(Padding),
    NarrowAddresses,
}

pub(crate) struct MemberProblem<'a> {
    pub found: &'a Disagreement,
    pub advice: Advice,
    /// Of the whole type.
    pub host_size: usize,
}

impl Mismatch {
    fn rule(&self) -> Option<Rule> {
        match self {
            Self::Size | Self::Offset(_) | Self::Shape | Self::Type | Self::Longer => None,
            Self::OnlyInKernel { is_read: true } => None,
            Self::OnlyInKernel { is_read: false } | Self::FourthLane | Self::OnlyOnHost => {
                Some(Rule::ExtraMember)
            }
            Self::Numbers(clash) => clash.rule(),
            Self::Constant(problem) => problem.rule(),
            Self::Name => Some(Rule::Name),
            Self::LaneOrder(_) => Some(Rule::LaneOrder),
            Self::Straddle => Some(Rule::Overlap),
            Self::NotCompared => Some(Rule::NotCompared),
        }
    }

    pub fn is_error(&self) -> bool {
        self.rule().is_none()
    }

    pub fn between(self, host: Option<&Piece>, kernel: Option<&Piece>) -> Disagreement {
        Disagreement { mismatch: self, host: host.cloned(), kernel: kernel.cloned() }
    }
}

impl Clash {
    fn rule(self) -> Option<Rule> {
        match self {
            Self::Signedness => Some(Rule::Signedness),
            Self::Pointer => Some(Rule::Pointer),
            Self::RawBytes => Some(Rule::RawBytes),
            Self::Name => Some(Rule::Name),
            Self::Unknown => Some(Rule::NotCompared),
            Self::ByteOrder | Self::FloatAndInteger | Self::Width => None,
        }
    }

    pub fn is_error(self) -> bool {
        self.rule().is_none()
    }

    fn fix(self) -> &'static str {
        match self {
            Self::Signedness => "give both sides one signedness, unless every value fits both",
            Self::Pointer => "make sure that the kernel never follows the address",
            Self::RawBytes => {
                "declare the same members on both sides, so that they can be compared"
            }
            Self::Unknown => {
                "use numbers of fixed width on both sides, so that they can be compared"
            }
            Self::Name => "give both sides one name, if they mean the same",
            Self::ByteOrder => "convert the host's data to the device's byte order",
            Self::FloatAndInteger | Self::Width => "give both sides the same type there",
        }
    }
}

impl Problem for MemberProblem<'_> {
    fn rule(&self) -> Option<Rule> {
        self.found.mismatch.rule()
    }

    fn words(&self) -> Words {
        use FindingKind::{Extents, Extra, Kind, Missing, Name, NotCompared, Offset, Size};

        let Disagreement { mismatch, host, kernel } = self.found;
        // A mismatch about one side speaks only of that side.
        let Some((host, kernel)) =
            host.as_ref().or(kernel.as_ref()).zip(kernel.as_ref().or(host.as_ref()))
        else {
            return Words::new(NotCompared, "", "");
        };
        let (ours, theirs) = (type_in_words(&host.layout), type_in_words(&kernel.layout));

        match mismatch {
            Mismatch::Size => {
                let [ours, theirs] =
                    [host, kernel].map(|piece| format!("size {}", piece.layout.size()));
                self.advice
                    .both_sides(Size, "has", ours, theirs)
                    .fix(self.advice.for_size(&host.layout, kernel.layout.size()))
            }
            Mismatch::Offset(repair) => {
                let [ours, theirs] = [host, kernel].map(|piece| format!("offset {}", piece.offset));
                self.advice
                    .both_sides(Offset, "is at", ours, theirs)
                    .fix(self.advice.for_offset(repair.as_ref()))
            }
            Mismatch::Shape => {
                let (ours, theirs) = (array_in_words(&host.layout), array_in_words(&kernel.layout));
                Words::new(Extents, &ours, &theirs)
                    .say(format!("the host has {ours}, and the kernel {theirs}"))
                    .fix(
                        "give both sides the same lengths and elements; check the `-D` options too",
                    )
            }
            Mismatch::Type => {
                let ours = host_type_in_words(&host.layout);
                Words::new(Kind, &ours, theirs).fix(format!(
                    "declare it as {ours} in the header, or change the host's type to match"
                ))
            }
            Mismatch::Numbers(clash) => {
                let mut found = theirs;
                if *clash == Clash::ByteOrder {
                    found += " in the other byte order";
                }
                if kernel.path != host.path {
                    found += &format!(" (`{}`, at offset {})", kernel.path, kernel.offset);
                }
                Words::new(if *clash == Clash::Unknown { NotCompared } else { Kind }, ours, found)
                    .fix(clash.fix())
            }
            Mismatch::Constant(problem) => problem.words(),
            Mismatch::Name => {
                Words::new(Name, "a member of this name", format!("`{}` in its place", kernel.path))
                    .say(format!("the kernel calls these bytes `{}`", kernel.path))
                    .fix(Clash::Name.fix())
            }
            Mismatch::Longer => Words::new(
                Extents,
                ours,
                format!("{theirs}, which reaches into the host's padding"),
            )
            .fix("give both sides one length; check the `-D` options too"),
            Mismatch::OnlyInKernel { is_read } => {
                let verb = if *is_read { "reads" } else { "has" };
                let there = if kernel.offset >= self.host_size {
                    "has ended"
                } else {
                    "has no such member"
                };
                Words::new(Extra, "no member of this name", format!("{theirs} at offset {}", kernel.offset))
                    .say(format!("the kernel {verb} {theirs} at offset {}, where the host's struct {there}", kernel.offset))
                    .fix("add the member to the host's type; if it is padding, end its name in `pad`, and do not read it")
            }
            Mismatch::FourthLane => Words::new(
                Extents,
                "three lanes",
                format!("{theirs}, whose last lane is padding on the host"),
            )
            .fix("give the host a fourth lane, or the kernel a vector of three"),
            Mismatch::LaneOrder(names) => {
                let order = format!("the order `{}`", names.join("`, `"));
                Words::new(Name, "lanes in the vector's order", &order)
                    .say(format!("members in {order} stand for the lanes of a vector"))
                    .fix("declare the members in the order of the lanes, unless the code swizzles them")
            }
            Mismatch::Straddle => {
                let ours = format!("bytes {:?}", host.bytes());
                let theirs = format!("`{}` in bytes {:?}", kernel.path, kernel.bytes());
                Words::new(Extents, &ours, &theirs)
                    .say(format!("it has {ours}, and partly overlaps the kernel's {theirs}"))
                    .fix("give both sides the same members, in one order")
            }
            Mismatch::OnlyOnHost => Words::new(
                Missing,
                format!("{ours} at offset {}", host.offset),
                "that the kernel lacks it, or part of it",
            )
            .say(format!(
                "the host has {ours} at offset {}, and the kernel lacks it, or part of it",
                host.offset
            ))
            .fix("add it to the kernel's type; if it is padding, end its name in `pad`"),
            Mismatch::NotCompared => {
                let cause = "too many of another shape, or a base class that libclang cannot place";
                Words::new(NotCompared, "members that can be compared", cause)
                    .say(format!("its members were not compared: there are {cause}"))
                    .fix("declare it with the same structure on both sides")
            }
        }
    }

    /// It has no offsets, which a change to an earlier member moves on both sides.
    fn evidence(&self) -> String {
        let Disagreement { mismatch, host, kernel } = self.found;
        let [host, kernel] = [host, kernel].map(|side| match side {
            Some(piece) => format!("{} {}", piece.layout.spelled_out(), piece.path),
            None => String::new(),
        });

        match mismatch {
            Mismatch::Constant(problem) => problem.evidence(),
            Mismatch::LaneOrder(names) => format!("{host} / {kernel}: {}", names.join(", ")),
            _ => format!("{host} / {kernel}").trim().to_owned(),
        }
    }
}

impl Advice {
    /// A host whose records are converted has no offsets that count, only expected ones.
    fn both_sides(self, kind: FindingKind, verb: &str, ours: String, theirs: String) -> Words {
        let words = Words::new(kind, &ours, &theirs);
        match self {
            Self::OwnBytes { .. } => {
                words.say(format!("it {verb} {ours} on the host, and {theirs} in the kernel"))
            }
            _ => words,
        }
    }

    fn for_offset(self, repair: Option<&Repair>) -> String {
        let (Self::OwnBytes { language, .. }, Some(repair)) = (self, repair) else {
            let general = "look at the members before it: their order, their types, and any `packed` or `aligned`";
            return self.for_the_device().unwrap_or(general).to_owned();
        };

        let repr = if language == Language::Rust { ", under `#[repr(C)]`" } else { "" };
        match repair {
            Repair::Pad(len, name) => format!("on the host, insert {} before `{name}`{repr}", padding(language, *len, name)),
            Repair::Unpad(len, name) => format!(
                "the host has {len} bytes more before `{name}`: look there for padding or alignment that \
                 only the host has, or packing that only the kernel has"
            ),
            Repair::Reorder(names) => format!("on the host, declare the members in the order `{}`{repr}", names.join("`, `")),
            Repair::Resize(name) => format!("give `{name}` the same size on both sides, as it moves what follows"),
            Repair::OnlyInKernel(name) => format!("only the kernel has `{name}`, which moves what follows: add it on the host"),
            Repair::OnlyOnHost(name) if name == "_vptr" => {
                "the host's class starts with a pointer to its virtual methods: send a struct that has none".to_owned()
            }
            Repair::OnlyOnHost(name) => format!("only the host has `{name}`, which moves what follows: add it to the kernel"),
        }
    }

    fn for_size(self, host: &Layout, wanted: usize) -> String {
        let general =
            "look for a member or a lane that only one side has, and for packing or alignment";
        match (self, host.members().iter().map(Member::end).max()) {
            (Self::OwnBytes { has_wrong_members: true, .. }, _) => {
                "fix the members first".to_owned()
            }
            (Self::OwnBytes { language, .. }, Some(end)) if wanted > host.size() => {
                format!("on the host, end `{host}` in {}", padding(language, wanted - end, "tail"))
            }
            _ => self.for_the_device().unwrap_or(general).to_owned(),
        }
    }

    /// Where the cause is the device, and no declaration.
    fn for_the_device(self) -> Option<&'static str> {
        match self {
            Self::OwnBytes { .. } | Self::UsersDeclaration => None,
            Self::NarrowAddresses => Some(
                "`size_t` and pointers have another width on this device: cl-layout's buffers convert \
                 for it, and for other uploads use `uint` or `ulong` on both sides",
            ),
            Self::OurDeclaration(Padding::Minimal) => Some(
                "this device departs from the OpenCL rules: cl-layout's buffers convert for it, and \
                 for other uploads `--explicit-padding` holds the offsets",
            ),
            Self::OurDeclaration(Padding::Explicit) => Some(
                "this device departs from the OpenCL rules: cl-layout's buffers convert for it, and \
                 other uploads must use the measured offsets",
            ),
        }
    }
}

fn padding(language: Language, len: usize, name: &str) -> String {
    match language {
        Language::C | Language::Kernel => format!("`char {name}_pad[{len}];`"),
        Language::Rust => format!("`#[cl(padding)] {name}_pad: [u8; {len}],`"),
        Language::Description => format!("`(\"{name}_pad\", \"V{len}\")`"),
    }
}

/// A user's own name says nothing of what kind of type it is.
fn host_type_in_words(layout: &Layout) -> String {
    match layout.shape() {
        Shape::Record(_, RecordKind::Struct, _) => format!("the struct `{layout}`"),
        Shape::Record(_, RecordKind::Union, _) => format!("the union `{layout}`"),
        Shape::Enum(number, _) => format!("the enum `{layout}` (`{number}`)"),
        _ => format!("`{layout}`"),
    }
}

fn type_in_words(layout: &Layout) -> String {
    let size = counted(layout.size(), "byte");
    match (&layout.origin().c_type, layout.shape()) {
        (Some(CType::Atomic), _) => format!("`atomic_{layout}`"),
        (Some(CType::Bfloat16), _) => "`__nv_bfloat16`".to_owned(),
        (Some(CType::Enum), _) => format!("an enum of {size}"),
        (Some(CType::Pointer | CType::FlexibleArray), _) => format!("a {layout}"),
        (None, Shape::Opaque) => "a type that the compiler does not name".to_owned(),
        (_, Shape::Opaque) => format!("`{layout}` of {size}"),
        (_, Shape::Record(..)) => format!("a struct or union of {size}"),
        _ => format!("`{layout}`"),
    }
}

/// A struct's name does not say how large it is.
fn array_in_words(array: &Layout) -> String {
    match array.dimensions().0 {
        element if element.number().is_none() => {
            format!("`{array}` with elements of {}", counted(element.size(), "byte"))
        }
        _ => format!("`{array}`"),
    }
}
