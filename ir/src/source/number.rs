//! One number of an OpenCL C type. Whatever shows a number to the user prints it from here.

use std::fmt;

use refcl_builtins::number::f16;
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub ty: Arithmetic,
    /// Zero-extended.
    pub bits: u64,
}

impl Number {
    /// The types that a number can have. Of two with one size, the signed one is first.
    pub const TYPES: [Arithmetic; 12] = {
        use Arithmetic::*;
        [Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]
    };

    /// A value of the IR, whose integers have no sign of their own.
    #[inline]
    pub fn signed(ty: ScalarType, bits: u64) -> Self {
        let ty = Self::TYPES.into_iter().find(|it| it.scalar_type() == ty);
        Self { ty: ty.expect("C has a name for every scalar type"), bits }
    }

    /// From the start of `bytes`.
    #[inline]
    pub fn read(ty: Arithmetic, bytes: &[u8]) -> Self {
        let (mut word, size) = ([0; 8], ty.scalar_type().bytes());
        word[..size].copy_from_slice(&bytes[..size]);
        Self { ty, bits: u64::from_le_bytes(word) }
    }

    #[inline]
    pub fn write(self, bytes: &mut [u8]) {
        let size = self.ty.scalar_type().bytes();
        bytes[..size].copy_from_slice(&self.bits.to_le_bytes()[..size]);
    }

    /// Hexadecimal text gives the bits, whatever the type.
    pub fn parse(ty: Arithmetic, text: &str) -> Result<Self, String> {
        let bits = match (text.strip_prefix("0x"), ty) {
            (Some(digits), _) => u64::from_str_radix(digits, 16)
                .ok()
                .filter(|&bits| ty.scalar_type().truncate(bits) == bits),
            (None, Arithmetic::Float) => text.parse().ok().map(|it| f32::to_bits(it).into()),
            _ if ty.is_float() => text.parse().ok().map(|it| Self::rounded(ty, it).bits),
            _ => text.parse().ok().and_then(|it| Self::integer(ty, it)).map(|it| it.bits),
        };
        let bits = bits.ok_or_else(|| format!("{text} is not a value of type {}", ty.name()))?;
        Ok(Self { ty, bits })
    }

    /// None if the integer type cannot hold the value.
    pub fn integer(ty: Arithmetic, value: i128) -> Option<Self> {
        let number = Self { ty, bits: ty.scalar_type().truncate(value as u64) };
        (number.to_integer() == value).then_some(number)
    }

    /// The nearest value of a floating-point type.
    pub fn rounded(ty: Arithmetic, value: f64) -> Self {
        let bits = match ty {
            Arithmetic::Half => f16::from_f64(value).to_bits().into(),
            Arithmetic::Float => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self { ty, bits }
    }

    /// The value, if the type is an integer type.
    #[inline]
    pub fn to_integer(self) -> i128 {
        match self.ty.sign() {
            Sign::Signed => self.ty.scalar_type().sign_extend(self.bits).into(),
            Sign::Unsigned => self.bits.into(),
        }
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.ty {
            Arithmetic::Half => f16::from_bits(self.bits as u16).to_f64(),
            Arithmetic::Float => f32::from_bits(self.bits as u32).into(),
            Arithmetic::Double => f64::from_bits(self.bits),
            _ => self.to_integer() as f64,
        }
    }

    /// The bits, with as many digits as the type has.
    pub fn hexadecimal(self) -> String {
        format!("0x{:0digits$x}", self.bits, digits = 2 * self.ty.scalar_type().bytes())
    }
}

/// The shortest text that reads back as the same value.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.ty {
            _ if self.to_f64().is_nan() => formatter.write_str("nan"),
            Arithmetic::Bool if self.bits <= 1 => write!(formatter, "{}", self.bits == 1),
            Arithmetic::Half | Arithmetic::Float => write!(formatter, "{:?}", self.to_f64() as f32),
            Arithmetic::Double => write!(formatter, "{:?}", self.to_f64()),
            _ => write!(formatter, "{}", self.to_integer()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_printed_by_its_type() {
        let text = |ty, bits| Number { ty, bits }.to_string();
        assert_eq!([Arithmetic::Char, Arithmetic::UChar].map(|ty| text(ty, 255)), ["-1", "255"]);
        assert_eq!([0, 1, 2].map(|bits| text(Arithmetic::Bool, bits)), ["false", "true", "2"]);
        let floats = [0x3dcc_cccd, 0x8000_0000, 0xff80_0000, 0xffc0_0001];
        assert_eq!(
            floats.map(|bits| text(Arithmetic::Float, bits)),
            ["0.1", "-0.0", "-inf", "nan"]
        );
        assert_eq!(Number::signed(ScalarType::F16, 0x3e00).to_string(), "1.5");
        assert_eq!(Number::signed(ScalarType::I16, 0xfffe).to_string(), "-2");
    }

    #[test]
    fn text_gives_the_bits_of_the_type() {
        let bits = |ty, text| Number::parse(ty, text).map(|number| number.bits).ok();
        assert_eq!(bits(Arithmetic::Char, "-128"), Some(0x80));
        assert_eq!(bits(Arithmetic::Char, "128"), None);
        assert_eq!(bits(Arithmetic::UInt, "-1"), None);
        assert_eq!(bits(Arithmetic::Int, "1.5"), None);
        assert_eq!(bits(Arithmetic::ULong, "18446744073709551615"), Some(u64::MAX));
        assert_eq!(bits(Arithmetic::Half, "-2"), Some(0xc000));
        assert_eq!(bits(Arithmetic::Float, "0x7fc00001"), Some(0x7fc0_0001));
        // Just above a midpoint, which rounding to double first would land on.
        assert_eq!(bits(Arithmetic::Float, "1.00000005960464477539063"), Some(0x3f80_0001));
    }
}
