//! Types from text and as text: descriptions, declarations and drawings.

pub mod describe;
pub mod draw;
pub mod emit;
pub(crate) mod words;
