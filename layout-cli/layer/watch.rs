//! What the program's handles stand for, and what the command has been told.
//!
//! No lock is held during a call to the driver or the command: a callback may come back here.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::buffers::Buffer;
use crate::command::{pairs, quoted, tell};
use crate::driver::{self, Handle};
use crate::sights::Sight;
use crate::table::Table;

/// Beyond these many offsets of one call's copies, only their stride is told.
const MAX_OFFSETS: usize = 256;

/// How the names of the variables start that choose a driver, or change what it compiles.
const DRIVER_VARIABLES: &[&str] =
    &["AMD_", "CUDA_", "GPU_", "LD_LIBRARY_PATH", "OCL_", "OCLGRIND_", "POCL_", "RUSTICL_"];

/// The command's number for a kernel, and an index.
pub type Parameter = (usize, u32);

/// `Debug` spells this as the command reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    In,
    Out,
    /// It is mapped for reading. What it is read as shows when it is unmapped.
    Mapped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Value,
    /// A value that may be a null handle.
    Zero,
    NullPointer,
    Buffer,
    SharedMemory,
    Copy(Direction),
    /// Further copies, with their stride.
    MoreCopies(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fact {
    pub parameter: Parameter,
    pub argument: Argument,
    pub sight: Sight,
    /// Of a copy, from the parameter's first element.
    pub offset: i64,
    pub replaced: i64,
}

#[derive(Clone)]
pub struct Setting {
    pub index: u32,
    pub argument: Argument,
    pub sight: Sight,
    pub buffer: Option<Buffer>,
    pub is_refused: bool,
}

pub struct Mapping {
    pub part: Buffer,
    pub size: usize,
    pub flags: u64,
}

#[derive(Default)]
pub struct Kernel {
    /// Kernels of one name share this, so that a loop that makes new handles needs no new sights.
    family: usize,
    /// The command's number for it on each device.
    on_devices: Vec<(Handle, usize)>,
    pub settings: Vec<Setting>,
}

#[derive(Default)]
pub struct Watch {
    /// The command's numbers, by program and device.
    builds: Table<(Handle, Handle), usize>,
    /// The command's numbers, by build, device and name.
    kernel_numbers: Table<(usize, Handle, String), usize>,
    families: Table<String, usize>,
    pub kernels: Table<Handle, Kernel>,
    /// Each with the program's count of references.
    pub buffers: Table<Handle, (Buffer, usize)>,
    pub mappings: Table<(Handle, usize), Mapping>,
    told: Table<Fact, Offsets>,
}

#[derive(Default)]
struct Offsets {
    first_ones: Vec<i64>,
    /// The greatest number that divides the distance of any two.
    stride: u64,
    told_stride: u64,
}

impl Offsets {
    /// Gives what is new in it.
    fn add(&mut self, fact: Fact) -> Option<Fact> {
        if self.first_ones.contains(&fact.offset) {
            return None;
        }
        let mut rest = self.first_ones.first().map_or(0, |first| first.abs_diff(fact.offset));
        while rest != 0 {
            (self.stride, rest) = (rest, self.stride % rest);
        }

        if self.first_ones.len() < MAX_OFFSETS {
            self.first_ones.push(fact.offset);
            return Some(fact);
        }
        let is_new = std::mem::replace(&mut self.told_stride, self.stride) != self.stride;
        is_new.then_some(Fact { argument: Argument::MoreCopies(self.stride), ..fact })
    }
}

pub fn watch() -> MutexGuard<'static, Watch> {
    static WATCH: LazyLock<Mutex<Watch>> = LazyLock::new(Mutex::default);
    lock(&WATCH)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `headers` are the names and programs of `clCompileProgram`.
pub fn built(program: Handle, devices: &[Handle], options: &str, headers: &[(String, Handle)]) {
    let headers = headers.iter().map(|(name, it)| (name.clone(), driver::PROGRAM_SOURCE.text(*it)));
    let source = format!(
        r#"{{"Source":{{"text":{},"options":{},"headers":{},"folder":{}}}}}"#,
        quoted(&driver::PROGRAM_SOURCE.text(program)),
        quoted(options),
        pairs(headers),
        quoted(&std::env::current_dir().unwrap_or_default().to_string_lossy()),
    );
    tell_build(program, devices, |_| source.clone());
}

pub fn linked(program: Handle, devices: &[Handle], parts: &[Handle]) {
    tell_build(program, devices, |device| {
        let builds = Vec::from_iter(parts.iter().map(|part| build_of(*part, device)));
        format!(r#"{{"Linked":{builds:?}}}"#)
    });
}

fn tell_build(program: Handle, devices: &[Handle], origin: impl Fn(Handle) -> String) {
    let all = driver::PROGRAM_DEVICES.handles(program);
    let kernels = quoted(&driver::PROGRAM_KERNEL_NAMES.text(program));

    for &device in if devices.is_empty() { &all } else { devices } {
        let (name, origin) = (device_json(device), origin(device));
        let message =
            format!(r#"{{"Built":{{"device":{name},"kernels":{kernels},"origin":{origin}}}}}"#);
        let build = tell(&message);
        watch().builds.insert((program, device), build);
    }
}

fn build_of(program: Handle, device: Handle) -> usize {
    watch().builds.get(&(program, device)).copied().unwrap_or(0)
}

fn device_json(device: Handle) -> String {
    let platform = driver::PLATFORM_NAME.text(driver::DEVICE_PLATFORM.handle(device));
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(name, _)| DRIVER_VARIABLES.iter().any(|start| name.starts_with(start)));

    let (name, variables) = (quoted(&driver::DEVICE_NAME.text(device)), pairs(variables));
    format!(r#"{{"platform":{},"name":{name},"variables":{variables}}}"#, quoted(&platform))
}

/// Forgets what a kernel of the same handle has had.
pub fn new_kernel(kernel: Handle, settings: Vec<Setting>) {
    let name = driver::KERNEL_NAME.text(kernel);

    let mut watch = watch();
    let count = watch.families.len();
    let family = *watch.families.entry(name).or_insert(count);
    watch.kernels.insert(kernel, Kernel { family, on_devices: Vec::new(), settings });
}

pub fn family_of(kernel: Handle) -> usize {
    watch().kernels.get(&kernel).map_or(0, |kernel| kernel.family)
}

pub fn set(handle: Handle, setting: Setting) {
    let mut watch = watch();
    let Some(kernel) = watch.kernels.get_mut(&handle) else { return };

    if setting.is_refused {
        drop(watch);
        return tell_refused(handle, &setting);
    }
    match kernel.settings.iter_mut().find(|old| old.index == setting.index) {
        Some(old) => *old = setting,
        None => kernel.settings.push(setting),
    }
}

/// The program may end at once, before any launch.
fn tell_refused(kernel: Handle, setting: &Setting) {
    let program = driver::KERNEL_PROGRAM.handle(kernel);
    let devices = driver::PROGRAM_DEVICES.handles(program);

    if let Some(device) = devices.into_iter().find(|device| build_of(program, *device) != 0) {
        tell_facts(vec![setting.fact(number_of(kernel, device))]);
    }
}

pub fn launched(kernel: Handle, queue: Handle) {
    if !watch().kernels.contains_key(&kernel) {
        return;
    }
    let number = number_of(kernel, driver::QUEUE_DEVICE.handle(queue));

    let mut facts = Vec::with_capacity(32);
    for setting in watch().kernels.get(&kernel).into_iter().flat_map(|it| &it.settings) {
        facts.push(setting.fact(number));
        if let Some(buffer) = &setting.buffer {
            buffer.launch((number, setting.index), &mut facts);
        }
    }
    tell_facts(facts);
}

pub fn release_buffer(handle: Handle) {
    let mut watch = watch();
    match watch.buffers.get_mut(&handle) {
        Some((_, 1)) => {
            watch.buffers.remove(&handle);
            watch.mappings.retain(|(buffer, _), _| *buffer != handle);
        }
        Some((_, references)) => *references -= 1,
        None => {}
    }
}

fn number_of(kernel: Handle, device: Handle) -> usize {
    let known = watch().kernels.get(&kernel).and_then(|kernel| {
        kernel.on_devices.iter().find(|(other, _)| *other == device).map(|(_, number)| *number)
    });
    if let Some(number) = known {
        return number;
    }

    let build = build_of(driver::KERNEL_PROGRAM.handle(kernel), device);
    let key = (build, device, driver::KERNEL_NAME.text(kernel));
    let known = watch().kernel_numbers.get(&key).copied();
    let number = known.unwrap_or_else(|| {
        let (device, name) = (device_json(device), quoted(&key.2));
        tell(&format!(r#"{{"Kernel":{{"build":{build},"device":{device},"name":{name}}}}}"#))
    });

    let mut watch = watch();
    watch.kernel_numbers.insert(key, number);
    if let Some(kernel) = watch.kernels.get_mut(&kernel) {
        kernel.on_devices.push((device, number));
    }
    number
}

/// Tells those that are new.
pub fn tell_facts(facts: Vec<Fact>) {
    let mut watch = watch();
    let new = facts
        .into_iter()
        .filter_map(|it| watch.told.entry(Fact { offset: 0, ..it }).or_default().add(it));
    let facts = Vec::from_iter(new);
    drop(watch);

    if !facts.is_empty() {
        let facts = Vec::from_iter(facts.into_iter().map(Fact::to_json));
        tell(&format!(r#"{{"Passed":[{}]}}"#, facts.join(",")));
    }
}

impl Setting {
    fn fact(&self, kernel: usize) -> Fact {
        Fact {
            parameter: (kernel, self.index),
            argument: self.argument,
            sight: self.sight,
            offset: 0,
            replaced: 0,
        }
    }
}

impl Fact {
    fn to_json(self) -> String {
        let Self { parameter: (kernel, index), argument, sight, offset, replaced } = self;
        let argument = match argument {
            Argument::Copy(direction) => format!(r#"{{"Copy":["{direction:?}",{offset}]}}"#),
            Argument::MoreCopies(stride) => format!(r#"{{"MoreCopies":{stride}}}"#),
            plain => format!(r#""{plain:?}""#),
        };
        let members = format!(r#""index":{index},"sight":{sight},"replaced":{replaced}"#);
        format!(r#"[{kernel},{{{members},"argument":{argument}}}]"#)
    }
}
