// For a target whose C library is not installed. clang's own gives the fast types their least width,
// and some copies of libclang come without any.
#pragma once

typedef __INT8_TYPE__ int8_t, int_least8_t, int_fast8_t;
typedef __INT16_TYPE__ int16_t, int_least16_t;
typedef __INT32_TYPE__ int32_t, int_least32_t;
typedef __INT64_TYPE__ int64_t, int_least64_t, int_fast64_t;
typedef __UINT8_TYPE__ uint8_t, uint_least8_t, uint_fast8_t;
typedef __UINT16_TYPE__ uint16_t, uint_least16_t;
typedef __UINT32_TYPE__ uint32_t, uint_least32_t;
typedef __UINT64_TYPE__ uint64_t, uint_least64_t, uint_fast64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __INTMAX_TYPE__ intmax_t;
typedef __UINTMAX_TYPE__ uintmax_t;

#if defined(__APPLE__) || defined(__MINGW32__)
typedef int16_t int_fast16_t;
typedef int32_t int_fast32_t;
typedef uint16_t uint_fast16_t;
typedef uint32_t uint_fast32_t;
#elif defined(__linux__) && !defined(CL_LAYOUT_MUSL)
typedef intptr_t int_fast16_t, int_fast32_t;
typedef uintptr_t uint_fast16_t, uint_fast32_t;
#else
typedef int32_t int_fast16_t, int_fast32_t;
typedef uint32_t uint_fast16_t, uint_fast32_t;
#endif

#define INT8_MAX __INT8_MAX__
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX __UINT8_MAX__
#define INT8_C(x) x
#define UINT8_C(x) x
#define INT16_MAX __INT16_MAX__
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX __UINT16_MAX__
#define INT16_C(x) x
#define UINT16_C(x) x
#define INT32_MAX __INT32_MAX__
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX __UINT32_MAX__
#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_MAX __INT64_MAX__
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX __UINT64_MAX__
#define INT64_C(x) x##LL
#define UINT64_C(x) x##ULL
#define INTPTR_MAX __INTPTR_MAX__
#define INTPTR_MIN (-INTPTR_MAX - 1)
#define UINTPTR_MAX __UINTPTR_MAX__
#define PTRDIFF_MAX __PTRDIFF_MAX__
#define PTRDIFF_MIN (-PTRDIFF_MAX - 1)
#define INTMAX_MAX __INTMAX_MAX__
#define INTMAX_MIN (-INTMAX_MAX - 1)
#define UINTMAX_MAX __UINTMAX_MAX__
#define INTMAX_C(x) x##LL
#define UINTMAX_C(x) x##ULL
#define SIZE_MAX __SIZE_MAX__
