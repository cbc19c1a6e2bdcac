//! An attribute macro that changes an item after the derive has seen it.

use proc_macro::TokenStream;

/// Replaces the item by the attribute's own argument.
#[proc_macro_attribute]
pub fn becomes(replacement: TokenStream, _item: TokenStream) -> TokenStream {
    replacement
}
