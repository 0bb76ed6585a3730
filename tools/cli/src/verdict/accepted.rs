//! Writes the findings that a project accepts to its baseline.

use std::path::PathBuf;

use anyhow::{Context, Result};
use refcl_checks::{BASELINE, Baseline, Finding, Kind};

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

    /// Drops only the entries of kinds that the whole run was checked for.
    pub fn write(
        &self,
        old: &Baseline,
        findings: &[Finding],
        was_sought: impl Fn(Kind) -> bool,
    ) -> Result<Baseline> {
        let mut baseline = Baseline::of(findings);
        baseline.include(old, |kind| !was_sought(kind));
        baseline.save(&self.0)?;
        Ok(baseline)
    }
}
