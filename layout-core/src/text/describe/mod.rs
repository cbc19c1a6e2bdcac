//! Reading types from the JSON format and from numpy's forms.
//!
//! ```
//! use cl_layout::describe::Description;
//!
//! let description = Description::parse(r#"[["flag", "|u1"], ["value", "<f4"]]"#, "Sample")?;
//! let layout = cl_layout::Layout::predicted(description.root()?)?;
//! assert_eq!((layout.size(), layout.find("value")?.0), (5, 1));
//! # Ok::<(), cl_layout::Error>(())
//! ```

mod encoding;
mod limit;
mod literals;
mod notation;
mod notes;
pub(crate) mod npy;
mod numpy;
mod own;
pub(crate) mod source;
mod spellings;
mod type_string;
mod value;

use std::path::Path;

pub(crate) use encoding::{Decoded, Encoding};
pub(crate) use limit::read_up_to;
use source::Source;

use crate::error::{Error, Result, error};
use crate::model::layout::Rules;
use crate::model::types::{Target, Type, c_name, roots};
use crate::text::emit;

/// The types of one description, each with a name and a valid layout.
#[derive(Clone, Debug)]
pub struct Description {
    types: Vec<Type>,
    target: Target,
    reading_notes: Vec<String>,
}

impl Description {
    /// Reads a description or `.npy` file. A root without a name takes the file's stem.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = std::fs::File::open(path).map_err(|cause| Error::io(path, cause))?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Source::read(file)
            .and_then(|source| Self::parse(source.text(), &stem))
            .map_err(|error| error.within(path.display()))
    }

    /// Reads any of the forms. A root without a name takes `root_name`. An error's
    /// [`span`](crate::Error::span) points into `text`.
    pub fn parse(text: &str, root_name: &str) -> Result<Self> {
        Self::parse_for(Target::OpenCl, text, root_name)
    }

    /// As [`parse`](Self::parse), which is for OpenCL. A dtype's types state only the offsets that
    /// the target's rules would not give, so they have the dtype's layout in that target alone.
    pub fn parse_for(target: Target, text: &str, root_name: &str) -> Result<Self> {
        limit::check_len(text.len())?;
        let value = notation::parse(text)?;
        let mut reading_notes = Vec::new();
        let types = if numpy::is_dtype(&value) {
            numpy::read(&value, root_name, target, &mut reading_notes)?
        } else {
            own::read(&value, root_name, target, &mut reading_notes)?
        };
        emit::GlobalNames::new(&emit::declared(&types))
            .check(c_name::global)
            .map_err(|error| error.at(&value.span))?;
        Ok(Self { types, target, reading_notes })
    }

    /// The same members, laid out by the target's rules: stated offsets, sizes and packing go.
    pub fn realigned(self) -> Result<Self> {
        let (types, mut rules) = (Type::realigned(&self.types), Rules::new(self.target));
        types.iter().try_for_each(|ty| rules.layout(ty).map(drop))?;
        Ok(Self { types, ..self })
    }

    /// The target that it was read for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The types at the top level, in the description's order.
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// The types that are no part of another.
    pub fn roots(&self) -> Vec<&Type> {
        roots(&self.types)
    }

    /// The one type that is no part of another.
    pub fn root(&self) -> Result<&Type> {
        match self.roots()[..] {
            [root] => Ok(root),
            ref several => {
                Err(error!(Description, "the description has {} outermost types", several.len())
                    .help("pick one from `types()`"))
            }
        }
    }

    /// What a user should know: names that C changes, byte order, misaligned members and the like.
    pub fn notes(&self) -> Vec<String> {
        notes::collect(&self.reading_notes, &self.types, self.target)
    }
}
