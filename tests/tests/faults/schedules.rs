//! Random schedules on a discrete device. A lazy one runs nothing until it must, which shows any
//! order that was left to chance.

use cl_layout::{Device, TransferOptions};
use cl_layout_tests::schedules::Schedules;

use crate::Driver;

/// In the second, a transfer takes several chunks.
fn whole_and_chunked(driver: &Driver) -> [Schedules; 2] {
    let device = driver.open().unwrap();
    let chunked =
        device.with_transfer_options(TransferOptions::default().max_staging_bytes(4 << 10));
    [device, chunked].each_ref().map(|device: &Device| Schedules::new(device).unwrap())
}

#[test]
fn two_thousand_schedules_agree_with_the_model() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let mut schedules = whole_and_chunked(&driver);
    let unchecked = driver.get("unchecked_events");
    for seed in 0..2000 {
        driver.set("lazy", i64::from(seed >= 500));
        schedules[seed as usize % 2].run(seed).unwrap();
    }
    assert_eq!(driver.get("unchecked_events"), unchecked);
}

#[test]
fn two_thousand_schedules_with_a_failure_give_an_error_or_the_right_data() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let holdings = driver.holdings();
    let mut schedules = whole_and_chunked(&driver);
    let mut errors = 0;
    for seed in 0..2000 {
        let schedules = &mut schedules[seed as usize % 2];
        schedules.forgets = false;
        schedules.holds_streams_up = false;
        let mut rng = fastrand::Rng::with_seed(!seed);
        driver.set("lazy", i64::from(seed >= 500));
        driver.set("fails_late", i64::from(rng.usize(..4) > 0));
        // A resize that gets no room to spare does without.
        let harmless = ["failed_unmap", "failed_allocation"];
        harmless.iter().for_each(|failure| driver.set(failure, 0));
        driver.set("countdown", rng.i64(1..30));
        let outcome = schedules.run(seed);
        let has_failed =
            driver.get("countdown") == 0 && harmless.map(|name| driver.get(name)) == [0; 2];
        driver.set("countdown", 0);
        assert!(outcome.is_err() || !has_failed, "seed {seed}: a failure went unreported");
        if outcome.is_err() {
            errors += 1;
            schedules.recover().unwrap();
        }
    }
    assert!(errors > 1000, "only {errors} schedules met their failure");
    drop(schedules);
    assert_eq!(driver.holdings(), holdings);
}
