// global: 8
// expect: values 111 110 100 -1 1000 1000 -1 7
kernel void k(global int *out) {
    int id = get_global_id(0), sum = 0;
    switch (id) {
    case 0: sum += 1;
    case 1: sum += 10;
    case 2: sum += 100; break;
    default: sum = -1; break;
    case 4:
    case 2 + 3: sum = 1000; break;
    case 7:
        for (int i = 0; i < 9; i++) {
            switch (i) { case 3: case 5: continue; }
            sum++;
        }
    }
    out[id] = sum;
}
