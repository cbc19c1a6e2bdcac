// What OpenCL C predefines, as far as declarations outside functions need it. libclang often cannot
// find its own copy of this. Only the integer limits can reach a layout, so the other values are
// stand-ins.
#define __OPENCL_VERSION__ __OPENCL_C_VERSION__

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ulong size_t, uintptr_t;
typedef long ptrdiff_t, intptr_t;
typedef uint cl_mem_fence_flags;
#if __OPENCL_C_VERSION__ >= 200
typedef int memory_order, memory_scope, kernel_enqueue_flags_t, clk_profiling_info;
typedef struct { size_t dimensions; } ndrange_t;
#endif

#define CL_LAYOUT_VECTOR(T, N) typedef T T##N __attribute__((ext_vector_type(N)));
#define CL_LAYOUT_VECTORS(T) \
    CL_LAYOUT_VECTOR(T, 2) CL_LAYOUT_VECTOR(T, 3) CL_LAYOUT_VECTOR(T, 4) \
    CL_LAYOUT_VECTOR(T, 8) CL_LAYOUT_VECTOR(T, 16)
CL_LAYOUT_VECTORS(char) CL_LAYOUT_VECTORS(uchar) CL_LAYOUT_VECTORS(short) CL_LAYOUT_VECTORS(ushort)
CL_LAYOUT_VECTORS(int) CL_LAYOUT_VECTORS(uint) CL_LAYOUT_VECTORS(long) CL_LAYOUT_VECTORS(ulong)
CL_LAYOUT_VECTORS(half) CL_LAYOUT_VECTORS(float) CL_LAYOUT_VECTORS(double)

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

#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 0
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 0
#define CLK_ADDRESS_REPEAT 0
#define CLK_ADDRESS_MIRRORED_REPEAT 0
#define CLK_FILTER_NEAREST 0
#define CLK_FILTER_LINEAR 0

#define M_E 1.0f
#define M_E_F 1.0f
#define M_LOG2E 1.0f
#define M_LOG2E_F 1.0f
#define M_LOG10E 1.0f
#define M_LOG10E_F 1.0f
#define M_LN2 1.0f
#define M_LN2_F 1.0f
#define M_LN10 1.0f
#define M_LN10_F 1.0f
#define M_PI 1.0f
#define M_PI_F 1.0f
#define M_PI_2 1.0f
#define M_PI_2_F 1.0f
#define M_PI_4 1.0f
#define M_PI_4_F 1.0f
#define M_1_PI 1.0f
#define M_1_PI_F 1.0f
#define M_2_PI 1.0f
#define M_2_PI_F 1.0f
#define M_2_SQRTPI 1.0f
#define M_2_SQRTPI_F 1.0f
#define M_SQRT2 1.0f
#define M_SQRT2_F 1.0f
#define M_SQRT1_2 1.0f
#define M_SQRT1_2_F 1.0f
#define FLT_MAX 1.0f
#define FLT_MIN 1.0f
#define FLT_EPSILON 1.0f
#define DBL_MAX 1.0f
#define DBL_MIN 1.0f
#define DBL_EPSILON 1.0f
#define HALF_MAX 1.0f
#define HALF_MIN 1.0f
#define HALF_EPSILON 1.0f
#define MAXFLOAT 1.0f
#define HUGE_VAL 1.0f
#define HUGE_VALF 1.0f
#define INFINITY 1.0f
#define NAN 1.0f
