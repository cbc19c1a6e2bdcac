//! A kernel, its arguments, and its launches.

use std::sync::{Arc, Mutex};

use super::argument::{Argument, Binding};
use super::built::Built;
use super::by_value::{first_garbled, is_over_aligned, set_by_value};
use super::grid::Grid;
use super::parameter::KernelParameter;
use crate::device::driver::{self, Access, Setting, WorkItems, lock};
use crate::error::{Error, Result, error};

/// A kernel and the arguments given so far. A wrong one is reported by [`launch`](Self::launch).
/// It keeps its buffers alive, and can be launched again.
#[must_use = "nothing runs until `launch`"]
pub struct Kernel {
    program: Arc<Built>,
    name: String,
    raw: Mutex<driver::Kernel>,
    parameters: Vec<KernelParameter>,
    given: Vec<Binding>,
    group: Option<Grid>,
    mistake: Option<Error>,
}

impl Kernel {
    pub(super) fn new(program: Arc<Built>, name: &str, raw: driver::Kernel) -> Result<Self> {
        let parameters =
            (0..raw.parameter_count()?).map(|index| KernelParameter::query(&raw, index)).collect();
        Ok(Self {
            program,
            name: name.to_owned(),
            raw: Mutex::new(raw),
            parameters,
            given: Vec::new(),
            group: None,
            mistake: None,
        })
    }

    /// Gives the next argument: a `&Buffer`, a `&DeviceArray`, any [`ClStruct`](crate::ClStruct)
    /// by value (converted like a buffer's records), or [`Local`] memory.
    pub fn arg(mut self, argument: impl Argument) -> Self {
        if self.mistake.is_none() {
            let first = self.given.len();
            let outcome = argument
                .bind(&self.program.device)
                .map_err(|error| self.about(first, error))
                .and_then(|bindings| {
                    bindings.into_iter().try_for_each(|binding| self.take(binding))
                });
            self.mistake = outcome.err();
        }
        self
    }

    /// Sets the size of a work-group, which is otherwise up to the driver.
    pub fn group_size(self, group: impl Into<Grid>) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    /// Runs the kernel over `grid`, and waits for it. An empty grid runs nothing.
    ///
    /// # Safety
    ///
    /// The kernel is C: it must stay within its buffers on this grid. No other thread may transfer
    /// to or from a buffer while the kernel writes to it. The arguments must be of the right types
    /// wherever that cannot be checked: on a driver that gives no argument info, for a type name
    /// that the probe cannot resolve, and for members that the source has under other names.
    pub unsafe fn launch(&self, grid: impl Into<Grid>) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), Err)?;
        let (name, Grid(grid)) = (&self.name, grid.into());
        if self.given.len() != self.parameters.len() {
            let signature = self
                .parameters
                .iter()
                .map(KernelParameter::to_string)
                .collect::<Vec<_>>()
                .join(", ");
            let count = error!(
                Argument,
                "the kernel `{name}` takes {} arguments, but {} were given",
                self.parameters.len(),
                self.given.len()
            );
            return Err(count.help(format!("pass one `arg` for each of ({signature})")));
        }
        let group = self.group.as_ref().map(|group| &group.0[..]);
        if !(1..=3).contains(&grid.len())
            || group.is_some_and(|group| group.len() != grid.len() || group.contains(&0))
        {
            return Err(error!(
                Argument,
                "the kernel `{name}` cannot run on the grid {grid:?} in groups of {:?}",
                group.unwrap_or_default()
            )
            .help("use one to three dimensions, and as many for the group"));
        }
        self.check_delivery()?;
        let mut raw = lock(&self.raw);
        for (index, binding) in self.given.iter().enumerate() {
            // SAFETY: each binding was checked against its parameter, or else the caller vouches.
            let outcome = unsafe {
                match binding {
                    Binding::Value { layout, bytes } => {
                        set_by_value(&mut raw, index, layout, bytes)
                    }
                    Binding::Buffer { storage, .. } => {
                        raw.set(index, Setting::Memory(storage.cl_mem()))
                    }
                    Binding::Local { layout, len } => {
                        raw.set(index, Setting::Local(layout.size() * len))
                    }
                }
            };
            outcome.map_err(|error| self.about(index, error))?;
        }
        if grid.contains(&0) {
            return Ok(());
        }
        let uses = self.given.iter().filter_map(|binding| match binding {
            Binding::Buffer { storage, .. } => Some((storage.memory.as_deref()?, Access::Update)),
            _ => None,
        });
        let items = WorkItems { grid: &grid, group, offset: None };
        // SAFETY: the caller vouches for the kernel on this grid.
        let launch =
            |operation: &mut driver::Operation| unsafe { operation.launch(&raw, items) }.map(drop);
        let started = self.program.device.queue.start(&"running".into(), uses, launch);
        started.and_then(|command| command.wait()).map_err(|error| {
            let groups = group.map_or(String::new(), |group| format!(" in groups of {group:?}"));
            error.within(format_args!("the kernel `{name}` on the grid {grid:?}{groups}"))
        })
    }

    /// Refuses a list of parameters whose values this driver would garble.
    fn check_delivery(&self) -> Result<()> {
        if !self.given.iter().filter_map(Binding::value_layout).any(is_over_aligned) {
            return Ok(());
        }
        let mut deliveries = lock(&self.program.deliveries);
        if let Some(known) = deliveries.get(&self.name) {
            return known.clone();
        }
        let types = self.parameters.iter().map(|parameter| parameter.type_name.as_str());
        let signature = Vec::from_iter(
            types.zip(&self.given).map(|(ty, binding)| Some(ty).zip(binding.value_layout())),
        );
        let verdict = first_garbled(&self.program, &signature)?.map_or(Ok(()), |index| {
            let fault = error!(
                Argument,
                "this driver misplaces an over-aligned struct after the values before it"
            );
            Err(self.about(
                index,
                fault.help("make it the first struct by value, or pass it in a buffer"),
            ))
        });
        deliveries.entry(self.name.clone()).or_insert(verdict).clone()
    }

    fn take(&mut self, binding: Binding) -> Result<()> {
        let index = self.given.len();
        // One too many is left to `launch`, which knows how many there are in all.
        if let Some(parameter) = self.parameters.get(index) {
            parameter.check(&binding, &self.program).map_err(|error| self.about(index, error))?;
        }
        self.given.push(binding);
        Ok(())
    }

    fn about(&self, index: usize, error: Error) -> Error {
        let parameter = self
            .parameters
            .get(index)
            .map_or(String::new(), |parameter| format!(" (`{parameter}`)"));
        error.within(format_args!("argument {index}{parameter} of the kernel `{}`", self.name))
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Kernel({})", self.name)
    }
}
