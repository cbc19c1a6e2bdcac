//! CUDA. All need NVRTC. `buffers`, `launches`, `verdicts` and the random ones also need a driver, and
//! fail without one; `faults` needs the stand-in.

mod buffers;
mod checks;
mod command;
mod compilers;
mod faults;
mod launches;
mod random_signatures;
mod random_types;
mod rules;
mod verdicts;

use std::sync::{Arc, LazyLock};

use cl_layout::cuda::cudarc::driver::{CudaContext, CudaModule, LaunchConfig};
use cl_layout::cuda::cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
use cl_layout::cuda::{GpuUse, Nvrtc};

const ONE_THREAD: LaunchConfig =
    LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };

/// 24 bytes here, and 48 in CUDA.
#[derive(cl_layout::ClStruct, Debug, PartialEq)]
struct Padded {
    is_odd: bool,
    #[cl(vector)]
    at: [f32; 4],
    id: u32,
}

impl Padded {
    fn many(count: u32) -> Vec<Self> {
        let new = |id| Self { is_odd: id % 2 == 1, at: [0.5, id as f32, -2.0, 3.0], id };
        (0..count).map(new).collect()
    }
}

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
    // Some versions of NVRTC take a kernel's generic lambda for host code.
    let options =
        CompileOptions { options: vec!["-default-device".to_owned()], ..compile_options() };
    let ptx = compile_ptx_with_opts(source, options);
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
