//! Structs and unions.

use std::collections::HashMap;

use super::{Kind, Type, c_name};
use crate::error::{Result, error};

/// Compilers ignore a larger alignment without a word.
const MAX_ALIGN: usize = 1 << 28;

/// How the members of a record share its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordKind {
    /// One after another.
    Struct,
    /// All in the same place.
    Union,
    /// A struct of `re` and `im` that stands for a complex number.
    Complex,
    /// An enum with data, as a struct of a tag and a union. See [`Type::tagged`].
    Tagged,
    /// A struct of `is_some` and `value`. See [`Type::optional`].
    Optional,
}

/// A member of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Field {
    /// The name as the user wrote it, or `None` for an anonymous struct or union.
    pub name: Option<String>,
    /// The type.
    pub ty: Type,
    /// An alignment to raise the member to.
    pub align: Option<usize>,
    /// A stated offset. Without one, the target's rules place the member.
    pub offset: Option<usize>,
    /// A comment for the C.
    pub doc: Option<String>,
}

impl Field {
    /// A named member.
    pub fn new(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self { name: Some(name.into()), ..Self::anonymous(ty.into()) }
    }

    /// A struct or union whose members are reached as if they were the parent's.
    pub fn anonymous(ty: Type) -> Self {
        Self { name: None, ty, align: None, offset: None, doc: None }
    }

    /// The name, or something that stands for it in a message.
    pub(crate) fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("(anonymous)")
    }
}

/// A struct or union. [`Type::record`] validates it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Record {
    /// The name as the user wrote it. C does not see that of an anonymous member.
    pub name: String,
    /// Struct or union.
    pub kind: RecordKind,
    /// The members, in declaration order.
    pub fields: Vec<Field>,
    /// Whether members follow each other without regard to their types' alignment.
    pub packed: bool,
    /// An alignment to raise the record to.
    pub align: Option<usize>,
    /// A stated size. Without one, the target's rules decide.
    pub size: Option<usize>,
    /// A comment for the C.
    pub doc: Option<String>,
}

impl Record {
    /// A record with no attributes.
    pub fn new(name: impl Into<String>, kind: RecordKind, fields: Vec<Field>) -> Self {
        Self { name: name.into(), kind, fields, packed: false, align: None, size: None, doc: None }
    }

    /// The names that are reached from this record, through anonymous members too.
    pub(crate) fn member_names(&self) -> Vec<&str> {
        self.fields.iter().flat_map(names_of).collect()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let name = &self.name;
        c_name::check_len(name)?;
        if self.fields.is_empty() {
            return Err(error!(Type, "`{name}` is empty, and devices disagree on empty structs")
                .help("give it a member"));
        }
        check_alignment(self.align).map_err(|error| error.within(format_args!("`{name}`")))?;
        let mut taken = HashMap::new();
        for (index, field) in self.fields.iter().enumerate() {
            c_name::check_len(field.label()).map_err(|error| error.on_field(index))?;
            validate_field(field, &mut taken).map_err(|error| {
                error.within(format_args!("`{name}.{}`", field.label())).on_field(index)
            })?;
        }
        Ok(())
    }
}

fn names_of(field: &Field) -> Vec<&str> {
    match (&field.name, field.ty.kind()) {
        (Some(name), _) => vec![name],
        (None, Kind::Record(inner)) => inner.member_names(),
        (None, _) => Vec::new(),
    }
}

fn validate_field<'a>(field: &'a Field, taken: &mut HashMap<String, &'a str>) -> Result<()> {
    check_alignment(field.align)?;
    if field.name.is_none()
        && field
            .ty
            .as_record()
            .is_none_or(|inner| !matches!(inner.kind, RecordKind::Struct | RecordKind::Union))
    {
        return Err(
            error!(Type, "only a struct or union can be anonymous").help("give the member a name")
        );
    }
    if field.name.is_none() && field.align.is_some() {
        return Err(error!(Type, "C cannot align an anonymous member")
            .help("put `align` on its struct or union"));
    }
    for name in names_of(field) {
        c_name::claim(taken, c_name::member(name), name)?;
    }
    Ok(())
}

fn check_alignment(align: Option<usize>) -> Result<()> {
    match align {
        Some(align) if !align.is_power_of_two() || align > MAX_ALIGN => {
            Err(error!(Type, "{align} is not an alignment").help("use a power of two, up to 2^28"))
        }
        _ => Ok(()),
    }
}
