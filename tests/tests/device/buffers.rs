use cl_layout::copy::Path;
use cl_layout::internal::Strategy;
use cl_layout::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use cl_layout::opencl3::{context::Context, device::CL_DEVICE_TYPE_ALL, platform::get_platforms};
use cl_layout::{ClStruct, Device, ErrorKind, TransferOptions};
use cl_layout_tests::random::Leaf;
use cl_layout_tests::zoo::{Body, Labelled, Pair};
use cl_layout_tests::{described, refused};

use crate::{assert_numbered, device, evaluate, raw_bytes};

/// A handle for each strategy, with so little staging memory that every transfer has many chunks.
pub fn strategies() -> [Device; 4] {
    let options = TransferOptions::default().max_threads(3).max_staging_bytes(24 << 10);
    [Strategy::Plain, Strategy::Mapped, Strategy::Staged, Strategy::StagedWithKernel]
        .map(|strategy| device().with_transfer_options(options.strategy(strategy)))
}

#[test]
fn every_strategy_gives_the_same_bytes_with_zero_padding() {
    let bodies = Body::many(333);
    let reference = raw_bytes(device(), &device().upload(&bodies).unwrap());
    let layout = device().measure::<Body>().unwrap();
    let mut is_padding = vec![true; layout.size()];
    Leaf::all(&layout)
        .iter()
        .for_each(|leaf| is_padding[leaf.offset..][..leaf.number.scalar().size()].fill(false));
    assert!(
        reference
            .iter()
            .zip(is_padding.iter().cycle())
            .all(|(byte, is_padding)| *byte == 0 || !is_padding)
    );

    for device in strategies() {
        let mut buffer = device.zeroed::<Body>(333).unwrap();
        buffer.write_at(100, &bodies[100..]).unwrap();
        buffer.write_at(0, &bodies[..100]).unwrap();
        assert_numbered(&device, &buffer);
        assert!(raw_bytes(&device, &buffer) == reference);
        let mut part = Body::many(300);
        buffer.read_at(33, &mut part).unwrap();
        assert_eq!(part, bodies[33..]);
    }
}

