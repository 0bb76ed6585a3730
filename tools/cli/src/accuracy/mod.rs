//! `refcl accuracy`: measures another driver's math functions and conversions against refcl's.

mod device;
mod expected;
mod format;
mod functions;
mod geometry;
mod inputs;
mod kernel;
mod measure;
mod report;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use device::Promises;
use functions::{Form, Function};
use measure::Bench;
use refcl::{Device, Settings};
use report::Entry;
use serde_json::json;

use crate::foreign::DriverChoice;
use crate::{FAULT_FOUND, NOT_DONE};

const JSON_VERSION: u32 = 2;

/// Measure the errors of another driver's math functions and conversions
///
/// The exit status is 1 if an error is over the specification's bound for the device's profile, or
/// the driver crashed or hung. Otherwise it is 2 if a function could not be measured.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl accuracy --with pocl
  refcl accuracy --with pocl --functions convert,vstore_half --widths 1,2,3,4,8,16
  refcl accuracy --with nvidia --types float --functions sin,pow,x/y --samples 10000000")]
pub struct Accuracy {
    #[command(flatten)]
    driver: DriverChoice,
    /// Measure only these, with commas between them. convert_int stands for convert_int_sat too
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    functions: Vec<String>,
    /// Measure only in these types [default: all that the device has]
    #[arg(long, value_delimiter = ',', value_parser = ["float", "double", "half"])]
    types: Vec<String>,
    /// Measure vectors of these widths, where 1 is a scalar
    #[arg(long, value_delimiter = ',', default_value = "1,2,3,4,8,16")]
    #[arg(value_parser = PossibleValuesParser::new(["1", "2", "3", "4", "8", "16"]).try_map(|it| it.parse::<usize>()))]
    widths: Vec<usize>,
    /// The number of inputs for each function
    #[arg(long, value_name = "N", default_value_t = 1 << 16, value_parser = clap::value_parser!(u32).range(256..=1 << 25))]
    samples: u32,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

/// A name also stands for those that continue it after an underscore.
fn is_named(function: Function, name: &str) -> bool {
    function.name().strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
}

impl Accuracy {
    pub fn execute(self) -> Result<ExitCode> {
        for name in &self.functions {
            ensure!(
                Function::all().into_iter().any(|it| is_named(it, name)),
                "'{name}' is not among the functions that are measured"
            );
        }
        let (refcl, mut driver) = (Device::new(Settings::default()), self.driver.open()?);
        let promises = Promises::of(&mut driver)?;
        let forms = self.chosen_forms(&promises);
        ensure!(
            !forms.is_empty(),
            "the device has none of these functions in these types and widths"
        );
        let profile = if promises.embedded { "embedded" } else { "full" };
        if !self.json {
            let (device, count) = (&driver.identity, self.samples);
            writeln!(io::stdout(), "{device}, {profile} profile, {count} inputs a function")?;
            writeln!(io::stdout(), "{}", report::heading())?;
        }
        let mut bench = Bench { refcl, driver, promises, samples: self.samples as usize };
        let mut entries = Vec::new();
        for forms in forms.chunk_by(|a, b| a.function.shares_inputs_with(b.function)) {
            let (results, start) = (bench.measure(forms)?, entries.len());
            let entry = |(&form, result): (&Form, _)| Entry {
                form,
                bound: form.bound(&bench.promises),
                result,
            };
            entries.extend(forms.iter().zip(results).map(entry));
            if !self.json {
                writeln!(io::stdout(), "{}", report::rows(&entries[start..]).join("\n"))?;
            }
        }
        if self.json {
            let report = json!({
                "version": JSON_VERSION,
                "driver": bench.driver.identity.to_json(),
                "profile": profile,
                "samples": self.samples,
                "functions": Vec::from_iter(entries.iter().map(Entry::to_json)),
            });
            writeln!(io::stdout(), "{report:#}")?;
        }
        Ok(match (entries.iter().any(Entry::is_fault), entries.iter().all(Entry::is_measured)) {
            (true, _) => FAULT_FOUND.into(),
            (_, false) => NOT_DONE.into(),
            _ => ExitCode::SUCCESS,
        })
    }

    fn chosen_forms(&self, device: &Promises) -> Vec<Form> {
        let mut widths = self.widths.clone();
        widths.sort_unstable();
        widths.dedup();
        let is_chosen = |&function: &Function| {
            let mut types = function.float_types();
            (self.functions.is_empty() || self.functions.iter().any(|it| is_named(function, it)))
                && (self.types.is_empty()
                    || types.all(|ty| self.types.iter().any(|it| it == ty.name())))
                && function.exists_on(device)
        };
        let forms_of = |function: Function| {
            let widths = widths.iter().filter(move |&&width| function.has_width(width));
            widths.map(move |&width| Form { function, width })
        };
        Function::all().into_iter().filter(is_chosen).flat_map(forms_of).collect()
    }
}
