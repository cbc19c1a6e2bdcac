//! A query's text in CUDA, where templates tell what a type is.

use std::sync::LazyLock;

use super::question::{About, Detail, Question};
use super::wording::{IS_AS_FIRST_USE, IS_BFLOAT, IS_ELEMENT, IS_ENUM, Wording, numbers};
use crate::model::types::{Number, Scalar};

pub(super) const WORDING: Wording = Wording {
    prologue: |_| PROLOGUE.clone(),
    typedef,
    table_type: "__device__ unsigned",
    row,
    epilogue: |_| String::new(),
};

static PROLOGUE: LazyLock<String> = LazyLock::new(|| {
    let known = known_numbers();
    // After `#define float double`, a member's `float` is still found to be a `double`.
    let words = known.iter().flat_map(|(_, name, _)| name.split(' '));
    let mut text: String = words.map(|word| format!("#undef {word}\n")).collect();
    text += include_str!("cuda_query.h");
    for (condition, name, code) in known {
        text += &format!(
            "#if {condition}\ntemplate <> struct cl_layout_number<{name}> : cl_layout_is<({code})> {{}};\n#endif\n"
        );
    }
    // The `complex` of CuPy, Thrust and libcu++ keeps its two parts to itself.
    for part in ["float", "double"] {
        let complex = format!("cl_layout_C<{part}>");
        text += &format!(
            "template <template <class> class cl_layout_C> struct cl_layout_number<{complex}, \
             decltype(void((typename {complex}::value_type)(({complex} *)0)->imag()))> \
             : cl_layout_is<(sizeof({complex}) == sizeof({part}2)) * cl_layout_number<{part}2>::cl_layout_value> {{}};\n"
        );
    }
    text
});

/// Each number that CUDA may have: the condition for that, its name, and an expression for its code.
fn known_numbers() -> Vec<(&'static str, String, String)> {
    use Scalar::{Bool, Char, Half, Int, Long, UInt, ULong, UShort};
    const ALWAYS: &str = "1";
    const FROM_13: &str = "__CUDACC_VER_MAJOR__ >= 13";
    let code = |scalar: Scalar, lanes: usize| {
        let is_it = |number: Number| number.scalar() == scalar && number.lanes() == lanes;
        numbers().position(is_it).map_or(0, |position| position as u32 + 1)
    };
    let mut known = Vec::new();
    for number in Number::all().filter(|number| number.scalar() != Half) {
        let own = code(number.scalar(), number.lanes()).to_string();
        if number.lanes() == 1 {
            known.push((ALWAYS, number.scalar().cuda_name().to_owned(), own));
        } else if let Some(name) = number.cuda_vector_name() {
            for ending in ["_16a", "_32a"].iter().filter(|_| number.is_renamed_in_cuda_13()) {
                known.push((FROM_13, format!("{name}{ending}"), own.clone()));
            }
            known.push((ALWAYS, name, own));
        }
    }
    for (scalar, stem, wide, narrow) in
        [("long", "long", Long, Int), ("unsigned long", "ulong", ULong, UInt)]
    {
        for lanes in 1..=4 {
            let name = if lanes == 1 { scalar.to_owned() } else { format!("{stem}{lanes}") };
            let either =
                format!("sizeof(long) == 8 ? {} : {}", code(wide, lanes), code(narrow, lanes));
            for ending in ["_16a", "_32a"].iter().filter(|_| lanes == 4) {
                known.push((FROM_13, format!("{name}{ending}"), either.clone()));
            }
            known.push((ALWAYS, name, either));
        }
    }
    let others = [
        (ALWAYS, "char", code(Char, 1)),
        (ALWAYS, "bool", code(Bool, 1)),
        (ALWAYS, "char16_t", code(UShort, 1)),
        (ALWAYS, "char32_t", code(UInt, 1)),
        (ALWAYS, "dim3", code(UInt, 3)),
        ("defined __CUDA_FP16_TYPES_EXIST__", "__half", code(Half, 1)),
        ("defined __CUDA_FP16_TYPES_EXIST__", "__half2", code(Half, 2)),
        ("defined __CUDA_BF16_TYPES_EXIST__", "__nv_bfloat16", code(UShort, 1) | IS_BFLOAT),
        ("defined __CUDA_BF16_TYPES_EXIST__", "__nv_bfloat162", code(UShort, 2) | IS_BFLOAT),
        ("defined CL_LAYOUT_HALF2", "cl_layout_half2", code(Half, 2)),
        ("defined CL_LAYOUT_LOOSE_HALF", "cl_layout_loose_half", code(Half, 1)),
    ];
    known.extend(
        others.map(|(condition, name, code)| (condition, name.to_owned(), code.to_string())),
    );
    known
}

fn typedef(question: &Question, index: usize) -> String {
    let spelling = question.spelling();
    let ty = match question.about {
        About::Type => format!("cl_layout_plain<{spelling} >"),
        About::MemberOf(parent) => {
            format!("cl_layout_plain<decltype(((cl_layout_t{parent} *)0)->{spelling})>")
        }
        About::ElementOf(parent) => format!("cl_layout_array<cl_layout_t{parent}>"),
        About::ClassOf(_) | About::Constant(_) => return String::new(),
    };
    format!("typedef {ty}::cl_layout_type cl_layout_t{index};\n")
}

fn row(question: &Question, index: usize, _: Detail) -> String {
    let name = format!("cl_layout_t{index}");
    let spelling = question.spelling();
    let offset = match question.about {
        About::Constant(_) => {
            // Only an integer takes `|`.
            let value = format!(
                "((cl_layout_stored<decltype({spelling})>::cl_layout_type)({spelling}) | 0)"
            );
            return format!(
                "(unsigned){value}, (unsigned)((unsigned long long){value} >> 32), {value} < 0, 0,\n"
            );
        }
        About::ClassOf(parent) => {
            return format!("cl_layout_class<cl_layout_t{parent}>::cl_layout_value, 0, 0, 0,\n");
        }
        About::MemberOf(parent) => {
            format!("(unsigned)CL_LAYOUT_OFFSET_IN(cl_layout_t{parent}) {spelling})")
        }
        About::Type | About::ElementOf(_) => "0".to_owned(),
    };
    if question.is_unsized {
        return format!("0, 1, {offset}, 0,\n");
    }
    let mut bits = format!(
        "cl_layout_number<cl_layout_stored<{name}>::cl_layout_type>::cl_layout_value | {IS_ENUM} * __is_enum({name})"
    );
    if let About::ElementOf(parent) = question.about {
        bits += &format!(" | {IS_ELEMENT} * cl_layout_array<cl_layout_t{parent}>::cl_layout_value");
    }
    if let Some(first_use) = question.first_use {
        bits += &format!(
            " | {IS_AS_FIRST_USE} * cl_layout_same<cl_layout_t{first_use}, {name}>::cl_layout_value"
        );
    }
    format!(
        "sizeof({name}) > 0xffffffffu ? 0xffffffffu : sizeof({name}), alignof({name}), {offset}, {bits},\n"
    )
}
