// One work-item walks each row, through memory that the launch only reads.
// options: -cl-std=CL3.0
// global: 96
// local: 96
// expect: values 96
#define TEN(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9
#define FIFTY(n) TEN(n), TEN(n + 10), TEN(n + 20), TEN(n + 30), TEN(n + 40)
#define COUNTING {FIFTY(0), FIFTY(50), FIFTY(100), FIFTY(150), FIFTY(200)}
global uchar bytes[] = COUNTING;
global ushort shorts[] = COUNTING;
global int ints[] = COUNTING;
global long longs[] = COUNTING;

kernel void k(global int *out) {
    int id = get_global_id(0), wrong = 0;
    for (int pass = 0; pass < 3; pass++) {
        // The last rows end with their arrays, and some lanes skip a step or leave early.
        int start = (id * 7 + pass) % 211;
        for (int at = start; at < start + 40 - id % 5 * pass; at += 1 + (pass == 2 && at % 64 == 0))
            wrong |= bytes[at] != at || shorts[at] != at || ints[at] != at || longs[at] != at;
    }
    if (!wrong) atomic_inc(out);
}
