//! The rows for OpenCL, whose peers call opencl3 on a queue without profiling.

use std::mem::ManuallyDrop;
use std::ptr;

use bytemuck::cast_slice_mut;
use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::opencl3::kernel::Kernel;
use cl_layout::opencl3::memory::{self, CL_MEM_READ_WRITE, ClMem};
use cl_layout::opencl3::types::cl_mem;
use cl_layout::{Buffer, ClStruct, Device, HostMemory, Result, Stream};
use ndarray::{Array1, Array2, s};

use super::movers::Direction::{self, Down, Up};
use super::movers::{
    Mover, borrowing, by_hand, downloaded, owning, race_link, race_movers, twin_words,
};
use super::table::{Goal, Table};
use crate::frames::own_queue;
use crate::records::{Particle, ParticleTwin, Record, Way, many};
use crate::timing::duel;

const BY_HAND: &str = "a loop and opencl3";

/// The driver's blocking transfer. `memory` must be live.
fn copy(queue: &CommandQueue, memory: cl_mem, bytes: &mut [u8], direction: Direction) {
    let mut buffer = ManuallyDrop::new(memory::Buffer::<u8>::new(memory));
    // SAFETY: the call blocks, and the driver checks the length.
    let event = unsafe {
        match direction {
            Up => queue.enqueue_write_buffer(&mut buffer, 1, 0, bytes, &[]),
            Down => queue.enqueue_read_buffer(&buffer, 1, 0, bytes, &[]),
        }
    };
    event.unwrap();
}

fn copier(device: &Device, memory: cl_mem) -> impl Fn(&mut [u8], Direction) + use<> {
    let queue = own_queue(device);
    move |bytes, direction| copy(&queue, memory, bytes, direction)
}

fn blocking<R: ClStruct>(mut buffer: Buffer<R>) -> impl FnMut(&mut [R], Direction) {
    move |records, direction| match direction {
        Up => buffer.write(records).unwrap(),
        Down => buffer.read(records).unwrap(),
    }
}

fn streamed<R, H: HostMemory<R>>(
    stream: &Stream,
    mut buffer: Buffer<R>,
) -> impl FnMut(H, Direction) -> H {
    move |host, direction| {
        let pending = match direction {
            Up => stream.write(&mut buffer, host),
            Down => stream.read(&buffer, host),
        };
        pending.unwrap().wait().unwrap()
    }
}

pub fn slices<R: Record>(table: &Table, device: &Device) -> Result<()> {
    table.both_ways(&format!("OpenCL, a slice, {}", R::NAME), BY_HAND, Goal::BySize, |bytes| {
        let host = many::<R>(bytes);
        let mut buffer = R::Way::zeroed(device, host.len())?;
        let twins = vec![0; twin_words::<R>(host.len())];
        let peer = by_hand(host.clone(), twins, copier(device, buffer.cl_mem()));
        let ours = borrowing(host, |records, direction| match direction {
            Up => R::Way::write(&mut buffer, records),
            Down => R::Way::read(&buffer, records),
        });
        Ok(race_movers(ours, peer))
    })
}

pub fn vec_on_a_stream<R: Record + ClStruct>(table: &Table, device: &Device) -> Result<()> {
    let (name, stream) =
        (format!("OpenCL, a `Vec` on a stream, {}", R::NAME), device.untimed_stream()?);
    table.both_ways(&name, BY_HAND, Goal::BySize, |bytes| {
        let host = many::<R>(bytes);
        let buffer = device.zeroed(host.len())?;
        let twins = vec![0; twin_words::<R>(host.len())];
        let peer = by_hand(host.clone(), twins, copier(device, buffer.cl_mem()));
        Ok(race_movers(owning(host, streamed(&stream, buffer)), peer))
    })
}

/// A peer whose records and twins are pinned too.
fn pinned_peer<R: Record + ClStruct>(
    buffer: &Buffer<R>,
    host: &[R],
) -> Result<impl Mover<R> + use<R>> {
    let device = buffer.device();
    let twins = device.pinned_from_fn(twin_words::<R>(host.len()), |_| 0_u64)?;
    Ok(by_hand(device.pinned(host)?, twins, copier(device, buffer.cl_mem())))
}

pub fn pinned_slices<R: Record + ClStruct>(
    table: &Table,
    device: &Device,
    goal: Goal,
) -> Result<()> {
    table.both_ways(&format!("OpenCL, a pinned slice, {}", R::NAME), BY_HAND, goal, |bytes| {
        let host = device.pinned(&many::<R>(bytes))?;
        let buffer = device.zeroed(host.len())?;
        let peer = pinned_peer(&buffer, &host)?;
        Ok(race_movers(borrowing(host, blocking(buffer)), peer))
    })
}

