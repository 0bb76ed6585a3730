//! Records launches as they run, for `REFCL_CAPTURE`.
//!
//! A replay has only what was recorded, at other addresses. A launch that depended on more is
//! marked incomplete: [`reach`] watches which memory it used, and [`addresses`] looks for addresses
//! in its data.

mod addresses;
mod reach;
mod recording;

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

use refcl_interp::{Launch, Observer};
use refcl_launch::{Conditions, Recorder};

use crate::execute::Invocation;
use crate::{Device, Outcome, Profile, Result};
use reach::Reach;
use recording::Recording;

#[derive(Debug)]
pub(crate) struct Capture {
    folder: PathBuf,
    recorder: OnceLock<io::Result<Recorder>>,
}

/// A launch is recorded with its children, and a replay gives it one default queue that has room for them.
fn beyond_standard_queue(invocation: &Invocation, outcome: &Outcome) -> Option<String> {
    let Invocation { kernel, queues, indirect, .. } = invocation;
    let causes = [
        (queues.default == 0, "it has no default device queue"),
        (kernel.info().parameters.iter().any(|it| it.is_queue), "it is given a device queue"),
        (!indirect.is_empty(), "its children may reach shared memory"),
        (outcome.filled_queue, "its device queue was full"),
    ];
    let cause = causes.into_iter().find(|&(holds, _)| holds && kernel.uses_device_queues());
    cause.map(|(_, cause)| cause.into())
}

impl Capture {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, recorder: OnceLock::new() }
    }

    /// Records the launch that `run` makes under the observers that it is given. If that fails,
    /// as on a full disk, the program goes on, and a finding keeps the run from passing.
    pub fn around(
        &self,
        invocation: &Invocation,
        launch: &Launch,
        run: impl FnOnce(&[&dyn Observer]) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let device = invocation.kernel.device();
        let started = Reach::new(launch).and_then(|it| Ok((Recording::start(invocation)?, it)));
        let reach = started.as_ref().ok().map(|it| &it.1).filter(|it| it.has_work());
        let mut outcome = run(reach.map(|it| it as &dyn Observer).as_slice())?;
        let finished = started.and_then(|(recording, reach)| {
            let (recorded, unrecorded) = recording.finish()?;
            let incomplete = (outcome.aborted.then(|| "a fault ended it early".into()))
                .or(unrecorded)
                .or_else(|| beyond_standard_queue(invocation, &outcome))
                .or_else(|| reach.beyond(&recorded))
                .or_else(|| addresses::dependence(launch, &recorded));
            Ok((recorded, incomplete))
        });
        let written = (finished.map_err(io::Error::other))
            .and_then(|(recorded, incomplete)| self.write(device, &recorded, incomplete));
        if let Err(cause) = written {
            let (kernel, folder) = (invocation.kernel.name(), self.folder.display());
            let problem = format!("cannot capture '{kernel}' in {folder}: {cause}");
            outcome.findings.extend(device.reporter().cannot_write(&problem));
        }
        Ok(outcome)
    }

    fn write(
        &self,
        device: &Device,
        launch: &refcl_launch::Launch,
        incomplete: Option<String>,
    ) -> io::Result<()> {
        let recorder = self.recorder.get_or_init(|| Recorder::new(&self.folder));
        let recorder = recorder.as_ref().map_err(|cause| io::Error::other(cause.to_string()))?;
        let settings = device.settings();
        let profile = (settings.profile != Profile::default()).then(|| settings.profile.to_toml());
        let profile = profile.transpose().map_err(io::Error::other)?;
        recorder.record(launch, &Conditions { profile, seed: settings.seed, incomplete })
    }
}
