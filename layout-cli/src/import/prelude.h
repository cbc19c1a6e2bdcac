// What OpenCL C predefines, as far as declarations outside functions need it. libclang often cannot
// find its own copy of this. Only the integer limits can reach a layout, so the other values are
// stand-ins.
#define __OPENCL_VERSION__ 120

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ulong size_t, uintptr_t;
typedef long ptrdiff_t, intptr_t;
typedef uint cl_mem_fence_flags;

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
#define MAXFLOAT 1.0f
#define HUGE_VAL 1.0f
#define HUGE_VALF 1.0f
#define INFINITY 1.0f
#define NAN 1.0f
