// In the middle of a walk along rows, an index whose offset in bytes wraps round to the next element.
// options: -cl-std=CL3.0
// global: 32
// local: 32
// expect: values 32
global int ones[4096] = {[0 ... 4095] = 1};
kernel void k(global int *out) {
    uint sum = 0, id = get_global_id(0), start = id * 64;
    for (uint at = start; at != start + 16; at++)
        sum += ones[at == 7 * 64 + 10 ? at + (1u << 30) : at]; // expect: finding out-of-bounds
    if (sum == (id == 7 ? 15 : 16)) atomic_inc(out);
}
