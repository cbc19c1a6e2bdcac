//! Random members, their spellings on both sides, and drifts in them.

use fastrand::Rng;

/// The kernel's name, the host's, the size, and a value that needs all of those bytes.
pub type Scalar = (&'static str, &'static str, usize, &'static str);

const SCALARS: [Scalar; 6] = [
    ("uchar", "unsigned char", 1, "1"),
    ("short", "short", 2, "0x1100"),
    ("int", "int", 4, "0x11223300"),
    ("long", "long long", 8, "0x1122334455667700"),
    ("float", "float", 4, "0.5f"),
    ("double", "double", 8, "0.25"),
];

const PADDING_LIKE: [&str; 4] = ["text_align", "spare", "reserved", "num_unused"];

pub const PRELUDE: &str = "#include <array>\n#include <CL/cl_platform.h>
template <class T, int N, int A> class alignas(A) Vec { T s[N]; public: T first() { return s[0]; } };\n";

#[derive(Clone)]
pub struct Member {
    /// In the kernel.
    name: String,
    /// The host's, if it is not one of the spellings of that.
    other_name: Option<String>,
    content: Content,
    extents: Vec<usize>,
    /// Which of the faithful spellings the host uses.
    style: usize,
    /// The host does not align the vector.
    is_loose: bool,
}

#[derive(Clone)]
enum Content {
    Number(Scalar, usize),
    Struct(Vec<Member>),
    /// The first record holds the first member, and the second record the second.
    Union(Vec<Member>),
}

/// One number within a record.
pub struct Lane {
    pub in_kernel: String,
    pub on_host: String,
    pub scalar: Scalar,
    /// The one record that has it, if it is in a union.
    pub record: Option<usize>,
}

pub fn random_members(rng: &mut Rng, may_nest: bool) -> Vec<Member> {
    let member = |index: usize| {
        let variant = |rng: &mut Rng, name: &str| {
            Member::new(name.to_owned(), Content::Struct(random_members(rng, false)), 0)
        };
        let content = match if may_nest { rng.usize(..9) } else { 2 } {
            0 => Content::Struct(random_members(rng, false)),
            1 => Content::Union(vec![variant(rng, "ball"), variant(rng, "box")]),
            _ => Content::Number(
                rng.choice(SCALARS).unwrap(),
                rng.choice([1, 1, 1, 2, 3, 4]).unwrap(),
            ),
        };
        let name = match rng.usize(..8) {
            0 => PADDING_LIKE[index].to_owned(),
            _ => format!("item_{}", char::from(b'a' + index as u8)),
        };
        let extents = match (rng.usize(..10), &content) {
            (0 | 1, _) => vec![rng.usize(2..4)],
            (2 | 3, Content::Number(_, 1)) => vec![2, 3],
            _ => Vec::new(),
        };
        Member { extents, ..Member::new(name, content, rng.usize(..12)) }
    };
    (0..if may_nest { 4 } else { 2 }).map(member).collect()
}

pub fn lanes_of(members: &[Member]) -> Vec<Lane> {
    members.iter().flat_map(Member::lanes).collect()
}

impl Member {
    fn new(name: String, content: Content, style: usize) -> Self {
        Self { name, other_name: None, content, extents: Vec::new(), style, is_loose: false }
    }

    fn brackets(&self) -> String {
        self.extents.iter().map(|len| format!("[{len}]")).collect()
    }

    fn host_name(&self) -> String {
        match (&self.other_name, self.style / 4) {
            (Some(other), _) => other.clone(),
            (None, 0) => self.name.clone(),
            (None, 1) => format!("m_{}", self.name),
            (None, _) => self.name.replace('_', "").to_uppercase(),
        }
    }

    /// A flat array says nothing about its rows, so only a faithful host may have one.
    fn is_flat_on_host(&self) -> bool {
        self.extents == [2, 3] && self.style % 4 == 2
    }

    pub fn in_kernel(&self) -> String {
        let inner = |members: &[Member]| String::from_iter(members.iter().map(Self::in_kernel));
        let ty = match &self.content {
            Content::Number(scalar, 1) => scalar.0.to_owned(),
            Content::Number(scalar, lanes) => format!("{}{lanes}", scalar.0),
            Content::Struct(members) => format!("struct {{ {} }}", inner(members)),
            Content::Union(members) => format!("union {{ {} }}", inner(members)),
        };
        format!("{ty} {}{}; ", self.name, self.brackets())
    }

    pub fn on_host(&self) -> String {
        let name = self.host_name();
        let declarator = format!("{name}{}", self.brackets());
        let inner = |members: &[Member]| String::from_iter(members.iter().map(Self::on_host));
        let (scalar, lanes) = match &self.content {
            Content::Number(scalar, lanes) => (scalar, *lanes),
            Content::Struct(members) => {
                return format!("struct {{ {} }} {declarator}; ", inner(members));
            }
            Content::Union(members) => {
                return format!("union {{ {} }} {declarator}; ", inner(members));
            }
        };
        let (ty, size) = (scalar.1, scalar.2);
        let align = if self.is_loose { size } else { size * lanes.next_power_of_two() };
        match (lanes, self.style % 4, &self.extents[..]) {
            (1, 0, [len]) => format!("std::array<{ty}, {len}> {name}; "),
            (1, 1, []) => format!("union {{ {ty} {name}; char {name}_view[{size}]; }}; "),
            (1, ..) if self.is_flat_on_host() => format!("{ty} {name}[6]; "),
            (1, ..) => format!("{ty} {declarator}; "),
            (_, 0, _) if !self.is_loose => format!("cl_{}{lanes} {declarator}; ", scalar.0),
            (3, 1, []) if !self.is_loose => {
                format!("alignas({align}) {ty} {name}[3]; {ty} {name}_pad; ")
            }
            _ => format!("Vec<{ty}, {lanes}, {align}> {declarator}; "),
        }
    }

    /// The subscripts of each element, in the kernel and on the host.
    fn elements(&self) -> Vec<(String, String)> {
        let count = self.extents.iter().product();
        let element = |flat: usize| {
            let subscripts = match self.extents[..] {
                [] => String::new(),
                [_, columns] => format!("[{}][{}]", flat / columns, flat % columns),
                _ => format!("[{flat}]"),
            };
            let on_host =
                if self.is_flat_on_host() { format!("[{flat}]") } else { subscripts.clone() };
            (subscripts, on_host)
        };
        (0..count).map(element).collect()
    }

    fn lanes(&self) -> Vec<Lane> {
        let lane = |in_kernel, on_host, scalar| Lane { in_kernel, on_host, scalar, record: None };
        let inner = match &self.content {
            Content::Number(scalar, 1) => vec![lane(String::new(), String::new(), *scalar)],
            Content::Number(scalar, lanes) => {
                let access = if self.on_host().starts_with("alignas") { "" } else { ".s" };
                (0..*lanes)
                    .map(|n| lane(format!(".s{n}"), format!("{access}[{n}]"), *scalar))
                    .collect()
            }
            Content::Struct(members) => lanes_of(members),
            Content::Union(members) => {
                let of_variant = |member: &Member| {
                    let record = Some(usize::from(member.name == "box"));
                    member.lanes().into_iter().map(move |lane| Lane { record, ..lane })
                };
                members.iter().flat_map(of_variant).collect()
            }
        };
        let mut lanes = Vec::new();
        for (in_kernel, on_host) in self.elements() {
            lanes.extend(inner.iter().map(|lane| Lane {
                in_kernel: format!(".{}{in_kernel}{}", self.name, lane.in_kernel),
                on_host: format!(".{}{on_host}{}", self.host_name(), lane.on_host),
                ..*lane
            }));
        }
        lanes
    }
}

/// Changes the host's members, and names the change. Some changes move nothing.
pub fn plant_drift(rng: &mut Rng, members: &mut Vec<Member>) -> &'static str {
    let index = rng.usize(..members.len());
    let next = (index + 1) % members.len();
    let member = &mut members[index];
    let is_padding_like = PADDING_LIKE.contains(&member.name.as_str());
    let kind = match (rng.usize(..6), &mut member.content) {
        (0..3, Content::Struct(inner)) => return plant_drift(rng, inner),
        (0..5, Content::Union(variants)) => {
            let Content::Struct(inner) = &mut variants[rng.usize(..2)].content else {
                unreachable!()
            };
            plant_drift(rng, inner);
            return "union variant";
        }
        (0..2, _) if member.extents.len() == 2 => {
            member.extents.reverse();
            return "transposed array";
        }
        (2 | 3, _) if member.extents.len() == 2 => {
            member.extents.reverse();
            member.other_name = Some("grid".to_owned());
            return "transposed and renamed array";
        }
        (0, Content::Number(scalar, _)) => {
            let others = Vec::from_iter(SCALARS.into_iter().filter(|other| other != scalar));
            *scalar = rng.choice(others).unwrap();
            "other number"
        }
        (1, Content::Number(_, 2..)) => {
            member.is_loose = true;
            "loose vector"
        }
        (2, _) => {
            member.extents = vec![member.extents.first().map_or(2, |len| 5 - len)];
            "other length"
        }
        (3, _) => {
            members.remove(index);
            "removed member"
        }
        (4, _) => {
            let added = Member { name: "added".to_owned(), ..member.clone() };
            members.insert(index, added);
            "added member"
        }
        _ => {
            members.swap(index, next);
            "swapped members"
        }
    };
    if is_padding_like { "padding-like name" } else { kind }
}
