//! Declarations in CUDA, with one layout under NVRTC and nvcc, on Linux and on Windows.
//!
//! Windows has no `packed` attribute, and NVRTC ignores one after the brace. So a record that needs
//! packing is declared under `#pragma pack`, with every gap as a member. Even there Windows keeps a
//! vector aligned, and a `__half`'s methods fault where it is not. So a misaligned member of such
//! a type is declared in a *loose* form, which has the same names and no alignment.
//!
//! A number that NVIDIA's compilers [may misread](crate::model::layout::misaligned) is loose too,
//! and is held in bytes.

use std::collections::HashSet;

use super::Padding;
use super::arrangement::{Arrangement, Slot};
use super::c::{Dialect, Printer, Scope, keyword};
use super::comment::comment;
use super::cuda_numbers::is_half2;
use crate::error::{Result, error};
use crate::model::layout::Layout;
use crate::model::layout::misaligned::Alignment;
use crate::model::types::{
    Field, Kind, Number, Record, RecordKind, Scalar, Type, brackets, reachable,
};

/// A loose form is written out at each use.
const MAX_LOOSE_MEMBERS: usize = 10_000;

const PREAMBLE: &str = "#ifndef CL_LAYOUT_ASSERT
#define CL_LAYOUT_ASSERT(claim) static_assert(claim, #claim)
#endif
#ifndef CL_LAYOUT_OFFSETOF
#ifdef __CUDACC_RTC__
#define CL_LAYOUT_OFFSETOF(type, member) __INTADDR__(&((type *)0)->member)
#else
#include <stddef.h>
#include <vector_types.h>
#define CL_LAYOUT_OFFSETOF offsetof
#endif
#endif
";

/// Where the preamble tells NVRTC from nvcc, which changes no layout.
pub(crate) const RTC_TEST: &str = "#ifdef __CUDACC_RTC__\n#define CL_LAYOUT_OFFSETOF(";

const HALF: &str = "#include <cuda_fp16.h>\n";

const HALF2: &str = "#ifndef CL_LAYOUT_HALF2
#define CL_LAYOUT_HALF2
/* A __half2 that can be in a union. */
struct alignas(4) cl_layout_half2 {
    __half x, y;
    __host__ __device__ operator __half2() const { return __half2(x, y); }
    __host__ __device__ void operator=(const __half2 &value) { x = value.x; y = value.y; }
};
#endif
";

const LOOSE_HALF: &str = "#ifndef CL_LAYOUT_LOOSE_HALF
#define CL_LAYOUT_LOOSE_HALF
/* A __half that can be at any address. */
struct cl_layout_loose_half {
    unsigned char bytes[2];
    __host__ __device__ operator __half() const {
        __half_raw raw;
        raw.x = (unsigned short)(bytes[0] | bytes[1] << 8);
        return __half(raw);
    }
    __host__ __device__ void operator=(const __half &value) {
        __half_raw raw = value;
        bytes[0] = (unsigned char)raw.x;
        bytes[1] = (unsigned char)(raw.x >> 8);
    }
};
#endif
";

/// Private bytes make `{1, 2}` an error, which would otherwise fill them one by one. A constructor
/// would bar it from anonymous structs. Without `volatile`, ptxas may join the loads.
const LOOSE_NUMBER: &str = "#ifndef CL_LAYOUT_LOOSE
#define CL_LAYOUT_LOOSE(op) __host__ __device__ T operator op##=(T by) { return *this = T(T(*this) op by); }
/* A number that can be at any address. */
template <class T> class cl_layout_loose {
    unsigned char bytes[sizeof(T)];
public:
    __host__ __device__ operator T() const {
        T value;
        for (unsigned at = 0; at < sizeof(T); at++)
            ((unsigned char *)&value)[at] = sizeof(T) < 8 ? bytes[at] : +((const volatile unsigned char *)bytes)[at];
        return value;
    }
    __host__ __device__ T operator=(T value) {
        for (unsigned at = 0; at < sizeof(T); at++) bytes[at] = ((unsigned char *)&value)[at];
        return value;
    }
    CL_LAYOUT_LOOSE(+) CL_LAYOUT_LOOSE(-) CL_LAYOUT_LOOSE(*) CL_LAYOUT_LOOSE(/)
    CL_LAYOUT_LOOSE(&) CL_LAYOUT_LOOSE(|) CL_LAYOUT_LOOSE(^)
};
#endif
";

