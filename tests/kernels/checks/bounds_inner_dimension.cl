// An index past a row, in each space. A walk from a pointer to the first element is no fault.
// env: REFCL_CHECK=1
// out: 16
kernel void k(global int *out) {
    local int tile[2][3];
    int cube[2][2][2] = {0}, three = out[0] + 3, *flat = &cube[0][0][0];
    tile[0][three] = 1;                           // expect: finding out-of-bounds
    out[1] = cube[0][three - 1][0];               // expect: finding out-of-bounds
    out[2] = cube[1][0][2 - three];               // expect: finding out-of-bounds
    ((global int(*)[3])out)[1][three] = 1;        // expect: finding out-of-bounds
    out[3] = flat[three + 4] + cube[1][1][three - 2] + (&tile[0][three] - &tile[0][0]);
}
