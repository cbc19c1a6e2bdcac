//! Derived types in buffers and values, with cudarc's launches.

use cl_layout::cuda::cudarc::driver::{LaunchConfig, PushKernelArg};
use cl_layout::cuda::{self, Cuda};
use cl_layout::internal::Strategy;
use cl_layout::{ClStruct, ErrorKind, TransferOptions};
use cl_layout_tests::refused;
use cl_layout_tests::shapes::{Shape, Thing};
use cl_layout_tests::zoo::{Body, Labelled, Mode};

use crate::{ONE_THREAD, Padded, context, module};

const KERNELS: &str = r#"
__device__ bool is_number(const Body &b, int n) {
    return b.tag == (unsigned char)n && b.pos.x == n && b.pos.y == 0.5f && b.pos.z == -n && b.is_on == (n % 3 == 1)
        && b.grid[1][1] == (unsigned short)n && b.grid[2][0] == 5 && b.parts[0]._1 == -8
        && b.parts[1]._1 == (long long)n << 33 && b.corners[1].z == -n
        && b.mode == (n % 3 == 0 ? Mode_Off : n % 3 == 1 ? Mode_Slow : Mode_Fast);
}
extern "C" __global__ void advance(Body *bodies, int count) {
    int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n < count) bodies[n].corners[0].y = is_number(bodies[n], n) ? 77 : -1;
}
__constant__ Body fixed[2];
extern "C" __global__ void compare(char before, Body body, int *out) {
    out[0] = before == 3 && is_number(body, 5);
    out[1] = is_number(fixed[1], 1);
}
extern "C" __global__ void spoil(Body *bodies) { bodies[2].mode = (Mode)5; }
extern "C" __global__ void shift(Padded *all, int count) {
    int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n < count && all[n].id == n && all[n].is_odd == n % 2) all[n].at.w = all[n].at.y + 1;
}
extern "C" __global__ void spoil_padded(Padded *all) { *(char *)&all[2].is_odd = 2; }
extern "C" __global__ void reshape(Shape *shapes, int tag) {
    if (shapes[0].Slab.size.z == 3 && shapes[0].Slab.skin.value == 7) shapes[0].tag = Shape_Ball;
    shapes[1].tag = (decltype(shapes[1].tag))tag;
}
extern "C" __global__ void change(Thing *things) {
    Thing &t = things[1];
    if (t.shapes[0].tag == Shape_Ball && t.shapes[1].Slab.size.z == 2 && t.choice.Right._0 == -1 && t.isLit) {
        t.itemCount = 99;
        t.shapes[1].tag = Shape_Ball;
        t.shapes[1].Ball._0 = 4;
    }
}
"#;

fn source() -> String {
    let types =
        [cuda::declaration::<Body>, cuda::declaration::<Thing>, cuda::declaration::<Padded>];
    types.map(|text| text().unwrap()).concat() + KERNELS
}

#[test]
fn kernels_see_each_record_at_every_size_of_batch() {
    let stream = context().new_stream().unwrap();
    let advance = module(&source()).load_function("advance").unwrap();
    let cuda = Cuda::new(&stream).unwrap();
    let small = cuda.with_transfer_options(TransferOptions::default().max_staging_bytes(4096));
    for (cuda, count) in [(&cuda, 0), (&cuda, 1), (&cuda, 70_000), (&small, 1), (&small, 1000)] {
        let mut bodies = Body::many(count);
        let mut buffer = cuda.upload(&bodies).unwrap();
        let config = LaunchConfig::for_num_elems(count.max(1) as u32);
        // SAFETY: the kernel stays below the count.
        unsafe {
            stream.launch_builder(&advance).arg(&mut buffer).arg(&(count as i32)).launch(config)
        }
        .unwrap();
        bodies.iter_mut().for_each(|body| body.corners[0][1] = 77);
        assert!(buffer.to_vec().unwrap() == bodies, "{count}");
    }
}

