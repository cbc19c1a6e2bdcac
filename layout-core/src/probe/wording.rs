//! What the queries of all targets agree on.

use super::question::{Detail, Question};
use crate::model::types::{Number, Scalar};

pub(crate) const PROBE_KERNEL: &str = "cl_layout_probe";
pub(crate) const PROBE_TABLE: &str = "cl_layout_table";

/// The low byte of an answer's last word says which number it is; these are the other bits.
pub(super) const IS_ENUM: u32 = 1 << 8;
pub(super) const IS_ELEMENT: u32 = 1 << 9;
pub(super) const IS_AS_FIRST_USE: u32 = 1 << 10;
pub(super) const IS_BFLOAT: u32 = 1 << 11;

/// How a target's language asks.
pub(super) struct Wording {
    pub prologue: fn(Detail) -> String,
    /// Gives the type of the question at an index a name, through which its parts are asked about.
    pub typedef: fn(&Question, usize) -> String,
    pub table_type: &'static str,
    /// The words of its answer.
    pub row: fn(&Question, usize, Detail) -> String,
    /// For a table of so many words.
    pub epilogue: fn(usize) -> String,
}

/// The numbers that an answer can name; its code is the position here, from 1.
pub(super) fn numbers() -> impl Iterator<Item = Number> {
    Number::all().chain([Scalar::Bool.into()])
}
