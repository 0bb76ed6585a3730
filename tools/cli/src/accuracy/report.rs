//! Measurements as rows of a table, and as JSON.

use refcl_builtins::bounds::{ROUNDED, UNBOUNDED};
use refcl_checks::coordinates;
use serde_json::{Map, Value, json};

use super::functions::{Form, Kind};
use super::inputs::Operand;
use super::measure::{Measurement, Worst};
use crate::foreign::Failure;
use crate::results::number_json;

/// What became of one form.
pub struct Entry {
    pub form: Form,
    pub bound: f64,
    pub result: Result<Measurement, Failure>,
}

pub fn heading() -> String {
    line("function", "type", "widths", ["worst ULP", "bound", "rounded", "worst input"])
}

fn line(
    function: &str,
    ty: &str,
    widths: &str,
    [worst, bound, rounded, input]: [&str; 4],
) -> String {
    let line =
        format!("{function:22} {ty:6} {widths:12} {worst:>9} {bound:>7} {rounded:>8}  {input}");
    line.trim_end().into()
}

/// The widths of a function that fare alike share a row.
pub fn rows(entries: &[Entry]) -> Vec<String> {
    let cells = Vec::from_iter(entries.iter().map(|it| (it.form, it.cells())));
    let alike = cells.chunk_by(|a, b| a.0.function == b.0.function && a.1 == b.1);
    let row = |alike: &[(Form, [String; 4])]| {
        let (Form { function, .. }, cells) = &alike[0];
        let widths = Vec::from_iter(alike.iter().map(|it| it.0.width.to_string())).join(",");
        line(&function.name(), function.from.name(), &widths, cells.each_ref().map(String::as_str))
    };
    alike.map(row).collect()
}

impl Entry {
    fn measured(&self) -> Result<(&Measurement, &Worst), String> {
        let measurement = self.result.as_ref().map_err(Failure::to_string)?;
        let worst = measurement.worst.as_ref().ok_or("the device may choose every result")?;
        Ok((measurement, worst))
    }

    pub fn is_measured(&self) -> bool {
        self.measured().is_ok()
    }

    /// Whether the device was wrong, crashed or hung.
    pub fn is_fault(&self) -> bool {
        match &self.result {
            Ok(measurement) => measurement.exceeds_bound,
            Err(failure) => !matches!(failure, Failure::Refused(_)),
        }
    }

    fn cells(&self) -> [String; 4] {
        let bound = match self.bound {
            ROUNDED => "rounded".into(),
            UNBOUNDED => "none".into(),
            ulps => ulps.to_string(),
        };
        let (measurement, Worst { error, input, component, expected, actual }) =
            match self.measured() {
                Ok(measured) => measured,
                Err(problem) => return ["-".into(), bound, "-".into(), problem],
            };
        let worst = if *error < 1e6 { format!("{error:.2}") } else { format!("{error:.1e}") };
        // One component is enough to show an error that is allowed, and lets widths share a row.
        let is_whole =
            measurement.exceeds_bound || matches!(self.form.function.kind, Kind::Geometric(..));
        let shown = component.filter(|_| !is_whole).map_or(0..self.form.width, |it| it..it + 1);
        let input = input
            .iter()
            .map(|it| format!("{} = {}", it.name, coordinates(&it.values[shown.clone()])));
        let input = Vec::from_iter(input).join(", ");
        let place = component.map(|it| format!(" in .s{it:x}")).unwrap_or_default();
        let input = match measurement.exceeds_bound {
            true => format!("{input}: {actual}{place}, not {expected}; OVER THE BOUND"),
            false if *error == 0.0 => String::new(),
            false => input,
        };
        // Rounded down, so that only a perfect score shows as one.
        let rounded = format!("{:.2}%", (measurement.correctly_rounded() * 1e4).floor() / 1e2);
        [worst, bound, rounded, input]
    }

    /// An infinite error or bound becomes null.
    pub fn to_json(&self) -> Value {
        let operand = |Operand { name, values }: &Operand| match values[..] {
            [value] => (name.to_string(), number_json(value)),
            _ => (name.to_string(), values.iter().copied().map(number_json).collect()),
        };
        let worst = self.measured().ok().map(|(_, it)| {
            json!({
                "ulps": it.error,
                "input": Map::from_iter(it.input.iter().map(operand)),
                "component": it.component,
                "expected": number_json(it.expected),
                "actual": number_json(it.actual),
            })
        });
        json!({
            "function": self.form.function.name(),
            "type": self.form.function.from.name(),
            "width": self.form.width,
            "bound": self.bound,
            "epsilon": self.form.epsilon(),
            "worst": worst,
            "exceeds_bound": self.result.as_ref().is_ok_and(|it| it.exceeds_bound),
            "correctly_rounded": self.measured().ok().map(|it| it.0.correctly_rounded()),
            "problem": self.measured().err(),
        })
    }
}
