//! A query's text in OpenCL C.

use super::question::{About, Detail, Question};
use super::wording::{
    IS_AS_FIRST_USE, IS_ELEMENT, IS_ENUM, PROBE_KERNEL, PROBE_TABLE, Wording, numbers,
};
use crate::model::layout::Shape;
use crate::model::types::{Number, Scalar};

pub(super) const WORDING: Wording =
    Wording { prologue, typedef, table_type: "constant uint", row, epilogue };

fn prologue(detail: Detail) -> String {
    match detail {
        Detail::Kinds { doubles } => number_macro(doubles),
        Detail::Places => String::new(),
    }
}

fn epilogue(words: usize) -> String {
    format!(
        "__kernel void {PROBE_KERNEL}(__global unsigned int *cl_layout_out) {{\n    \
             unsigned int cl_layout_at = get_global_id(0);\n    \
             if (cl_layout_at < {words}) cl_layout_out[cl_layout_at] = {PROBE_TABLE}[cl_layout_at];\n\
         }}\n"
    )
}

fn typedef(question: &Question, index: usize) -> String {
    let spelling = question.spelling();
    let ty = match question.about {
        About::Type => format!("global {spelling}"),
        About::MemberOf(parent) => format!("__typeof__(((cl_layout_t{parent} *)0)->{spelling})"),
        About::ElementOf(parent) => format!("__typeof__((*(cl_layout_t{parent} *)0)[0])"),
        About::ClassOf(_) | About::Constant(_) => return String::new(),
    };
    format!("typedef {ty} cl_layout_t{index};\n")
}

fn row(question: &Question, index: usize, detail: Detail) -> String {
    let name = format!("cl_layout_t{index}");
    let spelling = question.spelling();
    let offset = match question.about {
        About::Constant(_) => {
            // Only an integer takes `|`.
            let value = format!("(({spelling}) | 0)");
            return format!("(uint){value}, (uint)((ulong){value} >> 32), {value} < 0, 0,\n");
        }
        About::ClassOf(parent) => {
            return class_row(&format!("cl_layout_t{parent}"), spelling);
        }
        About::MemberOf(parent) => format!("__builtin_offsetof(cl_layout_t{parent}, {spelling})"),
        // An empty macro would pass for `int` in the typedef, but not here.
        About::Type => format!("0 * sizeof({spelling})"),
        About::ElementOf(_) => "0".to_owned(),
    };
    if detail == Detail::Places {
        return format!("sizeof({name}), __alignof__({name}), {offset}, 0,\n");
    }
    if question.is_unsized {
        return format!("0, 1, {offset}, 0,\n");
    }
    let mut bits = number_code(question, &name);
    if let About::ElementOf(parent) = question.about {
        bits += &format!(
            " | {IS_ELEMENT} * {}",
            is_same(&format!("cl_layout_t{parent}"), &format!("{name}[]"))
        );
    }
    if let Some(first_use) = question.first_use {
        bits += &format!(
            " | {IS_AS_FIRST_USE} * {}",
            is_same(&format!("cl_layout_t{first_use}"), &name)
        );
    }
    format!(
        "sizeof({name}) > 0xffffffffu ? 0xffffffffu : sizeof({name}), __alignof__({name}), {offset}, {bits},\n"
    )
}

/// `atomics` names the numbers whose atomic types `ty` is compared with.
fn class_row(ty: &str, atomics: &str) -> String {
    let [signed, unsigned] = ["long long", "unsigned long long"].map(|other| is_same(ty, other));
    let mut code_of_atomic = "0".to_owned();
    for (code, number) in (1..).zip(numbers()) {
        if atomics.split(' ').any(|name| name == number.to_string()) {
            code_of_atomic += &format!(" | {code} * {}", is_same(ty, &format!("atomic_{number}")));
        }
    }
    format!("__builtin_classify_type(*({ty} *)0), {signed}, {unsigned}, {code_of_atomic},\n")
}

/// An expression for the code of the number that the type `name` is.
fn number_code(question: &Question, name: &str) -> String {
    let thorough = || format!("CL_LAYOUT_NUMBER({name})");
    match question.expected.as_ref().filter(|_| !question.is_thorough).map(|layout| layout.shape())
    {
        Some(Shape::Record(..) | Shape::Array(..)) => "0".to_owned(),
        Some(Shape::Number(expected)) => (1..)
            .zip(Number::all())
            .find(|(_, number)| number == expected)
            .map_or_else(thorough, |(code, number)| {
                format!("{code} * {}", is_same(name, &spelled(number)))
            }),
        _ => thorough(),
    }
}

fn is_same(a: &str, b: &str) -> String {
    format!("__builtin_types_compatible_p({a}, {b})")
}

/// Without an extension, vectors of `half` have no names, so the probe declares its own.
fn spelled(number: Number) -> String {
    let is_half_vector = number.scalar() == Scalar::Half && number.lanes() > 1;
    format!("{}{number}", if is_half_vector { "cl_layout_" } else { "" })
}

/// A sum over all numbers, since NVIDIA's `_Generic` matches nothing. An enum is compatible with
/// `uint` or `int`, and yet not with another enum.
fn number_macro(doubles: bool) -> String {
    let is = |name: &str| is_same("T", name);
    let mut typedefs = "enum cl_layout_uint { cl_layout_zero };\n\
        enum cl_layout_int { cl_layout_negative = -1 };\n"
        .to_owned();
    let [unsigned, signed] = ["uint", "int"]
        .map(|ty| format!("({} && !{})", is(ty), is(&format!("enum cl_layout_{ty}"))));
    let mut terms = format!("{IS_ENUM} * ({unsigned} || {signed})");
    for (code, number) in (1..).zip(numbers()) {
        let name = spelled(number);
        match (number.scalar(), number.lanes()) {
            (Scalar::Double, _) if !doubles => continue,
            (Scalar::Char, 1) => terms += &format!(" | {code} * {}", is("signed char")),
            (Scalar::Half, lanes @ 2..) => {
                typedefs +=
                    &format!("typedef half {name} __attribute__((ext_vector_type({lanes})));\n");
            }
            _ => {}
        }
        terms += &format!(" | {code} * {}", is(&name));
    }
    format!("{typedefs}#define CL_LAYOUT_NUMBER(T) ({terms})\n")
}
