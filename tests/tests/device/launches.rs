use std::sync::LazyLock;

use cl_layout::{ClStruct, Device, ErrorKind, Float3, Kernel, Local, Program, SizeT, Unchecked};
use cl_layout_tests::refused;
use cl_layout_tests::zoo::{Body, Pair};

use crate::{device, is_mesa};

#[derive(ClStruct, Clone, Copy)]
struct Twin {
    key: u32,
    value: f32,
}

#[derive(ClStruct, Clone, Copy)]
struct Knobs {
    #[cl(vector)]
    offset: [f32; 3],
    gain: i32,
    is_on: bool,
}

#[derive(ClStruct, Clone, Copy)]
struct Tail(i32, u8);

const SOURCE: &str = "
typedef float real;
typedef Pair Entry;
typedef struct { uint key; float value; } Own;
struct Longer { uint key; float value; int more; };
kernel void pairs(global Pair *pairs, float gain) { pairs->value *= gain; }
kernel void by_value(global float *out, Knobs knobs, Tail tail, float3 v) { *out = knobs.offset.z * knobs.gain + knobs.is_on + tail._1 + v.z; }
kernel void typedefs(constant Entry *in, global Own *out, real gain) { out->value = in->value * gain; }
kernel void longer(struct Longer longer) {}
kernel void scratch(global int *sums, local Pair *room, global void *anything) {
    room[get_local_id(0)].key = get_global_id(0) + get_global_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) sums[get_global_id(1)] = room[0].key + room[1].key;
}";

fn kernel(name: &str) -> Kernel {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
        device()
            .program(SOURCE)
            .declare::<Pair>()
            .declare::<Knobs>()
            .declare::<Tail>()
            .build()
            .unwrap()
    });
    PROGRAM.kernel(name).unwrap()
}

fn launch(kernel: Kernel) -> cl_layout::Result<()> {
    // SAFETY: each kernel here takes one record from each buffer, and they all have one.
    unsafe { kernel.launch(1) }
}

const PAIR: Pair = Pair { key: 1, value: 2.0 };

#[test]
fn structs_by_value_are_converted() {
    let out = device().zeroed::<f32>(1).unwrap();
    launch(
        kernel("by_value")
            .arg(&out)
            .arg(Knobs { offset: [0.0, 0.0, 100.0], gain: 30, is_on: true })
            .arg(Tail(0, 20))
            .arg(Float3([0.0, 0.0, 500.0])),
    )
    .unwrap();
    assert_eq!(out.to_vec().unwrap(), [3521.0]);
}

#[test]
fn typedefs_and_the_users_own_structs_take_a_right_call() {
    let (from, to) = (device().upload(&[PAIR]).unwrap(), device().upload(&[PAIR]).unwrap());
    launch(kernel("typedefs").arg(&from).arg(&to).arg(4.0_f32)).unwrap();
    assert_eq!(to.to_vec().unwrap()[0].value, 8.0);
}

/// NVIDIA's driver names no parameter of such a program.
#[test]
fn a_launch_is_checked_beside_a_kernel_without_parameters() {
    let source = "kernel void idle(void) {}
        kernel void scale(global Pair *pair, const float by) { pair->value *= by; }";
    let program = device().program(source).declare::<Pair>().build().unwrap();
    let scale = || program.kernel("scale").unwrap();

    let pairs = device().upload(&[PAIR]).unwrap();
    launch(scale().arg(&pairs).named("by", 4.0_f32)).unwrap();
    assert_eq!(pairs.to_vec().unwrap()[0].value, 8.0);
    refused(launch(scale().arg(&pairs).arg(4)), ErrorKind::Argument, &["`int` was given"]);
}

