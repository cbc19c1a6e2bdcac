//! Words that OpenCL C, CUDA, their compilers or a host compiler keep for themselves.

use std::collections::HashSet;
use std::sync::LazyLock;

type Words = LazyLock<HashSet<&'static str>>;

macro_rules! words {
    ($text:literal) => {
        LazyLock::new(|| $text.split_whitespace().collect())
    };
}

static KEYWORDS_AND_MACROS: Words = words!(
    "asm auto break case const continue default defined do else enum extern for goto if inline
    register restrict return signed sizeof static struct switch typedef typeof union unsigned void
    volatile while _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Float16 _Generic _Imaginary
    _Noreturn _Pragma _Static_assert _Thread_local
    constant generic global kernel kernel_exec local pipe private read_only read_write uniform
    write_only true false vec_step complex imaginary size_t ptrdiff_t intptr_t uintptr_t
    clk_event_t cl_mem_fence_flags event_t ndrange_t queue_t reserve_id_t sampler_t
    image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t
    image2d_array_depth_t image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t
    image2d_array_msaa_depth_t image3d_t
    NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF FP_ILOGB0 FP_ILOGBNAN FP_FAST_FMA FP_FAST_FMAF
    CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX
    INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX ATOMIC_FLAG_INIT MAX_WORK_DIM CL_COMPLETE
    CL_QUEUED CL_RUNNING CL_SUBMITTED INTTYPE CLANG_MAJOR"
);

/// Families of macros that grow with each extension and driver release.
const MACRO_PREFIXES: [&str; 15] = [
    "CLK_",
    "CL_VERSION_",
    "cl_khr_",
    "cl_ext_",
    "cl_amd_",
    "cl_arm_",
    "cl_clang_",
    "cl_intel_",
    "cl_nv_",
    "cles_khr_",
    "cl_layout_",
    "IMG_R",
    "IMG_WO_",
    "LLVM_",
    "POCL_",
];

static MATH_CONSTANTS: Words =
    words!("E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2");
static FLOAT_LIMITS: Words =
    words!("DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON");
static NUMBER_STEMS: Words =
    words!("bool char uchar short ushort int uint long ulong half float double quad");

static BUILT_INS: Words = words!(
    "main abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh
    atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance
    dot erf erfc exp exp10 exp2 expm1 fabs fast_distance fast_length fast_normalize fdim floor fma
    fmax fmin fmod fract frexp hadd hypot ilogb isequal isfinite isgreater isgreaterequal isinf
    isless islessequal islessgreater isnan isnormal isnotequal isordered isunordered ldexp length
    lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat max maxmag mem_fence min
    minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown powr prefetch printf
    radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle
    shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma
    to_global to_local to_private trunc upsample wait_group_events write_mem_fence divide recip
    dev_image_t dev_sampler_t clk_profiling_info kernel_enqueue_flags_t"
);

const BUILT_IN_PREFIXES: [&str; 21] = [
    "async_work_group_",
    "atom_",
    "atomic_",
    "get_enqueued_",
    "get_global_",
    "get_group_",
    "get_image_",
    "get_local_",
    "get_num_",
    "get_sub_group_",
    "get_work_",
    "memory_order",
    "memory_scope",
    "read_image",
    "sub_group_",
    "vload",
    "vstore",
    "work_group_",
    "write_image",
    "enqueue_",
    "_cl_",
];

static CPP_KEYWORDS: Words = words!(
    "alignas alignof and and_eq bitand bitor catch char8_t char16_t char32_t class co_await
    co_return co_yield compl concept const_cast consteval constexpr constinit decltype delete
    dynamic_cast explicit export friend mutable namespace new noexcept not not_eq nullptr operator
    or or_eq protected public reinterpret_cast requires static_assert static_cast template this
    thread_local throw try typeid typename typeof_unqual using virtual wchar_t xor xor_eq"
);

static C_KEYWORDS: Words = words!(
    "asm auto bool break case char const continue default do double else enum extern false float for
    goto if inline int long private register return short signed sizeof static struct switch true
    typedef union unsigned void volatile while"
);

static HOST_WORDS: Words =
    words!("assert errno i386 linux unix offsetof std max_align_t nullptr_t");

