//! The math, common, integer, geometric, relational and shuffle functions.

use super::*;
use crate::{ChoiceFn, GeometricFn, IntegerFn, Predicate, RealFn, TwoResultFn};
use refcl_builtins::op::{FloatOp, IntOp, MathFn};

pub(super) fn declare(table: &mut Table) {
    math(table);
    common(table);
    integer(table);
    integer_extensions(table);
    geometric(table);
    relational(table);
    choice(table);
}

/// The functions from `T` to `T`.
pub(super) const UNARY_MATH: &[(&str, Builtin)] = &[
    ("acos", Builtin::Math(MathFn::Acos)),
    ("acosh", Builtin::Math(MathFn::Acosh)),
    ("acospi", Builtin::Math(MathFn::Acospi)),
    ("asin", Builtin::Math(MathFn::Asin)),
    ("asinh", Builtin::Math(MathFn::Asinh)),
    ("asinpi", Builtin::Math(MathFn::Asinpi)),
    ("atan", Builtin::Math(MathFn::Atan)),
    ("atanh", Builtin::Math(MathFn::Atanh)),
    ("atanpi", Builtin::Math(MathFn::Atanpi)),
    ("cbrt", Builtin::Math(MathFn::Cbrt)),
    ("ceil", Builtin::Float(FloatOp::Ceil)),
    ("cos", Builtin::Math(MathFn::Cos)),
    ("cosh", Builtin::Math(MathFn::Cosh)),
    ("cospi", Builtin::Math(MathFn::Cospi)),
    ("erf", Builtin::Math(MathFn::Erf)),
    ("erfc", Builtin::Math(MathFn::Erfc)),
    ("exp", Builtin::Math(MathFn::Exp)),
    ("exp2", Builtin::Math(MathFn::Exp2)),
    ("exp10", Builtin::Math(MathFn::Exp10)),
    ("expm1", Builtin::Math(MathFn::Expm1)),
    ("fabs", Builtin::Float(FloatOp::Abs)),
    ("floor", Builtin::Float(FloatOp::Floor)),
    ("lgamma", Builtin::Math(MathFn::Lgamma)),
    ("log", Builtin::Math(MathFn::Log)),
    ("log2", Builtin::Math(MathFn::Log2)),
    ("log10", Builtin::Math(MathFn::Log10)),
    ("log1p", Builtin::Math(MathFn::Log1p)),
    ("logb", Builtin::Math(MathFn::Logb)),
    ("rint", Builtin::Float(FloatOp::Rint)),
    ("round", Builtin::Float(FloatOp::Round)),
    ("rsqrt", Builtin::Math(MathFn::Rsqrt)),
    ("sin", Builtin::Math(MathFn::Sin)),
    ("sinh", Builtin::Math(MathFn::Sinh)),
    ("sinpi", Builtin::Math(MathFn::Sinpi)),
    ("sqrt", Builtin::Float(FloatOp::Sqrt)),
    ("tan", Builtin::Math(MathFn::Tan)),
    ("tanh", Builtin::Math(MathFn::Tanh)),
    ("tanpi", Builtin::Math(MathFn::Tanpi)),
    ("tgamma", Builtin::Math(MathFn::Tgamma)),
    ("trunc", Builtin::Float(FloatOp::Trunc)),
];

/// The functions from two `T` to `T`.
pub(super) const BINARY_MATH: &[(&str, Builtin)] = &[
    ("atan2", Builtin::Math(MathFn::Atan2)),
    ("atan2pi", Builtin::Math(MathFn::Atan2pi)),
    ("copysign", Builtin::Float(FloatOp::CopySign)),
    ("fdim", Builtin::Math(MathFn::Fdim)),
    ("fmax", Builtin::Float(FloatOp::Max)),
    ("fmin", Builtin::Float(FloatOp::Min)),
    ("fmod", Builtin::Math(MathFn::Fmod)),
    ("hypot", Builtin::Math(MathFn::Hypot)),
    ("maxmag", Builtin::Math(MathFn::MaxMag)),
    ("minmag", Builtin::Math(MathFn::MinMag)),
    ("nextafter", Builtin::Math(MathFn::NextAfter)),
    ("pow", Builtin::Math(MathFn::Pow)),
    ("powr", Builtin::Math(MathFn::Powr)),
    ("remainder", Builtin::Math(MathFn::Remainder)),
];

