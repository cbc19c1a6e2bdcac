//! Names to types and back, and the C declarations that use those names.
//!
//! ```
//! use cl_layout::registry::Registry;
//! use cl_layout::types::{Scalar, Type};
//!
//! let mut registry = Registry::opencl();
//! let row = Type::array(Scalar::Long.into(), &[10])?;
//! registry.get_or_register(&["Row", "row_t"], &row)?;
//! assert_eq!(registry.name_of(&row), Some("Row"));
//!
//! let parameter = registry.parse_parameter("__global const row_t *restrict rows")?;
//! assert_eq!((parameter.name.as_str(), &parameter.ty), ("rows", &Some(row)));
//! # Ok::<(), cl_layout::Error>(())
//! ```

mod ambiguous;
mod name_sets;
mod parameter;
mod spelling;

use std::collections::HashMap;

pub(crate) use ambiguous::two_meanings;
pub use name_sets::{DataModel, NameSet};
pub use parameter::{AddressSpace, Parameter, Qualifiers};
pub(crate) use spelling::canonical;

use crate::error::{Result, error, nearest};
use crate::model::types::{Scalar, Type, reachable};

/// A plain value that maps names to types and back. A call that fails changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    types: HashMap<String, Type>,
    printed_names: HashMap<Type, String>,
    declared: Vec<Type>,
}

impl Registry {
    /// A registry with no names.
    pub fn new() -> Self {
        Self::default()
    }

    /// A registry with the names of OpenCL C.
    pub fn opencl() -> Self {
        let mut registry = Self::new();
        NameSet::OpenCl.entries().into_iter().for_each(|(name, ty)| registry.insert(name, ty));
        registry
    }

    /// Registers `types` and their inner types under their own names.
    pub fn register_types(&mut self, types: &[Type]) -> Result<()> {
        let entries = own_names(types);
        self.check(&entries)?;
        self.declare(entries);
        Ok(())
    }

    /// Registers `ty` under all of `names`, and its inner types under their own. The first name
    /// that a type ever gets is its printed name. Registering the same again only returns it.
    pub fn get_or_register(&mut self, names: &[&str], ty: &Type) -> Result<Type> {
        let mut aliases = Vec::new();
        for name in names.iter().map(|name| canonical(name)) {
            if name.is_empty() {
                return Err(error!(Name, "`{ty}` cannot be registered under an empty name"));
            }
            aliases.push((name, ty.clone()));
        }
        let own = own_names(std::slice::from_ref(ty));
        self.check(&[&aliases[..], &own[..]].concat())?;
        let is_typedef = |name: &&String| {
            !self.types.contains_key(*name)
                && Some(name.as_str()) != ty.name()
                && !name.contains(' ')
        };
        let typedefs = aliases
            .iter()
            .map(|(name, _)| name)
            .filter(is_typedef)
            .map(|name| Type::alias(name, ty.clone()));
        let typedefs = typedefs.collect::<Result<Vec<_>>>()?;

        if let Some((first, _)) = aliases.first() {
            self.printed_names.entry(ty.clone()).or_insert_with(|| first.clone());
        }
        self.declare(own);
        self.declared.extend(typedefs);
        aliases.into_iter().for_each(|(name, ty)| self.insert(name, ty));
        Ok(ty.clone())
    }

    /// Adds a ready set of names. Where OpenCL C's pointer-sized integers are there already, they stay.
    pub fn add_names(&mut self, set: NameSet) -> Result<()> {
        let is_opencls = |name: &str| {
            Scalar::POINTER_SIZED
                .iter()
                .any(|word| word.name() == name && self.get(name) == Some(&(*word).into()))
        };
        let mut entries = set.entries();
        entries.retain(|(name, _)| !is_opencls(name));
        self.check(&entries)?;
        entries.into_iter().for_each(|(name, ty)| self.insert(name, ty));
        Ok(())
    }

    /// The type called `name`, in any of C's spellings of it.
    pub fn get(&self, name: &str) -> Option<&Type> {
        self.types.get(name).or_else(|| self.types.get(&canonical(name)))
    }

    /// The one type that all of `names` stand for.
    pub fn lookup(&self, names: &[&str]) -> Result<&Type> {
        let (first, others) =
            names.split_first().ok_or_else(|| error!(Name, "a lookup needs a name"))?;
        let ty = self.require(first)?;
        for name in others {
            let other = self.require(name)?;
            if other != ty {
                return Err(error!(Name, "`{first}` is `{ty}`, but `{name}` is `{other}`")
                    .help("look them up one by one"));
            }
        }
        Ok(ty)
    }

    /// The printed name of `ty`.
    pub fn name_of(&self, ty: &Type) -> Option<&str> {
        self.printed_names.get(ty).map(String::as_str)
    }

    /// What a header must declare for the registered names, inner types first. Ready names need
    /// no declaration.
    pub fn types(&self) -> &[Type] {
        &self.declared
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.types.keys().map(String::as_str)
    }

    fn require(&self, name: &str) -> Result<&Type> {
        self.get(name).ok_or_else(|| {
            let remedy = nearest(name, self.names()).map(|near| format!("did you mean `{near}`?"));
            error!(Name, "no type is called `{name}`")
                .help(remedy.unwrap_or_else(|| "register it first".to_owned()))
        })
    }

    fn check(&self, entries: &[(String, Type)]) -> Result<()> {
        let mut added: HashMap<&str, &Type> = HashMap::new();
        for (name, ty) in entries {
            let holder = self.types.get(name).unwrap_or_else(|| added.entry(name).or_insert(ty));
            if holder != ty {
                return Err(error!(Name, "the name `{name}` is taken by another type")
                    .help("rename one of them; in Rust, with `#[cl(name = \"..\")]`"));
            }
        }
        Ok(())
    }

    fn declare(&mut self, entries: Vec<(String, Type)>) {
        for (name, ty) in entries {
            if !self.types.contains_key(&name) {
                self.declared.push(ty.clone());
            }
            self.insert(name, ty);
        }
    }

    fn insert(&mut self, name: String, ty: Type) {
        self.printed_names.entry(ty.clone()).or_insert_with(|| name.clone());
        self.types.insert(name, ty);
    }
}

fn own_names(types: &[Type]) -> Vec<(String, Type)> {
    reachable(types)
        .into_iter()
        .filter_map(|ty| Some((ty.name()?.to_owned(), ty.clone())))
        .collect()
}
