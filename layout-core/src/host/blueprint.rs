//! The constants that the derive writes. Only [`Blueprint`]'s name is public API.

use std::any::TypeId;
use std::marker::PhantomData;

use super::ClStruct;
use crate::layout::Placer;
use crate::types::{RecordKind, Scalar};

/// The constant description of a [`ClStruct`] type and of where rustc put its parts.
pub struct Blueprint {
    pub(super) size: usize,
    pub(super) align: usize,
    pub(super) form: Form,
    /// Whether a field is skipped, at any depth.
    pub(crate) skips: bool,
    predicted: Prediction,
}

pub(super) enum Form {
    Number(Scalar, usize),
    Complex(Scalar),
    Array(&'static Blueprint, usize),
    Record(fn() -> TypeId, RecordPlan),
    Enum(&'static str, Scalar, &'static [(&'static str, i128)]),
    /// A transparent newtype, with a name if it is to be a typedef.
    Wrapper(Option<Name>, &'static Blueprint, &'static [Skipped]),
}

/// What the OpenCL rules make of a type, known early enough to fail a build.
#[derive(Clone, Copy)]
struct Prediction {
    size: usize,
    align: usize,
    /// Whether every value is at the same offset on the host.
    same_offsets: bool,
}

/// A type's name, which for a generic type is made from its arguments.
pub struct Name(pub &'static str, pub &'static [NameArgument]);

/// One generic argument's part in a [`Name`].
pub enum NameArgument {
    /// A type that crosses, and so has a C name.
    Type(&'static Blueprint),
    /// A constant, or a type that stays on the host.
    Text(fn() -> String),
}

/// A struct or union as the derive saw it.
#[allow(missing_docs)]
pub struct RecordPlan {
    pub name: Name,
    pub kind: RecordKind,
    pub packed: bool,
    pub align: Option<usize>,
    pub size: Option<usize>,
    pub fields: &'static [FieldPlan],
    pub skipped: &'static [Skipped],
}

/// A field that crosses.
#[allow(missing_docs)]
pub struct FieldPlan {
    pub name: Option<&'static str>,
    pub host_offset: usize,
    pub align: Option<usize>,
    pub offset: Option<usize>,
    pub blueprint: &'static Blueprint,
}

/// A field that stays on the host.
pub struct Skipped {
    host_offset: usize,
    write_default: unsafe fn(*mut u8),
}

impl Skipped {
    /// The field at `host_offset`.
    pub const fn new<F: Default>(_: TypeOfField<F>, host_offset: usize) -> Self {
        unsafe fn write_default<F: Default>(place: *mut u8) {
            // SAFETY: `fill_skipped` passes the place of an `F`, unaligned in a packed struct.
            unsafe { place.cast::<F>().write_unaligned(F::default()) }
        }
        Self { host_offset, write_default: write_default::<F> }
    }
}

/// Stands for the type that rustc gave a field. The derive's tokens may say otherwise: a later
/// attribute macro can change the field, and a macro in its type can expand differently each time.
pub struct TypeOfField<F>(PhantomData<F>);

/// Compiles only if the struct's field has the type `F`.
pub const fn struct_field<T, F>(_: fn(&T) -> *const F) -> TypeOfField<F> {
    TypeOfField(PhantomData)
}

/// Compiles only if the union's field has the type `F`.
pub const fn union_field<T, F>(_: fn(F) -> T) -> TypeOfField<F> {
    TypeOfField(PhantomData)
}

/// The blueprint of a field without attributes.
pub const fn plain<F: ClStruct>(_: TypeOfField<F>) -> &'static Blueprint {
    F::BLUEPRINT
}

/// The blueprint of a field with `#[cl(vector)]`.
pub const fn vector<F: VectorField>(_: TypeOfField<F>) -> &'static Blueprint {
    F::AS_VECTOR
}

/// The blueprint of a field with `#[cl(as = ..)]`.
pub const fn reinterpreted<F: bytemuck::Pod>(
    _: TypeOfField<F>,
    blueprint: &'static Blueprint,
) -> &'static Blueprint {
    assert!(
        size_of::<F>() == blueprint.size,
        "the type in `#[cl(as = ..)]` must have the size of the field"
    );
    assert!(!blueprint.skips, "the type in `#[cl(as = ..)]` must not skip fields");
    blueprint
}

/// Compiles only if any bytes are a value of a field with `#[cl(padding)]`, as a copy treats it as
/// padding, and may fill it with zeros.
pub const fn padding<F: bytemuck::Pod>(_: TypeOfField<F>) {}

/// A generic argument that stays on the host, without its module paths.
pub fn short_type_name<T: ?Sized>() -> String {
    let paths =
        std::any::type_name::<T>().split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    let names: Vec<&str> =
        paths.filter_map(|path| path.rsplit(':').next()).filter(|name| !name.is_empty()).collect();
    names.join("_")
}

#[doc(hidden)]
impl Blueprint {
    const fn new<T>(form: Form, skips: bool, predicted: Prediction) -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>(), form, skips, predicted }
    }