pub fn pinned_on_a_stream<R: Record + ClStruct>(
    table: &Table,
    device: &Device,
    goal: Goal,
) -> Result<()> {
    let (name, stream) =
        (format!("OpenCL, `Pinned` on a stream, {}", R::NAME), device.untimed_stream()?);
    table.both_ways(&name, BY_HAND, goal, |bytes| {
        let host = device.pinned(&many::<R>(bytes))?;
        let buffer = device.zeroed(host.len())?;
        let peer = pinned_peer(&buffer, &host)?;
        Ok(race_movers(owning(host, streamed(&stream, buffer)), peer))
    })
}

pub fn against_the_link<R: Record + ClStruct>(table: &Table, device: &Device) -> Result<()> {
    let link = |bytes| -> Result<_> {
        let (buffer, queue) = (device.zeroed::<u8>(bytes)?, own_queue(device));
        let transfer =
            move |bytes: &mut [u8], direction| copy(&queue, buffer.cl_mem(), bytes, direction);
        Ok(borrowing(device.pinned_from_fn(bytes, |index| index as u8)?, transfer))
    };

    let name = format!("OpenCL, a slice, {}", R::NAME);
    table.both_ways(&name, "the link", Goal::ShareOfLink, |bytes| {
        let host = many::<R>(bytes);
        let transfer = blocking(device.zeroed(host.len())?);
        Ok(race_link(borrowing(host, transfer), link(bytes)?))
    })?;

    let (name, stream) =
        (format!("OpenCL, `Pinned` on a stream, {}", R::NAME), device.untimed_stream()?);
    table.both_ways(&name, "the link", Goal::ShareOfLink, |bytes| {
        let host = device.pinned(&many::<R>(bytes))?;
        let transfer = streamed(&stream, device.zeroed(host.len())?);
        Ok(race_link(owning(host, transfer), link(bytes)?))
    })
}

pub fn new_memory<R: Record + ClStruct>(table: &Table, device: &Device) -> Result<()> {
    let names = ["upload", "to_vec"].map(|call| format!("OpenCL, `{call}`, {}", R::NAME));
    let queue = own_queue(device);
    table.rows([&names[0], &names[1]], BY_HAND, Goal::BySize, |bytes| {
        let host = many::<R>(bytes);
        let upload = || {
            let mut twins = Vec::from_iter(host.iter().map(R::to_twin));
            let len = size_of_val(&twins[..]);
            // SAFETY: the context is live, and no pointer is given.
            let raw = unsafe {
                memory::create_buffer(device.cl_context(), CL_MEM_READ_WRITE, len, ptr::null_mut())
            };
            let buffer = memory::Buffer::<u8>::new(raw.unwrap());
            copy(&queue, buffer.get(), cast_slice_mut(&mut twins), Up);
            buffer
        };

        let buffer = device.upload(&host)?;
        let download =
            || downloaded::<R>(host.len(), |bytes| copy(&queue, buffer.cl_mem(), bytes, Down));
        assert!(download() == host && buffer.to_vec()? == host, "{}", R::NAME);
        Ok([
            duel(|| device.upload(&host).unwrap(), upload),
            duel(|| buffer.to_vec().unwrap(), download),
        ])
    })
}

