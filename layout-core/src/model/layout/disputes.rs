//! Whether a type's quirks give it several layouts in CUDA.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Layout, Location, Quirk};
use crate::model::types::RecordKind;

/// A quirk that may move a member, or change a size.
#[derive(Clone, Debug)]
pub(crate) struct Dispute {
    pub quirk: Quirk,
    /// The type that has it.
    pub name: String,
    pub location: Option<Arc<Location>>,
}

/// The least and the greatest alignment that a type has under any of the compilers.
type Bounds = [usize; 2];

impl Layout {
    /// For a type as libclang has read it. The quirks that are `settled` do not count.
    pub(crate) fn dispute(&self, settled: &[Quirk]) -> Option<Dispute> {
        bounds(self, settled, &mut HashMap::new(), &mut None).err()
    }
}

/// Most attributes only change an alignment, and that matters only if another type holds this one.
/// `cause` gets the latest quirk that was met.
fn bounds(
    layout: &Layout,
    settled: &[Quirk],
    known: &mut HashMap<usize, Bounds>,
    cause: &mut Option<Dispute>,
) -> Result<Bounds, Dispute> {
    let ty = layout.dimensions().0;
    if let Some(bounds) = known.get(&ty.identity()) {
        return Ok(*bounds);
    }

    let each = ty.members().iter().map(|member| bounds(&member.layout, settled, known, cause));
    let inner = each.collect::<Result<Vec<_>, _>>()?;
    let quirk = ty.origin().quirk.filter(|quirk| !settled.contains(quirk));
    if let Some(quirk) = quirk {
        *cause =
            Some(Dispute { quirk, name: ty.to_string(), location: ty.origin().location.clone() });
    }

    let are_fixed = ty.members().iter().zip(&inner).all(|(it, own)| *own == [it.layout.align(); 2]);
    let mut own = [ty.align(); 2];
    if let Some(cause) = cause.as_ref().filter(|_| quirk.is_some() || !are_fixed) {
        let may_be_idle = !matches!(quirk, Some(Quirk::AlignedUnderPack | Quirk::NoUniqueAddress));
        let is_packed = quirk == Some(Quirk::PackedClass);
        let least = natural_align(ty, inner.iter().map(|it| if is_packed { 1 } else { it[0] }));
        let most = natural_align(ty, inner.iter().map(|it| it[1]));
        let (Some(least), Some(most), true) = (least, most, may_be_idle) else {
            return Err(cause.clone());
        };

        own = [least.min(ty.align()), most.max(ty.align())];
    }

    known.insert(ty.identity(), own);
    Ok(own)
}

/// `None` unless `record` would have the same offsets and size without any attribute of its own, if
/// its members had `aligns`.
fn natural_align(record: &Layout, aligns: impl Iterator<Item = usize>) -> Option<usize> {
    let (mut end, mut greatest) = (0_usize, 1);
    for (member, align) in record.members().iter().zip(aligns) {
        let start = if record.is(RecordKind::Union) { 0 } else { end.next_multiple_of(align) };
        if member.offset != start {
            return None;
        }
        (end, greatest) = (end.max(member.end()), greatest.max(align));
    }
    (end.next_multiple_of(greatest) == record.size()).then_some(greatest)
}

impl Quirk {
    /// What a type has, and what helps.
    pub(crate) fn in_words(self) -> (&'static str, &'static str) {
        match self {
            Self::AttributeAfterBrace => (
                "an attribute after its closing brace, which NVRTC ignores",
                "move the attribute before the type's name, or say who builds the file with --cuda-compiler; only NVRTC itself answers for `nvrtc`",
            ),
            Self::PackedClass => (
                "`packed` around a member with a constructor, such as a `__half`",
                "align that member, or use `#pragma pack`; if NVRTC builds the file, have it answer with `--cuda-compiler nvrtc`",
            ),
            Self::AlignedUnderPack => (
                "a member that states its alignment under `#pragma pack`",
                "use padding members in its place; if NVRTC builds the file, have it answer with `--cuda-compiler nvrtc`",
            ),
            Self::NoUniqueAddress => (
                "`[[no_unique_address]]`, with which NVRTC's `sizeof` may not be what its code uses",
                "remove the attribute; if nvcc builds the file, say so with `--cuda-compiler nvcc`",
            ),
            Self::Suspected => (
                "attributes that only libclang can look into",
                "if NVRTC builds the file, say so with `Header::cuda_compiler` or --cuda-compiler; else install libclang, and in Rust use the feature `clang`",
            ),
        }
    }
}
