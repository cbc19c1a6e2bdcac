//! Slices, capacity, futures and outside events. The random schedules mix them with all else.

use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use cl_layout::opencl3::event::retain_event;
use cl_layout::opencl3::program::{CL_PROGRAM_KERNEL_NAMES, get_program_data};
use cl_layout::{Device, ErrorKind};
use cl_layout_tests::{UserEvent, refused};

use crate::device;

const MARK: &str = "kernel void mark(global int *xs) { if (xs) xs[0] += 1; }";

/// Oclgrind runs each command within its call, so nothing can wait for a later one.
fn can_hold_a_stream_up() -> bool {
    !device().info().name.contains("Oclgrind")
}

#[test]
fn a_slice_follows_its_buffer_and_starts_where_it_can() {
    let program = device().program(MARK).build().unwrap();
    let mut buffer = device().zeroed::<i32>(4096).unwrap();
    if !cl_layout_tests::schedules::has_slices(device()) {
        return refused(buffer.slice(1024..), ErrorKind::Unsupported, &["PoCL", "global_offset"]);
    }
    let kernel = program.kernel("mark").unwrap().arg(&buffer.slice(1024..2048).unwrap());
    // SAFETY: the slice has a record, or the launch is refused.
    let launch = || unsafe { kernel.launch(1) };
    launch().unwrap();
    buffer.resize(100_000).unwrap();
    launch().unwrap();
    assert_eq!(buffer.to_vec_range(1023..1026).unwrap(), [0, 2, 0]);

    let remedy = buffer.slice(1025..).unwrap_err().remedy().unwrap().to_owned();
    let starts =
        Vec::from_iter(remedy.split([' ', ',']).filter_map(|word| word.parse::<usize>().ok()));
    assert!(starts[0] == 1024 && starts[1] > 1025 && buffer.slice(starts[1]..).is_ok(), "{remedy}");
    refused(buffer.slice(..100_001), ErrorKind::Shape, &["100001"]);
    // SAFETY: the kernel tests for a null pointer.
    unsafe { program.kernel("mark").unwrap().arg(&buffer.slice(7..7).unwrap()).launch(1) }.unwrap();
    for len in [2047, 0] {
        buffer.resize(len).unwrap();
        refused(launch(), ErrorKind::Shape, &["xs", "shrunk"]);
        buffer.resize(2048).unwrap();
        launch().unwrap();
    }
}

#[test]
fn a_slice_may_overlap_another_argument_only_if_both_are_read() {
    if !cl_layout_tests::schedules::has_slices(device()) {
        return;
    }
    let source = "kernel void add(global int *sum, global const int *a, global const int *b) {
        *sum = *a + *b;
    }";
    let program = device().program(source).build().unwrap();
    let add = || program.kernel("add").unwrap();
    let buffer = device().upload(&Vec::from_iter(0..4096)).unwrap();
    let part = |start, end| buffer.slice(start..end).unwrap();
    let (first, second, rest) = (part(0, 1024), part(1024, 2048), part(1024, 4096));

    let mut kernel = add().arg(&first).arg(&second).arg(&rest);
    // SAFETY: each slice has a record.
    unsafe { kernel.launch(1) }.unwrap();
    assert_eq!(buffer.to_vec_range(0..1).unwrap(), [2048]);

    kernel.set_arg(2, &buffer).unwrap();
    // SAFETY: as above.
    refused(unsafe { kernel.launch(1) }, ErrorKind::Argument, &["sum", "overlaps argument 2"]);
    for wrong in [
        add().arg(&buffer).arg(&second).arg(&buffer),
        add().arg(&second).arg(&first).arg(&rest),
        add().arg(&first).arg(&first).arg(&rest),
    ] {
        refused(wrong.check(), ErrorKind::Argument, &["overlaps"]);
    }

    add().arg(&buffer).arg(&buffer).arg(&part(7, 7)).check().unwrap();
}

#[test]
fn reserved_memory_stays_where_it_is() {
    let mut buffer = device().upload(&[1, 2, 3]).unwrap();
    buffer.reserve(1000).unwrap();
    assert!(buffer.capacity() >= 1003);
    assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3]);
    let memory = buffer.cl_mem();
    buffer.resize(0).unwrap();
    assert!(buffer.cl_mem().is_null());
    buffer.resize(1003).unwrap();
    assert_eq!((buffer.cl_mem(), buffer.to_vec().unwrap()), (memory, vec![0; 1003]));
    refused(buffer.reserve(usize::MAX), ErrorKind::Unsupported, &["limit"]);
}

