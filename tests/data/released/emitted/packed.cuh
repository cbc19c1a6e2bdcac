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

#ifndef CL_LAYOUT_packed_FD3ED405
#define CL_LAYOUT_packed_FD3ED405
#pragma pack(push, 1)
struct packed {
    unsigned char flag;
    float value;
};
#pragma pack(pop)
CL_LAYOUT_ASSERT(sizeof(packed) == 5);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(packed, flag) == 0);
CL_LAYOUT_ASSERT(CL_LAYOUT_OFFSETOF(packed, value) == 1);
#endif
