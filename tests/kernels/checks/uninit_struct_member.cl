// env: REFCL_CHECK=1
// out: 4
typedef struct { char tag; int first, second; } Record;
kernel void k(global Record *out) {
    Record record;
    record.tag = 1;
    record.first = 2;
    *out = record; // expect: finding uninitialized
}