    const fn leaf<T>(form: Form, size: usize, align: usize) -> Self {
        Self::new::<T>(form, false, Prediction { size, align, same_offsets: true })
    }

    pub(super) const fn number<T>(scalar: Scalar, lanes: usize) -> Self {
        let size = scalar.size() * lanes.next_power_of_two();
        Self::leaf::<T>(Form::Number(scalar, lanes), size, size)
    }

    pub const fn complex<T>(part: Scalar) -> Self {
        Self::leaf::<T>(Form::Complex(part), 2 * part.size(), part.size())
    }

    pub const fn enumeration<T>(
        name: &'static str,
        repr: Scalar,
        values: &'static [(&'static str, i128)],
    ) -> Self {
        Self::leaf::<T>(Form::Enum(name, repr, values), repr.size(), repr.size())
    }

    pub(super) const fn array<T>(element: &'static Self, len: usize) -> Self {
        let inner = element.predicted;
        let same_offsets = inner.same_offsets && (len < 2 || inner.size == element.size);
        let predicted =
            Prediction { size: inner.size.saturating_mul(len), align: inner.align, same_offsets };
        Self::new::<T>(Form::Array(element, len), element.skips, predicted)
    }

    pub const fn wrapper<T>(
        name: Option<Name>,
        inner: &'static Self,
        skipped: &'static [Skipped],
    ) -> Self {
        assert!(
            size_of::<T>() == inner.size,
            "the field that crosses must fill a transparent struct"
        );
        Self::new::<T>(
            Form::Wrapper(name, inner, skipped),
            inner.skips || !skipped.is_empty(),
            inner.predicted,
        )
    }

    pub const fn record<T: ClStruct>(plan: RecordPlan) -> Self {
        let mut skips = !plan.skipped.is_empty();
        let mut index = 0;
        while index < plan.fields.len() {
            skips |= plan.fields[index].blueprint.skips;
            index += 1;
        }
        let predicted = plan.predict(plan.fields.len());
        assert!(
            !(skips && matches!(plan.kind, RecordKind::Union)),
            "a union is copied whole, so no type within it can have a `#[cl(skip)]` field"
        );
        Self::new::<T>(Form::Record(TypeId::of::<T>, plan), skips, predicted)
    }

    /// For `zero_copy`: whether the first `count` fields are where the OpenCL rules put them.
    pub const fn fields_agree(&self, count: usize) -> bool {
        match &self.form {
            Form::Record(_, plan) => plan.predict(count).same_offsets,
            _ => self.predicted.same_offsets,
        }
    }

    /// For `zero_copy`: whether the host has the predicted size, with nothing skipped in it.
    pub const fn size_agrees(&self) -> bool {
        self.size == self.predicted.size && !self.skips
    }

    /// Writes the default value of every skipped field, without dropping what was there.
    ///
    /// # Safety
    ///
    /// `place` must be valid for writes of the type that this blueprint is true of.
    pub(crate) unsafe fn fill_skipped(&self, place: *mut u8) {
        if !self.skips {
            return;
        }
        // SAFETY: the blueprint is true, so each offset leads to that part within `place`.
        unsafe {
            let skipped = match &self.form {
                Form::Array(element, len) => {
                    (0..*len)
                        .for_each(|index| element.fill_skipped(place.add(index * element.size)));
                    &[]
                }
                Form::Record(_, plan) => {
                    plan.fields.iter().for_each(|field| {
                        field.blueprint.fill_skipped(place.add(field.host_offset))
                    });
                    plan.skipped
                }
                Form::Wrapper(_, inner, skipped) => {
                    inner.fill_skipped(place);
                    *skipped
                }
                Form::Number(..) | Form::Complex(_) | Form::Enum(..) => &[],
            };
            skipped.iter().for_each(|field| (field.write_default)(place.add(field.host_offset)));
        }
    }
}

impl RecordPlan {
    const fn predict(&self, field_count: usize) -> Prediction {
        let mut placer =
            Placer::new(matches!(self.kind, RecordKind::Union), self.packed, self.align);
        let (mut same_offsets, mut index) = (true, 0);
        while index < field_count {
            let field = &self.fields[index];
            let inner = field.blueprint.predicted;
            let offset = placer.place(inner.size, inner.align, field.align, field.offset);
            same_offsets &= inner.same_offsets && offset == field.host_offset;
            index += 1;
        }
        let placed = placer.finish(self.size);
        Prediction { size: placed.size, align: placed.align, same_offsets }
    }
}

/// An array that `#[cl(vector)]` sends as a vector, or as an array of vectors.
///
/// # Safety
///
/// The blueprint must be true of `Self`, as for [`ClStruct`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an OpenCL vector",
    label = "not an array of 2, 3, 4, 8 or 16 numbers",
    note = "drop `#[cl(vector)]` to send an array; for a maths library's type, write `#[cl(vector, as = [f32; 3])]`"
)]
pub unsafe trait VectorField {
    /// The blueprint in which the innermost array is a vector.
    const AS_VECTOR: &'static Blueprint;
}
