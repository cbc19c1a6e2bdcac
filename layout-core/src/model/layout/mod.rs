//! Where the bytes of a type are: on the host, in a description, by the rules, or on a device.
//!
//! All four origins give the same validated [`Layout`]. Checking is a diff of two layouts, and
//! copying is a plan compiled from two.

mod disputes;
pub(crate) mod enumerators;
#[cfg(feature = "run")]
mod flat;
pub mod map;
pub(crate) mod misaligned;
pub(crate) mod names;
mod origin;
#[cfg(feature = "run")]
mod parts;
mod path;
mod placer;
mod rules;
mod spelled_out;
mod stated;
mod to_type;
mod variants;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use disputes::Dispute;
#[cfg(feature = "run")]
pub(crate) use flat::FlatLayout;
pub use origin::Location;
pub(crate) use origin::{CType, Language, Origin, Quirk};
#[cfg(feature = "run")]
pub(crate) use parts::{Extent, NamedPart};
pub(crate) use path::{is_within, joined};
pub(crate) use placer::{Placed, Placer};
pub use rules::Rules;
pub(crate) use to_type::TypeConverter;
pub use variants::Selection;

use crate::error::{Error, Result, error};
use crate::model::types::{Enum, Number, RecordKind, Scalar, Type, brackets, c_name};

/// Every type is smaller than this: 2 GiB.
pub(crate) const SIZE_LIMIT: usize = 1 << 31;

/// The size, alignment and parts of a type. Every part lies within it, and parts overlap only in
/// a union. Clones share it.
#[derive(Clone)]
pub struct Layout(Arc<Node>);

struct Node {
    size: usize,
    align: usize,
    data_size: usize,
    unfolded_members: usize,
    depth: usize,
    shape: Shape,
    origin: Origin,
}

/// The parts of a [`Layout`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// A scalar or vector, with its lanes at the start.
    Number(Number),
    /// An integer that may hold only an enum's values.
    Enum(Number, Arc<Enum>),
    /// One dimension of an array: the element, whose size is the stride, and the length.
    Array(Layout, usize),
    /// A struct or union: its name, kind and members.
    Record(String, RecordKind, Vec<Member>),
    /// Something in a user's header that has no known parts, such as a pointer.
    Opaque,
}

impl Shape {
    /// Compilers store an enum without negative values as `uint`, but hosts nearly always use `int`.
    pub(crate) fn of_c_enum(name: String, stored: Scalar, values: Vec<(String, i128)>) -> Self {
        if values.is_empty() || stored == Scalar::Bool {
            return Self::Number(stored.into());
        }

        let fits_int =
            stored == Scalar::UInt && values.iter().all(|(_, value)| i32::try_from(*value).is_ok());
        let repr = Number::from(if fits_int { Scalar::Int } else { stored });
        Self::Enum(repr, Arc::new(Enum::new(name, repr, values)))
    }
}

/// A member of a record's [`Layout`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// The name as the user wrote it, or `None` for an anonymous struct or union.
    pub name: Option<String>,
    /// The name that a kernel reaches it by.
    pub c_name: Option<String>,
    /// Bytes from the start of the record.
    pub offset: usize,
    /// The member's own layout.
    pub layout: Layout,
    /// Where it is declared, if it comes from C source.
    pub location: Option<Arc<Location>>,
    pub(crate) reading: Reading,
}

/// Whether a kernel's code reads a member, the surest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reading {
    Never,
    /// There is no kernel to look at.
    Unknown,
    /// Some code reads a member of this name, but it may be another's, or not be compiled.
    Perhaps,
    Surely,
}

impl Member {
    pub(crate) fn new(name: Option<&str>, offset: usize, layout: Layout) -> Self {
        Self {
            name: name.map(str::to_owned),
            c_name: name.map(c_name::member),
            offset,
            layout,
            location: None,
            reading: Reading::Unknown,
        }
    }

    /// The offset of the first byte after the member.
    pub fn end(&self) -> usize {
        self.offset.saturating_add(self.layout.size())
    }

    /// The name, or something that stands for it in a message.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("(anonymous)")
    }
}

impl Layout {
    /// The layout that `ty` means: its stated offsets and byte order, and the OpenCL rules for the
    /// rest. For many types that share parts, use one [`Rules`].
    pub fn predicted(ty: &Type) -> Result<Self> {
        Rules::default().layout(ty)
    }

