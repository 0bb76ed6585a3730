//! Findings as Python gets them, and the baseline that accepts some.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use refcl::{Finding, Kind};
use refcl_checks::Report;
use serde::Serialize;

/// Each is the JSON of a line of a report, with the finding's `text` besides.
pub type Records = Vec<String>;

pub fn to_records(findings: &[Finding]) -> Records {
    #[derive(Serialize)]
    struct Record<'a> {
        #[serde(flatten)]
        finding: &'a Finding,
        text: String,
    }
    let json = |finding| serde_json::to_string(&Record { finding, text: finding.to_string() });
    findings.iter().map(|it| json(it).expect("a finding has only strings and numbers")).collect()
}

pub fn from_records(records: &[String]) -> PyResult<Vec<Finding>> {
    records.iter().map(|it| serde_json::from_str(it).map_err(value_error)).collect()
}

pub fn value_error(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

#[pyfunction]
pub fn kinds() -> Vec<&'static str> {
    Kind::ALL.iter().map(|kind| kind.name()).collect()
}

/// Leaves one finding for each cause.
#[pyfunction]
pub fn merge(records: Records) -> PyResult<Records> {
    Ok(to_records(Report::new(from_records(&records)?).findings()))
}

#[pyclass(frozen, module = "refcl._native")]
pub struct Baseline(refcl::Baseline);

#[pymethods]
impl Baseline {
    /// With no path, it is empty.
    #[new]
    fn new(path: Option<PathBuf>) -> PyResult<Self> {
        let loaded = path.map(|path| refcl::Baseline::load(&path)).transpose();
        Ok(Self(loaded.map_err(value_error)?.unwrap_or_default()))
    }

    /// The accepted findings, and the new ones.
    fn sort_out(&self, records: Records) -> PyResult<(Records, Records)> {
        let (accepted, new) = self.0.sort_out(from_records(&records)?);
        Ok((to_records(&accepted), to_records(&new)))
    }

    /// Writes its entries, and those of these findings.
    fn save_with(&self, records: Records, path: PathBuf) -> PyResult<()> {
        let mut baseline = refcl::Baseline::of(&from_records(&records)?);
        baseline.include(&self.0, |_| true);
        baseline.save(&path).map_err(value_error)
    }
}
