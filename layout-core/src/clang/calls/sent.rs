//! What one call hands to the driver, from its expressions.

use clang::{Entity, EntityKind, Type, TypeKind};

use super::syntax::{
    binding_class, constant, is_cast, is_handle_of, is_kind, operands, points_to, without_casts,
    without_parentheses,
};
use crate::clang::cuda;
use crate::clang::declarations::qualified_name;
use crate::clang::layouts::Converter;
use crate::model::arguments::{Given, Passing};
use crate::model::call::{InLaunch, RestOfArray, Sent, Source};

impl Sent {
    /// As `clSetKernelArgSVMPointer` sends it.
    pub(super) fn shared_memory(converter: &Converter, pointer: Entity) -> Self {
        let ty = without_casts(pointer).get_type();
        let is_raw = |ty| is_handle_of(ty, "_cl_mem") || is_handle_of(ty, "_cl_sampler");
        let is_wrapper =
            |ty| is_raw(ty) || binding_class(ty).and_then(|it| handle_in(&it)).is_some();
        let is_handle =
            ty.is_some_and(|ty| is_raw(ty) || ty.get_pointee_type().is_some_and(is_wrapper));
        let source = if is_handle { Source::HandleAsSharedMemory } else { Source::SharedMemory };
        Self::new(converter, Some(converter.pointer_size()), source)
    }

    fn new(converter: &Converter, size: Option<usize>, source: Source) -> Self {
        Self {
            size,
            source,
            may_be_null: false,
            handle_size: converter.pointer_size(),
            rest_of_array: None,
            image_type: None,
            in_launch: None,
        }
    }

    /// As one of `count` items of a CUDA launch's array sends it.
    pub(super) fn in_launch<'a>(
        converter: &mut Converter<'a>,
        pointer: Entity<'a>,
        count: usize,
    ) -> Option<Self> {
        let inner = without_casts(pointer);
        let object = inner.get_child(0).filter(|object| {
            inner.get_kind() == EntityKind::UnaryOperator && points_to(inner, *object)
        });
        let ty = object.map_or(inner.get_type()?.get_pointee_type(), |object| object.get_type());

        // As in `&reinterpret_cast<double &>(x)`, whose type is not that of the bytes.
        let operand = inner.get_child(0).filter(|_| inner.get_kind() == EntityKind::UnaryOperator);
        let is_recast = operand.is_some_and(|it| is_cast(without_parentheses(it).get_kind()));

        let source = match ty.and_then(|ty| Some((ty, cuda::handle_in(ty)?))) {
            _ if is_recast => Source::Unknown,
            Some((_, Passing::Image)) => Source::Texture,
            Some((ty, _)) => {
                match (converter.element_of(ty), ty.get_canonical_type().get_pointee_type()) {
                    // Such as a stream's handle, or a struct that is only declared.
                    (None, Some(pointee)) if pointee.get_kind() != TypeKind::Void => {
                        Source::Unknown
                    }
                    (element, _) => Source::DevicePointer(element),
                }
            }
            None => pointee(converter, pointer)?,
        };
        let name = object.and_then(|object| name_of_whole(without_parentheses(object)));
        Some(Self {
            in_launch: Some(InLaunch { count, name }),
            rest_of_array: rest_of_array(pointer),
            ..Self::new(converter, None, source)
        })
    }

    /// `size` is the value of `size_expression`. `None` if a type has errors.
    pub(super) fn through_pointer<'a>(
        converter: &mut Converter<'a>,
        size: Option<i64>,
        size_expression: Entity<'a>,
        pointer: Entity<'a>,
    ) -> Option<Self> {
        let size = size.and_then(|size| usize::try_from(size).ok());
        let source = match pointee(converter, pointer)? {
            Source::Null
                if size.is_none() && counts_elements(size_expression, converter.pointer_size()) =>
            {
                Source::Handle(Given::Local)
            }
            source => source,
        };
        let (may_be_null, rest_of_array) = (may_be_null(pointer), rest_of_array(pointer));
        Some(Self { may_be_null, rest_of_array, ..Self::new(converter, size, source) })
    }

    /// As opencl.hpp sends it.
    pub(super) fn of_value<'a>(converter: &mut Converter<'a>, value: Entity<'a>) -> Option<Self> {
        let ty = value.get_type()?;
        let handle_size = converter.pointer_size();
        let (size, source) = match object(converter, ty, None)? {
            _ if binding_class(ty).as_deref() == Some("cl::LocalSpaceArg") => {
                (local_size(value), Source::Handle(Given::Local))
            }
            _ if is_kind(Some(ty), &[TypeKind::Nullptr]) => {
                (Some(handle_size), Source::Handle(Given::Null))
            }
            // `NULL` is an integer, whose zero bytes suit a buffer and a number alike.
            _ if without_casts(value).get_kind() == EntityKind::GNUNullExpr => {
                (ty.get_sizeof().ok(), Source::Unknown)
            }
            handle @ Source::Handle(_) => (Some(handle_size), handle),
            // Overloads send pointers and containers as shared virtual memory.
            source @ (Source::Unknown | Source::Pointer) => (None, source),
            Source::Data { .. } if is_std_vector(ty) => (None, Source::Unknown),
            data => (ty.get_sizeof().ok(), data),
        };
        let image_type = binding_class(ty).and_then(|class| image_type(&class));
        Some(Self { image_type, ..Self::new(converter, size, source) })
    }
}

