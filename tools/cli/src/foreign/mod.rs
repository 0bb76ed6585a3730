//! Runs launches on another driver. The driver lives in a child process, so that its crash or its
//! hang costs one launch. The two exchange MessagePack over pipes.

mod inquire;
mod process;
mod replay;
mod serve;

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use refcl_builtins::types::Arithmetic;
use refcl_ir::{Intermediate, TranslationUnit};
use refcl_launch::{Description, Launch, Storage};
use serde::{Deserialize, Serialize};

pub use inquire::little_endian;
pub use serve::Serve;

use self::process::{Answer, Process};
use crate::flags::{Variables, variable};

pub const SUBCOMMAND: &str = "serve-launches";

#[derive(clap::Args)]
pub struct DriverChoice {
    /// The path of a driver's library, or part of the name of a platform or a device
    #[arg(long, value_name = "DRIVER")]
    with: String,
    #[command(flatten)]
    time_limit: TimeLimit,
}

#[derive(clap::Args)]
pub struct TimeLimit {
    /// How long the driver may take to build and run one launch
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl DriverChoice {
    pub fn open(&self) -> Result<Driver> {
        Driver::open(&self.with, &self.time_limit)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    platform: String,
    device: String,
    version: String,
    /// The floating-point types that the device has.
    pub types: Vec<Arithmetic>,
    /// Those of them in which it keeps subnormals.
    pub subnormals: Vec<Arithmetic>,
    /// Those of them in which it cannot round to nearest.
    pub rounds_toward_zero: Vec<Arithmetic>,
    /// Whether it is an `EMBEDDED_PROFILE` device.
    pub embedded: bool,
    /// None if the device has no sub-groups, or their size depends on the launch.
    pub sub_group_size: Option<u32>,
    /// Whether it has `cl_intel_required_subgroup_size`.
    pub obeys_required_sub_group_size: bool,
}

impl Identity {
    fn is_refcl(&self) -> bool {
        self.platform == "refcl"
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "platform": self.platform, "device": self.device, "version": self.version })
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({} {})", self.device, self.platform, self.version)
    }
}

/// Why a launch gave no results.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// The driver would not build or start the kernel.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Crashed(String),
    #[error("no answer within the time limit")]
    Hung,
}

/// What the process is asked to do, and what it answers with unless it fails.
#[derive(Serialize, Deserialize)]
enum Request<L> {
    /// The launch's storages.
    Run { launch: L, has_state: bool },
    /// The bytes that `clGetDeviceInfo` gives.
    Query(u32),
    /// What the size of a small kernel's work-groups should be a multiple of.
    PreferredMultiple,
}

pub struct Driver {
    pub identity: Identity,
    /// What it is given in place of each launch's own program: SPIR-V, or a binary of its own.
    pub program: Option<Intermediate>,
    name: String,
    /// What its process gets besides our own environment.
    variables: Variables,
    time_limit: Duration,
    /// None after a crash or a hang, which may have left the driver in any state.
    process: Option<Process>,
}

impl Driver {
    /// `name` is the path of a library, or part of the name of a platform or a device.
    pub fn open(name: &str, &TimeLimit { timeout }: &TimeLimit) -> Result<Self> {
        let (variables, time_limit) = (Variables::default(), Duration::from_secs(timeout.into()));
        let (process, identity) = Process::start(name, &variables, time_limit)?;
        let mut driver = Self {
            identity,
            program: None,
            name: name.into(),
            variables,
            time_limit,
            process: Some(process),
        };
        if !driver.identity.is_refcl() {
            driver.identity.sub_group_size = driver.find_sub_group_size();
        }
        Ok(driver)
    }

    /// If the driver is refcl, gives it the profile and the seed that a launch file asks for. As for
    /// `refcl launch`, the environment wins over the file.
    pub fn follow(&mut self, description: &Description) {
        let seed = description.seed.map(|seed| seed.to_string());
        let mut variables = Variables::default();
        for (name, value) in [("REFCL_DEVICE", &description.device), ("REFCL_SEED", &seed)] {
            value
                .iter()
                .filter(|_| variable(name).is_none())
                .for_each(|it| variables.set(name, it));
        }
        // refcl reads its settings once, as it is loaded.
        if self.identity.is_refcl() && variables != self.variables {
            (self.variables, self.process) = (variables, None);
            // If it does not start, the next launch tries again and says why.
            if let Ok((process, identity)) =
                Process::start(&self.name, &self.variables, self.time_limit)
            {
                (self.process, self.identity) = (Some(process), identity);
            }
        }
    }

    /// Gives what the launch's storages hold afterwards. A program that `has_state` is built anew.
    pub fn run(&mut self, launch: &Launch, has_state: bool) -> Result<Vec<Storage>, Failure> {
        let replaced = self.program.clone().map(|program| {
            let unit =
                TranslationUnit { intermediate: Some(program), ..TranslationUnit::default() };
            Launch { units: vec![unit], ..launch.clone() }
        });
        self.ask(&Request::Run { launch: replaced.as_ref().unwrap_or(launch), has_state })
    }

    fn ask<T: Answer>(&mut self, request: &Request<&Launch>) -> Result<T, Failure> {
        let restart =
            || Process::start(&self.name, &self.variables, self.time_limit).map(|it| it.0);
        let process = self.process.take().map_or_else(restart, Ok);
        let mut process = process.map_err(|error| Failure::Refused(format!("{error:#}")))?;
        let results = process.ask(request, self.time_limit);
        self.process = matches!(results, Ok(_) | Err(Failure::Refused(_))).then_some(process);
        results
    }
}
