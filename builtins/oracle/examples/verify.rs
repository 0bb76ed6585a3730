//! Checks the math functions against MPFR, at length.

use std::process::ExitCode;

use clap::Parser;
use refcl_builtins::op::MathFn;
use refcl_builtins::types::ScalarType::{F16, F32, F64};
use refcl_oracle::{FUNCTIONS, Function, Judge, check_all, check_sample};

/// Checks every input of each one-argument half function, and a sample for all others.
#[derive(Parser)]
struct Arguments {
    /// The functions to check, such as `exp` or `pown`. The default is all of them.
    #[arg(value_parser = parse_function)]
    functions: Vec<MathFn>,

    /// Check 2^32 inputs instead: every float, or every pair of halves.
    #[arg(long)]
    exhaustive: bool,

    /// Compare the vector forms of float and double with the scalar ones, rather than with MPFR.
    #[arg(long)]
    against_scalar: bool,

    /// The size of each sample.
    #[arg(long, default_value_t = 1_000_000)]
    count: u64,

    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn parse_function(text: &str) -> Result<MathFn, String> {
    let function =
        FUNCTIONS.into_iter().find(|name| format!("{name:?}").eq_ignore_ascii_case(text));
    function.ok_or_else(|| format!("the functions are {FUNCTIONS:?}"))
}

fn main() -> ExitCode {
    let Arguments { functions, exhaustive, against_scalar, count, seed } = Arguments::parse();
    let names = if functions.is_empty() { &FUNCTIONS[..] } else { &functions };
    let judge = if against_scalar { Judge::Scalar } else { Judge::Mpfr };
    let (mut inputs, mut wrong) = (0, 0);
    for function in names.iter().flat_map(|&name| [F16, F32, F64].map(|ty| Function { name, ty })) {
        let report = match (exhaustive, function.input_bits()) {
            _ if against_scalar && function.ty == F16 => continue,
            (true, 32) | (false, 16) => check_all(function, judge),
            (true, _) => continue,
            (false, _) => check_sample(function, judge, count, seed),
        };
        println!("{function}: {report}");
        inputs += report.inputs;
        wrong += report.wrong;
    }
    println!("In all: {wrong} wrong of {inputs}");
    if wrong == 0 && inputs > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
