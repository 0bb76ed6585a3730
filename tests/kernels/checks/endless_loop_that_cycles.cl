// The odd work-items step over zero for ever.
// global: 256
// local: 32
// out: 256
kernel void k(global int *out) {
    uchar left = get_global_id(0);
    while (left != 0) left -= 2; // expect: finding endless-wait
    out[get_global_id(0)] = 1;
}
