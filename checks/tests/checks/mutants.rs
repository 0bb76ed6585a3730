//! Breaks correct kernels in one place at a time, and expects each mutant to be caught.
//!
//! Every barrier in them is needed. `/*@*/` follows an index that takes every value of its array,
//! and `/*<*/` and `/*>*/` enclose an initialiser that is needed.

use refcl::{Buffer, Kind, Range};

use crate::{checking, findings, kinds, words};

const CORRECT: [&str; 6] = [
    include_str!("correct/histogram.cl"),
    include_str!("correct/private_table.cl"),
    include_str!("correct/reduce.cl"),
    include_str!("correct/rotate_in_place.cl"),
    include_str!("correct/scan.cl"),
    include_str!("correct/tiles.cl"),
];

/// Each mutant, with the kind of finding that it must have.
fn mutants(source: &str, random: &mut fastrand::Rng) -> Vec<(Kind, String)> {
    let shift = format!(" + {}", random.choice([-3, -2, -1, 1, 2, 3]).unwrap());
    let mutations = [
        (Kind::DataRace, "barrier(", ")", ""),
        (Kind::OutOfBounds, "/*@", "*/", &shift),
        (Kind::Uninitialized, "/*<*/", "/*>*/", ""),
    ];
    let mut mutants = Vec::new();
    for (kind, opening, closing, replacement) in mutations {
        for (start, _) in source.match_indices(opening) {
            let (_, rest) = source[start..].split_once(closing).unwrap();
            mutants.push((kind, format!("{}{replacement}{rest}", &source[..start])));
        }
    }
    mutants
}

#[test]
fn every_mutant_is_caught() {
    let mut caught = 0;
    for seed in 0..3 {
        let random = &mut fastrand::Rng::with_seed(seed);
        for source in CORRECT {
            let size = 1 << random.usize(2..8);
            let items = size * random.usize(2..6);
            let mut input: Vec<_> = (0..items as i32).collect();
            random.shuffle(&mut input);
            let run = |source: &str| {
                let arguments = [(&Buffer::from_slice(&input).unwrap()).into(), words(items)];
                let source = format!("#define SIZE {size}\n{source}");
                kinds(&findings(
                    checking(),
                    &source,
                    Range::new(&[items]).with_local(&[size]),
                    &arguments,
                ))
            };
            assert_eq!(run(source), [], "seed {seed}:\n{source}");
            for (kind, mutant) in mutants(source, random) {
                assert!(run(&mutant).contains(&kind), "seed {seed}: no {kind} in\n{mutant}");
                caught += 1;
            }
        }
    }
    assert_eq!(caught, 3 * 33);
}
