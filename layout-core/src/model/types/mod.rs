//! What a record is made of: scalars, vectors, arrays, structs, unions and enums.
//!
//! ```
//! use cl_layout::types::{Field, Record, RecordKind, Scalar, Type};
//!
//! let fields = vec![
//!     Field::new("pos", Type::vector(Scalar::Float, 3)?),
//!     Field::new("ids", Type::array(Scalar::UInt.into(), &[2, 3])?),
//! ];
//! let cell = Type::record(Record::new("Cell", RecordKind::Struct, fields))?;
//! assert_eq!(cl_layout::Layout::predicted(&cell)?.size(), 48);
//! # Ok::<(), cl_layout::Error>(())
//! ```

pub(crate) mod c_name;
mod cuda_numbers;
mod enumeration;
mod number;
mod record;
mod reserved;
mod target;
mod variants;
mod walk;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

pub use enumeration::Enum;
pub use number::{ByteOrder, Number, Scalar};
pub use record::{Field, Record, RecordKind};
pub use target::Target;
pub use variants::Variant;
pub(crate) use variants::variant_name;
pub use walk::reachable;
pub(crate) use walk::roots;

use crate::error::{Error, Result, error};

/// How deeply structs, unions and typedefs may nest, and how many dimensions an array may have.
pub const MAX_NESTING: usize = 64;

/// Bounds every recursion over a type, for which an array's dimensions are levels too.
const MAX_LEVELS: usize = 4 * MAX_NESTING;

/// A validated type. Clones share it, and types share their inner types, so that cloning,
/// comparing and hashing take constant time however large it is.
#[derive(Clone)]
pub struct Type(Arc<Node>);

struct Node {
    kind: Kind,
    numpy_spelling: Option<String>,
    /// A 128-bit hash of the above, which stands for them in comparisons.
    digest: [u64; 2],
    nesting: usize,
    levels: usize,
}

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A scalar or vector.
    Number(Number),
    /// One dimension of an array: the element and the length.
    Array(Type, usize),
    /// A struct, union or complex number.
    Record(Record),
    /// An enum.
    Enum(Arc<Enum>),
    /// A typedef: the new name and what it stands for.
    Alias(String, Type),
}

impl Type {
    fn new(kind: Kind, numpy_spelling: Option<String>) -> Self {
        let digest = [0_u8, 1].map(|seed| {
            let mut hasher = DefaultHasher::new();
            (seed, &kind, &numpy_spelling).hash(&mut hasher);
            hasher.finish()
        });
        let deepest = |depth: fn(&Node) -> usize| {
            kind.inner_types().map(|inner| depth(&inner.0)).max().unwrap_or(0)
        };
        let nests = match &kind {
            Kind::Record(record) => record.kind != RecordKind::Complex,
            other => matches!(other, Kind::Alias(..)),
        };
        let nesting = deepest(|node| node.nesting) + usize::from(nests);
        let levels = deepest(|node| node.levels) + 1;
        Self(Arc::new(Node { kind, numpy_spelling, digest, nesting, levels }))
    }

    fn within_limits(kind: Kind) -> Result<Self> {
        let ty = Self::new(kind, None);
        if ty.0.nesting > MAX_NESTING || ty.0.levels > MAX_LEVELS {
            return Err(too_deep());
        }
        Ok(ty)
    }

    /// A vector of 2, 3, 4, 8 or 16 lanes.
    pub fn vector(scalar: Scalar, lanes: usize) -> Result<Self> {
        Number::new(scalar, lanes).map(Self::from)
    }

    /// An array with the outermost dimension first, as in C. An empty shape gives `element`.
    pub fn array(element: Self, shape: &[usize]) -> Result<Self> {
        if shape.contains(&0) {
            return Err(error!(Type, "a zero-length array crashes some drivers")
                .help("remove the member, or give it a length"));
        }
        if shape.len() + element.dimensions().1.len() > MAX_NESTING {
            return Err(too_deep());
        }
        shape
            .iter()
            .rev()
            .try_fold(element, |element, &len| Self::within_limits(Kind::Array(element, len)))
    }

    /// A struct or union.
    pub fn record(record: Record) -> Result<Self> {
        if !matches!(record.kind, RecordKind::Struct | RecordKind::Union) {
            return Err(error!(Type, "`{}` cannot be made of that kind by hand", record.name)
                .help("use `Type::complex`, `Type::tagged` or `Type::optional`"));
        }
        Self::validated(record)
    }

    fn validated(record: Record) -> Result<Self> {
        record.validate()?;
        Self::within_limits(Kind::Record(record))
    }

    /// An enum.
    pub fn enumeration(mut definition: Enum) -> Result<Self> {
        // Types are compared as they stand, so the absence of comments has one form.
        while definition.value_docs.pop_if(|doc| doc.is_none()).is_some() {}
        c_name::check_len(&definition.name)?;
        definition.validate()?;
        Ok(Self::new(Kind::Enum(Arc::new(definition)), None))
    }

