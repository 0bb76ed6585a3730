//! Gathers what the processes of one run did and found, and judges the run at its end: right, wrong,
//! or not decided.

mod accepted;
mod folder;
mod outputs;
mod summary;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use accepted::{Sorted, Update};
use anyhow::{Context, Result};
pub use folder::RunFolder;
use outputs::Outputs;
use refcl::Settings;
use refcl::internal::{Environment, JOURNAL_VARIABLE, oclgrind_variable_advice};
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
    switches: Vec<&'static str>,
    is_strict: bool,
    update: Option<Update>,
    /// Whether the checks are on only because they are by default, so that a clean run says nothing.
    pub checks_by_default: bool,
    /// Whether the program failed, and so may have left out some of its work.
    pub is_cut_short: bool,
    /// The file that stands for what is run, where a finding has no place of its own.
    subject: PathBuf,
    /// What the command itself has found: what went unjudged, and what is stale.
    gaps: Vec<Finding>,
}

fn gap(message: impl Display, help: &str) -> Finding {
    Finding::on_host(Kind::Unchecked, None, format!("{message:#}"), help)
}

impl Tally {
    pub fn start(flags: &Flags, subject: &Path) -> Result<(Self, Variables)> {
        say(oclgrind_variable_advice());
        let update = flags.update_baseline.then(|| Update::start(&flags.given)).transpose()?;
        let (mut variables, folder) = (flags.variables()?, RunFolder::create()?);
        let sarif = flags.sarif.clone().or_else(|| variable("REFCL_SARIF").map(Into::into));
        let tally = Self {
            allows_empty: flags.allows_empty()?,
            switches: summary::check_switches(&variables),
            is_strict: flags.is_strict()?,
            update,
            checks_by_default: false,
            is_cut_short: false,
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
        let _ = self.page().map(|page| page.add_refusal(&format!("{cause:#}")));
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
        self.gaps.extend(self.outputs.finish_coverage().err().map(|it| gap(it, "")));
        self.report_for_others(&record);
        self.note_losses(&mut record);
        if let Some(journal) = &self.enclosing {
            journal.add_run(&record);
            journal.add(&self.gaps);
        }
        let asked = self.switches.len() > usize::from(self.checks_by_default)
            || self.settings.check_first.is_some();
        if !self.allows_empty {
            self.gaps.extend(summary::what_never_ran(&self.settings, asked, &record));
        }
        let Sorted { accepted, new } = self.sort_out(&record);
        if let Some(path) = self.outputs.report.as_ref().filter(|_| !self.gaps.is_empty()) {
            let problem = Report::append(path, &self.gaps).err();
            self.gaps.extend(problem.map(|problem| gap(problem, "")));
        }

        let with_gaps = |gaps: &[Finding]| Report::new([&new, gaps].concat());
        if let Err(problem) = self.outputs.write_sarif(&with_gaps(&self.gaps), &self.subject) {
            self.gaps.push(gap(problem, ""));
        }
        let report = with_gaps(&self.gaps);
        if self.settings.print_findings {
            // No process lived to print these, or it took them for accepted.
            let is_unshown = |it: &&Finding| it.count == 0 || self.settings.baseline.mentions(it);
            let gaps = Report::new(self.gaps);
            report.findings().iter().filter(is_unshown).chain(gaps.findings()).for_each(say);
        }
        let accepted = Report::new(accepted).findings().len();
        if asked || accepted > 0 || !report.findings().is_empty() {
            say(summary::text(&self.settings, &self.switches, &record, &report, accepted));
        }
        let fails = |it: &Finding| it.severity == Severity::Warning && !it.kind.is_about_run();
        let fails_on_warning = self.is_strict && report.findings().iter().any(fails);
        if fails_on_warning {
            say("refcl: with --strict, warnings fail the run\n");
        }
        if let Some(page) = page {
            say(format_args!("refcl: open {} in a browser\n", page.display()));
        }
        Ok(Verdict {
            is_wrong: report.has(Severity::Error) || record.lost_errors > 0 || fails_on_warning,
            is_undecided: report.has(Severity::Undecided),
        })
    }

    /// Also updates the baseline if that was asked for, and names what is stale.
    fn sort_out(&mut self, record: &Record) -> Sorted {
        let Settings { baseline, suppressions, kernels, check_first, .. } = &self.settings;
        let is_undecided = |it: &Finding| it.severity == Severity::Undecided;
        let is_whole = !self.is_cut_short
            && *kernels == Default::default()
            && check_first.is_none()
            && !self.gaps.iter().chain(&record.findings).any(is_undecided);
        let Settings { check, check_overflow, check_nan, .. } = self.settings;
        let was_sought = |kind| match kind {
            _ if !is_whole => false,
            Kind::SignedOverflow => check_overflow,
            Kind::Nan | Kind::Infinity => check_nan,
            _ => check,
        };
        let updated =
            self.update.as_ref().map(|it| it.write(baseline, &record.findings, was_sought));
        let updated = updated.transpose().unwrap_or_else(|problem| {
            self.gaps.push(gap(problem, ""));
            None
        });
        let baseline = updated.as_ref().unwrap_or(baseline);
        // A run inside another is only a part of it.
        if self.enclosing.is_none() {
            self.gaps.extend(baseline.stale(&record.findings, was_sought));
            self.gaps.extend(suppressions.stale(&record.used_rules, was_sought));
        }
        let (accepted, new) = baseline.sort_out(record.findings.clone());
        Sorted { accepted, new }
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

    fn note_losses(&mut self, record: &mut Record) {
        for finding in record.unfinished.iter().map(|kernel| Finding::unfinished(kernel)) {
            record.used_rules.extend(self.settings.suppressions.covering(&finding));
            self.gaps.extend(Some(finding).filter(|it| !self.settings.suppressions.covers(it)));
        }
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
