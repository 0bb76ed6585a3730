//! The few calls into MPFR that the reference needs.

#![expect(unsafe_code, reason = "this calls a C library")]

use std::ffi::{c_int, c_long, c_ulong};
use std::sync::LazyLock;

use libloading::Library;

use crate::function::Limits;

/// `mpfr_rnd_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) enum Direction {
    Nearest = 0,
    Up = 2,
    Down = 3,
}

/// `mpfr_t`.
#[repr(C)]
pub(crate) struct Number {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_ulong,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let name = if cfg!(target_os = "macos") { "libmpfr.6.dylib" } else { "libmpfr.so.6" };
    // SAFETY: loading MPFR runs no code that has preconditions.
    unsafe { Library::new(name) }.expect("these checks need MPFR (on Debian, libmpfr6)")
});

/// Wraps each `mpfr_NAME`. All of them accept any initialised numbers and any integers used here.
/// `init2` and `clear` begin and end that state, and only `Number` itself may call them.
macro_rules! functions {
    ($($($name:ident)+: $parameters:tt -> $result:ty;)+) => {
        $($(functions!(@one $name $parameters -> $result);)+)+
    };
    (@one $name:ident ($($parameter:ident: $ty:ty),*) -> $result:ty) => {
        pub(crate) fn $name($($parameter: $ty),*) -> $result {
            static FUNCTION: LazyLock<extern "C" fn($($ty),*) -> $result> = LazyLock::new(|| {
                // SAFETY: the signature is that of `mpfr.h`, and the library is never unloaded.
                *unsafe { LIBRARY.get(concat!("mpfr_", stringify!($name))) }
                    .expect("these checks need MPFR 4.2 or later")
            });
            FUNCTION($($parameter),*)
        }
    };
}

functions! {
    acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp2
    exp10 expm1 frac gamma log log2 log10 log1p rec_sqrt sin sinh sinpi tan tanh tanpi:
        (result: &mut Number, x: &Number, direction: Direction) -> c_int;
    add atan2 atan2pi dim div fmod hypot max min mul pow powr remainder:
        (result: &mut Number, x: &Number, y: &Number, direction: Direction) -> c_int;
    div_si mul_2si pow_si rootn_si:
        (result: &mut Number, x: &Number, n: c_long, direction: Direction) -> c_int;
    lgamma: (result: &mut Number, sign: &mut c_int, x: &Number, direction: Direction) -> c_int;
    remquo: (
        result: &mut Number, quotient: &mut c_long, x: &Number, y: &Number, direction: Direction
    ) -> c_int;
    frexp: (exponent: &mut c_long, result: &mut Number, x: &Number, direction: Direction) -> c_int;
    const_pi: (result: &mut Number, direction: Direction) -> c_int;
    check_range subnormalize: (x: &mut Number, ternary: c_int, direction: Direction) -> c_int;
    set_d: (result: &mut Number, value: f64, direction: Direction) -> c_int;
    get_d: (x: &Number, direction: Direction) -> f64;
    set_emin set_emax: (exponent: c_long) -> c_int;
    init2: (x: &mut Number, precision: c_long) -> ();
    clear: (x: &mut Number) -> ();
}

impl Number {
    pub fn with_precision(bits: i32) -> Self {
        let mut number = Self { precision: 0, sign: 0, exponent: 0, limbs: std::ptr::null_mut() };
        init2(&mut number, bits.into());
        number
    }

    pub fn new(value: f64) -> Self {
        let mut number = Self::with_precision(f64::MANTISSA_DIGITS as i32);
        set_d(&mut number, value, Direction::Nearest);
        number
    }
}

impl Drop for Number {
    fn drop(&mut self) {
        clear(self);
    }
}

/// The result of `compute`, rounded once as a type with these `limits` would round it.
pub(crate) fn rounded(
    limits: Limits,
    direction: Direction,
    compute: impl FnOnce(&mut Number, Direction) -> c_int,
) -> f64 {
    /// MPFR's default. The range is per thread.
    const WIDE_RANGE: c_long = (1 << 30) - 1;
    let mut result = Number::with_precision(limits.digits);
    let ternary = compute(&mut result, direction);
    set_emin((limits.tiniest() + 1).into());
    set_emax(limits.max_exponent.into());
    let ternary = check_range(&mut result, ternary, direction);
    subnormalize(&mut result, ternary, direction);
    set_emin(-WIDE_RANGE);
    set_emax(WIDE_RANGE);
    get_d(&result, direction)
}
