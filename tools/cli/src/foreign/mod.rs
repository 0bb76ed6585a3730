//! Runs launches on another driver. The driver lives in a child process, so that its crash or its
//! hang costs one launch. The two exchange MessagePack over a socket.

mod inquire;
mod replay;
mod serve;

use std::fmt;
use std::io::{BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use refcl_builtins::types::Arithmetic;
use refcl_ir::{Intermediate, TranslationUnit};
use refcl_launch::{Description, Launch, Storage};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempDir};
use wait_timeout::ChildExt;

pub use inquire::little_endian;
pub use serve::Serve;

use crate::driver;
use crate::flags::{Variables, variable};

pub const SUBCOMMAND: &str = "serve-launches";

/// How long a process gets to end, once it has closed its socket or been told to.
const TIME_TO_END: Duration = Duration::from_secs(1);
/// A short time limit is meant for kernels, not for loading the driver.
const MIN_TIME_TO_START: Duration = Duration::from_secs(60);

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

    fn ask<T: DeserializeOwned>(&mut self, request: &Request<&Launch>) -> Result<T, Failure> {
        let restart =
            || Process::start(&self.name, &self.variables, self.time_limit).map(|it| it.0);
        let process = self.process.take().map_or_else(restart, Ok);
        let mut process = process.map_err(|error| Failure::Refused(format!("{error:#}")))?;
        process.said_before = process.errors.as_file().metadata().map_or(0, |it| it.len() as usize);
        let sent = send(process.socket.get_ref(), request);
        sent.map_err(|_| process.diagnose())?;
        let results = process.receive();
        self.process = matches!(results, Ok(_) | Err(Failure::Refused(_))).then_some(process);
        results
    }
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> Result<()> {
    Ok(socket.write_all(&rmp_serde::to_vec(message)?)?)
}

struct Process {
    child: Child,
    socket: BufReader<UnixStream>,
    errors: NamedTempFile,
    /// How many bytes of `errors` belong to earlier requests.
    said_before: usize,
    _vendors: Option<TempDir>,
}

impl Process {
    fn start(name: &str, variables: &Variables, time_limit: Duration) -> Result<(Self, Identity)> {
        let mut command = Command::new(std::env::current_exe()?);
        let library = match name {
            "refcl" => Some(driver::library()?),
            _ if name.contains('/') || Path::new(name).is_file() => Some(
                Path::new(name).canonicalize().with_context(|| format!("cannot find {name}"))?,
            ),
            // The system's search path leads to it.
            _ if name.contains(".so") => Some(name.into()),
            _ => None,
        };
        command.arg(SUBCOMMAND).envs(variables.iter());
        match &library {
            Some(library) => command.arg("--library").arg(library),
            None => command.arg(format!("--name={name}")),
        };
        let _vendors = library.map(|it| driver::select(&it, &mut command)).transpose()?;
        let ((socket, theirs), errors) = (UnixStream::pair()?, NamedTempFile::new()?);
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(errors.reopen()?);
        // If the driver is refcl, it must not capture a replay, nor take the socket for a user.
        let child = command.env("REFCL_CAPTURE", "").env("REFCL_DEBUG", "").spawn()?;
        // The command holds the child's end, which must close when the child dies.
        drop(command);
        socket.set_read_timeout(Some(time_limit.max(MIN_TIME_TO_START)))?;
        let mut process =
            Self { child, socket: BufReader::new(socket), errors, said_before: 0, _vendors };
        let identity = process.receive().with_context(|| format!("cannot use {name}"))?;
        process.socket.get_ref().set_read_timeout(Some(time_limit))?;
        process.socket.get_ref().set_write_timeout(Some(time_limit))?;
        Ok((process, identity))
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        rmp_serde::from_read(&mut self.socket).unwrap_or_else(|_| Err(self.diagnose()))
    }

    /// Why the process does not answer.
    fn diagnose(&mut self) -> Failure {
        let Ok(Some(status)) = self.child.wait_timeout(TIME_TO_END) else { return Failure::Hung };
        let errors = std::fs::read(self.errors.path()).unwrap_or_default();
        match String::from_utf8_lossy(errors.get(self.said_before..).unwrap_or_default())
            .trim_end()
            .lines()
            .last()
        {
            Some(last_words) => Failure::Crashed(format!("{status}; it last said: {last_words}")),
            None => Failure::Crashed(status.to_string()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended. One that is stuck in the operating system is left there.
        let _ = self.child.kill();
        let _ = self.child.wait_timeout(TIME_TO_END);
    }
}
