//! The builtins that are measured, and which of the specification's bounds each has on a device.

use refcl_builtins::bounds::{
    self, GeometricBound, GeometricFn, Grade, HALF_GRADE_ULPS, ROUNDED, UNBOUNDED,
};
use refcl_builtins::op::{FloatOp, MathFn, ScalarOp};
use refcl_builtins::types::Arithmetic::{self, Double, Float, Half};
use refcl_ir::text::word;
use refcl_launch::Number;

use super::device::Promises;

/// `x`, `y` and `z` are of the measured type and `n` is an `int`. `part` and `count` take second
/// results, which are not measured.
#[rustfmt::skip]
const BASIC: &[(&str, FloatOp)] = {
    use FloatOp::*;
    &[
        ("x + y", Add), ("x - y", Sub), ("x * y", Mul), ("x / y", Div), ("1 / x", Div),
        ("sqrt(x)", Sqrt), ("fma(x, y, z)", Fma), ("ceil(x)", Ceil), ("floor(x)", Floor),
        ("rint(x)", Rint), ("round(x)", Round), ("trunc(x)", Trunc), ("fabs(x)", Abs),
        ("fmax(x, y)", Max), ("fmin(x, y)", Min), ("copysign(x, y)", CopySign),
    ]
};

#[rustfmt::skip]
const LIBRARY: &[(&str, MathFn)] = {
    use MathFn::*;
    &[
        ("rsqrt(x)", Rsqrt), ("cbrt(x)", Cbrt), ("hypot(x, y)", Hypot),
        ("degrees(x)", Degrees), ("radians(x)", Radians),
        ("exp(x)", Exp), ("exp2(x)", Exp2), ("exp10(x)", Exp10), ("expm1(x)", Expm1),
        ("log(x)", Log), ("log2(x)", Log2), ("log10(x)", Log10), ("log1p(x)", Log1p),
        ("sin(x)", Sin), ("cos(x)", Cos), ("sincos(x, &part)", Sin), ("tan(x)", Tan),
        ("sinpi(x)", Sinpi), ("cospi(x)", Cospi), ("tanpi(x)", Tanpi),
        ("asin(x)", Asin), ("acos(x)", Acos), ("atan(x)", Atan), ("atan2(x, y)", Atan2),
        ("asinpi(x)", Asinpi), ("acospi(x)", Acospi), ("atanpi(x)", Atanpi),
        ("atan2pi(x, y)", Atan2pi),
        ("sinh(x)", Sinh), ("cosh(x)", Cosh), ("tanh(x)", Tanh),
        ("asinh(x)", Asinh), ("acosh(x)", Acosh), ("atanh(x)", Atanh),
        ("pow(x, y)", Pow), ("pown(x, n)", Pown), ("powr(x, y)", Powr), ("rootn(x, n)", Rootn),
        ("erf(x)", Erf), ("erfc(x)", Erfc), ("tgamma(x)", Tgamma), ("lgamma(x)", Lgamma),
        ("fract(x, &part)", Fract), ("modf(x, &part)", ModfFraction),
        ("frexp(x, &count)", FrexpFraction), ("logb(x)", Logb), ("ldexp(x, n)", Ldexp),
        ("fmod(x, y)", Fmod), ("remainder(x, y)", Remainder), ("remquo(x, y, &count)", Remainder),
        ("maxmag(x, y)", MaxMag), ("minmag(x, y)", MinMag), ("fdim(x, y)", Fdim),
        ("nextafter(x, y)", NextAfter),
    ]
};

/// What follows `half_` and `native_`, and the expression that it stands for.
const APPROXIMATIONS: &[(&str, &str)] = &[
    ("cos(x)", "cos(x)"),
    ("divide(x, y)", "x / y"),
    ("exp(x)", "exp(x)"),
    ("exp2(x)", "exp2(x)"),
    ("exp10(x)", "exp10(x)"),
    ("log(x)", "log(x)"),
    ("log2(x)", "log2(x)"),
    ("log10(x)", "log10(x)"),
    ("powr(x, y)", "powr(x, y)"),
    ("recip(x)", "1 / x"),
    ("rsqrt(x)", "rsqrt(x)"),
    ("sin(x)", "sin(x)"),
    ("sqrt(x)", "sqrt(x)"),
    ("tan(x)", "tan(x)"),
];

const FLOAT_TYPES: [Arithmetic; 3] = [Float, Double, Half];
const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];
/// What rounding toward zero can cost.
const TRUNCATED: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Function {
    pub kind: Kind,
    /// The type of the operands.
    pub from: Arithmetic,
    pub to: Arithmetic,
}