    /// The only constructor, so that no layout breaks the invariants that copies rely on.
    pub(crate) fn new(shape: Shape, size: usize, align: usize) -> Result<Self> {
        if size >= SIZE_LIMIT {
            return Err(too_large());
        }
        if !align.is_power_of_two() {
            return Err(error!(Type, "{align} is not an alignment"));
        }
        let data_size = match &shape {
            Shape::Number(number) | Shape::Enum(number, _) => number_data_size(*number, size)?,
            Shape::Array(element, len) if element.size().checked_mul(*len) == Some(size) => {
                element.data_size() * len
            }
            Shape::Array(element, len) => {
                return Err(error!(Type, "{len} of `{element}` cannot be {size} bytes"));
            }
            Shape::Record(name, kind, members) => record_data_size(name, *kind, members, size)?,
            Shape::Opaque => size,
        };
        let unfolded_members = match &shape {
            Shape::Array(element, _) => element.unfolded_members(),
            Shape::Record(_, _, members) => members
                .iter()
                .map(|member| member.layout.unfolded_members())
                .fold(members.len(), usize::saturating_add),
            _ => 0,
        };
        let depth = match &shape {
            Shape::Array(element, _) => element.0.depth,
            Shape::Record(_, _, members) => {
                1 + members.iter().map(|member| member.layout.0.depth).max().unwrap_or(0)
            }
            _ => 0,
        };
        Ok(Self(Arc::new(Node {
            depth,
            size,
            align,
            data_size,
            unfolded_members,
            shape,
            origin: Origin::default(),
        })))
    }

