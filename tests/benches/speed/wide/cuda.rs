//! The rows for CUDA, whose peers call cudarc.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use cl_layout::cuda::cudarc::driver::{
    CudaContext, CudaStream, DevicePtr, LaunchConfig, PushKernelArg, result,
};
use cl_layout::cuda::cudarc::nvrtc::compile_ptx;
use cl_layout::cuda::{Buffer, Cuda};
use cl_layout::{ClStruct, Result};

use super::movers::Direction::{self, Down, Up};
use super::movers::{borrowing, by_hand, downloaded, race_link, race_movers, twin_words};
use super::table::{Goal, Table};
use crate::records::{Record, many};
use crate::timing::duel;

const BY_HAND: &str = "a loop and cudarc";

pub struct Gpu {
    stream: Arc<CudaStream>,
    cuda: Cuda,
}

/// cudarc's own pinned memory is write-combined, which the host reads slowly.
struct Pinned<T>(*mut [T]);

impl<T: Pod> Pinned<T> {
    fn new(values: &[T]) -> Self {
        // SAFETY: the memory has room for the values, and holds them before it is read.
        unsafe {
            let start = result::malloc_host(size_of_val(values), 0).unwrap().cast::<T>();
            start.copy_from_nonoverlapping(values.as_ptr(), values.len());
            Self(std::ptr::slice_from_raw_parts_mut(start, values.len()))
        }
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: it owns the values.
        unsafe { &*self.0 }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { &mut *self.0 }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: every transfer here has ended when it returns.
        unsafe { result::free_host(self.0.cast()) }.unwrap();
    }
}

fn blocking<R: ClStruct>(mut buffer: Buffer<R>) -> impl FnMut(&mut [R], Direction) {
    move |records, direction| match direction {
        Up => buffer.write(records).unwrap(),
        Down => buffer.read(records).unwrap(),
    }
}

impl Gpu {
    pub fn new(context: &Arc<CudaContext>) -> Result<Self> {
        let stream = context.default_stream();
        Ok(Self { cuda: Cuda::new(&stream)?, stream })
    }

    /// The driver's transfer of all of `buffer`, which must be live at each call.
    fn copier<R>(&self, buffer: &Buffer<R>) -> impl Fn(&mut [u8], Direction) + use<R> {
        let (stream, len) = (self.stream.clone(), buffer.bytes().len());
        let address = buffer.bytes().device_ptr(&stream).0;
        move |bytes, direction| {
            assert_eq!(bytes.len(), len);
            // SAFETY: both sides have that length, and are borrowed through the wait.
            let started = unsafe {
                match direction {
                    Up => result::memcpy_htod_async(address, bytes, stream.cu_stream()),
                    Down => result::memcpy_dtoh_async(bytes, address, stream.cu_stream()),
                }
            };
            started.and(stream.synchronize()).unwrap();
        }
    }

    pub fn slices<R: Record + ClStruct>(&self, table: &Table) -> Result<()> {
        table.both_ways(&format!("CUDA, a slice, {}", R::NAME), BY_HAND, Goal::BySize, |bytes| {
            let host = many::<R>(bytes);
            let buffer = self.cuda.zeroed(host.len())?;
            let peer =
                by_hand(host.clone(), vec![0; twin_words::<R>(host.len())], self.copier(&buffer));
            Ok(race_movers(borrowing(host, blocking(buffer)), peer))
        })
    }

    pub fn pinned_floats(&self, table: &Table) -> Result<()> {
        table.both_ways("CUDA, pinned floats", "cudarc", Goal::Link, |bytes| {
            let host = many::<f32>(bytes);
            let buffer = self.cuda.zeroed(host.len())?;
            let peer = by_hand(Pinned::new(&host), Vec::new(), self.copier(&buffer));
            Ok(race_movers(borrowing(Pinned::new(&host), blocking(buffer)), peer))
        })
    }

