//! Gathers the findings of one run, from however many processes, and sums them up at its end.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use refcl_checks::Report;
use refcl_explain::Page;
use tempfile::NamedTempFile;

use crate::flags::{Flags, Variables, variable};

pub struct Tally {
    /// Apart from the user's report, which other runs may be appending to.
    file: NamedTempFile,
    sarif: Option<PathBuf>,
    pub page: Option<Page>,
    /// Whether the user asked for checks, and so should hear that they found nothing.
    is_checked: bool,
    /// The kernels that the findings are limited to.
    kernels: Option<String>,
}

impl Tally {
    /// Also creates the run's outputs, so that a bad path is an error before anything has run.
    pub fn start(flags: &Flags) -> Result<(Self, Variables)> {
        let mut variables = flags.variables()?;
        let path = |name| variables.get(name).map(Path::new);
        let page = path("REFCL_EXPLAIN").map(Page::start).transpose()?;
        let sarif = flags.sarif.clone().or_else(|| variable("REFCL_SARIF").map(Into::into));
        let logs = ["REFCL_REPORT", "REFCL_TRACE", "REFCL_STATS_JSON"].map(path);
        for path in logs.into_iter().flatten().chain(sarif.as_deref()) {
            let opened = File::options().create(true).append(true).open(path);
            opened.with_context(|| format!("cannot write {}", path.display()))?;
        }
        if let Some(folder) = variables.get("REFCL_CAPTURE") {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let file = NamedTempFile::new().context("cannot create a temporary file")?;
        variables.set("REFCL_REPORT_COPY", file.path());
        let is_checked = ["REFCL_CHECK", "REFCL_CHECK_OVERFLOW", "REFCL_CHECK_NAN"]
            .iter()
            .any(|name| variables.get(name).is_some_and(|value| value != "0"));
        let kernels = variables.get("REFCL_KERNEL").map(|names| names.display().to_string());
        Ok((Self { file, sarif, page, is_checked, kernels }, variables))
    }

    /// For a run that could not go on: what it found so far replaces an earlier run's SARIF.
    pub fn abandon(&self) {
        // The error that ended the run is the one to show.
        let _ = self.collect();
    }

    fn collect(&self) -> Result<Report> {
        let report = Report::read(self.file.path())?;
        if let Some(path) = &self.sarif {
            fs::write(path, report.to_sarif())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(report)
    }

    /// Prints the summary, and says whether the findings should fail the run.
    pub fn finish(self) -> Result<bool> {
        let report = self.collect()?;
        if self.is_checked || !report.findings().is_empty() {
            eprintln!("{}", report.summary().trim_end());
            if let Some(names) = &self.kernels {
                eprintln!("refcl: only kernels that match '{names}' were checked");
            }
        }
        if let Some(page) = &self.page {
            eprintln!("refcl: open {} in a browser", page.path().display());
        }
        Ok(report.has_errors())
    }
}
