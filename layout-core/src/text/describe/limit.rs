//! Reading no more than a description may weigh.

use std::io::Read;

use crate::error::{Result, error};

/// The most that a description may weigh: 16 MiB. A `.npy` file's data does not count.
pub(super) const MAX_DESCRIPTION_BYTES: usize = 16 << 20;

pub(crate) fn read_up_to(reader: &mut impl Read, len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(len as u64)
        .read_to_end(&mut bytes)
        .map_err(|cause| error!(Io, "{cause}").caused_by(cause))?;
    Ok(bytes)
}

pub(super) fn check_len(len: usize) -> Result<()> {
    if len > MAX_DESCRIPTION_BYTES {
        return Err(error!(Description, "the description is over the limit of 16 MiB")
            .help("split it into several files"));
    }
    Ok(())
}
