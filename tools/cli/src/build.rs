//! `refcl build`: compiles a file, to see its errors or what it becomes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use refcl::{Device, Program};
use refcl_checks::{Mark, OutputFormat};

use crate::flags::Variables;
use crate::{FAULT_FOUND, say};

const BINARY: OutputFormat =
    OutputFormat { noun: "program binary", mark: Mark::StartsWith(b"refcl program\0") };

/// Compile an OpenCL C or SPIR-V file, and show its errors and warnings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl build kernel.cl -- -cl-std=CL3.0 -DTILE=16 -I include
  refcl build kernel.cl --emit-ir=optimized
  refcl build kernel.cl --device embedded -o kernel.bin")]
pub struct Build {
    #[arg(value_name = "FILE")]
    source: PathBuf,
    /// Print the SSA form, or the bytecode
    #[arg(long, value_name = "STAGE", num_args = 0..=1, require_equals = true, default_missing_value = "plain")]
    emit_ir: Option<Stage>,
    /// Write a binary for clCreateProgramWithBinary
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The device to compile for, as for `run`
    #[arg(long, value_name = "PROFILE", env = "REFCL_DEVICE", default_value = "default")]
    device: String,
    /// The options of clBuildProgram. Each argument is one word of them, as it is
    #[arg(last = true)]
    options: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// The whole module, as the front end made it
    Plain,
    /// Each kernel, as the engine gets it
    #[value(alias = "optimised")]
    Optimized,
    /// Each kernel, as the engine runs it in a large launch
    Bytecode,
}

impl Build {
    pub fn execute(self) -> Result<ExitCode> {
        let mut unit = refcl_launch::Files::Disk.unit(&self.source).map_err(anyhow::Error::msg)?;
        let mut variables = Variables::default();
        variables.set("REFCL_DEVICE", self.device);
        unit.options = refcl::internal::join_options(&self.options);
        let program =
            match Program::from_units(&Device::new(variables.settings()?), &[unit], "".as_ref()) {
                Ok(program) => program,
                Err(error) => {
                    say(format_args!("{}\n", error.message.trim_end()));
                    return Ok(FAULT_FOUND.into());
                }
            };
        say(program.log());
        match self.emit_ir {
            Some(Stage::Plain) => write!(io::stdout(), "{}", program.module())?,
            Some(Stage::Optimized) => {
                for kernel in program.kernels() {
                    writeln!(io::stdout(), "{}", kernel.prepared()?.function())?;
                }
            }
            Some(Stage::Bytecode) => {
                for kernel in program.kernels() {
                    writeln!(io::stdout(), "kernel {}\n{}", kernel.name(), kernel.bytecode()?)?;
                }
            }
            None => {}
        }
        if let Some(path) = &self.output {
            BINARY.open(path)?.replace(&program.binary())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
