//! Runs some forms on many inputs on the other driver, and finds the worst error of each.

use anyhow::Result;
use refcl::Device;
use refcl_launch::Number;

use super::device::Promises;
use super::expected::{Expected, allowed_error, expected};
use super::functions::{Form, Kind};
use super::inputs::{self, Operand};
use super::kernel;
use crate::foreign::{Driver, Failure};

/// The inputs of one launch.
const BLOCK_LENGTH: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct Measurement {
    /// None if every input was left out.
    pub worst: Option<Worst>,
    pub exceeds_bound: bool,
    counted: u32,
    correctly_rounded: u32,
}

#[derive(Clone)]
pub struct Worst {
    /// In the unit of the bound. Infinite if one side alone has a NaN.
    pub error: f64,
    /// Whole vectors, since a fault in one component may come from its neighbours.
    pub input: Vec<Operand>,
    /// Its place in the result, if that is a vector.
    pub component: Option<usize>,
    pub expected: Number,
    pub actual: Number,
}

impl Measurement {
    /// The share of results that are the correctly rounded one.
    pub fn correctly_rounded(&self) -> f64 {
        f64::from(self.correctly_rounded) / f64::from(self.counted)
    }

    fn add(
        &mut self,
        form: Form,
        operands: &[Operand],
        expected: &[Option<Expected>],
        actual: &[Number],
    ) {
        let (width, result_width) = (form.width, form.result_width());
        let computed = operands[0].values.len() / width * result_width;
        for (index, (expected, &actual)) in expected.iter().zip(actual).take(computed).enumerate() {
            let Some(expected) = expected else { continue };
            self.counted += 1;
            self.correctly_rounded += u32::from(expected.is_rounded_to(actual));
            let error = expected.error(actual);
            if self.worst.as_ref().is_none_or(|worst| error > worst.error) {
                let start = index / result_width * width;
                let part = |it: &Operand| Operand {
                    name: it.name,
                    values: it.values[start..][..width].into(),
                };
                let input = operands.iter().map(part).collect();
                let component = (result_width > 1).then_some(index % result_width);
                self.worst =
                    Some(Worst { error, input, component, expected: expected.rounded, actual });
            }
        }
    }
}

pub struct Bench {
    pub refcl: Device,
    pub driver: Driver,
    pub promises: Promises,
    /// The number of inputs for each function.
    pub samples: usize,
}

impl Bench {
    /// A result for each of `forms`, which must share their inputs. If their kernel fails, the
    /// scalar forms get one of their own, so that a fault in a vector form does not hide them.
    pub fn measure(&mut self, forms: &[Form]) -> Result<Vec<Result<Measurement, Failure>>> {
        let failure = match self.in_one_kernel(forms)? {
            Ok(measurements) => return Ok(measurements.into_iter().map(Ok).collect()),
            Err(failure) => failure,
        };
        let scalars = Vec::from_iter(forms.iter().copied().filter(|it| it.width == 1));
        let is_mixed = (1..forms.len()).contains(&scalars.len());
        let mut retried = if is_mixed { self.measure(&scalars)? } else { Vec::new() }.into_iter();
        let result = |form: &Form| {
            let retried = if form.width == 1 { retried.next() } else { None };
            retried.unwrap_or_else(|| Err(failure.clone()))
        };
        Ok(forms.iter().map(result).collect())
    }

    fn in_one_kernel(&mut self, forms: &[Form]) -> Result<Result<Vec<Measurement>, Failure>> {
        let mut measurements = vec![Measurement::default(); forms.len()];
        for (number, start) in (0..self.samples).step_by(BLOCK_LENGTH).enumerate() {
            let length = BLOCK_LENGTH.min(self.samples - start);
            let operands = inputs::block(forms[0].function, number, length);
            let storages = match self.driver.run(&kernel::launch(forms, &operands), false) {
                Ok(storages) => storages,
                Err(failure) => return Ok(Err(failure)),
            };
            let mut reference = Vec::new();
            for (row, (&form, measurement)) in forms.iter().zip(&mut measurements).enumerate() {
                let is_new = row == 0 || forms[row - 1].function != form.function;
                if is_new || matches!(form.function.kind, Kind::Geometric(..)) {
                    reference = expected(&self.refcl, &self.promises, form, &operands)?;
                }
                let actual = kernel::results(forms, row, &storages);
                measurement.add(form, &operands, &reference, &actual);
            }
        }
        for (&form, measurement) in forms.iter().zip(&mut measurements) {
            let allowed = allowed_error(form, &self.promises);
            measurement.exceeds_bound =
                measurement.worst.as_ref().is_some_and(|it| it.error > allowed);
        }
        Ok(Ok(measurements))
    }
}