#[test]
fn a_kernel_may_have_the_name_of_a_built_in_function() {
    let source = "kernel void step(global Pair *pair) { pair->key += 1; }";
    let program = device().program(source).declare::<Pair>().build().unwrap();
    let pairs = device().upload(&[PAIR]).unwrap();
    launch(program.kernel("step").unwrap().arg(&pairs)).unwrap();
    assert_eq!(pairs.to_vec().unwrap()[0].key, 2);
    refused(program.kernel("stop"), ErrorKind::Argument, &["did you mean `step`"]);
}

#[test]
fn local_memory_and_groups() {
    let sums = device().upload(&[[0_i32; 3]]).unwrap();
    let kernel = kernel("scratch")
        .arg(&sums)
        .arg(Local::<Pair>::new(2))
        .arg(Unchecked(&sums))
        .group_size([2, 1]);
    // SAFETY: each group has two work-items, and there are three sums.
    unsafe { kernel.launch([2, 3]) }.unwrap();
    assert_eq!(sums.to_vec().unwrap(), [[1, 3, 5]]);
    refused(launch(kernel), ErrorKind::Argument, &["grid [1]"]);
}

#[test]
fn arguments_may_be_named() {
    let (from, to) = (device().upload(&[PAIR]).unwrap(), device().upload(&[PAIR]).unwrap());
    launch(kernel("typedefs").named("gain", 4.0_f32).named("in", &from).arg(&to)).unwrap();
    assert_eq!(to.to_vec().unwrap()[0].value, 8.0);
    let pairs = || kernel("pairs").arg(&to);
    for (kernel, words) in [
        (pairs().named("gian", 1.0_f32).arg(1.0_f32), "did you mean `gain`"),
        (pairs().named("gain", 1), "`int` was given"),
        (pairs().named("gain", 1.0_f32).arg(1.0_f32), "but 3"),
        (kernel("pairs").named("gain", 1.0_f32), "none is for `global Pair* pairs`"),
    ] {
        refused(kernel.check(), ErrorKind::Argument, &[words]);
        refused(launch(kernel), ErrorKind::Argument, &[words]);
    }
}

#[test]
fn an_unchecked_kernel_takes_what_is_unproven_and_no_error() {
    let source = "typedef struct { int _0; uchar _1; uchar level; } Tail;
        kernel void more(global Tail *tail) {}
        kernel void any(global void *bytes) {}";
    let program = device().program(source).build().unwrap();
    let tails = device().upload(&[Tail(1, 2)]).unwrap();

    for (name, words) in [("more", "`Tail.level`"), ("any", "`void*`")] {
        let kernel = || program.kernel(name).unwrap();
        refused(kernel().arg(&tails).check(), ErrorKind::Argument, &[words]);
        refused(launch(kernel().arg(&tails)), ErrorKind::Argument, &[words]);
        launch(kernel().unchecked().arg(&tails)).unwrap();
        launch(kernel().arg(&tails).unchecked()).unwrap();
    }

    let pairs = device().upload(&[PAIR]).unwrap();
    let wrong = program.kernel("more").unwrap().unchecked().arg(&pairs);
    refused(launch(wrong), ErrorKind::Argument, &["would misread"]);
}

#[test]
fn bytes_and_words_are_no_numbers_of_another_kind() {
    let source = "kernel void k(global float4 *vectors, global float3 *triples) {}";
    let mut kernel = device().program(source).build().unwrap().kernel("k").unwrap();

    let bytes = device().zeroed::<[u8; 16]>(1).unwrap();
    refused(kernel.set_arg(0, &bytes), ErrorKind::Argument, &["for `float4`"]);
    let words = device().zeroed::<[u32; 4]>(1).unwrap();
    refused(kernel.set_arg(1, &words), ErrorKind::Argument, &["for `float3`"]);
}

