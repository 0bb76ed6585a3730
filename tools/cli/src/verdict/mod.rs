//! Gathers what the processes of one run did and found, and judges the run at its end: right, wrong,
//! or not decided.

mod folder;
mod outputs;
mod summary;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
pub use folder::RunFolder;
use outputs::Outputs;
use refcl::Settings;
use refcl::internal::{Environment, JOURNAL_VARIABLE};
use refcl_checks::{Finding, Journal, Kind, Record, Report, Severity};
use refcl_explain::Page;

use crate::flags::{Flags, Variables, variable};
use crate::{FAULT_FOUND, NOT_DONE, say};

pub struct Verdict {
    pub is_wrong: bool,
    pub is_undecided: bool,
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict { is_wrong: true, .. } => FAULT_FOUND.into(),
            Verdict { is_undecided: true, .. } => NOT_DONE.into(),
            _ => Self::SUCCESS,
        }
    }
}

pub struct Tally {
    pub folder: RunFolder,
    /// The run that this one is part of, in which its launches and findings count too.
    pub enclosing: Option<Journal>,
    outputs: Outputs,
    settings: Settings,
    allows_empty: bool,
    /// The file that stands for what is run, where a finding has no place of its own.
    subject: PathBuf,
    /// What the command itself has seen to go unjudged.
    gaps: Vec<Finding>,
}

fn gap(message: impl Display, help: &str) -> Finding {
    Finding::on_host(Kind::Unchecked, None, format!("{message:#}"), help)
}

impl Tally {
    pub fn start(flags: &Flags, subject: &Path) -> Result<(Self, Variables)> {
        let (mut variables, folder) = (flags.variables()?, RunFolder::create()?);
        let sarif = flags.sarif.clone().or_else(|| variable("REFCL_SARIF").map(Into::into));
        let tally = Self {
            allows_empty: flags.allows_empty()?,
            settings: variables.settings()?,
            outputs: Outputs::start(&mut variables, sarif, folder.path())?,
            enclosing: Environment::read().journal(),
            folder,
            subject: subject.into(),
            gaps: Vec::new(),
        };
        // If the command is killed, an earlier run's verdict must not pass for this one's.
        let unended = Report::new(vec![gap("the run never came to its end", "")]);
        tally.outputs.draft_sarif(&unended, subject)?;
        variables.set(JOURNAL_VARIABLE, tally.folder.journal());
        Ok((tally, variables))
    }

    pub fn page(&self) -> Option<&Page> {
        self.outputs.page.as_ref()
    }

    pub fn leave_undecided(&mut self, message: &str, help: &str) {
        self.gaps.push(gap(message, help));
    }

    /// For a run that could not go on: what it found so far replaces an earlier run's SARIF.
    pub fn abandon(self, cause: &dyn Display) {
        let mut record = self.folder.ledger.read().unwrap_or_default();
        self.enclosing.iter().for_each(|journal| journal.add_run(&record));
        record.findings.push(gap(format_args!("the run broke off: {cause:#}"), ""));
        // The error that ended the run is the one to show.
        let _ = self.outputs.write_sarif(&Report::new(record.findings), &self.subject);
    }

    /// Completes the outputs and prints the summary.
    pub fn finish(mut self) -> Result<Verdict> {
        let mut record = self.folder.ledger.read().context("cannot read the run's findings")?;
        let page = self.outputs.finish_page().map(|page| page.map(PathBuf::from));
        let page = page.unwrap_or_else(|problem| {
            self.gaps.push(gap(problem, ""));
            None
        });
        self.report_for_others(&record);
        self.note_losses(&record);
        if let Some(journal) = &self.enclosing {
            journal.add_run(&record);
            journal.add(&self.gaps);
        }
        if !self.allows_empty {
            self.gaps.extend(summary::what_never_ran(&self.settings, &record));
        }
        if let Some(path) = self.outputs.report.as_ref().filter(|_| !self.gaps.is_empty()) {
            let problem = Report::append(path, &self.gaps).err();
            self.gaps.extend(problem.map(|problem| gap(problem, "")));
        }

        let found = std::mem::take(&mut record.findings);
        let with_gaps = |gaps: &[Finding]| Report::new([&found, gaps].concat());
        if let Err(problem) = self.outputs.write_sarif(&with_gaps(&self.gaps), &self.subject) {
            self.gaps.push(gap(problem, ""));
        }
        let report = with_gaps(&self.gaps);
        if self.settings.print_findings {
            // No process lived to print these.
            let cut_off = report.findings().iter().filter(|finding| finding.count == 0);
            let gaps = Report::new(self.gaps);
            cut_off.chain(gaps.findings()).for_each(say);
        }
        say(summary::text(&self.settings, &record, &report));
        if let Some(page) = page {
            say(format_args!("refcl: open {} in a browser\n", page.display()));
        }
        Ok(Verdict {
            is_wrong: report.has(Severity::Error) || record.lost_errors > 0,
            is_undecided: report.has(Severity::Undecided),
        })
    }

    /// Writes to the report what a process could not, as one of another user's.
    fn report_for_others(&mut self, record: &Record) {
        for (path, findings) in &record.unreported {
            let problem = match self.outputs.report.as_ref() == Some(path) {
                true => Report::append(path, findings).err().map(|it| it.to_string()),
                false => Some(format!("a process cannot write the report {}", path.display())),
            };
            self.gaps.extend(problem.map(|problem| gap(problem, "")));
        }
    }

    fn note_losses(&mut self, record: &Record) {
        let unfinished = record.unfinished.iter().map(|kernel| Finding::unfinished(kernel));
        self.gaps.extend(unfinished.filter(|it| !self.settings.suppressions.covers(it)));
        if record.lost_errors + record.lost_others > 0 {
            let lost =
                if record.lost_errors > 0 { "errors that it found" } else { "all that it did" };
            let message = format!("a process could not pass on {lost}");
            let help = "its standard error has its findings; it may have run out of descriptors or of disk space";
            self.gaps.push(gap(message, help));
        }
        if !self.folder.journal().exists() {
            let message = "the run's folder was removed, so later processes did not see refcl";
            self.gaps.push(gap(message, "leave the folder that OCL_ICD_VENDORS names"));
        }
    }
}
