//! What a stream holds while its device lags, and when it is left alone.

use std::time::{Duration, Instant};

use cl_layout::Placement;
use cl_layout::describe::Description;
use cl_layout::internal::ForeignArray;
use cl_layout::internal::host::{Contents, HostArray, Item, Part, Parts};
use cl_layout_tests::UserEvent;
use cl_layout_tests::zoo::Body;

use crate::Driver;

const MIB: usize = 1 << 20;

/// The time is only a limit for a test that would otherwise hang.
#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_host_that_outruns_its_device_is_held_back() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let mut small = device.zeroed::<u32>(4).unwrap();
    let mut large = device.zeroed::<u8>(8 * MIB).unwrap();
    let events = driver.get("events");
    driver.set("lazy", 1);
    let mut most = 0;
    for frame in 0..3000 {
        drop(stream.write(&mut small, vec![frame; 4]).unwrap());
        most = most.max(driver.get("events") - events);
    }
    assert_eq!(most, 1024);
    assert_eq!(small.to_vec().unwrap(), [2999; 4]);

    let (bytes, mappings) = (vec![7_u8; 8 * MIB], driver.get("mappings"));
    let mut most = 0;
    for _ in 0..20 {
        drop(stream.write(&mut large, device.pinned(&bytes).unwrap()).unwrap());
        most = most.max(driver.get("mappings") - mappings);
    }
    assert_eq!(most, 64 / 8 + 1);
    stream.finish().unwrap();
}

#[test]
fn a_vectors_spare_capacity_counts_towards_the_bound() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let mut buffer = device.zeroed::<u8>(4).unwrap();
    let events = driver.get("events");
    driver.set("lazy", 1);
    let mut most = 0;
    for _ in 0..20 {
        let mut frame = vec![7_u8; 8 * MIB];
        frame.truncate(4);
        drop(stream.write(&mut buffer, frame).unwrap());
        most = most.max(driver.get("events") - events);
    }
    assert_eq!(most, 64 / 8 + 1);
    stream.finish().unwrap();
}

#[test]
fn an_idle_stream_frees_finished_transfers() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let mut buffer = device.zeroed::<u32>(MIB).unwrap();
    let mappings = driver.get("mappings");
    for _ in 0..2 {
        drop(stream.write(&mut buffer, device.pinned(&vec![3; MIB]).unwrap()).unwrap());
        eventually(|| driver.get("mappings") == mappings);
    }
    assert!(buffer.to_vec().unwrap() == vec![3; MIB]);
}

#[test]
fn polling_ends_on_a_device_that_waits_for_a_flush() {
    let driver = Driver::posing(&[("discrete", 1), ("needs_flush", 1)]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let bodies = Body::many(3);
    let buffer = device.upload(&bodies).unwrap();
    let read = stream.read(&buffer, vec![Body::new(9); 3]).unwrap();
    eventually(|| read.is_done());
    // The driver shows what was read only after a real wait.
    assert_eq!(read.wait().unwrap(), bodies);
}

#[test]
fn a_transfer_of_any_size_is_started_and_has_an_event() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    for len in [1, 3 * MIB / 8] {
        let values = vec![Some(5_u32); len];
        let mut buffer = device.zeroed(len).unwrap();
        driver.set("lazy", 1);
        let sent = stream.write(&mut buffer, values.clone()).unwrap();
        let read = stream.read(&buffer, vec![None; len]).unwrap();
        for event in [sent.event(), read.event()] {
            assert!(event.cl_event().is_some() && !event.is_done());
        }
        assert!(read.wait().unwrap() == values);
        driver.set("lazy", 0);
    }
}

#[test]
fn a_failed_outside_event_fails_later_work_until_a_call_has_reported_it() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let [other, mut buffer] = [(); 2].map(|()| device.zeroed::<u32>(4).unwrap());
    let gate = UserEvent::new(&device);
    let waited = stream.wait_for(&gate.0).unwrap();
    gate.set_status(-5);
    eventually(|| waited.is_done());
    // A read has the stream look at the work that has ended, and tell nobody.
    drop(stream.read(&other, vec![0; 4]).unwrap());
    stream.fill(&mut buffer, &7).unwrap().wait().unwrap_err();
    stream.fill(&mut buffer, &8).unwrap().wait().unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [8; 4]);
}

