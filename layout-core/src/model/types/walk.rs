//! Walks over the graph of types that visit each type once.

use std::collections::{HashMap, HashSet};

use super::{Field, Kind, Record, RecordKind, Type};

/// `types` and all that they are made of, each once, and each before its users.
pub fn reachable(types: &[Type]) -> Vec<&Type> {
    fn visit<'a>(ty: &'a Type, seen: &mut HashSet<&'a Type>, order: &mut Vec<&'a Type>) {
        if seen.insert(ty) {
            ty.kind().inner_types().for_each(|inner| visit(inner, seen, order));
            order.push(ty);
        }
    }
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    types.iter().for_each(|ty| visit(ty, &mut seen, &mut order));
    order
}

/// Those of `types` that are no part of another.
pub(crate) fn roots(types: &[Type]) -> Vec<&Type> {
    let mut taken: HashSet<&Type> =
        reachable(types).into_iter().flat_map(|ty| ty.kind().inner_types()).collect();
    types.iter().filter(|ty| taken.insert(ty)).collect()
}

impl Type {
    /// `types` without stated offsets, stated sizes or packing, at any depth.
    pub(crate) fn realigned(types: &[Self]) -> Vec<Self> {
        Self::with_records_changed(types, |record| {
            let fields =
                record.fields.into_iter().map(|field| Field { offset: None, ..field }).collect();
            Record { fields, packed: false, size: None, ..record }
        })
    }

    /// The same type, in which each inner struct or union that equals one of `known` but for its
    /// name has that one's name. This gives names to the inner records of a dtype, which has none.
    #[must_use]
    pub fn with_names_from(&self, known: &[Self]) -> Self {
        let named = |record: Record| {
            let is_alike =
                |alike: &&Record| **alike == Record { name: alike.name.clone(), ..record.clone() };
            let alike = known.iter().filter_map(Self::as_record).find(is_alike);
            alike.filter(|_| self.name() != Some(&record.name)).cloned().unwrap_or(record)
        };
        Self::with_records_changed(std::slice::from_ref(self), named).swap_remove(0)
    }

    /// Rebuilds `types` from the inside out. `change` must leave each record valid.
    fn with_records_changed(types: &[Self], change: impl Fn(Record) -> Record) -> Vec<Self> {
        let mut done: HashMap<&Self, Self> = HashMap::new();
        for ty in reachable(types) {
            let kind = match ty.kind() {
                Kind::Array(element, len) => Kind::Array(done[element].clone(), *len),
                Kind::Alias(name, target) => Kind::Alias(name.clone(), done[target].clone()),
                Kind::Record(record) if record.kind != RecordKind::Complex => {
                    let rebuilt =
                        |field: &Field| Field { ty: done[&field.ty].clone(), ..field.clone() };
                    let fields = record.fields.iter().map(rebuilt).collect();
                    Kind::Record(change(Record { fields, ..record.clone() }))
                }
                other => other.clone(),
            };
            done.insert(ty, Self::new(kind, ty.0.numpy_spelling.clone()));
        }
        types.iter().map(|ty| done[ty].clone()).collect()
    }
}
