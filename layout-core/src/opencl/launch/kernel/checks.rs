//! The checks that a launch makes of its arguments as a whole. Each alone was checked when it was given.

use std::sync::atomic::Ordering;

use super::{Kernel, Slot};
use crate::error::{Result, error};
use crate::lock::lock;
use crate::opencl::driver::Extent;
use crate::opencl::launch::argument::Binding;
use crate::opencl::launch::by_value::{first_garbled, is_over_aligned};
use crate::opencl::launch::parameter::KernelParameter;
use crate::text::words::listed;

impl Kernel {
    pub(in crate::opencl::launch) fn check_arguments(&self) -> Result<()> {
        if self.has_passed.load(Ordering::Relaxed) {
            return Ok(());
        }

        self.check_given()?;
        self.check_complete()?;
        self.check_local_memory()?;
        self.check_aliases()?;
        self.check_delivery()?;

        self.has_passed.store(true, Ordering::Relaxed);
        Ok(())
    }

    #[doc(hidden)]
    pub fn has_all_arguments(&self) -> bool {
        self.given().count() == self.parameters.len()
    }

    pub(super) fn check_given(&self) -> Result<()> {
        self.unknown_name.clone().map_or_else(|| self.first_mistake(&self.slots), Err)
    }

    pub(super) fn check_constant_memory(&self) -> Result<()> {
        for (index, slot) in self.slots.iter().enumerate() {
            if let Some(Binding::Buffer(buffer)) = slot.binding() {
                self.check_constant_size(index, buffer.len())?;
            }
        }
        Ok(())
    }

    pub(in crate::opencl::launch) fn check_constant_size(
        &self,
        index: usize,
        bytes: usize,
    ) -> Result<()> {
        let room = self.program.device.info().max_constant;
        if bytes <= room || !self.parameters.get(index).is_some_and(KernelParameter::is_constant) {
            return Ok(());
        }
        let cause = error!(
            Argument,
            "the buffer has {bytes} bytes, and the device has {room} of constant memory"
        );
        Err(self.about(index, cause.help("declare the parameter as `global const`")))
    }

    fn check_complete(&self) -> Result<()> {
        let wanted = self.parameters.len();
        let given = self.given().count() + self.appended.saturating_sub(wanted);
        if given == wanted {
            return Ok(());
        }
        let empty = self.slots.iter().map(|slot| matches!(slot, Slot::Empty));
        let missing = Vec::from_iter(
            self.parameters
                .iter()
                .zip(empty)
                .filter(|(_, is_empty)| *is_empty)
                .map(|(parameter, _)| parameter.to_string()),
        );
        let missing = if missing.is_empty() {
            String::new()
        } else {
            format!("; none is for {}", listed(&missing))
        };
        let plural = if wanted == 1 { "" } else { "s" };
        let verb = if given == 1 { "was" } else { "were" };
        Err(error!(
            Argument,
            "{} takes {wanted} argument{plural}, but {given} {verb} given{missing}", self.label
        )
        .help(format!("pass one `arg` for each of ({})", self.signature())))
    }

    /// Each `Local` alone was checked when it was given. PoCL aborts if their sum is too much.
    fn check_local_memory(&self) -> Result<()> {
        let asked: usize = self.given().map(Binding::local_bytes).sum();
        let room = self.program.device.info().max_local;
        if asked <= room {
            return Ok(());
        }
        Err(error!(
            Argument,
            "{} is given {asked} bytes of local memory, and the device has {room}", self.label
        )
        .help("ask for less"))
    }

    /// OpenCL leaves it undefined to write a buffer and use a sub-buffer of it, or the reverse.
    fn check_aliases(&self) -> Result<()> {
        let extent = |index: usize| self.slots[index].binding()?.extent();

        for (index, parameter) in self.parameters.iter().enumerate() {
            let Some(part) = extent(index).filter(Extent::is_part) else { continue };

            for (other_index, other) in self.parameters.iter().enumerate() {
                if other_index == index || (parameter.is_read_only && other.is_read_only) {
                    continue;
                }
                if extent(other_index).is_some_and(|other| other.aliases(&part)) {
                    let cause = error!(
                        Argument,
                        "this part of a buffer overlaps argument {other_index} (`{other}`), and the kernel may write one of the two"
                    );
                    return Err(self.about(index, cause.help(
                        "pass parts that do not overlap, or the whole buffer for both with an offset; if the kernel only reads them, declare both `const`",
                    )));
                }
            }
        }
        Ok(())
    }

    /// Refuses a list of parameters whose values this driver would garble.
    fn check_delivery(&self) -> Result<()> {
        if !self.given().filter_map(Binding::value_layout).any(is_over_aligned) {
            return Ok(());
        }
        let mut deliveries = lock(&self.program.deliveries);
        if let Some(known) = deliveries.get(&self.name) {
            return known.clone();
        }
        let types = self.parameters.iter().map(|parameter| parameter.type_name.as_str());
        let signature = Vec::from_iter(
            types.zip(self.given()).map(|(ty, binding)| Some(ty).zip(binding.value_layout())),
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

    fn given(&self) -> impl Iterator<Item = &Binding> {
        self.slots.iter().filter_map(Slot::binding)
    }
}