#[test]
fn a_launch_that_fails_among_many_is_reported() {
    let driver = Driver::posing(&[("fails_late", 1)]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let kernel = device.program("kernel void idle() {}").build().unwrap().kernel("idle").unwrap();
    let holdings = driver.holdings();

    for failing in [1, 40, 64, 150] {
        driver.set("countdown", failing);
        for _ in 0..150 {
            // SAFETY: it touches no memory.
            unsafe { kernel.enqueue(&stream, 1) }.unwrap();
        }
        stream.finish().unwrap_err();
        stream.finish().unwrap();
    }
    assert_eq!(driver.holdings(), holdings);
}

#[test]
fn nothing_is_released_while_a_command_waits_for_a_user_event() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    if !cl_layout_tests::schedules::has_slices(&device) {
        return;
    }
    let stream = device.stream().unwrap();
    let program = device.program("kernel void mark(global int *xs) { *xs = 1; }").build().unwrap();
    let [buffer, unused] = [(); 2].map(|()| device.zeroed::<i32>(4096).unwrap());
    let mut kernel = program.kernel("mark").unwrap();
    let buffers_before = driver.get("buffers");

    let gate = UserEvent::new(&device);
    stream.wait_for(&gate.0).unwrap();
    for start in [1024, 2048] {
        kernel.set_arg(0, &buffer.slice(start..).unwrap()).unwrap();
        // SAFETY: the slice has a record.
        unsafe { kernel.enqueue(&stream, 1) }.unwrap();
    }
    drop((kernel, program, unused));
    let buffers_meanwhile = driver.get("buffers");

    gate.complete();
    stream.finish().unwrap();
    assert_eq!(
        [buffers_meanwhile, driver.get("buffers")],
        [buffers_before + 2, buffers_before - 1]
    );
    let marks = buffer.to_vec().unwrap();
    assert_eq!([marks[0], marks[1024], marks[2048]], [0, 1, 1]);
}

/// PoCL would never end a command that is queued behind an event which has failed already.
#[test]
fn nothing_waits_for_an_event_that_has_failed() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    let [held, other] = [(); 2].map(|()| device.stream().unwrap());
    let mut buffer = device.zeroed::<u32>(4).unwrap();
    let gate = UserEvent::new(&device);
    held.wait_for(&gate.0).unwrap();
    let zeroed = held.zero(&mut buffer).unwrap();
    gate.set_status(-5);
    eventually(|| zeroed.is_done());
    assert_eq!(other.wait_for(&gate.0).unwrap_err().status(), Some(-5));
    assert_eq!(other.read(&buffer, vec![0; 4]).unwrap_err().status(), Some(-5));
    other.fill(&mut buffer, &8).unwrap().wait().unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [8; 4]);
}

#[test]
fn a_strided_read_leaves_the_gaps_in_the_hosts_records() {
    // Enough for a kernel to convert them, if one may.
    const COUNT: usize = 10_000;
    let described = |text| Description::parse(text, "Row").unwrap().root().unwrap().clone();
    let dense = described(r#"[["n", "<u4"]]"#);
    let gappy = described(r#"{"names": ["n"], "formats": ["<u4"], "offsets": [0], "itemsize": 8}"#);
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let source = device.upload(&vec![7_u8; 16 * COUNT]).unwrap();
    for (ty, stride) in [(&dense, 4), (&dense, 16), (&gappy, 8), (&gappy, 16)] {
        let mut found = vec![0xEE_u8; 8 * COUNT];
        let placement = Placement { ty, offset: 0, strides: &[stride] };
        let contents = Contents::Shared;
        let array = ForeignArray { device: &device, memory: source.cl_mem(), placement, contents };
        let parts = Parts::new(&[COUNT], 8, [Part::new(found.as_mut_ptr(), &[8], Item::Bytes(8))]);
        let host = HostArray { ty: gappy.clone(), parts, contents, is_pinned: false };

        // SAFETY: both sides outlive the wait, and nothing else uses them.
        let read = unsafe { array.start_read(&stream, host, Box::new(())) };
        read.unwrap().unwrap().wait().unwrap();
        assert!(found == [7, 7, 7, 7, 0xEE, 0xEE, 0xEE, 0xEE].repeat(COUNT), "{ty}, {stride}");
    }
}
