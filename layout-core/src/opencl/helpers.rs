//! The kernels that this crate runs for itself, built when first needed.
//!
//! Each works on a line of items. Its last two parameters are `long first, long end`: a work-item
//! takes item `first + get_global_id(0)`, unless that is `end` or more.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use opencl3::kernel::CL_KERNEL_WORK_GROUP_SIZE;

use super::driver::{
    self, Allocation, Event, Kernel, MAX_FILL_END, Operation, Program, Region, Setting, WorkItems,
    number,
};
use super::info::DeviceInfo;
use crate::error::Result;
use crate::lock::lock;
use crate::model::types::ByteOrder;

/// Some drivers refuse a grid of 2^32 work-items, and others give wrong ids past 2^31.
pub(super) const MAX_GRID: usize = 1 << 30;

/// A fixed size, because PoCL compiles a kernel anew for each group size that it picks.
pub(super) const GROUP: usize = 256;

const MAX_COPIED_ZEROS: usize = 32 << 20;

/// An item is 16 bytes from the allocation's start, of which those in `from..to` are zeroed.
static ZERO: &str =
    "kernel void zero(global uchar *bytes, long from, long to, long first, long end) {
    long item = first + get_global_id(0), at = 16 * (from / 16 + item);
    if (item >= end) return;
    if (at >= from && at + 16 <= to) *(global uint4 *)(bytes + at) = 0;
    else for (long byte = max(at, from); byte < min(at + 16, to); byte++) bytes[byte] = 0;
}";

pub(super) struct Helpers {
    context: Arc<driver::Context>,
    info: DeviceInfo,
    /// By the address of their source.
    programs: Mutex<HashMap<usize, Arc<Program>>>,
    kernels: Mutex<HashMap<String, Arc<Helper>>>,
}

pub(super) struct Helper {
    /// With the last value of each `long` parameter, which need not be set again.
    kernel: Mutex<(Kernel, Vec<Option<i64>>)>,
    byte_order: ByteOrder,
    /// [`GROUP`], or the most that this kernel allows.
    pub group: usize,
}

#[derive(Clone, Copy)]
pub(super) enum HelperArgument<'a> {
    Memory(&'a Allocation),
    Long(i64),
    #[cfg(feature = "ndarray")]
    Long8([i64; 8]),
}

impl From<usize> for HelperArgument<'_> {
    fn from(value: usize) -> Self {
        Self::Long(value as i64)
    }
}

impl Helpers {
    pub fn new(context: &Arc<driver::Context>, info: &DeviceInfo) -> Self {
        Self {
            context: context.clone(),
            info: info.clone(),
            programs: Mutex::default(),
            kernels: Mutex::default(),
        }
    }

    /// No two sources may have a kernel of one name.
    pub fn kernel(&self, source: &'static str, name: &str) -> Result<Arc<Helper>> {
        if let Some(helper) = lock(&self.kernels).get(name) {
            return Ok(helper.clone());
        }
        let kernel = self.program(source)?.kernel(name)?;
        let helper = Helper {
            group: group_size(&kernel, &self.info, GROUP)?,
            kernel: Mutex::new((kernel, Vec::new())),
            byte_order: self.info.byte_order,
        };
        Ok(lock(&self.kernels).entry(name.to_owned()).or_insert(Arc::new(helper)).clone())
    }

    /// Queues zeros for `region`: by the driver's fill where that can be trusted, else by a kernel.
    pub fn zero(&self, operation: &mut Operation, region: Region) -> Result<()> {
        let from = region.offset();
        let to = from + region.len();
        if to <= MAX_FILL_END {
            return operation.zero(region);
        }
        if !region.allocation().suits_any_kernel() {
            return self.zero_by_copies(operation, region);
        }
        let arguments = [HelperArgument::Memory(region.allocation()), from.into(), to.into()];
        let kernel = self.kernel(ZERO, "zero")?;
        // SAFETY: these are the kernel's parameters, and it writes only within the region.
        unsafe { kernel.launch(operation, &arguments, to.div_ceil(16) - from / 16) }.map(drop)
    }

