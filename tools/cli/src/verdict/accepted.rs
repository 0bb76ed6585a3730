//! Writes the findings that a project accepts to its baseline.

use std::path::PathBuf;

use anyhow::{Context, Result};
use refcl_checks::{BASELINE, Baseline, Finding};

use crate::flags::Variables;

/// The findings of a run, sorted out.
pub struct Sorted {
    pub accepted: Vec<Finding>,
    pub new: Vec<Finding>,
}

/// A baseline that this run is to write.
pub struct Update(PathBuf);

impl Update {
    /// A baseline that does not exist yet starts empty.
    pub fn start(given: &Variables) -> Result<Self> {
        let path = given.get("REFCL_BASELINE").map(Into::into);
        let path = path.or_else(|| crate::flags::variable("REFCL_BASELINE"));
        let path = PathBuf::from(path.context("--update-baseline needs --baseline FILE")?);
        BASELINE.open(&path)?;
        Ok(Self(path))
    }

    /// A run that was not whole may have missed what an entry is for, so it drops none.
    pub fn write(&self, old: &Baseline, findings: &[Finding], is_whole: bool) -> Result<Baseline> {
        let mut baseline = Baseline::of(findings);
        if !is_whole {
            baseline.include(old);
        }
        baseline.save(&self.0)?;
        Ok(baseline)
    }
}