#[test]
fn a_kernel_sees_no_old_records_in_an_emptied_buffer() {
    let source = "kernel void peek(global int *xs, global int *to) { *to = xs ? *xs : -1; }";
    let mut buffer = device().upload(&[7]).unwrap();
    let seen = device().zeroed::<i32>(1).unwrap();
    let program = device().program(source).build().unwrap();
    let kernel = program.kernel("peek").unwrap().arg(&buffer).arg(&seen);
    buffer.reserve(10).unwrap();
    for (len, expected) in [(1, 7), (0, -1), (1, 0)] {
        buffer.resize(len).unwrap();
        // SAFETY: the kernel tests for a null pointer.
        unsafe { kernel.launch(1) }.unwrap();
        assert_eq!(seen.to_vec().unwrap(), [expected]);
    }
}

#[test]
fn a_call_without_work_does_not_block_its_task_on_a_held_stream() {
    if !can_hold_a_stream_up() {
        return;
    }
    let stream = device().stream().unwrap();
    let mut buffer = device().upload(&[1, 2, 3]).unwrap();
    let gate = UserEvent::new(device());
    stream.wait_for(&gate.0).unwrap();
    let shrunk = stream.resize(&mut buffer, 2).unwrap();
    assert!(shrunk.is_done());
    let (sender, awaited) = channel();
    std::thread::spawn(move || sender.send(pollster::block_on(shrunk)));
    let outcome = awaited.recv_timeout(Duration::from_secs(20));
    gate.complete();
    outcome.unwrap().unwrap();
}

#[test]
fn an_outside_event_may_outlive_its_queue() {
    let stream = device().stream().unwrap();
    let mut buffer = device().zeroed::<i32>(1).unwrap();
    let other = device().stream().unwrap();
    let filled = other.fill(&mut buffer, &7).unwrap();
    let raw = filled.cl_event().unwrap();
    // SAFETY: `filled` keeps the event alive.
    unsafe { retain_event(raw) }.unwrap();
    let own = cl_layout::opencl3::event::Event::new(raw);
    drop((filled, other, buffer));
    stream.wait_for(&own).unwrap().wait().unwrap();
}

#[test]
fn a_held_stream_takes_resizes_and_wakes_each_task_in_its_turn() {
    struct Signal(Sender<()>);
    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }

    let stream = device().stream().unwrap();
    let mut buffer = device().upload(&[1, 2, 3]).unwrap();
    let gates = [(); 2].map(|()| UserEvent::new(device()));
    if !can_hold_a_stream_up() {
        gates.iter().for_each(UserEvent::complete);
    }
    stream.wait_for(&gates[0].0).unwrap();
    let filled = stream.fill(&mut buffer, &7).unwrap();
    stream.wait_for(&gates[1].0).unwrap();
    buffer.resize(2).unwrap();
    stream.resize(&mut buffer, 5).unwrap();
    let mut read = pin!(stream.read(&buffer, vec![9; 5]).unwrap().into_future());
    if can_hold_a_stream_up() {
        let (sender, woken) = channel();
        let waker = Waker::from(Arc::new(Signal(sender)));
        let mut task = Context::from_waker(&waker);
        let mut filled = pin!(filled.into_future());
        assert!(
            read.as_mut().poll(&mut task).is_pending()
                && filled.as_mut().poll(&mut task).is_pending()
        );
        gates[0].complete();
        woken.recv().unwrap();
        assert!(filled.poll(&mut task).is_ready() && read.as_mut().poll(&mut task).is_pending());
        gates[1].complete();
        woken.recv().unwrap();
    }
    assert_eq!(pollster::block_on(read).unwrap(), [7, 7, 0, 0, 0]);
}

#[test]
fn handles_go_both_ways() {
    let stream = device().stream().unwrap();
    let elsewhere = UserEvent::new(&Device::open().unwrap());
    elsewhere.complete();
    refused(stream.wait_for(&elsewhere.0), ErrorKind::Argument, &["another context"]);
    let program = device().program(MARK).build().unwrap();
    assert!(
        get_program_data(program.cl_program(), CL_PROGRAM_KERNEL_NAMES)
            .unwrap()
            .starts_with(b"mark")
    );
}
