//! CUDA's transfers beside OpenCL's on the same GPU, as shares of the link.

use std::cell::RefCell;

use cl_layout::cuda::Cuda;
use cl_layout::cuda::cudarc::driver::{CudaContext, result};
use cl_layout::{ClStruct, Device, Result};
use cl_layout_tests::programs::Folder;

use crate::colliders::Collider;
use crate::records::{Flagged, Nested, Particle, Record};
use crate::timing::race;

/// CUDA does not pad a `float3`, but it does pad this.
#[derive(ClStruct, Clone, Copy, PartialEq)]
struct Padded {
    id: u32,
    #[cl(vector)]
    pos: [f32; 4],
    #[cl(vector)]
    vel: [f32; 3],
}

pub fn run(device: &Device) -> Result<()> {
    let padded = |id| Padded { id, pos: [id as f32; 4], vel: [0.5; 3] };
    link(device, Particle::NAME, Particle::new)?;
    link(device, Nested::NAME, Nested::new)?;
    link(device, Flagged::NAME, Flagged::new)?;
    link(device, Collider::NAME, Collider::new)?;
    link(device, "a padded float4", padded)?;
    let folder = Folder::default();
    folder.write("timing.py", include_str!("timing.py"));
    print!("{}", folder.python(include_str!("package_cuda.py"), &[]));
    Ok(())
}

fn link<R: ClStruct + Copy + PartialEq>(
    device: &Device,
    name: &str,
    new: impl Fn(u32) -> R,
) -> Result<()> {
    let context = CudaContext::new(0).expect("this section needs an NVIDIA GPU");
    let stream = context.new_stream().unwrap();
    let cuda = Cuda::new(&stream)?;
    for mib in [1, 4, 16, 64, 512] {
        let records = Vec::from_iter((0..(mib << 20) / size_of::<R>() as u32).map(&new));
        let (bytes, rounds) = (size_of_val(&records[..]), (512 / mib as usize).clamp(7, 101));
        let (mut ours, mut opencl) = (cuda.upload(&records)?, device.upload(&records)?);
        let back = RefCell::new(vec![new(1); records.len()]);
        ours.read(&mut back.borrow_mut())?;
        assert!(*back.borrow() == records, "{name}: the records came back changed");

        let mut plain = stream.alloc_zeros::<u8>(bytes).unwrap();
        // SAFETY: the memory is written before it is read, and freed after its last use.
        let pinned = unsafe {
            let start = result::malloc_host(bytes, 0).unwrap().cast::<u8>();
            start.write_bytes(0x5a, bytes);
            std::slice::from_raw_parts_mut(start, bytes)
        };
        let up = race(
            rounds,
            [
                &mut || stream.memcpy_htod(pinned, &mut plain).and(stream.synchronize()).unwrap(),
                &mut || ours.write(&records).unwrap(),
                &mut || opencl.write(&records).unwrap(),
            ],
        );
        let down = race(
            rounds,
            [
                &mut || stream.memcpy_dtoh(&plain, pinned).and(stream.synchronize()).unwrap(),
                &mut || ours.read(&mut back.borrow_mut()).unwrap(),
                &mut || opencl.read(&mut back.borrow_mut()).unwrap(),
            ],
        );
        // SAFETY: see above.
        unsafe { result::free_host(pinned.as_mut_ptr().cast()) }.unwrap();

        let shares = |way: usize| {
            format!("{:3.0} / {:3.0}%", 100.0 * up[0] / up[way], 100.0 * down[0] / down[way])
        };
        let rate = |times: [f64; 3]| bytes as f64 / times[0] / 1e9;
        println!(
            "{name:<16} {:4} to {:4} bytes {mib:3} MiB  CUDA {}  OpenCL {}  of {:.1} / {:.1} GB/s",
            size_of::<R>(),
            ours.layout().size(),
            shares(1),
            shares(2),
            rate(up),
            rate(down)
        );
    }
    Ok(())
}
