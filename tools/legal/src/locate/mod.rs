//! Finds the first source line at which a device's value leaves its range.
//!
//! The sources are rewritten so that one work-group notes every value that it assigns or returns in
//! a log. The device runs that, and so does the [`Judge`], to which the log is just one more buffer.
//! Of the notes outside their ranges, the one that refcl made first is where the fault began: nothing
//! that it was computed from was wrong. A second run then notes that line's operands.

mod align;
mod log;
mod rewrite;
mod spots;
mod tokens;

use std::collections::HashSet;

use refcl::internal::Replay;
use refcl::{Program, Result, Status};
use refcl_ir::{Number, Step};
use refcl_launch::{Launch, Storage};

use self::log::{Log, Note};
use self::rewrite::{Probe, Sources};
use self::spots::Kind;
use crate::{Allowed, Case, Judge, Verdict};

/// For all the watched work-items together, which makes a log of 48 MiB.
const MOST_NOTES: usize = 1 << 21;
const MOST_OPERANDS: usize = 12;

/// Runs a launch on the device, and gives what its storages then hold, or else what went wrong.
pub type RunOnDevice<'a> = &'a mut dyn FnMut(&Launch) -> Result<Vec<Storage>, String>;

/// A box of work-items, by their global ids.
#[derive(Clone, Copy, Debug)]
pub struct Neighbourhood {
    pub first: [u64; 3],
    pub size: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Computed,
    /// The device's compiler has this line, and refcl's has not.
    OnlyOnDevice,
    SkippedOnDevice,
    /// One side came to this line next, and the other did not.
    OtherPath,
}

/// A value on the device, beside refcl's.
#[derive(Clone, Debug)]
pub struct Observed {
    /// As the source has it, with the component of a vector.
    pub name: String,
    pub actual: Number,
    pub expected: Option<Number>,
    /// Only if the value lies outside it.
    pub allowed: Option<Allowed>,
}

#[derive(Clone, Debug)]
pub struct Culprit {
    pub event: Event,
    pub file: String,
    pub line: u32,
    pub line_text: String,
    /// Where the macro is used, if the line is in one.
    pub used_at_line: Option<u32>,
    pub work_item: [u64; 3],
    /// How many times the work-item had come here before.
    pub earlier_visits: usize,
    pub value: Option<Observed>,
    pub operands: Vec<Observed>,
}

#[derive(Clone, Debug)]
pub struct Located {
    pub culprit: Option<Culprit>,
    /// What the launch's own storages held after the probed run.
    pub results: Vec<Storage>,
    /// Whether the log had room for every note.
    pub is_complete: bool,
}

/// A note, with the two values to compare for it.
#[derive(Clone, Copy, Debug)]
struct Suspect {
    at: Note,
    ours: Option<Note>,
    theirs: Option<Note>,
    event: Event,
    time: u32,
}

struct Search<'a> {
    case: Case<'a>,
    sources: Sources<'a>,
    run_on_device: RunOnDevice<'a>,
}

pub fn locate<'a>(
    case: Case<'a>,
    watched: Neighbourhood,
    run_on_device: RunOnDevice<'a>,
) -> Result<Located> {
    if case.launch.units.iter().any(|unit| unit.intermediate.is_some()) {
        let cause = "probes go into OpenCL C, and the program is SPIR-V";
        return Err(Status::InvalidOperation.because(cause));
    }
    let mut search = Search { case, sources: Sources::new(case.launch), run_on_device };
    let spots: Vec<_> = search.sources.texts.iter().flat_map(|it| it.spots()).collect();
    let mut probes = search.sources.typed(&spots, &case.device.marking_leeway(), case.folder);
    let needed = search.notes_needed(watched, &probes)?;
    let most = MOST_NOTES / Log { watched, capacity: 0 }.items();
    // The device may make more notes than refcl does.
    let log = Log { watched, capacity: (2 * needed + 16).min(most) };
    let mut results = search.on_device(log, &probes).or_else(|_| {
        probes.retain(|it| !it.is_foreign);
        search.on_device(log, &probes)
    })?;
    let their_log = results.pop().unwrap_or_default();
    let culprit = search.first_fault(log, &probes, &their_log)?;
    Ok(Located { culprit, results, is_complete: needed <= log.capacity })
}

