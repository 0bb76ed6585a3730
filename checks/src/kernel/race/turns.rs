//! Feeds the batches' logs of global memory to one detector, in the order of their turns.
//!
//! Batches end in any order, so a log waits here until those before it have been replayed. The
//! engine runs atomic operations in the same order, which is why a release is always replayed
//! before the acquire that reads it. A batch that holds the turn replays its log as it goes, since
//! it may be parked and never end before another acquires from it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use refcl_interp::BatchShape;

use super::{BatchOrder, Detector, Log, MAX_LOG_BYTES, RaceContext};

/// While the logs that wait for an earlier batch add up to this, batches wait too.
const MAX_WAITING_BYTES: usize = 8 * MAX_LOG_BYTES;

/// A batch's events that are yet to be replayed, and the order that its earlier ones made.
pub struct Backlog {
    pub log: Log,
    pub order: BatchOrder,
}

impl Backlog {
    pub fn new(shape: BatchShape) -> Self {
        Self { log: Log::default(), order: BatchOrder::new(shape) }
    }

    pub fn is_full(&self) -> bool {
        self.log.bytes() >= MAX_LOG_BYTES
    }

    pub fn replay(&mut self, detector: &mut Detector, context: &RaceContext) {
        detector.replay(&self.log, &mut self.order, context);
        self.log.clear();
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.log.bytes()
    }
}

#[derive(Default)]
struct Waiting {
    next_turn: u64,
    backlogs: BTreeMap<u64, Backlog>,
}

pub struct Turns {
    detector: Mutex<Detector>,
    waiting: Mutex<Waiting>,
    waiting_bytes: AtomicUsize,
}

impl Turns {
    pub fn new(context: &RaceContext) -> Self {
        let (waiting, waiting_bytes) = Default::default();
        Self { detector: Mutex::new(Detector::new(context)), waiting, waiting_bytes }
    }

    pub fn is_full(&self) -> bool {
        self.waiting_bytes.load(Relaxed) >= MAX_WAITING_BYTES
    }

    /// Takes the log of a batch that has ended. If the detector is busy, a later call replays it.
    pub fn submit(&self, turn: u64, backlog: Backlog, context: &RaceContext) {
        self.waiting_bytes.fetch_add(backlog.bytes(), Relaxed);
        self.waiting.lock().backlogs.insert(turn, backlog);
        if let Some(mut detector) = self.detector.try_lock() {
            self.replay_ready(&mut detector, context);
        }
    }

    /// Replays the logs before `turn`, without waiting for the batches that are parked.
    pub fn advance_to(&self, turn: u64, context: &RaceContext) {
        let mut detector = self.detector.lock();
        let mut waiting = self.waiting.lock();
        waiting.next_turn = waiting.next_turn.max(turn);
        drop(waiting);
        self.replay_ready(&mut detector, context);
    }

    /// Replays the log of the batch that has the turn.
    pub fn replay_now(&self, backlog: &mut Backlog, context: &RaceContext) {
        let mut detector = self.detector.lock();
        self.replay_ready(&mut detector, context);
        backlog.replay(&mut detector, context);
    }

    pub fn finish(self, context: &RaceContext) {
        let mut detector = self.detector.into_inner();
        for mut backlog in self.waiting.into_inner().backlogs.into_values() {
            backlog.replay(&mut detector, context);
        }
    }

    fn replay_ready(&self, detector: &mut Detector, context: &RaceContext) {
        while let Some(mut backlog) = self.take_ready() {
            self.waiting_bytes.fetch_sub(backlog.bytes(), Relaxed);
            backlog.replay(detector, context);
        }
    }

    fn take_ready(&self) -> Option<Backlog> {
        let Waiting { next_turn, backlogs } = &mut *self.waiting.lock();
        let (turn, backlog) =
            backlogs.first_entry().filter(|first| first.key() <= next_turn)?.remove_entry();
        *next_turn = (turn + 1).max(*next_turn);
        Some(backlog)
    }
}