#[test]
fn each_launch_of_a_loop_has_the_arguments_that_were_set_last() {
    let source = "kernel void add(global int *sum, int by) { *sum += by; }";
    let sums = [(); 2].map(|()| device().zeroed::<i32>(1).unwrap());
    let floats = device().zeroed::<f32>(1).unwrap();
    let stream = device().stream().unwrap();
    let mut kernel = device().program(source).build().unwrap().kernel("add").unwrap();

    for step in 0..200 {
        kernel.set_arg(0, &sums[step / 2 % 2]).unwrap();
        kernel.set_arg(1, step as i32).unwrap();
        refused(kernel.set_arg(0, &floats), ErrorKind::Argument, &["sum"]);
        refused(kernel.set_arg(1, 1.0_f32), ErrorKind::Argument, &["by"]);
        // SAFETY: the buffer has a number.
        unsafe { kernel.enqueue(&stream, 1) }.unwrap();
    }

    assert_eq!(sums.map(|sum| sum.to_vec().unwrap()[0]), [9850, 10_050]);
    refused(kernel.arg(&floats).check(), ErrorKind::Argument, &["sum"]);
}

#[test]
fn a_check_refuses_a_buffer_that_constant_memory_may_not_hold() {
    let source = "kernel void table(constant uchar *table) {}";
    let program = device().program(source).build().unwrap();

    let limits = device().limits();
    let table = |len| program.kernel("table").unwrap().arg(&device().zeroed::<u8>(len).unwrap());
    table(16).check().unwrap();
    let too_long = limits.constant_memory + 1;
    if too_long <= limits.max_allocation {
        refused(table(too_long).check(), ErrorKind::Argument, &["table`", "constant memory"]);
    }
}

#[test]
fn a_wrong_argument_is_named_before_the_driver_sees_it() {
    #[derive(ClStruct)]
    struct Sized(u32, SizeT);

    let (pairs, twins, bodies) = (
        device().upload(&[PAIR]).unwrap(),
        device().zeroed::<Twin>(1).unwrap(),
        device().zeroed::<Body>(1).unwrap(),
    );
    let elsewhere = Device::open().unwrap().upload(&[PAIR]).unwrap();
    let cases = [
        (kernel("pairs").arg(&pairs), "takes 2 arguments, but 1", "float gain"),
        (kernel("pairs").arg(&pairs).arg(1.0_f32).arg(1), "but 3", "`pairs`"),
        (
            kernel("pairs").arg(&twins).arg(1.0_f32),
            "argument 0 (`global Pair* pairs`)",
            "`Twin` was given",
        ),
        (kernel("pairs").arg(&pairs).arg(1), "argument 1 (`float gain`)", "`int` was given"),
        (kernel("pairs").arg(7_u64).arg(1.0_f32), "argument 0", "a value was given"),
        (kernel("pairs").arg(&pairs).arg(&pairs), "argument 1", "a buffer was given"),
        (kernel("pairs").arg(&elsewhere).arg(1.0_f32), "argument 0", "another `Device`"),
        (
            kernel("typedefs").arg(&pairs).arg(&bodies).arg(1.0_f32),
            "argument 1",
            "as its own `Own`",
        ),
        (
            kernel("typedefs").arg(&pairs).arg(&pairs).arg(1_u32),
            "real gain",
            "`uint` was given for `real`",
        ),
        (
            kernel("longer").arg(PAIR),
            "longer",
            "it has size 8 on the host, and size 12 in the kernel",
        ),
        (kernel("longer").arg(Sized(0, SizeT(0))), "longer", "forbids `size_t` (the member `_1`)"),
        (
            kernel("scratch")
                .arg(&device().zeroed::<i32>(1).unwrap())
                .arg(Local::<Pair>::new(usize::MAX)),
            "room",
            "local memory",
        ),
    ];
    for (kernel, place, cause) in cases {
        refused(launch(kernel), ErrorKind::Argument, &[place, cause]);
    }
    assert_eq!(pairs.to_vec().unwrap(), [PAIR]);
}

