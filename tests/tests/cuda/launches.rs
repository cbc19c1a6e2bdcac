//! Programs and checked launches from Rust.

use cl_layout::cuda::cudarc::driver::LaunchConfig;
use cl_layout::cuda::cudarc::nvrtc::compile_ptx;
use cl_layout::cuda::{Cuda, Program, Unchecked};
use cl_layout::{ClStruct, ErrorKind, Header};
use cl_layout_tests::refused;

use crate::{ONE_THREAD, Padded, context};

const SCALE: &str = "__global__ void scale(float *xs, float by, size_t at) { xs[at] *= by; }";

fn cuda() -> Cuda {
    Cuda::new(&context().new_stream().unwrap()).unwrap()
}

fn built(cuda: &Cuda, source: &str) -> Program {
    cuda.program(source).build().unwrap()
}

#[test]
fn arguments_come_in_order_or_by_name_and_none_may_be_missing() {
    let cuda = cuda();
    let (program, xs) = (built(&cuda, SCALE), cuda.upload(&[1.0_f32, 2.0]).unwrap());
    let scale = || program.kernel("scale").unwrap();

    let kernel = scale().named("by", 3.0_f32).arg(&xs).arg(1_usize);
    for _ in 0..2 {
        // SAFETY: the index is within the buffer.
        unsafe { kernel.launch(ONE_THREAD) }.unwrap();
    }
    assert_eq!(xs.to_vec().unwrap(), [1.0, 18.0]);

    for (kernel, words) in [
        (scale().arg(&xs).arg(0.5).arg(0_usize), "`double` was given for `float`"),
        (scale().arg(&xs).arg(0.5_f32), "none is for `unsigned long at`"),
        (scale().arg(&xs).arg(0.5_f32).arg(0_usize).arg(1), "takes 3 arguments, but has got 4"),
        (scale().arg(0.5_f32).arg(&xs).arg(0_usize).unchecked(), "a value was given"),
        (scale().named("bye", 1.0_f32), "no parameter `bye`"),
    ] {
        // SAFETY: each is refused.
        refused(unsafe { kernel.launch(ONE_THREAD) }, ErrorKind::Argument, &[words]);
    }
    refused(program.kernel("scael"), ErrorKind::Name, &["scale"]);
}

#[test]
fn what_is_unproven_runs_only_unchecked() {
    #[derive(ClStruct)]
    struct Size {
        width: u32,
        height: u32,
    }
    let cuda = cuda();
    let source = "struct Size { unsigned h, w; };
        __global__ void k(void *out, Size size) { if (out) *(unsigned *)out = size.w; }";
    let (program, out) = (built(&cuda, source), cuda.zeroed::<u32>(1).unwrap());
    let (k, size) = (|| program.kernel("k").unwrap(), Size { width: 1, height: 2 });

    refused(k().arg(&out).arg(&size).check(), ErrorKind::Argument, &["void*", "Unchecked"]);
    refused(k().arg(Unchecked(&out)).arg(&size).check(), ErrorKind::Argument, &["width", "`h`"]);
    refused(k().arg(Unchecked(&out)).arg(1_u32).unchecked().check(), ErrorKind::Argument, &[]);
    k().arg(None::<&cl_layout::cuda::Buffer<u32>>).arg(&size).unchecked().check().unwrap();

    // SAFETY: it writes one number.
    unsafe { k().arg(Unchecked(&out)).arg(&size).unchecked().launch(ONE_THREAD) }.unwrap();
    assert_eq!(out.to_vec().unwrap(), [2]);
}

