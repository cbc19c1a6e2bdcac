//! What a frame loop does: many small calls, and transfers that overlap kernels.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ptr;

use cl_layout::opencl3::command_queue::{self as queue, CommandQueue};
use cl_layout::opencl3::event::{CL_COMPLETE, Event};
use cl_layout::opencl3::{kernel, memory};
use cl_layout::{Buffer, Device, Pinned, Result};

use crate::records::{Particle, Plain, Record};
use crate::timing::race;

const MIB: usize = 1 << 20;

const SOURCE: &str = "kernel void drift(global Particle *p, float dt, int steps) {
    float3 pos = p[get_global_id(0)].pos, vel = p[get_global_id(0)].vel;
    for (int step = 0; step < steps; step++) pos = pos * 0.5f + vel * dt;
    p[get_global_id(0)].pos = pos;
}";

fn particles(count: usize) -> Vec<Particle> {
    (0..count as u32).map(Particle::new).collect()
}

/// A queue without profiling, as a program that wants no times would make it.
pub fn own_queue(device: &Device) -> CommandQueue {
    let ask = queue::get_command_queue_info(device.cl_command_queue(), queue::CL_QUEUE_DEVICE);
    // SAFETY: the device belongs to the context.
    let raw = unsafe {
        queue::create_command_queue(device.cl_context(), isize::from(ask.unwrap()) as _, 0)
    };
    CommandQueue::new(raw.unwrap(), 3)
}

/// A command's failure shows only in its event, so a careful program keeps them all and asks.
fn check(events: impl Iterator<Item = Event>) {
    events.for_each(|event| assert_eq!(event.command_execution_status().unwrap().0, CL_COMPLETE));
}

fn print_costs(what: &str, [raw, checked, ours, untimed]: [f64; 4]) {
    println!(
        "{what:<24} opencl3 {:6.1} us; checking its events {:.2}x, a stream {:.2}x, one without times {:.2}x",
        raw * 1e6,
        checked / raw,
        ours / raw,
        untimed / raw
    );
}

/// Frames of small calls, against the same calls of opencl3 without blocking.
pub fn calls(device: &Device) -> Result<()> {
    let raw_queue = own_queue(device);
    let streams = [device.stream()?, device.untimed_stream()?];
    let program = device.program(SOURCE).declare::<Particle>().build()?;
    let buffer = device.upload(&particles(256))?;
    let new_kernel =
        || program.kernel("drift").map(|kernel| kernel.arg(&buffer).arg(0.0_f32).arg(1));
    let (lent, kernel) = (new_kernel()?, RefCell::new(new_kernel()?));
    // SAFETY: the arguments were checked.
    unsafe { lent.apply_args() }?;
    let raw_kernel = ManuallyDrop::new(kernel::Kernel::new(lent.cl_kernel()));
    let by_hand = |checks: bool| {
        // SAFETY: the argument is a float, and there is one work-item for each particle.
        let launch = |step| unsafe {
            raw_kernel.set_arg(1, &(step as f32)).unwrap();
            raw_queue
                .enqueue_nd_range_kernel(raw_kernel.get(), 1, ptr::null(), &256, ptr::null(), &[])
                .unwrap()
        };
        let events = Vec::from_iter((0..10).map(launch).filter(|_| checks));
        raw_queue.finish().unwrap();
        check(events.into_iter());
    };
    let launches = |stream| {
        let mut kernel = kernel.borrow_mut();
        for step in 0..10 {
            kernel.set_arg(1, step as f32).unwrap();
            // SAFETY: there is one work-item for each particle.
            unsafe { kernel.enqueue(stream, 256) }.unwrap();
        }
        stream.finish().unwrap();
    };
    let times = race(
        2001,
        [&mut || by_hand(false), &mut || by_hand(true), &mut || launches(&streams[0]), &mut || {
            launches(&streams[1])
        }],
    );
    print_costs("ten launches", times);

    let records = Vec::from_iter((0..8).map(Plain::new));
    let buffers =
        RefCell::new((0..8).map(|_| device.upload(&records)).collect::<Result<Vec<_>>>()?);
    let wrap =
        |buffer: &Buffer<Plain>| ManuallyDrop::new(memory::Buffer::<Plain>::new(buffer.cl_mem()));
    let raw_buffers = RefCell::new(Vec::from_iter(buffers.borrow().iter().map(wrap)));
    let by_hand = |checks: bool| {
        let mut buffers = raw_buffers.borrow_mut();
        let mut back = records.clone();
        // SAFETY: each buffer holds as many records as the slices, which outlive the last call.
        let events = unsafe {
            let write = |buffer: &mut ManuallyDrop<_>| {
                raw_queue.enqueue_write_buffer(buffer, 0, 0, &records, &[]).unwrap()
            };
            let events = Vec::from_iter(buffers.iter_mut().map(write).filter(|_| checks));
            raw_queue
                .enqueue_read_buffer(&buffers[7], 0, 0, &mut back, &[])
                .unwrap()
                .wait()
                .unwrap();
            events
        };
        check(events.into_iter());
    };
    let transfers = |stream: &cl_layout::Stream| {
        let mut buffers = buffers.borrow_mut();
        for buffer in buffers.iter_mut() {
            drop(stream.write(buffer, records.clone()).unwrap());
        }
        assert!(stream.read(&buffers[7], records.clone()).unwrap().wait().unwrap() == records);
    };
    let times = race(
        2001,
        [
            &mut || by_hand(false),
            &mut || by_hand(true),
            &mut || transfers(&streams[0]),
            &mut || transfers(&streams[1]),
        ],
    );
    print_costs("eight writes and a read", times);
    Ok(())
}

