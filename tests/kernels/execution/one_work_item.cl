// Long loops of one work-item, in every kind of memory, and faults in the middle of them.
// out: 8
// expect: values 3000 -500 1500 124 0 0 0 7
constant char steps[] = {1, -2};

kernel void k(global int *out) {
    local short nearby[4];
    long own[4] = {0};
    for (int i = 0; i < 4; i++) nearby[i] = 0;
    for (int i = -1000; i < 0; i++) {
        global int *end = out + 1000;
        end[-1000] += 3;
        nearby[(i & 1) + 2] += steps[i & 1];
        own[i & 3] += i & 3;
    }
    out[1] = nearby[2] + nearby[3];
    out[2] = own[0] + own[1] + own[2] + own[3];
    for (uint i = 0; i < 125; i++) ((global uchar *)out)[12] = i;
    for (int i = 7; i < 200; i += 193 - out[0] / 30) out[i] = i; // expect: finding out-of-bounds
}
