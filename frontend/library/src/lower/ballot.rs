//! Ballots: four 32-bit words with a bit for each work-item of a sub-group.

use refcl_builtins::collective::CollectiveOp;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{Builder, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::collective::together;
use super::emit::Emit;
use super::work_item::{max_sub_group_size, sub_group_local_id};
use crate::Participants;

/// A ballot is a `uint4` with a bit for each work-item of the sub-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BallotFn {
    Vote,
    /// The work-item's own bit, unless an argument gives another index.
    Bit,
    Count(Members),
    Lowest,
    Highest,
    Mask(Members),
}

/// Work-items of the sub-group, by how their id compares with the caller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Members {
    All,
    Equal,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// The id that the lowest bit of each word stands for.
const WORD_STARTS: [u64; 4] = [0, 32, 64, 96];

pub(super) fn lower(builder: &mut Builder, call: Call, function: BallotFn) -> Values {
    let among = |builder: &mut Builder, members| {
        let mask = mask(builder, members);
        builder.each_pair(&call.arguments[0], &mask, |builder, pair| builder.int(IntOp::And, pair))
    };
    match function {
        BallotFn::Mask(members) => mask(builder, members),
        BallotFn::Vote => {
            let in_favour = builder.int_with(IntOp::Ne, call.scalar(0), 0);
            let (own_bit, zero) = (mask(builder, Members::Equal), builder.word(0));
            let join = CollectiveOp::Reduce(ScalarOp::Int(IntOp::Or, ScalarType::I32));
            builder.each(&own_bit, |builder, word| {
                let vote = builder.select(in_favour, word, zero);
                together(builder, join, Participants::Active, &[vote])
            })
        }
        BallotFn::Bit => {
            let index = call.optional(1).unwrap_or_else(|| sub_group_local_id(builder));
            let word_index = builder.int_with(IntOp::Shr(Sign::Unsigned), index, 5);
            let word = builder.pick(&call.arguments[0], word_index);
            let shifted = builder.int(IntOp::Shr(Sign::Unsigned), &[word, index]);
            smallvec![builder.int_with(IntOp::And, shifted, 1)]
        }
        BallotFn::Count(members) => {
            let words = among(builder, members);
            let counts =
                builder.each(&words, |builder, word| builder.int(IntOp::Popcount, &[word]));
            smallvec![builder.fold(IntOp::Add, &counts)]
        }
        BallotFn::Lowest => {
            let words = among(builder, Members::All);
            smallvec![zero_run(builder, IntOp::Ctz, &words)]
        }
        BallotFn::Highest => {
            let mut words = among(builder, Members::All);
            words.reverse();
            let (top, above) = (builder.word(127), zero_run(builder, IntOp::Clz, &words));
            smallvec![builder.int(IntOp::Sub, &[top, above])]
        }
    }
}

/// How many zeros come before the first set bit, where `count` measures them in one word.
fn zero_run(builder: &mut Builder, count: IntOp, words: &[Value]) -> Value {
    let none = builder.word(0);
    words.iter().rev().fold(none, |in_later_words, &word| {
        let is_empty = builder.int_with(IntOp::Eq, word, 0);
        let (here, later) =
            (builder.int(count, &[word]), builder.select(is_empty, in_later_words, none));
        builder.int(IntOp::Add, &[here, later])
    })
}

fn mask(builder: &mut Builder, members: Members) -> Values {
    let (zero, id, size) =
        (builder.word(0), sub_group_local_id(builder), max_sub_group_size(builder));
    let next = builder.int_with(IntOp::Add, id, 1);
    let range = match members {
        Members::All => [zero, size],
        Members::Equal => [id, next],
        Members::Less => [zero, id],
        Members::LessEqual => [zero, next],
        Members::Greater => [next, size],
        Members::GreaterEqual => [id, size],
    };
    let word = |start| {
        let ends = range.map(|end| bits_below(builder, end, start));
        builder.int(IntOp::Xor, &ends)
    };
    WORD_STARTS.into_iter().map(word).collect()
}

/// In the word that begins at `start`, the bits of the ids below `end`.
fn bits_below(builder: &mut Builder, end: Value, start: u64) -> Value {
    let count = builder.int_with(IntOp::SubSat(Sign::Unsigned), end, start);
    let all = builder.word(u32::MAX);
    let others = builder.int(IntOp::Shl, &[all, count]);
    let some = builder.int(IntOp::Not, &[others]);
    let is_partial = builder.int_with(IntOp::Lt(Sign::Unsigned), count, 32);
    builder.select(is_partial, some, all)
}
