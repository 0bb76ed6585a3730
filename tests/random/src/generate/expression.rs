//! Expressions without side effects. Each has exactly the type that was asked for, and binds as
//! tightly as a cast.

use super::Generator;
use crate::choice::{Chooser, weighted};
use crate::types::{Class, Type};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
const ROUNDINGS: [&str; 6] = ["", "", "_rte", "_rtz", "_rtp", "_rtn"];

/// A scalar's bits as an integer, which are the same for every NaN.
pub(super) fn bits_of(ty: Type, value: &str) -> String {
    if ty.is_float() { format!("{ty}_bits({value})") } else { value.into() }
}

/// Converts as a cast would, but saturates where a cast is undefined.
fn converted(from: Type, to: Type, value: String) -> String {
    match (from.is_float() && !to.is_float(), to.is_vector()) {
        _ if from == to => value,
        // Peers disagree on a NaN here.
        (true, _) => format!("convert_{to}_sat(fmax({value}, ({from})(-INFINITY)))"),
        (false, true) => format!("convert_{to}({value})"),
        (false, false) => format!("({to}){value}"),
    }
}

impl Generator {
    pub(super) fn value(&mut self, ty: Type, depth: usize) -> String {
        if depth == 0 {
            return self.leaf(ty, 0);
        }
        let below = if self.favours_control { 0 } else { depth - 1 };
        weighted!(self;
            8 => self.leaf(ty, below),
            14, if ty.is_float() => self.float_operation(ty, below),
            14, if !ty.is_float() => self.integer_operation(ty, below),
            3 => self.conversion(ty, below),
            2 => {
                let [a, b] = self.values(ty, below);
                format!("({ty})({} ? {a} : {b})", self.condition(below))
            },
            1, if !ty.is_vector() => format!("({ty}){}", self.condition(below)),
            6, if ty.is_vector() => self.vector_operation(ty, below),
            1 => self.pure_call(ty, below).unwrap_or_else(|| self.leaf(ty, below)),
        )
    }

    fn values<const N: usize>(&mut self, ty: Type, depth: usize) -> [String; N] {
        [(); N].map(|()| self.value(ty, depth))
    }

    /// An `int` that is 0 or 1.
    pub(super) fn condition(&mut self, depth: usize) -> String {
        let (ty, comparison) = (self.any_type(), self.pick(&COMPARISONS));
        let (below, varying) = (depth.saturating_sub(1), !self.scope.position.wants_uniform);
        weighted!(self;
            4 => {
                let [a, b] = self.values(ty.component(), depth);
                format!("({a} {comparison} {b})")
            },
            3 => {
                let value = self.value(Type::UINT, depth);
                format!("({value} % {} {comparison} 1)", self.random.u8(2..6))
            },
            3 => {
                let (items, sizes) = (self.items(), [self.group_size(), self.items(), 4]);
                let (index, size) = (self.index(items, below), self.pick(&sizes));
                format!("({index} {comparison} {})", self.random.usize(..size))
            },
            2, if varying => self.uniformly(|it| it.condition(depth)),
            3, if depth > 0 => {
                let (a, b) = (self.condition(below), self.condition(below));
                format!("({a} {} {b})", self.pick(&["&&", "&&", "||", "||", "&", "|", "^"]))
            },
            1, if depth > 0 => format!("(!{})", self.condition(below)),
            3, if ty.is_vector() => {
                let [a, b] = self.values(ty, below);
                format!("{}({a} {comparison} {b})", self.pick(&["any", "all"]))
            },
        )
    }

    fn leaf(&mut self, ty: Type, depth: usize) -> String {
        let scalar = ty.component();
        let place = weighted!(self;
            10 => self.find_place(|place| place.ty == ty),
            3 => self.find_place(|place| place.ty.component() == scalar),
            3 => self.find_place(|_| true),
            5 => None,
        );
        let Some(place) = place else {
            return weighted!(self;
                3 => self.literal(ty),
                2 => format!("({ty})(({scalar}){})", self.query(depth)),
            );
        };
        let lvalue = self.lvalue(&place, depth);
        let resized = match (place.ty.is_vector(), ty.is_vector()) {
            _ if place.ty.width == ty.width && (!ty.is_vector() || self.random.bool()) => lvalue,
            (true, _) => format!("{lvalue}.{}", self.swizzle(place.ty.width, ty.width)),
            (false, _) => format!("({})({lvalue})", place.ty.with_width(ty.width)),
        };
        converted(place.ty.with_width(ty.width), ty, resized)
    }

    fn swizzle(&mut self, from: usize, to: usize) -> String {
        if from == 2 * to && self.random.bool() {
            return self.pick(&["lo", "hi", "even", "odd"]).into();
        }
        (0..to).fold("s".into(), |text, _| format!("{text}{:x}", self.random.usize(..from)))
    }

    pub(super) fn literal(&mut self, ty: Type) -> String {
        if ty.is_vector() {
            let count = self.pick(&[1, ty.width]);
            let parts: Vec<_> = (0..count).map(|_| self.literal(ty.component())).collect();
            return format!("(({ty})({}))", parts.join(", "));
        }
        let bits = ty.random_bits(&mut self.random);
        let real = match (ty.class, ty.bits) {
            (Class::Float, 32) => f32::from_bits(bits as u32).into(),
            (Class::Float, _) => f64::from_bits(bits),
            _ => return format!("({ty}){bits}ul"),
        };
        match real {
            _ if real.is_nan() => format!("({ty})NAN"),
            _ if real.is_infinite() => format!("({ty})INFINITY"),
            _ => format!("({ty}){real:?}"),
        }
    }

