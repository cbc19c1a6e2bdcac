//! The types to check, and what it means if the header lacks one.

use std::collections::HashSet;

use super::options::{CheckOptions, Compare};
use crate::error::{Error, Result, error};
use crate::model::layout::{Dispute, Layout, Quirk, Rules};
use crate::model::types::{Kind, Target, Type, reachable, roots};
use crate::probe::Subject;
use crate::source::{Outline, SketchMember};

#[derive(Clone)]
pub(crate) struct Candidate {
    /// Its position among the types that were asked for.
    pub position: usize,
    pub name: String,
    pub kernel_name: String,
    pub host: Layout,
    /// The kernel's type as libclang has it, which names the members to measure.
    pub predicted: Option<Layout>,
    /// The same for a comparison by names, where the outline cannot read the language.
    pub sketch: Option<SketchMember>,
    pub compare: Compare,
    pub role: Role,
    /// What libclang makes of its counterpart in C++.
    pub read: Option<Layout>,
    /// Without that, why the compilers of CUDA may not agree on it.
    pub suspicion: Option<Dispute>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// No other type of the check contains it.
    Outermost,
    /// It is compared as a part of another, even if the header has no such name.
    Inner,
    /// An inner type that has no name of its own, so that no header is expected to have it.
    Unnamed,
}

impl Candidate {
    /// Each of `types` once, with the layout that it means.
    pub fn of_types(target: Target, types: &[Type], options: &CheckOptions) -> Result<Vec<Self>> {
        let outermost: HashSet<&Type> = roots(types).into_iter().collect();
        let unnamed = named_by_place(types);
        let mut rules = Rules::new(target);
        let mut seen = HashSet::new();
        let mut candidates = Vec::new();
        for ty in types.iter().filter(|ty| seen.insert(*ty)) {
            let role = match (outermost.contains(ty), unnamed.contains(ty)) {
                (true, _) => Role::Outermost,
                (_, true) => Role::Unnamed,
                _ => Role::Inner,
            };
            candidates.push(Self {
                role,
                ..Self::new(candidates.len(), ty.to_string(), rules.layout(ty)?, options)
            });
        }
        if candidates.is_empty() { Err(nothing_to_check()) } else { Ok(candidates) }
    }

    /// Hosts' layouts, each under its own name, to be compared by bytes.
    pub fn of_layouts(layouts: &[Layout], options: &CheckOptions) -> Result<Vec<Self>> {
        let inner = inner_names(layouts);
        let candidate = |(position, layout): (usize, &Layout)| {
            let name = layout.to_string();
            let role = if inner.contains(&name) { Role::Inner } else { Role::Outermost };
            Self {
                role,
                compare: Compare::Bytes,
                ..Self::new(position, name, layout.clone(), options)
            }
        };
        if layouts.is_empty() {
            return Err(nothing_to_check());
        }
        Ok(layouts.iter().enumerate().map(candidate).collect())
    }

    pub fn new(position: usize, name: String, host: Layout, options: &CheckOptions) -> Self {
        Self {
            position,
            kernel_name: options.kernel_name(&name).to_owned(),
            name,
            host,
            predicted: None,
            sketch: None,
            compare: options.compare.unwrap_or(Compare::Names),
            role: Role::Outermost,
            read: None,
            suspicion: None,
        }
    }

    /// What to ask a compiler for.
    pub fn subject(&self, outline: &Outline, target: Target) -> Subject {
        let expected = self.predicted.as_ref().unwrap_or(&self.host).clone();
        let subject = Subject::in_header(&self.kernel_name, expected, outline, target);
        Subject { sketch: self.sketch.clone(), ..subject }
    }

    /// Has the probe ask for the members of `own`, which is what libclang makes of a C++ type.
    pub fn read_as(&mut self, qualified_name: &str, own: &Layout) {
        self.kernel_name = qualified_name.to_owned();
        self.sketch = Some(SketchMember::of(own));
        self.read = Some(own.clone());
    }

    pub fn dispute(&self, settled: &[Quirk]) -> Option<Dispute> {
        match &self.read {
            Some(own) => own.dispute(settled),
            None => self.suspicion.clone().filter(|it| !settled.contains(&it.quirk)),
        }
    }
}

pub(super) fn nothing_to_check() -> Error {
    error!(Argument, "there is no type to check, and a check of nothing must not pass")
}

/// Complex numbers, options, the parts of enums with data, and the types that are named after their place, such as `Cell_head`.
fn named_by_place(types: &[Type]) -> HashSet<&Type> {
    let mut unnamed = HashSet::new();
    for ty in reachable(types) {
        unnamed.extend(ty.generated_parts());
        let places: Vec<(&str, &Type)> = match ty.kind() {
            Kind::Record(record) => {
                record.fields.iter().map(|field| (field.label(), &field.ty)).collect()
            }
            Kind::Alias(_, target) => vec![("element", target)],
            _ => Vec::new(),
        };
        for (label, inner) in places {
            let inner = inner.dimensions().0;
            if inner.as_complex().is_some()
                || inner.as_optional().is_some()
                || inner.name() == Some(&format!("{ty}_{label}"))
            {
                unnamed.insert(inner);
            }
        }
    }
    unnamed
}

/// The names of the types of all members of `layouts`, at any depth.
fn inner_names(layouts: &[Layout]) -> HashSet<String> {
    let mut names = HashSet::new();
    let mut seen = HashSet::new();
    let mut pending: Vec<&Layout> = layouts.iter().collect();
    while let Some(layout) = pending.pop() {
        for inner in layout.members().iter().map(|member| member.layout.dimensions().0) {
            if seen.insert(inner.identity()) {
                names.insert(inner.to_string());
                pending.push(inner);
            }
        }
    }
    names
}
