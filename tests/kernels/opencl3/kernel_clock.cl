// options: -cl-std=CL3.0
// no spirv: clang 15 lacks cl_khr_kernel_clock
// global: 2
// expect: values 1 1 1 1 1 1 1 1
kernel void k(global int *out) {
    out += 4 * get_global_id(0);
    ulong start = clock_read_device(), next = clock_read_work_group();
    out[0] = next > start;
    uint2 halves = clock_read_hilo_sub_group();
    out[1] = halves.hi == 0 && halves.lo > next;

    // A loop that only waits for the clock is not endless.
    while (clock_read_device() < 100000) {}
    out[2] = clock_read_device() >= 100000;

    start = clock_read_device();
    for (volatile int i = 0; i < 1000; i++) {}
    out[3] = clock_read_device() - start >= 500;
}
