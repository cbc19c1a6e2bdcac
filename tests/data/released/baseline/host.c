#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define TILE 16

struct Image { int width, height; };
struct Sample { cl_long time; int id; };
struct Eye { float y, x; };

void launch(cl_program program, cl_mem buffer, cl_long count) {
    cl_kernel kernel = clCreateKernel(program, "shade", NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 4, sizeof(cl_int), &count);
}
