// Pointers that stray but come back, and accesses that a condition guards.
// global: 4
// local: 4
// expect: values 7 8 9 0
typedef struct { int values[3]; int after; } Record;
kernel void k(global int *out) {
    int i = get_global_id(0);
    Record record = {{7, 8, 9}, 10};
    int *end = &record.values[3];
    global int *before = out - 100;
    before[100 + i] = i < 3 ? end[i - 3] : 0;
}
