//! The page: one HTML file that needs nothing else.
//!
//! It opens with its styles and scripts, and each launch then appends a record in JSON, under a
//! lock on the file. So it is whole after every launch, whichever process made it and however that
//! ends. The fuller it is, the less a launch may add.
//!
//! A launch's results are judged after it has ended, so they are a record of their own. Other processes
//! may append meanwhile, so that record names its launch by the place in the file where it starts.

mod listing;
mod text;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

pub(crate) use listing::listing;
use parking_lot::Mutex;
use refcl_checks::{Finding, Mark, OutputError, OutputFormat};
use serde::Serialize;
use serde_json::value::RawValue;
pub use text::PageText;

use crate::advice::Advice;
use crate::counts::{AccessStats, LineStats, Summary};
use crate::results::{Detail, ShownResults, Verdict};
use crate::trace::Trace;

/// The first bytes of every page, with the version of its records.
const SIGNATURE: &str = "<!DOCTYPE html>\n<!-- refcl page, version 1 -->\n";

pub const PAGE: OutputFormat =
    OutputFormat { noun: "page", mark: Mark::StartsWith(SIGNATURE.as_bytes()) };

/// The size that the page may reach by a record with a trace, with counts by line, and at all.
const TRACE_LIMIT: u64 = 2_500_000;
const COUNTS_LIMIT: u64 = 4_000_000;
const PAGE_LIMIT: u64 = 4_500_000;
const MAX_REFUSAL_BYTES: usize = 50_000;
/// Results are shown in detail for this many of a process's launches, and for as many again that are wrong.
const DETAILED_RESULTS: usize = 8;

pub const PAGE_STYLE: &str = include_str!("assets/page.css");

const SCRIPTS: &[&str] = &[
    include_str!("assets/elements.js"),
    include_str!("assets/words.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/source.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/memory.js"),
    include_str!("assets/phases.js"),
    include_str!("assets/verdict.js"),
    include_str!("assets/buffers.js"),
    include_str!("assets/pictures.js"),
    include_str!("assets/origins.js"),
    include_str!("assets/results.js"),
    include_str!("assets/main.js"),
];

/// All that is shown of a launch by line. Launches that are alike share one.
#[derive(Serialize)]
pub(crate) struct Counts<'a> {
    pub listing: Vec<listing::Row>,
    pub lines: &'a [LineStats],
    pub accesses: &'a [AccessStats],
    pub findings: &'a [Finding],
    pub advice: &'a [Advice],
}

#[derive(Serialize)]
#[serde(tag = "record", rename_all = "lowercase")]
enum Record<'a> {
    Lesson {
        text: &'a str,
        /// The launch to show first, from 0, if the page is not to choose.
        #[serde(skip_serializing_if = "Option::is_none")]
        opens_on: Option<usize>,
    },
    Launch {
        at: u64,
        #[serde(flatten)]
        summary: &'a Summary,
        findings: usize,
        counts_id: &'a str,
        counts: Option<&'a RawValue>,
        trace: Option<&'a Trace>,
    },
    /// Of the latest launch with this `at`.
    Results {
        launch_at: u64,
        #[serde(flatten)]
        verdict: &'a Verdict,
        detail: Option<&'a Detail>,
    },
    /// Why a program could not be built, or a launch could not be made.
    Refusal { text: &'a str },
    /// Later launches are left out.
    Full,
}

impl<'a> Record<'a> {
    fn refusal(text: &'a str) -> Self {
        Self::Refusal { text: &text[..text.floor_char_boundary(MAX_REFUSAL_BYTES)] }
    }

    fn to_html(&self) -> String {
        let json = serde_json::to_string(self).expect("a record has only strings and numbers");
        // With no `<` in it, no text of the user's can end the element.
        format!("<script type=\"application/json\">{}</script>\n", json.replace('<', "\\u003c"))
    }
}

#[derive(Debug)]
pub struct Page {
    path: PathBuf,
    /// The ids of the counts that this process has written.
    written: Mutex<HashSet<String>>,
    results: Mutex<ResultsSoFar>,
}

#[derive(Debug, Default)]
struct ResultsSoFar {
    /// Where the first launch since the last results starts. Any others are its children.
    launch_at: Option<u64>,
    /// How many had detail, of those that were right and of those that were wrong.
    detailed: [usize; 2],
}