    pub fn against_the_link<R: Record + ClStruct>(&self, table: &Table) -> Result<()> {
        let name = format!("CUDA, a slice, {}", R::NAME);
        table.both_ways(&name, "the link", Goal::ShareOfLink, |bytes| {
            let (host, plain) = (many::<R>(bytes), self.cuda.zeroed::<u8>(bytes)?);
            let link = borrowing(Pinned::new(&vec![0x5a; bytes]), self.copier(&plain));
            let transfer = blocking(self.cuda.zeroed(host.len())?);
            Ok(race_link(borrowing(host, transfer), link))
        })
    }

    /// With four arrays and four numbers. Ours also looks its kernel up each time.
    pub fn launches(&self, table: &Table) -> Result<()> {
        const LAUNCHES: i32 = 100;
        const SOURCE: &str = r#"extern "C" __global__ void k(float *a, const float *b, const float *c,
            const float *d, int m, int n, float x, float y) { *a = *b + *c + *d + m * x + n * y; }"#;
        const CONFIG: LaunchConfig =
            LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };

        table.rows(["CUDA, a launch"], "cudarc", Goal::Launch, |_| {
            let stream = &self.stream;
            let program = self.cuda.program(SOURCE).build()?;
            let module = stream.context().load_module(compile_ptx(SOURCE).unwrap()).unwrap();
            let function = module.load_function("k").unwrap();
            let [mut ours, mut theirs, b, c, d] =
                [0.0_f32, 0.0, 1.0, 2.0, 3.0].map(|number| stream.clone_htod(&[number]).unwrap());

            let checked = || {
                for step in 0..LAUNCHES {
                    let kernel =
                        program.kernel("k").unwrap().arg(&mut ours).arg(&b).arg(&c).arg(&d);
                    let kernel = kernel.arg(step).arg(-step).arg(step as f32).arg(0.5_f32);
                    // SAFETY: each slice has the one number that the kernel uses.
                    unsafe { kernel.launch(CONFIG) }.unwrap();
                }
                stream.synchronize().unwrap();
            };
            let raw = || {
                for step in 0..LAUNCHES {
                    let (n, x, mut launch) = (-step, step as f32, stream.launch_builder(&function));
                    launch.arg(&mut theirs).arg(&b).arg(&c).arg(&d);
                    // SAFETY: the same, and the arguments have the parameters' types.
                    unsafe { launch.arg(&step).arg(&n).arg(&x).arg(&0.5_f32).launch(CONFIG) }
                        .unwrap();
                }
                stream.synchronize().unwrap();
            };

            let times = duel(checked, raw);
            assert_eq!(stream.clone_dtoh(&ours).unwrap(), stream.clone_dtoh(&theirs).unwrap());
            Ok([times.map(|seconds| seconds / f64::from(LAUNCHES))])
        })
    }

    pub fn new_memory<R: Record + ClStruct>(&self, table: &Table) -> Result<()> {
        let names = ["upload", "to_vec"].map(|call| format!("CUDA, `{call}`, {}", R::NAME));
        table.rows([&names[0], &names[1]], BY_HAND, Goal::BySize, |bytes| {
            let host = many::<R>(bytes);
            let upload = || {
                let twins = Vec::from_iter(host.iter().map(R::to_twin));
                let memory = self.stream.clone_htod(cast_slice::<_, u8>(&twins)).unwrap();
                self.stream.synchronize().map(|()| memory).unwrap()
            };

            let buffer = self.cuda.upload(&host)?;
            let copy = self.copier(&buffer);
            let download = || downloaded::<R>(host.len(), |bytes| copy(bytes, Down));
            assert!(download() == host && buffer.to_vec()? == host, "{}", R::NAME);
            Ok([
                duel(|| self.cuda.upload(&host).unwrap(), upload),
                duel(|| buffer.to_vec().unwrap(), download),
            ])
        })
    }
}
