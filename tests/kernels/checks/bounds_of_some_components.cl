// Only the components that are out of bounds are lost, at either end and in every space.
// global: 2
// local: 1
// expect: values 0 1 2 3  7 8 0 0  30 40 5 6  0 11 12 13  21 22
typedef struct { int a, b, c, d; } Four;

kernel void k(global int *out) {
    local int shared[4];
    int own[4] = {5, 6, 7, 8}, one = get_num_groups(0) - 1;
    if (get_group_id(0) == 1) return;
    vstore4((int4)(1, 2, 3, 4), 0, shared);
    vstore4(vload4(0, shared - one), 0, out);           // expect: finding out-of-bounds
    vstore4(vload4(0, own + 2 * one), 1, out);          // expect: finding out-of-bounds
    vstore4((int4)(10, 20, 30, 40), 0, shared - 2 * one); // expect: finding out-of-bounds
    vstore4((int4)(vload2(0, shared), 5, 6), 2, out);
    vstore4((int4)(11, 12, 13, 14), 0, shared);
    *(global Four *)(out + 12) = *(local Four *)(shared - one); // expect: finding out-of-bounds
    vstore4((int4)(21, 22, 23, 24), 4 * one, out);      // expect: finding out-of-bounds
}
