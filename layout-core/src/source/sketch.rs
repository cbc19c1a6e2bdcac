//! The members that a struct or union seems to have. The device has the last word on each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::model::layout::{Layout, Location, Member, Shape};

#[derive(Default)]
pub(crate) struct Sketch {
    /// With the members of anonymous ones in their place, and those of every `#if` branch.
    pub members: Vec<SketchMember>,
    /// Whether it can have no other member.
    pub is_complete: bool,
    /// The indices of the bodies in the text that may declare it.
    pub(super) bodies: Vec<usize>,
}

/// A member, or a type at file scope.
#[derive(Clone, Default)]
pub(crate) struct SketchMember {
    pub name: String,
    pub location: Option<Arc<Location>>,
    pub dimensions: usize,
    /// The record that it is, or is an array of.
    pub record: Option<Arc<Sketch>>,
    /// If it is an enum or an array of them, and no macro hides any: the names of its constants.
    pub enumerators: Option<Arc<[String]>>,
}

impl SketchMember {
    /// The sketch of a type that libclang has read, which knows C++ as the outline does not.
    pub fn of(layout: &Layout) -> Self {
        Self::within(String::new(), layout.origin().location.clone(), layout, &mut HashMap::new())
    }

    /// The same, and also the members that only `guessed` has. The compiler may take another branch
    /// of an `#if` than libclang does.
    pub fn with_guesses(&self, guessed: &Self) -> Self {
        self.joined(guessed, &mut HashMap::new())
    }

    fn joined(&self, guessed: &Self, done: &mut HashMap<[*const Sketch; 2], Arc<Sketch>>) -> Self {
        let (Some(own), Some(other)) = (&self.record, &guessed.record) else { return self.clone() };
        let key = [own, other].map(Arc::as_ptr);
        if !done.contains_key(&key) {
            let mut unclaimed: HashMap<&str, &Self> =
                other.members.iter().map(|member| (member.name.as_str(), member)).collect();
            let join = |member: &Self| match unclaimed.remove(member.name.as_str()) {
                Some(guessed) => member.joined(guessed, done),
                None => member.clone(),
            };
            let mut members = Vec::from_iter(own.members.iter().map(join));
            let is_unclaimed = |member: &&Self| unclaimed.contains_key(member.name.as_str());
            members.extend(other.members.iter().filter(is_unclaimed).cloned());
            done.insert(
                key,
                Arc::new(Sketch {
                    members,
                    is_complete: own.is_complete,
                    bodies: other.bodies.clone(),
                }),
            );
        }
        Self { record: done.get(&key).cloned(), ..self.clone() }
    }

    fn within(
        name: String,
        location: Option<Arc<Location>>,
        layout: &Layout,
        done: &mut HashMap<usize, Arc<Sketch>>,
    ) -> Self {
        let (element, shape) = layout.dimensions();
        let members = element.named_members();
        if matches!(element.shape(), Shape::Record(..)) && !done.contains_key(&element.identity()) {
            let can_be_asked_for = |member: &Member| {
                member.layout.is_pointer() || !matches!(member.layout.shape(), Shape::Opaque)
            };
            // Of a class and its bases, only one member of a name can be asked for.
            let names: HashSet<&str> = members.iter().map(Member::label).collect();
            let is_complete = !element.origin().is_partial
                && names.len() == members.len()
                && members.iter().all(can_be_asked_for);
            let inner = |member: Member| {
                Self::within(member.label().to_owned(), member.location, &member.layout, done)
            };
            let members = members.into_iter().map(inner).collect();
            done.insert(
                element.identity(),
                Arc::new(Sketch { members, is_complete, bodies: Vec::new() }),
            );
        }
        let enumerators = match element.shape() {
            Shape::Enum(_, definition) => {
                Some(definition.values.iter().map(|(name, _)| name.clone()).collect())
            }
            _ => None,
        };
        Self {
            name,
            location,
            enumerators,
            dimensions: shape.len(),
            record: done.get(&element.identity()).cloned(),
        }
    }
}
