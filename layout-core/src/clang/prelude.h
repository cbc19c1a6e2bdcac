// What OpenCL C predefines, apart from the functions that clang declares itself. libclang often
// cannot find its own copy of this.
#ifndef __OPENCL_VERSION__
#define __OPENCL_VERSION__ __OPENCL_C_VERSION__
#endif

// clang declares a function that takes a pointer only for the address spaces that these name.
#if __OPENCL_C_VERSION__ == 200 && !defined(__opencl_c_generic_address_space)
#define __opencl_c_generic_address_space 1
#endif
#ifndef __opencl_c_generic_address_space
#define __opencl_c_named_address_space_builtins 1
#endif

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t, uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t, intptr_t;
typedef uint cl_mem_fence_flags;
#if __OPENCL_C_VERSION__ >= 200
typedef int memory_order, memory_scope, kernel_enqueue_flags_t, clk_profiling_info;
typedef struct { size_t dimensions; } ndrange_t;
#endif

#if __OPENCL_C_VERSION__ < 200 && defined(CL_LAYOUT_ATOMICS)
typedef int atomic_int, atomic_flag;
typedef uint atomic_uint;
typedef long atomic_long, atomic_intptr_t, atomic_ptrdiff_t;
typedef ulong atomic_ulong, atomic_uintptr_t, atomic_size_t;
typedef half atomic_half;
typedef float atomic_float;
typedef double atomic_double;
#endif

#define CL_LAYOUT_VECTOR(T, N) typedef T T##N __attribute__((ext_vector_type(N)));
#define CL_LAYOUT_VECTORS(T) \
    CL_LAYOUT_VECTOR(T, 2) CL_LAYOUT_VECTOR(T, 3) CL_LAYOUT_VECTOR(T, 4) \
    CL_LAYOUT_VECTOR(T, 8) CL_LAYOUT_VECTOR(T, 16)
CL_LAYOUT_VECTORS(char) CL_LAYOUT_VECTORS(uchar) CL_LAYOUT_VECTORS(short) CL_LAYOUT_VECTORS(ushort)
CL_LAYOUT_VECTORS(int) CL_LAYOUT_VECTORS(uint) CL_LAYOUT_VECTORS(long) CL_LAYOUT_VECTORS(ulong)
CL_LAYOUT_VECTORS(half) CL_LAYOUT_VECTORS(float) CL_LAYOUT_VECTORS(double)

int printf(constant char *format, ...);

#define CHAR_BIT 8
#define CHAR_MAX 127
#define CHAR_MIN (-128)
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 0xffffffffffffffffUL
#define NULL 0

#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP 38
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MIN_EXP (-125)
#define FLT_RADIX 2
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP 308
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MIN_EXP (-1021)
#define DBL_RADIX 2
#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP 4
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP (-4)
#define HALF_MIN_EXP (-13)
#define HALF_RADIX 2

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE 4
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20

#define CLK_R 0x10B0
#define CLK_A 0x10B1
#define CLK_RG 0x10B2
#define CLK_RA 0x10B3
#define CLK_RGB 0x10B4
#define CLK_RGBA 0x10B5
#define CLK_BGRA 0x10B6
#define CLK_ARGB 0x10B7
#define CLK_INTENSITY 0x10B8
#define CLK_LUMINANCE 0x10B9
#define CLK_Rx 0x10BA
#define CLK_RGx 0x10BB
#define CLK_RGBx 0x10BC
#define CLK_DEPTH 0x10BD

#define CLK_SNORM_INT8 0x10D0
#define CLK_SNORM_INT16 0x10D1
#define CLK_UNORM_INT8 0x10D2
#define CLK_UNORM_INT16 0x10D3
#define CLK_UNORM_SHORT_565 0x10D4
#define CLK_UNORM_SHORT_555 0x10D5
#define CLK_UNORM_INT_101010 0x10D6
#define CLK_SIGNED_INT8 0x10D7
#define CLK_SIGNED_INT16 0x10D8
#define CLK_SIGNED_INT32 0x10D9
#define CLK_UNSIGNED_INT8 0x10DA
#define CLK_UNSIGNED_INT16 0x10DB
#define CLK_UNSIGNED_INT32 0x10DC
#define CLK_HALF_FLOAT 0x10DD
#define CLK_FLOAT 0x10DE

#define M_E 2.718281828459045
#define M_E_F ((float)M_E)
#define M_LOG2E 1.4426950408889634
#define M_LOG2E_F ((float)M_LOG2E)
#define M_LOG10E 0.4342944819032518
#define M_LOG10E_F ((float)M_LOG10E)
#define M_LN2 0.6931471805599453
#define M_LN2_F ((float)M_LN2)
#define M_LN10 2.302585092994046
#define M_LN10_F ((float)M_LN10)
#define M_PI 3.141592653589793
#define M_PI_F ((float)M_PI)
#define M_PI_2 1.5707963267948966
#define M_PI_2_F ((float)M_PI_2)
#define M_PI_4 0.7853981633974483
#define M_PI_4_F ((float)M_PI_4)
#define M_1_PI 0.3183098861837907
#define M_1_PI_F ((float)M_1_PI)
#define M_2_PI 0.6366197723675814
#define M_2_PI_F ((float)M_2_PI)
#define M_2_SQRTPI 1.1283791670955126
#define M_2_SQRTPI_F ((float)M_2_SQRTPI)
#define M_SQRT2 1.4142135623730951
#define M_SQRT2_F ((float)M_SQRT2)
#define M_SQRT1_2 0.7071067811865476
#define M_SQRT1_2_F ((float)M_SQRT1_2)

#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define HALF_MAX 65504.0f
#define HALF_MIN 0x1p-14f
#define HALF_EPSILON 0x1p-10f
#define MAXFLOAT FLT_MAX
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
