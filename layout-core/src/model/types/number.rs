//! Scalars and vectors: the leaves of every type.

use std::fmt;
use std::ops::RangeInclusive;

use super::Target;
use crate::error::{Result, error};

/// The lane counts that OpenCL has vectors for.
const VECTOR_LANES: [usize; 5] = [2, 3, 4, 8, 16];

/// A scalar type, under its OpenCL name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// One byte that holds 0 or 1, declared as `uchar`.
    Bool,
    /// A signed 8-bit integer.
    Char,
    /// An unsigned 8-bit integer.
    UChar,
    /// A signed 16-bit integer.
    Short,
    /// An unsigned 16-bit integer.
    UShort,
    /// A signed 32-bit integer.
    Int,
    /// An unsigned 32-bit integer.
    UInt,
    /// A signed 64-bit integer.
    Long,
    /// An unsigned 64-bit integer.
    ULong,
    /// A 16-bit float.
    Half,
    /// A 32-bit float.
    Float,
    /// A 64-bit float.
    Double,
    /// `size_t`, as wide as the device's addresses.
    SizeT,
    /// `ptrdiff_t`, as wide as the device's addresses.
    PtrdiffT,
    /// `intptr_t`, as wide as the device's addresses.
    IntptrT,
    /// `uintptr_t`, as wide as the device's addresses.
    UintptrT,
    /// The host's `long double`. It can be named, but it has no layout on a device.
    LongDouble,
}

impl Scalar {
    /// The scalars that vectors are made of.
    pub(crate) const LANES: [Self; 11] = [
        Self::Char,
        Self::UChar,
        Self::Short,
        Self::UShort,
        Self::Int,
        Self::UInt,
        Self::Long,
        Self::ULong,
        Self::Half,
        Self::Float,
        Self::Double,
    ];
    /// The scalars that have an `atomic_` type.
    pub(crate) const ATOMIC: [Self; 11] = [
        Self::Int,
        Self::UInt,
        Self::Long,
        Self::ULong,
        Self::Half,
        Self::Float,
        Self::Double,
        Self::SizeT,
        Self::PtrdiffT,
        Self::IntptrT,
        Self::UintptrT,
    ];
    pub(crate) const POINTER_SIZED: [Self; 4] =
        [Self::SizeT, Self::PtrdiffT, Self::IntptrT, Self::UintptrT];

    /// The OpenCL name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
            Self::SizeT => "size_t",
            Self::PtrdiffT => "ptrdiff_t",
            Self::IntptrT => "intptr_t",
            Self::UintptrT => "uintptr_t",
            Self::LongDouble => "long double",
        }
    }

    /// The size in bytes. Pointer-sized integers are predicted as 8.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::LongDouble => 16,
            _ => 8,
        }
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double | Self::LongDouble)
    }

    /// Whether this is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(
            self,
            Self::Char | Self::Short | Self::Int | Self::Long | Self::PtrdiffT | Self::IntptrT
        )
    }

    /// Whether the width follows the device's addresses.
    pub fn is_pointer_sized(self) -> bool {
        Self::POINTER_SIZED.contains(&self)
    }

    /// The fixed-width integer of `size` bytes, if there is one.
    pub fn integer(size: usize, signed: bool) -> Option<Self> {
        Self::LANES.into_iter().find(|scalar| {
            !scalar.is_float() && scalar.size() == size && scalar.is_signed() == signed
        })
    }

    /// The values of this integer when it is stored in `width` bytes.
    pub(crate) fn range(self, width: usize) -> RangeInclusive<i128> {
        let count = 1_i128 << (8 * width.min(8));
        if self.is_signed() { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
    }
}

/// The order of the bytes within a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// The least significant byte comes first.
    Little,
    /// The most significant byte comes first.
    Big,
}

impl ByteOrder {
    /// The order of this host.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// A scalar or a vector, with the order of its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    scalar: Scalar,
    lanes: usize,
    order: ByteOrder,
}

impl Number {
    /// A vector of 2, 3, 4, 8 or 16 lanes, or with one lane, the scalar itself.
    pub fn new(scalar: Scalar, lanes: usize) -> Result<Self> {
        if lanes != 1 && !(VECTOR_LANES.contains(&lanes) && Scalar::LANES.contains(&scalar)) {
            return Err(error!(Type, "OpenCL has no vector of {lanes} `{}`", scalar.name()).help(
                "vectors have 2, 3, 4, 8 or 16 fixed-width lanes; use an array for the rest",
            ));
        }
        Ok(Self { lanes, ..scalar.into() })
    }

    /// Every fixed-width scalar and vector of OpenCL C.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Scalar::LANES.into_iter().flat_map(|scalar| {
            std::iter::once(1).chain(VECTOR_LANES).map(move |lanes| Self { lanes, ..scalar.into() })
        })
    }

    /// The type of each lane.
    pub const fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The number of lanes; 1 for a scalar.
    pub const fn lanes(self) -> usize {
        self.lanes
    }

    /// The order of the bytes in each lane.
    pub const fn order(self) -> ByteOrder {
        self.order
    }

    /// The size and alignment in OpenCL, where 3 lanes occupy 4.
    pub const fn size(self) -> usize {
        Target::OpenCl.size_and_align(self.scalar, self.lanes).0
    }

    /// One lane of this number.
    pub(crate) const fn lane(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub(crate) fn with_order(self, order: ByteOrder) -> Self {
        // A single byte has no order, and must compare equal however it was spelled.
        if self.scalar.size() == 1 { self } else { Self { order, ..self } }
    }

    /// The type that OpenCL C declares this as. `bool` has no fixed size there.
    pub(crate) fn opencl_name(self) -> String {
        if self.scalar == Scalar::Bool { "uchar".to_owned() } else { self.to_string() }
    }
}

impl From<Scalar> for Number {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1, order: ByteOrder::Little }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => f.write_str(self.scalar.name()),
            lanes => write!(f, "{}{lanes}", self.scalar.name()),
        }
    }
}
