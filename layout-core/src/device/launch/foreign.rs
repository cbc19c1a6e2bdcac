//! Arguments from another language's OpenCL binding, which makes the launch itself. The Python package
//! is built on this, and it is no part of the API.

use std::mem::MaybeUninit;

use opencl3::types::{cl_mem, cl_sampler};

use super::argument::{Binding, ForeignSetting};
use super::kernel::Kernel;
use super::own_types::without_tag;
use crate::check::{Given, Passing, misreadings};
use crate::error::{Result, error};
use crate::layout::{Layout, Shape, TypeConverter};
use crate::probe::member_count::may_hide_members;
use crate::report::{Finding, Rule};
use crate::types::Type;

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
        let Some(layout) = parameter.layout(None, &self.program)? else { return Ok(None) };
        match self.program.declared.get(without_tag(&parameter.bare_type)) {
            Some(declared) => declared.with_layout(&layout).map(Some),
            None => Ok(TypeConverter::default().convert(&layout, &parameter.name).ok()),
        }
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
        let Some(wanted) = parameter.layout(Some(&given), &self.program)? else {
            return Ok(doubt("its type cannot be measured, and was not compared".to_owned())
                .filter(|_| parameter.bare_type != "void"));
        };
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
            let hidden = may_hide_members(&wanted)
                .then(|| "macros declare its members, so its padding may hold more".to_owned());
            // The fourth lane of a row is the padding of a vector of three.
            let first = warnings.first().filter(|_| wanted.number().is_none());
            return Ok(first.map(Finding::to_string).or(hidden).and_then(doubt));
        };
        let name = &parameter.bare_type;
        let is_value = parameter.passing() == Some(Passing::Value);
        let what = if is_value { "" } else { "an array of " };
        let cause = match wanted.shape() {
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