impl Search<'_> {
    fn probed(&self, log: Log, probes: &[Probe], winds_clock: bool) -> Launch {
        log.added_to(
            self.case.launch,
            self.sources.probed(probes, |unit, types| log.prelude(unit, types, winds_clock)),
        )
    }

    fn on_device(&mut self, log: Log, probes: &[Probe]) -> Result<Vec<Storage>> {
        let launch = self.probed(log, probes, false);
        (self.run_on_device)(&launch).map_err(|cause| Status::OutOfResources.because(cause))
    }

    /// By the busiest work-item.
    fn notes_needed(&self, watched: Neighbourhood, probes: &[Probe]) -> Result<usize> {
        let log = Log { watched, capacity: 0 };
        let launch = self.probed(log, probes, false);
        let program = Program::from_units(
            &self.case.device.marking_leeway(),
            &launch.units,
            self.case.folder,
        )?;
        let bytes = Replay::new(&program, &launch)?.run()?.1.pop().unwrap_or_default();
        Ok((0..log.items()).map(|item| log.count(&bytes, item)).max().unwrap_or(0))
    }

    fn first_fault(
        &mut self,
        log: Log,
        probes: &[Probe],
        their_log: &[u8],
    ) -> Result<Option<Culprit>> {
        let launch = self.probed(log, probes, true);
        let mut judge = Judge::new(Case { launch: &launch, ..self.case })?;
        let (storage, our_log) = our_log(&mut judge)?;
        let theirs: Vec<_> =
            (0..log.items()).map(|item| log.notes(their_log, item, probes)).collect();
        let compiled_there: HashSet<_> = theirs.iter().flatten().map(|it| it.probe).collect();
        // A value out of range comes first, as the other events may be legal.
        let (mut first, mut its_order) = (None, (u8::MAX, 0));
        for (item, theirs) in theirs.iter().enumerate() {
            let ours = log.notes(&our_log, item, probes);
            let is_cut_short = ours.len().max(theirs.len()) == log.capacity;
            // A value with no range, such as what an atomic returns, may lead the device elsewhere.
            let mut may_stray = false;
            for suspect in align::pairs(&ours, theirs, probes, &compiled_there) {
                let verdict = ruling(&mut judge, storage, suspect.ours, suspect.theirs)?;
                may_stray |= matches!(verdict, Some(Verdict::NotDecided(_)));
                let allowed = range_left(verdict);
                let rank = match suspect.event {
                    _ if allowed.is_some() => 0,
                    Event::OnlyOnDevice if probes[suspect.at.probe].spot.kind == Kind::Value => 1,
                    Event::SkippedOnDevice | Event::OtherPath if !is_cut_short && !may_stray => 2,
                    _ => continue,
                };
                if (rank, suspect.time) < its_order {
                    (first, its_order) = (Some((item, suspect, allowed)), (rank, suspect.time));
                }
                if rank == 0 {
                    break;
                }
            }
        }
        let Some((item, Suspect { at, ours, theirs: their, event, .. }, allowed)) = first else {
            return Ok(None);
        };
        let spot = &probes[at.probe].spot;
        let is_visit = |it: &&Note| {
            (it.probe, it.component) == (at.probe, at.component) && it.offset < at.offset
        };
        let earlier_visits = if their.is_some_and(|it| it.offset == at.offset) {
            theirs[item].iter().filter(is_visit).count()
        } else {
            0
        };
        let value = their.map(|it| observed(&probes[at.probe], it, ours, allowed));
        let [width, height, _] = log.watched.size.map(|it| it as usize);
        let within = [item % width, item / width % height, item / width / height];
        let work_item = std::array::from_fn(|axis| log.watched.first[axis] + within[axis] as u64);
        let line_text = self.sources.texts[spot.text].source.lines().nth(spot.line as usize - 1);
        Ok(Some(Culprit {
            event,
            file: self.sources.names[spot.text].into(),
            line: spot.line,
            line_text: line_text.unwrap_or_default().trim().into(),
            used_at_line: spot.is_in_macro.then_some(at.line),
            work_item,
            earlier_visits,
            value,
            // The line is worth giving even if they cannot be had.
            operands: self
                .operands(&probes[at.probe], work_item, earlier_visits, at.component)
                .unwrap_or_default(),
        }))
    }

    /// What one work-item's visit to a line read.
    fn operands(
        &mut self,
        culprit: &Probe,
        work_item: [u64; 3],
        earlier_visits: usize,
        component: u32,
    ) -> Result<Vec<Observed>> {
        let mut spots = self.sources.texts[culprit.spot.text].operands(&culprit.spot);
        spots.truncate(MOST_OPERANDS);
        let mut probes =
            self.sources.typed(&spots, &self.case.device.marking_leeway(), self.case.folder);
        probes.push(culprit.clone());
        let per_visit: usize = probes.iter().map(|it| usize::from(it.ty.count)).sum();
        let log = Log {
            watched: Neighbourhood { first: work_item, size: [1; 3] },
            capacity: ((earlier_visits + 1) * per_visit).min(MOST_NOTES),
        };
        let their_log = self.on_device(log, &probes)?.pop().unwrap_or_default();
        let launch = self.probed(log, &probes, false);
        let mut judge = Judge::new(Case { launch: &launch, ..self.case })?;
        let (storage, our_log) = our_log(&mut judge)?;
        let [theirs, ours] = [&their_log[..], &our_log].map(|bytes| {
            let notes = log.notes(bytes, 0, &probes);
            let ends_visit = |it: &Note| it.probe == probes.len() - 1 && it.component == 0;
            notes.split(ends_visit).nth(earlier_visits).unwrap_or_default().to_vec()
        });
        let mut operands = Vec::new();
        for (id, probe) in probes[..probes.len() - 1].iter().enumerate() {
            let is_shown = |it: &&Note| {
                it.probe == id && (probe.ty.count != culprit.ty.count || it.component == component)
            };
            for &their in theirs.iter().filter(is_shown) {
                let our = ours
                    .iter()
                    .copied()
                    .find(|it| (it.probe, it.component) == (id, their.component));
                operands.push(observed(
                    probe,
                    their,
                    our,
                    range_left(ruling(&mut judge, storage, our, Some(their))?),
                ));
            }
        }
        Ok(operands)
    }
}

