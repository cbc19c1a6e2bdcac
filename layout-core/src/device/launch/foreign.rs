//! Arguments from another language's OpenCL binding, which makes the launch itself. The Python package
//! is built on this, and it is no part of the API.

use std::collections::HashMap;
use std::mem::MaybeUninit;

use opencl3::types::{cl_mem, cl_sampler};

use super::argument::{Binding, ForeignSetting};
use super::kernel::Kernel;
use super::own_types::without_tag;
use crate::check::{Given, Passing, misreadings};
use crate::error::{Result, error};
use crate::layout::{CType, Layout, Member, Origin, Shape, TypeConverter, is_padding};
use crate::probe::member_count::may_hide_members;
use crate::report::{Finding, Rule};
use crate::types::{RecordKind, Scalar, Type};

#[doc(hidden)]
pub enum Foreign<'a> {
    /// Bytes of a layout that `value_type` has given, or `check_foreign_type` has passed.
    Value(&'a Layout, &'a [u8]),
    /// A buffer or an image.
    Memory(cl_mem),
    Sampler(cl_sampler),
    Local(usize),
    Null,
}

#[doc(hidden)]
impl Kernel {
    /// Each as it is declared, and whether it takes a value.
    pub fn declarations(&self) -> Vec<(String, bool)> {
        let takes_value = |passing| matches!(passing, Some(Passing::Value) | None);
        self.parameters
            .iter()
            .map(|parameter| (parameter.to_string(), takes_value(parameter.passing())))
            .collect()
    }

    /// The type of a parameter by value, with the device's layout. `None` if not all of it is known.
    pub fn value_type(&self, index: usize) -> Result<Option<Type>> {
        let parameter = self.parameter(index)?;
        let Some(layout) = self.parameter_layout(index, None)? else { return Ok(None) };
        match self.program.declared.get(without_tag(&parameter.bare_type)) {
            Some(declared) => declared.with_layout(&layout).map(Some),
            None => Ok(with_parts_changed(&layout, &describable)
                .and_then(|layout| TypeConverter::default().convert(&layout, &parameter.name))
                .ok()),
        }
    }

    /// Whether a member has a name like padding, and the program's text never reads one of that name.
    /// A convolution's `pad` is data.
    pub fn is_padding(&self, name: &str) -> bool {
        let files = &self.program.text.files.all;
        is_padding(name) && !files.iter().any(|file| reads_member(&file.part.text, name))
    }

    /// What a parameter holds or points to. `like` names members to look for.
    fn parameter_layout(&self, index: usize, like: Option<&Layout>) -> Result<Option<Layout>> {
        let parameter = self.parameter(index)?;
        let Some(layout) = parameter.layout(like, &self.program)? else { return Ok(None) };
        // Macros declare pyopencl's complex types, so their members are found only by asking for them.
        let guess = with_parts_changed(&layout, &unknown_as_complex)?;
        if guess.identity() == layout.identity() {
            return Ok(Some(layout));
        }
        let found = parameter.layout(Some(&guess), &self.program)?;
        Ok(found.filter(|found| !may_hide_members(found)).or(Some(layout)))
    }

    /// Marks the members of a record that are data in spite of their names.
    fn with_reads(&self, layout: &Layout) -> Result<Layout> {
        let Shape::Record(name, kind, members) = layout.shape() else { return Ok(layout.clone()) };
        let mut members = members.clone();
        for member in &mut members {
            if is_padding(member.label()) && !self.is_padding(member.label()) {
                member.is_read = Some(true);
            }
        }
        reshaped(layout, Shape::Record(name.clone(), *kind, members))
    }