#[test]
fn every_strategy_takes_every_class_of_record() {
    #[derive(ClStruct, Clone, Debug, PartialEq)]
    struct Words(#[cl(vector)] [u32; 3], u32);
    #[derive(ClStruct, Clone, Debug, PartialEq)]
    struct LargerThanTheStaging([Words; 2000]);

    fn crosses<T: ClStruct + PartialEq>(device: &Device, values: &[T], expression: &str) {
        let buffer = device.upload(values).unwrap();
        assert!(evaluate(device, &buffer, expression).into_iter().eq(0..values.len() as i32));
        assert!(buffer.to_vec().unwrap() == values);
    }
    for device in strategies() {
        crosses(
            &device,
            &Vec::from_iter((0..2000).map(|key| Pair { key, value: 0.5 })),
            "b.key * (b.value + b.value)",
        );
        crosses(&device, &Vec::from_iter((0..1000).map(|n| Words([7, 8, n], 1))), "b._0.z * b._1");
        crosses(
            &device,
            &Vec::from_iter((0..1000).map(|id| Labelled {
                id,
                label: String::new(),
                is_seen: true,
            })),
            "b.id * b.is_seen",
        );
        crosses(
            &device,
            &[0, 1].map(|n| LargerThanTheStaging(std::array::from_fn(|_| Words([0; 3], n)))),
            "b._0[1999]._1",
        );
    }
}

#[test]
fn the_chosen_strategy_is_right_for_a_large_transfer() {
    // Oclgrind interprets its kernels, and allows 128 MiB.
    let bodies = Body::many(if device().info().platform == "Oclgrind" { 25_000 } else { 700_000 });
    let buffer = device().upload(&bodies).unwrap();
    assert_numbered(device(), &buffer);
    assert!(buffer.to_vec().unwrap() == bodies);
}

#[test]
fn an_invalid_value_from_a_kernel_is_named_and_never_stored() {
    let source =
        "kernel void spoil(global Body *bodies) { bodies[290].is_on = 2; bodies[200].mode = 5; }";
    let program = device().program(source).declare::<Body>().build().unwrap();
    for device in strategies() {
        let buffer = device.upload(&Body::many(300)).unwrap();
        // SAFETY: the buffer has those records.
        unsafe { program.kernel("spoil").unwrap().arg(&buffer).launch(1) }.unwrap();
        let mut values = vec![Body::new(0); 300];
        refused(
            buffer.read(&mut values),
            ErrorKind::InvalidValue,
            &["record 200, field `mode`: 5 is not a value of `Mode`"],
        );
        assert_eq!([values[200], values[290]], [Body::new(0); 2]);
        refused(
            buffer.read_at(201, &mut values[..99]),
            ErrorKind::InvalidValue,
            &["record 290, field `is_on`"],
        );
        buffer.read_at(0, &mut values[..200]).unwrap();
    }
}

#[test]
fn a_failed_download_leaves_no_read_running_into_the_next_transfer() {
    let options = TransferOptions::default().strategy(Strategy::Staged).max_threads(1);
    let device = device().with_transfer_options(options);
    let (mut spoilt, sevens) = (vec![false; 120 << 20], vec![7_u8; 4 << 20]);
    let (bools, mut bytes) =
        (device.zeroed::<bool>(spoilt.len()).unwrap(), device.upload(&sevens).unwrap());
    let program = device.program("kernel void spoil(global uchar *b) { *b = 2; }").build().unwrap();
    // SAFETY: the buffer has that record.
    unsafe { program.kernel("spoil").unwrap().arg(&bools).launch(1) }.unwrap();
    for _ in 0..30 {
        refused(bools.read(&mut spoilt), ErrorKind::InvalidValue, &["record 0"]);
        bytes.write(&sevens).unwrap();
        assert!(bytes.to_vec().unwrap() == sevens);
    }
}

#[test]
fn an_edited_device_info_opens_the_device_as_it_is() {
    let mut info = device().info().clone();
    (info.platform, info.max_allocation) = ("mine".to_owned(), usize::MAX);
    let opened = Device::from_info(&info).unwrap();
    assert_eq!(format!("{:?}", opened.info()), format!("{:?}", device().info()));
}

#[test]
fn described_bytes_are_swapped_and_checked() {
    let ty = described(r#"[["values", ">i4", [2]], ["ok", "?"]]"#);
    let source = "kernel void take(global S *s, global int *out) { out[0] = s->values[0]; out[1] = s->values[1]; s->values[1] = 3; }";
    let program =
        device().program(source).declare_types(std::slice::from_ref(&ty)).build().unwrap();
    for device in strategies() {
        let (mut buffer, out) = (
            device.upload_records(&ty, &[0, 0, 0, 1, 0, 0, 0, 2, 1].repeat(999)).unwrap(),
            device.zeroed::<i32>(2).unwrap(),
        );
        // SAFETY: the buffers have those records.
        unsafe { program.kernel("take").unwrap().arg(&buffer).arg(&out).launch(1) }.unwrap();
        assert_eq!(out.to_vec().unwrap(), [1, 2]);
        let mut spoilt = vec![0; 9 * 999];
        spoilt[9 * 999 - 1] = 7;
        refused(
            buffer.write_bytes(0, &spoilt),
            ErrorKind::InvalidValue,
            &["record 998, field `ok`"],
        );
        assert_eq!(
            buffer.to_bytes().unwrap()[..18],
            [0, 0, 0, 1, 0, 0, 0, 3, 1, 0, 0, 0, 1, 0, 0, 0, 2, 1]
        );
    }
}

#[test]
fn fills_and_copies_change_only_their_range() {
    let mut buffer = device().upload(&Body::many(12)).unwrap();
    buffer.fill_range(2..=8, &Body::new(40)).unwrap();
    buffer.copy_range_from(4, &device().upload(&Body::many(30)).unwrap(), 27..29).unwrap();
    assert_eq!(
        evaluate(device(), &buffer, "-b.corners[1].z"),
        [0, 1, 40, 40, 27, 28, 40, 40, 40, 9, 10, 11]
    );
    let mut copy = device().zeroed(12).unwrap();
    copy.copy_from(&buffer).unwrap();
    buffer.fill(&Body::new(3)).unwrap();
    assert_eq!(
        (copy.to_vec().unwrap()[5], buffer.to_vec().unwrap()),
        (Body::new(28), vec![Body::new(3); 12])
    );
}

#[test]
fn empty_buffers_work_and_allocate_nothing() {
    let mut empty = device().upload::<Body>(&[]).unwrap();
    empty.fill(&Body::new(1)).unwrap();
    empty.copy_from(&device().zeroed(0).unwrap()).unwrap();
    assert_numbered(device(), &empty);
    assert!(empty.cl_mem().is_null() && empty.to_vec().unwrap().is_empty());
}

#[test]
fn mistakes_are_errors() {
    let mut buffer = device().upload(&[1_u32, 2, 3]).unwrap();
    refused(buffer.write(&[1]), ErrorKind::Shape, &["holds 3"]);
    refused(buffer.read_at(usize::MAX, &mut [0; 2]), ErrorKind::Shape, &["do not fit"]);
    refused(buffer.fill_range(2..4, &0), ErrorKind::Shape, &["2..4"]);
    refused(
        buffer.copy_from(&Device::open().unwrap().upload(&[4, 5, 6]).unwrap()),
        ErrorKind::Argument,
        &["another `Device`"],
    );
    refused(
        device().zeroed::<u32>(device().info().max_allocation / 4 + 1),
        ErrorKind::Unsupported,
        &["limit"],
    );
    refused(device().zeroed::<u32>(usize::MAX), ErrorKind::Unsupported, &["limit"]);
    refused(Device::select("no such thing"), ErrorKind::NoDevice, &["choose one of 0"]);
    assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3]);
    assert_eq!(device().route::<Pair>().unwrap().upload, Path::Direct);
}

#[test]
fn an_adopted_queue_outlives_its_owner() {
    let platform = get_platforms()
        .unwrap()
        .into_iter()
        .find(|platform| platform.name().unwrap() == device().info().platform)
        .unwrap();
    let context =
        Context::from_device(&platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap()[0].into()).unwrap();
    if let Ok(unordered) =
        CommandQueue::create_default(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    {
        refused(Device::adopt(&unordered), ErrorKind::Argument, &["in-order"]);
    }
    let adopted = Device::adopt(&CommandQueue::create_default(&context, 0).unwrap()).unwrap();
    assert_eq!(adopted.cl_context(), context.get());
    drop(context);
    assert_numbered(&adopted, &adopted.upload(&Body::many(5)).unwrap());
}
