//! A compiler that answers probes, and the rounds in which it is asked.

use super::assemble::{Found, Members};
use super::layout_probe::{LayoutProbe, Subject};
use super::member_count::{has_more_members, may_hide_members};
use super::query::Query;
use super::question::Detail;
use super::spaces::SpaceOutcome;
use crate::error::{Error, Result};
use crate::model::layout::Language;
use crate::model::types::Target;
use crate::source::Outline;
use crate::text::emit::Padding;

/// An OpenCL device, NVRTC or libclang, with some source that declares types.
pub(crate) trait Compiler {
    fn target(&self) -> Target;

    /// Whether the word `double` compiles.
    fn has_doubles(&self) -> bool {
        true
    }

    fn max_table_bytes(&self) -> usize;

    /// Compiles `query` after the source.
    fn reply(&self, query: &Query) -> Result<Reply>;

    /// Fails if the source does not compile by itself.
    fn compile_alone(&self) -> Result<()>;

    /// The error for a query whose `log` blames none of its questions.
    fn failure(&self, log: String) -> Error;

    /// Sends data through each of `types`, which the source declares with `padding`. It gives no
    /// outcome if there is no device to run on.
    fn send_data(&self, _types: &[&Found], _padding: Padding) -> Result<Vec<Vec<SpaceOutcome>>> {
        Ok(Vec::new())
    }
}

pub(crate) enum Reply {
    /// The bytes of the query's table.
    Table(Vec<u8>),
    /// It does not compile.
    Log(String),
}

/// A type of a user's source.
#[derive(Clone)]
pub(crate) struct Measured {
    pub whole: Found,
    /// With only the members that were expected.
    pub shared: Found,
    pub hidden: Hidden,
}

/// What lies in the bytes of a type for which no member was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    Nothing,
    /// Members whose names only macros make.
    Members,
    Unknown,
}

impl LayoutProbe<'_> {
    /// Asks `compiler` until no question is left.
    pub fn answer(&mut self, compiler: &dyn Compiler) -> Result<()> {
        let mut is_known_to_compile = false;
        while let Some(query) = self.next_query(compiler.max_table_bytes())? {
            match compiler.reply(&query)? {
                Reply::Table(table) => self.accept(&query, &table)?,
                Reply::Log(log) => {
                    // An error in the user's own text must not pass for a missing member.
                    if !is_known_to_compile {
                        compiler.compile_alone()?;
                    }
                    if !self.reject(&query, &log) {
                        return Err(compiler.failure(log));
                    }
                }
            }
            is_known_to_compile = true;
        }
        Ok(())
    }
}

/// What a user's source has for each of `subjects`, if anything.
pub(crate) fn measure(
    compiler: &dyn Compiler,
    outline: &Outline,
    subjects: Vec<Subject>,
) -> Result<Vec<Option<Measured>>> {
    let target = compiler.target();
    let detail = Detail::Kinds { doubles: compiler.has_doubles() };
    // libclang has named every member of such a type. In C++, a name may not be enough to ask by.
    let are_known_whole = Vec::from_iter(subjects.iter().map(|subject| {
        target == Target::OpenCl && subject.expected.origin().language == Language::Kernel
    }));

    let mut probe = LayoutProbe::new(target, detail, outline);
    subjects.into_iter().for_each(|subject| probe.add_type(subject));
    probe.answer(compiler)?;
    let both = probe.found(Members::All)?.into_iter().zip(probe.found(Members::Expected)?);
    let mut all = Vec::from_iter(both.map(|(whole, shared)| {
        Some(Measured { whole: whole?, shared: shared?, hidden: Hidden::Nothing })
    }));

    let mut counts = LayoutProbe::new(target, detail, outline);
    let mut counted = Vec::new();
    for (measured, is_known_whole) in all.iter_mut().zip(are_known_whole) {
        let Some(measured) = measured else { continue };
        if is_known_whole || !may_hide_members(&measured.whole.layout) {
            continue;
        }
        measured.hidden = Hidden::Unknown;
        // C++ counts nothing by an initialiser.
        if target == Target::OpenCl
            && let Some(expression) = has_more_members(&measured.whole)
        {
            counts.add_expression(expression);
            counted.push(measured);
        }
    }
    counts.answer(compiler)?;

    for (measured, has_more) in counted.into_iter().zip(counts.values()) {
        measured.hidden = match has_more {
            Some(0) => Hidden::Nothing,
            Some(_) => Hidden::Members,
            None => Hidden::Unknown,
        };
    }
    Ok(all)
}