    /// A typedef of `target`.
    pub fn alias(name: impl Into<String>, target: Self) -> Result<Self> {
        let name = name.into();
        c_name::check_len(&name)?;
        Self::within_limits(Kind::Alias(name, target))
    }

    /// A complex number: `cfloat` or `cdouble`, a struct of `re` and `im` with their alignment.
    pub fn complex(part: impl Into<Number>) -> Result<Self> {
        let part = part.into();
        let name = match (part.scalar(), part.lanes()) {
            (Scalar::Float, 1) => "cfloat",
            (Scalar::Double, 1) => "cdouble",
            (Scalar::LongDouble, 1) => "long double complex",
            _ => {
                return Err(
                    error!(Type, "there is no complex `{part}`").help("use `float` or `double`")
                );
            }
        };
        let fields = vec![Field::new("re", part), Field::new("im", part)];
        Ok(Self::new(Kind::Record(Record::new(name, RecordKind::Complex, fields)), None))
    }

    /// The same type, remembering that numpy knows it as something C lacks: text, or a date.
    pub(crate) fn spelled(&self, numpy_spelling: String) -> Self {
        Self::new(self.kind().clone(), Some(numpy_spelling))
    }

    /// The same record, with a comment for the C.
    pub(crate) fn documented(self, doc: Option<&str>) -> Self {
        match self.as_record().zip(doc) {
            Some((record, doc)) => Self::new(
                Kind::Record(Record { doc: Some(doc.to_owned()), ..record.clone() }),
                None,
            ),
            None => self,
        }
    }

    pub(crate) fn numpy_spelling(&self) -> Option<&str> {
        self.0.numpy_spelling.as_deref()
    }

    /// What this type is.
    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    /// The name of a struct, union, enum or typedef, as the user wrote it.
    pub fn name(&self) -> Option<&str> {
        match self.kind() {
            Kind::Record(record) => Some(&record.name),
            Kind::Enum(definition) => Some(&definition.name),
            Kind::Alias(name, _) => Some(name),
            Kind::Number(_) | Kind::Array(..) => None,
        }
    }

    /// The record, if this is one.
    pub fn as_record(&self) -> Option<&Record> {
        match self.kind() {
            Kind::Record(record) => Some(record),
            _ => None,
        }
    }

    /// The type of each part, if this is a complex number.
    pub fn as_complex(&self) -> Option<Number> {
        let record = self.as_record().filter(|record| record.kind == RecordKind::Complex)?;
        match record.fields.first()?.ty.kind() {
            Kind::Number(part) => Some(*part),
            _ => None,
        }
    }

    /// The innermost element and the shape. What is no array has an empty shape.
    pub fn dimensions(&self) -> (&Self, Vec<usize>) {
        self.dimensions_while(|_| true)
    }

    /// As numpy sees them, to which text is one element and no array.
    pub(crate) fn numpy_dimensions(&self) -> (&Self, Vec<usize>) {
        self.dimensions_while(|array| array.numpy_spelling().is_none())
    }

    fn dimensions_while(&self, counts: fn(&Self) -> bool) -> (&Self, Vec<usize>) {
        let (mut element, mut shape) = (self, Vec::new());
        while let (Kind::Array(inner, len), true) = (element.kind(), counts(element)) {
            shape.push(*len);
            element = inner;
        }
        (element, shape)
    }
}

impl Kind {
    fn inner_types(&self) -> impl Iterator<Item = &Type> {
        let (single, fields) = match self {
            Self::Array(inner, _) | Self::Alias(_, inner) => (Some(inner), &[][..]),
            Self::Record(record) => (None, &record.fields[..]),
            Self::Number(_) | Self::Enum(_) => (None, &[][..]),
        };
        single.into_iter().chain(fields.iter().map(|field| &field.ty))
    }
}

pub(crate) fn too_deep() -> Error {
    error!(Type, "nesting is deeper than the limit of {MAX_NESTING}")
        .help("flatten some of the inner types")
        .with_attachment(TooDeep)
}

/// Marks the error of [`too_deep`].
pub(crate) struct TooDeep;

impl TooDeep {
    pub fn is_cause_of(error: &Error) -> bool {
        error.attachment::<Self>().is_some()
    }
}

/// `[2][3]`, as it follows a name in C.
pub(crate) fn brackets(shape: &[usize]) -> String {
    shape.iter().map(|len| format!("[{len}]")).collect()
}

impl From<Number> for Type {
    fn from(number: Number) -> Self {
        Self::new(Kind::Number(number), None)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Number::from(scalar).into()
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest == other.0.digest
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.digest.hash(state);
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, shape) = self.dimensions();
        match element.kind() {
            Kind::Number(number) => write!(f, "{number}{}", brackets(&shape)),
            _ => write!(f, "{}{}", element.name().unwrap_or_default(), brackets(&shape)),
        }
    }
}

// Printing the members would unfold shared inner types, exponentially in the worst case.
impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Type({self})")
    }
}
