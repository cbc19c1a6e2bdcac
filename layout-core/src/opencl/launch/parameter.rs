//! A kernel's parameters, as the driver reports them or else as the source shows them.
//!
//! Drivers report a type by name alone. A built-in or declared name is known; for any other, the
//! probe asks the compiler what it stands for in the program's own source.

use std::fmt;
use std::sync::LazyLock;

use opencl3::kernel as query;

use super::built::Built;
use crate::error::Result;
use crate::model::arguments::Passing;
use crate::model::registry::{AddressSpace, Registry};
use crate::model::types::c_name::without_tag;
use crate::model::types::{Kind, Number, Type, c_name};
use crate::opencl::driver::{self, number, text};
use crate::source::Outline;
use crate::text::emit::HALF_VECTOR_PREFIX;

static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::opencl);

pub(super) struct KernelParameter {
    pub name: String,
    /// Empty where the driver does not say.
    pub type_name: String,
    /// The name of what it holds or points to, without array lengths.
    pub bare_type: String,
    space: Option<AddressSpace>,
    /// Whether the kernel promises not to write through it.
    pub is_read_only: bool,
}

impl KernelParameter {
    pub fn all(kernel: &driver::Kernel, name: &str, program: &Built) -> Result<Vec<Self>> {
        let count = kernel.parameter_count()?;
        let of = |kernel: &driver::Kernel| {
            Vec::from_iter((0..count).map(|index| Self::query(kernel, index)))
        };
        let are_known = |parameters: &Vec<Self>| {
            parameters.len() == count
                && parameters.iter().all(|parameter| !parameter.type_name.is_empty())
        };

        let own = of(kernel);
        if are_known(&own) {
            return Ok(own);
        }
        let rebuilt = program.with_argument_info().and_then(|rebuilt| rebuilt.kernel(name).ok());
        if let Some(parameters) = rebuilt.as_ref().map(of).filter(are_known) {
            return Ok(parameters);
        }

        let outline = program.text.outline();
        let signature = outline.signature(name).into_iter().flatten();
        let in_source: Option<Vec<Self>> =
            signature.map(|words| Self::parse(words, outline)).collect();
        Ok(in_source.filter(are_known).unwrap_or(own))
    }

    /// `None` unless `words` are a plain declaration.
    fn parse(words: &[String], outline: &Outline) -> Option<Self> {
        let declarator_end = words.iter().position(|word| word == "[").unwrap_or(words.len());
        let (name, before) = words[..declarator_end].split_last()?;
        let star = before.iter().position(|word| word == "*");
        let is_pointer = star.is_some() || declarator_end < words.len();

        let mut space = None;
        let mut is_const = false;
        let mut type_words = Vec::new();
        for word in &before[..star.unwrap_or(before.len())] {
            match word.strip_prefix("__").unwrap_or(word) {
                "global" => space = Some(AddressSpace::Global),
                "constant" => space = Some(AddressSpace::Constant),
                "local" => space = Some(AddressSpace::Local),
                "const" => is_const = true,
                "private" | "volatile" | "read_only" | "write_only" | "read_write" => {}
                _ => type_words.push(word.as_str()),
            }
        }

        let written = type_words.join(" ");
        let bare_type = match BUILT_IN.get(&written) {
            Some(built_in) => built_in.to_string(),
            None if matches!(type_words[..], [_] | ["struct" | "union" | "enum", _]) => written,
            None => return None,
        };
        // A typedef may be that of a pointer, with an address space of its own.
        let is_plain = is_pointer == space.is_some() && !outline.is_pointer_typedef(&bare_type);
        is_plain.then(|| Self {
            name: name.clone(),
            type_name: format!("{bare_type}{}", if is_pointer { "*" } else { "" }),
            bare_type,
            is_read_only: (is_pointer && is_const) || space == Some(AddressSpace::Constant),
            space: space.or(Some(AddressSpace::Private)),
        })
    }