const WIDE_VECTORS: &str = "#if __CUDACC_VER_MAJOR__ >= 13 || CUDART_VERSION >= 13000
typedef longlong4_16a cl_layout_longlong4;
typedef ulonglong4_16a cl_layout_ulonglong4;
typedef double4_16a cl_layout_double4;
#else
typedef longlong4 cl_layout_longlong4;
typedef ulonglong4 cl_layout_ulonglong4;
typedef double4 cl_layout_double4;
#endif
";

/// `declarations` of `types`, after what they need.
pub(super) fn wrap(types: &[Type], declarations: &str) -> String {
    let has = |is_wanted| has_number(types, is_wanted);
    let parts = [
        (PREAMBLE, true),
        (HALF, has(is_half)),
        (HALF2, has(is_half2)),
        (LOOSE_HALF, declarations.contains("cl_layout_loose_half ")),
        (LOOSE_NUMBER, declarations.contains("cl_layout_loose<")),
        (WIDE_VECTORS, has(Number::is_renamed_in_cuda_13)),
        (declarations, true),
    ];
    Vec::from_iter(parts.iter().filter(|(_, is_needed)| *is_needed).map(|(text, _)| *text))
        .join("\n")
}

fn has_number(types: &[Type], is_wanted: fn(Number) -> bool) -> bool {
    reachable(types).into_iter().filter_map(number_of).any(is_wanted)
}

fn number_of(ty: &Type) -> Option<Number> {
    match ty.kind() {
        Kind::Number(number) => Some(*number),
        Kind::Enum(definition) => Some(definition.repr),
        _ => None,
    }
}

fn is_half(number: Number) -> bool {
    number.scalar() == Scalar::Half
}

/// Whether a member at `place` has a number that may be misread, and that its own type leaves plain.
fn is_endangered(member: &Layout, place: Alignment) -> bool {
    let element = member.dimensions().0;
    let has_loose_wide_numbers = !element.members().is_empty() && element.align() == 1;
    let is_wanted = |_: &Layout, size, place: Alignment| {
        place.endangers(size) && !(size == 8 && has_loose_wide_numbers)
    };
    // An aligned record has seen to its own members.
    let is_safe = element.align() > 1 && place.is_multiple_of(element.align());
    !is_safe && member.find_number(place, &is_wanted).is_some()
}

/// Where the members of a body are, and how they are written.
#[derive(Clone, Copy)]
struct Place<'a> {
    padding: Padding,
    /// Under `#pragma pack`: the alignment that the body, or the member, is sure to have.
    packed: Option<usize>,
    address: Alignment,
    indent: &'a str,
}

