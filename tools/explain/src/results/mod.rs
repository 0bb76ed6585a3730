//! The page's view of a launch's results: what each buffer holds against what it should, and for each
//! number that is shown, who wrote it and which inputs reached it.
//!
//! A [`ResultSheet`] first chooses the numbers to show. The launch is then run again from the same
//! inputs, on one thread, while [`LastWrites`] notes who writes those numbers and [`flow`] follows the
//! data. What that run says of a number is kept only if it gave the same value as the first.

mod buffer;
mod flow;
mod origins;
mod writes;

use refcl_interp::{LaunchError, View};
use refcl_launch::{BufferResult, Difference, Launch, Mismatch};
use serde::Serialize;

use self::buffer::{BufferView, Shown};
pub use self::flow::FlowProbes;
use self::flow::{Flow, Focus};
use self::origins::{Legend, Narrator};
pub use self::writes::{LastWrites, Watched, Write};
use crate::words::grouped;

/// The buffers share this many numbers, and none gets more or fewer than its bounds.
const MAX_SHOWN_NUMBERS: usize = 24_576;
const MOST_OF_A_BUFFER: usize = 4096;
const FEWEST_OF_A_BUFFER: usize = 256;
const MAX_BUFFERS: usize = MAX_SHOWN_NUMBERS / FEWEST_OF_A_BUFFER;
const MAX_COMPLAINTS: usize = 4;
/// How long a run may go on being followed. Wrong results are worth a longer wait.
const MAX_WORK: u64 = 1 << 24;
const MAX_WORK_IF_WRONG: u64 = 1 << 28;

/// All that the page says of one launch's results.
#[derive(Debug, Serialize)]
pub struct ShownResults {
    pub(crate) verdict: Verdict,
    /// None where the page has room for the verdict alone.
    pub(crate) detail: Option<Detail>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Verdict {
    /// What is wrong with the first few buffers that are not as expected.
    complaints: Vec<String>,
    /// How many buffers have expected values.
    judged: usize,
    ended_early: bool,
}

impl Verdict {
    pub fn says_nothing(&self) -> bool {
        self.judged == 0 && !self.ended_early
    }
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Detail {
    buffers: Vec<BufferView>,
    /// How many buffers are left out.
    more_buffers: usize,
    /// The global offset, which group ids and local ids do not count.
    offset: Vec<usize>,
    /// Why no number has an origin, if none has.
    unfollowed: Option<String>,
    #[serde(flatten)]
    legend: Legend,
}

impl ShownResults {
    /// With no detail.
    pub fn verdict(results: &[BufferResult], ended_early: bool) -> Self {
        let complaints = results.iter().filter_map(plain_complaint);
        let verdict = Verdict {
            complaints: complaints.take(MAX_COMPLAINTS).collect(),
            judged: results.iter().filter(|it| it.difference.is_some()).count(),
            ended_early,
        };
        Self { verdict, detail: None }
    }

    pub fn are_wrong(&self) -> bool {
        !self.verdict.complaints.is_empty()
    }

