//! A kernel, its arguments, and its launches.

mod checks;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use opencl3::error_codes::CL_OUT_OF_RESOURCES;
use opencl3::types::cl_kernel;

use super::applied::AppliedKernel;
use super::argument::{Argument, Binding, Refill};
use super::built::Built;
use super::grid::Grid;
use super::limits::{KernelLimits, check_work_items};
use super::parameter::KernelParameter;
use crate::check::Admission;
use crate::error::{Error, Result, error, suggest};
use crate::lock::lock;
use crate::opencl::driver::{self, Access, Allocation, Few, Operation, Queue, WorkItems};
use crate::opencl::stream::{Event, Stream};

/// A kernel and its arguments. It keeps its buffers alive, and can be launched again.
#[must_use = "nothing runs until `launch` or `enqueue`"]
pub struct Kernel {
    pub(super) program: Arc<Built>,
    pub(super) name: String,
    /// "the kernel `name`"
    label: Arc<str>,
    raw: Mutex<AppliedKernel>,
    limits: KernelLimits,
    pub(super) parameters: Vec<KernelParameter>,
    /// One for each parameter.
    slots: Vec<Slot>,
    /// How many parameters `arg` has filled, or would have.
    appended: usize,
    /// The parameters that `named` has filled, which `arg` passes over.
    named: Vec<usize>,
    /// The first name that no parameter has.
    unknown_name: Option<Error>,
    /// Whether unproven arguments are let through.
    is_unchecked: bool,
    /// Whether the arguments as a whole have passed their checks since they last changed.
    has_passed: AtomicBool,
    group: Option<Grid>,
    offset: Option<Grid>,
}

/// What a parameter has been given.
enum Slot {
    Empty,
    /// With the error that refuses it if it is unproven, unless the kernel is unchecked.
    Given(Binding, Option<Error>),
    /// Launches report this until the argument is replaced.
    Refused(Error),
}

impl Slot {
    fn binding(&self) -> Option<&Binding> {
        match self {
            Self::Given(binding, _) => Some(binding),
            Self::Empty | Self::Refused(_) => None,
        }
    }

    fn new(binding: Binding, admission: Admission, about: impl Fn(Error) -> Error) -> Self {
        match admission {
            Admission::Runs => Self::Given(binding, None),
            Admission::Unproven(doubt) => Self::Given(binding, Some(about(doubt))),
            Admission::Refused(mistake) => Self::Refused(about(mistake)),
        }
    }
}

impl Kernel {
    pub(super) fn new(program: Arc<Built>, name: &str, raw: driver::Kernel) -> Result<Self> {
        let parameters = KernelParameter::all(&raw, name, &program)?;
        Ok(Self {
            program,
            name: name.to_owned(),
            label: format!("the kernel `{name}`").into(),
            limits: KernelLimits::query(&raw)?,
            raw: Mutex::new(AppliedKernel::new(raw, parameters.len())),
            slots: parameters.iter().map(|_| Slot::Empty).collect(),
            parameters,
            appended: 0,
            named: Vec::new(),
            unknown_name: None,
            is_unchecked: false,
            has_passed: AtomicBool::new(false),
            group: None,
            offset: None,
        })
    }

    /// Gives the next argument: a `&Buffer`, a `&DeviceArray`, any [`ClStruct`](crate::ClStruct) or
    /// a reference to one (converted like a buffer's records), [`Local`](crate::Local) memory,
    /// [`Null`](crate::Null) or [`Raw`](crate::Raw). A wrong one is reported by the launch.
    pub fn arg<Passed>(mut self, argument: impl Argument<Passed>) -> Self {
        while self.named.contains(&self.appended) {
            self.appended += 1;
        }
        // One too many is left to the launch, which knows how many there are in all.
        let mut slots = self.checked(self.appended, argument);
        let taken = self.appended..self.appended + slots.len();
        if let Some(index) = self.named.iter().find(|index| taken.contains(index)) {
            let clash = error!(
                Argument,
                "an argument of several parameters reaches this one, which `named` has given"
            );
            slots[0] = Slot::Refused(self.about(*index, clash.help("leave that `named` out")));
        }
        self.appended += self.store(self.appended, slots);
        self
    }

