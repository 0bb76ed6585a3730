//! Runs a program to its end and keeps what it printed.

use std::fs::{self, File};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

/// Only turns a hang into a failure: no test comes near it.
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{}{}", self.stdout, self.stderr);
        self
    }
}

/// The program sees only the `REFCL_*` variables that `command` sets.
pub fn run(command: &mut Command) -> Finished {
    for (name, _) in std::env::vars_os() {
        let is_set = command.get_envs().any(|(set, _)| set == name);
        if name.as_encoded_bytes().starts_with(b"REFCL_") && !is_set {
            command.env_remove(name);
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let outputs = ["stdout", "stderr"].map(|name| folder.path().join(name));
    let [stdout, stderr] = outputs.each_ref().map(|path| File::create(path).unwrap());
    let mut child = command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).spawn().unwrap();
    let finished = child.wait_timeout(TIME_LIMIT).unwrap().is_some();
    if !finished {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap();
    let [stdout, stderr] =
        outputs.map(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned());
    assert!(finished, "{command:?} hangs:\n{stdout}{stderr}");
    Finished { status, stdout, stderr }
}

/// Runs a program with the freshly built driver as its only platform.
pub fn run_on_driver(command: &mut Command) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    crate::client::select_driver(&crate::driver(), folder.path(), command).unwrap();
    run(command)
}
