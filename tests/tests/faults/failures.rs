//! Each command of each kind of operation fails in turn.

use cl_layout::internal::Strategy;
use cl_layout::ndarray::{Array2, s};
use cl_layout::{Complex, Device, ErrorKind, Order, Result, TransferOptions};
use cl_layout_tests::refused;
use cl_layout_tests::zoo::Body;

use crate::Driver;

/// Runs `operation`, which asserts that its data is right, with a failure planted in each of its
/// calls. A failure must be reported, and must leave nothing behind.
#[track_caller]
fn fail_each_call(driver: &Driver, operation: impl Fn() -> Result<()>) {
    fail_calls(driver, |nth| nth + 1, operation);
}

/// The same in the first call, and then in the `next` after each.
#[track_caller]
pub fn fail_calls(driver: &Driver, next: fn(i64) -> i64, operation: impl Fn() -> Result<()>) {
    // What is made once, such as staging memory, is made now.
    (0..3).for_each(|_| operation().unwrap());
    let holdings = driver.holdings();
    for is_late in [0, 1] {
        driver.set("fails_late", is_late);
        for nth in std::iter::successors(Some(1), |nth| Some(next(*nth))) {
            driver.set("failed_unmap", 0);
            driver.set("countdown", nth);
            let outcome = operation();
            if driver.get("countdown") > 0 {
                assert!(outcome.is_ok() && nth > 1, "{outcome:?}");
                driver.set("countdown", 0);
                break;
            }
            match outcome {
                Err(error) => assert!(error.status().is_some(), "call {nth}: {error}"),
                // Memory that is being freed has nothing to lose.
                Ok(()) => assert_eq!(driver.get("failed_unmap"), 1, "call {nth} failed in silence"),
            }
            operation().unwrap();
            assert_eq!(driver.holdings(), holdings, "after call {nth}");
        }
    }
}

/// Four slots of 2 KiB, so that the ring wraps and chunks take turns.
fn with_small_ring(device: &Device, strategy: Strategy) -> Device {
    let options = TransferOptions::default().max_threads(4).max_staging_bytes(8 << 10);
    device.with_transfer_options(options.strategy(strategy))
}

#[test]
fn blocking_transfers_by_every_strategy() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let bodies = Body::many(230);
    for strategy in
        [Strategy::Plain, Strategy::Mapped, Strategy::Staged, Strategy::StagedWithKernel]
    {
        let device = with_small_ring(&device, strategy);
        fail_each_call(&driver, || {
            assert!(device.upload(&bodies)?.to_vec()? == bodies);
            Ok(())
        });
    }
}

#[test]
fn first_uses_that_measure_and_pin() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let bodies = Body::many(20);
    fail_each_call(&driver, || {
        let device = with_small_ring(&driver.open()?, Strategy::StagedWithKernel);
        assert!(device.upload(&bodies)?.to_vec()? == bodies);
        Ok(())
    });
}

#[test]
fn fills_copies_and_resizing() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    fail_each_call(&driver, || {
        let mut buffer = device.zeroed::<u8>(37)?;
        buffer.fill_range(1..36, &7)?;
        let mut copy = device.zeroed(37)?;
        copy.copy_from(&buffer)?;
        copy.resize(60)?;
        assert_eq!(copy.to_vec()?, [&[0][..], &[7; 35], &[0; 24]].concat());
        Ok(())
    });
}

#[test]
fn arrays_and_their_views() {
    let driver = Driver::posing(&[]);
    let options = TransferOptions::default().max_staging_bytes(4 << 10);
    let device = driver.open().unwrap().with_transfer_options(options);
    let host = Array2::from_shape_fn((40, 33), |(y, x)| Complex::new(y as f32, x as f32));
    fail_each_call(&driver, || {
        let array = device.array(&host)?.to_order(Order::ColumnMajor)?.conj()?;
        array.slice(s![..;2, ..])?.fill(&Complex::ONE)?;
        array.assign(&array.slice(s![..;-1, ..])?)?;
        let mut expected = host.map(Complex::conj);
        expected.slice_mut(s![..;2, ..]).fill(Complex::ONE);
        let found = array.slice(s![..;-1, 1..])?.to_ndarray()?;
        assert!(found == expected.slice(s![.., 1..]).into_dyn());
        Ok(())
    });
}

#[test]
fn checks_with_data() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    fail_each_call(&driver, || {
        let report = device.verify::<cl_layout_tests::zoo::Pair>()?;
        assert!(report.is_ok(), "{report}");
        Ok(())
    });
}

const ADD: &str = "kernel void add(global int *to, global const int *from) { *to += *from; }";

#[test]
fn streams_with_kernels_and_pinned_memory() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let options = TransferOptions::default().max_staging_bytes(12 << 10);
    let device = driver.open().unwrap().with_transfer_options(options);
    let program = device.program(ADD).build().unwrap();
    let bodies = Body::many(400);
    fail_each_call(&driver, || {
        let streams = [device.stream()?, device.stream()?];
        let mut buffer = device.zeroed(bodies.len())?;
        drop(streams[0].write(&mut buffer, device.pinned(&bodies)?)?);
        let blank = device.pinned_from_fn(bodies.len(), |_| Body::new(0))?;
        assert!(streams[1].read(&buffer, blank)?.wait()?[..] == bodies);
        let sum = device.upload(&[1])?;
        let kernel = program.kernel("add")?.arg(&sum).arg(&sum);
        // SAFETY: the buffer has one number.
        unsafe { kernel.enqueue(&streams[0], 1).and_then(|_| kernel.launch(1)) }?;
        assert_eq!(sum.to_vec()?, [4]);
        streams.iter().try_for_each(|stream| stream.finish())
    });
}

#[test]
fn a_failure_that_nobody_waited_for_spoils_what_depends_on_it() {
    let driver = Driver::posing(&[("fails_late", 1), ("lazy", 1)]);
    let device = driver.open().unwrap();
    let [first, second] = [(); 2].map(|()| device.stream().unwrap());
    let [mut source, sum, apart] = [1, 10, 100].map(|value| device.upload(&[value]).unwrap());
    let kernel = device.program(ADD).build().unwrap().kernel("add").unwrap().arg(&sum).arg(&source);

    driver.set("countdown", 1);
    drop(first.write(&mut source, vec![2]).unwrap());
    // SAFETY: both buffers have one number.
    unsafe { kernel.enqueue(&second, 1) }.unwrap();
    assert_eq!(first.read(&apart, vec![0]).unwrap().wait().unwrap(), [100]);
    for _ in 0..2 {
        refused(
            sum.to_vec(),
            ErrorKind::Driver,
            &["an upload", "CL_OUT_OF_RESOURCES", "whole buffer"],
        );
    }
    let error = source.to_vec().unwrap_err();
    assert_eq!(error.status(), Some(-5));
    assert!(std::error::Error::source(&error).is_some());
    first.finish().unwrap();
    source.write(&[3]).unwrap();
    assert_eq!(source.to_vec().unwrap(), [3]);

    driver.set("countdown", 1);
    drop(first.read(&apart, vec![0]).unwrap());
    refused(first.finish(), ErrorKind::Driver, &["a download"]);
    first.finish().unwrap();
}
