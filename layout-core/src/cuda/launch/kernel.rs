//! A kernel with its arguments, for launches from Rust.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use cudarc::driver::LaunchConfig;
use smallvec::SmallVec;

use super::argument::{Argument, Bound, Receiver};
use super::function::Function;
use crate::cuda::driver::Doing;
use crate::cuda::handle::Cuda;
use crate::error::{Error, Result, error, suggest};
use crate::text::words::{counted, listed};

/// A kernel and its arguments, whose memory it borrows. It can be launched again.
#[must_use = "nothing runs until `launch`"]
pub struct Kernel<'a> {
    cuda: &'a Cuda,
    function: Arc<Function>,
    /// One for each parameter.
    slots: Vec<Option<Result<Bound<'a>>>>,
    /// `arg` fills the first empty slot from here on.
    next: usize,
    /// How many arguments had no parameter left.
    surplus: usize,
    /// The first name that no parameter has.
    unknown_name: Option<Error>,
    is_unchecked: bool,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(cuda: &'a Cuda, function: Arc<Function>) -> Self {
        let slots = function.parameters.iter().map(|_| None).collect();
        Self { cuda, function, slots, next: 0, surplus: 0, unknown_name: None, is_unchecked: false }
    }

    /// Gives the next argument. A wrong one is reported by the launch.
    ///
    /// | For | Pass | Which is compared |
    /// |---|---|---|
    /// | a pointer | `&buffer`, `&mut buffer` or an `Option<&Buffer>` | as it was converted |
    /// | a pointer | a reference to cudarc's `CudaSlice`, `CudaView` or `CudaViewMut` | by the bytes that Rust gives its type |
    /// | a pointer | [`Unchecked`](super::Unchecked) | not at all |
    /// | a value | any [`ClStruct`](crate::ClStruct), or a reference to one | as it is converted |
    #[inline(always)]
    pub fn arg<Passed>(mut self, argument: impl Argument<'a, Passed>) -> Self {
        while self.slots.get(self.next).is_some_and(Option::is_some) {
            self.next += 1;
        }
        if self.next < self.slots.len() {
            self.set(self.next, argument);
        } else {
            self.surplus += 1;
        }
        self
    }

    /// Gives or replaces the argument of the parameter `name`. Later calls of [`arg`](Self::arg) pass
    /// over it. A wrong name or argument is reported by the launch.
    pub fn named<Passed>(mut self, name: &str, argument: impl Argument<'a, Passed>) -> Self {
        match self.function.parameters.iter().position(|it| it.name == name && !name.is_empty()) {
            Some(index) => self.set(index, argument),
            None if self.unknown_name.is_none() => self.unknown_name = Some(self.cannot_name(name)),
            None => {}
        }
        self
    }

    /// Lets through the arguments that are unproven. One that is shown to be wrong is still refused.
    pub fn unchecked(self) -> Self {
        Self { is_unchecked: true, ..self }
    }

    /// Makes a launch's checks of the arguments, with no launch.
    pub fn check(&self) -> Result<()> {
        self.arguments().map(drop)
    }

    /// Starts the kernel on the program's stream, and does not wait for it. It follows the work on the
    /// stream of each argument's memory, and later work there follows it.
    ///
    /// # Safety
    ///
    /// The kernel is C++: it must stay within its memory on this grid, and must leave valid values in
    /// cudarc's. The arguments must be of the right types wherever that cannot be checked: those that
    /// are `Unchecked`, and those that [`unchecked`](Self::unchecked) lets through. As for
    /// cudarc's own launch, memory that it writes must be passed by `&mut` if a third stream uses it.
    pub unsafe fn launch(&self, config: LaunchConfig) -> Result<()> {
        let mut arguments = self.arguments()?;
        let stream = &self.cuda.stream;
        stream.context().bind_to_thread().doing("binding the stream's context")?;

        let bound = self.slots.iter().flatten().flatten();
        let mut others = bound.filter_map(|argument| argument.other_stream.as_ref());
        others.clone().try_for_each(|other| stream.join(other)).doing("ordering streams")?;
        // SAFETY: the context is bound, and each argument has its parameter's size. The rest is the
        // caller's promise.
        unsafe { self.function.start(config, &mut arguments, stream.cu_stream()) }?;
        others.try_for_each(|other| other.join(stream)).doing("ordering streams")
    }

    #[inline]
    fn set<Passed>(&mut self, index: usize, argument: impl Argument<'a, Passed>) {
        let function = &*self.function;
        let receiver =
            Receiver { cuda: self.cuda, function, parameter: &function.parameters[index] };
        self.slots[index] = Some(argument.bind(receiver));
    }

    /// Where each argument's bytes are, if all have passed.
    #[inline]
    fn arguments(&self) -> Result<SmallVec<[*mut c_void; 16]>> {
        if let Some(error) = &self.unknown_name {
            return Err(error.clone());
        }

        let mut places = SmallVec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            match slot {
                None => {}
                Some(Err(mistake)) => return Err(self.function.about(index, mistake.clone())),
                Some(Ok(Bound { doubt: Some(doubt), .. })) if !self.is_unchecked => {
                    return Err(self.function.about(index, doubt.clone()));
                }
                Some(Ok(bound)) => places.push(bound.bytes.as_ptr()),
            }
        }

        if places.len() < self.slots.len() || self.surplus > 0 {
            return Err(self.wrong_count(places.len() + self.surplus));
        }
        Ok(places)
    }

    fn wrong_count(&self, given: usize) -> Error {
        let Function { name, parameters, .. } = &*self.function;
        let empty = parameters.iter().zip(&self.slots).filter(|(_, slot)| slot.is_none());
        let missing = match &Vec::from_iter(empty.map(|(parameter, _)| parameter.to_string()))[..] {
            [] => String::new(),
            missing => format!("; none is for {}", listed(missing)),
        };

        let wanted = counted(parameters.len(), "argument");
        error!(Argument, "the kernel `{name}` takes {wanted}, but has got {given}{missing}")
            .help(format!("pass one `arg` for each of ({})", self.function.signature()))
    }

    fn cannot_name(&self, name: &str) -> Error {
        let Function { name: kernel, parameters, .. } = &*self.function;
        let names = Vec::from_iter(parameters.iter().map(|parameter| parameter.name.as_str()));
        if names.contains(&"") {
            return error!(
                Argument,
                "the text does not show all names of the parameters of `{kernel}`"
            )
            .help("give them in order, with `arg`");
        }
        error!(Argument, "the kernel `{kernel}` has no parameter `{name}`")
            .help(suggest(name, &names))
    }
}

impl fmt::Debug for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.function.name)
    }
}
