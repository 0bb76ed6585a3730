// The lower address is worked out only after the higher one has been read.
// global: 4
// expect: values 21 65 109 153
constant int numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

kernel void k(global int *out) {
    int id = get_global_id(0);
    int tens = numbers[id * 4 + 2];
    out[id] = tens * 10 + numbers[id * 4 + 1];
}
