//! Streams, pinned memory, and what else a frame loop needs.

use std::rc::Rc;

use cl_layout::ndarray::array;
use cl_layout::{ClStruct, Device, ErrorKind, Local, Null, Order, Raw, TransferOptions, Unchecked};
use cl_layout_tests::schedules::Schedules;
use cl_layout_tests::zoo::{Body, Labelled, Pair};
use cl_layout_tests::{described, refused};

use crate::{assert_numbered, device, evaluate, is_slow};

/// The second moves pinned memory in several chunks.
fn devices() -> [Device; 2] {
    let chunked = TransferOptions::default().max_staging_bytes(10 << 10);
    [device().clone(), device().with_transfer_options(chunked)]
}

#[test]
fn random_schedules_agree_with_a_sequential_model() {
    let mut schedules = devices().map(|device| Schedules::new(&device).unwrap());
    for seed in 0..if is_slow() { 10 } else { 2000 } {
        schedules[seed as usize % 2].run(seed).unwrap();
    }
}

#[test]
fn kernels_read_by_name_what_a_stream_has_written() {
    for (device, len) in devices().iter().flat_map(|device| [0, 3, 401].map(|len| (device, len))) {
        let stream = device.stream().unwrap();
        let bodies = Body::many(len);
        let [mut from_vec, mut from_pinned] = [(); 2].map(|()| device.zeroed(len).unwrap());
        drop(stream.write(&mut from_vec, bodies.clone()).unwrap());
        std::mem::forget(stream.write(&mut from_pinned, device.pinned(&bodies).unwrap()).unwrap());
        assert_numbered(device, &from_vec);
        assert_numbered(device, &from_pinned);
        let blank = device.pinned(&vec![Body::new(1); len]).unwrap();
        assert!(stream.read(&from_vec, blank).unwrap().wait().unwrap()[..] == bodies);
        assert!(
            stream.read(&from_pinned, vec![Body::new(1); len]).unwrap().wait().unwrap() == bodies
        );
    }
}

#[test]
fn large_transfers_are_right_on_an_idle_stream_and_on_a_busy_one() {
    let stream = device().stream().unwrap();
    let bodies = Body::many(20_000);
    let [mut first, mut second] = [(); 2].map(|()| device().zeroed(bodies.len()).unwrap());
    let host = stream.write(&mut first, bodies.clone()).unwrap().wait().unwrap();
    stream.copy(&mut second, &first).unwrap();
    stream.zero(&mut first).unwrap();
    assert!(stream.read(&second, host).unwrap().wait().unwrap() == bodies);
    assert!(second.to_vec_range(19_990..).unwrap() == bodies[19_990..]);
}

#[test]
fn an_invalid_value_is_never_handed_out() {
    let source = "kernel void spoil(global Body *b, int n, int mode, int on) { b[n].mode = mode; b[n].is_on = on; }";
    let program = device().program(source).declare::<Body>().build().unwrap();
    let bodies = Body::many(400);
    for device in devices() {
        let stream = device.stream().unwrap();
        for (n, mode, on, field) in
            [(399, 1, 0, "mode"), (5, -3, 1, "mode"), (200, 700, 2, "is_on")]
        {
            let buffer = device.upload(&bodies).unwrap();
            let kernel = program.kernel("spoil").unwrap().arg(&buffer).arg(n).arg(mode).arg(on);
            // SAFETY: the buffer has record `n`.
            unsafe { kernel.enqueue(&stream, 1) }.unwrap();
            let pinned = || device.pinned(&bodies).unwrap();
            let errors = [
                stream.read(&buffer, pinned()).unwrap().wait().unwrap_err(),
                stream.read_part(&buffer, 1, pinned(), ..399).unwrap().wait().unwrap_err(),
                stream.read(&buffer, bodies.clone()).unwrap().wait().unwrap_err(),
                buffer.to_vec().unwrap_err(),
            ];
            for error in errors {
                assert_eq!(error.kind(), ErrorKind::InvalidValue);
                assert_eq!((error.record(), error.field()), (Some(n as usize), Some(field)));
            }
        }
    }
}

