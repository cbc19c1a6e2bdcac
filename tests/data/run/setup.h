/* What each program of tests/tests/run needs. Its kernels are in kernels.cl. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef DEVICE_TYPE
#define DEVICE_TYPE CL_DEVICE_TYPE_ALL
#endif

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void check(cl_int status) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL has failed with %d\n", status);
        exit(9);
    }
}

static void open_device(void) {
    cl_platform_id platform;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, DEVICE_TYPE, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
}

static cl_program from_text(const char *text) { return clCreateProgramWithSource(context, 1, &text, NULL, NULL); }

static void start(const char *options) {
    static char text[1 << 20];
    FILE *file = fopen("kernels.cl", "r");
    fread(text, 1, sizeof text - 1, file);
    fclose(file);

    open_device();
    program = from_text(text);
    check(clBuildProgram(program, 0, NULL, options, NULL, NULL));
}

static cl_kernel kernel(const char *name) {
    cl_int status;
    cl_kernel made = clCreateKernel(program, name, &status);
    check(status);
    return made;
}

static cl_mem empty(size_t size) { return clCreateBuffer(context, 0, size, NULL, NULL); }

static cl_mem filled(const void *host, size_t size) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, (void *)host, NULL);
}

static void put(cl_mem buffer, size_t offset, size_t size, const void *host) {
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL));
}

static void get(cl_mem buffer, size_t size, void *host) {
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
}

/* A driver refuses some drifts, and the program goes on to its next case. */
static void set(cl_kernel k, int index, size_t size, const void *value) { clSetKernelArg(k, index, size, value); }

static void bind(cl_kernel k, int index, cl_mem buffer) { clSetKernelArg(k, index, sizeof buffer, &buffer); }

static void launch(cl_kernel k) {
    size_t one = 1;
    clEnqueueNDRangeKernel(queue, k, 1, NULL, &one, NULL, 0, NULL, NULL);
    check(clFinish(queue));
}

static void launch_with(cl_kernel k, cl_mem buffer) {
    bind(k, 0, buffer);
    launch(k);
}
