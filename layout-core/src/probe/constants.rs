//! Which of a source's constants to ask for, where the host has an enum.

use std::collections::BTreeSet;

use super::spellings;
use crate::model::layout::enumerators::Series;
use crate::model::layout::{Language, Layout};
use crate::model::types::{Enum, Target};
use crate::source::{Outline, SketchMember};

/// The constants of a kernel that may stand for those of an expected enum.
pub(super) enum Constants {
    /// The expected enum is the kernel's own, as libclang has read it.
    Own,
    /// The names of all constants of the kernel's enum.
    Enum(Vec<String>),
    /// Macros, variables or other enums' constants, with the indices of all that are in a series.
    Loose(Vec<Series>, Vec<usize>),
    /// No text shows any, but macros may have made names like the host's.
    Guessed,
    None,
}

impl Constants {
    /// `place` is what the text shows of the member or type that the host has `definition` for.
    pub fn find(
        expected: &Layout,
        definition: &Enum,
        place: Option<&SketchMember>,
        outline: &Outline,
        target: Target,
    ) -> Self {
        if expected.origin().language == Language::Kernel {
            return Self::Own;
        }

        let name = target.global_name(&definition.name);
        let of_same_name = [outline.declared(&name), outline.declared(&format!("enum {name}"))];
        let mut enums = [place].into_iter().chain(of_same_name).flatten();
        if let Some(names) = enums.find_map(|found| found.enumerators.as_deref()) {
            return Self::Enum(names.to_vec());
        }

        let series = outline.constants().series(definition, std::slice::from_ref(&definition.name));
        let indices = BTreeSet::from_iter(series.iter().flat_map(Series::loose));
        if !indices.is_empty() {
            Self::Loose(series, Vec::from_iter(indices))
        } else if outline.may_hide_names || target == Target::Cuda {
            Self::Guessed
        } else {
            Self::None
        }
    }

    /// The spellings of each constant to ask for. In C++, `scope` names the type that was found.
    pub fn spellings(
        &self,
        definition: &Enum,
        scope: Option<&str>,
        outline: &Outline,
    ) -> Vec<Vec<String>> {
        let expected = definition.values.iter().map(|(name, _)| name);
        let within_scope = |name: &String| match scope {
            Some(scope) => vec![
                format!("{scope}::{name}"),
                name.clone(),
                format!("{}::{name}", definition.name),
            ],
            None => vec![name.clone()],
        };

        match self {
            // Another enum's constant may have the same name.
            Self::Own => expected.map(|name| within_scope(name)[..1].to_vec()).collect(),
            Self::Enum(names) => names.iter().map(within_scope).collect(),
            Self::Loose(_, indices) => indices
                .iter()
                .map(|&index| vec![outline.constants().name(index).to_owned()])
                .collect(),
            Self::Guessed => expected
                .map(|name| spellings::of_constant(name, definition, scope, outline))
                .collect(),
            Self::None => Vec::new(),
        }
    }

    /// The constants that compiled, given what came of each of the [`spellings`](Self::spellings).
    /// Unless they are [all](Self::are_all) of an enum, they have the host's names.
    pub fn found(&self, definition: &Enum, values: &[Option<i128>]) -> Vec<(String, i128)> {
        let expected = definition.values.iter();
        let named = |(name, value): (&String, &Option<i128>)| Some((name.clone(), (*value)?));

        match self {
            Self::Own => expected
                .zip(values)
                .map(|((name, predicted), value)| (name.clone(), value.unwrap_or(*predicted)))
                .collect(),
            Self::Enum(names) => names.iter().zip(values).filter_map(named).collect(),
            Self::Loose(series, indices) => {
                let value_of = |loose: usize| values[indices.binary_search(&loose).ok()?];
                let pairs = Series::likeliest(series, definition, value_of)
                    .into_iter()
                    .flat_map(|series| series.pairs);
                pairs
                    .filter_map(|(own, loose)| named((&definition.values[own].0, &value_of(loose))))
                    .collect()
            }
            Self::Guessed | Self::None => {
                expected.map(|(name, _)| name).zip(values).filter_map(named).collect()
            }
        }
    }

    pub fn are_all(&self) -> bool {
        matches!(self, Self::Own | Self::Enum(_))
    }
}

/// Whether the text shows constants that may stand for those of `expected`, an enum.
pub(crate) fn shows_constants_of(expected: &Layout, definition: &Enum, outline: &Outline) -> bool {
    let constants = Constants::find(expected, definition, None, outline, Target::OpenCl);
    matches!(constants, Constants::Enum(_) | Constants::Loose(..))
}
