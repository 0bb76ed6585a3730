// env: REFCL_CHECK=1
// global: 2
// local: 2
// out: 6
typedef struct { int values[3]; } Triple;
kernel void k(global Triple *out) {
    int i = get_global_id(0);
    out[i] = out[1 - i]; // expect: finding data-race
}
