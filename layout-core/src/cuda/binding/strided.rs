//! A link to a view with gaps. Each batch crosses as compact records, and a kernel moves them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use cudarc::driver::{
    CudaEvent, CudaFunction, CudaSlice, CudaStream, DevicePtr, LaunchConfig, PushKernelArg,
};

use crate::cuda::compiler::{CudaCompiler, load};
use crate::cuda::driver::{Doing, context_id};
use crate::cuda::link::{Dense, StreamLink};
use crate::cuda::nvrtc::Nvrtc;
use crate::error::{Result, error};
use crate::lock::lock;
use crate::model::view::View;
use crate::source::Header;
use crate::transfer::staging::Link;

const BLOCK: usize = 256;

pub(super) struct Strided<'a> {
    stream: &'a Arc<CudaStream>,
    kernel: CudaFunction,
    /// Of the view's first record.
    address: u64,
    axes: CudaSlice<i64>,
    is_member: CudaSlice<u8>,
    /// The stream's order lets one batch after another use it.
    compact: CudaSlice<u8>,
    /// The number of the view's record that batches count from.
    first: usize,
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
        let axes = view.shape().iter().zip(view.strides()).rev();
        let mut axes = Vec::from_iter(axes.flat_map(|(len, stride)| [*len as i64, *stride as i64]));
        // A view without axes still needs some memory for them.
        axes.extend([1, 0]);
        let doing = "preparing a copy with strides";
        Ok(Self {
            stream,
            kernel: kernel(nvrtc, stream)?,
            address: view.offset() as u64,
            axes: stream.clone_htod(&axes).doing(doing)?,
            is_member: stream.clone_htod(is_member).doing(doing)?,
            compact: stream.alloc_zeros(1).doing(doing)?,
            first: 0,
        })
    }

    pub fn starting_at(&mut self, record: usize) -> &mut Self {
        self.first = record;
        self
    }

    /// The link between the host and `compact`, with room for `count` records there.
    fn crossing(&mut self, count: usize) -> Result<Dense<'_>> {
        let record_size = self.is_member.len();
        if self.compact.len() < count * record_size {
            self.compact =
                self.stream.alloc_zeros(count * record_size).doing("allocating a batch")?;
        }
        // SAFETY: the memory has room for them, and is freed in the stream's order.
        Ok(unsafe { Dense::new(self.stream, self.compact.device_ptr(self.stream).0, record_size) })
    }

    fn launch(&mut self, batch: &Range<usize>, writes_view: bool) -> Result<()> {
        let record_size = self.is_member.len();
        let len = batch.len() * record_size;
        let blocks = u32::try_from(len.div_ceil(BLOCK))
            .map_err(|_| error!(Unsupported, "a batch of {len} bytes is too large for a kernel"))?;
        let numbers = [self.axes.len() / 2, record_size, self.first + batch.start, len]
            .map(|number| number as u64);
        let mut launch = self.stream.launch_builder(&self.kernel);
        launch.arg(&self.address).arg(&mut self.compact).arg(&self.axes).arg(&self.is_member);
        for number in &numbers {
            launch.arg(number);
        }
        let config = LaunchConfig {
            grid_dim: (blocks, 1, 1),
            block_dim: (BLOCK as u32, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: these are the kernel's parameters. It stays within the view and `len` compact bytes.
        unsafe { launch.arg(&writes_view).launch(config) }.map(drop).doing("copying with strides")
    }
}

impl Link for Strided<'_> {
    type Event = CudaEvent;

    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<CudaEvent> {
        // SAFETY: the caller's promise.
        let crossed = unsafe { self.crossing(batch.len())?.write(0..batch.len(), src) }?;
        self.launch(&batch, true).map(|()| crossed)
    }

    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<CudaEvent> {
        // The kernel needs the room first.
        self.crossing(batch.len())?;
        self.launch(&batch, false)?;
        // SAFETY: the caller's promise.
        unsafe { self.crossing(batch.len())?.read(0..batch.len(), dst) }
    }

    fn wait(&mut self, event: CudaEvent) -> Result<()> {
        self.crossing(0)?.wait(event)
    }
}

impl StreamLink for Strided<'_> {
    fn stream(&self) -> &CudaStream {
        self.stream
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
    let compiled = CudaCompiler::new(nvrtc.toolkit, &source, Some(stream.clone()))?.compile()?;
    let kernel =
        load(stream, &compiled)?.load_function("cl_layout_strided").doing("loading a kernel")?;
    Ok(kernels.entry(context).or_insert(kernel).clone())
}
