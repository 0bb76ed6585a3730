//! What each result should be, and which inputs prove nothing since the device may choose the result.
//!
//! The exact value of a `float` or `half` function is refcl's `double` result, so errors have
//! fractions. For a `double` function, and one that must be correctly rounded, it is the correctly
//! rounded result. Geometric functions have a [reference of their own](geometry).

use anyhow::Result;
use refcl::Device;
use refcl_builtins::bounds::{GeometricFn, Grade, ROUNDED};
use refcl_builtins::types::Arithmetic;
use refcl_launch::Number;

use super::device::Promises;
use super::format::Format;
use super::functions::{Form, Function, Kind};
use super::geometry::{self, Wide};
use super::inputs::Operand;
use super::kernel::results_on_refcl;

#[derive(Clone, Copy)]
pub struct Expected {
    pub rounded: Number,
    exact: Wide,
    /// What an error is counted in.
    unit: f64,
}

impl Expected {
    pub fn error(&self, actual: Number) -> f64 {
        if !actual.ty.is_float() {
            return actual.to_integer().abs_diff(self.rounded.to_integer()) as f64;
        }
        let Wide { value, remainder } = self.exact;
        Format::of(actual.ty).distance(value, remainder, actual.to_f64()) / self.unit
    }

    pub fn is_rounded_to(&self, actual: Number) -> bool {
        let (rounded, value) = (self.rounded.to_f64(), actual.to_f64());
        self.rounded == actual
            || rounded == 0.0 && value == 0.0
            || rounded.is_nan() && value.is_nan()
    }
}

/// Whether errors are taken from a result that is more precise than the type.
fn has_finer_reference(form: Form, device: &Promises) -> bool {
    matches!(form.function.kind, Kind::Geometric(..))
        || form.function.to != Arithmetic::Double && form.bound(device) > ROUNDED
}

/// The largest [`Expected::error`] that may be within the bound.
pub fn allowed_error(form: Form, device: &Promises) -> f64 {
    match form.bound(device) {
        bound if has_finer_reference(form, device) => bound,
        ROUNDED => 0.0,
        // The rounded result may itself be half a unit from the exact one.
        bound => bound + ROUNDED,
    }
}

/// One for each result, or None where it is left out. Unless the function is geometric, they serve
/// for every width.
pub fn expected(
    refcl: &Device,
    device: &Promises,
    form: Form,
    operands: &[Operand],
) -> Result<Vec<Option<Expected>>> {
    let function = match form.function.kind {
        Kind::Geometric(function, grade) => {
            return Ok(of_vectors(device, form, function, grade, operands));
        }
        _ => form.function.meaning(),
    };
    let rounded = results_on_refcl(refcl, Form { function, width: 1 }, operands)?;
    let exact = match function.kind {
        _ if !has_finer_reference(form, device) => &rounded,
        Kind::Math { .. } => {
            let (from, to) = (Arithmetic::Double, Arithmetic::Double);
            let form = Form { function: Function { from, to, ..function }, width: 1 };
            &results_on_refcl(refcl, form, &Vec::from_iter(operands.iter().map(as_doubles)))?
        }
        _ => &operands[0].values,
    };

    let (to, format) = (function.to, Format::of(function.to));
    let [in_operand, in_result] =
        [function.from, to].map(|ty| OpenValues::new(form.function, ty, device));
    let must_be_in_range =
        !to.is_float() && matches!(function.kind, Kind::Convert { saturates: false, .. });
    let one = |index: usize| {
        let (rounded, exact) = (rounded[index], exact[index].to_f64());
        let mut inputs = operands.iter().map(|it| it.values[index]).filter(|it| it.ty.is_float());
        let is_open = inputs.any(|it| in_operand.covers(it.to_f64()))
            || [exact, rounded.to_f64()].into_iter().any(|it| in_result.covers(it))
            || must_be_in_range && !is_in_range(operands[0].values[index].to_f64(), to);
        (!is_open).then(|| Expected { rounded, exact: exact.into(), unit: format.ulp(exact) })
    };
    Ok((0..rounded.len()).map(one).collect())
}

fn as_doubles(operand: &Operand) -> Operand {
    let widen = |&it: &Number| {
        if it.ty.is_float() { Number::rounded(Arithmetic::Double, it.to_f64()) } else { it }
    };
    Operand { name: operand.name, values: operand.values.iter().map(widen).collect() }
}

/// Whether a number lies between the least and the greatest value of an integer type.
fn is_in_range(value: f64, ty: Arithmetic) -> bool {
    let fits = |whole: f64| Number::integer(ty, whole as i128).is_some();
    value.is_finite() && fits(value.floor()) && fits(value.ceil())
}

/// The values of one type that a device need not get right.
#[derive(Clone, Copy)]
struct OpenValues {
    format: Format,
    flushes: bool,
    lacks_infinities: bool,
}

impl OpenValues {
    fn new(function: Function, ty: Arithmetic, device: &Promises) -> Self {
        let lacks_infinities = ty == Arithmetic::Float && !device.has_float_infinities;
        Self { format: Format::of(ty), flushes: function.may_flush(ty, device), lacks_infinities }
    }

    fn covers(self, value: f64) -> bool {
        self.flushes && self.format.is_subnormal(value)
            || self.lacks_infinities && !value.is_finite()
    }
}

/// The specification's bounds take no account of underflow, so what comes near it is left out on
/// every device.
fn of_vectors(
    device: &Promises,
    form: Form,
    function: GeometricFn,
    grade: Grade,
    operands: &[Operand],
) -> Vec<Option<Expected>> {
    let ty = form.function.to;
    let open = OpenValues { flushes: true, ..OpenValues::new(form.function, ty, device) };
    let (format, epsilon) = (open.format, form.epsilon());
    let [xs, ys] = [0, operands.len() - 1]
        .map(|it| Vec::from_iter(operands[it].values.iter().map(|it| it.to_f64())));
    let mut all = Vec::new();
    for (x, y) in xs.chunks_exact(form.width).zip(ys.chunks_exact(form.width)) {
        let largest = x.iter().chain(y).fold(0.0, |most, it| it.abs().max(most));
        let absolute_unit = epsilon.map(|epsilon| largest * largest * epsilon);
        // What a length is taken of.
        let is_distance = function == GeometricFn::Distance;
        let mut sides = x.iter().zip(y).map(|(x, y)| if is_distance { x - y } else { *x });
        let least_side =
            if grade == Grade::Full { format.min_normal() } else { format.min_normal().sqrt() };
        let is_open = x.iter().chain(y).any(|&it| open.covers(it))
            || sides.any(|side| side != 0.0 && side.abs() <= least_side)
            || absolute_unit.is_some_and(|unit| unit < 2.0 * format.min_normal());
        all.extend(geometry::evaluate(function, x, y).into_iter().map(|exact| {
            let rounded = Number::rounded(ty, exact.value);
            let unit = absolute_unit.unwrap_or_else(|| format.ulp(exact.value));
            (!is_open && !open.covers(exact.value)).then_some(Expected { rounded, exact, unit })
        }));
    }
    all
}
