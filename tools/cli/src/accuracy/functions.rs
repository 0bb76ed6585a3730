//! The builtins that are measured, with the errors that the specification's full profile allows.

use refcl_builtins::types::Arithmetic;

/// The bound of a function that must be exact or correctly rounded.
pub const ROUNDED: f64 = 0.5;
/// The specification sets no bound.
const ANY: f64 = f64::INFINITY;

/// Expressions with their bounds in ULPs for `float`, `double` and `half`. `x`, `y` and `z` are of
/// that type and `n` is an `int`; `part` and `count` take second results, which are not measured.
const BOUNDS: &[(&[&str], [f64; 3])] = &[
    (&["x + y", "x - y", "x * y"], [ROUNDED; 3]),
    (&["x / y", "1 / x"], [2.5, ROUNDED, 1.0]),
    (&["sqrt(x)"], [3.0, ROUNDED, 1.5]),
    (&["rsqrt(x)"], [2.0, 2.0, 1.0]),
    (&["cbrt(x)", "log1p(x)", "degrees(x)", "radians(x)"], [2.0, 2.0, 2.0]),
    (&["exp(x)", "exp2(x)", "exp10(x)", "expm1(x)"], [3.0, 3.0, 2.0]),
    (&["log(x)", "log2(x)", "log10(x)"], [3.0, 3.0, 2.0]),
    (&["sin(x)", "cos(x)", "sincos(x, &part)", "sinpi(x)", "cospi(x)"], [4.0, 4.0, 2.0]),
    (&["asin(x)", "acos(x)", "sinh(x)", "cosh(x)", "asinh(x)", "acosh(x)"], [4.0, 4.0, 2.0]),
    (&["hypot(x, y)"], [4.0, 4.0, 2.0]),
    (&["tan(x)"], [5.0, 5.0, 2.5]),
    (&["tanh(x)", "atan(x)", "atanh(x)", "asinpi(x)", "acospi(x)", "atanpi(x)"], [5.0, 5.0, 2.0]),
    (&["tanpi(x)", "atan2(x, y)", "atan2pi(x, y)"], [6.0, 6.0, 2.0]),
    (&["pow(x, y)", "pown(x, n)", "powr(x, y)", "rootn(x, n)"], [16.0, 16.0, 4.0]),
    (&["erf(x)", "erfc(x)", "tgamma(x)"], [16.0, 16.0, 4.0]),
    (&["lgamma(x)"], [ANY; 3]),
    (&["ceil(x)", "floor(x)", "rint(x)", "round(x)", "trunc(x)", "fabs(x)"], [ROUNDED; 3]),
    (&["fract(x, &part)", "modf(x, &part)", "frexp(x, &count)", "logb(x)"], [ROUNDED; 3]),
    (&["fmod(x, y)", "remainder(x, y)", "remquo(x, y, &count)", "ldexp(x, n)"], [ROUNDED; 3]),
    (&["fmax(x, y)", "fmin(x, y)", "maxmag(x, y)", "minmag(x, y)", "fdim(x, y)"], [ROUNDED; 3]),
    (&["copysign(x, y)", "nextafter(x, y)", "fma(x, y, z)"], [ROUNDED; 3]),
];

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
const APPROXIMATE_BOUNDS: [(&str, f64); 2] = [("half_", 8192.0), ("native_", ANY)];

pub const TYPES: [Arithmetic; 3] = [Arithmetic::Float, Arithmetic::Double, Arithmetic::Half];

pub struct Function {
    pub ty: Arithmetic,
    pub expression: String,
    /// The expression whose exact value it approximates, which `double` can compute.
    pub meaning: &'static str,
    pub bound: f64,
}

impl Function {
    pub fn all() -> Vec<Self> {
        let mut functions = Vec::new();
        for (column, ty) in TYPES.into_iter().enumerate() {
            for (expressions, bounds) in BOUNDS {
                functions.extend(expressions.iter().map(|&meaning| Self {
                    ty,
                    expression: meaning.into(),
                    meaning,
                    bound: bounds[column],
                }));
            }
        }
        for (prefix, bound) in APPROXIMATE_BOUNDS {
            functions.extend(APPROXIMATIONS.iter().map(|&(call, meaning)| Self {
                ty: Arithmetic::Float,
                expression: format!("{prefix}{call}"),
                meaning,
                bound,
            }));
        }
        functions
    }

    /// What `--functions` calls it: a builtin's name, or an operator's expression without spaces.
    pub fn name(&self) -> String {
        self.expression.split('(').next().unwrap_or_default().replace(' ', "")
    }

    /// Approximations need only work on moderate, normal numbers.
    pub fn is_approximation(&self) -> bool {
        self.expression != self.meaning
    }

    pub fn uses(&self, operand: &str) -> bool {
        self.expression.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == operand)
    }
}
