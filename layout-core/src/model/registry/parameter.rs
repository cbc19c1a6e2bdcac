//! Reading one C parameter declaration, such as `__global const float *restrict xs`.

use super::Registry;
use super::spelling::SPECIFIERS;
use crate::error::{Error, Result, error};
use crate::model::types::{Type, c_name};

/// Where in a device's memory something lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressSpace {
    /// `global`
    Global,
    /// `constant`
    Constant,
    /// `local`
    Local,
    /// `private`
    Private,
}

/// The qualifiers of a [`Parameter`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Qualifiers {
    /// The value, or what the pointer points to, is `const`.
    pub is_const: bool,
    /// The value, or what the pointer points to, is `volatile`.
    pub is_volatile: bool,
    /// The pointer is `restrict`.
    pub is_restrict: bool,
    /// The pointer itself is `const`.
    pub is_const_pointer: bool,
}

/// A parameter of a C function or kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// The parameter's name.
    pub name: String,
    /// The value's type with its array dimensions, or what the pointer points to; `None` for `void`.
    pub ty: Option<Type>,
    /// Whether it is declared with `*`.
    pub is_pointer: bool,
    /// The address space, if one is written.
    pub address_space: Option<AddressSpace>,
    /// `const` and the other qualifiers.
    pub qualifiers: Qualifiers,
}

impl Registry {
    /// Reads a declaration such as `unsigned long n`, `int m[3][4]` or `struct Body *b`, with
    /// this registry's names.
    pub fn parse_parameter(&self, declaration: &str) -> Result<Parameter> {
        self.parameter(declaration)
            .map_err(|error| error.within(format_args!("`{}`", declaration.trim())))
    }

    fn parameter(&self, declaration: &str) -> Result<Parameter> {
        let (head, dimensions) =
            declaration.split_at(declaration.find('[').unwrap_or(declaration.len()));
        let spaced = head.replace('*', " * ");
        let mut parameter = Parameter {
            name: String::new(),
            ty: None,
            is_pointer: false,
            address_space: None,
            qualifiers: Qualifiers::default(),
        };
        let mut words: Vec<&str> = spaced.split_whitespace().collect();
        let name = words.pop().filter(|word| is_name(word) && !words.is_empty());
        parameter.name = name
            .ok_or_else(|| {
                error!(Description, "a parameter ends in its name")
                    .help("write it as in `float *xs`")
            })?
            .to_owned();

        let mut type_words = Vec::new();
        for word in words {
            if !parameter.take_modifier(word)? {
                if parameter.is_pointer || !c_name::is_one_word(word) {
                    return Err(error!(Description, "`{word}` does not belong here")
                        .help("write it as in `float *xs`"));
                }
                type_words.push(word);
            }
        }
        let shape = parameter.take_dimensions(dimensions)?;
        let element = match type_words[..] {
            ["void"] if parameter.is_pointer && shape.is_empty() => return Ok(parameter),
            [] => {
                return Err(
                    error!(Description, "the type is missing").help("write it as in `float *xs`")
                );
            }
            [tag @ ("struct" | "union" | "enum"), name] => {
                self.get(&format!("{tag} {name}")).map_or_else(|| self.require(name), Ok)?
            }
            _ => self.require(&type_words.join(" "))?,
        };
        parameter.ty = Some(Type::array(element.clone(), &shape)?);
        Ok(parameter)
    }
}

impl Parameter {
    /// Takes `word` in if it is a qualifier, an address space or `*`.
    fn take_modifier(&mut self, word: &str) -> Result<bool> {
        let keyword =
            word.strip_prefix("__").map_or(word, |rest| rest.strip_suffix("__").unwrap_or(rest));
        let space = match keyword {
            "global" => AddressSpace::Global,
            "constant" => AddressSpace::Constant,
            "local" => AddressSpace::Local,
            "private" => AddressSpace::Private,
            "*" if self.is_pointer => return Err(pointers_in_memory()),
            _ => {
                match keyword {
                    "*" => self.is_pointer = true,
                    "const" if self.is_pointer => self.qualifiers.is_const_pointer = true,
                    "const" => self.qualifiers.is_const = true,
                    "volatile" => self.qualifiers.is_volatile |= !self.is_pointer,
                    "restrict" => self.qualifiers.is_restrict = true,
                    _ => return Ok(false),
                }
                return Ok(true);
            }
        };
        // After the `*`, `private` is where the pointer itself lives, which says nothing new.
        let is_the_pointers_own = self.is_pointer && space == AddressSpace::Private;
        if !is_the_pointers_own && self.address_space.replace(space).is_some() {
            return Err(error!(Description, "there are two address spaces").help("keep one"));
        }
        Ok(true)
    }

    /// Reads `[3][4]`. An empty first pair makes a pointer, as it does in C.
    fn take_dimensions(&mut self, mut text: &str) -> Result<Vec<usize>> {
        if self.is_pointer && !text.is_empty() {
            return Err(pointers_in_memory());
        }
        let mut shape = Vec::new();
        while !text.trim().is_empty() {
            let refusal = || {
                error!(Description, "`{}` is no array length", text.trim())
                    .help("write a number, as in `[3]`")
            };
            let (len, rest) = text
                .trim()
                .strip_prefix('[')
                .and_then(|inside| inside.split_once(']'))
                .ok_or_else(refusal)?;
            if len.trim().is_empty() && shape.is_empty() && !self.is_pointer {
                self.is_pointer = true;
            } else {
                shape.push(c_integer(len.trim()).ok_or_else(refusal)?);
            }
            text = rest;
        }
        Ok(shape)
    }
}

fn is_name(word: &str) -> bool {
    let keywords =
        ["const", "volatile", "restrict", "global", "constant", "local", "private", "void"];
    c_name::is_one_word(word)
        && !SPECIFIERS.contains(&word)
        && !keywords.contains(&word.strip_prefix("__").unwrap_or(word))
}

fn c_integer(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']).to_ascii_lowercase();
    match digits.strip_prefix("0x") {
        Some(hex) => usize::from_str_radix(hex, 16).ok(),
        None => usize::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn pointers_in_memory() -> Error {
    error!(Description, "a pointer to pointers cannot be sent to a device")
        .help("pass indices in their place")
}