/// `None` for an element, after which more of its type may follow.
fn name_of_whole(object: Entity) -> Option<String> {
    let is_whole = matches!(object.get_kind(), EntityKind::DeclRefExpr | EntityKind::MemberRefExpr);
    if is_whole { object.get_name() } else { None }
}

fn image_type(class: &str) -> Option<&'static str> {
    match class {
        "cl::Image1D" => Some("image1d_t"),
        "cl::Image1DArray" => Some("image1d_array_t"),
        "cl::Image1DBuffer" => Some("image1d_buffer_t"),
        "cl::Image2D" | "cl::Image2DGL" | "cl::BufferRenderGL" => Some("image2d_t"),
        "cl::Image2DArray" => Some("image2d_array_t"),
        "cl::Image3D" | "cl::Image3DGL" => Some("image3d_t"),
        _ => None,
    }
}

/// The constant in `cl::Local(64)`.
fn local_size(value: Entity) -> Option<usize> {
    let mut call = without_casts(value);
    // Before C++17, the result is copied.
    if let [copied] = operands(call)[..] {
        call = without_casts(copied);
    }
    let [bytes] = call.get_arguments()?[..] else { return None };
    if qualified_name(call.get_reference()?) != "cl::Local" {
        return None;
    }
    usize::try_from(constant(bytes)?).ok()
}

/// For `&array[2]`. A row of a larger array is left out, as the next row follows it.
fn rest_of_array(pointer: Entity) -> Option<RestOfArray> {
    let pointer = without_casts(pointer);
    let element = without_parentheses(pointer.get_child(0)?);
    if pointer.get_kind() != EntityKind::UnaryOperator
        || element.get_kind() != EntityKind::ArraySubscriptExpr
        || !points_to(pointer, element)
    {
        return None;
    }
    let [array, index] = operands(element)[..] else { return None };
    let array = without_casts(array);
    let ty = array.get_type()?.get_canonical_type();
    let is_whole = match (array.get_kind(), array.get_reference()?.get_kind()) {
        (EntityKind::DeclRefExpr, EntityKind::VarDecl) => true,
        // A member of one element may stand for as many as were allocated.
        (EntityKind::MemberRefExpr, _) => ty.get_size()? > 1,
        _ => false,
    };
    if !is_whole || ty.get_kind() != TypeKind::ConstantArray {
        return None;
    }
    let index = usize::try_from(constant(index)?).ok()?;
    let bytes = ty.get_size()?.saturating_sub(index) * ty.get_element_type()?.get_sizeof().ok()?;
    Some(RestOfArray { start: format!("{}[{index}]", array.get_name()?), bytes })
}

/// Whether `size` is like `n * sizeof(float)`, and so is not meant as the size of a null buffer.
fn counts_elements(size: Entity, handle_size: usize) -> bool {
    let mut product = without_casts(size);
    while product.get_kind() == EntityKind::BinaryOperator {
        let factors = Vec::from_iter(operands(product).into_iter().map(without_casts));
        let is_element_size = |factor: &Entity| {
            factor.get_kind() == EntityKind::UnaryExpr
                && constant(*factor).is_some_and(|bytes| bytes != handle_size as i64)
        };
        if factors.iter().any(is_element_size) {
            return true;
        }
        let Some(left) = factors.first() else { break };
        product = *left;
    }
    false
}

/// False for an object's address and for an array.
fn may_be_null(pointer: Entity) -> bool {
    let pointer = without_casts(pointer);
    pointer.get_kind() != EntityKind::UnaryOperator
        && is_kind(pointer.get_type(), &[TypeKind::Pointer])
}