    /// Gives or replaces the argument of the parameter `name`. Later calls of [`arg`](Self::arg) pass
    /// over it. A wrong name or argument is reported by the launch, and by [`check`](Self::check).
    ///
    /// ```
    /// let device = cl_layout::Device::open()?;
    /// let program = device.program("kernel void advance(float dt, float drag) {}").build()?;
    /// program.kernel("advance")?.named("drag", 0.1_f32).named("dt", 0.5_f32).check()?;
    /// assert!(program.kernel("advance")?.named("dt", 0.5_f32).check().is_err());
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn named<Passed>(mut self, name: &str, argument: impl Argument<Passed>) -> Self {
        let position =
            self.parameters.iter().position(|parameter| parameter.name == name && !name.is_empty());
        let slots = position.map(|index| (index, self.checked(index, argument)));
        match slots.filter(|(index, slots)| index + slots.len() <= self.parameters.len()) {
            Some((index, slots)) => {
                let count = self.store(index, slots);
                self.named.retain(|other| !(index..index + count).contains(other));
                self.named.extend(index..index + count);
            }
            None => {
                self.unknown_name = self.unknown_name.take().or(Some(self.cannot_name(name)));
                *self.has_passed.get_mut() = false;
            }
        }
        self
    }

    /// Lets through the arguments that are unproven, as all are for a program whose parameters cannot
    /// be known. One that is shown to be wrong is still refused.
    pub fn unchecked(self) -> Self {
        Self { is_unchecked: true, ..self }
    }

    /// Makes a launch's checks of the arguments, with no launch. It is for a test, so it also refuses
    /// a buffer too large for `constant` memory, which some drivers take.
    pub fn check(&self) -> Result<()> {
        self.check_arguments()?;
        self.check_constant_memory()
    }

    /// Sets or replaces the argument at `index`, from 0, also one that was wrong. Launches that are
    /// queued keep the old one.
    ///
    /// # Errors
    ///
    /// If the parameter does not take it, or there is none. The kernel stays as it was.
    pub fn set_arg<Passed>(&mut self, index: usize, argument: impl Argument<Passed>) -> Result<()> {
        if self.refill(index, &argument) {
            return Ok(());
        }

        let slots = self.checked(index, argument);
        self.first_mistake(&slots)?;
        self.parameter(index.saturating_add(slots.len() - 1))?;
        self.store(index, slots);
        Ok(())
    }

    /// Sets the size of a work-group, which is otherwise up to the driver.
    pub fn group_size(mut self, group: impl Into<Grid>) -> Self {
        self.set_group_size(group);
        self
    }

    /// As [`group_size`](Self::group_size), for later launches of a kernel that you keep.
    pub fn set_group_size(&mut self, group: impl Into<Grid>) {
        self.group = Some(group.into());
    }

    /// Sets the first work-item's global id, which is otherwise 0.
    pub fn global_offset(mut self, offset: impl Into<Grid>) -> Self {
        self.set_global_offset(offset);
        self
    }

    /// As [`global_offset`](Self::global_offset), for later launches of a kernel that you keep.
    pub fn set_global_offset(&mut self, offset: impl Into<Grid>) {
        self.offset = Some(offset.into());
    }

    /// What this kernel allows on its device.
    pub fn limits(&self) -> KernelLimits {
        self.limits
    }

    /// Whether each argument so far is proven to fit its parameter, and the others can be compared.
    /// [`Raw`](crate::Raw) and [`Unchecked`](crate::Unchecked) ones do not count. A launch of such a
    /// kernel has no need of [`unchecked`](Self::unchecked).
    pub fn checks_arguments(&self) -> bool {
        self.slots.iter().zip(&self.parameters).all(|(slot, parameter)| match slot {
            Slot::Given(_, doubt) => doubt.is_none(),
            _ if parameter.has_own_type(&self.program) => {
                matches!(self.program.measure(&parameter.bare_type, None), Ok(Some(_)))
            }
            _ => parameter.has_usable_name(),
        })
    }

    /// The kernel, for your own OpenCL calls. It is borrowed, and must not be used during a launch.
    /// Each launch sets all arguments anew, and so does [`apply_args`](Self::apply_args).
    pub fn cl_kernel(&self) -> cl_kernel {
        lock(&self.raw).share()
    }