/// Those of [`UNARY_MATH`] that have `half_` and `native_` forms.
const WITH_FAST_FORMS: &[&str] =
    &["cos", "exp", "exp2", "exp10", "log", "log2", "log10", "rsqrt", "sin", "sqrt", "tan"];

fn math(table: &mut Table) {
    let ints = as_wide_as_t(Int);
    let out = pointer(WRITABLE, TO_T);
    let ints_out = pointer(WRITABLE, Pointee::Numbers(Element::Fixed(Int), Width::OfT));
    let mut floats = table.family(FLOATS, ALL_WIDTHS);
    for &(name, builtin) in UNARY_MATH {
        floats.add(name, builtin, T, &[T]);
    }
    for &(name, builtin) in BINARY_MATH {
        floats.add(name, builtin, T, &[T, T]);
    }
    floats.add("fma", Builtin::Float(FloatOp::Fma), T, &[T, T, T]);
    floats.add("mad", Builtin::Float(FloatOp::Fma), T, &[T, T, T]);
    floats.add("ilogb", Builtin::Math(MathFn::Ilogb), ints, &[T]);
    floats.add("ldexp", Builtin::Math(MathFn::Ldexp), T, &[T, ints]);
    floats.add("pown", Builtin::Math(MathFn::Pown), T, &[T, ints]);
    floats.add("rootn", Builtin::Math(MathFn::Rootn), T, &[T, ints]);
    floats.add("nan", Builtin::Real(RealFn::Nan), T, &[UNSIGNED_T]);
    floats.add("fract", Builtin::TwoResults(TwoResultFn::Fract), T, &[T, out]);
    floats.add("frexp", Builtin::TwoResults(TwoResultFn::Frexp), T, &[T, ints_out]);
    floats.add("lgamma_r", Builtin::TwoResults(TwoResultFn::Lgamma), T, &[T, ints_out]);
    floats.add("modf", Builtin::TwoResults(TwoResultFn::Modf), T, &[T, out]);
    floats.add("remquo", Builtin::TwoResults(TwoResultFn::Remquo), T, &[T, T, ints_out]);
    floats.add("sincos", Builtin::TwoResults(TwoResultFn::SinCos), T, &[T, out]);

    let mut singles = table.family(&[Float], ALL_WIDTHS);
    for prefix in ["half", "native"] {
        for (name, builtin) in UNARY_MATH.iter().filter(|(name, _)| WITH_FAST_FORMS.contains(name))
        {
            singles.add(format!("{prefix}_{name}"), *builtin, T, &[T]);
        }
        singles.add(format!("{prefix}_recip"), Builtin::Real(RealFn::Reciprocal), T, &[T]);
        singles.add(format!("{prefix}_divide"), Builtin::Float(FloatOp::Div), T, &[T, T]);
        singles.add(format!("{prefix}_powr"), Builtin::Math(MathFn::Powr), T, &[T, T]);
    }
}

// Here and below, forms such as `max(float4, float)` need no rows: the scalar widens.
fn common(table: &mut Table) {
    let mut floats = table.family(FLOATS, ALL_WIDTHS);
    floats.add("clamp", Builtin::Real(RealFn::Clamp), T, &[T, T, T]);
    floats.add("degrees", Builtin::Math(MathFn::Degrees), T, &[T]);
    floats.add("max", Builtin::Real(RealFn::Max), T, &[T, T]);
    floats.add("min", Builtin::Real(RealFn::Min), T, &[T, T]);
    floats.add("mix", Builtin::Real(RealFn::Mix), T, &[T, T, T]);
    floats.add("radians", Builtin::Math(MathFn::Radians), T, &[T]);
    floats.add("sign", Builtin::Real(RealFn::Sign), T, &[T]);
    floats.add("smoothstep", Builtin::Real(RealFn::SmoothStep), T, &[T, T, T]);
    floats.add("step", Builtin::Real(RealFn::Step), T, &[T, T]);
}

