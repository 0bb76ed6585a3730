// A tiny component survives beside a huge one, and tiny vectors do not vanish.
// expect: values 1 1 1 1
kernel void k(global int *out) {
    double zero = out[0];
    double2 huge = normalize((double2)(0x1p560 + zero, 0x1p-483));
    double2 tiny = normalize((double2)(0x3p-1070 + zero, 0x4p-1070));
    out[0] = huge.x == 1.0;
    out[1] = huge.y == 0x1p-1043;
    out[2] = tiny.x == 0.6;
    out[3] = tiny.y == 0.8;
}
