//! The way in for the runtime: chooses the observers of each launch, and publishes what they saw.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use refcl_checks::{Finding, Instrumentation, Kind, Mark, OutputError, OutputFormat};
use refcl_interp::{Launch, Observer, Snapshot, WorkItem};
use refcl_ir::printable;
use serde::Serialize;

use crate::advice::{Advice, advise};
use crate::counts::{Counter, Stats};
use crate::debugger::{Client, Debugger, LaunchDebugger};
use crate::outline::Line;
use crate::page::{Counts, listing, page_of_launch};
use crate::trace::{Focus, Trace, Tracer};
use crate::{Model, Outline, Page};

pub const COUNTS: OutputFormat =
    OutputFormat { noun: "counts", mark: Mark::Keys(&["version", "model", "totals"]) };

const STATS_VERSION: u32 = 1;
/// The most work-groups that [`Options::detailed_groups`] may name.
pub const MAX_DETAILED_GROUPS: usize = 8;
/// On the page, this many launches of each kernel get a trace, and this many get counts by line.
/// That leaves room for the kernels that come later.
const TRACED_LAUNCHES: u64 = 2;
const COUNTED_LAUNCHES: u64 = 16;
/// A launch with more memory than this is not run again to follow its faults.
const MAX_COPIED_BYTES: usize = 128 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The page to add launches to.
    pub page: Option<PathBuf>,
    /// The linear ids of the work-groups that the page follows, if not the first and the last.
    pub detailed_groups: Vec<u64>,
    /// Whether to print each launch's counts on standard error.
    pub stats_table: bool,
    /// The file to append each launch's counts to, as a line of JSON.
    pub stats_json: Option<PathBuf>,
    /// Whether each launch gives its counts back in an [`Explanation`].
    pub returns_counts: bool,
    /// Whether each gives back a page of its own there.
    pub returns_page: bool,
    /// Asks for the debugger. It runs only on a device that was given a client for it.
    pub debug: bool,
    /// Commands for the debugger, in place of standard input.
    pub debug_script: Option<String>,
}

/// What a launch gives back to its caller, instead of writing it to a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// As JSON: the line that [`Options::stats_json`] would get.
    pub counts: Option<String>,
    /// As HTML.
    pub page: Option<String>,
}

impl Options {
    pub fn debugs(&self) -> bool {
        self.debug || self.debug_script.is_some()
    }

    /// Whether findings are shown, so that the checks should run.
    pub fn needs_checks(&self) -> bool {
        self.makes_page() || self.debugs()
    }

    fn counts(&self) -> bool {
        self.makes_page() || self.stats_table || self.stats_json.is_some() || self.returns_counts
    }

    fn makes_page(&self) -> bool {
        self.page.is_some() || self.returns_page
    }
}

/// What is remembered of the launches of the kernels with one name.
#[derive(Debug, Default)]
struct History {
    launches: u64,
    findings: HashSet<(Kind, Line)>,
    last_table: String,
}

#[derive(Debug)]
pub struct Explainer {
    options: Options,
    model: Model,
    page: Option<Page>,
    debugger: Option<Debugger>,
    histories: Mutex<HashMap<String, History>>,
}

impl Explainer {
    /// None if the options ask for nothing, and there is no client for the debugger.
    pub fn new(options: &Options, model: Model, client: Option<Box<dyn Client>>) -> Option<Self> {
        (options.counts() || client.is_some()).then(|| Self {
            options: options.clone(),
            model,
            page: options.page.as_deref().map(Page::at),
            debugger: client.map(Debugger::new),
            histories: Mutex::default(),
        })
    }

    pub fn debugs(&self) -> bool {
        self.debugger.is_some()
    }

    /// The file that launches are added to.
    pub fn page(&self) -> Option<&Page> {
        self.page.as_ref()
    }

    /// Changes the engine's settings to what the observers need.
    pub fn adjust(&self, settings: &mut refcl_interp::Settings) {
        if self.debugs() {
            (settings.threads, settings.batch_lanes) = (1, Some(1));
        }
    }

    /// `outline` and `checks` are of the launch's kernel. With no `checks`, it is never run again.
    pub fn watch<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        outline: &'a Outline,
        checks: Option<&'a Instrumentation>,
    ) -> Watch<'a> {
        let number = self.with_history(launch, |history| {
            history.launches += 1;
            history.launches
        });
        let is_among_first = |launches| {
            self.options.returns_page
                || number <= launches && self.page.as_ref().is_some_and(Page::has_room_for_trace)
        };
        let is_traced = is_among_first(TRACED_LAUNCHES);
        // The debugger may end a launch that would never end by itself.
        let checks = checks.filter(|_| !self.debugs() && is_among_first(COUNTED_LAUNCHES));
        let model = Model { sub_group_size: launch.settings.sub_group_size, ..self.model };
        let groups = &self.options.detailed_groups;
        Watch {
            explainer: self,
            launch,
            outline,
            number,
            counter: self.options.counts().then(|| Counter::new(launch, outline, model)),
            tracer: is_traced.then(|| Tracer::new(launch, outline, model, groups)),
            second_run: checks.and_then(|it| Some((launch.snapshot(MAX_COPIED_BYTES)?, it))),
            debugger: self.debugger.as_ref().map(|it| it.attach(launch, outline)),
        }
    }

    fn with_history<T>(&self, launch: &Launch, act: impl FnOnce(&mut History) -> T) -> T {
        act(self.histories.lock().entry(launch.kernel.function().name.clone()).or_default())
    }
}

