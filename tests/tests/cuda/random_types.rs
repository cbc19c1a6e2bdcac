//! Random types of every kind go up, are read and changed by name in a kernel, and come back.

use std::sync::atomic::{AtomicUsize, Ordering};

use cl_layout::cuda::cudarc::driver::PushKernelArg;
use cl_layout::cuda::{Cuda, GpuUse};
use cl_layout::emit::{self, Padding};
use cl_layout::internal::{Executor, Strategy, convert_bytes};
use cl_layout::layout::Rules;
use cl_layout::types::Scalar;
use cl_layout::{Layout, Target, TransferOptions, Type};
use cl_layout_tests::described;
use cl_layout_tests::random::{Generator, Leaf, records};

use crate::{ONE_THREAD, context, for_each_seed, module, nvrtc, type_count};

const TYPES_PER_PROGRAM: usize = 10;

/// A vector is an array where CUDA has none, or where it is misaligned.
const HELPERS: &str = r"
#include <cuda_fp16.h>
typedef unsigned long long Bits;
template <class T> constexpr bool is_array = false;
template <class T, size_t N> constexpr bool is_array<T[N]> = true;
template <class T> constexpr bool is_array<T &> = is_array<T>;
template <class T> class cl_layout_loose;
template <class T> __device__ T copy(T);
template <class T> __device__ T copy(cl_layout_loose<T>);
#define EITHER(place, in_array, in_vector) \
    [&](auto &r) { if constexpr (is_array<decltype(place)>) { in_array } else { in_vector } }(r);
";

/// A statement that puts the bits of `place` in `out[index]`.
fn read(place: &str, scalar: Scalar, index: usize) -> String {
    match scalar {
        Scalar::Half => format!("out[{index}] = __half_as_ushort({place});"),
        Scalar::Float => format!("out[{index}] = __float_as_uint({place});"),
        Scalar::Double => format!("out[{index}] = __double_as_longlong({place});"),
        _ => format!("out[{index}] = (Bits){place} & {}ull;", u64::MAX >> (64 - 8 * scalar.size())),
    }
}

/// One that sets them from `in[index]`.
fn write(place: &str, scalar: Scalar, index: usize) -> String {
    match scalar {
        Scalar::Half => format!("{place} = __ushort_as_half(in[{index}]);"),
        Scalar::Float => format!("{place} = __uint_as_float(in[{index}]);"),
        Scalar::Double => format!("{place} = __longlong_as_double(in[{index}]);"),
        _ => format!("{place} = (decltype(copy({place})))in[{index}];"),
    }
}

/// `access` for each lane of `r` that is in use in `record`.
fn statements(layout: &Layout, record: &[u8], access: fn(&str, Scalar, usize) -> String) -> String {
    let statement = |(index, leaf): (usize, &Leaf)| {
        let at = |place: &str| access(place, leaf.number.scalar(), index);
        let member = format!("r{}", leaf.path);
        let element = format!("{member}[{}]", leaf.lane);
        match leaf.number.lanes() {
            1 => at(&member),
            2..=4 => {
                let lane = format!("{member}.{}", ["x", "y", "z", "w"][leaf.lane]);
                format!("EITHER({member}, {}, {})", at(&element), at(&lane))
            }
            _ => at(&element),
        }
    };
    Vec::from_iter(Leaf::in_use(layout, record).iter().enumerate().map(statement)).join("\n")
}

fn lanes(layout: &Layout, record: &[u8]) -> Vec<u64> {
    Leaf::in_use(layout, record).iter().map(|leaf| leaf.get(record)).collect()
}

struct Case {
    ty: Type,
    layout: Layout,
    /// Two records. The kernel reads the second, and gives the first the values of `wanted`.
    sent: Vec<u8>,
    wanted: Vec<u8>,
}

