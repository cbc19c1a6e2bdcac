//! Making sure that a program's source leaves the host's constants as they are.

use std::slice;

use super::built::Built;
use crate::error::{ErrorKind, Result, error};
use crate::opencl::compiler::DeclaringText;
use crate::opencl::driver::{BuildFailure, Setting, WorkItems};
use crate::opencl::prepared::Prepared;
use crate::source::{Alias, Defaults};
use crate::text::emit::{Constant, emitted_constants};

const KERNEL: &str = "cl_layout_constants";

/// What the kernel finds of a constant: at the source's end, and in each `#define` that was reached.
const OTHER: u8 = 0;
const SAME: u8 = 1;
const UNDEFINED: u8 = 2;

/// A constant of the host.
struct Guarded {
    name: String,
    value: Constant,
    /// The index of the generated header that defines it. `None` if it comes before the source.
    file: Option<usize>,
}

impl Built {
    /// Fails if the source gives another value to one of `constants`, or to one of a header that we
    /// generated. Compilers only warn of that. A default under `#ifndef`, or the same value in
    /// other words, is no conflict.
    pub fn check_constants(&self, constants: &[(String, Constant)]) -> Result<()> {
        let mut suspects = self.constants_in_headers();
        for (name, value) in constants {
            suspects.push(Guarded { name: name.clone(), value: value.clone(), file: None });
        }

        if self.text.is_complete() {
            suspects.retain(|constant| {
                let own_definitions = usize::from(constant.file.is_some());
                self.text.files.count_definitions(&constant.name) > own_definitions
            });
        }

        for (constant, found) in suspects.iter().zip(self.compare(&suspects, Defaults::Kept)?) {
            if !self.is_kept(constant, found)? {
                let Guarded { name, value, .. } = constant;
                return Err(error!(
                    Build,
                    "the source defines `{name}` anew, with another value than the host's {}",
                    value.text()
                )
                .help(format!(
                    "drop its `#define {name}`, or put that within `#ifndef {name}` after the generated declarations"
                )));
            }
        }
        Ok(())
    }

    fn constants_in_headers(&self) -> Vec<Guarded> {
        let files = &self.text.files;

        let mut found = Vec::new();
        for (index, file) in files.all.iter().enumerate() {
            for constant in emitted_constants(&file.part.text) {
                // A macro that may be the user's own may be given a new value in the way that C allows.
                if constant.is_certain || !files.undefines(&constant.name) {
                    let (name, value) = (constant.name, constant.value);
                    found.push(Guarded { name, value, file: Some(index) });
                }
            }
        }
        found
    }

    fn is_kept(&self, constant: &Guarded, found: u8) -> Result<bool> {
        let Guarded { name, file, .. } = constant;
        match found {
            SAME => Ok(true),
            UNDEFINED => Ok(!self.is_redefined(name)?),
            _ if file.is_none() => Ok(false),
            // A default before the `#include` does no harm, unless it is used there.
            _ if self.compare(slice::from_ref(constant), Defaults::Unusable)? == [SAME] => Ok(true),
            _ if self.text.is_complete() || self.text.files.undefines(name) => Ok(false),
            // The compiler read the header itself, so nothing has shown yet that it was reached.
            _ => Ok(!self.is_redefined(name)?),
        }
    }

    /// What a kernel finds of each constant.
    fn compare(&self, constants: &[Guarded], defaults: Defaults) -> Result<Vec<u8>> {
        if constants.is_empty() {
            return Ok(Vec::new());
        }

        // A kernel may use a value that is undefined or set back by the end.
        let mut files = self.text.files.clone();
        let mut statements = String::new();
        for (index, constant) in constants.iter().enumerate() {
            let aliases = files.keep_definitions(&constant.name, defaults);
            statements += &self.comparison(&format!("cl_layout_out[{index}]"), constant, &aliases);
        }

        let run = |prepared: &Prepared| self.run(&prepared.unit(), &statements, constants.len());
        match self.text.with_files(files).compile(&self.device, run) {
            // One of them is no number any more. Each is tried alone to find out which.
            Err(error) if error.kind() == ErrorKind::Build && constants.len() > 1 => {
                let each = constants.chunks(1).map(|one| self.compare(one, defaults));
                Ok(each.collect::<Result<Vec<_>>>()?.concat())
            }
            Err(error) if error.kind() == ErrorKind::Build => Ok(vec![OTHER]),
            found => found,
        }
    }

    /// The statements that set `found`.
    fn comparison(&self, found: &str, constant: &Guarded, aliases: &[Alias]) -> String {
        let mut text = format!("{found} = {UNDEFINED};\n");
        for name in aliases.iter().map(|alias| &alias.name).chain([&constant.name]) {
            let is_same = constant.value.is_value_of(name);
            text += &format!(
                "#ifdef {name}\n{found} = {found} != {OTHER} && {is_same} ? {SAME} : {OTHER};\n#endif\n"
            );
        }

        // A header in a branch that is not taken gives no constant.
        let is_ours = |alias: &&Alias| {
            Some(alias.file) == constant.file && alias.value == constant.value.text()
        };
        match aliases.iter().find(is_ours) {
            Some(ours) if self.text.is_complete() => {
                format!("#ifdef {}\n{text}#else\n{found} = {SAME};\n#endif\n", ours.name)
            }
            _ => text,
        }
    }

    /// For a constant that may have had another value outside our copies of the files.
    /// The warning is made an error, since a driver may keep no log for a build from its cache.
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
    fn run(&self, unit: &DeclaringText, statements: &str, count: usize) -> Result<Vec<u8>> {
        let device = &self.device;
        let source = format!(
            "__kernel void {KERNEL}(__global unsigned char *cl_layout_out) {{\n{statements}}}\n"
        );
        let program = device.build_after(unit, &source);
        let mut kernel = program.map_err(|failure| failure.explain(unit.name))?.kernel(KERNEL)?;

        let mut found = vec![0; count];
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
