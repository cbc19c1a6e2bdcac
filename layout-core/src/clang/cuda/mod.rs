//! CUDA as libclang reads it: its vectors and marks, and stand-ins for where NVIDIA's headers are missing.

use std::sync::LazyLock;

use clang::{Entity, EntityKind, Type};

use super::entities::is_typedef;
use super::numbers;
use crate::model::arguments::Passing;
use crate::model::layout::CType;
use crate::model::types::{Number, Scalar};

/// The folder in memory that holds the stand-ins.
pub(super) const FOLDER: &str = "cuda";
pub(super) const PRELUDE_NAME: &str = "cl_layout_cuda.h";

/// These say nothing of a layout beyond what `vector_types.h` does.
const PLAIN_HEADERS: &str = "builtin_types.h cuda_runtime.h cuda_runtime_api.h device_functions.h \
    device_launch_parameters.h driver_types.h math_constants.h texture_types.h vector_functions.h";

const COMPLEX: &str =
    "typedef float2 cuFloatComplex, cuComplex;\ntypedef double2 cuDoubleComplex;\n";

const DRIVER: &str = "#define CUDA_VERSION CUDART_VERSION
CUresult cuModuleGetFunction(CUfunction *, CUmodule, const char *);
CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
    unsigned, CUstream, void **, void **);
";

const FP8_FORMATS: [&str; 3] = ["e4m3", "e5m2", "e8m0"];

/// Functions, by what they return: nothing that matters, or their first argument.
const PROCEDURES: &str = "__syncthreads __syncwarp __threadfence __threadfence_block __popc __popcll \
    __clz __ffs __ballot_sync __any_sync __all_sync __activemask __float_as_int __float_as_uint \
    atomicAdd atomicSub atomicExch atomicMin atomicMax atomicInc atomicDec atomicCAS atomicAnd \
    atomicOr atomicXor cudaMalloc cudaMallocManaged cudaFree cudaMemset cudaDeviceSynchronize \
    isfinite isnan __half2float __float2half __int_as_float __uint_as_float";
const MATHS: &str = "min max abs sqrtf rsqrtf rsqrt fabsf fminf fmaxf floorf ceilf powf expf logf sinf \
    cosf tanf acosf atan2f fmaf __expf __logf __powf __sinf __cosf __fdividef __saturatef";

/// Each stand-in's name and text.
pub(super) static HEADERS: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let header = |text: &str| {
        format!("#pragma once\n#pragma clang system_header\n#include \"vector_types.h\"\n{text}")
    };
    let procedures =
        PROCEDURES.split(' ').map(|name| format!("template <class... A> int {name}(A...);\n"));
    let maths =
        MATHS.split(' ').map(|name| format!("template <class T, class... A> T {name}(T, A...);\n"));
    let prelude =
        include_str!("prelude.h").to_owned() + &procedures.chain(maths).collect::<String>();
    let mut headers = vec![
        (PRELUDE_NAME, prelude),
        ("vector_types.h", include_str!("vector_types.h").to_owned()),
        ("cuda_fp16.h", header(&short_floats("FP16", "__half", "half"))),
        ("cuda_bf16.h", header(&short_floats("BF16", "__nv_bfloat16", "nv_bfloat16"))),
        ("cuda_fp8.h", header(&FP8_FORMATS.map(tiny_floats).concat())),
        ("cuComplex.h", header(COMPLEX)),
        ("cuda.h", header(DRIVER)),
        // NVIDIA's cuda_fp16.h needs it only within functions, and pip has it in another package.
        ("nv/target", String::new()),
    ];
    headers.extend(PLAIN_HEADERS.split(' ').map(|name| (name, header(""))));
    headers
});

fn short_floats(format: &str, name: &str, alias: &str) -> String {
    format!(
        "#define __CUDA_{format}_TYPES_EXIST__
typedef struct {{ unsigned short x; }} {name}_raw;
typedef struct __align__(2) {name} {{
    unsigned short __x;
#ifdef __cplusplus
    {name}() = default; {name}(float); {name}({name}_raw); operator float() const; operator {name}_raw() const;
#endif
}} {name}, {alias};
typedef struct __align__(4) {name}2 {{
    {name} x, y;
#ifdef __cplusplus
    {name}2() = default; {name}2({name}, {name});
#endif
}} {name}2, {alias}2;
"
    )
}

fn tiny_floats(format: &str) -> String {
    format!(
        "struct __nv_fp8_{format} {{ unsigned char __x; }};
struct __nv_fp8x2_{format} {{ unsigned short __x; }};
struct __nv_fp8x4_{format} {{ unsigned __x; }};
"
    )
}

