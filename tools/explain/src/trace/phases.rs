//! What a work-group does between its barriers: a row for each access, in the order that they ran.

use std::ops::Range;

use refcl_builtins::atomic::FenceFlags;
use refcl_interp::{Barrier, Mask};
use serde::Serialize;

use super::{Runs, access_index, runs_within};
use crate::counts::{AccessKey, Stats};
use crate::outline::Line;

const MAX_PHASES: usize = 48;
const MAX_ROWS_PER_PHASE: usize = 32;

#[derive(Debug, Serialize)]
pub struct Phase {
    /// An index into the launch's accesses, and the local ids that made it.
    accesses: Vec<(usize, Runs)>,
    /// Whether there were more accesses than these.
    has_more_accesses: bool,
    /// None for the last phase.
    barrier: Option<Wall>,
}

#[derive(Debug, Serialize)]
struct Wall {
    #[serde(flatten)]
    place: Line,
    /// The local ids that came to it, which are all of them if the kernel is right.
    arrived: Runs,
    /// The kinds of memory that it orders.
    fences: Vec<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub phase: usize,
    pub index: usize,
}

#[derive(Default)]
struct OpenPhase {
    rows: Vec<(AccessKey, Mask)>,
    has_more_accesses: bool,
    barrier: Option<Wall>,
}

pub struct PhaseRecorder {
    /// The group's place in its batch.
    lanes: Range<usize>,
    phases: Vec<OpenPhase>,
}

impl PhaseRecorder {
    pub fn new(lanes: Range<usize>) -> Self {
        Self { lanes, phases: vec![OpenPhase::default()] }
    }

    pub fn is_full(&self) -> bool {
        self.phases.last().is_some_and(|phase| phase.barrier.is_some())
    }

    fn current(&mut self) -> Option<&mut OpenPhase> {
        self.phases.last_mut().filter(|phase| phase.barrier.is_none())
    }

    /// The iterations of a loop share a row. Lanes that get to an access only after others have gone
    /// on from it have a row of their own, which shows who ran ahead.
    pub fn access(&mut self, key: AccessKey, mask: &Mask) -> Option<Row> {
        let own = mask.intersection(&Mask::from_range(self.lanes.clone()));
        let phase = self.phases.len() - 1;
        let OpenPhase { rows, has_more_accesses, .. } =
            self.current().filter(|_| !own.is_empty())?;
        let repeats =
            |row: &(AccessKey, Mask)| row.0 == key && !row.1.intersection(&own).is_empty();
        let index = match rows.iter().rposition(repeats) {
            Some(index) => index,
            None if rows.last().is_some_and(|last| last.0 == key) => rows.len() - 1,
            None if rows.len() < MAX_ROWS_PER_PHASE => {
                rows.push((key, own));
                rows.len() - 1
            }
            None => {
                *has_more_accesses = true;
                return None;
            }
        };
        rows[index].1.add(&own);
        Some(Row { phase, index })
    }

    /// A row's access among those of the launch, and its place among the finished phase's rows.
    pub fn locate(&self, stats: &Stats, row: Row) -> Option<(usize, usize)> {
        let (rows, index) = (&self.phases[row.phase].rows, |key| access_index(stats, key));
        let before = rows[..row.index].iter().filter_map(|it| index(it.0)).count();
        Some((index(rows[row.index].0)?, before))
    }

    pub fn barrier(&mut self, barrier: &Barrier, place: impl FnOnce() -> Line) {
        let lanes = self.lanes.clone();
        let Some(phase) = self.current() else { return };
        let arrived = runs_within(barrier.mask, &lanes);
        if arrived.is_empty() {
            return;
        }
        let kinds = [
            (FenceFlags::LOCAL, "local"),
            (FenceFlags::GLOBAL, "global"),
            (FenceFlags::IMAGE, "image"),
        ];
        let fences = kinds.into_iter().filter(|it| barrier.flags.contains(it.0)).map(|it| it.1);
        phase.barrier = Some(Wall { place: place(), arrived, fences: fences.collect() });
        if self.phases.len() < MAX_PHASES {
            self.phases.push(OpenPhase::default());
        }
    }

    pub fn finish(self, stats: &Stats) -> Vec<Phase> {
        let describe = |(key, lanes): &(AccessKey, Mask)| {
            Some((access_index(stats, *key)?, runs_within(lanes, &self.lanes)))
        };
        let phases =
            self.phases.into_iter().map(|OpenPhase { rows, has_more_accesses, barrier }| Phase {
                accesses: rows.iter().filter_map(describe).collect(),
                has_more_accesses,
                barrier,
            });
        phases.collect()
    }
}
