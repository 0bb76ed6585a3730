// global: 2
// local: 2
struct __attribute__((packed)) Tight { char tag; int value; };
struct Spaced { char tag; int value __attribute__((aligned(16))); };

kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k(global int *out) {
    if (get_local_id(0)) return;
    struct Tight tight[2] = {{1, 100}, {2, 200}};
    out[0] = sizeof(struct Tight);        // expect: values 5
    out[1] = sizeof(struct Spaced);       // expect: values 32
    out[2] = tight[out[0] - 4].value;     // expect: values 200
}
