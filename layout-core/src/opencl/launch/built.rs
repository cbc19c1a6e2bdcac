//! A built program, and what is known about it so far.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::text::ProgramText;
use crate::check::Admission;
use crate::error::Result;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::opencl::compiler::DeclaringText;
use crate::opencl::driver;
use crate::opencl::handle::Device;
use crate::probe::Measured;

pub(super) struct Built {
    /// With the program's build options.
    pub device: Device,
    pub raw: Arc<driver::Program>,
    pub text: ProgramText,
    /// The compiler's warnings.
    pub log: String,
    /// The types that we declared, by their C names.
    pub declared: HashMap<String, Type>,
    /// By a parameter's type and the identity of an argument's layout, which is kept beside it.
    pub admissions: Mutex<ByLayout<Admission>>,
    /// By a type's name and the identity of what it was expected to be, which is kept beside it.
    pub measured: Mutex<ByLayout<Measured>>,
    /// By a kernel's name: whether the driver hands it its values intact.
    pub deliveries: Mutex<HashMap<String, Result<()>>>,
    with_argument_info: OnceLock<Option<Arc<driver::Program>>>,
}

type ByLayout<T> = HashMap<(String, usize), (Layout, T)>;

impl Built {
    pub fn new(
        device: Device,
        raw: Arc<driver::Program>,
        text: ProgramText,
        log: String,
        declared: HashMap<String, Type>,
    ) -> Self {
        Self {
            device,
            raw,
            text,
            log,
            declared,
            admissions: Mutex::default(),
            measured: Mutex::default(),
            deliveries: Mutex::default(),
            with_argument_info: OnceLock::new(),
        }
    }

    /// The same source, built again so that the driver names its parameters' types.
    pub fn with_argument_info(&self) -> Option<&Arc<driver::Program>> {
        let build = |unit: &DeclaringText| {
            let options = format!("{} -cl-kernel-arg-info", unit.options);
            let built = self.device.context.build(unit.text, options.trim_start());
            built.map_err(|failure| failure.explain(unit.name))
        };
        self.with_argument_info.get_or_init(|| self.ask(build).ok().flatten()).as_ref()
    }

    /// Has `question` compile something after the program's text. `None` if that cannot be done,
    /// or its answer may be about other text. It fails only where trying again may succeed.
    pub fn ask<T>(&self, question: impl Fn(&DeclaringText) -> Result<T>) -> Result<Option<T>> {
        match self.text.compile(&self.device, |prepared| question(&prepared.unit())) {
            Err(error) if error.is_failed_command() => Err(error),
            outcome => Ok(outcome.ok().filter(|_| !self.text.may_have_changed())),
        }
    }
}
