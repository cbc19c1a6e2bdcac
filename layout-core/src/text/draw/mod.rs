//! Drawings of where a type's bytes are, as `cl-layout show` prints them.
//!
//! ```
//! #[derive(cl_layout::ClStruct)]
//! struct Hit { is_front: bool, distance: f32 }
//!
//! let maps = cl_layout::draw::predicted_maps(&[cl_layout::type_of::<Hit>()?])?;
//! assert!(cl_layout::draw::text(&maps, false).starts_with("Hit: 8 bytes, aligned to 4, 3 wasted"));
//! # Ok::<(), cl_layout::Error>(())
//! ```

mod lines;
mod svg;
mod text;

use std::collections::HashSet;

pub use svg::svg;
pub use text::text;

use crate::error::Result;
use crate::model::layout::map::Map;
use crate::model::layout::{Layout, Rules};
use crate::model::types::{Kind, Type, reachable};

/// The maps of `types` and of the records within them, with the layouts that `measure` gives.
pub fn maps(
    types: &[Type],
    measure: impl FnOnce(&[Type]) -> Result<Vec<Layout>>,
) -> Result<Vec<Map>> {
    let types = to_draw(types);
    Ok(types.iter().zip(&measure(&types)?).map(|(ty, layout)| Map::new(ty, layout)).collect())
}

/// As [`maps`], with the layouts that the types mean.
pub fn predicted_maps(types: &[Type]) -> Result<Vec<Map>> {
    let mut rules = Rules::default();
    maps(types, |types| types.iter().map(|ty| rules.layout(ty)).collect())
}

/// `types`, then the records within them. An anonymous member is drawn in its
/// parent.
fn to_draw(types: &[Type]) -> Vec<Type> {
    let all = reachable(types);
    let fields = all
        .iter()
        .rev()
        .filter_map(|ty| ty.as_record())
        .flat_map(|record| &record.fields)
        .filter(|field| field.name.is_some());
    let targets = all.iter().filter_map(|ty| match ty.kind() {
        Kind::Alias(_, target) => Some(target),
        _ => None,
    });
    let inner = fields.map(|field| &field.ty).chain(targets).map(|ty| ty.dimensions().0);
    let mut seen = HashSet::new();
    types
        .iter()
        .chain(inner.filter(|ty| ty.as_record().is_some() && ty.as_complex().is_none()))
        .filter(|ty| seen.insert(*ty))
        .cloned()
        .collect()
}
