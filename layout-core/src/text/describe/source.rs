//! From a file's bytes to the text of a description.

use std::io::Read;

use super::encoding::Decoded;
use super::limit::{MAX_DESCRIPTION_BYTES, check_len, read_up_to};
use super::npy;
use crate::error::{Result, error};

/// The text of a description, or the header of a `.npy` file.
#[derive(Clone, Debug)]
pub struct Source(String);

impl Source {
    /// Reads UTF-8, UTF-16 with a byte-order mark, or a `.npy` file up to its data.
    pub fn read(mut reader: impl Read) -> Result<Self> {
        let mut bytes = read_up_to(&mut reader, npy::MAGIC.len())?;
        if bytes == npy::MAGIC {
            return npy::read_header(&mut reader).map(Self);
        }
        bytes.extend(read_up_to(&mut reader, MAX_DESCRIPTION_BYTES)?);
        check_len(bytes.len())?;
        if bytes.starts_with(b"PK\x03\x04") {
            return Err(error!(Description, "this is a zip archive, such as a .npz file")
                .help("unzip it, and give one of its .npy files"));
        }
        let Decoded { text, encoding, is_malformed } = Decoded::new(&bytes);
        if is_malformed || text.contains('\0') {
            return Err(error!(
                Description,
                "this is not {} text, nor a .npy file",
                encoding.name()
            )
            .help("save it as UTF-8, or as UTF-16 with a byte-order mark"));
        }
        Ok(Self(text))
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.0
    }
}
