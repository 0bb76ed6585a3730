/* A host program that needs no OpenCL loader:
 *
 *     cc squares.c "$(refcl driver --library)" -o squares && ./squares
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 8 };

static const char *source = "kernel void square(global int *out) {\n"
                            "    int i = get_global_id(0);\n"
                            "    out[i] = i * i;\n"
                            "}\n";

static void check(cl_int status, const char *step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "could not %s: error %d\n", step, status);
    exit(EXIT_FAILURE);
}

int main(void) {
    cl_int status, squares[COUNT];
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "make a queue");

    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "make a program");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build");
    cl_kernel kernel = clCreateKernel(program, "square", &status);
    check(status, "find the kernel");

    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof squares, NULL, &status);
    check(status, "make a buffer");
    check(clSetKernelArg(kernel, 0, sizeof out, &out), "set the argument");
    size_t count = COUNT;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof squares, squares, 0, NULL, NULL), "read");
    for (int i = 0; i < COUNT; i++) printf("%d%c", squares[i], i + 1 < COUNT ? ' ' : '\n');

    clReleaseMemObject(out);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