fn integer(table: &mut Table) {
    for (sign, elements) in BY_SIGN {
        let mut integers = table.family(elements, ALL_WIDTHS);
        let abs =
            if sign == Sign::Signed { Builtin::Int(IntOp::Abs) } else { Builtin::Reinterpret };
        integers.add("abs", abs, UNSIGNED_T, &[T]);
        integers.add("abs_diff", Builtin::Int(IntOp::AbsDiff(sign)), UNSIGNED_T, &[T, T]);
        integers.add("add_sat", Builtin::Int(IntOp::AddSat(sign)), T, &[T, T]);
        integers.add("hadd", Builtin::Int(IntOp::HalfAdd(sign)), T, &[T, T]);
        integers.add("mad_sat", Builtin::Int(IntOp::MadSat(sign)), T, &[T, T, T]);
        integers.add("max", Builtin::Int(IntOp::Max(sign)), T, &[T, T]);
        integers.add("min", Builtin::Int(IntOp::Min(sign)), T, &[T, T]);
        integers.add("mul_hi", Builtin::Int(IntOp::MulHi(sign)), T, &[T, T]);
        integers.add("rhadd", Builtin::Int(IntOp::RoundedHalfAdd(sign)), T, &[T, T]);
        integers.add("sub_sat", Builtin::Int(IntOp::SubSat(sign)), T, &[T, T]);
        for (narrow, &wide) in elements.chunks(1).zip(&elements[1..]) {
            let (upsample, result) = (Builtin::Integer(IntegerFn::Upsample), as_wide_as_t(wide));
            table.family(narrow, ALL_WIDTHS).add("upsample", upsample, result, &[T, UNSIGNED_T]);
        }
    }
    let mut integers = table.family(INTEGERS, ALL_WIDTHS);
    integers.add("clamp", Builtin::Integer(IntegerFn::Clamp), T, &[T, T, T]);
    integers.add("clz", Builtin::Int(IntOp::Clz), T, &[T]);
    integers.add("mad_hi", Builtin::Integer(IntegerFn::MulHiAdd), T, &[T, T, T]);
    integers.add("popcount", Builtin::Int(IntOp::Popcount), T, &[T]);
    integers.add("rotate", Builtin::Int(IntOp::RotateLeft), T, &[T, T]);
    integers.add("ctz", Builtin::Int(IntOp::Ctz), T, &[T]);

    let mut words = table.family(&[Int, UInt], ALL_WIDTHS);
    words.add("mul24", Builtin::Integer(IntegerFn::Mul24), T, &[T, T]);
    words.add("mad24", Builtin::Integer(IntegerFn::MulAdd24), T, &[T, T, T]);
}

fn integer_extensions(table: &mut Table) {
    let mut bits = table.family(INTEGERS, ALL_WIDTHS).needs(Capability::ExtendedBitOps);
    let extract = Builtin::Integer(IntegerFn::BitfieldExtract);
    bits.add(
        "bitfield_insert",
        Builtin::Integer(IntegerFn::BitfieldInsert),
        T,
        &[T, T, UINT, UINT],
    );
    bits.add("bitfield_extract_signed", extract, SIGNED_T, &[T, UINT, UINT]);
    bits.add("bitfield_extract_unsigned", extract, UNSIGNED_T, &[T, UINT, UINT]);
    bits.add("bit_reverse", Builtin::Int(IntOp::BitReverse), T, &[T]);

    for (suffix, left, right, sum) in [
        ("uu_uint", UChar, UChar, UINT),
        ("ss_int", Char, Char, INT),
        ("us_int", UChar, Char, INT),
        ("su_int", Char, UChar, INT),
    ] {
        let dot = Builtin::Integer(IntegerFn::Dot { signs: [left.sign(), right.sign()] });
        let (left, right) = (vector(left, 4), vector(right, 4));
        let mut vectors = table.plain().needs(Capability::FeatureDotProduct4x8);
        vectors.add("dot", dot, sum, &[left, right]);
        vectors.add("dot_acc_sat", dot, sum, &[left, right, sum]);
        let mut packed = table.plain().needs(Capability::FeatureDotProduct4x8Packed);
        packed.add(format!("dot_4x8packed_{suffix}"), dot, sum, &[UINT, UINT]);
        packed.add(format!("dot_acc_sat_4x8packed_{suffix}"), dot, sum, &[UINT, UINT, sum]);
    }
}

