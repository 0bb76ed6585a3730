//! Runs a case on refcl under settings that must not change its results.

use std::convert::Infallible;
use std::fmt;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use refcl::{
    Arithmetic, Buffer, Device, Permission, Program, Range, Settings, Severity, Simd, Status,
};

use crate::case::{Argument, WORD};
use crate::{Case, Results};

/// Turns a loop that the engine fails to leave into a finding. No case comes near it.
const STEP_LIMIT: u64 = 1 << 24;
/// The same for a hang in which the engine takes no steps.
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// The least machinery: unoptimised, one group a batch, one thread, portable, SoftFloat.
    Plain,
    Default,
    /// Three threads, in the order of a seed.
    Shuffled,
    /// Unoptimised, 256 lanes, with the checks on. They must find nothing.
    Checked,
    /// 1, 32, 256 or 1,024 lanes, on the portable path or not, as the seed has it.
    Resized,
}

#[derive(Debug)]
pub struct Failure {
    pub variant: Variant,
    pub kind: FailureKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Error(Status),
    Finding,
    Difference,
    Hang,
    Panic,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.variant, self.message)
    }
}

impl Variant {
    pub const ALL: [Self; 5] =
        [Self::Plain, Self::Default, Self::Shuffled, Self::Checked, Self::Resized];

    pub fn settings(self, seed: u64) -> Settings {
        let usual =
            Settings { print_findings: false, step_limit: Some(STEP_LIMIT), ..Settings::default() };
        match self {
            Self::Plain => Settings {
                optimize: false,
                batch_lanes: Some(1),
                threads: 1,
                simd: Simd::Portable,
                arithmetic: Arithmetic::SoftFloat,
                ..usual
            },
            Self::Default => usual,
            Self::Shuffled => Settings { threads: 3, seed: Some(seed), ..usual },
            Self::Checked => {
                Settings { batch_lanes: Some(256), check: true, check_overflow: true, ..usual }
            }
            Self::Resized => Settings {
                batch_lanes: Some([1, 32, 256, 1024][seed as usize % 4]),
                simd: if seed % 8 < 4 { Simd::Portable } else { Simd::Auto },
                ..usual
            },
        }
    }

    pub fn run(self, case: &Case) -> Result<Results, Failure> {
        let failure = |kind, message| Failure { variant: self, kind, message };
        let ((sender, receiver), copy) = (mpsc::channel(), case.clone());
        // A thread that hangs is left behind.
        std::thread::spawn(move || sender.send(run(&copy, self.settings(copy.seed))).is_ok());
        Err(match receiver.recv_timeout(TIME_LIMIT) {
            Ok(Ok((results, None))) => return Ok(results),
            Ok(Ok((_, Some(finding)))) => failure(FailureKind::Finding, finding.to_string()),
            Ok(Err(error)) => failure(FailureKind::Error(error.status), error.message),
            Err(RecvTimeoutError::Timeout) => failure(FailureKind::Hang, "it hangs".into()),
            Err(RecvTimeoutError::Disconnected) => failure(FailureKind::Panic, "it panics".into()),
        })
    }
}

/// Holds each of `variants` against the case's model or, if it has none, against
/// [`Variant::Plain`].
pub fn compare(case: &Case, variants: &[Variant]) -> Result<(), Failure> {
    let expected = case.modelled_results().map_or_else(|| Variant::Plain.run(case), Ok)?;
    let mut compared = variants.iter().filter(|&&it| case.is_modelled || it != Variant::Plain);
    compared.try_for_each(|&variant| match expected.difference(&variant.run(case)?) {
        Some(message) => Err(Failure { variant, kind: FailureKind::Difference, message }),
        None => Ok(()),
    })
}

/// Also gives the first finding, but for warnings: the generated waits need progress on purpose.
pub fn run(case: &Case, settings: Settings) -> refcl::Result<(Results, Option<refcl::Finding>)> {
    let (device, name) = (Device::new(settings), case.name());
    let program = Program::build(&device, &format!("{name}.cl"), case.source(), &case.options())?;
    let contents = case.contents();
    let buffers = contents.iter().map(|bytes| Buffer::from_slice(bytes));
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    let mut arguments = Vec::new();
    for (argument, buffer) in case.arguments.iter().zip(&buffers) {
        arguments.push(match *argument {
            Argument::Value(value) => refcl::Argument::value(value),
            Argument::Local { bytes } => refcl::Argument::local(bytes),
            Argument::Buffer { .. } | Argument::Zeros { .. } => buffer.into(),
            Argument::Pool { .. } => continue,
            Argument::Part { pool, start, words, is_written } => {
                let permission =
                    if is_written { Permission::ReadWrite } else { Permission::ReadOnly };
                (&buffers[pool].part(WORD * start, WORD * words)?.with_permission(permission))
                    .into()
            }
        });
    }
    let range = Range::new(&case.global).with_local(&case.local).with_offset(&case.offset);
    let outcome = program.kernel(&name)?.launch(range, &arguments)?;
    let Ok(results) = case.results(|index| Ok::<_, Infallible>(buffers[index].to_vec()));
    Ok((results, outcome.findings.into_iter().find(|it| it.severity != Severity::Warning)))
}
