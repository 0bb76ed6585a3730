//! Chooses the levels of a mipmapped image that a read takes. docs/extensions.md has the formulas.

use refcl_builtins::image::{ImageQuery, LevelChoice};
use refcl_builtins::op::{FloatOp, IntOp, MathFn, ScalarOp};
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};
use refcl_ir::{Builder, Edge, Terminator, Value, Values};

use super::convert::convert;
use super::emit::Emit;
use super::image::ask;

/// The level of detail at which one step along the longer of two gradients is one pixel.
pub(super) fn detail_of_gradients(
    builder: &mut Builder,
    image: Value,
    gradients: [&[Value]; 2],
) -> Value {
    let squared_lengths = gradients.map(|gradient| {
        let zero = builder.constant(ScalarType::F32, 0);
        gradient.iter().zip(0..).fold(zero, |sum, (&normalised, axis)| {
            let size = ask(builder, image, ImageQuery::Extent(axis));
            let size = real(builder, size);
            let pixels = builder.float(FloatOp::Mul, &[normalised, size]);
            builder.float(FloatOp::Fma, &[pixels, pixels, sum])
        })
    });
    let longer = builder.float(FloatOp::Max, &squared_lengths);
    let twice = builder.scalar(ScalarOp::Math(MathFn::Log2, ScalarType::F32), &[longer]);
    builder.float_with(FloatOp::Mul, twice, 0.5)
}

/// Reads at a level of detail. `read` gives the channels at one level. Two levels are blended if the
/// sampler asks for that and the channels `are_real`.
pub(super) fn read_at_detail(
    builder: &mut Builder,
    [image, sampler, detail]: [Value; 3],
    are_real: bool,
    read: impl Fn(&mut Builder, Value) -> Values,
) -> Values {
    let detail = clamped(builder, image, sampler, detail);
    let half_less = builder.float_with(FloatOp::Sub, detail, 0.5);
    let nearest = builder.float(FloatOp::Ceil, &[half_less]);
    if !are_real {
        let level = whole(builder, nearest);
        return read(builder, level);
    }
    let blends = builder.int_with(IntOp::And, sampler, LevelChoice::BLENDS.into());
    let blends = builder.int_with(IntOp::Ne, blends, 0);
    let detail = builder.select(blends, detail, nearest);
    let floor = builder.float(FloatOp::Floor, &[detail]);
    let (level, weight) = (whole(builder, floor), builder.float(FloatOp::Sub, &[detail, floor]));
    let finer = read(builder, level);

    let [between, done] = [(); 2].map(|()| builder.new_block());
    let condition = builder.float_with(FloatOp::Ne, weight, 0.0);
    let edges = [between.into(), Edge { target: done, args: finer.clone() }];
    builder.terminate(Terminator::Branch { condition, edges });

    builder.block = between;
    let next = builder.int_with(IntOp::Add, level, 1);
    let (coarser, one) = (read(builder, next), builder.float_like(weight, 1.0));
    let rest = builder.float(FloatOp::Sub, &[one, weight]);
    let blended = builder.each_pair(&finer, &coarser, |builder, pair| {
        let share = builder.float(FloatOp::Mul, &[pair[0], rest]);
        builder.float(FloatOp::Fma, &[pair[1], weight, share])
    });
    builder.jump(done, &blended);

    builder.block = done;
    builder
        .each(&blended, |builder, _| builder.function.add_block_param(done, ScalarType::F32.into()))
}

/// To the sampler's limits, and to the levels that the image has. NaN gives the lower limit.
fn clamped(builder: &mut Builder, image: Value, sampler: Value, detail: Value) -> Value {
    let complement = builder.int(IntOp::Not, &[sampler]);
    let [lower_shift, upper_shift] = LevelChoice::LIMIT_SHIFTS;
    let [lower, upper] =
        [(sampler, lower_shift), (complement, upper_shift)].map(|(bits, shift)| {
            let shifted = builder.int_with(IntOp::Shr(Sign::Unsigned), bits, shift.into());
            let steps = builder.int_with(IntOp::And, shifted, LevelChoice::LIMIT_MASK.into());
            let steps = real(builder, steps);
            builder.float_with(FloatOp::Mul, steps, LevelChoice::LIMIT_STEP.into())
        });
    let levels = ask(builder, image, ImageQuery::Levels);
    let last = builder.int_with(IntOp::Sub, levels, 1);
    let last = real(builder, last);
    let bounds = [(FloatOp::Max, lower), (FloatOp::Min, upper), (FloatOp::Min, last)];
    bounds.into_iter().fold(detail, |detail, (op, bound)| builder.float(op, &[detail, bound]))
}

fn real(builder: &mut Builder, integer: Value) -> Value {
    convert(builder, integer, Arithmetic::Int, Arithmetic::Float)
}

fn whole(builder: &mut Builder, real: Value) -> Value {
    convert(builder, real, Arithmetic::Float, Arithmetic::Int)
}