#[test]
fn described_bytes_of_any_size_convert_at_any_offset() {
    let ty = described(r#"[["id", ">u4"], ["is_on", "?"], ["low", ">i2"]]"#);
    let record = |n: u32| [&n.to_be_bytes()[..], &[(n % 2) as u8, 1, 2]].concat();
    let bytes = Vec::from_iter((0..5001).flat_map(record));
    for device in devices() {
        let stream = device.stream().unwrap();
        let mut buffer = device.zeroed_records(&ty, 5001).unwrap();
        let host = stream.write_part(&mut buffer, 1, device.pinned(&bytes).unwrap(), 1..).unwrap();
        stream.write_at(&mut buffer, 0, record(0)).unwrap().wait().unwrap();
        let source = "kernel void test(global S *s, global int *wrong) {
            int n = get_global_id(0);
            if (s[n].id != n || s[n].is_on != n % 2 || s[n].low != 0x102) *wrong = 1;
        }";
        let wrong = device.zeroed::<i32>(1).unwrap();
        let program =
            device.program(source).declare_types(std::slice::from_ref(&ty)).build().unwrap();
        // SAFETY: there is one work-item for each record.
        unsafe { program.kernel("test").unwrap().arg(&buffer).arg(&wrong).launch(5001) }.unwrap();
        assert_eq!(wrong.to_vec().unwrap(), [0]);
        let mut host = host.wait().unwrap();
        host.fill(9);
        let host = stream.read_part(&buffer, 3, host, 3..).unwrap().wait().unwrap();
        assert!(host[..21] == [9; 21] && host[21..] == bytes[21..]);
        refused(
            stream.write(&mut buffer, vec![2; bytes.len()]),
            ErrorKind::InvalidValue,
            &["`is_on`"],
        );
    }
}

