//! How our CUDA text spells a number.

use crate::model::types::{Number, Scalar};

/// For a vector that [`is_array`], the name of its lanes.
pub(super) fn number_name(number: Number) -> String {
    match number.cuda_vector_name() {
        Some(name) if number.is_renamed_in_cuda_13() => format!("cl_layout_{name}"),
        Some(name) => name,
        None if is_half2(number) => "cl_layout_half2".to_owned(),
        None => number.scalar().cuda_name().to_owned(),
    }
}

pub(super) fn is_array(number: Number) -> bool {
    number.lanes() > 1 && number.cuda_vector_name().is_none() && !is_half2(number)
}

pub(super) fn is_half2(number: Number) -> bool {
    number.scalar() == Scalar::Half && number.lanes() == 2
}