fn pointee<'a>(converter: &mut Converter<'a>, pointer: Entity<'a>) -> Option<Source> {
    let pointer = without_casts(pointer);
    let ty = pointer.get_type()?;
    let canonical = ty.get_canonical_type();
    match (pointer.get_kind(), &operands(pointer)[..]) {
        (EntityKind::NullPtrLiteralExpr | EntityKind::GNUNullExpr, _) => Some(Source::Null),
        (EntityKind::IntegerLiteral, _) if constant(pointer) == Some(0) => Some(Source::Null),
        (EntityKind::UnaryOperator, [inner]) if points_to(pointer, *inner) => {
            object(converter, inner.get_type()?, name_of_whole(without_parentheses(*inner)))
        }
        (EntityKind::ConditionalOperator, [_, a, b]) => {
            let [a, b] = [a, b].map(|arm| without_casts(*arm));
            let is_nested =
                [a, b].iter().any(|arm| arm.get_kind() == EntityKind::ConditionalOperator);
            match (!is_nested).then(|| pointee(converter, a).zip(pointee(converter, b))).flatten() {
                // A null pointer is a null buffer.
                Some(
                    (Source::Null, handle @ Source::Handle(_))
                    | (handle @ Source::Handle(_), Source::Null),
                ) => Some(handle),
                Some((source, _)) if a.get_type() == b.get_type() => Some(source),
                _ => Some(Source::Unknown),
            }
        }
        _ if is_handle_of(ty, "_cl_mem") || is_handle_of(ty, "_cl_sampler") => {
            Some(Source::HandleAsPointer)
        }
        // libclang gives a parameter that is written as an array that type, though it is a pointer.
        _ if canonical.get_kind() == TypeKind::ConstantArray => {
            let is_parameter = pointer
                .get_reference()
                .is_some_and(|found| found.get_kind() == EntityKind::ParmDecl);
            match object(converter, canonical.get_element_type()?, None)? {
                Source::Data { .. } if !is_parameter => {
                    object(converter, ty, name_of_whole(pointer))
                }
                element => Some(element),
            }
        }
        _ => match ty
            .get_pointee_type()
            .or(canonical.get_pointee_type())
            .or(canonical.get_element_type())
        {
            // A pointer to bytes may point to anything.
            Some(target) if target.get_sizeof().is_ok_and(|size| size > 1) => {
                object(converter, target, None)
            }
            _ => Some(Source::Unknown),
        },
    }
}

fn object<'a>(
    converter: &mut Converter<'a>,
    ty: Type<'a>,
    variable: Option<String>,
) -> Option<Source> {
    let canonical = ty.get_canonical_type();
    let class = binding_class(ty).unwrap_or_default();
    if let Some(handle) = handle_in(&class) {
        return Some(Source::Handle(handle));
    }
    let handle = match class.as_str() {
        _ if is_handle_of(ty, "_cl_mem") => Given::BufferOrImage,
        _ if is_handle_of(ty, "_cl_sampler") => Given::Sampler,
        "" if !matches!(canonical.get_kind(), TypeKind::Pointer | TypeKind::Nullptr) => {
            let layout = converter.layout(ty, variable.as_deref().unwrap_or("value")).ok()?;
            // A class of the project's own may wrap a handle.
            let is_wrapper =
                matches!(&layout.named_members()[..], [only] if only.layout.is_pointer());
            let is_opaque = is_wrapper || layout.dimensions().0.is_pointer();
            return Some(if is_opaque {
                Source::Unknown
            } else {
                Source::Data { layout, variable }
            });
        }
        // A `void*` may be used to carry a number.
        "" if canonical
            .get_pointee_type()
            .is_some_and(|target| target.get_kind() != TypeKind::Void) =>
        {
            return Some(Source::Pointer);
        }
        _ => return Some(Source::Unknown),
    };
    Some(Source::Handle(handle))
}

/// What one of opencl.hpp's classes wraps.
fn handle_in(class: &str) -> Option<Given> {
    match class.strip_prefix("cl::")? {
        "Sampler" => Some(Given::Sampler),
        "Memory" => Some(Given::BufferOrImage),
        class if class.starts_with("Image") || class == "BufferRenderGL" => Some(Given::Image),
        class => class.starts_with("Buffer").then_some(Given::Buffer),
    }
}

fn is_std_vector(ty: Type) -> bool {
    let template = ty.get_canonical_type().get_declaration().and_then(|class| class.get_template());
    template.is_some_and(|template| template.get_name().as_deref() == Some("vector"))
}
