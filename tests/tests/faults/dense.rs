//! Enums with data cross a discrete device's link without their padding.

use cl_layout::internal::Strategy;
use cl_layout::{ClStruct, TransferOptions};

use crate::Driver;

#[derive(ClStruct, Clone, PartialEq, Debug)]
enum Body {
    Gone,
    Ball(u8, f32),
    Slab {
        #[cl(vector)]
        size: [f32; 3],
        is_hollow: bool,
    },
}

#[derive(ClStruct, Clone, PartialEq, Debug)]
struct Reading {
    unit: u8,
    value: Option<u64>,
}

const SOURCE: &str = "
    kernel void advance(global Body *bodies, global int *wrong) {
        int n = get_global_id(0);
        global Body *b = bodies + n;
        bool is_right = n % 3 == 0 ? b->tag == Body_Gone
            : n % 3 == 1 ? b->tag == Body_Ball && b->Ball._0 == (uchar)n && b->Ball._1 == n
            : b->tag == Body_Slab && b->Slab.size.x == 1 && b->Slab.size.z == n && b->Slab.is_hollow == n % 2;
        if (!is_right) *wrong = n + 1;
        n++;
        b->tag = n % 3 == 0 ? Body_Gone : n % 3 == 1 ? Body_Ball : Body_Slab;
        if (n % 3 == 1) { b->Ball._0 = n; b->Ball._1 = n; }
        if (n % 3 == 2) { b->Slab.size = (float3)(1, 2, n); b->Slab.is_hollow = n % 2; }
    }
    kernel void spoil(global Body *bodies) { bodies[20001].tag = 9; }";

fn body(n: usize) -> Body {
    match n % 3 {
        0 => Body::Gone,
        1 => Body::Ball(n as u8, n as f32),
        _ => Body::Slab { size: [1.0, 2.0, n as f32], is_hollow: n % 2 == 1 },
    }
}

#[test]
fn a_kernel_spreads_enums_to_where_their_names_are() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let bodies = Vec::from_iter((0..300_001).map(body));
    let (before, after) = (&bodies[..300_000], &bodies[1..]);
    for staging_bytes in [256 << 10, 64 << 20] {
        let options = TransferOptions::default().max_staging_bytes(staging_bytes);
        let device = driver
            .open()
            .unwrap()
            .with_transfer_options(options.strategy(Strategy::StagedWithKernel));
        let program = device.program(SOURCE).declare::<Body>().build().unwrap();
        let stream = device.stream().unwrap();
        let (mut buffer, wrong) =
            (device.zeroed(before.len()).unwrap(), device.zeroed::<i32>(1).unwrap());
        for is_blocking in [true, false] {
            let launches = driver.get("launches");
            let pinned = device.pinned(before).unwrap();
            let pinned = if is_blocking {
                buffer.write(before).map(|()| pinned)
            } else {
                stream.write(&mut buffer, pinned).unwrap().wait()
            };
            assert!(driver.get("launches") > launches, "the host has padded the records");
            // SAFETY: there is one work-item for each record.
            unsafe {
                program.kernel("advance").unwrap().arg(&buffer).arg(&wrong).launch(before.len())
            }
            .unwrap();
            assert_eq!(wrong.to_vec().unwrap(), [0]);
            assert!(buffer.to_vec().unwrap() == after);
            assert!(stream.read(&buffer, pinned.unwrap()).unwrap().wait().unwrap()[..] == *after);
        }
        // SAFETY: the buffer has that record.
        unsafe { program.kernel("spoil").unwrap().arg(&buffer).launch(1) }.unwrap();
        assert_eq!(buffer.to_vec().unwrap_err().record(), Some(20_001));
        let read = stream.read(&buffer, before.to_vec()).unwrap().wait();
        assert_eq!(read.unwrap_err().record(), Some(20_001));
    }
}

/// The dense form has whole words first, so `unit` moves behind `value`.
#[test]
fn bytes_that_cross_in_another_order_return_to_their_places() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    let stream = device.stream().unwrap();
    let reading = |n: u64| Reading { unit: n as u8, value: (!n.is_multiple_of(5)).then_some(!n) };
    let readings = Vec::from_iter((0..100_000).map(reading));
    let mut buffer = device.zeroed(readings.len() + 1).unwrap();
    let launches = driver.get("launches");
    stream.write_at(&mut buffer, 1, readings.clone()).unwrap().wait().unwrap();
    assert!(driver.get("launches") > launches, "the host has padded the records");
    // So few go without a kernel.
    assert_eq!(buffer.to_vec_range(70_001..70_101).unwrap(), readings[70_000..70_100]);
    let read = stream.read_at(&buffer, 1, vec![reading(0); readings.len()]).unwrap();
    assert!(read.wait().unwrap() == readings);
}
