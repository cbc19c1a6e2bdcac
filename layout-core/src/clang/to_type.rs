//! From a file's layouts to types, as `cl-layout import` prints them.

use super::declarations::bare;
use super::layouts::lost_alignment;
use super::{Declarations, Declared};
use crate::error::{Error, Result, error};
use crate::model::layout::TypeConverter;
use crate::model::types::{Record, Type};
use crate::source::Oracle;

impl Declarations {
    /// Fails if the file has any error, even one that touches no type.
    pub fn require_no_errors(&self) -> Result<()> {
        if self.log.is_empty() { Ok(()) } else { Err(self.does_not_compile()) }
    }

    /// The types called `names`, which these declarations were read for, and notes for the user.
    /// Without names, a type that a description cannot hold is left out with a note.
    pub fn to_types(&self, names: &[&str]) -> Result<(Vec<Type>, Vec<String>)> {
        let mut importer =
            Importer { file: self, types: TypeConverter::default(), notes: self.notes.clone() };
        let mut types = Vec::new();
        for name in names {
            types.push(importer.declared(self.named(bare(name))?)?);
        }
        for declared in self.types.iter().filter(|_| names.is_empty()) {
            // A kernel may mean each of several that have one name.
            let alone = self.named(&declared.name).map(|_| declared);
            let chosen = if self.is_cuda_kernel { alone } else { Ok(declared) };
            match chosen.and_then(|declared| importer.declared(declared)) {
                Ok(ty) => types.push(ty),
                Err(cause) => importer.notes.push(format!(
                    "`{}` is left out: {}",
                    declared.name,
                    cause.message().replace('\n', " ")
                )),
            }
        }
        if types.is_empty() {
            let causes: String = importer.notes.iter().map(|note| format!("; {note}")).collect();
            return Err(error!(
                Name,
                "{} has no named struct, union or enum to import{causes}", self.file
            )
            .help("check the -D options"));
        }
        Ok((types, importer.notes))
    }
}

struct Importer<'a> {
    file: &'a Declarations,
    types: TypeConverter,
    notes: Vec<String>,
}

impl Importer<'_> {
    /// The type under the declaration's own name.
    fn declared(&mut self, declared: &Declared) -> Result<Type> {
        let layout = declared.layout.as_ref().map_err(Error::clone)?;
        if let Some(dispute) = layout.dispute(Oracle::LibClang.settles(self.file.cuda_compiler)) {
            let (cause, remedy) = dispute.quirk.in_words();
            return Err(error!(
                Type,
                "NVRTC and nvcc may lay it out differently, as `{}` has {cause}", dispute.name
            )
            .help(remedy));
        }

        let name = declared.name.rsplit("::").next().unwrap_or_default();
        let ty = self.types.convert(layout, name)?;
        if ty.name() == Some(name) || name.contains(['<', '>']) {
            return Ok(ty);
        }
        match (declared.align.filter(|align| *align > layout.align()), ty.as_record()) {
            (Some(align), Some(record)) if layout.size().is_multiple_of(align) => {
                return Type::record(Record {
                    name: name.to_owned(),
                    align: Some(align),
                    ..record.clone()
                });
            }
            (Some(align), _) => self.notes.push(lost_alignment(name, align)),
            (None, _) => {}
        }
        Type::alias(name, ty)
    }
}
