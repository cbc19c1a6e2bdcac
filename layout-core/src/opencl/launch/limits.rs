//! What a kernel allows of a launch, and the errors that say so.

use opencl3::{error_codes as codes, kernel as query};

use crate::error::{Error, Result, error};
use crate::opencl::driver::{self, WorkItems, number};
use crate::opencl::info::{DeviceInfo, sizes};

/// What one kernel allows on its device. See also [`Device::limits`](crate::Device::limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelLimits {
    /// The most work-items in a group, which may be fewer than the device allows.
    pub max_group_size: usize,
    /// The group that `reqd_work_group_size` demands.
    pub required_group_size: Option<[usize; 3]>,
    /// Groups run fastest if their size is a multiple of this.
    pub preferred_group_multiple: usize,
    /// The bytes of `local` memory that the kernel declares itself.
    pub local_memory: usize,
}

impl KernelLimits {
    /// The kernel must have no `local` argument set, as that would count.
    pub(super) fn query(kernel: &driver::Kernel) -> Result<Self> {
        let size = |name| kernel.group_info(name).map(|answer| number(&answer) as usize);
        let required = sizes(&kernel.group_info(query::CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?);
        Ok(Self {
            max_group_size: size(query::CL_KERNEL_WORK_GROUP_SIZE)?,
            required_group_size: (!required.contains(&0)).then_some(required),
            preferred_group_multiple: size(query::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
                .unwrap_or(1),
            local_memory: size(query::CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0),
        })
    }

    /// Gives the driver's refusal of a launch the numbers that it may be about.
    pub(super) fn explain(&self, error: Error, device: &DeviceInfo) -> Error {
        let (most, sides) = (self.max_group_size, device.max_group_sides);
        match (error.status(), self.required_group_size) {
            (Some(codes::CL_INVALID_WORK_GROUP_SIZE), Some(required)) => error
                .help(format!("the kernel demands groups of {required:?}, which must divide the grid")),
            (Some(codes::CL_INVALID_WORK_GROUP_SIZE | codes::CL_INVALID_WORK_ITEM_SIZE), _) => {
                error.help(format!(
                    "use a group size that divides the grid, with at most {most} work-items for this \
                     kernel, and sides of at most {sides:?}"
                ))
            }
            (Some(codes::CL_OUT_OF_RESOURCES), _) if error.remedy().is_none() => error.help(format!(
                "this kernel allows groups of {most} work-items, and the device has {} bytes of local memory",
                device.max_local
            )),
            _ => error,
        }
    }
}

/// Refuses what drivers may not: odd dimensions, and ids that the device cannot count.
pub(super) fn check_work_items(items: WorkItems, device: &DeviceInfo) -> Result<()> {
    let WorkItems { grid, group, offset } = items;
    if !(1..=3).contains(&grid.len())
        || [group, offset].iter().flatten().any(|other| other.len() != grid.len())
        || group.is_some_and(|group| group.contains(&0))
    {
        return Err(error!(Argument, "it cannot run so")
            .help("use one to three dimensions, and as many for the group and the offset"));
    }
    let most = u64::MAX >> 64_u32.saturating_sub(device.address_bits.max(32));
    let offset_of = |axis: usize| offset.map_or(0, |offset| offset[axis]);
    let ends = (0..grid.len()).map(|axis| grid[axis] as u128 + offset_of(axis) as u128);
    let count = grid.iter().fold(1_u128, |count, side| count.saturating_mul(*side as u128));
    if ends.chain([count]).any(|value| value > most.into()) {
        return Err(error!(Argument, "the device counts work-items only up to {most}")
            .help("split the work over several launches"));
    }
    Ok(())
}
