//! The relational functions, and the others that a mask steers: `select`, `shuffle` and their kin.

use refcl_builtins::op::{FloatOp, IntOp};
use refcl_builtins::types::Sign;
use refcl_ir::{Builder, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::emit::{Emit, float_bits};

/// Tests of floating-point values. True is 1 for a scalar and -1 in a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Equal,
    NotEqual,
    Greater,
    GreaterEqual,
    Less,
    LessEqual,
    LessGreater,
    Ordered,
    Unordered,
    Finite,
    Infinite,
    Nan,
    Normal,
    SignBit,
}

/// Functions that are steered by the bits of a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChoiceFn {
    Any,
    All,
    Select,
    BitSelect,
    /// Of all the arguments before the mask.
    Shuffle,
}

pub(super) fn lower_predicate(builder: &mut Builder, call: Call, predicate: Predicate) -> Values {
    let result = call.result();
    let ty = result.element.scalar_type();
    let yes = builder.constant(ty, if result.count == 1 { 1 } else { u64::MAX });
    let no = builder.constant(ty, 0);
    call.map(builder, |builder, operands| {
        let holds = test(builder, predicate, operands);
        builder.select(holds, yes, no)
    })
}

/// Gives a `Bool`.
pub(super) fn test(builder: &mut Builder, predicate: Predicate, operands: &[Value]) -> Value {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    let both = |builder: &mut Builder, join, compare, pairs: [[Value; 2]; 2]| {
        let answers = pairs.map(|pair| builder.float(compare, &pair));
        builder.int(join, &answers)
    };
    let magnitude_is = |builder: &mut Builder, compare| {
        let magnitude = builder.float(FloatOp::Abs, &[x]);
        builder.float_with(compare, magnitude, f64::INFINITY)
    };
    match predicate {
        Predicate::Equal => builder.float(FloatOp::Eq, &[x, y]),
        Predicate::NotEqual => builder.float(FloatOp::Ne, &[x, y]),
        Predicate::Greater => builder.float(FloatOp::Lt, &[y, x]),
        Predicate::GreaterEqual => builder.float(FloatOp::Le, &[y, x]),
        Predicate::Less => builder.float(FloatOp::Lt, &[x, y]),
        Predicate::LessEqual => builder.float(FloatOp::Le, &[x, y]),
        Predicate::LessGreater => both(builder, IntOp::Or, FloatOp::Lt, [[x, y], [y, x]]),
        Predicate::Ordered => both(builder, IntOp::And, FloatOp::Eq, [[x, x], [y, y]]),
        Predicate::Unordered => both(builder, IntOp::Or, FloatOp::Ne, [[x, x], [y, y]]),
        Predicate::Finite => magnitude_is(builder, FloatOp::Lt),
        Predicate::Infinite => magnitude_is(builder, FloatOp::Eq),
        Predicate::Nan => builder.float(FloatOp::Ne, &[x, x]),
        Predicate::Normal => {
            let exponent_mask = float_bits(builder.scalar_type(x), f64::INFINITY);
            let bits = builder.bits_of(x);
            let exponent = builder.int_with(IntOp::And, bits, exponent_mask);
            let differs = [0, exponent_mask].map(|end| builder.int_with(IntOp::Ne, exponent, end));
            builder.int(IntOp::And, &differs)
        }
        Predicate::SignBit => top_bit(builder, x),
    }
}

fn top_bit(builder: &mut Builder, value: Value) -> Value {
    let bits = builder.bits_of(value);
    builder.int_with(IntOp::Lt(Sign::Signed), bits, 0)
}

pub(super) fn lower_choice(builder: &mut Builder, call: Call, function: ChoiceFn) -> Values {
    let result = call.result();
    let top_bits = |builder: &mut Builder, join| {
        let joined = builder.fold(join, &call.arguments[0]);
        let is_set = top_bit(builder, joined);
        smallvec![builder.truth(is_set)]
    };
    match function {
        ChoiceFn::Any => top_bits(builder, IntOp::Or),
        ChoiceFn::All => top_bits(builder, IntOp::And),
        ChoiceFn::Select => call.map(builder, |builder, operands| {
            let second = match result.count {
                1 => builder.int_with(IntOp::Ne, operands[2], 0),
                _ => top_bit(builder, operands[2]),
            };
            builder.select(second, operands[1], operands[0])
        }),
        ChoiceFn::BitSelect => call.map(builder, |builder, operands| {
            let bits = builder.each(operands, Builder::bits_of);
            let chosen = bit_select(builder, bits[0], bits[1], bits[2]);
            builder.bitcast(chosen, result.element.scalar_type())
        }),
        ChoiceFn::Shuffle => {
            let mask = call.arguments.len() - 1;
            let choices = call.flattened(..mask);
            builder.each(&call.arguments[mask], |builder, index| builder.pick(&choices, index))
        }
    }
}

/// Written with AND and OR, so that the bits that are not chosen need not be initialised.
pub(super) fn bit_select(
    builder: &mut Builder,
    if_clear: Value,
    if_set: Value,
    mask: Value,
) -> Value {
    let inverse = builder.int(IntOp::Not, &[mask]);
    let parts = [[if_clear, inverse], [if_set, mask]].map(|pair| builder.int(IntOp::And, &pair));
    builder.int(IntOp::Or, &parts)
}