/// One launch being explained.
pub struct Watch<'a> {
    explainer: &'a Explainer,
    launch: &'a Launch<'a>,
    outline: &'a Outline,
    /// Among the launches of its kernel, from 1.
    number: u64,
    counter: Option<Counter<'a>>,
    tracer: Option<Tracer<'a>>,
    /// What it takes to run the launch again.
    second_run: Option<(Snapshot, &'a Instrumentation)>,
    debugger: Option<LaunchDebugger<'a>>,
}

impl Watch<'_> {
    /// They must come after the observers of the checks.
    pub fn observers(&self) -> Vec<&dyn Observer> {
        let counter = self.counter.iter().map(|it| it as &dyn Observer);
        let tracer = self.tracer.iter().map(|it| it as &dyn Observer);
        counter.chain(tracer).chain(self.debugger.iter().map(|it| it as &dyn Observer)).collect()
    }

    /// Whether [`Self::notice`] should be called.
    pub fn stops_at_findings(&self) -> bool {
        self.debugger.is_some()
    }

    /// Tells of a finding while the work-item that had it is still there.
    pub fn notice(&self, finding: Finding, work_item: WorkItem) {
        if let Some(debugger) = &self.debugger {
            debugger.notice(finding, work_item);
        }
    }

    /// Also gives what could not be written.
    pub fn finish(self, findings: &[Finding]) -> (Explanation, Vec<OutputError>) {
        if let Some(debugger) = &self.debugger {
            debugger.finish();
        }
        let Some(stats) = self.counter.as_ref().map(Counter::finish) else {
            return Default::default();
        };
        let (options, advice) = (&self.explainer.options, advise(&stats, findings));
        if options.stats_table {
            self.print_table(&stats, &advice);
        }
        let mut unwritten = Vec::new();
        if let Some(path) = &options.stats_json {
            let line = to_json(&stats, &advice) + "\n";
            unwritten.extend(COUNTS.open(path).and_then(|mut it| it.append(line.as_bytes())).err());
        }
        let counts = options.returns_counts.then(|| to_json(&stats, &advice));
        let page =
            options.makes_page().then(|| self.show(&stats, findings, &advice, &mut unwritten));
        (Explanation { counts, page: page.flatten() }, unwritten)
    }

    fn print_table(&self, stats: &Stats, advice: &[Advice]) {
        let mut table = format!("refcl: {stats}");
        for Advice { place, title, problem, remedy, .. } in advice {
            let heading = printable(&format!("{}:{}: {title}.", place.file, place.line));
            table += &format!("{heading}\n  {}\n  {remedy}\n", printable(problem));
        }
        let replace =
            |history: &mut History| std::mem::replace(&mut history.last_table, table.clone());
        if self.explainer.with_history(self.launch, replace) == table {
            table = format!("refcl: kernel '{}': the same counts again\n", stats.summary.kernel);
        }
        print_error(&table);
    }

    /// That of the launch, or of a second run if only that shows what the advice speaks of.
    fn trace(&self, stats: &Stats, findings: &[Finding], advice: &[Advice]) -> Option<Trace> {
        let (focus, model) =
            (Focus::new(self.launch, stats, findings, advice), stats.summary.model);
        let first = self.tracer.as_ref().map(|tracer| tracer.finish(stats, findings));
        let is_enough = first.as_ref().is_some_and(|it| it.covers(&focus, &model));
        let Some((snapshot, checks)) = self.second_run.as_ref().filter(|_| !is_enough) else {
            return first;
        };
        let (copy, groups) =
            (snapshot.launch(self.launch), &self.explainer.options.detailed_groups);
        let second = Tracer::new(&copy, self.outline, model, groups).run_again(focus, checks);
        second.ok().map(|tracer| tracer.finish(stats, findings)).or(first)
    }

    /// Adds the launch to the page's file, and gives a page of its own, as far as each is asked for.
    fn show(
        &self,
        stats: &Stats,
        findings: &[Finding],
        advice: &[Advice],
        unwritten: &mut Vec<OutputError>,
    ) -> Option<String> {
        let has_new_finding = self.explainer.with_history(self.launch, |history| {
            let known = history.findings.len();
            history.findings.extend(findings.iter().map(|it| (it.kind, Line::from(&it.place))));
            history.findings.len() > known
        });
        let listing = listing(self.outline, &self.launch.kernel.program().module().source);
        let counts =
            Counts { listing, lines: &stats.lines, accesses: &stats.accesses, findings, advice };
        let is_traced = self.tracer.is_some() || has_new_finding;
        let trace = is_traced.then(|| self.trace(stats, findings, advice)).flatten();
        let wants_counts = self.number <= COUNTED_LAUNCHES || has_new_finding;
        if let Some(page) = &self.explainer.page {
            let added = page.add_launch(&stats.summary, &counts, wants_counts, trace.as_ref());
            unwritten.extend(added.err());
        }
        let own = || page_of_launch(&stats.summary, &counts, trace.as_ref());
        self.explainer.options.returns_page.then(own)
    }
}

fn to_json(stats: &Stats, advice: &[Advice]) -> String {
    #[derive(Serialize)]
    struct Record<'a> {
        version: u32,
        #[serde(flatten)]
        stats: &'a Stats,
        advice: &'a [Advice],
    }
    let line = serde_json::to_string(&Record { version: STATS_VERSION, stats, advice });
    line.expect("counts are strings and numbers")
}

/// The host program may have closed its standard error, which is no reason to stop it.
fn print_error(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
