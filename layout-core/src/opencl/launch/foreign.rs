//! Arguments from another language's OpenCL binding, which makes the launch itself. The Python package
//! is built on this, and it is no part of the API.

use std::mem::MaybeUninit;

use opencl3::types::{cl_command_queue, cl_event, cl_kernel, cl_mem, cl_sampler};

use super::argument::{Binding, ForeignSetting};
use super::by_value::set_by_value;
use super::kernel::Kernel;
use crate::check::{
    Caller, Doubt, Fit, Wanted, as_read_by, may_leave_out, value_type, with_parts_changed,
};
use crate::error::{Result, error};
use crate::model::arguments::{Given, Passing};
use crate::model::layout::{CType, Layout, Member, Shape};
use crate::model::types::c_name::without_tag;
use crate::model::types::{RecordKind, Scalar, Type};
use crate::opencl::driver::{self, Setting};
use crate::probe::Hidden;

/// An argument from another language.
#[allow(missing_docs)]
pub enum Foreign<'a> {
    /// Bytes of a layout that `value_type` has given, or `check_foreign_type` has passed.
    Value(&'a Layout, &'a [u8]),
    /// A buffer or an image.
    Memory(cl_mem),
    /// The same, which may overlap other arguments.
    UncheckedMemory(cl_mem),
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

    /// The same function, for a kernel that the other binding has made of the same program.
    ///
    /// # Safety
    ///
    /// `raw` must be a live kernel.
    pub unsafe fn with_foreign(&self, raw: cl_kernel) -> Result<Self> {
        // SAFETY: the caller's promise.
        let raw = unsafe { driver::Kernel::adopt(&self.program.device.context.driver, raw) }?;
        Self::new(self.program.clone(), &self.name, raw)
    }

    /// Checks an argument, and hands it to the driver.
    ///
    /// # Safety
    ///
    /// A handle must be live, now and in each launch with it.
    pub unsafe fn set_foreign(&mut self, index: usize, argument: Foreign) -> Result<()> {
        // SAFETY: the caller's promise.
        let binding = unsafe { self.foreign_binding(index, &argument) }?;
        self.set_binding(index, binding)?;

        let raw = &mut self.raw_mut().raw;
        // SAFETY: the parameter takes this sort of argument, and initialised bytes are valid as
        // bytes that may not be.
        let outcome = unsafe {
            match argument {
                Foreign::Value(layout, bytes) => {
                    let bytes = &*(std::ptr::from_ref(bytes) as *const [MaybeUninit<u8>]);
                    set_by_value(raw, index, layout, bytes)
                }
                Foreign::Memory(handle)
                | Foreign::UncheckedMemory(handle)
                | Foreign::Sampler(handle) => raw.set(index, Setting::Memory(handle)),
                Foreign::Local(bytes) => raw.set(index, Setting::Local(bytes)),
                Foreign::Null => raw.set(index, Setting::Memory(std::ptr::null_mut())),
            }
        };

        outcome.map_err(|error| {
            self.clear(index);
            self.about(index, error)
        })
    }

    /// # Safety
    ///
    /// A handle must be live.
    unsafe fn foreign_binding(&self, index: usize, argument: &Foreign) -> Result<Binding> {
        let device = &self.program.device;
        let (context, room) = (&device.context.driver, device.info().max_local);
        let about = |cause| self.about(index, cause);

        let (given, setting) = match *argument {
            Foreign::Value(layout, bytes) if bytes.len() != layout.size() => {
                return Err(about(error!(Argument, "{} bytes are no `{layout}`", bytes.len())));
            }
            Foreign::Value(layout, _) => (Given::Value, ForeignSetting::Value(layout.clone())),
            Foreign::Memory(raw) | Foreign::UncheckedMemory(raw) => {
                // SAFETY: the caller's promise.
                let len = unsafe { context.buffer_len(raw) }.map_err(about)?;
                self.check_constant_size(index, len.unwrap_or(0))?;

                match (len, argument) {
                    (None, _) => (Given::Image, ForeignSetting::Other),
                    (_, Foreign::UncheckedMemory(_)) => (Given::Buffer, ForeignSetting::Other),
                    _ => {
                        // SAFETY: as above, and it is a buffer.
                        let extent = unsafe { context.extent_of(raw) }.map_err(about)?;
                        (Given::Buffer, ForeignSetting::Buffer(extent))
                    }
                }
            }
            Foreign::Sampler(_) => (Given::Sampler, ForeignSetting::Other),
            Foreign::Local(bytes) if bytes == 0 || bytes > room => {
                let cause =
                    error!(Argument, "{bytes} bytes cannot be local memory, which has {room}");
                return Err(about(cause.help("ask for at least one, and no more than fit")));
            }
            Foreign::Local(bytes) => (Given::Local, ForeignSetting::Local(bytes)),
            Foreign::Null => (Given::Null, ForeignSetting::Other),
        };
        Ok(Binding::Foreign(given, setting))
    }

    /// Makes a launch's checks of the arguments as a whole.
    pub fn check_foreign_launch(&self) -> Result<()> {
        self.check_arguments()
    }

    /// Lets a launch wait for `event`. Returns false if it need not, as the event is on the launch's
    /// own `ordered_queue`.
    ///
    /// # Safety
    ///
    /// `event` must be live.
    pub unsafe fn prepare_foreign_wait(
        &self,
        event: cl_event,
        ordered_queue: Option<cl_command_queue>,
    ) -> Result<bool> {
        // SAFETY: the caller's promise.
        unsafe { self.program.device.context.driver.prepare_wait(event, ordered_queue) }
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
