//! Arguments from another language's OpenCL binding, which makes the launch itself. The Python package
//! is built on this, and it is no part of the API.

use std::mem::MaybeUninit;

use opencl3::types::{cl_mem, cl_sampler};

use super::argument::{Binding, ForeignSetting};
use super::kernel::Kernel;
use crate::check::{
    Caller, Doubt, Fit, Wanted, as_read_by, may_leave_out, value_type, with_parts_changed,
};
use crate::error::{Result, error};
use crate::model::arguments::{Given, Passing};
use crate::model::layout::{CType, Layout, Member, Shape};
use crate::model::types::c_name::without_tag;
use crate::model::types::{RecordKind, Scalar, Type};
use crate::probe::Hidden;

/// An argument from another language.
#[allow(missing_docs)]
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
        let Ok(Wanted { layout, .. }) = self.wanted(index, None)? else { return Ok(None) };
        match self.program.declared.get(without_tag(&parameter.bare_type)) {
            Some(declared) => declared.with_layout(&layout).map(Some),
            None => Ok(value_type(&layout, &parameter.name)),
        }
    }

    /// Whether a member of this name may be left out of a value.
    pub fn is_padding(&self, name: &str) -> bool {
        may_leave_out(self.program.text.outline(), name)
    }

    /// What a parameter holds or points to. `like` names members to look for.
    fn wanted(&self, index: usize, like: Option<&Layout>) -> Result<Result<Wanted, Doubt>> {
        let (program, parameter) = (&self.program, self.parameter(index)?);
        let wanted = match program.wanted(parameter, like)? {
            Ok(wanted) if parameter.has_own_type(program) => wanted,
            Ok(wanted) if !parameter.is_built_in() => {
                return Ok(Ok(Wanted {
                    layout: as_read_by(program.text.outline(), &wanted.layout)?,
                    ..wanted
                }));
            }
            settled => return Ok(settled),
        };

        // Macros declare pyopencl's complex types, so their members are found only by asking for them.
        let guess = with_parts_changed(&wanted.layout, &unknown_as_complex)?;
        if guess.identity() != wanted.layout.identity()
            && let Ok(found) = program.wanted(parameter, Some(&guess))?
            && found.hidden == Hidden::Nothing
        {
            return Ok(Ok(found));
        }
        Ok(Ok(wanted))
    }

    /// Fails unless the type of a value, or of a buffer's elements, is proven to fit the parameter.
    /// If they come in rows of `row` elements, a row may be a vector.
    pub fn check_foreign_type(&self, index: usize, ty: &Type, row: Option<usize>) -> Result<()> {
        let given = Layout::predicted(ty)?;
        let fit = match self.wanted(index, Some(&given))? {
            Ok(wanted) => Fit::of_rows(given, row, &wanted)?,
            Err(doubt) => Fit::Unknown(doubt),
        };
        fit.admission(Caller::Python).require().map_err(|cause| self.about(index, cause))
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
