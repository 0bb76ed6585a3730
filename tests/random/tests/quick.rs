//! The first seeds, and the reducer.

use refcl_random::variants::{self, Variant};
use refcl_random::{Case, generate, generate_modelled, reduce};

fn assert_agree(cases: impl Iterator<Item = Case>) {
    for case in cases {
        if let Err(failure) = variants::compare(&case, &Variant::ALL) {
            let seed = case.seed;
            panic!(
                "{failure}\nTo see it: cargo run -p refcl-random -- 1 --from {seed} --reduce out"
            );
        }
    }
}

#[test]
fn random_kernels_give_the_same_results_under_all_settings() {
    assert_agree((0..150).map(generate));
}

#[test]
fn loops_waits_and_kept_pointers_give_what_their_model_does() {
    assert_agree((0..150).map(generate_modelled));
}

#[test]
fn the_reducer_keeps_what_a_failure_needs_and_little_else() {
    let has_switch = |case: &Case| case.source().contains("switch");
    let case = (0..).map(generate).find(has_switch).unwrap();
    let reduced = reduce(case.clone(), has_switch);
    assert!(has_switch(&reduced));
    assert!(reduced.source().len() < case.source().len() / 2);
}
