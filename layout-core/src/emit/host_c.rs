//! What a host header has beyond the declarations: its words, its preamble and its assertions.

use super::c::Dialect;
use crate::layout::Layout;
use crate::types::{Kind, Scalar, Type};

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

pub(super) fn assertions(ty: &Type, layout: &Layout) -> String {
    let name = Dialect::Host.type_name(ty);
    let mut text = format!("CL_LAYOUT_ASSERT(sizeof({name}) == {});\n", layout.size());
    if matches!(ty.kind(), Kind::Record(_)) {
        for member in layout.named_members() {
            text += &format!(
                "CL_LAYOUT_ASSERT(offsetof({name}, {}) == {});\n",
                Dialect::Host.member(member.label()),
                member.offset
            );
        }
    }
    text
}
