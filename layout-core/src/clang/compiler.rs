//! libclang as a compiler that answers probes, for a target that it only predicts.

use clang::{Entity, EntityKind, EvaluationResult};

use super::unit::{Extent, ParseError, Unit};
use super::{Dialect, LibClang};
use crate::error::{Error, Result, error};
use crate::model::types::Target;
use crate::probe::{Compiler, PROBE_TABLE, Query, Reply};
use crate::source::Header;

struct ClangCompiler<'a> {
    index: &'a clang::Index<'a>,
    header: &'a Header,
    dialect: &'a Dialect,
    arguments: &'a [String],
    /// CUDA's host code often needs what is not installed. The types that it touches were refused.
    old_errors: &'a [ParseError],
}

impl LibClang {
    /// Lends `job` a compiler for `header`.
    pub(crate) fn with_compiler<T>(
        &self,
        header: &Header,
        dialect: &Dialect,
        job: impl FnOnce(&dyn Compiler) -> Result<T>,
    ) -> Result<T> {
        let index = self.index();
        let (arguments, alone) = self.best_reading(&index, header, dialect, Extent::Types)?;
        if !alone.errors.is_empty() && dialect.target == Target::OpenCl {
            self.read(header, dialect, &[])?.require_no_errors()?;
        }

        let old_errors = if dialect.target == Target::Cuda { &alone.errors[..] } else { &[] };
        job(&ClangCompiler { index: &index, header, dialect, arguments: &arguments, old_errors })
    }
}

impl Compiler for ClangCompiler<'_> {
    fn target(&self) -> Target {
        self.dialect.target
    }

    fn max_table_bytes(&self) -> usize {
        usize::MAX
    }

    fn reply(&self, query: &Query) -> Result<Reply> {
        let unit = Unit::parse(
            self.index,
            self.header,
            self.dialect,
            self.arguments,
            Extent::Types,
            &query.source,
        )?;

        let mut log = String::new();
        for error in &unit.errors {
            if !self
                .old_errors
                .iter()
                .any(|old| old.place == error.place && old.message == error.message)
            {
                log += &format!("{}: error: {}\n", error.presumed_file, error.message);
            }
        }
        if !log.is_empty() {
            return Ok(Reply::Log(log));
        }
        Ok(Reply::Table(table(unit.tree.get_entity()).unwrap_or_default()))
    }

    /// That was tried before this was made.
    fn compile_alone(&self) -> Result<()> {
        Ok(())
    }

    fn failure(&self, log: String) -> Error {
        error!(Build, "the probe of {} does not compile:\n{log}", self.header.name())
    }
}

/// The bytes that the probe's kernel would copy out.
fn table(file: Entity) -> Option<Vec<u8>> {
    let variable = file
        .get_children()
        .into_iter()
        .rfind(|entity| entity.get_name().as_deref() == Some(PROBE_TABLE))?;
    let list = variable
        .get_children()
        .into_iter()
        .find(|child| child.get_kind() == EntityKind::InitListExpr)?;
    let word = |item: Entity| match item.evaluate()? {
        EvaluationResult::SignedInteger(value) => Some((value as u32).to_le_bytes()),
        EvaluationResult::UnsignedInteger(value) => Some((value as u32).to_le_bytes()),
        _ => None,
    };
    Some(list.get_children().into_iter().map(word).collect::<Option<Vec<_>>>()?.concat())
}