#[test]
fn cudarcs_memory_is_compared_by_the_bytes_that_rust_gives_it() {
    #[derive(ClStruct, Clone, Copy)]
    #[repr(C)]
    enum Side {
        Left = !0,
        Right,
    }
    #[derive(ClStruct)]
    #[repr(C)]
    struct Body {
        side: Side,
        #[cl(vector)]
        at: [f32; 4],
    }
    // SAFETY: it is `repr(C)`.
    unsafe impl cl_layout::cuda::cudarc::driver::DeviceRepr for Body {}

    let stream = context().new_stream().unwrap();
    let cuda = Cuda::new(&stream).unwrap();
    let bodies = [Side::Left, Side::Right].map(|side| Body { side, at: [0.0; 4] });
    let (raw, converted) = (stream.clone_htod(&bodies).unwrap(), cuda.upload(&bodies).unwrap());

    let with = |sides: &str, at: &str| {
        let body = format!("struct Body {{ Side side; {at}; }};");
        built(&cuda, &format!("enum Side {{ {sides} }}; {body} __global__ void k(Body *b) {{}}"))
    };
    let (plain, aligned) =
        (with("Left = -1, Right", "float at[4]"), with("Left = -1, Right", "float4 at"));
    plain.kernel("k").unwrap().arg(&raw.slice(1..)).check().unwrap();
    aligned.kernel("k").unwrap().arg(&converted).check().unwrap();
    refused(plain.kernel("k").unwrap().arg(&converted).check(), ErrorKind::Argument, &["Body.at"]);
    refused(aligned.kernel("k").unwrap().arg(&raw).check(), ErrorKind::Argument, &["Body.at"]);

    let swapped = with("Right = -1, Left", "float at[4]");
    refused(swapped.kernel("k").unwrap().arg(&raw).check(), ErrorKind::Argument, &["Left"]);
}

#[test]
fn a_launch_is_in_order_with_the_stream_of_its_memory() {
    let (cuda, other) = (cuda(), context().new_stream().unwrap());
    let program = built(&cuda, SCALE);

    let xs = other.clone_htod(&[2.0_f32]).unwrap();
    let kernel = program.kernel("scale").unwrap().arg(&xs).arg(4.0_f32).arg(0_usize);
    // SAFETY: the index is within the slice.
    unsafe { kernel.launch(ONE_THREAD) }.unwrap();
    assert_eq!(other.clone_dtoh(&xs).unwrap(), [8.0]);
}

#[test]
fn a_type_is_that_of_the_kernels_own_namespace() {
    #[derive(ClStruct)]
    struct B {
        a: f32,
        n: i32,
    }
    let source = "struct B { float a; int n; }; __global__ void k(B b) {}
        namespace sim { struct B { int n; float a; }; __global__ void k(B b) {} }";
    let program = built(&cuda(), source);
    let check = |name| program.kernel(name).unwrap().arg(B { a: 0.0, n: 0 }).check();

    check("k").unwrap();
    refused(check("sim::k"), ErrorKind::Argument, &["sim::B"]);
}

#[test]
fn prebuilt_ptx_must_be_that_of_its_source() {
    let cuda = cuda();
    let with = |source: &str, other: &str| {
        cuda.program(source).prebuilt(compile_ptx(other).unwrap().to_src()).build()
    };

    let program = with(SCALE, &SCALE.replace("*=", "+=")).unwrap();
    let xs = cuda.upload(&[1.0_f32]).unwrap();
    let kernel = program.kernel("scale").unwrap().arg(&xs).arg(3.0_f32).arg(0_usize);
    // SAFETY: the index is within the buffer.
    unsafe { kernel.launch(ONE_THREAD) }.unwrap();
    assert_eq!(xs.to_vec().unwrap(), [4.0]);

    refused(with(SCALE, &SCALE.replace("float *", "int *")), ErrorKind::Build, &["other types"]);
    let plain = format!("extern \"C\" {SCALE}");
    for (old, new, words) in [
        ("size_t", "int", "4 bytes, and not 8"),
        ("float by", "int by", "a float in one"),
        ("at)", "at, int more)", "4 parameters"),
    ] {
        refused(with(&plain, &plain.replace(old, new)), ErrorKind::Build, &["`scale`", words]);
    }
    refused(cuda.program(SCALE).prebuilt("scale.ptx").build(), ErrorKind::Argument, &["no PTX"]);
}