/// A `rounding` is one of [`ROUNDINGS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Math {
        expression: &'static str,
        op: ScalarOp,
    },
    /// It need only work on moderate, normal numbers. `meaning` is a `Math` expression.
    Approximation {
        prefix: &'static str,
        call: &'static str,
        meaning: &'static str,
    },
    Geometric(GeometricFn, Grade),
    Convert {
        saturates: bool,
        rounding: &'static str,
    },
    StoreHalf {
        rounding: &'static str,
    },
    LoadHalf,
}

/// A function on scalars, or on vectors of one width.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub function: Function,
    pub width: usize,
}

fn math(ty: Arithmetic) -> impl Iterator<Item = Kind> {
    let ty = ty.scalar_type();
    let basic = BASIC.iter().map(move |&(text, op)| (text, ScalarOp::Float(op, ty)));
    let library = LIBRARY.iter().map(move |&(text, op)| (text, ScalarOp::Math(op, ty)));
    basic.chain(library).map(|(expression, op)| Kind::Math { expression, op })
}

impl Function {
    /// Those that [share inputs](Self::shares_inputs_with) are neighbours.
    pub fn all() -> Vec<Self> {
        use GeometricFn::{Cross, Distance, Dot, Length, Normalize};
        let mut all = Vec::new();
        let mut add = |kind, from, to| all.push(Self { kind, from, to });
        for ty in FLOAT_TYPES {
            math(ty).for_each(|kind| add(kind, ty, ty));
            for function in [Dot, Cross, Length, Distance, Normalize] {
                add(Kind::Geometric(function, Grade::Full), ty, ty);
            }
        }
        for prefix in ["half_", "native_"] {
            for &(call, meaning) in APPROXIMATIONS {
                add(Kind::Approximation { prefix, call, meaning }, Float, Float);
            }
        }
        for function in [Length, Distance, Normalize] {
            add(Kind::Geometric(function, Grade::Reduced), Float, Float);
        }
        let numbers = || Number::TYPES.into_iter().filter(|&ty| ty != Arithmetic::Bool);
        for from in numbers() {
            for to in numbers().filter(|&to| to != from && (from.is_float() || to.is_float())) {
                for saturates in [false, true].into_iter().filter(|&it| !(it && to.is_float())) {
                    for rounding in ROUNDINGS {
                        add(Kind::Convert { saturates, rounding }, from, to);
                    }
                }
            }
        }
        for from in [Float, Double] {
            for rounding in ROUNDINGS {
                add(Kind::StoreHalf { rounding }, from, Half);
            }
        }
        add(Kind::LoadHalf, Half, Float);
        all
    }

    /// What `--functions` calls it: a builtin's name, or an operator's expression without spaces.
    pub fn name(self) -> String {
        let call = Form { function: self, width: 1 }.call();
        call.split('(').next().unwrap_or_default().replace(' ', "")
    }

    /// The function whose result it approximates, or else itself.
    pub fn meaning(self) -> Self {
        let Kind::Approximation { meaning, .. } = self.kind else { return self };
        let found = math(self.from)
            .find(|it| matches!(it, Kind::Math { expression, .. } if *expression == meaning));
        Self { kind: found.expect("the tables have every meaning"), ..self }
    }

    /// Those of `x`, `y`, `z` and `n` that it takes.
    pub fn operands(self) -> Vec<&'static str> {
        if self.kind == Kind::LoadHalf {
            return vec!["x"];
        }
        let call = Form { function: self, width: 1 }.call();
        let is_used =
            |operand: &&str| call.split(|c: char| !c.is_alphanumeric()).any(|it| it == *operand);
        ["x", "y", "z", "n"].into_iter().filter(is_used).collect()
    }

    /// The floating-point types that a device must have for it. Any can keep a `half` in memory.
    pub fn float_types(self) -> impl Iterator<Item = Arithmetic> {
        let is_needed = move |&ty: &Arithmetic| ty.is_float() && !self.only_stores(ty);
        [self.from, self.to].into_iter().filter(is_needed)
    }

    fn only_stores(self, ty: Arithmetic) -> bool {
        ty == Half && matches!(self.kind, Kind::StoreHalf { .. } | Kind::LoadHalf)
    }

    pub fn exists_on(self, device: &Promises) -> bool {
        let is_long = |ty| matches!(ty, Arithmetic::Long | Arithmetic::ULong);
        self.float_types().all(|ty| device.types.contains(&ty))
            && (device.has_long || !is_long(self.from) && !is_long(self.to))
    }

    pub fn has_width(self, width: usize) -> bool {
        match self.kind {
            Kind::Geometric(GeometricFn::Cross, _) => matches!(width, 3 | 4),
            Kind::Geometric(..) => width <= 4,
            _ => true,
        }
    }

    /// Whether one kernel can measure both, as they differ only in rounding and saturation.
    pub fn shares_inputs_with(self, other: Self) -> bool {
        let is_alike = matches!(
            (self.kind, other.kind),
            (Kind::Convert { .. }, Kind::Convert { .. })
                | (Kind::StoreHalf { .. }, Kind::StoreHalf { .. })
        );
        self == other || is_alike && (self.from, self.to) == (other.from, other.to)
    }

    /// Whether the device may take a subnormal operand or result of this type for zero.
    pub fn may_flush(self, ty: Arithmetic, device: &Promises) -> bool {
        match self.kind {
            Kind::Approximation { .. } => true,
            _ if self.only_stores(ty) => device.embedded,
            _ => ty.is_float() && !device.subnormals.contains(&ty),
        }
    }

    /// Whether it rounds in the device's default mode, and that is toward zero.
    fn truncates_on(self, device: &Promises) -> bool {
        use FloatOp::{Add, Div, Fma, Mul, Sqrt, Sub};
        let truncates = |ty| device.rounds_toward_zero.contains(&ty);
        match self.kind {
            Kind::Math { op: ScalarOp::Float(Add | Sub | Mul | Div | Sqrt | Fma, _), .. }
            | Kind::Math {
                op: ScalarOp::Math(MathFn::Fdim | MathFn::Fract | MathFn::Ldexp, _),
                ..
            }
            | Kind::Convert { rounding: "", .. } => truncates(self.to),
            Kind::StoreHalf { rounding: "" } => truncates(self.from) || truncates(Half),
            _ => false,
        }
    }
}

