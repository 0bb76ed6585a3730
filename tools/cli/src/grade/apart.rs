//! Grades each file in a process of its own, so that one that takes all the memory or all the time
//! costs only its own verdict.
//!
//! That process keeps the time limit itself, so it also ends if the command is killed.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::num::NonZero;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use refcl::Kind;
use refcl_course::{Exercise, Fault, Grader, MAX_SUBMISSION_BYTES, Verdict};

/// `name` is what the command line called the exercise.
pub fn grade(name: &Path, exercise: &Exercise, file: &Path, seconds: NonZero<u64>) -> Verdict {
    let ask = || {
        let limits = [
            ("seeds", exercise.seeds),
            ("step-limit", exercise.step_limit),
            ("time-limit", seconds.get()),
        ];
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["grade", "--apart"]).args(limits.map(|(flag, it)| format!("--{flag}={it}")));
        let output = command.arg("--").args([name, file]).stdin(Stdio::null()).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} {}", output.status, complaint.trim());
        Ok(serde_json::from_slice(&output.stdout)?)
    };
    ask().unwrap_or_else(|cause: anyhow::Error| {
        let (file, message) = (file.display().to_string(), format!("grading broke off: {cause:#}"));
        Verdict::undecided(exercise, &file, Kind::Unchecked.into(), message)
    })
}

/// The other end of [`grade`]: prints the verdict as JSON.
pub fn serve(grader: Grader, file: &Path, seconds: NonZero<u64>) -> Result<()> {
    let (exercise, name) = (grader.exercise().clone(), file.display().to_string());
    let (sender, receiver) = mpsc::channel();
    let (file, own_name) = (file.to_owned(), name.clone());
    std::thread::spawn(move || {
        _ = sender.send(read(&file).map(|bytes| grader.grade(&own_name, &bytes)));
    });
    let verdict = match receiver.recv_timeout(Duration::from_secs(seconds.get())) {
        Ok(Ok(verdict)) => verdict,
        Ok(Err(cause)) => {
            let message = format!("cannot read the file: {cause}");
            Verdict::undecided(&exercise, &name, Fault::Unreadable.into(), message)
        }
        Err(RecvTimeoutError::Timeout) => {
            let message = format!("grading was still going on at the time limit of {seconds} s");
            Verdict::undecided(&exercise, &name, Kind::Unchecked.into(), message)
        }
        Err(RecvTimeoutError::Disconnected) => bail!("the grader failed"),
    };
    Ok(io::stdout().write_all(&serde_json::to_vec(&verdict)?)?)
}

/// Reads just enough for the grader to see that a file is too long. A link might lead to the reference
/// or to another student's file, and a pipe might never end.
fn read(file: &Path) -> io::Result<Vec<u8>> {
    if !fs::symlink_metadata(file)?.is_file() {
        return Err(io::Error::other("it is a link, or something else that is not a plain file"));
    }
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_SUBMISSION_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