#[test]
fn prebuilt_code_needs_the_versions_that_its_source_depends_on() {
    let cuda = cuda();
    let source = |condition: &str| {
        format!(
            "#if {condition}\n#define T int\n#else\n#define T float\n#endif\nextern \"C\" __global__ void k(T *p) {{}}"
        )
    };
    let ptx =
        compile_ptx(source("1")).unwrap().to_src().replacen("release ", "release 12.7, not ", 1);
    let takes_ints = |builder: cl_layout::cuda::ProgramBuilder| {
        let program = builder.prebuilt(ptx.clone()).build().unwrap();
        program.kernel("k").unwrap().arg(&cuda.zeroed::<i32>(1).unwrap()).check().is_ok()
    };

    assert!(takes_ints(cuda.program(source("__CUDACC_VER_MINOR__ == 7"))));
    assert!(takes_ints(cuda.program(source("defined INT_MAX"))));
    assert!(takes_ints(cuda.program(source("defined(__GNUC__) /* __GNUC__ */"))));
    let by_gcc = || cuda.program(source("__GNUC__ < 12"));
    refused(by_gcc().prebuilt(ptx.clone()).build(), ErrorKind::Build, &["`__GNUC__`"]);
    assert!(takes_ints(by_gcc().options("-D__GNUC__=11")));
}

#[test]
fn prebuilt_code_is_measured_with_nvccs_macros() {
    let source = "#if __GNUC__ >= 5\ntypedef int T;\n#else\ntypedef float T;\n#endif
        extern \"C\" __global__ void k(T *p) { *p = 1; }";
    let (cuda, ptx) = (cuda(), compile_ptx(source.replace("float", "int")).unwrap().to_src());
    let program = cuda.program(source).prebuilt(ptx).build().unwrap();

    program.kernel("k").unwrap().arg(&cuda.zeroed::<i32>(1).unwrap()).check().unwrap();
    assert!(program.kernel("k").unwrap().arg(&cuda.zeroed::<f32>(1).unwrap()).check().is_err());
}

#[test]
fn instances_with_like_symbols_stay_apart() {
    let source = "template <class T> __global__ void set_y(T *out) { *out = 1; }
        template <class T> __global__ void set_m(T *out) { *out = 2; }";
    let cuda = cuda();
    let (program, out) = (built(&cuda, source), cuda.zeroed::<i32>(1).unwrap());

    for (name, number) in [("set_y<int>", 1), ("set_m<int>", 2)] {
        // SAFETY: it writes one number.
        unsafe { program.kernel(name).unwrap().arg(&out).launch(ONE_THREAD) }.unwrap();
        assert_eq!(out.to_vec().unwrap(), [number]);
    }
}

#[test]
fn instances_share_the_programs_variables() {
    let cuda = cuda();
    let source = "namespace app { __constant__ Padded table[2]; }
        template <class T> __global__ void pick(T *out) { *out = app::table[1].id; }";
    let builder = || cuda.program_from(&Header::new("pick.cu", source)).declare::<Padded>();

    let program = builder().instance("pick<int>").build().unwrap();
    let late = program.kernel("pick<float>").unwrap();
    program.write_global("app::table", &Padded::many(2)).unwrap();
    assert_eq!(program.read_global::<Padded>("app::table").unwrap(), Padded::many(2));
    refused(program.write_global("app::table", &[0_u32; 24]), ErrorKind::Argument, &["app::table"]);

    let (float, integer) = (cuda.zeroed::<f32>(1).unwrap(), cuda.zeroed::<i32>(1).unwrap());
    for kernel in [late.arg(&float), program.kernel("pick<int>").unwrap().arg(&integer)] {
        // SAFETY: it writes one number.
        unsafe { kernel.launch(ONE_THREAD) }.unwrap();
    }
    assert_eq!((float.to_vec().unwrap(), integer.to_vec().unwrap()), (vec![1.0], vec![1]));
    refused(program.kernel("pick<double>"), ErrorKind::Build, &["app::table", "instance"]);
}

#[test]
fn a_kernel_gets_the_shared_memory_that_it_asks_for() {
    let cuda = cuda();
    let source = "__global__ void k(int *out) {
        extern __shared__ int room[]; ((volatile int *)room)[20000] = 5; *out = ((volatile int *)room)[20000]; }";
    let (program, out) = (built(&cuda, source), cuda.zeroed::<i32>(1).unwrap());
    let kernel = program.kernel("k").unwrap().arg(&out);
    // SAFETY: it has the room that it uses, or is refused.
    let launch = |shared_mem_bytes| unsafe {
        kernel.launch(LaunchConfig { shared_mem_bytes, ..ONE_THREAD })
    };

    launch(90_000).unwrap();
    assert_eq!(out.to_vec().unwrap(), [5]);
    refused(launch(9 << 20), ErrorKind::Driver, &["shared memory"]);
}
