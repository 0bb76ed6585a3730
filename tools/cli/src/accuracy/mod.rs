//! `refcl accuracy`: measures another driver's math functions against refcl's.

mod functions;
mod measure;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use functions::{Function, ROUNDED};
use measure::{Measurement, measure};
use refcl::{Device, Settings};
use serde_json::{Map, Value, json};

use crate::foreign::{DriverChoice, Failure};
use crate::results::number_json;
use crate::{FAULT_FOUND, NOT_DONE};

const JSON_VERSION: u32 = 1;

/// Measure the errors of another driver's math functions
///
/// The exit status is 1 if an error is over the specification's bound for the full profile, or the
/// driver crashed or hung. Otherwise it is 2 if a function could not be measured.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl accuracy --with pocl
  refcl accuracy --with nvidia --types float --functions sin,pow,x/y --samples 10000000")]
pub struct Accuracy {
    #[command(flatten)]
    driver: DriverChoice,
    /// Measure only these, with commas between them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    functions: Vec<String>,
    /// Measure only in these types [default: all that the device has]
    #[arg(long, value_delimiter = ',', value_parser = ["float", "double", "half"])]
    types: Vec<String>,
    /// The number of inputs for each function
    #[arg(long, value_name = "N", default_value_t = 1 << 16, value_parser = clap::value_parser!(u32).range(256..=1 << 25))]
    samples: u32,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Accuracy {
    pub fn execute(self) -> Result<ExitCode> {
        let mut functions = Function::all();
        for name in &self.functions {
            ensure!(
                functions.iter().any(|it| it.name() == *name),
                "'{name}' is not among the functions that are measured"
            );
        }
        let (device, mut driver) = (Device::new(Settings::default()), self.driver.open()?);
        let is_chosen =
            |list: &[String], name: &str| list.is_empty() || list.iter().any(|it| it == name);
        functions.retain(|it| {
            is_chosen(&self.functions, &it.name())
                && is_chosen(&self.types, it.ty.name())
                && driver.identity.types.contains(&it.ty)
        });
        ensure!(!functions.is_empty(), "the device has none of these functions in these types");
        if !self.json {
            writeln!(io::stdout(), "{}, {} inputs a function", driver.identity, self.samples)?;
            writeln!(
                io::stdout(),
                "{}",
                columns(["function", "type", "worst ULP", "bound", "rounded", "worst input"])
            )?;
        }
        let (mut records, mut is_faulty, mut is_partial) = (Vec::new(), false, false);
        for function in &functions {
            let result = measure(&device, &mut driver, function, self.samples as usize)?;
            match &result {
                Ok(measurement) => is_faulty |= measurement.exceeds_bound,
                Err(Failure::Refused(_)) => is_partial = true,
                Err(_) => is_faulty = true,
            }
            match self.json {
                true => records.push(record(function, &result)),
                false => writeln!(io::stdout(), "{}", row(function, &result))?,
            }
        }
        if self.json {
            let report = json!({ "version": JSON_VERSION, "driver": driver.identity.to_json(), "samples": self.samples, "functions": records });
            writeln!(io::stdout(), "{report:#}")?;
        }
        Ok(match (is_faulty, is_partial) {
            (true, _) => FAULT_FOUND.into(),
            (_, true) => NOT_DONE.into(),
            _ => ExitCode::SUCCESS,
        })
    }
}

fn columns([function, ty, worst, bound, rounded, input]: [&str; 6]) -> String {
    format!("{function:14} {ty:6} {worst:>9} {bound:>7} {rounded:>8}  {input}").trim_end().into()
}

fn row(function: &Function, result: &Result<Measurement, Failure>) -> String {
    let (name, ty) = (function.name(), function.ty.name());
    let bound = match function.bound {
        ROUNDED => "rounded".into(),
        f64::INFINITY => "none".into(),
        ulps => ulps.to_string(),
    };
    let Measurement { ulps, exceeds_bound, correctly_rounded, input, expected, actual } =
        match result {
            Ok(measurement) => measurement,
            Err(failure) => return columns([&name, ty, "-", &bound, "-", &failure.to_string()]),
        };
    let worst = if *ulps < 1e6 { format!("{ulps:.2}") } else { format!("{ulps:.1e}") };
    let input: Vec<_> = input.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let input = match exceeds_bound {
        true => format!("{}: {actual}, not {expected}; OVER THE BOUND", input.join(", ")),
        false if *ulps == 0.0 => String::new(),
        false => input.join(", "),
    };
    // Rounded down, so that only a perfect score shows as one.
    let rounded = format!("{:.2}%", (correctly_rounded * 1e4).floor() / 1e2);
    columns([&name, ty, &worst, &bound, &rounded, &input])
}

/// An infinite error or bound becomes null.
fn record(function: &Function, result: &Result<Measurement, Failure>) -> Value {
    let worst = result.as_ref().ok().map(|it| {
        json!({
            "ulps": it.ulps,
            "input": Map::from_iter(it.input.iter().map(|&(name, value)| (name.into(), number_json(value)))),
            "expected": number_json(it.expected),
            "actual": number_json(it.actual),
        })
    });
    json!({
        "function": function.name(),
        "type": function.ty.name(),
        "bound": function.bound,
        "worst": worst,
        "exceeds_bound": result.as_ref().is_ok_and(|it| it.exceeds_bound),
        "correctly_rounded": result.as_ref().ok().map(|it| it.correctly_rounded),
        "problem": result.as_ref().err().map(Failure::to_string),
    })
}
