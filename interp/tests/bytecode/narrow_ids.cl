// Ids are computed in 32 bits, and an index that only depends on local ids is examined once.
// lacks: r_ = add.i64
kernel void k(global int *out) {
    out[get_global_id(0) + 5] = 1; // has: by cache_
}
