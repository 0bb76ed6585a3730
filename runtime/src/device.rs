//! A device: the settings that its programs are built and run with.

use std::sync::Arc;

use crate::{Profile, Settings};

/// Clones are the same device.
#[derive(Clone, Debug)]
pub struct Device(Arc<State>);

#[derive(Debug)]
struct State {
    settings: Settings,
}

impl Device {
    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(State { settings }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn profile(&self) -> &Profile {
        &self.0.settings.profile
    }
}
