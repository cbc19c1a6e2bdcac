//! What the command and the Python package need beyond the API. It may change in any release.

#[cfg(feature = "clang")]
pub use crate::clang::interface::{HostFacts, Interface, TypeFacts};
use crate::model::layout::{Layout, Member, names};
pub use crate::source::lexer::{Item, Token, items};
use crate::source::{BuildOptions, Header};

/// `header` with further options for libclang, which are already split into words.
pub fn with_option_words(mut header: Header, words: Vec<String>) -> Header {
    header.options.append(BuildOptions::from_words(words));
    header
}

/// The names of the members that are not named like padding, all in one style.
pub fn data_member_names(layout: &Layout) -> Vec<String> {
    let members = layout.named_members();
    let data = members.iter().map(Member::label).filter(|name| !names::is_padding(name));
    data.map(names::of_member).collect()
}
