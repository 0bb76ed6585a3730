//! A device: the settings that its programs are built and run with.

use std::sync::Arc;

use refcl_checks::{Checks, Reporter};

use crate::capture::Capture;
use crate::{Profile, Settings};

/// Clones are the same device.
#[derive(Clone, Debug)]
pub struct Device(Arc<State>);

#[derive(Debug)]
struct State {
    settings: Settings,
    reporter: Reporter,
    capture: Option<Capture>,
}

impl Device {
    pub fn new(settings: Settings) -> Self {
        let Settings { reports, print_findings, suppressions, kernels, .. } = settings.clone();
        Self(Arc::new(State {
            capture: settings.capture.clone().map(Capture::new),
            settings,
            reporter: Reporter::new(reports, print_findings, suppressions, kernels),
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn reporter(&self) -> &Reporter {
        &self.0.reporter
    }

    pub(crate) fn capture(&self) -> Option<&Capture> {
        self.0.capture.as_ref()
    }

    /// The checks that a kernel of this name runs under.
    pub(crate) fn checks(&self, kernel: &str) -> Checks {
        let Settings { check, check_nan, .. } = self.0.settings;
        match self.reporter().watches(kernel) {
            true => Checks { races: check, uninitialized: check, non_finite: check_nan },
            false => Checks::default(),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.0.settings.profile
    }
}
