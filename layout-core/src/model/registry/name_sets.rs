//! The names that OpenCL C and host C already have.

use crate::model::types::Scalar::{self, *};
use crate::model::types::{Number, Type};

/// The widths of `long` and of pointers in a host's C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DataModel {
    /// 64-bit Linux and macOS: both have 64 bits.
    Lp64,
    /// 64-bit Windows: `long` has 32 bits.
    Llp64,
    /// 32-bit systems: both have 32 bits.
    Ilp32,
}

/// A ready set of names for [`Registry::add_names`](super::Registry::add_names).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameSet {
    /// OpenCL C's scalars and vectors. An atomic type is its number.
    OpenCl,
    /// The built-in types of a host's C, and `size_t`.
    HostC {
        /// The widths of `long` and of pointers.
        model: DataModel,
        /// Whether `bool` and `_Bool` are among them.
        with_bool: bool,
    },
    /// C99's `int8_t` to `uint64_t`, `intptr_t` and `uintptr_t`.
    Stdint(DataModel),
    /// C99's `float complex`, `double complex` and `long double complex`.
    Complex,
}

impl NameSet {
    /// Where a type has several names, the printed one comes first.
    pub(super) fn entries(self) -> Vec<(String, Type)> {
        match self {
            Self::OpenCl => {
                let numbers = Number::all()
                    .chain(Scalar::POINTER_SIZED.map(Number::from))
                    .chain([Bool.into()]);
                let c_spellings = [
                    ("signed char", Char),
                    ("unsigned char", UChar),
                    ("unsigned short", UShort),
                    ("unsigned int", UInt),
                    ("unsigned long", ULong),
                ];
                let atomics = Scalar::ATOMIC
                    .map(|scalar| (format!("atomic_{}", scalar.name()), scalar.into()));
                numbers
                    .map(|number| (number.to_string(), number.into()))
                    .chain(scalars(&c_spellings))
                    .chain(atomics)
                    .chain(scalars(&[("atomic_flag", Int)]))
                    .collect()
            }
            Self::HostC { model, with_bool } => {
                let [long, ulong] =
                    if model == DataModel::Lp64 { [Long, ULong] } else { [Int, UInt] };
                let [signed_word, word] = model.words();
                let mut entries = scalars(&[
                    ("char", Char),
                    ("signed char", Char),
                    ("unsigned char", UChar),
                    ("short", Short),
                    ("unsigned short", UShort),
                    ("int", Int),
                    ("unsigned int", UInt),
                    ("long", long),
                    ("unsigned long", ulong),
                    ("long long", Long),
                    ("unsigned long long", ULong),
                    ("float", Float),
                    ("double", Double),
                    ("long double", LongDouble),
                    ("size_t", word),
                    ("ptrdiff_t", signed_word),
                ]);
                if with_bool {
                    entries.extend(scalars(&[("bool", Bool), ("_Bool", Bool)]));
                }
                entries
            }
            Self::Stdint(model) => {
                let [signed_word, word] = model.words();
                scalars(&[
                    ("int8_t", Char),
                    ("uint8_t", UChar),
                    ("int16_t", Short),
                    ("uint16_t", UShort),
                    ("int32_t", Int),
                    ("uint32_t", UInt),
                    ("int64_t", Long),
                    ("uint64_t", ULong),
                    ("intptr_t", signed_word),
                    ("uintptr_t", word),
                ])
            }
            Self::Complex => [Float, Double, LongDouble]
                .into_iter()
                .filter_map(|part| {
                    Some((format!("{} complex", part.name()), Type::complex(part).ok()?))
                })
                .collect(),
        }
    }
}

impl DataModel {
    /// The signed and the unsigned integer as wide as a pointer.
    fn words(self) -> [Scalar; 2] {
        if self == Self::Ilp32 { [Int, UInt] } else { [Long, ULong] }
    }
}

fn scalars(names: &[(&str, Scalar)]) -> Vec<(String, Type)> {
    names.iter().map(|&(name, scalar)| (name.to_owned(), scalar.into())).collect()
}