#[test]
fn skipped_fields_stay_and_are_dropped_once() {
    #[derive(ClStruct, Clone)]
    struct Counted(u32, #[cl(skip)] Rc<()>);

    let stream = device().stream().unwrap();
    let labelled = |id, label: &str| Labelled { id, label: label.to_owned(), is_seen: id == 1 };
    let buffer = device().upload(&[labelled(1, "lost")]).unwrap();
    let host = device().pinned(&[labelled(2, "kept")]).unwrap();
    assert_eq!(stream.read(&buffer, host).unwrap().wait().unwrap()[..], [labelled(1, "kept")]);

    let owner = Rc::new(());
    let mut buffer = device().zeroed(2).unwrap();
    let host = device().pinned_from_fn(2, |n| Counted(n as u32 + 5, owner.clone())).unwrap();
    drop(stream.write(&mut buffer, host).unwrap());
    assert_eq!(Rc::strong_count(&owner), 1);
    assert_eq!(evaluate(device(), &buffer, "b._0"), [5, 6]);
}

const SOURCE: &str = "
kernel void put(global int *out, Pair pair, global const int *extra) { out[get_global_id(0)] = pair.key + (extra ? *extra : 0); }
kernel void two(local int *a, local int *b) {}
kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pairs(global int *out) {}";

#[test]
fn arguments_change_between_launches() {
    let program = device().program(SOURCE).declare::<Pair>().build().unwrap();
    let stream = device().stream().unwrap();
    let pair = |key| Pair { key, value: 0.0 };
    let mut out = device().zeroed::<i32>(2).unwrap();
    let extra = device().upload(&[100]).unwrap();
    let first = &pair(1);
    let mut kernel = program.kernel("put").unwrap().arg(&out).arg(first).arg(Null);
    let run = |kernel: &mut cl_layout::Kernel, index: usize| {
        kernel.set_global_offset(index);
        // SAFETY: `out` has that index by then.
        unsafe { kernel.enqueue(&stream, 1) }.unwrap()
    };
    run(&mut kernel, 0);
    kernel.set_arg(1, pair(2)).unwrap();
    kernel.set_arg(2, Some(&extra)).unwrap();
    run(&mut kernel, 1);
    out.resize(5).unwrap();
    refused(kernel.set_arg(1, 3_u32), ErrorKind::Argument, &["argument 1", "`Pair`"]);
    refused(kernel.set_arg(1, Null), ErrorKind::Argument, &["a null pointer was given"]);
    refused(kernel.set_arg(3, 3), ErrorKind::Argument, &["no argument 3", "Pair pair"]);
    kernel.set_arg(2, Raw::handle(extra.cl_mem())).unwrap();
    run(&mut kernel, 2);
    kernel.set_arg(0, Unchecked(&out)).unwrap();
    kernel.set_arg(2, None::<&cl_layout::Buffer<i32>>).unwrap();
    let event = run(&mut kernel, 3);
    assert_eq!(out.to_vec().unwrap(), [1, 102, 102, 2, 0]);
    assert!(event.is_done() && event.cl_event().is_some());
    event.duration().unwrap();

    out.resize(1).unwrap();
    out.resize(3).unwrap();
    assert_eq!(out.to_vec().unwrap(), [1, 0, 0]);
    out.resize(0).unwrap();
    assert!(out.cl_mem().is_null());
}

#[test]
fn limits_are_public_and_stand_in_errors() {
    let program = device().program(SOURCE).declare::<Pair>().build().unwrap();
    let limits = device().limits();
    let out = device().zeroed::<i32>(4).unwrap();
    let pairs = program.kernel("pairs").unwrap().arg(&out).group_size(4);
    assert_eq!(pairs.limits().required_group_size, Some([2, 1, 1]));
    assert!((1..=limits.max_group_size).contains(&pairs.limits().max_group_size));
    let most = || Local::<i32>::new(limits.local_memory / 4);
    let two = program.kernel("two").unwrap().arg(most()).arg(most());
    // SAFETY: these kernels do nothing.
    unsafe {
        refused(pairs.launch(4), ErrorKind::Argument, &["groups of [2, 1, 1]"]);
        refused(
            pairs.global_offset(usize::MAX).launch(4),
            ErrorKind::Argument,
            &["work-items only up to"],
        );
        refused(two.launch(1), ErrorKind::Argument, &[&limits.local_memory.to_string()]);
    }
}

#[test]
fn an_array_in_fortran_order_needs_that_order_stated() {
    let source = "kernel void second(global int *xs) { xs[1] = -1; }";
    let mut kernel = device().program(source).build().unwrap().kernel("second").unwrap();
    let rows = device().array(&array![[1, 2], [3, 4]]).unwrap();
    let columns = rows.to_order(Order::ColumnMajor).unwrap();
    refused(
        kernel.set_arg(0, columns.in_order(Order::RowMajor)),
        ErrorKind::Argument,
        &["not in C order"],
    );
    for unstated in [&columns, &rows.t()] {
        refused(kernel.set_arg(0, unstated), ErrorKind::Argument, &["Fortran", "in_order"]);
    }

    // With one long axis, the two orders are the same.
    kernel.set_arg(0, &device().array(&array![[1, 2, 3]]).unwrap().t()).unwrap();
    kernel.set_arg(0, &columns.t()).unwrap();

    kernel.set_arg(0, columns.in_order(Order::ColumnMajor)).unwrap();
    // SAFETY: the array has four items.
    unsafe { kernel.enqueue(&device().stream().unwrap(), 1) }.unwrap();
    assert_eq!(columns.to_ndarray().unwrap(), array![[1, 2], [-1, 4]].into_dyn());
}

#[test]
fn wrong_lengths_and_other_devices_are_refused() {
    let stream = device().stream().unwrap();
    let mut buffer = device().zeroed::<u32>(4).unwrap();
    refused(stream.write(&mut buffer, vec![1; 3]), ErrorKind::Shape, &["4 records", "3"]);
    refused(stream.read_at(&buffer, 2, vec![1; 3]), ErrorKind::Shape, &["do not fit"]);
    refused(stream.read_part(&buffer, 0, vec![1; 3], 2..4), ErrorKind::Shape, &["2..4"]);
    let foreign = Device::open().unwrap().stream().unwrap();
    refused(foreign.read(&buffer, vec![1; 4]), ErrorKind::Argument, &["another `Device`"]);
}