impl Page {
    /// Launches are added to the page that is there, if any.
    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), written: Mutex::default(), results: Mutex::default() }
    }

    /// Makes a page with no launches, in place of any earlier page.
    pub fn start(path: &Path) -> Result<Self, OutputError> {
        PAGE.open(path)?.replace(head().as_bytes())?;
        Ok(Self::at(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Shows a lesson above the launches. Blank lines part its paragraphs, and the first is its title.
    pub fn add_lesson(&self, text: &str, opens_on: Option<usize>) -> Result<(), OutputError> {
        self.append(|_| Record::Lesson { text, opens_on }.to_html())
    }

    /// Says why a program could not be built, or a launch could not be made.
    pub fn add_refusal(&self, text: &str) -> Result<(), OutputError> {
        let html = Record::refusal(text).to_html();
        self.append(|size| if size <= PAGE_LIMIT { html } else { String::new() })
    }

    /// Whether [`Self::add_results`] could use their detail, which takes time to gather.
    pub fn wants_detail(&self, results: &ShownResults) -> bool {
        let (so_far, are_wrong) = (self.results.lock(), results.are_wrong());
        so_far.launch_at.is_some()
            && so_far.detailed[usize::from(are_wrong)] < DETAILED_RESULTS
            && (are_wrong || self.has_room_for_trace())
    }

    /// Adds the results of the launch that has just ended, if that is on the page.
    pub fn add_results(&self, results: &ShownResults) -> Result<(), OutputError> {
        let mut so_far = self.results.lock();
        let Some(launch_at) = so_far.launch_at.take() else { return Ok(()) };
        so_far.detailed[usize::from(results.are_wrong())] += usize::from(results.detail.is_some());
        self.append(|size| results_html(results, launch_at, size))
    }

    /// Whether a trace could still fit.
    pub(crate) fn has_room_for_trace(&self) -> bool {
        std::fs::metadata(&self.path).map_or(0, |file| file.len()) < TRACE_LIMIT
    }

    /// Adds as much as fits. Unless `wants_counts`, it adds no counts that are not there already.
    pub(crate) fn add_launch(
        &self,
        summary: &Summary,
        counts: &Counts,
        wants_counts: bool,
        trace: Option<&Trace>,
    ) -> Result<(), OutputError> {
        let mut written = self.written.lock();
        let mut launch_at = None;
        self.append(|size| {
            let html = launch_html(summary, counts, wants_counts, trace, size, &mut written);
            launch_at =
                Some(size).filter(|_| size + html.len() as u64 <= PAGE_LIMIT && !html.is_empty());
            html
        })?;
        let mut so_far = self.results.lock();
        so_far.launch_at = so_far.launch_at.or(launch_at);
        Ok(())
    }

    /// `text` is given the size of the page.
    fn append(&self, text: impl FnOnce(u64) -> String) -> Result<(), OutputError> {
        let mut file = PAGE.open(&self.path)?;
        let size = file.size();
        let head = if size == 0 { head() } else { String::new() };
        let text = text(size + head.len() as u64);
        file.append((head + &text).as_bytes())
    }
}

/// A whole page that shows one launch.
pub(crate) fn page_of_launch(summary: &Summary, counts: &Counts, trace: Option<&Trace>) -> String {
    let head = head();
    let launch = launch_html(summary, counts, true, trace, head.len() as u64, &mut HashSet::new());
    head + &launch
}

/// As much of a launch as fits on a page of `size` bytes, which has the counts with the ids `written`.
fn launch_html(
    summary: &Summary,
    counts: &Counts,
    wants_counts: bool,
    trace: Option<&Trace>,
    size: u64,
    written: &mut HashSet<String>,
) -> String {
    let findings = counts.findings.len();
    let counts = serde_json::value::to_raw_value(counts).expect("counts are strings and numbers");
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(counts.get());
    let counts_id = &format!("{hash:x}");
    let counts = (wants_counts && !written.contains(counts_id)).then_some(&*counts);
    let choices =
        [(TRACE_LIMIT, counts, trace), (COUNTS_LIMIT, counts, None), (PAGE_LIMIT, None, None)];
    for (limit, counts, trace) in choices {
        let html =
            Record::Launch { at: size, summary, findings, counts_id, counts, trace }.to_html();
        if size + html.len() as u64 <= limit {
            written.extend(counts.map(|_| counts_id.clone()));
            return html;
        }
    }
    // The padding takes the page over its limit, which tells every process that it is full.
    match PAGE_LIMIT.checked_sub(size) {
        Some(room) => Record::Full.to_html() + &" ".repeat(room as usize),
        None => String::new(),
    }
}

/// Adds a launch's results to the page that it gave back.
pub fn add_results_to(page: &mut String, results: &ShownResults) {
    *page += &results_html(results, head().len() as u64, page.len() as u64);
}

/// The verdict is short, and is added however full the page is: without it a wrong launch would look right.
fn results_html(
    ShownResults { verdict, detail }: &ShownResults,
    launch_at: u64,
    size: u64,
) -> String {
    let html = |detail| Record::Results { launch_at, verdict, detail }.to_html();
    match detail.as_ref().map(|detail| html(Some(detail))) {
        Some(whole) if size + whole.len() as u64 <= COUNTS_LIMIT => whole,
        None if verdict.says_nothing() => String::new(),
        _ => html(None),
    }
}

fn head() -> String {
    let frame = include_str!("assets/page.html");
    let style = [PAGE_STYLE, include_str!("assets/results.css")].join("\n");
    let scripts = SCRIPTS.join("\n");
    format!(
        "{SIGNATURE}{frame}<style>\n{style}</style>\n<script type=\"module\">\n{scripts}</script>\n"
    )
}