impl Case {
    fn new(generator: &mut Generator) -> Self {
        let ty = described(&generator.record().to_string());
        let layout = Layout::predicted(&ty).unwrap();
        // A union's members cannot move, as an array of OpenCL's vectors of three would have to.
        let on_gpu = Rules::new(Target::Cuda).layout(&ty).unwrap();
        if let Err(error) = convert_bytes((&layout, &[]), (&on_gpu, &mut []), Executor::best()) {
            assert!(error.message().contains("of the union"), "{error}");
            return Self::new(generator);
        }
        let [sent, wanted] = [2, 1].map(|count| records(&layout, count, &mut generator.rng));
        Self { ty, layout, sent, wanted }
    }

    fn second(&self) -> &[u8] {
        &self.sent[self.layout.size()..]
    }

    fn kernel(&self) -> String {
        let reads = statements(&self.layout, self.second(), read);
        let writes = statements(&self.layout, &self.wanted, write);
        let ty = &self.ty;
        format!(
            "extern \"C\" __global__ void change_{ty}({ty} *records, Bits *out, const Bits *in) {{\n\
             {{ auto &r = records[1];\n{reads} }}\n{{ auto &r = records[0];\n{writes} }}\n}}\n"
        )
    }
}

#[test]
fn kernels_read_and_change_every_member_by_name() {
    let done = AtomicUsize::new(0);
    for_each_seed(TYPES_PER_PROGRAM, |seed| {
        let mut generator = Generator::new(seed, true).with_variants();
        let cases = Vec::from_iter((0..TYPES_PER_PROGRAM).map(|_| Case::new(&mut generator)));
        let types = Vec::from_iter(cases.iter().map(|case| case.ty.clone()));
        let kernels: String = cases.iter().map(Case::kernel).collect();
        let module = module(&(emit::cuda(&types, Padding::Minimal).unwrap() + HELPERS + &kernels));
        let stream = context().new_stream().unwrap();
        let strategy = [Strategy::Staged, Strategy::StagedWithKernel][seed as usize % 2];
        let options = TransferOptions::default().strategy(strategy);
        let cuda = Cuda::new(&stream).unwrap().with_transfer_options(options);
        for case @ Case { ty, layout, sent, wanted } in &cases {
            let about = format!("seed {seed}, {ty}");
            let size = Rules::new(Target::Cuda).layout(ty).unwrap().size();
            let mut memory = stream.alloc_zeros::<u8>(2 * size).unwrap();
            cuda.write_records(&mut memory, ty, sent).expect(&about);
            let expected = lanes(layout, case.second());
            let mut out = stream.alloc_zeros::<u64>(expected.len()).unwrap();
            let new = stream.clone_htod(&lanes(layout, wanted)).unwrap();
            let kernel = module.load_function(&format!("change_{ty}")).unwrap();
            let mut launch = stream.launch_builder(&kernel);
            // SAFETY: there are two records, and a number for each lane.
            unsafe { launch.arg(&mut memory).arg(&mut out).arg(&new).launch(ONE_THREAD) }.unwrap();

            let mut back = vec![0xee; sent.len()];
            cuda.read_records(&memory, ty, &mut back).expect(&about);
            assert_eq!(stream.clone_dtoh(&out).unwrap(), expected, "{about}");
            let (first, second) = back.split_at(layout.size());
            assert_eq!(lanes(layout, first), lanes(layout, wanted), "{about}");
            assert_eq!(second, case.second(), "{about}");
            done.fetch_add(1, Ordering::Relaxed);
        }
    });
    assert!(done.load(Ordering::Relaxed) >= type_count());
    println!("{done:?} types were read and changed on {}", context().name().unwrap());
}

#[test]
fn the_data_check_passes() {
    for_each_seed(100, |seed| {
        let mut generator = Generator::new(seed, true).with_variants();
        let types = Vec::from_iter((0..10).map(|_| described(&generator.record().to_string())));
        let report =
            nvrtc().with_gpu(GpuUse::Required).verify_types(&types, Padding::Minimal).unwrap();
        assert!(report.is_ok() && report.all_warnings().count() == 0, "seed {seed}: {report}");
        let spaces = report.types.iter().flat_map(|ty| &ty.spaces);
        assert!(spaces.filter(|space| space.not_tried.is_none()).count() >= 4, "{report}");
    });
}
