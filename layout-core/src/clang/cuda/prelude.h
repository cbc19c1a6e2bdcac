// What CUDA predefines. Its functions matter only so that the code around them can be read, and
// as templates they clash with no other declaration.
#pragma clang system_header
#pragma clang force_cuda_host_device begin
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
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
#include "vector_types.h"
#ifdef CL_LAYOUT_AS_NVCC
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <limits.h>
#include <math.h>
#endif

typedef __PTRDIFF_TYPE__ ptrdiff_t;
template <class = void> void *memcpy(void *, const void *, size_t);
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, void * = 0);
