//! The parent's side of the process in which another driver lives.

use std::env::consts::DLL_SUFFIX;
use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempDir};
use wait_timeout::ChildExt;

use super::{Failure, Identity, SUBCOMMAND};
use crate::driver;
use crate::flags::Variables;

/// How long a process gets to end, once it has closed its pipe or been told to.
const TIME_TO_END: Duration = Duration::from_secs(1);
/// A short time limit is meant for kernels, not for loading the driver.
const MIN_TIME_TO_START: Duration = Duration::from_secs(60);

pub trait Answer: DeserializeOwned + Send + 'static {}
impl<T: DeserializeOwned + Send + 'static> Answer for T {}

pub struct Process {
    child: Child,
    /// None once an exchange has failed.
    pipes: Option<(ChildStdin, BufReader<ChildStdout>)>,
    errors: NamedTempFile,
    /// How many bytes of `errors` belong to earlier requests.
    said_before: usize,
    _vendors: Option<TempDir>,
}

impl Process {
    pub fn start(name: &str, variables: &Variables, limit: Duration) -> Result<(Self, Identity)> {
        let mut command = Command::new(std::env::current_exe()?);
        let library = match name {
            "refcl" => Some(driver::library()?),
            _ if name.contains(std::path::is_separator) || Path::new(name).is_file() => {
                Some(dunce::canonicalize(name).with_context(|| format!("cannot find {name}"))?)
            }
            // The system's search path leads to it.
            _ if name.contains(DLL_SUFFIX) => Some(name.into()),
            _ => None,
        };
        command.arg(SUBCOMMAND).envs(variables.iter());
        match &library {
            Some(library) => command.arg("--library").arg(library),
            None => command.arg(format!("--name={name}")),
        };
        let _vendors = library.map(|it| driver::select(&it, &mut command)).transpose()?;
        let errors = NamedTempFile::new()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.reopen()?);
        // If the driver is refcl, it must not capture a replay, nor take the pipe for a user.
        let mut child = command.env("REFCL_CAPTURE", "").env("REFCL_DEBUG", "").spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take().map(BufReader::new));
        let mut process = Self { child, pipes, errors, said_before: 0, _vendors };
        let identity = process.exchange(Vec::new(), limit.max(MIN_TIME_TO_START));
        Ok((process, identity.with_context(|| format!("cannot use {name}"))?))
    }

    pub fn ask<T: Answer>(
        &mut self,
        request: &impl Serialize,
        limit: Duration,
    ) -> Result<T, Failure> {
        self.said_before = self.errors.as_file().metadata().map_or(0, |it| it.len() as usize);
        let request = rmp_serde::to_vec(request).map_err(|it| Failure::Refused(it.to_string()))?;
        self.exchange(request, limit)
    }

    /// A pipe has no time limit of its own, so a thread does the waiting. It ends with the process.
    fn exchange<T: Answer>(&mut self, request: Vec<u8>, limit: Duration) -> Result<T, Failure> {
        let (pipes, (sender, receiver)) = (self.pipes.take(), mpsc::channel());
        std::thread::spawn(move || {
            let (mut requests, mut answers) = pipes?;
            requests.write_all(&request).ok()?;
            let answer: Result<T, Failure> = rmp_serde::from_read(&mut answers).ok()?;
            sender.send((answer, (requests, answers))).ok()
        });
        let (answer, pipes) = receiver.recv_timeout(limit).map_err(|_| self.diagnose())?;
        self.pipes = Some(pipes);
        answer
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
