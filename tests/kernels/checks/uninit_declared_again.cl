// A variable in a loop does not keep its value from the round before.
// env: REFCL_CHECK=1
// out: 4
kernel void k(global int *out) {
    for (int round = 0; round < 2; round++) {
        int scalar, array[2];
        if (round == 0) scalar = array[0] = array[1] = 1;
        out[round] = scalar; // expect: finding uninitialized
        out[2 + round] = array[round]; // expect: finding uninitialized
    }
}
