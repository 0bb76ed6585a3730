// Few work-items stay long in each loop. Each must keep its own values, array and place in `out`.
// global: 512
// local: 256
// out: 514
// expect: values 512 0
int length_of(int id, int round) { return (id * 37 + round * 11) % 23 == 0 ? 150 + id % 50 : id % 4; }

kernel void k(global int *out) {
    int id = get_global_id(0), wrong = 0, rounds = id % 9 == 0 ? 40 : 2;
    for (int round = 0; round < rounds; round++) {
        uchar bytes[3] = {id, id, id};
        long sum = 0;
        int step = 0, length = length_of(id, round);
        while (true) {
            if (step == length) break;
            bytes[step % 3]++;
            sum += id;
            out[2 + id]++;
            if (++step == 180) break;
        }
        length = min(length, 180);
        wrong |= step != length || sum != (long)id * length || bytes[0] != (uchar)(id + (length + 2) / 3);
        out[2 + id] -= length;
    }
    atomic_inc(&out[wrong || out[2 + id]]);
}