impl Printer<'_> {
    pub(super) fn cuda_record(
        &mut self,
        ty: &Type,
        record: &Record,
        padding: Padding,
    ) -> Result<String> {
        let align = self.rules.layout(ty)?.align();
        let is_packed = self.needs_packing(record)?;
        let place = Place {
            padding: if is_packed { Padding::Explicit } else { padding },
            packed: is_packed.then_some(align),
            address: Alignment::of_record(align),
            indent: "",
        };
        let states_align =
            is_packed || record.align.is_some() || record.kind == RecordKind::Complex;
        let text = format!(
            "{} {}{} {};\n",
            keyword(record),
            alignas((states_align && align > 1).then_some(align)),
            Dialect::Cuda.type_name(ty),
            self.cuda_body(record, place, &mut Scope::of(record, Dialect::Cuda)?)?
        );
        Ok(if is_packed {
            format!("#pragma pack(push, 1)\n{text}#pragma pack(pop)\n")
        } else {
            text
        })
    }

    /// An anonymous member can have no packing or alignment of its own. In an anonymous struct, GCC
    /// takes no type with a constructor, so a `__half` must be loose there.
    fn needs_packing(&mut self, record: &Record) -> Result<bool> {
        let anonymous = record.fields.iter().filter(|field| field.name.is_none());
        for (ty, inner) in anonymous.filter_map(|field| Some((&field.ty, field.ty.as_record()?))) {
            let is_constructed =
                inner.kind != RecordKind::Union && has_number(std::slice::from_ref(ty), is_half);
            if is_constructed || inner.align.is_some() || self.needs_packing(inner)? {
                return Ok(true);
            }
        }

        let (members, placed) = self.rules.place(record)?;
        let start = Alignment::of_record(placed.align);
        Ok(placed.packed || members.iter().any(|it| is_endangered(&it.layout, start.at(it.offset))))
    }

    fn cuda_body(&mut self, record: &Record, place: Place, scope: &mut Scope) -> Result<String> {
        let indent = &format!("{}    ", place.indent);
        let mut text = "{\n".to_owned();
        for slot in Arrangement::of(record, place.padding, &mut self.rules)?.slots {
            let line = match slot {
                Slot::Padding(len) => format!("unsigned char {}[{len}]", scope.padding_name()),
                Slot::Field(field, offset) => {
                    text += &comment(field.doc.as_deref(), indent);
                    let packed = place.packed.map(|align| 1 << (align | offset).trailing_zeros());
                    let address = place.address.at(offset);
                    self.cuda_member(field, Place { packed, address, indent, ..place }, scope)?
                }
            };
            text += &format!("{indent}{line};\n");
        }
        Ok(format!("{text}{}}}", place.indent))
    }

    fn cuda_member(&mut self, field: &Field, place: Place, scope: &mut Scope) -> Result<String> {
        if let (None, Some(anonymous)) = (&field.name, field.ty.as_record()) {
            let place = Place { packed: place.packed.map(|_| 1), ..place };
            return Ok(format!(
                "{} {}",
                keyword(anonymous),
                self.cuda_body(anonymous, place, scope)?
            ));
        }
        let name = Dialect::Cuda.member(field.label());
        let layout = self.rules.layout(&field.ty)?;
        let Some(sure_align) = place.packed else {
            let raised = field.align.filter(|align| *align > layout.align());
            return Ok(alignas(raised) + &self.declarator(&field.ty, &name, &scope.members));
        };
        let is_misaligned = layout.align() > sure_align && self.insists_on_alignment(&field.ty)?;
        if !is_misaligned && !is_endangered(&layout, place.address) {
            return Ok(self.declarator(&field.ty, &name, &scope.members));
        }
        if layout.unfolded_members() > MAX_LOOSE_MEMBERS {
            return Err(error!(Type, "`{name}` is misaligned, and too large to be so in CUDA")
                .help("align it; for a description, with `--align`"));
        }
        self.loose(&field.ty, &name, place)
    }

    fn insists_on_alignment(&mut self, ty: &Type) -> Result<bool> {
        for part in reachable(std::slice::from_ref(ty)) {
            let insists = match part.kind() {
                Kind::Number(number) => {
                    number.scalar() == Scalar::Half
                        || self.rules.layout(part)?.align() > number.scalar().size()
                }
                Kind::Record(record) => {
                    record.kind == RecordKind::Complex
                        || record.align.is_some()
                        || record.fields.iter().any(|field| field.align.is_some())
                        || (self.needs_packing(record)? && self.rules.layout(part)?.align() > 1)
                }
                _ => false,
            };
            if insists {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn loose(&mut self, ty: &Type, name: &str, place: Place) -> Result<String> {
        let (element, shape) = ty.dimensions();
        let name = format!("{name}{}", brackets(&shape));
        let place = Place { address: place.address.within(&self.rules.layout(ty)?), ..place };
        let in_bytes = |scalar: Scalar| {
            let name = scalar.cuda_name();
            place.address.endangers(scalar.size()).then(|| format!("cl_layout_loose<{name}>"))
        };

        Ok(match element.kind() {
            Kind::Alias(_, target) => self.loose(target, &name, place)?,
            Kind::Number(number) => {
                let lane = match number.scalar() {
                    Scalar::Half => "cl_layout_loose_half".to_owned(),
                    scalar => in_bytes(scalar).unwrap_or_else(|| scalar.cuda_name().to_owned()),
                };
                let lanes = (number.lanes() > 1).then_some(number.lanes());
                format!("{lane} {name}{}", brackets(lanes.as_slice()))
            }
            Kind::Record(record) => {
                let place = Place { packed: Some(1), ..place };
                let body = self.cuda_body(record, place, &mut Scope::of(record, Dialect::Cuda)?)?;
                format!("{} {body} {name}", keyword(record))
            }
            _ => match number_of(element).and_then(|number| in_bytes(number.scalar())) {
                Some(holder) => format!("{holder} {name}"),
                None => self.declarator(element, &name, &HashSet::new()),
            },
        })
    }
}

fn alignas(align: Option<usize>) -> String {
    align.map_or(String::new(), |align| format!("alignas({align}) "))
}