    pub fn with_detail(self, sheet: ResultSheet) -> Self {
        let buffers = sheet.buffers.into_iter().map(Shown::into_view).collect();
        Self { detail: Some(Detail { buffers, ..sheet.detail }), ..self }
    }
}

/// As [`BufferResult::complaint`], for a learner: with no ULPs, and no number that only stands in for contents.
pub fn plain_complaint(result: &BufferResult) -> Option<String> {
    let Mismatch { offset, subscript, expected, actual, .. } = result.first_wrong()?;
    let (name, Difference { beyond_tolerance, numbers, .. }) =
        (&result.binding.name, result.difference?);
    let state = match result.is_filler(*offset, *actual) {
        true => "has no value".into(),
        false => format!("is {actual}"),
    };
    let first = match result.is_filler(*offset, *expected) {
        true => format!("{name}{subscript} {state}, but should be left alone."),
        false => format!("{name}{subscript} {state}, but should be {expected}."),
    };
    Some(match beyond_tolerance {
        1 => first,
        _ if beyond_tolerance == numbers => {
            format!("{first} All {} numbers in {name} are wrong.", grouped(*numbers))
        }
        _ => format!(
            "{first} Of the {} numbers in {name}, {} are wrong.",
            grouped(*numbers),
            grouped(*beyond_tolerance)
        ),
    })
}

/// The detail of a launch's results, while it is being gathered.
pub struct ResultSheet<'a> {
    launch: &'a Launch,
    buffers: Vec<Shown<'a>>,
    detail: Detail,
    focus: Focus,
}

impl<'a> ResultSheet<'a> {
    /// `results` has one for each of the launch's memories.
    pub fn new(launch: &'a Launch, results: &[BufferResult<'a>]) -> Self {
        let mut kept = Vec::from_iter(results.iter().enumerate());
        kept.sort_by_key(|(_, result)| result.first_wrong().is_none());
        kept.truncate(MAX_BUFFERS);
        kept.sort_by_key(|&(position, _)| position);
        let room = (MAX_SHOWN_NUMBERS / kept.len().max(1)).min(MOST_OF_A_BUFFER);
        let detail = Detail {
            more_buffers: results.len() - kept.len(),
            offset: launch.sizes.offset.clone().unwrap_or_default(),
            ..Detail::default()
        };
        let buffers = kept.iter().map(|(_, result)| Shown::choose(launch, **result, room));
        Self { launch, buffers: buffers.collect(), detail, focus: Focus::Everything }
    }

    /// Says why the numbers get no origins. `cause` completes "because".
    pub fn leave_unfollowed(&mut self, cause: &str) {
        self.buffers.iter_mut().for_each(|buffer| buffer.origins.clear());
        self.detail.unfollowed = Some(cause.into());
    }

    /// Runs `run`, which is the same launch with `probes` in its kernel and one thread, on `storages`
    /// that hold its inputs. Says whether to do so once more: a launch that is too large to follow
    /// whole is then followed only in the work-groups that wrote the first wrong numbers.
    pub fn follow(
        &mut self,
        run: &refcl_interp::Launch,
        storages: &[&View],
        probes: &FlowProbes,
    ) -> Result<bool, LaunchError> {
        let watched = self.buffers.iter().flat_map(|buffer| buffer.watched(storages));
        let writes = LastWrites::new(run, watched);
        let is_first_run = self.focus == Focus::Everything;
        let is_wrong = self.buffers.iter().any(|it| it.result.first_wrong().is_some());
        let max_work = if is_wrong { MAX_WORK_IF_WRONG } else { MAX_WORK };
        let flow = Flow::new(run, storages, probes, std::mem::take(&mut self.focus), max_work);
        if run.run(&[&writes, &flow])?.aborted {
            self.leave_unfollowed(match flow.has_run_too_long() {
                true => "the launch is too long",
                false => "a second run of the launch ended early",
            });
            return Ok(false);
        }

        let mut writes = writes.into_writes().into_iter();
        let mut numbers = Vec::new();
        for (position, buffer) in self.buffers.iter().enumerate() {
            let own = buffer.numbers.iter().zip(writes.by_ref()).enumerate();
            numbers.extend(own.map(|(place, (number, write))| (position, place, *number, write)));
        }
        // What is told first is the last to be cut short.
        numbers.sort_by_key(|&(.., number, _)| !number.is_wrong);
        let wrong = numbers.iter().take_while(|it| it.2.is_wrong);
        let writers = wrong.filter_map(|(.., write)| Some(write.as_ref()?.item.group));
        if let Some(focus) = flow.narrower_focus(writers).filter(|_| is_first_run) {
            self.focus = focus;
            return Ok(true);
        }

        let mut narrator = Narrator::new(run, self.launch, &self.buffers, flow.into_history());
        let mut origins =
            Vec::from_iter(self.buffers.iter().map(|it| vec![None; it.numbers.len()]));
        for (position, place, number, write) in numbers {
            let buffer = &self.buffers[position];
            if buffer.is_repeated(number, storages) {
                origins[position][place] = Some(narrator.origin(buffer, number, write));
            }
        }
        self.detail.legend = narrator.legend;
        self.buffers.iter_mut().zip(origins).for_each(|(buffer, own)| buffer.origins = own);
        Ok(false)
    }
}
