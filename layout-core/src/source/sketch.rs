//! The members that a struct or union seems to have. The device has the last word on each.

use std::sync::Arc;

use crate::layout::Location;

#[derive(Default)]
pub(crate) struct Sketch {
    /// With the members of anonymous ones in their place, and those of every `#if` branch.
    pub members: Vec<SketchMember>,
    /// Whether it can have no other member.
    pub is_complete: bool,
}

/// A member, or a type at file scope.
#[derive(Clone, Default)]
pub(crate) struct SketchMember {
    pub name: String,
    pub location: Option<Arc<Location>>,
    pub dimensions: usize,
    /// The record that it is, or is an array of.
    pub record: Option<Arc<Sketch>>,
}
