//! The numbers that a function is tried on. They are the same in every run and at every width.

use fastrand::Rng;
use refcl_builtins::bounds::{GeometricFn, Grade};
use refcl_builtins::types::{Arithmetic, Sign};
use refcl_launch::Number;

use super::format::{Format, power_of_two};
use super::functions::{Function, Kind};

#[rustfmt::skip]
const SPECIAL: [f64; 14] = [
    0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.0, -2.0, 3.0, -3.0,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// This many neighbours make whole vectors at each width of a geometric function.
const WHOLE_VECTORS: usize = 12;

#[derive(Clone)]
pub struct Operand {
    pub name: &'static str,
    /// All of one type, and at least one. A vector is made of neighbours.
    pub values: Vec<Number>,
}

/// Inputs come in blocks, so that any number of them fits in memory. The first has the special ones.
pub fn block(function: Function, number: usize, length: usize) -> Vec<Operand> {
    let mut draw =
        Draw { random: Rng::with_seed(number as u64), is_first: number == 0, ty: function.from };
    let mut operands = Vec::<Operand>::new();
    for (position, name) in function.operands().into_iter().enumerate() {
        let values = match function.kind {
            Kind::Math { .. } if name == "n" => (0..length).map(|_| draw.exponent()).collect(),
            Kind::Math { .. } => (0..length).map(|index| draw.for_math(position, index)).collect(),
            Kind::Approximation { meaning, .. } => {
                let is_positive =
                    position == 0 && ["log", "sqrt", "pow"].iter().any(|it| meaning.contains(it));
                (0..length).map(|_| draw.for_approximation(is_positive)).collect()
            }
            Kind::Geometric(geometric, grade) => {
                draw.vectors(geometric, grade, operands.first().map(|it| &it.values[..]), length)
            }
            _ if function.from.is_float() => {
                (0..length).map(|index| draw.float_to_convert(function.to, index)).collect()
            }
            _ => (0..length).map(|index| draw.integer_to_convert(function.to, index)).collect(),
        };
        operands.push(Operand { name, values });
    }
    operands
}

/// The least and the greatest value of an integer type.
fn limits(ty: Arithmetic) -> [i128; 2] {
    let count = 1 << ty.scalar_type().bits();
    if ty.sign() == Sign::Signed { [-count / 2, count / 2 - 1] } else { [0, count - 1] }
}

fn wrapped(ty: Arithmetic, value: i128) -> Number {
    Number { ty, bits: ty.scalar_type().truncate(value as u64) }
}

struct Draw {
    random: Rng,
    is_first: bool,
    /// The type of the operands.
    ty: Arithmetic,
}

impl Draw {
    fn everyday(&mut self) -> f64 {
        (self.random.f64() - 0.5) * f64::from(1 << self.random.u32(1..8))
    }

    fn exponent(&mut self) -> Number {
        wrapped(Arithmetic::Int, self.everyday().round() as i128)
    }

    /// Any bits but a NaN's, since a device need not support signalling ones.
    fn any_float(&mut self, ty: Arithmetic) -> f64 {
        let value = wrapped(ty, self.random.u64(..).into()).to_f64();
        if value.is_nan() { self.everyday() } else { value }
    }

    /// Every number of significant bits is as likely.
    fn any_integer(&mut self, ty: Arithmetic) -> i128 {
        wrapped(ty, self.random.u64(..).into()).to_integer()
            >> self.random.u32(..ty.scalar_type().bits())
    }

    /// Every pair of special values, then in turn any bits at all, and numbers of everyday sizes.
    fn for_math(&mut self, operand: usize, index: usize) -> Number {
        let value = match index {
            _ if self.is_first && operand < 2 && index < SPECIAL.len().pow(2) => {
                SPECIAL[index / SPECIAL.len().pow(operand as u32) % SPECIAL.len()]
            }
            _ if index.is_multiple_of(2) => self.any_float(self.ty),
            _ => self.everyday(),
        };
        Number::rounded(self.ty, value)
    }

    fn for_approximation(&mut self, is_positive: bool) -> Number {
        let value = self.everyday();
        Number::rounded(self.ty, if is_positive { value.abs() } else { value })
    }

    /// Special values, then mostly numbers at or beside a place where the result changes: a value of
    /// the other type, the midpoint of two, or an end of its range.
    fn float_to_convert(&mut self, to: Arithmetic, index: usize) -> Number {
        if self.is_first && index < SPECIAL.len() {
            return Number::rounded(self.ty, SPECIAL[index]);
        }
        let half_steps = f64::from(self.random.i32(-2..=2));
        let value = match self.random.u32(..8) {
            0 | 1 => self.any_float(self.ty),
            2 => self.everyday(),
            choice if to.is_float() => {
                let largest = wrapped(to, i128::from(Number::rounded(to, f64::INFINITY).bits) - 1);
                let near = if choice == 3 {
                    largest.to_f64().copysign(self.everyday())
                } else {
                    self.any_float(to)
                };
                near + half_steps * Format::of(to).ulp(near) / 2.0
            }
            3 => limits(to)[self.random.usize(..2)] as f64 + half_steps / 2.0,
            _ => self.any_integer(to) as f64 + half_steps / 2.0,
        };
        let nearest = Number::rounded(self.ty, value);
        let beside = wrapped(self.ty, i128::from(nearest.bits) + self.random.i128(-1..=1));
        if beside.to_f64().is_nan() { nearest } else { beside }
    }

    /// The ends of the range, then in turn any integer, and one at or beside a tie or an exact value.
    fn integer_to_convert(&mut self, to: Arithmetic, index: usize) -> Number {
        let value = self.any_integer(self.ty);
        let value = match index {
            0 | 1 if self.is_first => limits(self.ty)[index],
            _ if index.is_multiple_of(2) => value,
            _ => {
                let half_step = (Format::of(to).ulp(value as f64) as i128 / 2).max(1);
                value - value % half_step + self.random.i128(-1..=1)
            }
        };
        wrapped(self.ty, value)
    }

    /// Vectors whose components are of like sizes, which are in turn everyday ones and any that the
    /// function must cope with. A second operand has the sizes of the `first`, and is sometimes so
    /// close to it that differences cancel.
    fn vectors(
        &mut self,
        function: GeometricFn,
        grade: Grade,
        first: Option<&[Number]>,
        length: usize,
    ) -> Vec<Number> {
        let Format { precision, max_exponent } = Format::of(self.ty);
        // The others may overflow and underflow with the squares of their operands.
        let takes_any_size =
            grade == Grade::Full && !matches!(function, GeometricFn::Dot | GeometricFn::Cross);
        let most = if takes_any_size { max_exponent - 2 } else { max_exponent / 2 - 2 };
        let mut values = Vec::new();
        for (run, start) in (0..length).step_by(WHOLE_VECTORS).enumerate() {
            // Seeded alike for both operands.
            let mut sizes = Rng::with_seed(run as u64);
            let exponents = if run.is_multiple_of(2) { 0..=5 } else { precision / 2 - most..=most };
            let size = power_of_two(sizes.i32(exponents));
            let close_to = first.filter(|_| run % 8 < 2);
            for index in start..length.min(start + WHOLE_VECTORS) {
                let drawn =
                    (2.0 * self.random.f64() - 1.0) * size / f64::from(1 << self.random.u32(..4));
                let value = match (self.is_first.then_some(run), close_to) {
                    (Some(0), _) => 0.0,
                    (Some(1), _) if takes_any_size && function == GeometricFn::Normalize => {
                        [1.0, f64::INFINITY, -2.0, f64::NEG_INFINITY, 3.0, f64::NAN]
                            [(index - start) % 6]
                    }
                    (_, Some(first)) => first[index].to_f64() + drawn / 256.0,
                    _ => drawn,
                };
                values.push(Number::rounded(self.ty, value));
            }
        }
        values
    }
}
