//! What the command and the Python package need beyond the API. It may change in any release.

use crate::source::{BuildOptions, Header};

/// `header` with further options for libclang, which are already split into words.
pub fn with_option_words(mut header: Header, words: Vec<String>) -> Header {
    header.options.append(BuildOptions::from_words(words));
    header
}
