//! What a host header has beyond the declarations: its words and its preamble.

use crate::model::types::Scalar;

const PREAMBLE: &str = r#"#include <stddef.h>
#include <stdint.h>

#ifndef CL_LAYOUT_ASSERT
#ifdef __cplusplus
#define CL_LAYOUT_ASSERT(claim) static_assert(claim, #claim)
#else
#define CL_LAYOUT_ASSERT(claim) _Static_assert(claim, #claim)
#endif
#endif

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif
"#;

pub(super) fn wrap(declarations: &str) -> String {
    format!("{PREAMBLE}\n{declarations}\n#pragma GCC diagnostic pop\n")
}

/// A `half` is stored as its bits, and `size_t` has its predicted width.
pub(super) fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Float | Scalar::Double => scalar.name().to_owned(),
        _ => format!("{}int{}_t", if scalar.is_signed() { "" } else { "u" }, 8 * scalar.size()),
    }
}
