//! A kernel's parameters as the driver reports them, and whether an argument suits one.
//!
//! Drivers report a type by name alone. A built-in or declared name is known; for any other, the
//! probe asks the compiler what it stands for in the program's own source.

use std::fmt;
use std::sync::LazyLock;

use opencl3::kernel as query;

use super::argument::{Binding, BoundBuffer};
use super::built::{Built, Checked};
use super::own_types::without_tag;
use crate::check::is_same_type;
use crate::error::{Error, Result, error};
use crate::lock::lock;
use crate::model::arguments::Passing;
use crate::model::layout::{Layout, Shape};
use crate::model::registry::{AddressSpace, Registry};
use crate::model::types::{Kind, Number, Scalar, c_name};
use crate::opencl::driver::{self, number, text};
use crate::probe::{first_member, names_any_constant};
use crate::text::emit::HALF_VECTOR_PREFIX;
use crate::transfer::copy::same_places;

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
    /// If the kernel was built without argument info, a twin that has it is asked.
    pub fn all(kernel: &driver::Kernel, name: &str, program: &Built) -> Result<Vec<Self>> {
        let count = kernel.parameter_count()?;
        let of = |kernel| Vec::from_iter((0..count).map(|index| Self::query(kernel, index)));
        let own = of(kernel);
        let lacks_info = own.iter().any(|parameter| parameter.type_name.is_empty());
        let twin = lacks_info.then(|| program.with_argument_info()?.kernel(name).ok()).flatten();
        Ok(twin.as_ref().map_or(own, of))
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

    /// Whether an argument for it could be checked.
    pub fn can_be_checked(&self, program: &Built) -> bool {
        self.has_known_type(program)
            || (self.has_usable_name() && program.finds_type(&self.bare_type))
    }

    /// Whether the program's own source declares its type.
    pub fn has_own_type(&self, program: &Built) -> bool {
        !self.has_known_type(program) && self.has_usable_name()
    }

    fn has_known_type(&self, program: &Built) -> bool {
        let name = self.bare_type.as_str();
        name == "void"
            || matches!(self.passing(), Some(Passing::Image | Passing::Sampler))
            || BUILT_IN.get(name).is_some()
            || program.declared.contains_key(without_tag(name))
    }

    pub fn check(&self, binding: &Binding, program: &Built) -> Result<Checked> {
        self.check_space(binding)?;
        let device = &program.device;
        match binding {
            Binding::Value { layout, .. } => {
                if let Some((path, number)) = first_member(layout, Scalar::is_pointer_sized) {
                    let member = if path.is_empty() {
                        String::new()
                    } else {
                        format!(" (the member `{path}`)")
                    };
                    return Err(error!(
                        Argument,
                        "OpenCL forbids `{number}`{member} in an argument by value"
                    )
                    .help("pass it in a buffer, or use `ulong`"));
                }
                self.check_type(layout, program)
            }
            Binding::Local { layout, len }
                if *len == 0 || layout.size().saturating_mul(*len) > device.info().max_local =>
            {
                let room = device.info().max_local;
                Err(error!(
                    Argument,
                    "{len} of `{layout}` cannot be local memory, which has {room} bytes"
                )
                .help("ask for at least one, and no more than fit"))
            }
            Binding::Local { layout, .. } => self.check_pointee(layout, program),
            Binding::Null | Binding::Raw(_) | Binding::Foreign(..) => Ok(self.without_a_type()),
            Binding::Buffer(BoundBuffer {
                device: home, element, pointee, bytes_allowed, ..
            }) => {
                device.check_owns(home)?;
                let Some(pointee) = pointee else { return Ok(self.without_a_type()) };
                let (ty, measured) = (&element.codec.host.ty, element.layout());
                if home.build_options != device.build_options
                    && !same_places(measured, &device.measure_one(ty)?)
                {
                    return Err(error!(
                        Argument,
                        "`{ty}` has one layout under the program's build options, and another under the buffer's"
                    )
                    .help("make both from one `device.with_build_options(..)`"));
                }
                if *bytes_allowed && matches!(self.bare_type.as_str(), "char" | "uchar") {
                    Ok(Checked::Fully)
                } else {
                    self.check_pointee(pointee, program)
                }
            }
        }
    }

    /// For an argument that has no type to compare, by the user's choice.
    fn without_a_type(&self) -> Checked {
        if self.type_name.is_empty() { Checked::Partly } else { Checked::Fully }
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

    /// The layout of what it holds or points to, if that can be measured. `like` names members to look for.
    pub fn layout(&self, like: Option<&Layout>, program: &Built) -> Result<Option<Layout>> {
        let name = self.bare_type.as_str();
        match BUILT_IN.get(name).or(program.declared.get(without_tag(name))) {
            Some(ty) if matches!(ty.kind(), Kind::Number(number) if !number.scalar().is_pointer_sized()) => {
                Layout::predicted(ty).map(Some)
            }
            Some(ty) => program.device.measure_one(ty).map(Some),
            None if name != "void" && self.has_usable_name() => program.own_layout(name, like),
            None => Ok(None),
        }
    }

    /// Whether the probe can write its type's name.
    fn has_usable_name(&self) -> bool {
        !self.bare_type.is_empty() && self.bare_type.split(' ').all(c_name::is_one_word)
    }

    fn check_space(&self, binding: &Binding) -> Result<()> {
        let misfit =
            binding.given().zip(self.passing()).filter(|(given, passing)| !passing.takes(*given));
        let Some((given, passing)) = misfit else { return Ok(()) };
        let is_foreign = matches!(binding, Binding::Foreign(..));
        Err(error!(Argument, "{given} was given").help(match passing {
            Passing::Value => "pass a value",
            Passing::Buffer if is_foreign => "pass an array on the device, a buffer or `None`",
            Passing::Local if is_foreign => "pass `LocalMemory(bytes)`",
            Passing::Image if is_foreign => "pass an image",
            Passing::Sampler if is_foreign => "pass a sampler",
            Passing::Buffer => "pass `&buffer`",
            Passing::Local => "pass `Local::<T>::new(len)`",
            Passing::Image | Passing::Sampler => "pass an image or sampler as `Raw::handle(..)`",
        }))
    }

    /// A pointer to an array's element may take the array, as in C.
    fn check_pointee(&self, layout: &Layout, program: &Built) -> Result<Checked> {
        self.check_type(layout, program).or_else(|error| match layout.shape() {
            Shape::Array(element, _) => self.check_pointee(element, program).or(Err(error)),
            _ => Err(error),
        })
    }

    fn check_type(&self, layout: &Layout, program: &Built) -> Result<Checked> {
        let name = self.bare_type.as_str();
        if name == "void" {
            return Ok(Checked::Fully);
        }
        if !self.has_usable_name() {
            return Ok(Checked::Partly);
        }
        if let Some(built_in) = BUILT_IN.get(name) {
            let is_half_as_bits = name == "ushort"
                && layout.number().map(Number::scalar) == Some(Scalar::Half)
                && layout.size() == 2;
            if !is_half_as_bits && !is_same_type(layout, &Layout::predicted(built_in)?) {
                return Err(self.mismatch(layout));
            }
            if !source_names_constants_of(layout, program) {
                return Ok(Checked::Fully);
            }
        }
        let mut verdicts = lock(&program.verdicts);
        // Layouts of one number are alike, so they share a verdict.
        let key = match layout.shape() {
            Shape::Number(number) => (format!("{name} {number}"), 0),
            _ => (name.to_owned(), layout.identity()),
        };
        if let Some((_, verdict)) = verdicts.get(&key) {
            return verdict.clone();
        }
        let verdict = self.check_named(layout, program);
        if !verdict.as_ref().is_err_and(Error::is_failed_command) {
            verdicts.insert(key, (layout.clone(), verdict.clone()));
        }
        verdict
    }

    fn check_named(&self, layout: &Layout, program: &Built) -> Result<Checked> {
        let name = self.bare_type.as_str();
        if let Some(ty) = program.declared.get(without_tag(name)) {
            let declared = program.device.measure_one(ty)?;
            // Types of one shape and different names stay different, but an enum is an integer.
            let is_same = matches!(layout.shape(), Shape::Number(_))
                || layout.to_string() == declared.to_string();
            return if is_same && is_same_type(layout, &declared) {
                Ok(Checked::Fully)
            } else {
                Err(self.mismatch(layout))
            };
        }
        program.check_own_type(name, layout)
    }

    fn mismatch(&self, given: &Layout) -> Error {
        let is_pointer = self.type_name.ends_with('*');
        let what = if is_pointer { "memory of " } else { "" };
        let wants_vector = BUILT_IN
            .get(self.bare_type.as_str())
            .is_some_and(|ty| matches!(ty.kind(), Kind::Number(number) if number.lanes() > 1));
        let remedy = match given.shape() {
            Shape::Array(..) if wants_vector => {
                "an array is no vector: use `Float3` or another vector type"
            }
            _ if is_pointer => {
                "pass the type that the kernel takes; to reinterpret a buffer, pass `Unchecked(&buffer)`"
            }
            Shape::Number(_) => {
                "pass the type that the kernel takes; a Rust literal is `i32` or `f64` unless it has a suffix"
            }
            _ => "pass the type that the kernel takes",
        };
        error!(Argument, "{what}`{given}` was given for `{}`", self.bare_type.as_str()).help(remedy)
    }
}

/// Whether `layout` is an enum that the kernel may take as an integer, with constants of its own.
fn source_names_constants_of(layout: &Layout, program: &Built) -> bool {
    let Shape::Enum(_, definition) = layout.shape() else { return false };
    !program.declared.contains_key(&c_name::global(&definition.name))
        && names_any_constant(definition, program.text.outline())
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
