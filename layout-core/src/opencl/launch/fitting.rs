//! The facts by which an argument is compared with its parameter.

use super::argument::{Binding, BoundBuffer};
use super::built::Built;
use super::parameter::KernelParameter;
use crate::check::{Admission, Caller, Doubt, Fit, Wanted};
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::layout::{Layout, Shape};
use crate::model::types::c_name::without_tag;
use crate::model::types::{Kind, Scalar, c_name};
use crate::probe::{first_member, shows_constants_of};
use crate::transfer::copy::same_places;

impl Built {
    /// An error is about the argument alone, or the driver.
    pub fn admit(&self, parameter: &KernelParameter, binding: &Binding) -> Result<Admission> {
        if let (Some(given), Some(passing)) = (binding.given(), parameter.passing()) {
            let caller =
                if matches!(binding, Binding::Foreign(..)) { Caller::Python } else { Caller::Rust };
            Fit::of_sort(given, passing).admission(caller).require()?;
        }

        match binding {
            Binding::Value { element, .. } => {
                refuse_addresses(element.layout())?;
                self.admit_type(parameter, element.layout())
            }
            Binding::Local { layout, len } => {
                let room = self.device.info().max_local;
                if *len == 0 || layout.size().saturating_mul(*len) > room {
                    return Err(error!(
                        Argument,
                        "{len} of `{layout}` cannot be local memory, which has {room} bytes"
                    )
                    .help("ask for at least one, and no more than fit"));
                }
                // It holds nothing of the host's that could be misread.
                if parameter.is_void() {
                    Ok(Admission::Runs)
                } else {
                    self.admit_type(parameter, layout)
                }
            }
            Binding::Buffer(buffer) => self.admit_buffer(parameter, buffer),
            Binding::Null if parameter.passing().is_none() => {
                Ok(Fit::Unknown(Doubt::NoParameter).admission(Caller::Rust))
            }
            // Another language has its types compared apart from its handles.
            Binding::Null | Binding::Raw(_) | Binding::Foreign(..) => Ok(Admission::Runs),
        }
    }

    /// What `parameter` holds or points to. `like` names the members and constants to look for.
    pub fn wanted(
        &self,
        parameter: &KernelParameter,
        like: Option<&Layout>,
    ) -> Result<Result<Wanted, Doubt>> {
        let (name, is_pointer) = (parameter.bare_type.as_str(), parameter.is_pointer());
        if parameter.is_void() {
            return Ok(Err(Doubt::VoidPointer));
        }
        if !parameter.has_usable_name() {
            return Ok(Err(Doubt::NoParameter));
        }

        let layout = match parameter.known_type(self) {
            Some(_)
                if parameter.is_built_in()
                    && like.is_some_and(|like| self.has_own_constants_for(like)) =>
            {
                None
            }
            Some(ty) if matches!(ty.kind(), Kind::Number(number) if !number.scalar().is_pointer_sized()) => {
                Some(Layout::predicted(ty)?)
            }
            Some(ty) => Some(self.device.measure_one(ty)?),
            None => None,
        };
        Ok(match layout {
            Some(layout) => Ok(Wanted::known(name, layout, is_pointer)),
            None => match self.measure(name, like)? {
                Some(measured) => Ok(Wanted::measured(name, measured, is_pointer)),
                None => Err(Doubt::Unmeasured),
            },
        })
    }

    fn admit_buffer(&self, parameter: &KernelParameter, buffer: &BoundBuffer) -> Result<Admission> {
        self.device.check_owns(&buffer.device)?;
        let Some(pointee) = &buffer.pointee else { return Ok(Admission::Runs) };

        let (ty, measured) = (&buffer.element.codec.host.ty, buffer.element.layout());
        if buffer.device.build_options != self.device.build_options
            && !same_places(measured, &self.device.measure_one(ty)?)
        {
            return Err(error!(Argument, "`{ty}` has one layout under the program's build options, and another under the buffer's")
                .help("make both from one `device.with_build_options(..)`"));
        }

        if buffer.bytes_allowed && matches!(parameter.bare_type.as_str(), "char" | "uchar" | "void")
        {
            return Ok(Admission::Runs);
        }
        self.admit_type(parameter, pointee)
    }

    fn admit_type(&self, parameter: &KernelParameter, given: &Layout) -> Result<Admission> {
        // Layouts of one number are alike, so they share an answer.
        let key = match given.shape() {
            Shape::Number(number) if parameter.is_number(*number) => return Ok(Admission::Runs),
            Shape::Number(number) => {
                (format!("{} {number} {}", parameter.type_name, given.size()), 0)
            }
            _ => (parameter.type_name.clone(), given.identity()),
        };

        let mut known = lock(&self.admissions);
        if let Some((_, admission)) = known.get(&key) {
            return Ok(admission.clone());
        }
        let admission = self.fit(parameter, given)?.admission(Caller::Rust);
        known.insert(key, (given.clone(), admission.clone()));
        Ok(admission)
    }

    fn fit(&self, parameter: &KernelParameter, given: &Layout) -> Result<Fit> {
        let element = given.dimensions().0;
        let has_name =
            |layout: &Layout| matches!(layout.shape(), Shape::Record(..) | Shape::Enum(..));
        let wanted =
            match self.wanted(parameter, Some(if has_name(element) { element } else { given }))? {
                Ok(wanted) => wanted,
                Err(doubt) => return Ok(Fit::Unknown(doubt)),
            };

        let is_declared = self.declared.contains_key(without_tag(&wanted.name));
        Ok(Fit::of_rust_type(given, wanted, is_declared))
    }

    /// Whether `layout` is an enum that the kernel may take as an integer, with constants of its own.
    fn has_own_constants_for(&self, layout: &Layout) -> bool {
        let Shape::Enum(_, definition) = layout.shape() else { return false };
        !self.declared.contains_key(&c_name::global(&definition.name))
            && shows_constants_of(layout, definition, self.text.outline())
    }
}

fn refuse_addresses(value: &Layout) -> Result<()> {
    let Some((path, number)) = first_member(value, Scalar::is_pointer_sized) else { return Ok(()) };
    let member = if path.is_empty() { String::new() } else { format!(" (the member `{path}`)") };
    Err(error!(Argument, "OpenCL forbids `{number}`{member} in an argument by value")
        .help("pass it in a buffer, or use `ulong`, which is `u64` in Rust"))
}
