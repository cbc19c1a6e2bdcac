//! Views against the contiguous operations that they should keep up with.

use std::cell::RefCell;

use cl_layout::{Device, DeviceArray, Order, Result};
use ndarray::{Array1, Array2, s};

use crate::records::{Particle, Record};
use crate::timing::race;

const SIDE: usize = 11_520;

pub fn run(device: &Device) -> Result<()> {
    let share = |what: &str, time: f64, whole: f64, of: &str| {
        println!("{what:<30} {:8.2} ms  {:.2} of the time of {of}", time * 1e3, time / whole)
    };

    let mut particles = Array1::from_shape_fn(1 << 24, |index| Particle::new(index as u32));
    let (on_device, mut ids) = (device.array(&particles)?, Array1::<u32>::zeros(1 << 24));
    let id_field = on_device.field::<u32>("id")?;
    let [field, records] = race(
        7,
        [&mut || id_field.read(&mut ids).unwrap(), &mut || on_device.read(&mut particles).unwrap()],
    );
    assert!(ids.iter().copied().eq(0..1 << 24));
    share("one field of 48-byte records", field, records, "reading the records");
    drop((on_device, id_field, particles));

    // Each read fills a host matrix in C order, so the device has to do the reordering.
    let matrix = Array2::from_shape_fn((SIDE, SIDE), |(row, column)| (row * 3 + column * 7) as f32);
    let (on_device, host) = (device.array(&matrix)?, RefCell::new(matrix.clone()));
    let read = |view: &DeviceArray<f32>| view.read(&mut host.borrow_mut()).unwrap();
    let (reversed, transposed) = (on_device.slice(s![..;-1, ..;-1])?, on_device.t());
    let [plain, backwards, turned] =
        race(7, [&mut || read(&on_device), &mut || read(&reversed), &mut || read(&transposed)]);
    assert!(*host.borrow() == matrix.t());
    read(&reversed);
    assert!(*host.borrow() == matrix.slice(s![..;-1, ..;-1]));
    share("a reversed read", backwards, plain, "a contiguous read");
    share("a transposed read", turned, plain, "a contiguous read");

    let (same, fortran) = (on_device.copy()?, on_device.to_order(Order::ColumnMajor)?);
    let [converted, copied] = race(
        15,
        [&mut || fortran.assign(&on_device).unwrap(), &mut || same.assign(&on_device).unwrap()],
    );
    assert!(fortran.to_ndarray()? == matrix.into_dyn());
    share("C order to Fortran order", converted, copied, "a device-to-device copy");
    Ok(())
}
