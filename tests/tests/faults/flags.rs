//! A user's buffers whose flags or place limit what a kernel may do.

use cl_layout::opencl3::memory::{CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
use cl_layout_tests::flagged::{OwnBuffer, move_through_flagged_buffers};

use crate::Driver;

#[test]
fn our_kernels_keep_to_a_buffers_flags() {
    let driver = Driver::posing(&[("discrete", 1)]);
    let device = driver.open().unwrap();
    move_through_flagged_buffers(&device);

    // The driver does refuse such a use.
    let own = OwnBuffer::new(&device, CL_MEM_READ_ONLY, 4);
    let kernel =
        device.program("kernel void set(global int *x) { *x = 1; }").build().unwrap().kernel("set");
    // SAFETY: the buffer has one number, and nothing else uses it.
    assert!(unsafe { kernel.unwrap().arg(&own.wrapped::<i32>(&device)).launch(1) }.is_err());
}

#[test]
fn the_far_part_of_a_flagged_buffer_is_zeroed_by_copies() {
    let driver = Driver::posing(&[("max_allocation", 1 << 40)]);
    let device = driver.open().unwrap();
    device.measure::<u8>().unwrap();
    for flags in [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY] {
        let len = (1 << 30) + 100;
        let mut bytes = OwnBuffer::new(&device, flags, len).wrapped::<u8>(&device);
        let places = [0, 32 << 20, len - 1];
        places.iter().for_each(|at| bytes.write_at(*at, &[9]).unwrap());
        device.stream().unwrap().zero(&mut bytes).unwrap().wait().unwrap();
        assert_eq!(places.map(|at| bytes.to_vec_range(at..=at).unwrap()[0]), [0; 3]);
    }
}
