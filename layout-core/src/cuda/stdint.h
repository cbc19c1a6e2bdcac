// NVRTC has no C library. These are the types that NVIDIA's own headers declare in its place.
#pragma once

#define CL_LAYOUT_INTEGERS(name, T) \
    typedef signed T int##name##_t; \
    typedef unsigned T uint##name##_t; \
    namespace std { using ::int##name##_t; using ::uint##name##_t; }
#define CL_LAYOUT_WIDTH(bits, T) CL_LAYOUT_INTEGERS(bits, T) CL_LAYOUT_INTEGERS(_least##bits, T)
CL_LAYOUT_WIDTH(8, char)
CL_LAYOUT_WIDTH(16, short)
CL_LAYOUT_WIDTH(32, int)
CL_LAYOUT_WIDTH(64, long long)
CL_LAYOUT_INTEGERS(ptr, long long)
CL_LAYOUT_INTEGERS(max, long long)

#ifndef INT8_MAX
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807LL
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615ULL
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define SIZE_MAX UINT64_MAX
#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_C(x) x##LL
#define UINT64_C(x) x##ULL
#endif
