//! Kernels with random parameters echo each right argument, and each wrong one is refused by name.

use cl_layout::cuda::cudarc::driver::CudaSlice;
use cl_layout::cuda::{Buffer, Cuda, Kernel};
use cl_layout::{ClStruct, ErrorKind, Float4};
use cl_layout_tests::refused;

use crate::{ONE_THREAD, Padded, context};

const SIGNATURES: usize = 500;
const PER_PROGRAM: usize = 50;

/// The kernels declare this one themselves.
#[derive(ClStruct, Clone, Copy)]
#[repr(C)]
struct Span {
    start: u16,
    scale: f64,
}

// SAFETY: it is `repr(C)`, and the kernels read none of its padding.
unsafe impl cl_layout::cuda::cudarc::driver::DeviceRepr for Span {}

const SPAN: &str = "struct Span { unsigned short start; double scale; };\n";

struct Memory {
    floats: Buffer<f32>,
    records: Buffer<Padded>,
    integers: CudaSlice<i32>,
    spans: CudaSlice<Span>,
}

/// A type that a parameter can have. No two take the same argument.
struct Kind {
    declaration: &'static str,
    /// How a kernel reads the parameter `@`.
    reading: &'static str,
    /// Passes `number`, or memory that holds 7.
    pass: for<'a> fn(Kernel<'a>, &'a Memory, u8) -> Kernel<'a>,
}

macro_rules! number {
    ($declaration:literal, $rust:ty) => {
        Kind { declaration: $declaration, reading: "@", pass: |to, _, n| to.arg(n as $rust) }
    };
}

const KINDS: [Kind; 16] = [
    number!("signed char", i8),
    number!("unsigned char", u8),
    number!("short", i16),
    number!("int", i32),
    number!("unsigned", u32),
    number!("long long", i64),
    number!("size_t", usize),
    number!("float", f32),
    number!("const double", f64),
    Kind {
        declaration: "float4",
        reading: "@.w",
        pass: |to, _, n| to.arg(Float4::from([0.0, 0.0, 0.0, f32::from(n)])),
    },
    Kind {
        declaration: "Padded",
        reading: "@.id + @.is_odd",
        pass: |to, _, n| to.arg(&Padded { is_odd: true, at: [9.0; 4], id: u32::from(n) - 1 }),
    },
    Kind {
        declaration: "Span",
        reading: "@.start * @.scale",
        pass: |to, _, n| to.arg(Span { start: 2, scale: f64::from(n) / 2.0 }),
    },
    Kind { declaration: "float *", reading: "@[1]", pass: |to, it, _| to.arg(&it.floats) },
    Kind {
        declaration: "const Padded *",
        reading: "@[7].id",
        pass: |to, it, _| to.arg(&it.records),
    },
    Kind {
        declaration: "int *__restrict__",
        reading: "@[1]",
        pass: |to, it, _| to.arg(&it.integers),
    },
    Kind { declaration: "Span *", reading: "@[1].scale", pass: |to, it, _| to.arg(&it.spans) },
];

fn source(name: &str, kinds: &[usize]) -> String {
    let (mut parameters, mut body) = (String::new(), String::new());
    for (index, kind) in kinds.iter().map(|kind| &KINDS[*kind]).enumerate() {
        parameters += &format!("{} p{index}, ", kind.declaration);
        body += &format!("out[{index}] = {};\n", kind.reading.replace('@', &format!("p{index}")));
    }
    format!("__global__ void {name}({parameters}double *out) {{\n{body}}}\n")
}

#[test]
fn right_arguments_are_echoed_and_wrong_ones_are_refused_by_name() {
    let stream = context().new_stream().unwrap();
    let cuda = Cuda::new(&stream).unwrap();
    let memory = Memory {
        floats: cuda.upload(&[0.0, 7.0]).unwrap(),
        records: cuda.upload(&Padded::many(8)).unwrap(),
        integers: stream.clone_htod(&[0, 7]).unwrap(),
        spans: stream.clone_htod(&[Span { start: 0, scale: 7.0 }; 2]).unwrap(),
    };

    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..SIGNATURES / PER_PROGRAM {
        let mut random = || Vec::from_iter((0..rng.usize(1..12)).map(|_| rng.usize(..KINDS.len())));
        let signatures = Vec::from_iter((0..PER_PROGRAM).map(|it| (format!("k{it}"), random())));
        let kernels: String = signatures.iter().map(|(name, kinds)| source(name, kinds)).collect();
        let program = cuda.program(SPAN.to_owned() + &kernels).declare::<Padded>().build().unwrap();

        for (name, kinds) in &signatures {
            let numbers = Vec::from_iter(kinds.iter().map(|_| rng.u8(1..100)));
            let out = cuda.zeroed::<f64>(kinds.len()).unwrap();
            let with = |kinds: &[usize]| {
                let pass = |to, (kind, n): (&usize, &u8)| (KINDS[*kind].pass)(to, &memory, *n);
                kinds.iter().zip(&numbers).fold(program.kernel(name).unwrap(), pass).arg(&out)
            };

            // SAFETY: each buffer has the element that is read, and `out` one for each parameter.
            unsafe { with(kinds).launch(ONE_THREAD) }.unwrap();
            let sent = kinds.iter().zip(&numbers).map(|(kind, number)| {
                if KINDS[*kind].declaration.contains('*') { 7.0 } else { f64::from(*number) }
            });
            assert_eq!(out.to_vec().unwrap(), Vec::from_iter(sent), "{}", source(name, kinds));

            for index in 0..kinds.len() {
                let mut wrong = kinds.clone();
                wrong[index] = (kinds[index] + rng.usize(1..KINDS.len())) % KINDS.len();
                let place = format!("p{index}`) of the kernel `{name}`");
                refused(with(&wrong).check(), ErrorKind::Argument, &[&place]);
            }
        }
    }
    println!("{SIGNATURES} signatures were launched on {}", context().name().unwrap());
}
