kernel void k(global int *out) {
    int8 v = (int8)(0, 1, (int2)(2, 3), (int4)(4, 5, 6, 7)) + out[0];
    vstore4(v.odd, 0, out);               // expect: values 1 3 5 7
    vstore4(v.hi.wzyx, 1, out);           // expect: values 7 6 5 4
    v.s07 = v.s70;
    v.lo.hi += (int2)(10);
    v.even.y++;
    vstore8(v, 1, out);                   // expect: values 7 1 13 13 4 5 6 0
    int3 three = v.s123;
    out[16] = sizeof three + vec_step(three);  // expect: values 20
}
