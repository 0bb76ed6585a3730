//! The first seeds, and the reducer.

use refcl_random::variants::{self, Variant};
use refcl_random::{generate, reduce};

#[test]
fn random_kernels_give_the_same_results_under_all_settings() {
    for seed in 0..150 {
        if let Err(failure) = variants::compare(&generate(seed), &Variant::COMPARED) {
            panic!(
                "{failure}\nTo see it: cargo run -p refcl-random -- 1 --from {seed} --reduce out"
            );
        }
    }
}

#[test]
fn the_reducer_keeps_what_a_failure_needs_and_little_else() {
    let has_switch = |case: &refcl_random::Case| case.source().contains("switch");
    let case = (0..).map(generate).find(has_switch).unwrap();
    let reduced = reduce(case.clone(), has_switch);
    assert!(has_switch(&reduced));
    assert!(reduced.source().len() < case.source().len() / 2);
}
