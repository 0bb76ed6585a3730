int bump(int *count) { return ++*count; }

kernel void k(global int *out) {
    int count = out[0], list[3] = {10, 20, 30}, i = 0;
    out[0] = count && bump(&count);                // expect: values 0
    out[1] = !count || bump(&count);               // expect: values 1
    out[2] = count ? bump(&count) : (count += 5);  // expect: values 5
    out[3] = (bump(&count), count);                // expect: values 6
    list[i++] += 1;
    out[4] = list[0] + i;                          // expect: values 12
    out[5] = sizeof(bump(&count)) + count--;       // expect: values 10
    uchar small = 250;
    small += 10;
    out[6] = small;                                // expect: values 4
}