/// The index of the log's storage, and what refcl noted in it.
fn our_log(judge: &mut Judge) -> Result<(usize, Vec<u8>)> {
    match judge.contents_on_our_path()? {
        Some([earlier @ .., log]) => Ok((earlier.len(), log.to_vec())),
        _ => Err(Status::OutOfResources.because("with probes, a fault ends it early on refcl")),
    }
}

/// The verdict on the device's value, if it differs from refcl's.
fn ruling(
    judge: &mut Judge,
    storage: usize,
    ours: Option<Note>,
    theirs: Option<Note>,
) -> Result<Option<Verdict>> {
    let pair = ours.zip(theirs).filter(|(ours, theirs)| ours.value != theirs.value);
    pair.map(|(ours, theirs)| judge.rule_on_our_path(storage, ours.offset, theirs.value))
        .transpose()
}

/// The range that a value is outside of.
fn range_left(verdict: Option<Verdict>) -> Option<Allowed> {
    match verdict {
        Some(Verdict::Illegal { allowed, .. }) => Some(allowed),
        _ => None,
    }
}

fn observed(probe: &Probe, theirs: Note, ours: Option<Note>, allowed: Option<Allowed>) -> Observed {
    // A faulty device may have noted any component.
    let component = match (u8::try_from(theirs.component), probe.ty.count) {
        (Ok(index), count @ 2..) if index < count => Step::Component { index, count },
        _ => Step::Whole,
    };
    Observed {
        name: format!("{}{component}", probe.spot.subject),
        actual: theirs.value,
        expected: ours.map(|it| it.value),
        allowed,
    }
}
