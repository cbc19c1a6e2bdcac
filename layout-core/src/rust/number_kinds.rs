//! Which numbers `#[cl(as = ..)]` may send as which. It keeps the bits, so `1_u32` as `f32` would
//! arrive as 1e-45.

use super::ClStruct;
use super::blueprint::{Blueprint, Form};
use crate::model::types::Scalar;

/// A type whose numbers are known. Those of other `Pod` types cannot be seen.
pub trait MadeOfNumbers {
    /// `None` if it has several kinds.
    const SCALAR: Option<Scalar>;
}

impl<T: ClStruct> MadeOfNumbers for T {
    const SCALAR: Option<Scalar> = T::BLUEPRINT.only_scalar();
}

#[doc(hidden)]
impl Blueprint {
    /// Whether a field that is made of `own` may be sent as this type.
    pub const fn keeps_kind_of(&self, own: Option<Scalar>) -> bool {
        let (Some(own), Some(sent)) = (own, self.only_scalar()) else { return true };

        if own.size() == sent.size() {
            return own.is_float() == sent.is_float() && own.is_signed() == sent.is_signed();
        }

        // Nobody expects a value to last when it is cut into bytes or smaller integers.
        let has_bytes = matches!(own, Scalar::UChar) || matches!(sent, Scalar::UChar);
        has_bytes || (!own.is_float() && !sent.is_float())
    }

    /// The scalar that all of its numbers are.
    const fn only_scalar(&self) -> Option<Scalar> {
        match &self.form {
            Form::Number(scalar, _) | Form::Complex(scalar) => Some(*scalar),
            Form::Enum(plan) => Some(plan.repr),
            Form::Array(element, _) => element.only_scalar(),
            Form::Record(_, plan) | Form::Wrapper { plan, .. } => {
                let mut found = None;
                let mut index = 0;
                while index < plan.fields.len() {
                    found = match (found, plan.fields[index].blueprint.only_scalar()) {
                        (None, Some(first)) => Some(first),
                        (Some(first), Some(next)) if first as u8 == next as u8 => Some(first),
                        _ => return None,
                    };
                    index += 1;
                }
                found
            }
            Form::Variants(..) | Form::Optional(_) | Form::Converted(_) => None,
        }
    }
}