    /// Hands the arguments given so far to the driver, for a launch of your own.
    ///
    /// # Safety
    ///
    /// They must be of the right types where that cannot be checked, as for [`launch`](Self::launch).
    pub unsafe fn apply_args(&self) -> Result<()> {
        self.check_given()?;
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.set_arguments(&mut lock(&self.raw)) }.map(drop)
    }

    /// Runs the kernel over `grid`, and waits for it. An empty grid runs nothing.
    ///
    /// # Safety
    ///
    /// The kernel is C: it must stay within its buffers on this grid, and must not write through a
    /// pointer to `const`. The arguments must be of the right types wherever that cannot be checked:
    /// those that are `Raw` or `Unchecked`, and those that [`unchecked`](Self::unchecked) lets through.
    pub unsafe fn launch(&self, grid: impl Into<Grid>) -> Result<()> {
        // SAFETY: the caller vouches for the launch.
        unsafe { self.start(&self.program.device.queue, &grid.into().0) }?.wait()
    }

    /// Starts the kernel over `grid` on `stream`, after the earlier work on its buffers. It counts
    /// as writing to each of them, unless the parameter is `const` or `constant`.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub unsafe fn enqueue(&self, stream: &Stream, grid: impl Into<Grid>) -> Result<Event> {
        if !Arc::ptr_eq(&self.program.device.context, &stream.device().context) {
            return Err(error!(
                Argument,
                "the stream belongs to another `Device` than {}", self.label
            )
            .help("make both from one `Device`, or from its clones"));
        }
        // SAFETY: the caller vouches for the launch.
        unsafe { self.start(&stream.queue, &grid.into().0) }
    }

    /// # Safety
    ///
    /// As for [`Self::launch`].
    unsafe fn start(&self, queue: &Queue, grid: &[usize]) -> Result<Event> {
        self.check_arguments()?;
        let [group, offset] = [&self.group, &self.offset].map(|sizes| Some(&sizes.as_ref()?.0[..]));
        let items = WorkItems { grid, group, offset };
        let info = self.program.device.info();
        let in_context = |error: Error| {
            let groups = group.map_or(String::new(), |group| format!(" in groups of {group:?}"));
            let from = offset.map_or(String::new(), |offset| format!(" from {offset:?}"));
            error.within(format_args!("{} on the grid {grid:?}{from}{groups}", self.label))
        };
        check_work_items(items, info).map_err(in_context)?;
        let mut raw = lock(&self.raw);
        // SAFETY: the caller vouches for the arguments.
        let buffers = unsafe { self.set_arguments(&mut raw) }?;
        if grid.contains(&0) {
            return queue.start_nothing().map(Event);
        }
        let uses = buffers.iter().map(|(memory, access)| (&**memory, *access));
        // SAFETY: the caller vouches for the kernel on this grid.
        let launch =
            |operation: &mut Operation| unsafe { operation.launch(&raw.raw, items) }.map(drop);
        let started = queue.start(&self.label, uses, launch);
        started.map(Event).map_err(|error| match self.check_constant_memory() {
            // Some drivers take more than they promise, and the others say only that they lack resources.
            Err(cause) if error.status() == Some(CL_OUT_OF_RESOURCES) => in_context(
                error.help(format!("{}; {}", cause.message(), cause.remedy().unwrap_or_default())),
            ),
            _ => in_context(self.limits.explain(error, info)),
        })
    }

    /// Gives the buffers, and what the kernel may do to each.
    ///
    /// # Safety
    ///
    /// Each argument that could not be checked must suit its parameter.
    unsafe fn set_arguments(
        &self,
        raw: &mut AppliedKernel,
    ) -> Result<Few<(Arc<Allocation>, Access)>> {
        let mut buffers = Few::new();
        for (index, (slot, parameter)) in self.slots.iter().zip(&self.parameters).enumerate() {
            let Some(binding) = slot.binding() else { continue };
            // SAFETY: it suits the parameter, by our check or the caller's word.
            let memory =
                unsafe { raw.apply(index, binding) }.map_err(|error| self.about(index, error))?;
            let access = if parameter.is_read_only { Access::Read } else { Access::Update };
            buffers.extend(memory.map(|memory| (memory, access)));
        }
        Ok(buffers)
    }

    fn cannot_name(&self, name: &str) -> Error {
        let names = Vec::from_iter(self.parameters.iter().map(|parameter| parameter.name.as_str()));
        if names.contains(&"") {
            error!(Argument, "the driver does not name the parameters of {}", self.label)
                .help("give them in order, with `arg`")
        } else if names.contains(&name) {
            error!(
                Argument,
                "{} has too few parameters from `{name}` on for this argument", self.label
            )
            .help(format!("it takes ({})", self.signature()))
        } else {
            error!(Argument, "{} has no parameter `{name}`", self.label).help(suggest(name, &names))
        }
    }

    /// Takes an argument like the one that has passed at `index`, as a loop's mostly are.
    fn refill<Passed>(&mut self, index: usize, argument: &impl Argument<Passed>) -> bool {
        let Some(Slot::Given(old, None)) = self.slots.get_mut(index) else { return false };

        match argument.refill(old) {
            Refill::Unlike => return false,
            Refill::Same => return true,
            Refill::NewValue => {}
            Refill::NewBuffer => *self.has_passed.get_mut() = false,
        }

        self.raw_mut().forget(index);
        true
    }

    /// What `argument` would put into the slots from `first`.
    fn checked<Passed>(&self, first: usize, argument: impl Argument<Passed>) -> Few<Slot> {
        let bindings = match argument.bind(&self.program.device) {
            Ok(bindings) => bindings,
            Err(error) => return Few::from_iter([Slot::Refused(self.about(first, error))]),
        };
        let check = |(position, binding): (usize, Binding)| {
            let index = first.saturating_add(position);
            match self.slots.get(index) {
                Some(Slot::Given(old, doubt)) if binding.is_checked_like(old) => {
                    Slot::Given(binding, doubt.clone())
                }
                _ => self.slot_for(index, binding),
            }
        };
        bindings.into_iter().enumerate().map(check).collect()
    }

    fn slot_for(&self, index: usize, binding: Binding) -> Slot {
        // One too many is reported with their number.
        let Some(parameter) = self.parameters.get(index) else { return Slot::Given(binding, None) };
        let admission = self.program.admit(parameter, &binding).unwrap_or_else(Admission::Refused);
        Slot::new(binding, admission, |error| self.about(index, error))
    }

    pub(super) fn set_binding(&mut self, index: usize, binding: Binding) -> Result<()> {
        self.parameter(index)?;
        if self.slots[index].binding().is_some_and(|old| binding.is_like(old)) {
            return Ok(());
        }

        let slots = Few::from_iter([self.slot_for(index, binding)]);
        self.first_mistake(&slots)?;
        self.store(index, slots);
        Ok(())
    }

    pub(super) fn raw_mut(&mut self) -> &mut AppliedKernel {
        self.raw.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves a parameter that exists without an argument.
    pub(super) fn clear(&mut self, index: usize) {
        self.store(index, Few::from_iter([Slot::Empty]));
    }

    fn first_mistake(&self, slots: &[Slot]) -> Result<()> {
        for slot in slots {
            match slot {
                Slot::Refused(mistake) => return Err(mistake.clone()),
                Slot::Given(_, Some(doubt)) if !self.is_unchecked => return Err(doubt.clone()),
                Slot::Given(..) | Slot::Empty => {}
            }
        }
        Ok(())
    }

    pub(super) fn parameter(&self, index: usize) -> Result<&KernelParameter> {
        self.parameters.get(index).ok_or_else(|| {
            error!(Argument, "{} has no argument {index}", self.label)
                .help(format!("count from 0 in ({})", self.signature()))
        })
    }

    /// Gives their number, also counting those that have no parameter.
    fn store(&mut self, first: usize, slots: Few<Slot>) -> usize {
        let count = slots.len();
        *self.has_passed.get_mut() = false;

        for (index, slot) in (first..self.slots.len()).zip(slots) {
            self.raw_mut().forget(index);
            self.slots[index] = slot;
        }
        count
    }

    fn signature(&self) -> String {
        Vec::from_iter(self.parameters.iter().map(KernelParameter::to_string)).join(", ")
    }

    pub(super) fn about(&self, index: usize, error: Error) -> Error {
        let parameter = self
            .parameters
            .get(index)
            .map_or(String::new(), |parameter| format!(" (`{parameter}`)"));
        error.within(format_args!("argument {index}{parameter} of {}", self.label))
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Kernel({})", self.name)
    }
}
