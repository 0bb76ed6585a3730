//! The same settings give the same bits, however the work is spread; a seed gives another order.

use std::collections::BTreeSet;

use crate::Folder;

/// Every result depends on the order in which work-items reach an atomic.
const SOURCE: &str = "kernel void k(global uint *counter, global uint *tickets, global float *sum) {
    uint id = get_global_id(0);
    for (uint round = 0; round <= id % 3; round++) tickets[id] = 31 * tickets[id] + atomic_inc(counter);
    uint guess, seen = 0;
    do {
        guess = seen;
        seen = atomic_cmpxchg((global uint *)sum, guess, as_uint(as_float(guess) + 1.0f / (id + 1)));
    } while (seen != guess);
    if (id % 500 == 0) printf(\"%u has %u\\n\", id, tickets[id]);
}";

fn output(flags: &str) -> String {
    let rest = "global = 2048\nlocal = 64\n[arguments]\ncounter.count = 1\ntickets.count = 2048\nsum.count = 1";
    Folder::with_launch(SOURCE, rest)
        .refcl(&format!("launch k.toml --all {flags}"))
        .expect_code(0)
        .stdout
}

#[test]
fn threads_and_instructions_change_nothing() {
    for seed in ["", "--seed 5"] {
        let first = output(&format!("--threads 1 {seed}"));
        crate::assert_has(&first, "counter = [4095]");
        for flags in ["--threads 2", "--threads 3", "--threads 8", "--threads 8 --simd portable"] {
            assert!(output(&format!("{flags} {seed}")) == first, "{flags} {seed} gives other bits");
        }
    }
}

#[test]
fn each_seed_gives_another_order() {
    let outputs = ["", "--seed 1", "--seed 2", "--seed 3"].map(output);
    assert_eq!(BTreeSet::from(outputs).len(), 4);
}
