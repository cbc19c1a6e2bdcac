//! Listing devices, and choosing one.

use std::fmt;
use std::sync::OnceLock;

use opencl3::device as query;
use opencl3::error_codes::DLOPEN_RUNTIME_LOAD_FAILED;
use opencl3::platform::platform;

use super::driver::{DeviceId, DriverQuirks, number, text};
use crate::error::{Error, Result, error};
use crate::model::types::ByteOrder;

const GET_A_DRIVER: &str = "install your GPU vendor's OpenCL driver, or PoCL to run on the CPU \
    (Debian and Ubuntu: `sudo apt install pocl-opencl-icd ocl-icd-libopencl1`)";

/// What sort of processor a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's own processor.
    Cpu,
    /// An accelerator of another kind.
    Other,
}

/// A device that can be opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The platform's name.
    pub platform: String,
    /// The device's name.
    pub name: String,
    /// The OpenCL version and the driver's remarks.
    pub version: String,
    /// The sort of processor.
    pub kind: DeviceKind,
    /// Whether it has `double`.
    pub has_doubles: bool,
    /// The size of the largest buffer, in bytes.
    pub max_allocation: usize,
    pub(super) has_longs: bool,
    driver_version: String,
    pub(crate) shares_host_memory: bool,
    pub(super) byte_order: ByteOrder,
    /// The bytes that the start of a sub-buffer is a multiple of.
    pub(super) base_alignment: usize,
    pub(super) max_constant: usize,
    pub(super) max_local: usize,
    pub(super) max_arguments: usize,
    pub(super) max_group: usize,
    pub(super) max_group_sides: [usize; 3],
    pub(super) global_memory: u64,
    pub(super) compute_units: usize,
    pub(super) address_bits: u32,
    pub(super) id: DeviceId,
}

/// What a device allows. Sizes of memory are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceLimits {
    /// The most work-items in a group. A kernel may allow fewer: see [`Kernel::limits`](crate::Kernel::limits).
    pub max_group_size: usize,
    /// The most work-items along each dimension of a group.
    pub max_group_sides: [usize; 3],
    /// The `local` memory of one group.
    pub local_memory: usize,
    /// The largest buffer that a `constant` pointer takes.
    pub constant_memory: usize,
    /// All memory for buffers.
    pub global_memory: u64,
    /// The largest buffer.
    pub max_allocation: usize,
    /// The size of all arguments of a kernel together.
    pub max_arguments_size: usize,
    /// How many groups run at once, at the least.
    pub compute_units: usize,
}

