#ifndef CL_LAYOUT_ASSERT
#define CL_LAYOUT_ASSERT(claim) static_assert(claim, #claim)
#endif
#ifndef CL_LAYOUT_OFFSETOF
#ifdef __CUDACC_RTC__
#define CL_LAYOUT_OFFSETOF(type, member) __INTADDR__(&((type *)0)->member)
#else
#include <stddef.h>
#include <vector_types.h>
#define CL_LAYOUT_OFFSETOF offsetof
#endif
#endif

#include <cuda_fp16.h>

#ifndef CL_LAYOUT_cfloat_A71AB749
#define CL_LAYOUT_cfloat_A71AB749
struct alignas(8) cfloat {
    float re;
    float im;
};
CL_LAYOUT_ASSERT(sizeof(cfloat) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(cfloat, re) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(cfloat, im) == 4);
#endif

#ifndef CL_LAYOUT_Nested_inner_2796169C
#define CL_LAYOUT_Nested_inner_2796169C
struct Nested_inner {
    unsigned char a;
    long long b[2][3];
};
CL_LAYOUT_ASSERT(sizeof(Nested_inner) == 56);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Nested_inner, a) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Nested_inner, b) == 8);
#endif

#ifndef CL_LAYOUT_Nested_11558F08
#define CL_LAYOUT_Nested_11558F08
struct Nested {
    __half local_;
    cfloat wave;
    Nested_inner inner;
    signed char tag[3];
};
CL_LAYOUT_ASSERT(sizeof(Nested) == 80);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Nested, local_) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Nested, wave) == 8);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Nested, inner) == 16);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(Nested, tag) == 72);
#endif
