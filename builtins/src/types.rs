//! The scalar types and address spaces that every layer shares.

use serde::{Deserialize, Serialize};

/// A machine type. Integers have no sign: operations say how they read them.
///
/// Outside registers, a value travels as its bits, zero-extended to a `u64`. `Bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ScalarType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl ScalarType {
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 => 1,
            Self::I16 | Self::F16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            _ => self.bytes() as u32 * 8,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The integer type of the same size.
    pub const fn as_integer(self) -> Self {
        match self {
            Self::F16 => Self::I16,
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            integer => integer,
        }
    }

    /// Drops the bits that this type does not have.
    #[inline]
    pub const fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - self.bits()))
    }

    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// An arithmetic type of OpenCL C. `size_t` is `ULong` and `ptrdiff_t` is `Long`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Arithmetic {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

impl Arithmetic {
    pub const fn scalar_type(self) -> ScalarType {
        match self {
            Self::Bool => ScalarType::Bool,
            Self::Char | Self::UChar => ScalarType::I8,
            Self::Short | Self::UShort => ScalarType::I16,
            Self::Int | Self::UInt => ScalarType::I32,
            Self::Long | Self::ULong => ScalarType::I64,
            Self::Half => ScalarType::F16,
            Self::Float => ScalarType::F32,
            Self::Double => ScalarType::F64,
        }
    }

    pub const fn sign(self) -> Sign {
        match self {
            Self::Bool | Self::UChar | Self::UShort | Self::UInt | Self::ULong => Sign::Unsigned,
            _ => Sign::Signed,
        }
    }

    pub const fn is_float(self) -> bool {
        self.scalar_type().is_float()
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl AddressSpace {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Generic => "generic",
        }
    }
}

/// What a kernel may do with an image or a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Permission {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rounding {
    #[default]
    NearestEven,
    TowardZero,
    TowardPositive,
    TowardNegative,
}

/// How a device does the basic arithmetic of one floating-point type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatMode {
    /// The rounding of `+ - * /`, `sqrt` and `fma`.
    pub rounding: Rounding,
    /// Whether operations read and write subnormals as zeros.
    pub flush_subnormals: bool,
}

/// One value for each floating-point type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PerFloat<T> {
    pub half: T,
    pub float: T,
    pub double: T,
}

impl<T: Copy> PerFloat<T> {
    pub const fn all(value: T) -> Self {
        Self { half: value, float: value, double: value }
    }

    /// None for an integer type.
    pub const fn of(self, ty: ScalarType) -> Option<T> {
        match ty {
            ScalarType::F16 => Some(self.half),
            ScalarType::F32 => Some(self.float),
            ScalarType::F64 => Some(self.double),
            _ => None,
        }
    }

    pub const fn values(self) -> [T; 3] {
        [self.half, self.float, self.double]
    }
}

/// How a device does basic arithmetic in each type.
pub type FloatModes = PerFloat<FloatMode>;

impl From<FloatMode> for FloatModes {
    /// A device of which only `float` is described: the other types round alike, and never flush.
    fn from(float: FloatMode) -> Self {
        Self { float, ..Self::all(FloatMode { flush_subnormals: false, ..float }) }
    }
}
