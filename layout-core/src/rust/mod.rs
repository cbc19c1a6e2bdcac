//! Rust types that can be sent to a device, and where rustc puts their bytes.

pub(crate) mod blueprint;
pub(crate) mod enrolment;
pub(crate) mod fields;
#[cfg(feature = "glam")]
mod glam;
mod impls;
mod number_kinds;
#[cfg(feature = "ocl")]
mod ocl;
pub(crate) mod own_bytes;
mod packer;
pub(crate) mod packing;
pub(crate) mod plans;
mod registry;
mod resolve;
mod stack;
mod tuples;
pub(crate) mod variants;
pub(crate) mod vectors;

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

pub use impls::{IntptrT, PtrdiffT, SizeT, UintptrT};
pub(crate) use packer::{Packer, Places};
pub(crate) use resolve::misplaced_in_union;
pub(crate) use stack::{STACK_FOR_USER_CODE, with_stack_for};

use crate::error::{Result, error};
use crate::model::layout::{Language, Layout, Origin};
use crate::model::types::{Scalar, Type};
use blueprint::Blueprint;
pub(crate) use enrolment::Enrolment;

/// A Rust type that a kernel can have too. Derive it.
///
/// # Safety
///
/// [`BLUEPRINT`](Self::BLUEPRINT) must be true of `Self`: each part that it lists lies at the
/// stated offset with the stated type and without interior mutability, every other byte is
/// padding, and any valid values of the parts make a valid `Self`. An implementation by hand
/// borrows the blueprint of a type with the same bytes:
///
/// ```
/// #[repr(C)]
/// struct Rgb { r: f32, g: f32, b: f32 }
///
/// // SAFETY: three `f32` in a `repr(C)` struct lie as they do in an array.
/// unsafe impl cl_layout::ClStruct for Rgb {
///     const BLUEPRINT: &'static cl_layout::Blueprint = <[f32; 3]>::BLUEPRINT;
/// }
/// assert_eq!(cl_layout::type_of::<Rgb>()?.to_string(), "float[3]");
/// # Ok::<(), cl_layout::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to an OpenCL device",
    label = "no OpenCL type has these bytes",
    note = "use a number of fixed width, `[u8; N]` for text, an index for a pointer, or a type that derives `ClStruct`",
    note = "`#[cl(into = u32)]` converts a field such as a `char`, `#[cl(skip)]` keeps it on the host, and `#[cl(as = ..)]` sends a maths library's type"
)]
pub unsafe trait ClStruct: Sized + 'static {
    /// The type and its host layout, as a constant.
    const BLUEPRINT: &'static Blueprint;
}

/// The type that `T` is on a device.
pub fn type_of<T: ClStruct>() -> Result<Type> {
    Ok(HostType::of::<T>()?.ty)
}

impl Layout {
    /// The layout that rustc gave `T`.
    ///
    /// # Errors
    ///
    /// If `T` holds an enum with data or without a `repr`, an `Option`, or a converted field.
    pub fn of<T: ClStruct>() -> Result<Self> {
        let host = HostType::of::<T>()?;
        written_in_rust(T::BLUEPRINT, &host.layout)
    }

    /// The layouts that rustc gave every derived struct and union that is not generic, from one
    /// crate or module such as `"my_crate::gpu"`. Finding no type is an error.
    pub fn enrolled_in(module: &str) -> Result<Vec<Self>> {
        let mut layouts = Vec::new();
        for entry in Enrolment::within(module)? {
            let (_, layout) = resolve::resolve(entry.blueprint)?;
            if !layout.members().is_empty() {
                layouts.push(written_in_rust(entry.blueprint, &layout)?);
            }
        }
        layouts.sort_by_cached_key(Self::to_string);
        Ok(layouts)
    }
}

fn written_in_rust(blueprint: &Blueprint, layout: &Layout) -> Result<Layout> {
    if blueprint.contents.needs_packing {
        return Err(error!(
            Type,
            "`{layout}` holds an enum, an `Option` or a converted field whose bytes are not the device's, \
             so it cannot be uploaded as it is"
        )
        .help("send it through a `Buffer` or `Converter`, and check it by names with `verify_header`"));
    }
    Ok(layout.with_origin(Origin { language: Language::Rust, ..Origin::default() }))
}

/// A type, with the layout that its values have in host memory.
#[derive(Clone, Debug)]
pub(crate) struct HostType {
    pub ty: Type,
    /// With a packer, that of the packed bytes.
    pub layout: Layout,
    pub backing: Backing,
    /// The bytes of one value in host memory.
    pub size: usize,
    pub packer: Option<Packer>,
}

/// What the host memory is, which decides what a copy may do to the bytes between members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Backing {
    /// Rust values: valid, with padding that may be uninitialised.
    Values,
    /// Rust values with skipped fields, which a copy must neither read nor write.
    ValuesWithSkips,
    /// A user's bytes: all initialised, none known to be valid.
    Bytes,
    /// The same, with a user's other data between the members, which a download must not write.
    #[cfg_attr(not(feature = "ndarray"), expect(dead_code))]
    BytesInUse,
    /// The same as `Bytes`, with padding that means nothing on either side, and may cross as it is.
    BytesWithPadding,
}

impl HostType {
    pub fn of<T: ClStruct>() -> Result<Self> {
        static KNOWN: LazyLock<Mutex<HashMap<TypeId, HostType>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(host) = known.get(&TypeId::of::<T>()) {
            return Ok(host.clone());
        }
        let (ty, layout) = resolve::resolve(T::BLUEPRINT)?;
        let contents = T::BLUEPRINT.contents;
        if T::BLUEPRINT.size != size_of::<T>() {
            return Err(error!(
                Type,
                "the blueprint of `{}` is not of its size",
                std::any::type_name::<T>()
            ));
        }
        let backing = if contents.skips && !contents.needs_packing {
            Backing::ValuesWithSkips
        } else {
            Backing::Values
        };
        let packer = contents.needs_packing.then(Packer::of::<T>);
        let host = Self { size: size_of::<T>(), packer, ..Self::plain(ty, layout, backing) };
        Ok(known.entry(TypeId::of::<T>()).or_insert(host).clone())
    }

    /// For memory that has `layout`.
    pub fn plain(ty: Type, layout: Layout, backing: Backing) -> Self {
        Self { ty, size: layout.size(), layout, backing, packer: None }
    }

    #[cfg(all(any(feature = "opencl", feature = "cuda"), feature = "ndarray"))]
    pub fn has_gaps(&self) -> bool {
        self.layout.data_size() < self.layout.size()
    }

    /// Records of `size` bytes that mean nothing to a copy.
    pub fn bytes(size: usize) -> Result<Self> {
        Self::described(&Type::array(Scalar::UChar.into(), &[size])?)
    }

    /// Bytes in the layout that `ty` states.
    pub fn described(ty: &Type) -> Result<Self> {
        Ok(Self::plain(ty.clone(), Layout::predicted(ty)?, Backing::Bytes))
    }
}
