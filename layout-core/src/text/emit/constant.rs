//! Rust's constants as macros of OpenCL C.

use std::collections::HashMap;

use super::names::GlobalNames;
use crate::error::{Result, error};
use crate::model::types::c_name;

/// A number or `bool` for [`Options::constant`](super::Options::constant), or an array of 2, 3, 4, 8
/// or 16 numbers as a vector. It keeps its type, but a `usize` is an `int` where it fits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    text: String,
    /// `None` for a number.
    lanes: Option<usize>,
    /// Whether it is a `float`, to which a kernel's `double` literal would be rounded.
    is_float: bool,
}

impl Constant {
    fn new(text: String) -> Self {
        let text = if text.starts_with('-') { format!("({text})") } else { text };
        Self { text, lanes: None, is_float: false }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The constant that is written just as `text` is, if there is one.
    pub(super) fn read(text: &str) -> Option<Self> {
        let Some(vector) = text.strip_prefix("((") else { return Self::read_number(text) };

        let (_, lanes) = vector.strip_suffix("))")?.split_once(")(")?;
        let lanes = lanes.split(", ").map(Self::read_number).collect::<Option<Vec<_>>>()?;
        Some(Self { lanes: Some(lanes.len()), ..Self::new(text.to_owned()) })
    }

    fn read_number(text: &str) -> Option<Self> {
        let digits = text.trim_matches(['(', ')']).trim_end_matches(['u', 'l', 'f']);
        let candidates = [
            digits.parse::<i32>().ok().map(Self::from),
            digits.parse::<u32>().ok().map(Self::from),
            digits.parse::<i64>().ok().map(Self::from),
            digits.parse::<u64>().ok().map(Self::from),
            digits.parse::<f32>().ok().map(Self::from),
            digits.parse::<f64>().ok().map(Self::from),
            Some(i32::MIN.into()),
            Some(i64::MIN.into()),
        ];

        candidates.into_iter().flatten().find(|candidate| candidate.text == text)
    }

    /// An expression of OpenCL C that is true if the macro `name` has this value.
    pub(crate) fn is_value_of(&self, name: &str) -> String {
        let ours = &self.text;
        let theirs = if self.is_float { format!("(float)({name})") } else { format!("({name})") };
        // A NaN equals nothing, not even itself.
        let is_same = format!("({theirs} == {ours} || ({theirs} != {theirs} && {ours} != {ours}))");
        if self.lanes.is_some() { format!("all{is_same}") } else { is_same }
    }

    /// C reads a minus apart from its literal, so the least value needs a detour.
    fn integer(value: i128, least: i128, suffix: &str) -> Self {
        Self::new(if value == least && least < 0 {
            format!("{}{suffix} - 1", value + 1)
        } else {
            format!("{value}{suffix}")
        })
    }

    /// Rust prints the shortest text that reads back as the same value.
    fn float(text: String, suffix: &str) -> Self {
        let text = match text.as_str() {
            "NaN" => "NAN".to_owned(),
            "inf" | "-inf" => text.replace("inf", "INFINITY"),
            _ => text + suffix,
        };
        Self { is_float: suffix == "f", ..Self::new(text) }
    }
}

macro_rules! numbers {
    ($($rust:ty as $c_name:literal: $make:expr;)+) => {$(
        impl From<$rust> for Constant {
            fn from(value: $rust) -> Self {
                $make(value)
            }
        }

        impl<const LANES: usize> From<[$rust; LANES]> for Constant {
            fn from(lanes: [$rust; LANES]) -> Self {
                let lanes = lanes.map(|lane| Self::from(lane).text).join(", ");
                Self { lanes: Some(LANES), ..Self::new(format!("(({}{LANES})({lanes}))", $c_name)) }
            }
        }
    )+};
}

numbers! {
    i8 as "char": |value| Self::from(i32::from(value));
    u8 as "uchar": |value| Self::from(i32::from(value));
    i16 as "short": |value| Self::from(i32::from(value));
    u16 as "ushort": |value| Self::from(i32::from(value));
    i32 as "int": |value| Self::integer(i128::from(value), i32::MIN.into(), "");
    u32 as "uint": |value| Self::integer(i128::from(value), 0, "u");
    i64 as "long": |value| Self::integer(i128::from(value), i64::MIN.into(), "l");
    u64 as "ulong": |value| Self::integer(i128::from(value), 0, "ul");
    f32 as "float": |value| Self::float(format!("{value:?}"), "f");
    f64 as "double": |value| Self::float(format!("{value:?}"), "");
}

impl From<usize> for Constant {
    fn from(value: usize) -> Self {
        i32::try_from(value).map_or_else(|_| (value as u64).into(), Self::from)
    }
}

impl From<bool> for Constant {
    fn from(value: bool) -> Self {
        i32::from(value).into()
    }
}

pub(super) fn definitions(
    constants: &[(String, Constant)],
    declared: &GlobalNames,
) -> Result<String> {
    let declared = declared.all();
    let mut taken: HashMap<String, &str> =
        declared.iter().map(|name| (c_name::global(name), name.as_str())).collect();
    let mut text = String::new();
    for (name, value) in constants {
        if c_name::global(name) != *name {
            return Err(error!(
                Name,
                "`{}` cannot name a constant in OpenCL C",
                name.escape_debug()
            )
            .help("use letters, digits and `_`, and no built-in name"));
        }
        if let Some(lanes) = value.lanes.filter(|lanes| ![2, 3, 4, 8, 16].contains(lanes)) {
            return Err(error!(Type, "the constant `{name}` has {lanes} lanes")
                .help("use 2, 3, 4, 8 or 16, or pass a buffer"));
        }
        c_name::claim(&mut taken, name.clone(), name)?;
        text += &format!("#define {name} {}\n", value.text);
    }
    Ok(text)
}
