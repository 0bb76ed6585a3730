// Joined accesses at a loop's counter and at its next value, which must not end the trip early.
// global: 64
// local: 64
// out: 2048
// expect: values 64 192 320 448
// expect: values 285 2445 6909 13677
// expect: values 0 1 2 3 4 -1 10 11 12 13 14 -1 20 21 22 23 24 -1 30 31 32 33 34 -1
kernel void k(global int *out) {
    int id = get_global_id(0), n = 8 * get_work_dim(), sum = 0;
    global int *in = out + 512, *rows = out + 8;
    global float *floats = (global float *)(out + 1280);
    for (int i = id; i < 520; i += 64) in[i] = floats[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);

    for (int k = 0; k < n; k++) sum += in[id * n + k] + in[id * n + k + 1];
    float squares = 0;
    for (int k = 0; k < n - 2; k++)
        for (int m = 0; m < 3; m++) squares += floats[id * n + k + m] * floats[m + id * n + k];
    for (int k = 0; k < n - 3; k++) rows[id * (n - 2) + k] = 10 * id + k, rows[id * (n - 2) + k + 1] = -1;
    if (id < 4) out[id] = sum, out[4 + id] = squares;
}
