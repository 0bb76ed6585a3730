//! Runs one function on many inputs, on refcl and on the other driver, and finds the worst error.
//!
//! The errors of `float` and `half` functions are taken from refcl's `double` result, so they have
//! fractions. Those of `double` functions are taken from the correctly rounded result.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use refcl::internal::Replay;
use refcl::{Device, Permission, Program};
use refcl_builtins::types::Arithmetic;
use refcl_ir::TranslationUnit;
use refcl_launch::{Binding, Element, Launch, Memory, Number, Sizes, Storage, Value};

use super::functions::{Function, ROUNDED};
use crate::foreign::{Driver, Failure};

const OPERANDS: [&str; 4] = ["x", "y", "z", "n"];
const SPECIAL: [f64; 14] = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    1.0,
    -1.0,
    1.5,
    2.0,
    -2.0,
    3.0,
    -3.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// A value for each of [`OPERANDS`].
type Sample = [f64; 4];

pub struct Measurement {
    /// Infinite if one side alone has a NaN.
    pub ulps: f64,
    pub exceeds_bound: bool,
    /// The share of results that are the correctly rounded one.
    pub correctly_rounded: f64,
    pub input: Vec<(&'static str, Number)>,
    pub expected: Number,
    pub actual: Number,
}

/// The bits of precision, and the exponent of the largest power of two.
fn format(ty: Arithmetic) -> (i32, i32) {
    match ty {
        Arithmetic::Half => (11, 15),
        Arithmetic::Float => (24, 127),
        _ => (53, 1023),
    }
}

/// Every pair of special values, then in turn any bits at all, and numbers of everyday sizes.
fn samples(function: &Function, count: usize) -> Vec<Sample> {
    let (ty, mut random) = (function.ty, fastrand::Rng::with_seed(0));
    let sample = |index: usize| {
        let mut sample = [0.0; 4];
        for (operand, value) in sample.iter_mut().enumerate() {
            let everyday = (random.f64() - 0.5) * f64::from(1 << random.u32(1..8));
            let any = Number { ty, bits: ty.scalar_type().truncate(random.u64(..)) }.to_f64();
            let drawn = match index {
                _ if function.is_approximation() => everyday,
                _ if operand < 2 && index < SPECIAL.len().pow(2) => {
                    SPECIAL[index / SPECIAL.len().pow(operand as u32) % SPECIAL.len()]
                }
                _ if index.is_multiple_of(2) && !any.is_nan() => any,
                _ => everyday,
            };
            *value =
                if operand == 3 { everyday.round() } else { Number::rounded(ty, drawn).to_f64() };
        }
        if function.is_approximation()
            && ["log", "sqrt", "pow"].iter().any(|it| function.meaning.contains(it))
        {
            sample[0] = sample[0].abs();
        }
        sample
    };
    (0..count).map(sample).collect()
}

fn operand(ty: Arithmetic, index: usize, sample: &Sample) -> Number {
    match OPERANDS[index] {
        "n" => Number { ty: Arithmetic::Int, bits: (sample[index] as i32).cast_unsigned().into() },
        _ => Number::rounded(ty, sample[index]),
    }
}

fn launch(ty: Arithmetic, expression: &str, samples: &[Sample]) -> Launch {
    let extension = match ty {
        Arithmetic::Half => "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        Arithmetic::Double => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable",
        _ => "",
    };
    let text = format!(
        "{extension}
        typedef {} real;
        kernel void measure(global real *xs, global real *ys, global real *zs, global int *ns,
                            global real *results) {{
            size_t i = get_global_id(0);
            real x = xs[i], y = ys[i], z = zs[i], part;
            int n = ns[i], count;
            results[i] = {expression};
        }}\n",
        ty.name()
    );
    let unit = TranslationUnit {
        name: "accuracy.cl".into(),
        text: text.into(),
        options: String::new(),
        headers: BTreeMap::new(),
    };
    let (mut storages, mut arguments) = (Vec::new(), Vec::new());
    // The results start as a copy of `x`.
    for index in [0, 1, 2, 3, 0] {
        let element = Element::scalar(operand(ty, index, &Sample::default()).ty);
        let mut bytes = vec![0; samples.len() * element.size()];
        for (place, sample) in bytes.chunks_mut(element.size()).zip(samples) {
            operand(ty, index, sample).write(place);
        }
        let value =
            Value::Memory(Memory::new(storages.len(), 0..bytes.len(), Permission::ReadWrite));
        arguments.push(Binding { name: OPERANDS[index].into(), element, value });
        storages.push(bytes.into());
    }
    let sizes = Sizes { global: vec![samples.len()], ..Sizes::default() };
    Launch {
        units: vec![unit],
        kernel: "measure".into(),
        sizes,
        storages,
        arguments,
        variables: Vec::new(),
    }
}

fn results(ty: Arithmetic, storages: &[Storage]) -> Vec<Number> {
    let (bytes, element) = (&storages[OPERANDS.len()], Element::scalar(ty));
    element.slots(bytes.len()).map(|slot| slot.read(bytes)).collect()
}

fn on_refcl(
    device: &Device,
    ty: Arithmetic,
    expression: &str,
    samples: &[Sample],
) -> Result<Vec<Number>> {
    let launch = launch(ty, expression, samples);
    let (_, storages) =
        Replay::new(&Program::from_units(device, &launch.units, Path::new(""))?, &launch)?.run()?;
    Ok(results(ty, &storages))
}

/// How far `actual` is from `exact`, in the last place that `exact` has in the type.
fn ulp_error(ty: Arithmetic, exact: f64, actual: f64) -> f64 {
    if exact == actual || exact.is_nan() && actual.is_nan() {
        return 0.0;
    }
    let (precision, max_exponent) = format(ty);
    // Overflow counts as the step after the largest number.
    let limit = 2f64.powi(max_exponent + 1).min(f64::MAX);
    let (exact, actual) = (exact.clamp(-limit, limit), actual.clamp(-limit, limit));
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    let binade = binade.clamp(2f64.powi(1 - max_exponent), 2f64.powi(max_exponent));
    let error = (actual - exact).abs() / (binade * 2f64.powi(1 - precision));
    if error.is_nan() { f64::INFINITY } else { error }
}

pub fn measure(
    device: &Device,
    driver: &mut Driver,
    function: &Function,
    count: usize,
) -> Result<Result<Measurement, Failure>> {
    let (ty, samples) = (function.ty, samples(function, count));
    let actual = match driver.run(&launch(ty, &function.expression, &samples), false) {
        Ok(storages) => results(ty, &storages),
        Err(failure) => return Ok(Err(failure)),
    };
    let rounded = on_refcl(device, ty, function.meaning, &samples)?;
    let has_finer = ty != Arithmetic::Double && function.bound > ROUNDED;
    let finer = has_finer.then(|| on_refcl(device, Arithmetic::Double, function.meaning, &samples));
    let exact = finer.transpose()?.unwrap_or_else(|| rounded.clone());

    let used: Vec<_> =
        (0..OPERANDS.len()).filter(|&index| function.uses(OPERANDS[index])).collect();
    let may_flush = function.is_approximation() || !driver.identity.subnormals.contains(&ty);
    let is_subnormal = |value: f64| value != 0.0 && value.abs() < 2f64.powi(1 - format(ty).1);
    let counted = (0..count).filter(|&index| {
        let mut values = used.iter().map(|&it| samples[index][it]).chain([exact[index].to_f64()]);
        !(may_flush && values.any(is_subnormal))
    });
    let (mut worst, mut ulps, mut total, mut right) = (0, 0.0, 0.0, 0.0);
    for index in counted {
        let error = ulp_error(ty, exact[index].to_f64(), actual[index].to_f64());
        if error > ulps {
            (worst, ulps) = (index, error);
        }
        let (rounded, actual) = (rounded[index].to_f64(), actual[index].to_f64());
        total += 1.0;
        right += f64::from(rounded == actual || rounded.is_nan() && actual.is_nan());
    }
    let allowed = match has_finer {
        true => function.bound,
        false if function.bound == ROUNDED => 0.0,
        // The rounded result may itself be half a unit from the exact one.
        false => function.bound + ROUNDED,
    };
    Ok(Ok(Measurement {
        ulps,
        exceeds_bound: ulps > allowed,
        correctly_rounded: right / total,
        input: used.iter().map(|&it| (OPERANDS[it], operand(ty, it, &samples[worst]))).collect(),
        expected: rounded[worst],
        actual: actual[worst],
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_in_the_last_place_of_the_exact_value() {
        assert_eq!(ulp_error(Arithmetic::Half, 2049.0, 2052.0), 1.5);
        assert_eq!(ulp_error(Arithmetic::Half, 65504.0, f64::INFINITY), 1.0);
        assert_eq!(ulp_error(Arithmetic::Float, 1e300, f64::INFINITY), 0.0);
        assert_eq!(ulp_error(Arithmetic::Float, 0.0, f32::from_bits(3).into()), 3.0);
        assert_eq!(ulp_error(Arithmetic::Double, 0.0, f64::from_bits(2)), 2.0);
        assert_eq!(ulp_error(Arithmetic::Double, 1.0, f64::NAN), f64::INFINITY);
    }
}