    pub(crate) fn with_origin(&self, origin: Origin) -> Self {
        Self(Arc::new(Node { shape: self.shape().clone(), origin, ..*self.0 }))
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// How many records lie within each other.
    #[cfg(feature = "clang")]
    pub(crate) fn depth(&self) -> usize {
        self.0.depth
    }

    pub(crate) fn is_pointer(&self) -> bool {
        self.origin().c_type == Some(CType::Pointer)
    }

    /// Whether it, or a type within it, points to virtual methods.
    #[cfg(feature = "clang")]
    pub(crate) fn has_virtual_methods(&self) -> bool {
        let (mut pending, mut seen) = (vec![self], std::collections::HashSet::new());
        while let Some(layout) = pending.pop() {
            for member in layout.dimensions().0.members() {
                if member.label() == "_vptr" {
                    return true;
                } else if seen.insert(member.layout.identity()) {
                    pending.push(&member.layout);
                }
            }
        }
        false
    }

    /// Whether this is `char` or `uchar`, which may stand for anything.
    #[cfg(feature = "clang")]
    pub(crate) fn is_byte(&self) -> bool {
        matches!(self.shape(), Shape::Number(number) if number.lanes() == 1 && matches!(number.scalar(), Scalar::Char | Scalar::UChar))
    }

    pub(crate) fn array(element: Self, len: usize) -> Result<Self> {
        let (size, align) = (element.size().saturating_mul(len), element.align());
        Self::new(Shape::Array(element, len), size, align)
    }

    /// `size` bytes without known parts.
    pub(crate) fn opaque(size: usize, c_type: CType) -> Result<Self> {
        let origin = Origin { c_type: Some(c_type), ..Origin::default() };
        Ok(Self::new(Shape::Opaque, size, 1)?.with_origin(origin))
    }

    /// The size in bytes, which is also the stride in an array.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// The alignment in bytes.
    pub fn align(&self) -> usize {
        self.0.align
    }

    /// The bytes that are not padding. A union counts as its fullest member.
    pub fn data_size(&self) -> usize {
        self.0.data_size
    }

    /// The members at every depth, with an inner type's counted at each use. Some work of a C
    /// compiler grows with this, and in a union no size bounds it.
    pub(crate) fn unfolded_members(&self) -> usize {
        self.0.unfolded_members
    }

    /// The parts.
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// The scalar or vector, if this is one or an enum.
    pub fn number(&self) -> Option<Number> {
        match self.shape() {
            Shape::Number(number) | Shape::Enum(number, _) => Some(*number),
            _ => None,
        }
    }

    /// The members of a record as declared, and nothing for other shapes.
    pub fn members(&self) -> &[Member] {
        match self.shape() {
            Shape::Record(_, _, members) => members,
            _ => &[],
        }
    }

    /// The members that have names, with those of anonymous members in their place.
    pub fn named_members(&self) -> Vec<Member> {
        let mut named = Vec::with_capacity(self.members().len());
        for member in self.members() {
            if member.name.is_some() {
                named.push(member.clone());
            } else {
                let lifted =
                    |inner: Member| Member { offset: member.offset + inner.offset, ..inner };
                named.extend(member.layout.named_members().into_iter().map(lifted));
            }
        }
        named
    }

    /// The bytes of a record that no member takes.
    pub fn holes(&self) -> Vec<Range<usize>> {
        let members = self.named_members();
        let mut spans = Vec::from_iter(members.iter().map(|member| member.offset..member.end()));
        spans.sort_by_key(|span| span.start);
        spans.extend(matches!(self.shape(), Shape::Record(..)).then(|| self.size()..self.size()));
        let mut holes = Vec::new();
        let mut end = 0;
        for span in spans {
            holes.extend((span.start > end).then_some(end..span.start));
            end = end.max(span.end);
        }
        holes
    }

    pub(crate) fn is(&self, kind: RecordKind) -> bool {
        matches!(self.shape(), Shape::Record(_, own, _) if *own == kind)
    }

    /// The innermost element and the shape. What is no array has an empty shape.
    pub fn dimensions(&self) -> (&Self, Vec<usize>) {
        let (mut element, mut shape) = (self, Vec::new());
        while let Shape::Array(inner, len) = element.shape() {
            shape.push(*len);
            element = inner;
        }
        (element, shape)
    }

    /// Tells shared nodes apart, for as long as they live, so that a walk can visit each once.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

fn number_data_size(number: Number, size: usize) -> Result<usize> {
    let lanes_size = number.lanes() * number.scalar().size();
    if number.scalar().is_pointer_sized() && matches!(size, 4 | 8) {
        Ok(size)
    } else if size == lanes_size || size == number.size() {
        Ok(lanes_size)
    } else {
        Err(error!(Type, "`{number}` cannot be {size} bytes"))
    }
}

fn record_data_size(
    name: &str,
    kind: RecordKind,
    members: &[Member],
    size: usize,
) -> Result<usize> {
    if let Some((index, member)) =
        members.iter().enumerate().find(|(_, member)| member.end() > size)
    {
        let (label, end) = (member.label(), member.end());
        return Err(error!(Type, "`{name}.{label}` ends at byte {end}, past the size of {size}")
            .help("raise the size, or lower the offset")
            .on_field(index));
    }
    let data_sizes = members.iter().map(|member| member.layout.data_size());
    if kind == RecordKind::Union {
        return Ok(data_sizes.max().unwrap_or(0));
    }
    if let Some([first, second]) = overlap(members) {
        let [a, b] = [first, second].map(|index| {
            let member = &members[index];
            format!("`{}` (bytes {}..{})", member.label(), member.offset, member.end())
        });
        return Err(error!(Type, "in `{name}`, {a} and {b} overlap")
            .help("move one of them, or describe them as a union")
            .on_field(second));
    }
    Ok(data_sizes.sum())
}

/// The indices of two members that share a byte.
pub(crate) fn overlap(members: &[Member]) -> Option<[usize; 2]> {
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&index| (members[index].offset, members[index].end()));
    order
        .windows(2)
        .map(|pair| [pair[0], pair[1]])
        .find(|&[a, b]| members[a].end() > members[b].offset)
}

pub(crate) fn too_large() -> Error {
    error!(Type, "the size reaches the limit of 2 GiB")
        .help("keep large arrays in buffers of their own")
}

/// Prints the type as C names it, such as `float3[4]`.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, shape) = self.dimensions();
        match element.shape() {
            Shape::Number(number) => write!(f, "{number}")?,
            Shape::Enum(_, definition) => f.write_str(&definition.name)?,
            Shape::Record(name, ..) => f.write_str(name)?,
            Shape::Array(..) | Shape::Opaque => f.write_str(element.origin().opaque_name())?,
        }
        f.write_str(&brackets(&shape))
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self}, size {}, align {})", self.size(), self.align())
    }
}
