// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 4
kernel void k(global int *out) {
    local int ring[4];
    int id = get_local_id(0);
    ring[id] = id;                      // expect: finding data-race
    out[id] = ring[(id + 1) % 4];
}
