// global: 3
// local: 3
// out: 3
typedef struct { int pair[2]; int after; } Record;
kernel void k(global int *out) {
    Record record = {{1, 2}, 3};
    out[get_global_id(0)] = record.pair[get_global_id(0)]; // expect: finding out-of-bounds
}
