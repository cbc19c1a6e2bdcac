//! The names that declarations add to a C file, where types and enum constants share one scope.

use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::model::types::{Enum, Kind, Type, c_name};

/// The file-scope names of some declared types, before they are made C identifiers.
pub(crate) struct GlobalNames<'a> {
    declared: Vec<&'a Type>,
    /// The constants that several enums have, as C would spell them.
    shared: HashSet<String>,
}

impl<'a> GlobalNames<'a> {
    pub fn new(declared: &[&'a Type]) -> Self {
        let mut seen = HashSet::new();
        let shared = enums(declared)
            .flat_map(|definition| &definition.values)
            .map(|(constant, _)| c_name::global(constant))
            .filter(|word| !seen.insert(word.clone()))
            .collect();
        Self { declared: declared.to_vec(), shared }
    }

    /// A constant that several enums have gets its enum's name before it, in each of them.
    pub fn constant(&self, definition: &Enum, constant: &str) -> String {
        if self.shared.contains(&c_name::global(constant)) {
            format!("{}_{constant}", definition.name)
        } else {
            constant.to_owned()
        }
    }

    /// Each constant that several enums have, with the name that it gets.
    pub fn qualified(&self) -> impl Iterator<Item = (&str, String)> {
        let constants = enums(&self.declared).flat_map(|definition| {
            let constants = definition.values.iter();
            constants.map(|(name, _)| (name.as_str(), self.constant(definition, name)))
        });
        constants.filter(|(name, qualified)| name != qualified)
    }

    /// Every type's name, each followed by its constants.
    pub fn all(&self) -> Vec<String> {
        let mut names = Vec::new();
        for ty in &self.declared {
            names.extend(ty.name().map(str::to_owned));
            if let Kind::Enum(definition) = ty.kind() {
                names.extend(
                    definition.values.iter().map(|(name, _)| self.constant(definition, name)),
                );
            }
        }
        names
    }

    /// Refuses two names that `spell` makes one.
    pub fn check(&self, spell: impl Fn(&str) -> String) -> Result<()> {
        let names = self.all();
        let mut taken = HashMap::new();
        names
            .iter()
            .try_for_each(|name| c_name::claim(&mut taken, spell(name), name))
            .map_err(|error| error.help("rename one of them; in Rust, with `#[cl(name = \"..\")]`"))
    }
}

fn enums<'a>(types: &[&'a Type]) -> impl Iterator<Item = &'a Enum> {
    types.iter().filter_map(|ty| match ty.kind() {
        Kind::Enum(definition) => Some(&**definition),
        _ => None,
    })
}