/// The number that a struct is, by its name and its lanes, and what else there is to say of it.
pub(super) fn number(definition: Entity) -> Option<(Number, Option<CType>)> {
    use EntityKind::{ClassDecl, Namespace, StructDecl};
    let scope = definition.get_semantic_parent()?.get_kind();
    let name = definition.get_name()?;
    let argument =
        || numbers::scalar(definition.get_type()?.get_template_argument_types()?.pop()??);
    let (scalar, lanes, c_type) = match name.as_str() {
        "cl_layout_loose" => (argument()?, 1, None),
        "complex" if has_two_parts(definition) => (argument().filter(|it| it.is_float())?, 2, None),
        _ if matches!(scope, Namespace | StructDecl | ClassDecl) => return None,
        "__half" | "cl_layout_loose_half" => (Scalar::Half, 1, None),
        "__half2" | "cl_layout_half2" => (Scalar::Half, 2, None),
        "__nv_bfloat16" => (Scalar::UShort, 1, Some(CType::Bfloat16)),
        "__nv_bfloat162" => (Scalar::UShort, 2, Some(CType::Bfloat16)),
        _ => return Some((vector(definition, &name)?, None)),
    };
    Some((Number::new(scalar, lanes).ok()?, c_type))
}

/// As the `complex` of CuPy, Thrust, libcu++ and the standard library has.
fn has_two_parts(class: Entity) -> bool {
    let members = super::bases::children(class).0;
    let has = |name: &str| members.iter().any(|it| it.get_name().as_deref() == Some(name));
    has("value_type") && has("imag")
}

/// A host may declare a `float3` of its own, which need not be one.
fn vector(definition: Entity, name: &str) -> Option<Number> {
    let (stem, _) = name.split_once(['2', '3', '4'])?;
    let stems = ["char", "short", "int", "long", "longlong", "float", "double", "dim"];
    if !stems.contains(&stem.strip_prefix('u').unwrap_or(stem)) {
        return None;
    }
    let ty = definition.get_type()?;
    let fields = ty.get_fields()?;
    let lane_of = |field: &Entity| numbers::scalar(field.get_type()?);
    let scalar = lane_of(fields.first()?)?;
    let is_lane = |(field, name): (&Entity, &str)| {
        field.get_name().as_deref() == Some(name) && lane_of(field) == Some(scalar)
    };
    let is_vector = fields.len() <= 4
        && fields.iter().zip(["x", "y", "z", "w"]).all(is_lane)
        && ty.get_sizeof() == Ok(fields.len() * scalar.size());
    is_vector.then(|| Number::new(scalar, fields.len()).ok())?
}

/// What a parameter or a variable holds, if that is an address or a texture, and so no plain value.
pub(super) fn handle_in(mut ty: Type) -> Option<Passing> {
    loop {
        let Some(typedef) = ty.get_declaration().filter(is_typedef) else {
            return ty.get_canonical_type().get_pointee_type().map(|_| Passing::Buffer);
        };
        match typedef.get_name()?.trim_end_matches("_v1").trim_end_matches("_v2") {
            "CUdeviceptr" | "uintptr_t" => return Some(Passing::Buffer),
            "CUtexObject" | "CUsurfObject" | "cudaTextureObject_t" | "cudaSurfaceObject_t" => {
                return Some(Passing::Image);
            }
            _ => ty = typedef.get_typedef_underlying_type()?,
        }
    }
}

/// Whether `declaration` has `__device__` or its like, for "device", or `__shared__`, for "shared".
pub(super) fn is_marked(declaration: Entity, mark: &str) -> bool {
    let is_mark = |child: &Entity| {
        child.get_kind() == EntityKind::AnnotateAttr && child.get_name().as_deref() == Some(mark)
    };
    declaration.has_attributes() && declaration.get_children().iter().any(is_mark)
}

/// libclang shows no children of an instance of a variable's template, but prints its attributes.
pub(super) fn is_on_device(variable: Entity) -> bool {
    is_marked(variable, "device")
        || (variable.get_kind() == EntityKind::UnexposedDecl
            && variable.get_pretty_printer().print().contains("annotate(\"device\")"))
}

pub(super) fn is_kernel(function: &Entity) -> bool {
    function.get_children().iter().any(|child| child.get_kind() == EntityKind::CudaGlobalAttr)
}

/// The prelude lets every function run on both sides, which clang holds against a kernel that is
/// declared twice, and against a host's function with `...`.
pub(super) fn is_caused_by_prelude(error: &str) -> bool {
    (error.ends_with("attributes are not compatible") && error.contains("'global'"))
        || error.ends_with("does not support variadic functions")
}
