//! Many threads, and many transfers.

use std::sync::Barrier;

use cl_layout_tests::zoo::Body;

use crate::buffers::strategies;
use crate::{assert_numbered, device, run_alone};

#[test]
fn sixteen_threads_share_a_device_from_a_cold_start() {
    run_alone("endurance::alone_with_sixteen_threads");
}

#[test]
#[ignore = "run by the test above"]
fn alone_with_sixteen_threads() {
    let start = Barrier::new(16);
    std::thread::scope(|scope| {
        for thread in 0..16 {
            let start = &start;
            scope.spawn(move || {
                start.wait();
                assert!(
                    cl_layout::DeviceInfo::all()
                        .unwrap()
                        .iter()
                        .all(|info| info.max_allocation > 0)
                );
                let bodies = Body::many(if thread < 3 { 22_000 } else { 50 + thread });
                let buffer = device().upload(&bodies).unwrap();
                assert_numbered(device(), &buffer);
                assert!(buffer.to_vec().unwrap() == bodies);
                // One thread's wait must not cut another's blocking transfer short.
                let mut words = device().zeroed::<u32>(64).unwrap();
                for round in 0..200 {
                    words.fill(&round).unwrap();
                    assert_eq!(words.to_vec().unwrap(), [round; 64]);
                }
            });
        }
    });
}

#[test]
fn ten_thousand_transfers_leak_nothing() {
    run_alone("endurance::alone_with_ten_thousand_transfers");
}

#[test]
#[ignore = "run by the test above"]
fn alone_with_ten_thousand_transfers() {
    let resident_kib = || {
        4 * std::fs::read_to_string("/proc/self/statm")
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .parse::<i64>()
            .unwrap()
    };
    let (devices, bodies) = (strategies(), Body::many(2));
    let transfer = |pairs: usize| {
        devices.iter().cycle().take(pairs).for_each(|device| {
            assert_eq!(device.upload(&bodies).unwrap().to_vec().unwrap(), bodies)
        })
    };
    let growth = |_| {
        let before = resident_kib();
        transfer(1000);
        resident_kib() - before
    };
    // Allocators grow in fits, but a leak of even 32 bytes a transfer shows in every round.
    let growths = Vec::from_iter((0..5).map(growth));
    assert!(growths.iter().any(|kib| *kib < 32), "{growths:?} KiB more");
}
