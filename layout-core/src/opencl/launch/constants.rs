//! Making sure that a program's source leaves the host's constants as they are.

use super::built::Built;
use crate::error::{ErrorKind, Result, error};
use crate::opencl::driver::{BuildFailure, Setting, WorkItems};
use crate::opencl::measure::DeclaringText;
use crate::opencl::prepared::Prepared;
use crate::text::emit::Constant;

const KERNEL: &str = "cl_layout_constants";

/// What the kernel finds of a constant: at the source's end, and in each `#define` that was reached.
const OTHER: u8 = 0;
const SAME: u8 = 1;
const UNDEFINED: u8 = 2;

impl Built {
    /// Fails if the source gives one of `constants` another value, of which compilers only warn. A
    /// default under `#ifndef`, or the same value in other words, is no conflict.
    pub fn check_constants(&self, constants: &[(String, Constant)]) -> Result<()> {
        let suspects = constants
            .iter()
            .filter(|(name, _)| self.text.files.defines(name) || !self.text.is_complete());
        self.check_values(&Vec::from_iter(suspects))
    }

    fn check_values(&self, constants: &[&(String, Constant)]) -> Result<()> {
        if constants.is_empty() {
            return Ok(());
        }
        // A kernel may use a value that is undefined or set back by the end.
        let mut files = self.text.files.clone();
        let aliases =
            Vec::from_iter(constants.iter().map(|(name, _)| files.keep_definitions(name)));
        let text = self.text.with_files(files);
        let values = |prepared: &Prepared| self.values(&prepared.unit(), constants, &aliases);
        let found = match text.compile(&self.device, values) {
            // One of them is no number any more. Each is tried alone to find out which.
            Err(error) if error.kind() == ErrorKind::Build && constants.len() > 1 => {
                return constants.chunks(1).try_for_each(|one| self.check_values(one));
            }
            Err(error) if error.kind() == ErrorKind::Build => vec![OTHER],
            found => found?,
        };
        for ((name, value), found) in constants.iter().zip(found) {
            let is_kept = match found {
                UNDEFINED => !self.is_redefined(name)?,
                _ => found == SAME,
            };
            if !is_kept {
                return Err(error!(
                    Build,
                    "the source defines `{name}` anew, with another value than the host's {}",
                    value.text()
                )
                .help(format!("drop its `#define {name}`, or put that within `#ifndef {name}`")));
            }
        }
        Ok(())
    }

    /// For a constant that is gone by the source's end, and may have had another value outside our
    /// copies. The warning is made an error, since a driver may keep no log for a build from its cache.
    fn is_redefined(&self, name: &str) -> Result<bool> {
        let complaint = format!("'{name}' macro redefined");
        let answer = self.ask(|unit| {
            let source =
                format!("#pragma clang diagnostic error \"-Wmacro-redefined\"\n{}", unit.text);
            let built = self.device.context.build(&source, unit.options);
            Ok(matches!(built, Err(BuildFailure::Log(log)) if log.contains(&complaint)))
        });
        Ok(answer? == Some(true))
    }

    /// A kernel compares them, as no compiler does that for floats and vectors in an assertion.
    fn values(
        &self,
        unit: &DeclaringText,
        constants: &[&(String, Constant)],
        aliases: &[Vec<String>],
    ) -> Result<Vec<u8>> {
        let mut source =
            format!("__kernel void {KERNEL}(__global unsigned char *cl_layout_out) {{\n");
        for (index, ((name, value), aliases)) in constants.iter().zip(aliases).enumerate() {
            let found = format!("cl_layout_out[{index}]");
            source += &format!("{found} = {UNDEFINED};\n");
            for name in aliases.iter().chain([name]) {
                let is_same = value.is_value_of(name);
                source += &format!(
                    "#ifdef {name}\n{found} = {found} != {OTHER} && {is_same} ? {SAME} : {OTHER};\n#endif\n"
                );
            }
        }
        let device = &self.device;
        let program = device.build_after(unit, &(source + "}\n"));
        let mut kernel = program.map_err(|failure| failure.explain(unit.name))?.kernel(KERNEL)?;
        let mut found = vec![0; constants.len()];
        let memory = device.context.allocate(found.len())?;
        device.queue.run([], |operation| {
            // SAFETY: the kernel takes one buffer, and writes one byte of it for each constant.
            unsafe {
                kernel.set(0, Setting::Memory(memory.raw()))?;
                operation.launch(&kernel, WorkItems { grid: &[1], group: None, offset: None })?;
            }
            operation.read_bytes(memory.whole(), &mut found)
        })?;
        Ok(found)
    }
}