#[test]
fn an_atomic_parameter_takes_its_number() {
    let source = "#if __OPENCL_C_VERSION__ < 200
        typedef volatile int atomic_int;
        #define atomic_fetch_add_explicit(at, n, order, scope) atomic_add(at, n)
        #endif
        typedef struct { atomic_int key; float value; } Tally;
        typedef atomic_int Count;
        #define BUMP(at) atomic_fetch_add_explicit(at, 1, memory_order_relaxed, memory_scope_work_group)
        kernel void count(global atomic_int *a, global Count *b, global Tally *c) { BUMP(a); BUMP(b); BUMP(&c->key); }";
    #[derive(ClStruct)]
    struct Tally {
        key: i32,
        value: f32,
    }
    let program = device().program(source).build().unwrap();
    let counts = device().upload(&[5_i32]).unwrap();
    let floats = device().upload(&[5_f32]).unwrap();
    let tallies = device().upload(&[Tally { key: 1, value: 0.0 }]).unwrap();
    let count = || program.kernel("count").unwrap();
    launch(count().arg(&counts).arg(&counts).arg(&tallies)).unwrap();
    assert_eq!((counts.to_vec().unwrap()[0], tallies.to_vec().unwrap()[0].key), (7, 2));
    refused(
        launch(count().arg(&floats).arg(&counts).arg(&tallies)),
        ErrorKind::Argument,
        &["`float`"],
    );
    refused(
        launch(count().arg(&counts).arg(&floats).arg(&tallies)),
        ErrorKind::Argument,
        &["`float`"],
    );
}

#[test]
fn a_failed_build_has_the_log_with_the_users_line_numbers() {
    let source = "kernel void fine(global Body *b) {}\n\nkernel void broken(global Body *b) { b->nothing = 1; }";
    refused(
        device().program(source).declare::<Body>().build(),
        ErrorKind::Build,
        &["source:3:", "nothing"],
    );
    refused(device().program(source).build(), ErrorKind::Build, &["Body", ".declare::<T>()"]);
    refused(device().program(SOURCE).options("-\0").build(), ErrorKind::Build, &["options"]);
    refused(
        device().program("kernel void advance() {}").build().unwrap().kernel("advnace"),
        ErrorKind::Argument,
        &["did you mean `advance`"],
    );
}

#[test]
fn a_programs_options_must_agree_with_the_measurement() {
    #[derive(ClStruct)]
    struct Spread {
        first: u32,
        second: u32,
    }

    let (source, spread) =
        ("kernel void mark(global Spread *s) { s->second = 5; }", [Spread { first: 1, second: 0 }]);
    let harmless =
        device().program(source).declare::<Spread>().options("-DUNUSED=1").build().unwrap();
    launch(harmless.kernel("mark").unwrap().arg(&device().upload(&spread).unwrap())).unwrap();

    // The macro adds a member, under which the type cannot be measured.
    let renamed =
        device().program(source).declare::<Spread>().options("-Dfirst=gap,first").build().unwrap();
    let outcome = launch(renamed.kernel("mark").unwrap().arg(&device().upload(&spread).unwrap()));
    refused(outcome, ErrorKind::Build, &["argument 0", "the probe of the generated declaration"]);

    // Of the drivers here, only Mesa takes an option that packs.
    if is_mesa() {
        #[derive(ClStruct)]
        struct Gapped(u8, u32);

        let packing = device().with_build_options("-fpack-struct=1");
        let program = packing
            .program("kernel void mark(global Gapped *g) { g->_1 = 5; }")
            .declare::<Gapped>()
            .build()
            .unwrap();
        let mark = |buffer| launch(program.kernel("mark").unwrap().arg(buffer));
        let (natural, packed) =
            (device().upload(&[Gapped(1, 0)]).unwrap(), packing.upload(&[Gapped(1, 0)]).unwrap());
        refused(mark(&natural), ErrorKind::Argument, &["build options", "`Gapped`"]);
        mark(&packed).unwrap();
        assert_eq!((packed.layout().size(), packed.to_vec().unwrap()[0].1), (5, 5));
    }
}
