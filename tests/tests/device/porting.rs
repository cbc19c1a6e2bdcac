//! The steps of docs/porting.md. A struct that has passed the first keeps working or is refused.

use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::opencl3::kernel::{ExecuteKernel, Kernel};
use cl_layout::opencl3::program::Program;
use cl_layout::{Buffer, ClStruct, Device, ErrorKind, Header, Layout};
use cl_layout_tests::{own_context, refused};

use crate::{caps_alignment, device, run_alone};

const KERNEL: &str = "
kernel void read(global const Torch *many, Torch one, global float *out) {
    out[0] = many[1].aim[2]; out[1] = many[1].power; out[2] = one.aim[2]; out[3] = one.power;
}";
const WITH_VECTOR: &str = "typedef struct { float3 aim; float power; } Torch;";
const WITH_ARRAY: &str = "typedef struct { float aim[3]; float power; } Torch;";

/// What the kernel finds if the records are number 0 and 1, and the value is number 2.
const RIGHT: [f32; 4] = [1.0, 10.0, 2.0, 20.0];

/// A program with its own queue and kernel.
struct Ported {
    queue: CommandQueue,
    program: Program,
    source: Header,
    device: Device,
}

impl Ported {
    fn new(declaration: &str) -> Self {
        let source = Header::new("torch.cl", format!("{declaration}{KERNEL}"));
        let context = own_context(device());
        let queue = CommandQueue::create_default(&context, 0).unwrap();
        let program = Program::create_and_build_from_source(&context, source.text(), "").unwrap();
        let device = Device::adopt(&queue).unwrap();

        Self { queue, program, source, device }
    }

    fn passes_step_1<T: ClStruct>(&self) -> bool {
        let layouts = [Layout::of::<T>().unwrap()];
        self.device.verify_layouts(&layouts, &self.source).is_ok()
    }

    fn own_launch<T>(&self, all: &Buffer<T>, one: &T) -> Vec<f32> {
        let kernel = Kernel::create(&self.program, "read").unwrap();
        let out = self.device.zeroed::<f32>(4).unwrap();
        // SAFETY: there are two records, and room for four numbers.
        unsafe {
            ExecuteKernel::new(&kernel)
                .set_arg(&all.cl_mem())
                .set_arg(one)
                .set_arg(&out.cl_mem())
                .set_global_work_size(1)
                .enqueue_nd_range(&self.queue)
        }
        .unwrap();
        out.to_vec().unwrap()
    }

    fn checked_launch<T: ClStruct>(&self, all: &Buffer<T>, one: T) -> Vec<f32> {
        let kernel = self.device.wrap_program(&self.program).unwrap().kernel("read").unwrap();
        let out = self.device.zeroed::<f32>(4).unwrap();
        // SAFETY: as above.
        unsafe { kernel.arg(all).arg(one).arg(&out).launch(1) }.unwrap();
        out.to_vec().unwrap()
    }

    fn takes_every_step<T: ClStruct>(&self, new: impl Fn(f32) -> T) {
        assert!(self.passes_step_1::<T>());

        let all = self.device.upload(&[new(0.0), new(1.0)]).unwrap();
        assert_eq!(self.own_launch(&all, &new(2.0)), RIGHT);

        assert_eq!(self.checked_launch(&all, new(2.0)), RIGHT);
    }
}

/// Our own opencl3 calls take no turns with other tests', which Oclgrind needs.
#[test]
fn each_step_works_or_is_refused() {
    run_alone("porting::alone_through_the_steps");
}

#[test]
#[ignore = "run by the test above"]
fn alone_through_the_steps() {
    a_plain_struct_needs_nothing();
    // With alignment capped, a `float3` is laid out in another way.
    if !caps_alignment() {
        a_padded_struct_keeps_its_padding();
        padding_that_no_attribute_explains_is_refused();
        a_vector_that_the_kernel_lacks_is_refused();
    }
}

fn a_plain_struct_needs_nothing() {
    #[derive(ClStruct)]
    #[repr(C)]
    #[cl(zero_copy)]
    struct Torch {
        aim: [f32; 3],
        power: f32,
    }

    Ported::new(WITH_ARRAY).takes_every_step(|n| Torch { aim: [0.0, 0.0, n], power: 10.0 * n });
    assert!(!Ported::new(WITH_VECTOR).passes_step_1::<Torch>());
}

fn a_padded_struct_keeps_its_padding() {
    #[derive(ClStruct, Default)]
    #[repr(C)]
    #[cl(zero_copy)]
    struct Torch {
        #[cl(vector)]
        aim: [f32; 3],
        #[cl(padding)]
        _lane: f32,
        power: f32,
        #[cl(padding)]
        _tail: [f32; 3],
    }

    let new = |n| Torch { aim: [0.0, 0.0, n], power: 10.0 * n, ..Torch::default() };
    Ported::new(WITH_VECTOR).takes_every_step(new);
}

fn padding_that_no_attribute_explains_is_refused() {
    #[derive(ClStruct)]
    #[repr(C)]
    struct Torch {
        aim: [f32; 3],
        #[cl(padding)]
        _lane: f32,
        power: f32,
        #[cl(padding)]
        _tail: [f32; 3],
    }

    assert!(Ported::new(WITH_VECTOR).passes_step_1::<Torch>());
    // Another device, as step 1 was a test, and the program knows nothing of it.
    refused(device().zeroed::<Torch>(2), ErrorKind::Conversion, &["`power`", "`vector`"]);
}

fn a_vector_that_the_kernel_lacks_is_refused() {
    #[derive(ClStruct)]
    #[repr(C)]
    struct Torch {
        #[cl(vector)]
        aim: [f32; 3],
        power: f32,
    }

    let ported = Ported::new(WITH_ARRAY);
    assert!(ported.passes_step_1::<Torch>());
    refused(ported.device.zeroed::<Torch>(2), ErrorKind::Conversion, &["`verify_layouts`"]);

    // Neither a type that only shares its name is refused, nor one that asks to be converted.
    #[derive(ClStruct)]
    #[cl(name = "Torch")]
    struct Other(#[cl(vector)] [f32; 3], u8);
    #[derive(ClStruct)]
    #[repr(C)]
    #[cl(name = "Torch", convert)]
    struct Converted {
        #[cl(vector)]
        aim: [f32; 3],
        power: f32,
    }

    assert_eq!(ported.device.zeroed::<Other>(2).unwrap().layout().size(), 32);
    assert_eq!(ported.device.zeroed::<Converted>(2).unwrap().layout().size(), 32);
}