#[test]
fn the_gpu_converts_padded_records() {
    let (stream, module) = (context().new_stream().unwrap(), module(&source()));
    let [shift, spoil] = ["shift", "spoil_padded"].map(|name| module.load_function(name).unwrap());
    let cuda = Cuda::new(&stream).unwrap();
    let always = TransferOptions::default().strategy(Strategy::StagedWithKernel);
    let small = cuda.with_transfer_options(always.max_staging_bytes(4096));
    let on_host = cuda.with_transfer_options(always.strategy(Strategy::Staged));
    for (cuda, count) in [(&small, 3), (&small, 1000), (&cuda, 50_000)] {
        let mut records = Padded::many(count);
        let mut buffer = cuda.upload(&records).unwrap();
        buffer.write_at(1, &records[1..]).unwrap();
        let bytes = [&buffer, &on_host.upload(&records).unwrap()]
            .map(|buffer| stream.clone_dtoh(&buffer.bytes()).unwrap());
        assert!(bytes[0] == bytes[1], "{count}");

        let config = LaunchConfig::for_num_elems(count);
        // SAFETY: the kernel stays below the count.
        unsafe { stream.launch_builder(&shift).arg(&mut buffer).arg(&count).launch(config) }
            .unwrap();
        records.iter_mut().for_each(|record| record.at[3] = record.at[1] + 1.0);
        assert!(buffer.to_vec().unwrap() == records, "{count}");

        // SAFETY: there is a third record.
        unsafe { stream.launch_builder(&spoil).arg(&mut buffer).launch(ONE_THREAD) }.unwrap();
        let outcome = buffer.read_at(1, &mut records[1..]);
        refused(outcome, ErrorKind::InvalidValue, &["record 2, field `is_odd`"]);
    }
}

/// `Shape`'s variants share one plan, where `Thing`'s cannot.
#[test]
fn a_variant_leaves_nothing_behind() {
    let stream = context().new_stream().unwrap();
    let slab = Shape::Slab { size: [1.0, 2.0, 3.0], skin: Some(7), is_hollow: true };
    let mut buffer = Cuda::new(&stream).unwrap().upload(&[slab, slab]).unwrap();
    buffer.write_at(1, &[Shape::Empty]).unwrap();
    let bytes = stream.clone_dtoh(&buffer.bytes()).unwrap();
    assert!(bytes[bytes.len() / 2..].iter().all(|byte| *byte == 0));

    let reshape = module(&source()).load_function("reshape").unwrap();
    let mut with_tag = |tag: i32| {
        // SAFETY: there are two shapes.
        unsafe { stream.launch_builder(&reshape).arg(&mut buffer).arg(&tag).launch(ONE_THREAD) }
            .unwrap();
        buffer.to_vec()
    };
    assert_eq!(with_tag(1).unwrap(), [Shape::Ball(1.0), Shape::Ball(0.0)]);
    refused(with_tag(9), ErrorKind::InvalidValue, &["record 1, field `tag`"]);
}

#[test]
fn transfers_follow_a_kernel_on_another_stream() {
    let [own, other] = [(); 2].map(|()| context().new_stream().unwrap());
    let advance = module(&source()).load_function("advance").unwrap();
    let mut buffer = Cuda::new(&own).unwrap().upload(&Body::many(1)).unwrap();
    // SAFETY: there is one body.
    unsafe { other.launch_builder(&advance).arg(&mut buffer).arg(&1).launch(ONE_THREAD) }.unwrap();
    assert_eq!(buffer.to_vec().unwrap()[0].corners[0][1], 77);
}

#[test]
fn values_and_constant_memory_are_converted() {
    let stream = context().new_stream().unwrap();
    let (cuda, module) = (Cuda::new(&stream).unwrap(), module(&source()));
    let mut fixed = module.get_global("fixed", &stream).unwrap();
    refused(cuda.write_to(&mut fixed, &Body::many(3)), ErrorKind::Shape, &["not 3 of `Body`"]);
    cuda.write_to(&mut fixed, &Body::many(2)).unwrap();
    let (body, mut out) = (cuda.value(&Body::new(5)).unwrap(), cuda.zeroed::<i32>(2).unwrap());
    let compare = module.load_function("compare").unwrap();
    // SAFETY: `out` has two numbers.
    unsafe {
        stream.launch_builder(&compare).arg(&3_i8).arg(&body).arg(&mut out).launch(ONE_THREAD)
    }
    .unwrap();
    assert_eq!(out.to_vec().unwrap(), [1, 1]);
    assert_eq!(cuda.read_from::<Body>(&fixed).unwrap(), Body::many(2));
    refused(cuda.value(&[0_u8; 40_000]), ErrorKind::Unsupported, &["in a buffer"]);
}

