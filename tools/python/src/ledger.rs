//! Lets the pytest plugin hear from the driver as the `refcl` command does, through a journal. So
//! it also hears from the processes that a test starts, and knows of launches that have not ended.

use std::collections::BTreeSet;
use std::path::PathBuf;

use pyo3::prelude::*;
use refcl::internal::{Environment, JOURNAL_VARIABLE};
use refcl::{Finding, Kind};
use refcl_checks::{Record, Report};

use crate::findings::{Records, from_records, to_records};

#[pyclass(module = "refcl._native")]
pub struct Ledger {
    ledger: refcl_checks::Ledger,
    /// The kernels that have been enqueued.
    #[pyo3(get)]
    kernels: BTreeSet<String>,
    /// These count up to the last [`Self::read`].
    #[pyo3(get)]
    launches: u64,
    #[pyo3(get)]
    checked_launches: u64,
    lost_entries: u64,
}

#[pymethods]
impl Ledger {
    /// The variable that leads a process to the journal.
    #[classattr]
    const VARIABLE: &'static str = JOURNAL_VARIABLE;

    #[new]
    fn new(journal: PathBuf) -> PyResult<Self> {
        let (ledger, kernels) = (refcl_checks::Ledger::create(&journal)?, BTreeSet::new());
        Ok(Self { ledger, kernels, launches: 0, checked_launches: 0, lost_entries: 0 })
    }

    /// The findings since the last call, one for each cause.
    fn read(&mut self) -> PyResult<Records> {
        let mut record = self.ledger.read()?;
        (self.launches, self.checked_launches) = (record.launches, record.checked_launches);
        self.kernels.append(&mut record.kernels);
        let undecided = |message| Finding::on_host(Kind::Unchecked, None, message, "");
        let lost = record.lost_errors + record.lost_others;
        if lost > std::mem::replace(&mut self.lost_entries, lost) {
            record.findings.push(undecided("a process could not pass on all that it did".into()));
        }
        for (path, _) in &record.unreported {
            let message = format!("a process cannot write the report {}", path.display());
            record.findings.push(undecided(message));
        }
        Ok(to_records(Report::new(record.findings).findings()))
    }

    fn unfinished_launches(&self) -> u64 {
        self.ledger.unfinished_launches()
    }

    /// A finding for each kernel that [`Self::read`] has heard of, and that has not finished.
    fn unfinished(&self) -> Records {
        let kernels = self.kernels.iter().filter(|kernel| self.ledger.is_unfinished(kernel));
        to_records(&Vec::from_iter(kernels.map(|kernel| Finding::unfinished(kernel))))
    }
}

/// Makes a session count in the `refcl run` that this process is part of, if there is one.
#[pyfunction]
pub fn tell_enclosing_run(
    launches: u64,
    checked_launches: u64,
    kernels: BTreeSet<String>,
    findings: Records,
) -> PyResult<()> {
    let findings = from_records(&findings)?;
    let record = Record { launches, checked_launches, kernels, findings, ..Record::default() };
    Environment::read().journal().inspect(|journal| journal.add_run(&record));
    Ok(())
}
