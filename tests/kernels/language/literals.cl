kernel void k(global int *out) {
    out[0] = 017 + 0x1F;                   // expect: values 46
    out[1] = sizeof(2147483648);           // expect: values 8
    out[2] = sizeof(0x80000000);           // expect: values 4
    out[3] = '\n' + '\x41' + '\101';       // expect: values 140
    out[4] = sizeof("ab" "cd");            // expect: values 5
    out[5] = as_int(0x1.8p1f);             // expect: floats 3
    out[6] = as_int(1e-45f);               // expect: values 1
    out[7] = sizeof(1.0) + sizeof(1.0f);   // expect: values 12
    out[8] = '\377';                       // expect: values -1
}
