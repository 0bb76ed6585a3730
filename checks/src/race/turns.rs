//! Feeds the batches' logs of global memory to one detector, in the order of their turns.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use refcl_interp::BatchShape;

use super::{BatchOrder, Detector, Log, MAX_LOG_BYTES, Setting};

/// While the logs that wait for an earlier batch add up to this, batches wait too.
const MAX_WAITING_BYTES: usize = 8 * MAX_LOG_BYTES;

/// A batch's events that are yet to be replayed, and the order that its earlier ones made.
pub struct Stream {
    pub log: Log,
    pub order: BatchOrder,
}

impl Stream {
    pub fn new(shape: BatchShape) -> Self {
        Self { log: Log::default(), order: BatchOrder::new(shape) }
    }

    pub fn is_full(&self) -> bool {
        self.log.bytes() >= MAX_LOG_BYTES
    }

    pub fn replay(&mut self, detector: &mut Detector, setting: &Setting) {
        detector.replay(&self.log, &mut self.order, setting);
        self.log.clear();
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.log.bytes()
    }
}

#[derive(Default)]
struct Waiting {
    next_turn: u64,
    streams: BTreeMap<u64, Stream>,
}

#[derive(Default)]
pub struct Turns {
    detector: Mutex<Detector>,
    waiting: Mutex<Waiting>,
    waiting_bytes: AtomicUsize,
}

impl Turns {
    pub fn is_full(&self) -> bool {
        self.waiting_bytes.load(Relaxed) >= MAX_WAITING_BYTES
    }

    /// Takes the log of a batch that has ended. If the detector is busy, a later call replays it.
    pub fn submit(&self, turn: u64, stream: Stream, setting: &Setting) {
        self.waiting_bytes.fetch_add(stream.bytes(), Relaxed);
        self.waiting.lock().streams.insert(turn, stream);
        if let Some(mut detector) = self.detector.try_lock() {
            self.replay_ready(&mut detector, setting);
        }
    }

    /// Replays the logs before `turn`, without waiting for the batches that are parked.
    pub fn advance_to(&self, turn: u64, setting: &Setting) {
        let mut detector = self.detector.lock();
        let mut waiting = self.waiting.lock();
        waiting.next_turn = waiting.next_turn.max(turn);
        drop(waiting);
        self.replay_ready(&mut detector, setting);
    }

    /// Replays the log of the batch that has the turn.
    pub fn replay_now(&self, stream: &mut Stream, setting: &Setting) {
        let mut detector = self.detector.lock();
        self.replay_ready(&mut detector, setting);
        stream.replay(&mut detector, setting);
    }

    pub fn finish(self, setting: &Setting) {
        let mut detector = self.detector.into_inner();
        for mut stream in self.waiting.into_inner().streams.into_values() {
            stream.replay(&mut detector, setting);
        }
    }

    fn replay_ready(&self, detector: &mut Detector, setting: &Setting) {
        while let Some(mut stream) = self.take_ready() {
            self.waiting_bytes.fetch_sub(stream.bytes(), Relaxed);
            stream.replay(detector, setting);
        }
    }

    fn take_ready(&self) -> Option<Stream> {
        let Waiting { next_turn, streams } = &mut *self.waiting.lock();
        let (turn, stream) =
            streams.first_entry().filter(|first| first.key() <= next_turn)?.remove_entry();
        *next_turn = (turn + 1).max(*next_turn);
        Some(stream)
    }
}
