//! CUDA. `rules`, `checks` and `command` need NVRTC. `buffers` and `random_types` also need a driver,
//! and fail without one; `faults` needs the stand-in.

mod buffers;
mod checks;
mod command;
mod faults;
mod random_types;
mod rules;

use std::sync::{Arc, LazyLock};

use cl_layout::cuda::cudarc::driver::{CudaContext, CudaModule, LaunchConfig};
use cl_layout::cuda::cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
use cl_layout::cuda::{GpuUse, Nvrtc};

const ONE_THREAD: LaunchConfig =
    LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };

fn nvrtc() -> Nvrtc {
    Nvrtc::load().unwrap().with_gpu(GpuUse::Never)
}

fn context() -> &'static Arc<CudaContext> {
    static CONTEXT: LazyLock<Arc<CudaContext>> = LazyLock::new(|| CudaContext::new(0).unwrap());
    &CONTEXT
}

fn compile_options() -> CompileOptions {
    let include_paths =
        nvrtc().include_dirs().iter().map(|dir| dir.display().to_string()).collect();
    CompileOptions { include_paths, ..Default::default() }
}

/// By cudarc, as a user would.
fn module(source: &str) -> Arc<CudaModule> {
    let ptx = compile_ptx_with_opts(source, compile_options());
    context().load_module(ptx.unwrap_or_else(|error| panic!("{error:?}\n{source}"))).unwrap()
}

/// How many random types a test takes.
fn type_count() -> usize {
    std::env::var("CL_LAYOUT_CUDA_TYPES").map_or(100, |count| count.parse().unwrap())
}

/// Calls `test` with a seed for each `chunk` of the random types, on all cores.
fn for_each_seed(chunk: usize, test: impl Fn(u64) + Sync) {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (seeds, test) = (type_count().div_ceil(chunk) as u64, &test);
    std::thread::scope(|scope| {
        for first in 0..cores as u64 {
            let work = move || (first..seeds).step_by(cores).for_each(test);
            std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work).unwrap();
        }
    });
}