    fn zero_by_copies(&self, operation: &mut Operation, region: Region) -> Result<()> {
        let zeros = Allocation::new(&self.context, region.len().min(MAX_COPIED_ZEROS))?;
        operation.zero(zeros.whole())?;
        (0..region.len()).step_by(zeros.len()).try_for_each(|at| {
            let len = zeros.len().min(region.len() - at);
            operation.copy(zeros.region(0, len)?, region.part(at, len)?)
        })
    }

    fn program(&self, source: &'static str) -> Result<Arc<Program>> {
        let key = source.as_ptr().addr();
        let mut programs = lock(&self.programs);
        if let Some(program) = programs.get(&key) {
            return Ok(program.clone());
        }
        let program = Program::build(&self.context, source, "")
            .map_err(|failure| failure.explain("cl-layout's own kernel"))?;
        Ok(programs.entry(key).or_insert(program).clone())
    }
}

/// The largest power of two up to `wanted` that `kernel` can have in a work-group. A kernel's own
/// limit may be below the device's.
pub(super) fn group_size(kernel: &Kernel, info: &DeviceInfo, wanted: usize) -> Result<usize> {
    let own_limit = number(&kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?) as usize;
    let limit = wanted.min(own_limit).min(info.max_group).min(info.max_group_sides[0]);
    Ok(1 << limit.max(1).ilog2())
}

impl Helper {
    /// Queues the kernel for `count` items, in as many launches as that takes. Gives the last event.
    ///
    /// # Safety
    ///
    /// `arguments` must be the kernel's parameters but for the last two, and it must stay within
    /// their memory for `count` items.
    pub unsafe fn launch(
        &self,
        operation: &mut Operation,
        arguments: &[HelperArgument],
        count: usize,
    ) -> Result<Event> {
        let (kernel, longs) = &mut *lock(&self.kernel);
        longs.resize(arguments.len() + 2, None);
        let mut first = 0;
        loop {
            let range = [first.into(), count.into()];
            for (index, argument) in arguments.iter().chain(&range).enumerate() {
                let long =
                    if let HelperArgument::Long(value) = argument { Some(*value) } else { None };
                if longs[index].take().is_none_or(|last| Some(last) != long) {
                    // SAFETY: each argument suits its parameter.
                    unsafe { self.set(kernel, index, *argument) }?;
                }
                longs[index] = long;
            }
            let len = MAX_GRID.min(count - first);
            let grid = [len.max(1).next_multiple_of(self.group)];
            let group = [self.group];
            let items = WorkItems { grid: &grid, group: Some(&group), offset: None };
            // SAFETY: the kernel stops at item `count`.
            let event = unsafe { operation.launch(kernel, items) }?;
            first += len;
            if first == count {
                return Ok(event);
            }
        }
    }

    /// # Safety
    ///
    /// The argument must suit the parameter.
    unsafe fn set(
        &self,
        kernel: &mut Kernel,
        index: usize,
        argument: HelperArgument,
    ) -> Result<()> {
        let long = |value| long_bytes(value, self.byte_order);
        // SAFETY: the setting is the argument, in the device's byte order.
        unsafe {
            match argument {
                HelperArgument::Memory(memory) => kernel.set(index, Setting::Memory(memory.raw())),
                HelperArgument::Long(value) => kernel.set(index, Setting::Bytes(&long(value))),
                #[cfg(feature = "ndarray")]
                HelperArgument::Long8(values) => {
                    kernel.set(index, Setting::Bytes(values.map(long).as_flattened()))
                }
            }
        }
    }
}

pub(super) fn long_bytes(value: i64, order: ByteOrder) -> [u8; 8] {
    if order == ByteOrder::Big { value.to_be_bytes() } else { value.to_le_bytes() }
}
