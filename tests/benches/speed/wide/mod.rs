//! Every way to transfer or launch against the fastest plain code, as a Markdown table.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CL_LAYOUT_ROWS=pinned` | only the rows whose names have this text, in any case |
//! | `CL_LAYOUT_RECORDS=unlike` | a second set of records, to which nothing is tuned |
//! | `CL_LAYOUT_MAX_MIB=16` | no larger sizes |
//!
//! CUDA's rows run if the OpenCL device is a GPU, or if they are asked for by name.

mod cuda;
mod movers;
mod opencl;
mod table;
mod unlike;

use cl_layout::cuda::cudarc::driver::CudaContext;
use cl_layout::{ClStruct, Device, Result};
use cl_layout_tests::programs::Folder;

use crate::colliders::Collider;
use crate::records::{BigEndian, Flagged, Padded, Particle, Plain, Reading, Record};
use table::{Goal, Table};

pub fn run(device: &Device) -> Result<()> {
    let table = Table::start(device);
    if std::env::var("CL_LAYOUT_RECORDS").is_ok_and(|set| set == "unlike") {
        use unlike::{Cell, Message, Sample, Track};
        rust_rows::<Sample, Cell, Cell, Track, Message>(&table, device)?;
    } else {
        rust_rows::<Plain, Particle, Padded, Reading, Collider>(&table, device)?;
        opencl::slices::<Flagged>(&table, device)?;
        opencl::slices::<BigEndian>(&table, device)?;
    }

    if !table.word.starts_with("rust") {
        let printed = Folder::default().python(include_str!("wide.py"), &[&device.info().name]);
        // The table has its heading already.
        printed.lines().skip(2).for_each(|row| println!("{row}"));
    }
    Ok(())
}

/// `Padded` and `Optional` have the same layout in OpenCL and CUDA.
fn rust_rows<Plain, Vectors, Padded, Optional, Enum>(table: &Table, device: &Device) -> Result<()>
where
    Plain: Record + ClStruct,
    Vectors: Record + ClStruct,
    Padded: Record + ClStruct,
    Optional: Record + ClStruct,
    Enum: Record + ClStruct,
{
    opencl::slices::<Plain>(table, device)?;
    opencl::slices::<Vectors>(table, device)?;
    opencl::slices::<Enum>(table, device)?;
    opencl::new_memory::<Vectors>(table, device)?;
    opencl::pinned_slices::<Plain>(table, device, Goal::Link)?;
    opencl::pinned_slices::<Vectors>(table, device, Goal::BySize)?;
    opencl::pinned_on_a_stream::<Plain>(table, device, Goal::Link)?;
    opencl::pinned_on_a_stream::<Vectors>(table, device, Goal::BySize)?;
    opencl::vec_on_a_stream::<Plain>(table, device)?;
    opencl::vec_on_a_stream::<Vectors>(table, device)?;
    opencl::vec_on_a_stream::<Optional>(table, device)?;
    opencl::views(table, device)?;
    opencl::launches(table, device)?;
    if table.is_on_gpu {
        opencl::against_the_link::<Enum>(table, device)?;
    }

    if !table.is_on_gpu && !table.word.contains("cuda") {
        return Ok(());
    }
    // cudarc panics where there is no driver, as beside another maker's GPU.
    let Ok(Ok(context)) = std::panic::catch_unwind(|| CudaContext::new(0)) else { return Ok(()) };
    let gpu = cuda::Gpu::new(&context)?;
    gpu.slices::<Plain>(table)?;
    gpu.slices::<Padded>(table)?;
    gpu.slices::<Optional>(table)?;
    gpu.new_memory::<Padded>(table)?;
    gpu.pinned_floats(table)?;
    gpu.launches(table)?;
    gpu.against_the_link::<Enum>(table)
}
