//! The scalar and vector types of generated code.

use std::fmt;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    pub class: Class,
    /// Of one component.
    pub bits: u32,
    /// The number of components.
    pub width: usize,
}

impl Type {
    pub const INT: Self = Self { class: Class::Signed, bits: 32, width: 1 };
    pub const UINT: Self = Self::INT.with_class(Class::Unsigned);
    pub const ULONG: Self = Self::UINT.with_bits(64);

    pub fn random_scalar(random: &mut Rng) -> Self {
        match random.u8(..4) {
            0 => Self::INT.with_class(Class::Float).with_bits(32 << random.u8(..2)),
            _ => Self::random_integer(random),
        }
    }

    pub fn random_integer(random: &mut Rng) -> Self {
        let ty = if random.bool() { Self::INT } else { Self::UINT };
        ty.with_bits([8, 16, 32, 32, 64][random.usize(..5)])
    }

    pub fn random(random: &mut Rng) -> Self {
        let width = [2, 2, 2, 3, 3, 4, 4, 4, 8, 16].get(random.usize(..36)).copied();
        Self::random_scalar(random).with_width(width.unwrap_or(1))
    }

    pub const fn with_class(self, class: Class) -> Self {
        Self { class, ..self }
    }

    pub const fn with_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    pub const fn with_width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    pub fn component(self) -> Self {
        self.with_width(1)
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn is_vector(self) -> bool {
        self.width > 1
    }

    pub fn size(self) -> usize {
        self.bits as usize / 8 * self.width.next_power_of_two()
    }

    /// The bits of one component, often at an edge of its range. No NaN is a signalling one.
    pub fn random_bits(self, random: &mut Rng) -> u64 {
        if self.is_float() {
            let edges = [0.0, -0.0, 1.0, f64::INFINITY, f64::NAN, 1e-40, 1e-310, 3e38, 2e9, 0.5];
            let value = match random.u8(..8) {
                0 => edges[random.usize(..edges.len())],
                1..4 => f64::from(random.i8(..)) / 4.0,
                _ => (random.f64() - 0.5) * f64::from(1 << random.u32(..31)),
            };
            return if self.bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
        }
        let bits = match random.u8(..4) {
            0 => (1u64 << random.u32(..self.bits)).wrapping_add_signed(random.i64(-1..=1)),
            1 => random.u64(..),
            _ => random.i64(-3..12) as u64,
        };
        bits & (u64::MAX >> (64 - self.bits))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.class == Class::Unsigned { "u" } else { "" };
        let name = match (self.is_float(), self.bits) {
            (true, 32) => "float",
            (true, _) => "double",
            (_, 8) => "char",
            (_, 16) => "short",
            (_, 32) => "int",
            _ => "long",
        };
        write!(formatter, "{sign}{name}")?;
        if self.is_vector() { write!(formatter, "{}", self.width) } else { Ok(()) }
    }
}
