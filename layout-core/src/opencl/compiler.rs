//! A device's compiler, as it answers probes about some source.

use std::sync::Arc;

use super::driver::{BuildFailure, Program, Setting, WorkItems};
use super::handle::Device;
use super::helpers::group_size;
use crate::error::{Error, Result, error};
use crate::model::types::Target;
use crate::probe::{Compiler, Found, PROBE_KERNEL, Query, Reply, SpaceOutcome, after_declarations};
use crate::source::numbered_from_one;
use crate::text::emit::Padding;

/// Source text that declares types, and how to build it.
pub(super) struct DeclaringText<'a> {
    pub text: &'a str,
    pub options: &'a str,
    /// What to call it when it does not compile.
    pub name: &'a str,
}

pub(super) struct DeviceCompiler<'a> {
    pub device: &'a Device,
    pub unit: &'a DeclaringText<'a>,
}

impl Compiler for DeviceCompiler<'_> {
    fn target(&self) -> Target {
        Target::OpenCl
    }

    fn has_doubles(&self) -> bool {
        self.device.info().has_doubles
    }

    fn max_table_bytes(&self) -> usize {
        self.device.info().max_constant
    }

    fn reply(&self, query: &Query) -> Result<Reply> {
        match self.device.build_after(self.unit, &query.source) {
            Ok(program) => self.device.read_table(&program, query).map(Reply::Table),
            Err(BuildFailure::Log(log)) => Ok(Reply::Log(log)),
            Err(BuildFailure::Other(error)) => Err(error),
        }
    }

    fn compile_alone(&self) -> Result<()> {
        self.device.compile_alone(self.unit)
    }

    fn send_data(&self, types: &[&Found], padding: Padding) -> Result<Vec<Vec<SpaceOutcome>>> {
        self.device.check_data(self.unit, types, padding)
    }

    fn failure(&self, log: String) -> Error {
        BuildFailure::Log(log).explain(&format!("the probe of {}", self.unit.name))
    }
}

impl Device {
    /// Builds generated code after `unit`. Its warnings must not meet a user's `-Werror`.
    pub(super) fn build_after(
        &self,
        unit: &DeclaringText,
        code: &str,
    ) -> Result<Arc<Program>, BuildFailure> {
        let source = after_declarations(unit.text, unit.options, code);
        self.context.build(&source, format!("{} -w", unit.options).trim_start())
    }

    fn read_table(&self, program: &Arc<Program>, query: &Query) -> Result<Vec<u8>> {
        let mut table = vec![0; 4 * query.words()];
        let mut kernel = program.kernel(PROBE_KERNEL)?;
        let memory = self.context.allocate(table.len())?;
        let group = group_size(&kernel, self.info(), 64)?;
        let grid = [query.words().next_multiple_of(group)];
        self.queue.run([], |operation| {
            // SAFETY: the probe takes one buffer, and writes just its table there. The unit's
            // macros do not reach the words that it is written in.
            unsafe {
                kernel.set(0, Setting::Memory(memory.raw()))?;
                operation.launch(
                    &kernel,
                    WorkItems { grid: &grid, group: Some(&[group]), offset: None },
                )?;
            }
            operation.read_bytes(memory.whole(), &mut table)
        })?;
        Ok(table)
    }

    /// Fails with the log of `unit`, unless the driver cannot compile anything at all.
    pub(super) fn compile_alone(&self, unit: &DeclaringText) -> Result<()> {
        let nothing = "kernel void cl_layout_nothing(global int *cl_layout_out) {}";
        let Err(failure) =
            self.build_after(unit, &numbered_from_one("(after the last line)", nothing))
        else {
            return Ok(());
        };
        match self.context.build(nothing, "") {
            Err(BuildFailure::Log(log)) => {
                let cause = log.lines().next().unwrap_or_default();
                Err(error!(
                    Driver,
                    "the driver of {} cannot compile even an empty kernel: {cause}",
                    self.info()
                )
                .help("reinstall the driver with its compiler, or choose another device"))
            }
            _ => Err(failure.explain(unit.name)),
        }
    }
}