/// Views with strides, on the host and on the device.
pub fn views(table: &Table, device: &Device) -> Result<()> {
    let queue = own_queue(device);
    let matrix = |bytes: usize, step: usize| {
        let side = (bytes / size_of::<f32>()).isqrt();
        Array2::from_shape_fn((side, side * step), |(row, column)| (row * 3 + column * 7) as f32)
    };

    let name = "OpenCL, every other column of the host";
    table.both_ways(name, "`as_standard_layout`, `assign`", Goal::BySize, |bytes| {
        let mut ours = matrix(bytes, 2);
        let (mut theirs, mut compact) = (Array2::zeros(ours.dim()), matrix(bytes, 1));
        let array = device.zeroed_array::<f32>(compact.shape(), cl_layout::Order::RowMajor)?;
        let mut download = |to: &mut Array2<f32>| {
            copy(&queue, array.cl_mem(), cast_slice_mut(compact.as_slice_mut().unwrap()), Down);
            to.slice_mut(s![.., ..;2]).assign(&compact);
        };
        let view = ours.slice(s![.., ..;2]);
        array.write(&view)?;
        download(&mut theirs);
        assert!(view == theirs.slice(s![.., ..;2]));

        let up = duel(
            || array.write(&view).unwrap(),
            || {
                let mut compact = view.as_standard_layout();
                copy(&queue, array.cl_mem(), cast_slice_mut(compact.as_slice_mut().unwrap()), Up);
            },
        );
        ours.fill(0.0);
        let down = duel(
            || array.read(&mut ours.slice_mut(s![.., ..;2])).unwrap(),
            || download(&mut theirs),
        );
        assert!(ours == theirs);
        Ok([up, down])
    })?;

    table.rows(
        ["OpenCL, a transposed view, down"],
        "opencl3, `assign`",
        Goal::BySize,
        |bytes| {
            let mut whole = matrix(bytes, 1);
            let (mut ours, mut theirs) = (Array2::zeros(whole.dim()), Array2::zeros(whole.dim()));
            let view = device.array(&whole)?.t();
            let times = duel(
                || view.read(&mut ours).unwrap(),
                || {
                    copy(
                        &queue,
                        view.cl_mem(),
                        cast_slice_mut(whole.as_slice_mut().unwrap()),
                        Down,
                    );
                    theirs.assign(&whole.t());
                },
            );
            assert!(ours == theirs);
            Ok([times])
        },
    )?;

    table.rows(["OpenCL, one field, down"], BY_HAND, Goal::BySize, |bytes| {
        let array = device.array(&Array1::from(many::<Particle>(bytes)))?;
        let (field, mut twins) = (array.field::<u32>("id")?, bytemuck::zeroed_vec(array.len()));
        let (mut ours, mut theirs) = (Array1::zeros(array.len()), vec![0; array.len()]);
        let times = duel(
            || field.read(&mut ours).unwrap(),
            || {
                copy(&queue, array.cl_mem(), cast_slice_mut::<ParticleTwin, _>(&mut twins), Down);
                theirs.iter_mut().zip(&twins).for_each(|(id, twin)| *id = twin.id());
            },
        );
        assert!(ours.iter().eq(&theirs));
        Ok([times])
    })
}

/// Launches with four arrays and four numbers, all of which are set each time.
pub fn launches(table: &Table, device: &Device) -> Result<()> {
    const LAUNCHES: i32 = 100;
    const SOURCE: &str = "kernel void k(global float *a, global float *b, global float *c,
        global float *d, int m, int n, float x, float y) { *a = *b + *c + *d + m * x + n * y; }";

    table.rows(["OpenCL, a launch"], "opencl3", Goal::Launch, |_| {
        let (queue, stream) = (own_queue(device), device.untimed_stream()?);
        let program = device.program(SOURCE).build()?;
        let buffers = (0..5).map(|at| device.upload(&[at as f32])).collect::<Result<Vec<_>>>()?;
        let (mut kernel, lent) = (program.kernel("k")?, program.kernel("k")?);
        let raw = ManuallyDrop::new(Kernel::new(lent.cl_kernel()));

        let mut ours = || -> Result<()> {
            for step in 0..LAUNCHES {
                for (index, buffer) in buffers[..4].iter().enumerate() {
                    kernel.set_arg(index, buffer)?;
                }
                kernel.set_arg(4, step)?;
                kernel.set_arg(5, -step)?;
                kernel.set_arg(6, step as f32)?;
                kernel.set_arg(7, 0.5 * step as f32)?;
                // SAFETY: each buffer has the one number that the kernel uses.
                unsafe { kernel.enqueue(&stream, 1) }?;
            }
            stream.finish()
        };
        // SAFETY: the same, and the arguments have the parameters' types.
        let theirs = || unsafe {
            for step in 0..LAUNCHES {
                for (index, at) in (0..).zip([4, 1, 2, 3]) {
                    raw.set_arg(index, &buffers[at].cl_mem()).unwrap();
                }
                raw.set_arg(4, &step).unwrap();
                raw.set_arg(5, &-step).unwrap();
                raw.set_arg(6, &(step as f32)).unwrap();
                raw.set_arg(7, &(0.5 * step as f32)).unwrap();
                let none = ptr::null();
                queue.enqueue_nd_range_kernel(raw.get(), 1, none, &1, none, &[]).unwrap();
            }
            queue.finish().unwrap();
        };

        let times = duel(|| ours().unwrap(), theirs);
        assert_eq!(buffers[0].to_vec()?, buffers[4].to_vec()?);
        Ok([times.map(|seconds| seconds / f64::from(LAUNCHES))])
    })
}