/// The macros of the headers that nvcc includes in every file, and of Windows.
static NVCC_MACROS: Words = words!(
    "BIG_ENDIAN BUFSIZ BYTE_ORDER CLOCKS_PER_SEC DOMAIN EOF EXIT_FAILURE EXIT_SUCCESS FILENAME_MAX
    FP_INFINITE FP_NAN FP_NORMAL FP_SUBNORMAL FP_ZERO LINE_MAX LITTLE_ENDIAN LLONG_MAX LLONG_MIN
    NAME_MAX OVERFLOW PATH_MAX RAND_MAX SEEK_CUR SEEK_END SEEK_SET TIME_UTC ULLONG_MAX UNDERFLOW
    far near stderr stdin stdout"
);

static CUDA_BUILT_INS: Words = words!(
    "FILE abort blockDim blockIdx clock clock_t cuda dim3 div exit free gamma gridDim index j0 j1 jn
    malloc memcpy memset norm nv nv_half rand random remove signal system threadIdx time time_t tm
    warpSize y0 y1 yn"
);

/// `uint_fast8_t`, `INT64_MAX`, `WCHAR_MIN` and the like.
static STDINT: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let sized = ["int", "int_fast", "int_least"]
        .map(|stem| [8, 16, 32, 64].map(|bits| format!("{stem}{bits}")));
    let signed = sized.into_iter().flatten().chain(["intmax", "intptr"].map(str::to_owned));
    let others = ["ptrdiff", "sig_atomic", "size", "wchar", "wint"].map(str::to_owned);
    let names = |stem: String| {
        let limits = ["MIN", "MAX", "WIDTH"].map(|end| format!("{}_{end}", stem.to_uppercase()));
        limits.into_iter().chain([format!("{stem}_t")])
    };
    signed.flat_map(|stem| [format!("u{stem}"), stem]).chain(others).flat_map(names).collect()
});

/// Words that are no use even as a member. `int local;` compiles, and the member vanishes.
pub(super) fn everywhere(word: &str) -> bool {
    KEYWORDS_AND_MACROS.contains(word)
        || MACRO_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        || is_number_type(word)
        || is_float_macro(word)
        || is_the_compilers(word)
}

/// Words that are fine as members, but already declared outside a struct.
pub(super) fn at_file_scope(word: &str) -> bool {
    let after =
        |prefixes: [&str; 2]| prefixes.into_iter().find_map(|prefix| word.strip_prefix(prefix));
    BUILT_INS.contains(word)
        || BUILT_IN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        || after(["native_", "half_"]).is_some_and(|function| BUILT_INS.contains(function))
        || after(["convert_", "as_"])
            .and_then(|rest| rest.split('_').next())
            .is_some_and(is_number_type)
}

pub(super) fn on_host(word: &str) -> bool {
    CPP_KEYWORDS.contains(word) || HOST_WORDS.contains(word) || STDINT.contains(word)
}

pub(super) fn is_cpp_keyword(word: &str) -> bool {
    C_KEYWORDS.contains(word) || CPP_KEYWORDS.contains(word)
}

/// What CUDA keeps beyond OpenCL C, even from members.
pub(super) fn in_cuda(word: &str) -> bool {
    let stem = word.strip_prefix('u').unwrap_or(word).trim_end_matches(['1', '2', '3', '4']);
    on_host(word) || NVCC_MACROS.contains(word) || stem == "longlong"
}

pub(super) fn at_cudas_file_scope(word: &str) -> bool {
    in_cuda(word) || CUDA_BUILT_INS.contains(word)
}

/// `float`, `float3`, and the reserved `float5` and `float4x4`.
fn is_number_type(word: &str) -> bool {
    let (stem, lanes) =
        word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
    NUMBER_STEMS.contains(stem) && lanes.chars().all(|c| c.is_ascii_digit() || c == 'x')
}

fn is_float_macro(word: &str) -> bool {
    match word.split_once('_') {
        Some(("M", name)) => MATH_CONSTANTS
            .contains(name.strip_suffix("_F").or(name.strip_suffix("_H")).unwrap_or(name)),
        Some(("FLT" | "DBL" | "HALF", name)) => FLOAT_LIMITS.contains(name),
        _ => false,
    }
}

/// `__global`, `__LINE__` and the like. `__LINE_` is left alone, as one more `_` would spoil it.
fn is_the_compilers(word: &str) -> bool {
    word.strip_prefix("__").is_some_and(|rest| {
        rest.starts_with(|c: char| c.is_ascii_alphabetic())
            && (rest.ends_with("__") || !rest.ends_with('_'))
    })
}
