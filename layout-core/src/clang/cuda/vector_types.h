// CUDA's vectors, for C and C++, where NVIDIA's own headers are missing.
#pragma once
#pragma clang system_header
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__
#define CUDART_VERSION 13000

#ifndef __CUDACC__
#define __host__
#define __device__
#define __global__
#define __constant__
#define __shared__
#endif
#define __forceinline__ inline
#define __align__(n) __attribute__((aligned(n)))

#define CL_LAYOUT_VECTOR(name, T, align, ...) typedef struct __align__(align) name { T __VA_ARGS__; } name;
#define CL_LAYOUT_VECTORS(stem, T)                     \
    typedef struct stem##1 { T x; } stem##1;           \
    CL_LAYOUT_VECTOR(stem##2, T, 2 * sizeof(T), x, y)  \
    typedef struct stem##3 { T x, y, z; } stem##3;     \
    CL_LAYOUT_VECTOR(stem##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16, x, y, z, w)
#define CL_LAYOUT_WIDE_VECTORS(stem, T)                \
    CL_LAYOUT_VECTORS(stem, T)                         \
    CL_LAYOUT_VECTOR(stem##4_16a, T, 16, x, y, z, w)   \
    CL_LAYOUT_VECTOR(stem##4_32a, T, 32, x, y, z, w)
CL_LAYOUT_VECTORS(char, signed char)
CL_LAYOUT_VECTORS(uchar, unsigned char)
CL_LAYOUT_VECTORS(short, short)
CL_LAYOUT_VECTORS(ushort, unsigned short)
CL_LAYOUT_VECTORS(int, int)
CL_LAYOUT_VECTORS(uint, unsigned)
CL_LAYOUT_VECTORS(float, float)
CL_LAYOUT_WIDE_VECTORS(long, long)
CL_LAYOUT_WIDE_VECTORS(ulong, unsigned long)
CL_LAYOUT_WIDE_VECTORS(longlong, long long)
CL_LAYOUT_WIDE_VECTORS(ulonglong, unsigned long long)
CL_LAYOUT_WIDE_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    dim3(unsigned = 1, unsigned = 1, unsigned = 1);
    dim3(uint3);
#endif
} dim3;

// What structs and signatures hold of the runtime and the driver.
typedef __SIZE_TYPE__ size_t;
typedef struct CUstream_st *cudaStream_t, *CUstream;
typedef struct CUevent_st *cudaEvent_t, *CUevent;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct cudaArray *cudaArray_t;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t, CUtexObject, CUsurfObject, CUdeviceptr;
typedef enum cudaError { cudaSuccess } cudaError_t;
typedef enum cudaError_enum { CUDA_SUCCESS } CUresult;
typedef int CUdevice;
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };

#ifdef __cplusplus
#define CL_LAYOUT_MAKER(name) template <class... A> name make_##name(A...);
#define CL_LAYOUT_MAKERS(stem) CL_LAYOUT_MAKER(stem##2) CL_LAYOUT_MAKER(stem##3) CL_LAYOUT_MAKER(stem##4)
CL_LAYOUT_MAKERS(char) CL_LAYOUT_MAKERS(uchar) CL_LAYOUT_MAKERS(short) CL_LAYOUT_MAKERS(ushort)
CL_LAYOUT_MAKERS(int) CL_LAYOUT_MAKERS(uint) CL_LAYOUT_MAKERS(float) CL_LAYOUT_MAKERS(double)
CL_LAYOUT_MAKERS(longlong) CL_LAYOUT_MAKERS(ulonglong)
#endif
#endif
