//! A device: the settings that its programs are built and run with.

use std::sync::Arc;

use refcl_checks::{Checks, Reporter};
use refcl_explain::debugger::Client;
use refcl_explain::{Explainer, Model};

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
    explainer: Option<Explainer>,
}

impl Device {
    pub fn new(settings: Settings) -> Self {
        Self::with_client(settings, None)
    }

    /// A device whose launches run in the debugger, and stop for `client`.
    pub fn with_debugger(mut settings: Settings, client: impl Client + 'static) -> Self {
        settings.explain.debug = true;
        Self::with_client(settings, Some(Box::new(client)))
    }

    fn with_client(settings: Settings, client: Option<Box<dyn Client>>) -> Self {
        let Settings { reports, print_findings, suppressions, kernels, journal, .. } =
            settings.clone();
        let model = Model {
            sub_group_size: settings.profile.sub_group_size,
            line_bytes: settings.profile.cache_line_bytes,
            banks: settings.profile.local_memory_banks,
        };
        Self(Arc::new(State {
            explainer: Explainer::new(&settings.explain, model, client),
            capture: settings.capture.clone().map(Capture::new),
            settings,
            reporter: Reporter::new(reports, journal, print_findings, suppressions, kernels),
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    #[doc(hidden)]
    pub fn reporter(&self) -> &Reporter {
        &self.0.reporter
    }

    pub(crate) fn capture(&self) -> Option<&Capture> {
        self.0.capture.as_ref()
    }

    /// What explains the launches of a kernel of this name, if anything does.
    pub(crate) fn explainer(&self, kernel: &str) -> Option<&Explainer> {
        self.0.explainer.as_ref().filter(|_| self.reporter().watches(kernel))
    }

    /// The checks that a kernel of this name runs under.
    #[doc(hidden)]
    pub fn checks(&self, kernel: &str) -> Checks {
        let Settings { check, check_nan, .. } = self.0.settings;
        let check = check || self.0.settings.explain.needs_checks();
        match self.reporter().watches(kernel) {
            true => Checks { standard: check, non_finite: check_nan },
            false => Checks::default(),
        }
    }

    /// Whether a kernel of this name runs under a check that was asked for.
    pub(crate) fn is_checked(&self, kernel: &str) -> bool {
        self.0.settings.check_overflow && self.reporter().watches(kernel)
            || self.checks(kernel).any()
    }

    pub fn profile(&self) -> &Profile {
        &self.0.settings.profile
    }
}
