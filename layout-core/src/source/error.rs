//! What a compiler has to say against a user's source.

use std::sync::Arc;

use crate::model::layout::Location;

/// An error that leaves the rest of the source readable.
#[derive(Clone, Debug)]
pub(crate) struct SourceError {
    pub message: String,
    pub location: Option<Arc<Location>>,
    /// For an `#include`, the file that was not found.
    pub missing_file: Option<String>,
}
