//! The members that a struct or union seems to have. The device has the last word on each.

use std::collections::HashMap;
use std::sync::Arc;

use crate::layout::{Layout, Location, Member, Shape};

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

impl SketchMember {
    /// The sketch of a type that libclang has read, which knows C++ as the outline does not.
    pub fn of(layout: &Layout) -> Self {
        Self::within(String::new(), layout.origin().location.clone(), layout, &mut HashMap::new())
    }

    fn within(
        name: String,
        location: Option<Arc<Location>>,
        layout: &Layout,
        done: &mut HashMap<usize, Arc<Sketch>>,
    ) -> Self {
        let (element, shape) = layout.dimensions();
        let members = element.named_members();
        if !members.is_empty() && !done.contains_key(&element.identity()) {
            let can_be_asked_for = |member: &Member| {
                member.layout.is_pointer() || !matches!(member.layout.shape(), Shape::Opaque)
            };
            let is_complete = !element.origin().is_partial && members.iter().all(can_be_asked_for);
            let inner = |member: Member| {
                Self::within(member.label().to_owned(), member.location, &member.layout, done)
            };
            let members = members.into_iter().map(inner).collect();
            done.insert(element.identity(), Arc::new(Sketch { members, is_complete }));
        }
        Self {
            name,
            location,
            dimensions: shape.len(),
            record: done.get(&element.identity()).cloned(),
        }
    }
}
