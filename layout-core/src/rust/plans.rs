//! An item as the derive saw it, and where the OpenCL rules put its fields.

use super::blueprint::{Blueprint, Prediction};
use super::fields::TypeOfField;
use super::own_bytes::HostRepr;
use super::packing::{PlacedField, drop_at};
use crate::model::layout::Placer;
use crate::model::types::{RecordKind, Scalar};

/// A type's name, which for a generic type is made from its arguments.
#[derive(Clone, Copy)]
pub struct Name(pub &'static str, pub &'static [NameArgument]);

/// One generic argument's part in a [`Name`].
pub enum NameArgument {
    /// A type that is sent, and so has a C name.
    Type(&'static Blueprint),
    /// A constant, or a type that stays on the host.
    Text(fn() -> String),
}

/// A struct or union, or the fields of a variant.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct RecordPlan {
    pub name: Name,
    pub kind: RecordKind,
    pub packed: bool,
    pub align: Option<usize>,
    pub size: Option<usize>,
    pub fields: &'static [FieldPlan],
    pub skipped: &'static [Skipped],
    pub repr: HostRepr,
    pub doc: Option<&'static str>,
}

/// A field that is sent. In a variant, its host offset is unknown and unused.
#[allow(missing_docs)]
pub struct FieldPlan {
    pub name: Option<&'static str>,
    pub host_offset: usize,
    pub align: Option<usize>,
    pub offset: Option<usize>,
    pub blueprint: &'static Blueprint,
    pub doc: Option<&'static str>,
}

/// An enum without data whose `repr` makes it an integer.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct IntegerEnumPlan {
    pub name: &'static str,
    pub repr: Scalar,
    pub values: &'static [(&'static str, i128)],
    pub doc: Option<&'static str>,
    pub value_docs: &'static [Option<&'static str>],
}

/// Any other enum.
#[allow(missing_docs)]
pub struct EnumPlan {
    pub name: Name,
    pub tag: Scalar,
    pub variants: &'static [VariantPlan],
    pub doc: Option<&'static str>,
    /// Whether a variant has a skipped field.
    pub skips: bool,
}

/// A variant. Without data in its enum, its name is its whole constant's.
#[allow(missing_docs)]
pub struct VariantPlan {
    pub value: i128,
    pub record: RecordPlan,
}

/// A field that stays on the host.
pub struct Skipped {
    host_offset: usize,
    pub(super) size: usize,
    write_default: unsafe fn(*mut u8),
    drop: unsafe fn(*mut u8),
}

impl Skipped {
    /// The field at `host_offset`.
    pub const fn new<F: Default>(_: TypeOfField<F>, host_offset: usize) -> Self {
        // Its frame holds an `F`, and must not become part of a caller's that has no room for it.
        #[inline(never)]
        unsafe fn write_default<F: Default>(place: *mut u8) {
            // SAFETY: this is the place of an `F`, unaligned in a packed struct.
            unsafe { place.cast::<F>().write_unaligned(F::default()) }
        }
        Self {
            host_offset,
            size: size_of::<F>(),
            write_default: write_default::<F>,
            drop: drop_at::<F>,
        }
    }

    /// # Safety
    ///
    /// `record` must be the place of this field's struct, as in the two below.
    pub(super) unsafe fn write_default_in(&self, record: *mut u8) {
        // SAFETY: the field lies at that offset.
        unsafe { (self.write_default)(record.add(self.host_offset)) }
    }

    pub(super) unsafe fn drop_in(&self, record: *mut u8) {
        // SAFETY: the field lies at that offset.
        unsafe { (self.drop)(record.add(self.host_offset)) }
    }

    pub(super) unsafe fn swap_in(&self, record: *mut u8, other: *mut u8) {
        let [a, b] = [record, other].map(|record| record.wrapping_add(self.host_offset));
        // SAFETY: each is such a field, and they move as they are.
        unsafe {
            std::ptr::swap_nonoverlapping::<std::mem::MaybeUninit<u8>>(
                a.cast(),
                b.cast(),
                self.size,
            )
        }
    }
}

impl FieldPlan {
    /// A field without attributes.
    pub const fn new(
        name: &'static str,
        host_offset: usize,
        blueprint: &'static Blueprint,
    ) -> Self {
        Self { name: Some(name), host_offset, align: None, offset: None, blueprint, doc: None }
    }

    const fn place(&self, placer: &mut Placer) -> PlacedField {
        let Self { name, host_offset, blueprint, .. } = *self;
        let Prediction { size, align, .. } = blueprint.predicted;
        PlacedField {
            name,
            host_offset,
            blueprint,
            packed_offset: placer.place(size, align, self.align, self.offset),
        }
    }
}

impl RecordPlan {
    /// A struct without attributes.
    pub const fn new(name: Name, fields: &'static [FieldPlan]) -> Self {
        Self {
            name,
            kind: RecordKind::Struct,
            packed: false,
            align: None,
            size: None,
            fields,
            skipped: &[],
            repr: HostRepr::RUST,
            doc: None,
        }
    }

    const fn placer(&self) -> Placer {
        Placer::new(matches!(self.kind, RecordKind::Union), self.packed, self.align)
    }

    /// Of its first `field_count` fields.
    pub(super) const fn predict(&self, field_count: usize) -> Prediction {
        let mut placer = self.placer();
        let mut same_offsets = true;
        let mut index = 0;
        while index < field_count {
            let field = self.fields[index].place(&mut placer);
            same_offsets &=
                field.blueprint.predicted.same_offsets && field.packed_offset == field.host_offset;
            index += 1;
        }
        let placed = placer.finish(self.size);
        Prediction { size: placed.size, align: placed.align, same_offsets }
    }

    /// By request, or because a stated offset or size forces it.
    pub(super) const fn is_packed_in_c(&self) -> bool {
        let mut placer = self.placer();
        let mut index = 0;
        while index < self.fields.len() {
            self.fields[index].place(&mut placer);
            index += 1;
        }
        placer.finish(self.size).packed
    }

    pub(super) const fn placed_field(&self, wanted: usize) -> Option<PlacedField> {
        let mut placer = self.placer();
        let mut index = 0;
        while index < self.fields.len() {
            let field = self.fields[index].place(&mut placer);
            if index == wanted {
                return Some(field);
            }
            index += 1;
        }
        None
    }

    #[inline]
    pub(super) fn placed_fields(&'static self) -> impl Iterator<Item = PlacedField> {
        let mut placer = self.placer();
        self.fields.iter().map(move |field| field.place(&mut placer))
    }
}

impl EnumPlan {
    /// The whole enum, and the offset of its variants' data.
    pub(super) const fn predict(&self) -> (Prediction, usize) {
        let mut union = Placer::new(true, false, None);
        let mut index = 0;
        while index < self.variants.len() {
            let record = &self.variants[index].record;
            let payload = record.predict(record.fields.len());
            union.place(payload.size, payload.align, None, None);
            index += 1;
        }
        let union = union.finish(None);
        after_tag(self.tag, union.size, union.align)
    }
}

/// A struct of a tag and one more member, and that member's offset.
pub(super) const fn after_tag(tag: Scalar, size: usize, align: usize) -> (Prediction, usize) {
    let mut placer = Placer::new(false, false, None);
    placer.place(tag.size(), tag.size(), None, None);
    let offset = placer.place(size, align, None, None);
    let whole = placer.finish(None);
    (Prediction { size: whole.size, align: whole.align, same_offsets: false }, offset)
}