/// Sixteen chunks up, through a kernel and down.
pub fn overlap(device: &Device) -> Result<()> {
    const CHUNKS: usize = 16;
    const STREAMS: usize = 4;
    let chunk = particles(32 * MIB / size_of::<Particle>());
    let program = device.program(SOURCE).declare::<Particle>().build()?;
    let streams = (0..STREAMS).map(|_| device.stream()).collect::<Result<Vec<_>>>()?;
    let zeroed = |_| device.zeroed::<Particle>(chunk.len());
    let buffers = RefCell::new((0..STREAMS).map(zeroed).collect::<Result<Vec<_>>>()?);
    let pinned = || (0..CHUNKS).map(|_| device.pinned(&chunk)).collect::<Result<Vec<Pinned<_>>>>();
    let (mut inputs, mut outputs) = (pinned()?, pinned()?);
    let slices = vec![chunk.clone(); CHUNKS];
    let mut results = slices.clone();
    let long = if device.info().kind == cl_layout::DeviceKind::Gpu { 40_000 } else { 20 };
    for (label, steps) in [("short", 1), ("long", long)] {
        let kernel = |buffer: &Buffer<Particle>| {
            program.kernel("drift").unwrap().arg(buffer).arg(0.25_f32).arg(steps)
        };
        let kernels = Vec::from_iter(buffers.borrow().iter().map(kernel));
        let mut blocking = || {
            let buffer = &mut buffers.borrow_mut()[0];
            for (slice, result) in slices.iter().zip(&mut results) {
                buffer.write(slice).unwrap();
                // SAFETY: there is one work-item for each particle, here and below.
                unsafe { kernels[0].launch(chunk.len()) }.unwrap();
                buffer.read(result).unwrap();
            }
        };
        let mut streamed = || {
            let mut buffers = buffers.borrow_mut();
            let mut pending = Vec::new();
            for (index, (input, output)) in inputs.drain(..).zip(outputs.drain(..)).enumerate() {
                let (stream, buffer) = (&streams[index % STREAMS], &mut buffers[index % STREAMS]);
                let sent = stream.write(buffer, input).unwrap();
                // SAFETY: as above.
                unsafe { kernels[index % STREAMS].enqueue(stream, chunk.len()) }.unwrap();
                pending.push((sent, stream.read(buffer, output).unwrap()));
            }
            for (sent, read) in pending {
                inputs.push(sent.wait().unwrap());
                outputs.push(read.wait().unwrap());
            }
        };
        let mut kernels_alone = || {
            for _ in 0..CHUNKS {
                // SAFETY: as above.
                unsafe { kernels[0].enqueue(&streams[0], chunk.len()) }.unwrap();
            }
            streams[0].finish().unwrap();
        };
        let [blocking, streamed, alone] =
            race(5, [&mut blocking, &mut streamed, &mut kernels_alone]);
        assert!(outputs.iter().zip(&results).all(|(output, result)| output[..] == result[..]));
        println!(
            "{label:<5} kernels: streams {:.1} ms, {:.2}x as fast as blocking calls ({:.1} ms), {:.2}x the kernels' time ({:.1} ms)",
            streamed * 1e3,
            blocking / streamed,
            blocking * 1e3,
            streamed / alone,
            alone * 1e3
        );
    }
    Ok(())
}
