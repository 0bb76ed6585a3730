constant int table[2] = {1, 2};

kernel void k(global int *out) {
    local int shared;
    local int *wrong = out;       // expect: build-error
    table[0] = 3;                 // expect: build-error
    local int initialised = 1;    // expect: build-error
    out[0] = shared;
}
