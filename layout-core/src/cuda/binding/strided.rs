//! A link to a view with gaps. A kernel moves each batch between the view and its pinned slot, and
//! all that it needs is in its argument, so nothing is allocated or uploaded for it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaFunction, CudaStream, DeviceRepr, LaunchConfig, PushKernelArg};

use crate::cuda::compiler::{NvrtcCompiler, load};
use crate::cuda::driver::{Doing, context_id};
use crate::cuda::link::StreamLink;
use crate::cuda::nvrtc::Nvrtc;
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::view::View;
use crate::source::Header;

const BLOCK: u32 = 256;
const MAX_UNIT: u64 = 8;

/// Each axis that moves at least doubles the number of records, so no view has more.
const MAX_AXES: usize = 64;

/// One launch writes this much of each record that has gaps.
const MAX_PART_BYTES: usize = 2048;

/// The kernel's argument, as `strided.cu` declares it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Job {
    /// The address of the view's first record.
    view: u64,
    /// The address of the batch's first record in its slot.
    compact: u64,
    record_size: u64,
    /// The bytes that a thread moves. It divides every address and size.
    unit: u64,
    /// The part of each record that is moved: its first byte, and its length in units.
    part_start: u64,
    part_units: u64,
    /// The number of the batch's first record in the view.
    first: u64,
    /// Of all records of the batch.
    units: u64,
    writes_view: u64,
    /// Whether `is_member` counts.
    has_gaps: u64,
    rank: u64,
    /// A length and a stride for each axis, the fastest first.
    axes: [[i64; 2]; MAX_AXES],
    /// A bit for each byte of the part.
    is_member: [u8; MAX_PART_BYTES / 8],
}

// SAFETY: it is plain numbers, without padding.
unsafe impl DeviceRepr for Job {}

pub(super) struct Strided<'a> {
    stream: &'a Arc<CudaStream>,
    kernel: CudaFunction,
    /// For whole records, and with no batch yet.
    job: Job,
    /// A flag for each byte of a record. `None` if all may be written.
    is_member: Option<Vec<u8>>,
}

impl<'a> Strided<'a> {
    /// `view` has addresses. `is_member` says which bytes of a record may be written.
    ///
    /// # Safety
    ///
    /// The view must be device memory for `'a`, and hold all records that the link is used for.
    pub unsafe fn new(
        nvrtc: &Nvrtc,
        stream: &'a Arc<CudaStream>,
        view: &View,
        is_member: &[u8],
    ) -> Result<Self> {
        let (address, record_size) = (view.offset() as u64, is_member.len() as u64);
        let mut axes = [[0; 2]; MAX_AXES];
        let mut rank = 0;
        let mut all_bits = MAX_UNIT | address | record_size;
        let moving = view.shape().iter().zip(view.strides()).rev().filter(|(len, _)| **len > 1);
        for (axis, (len, stride)) in axes.iter_mut().zip(moving) {
            *axis = [*len as i64, *stride as i64];
            all_bits |= *stride as u64;
            rank += 1;
        }

        let unit = 1 << all_bits.trailing_zeros();
        let job = Job {
            view: address,
            compact: 0,
            record_size,
            unit,
            part_start: 0,
            part_units: record_size / unit,
            first: 0,
            units: 0,
            writes_view: 0,
            has_gaps: 0,
            rank,
            axes,
            is_member: [0; MAX_PART_BYTES / 8],
        };
        let is_member = is_member.contains(&0).then(|| is_member.to_vec());
        Ok(Self { stream, kernel: kernel(nvrtc, stream)?, job, is_member })
    }

    /// # Safety
    ///
    /// `slot` must be pinned memory for the batch, until the kernel has ended.
    unsafe fn launch(&self, mut job: Job, batch: &Range<usize>, slot: *const u8) -> Result<()> {
        job.compact = slot.expose_provenance() as u64;
        job.first = batch.start as u64;
        job.units = batch.len() as u64 * job.part_units;
        debug_assert!(job.compact.is_multiple_of(job.unit));

        let blocks = u32::try_from(job.units.div_ceil(BLOCK.into())).map_err(|_| {
            error!(Unsupported, "a batch of {} records is too large for a kernel", batch.len())
        })?;
        let config = LaunchConfig {
            grid_dim: (blocks, 1, 1),
            block_dim: (BLOCK, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: this is the kernel's parameter. It stays within the view and the slot, which has
        // the same address on the GPU, and is aligned to any unit.
        let launched = unsafe { self.stream.launch_builder(&self.kernel).arg(&job).launch(config) };
        launched.map(drop).doing("copying with strides")
    }
}

impl StreamLink for Strided<'_> {
    fn stream(&self) -> &CudaStream {
        self.stream
    }

    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<()> {
        let whole = Job { writes_view: 1, ..self.job };
        let Some(is_member) = &self.is_member else {
            // SAFETY: the caller's promise.
            return unsafe { self.launch(whole, &batch, src) };
        };

        for (index, part) in is_member.chunks(MAX_PART_BYTES).enumerate() {
            let mut job = Job {
                part_start: (index * MAX_PART_BYTES) as u64,
                part_units: part.len() as u64 / whole.unit,
                has_gaps: 1,
                ..whole
            };
            for (byte, flag) in part.iter().enumerate() {
                job.is_member[byte / 8] |= u8::from(*flag != 0) << (byte % 8);
            }
            // SAFETY: the caller's promise.
            unsafe { self.launch(job, &batch, src) }?;
        }
        Ok(())
    }

    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch(self.job, &batch, dst) }
    }
}

/// It is compiled once for each context, and again after a reset. None is ever unloaded.
fn kernel(nvrtc: &Nvrtc, stream: &Arc<CudaStream>) -> Result<CudaFunction> {
    static KERNELS: Mutex<BTreeMap<Option<u64>, CudaFunction>> = Mutex::new(BTreeMap::new());
    let mut kernels = lock(&KERNELS);
    let context = context_id(stream.context())?;
    if let Some(known) = kernels.get(&context) {
        return Ok(known.clone());
    }
    let source = Header::new("strided.cu", include_str!("strided.cu"));
    let compiled = NvrtcCompiler::new(nvrtc.toolkit, &source, Some(stream.clone()))?.compile()?;
    let kernel =
        load(stream, &compiled)?.load_function("cl_layout_strided").doing("loading a kernel")?;
    Ok(kernels.entry(context).or_insert(kernel).clone())
}
