//! The race check in launches that outgrow its tables: it still decides, or says that it did not.

use refcl::{Kind, Range};

use crate::{checking, findings, kinds, words};

const PRELUDE: &str = "
    #define RELEASE(at) atomic_fetch_add_explicit(flags + (at), 1, memory_order_release)
    #define ACQUIRE(at) atomic_load_explicit(flags + (at), memory_order_acquire)
    kernel void k(global int *data, global atomic_int *flags) {
        int id = get_global_id(0);";

fn run(body: &str, [items, group]: [usize; 2], data: usize) -> Vec<Kind> {
    let (source, arguments) = (format!("{PRELUDE}\n{body}\n}}"), [words(data), words(1 << 16)]);
    kinds(&findings(checking(), &source, Range::new(&[items]).with_local(&[group]), &arguments))
}

/// Work-item 0 makes more than 2^22 events, each a store to `data[index]` before a barrier.
fn many_events(index: &str) -> String {
    format!(
        "for (int i = 2; i < 4300000; i++) {{
            if (id == 0) data[{index}] = i;
            barrier(CLK_GLOBAL_MEM_FENCE);
        }}"
    )
}

#[test]
fn accesses_are_judged_across_millions_of_others() {
    let body = format!(
        "if (id == 0) data[0] = data[1] = 1;
         {}
         if (id == 1) data[0] = 2;
         if (id == 2) data[1] = 2;",
        many_events("2")
    );
    assert_eq!(run(&body, [4, 2], 3), [Kind::DataRace]);
}

#[test]
fn only_an_access_that_meets_a_forgotten_one_is_unchecked() {
    let body = format!("{}\nif (id == 1) data[0] = data[2];", many_events("i"));
    assert_eq!(run(&body, [2, 1], 4_300_000), [Kind::Unchecked]);
}

#[test]
fn a_race_is_found_after_a_million_releases() {
    let body =
        "if (id == 0) { data[0] = 1; for (int i = 0; i < 1100000; i++) RELEASE(0); data[1] = 1; }
                barrier(0);
                if (id == 1 && ACQUIRE(0)) data[2] = data[0];
                if (id == 1) data[3] = data[1];";
    assert_eq!(run(body, [2, 1], 4), [Kind::DataRace]);
}

#[test]
fn a_writer_must_acquire_from_every_one_of_thousands_of_readers() {
    for (skipped, expected) in [(-1, &[][..]), (0, &[Kind::DataRace]), (1500, &[Kind::DataRace])] {
        let body = format!(
            "data[1 + id] = data[0];
             RELEASE(id);
             if (id == 2047) {{
                 for (int i = 0; i < id; i++) if (i != {skipped}) while (!ACQUIRE(i)) {{}}
                 data[0] = 1;
             }}"
        );
        assert_eq!(run(&body, [2048, 64], 2049), expected, "{skipped}");
    }
}

#[test]
fn a_tangle_of_atomic_objects_leaves_unchecked_only_what_depends_on_it() {
    let tangle = "uint x = id;
        for (int i = 0; i < 8; i++) {
            x = x * 1664525 + 1013904223;
            x ^= x >> 15;
            data[1 + id] += atomic_fetch_add_explicit(flags + x % 8192, 1, memory_order_acq_rel);
        }";
    // The accesses in the loop give no finding, and the race after it gives one.
    let racy = format!("{tangle} if (id == 0 || id == 16383) data[0] = id;");
    assert_eq!(run(&racy, [16384, 64], 16385), [Kind::Unchecked]);
}