impl DeviceInfo {
    /// Every device of every working driver. Having none is an error that says what to install.
    pub fn all() -> Result<&'static [Self]> {
        // PoCL's first enumeration gives wrong answers to threads that race through it.
        static ALL: OnceLock<Result<Vec<DeviceInfo>>> = OnceLock::new();
        ALL.get_or_init(enumerate).as_deref().map_err(Clone::clone)
    }

    /// What the device allows.
    pub fn limits(&self) -> DeviceLimits {
        DeviceLimits {
            max_group_size: self.max_group,
            max_group_sides: self.max_group_sides,
            local_memory: self.max_local,
            constant_memory: self.max_constant,
            global_memory: self.global_memory,
            max_allocation: self.max_allocation,
            max_arguments_size: self.max_arguments,
            compute_units: self.compute_units,
        }
    }

    /// Whether the driver compiles on one thread of a process, so that a large check gains from
    /// several processes.
    #[doc(hidden)]
    pub fn compiles_on_one_thread(&self) -> bool {
        self.is_pocl()
    }

    /// The position in [`all`](Self::all) of the device that `selector` means: an index, `gpu`,
    /// `cpu`, or part of a platform's or device's name in any case. With `None`, that is
    /// `CL_LAYOUT_DEVICE`, else the first GPU, else the first device.
    #[doc(hidden)]
    pub fn position(selector: Option<&str>) -> Result<usize> {
        let all = Self::all()?;
        let from_environment =
            std::env::var("CL_LAYOUT_DEVICE").ok().filter(|selector| !selector.trim().is_empty());
        let first_of = |kind: DeviceKind| all.iter().position(|info| info.kind == kind);
        let origin = if selector.is_none() { " (from CL_LAYOUT_DEVICE)" } else { "" };
        let Some(selector) = selector.or(from_environment.as_deref()) else {
            return Ok(first_of(DeviceKind::Gpu).unwrap_or(0));
        };
        let wanted = selector.trim().to_lowercase();
        let position = match (wanted.as_str(), wanted.parse::<usize>()) {
            ("gpu", _) => first_of(DeviceKind::Gpu),
            ("cpu", _) => first_of(DeviceKind::Cpu),
            (_, Ok(index)) if index < all.len() => Some(index),
            // A short number is an index that is out of range; a long one is a model, as in `4090`.
            (_, Ok(0..100)) => None,
            ("pocl", _) => all.iter().position(Self::is_pocl),
            _ => all.iter().position(|info| info.to_string().to_lowercase().contains(&wanted)),
        };
        position.ok_or_else(|| {
            let listing: Vec<String> =
                all.iter().enumerate().map(|(index, info)| format!("{index} ({info})")).collect();
            error!(NoDevice, "no device matches `{selector}`{origin}")
                .help(format!("choose one of {}", listing.join(", ")))
        })
    }

    pub(super) fn query(id: DeviceId) -> Option<Self> {
        let bytes = |name| query::get_device_data(id.0, name).unwrap_or_default();
        let size = |name| usize::try_from(number(&bytes(name))).unwrap_or(usize::MAX);
        let platform_id = query::get_device_info(id.0, query::CL_DEVICE_PLATFORM).ok()?;
        let platform_name =
            platform::get_platform_data(isize::from(platform_id) as _, platform::CL_PLATFORM_NAME)
                .ok()?;
        let (kinds, extensions) =
            (number(&bytes(query::CL_DEVICE_TYPE)), text(&bytes(query::CL_DEVICE_EXTENSIONS)));
        // Oclgrind claims to be every kind at once.
        let kind = match (kinds & query::CL_DEVICE_TYPE_CPU, kinds & query::CL_DEVICE_TYPE_GPU) {
            (1.., _) => DeviceKind::Cpu,
            (_, 1..) => DeviceKind::Gpu,
            _ => DeviceKind::Other,
        };
        Some(Self {
            platform: text(&platform_name),
            name: text(&query::get_device_data(id.0, query::CL_DEVICE_NAME).ok()?),
            version: text(&bytes(query::CL_DEVICE_VERSION)),
            driver_version: text(&bytes(query::CL_DRIVER_VERSION)),
            kind,
            has_doubles: extensions.contains("cl_khr_fp64"),
            has_longs: text(&bytes(query::CL_DEVICE_PROFILE)) != "EMBEDDED_PROFILE"
                || extensions.contains("cles_khr_int64")
                || has_int64_feature(id),
            max_allocation: size(query::CL_DEVICE_MAX_MEM_ALLOC_SIZE).min(isize::MAX as usize),
            shares_host_memory: kind == DeviceKind::Cpu
                || size(query::CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
            byte_order: if size(query::CL_DEVICE_ENDIAN_LITTLE) == 0 {
                ByteOrder::Big
            } else {
                ByteOrder::Little
            },
            base_alignment: (size(query::CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8).max(1),
            max_constant: size(query::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
            max_local: size(query::CL_DEVICE_LOCAL_MEM_SIZE),
            max_arguments: size(query::CL_DEVICE_MAX_PARAMETER_SIZE),
            max_group: size(query::CL_DEVICE_MAX_WORK_GROUP_SIZE).max(1),
            max_group_sides: sizes(&bytes(query::CL_DEVICE_MAX_WORK_ITEM_SIZES)),
            global_memory: number(&bytes(query::CL_DEVICE_GLOBAL_MEM_SIZE)),
            compute_units: size(query::CL_DEVICE_MAX_COMPUTE_UNITS),
            address_bits: number(&bytes(query::CL_DEVICE_ADDRESS_BITS)) as u32,
            id,
        })
    }

    /// `300` for OpenCL 3.0, as `__OPENCL_VERSION__` has it.
    pub(crate) fn version_macro(&self) -> Option<u32> {
        let (major, minor) = self.version.split(' ').nth(1)?.split_once('.')?;
        Some(100 * u32::from(major.parse::<u8>().ok()?) + 10 * u32::from(minor.parse::<u8>().ok()?))
    }

    /// Fills, markers and argument info came with OpenCL 1.2.
    pub(super) fn check_version(&self) -> Result<()> {
        if !["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| self.version.starts_with(old)) {
            return Ok(());
        }
        Err(error!(Unsupported, "{self} has {}, and cl-layout needs OpenCL 1.2", self.version)
            .help("install a newer driver, or choose another device"))
    }

    /// From version 7 on, PoCL frees sub-buffers that its commands still use.
    pub(super) fn check_sub_buffers(&self) -> Result<()> {
        let major = self.driver_version.split('.').next().and_then(|major| major.parse().ok());
        if !self.is_pocl() || major < Some(7_u32) {
            return Ok(());
        }
        Err(error!(
            Unsupported,
            "a slice needs a sub-buffer, with which PoCL {} corrupts memory", self.driver_version
        )
        .help("launch the whole buffer with `global_offset`, or use an older PoCL"))
    }

    pub(super) fn quirks(&self) -> DriverQuirks {
        // PoCL's other drivers, such as that for Level Zero, hold commands back until a flush.
        let is_pocls_cpu = self.is_pocl()
            && self.kind == DeviceKind::Cpu
            && ["cpu", "pthread", "basic"].iter().any(|driver| self.name.starts_with(driver));
        let needs_no_flush =
            is_pocls_cpu || (self.platform == "NVIDIA CUDA" && cfg!(target_os = "linux"));
        // These two print clang's count of errors to the process's standard error, unless this
        // option is given. PoCL takes no option of clang's, but passes on all of a `-D`.
        let quiet_option = if self.is_pocl() {
            "-Dcl_layout_quiet\t-fno-caret-diagnostics"
        } else if self.is_oclgrind() {
            "-fno-caret-diagnostics"
        } else {
            ""
        };
        DriverQuirks { is_serial: self.is_oclgrind(), needs_no_flush, quiet_option }
    }

    pub(super) fn is_pocl(&self) -> bool {
        self.version.to_lowercase().contains("pocl") || self.platform.starts_with("Portable")
    }

    pub(super) fn is_oclgrind(&self) -> bool {
        self.platform.contains("Oclgrind")
    }
}

/// The first three `size_t` of an answer, and 1 for any that it lacks.
pub(super) fn sizes(answer: &[u8]) -> [usize; 3] {
    let mut sizes = answer.chunks_exact(size_of::<usize>()).map(|size| number(size) as usize);
    [(); 3].map(|()| sizes.next().unwrap_or(1))
}

/// OpenCL 3.0 lists 64-bit integers as a feature and not as an extension.
fn has_int64_feature(id: DeviceId) -> bool {
    let features =
        query::get_device_data(id.0, query::CL_DEVICE_OPENCL_C_FEATURES).unwrap_or_default();
    text(&features).contains("__opencl_c_int64")
}

fn enumerate() -> Result<Vec<DeviceInfo>> {
    let platforms = match platform::get_platform_ids() {
        Err(DLOPEN_RUNTIME_LOAD_FAILED) => {
            return Err(no_device("no OpenCL loader (libOpenCL) is installed"));
        }
        Ok(platforms) if !platforms.is_empty() => platforms,
        _ => return Err(no_device("no OpenCL driver is installed")),
    };
    // One broken platform must not hide the others.
    let ids = platforms
        .iter()
        .flat_map(|&id| query::get_device_ids(id, query::CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let devices: Vec<DeviceInfo> = ids.filter_map(|id| DeviceInfo::query(DeviceId(id))).collect();
    if devices.is_empty() {
        let name = |&id| {
            text(&platform::get_platform_data(id, platform::CL_PLATFORM_NAME).unwrap_or_default())
        };
        let names = platforms.iter().map(name).collect::<Vec<_>>().join(", ");
        return Err(error!(NoDevice, "the OpenCL platforms ({names}) have no device").help(
            format!("{GET_A_DRIVER}; Mesa's rusticl needs `RUSTICL_ENABLE`, such as `llvmpipe`"),
        ));
    }
    Ok(devices)
}

fn no_device(cause: &str) -> Error {
    error!(NoDevice, "{cause}").help(GET_A_DRIVER)
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.platform, self.name)
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Other => "other",
        })
    }
}
