//! Seeded inputs that favour what is hard: exact, halfway, subnormal and overflowing results.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG10_2};

use fastrand::Rng;
use refcl_builtins::op::MathFn::*;
use refcl_builtins::types::ScalarType;

use crate::function::{Function, Limits, bits, value};

pub(crate) struct Inputs {
    function: Function,
    limits: Limits,
    random: Rng,
}

impl Inputs {
    pub fn new(function: Function, seed: u64) -> Self {
        Self { function, limits: Limits::of(function.ty), random: Rng::with_seed(seed) }
    }

    /// Every combination of the values at which functions have special cases.
    pub fn special(&self) -> Vec<[u64; 2]> {
        let ty = self.function.ty;
        let Limits { digits, min_exponent, .. } = self.limits;
        let infinity = bits(ty, f64::INFINITY);
        let signalling_nan = infinity + 1;
        let powers = [min_exponent - 1, 0, digits - 1, digits].map(|n| bits(ty, two_to(n)));
        let floats: Vec<u64> = [0.0, 0.25, 0.5, 1.5, 2.0, 2.5, 3.0, f64::NAN]
            .map(|value| bits(ty, value))
            .into_iter()
            .chain([1, 2, 3, infinity - 1, infinity, signalling_nan])
            .chain(powers.into_iter().flat_map(|power| [power - 1, power, power + 1]))
            .flat_map(|magnitude| [magnitude, magnitude | 1 << (ty.bits() - 1)])
            .collect();
        let seconds = match self.function.second_type() {
            None => vec![0],
            Some(ScalarType::I32) => (-5..=5)
                .chain([i32::MIN, i32::MIN + 1, i32::MAX - 1, i32::MAX])
                .map(|n| n.cast_unsigned().into())
                .collect(),
            Some(_) => floats.clone(),
        };
        floats.iter().flat_map(|&a| seconds.iter().map(move |&b| [a, b])).collect()
    }

    pub fn draw(&mut self) -> [u64; 2] {
        let (ty, second_type) = (self.function.ty, self.function.second_type());
        let (x, y) = match second_type {
            None => (self.float(), 0.0),
            Some(_) if self.random.bool() => self.related_pair(),
            Some(ScalarType::I32) => (self.float(), self.integer()),
            Some(_) => (self.float(), self.float()),
        };
        [bits(ty, x), second_type.map_or(0, |ty| bits(ty, y))]
    }

    fn float(&mut self) -> f64 {
        let Limits { digits, min_exponent, max_exponent } = self.limits;
        let magnitude = match self.random.u8(..12) {
            0..=2 => value(self.function.ty, self.random.u64(..)),
            3 | 4 => self.in_binades(-6, 10),
            5 => self.random.f64(),
            6 => self.in_binades(self.limits.tiniest(), min_exponent + 6),
            7 => self.in_binades(max_exponent - 7, max_exponent - 1),
            8 => 1.0 + self.sign() * self.in_binades(-digits, -1),
            9 => {
                let unit = self.pick([0.25, 1.0, FRAC_PI_2]);
                let multiple = self.in_binades(0, 10).floor() * unit;
                self.nudged(multiple)
            }
            10 => self.extreme_exponent().abs() * self.pick([1.0, LN_2, LOG10_2]),
            _ => {
                let (base, power) = (self.in_binades(0, 5).floor(), self.random.i32(1..=10));
                base.powi(power) * two_to(self.pick([0, -6, -12]))
            }
        };
        self.sign() * magnitude
    }

    fn integer(&mut self) -> f64 {
        let top = self.pick([1, 5, 11, 30]);
        self.sign() * self.in_binades(0, top).floor()
    }

    /// Operands that are chosen together, for the sake of their result.
    fn related_pair(&mut self) -> (f64, f64) {
        let digits = self.limits.digits;
        let x = self.float();
        match self.function.name {
            Pow | Powr | Pown if self.random.bool() => {
                (x, self.extreme_exponent() / x.abs().log2())
            }
            Pow | Powr | Pown => {
                let (root, n) = self.halfway_root();
                if self.random.bool() { (root, n) } else { (root * root, n / 2.0) }
            }
            Rootn => {
                let (root, n) = self.halfway_root();
                let n = self.sign() * n;
                (self.nudged(root.powf(n)), n)
            }
            Ldexp => (x, self.extreme_exponent() - x.abs().log2()),
            Hypot => {
                // A Pythagorean triple, whose hypotenuse often has one bit too many.
                let [m, n] = [(); 2].map(|()| (self.random.f64() * two_to(digits).sqrt()) as i64);
                let scale = two_to(self.pick([0, -digits, self.limits.tiniest()]));
                ((m * m - n * n) as f64 * scale, (2 * m * n) as f64 * scale)
            }
            _ => {
                let y = value(self.function.ty, bits(self.function.ty, x));
                let short = self.in_binades(0, 4).floor() * two_to(self.random.i32(-8..8));
                let y = self.pick([y, short]);
                let multiple = y * self.integer() / 2.0;
                (self.nudged(multiple), y)
            }
        }
    }

    /// A number and a power of it that is exact, or has about one bit more than the type holds.
    fn halfway_root(&mut self) -> (f64, f64) {
        let digits = self.limits.digits;
        let n = self.random.i32(2..=digits / 3);
        let power = self.in_binades(digits - 2, digits);
        let odd = power.powf(f64::from(n).recip()) as u64 | 1;
        let scale = self.pick([0, -digits / n, self.limits.tiniest() / n - 1]);
        (self.sign() * odd as f64 * two_to(scale), n.into())
    }

    /// The binary logarithm of a number that is about subnormal, about to overflow, or anywhere.
    fn extreme_exponent(&mut self) -> f64 {
        let Limits { min_exponent, max_exponent, .. } = self.limits;
        let whole = [
            self.random.i32(self.limits.tiniest() - 2..=min_exponent),
            self.random.i32(max_exponent - 1..=max_exponent),
            self.random.i32(min_exponent..max_exponent),
        ];
        f64::from(self.pick(whole)) + self.random.f64()
    }

    /// `value` or one of its neighbours in the function's type.
    fn nudged(&mut self, near: f64) -> f64 {
        let ty = self.function.ty;
        value(ty, bits(ty, near).wrapping_add_signed(self.pick([-1, 0, 0, 1])))
    }

    fn in_binades(&mut self, lowest: i32, highest: i32) -> f64 {
        (1.0 + self.random.f64()) * two_to(self.random.i32(lowest..=highest))
    }

    fn sign(&mut self) -> f64 {
        self.pick([1.0, 1.0, -1.0])
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.random.usize(..N)]
    }
}

fn two_to(exponent: i32) -> f64 {
    f64::from(exponent).exp2()
}