fn geometric(table: &mut Table) {
    use GeometricFn::*;
    table.family(FLOATS, &[3, 4]).add("cross", Builtin::Geometric(Cross), T, &[T, T]);
    table.family(FLOATS, &[1, 2, 3, 4]).add("dot", Builtin::Geometric(Dot), SCALAR_T, &[T, T]);
    for (prefix, elements) in [("", FLOATS), ("fast_", &[Float])] {
        let mut points = table.family(elements, &[1, 2, 3, 4]);
        points.add(format!("{prefix}distance"), Builtin::Geometric(Distance), SCALAR_T, &[T, T]);
        points.add(format!("{prefix}length"), Builtin::Geometric(Length), SCALAR_T, &[T]);
        points.add(format!("{prefix}normalize"), Builtin::Geometric(Normalize), T, &[T]);
    }
}

pub(super) const PREDICATES: &[(&str, Predicate, &[Shape])] = &[
    ("isequal", Predicate::Equal, &[T, T]),
    ("isnotequal", Predicate::NotEqual, &[T, T]),
    ("isgreater", Predicate::Greater, &[T, T]),
    ("isgreaterequal", Predicate::GreaterEqual, &[T, T]),
    ("isless", Predicate::Less, &[T, T]),
    ("islessequal", Predicate::LessEqual, &[T, T]),
    ("islessgreater", Predicate::LessGreater, &[T, T]),
    ("isordered", Predicate::Ordered, &[T, T]),
    ("isunordered", Predicate::Unordered, &[T, T]),
    ("isfinite", Predicate::Finite, &[T]),
    ("isinf", Predicate::Infinite, &[T]),
    ("isnan", Predicate::Nan, &[T]),
    ("isnormal", Predicate::Normal, &[T]),
    ("signbit", Predicate::SignBit, &[T]),
];

fn relational(table: &mut Table) {
    for &(name, predicate, parameters) in PREDICATES {
        table.family(FLOATS, SCALAR).add(name, Builtin::Predicate(predicate), INT, parameters);
        table.family(FLOATS, VECTORS).add(
            name,
            Builtin::Predicate(predicate),
            SIGNED_T,
            parameters,
        );
    }
}

fn choice(table: &mut Table) {
    let mut masks = table.family(SIGNED, ALL_WIDTHS);
    masks.add("any", Builtin::Choice(ChoiceFn::Any), INT, &[T]);
    masks.add("all", Builtin::Choice(ChoiceFn::All), INT, &[T]);

    let mut numbers = table.family(NUMBERS, ALL_WIDTHS);
    numbers.add("bitselect", Builtin::Choice(ChoiceFn::BitSelect), T, &[T, T, T]);
    numbers.add("select", Builtin::Choice(ChoiceFn::Select), T, &[T, T, SIGNED_T]);
    numbers.add("select", Builtin::Choice(ChoiceFn::Select), T, &[T, T, UNSIGNED_T]);

    let widths = &[2, 4, 8, 16];
    let mut vectors = table.family(NUMBERS, widths);
    for &count in widths {
        let result = Shape::Numbers(Element::OfT, Width::Fixed(count));
        let mask = Shape::Numbers(Element::Unsigned, Width::Fixed(count));
        vectors.add("shuffle", Builtin::Choice(ChoiceFn::Shuffle), result, &[T, mask]);
        vectors.add("shuffle2", Builtin::Choice(ChoiceFn::Shuffle), result, &[T, T, mask]);
    }
}
