// What CUDA predefines. Its functions matter only so that the code around them can be read, and
// as templates they clash with no other declaration.
#pragma clang system_header
#pragma clang force_cuda_host_device begin
#define CL_LAYOUT_LIBCLANG
#define CL_LAYOUT_OFFSETOF __builtin_offsetof

// These are read as a host's compiler has them, so that the marks below stay ours.
#pragma push_macro("__CUDACC_RTC__")
#undef __CUDACC_RTC__
#if __has_include(<crt/host_defines.h>) && __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#include <cuda_runtime.h>
#else
#include "vector_types.h"
#endif
#pragma pop_macro("__CUDACC_RTC__")

#undef __global__
#undef __host__
#undef __device__
#undef __constant__
#undef __managed__
#undef __shared__
#undef __grid_constant__
#undef __launch_bounds__
#undef __cluster_dims__
#undef __maxnreg__
#define __CUDACC__ 1
#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#endif
#ifndef __CUDACC_VER_MINOR__
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#endif
#define __global__ __attribute__((global))
#define __host__
#define __device__ __attribute__((annotate("device")))
#define __constant__ __device__
#define __managed__ __device__
#define __shared__ __attribute__((annotate("shared")))
#define __grid_constant__
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __maxnreg__(...)
#ifdef CL_LAYOUT_AS_NVCC
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <limits.h>
#include <math.h>
#endif

typedef __PTRDIFF_TYPE__ ptrdiff_t;
template <class = void> void *memcpy(void *, const void *, size_t);
template <class T, class... A> T tex1Dfetch(A...);
template <class T, class... A> T tex1D(A...);
template <class T, class... A> T tex2D(A...);
template <class T, class... A> T tex3D(A...);
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, struct CUstream_st * = 0);
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, struct CUstream_st * = 0);