impl Form {
    /// What follows a type's name to make it this wide.
    pub fn suffix(self) -> String {
        if self.width == 1 { String::new() } else { self.width.to_string() }
    }

    /// In OpenCL C. The work-item is `i`, the buffer of `x` is `xs`, and that of the results `out`.
    pub fn call(self) -> String {
        let width = self.suffix();
        match self.function.kind {
            Kind::Math { expression, .. } => expression.into(),
            Kind::Approximation { prefix, call, .. } => format!("{prefix}{call}"),
            Kind::Geometric(function, grade) => {
                let prefix = if grade == Grade::Full { "" } else { "fast_" };
                let is_unary = matches!(function, GeometricFn::Length | GeometricFn::Normalize);
                format!("{prefix}{}({})", word(&function), if is_unary { "x" } else { "x, y" })
            }
            Kind::Convert { saturates, rounding } => {
                let (to, sat) = (self.function.to.name(), if saturates { "_sat" } else { "" });
                format!("convert_{to}{width}{sat}{rounding}(x)")
            }
            Kind::StoreHalf { rounding } => format!("vstore_half{width}{rounding}(x, i, out)"),
            Kind::LoadHalf => format!("vload_half{width}(i, xs)"),
        }
    }

    pub fn result_width(self) -> usize {
        use GeometricFn::{Distance, Dot, Length};
        match self.function.kind {
            Kind::Geometric(Dot | Length | Distance, _) => 1,
            _ => self.width,
        }
    }

    /// The errors of `dot` and `cross` are absolute. They are counted in units of this epsilon
    /// times the square of the largest operand, which is the bound of a `dot` of scalars.
    pub fn epsilon(self) -> Option<f64> {
        let Kind::Geometric(GeometricFn::Dot | GeometricFn::Cross, grade) = self.function.kind
        else {
            return None;
        };
        match bounds::geometric(GeometricFn::Dot, grade, self.function.to.scalar_type(), 1) {
            GeometricBound::OfLargestSquared(epsilon) => Some(epsilon),
            GeometricBound::Ulps(_) => None,
        }
    }

    /// In ULPs, or else in the units of [`Self::epsilon`].
    pub fn bound(self, device: &Promises) -> f64 {
        let Function { kind, to, .. } = self.function;
        let bound = match kind {
            Kind::Math { op, .. } => bounds::ulps(op, device.embedded),
            Kind::Approximation { prefix: "half_", .. } => HALF_GRADE_ULPS,
            Kind::Approximation { .. } => UNBOUNDED,
            Kind::Geometric(..) if device.embedded && to != Double => UNBOUNDED,
            Kind::Geometric(function, grade) => {
                match bounds::geometric(function, grade, to.scalar_type(), self.width as u8) {
                    GeometricBound::Ulps(ulps) => ulps,
                    GeometricBound::OfLargestSquared(factor) => {
                        factor / self.epsilon().unwrap_or(1.0)
                    }
                }
            }
            Kind::Convert { .. } | Kind::StoreHalf { .. } | Kind::LoadHalf => ROUNDED,
        };
        if self.function.truncates_on(device) { bound.max(TRUNCATED) } else { bound }
    }
}