#[test]
fn enums_with_data_and_users_conversions_cross() {
    let stream = context().default_stream();
    let mut things = Thing::many(3);
    let mut buffer = Cuda::new(&stream).unwrap().upload(&things).unwrap();
    let change = module(&source()).load_function("change").unwrap();
    // SAFETY: there is a second thing.
    unsafe { stream.launch_builder(&change).arg(&mut buffer).launch(ONE_THREAD) }.unwrap();
    things[1].item_count = 99;
    things[1].shapes[1] = Shape::Ball(4.0);
    assert_eq!(buffer.to_vec().unwrap(), things);
}

#[test]
fn an_invalid_value_that_comes_back_is_named() {
    let stream = context().new_stream().unwrap();
    let mut buffer = Cuda::new(&stream).unwrap().upload(&Body::many(4)).unwrap();
    let spoil = module(&source()).load_function("spoil").unwrap();
    // SAFETY: there is a third body.
    unsafe { stream.launch_builder(&spoil).arg(&mut buffer).launch(ONE_THREAD) }.unwrap();
    refused(buffer.to_vec(), ErrorKind::InvalidValue, &["record 2, field `mode`"]);
    refused(buffer.read_at(1, &mut Body::many(2)), ErrorKind::InvalidValue, &["record 2"]);
    buffer.write_at(2, &[Body::new(3)]).unwrap();
    assert_eq!(buffer.to_vec().unwrap()[2].mode, Mode::Off);
}

#[test]
fn ranges_and_sizes_are_checked_and_skipped_fields_stay() {
    let cuda = Cuda::new(&context().default_stream()).unwrap();
    let labelled = |id, label: &str| Labelled { id, label: label.to_owned(), is_seen: true };
    let mut buffer = cuda.upload(&[labelled(1, "sent")]).unwrap();
    let mut back = [labelled(0, "kept")];
    buffer.read(&mut back).unwrap();
    assert_eq!(back, [labelled(1, "kept")]);
    refused(buffer.write(&[]), ErrorKind::Shape, &["holds 1 records"]);
    refused(buffer.write_at(usize::MAX, &back), ErrorKind::Shape, &["does not fit"]);
    refused(cuda.zeroed::<Body>(usize::MAX), ErrorKind::Shape, &["no memory"]);

    #[derive(ClStruct)]
    struct Gap(u8, u32);
    let bytes = context().default_stream().clone_dtoh(&cuda.upload(&[Gap(1, 2)]).unwrap().bytes());
    assert_eq!(bytes.unwrap(), [1, 0, 0, 0, 2, 0, 0, 0]);
}

#[test]
fn a_packed_host_type_must_say_what_the_kernel_has() {
    #[derive(ClStruct)]
    #[repr(C, packed)]
    struct Unsaid(u8, u32);
    #[derive(ClStruct)]
    #[repr(C, packed)]
    #[cl(convert)]
    struct Entry(u8, u32);

    let stream = context().new_stream().unwrap();
    let cuda = Cuda::new(&stream).unwrap();
    let words = ["`_1` is at byte 1", "#[cl(convert)]"];
    refused(cuda.upload(&[Unsaid(1, 2)]), ErrorKind::Conversion, &words);
    refused(cuda.value(&Some(Unsaid(1, 2))), ErrorKind::Conversion, &words);

    let kernel = r#"extern "C" __global__ void add(Entry *all) { all[1]._1 += all[1]._0; }"#;
    let source = cuda::declaration::<Entry>().unwrap() + kernel;
    let add = module(&source).load_function("add").unwrap();
    let mut entries = cuda.upload(&[Entry(1, 2), Entry(3, 40)]).unwrap();
    // SAFETY: there are two entries.
    unsafe { stream.launch_builder(&add).arg(&mut entries).launch(ONE_THREAD) }.unwrap();
    assert_eq!({ entries.to_vec().unwrap()[1].1 }, 43);
}
