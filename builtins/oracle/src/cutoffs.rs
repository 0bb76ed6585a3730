//! Inputs at which a function of one argument may take a short cut, which random ones all but miss.
//!
//! Past some threshold a library answers 0, 1, infinity or the input itself without computing. If the
//! threshold is misplaced, the result is wrong on one side of it. So each binade is bisected for the
//! places where the kind of result changes. The neighbours of integers are added for the poles.

use std::iter::successors;
use std::num::FpCategory;

use crate::function::{Function, Limits, bits, evaluator, value};

/// Past every pole of the gamma function beside which a `double` is not zero.
const GREATEST_INTEGER: i32 = 200;
/// A periodic function has any number.
const MOST_CHANGES_IN_A_BINADE: usize = 4;

pub(crate) fn cutoffs(function: Function) -> Vec<[u64; 2]> {
    if function.second_type().is_some() {
        return Vec::new();
    }
    let (ty, scalar) = (function.ty, evaluator(function.op()));
    let kind = |input: u64| -> (FpCategory, bool, bool) {
        let result = value(function.op().result_type(), scalar.call([input, 0, 0]));
        (result.classify(), result.abs() == 1.0, result == value(ty, input))
    };
    let fraction_bits = Limits::of(ty).digits.unsigned_abs() - 1;
    let changes = (1..1u64 << (ty.bits() - fraction_bits)).flat_map(|binade| {
        let (start, end) = ((binade - 1) << fraction_bits, binade << fraction_bits);
        let all = successors(Some(start), move |&from| change_between(from, end, kind));
        all.skip(1).take(MOST_CHANGES_IN_A_BINADE)
    });
    let integers = (-GREATEST_INTEGER..=GREATEST_INTEGER).map(|n| bits(ty, n.into()));
    let around = |at: u64| [-1, 0, 1].map(|step| [ty.truncate(at.wrapping_add_signed(step)), 0]);
    changes.chain(integers).flat_map(around).collect()
}

/// An input after `low` whose kind differs from that of `low` and of the input before it.
fn change_between<K: PartialEq>(
    mut low: u64,
    mut high: u64,
    kind: impl Fn(u64) -> K,
) -> Option<u64> {
    let first = kind(low);
    if kind(high) == first {
        return None;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        if kind(middle) == first { low = middle } else { high = middle }
    }
    Some(high)
}
