//! Whether a program reads a member of one record, where several records may have one of that name.

use std::collections::HashMap;

use super::accesses::{Access, Accesses, Object};
use super::sketch::{Sketch, SketchMember};
use crate::model::layout::Reading;
use crate::model::types::c_name;

/// A record, as the indices of the bodies that may declare it.
type Bodies = Vec<usize>;

pub(super) struct Reads {
    accesses: Accesses,
    /// Without one, a file that includes this may read any member.
    has_kernels: bool,
    /// By a member's name, the records that have one.
    owners: HashMap<String, Vec<Owner>>,
}

struct Owner {
    record: Bodies,
    /// The member's own type, if that is a record.
    inner: Bodies,
}

impl Reads {
    pub fn new<'a>(
        accesses: Accesses,
        has_kernels: bool,
        records: impl Iterator<Item = &'a Sketch>,
    ) -> Self {
        let mut owners: HashMap<String, Vec<Owner>> = HashMap::new();
        for record in records {
            for member in &record.members {
                let inner = member.record.iter().flat_map(|inner| inner.bodies.clone()).collect();
                let owner = Owner { record: record.bodies.clone(), inner };
                owners.entry(member.name.clone()).or_default().push(owner);
            }
        }
        Self { accesses, has_kernels, owners }
    }

    /// For a program that has more code than was scanned.
    pub fn allow_for_unread_code(&mut self) {
        self.accesses.may_read_any = true;
    }

    /// `record` is empty if the text does not show the member's.
    pub fn of(
        &self,
        record: &[usize],
        member: &str,
        types: &HashMap<String, SketchMember>,
    ) -> Reading {
        let mut reading = match (self.accesses.may_read_any, self.has_kernels) {
            (true, _) => Reading::Perhaps,
            (_, true) => Reading::Never,
            (_, false) => Reading::Unknown,
        };
        let owners = self.owners.get(member).map_or(&[][..], Vec::as_slice);
        let is_ours = |owner: &&Owner| have_one_in_common(&owner.record, record);

        for Access { object, is_certain } in self.accesses.reads.get(member).into_iter().flatten() {
            let bodies = self.bodies_of(object, types);
            if bodies.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }

            let mut meant = Vec::from_iter(owners.iter().filter(|owner| {
                bodies.as_ref().is_some_and(|bodies| have_one_in_common(&owner.record, bodies))
            }));
            let is_resolved = !meant.is_empty();
            if !is_resolved {
                meant.extend(owners);
            }

            let ours = meant.iter().copied().filter(is_ours).count();
            if *is_certain
                && ours > 0
                && ours == meant.len()
                && (is_resolved || !may_be_lanes(member))
            {
                return Reading::Surely;
            }
            if ours > 0 || !is_resolved || record.is_empty() {
                reading = Reading::Perhaps;
            }
        }
        reading
    }

    /// The records that `object` may be: none for a vector, and `None` if that is not known.
    fn bodies_of(&self, object: &Object, types: &HashMap<String, SketchMember>) -> Option<Bodies> {
        let mut bodies = Vec::new();
        match object {
            Object::Unknown => return None,
            Object::Member(name) => {
                for owner in self.owners.get(name)? {
                    if owner.inner.is_empty() {
                        return None;
                    }
                    bodies.extend(&owner.inner);
                }
            }
            Object::Variable(names) => {
                // What looks like a declaration may be `return point;`.
                let is_keyword =
                    |name: &&String| c_name::is_one_word(name) && c_name::member(name) != **name;
                let (built_in, own): (Vec<_>, Vec<_>) = names.iter().partition(is_keyword);
                for name in &own {
                    bodies.extend(&types.get(*name)?.record.as_ref()?.bodies);
                }
                if own.is_empty()
                    && !built_in.iter().any(|name| name.ends_with(|c: char| c.is_ascii_digit()))
                {
                    return None;
                }
            }
        }
        Some(bodies)
    }
}

fn have_one_in_common(a: &[usize], b: &[usize]) -> bool {
    a.iter().any(|body| b.contains(body))
}

/// Whether `.name` also picks lanes of a vector.
fn may_be_lanes(name: &str) -> bool {
    let has_only =
        |text: &str, letters: &str| !text.is_empty() && text.chars().all(|c| letters.contains(c));
    has_only(name, "xyzw")
        || has_only(name, "rgba")
        || name
            .strip_prefix(['s', 'S'])
            .is_some_and(|digits| has_only(digits, "0123456789abcdefABCDEF"))
        || ["lo", "hi", "even", "odd"].contains(&name)
}
