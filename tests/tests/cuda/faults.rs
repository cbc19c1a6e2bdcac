//! Each of the driver's calls fails in turn, on the stand-in. It counts the calls of all threads,
//! so these tests run alone.

use std::ffi::{c_int, c_long};

use cl_layout::cuda::cudarc::driver::result;
use cl_layout::cuda::{Cuda, GpuUse};
use cl_layout::internal::Strategy;
use cl_layout::{ErrorKind, Result, TransferOptions};
use cl_layout_tests::shapes::Thing;
use cl_layout_tests::zoo::{Body, Pair};

use crate::{Padded, context, nvrtc};

/// `work` must give an error, or else be right. Returns how many calls it makes.
fn fail_each_call(mut work: impl FnMut() -> Result<()>) -> usize {
    let context = context();
    // SAFETY: these are the stand-in's functions, and cudarc keeps it loaded.
    let (fail_call, has_failed): (extern "C" fn(c_long), extern "C" fn() -> c_int) = unsafe {
        let driver = libloading::Library::new("libcuda.so.1").unwrap();
        (*driver.get("stand_in_fail_call").unwrap(), *driver.get("stand_in_has_failed").unwrap())
    };
    let mut is_failure_kept = false;
    for call in 1.. {
        fail_call(call);
        let outcome = work();
        let has_failed = has_failed() != 0;
        fail_call(0);
        // cudarc keeps the error of a `drop` for the next call. A check has a context of its own.
        let _ = context.check_err();
        let has_cause = has_failed || is_failure_kept;
        is_failure_kept = has_failed && outcome.is_ok();

        match outcome {
            Ok(()) if !has_failed => return call as usize - 1,
            Ok(()) => {}
            Err(error) => {
                let is_drivers = matches!(error.kind(), ErrorKind::Driver | ErrorKind::NoDevice);
                assert!(
                    has_cause && is_drivers && error.status().is_some(),
                    "call {call}: {error}"
                );
            }
        }
    }
    unreachable!()
}

#[test]
#[ignore = "run by scripts/test-cuda, on one thread"]
fn a_transfer_fails_cleanly_and_the_next_is_right() {
    let stream = context().new_stream().unwrap();
    let options = TransferOptions::default().max_staging_bytes(4096).max_threads(2);
    for count in [1, 30, 100] {
        let (bodies, things) = (Body::many(count), Thing::many(count));
        let calls = fail_each_call(|| {
            let cuda = Cuda::new(&stream)?.with_transfer_options(options);
            assert_eq!(cuda.upload(&bodies)?.to_vec()?, bodies);
            assert_eq!(cuda.upload(&things)?.to_vec()?, things);
            let with_kernel =
                cuda.with_transfer_options(options.strategy(Strategy::StagedWithKernel));
            let padded = Padded::many(count as u32);
            assert_eq!(with_kernel.upload(&padded)?.to_vec()?, padded);
            assert_eq!(cuda.zeroed::<u32>(count)?.to_vec()?, vec![0; count]);
            Ok(())
        });
        assert!(calls > 30, "{calls}");

        // One handle goes through all failures, and no command of one may touch the next transfer.
        let mut buffer =
            Cuda::new(&stream).unwrap().with_transfer_options(options).upload(&bodies).unwrap();
        let mut round = 0;
        fail_each_call(|| {
            round += 1;
            let new = Vec::from_iter((round..round + count).map(Body::new));
            buffer.write(&new)?;
            assert_eq!(buffer.to_vec()?, new);
            Ok(())
        });
    }
}

#[test]
#[ignore = "run by scripts/test-cuda, on one thread"]
fn a_check_never_passes_over_a_failed_call() {
    let nvrtc = nvrtc().with_gpu(GpuUse::Required);
    assert!(nvrtc.verify::<Pair>().unwrap().is_ok());
    let calls = fail_each_call(|| {
        let report = nvrtc.verify::<Pair>()?;
        assert!(report.is_ok() && report.types[0].spaces[0].not_tried.is_none(), "{report}");
        Ok(())
    });
    assert!(calls > 10, "{calls}");
}

#[test]
#[ignore = "run by scripts/test-cuda, on one thread"]
fn pinned_memory_crosses_without_staging_and_is_left_alone_after_a_failure() {
    const LEN: usize = 1 << 16;
    let stream = context().new_stream().unwrap();
    let mut buffer = Cuda::new(&stream).unwrap().zeroed::<u32>(LEN).unwrap();
    // SAFETY: it is the stand-in's function. Its new memory is initialised, and this is never freed.
    let (live_objects, pinned): (extern "C" fn() -> c_long, &mut [u32]) = unsafe {
        let driver = libloading::Library::new("libcuda.so.1").unwrap();
        let start = result::malloc_host(8 * LEN, 0).unwrap().cast();
        (
            *driver.get("stand_in_live_objects").unwrap(),
            std::slice::from_raw_parts_mut(start, 2 * LEN),
        )
    };
    let (sent, back) = pinned.split_at_mut(LEN);
    let objects = live_objects();

    let mut round = 0;
    fail_each_call(|| {
        round += 1;
        sent.fill(round);
        let outcome = buffer.write(sent).and_then(|()| buffer.read(back));
        assert!(outcome.is_err() || back == sent);

        back.fill(0);
        // SAFETY: the stream is live.
        let _ = unsafe { result::stream::synchronize(stream.cu_stream()) };
        assert!(back.iter().all(|word| *word == 0), "a copy has outlived its call");
        outcome
    });
    assert_eq!(live_objects(), objects);
}
