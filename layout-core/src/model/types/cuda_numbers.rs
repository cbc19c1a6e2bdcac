//! What CUDA calls its scalars and vectors.

use super::{Number, Scalar};

/// Each stem of a vector's name, and its lanes' type in C++. `long` is left out: it follows the host.
const STEMS: [(Scalar, &str, &str); 10] = [
    (Scalar::Char, "char", "signed char"),
    (Scalar::UChar, "uchar", "unsigned char"),
    (Scalar::Short, "short", "short"),
    (Scalar::UShort, "ushort", "unsigned short"),
    (Scalar::Int, "int", "int"),
    (Scalar::UInt, "uint", "unsigned int"),
    (Scalar::Long, "longlong", "long long"),
    (Scalar::ULong, "ulonglong", "unsigned long long"),
    (Scalar::Float, "float", "float"),
    (Scalar::Double, "double", "double"),
];

impl Scalar {
    /// A name that means the same on every host.
    pub(crate) fn cuda_name(self) -> &'static str {
        match self {
            Self::Half => "__half",
            Self::IntptrT => Self::Long.cuda_name(),
            Self::UintptrT => Self::ULong.cuda_name(),
            _ => {
                STEMS.iter().find(|(scalar, ..)| *scalar == self).map_or(self.name(), |stem| stem.2)
            }
        }
    }
}

impl Number {
    /// The built-in vector, if CUDA has this one without a header.
    pub(crate) fn cuda_vector_name(self) -> Option<String> {
        let (_, stem, _) = STEMS.iter().find(|(scalar, ..)| *scalar == self.scalar())?;
        (2..=4).contains(&self.lanes()).then(|| format!("{stem}{}", self.lanes()))
    }

    /// CUDA 13 deprecates these names for ones that end in `_16a` or `_32a`.
    pub(crate) fn is_renamed_in_cuda_13(self) -> bool {
        self.lanes() == 4 && self.scalar().size() == 8
    }
}
