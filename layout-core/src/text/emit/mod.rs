//! Printing types as OpenCL C, CUDA, host C, Rust, Python and JSON.
//!
//! The text always has exactly the layout that the types mean. Nothing here needs a device, so a
//! `build.rs` can write a header:
//!
//! ```
//! use cl_layout::emit::{self, Padding};
//!
//! #[derive(cl_layout::ClStruct)]
//! struct Hit { distance: f32 }
//!
//! let header = emit::opencl(&[cl_layout::type_of::<Hit>()?], Padding::Minimal)?;
//! assert!(header.contains("float distance;"));
//! # Ok::<(), cl_layout::Error>(())
//! ```

mod arrangement;
mod c;
mod comment;
mod constant;
mod cuda;
mod cuda_numbers;
mod emitted_constants;
mod host_c;
mod json;
mod names;
mod options;
pub(crate) mod python;
mod rust;

use std::collections::HashSet;

pub(crate) use self::cuda::RTC_TEST;
pub(crate) use c::HALF_VECTOR_PREFIX;
pub use constant::Constant;
pub(crate) use emitted_constants::emitted_constants;
pub(crate) use json::FORMAT_VERSION;
pub(crate) use names::GlobalNames;
pub use options::{Options, Padding};
#[cfg(feature = "npy")]
pub(crate) use python::{dense_descr, tuple};

use crate::error::{Result, error};
use crate::model::layout::Rules;
use crate::model::types::{Kind, Type, c_name, reachable, roots};
use crate::rust::{ClStruct, type_of};

/// What errors call the text that we emit.
pub(crate) const GENERATED: &str = "the generated declaration";

/// The OpenCL C declaration of `T`, after those of its inner types.
///
/// ```
/// #[derive(cl_layout::ClStruct)]
/// struct Ray { #[cl(vector)] origin: [f32; 3], hits: [u32; 2] }
///
/// let text = cl_layout::declaration::<Ray>()?;
/// assert!(text.contains("typedef struct Ray {\n    float3 origin;\n    uint hits[2];\n} Ray;"));
/// # Ok::<(), cl_layout::Error>(())
/// ```
pub fn declaration<T: ClStruct>() -> Result<String> {
    opencl(&[declarable::<T>()?], Padding::Minimal)
}

/// The type of `T`, if it has a name to declare.
pub(crate) fn declarable<T: ClStruct>() -> Result<Type> {
    let ty = type_of::<T>()?;
    if ty.dimensions().0.name().is_none() {
        return Err(error!(Name, "`{ty}` has no name to declare")
            .help("wrap it in a `#[repr(transparent)]` struct with `#[cl(name = \"..\")]`, or use `Type::alias`"));
    }
    Ok(ty)
}

/// OpenCL C for `types`: each inner type once, before its user. Two such texts that share a type
/// can be included together.
pub fn opencl(types: &[Type], padding: Padding) -> Result<String> {
    opencl_with(types, &Options::default().padding(padding))
}

/// As [`opencl`], with more choices.
pub fn opencl_with(types: &[Type], options: &Options) -> Result<String> {
    let constants = constant::definitions(&options.constants, &GlobalNames::new(&declared(types)))?;
    Ok(c::header(types, c::Dialect::OpenCl, options)? + &constants)
}

/// CUDA for `types`, as [`opencl`] gives OpenCL C. It asserts the layout that CUDA's rules give them.
pub fn cuda(types: &[Type], padding: Padding) -> Result<String> {
    let declarations = c::header(types, c::Dialect::Cuda, &Options::default().padding(padding))?;
    Ok(cuda::wrap(types, &declarations))
}

/// A header for host C11 and C++11 with the same bytes, which it asserts. It uses GCC's attributes.
pub fn host_c(types: &[Type]) -> Result<String> {
    Ok(host_c::wrap(&c::header(
        types,
        c::Dialect::Host,
        &Options::default().padding(Padding::Explicit),
    )?))
}

/// Rust items that derive [`ClStruct`] and give the same OpenCL C.
pub fn rust(types: &[Type]) -> Result<String> {
    rust::items(&without_generated_parts(checked(types)?))
}

/// A numpy expression for the one outermost type, or a dict of them where there are several.
pub fn python(types: &[Type]) -> Result<String> {
    checked(types)?;
    python::expression(&roots(types))
}

/// As [`python`], but a type that is part of another gets an entry of its own too.
pub fn python_each(types: &[Type]) -> Result<String> {
    checked(types)?;
    let mut seen = HashSet::new();
    python::expression(&Vec::from_iter(types.iter().filter(|ty| seen.insert(*ty))))
}

/// The JSON format, which [`Description`](crate::describe::Description) reads back.
pub fn json(types: &[Type]) -> Result<String> {
    checked(types)?;
    Ok(json::document(&without_generated_parts(declared(types)), types))
}

/// The types that get a declaration of their own, each before its users. An anonymous member is
/// declared in its parent, and does not count.
pub(crate) fn declared(types: &[Type]) -> Vec<&Type> {
    let all = reachable(types);
    let mut named: HashSet<&Type> = types.iter().collect();
    for ty in &all {
        match ty.kind() {
            Kind::Array(inner, _) | Kind::Alias(_, inner) => named.extend([inner]),
            Kind::Record(record) => named.extend(
                record.fields.iter().filter(|field| field.name.is_some()).map(|field| &field.ty),
            ),
            Kind::Number(_) | Kind::Enum(_) => {}
        }
    }
    // Complex numbers of either byte order are one type in C.
    let mut complex = HashSet::new();
    let is_first = |ty: &&Type| ty.as_complex().is_none_or(|part| complex.insert(part.scalar()));
    all.into_iter()
        .filter(|ty| ty.name().is_some() && named.contains(ty))
        .filter(is_first)
        .collect()
}

/// The other languages have enums with data, and so need no tags or unions for them.
fn without_generated_parts(mut types: Vec<&Type>) -> Vec<&Type> {
    let parts: HashSet<&Type> = types.iter().flat_map(|ty| ty.generated_parts()).collect();
    types.retain(|ty| !parts.contains(ty));
    types
}

/// All that `types` are made of, once it is sure that they have layouts and distinct names.
fn checked(types: &[Type]) -> Result<Vec<&Type>> {
    let mut rules = Rules::default();
    types.iter().try_for_each(|ty| rules.layout(ty).map(drop))?;
    check_names(types)?;
    Ok(reachable(types))
}

/// Fails if two things that `types` declare would have one name in C.
pub(crate) fn check_names(types: &[Type]) -> Result<()> {
    GlobalNames::new(&declared(types)).check(c_name::global)
}

/// The name that OpenCL C knows `ty` by, without its array dimensions.
pub(crate) fn opencl_name(ty: &Type) -> String {
    c::Dialect::OpenCl.type_name(ty.dimensions().0)
}

/// The name that CUDA knows the named type `ty` by.
pub(crate) fn cuda_name(ty: &Type) -> String {
    c::Dialect::Cuda.type_name(ty)
}

/// `types`, with a typedef around each that has no name.
pub(crate) fn with_names(types: &[Type]) -> Result<Vec<Type>> {
    let named = |(index, ty): (usize, &Type)| {
        if ty.name().is_some() {
            Ok(ty.clone())
        } else {
            Type::alias(format!("cl_layout_type{index}"), ty.clone())
        }
    };
    types.iter().enumerate().map(named).collect()
}
