//! Devices with other limits than PoCL's, and sizes that pass 32 bits.

use cl_layout::internal::Strategy;
use cl_layout::ndarray::{Array2, s};
use cl_layout::opencl3::{command_queue::CommandQueue, program::Program};
use cl_layout::{ClStruct, ErrorKind, Order, TransferOptions};
use cl_layout_tests::zoo::{Body, Pair, Part};
use cl_layout_tests::{own_context, refused};

use crate::Driver;

const ROOMY: (&str, i64) = ("max_allocation", 1 << 40);

#[test]
fn no_fill_reaches_two_gigabytes_into_a_buffer() {
    let driver = Driver::posing(&[ROOMY]);
    let device = driver.open().unwrap();
    device.measure::<u8>().unwrap();
    ["last_filled_byte", "work_items"].iter().for_each(|name| driver.set(name, 0));
    driver.set("dry", 1);
    let mut bytes = device.zeroed::<u8>((1 << 31) + 1).unwrap();
    assert!(16 * driver.get("work_items") > 1 << 31);
    bytes.resize((1 << 31) + 100).unwrap();
    device.stream().unwrap().zero(&mut bytes).unwrap().wait().unwrap();
    assert!(driver.get("last_filled_byte") < 1 << 31);
}

#[test]
fn no_grid_of_a_helper_passes_31_bits() {
    #[derive(ClStruct, Clone)]
    #[cl(size = 8192)]
    struct Flag(u8);

    let driver = Driver::posing(&[ROOMY, ("discrete", 1)]);
    let options = TransferOptions::default().strategy(Strategy::StagedWithKernel);
    let device = driver.open().unwrap().with_transfer_options(options);
    device.upload(&[Flag(1)]).unwrap();
    device.measure::<u8>().unwrap();
    ["largest_grid", "work_items"].iter().for_each(|name| driver.set(name, 0));
    driver.set("dry", 1);
    device.upload(&vec![Flag(1); 600_000]).unwrap();
    assert_eq!(driver.get("work_items"), 600_000 * 8192 / 4);
    assert!(driver.get("largest_grid") * 4 < 1 << 31, "the kernel counts bytes in 32 bits");

    let bytes = device.zeroed_array::<u8>(&[5 << 30], Order::RowMajor).unwrap();
    driver.set("work_items", 0);
    bytes.slice(s![..;-1]).unwrap().to_order(Order::RowMajor).unwrap();
    assert_eq!(driver.get("work_items"), 5 << 30);
    assert!(driver.get("largest_grid") < 1 << 31);
}

#[test]
fn helpers_keep_to_their_own_group_limit() {
    for limit in [128, 1] {
        let driver = Driver::posing(&[("kernel_group", limit), ("discrete", 1)]);
        let options = TransferOptions::default().strategy(Strategy::StagedWithKernel);
        let device = driver.open().unwrap().with_transfer_options(options);
        let host = Array2::from_shape_fn((40, 50), |(y, x)| Body::new(50 * y + x).parts[1]);
        let turned = device.array(&host).unwrap().t().to_order(Order::RowMajor).unwrap();
        assert!(
            turned.slice(s![..;-1, ..]).unwrap().to_ndarray().unwrap()
                == host.t().slice(s![..;-1, ..]).into_dyn()
        );

        let kernel =
            device.program("kernel void idle(int n) {}").build().unwrap().kernel("idle").unwrap();
        assert_eq!(kernel.limits().max_group_size as i64, limit);
        // SAFETY: the kernel does nothing.
        let outcome = unsafe { kernel.arg(0).group_size(256).launch(256) };
        refused(outcome, ErrorKind::Argument, &[&format!("at most {limit} work-items")]);
    }
}

#[test]
fn a_device_below_opencl_1_2_is_refused_by_name() {
    let driver = Driver::posing(&[]);
    let name = driver.open().unwrap().info().name.clone();
    driver.set("is_old", 1);
    refused(driver.open(), ErrorKind::Unsupported, &[&name, "OpenCL 1.1", "1.2"]);
}

#[test]
fn a_build_measures_its_types_in_one_program() {
    let driver = Driver::posing(&[]);
    let device = driver.open().unwrap();
    let before = driver.get("builds");
    device
        .program("kernel void idle(int n) {}")
        .declare::<Body>()
        .declare::<Pair>()
        .build()
        .unwrap();
    device.zeroed::<Body>(1).and(device.zeroed::<Pair>(1)).and(device.zeroed::<Part>(1)).unwrap();
    assert_eq!(driver.get("builds") - before, 2);
}

#[test]
fn a_wrapped_program_without_argument_info_is_still_checked() {
    let driver = Driver::posing(&[("hides_arguments", 1)]);
    let context = own_context(&driver.open().unwrap());
    let queue = CommandQueue::create_default(&context, 0).unwrap();
    let device = cl_layout::Device::adopt(&queue).unwrap();
    let own = Program::create_and_build_from_source(&context, "kernel void idle(float x) {}", "")
        .unwrap();
    let mut kernel = device.wrap_program(&own).unwrap().kernel("idle").unwrap();
    assert!(kernel.checks_arguments());
    refused(kernel.set_arg(0, 1), ErrorKind::Argument, &["`int` was given for `float`"]);
}

#[test]
fn parameters_that_the_driver_never_names_are_taken_from_the_source() {
    let driver = Driver::posing(&[("hides_arguments", 2)]);
    let device = driver.open().unwrap();
    let source = "typedef struct { uint key; float value; } Own;
        kernel void scale(__global Own *restrict pairs, const float by) { pairs->value *= by; }
        kernel void chosen(\n#ifdef WIDE\nlong n\n#else\nint n\n#endif\n) {}";
    let program = device.program(source).build().unwrap();
    let kernel = |name| program.kernel(name).unwrap();

    let pairs = device.upload(&[Pair { key: 1, value: 2.0 }]).unwrap();
    // SAFETY: the buffer has one pair.
    unsafe { kernel("scale").named("by", 4.0_f32).arg(&pairs).launch(1) }.unwrap();
    assert_eq!(pairs.to_vec().unwrap()[0].value, 8.0);

    let bodies = device.zeroed::<Body>(1).unwrap();
    refused(kernel("scale").set_arg(0, &bodies), ErrorKind::Argument, &["would misread"]);
    refused(kernel("scale").set_arg(1, 4), ErrorKind::Argument, &["`int` was given for `float`"]);

    refused(kernel("chosen").arg(1).check(), ErrorKind::Argument, &["not compared"]);
    kernel("chosen").unchecked().arg(1).check().unwrap();
}
