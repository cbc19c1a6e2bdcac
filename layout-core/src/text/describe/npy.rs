//! The frame of a `.npy` file: a magic string, a version, a length, and a dict in Python's notation.

use std::io::Read;

use super::limit::{check_len, read_up_to};
use crate::error::{Result, error};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// Reads from after the magic string to the start of the data.
pub(super) fn read_header(reader: &mut impl Read) -> Result<String> {
    let mut read = |len: usize| {
        let bytes = read_up_to(reader, len)?;
        if bytes.len() < len {
            return Err(
                error!(Description, "the .npy file ends within its header").help("save it again")
            );
        }
        Ok(bytes)
    };
    let version = read(2)?[0];
    if !(1..=3).contains(&version) {
        return Err(error!(Description, "version {version} of the .npy format is unknown")
            .help("save it as version 1, 2 or 3"));
    }
    let len = read(if version == 1 { 2 } else { 4 })?
        .iter()
        .rev()
        .fold(0, |len, byte| len << 8 | usize::from(*byte));
    check_len(len)?;
    let header = read(len)?;
    if version == 3 {
        return Ok(String::from_utf8_lossy(&header).into_owned());
    }
    // Older versions are Latin-1.
    Ok(header.into_iter().map(char::from).collect())
}

#[cfg(feature = "npy")]
pub(crate) use array::NpyHeader;

#[cfg(feature = "npy")]
mod array {
    use super::{MAGIC, Read, Result, error, read_header, read_up_to};
    use crate::model::types::{Kind, Type};
    use crate::model::view::Order;
    use crate::text::describe::{Description, notation};
    use crate::text::emit::tuple;

    /// All that a `.npy` file says about its data.
    pub(crate) struct NpyHeader {
        /// The dtype in Python's notation.
        pub descr: String,
        pub order: Order,
        pub shape: Vec<usize>,
    }

    impl NpyHeader {
        pub fn read(reader: &mut impl Read) -> Result<Self> {
            if read_up_to(reader, MAGIC.len())? != MAGIC {
                return Err(error!(Description, "this is not a .npy file")
                    .help("save the array with `numpy.save`"));
            }
            let text = read_header(reader)?;
            let dict = notation::parse(&text)?;
            Ok(Self {
                descr: text.get(dict.require("descr")?.span.clone()).unwrap_or_default().to_owned(),
                order: if dict.require("fortran_order")?.flag()? {
                    Order::ColumnMajor
                } else {
                    Order::RowMajor
                },
                shape: dict.require("shape")?.shape()?,
            })
        }

        /// The type of an item; a record gets `name`.
        pub fn item_type(&self, name: &str) -> Result<Type> {
            let description = Description::parse(&self.descr, name)?;
            Ok(match description.root()?.kind() {
                Kind::Alias(_, target) => target.clone(),
                _ => description.root()?.clone(),
            })
        }

        /// The oldest version that can hold the header, padded so that the data is aligned.
        pub fn to_bytes(&self) -> Vec<u8> {
            let fortran = if self.order == Order::ColumnMajor { "True" } else { "False" };
            let dict = format!(
                "{{'descr': {}, 'fortran_order': {fortran}, 'shape': {}, }}",
                self.descr,
                tuple(&self.shape)
            );
            let (version, len_bytes) =
                if dict.is_ascii() && dict.len() < 65_000 { (1, 2) } else { (3, 4) };
            let start = MAGIC.len() + 2 + len_bytes;
            let len = (start + dict.len() + 1).next_multiple_of(64) - start;
            let padding = " ".repeat(len - dict.len() - 1);
            [
                MAGIC,
                &[version, 0],
                &(len as u32).to_le_bytes()[..len_bytes],
                dict.as_bytes(),
                padding.as_bytes(),
                b"\n",
            ]
            .concat()
        }
    }
}
