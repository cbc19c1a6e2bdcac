#include <CL/cl.h>

#include "limits_of_scene.h"

enum { kRings = 2 };

namespace gpu {
struct Filter { float taps[MAX_TAPS]; int radius[kRings]; };
}

void blur(cl_program program, cl_mem filter, int columns) {
    clBuildProgram(program, 0, NULL, "-D RINGS=2", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "blur", NULL);
    clSetKernelArg(kernel, 0, sizeof filter, &filter);
    clSetKernelArg(kernel, 1, sizeof columns, &columns);
}