    /// Holds the type of a value, or of a buffer's elements, against the parameter. If they come in
    /// rows of `row` elements, a row may be a vector. Gives what could not be shown to be right.
    pub fn check_foreign_type(
        &self,
        index: usize,
        ty: &Type,
        row: Option<usize>,
    ) -> Result<Option<String>> {
        let parameter = self.parameter(index)?;
        let mut given = Layout::predicted(ty)?;
        let doubt = |cause: String| {
            Some(self.about(index, error!(Argument, "{cause}")).message().to_owned())
        };
        let Some(wanted) = self.parameter_layout(index, Some(&given))? else {
            return Ok(doubt("its type cannot be measured, and was not compared".to_owned())
                .filter(|_| parameter.bare_type != "void"));
        };
        let wanted = with_parts_changed(&wanted, &|part| self.with_reads(part))?;
        let is_scalar = given.number().is_some_and(|number| number.lanes() == 1);
        let holds_several = wanted.number().is_some_and(|number| number.lanes() > 1)
            || matches!(wanted.shape(), Shape::Array(..));
        if let Some(len) = row.filter(|_| is_scalar && holds_several) {
            given = Layout::array(given, len)?;
        }
        let is_harmless = |finding: &Finding| {
            matches!(finding.rule, Some(Rule::Name | Rule::ExtraMember | Rule::NotCompared))
        };
        let (warnings, errors): (Vec<_>, Vec<_>) =
            misreadings(&given, &wanted).into_iter().partition(is_harmless);
        let Some(first) = errors.first() else {
            let is_unknown = |finding: &Finding| finding.rule == Some(Rule::NotCompared);
            if may_hide_members(&wanted) || warnings.iter().any(is_unknown) {
                let cause =
                    "it was not compared in full, as not all members of its type can be found";
                return Ok(doubt(format!("{cause}; a macro may declare them")));
            }
            // The fourth lane of a row is the padding of a vector of three.
            let first = warnings.first().filter(|_| wanted.number().is_none());
            return Ok(first.map(Finding::to_string).and_then(doubt));
        };
        let name = &parameter.bare_type;
        let is_value = parameter.passing() == Some(Passing::Value);
        let what = if is_value { "" } else { "an array of " };
        let cause = match wanted.shape() {
            Shape::Record(..) if !given.members().is_empty() && is_value => {
                error!(Argument, "the kernel would misread this value as `{name}`: {first}")
                    .help("pass a dict, or a record of the dtype that `dtypes_from` gives")
            }
            Shape::Record(..) if !given.members().is_empty() => {
                error!(Argument, "the kernel would misread these records as `{name}`: {first}")
                    .help("upload them with `to_device`, and the dtype that `dtypes_from` gives")
            }
            _ if first.found.contains("byte order") => {
                error!(Argument, "{what}`{given}` was given in the other byte order")
                    .help("convert it, as `to_device` does")
            }
            _ => error!(Argument, "{what}`{given}` was given for `{name}`").help(if is_value {
                "pass the type that the kernel takes, or a Python number"
            } else {
                "pass the type that the kernel takes; to reinterpret an array, pass its `.data`"
            }),
        };
        Err(self.about(index, cause))
    }

    /// # Safety
    ///
    /// A handle must be live, now and in [`apply_for_launch`](Self::apply_for_launch).
    pub unsafe fn set_foreign(&mut self, index: usize, argument: Foreign) -> Result<()> {
        let device = &self.program.device;
        let (given, setting) = match argument {
            Foreign::Value(layout, bytes) if bytes.len() == layout.size() => (
                Given::Value,
                ForeignSetting::Value(
                    layout.clone(),
                    bytes.iter().copied().map(MaybeUninit::new).collect(),
                ),
            ),
            Foreign::Value(layout, bytes) => {
                return Err(
                    self.about(index, error!(Argument, "{} bytes are no `{layout}`", bytes.len()))
                );
            }
            Foreign::Memory(raw) => {
                // SAFETY: the caller's promise.
                let len = unsafe { device.context.driver.buffer_len(raw) }
                    .map_err(|error| self.about(index, error))?;
                self.check_constant_size(index, len.unwrap_or(0))?;
                (
                    if len.is_some() { Given::Buffer } else { Given::Image },
                    ForeignSetting::Handle(raw.expose_provenance()),
                )
            }
            Foreign::Sampler(raw) => {
                (Given::Sampler, ForeignSetting::Handle(raw.expose_provenance()))
            }
            Foreign::Local(bytes) if bytes == 0 || bytes > device.info().max_local => {
                let cause = error!(
                    Argument,
                    "{bytes} bytes cannot be local memory, which has {}",
                    device.info().max_local
                );
                return Err(
                    self.about(index, cause.help("ask for at least one, and no more than fit"))
                );
            }
            Foreign::Local(bytes) => (Given::Local, ForeignSetting::Local(bytes)),
            Foreign::Null => (Given::Null, ForeignSetting::Handle(0)),
        };
        self.set_binding(index, Binding::Foreign(given, setting))
    }