    fn query(kernel: &driver::Kernel, index: usize) -> Self {
        let info = |name| kernel.parameter_info(index, name).unwrap_or_default();
        let space = match number(&info(query::CL_KERNEL_ARG_ADDRESS_QUALIFIER)) as u32 {
            query::CL_KERNEL_ARG_ADDRESS_GLOBAL => Some(AddressSpace::Global),
            query::CL_KERNEL_ARG_ADDRESS_CONSTANT => Some(AddressSpace::Constant),
            query::CL_KERNEL_ARG_ADDRESS_LOCAL => Some(AddressSpace::Local),
            query::CL_KERNEL_ARG_ADDRESS_PRIVATE => Some(AddressSpace::Private),
            _ => None,
        };
        let qualifiers = number(&info(query::CL_KERNEL_ARG_TYPE_QUALIFIER));
        let is_const = qualifiers as u32 & query::CL_KERNEL_ARG_TYPE_CONST != 0;
        let type_name = text(&info(query::CL_KERNEL_ARG_TYPE_NAME));
        Self {
            name: text(&info(query::CL_KERNEL_ARG_NAME)),
            bare_type: bare_type(&type_name),
            type_name,
            is_read_only: is_const || space == Some(AddressSpace::Constant),
            space,
        }
    }

    /// Whether the program's own source declares its type.
    pub fn has_own_type(&self, program: &Built) -> bool {
        let is_opaque =
            self.is_void() || matches!(self.passing(), Some(Passing::Image | Passing::Sampler));
        self.has_usable_name() && !is_opaque && self.known_type(program).is_none()
    }

    /// What it holds or points to, if that is OpenCL's own type or one that we have declared.
    pub fn known_type<'a>(&self, program: &'a Built) -> Option<&'a Type> {
        BUILT_IN.get(&self.bare_type).or(program.declared.get(without_tag(&self.bare_type)))
    }

    pub fn is_built_in(&self) -> bool {
        BUILT_IN.get(&self.bare_type).is_some()
    }

    pub fn is_number(&self, number: Number) -> bool {
        BUILT_IN
            .get(&self.bare_type)
            .is_some_and(|ty| matches!(ty.kind(), Kind::Number(own) if *own == number))
    }

    pub fn is_void(&self) -> bool {
        self.bare_type == "void"
    }

    pub fn is_pointer(&self) -> bool {
        self.space != Some(AddressSpace::Private)
    }

    /// `None` where the driver does not say.
    pub fn passing(&self) -> Option<Passing> {
        Some(match self.space? {
            _ if self.type_name == "sampler_t" => Passing::Sampler,
            _ if self.type_name.starts_with("image") && self.type_name.ends_with("_t") => {
                Passing::Image
            }
            AddressSpace::Private => Passing::Value,
            AddressSpace::Local => Passing::Local,
            AddressSpace::Global | AddressSpace::Constant => Passing::Buffer,
        })
    }

    pub fn is_constant(&self) -> bool {
        self.space == Some(AddressSpace::Constant)
    }

    /// Whether the probe can write its type's name.
    pub fn has_usable_name(&self) -> bool {
        !self.bare_type.is_empty() && self.bare_type.split(' ').all(c_name::is_one_word)
    }
}

/// Drivers write `global const int m[][2]` as `const __global int[2]*`, or with `(*)`.
fn bare_type(type_name: &str) -> String {
    const QUALIFIERS: [&str; 6] = ["const", "volatile", "restrict", "global", "constant", "local"];
    let declarator = ["*", "[", "(*"].iter().filter_map(|mark| type_name.find(mark)).min();
    let words = type_name[..declarator.unwrap_or(type_name.len())].split_whitespace();
    let words = words.filter(|word| !QUALIFIERS.contains(&word.trim_start_matches('_')));
    let name = Vec::from_iter(words).join(" ");
    name.strip_prefix(HALF_VECTOR_PREFIX).unwrap_or(&name).to_owned()
}

impl fmt::Display for KernelParameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = match self.space {
            Some(AddressSpace::Global) => "global ",
            Some(AddressSpace::Constant) => "constant ",
            Some(AddressSpace::Local) => "local ",
            _ => "",
        };
        write!(f, "{space}{} {}", self.type_name, self.name)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bare_type_has_no_qualifier_pointer_or_array() {
        for (reported, bare) in [
            ("struct Light*", "struct Light"),
            ("const __global float4[3][2]*", "float4"),
            ("__global unsigned int (*)[2]", "unsigned int"),
            ("cl_layout_vector_half4*", "half4"),
        ] {
            assert_eq!(super::bare_type(reported), bare);
        }
    }
}
