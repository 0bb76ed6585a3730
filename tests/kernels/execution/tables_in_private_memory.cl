// A private table is the same in all work-items only if each has filled it alike.
// global: 128
// local: 64
// out: 4
// expect: values 0 0 0 0
typedef struct { global int *counter; int step; } View;

kernel void k(global int *out) {
    int id = get_global_id(0), rounds = get_num_groups(0) * 2, wrong = 0;
    View alike[2] = {{out + 2, 3}, {out + 3, 5}};
    int own[2] = {7, id}, changed[2] = {1, 2}, late[2] = {1, 2}, looped[2], aliased[2] = {1, 2}, other[2];
    if (id % 3 == 0) changed[1] = 9;
    for (int i = 0; i <= id % 4; i++) looped[0] = looped[1] = i;
    *(id % 2 ? aliased : other) = 8;
    for (int i = 0; i < rounds; i++) {
        int at = i & 1;
        wrong |= alike[at].step != 3 + 2 * at || *alike[at].counter != 0 || alike[id & 1].step != 3 + 2 * (id & 1);
        wrong |= own[at] != (at ? id : 7) || changed[at] != (at ? id % 3 ? 2 : 9 : 1) || looped[at] != id % 4;
        wrong |= late[at] != (i > 1 && id > 70 ? 0 : at + 1) || aliased[at] != (at ? 2 : id % 2 ? 8 : 1);
        if (id > 70) late[at] = 0;
    }
    // The first work-items of the batch never fill this one.
    if (id % 64 > 40) {
        int inner[2] = {rounds, 11};
        for (int i = 0; i < rounds; i++) wrong |= inner[i & 1] != (i & 1 ? 11 : rounds);
    }
    atomic_add(out, wrong);
}