    /// Makes a launch's checks, and hands the arguments to the driver.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::apply_args`], and the handles among them must be live.
    pub unsafe fn apply_for_launch(&self) -> Result<()> {
        self.check_arguments()?;
        // SAFETY: the caller's promise.
        unsafe { self.apply_args() }
    }
}

/// Whether `text` has `.name` or `->name`, other than to assign to it.
fn reads_member(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + name.len()..];
        let is_whole_word = !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let next = after.trim_start();
        let is_assigned = next.starts_with('=') && !next.starts_with("==");
        (before.ends_with('.') || before.ends_with("->")) && is_whole_word && !is_assigned
    })
}

type Change<'a> = &'a dyn Fn(&Layout) -> Result<Layout>;

/// Rebuilds `layout` from the inside out. What does not change keeps its identity.
fn with_parts_changed(layout: &Layout, change: Change) -> Result<Layout> {
    fn visit(layout: &Layout, change: Change, done: &mut HashMap<usize, Layout>) -> Result<Layout> {
        if let Some(known) = done.get(&layout.identity()) {
            return Ok(known.clone());
        }
        let mut shape = layout.shape().clone();
        let parts = match &mut shape {
            Shape::Array(element, _) => vec![element],
            Shape::Record(_, _, members) => {
                members.iter_mut().map(|member| &mut member.layout).collect()
            }
            _ => Vec::new(),
        };
        let mut has_changed = false;
        for part in parts {
            let changed = visit(part, change, done)?;
            has_changed |= changed.identity() != part.identity();
            *part = changed;
        }
        let result = if has_changed { change(&reshaped(layout, shape)?) } else { change(layout) }?;
        done.insert(layout.identity(), result.clone());
        Ok(result)
    }
    visit(layout, change, &mut HashMap::new())
}

fn reshaped(layout: &Layout, shape: Shape) -> Result<Layout> {
    Ok(Layout::new(shape, layout.size(), layout.align())?.with_origin(layout.origin().clone()))
}

/// A complex number in place of a struct or union of its size that shows no members.
fn unknown_as_complex(layout: &Layout) -> Result<Layout> {
    let is_record = matches!(layout.shape(), Shape::Record(..))
        || matches!(layout.origin().c_type, Some(CType::Other(_)));
    let scalar = [Scalar::Float, Scalar::Double].into_iter().find(|scalar| {
        is_record && layout.members().is_empty() && 2 * scalar.size() == layout.size()
    });
    let Some(scalar) = scalar else { return Ok(layout.clone()) };
    let part = Layout::predicted(&scalar.into())?;
    let members = vec![
        Member::new(Some("real"), 0, part.clone()),
        Member::new(Some("imag"), part.size(), part),
    ];
    let shape = Shape::Record("complex".to_owned(), RecordKind::Struct, members);
    Layout::new(shape, layout.size(), layout.align())
}

/// A measured layout in the form that a `Type` can have, with the same members in the same places.
fn describable(layout: &Layout) -> Result<Layout> {
    match layout.shape() {
        // Its constants were not measured.
        Shape::Enum(number, _) => reshaped(layout, Shape::Number(*number)),
        Shape::Record(name, kind, members) => {
            let mut members = members.clone();
            // The members of anonymous unions are found as the record's own, which is then a union
            // whose members do not all start at its start.
            for member in &mut members {
                if *kind == RecordKind::Union && member.offset > 0 {
                    let holder =
                        Shape::Record(name.clone(), RecordKind::Struct, vec![member.clone()]);
                    *member = Member::new(None, 0, Layout::new(holder, member.end(), 1)?);
                }
            }
            // Without holes, a member that was not found is only another view of those that were.
            let is_partial = layout.origin().is_partial && !layout.holes().is_empty();
            let record = reshaped(layout, Shape::Record(name.clone(), *kind, members))?;
            Ok(record.with_origin(Origin { is_partial, ..layout.origin().clone() }))
        }
        _ => Ok(layout.clone()),
    }
}
