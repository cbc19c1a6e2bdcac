// Its points have 12 bytes, and the kernel's float3 has 16. No driver says so, but
// `cl-layout run` does.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

typedef struct { float x, y, z; } Point;

int main(void) {
    const char *source = "kernel void lift(global float3 *points, float by) { points->z += by; }";
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, 0) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0)) return 1;

    cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, 0, 0);
    cl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);
    if (clBuildProgram(program, 0, 0, "", 0, 0)) return 1;
    cl_kernel lift = clCreateKernel(program, "lift", 0);

    Point points[8] = {{1, 2, 3}};
    float by = 0.5f;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof points, points, 0);
    clSetKernelArg(lift, 0, sizeof buffer, &buffer);
    clSetKernelArg(lift, 1, sizeof by, &by);

    size_t one = 1;
    return clEnqueueNDRangeKernel(queue, lift, 1, 0, &one, 0, 0, 0, 0) || clFinish(queue);
}
