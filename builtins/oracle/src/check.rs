//! Compares a function, and its vectorisable form if it has one, with the reference.

use std::fmt;

use rayon::prelude::*;
use refcl_builtins::types::ScalarType;

use crate::cutoffs::cutoffs;
use crate::fast;
use crate::function::{Function, bits, evaluator, value};
use crate::inputs::Inputs;
use crate::reference::reference;
use crate::screen::Screen;

const BATCH: u64 = 1000;
const EXAMPLES_SHOWN: usize = 5;

/// What says which result is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judge {
    Mpfr,
    /// The scalar function, which checks only the vector form, and does so much faster.
    Scalar,
}

#[derive(Debug, Default)]
pub struct Report {
    pub inputs: u64,
    pub wrong: u64,
    /// The inputs whose result came from MPFR.
    decided_by_mpfr: u64,
    /// The inputs that the vectorisable form answered itself.
    answered_fast: u64,
    examples: Vec<String>,
}

impl Report {
    fn merge(mut self, other: Self) -> Self {
        self.inputs += other.inputs;
        self.wrong += other.wrong;
        self.decided_by_mpfr += other.decided_by_mpfr;
        self.answered_fast += other.answered_fast;
        self.examples.extend(other.examples);
        self.examples.truncate(EXAMPLES_SHOWN);
        self
    }

    #[cold]
    fn add_wrong(&mut self, form: &str, input: [u64; 2], result: u64, expected: u64) {
        self.wrong += 1;
        self.examples.push(format!("{form} of {input:x?} is {result:x}, not {expected:x}"));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { inputs, wrong, decided_by_mpfr, answered_fast, examples } = self;
        write!(formatter, "{wrong} wrong of {inputs} ({decided_by_mpfr} decided by MPFR")?;
        if *answered_fast > 0 {
            write!(formatter, ", {answered_fast} answered by the vector form")?;
        }
        write!(formatter, ")")?;
        examples.iter().try_for_each(|example| write!(formatter, "\n    {example}"))
    }
}

/// Checks the special cases, the cut-offs and at least `count` seeded inputs.
pub fn check_sample(function: Function, judge: Judge, count: u64, seed: u64) -> Report {
    let special = [Inputs::new(function, seed).special(), cutoffs(function)].concat();
    let special = check_batch(function, judge, &special, None);
    let mut seeds = fastrand::Rng::with_seed(seed);
    let seeds: Vec<u64> = (0..count.div_ceil(BATCH)).map(|_| seeds.u64(..)).collect();
    let batches = seeds.into_par_iter().map(|seed| {
        let mut inputs = Inputs::new(function, seed);
        check_batch(function, judge, &(0..BATCH).map(|_| inputs.draw()).collect::<Vec<_>>(), None)
    });
    special.merge(batches.reduce(Report::default, Report::merge))
}

/// Checks every input of a function whose operands have 32 bits or fewer in all.
pub fn check_all(function: Function, judge: Judge) -> Report {
    assert!(function.input_bits() <= 32, "{function} has too many inputs");
    let count = 1u64 << function.input_bits();
    let screen = (function.input_bits() > 16).then(|| Screen::new(function));
    let ty = function.ty;
    let batches = (0..count.div_ceil(BATCH)).into_par_iter().map(|batch| {
        let indices = batch * BATCH..count.min((batch + 1) * BATCH);
        let inputs: Vec<_> =
            indices.map(|index| [ty.truncate(index), index >> ty.bits()]).collect();
        check_batch(function, judge, &inputs, screen.as_ref())
    });
    batches.reduce(Report::default, Report::merge)
}

fn check_batch(
    function: Function,
    judge: Judge,
    inputs: &[[u64; 2]],
    screen: Option<&Screen>,
) -> Report {
    let scalar = evaluator(function.op());
    let second_type = function.second_type().unwrap_or(ScalarType::I32);
    let fast = fast::results(function, inputs);
    let mut report = Report { inputs: inputs.len() as u64, ..Report::default() };
    for (index, &input @ [a, b]) in inputs.iter().enumerate() {
        let (x, y) = (value(function.ty, a), value(second_type, b));
        let result = scalar.call([a, b, 0]);
        let expected =
            if judge == Judge::Scalar || screen.is_some_and(|screen| screen.passes(x, y, result)) {
                result
            } else {
                report.decided_by_mpfr += 1;
                bits(function.op().result_type(), reference(function, x, y))
            };
        if result != expected {
            report.add_wrong("the result", input, result, expected);
        }
        if let Some(result) = fast.as_ref().and_then(|results| results[index]) {
            report.answered_fast += 1;
            if result != expected {
                report.add_wrong("the vector form", input, result, expected);
            }
        }
    }
    report
}