    fn conversion(&mut self, ty: Type, depth: usize) -> String {
        let from = self.any_type().with_width(ty.width);
        let (value, rounding) = (self.value(from, depth), self.pick(&ROUNDINGS));
        let (low, high) = (format!("({from})(0)"), format!("({from})(127)"));
        weighted!(self;
            3 => converted(from, ty, value),
            1, if !from.is_float() && !ty.is_float() => format!("convert_{ty}_sat({value})"),
            2, if ty.is_float() => format!("convert_{ty}{rounding}({value})"),
            2, if from.is_float() && !ty.is_float() => {
                format!("convert_{ty}{rounding}(fmin(fmax({value}, {low}), {high}))")
            },
            2, if from.is_float() && !ty.is_float() && !ty.is_vector() => {
                format!("({ty}){}", bits_of(from, &value))
            },
        )
    }

    fn float_operation(&mut self, ty: Type, depth: usize) -> String {
        let [a, b] = self.values(ty, depth);
        let unary = ["fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"];
        weighted!(self;
            8 => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "*", "/"])),
            1 => format!("(- {a})"),
            2 => format!("{}({a})", self.pick(&unary)),
            1 => format!("fma({a}, {b}, {})", self.value(ty, depth)),
            // The sum hides which of two zeros was taken.
            1 => format!("({}({a}, {b}) + ({ty})(0))", self.pick(&["fmin", "fmax"])),
        )
    }

    fn integer_operation(&mut self, ty: Type, depth: usize) -> String {
        let a = self.value(ty, depth);
        let b = if self.one_in(3) { self.literal(ty) } else { self.value(ty, depth) };
        let (is_signed, unsigned) = (ty.class == Class::Signed, ty.with_class(Class::Unsigned));
        let (division, ring) = (self.pick(&["/", "%"]), self.pick(&["+", "+", "-", "*", "<<"]));
        let number = |value: i32| format!("({ty})({value})");
        let binary = ["min", "max", "rotate", "mul_hi", "hadd", "rhadd", "add_sat", "sub_sat"];
        let operation = weighted!(self;
            10 => if ty.is_vector() {
                format!("as_{ty}(as_{unsigned}({a}) {ring} as_{unsigned}({b}))")
            } else {
                let wide = unsigned.with_bits(ty.bits.max(32));
                format!("({wide}){a} {ring} ({wide}){b}")
            },
            3, if is_signed && !ty.is_vector() => {
                format!("(short){a} {} (char){b}", self.pick(&["+", "-", "*"]))
            },
            5 => format!("{a} {} {b}", self.pick(&["&", "|", "^", ">>"])),
            1 => format!("{a} >> {}", number(self.random.i32(0..64))),
            1 => format!("~{a}"),
            2 => format!("{a} {division} {}", number(self.pick(&[1, 2, 3, 7, 8, 10, 64, 127, -2, -5]))),
            1 => format!("{a} {division} (({b} & {}) + {})", number(63), number(1)),
            1, if is_signed => format!("{a} {division} (~({b} & {}) - {})", number(63), number(1)),
            1, if !is_signed => format!("{a} {division} ({b} | {})", number(1)),
            1, if !ty.is_vector() => format!("{b} > 0 ? {a} {division} {b} : 1"),
            3 => format!("{}({a}, {b})", self.pick(&binary)),
            1 => format!("{}({a})", self.pick(&["clz", "popcount"])),
            1 => format!("as_{ty}(abs_diff({a}, {b}))"),
            1 => format!("bitselect({a}, {b}, {})", self.value(ty, depth)),
            1 => format!("clamp({a}, {}, {})", number(3), number(100)),
        );
        format!("(({ty})({operation}))")
    }

    fn vector_operation(&mut self, ty: Type, depth: usize) -> String {
        let ([a, b], comparison) = (self.values(ty, depth), self.pick(&COMPARISONS));
        let unsigned = ty.with_class(Class::Unsigned);
        weighted!(self;
            3 => {
                let (mut rest, mut parts) = (ty.width, Vec::new());
                while rest > 0 {
                    let width = [8, 4, 3, 2, 1].into_iter().skip(self.random.usize(..5));
                    let width = width.filter(|&it| it <= rest && it < ty.width).max().unwrap_or(1);
                    parts.push(self.value(ty.with_width(width), depth.min(1)));
                    rest -= width;
                }
                format!("(({ty})({}))", parts.join(", "))
            },
            1 => format!("({a}).{}", self.swizzle(ty.width, ty.width)),
            1 => format!("({} {comparison} {a} ? {a} : {b})", self.value(ty, 0)),
            1 => format!("select({a}, {b}, {})", self.value(unsigned, depth)),
            1, if ty.class == Class::Signed => format!("({a} {comparison} {b})"),
            1, if ty.width < 8 && ty.width != 3 => {
                format!("shuffle2({a}, {b}, {})", self.value(unsigned, depth))
            },
        )
    }
}
