//! Failures at sizes on both sides of each threshold in the transfer code.

use std::fmt::Debug;

use cl_layout::{ClStruct, Device, HostMemory, Result};

use crate::Driver;
use crate::failures::fail_calls;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Where a transfer changes its way, its batches, its threads or its stores.
const SMALL_THRESHOLDS: [usize; 7] =
    [32 * KIB, 64 * KIB, 128 * KIB, 256 * KIB, 512 * KIB, MIB, 2 * MIB];
const LARGE_THRESHOLDS: [usize; 8] =
    [4 * MIB, 8 * MIB, 12 * MIB, 16 * MIB, 32 * MIB, 64 * MIB, 96 * MIB, 144 * MIB];

/// Records are large, so that unoptimised loops over them are short.
trait Record: ClStruct + Clone + PartialEq + Debug {
    fn new(index: usize) -> Self;
}

/// Nobody converts it.
impl Record for [u32; 256] {
    fn new(index: usize) -> Self {
        [index as u32; 256]
    }
}

/// A kernel can convert and check it.
#[derive(ClStruct, Clone, PartialEq, Debug)]
struct Spread(bool, #[cl(align = 256)] [u32; 192]);

impl Record for Spread {
    fn new(index: usize) -> Self {
        Self(index % 2 == 1, [index as u32; 192])
    }
}

/// Only the host can.
#[derive(ClStruct, Clone, PartialEq, Debug)]
#[cl(size = 1024)]
struct Optional(Option<u32>);

impl Record for Optional {
    fn new(index: usize) -> Self {
        Self((!index.is_multiple_of(3)).then_some(index as u32))
    }
}

/// It takes a user's code.
#[derive(ClStruct, Clone, PartialEq, Debug)]
#[cl(size = 1024)]
struct Counted(#[cl(into = u32)] usize);

impl Record for Counted {
    fn new(index: usize) -> Self {
        Self(index)
    }
}

fn through_a_stream<R: Record, H: HostMemory<R> + AsRef<[R]> + 'static>(
    device: &Device,
    records: &[R],
    own: impl Fn(&[R]) -> Result<H>,
) -> Result<()> {
    let stream = device.stream()?;
    let mut buffer = device.zeroed(records.len())?;
    drop(stream.write(&mut buffer, own(records)?)?);
    let read = stream.read(&buffer, own(&vec![R::new(1); records.len()])?)?.wait()?;
    assert!(read.as_ref() == records);
    stream.finish()
}

/// A failure that is known before the call, and one that is not. Either way the `Pending` is dropped.
fn an_earlier_failure_is_reported<R: Record>(driver: &Driver, device: &Device, records: &[R]) {
    let stream = device.stream().unwrap();
    let mut buffer = device.upload(records).unwrap();
    driver.set("fails_late", 1);
    for is_known in [true, false] {
        driver.set("lazy", i64::from(!is_known));
        driver.set("countdown", 1);
        let zeroed = stream.zero(&mut buffer).unwrap();
        while is_known && !zeroed.is_done() {}
        let read = stream.read(&buffer, records.to_vec()).map(drop);
        let finished = stream.finish();
        assert!(read.is_err() || finished.is_err(), "{} records", records.len());
        assert!(buffer.to_vec().is_err());
        driver.set("lazy", 0);
        buffer.write(records).unwrap();
    }
}

fn around<R: Record>(thresholds: &[usize], next: fn(i64) -> i64) {
    for is_discrete in [0, 1] {
        let driver = Driver::posing(&[("discrete", is_discrete)]);
        let device = driver.open().unwrap();
        let size = device.measure::<R>().unwrap().size();
        // A size that lies above one threshold lies below the next.
        let above = thresholds.iter().map(|bytes| bytes / size + bytes / size / 3 + 1);
        for len in [thresholds[0] / size - 1].into_iter().chain(above) {
            let records = Vec::from_iter((0..len).map(R::new));
            fail_calls(&driver, next, || {
                assert!(device.upload(&records)?.to_vec()? == records);
                Ok(())
            });
            fail_calls(&driver, next, || {
                through_a_stream(&device, &records, |all| Ok(all.to_vec()))
            });
            fail_calls(&driver, next, || {
                through_a_stream(&device, &records, |all| device.pinned(all))
            });
            an_earlier_failure_is_reported(&driver, &device, &records);
        }
    }
}

fn each_kind_around(thresholds: &[usize], next: fn(i64) -> i64) {
    around::<[u32; 256]>(thresholds, next);
    around::<Spread>(thresholds, next);
    around::<Optional>(thresholds, next);
    around::<Counted>(thresholds, next);
}

#[test]
fn each_call_fails_around_the_small_thresholds() {
    each_kind_around(&SMALL_THRESHOLDS, |nth| nth + 1);
}

/// Only where the host converts does a stream's transfer have batches.
#[test]
fn each_call_fails_around_the_size_of_a_batch() {
    around::<Optional>(&[3 * MIB], |nth| nth + 1);
}

#[test]
#[ignore = "it takes minutes; scripts/test-more runs it"]
fn calls_of_each_stage_fail_around_the_large_thresholds() {
    each_kind_around(&LARGE_THRESHOLDS, |nth| 3 * nth);
}
