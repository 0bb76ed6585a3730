//! Shares the batches of a launch among threads, with the same results however many there are.
//!
//! Workers claim batches from an ascending counter, so every batch that one may wait for on a
//! device that starts its groups in order has started, or soon will. Batches run in parallel until
//! their first operation whose result depends on order, and from there on take turns. A batch that
//! seems to be waiting for another is [`parked`], and its worker goes on to the next.

mod parked;
mod pool;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use parking_lot::Mutex;

use self::parked::Parked;
use crate::machine::{Machine, TurnState};
use crate::run::{Run, random_stream, shuffle};
use crate::{DefaultFloatEnvironment, Fault, Launch, Observer, OutOfMemory, Outcome};

/// Without loops, a launch of fewer instructions than this ends before another thread wakes.
const INSTRUCTIONS_WORTH_SHARING: u64 = 2_000;
/// A seed shuffles batches within windows of at most this many.
const SHUFFLE_WINDOW: u64 = 256;
/// Neighbouring batches touch neighbouring memory, so a worker claims up to this many at once.
const MOST_BATCHES_CLAIMED: u64 = 64;
const CLAIMS_PER_WORKER: u64 = 32;

struct Schedule<'a> {
    run: &'a Run<'a>,
    batches: u64,
    /// The batches of one claim share a turn. It is one batch if their order matters.
    batches_per_claim: u64,
    next_turn: AtomicU64,
    parked: Mutex<Parked<'a>>,
}

pub fn run(
    launch: &Launch,
    observers: &[&dyn Observer],
    on_fault: &(dyn Fn(&Fault) + Sync),
) -> Result<Outcome, OutOfMemory> {
    let _environment = DefaultFloatEnvironment::enter();
    let run = &Run::new(launch, observers, on_fault)?;
    let batches = run.plan.batch_count(&launch.range);
    let work = batches.saturating_mul(run.code.instructions.len() as u64);
    let is_short = !run.code.has_loops && !run.plan.observed && work < INSTRUCTIONS_WORTH_SHARING;
    let workers = if is_short { 1 } else { batches.min(launch.settings.threads.max(1) as u64) };
    let batches_per_claim = match run.code.takes_turns {
        true => 1,
        false => (batches / workers / CLAIMS_PER_WORKER).clamp(1, MOST_BATCHES_CLAIMED),
    };
    let (next_turn, parked) = (AtomicU64::new(0), Mutex::new(Parked::new(run)));
    let schedule = Schedule { run, batches, batches_per_claim, next_turn, parked };

    let failure = Mutex::new(None);
    pool::share(workers as usize, &|| {
        let _environment = DefaultFloatEnvironment::enter();
        let _unblocker = AbortOnPanic(run);
        if let Err(error) = schedule.work() {
            *failure.lock() = Some(error);
            run.abort();
        }
    });
    schedule.parked.into_inner().finish();
    failure.into_inner().map_or_else(|| Ok(run.take_outcome()), Err)
}

impl<'a> Schedule<'a> {
    /// Runs batches until there are none left to claim.
    fn work(&self) -> Result<(), OutOfMemory> {
        let (run, mut idle) = (self.run, None);
        while let Some((turn, positions)) = self.claim() {
            let mut has_passed = false;
            for position in positions.take_while(|_| !run.is_aborted()) {
                has_passed = self.start(turn, self.batch_at(position), &mut idle)?;
            }
            // Only a batch that loops can come to wait for a turn that its code does not ask for.
            if !has_passed && (run.code.takes_turns || run.code.has_loops) {
                run.turns.pass(turn);
            }
        }
        Ok(())
    }

    /// A turn, and the places of its batches in the order of starting.
    fn claim(&self) -> Option<(u64, Range<u64>)> {
        let turn = self.next_turn.fetch_add(1, Relaxed);
        let first = turn.checked_mul(self.batches_per_claim)?;
        let end = self.batches.min(first.saturating_add(self.batches_per_claim));
        (first < end && !self.run.is_aborted()).then_some((turn, first..end))
    }

    /// Runs a batch until it ends or is parked, on the `idle` machine if there is one. Says whether
    /// the batch has passed its turn on.
    fn start(
        &self,
        turn: u64,
        batch: u64,
        idle: &mut Option<Box<Machine<'a>>>,
    ) -> Result<bool, OutOfMemory> {
        let mut machine = idle.take().map_or_else(|| Machine::new(self.run), Ok)?;
        let waits = machine.start(turn, batch).is_wait();
        if waits {
            machine.prepare_to_park();
        }
        let turn_state = machine.turn_state;
        if turn_state == TurnState::Passed {
            self.run.running_past_turn.fetch_sub(1, Release);
        }
        let waiting = if waits { Some(machine) } else { idle.replace(machine) };
        if (waits || turn_state == TurnState::Held) && !self.run.is_aborted() {
            self.parked.lock().serve(waiting);
        }
        Ok(turn_state == TurnState::Passed)
    }

    /// Which batch starts at a given place. A whole window can be parked, so that a kernel whose
    /// groups wait for earlier ones still ends when they are shuffled.
    fn batch_at(&self, position: u64) -> u64 {
        let Some(seed) = self.run.launch.settings.seed else { return position };
        let width = SHUFFLE_WINDOW.min(parked::capacity(self.run) as u64);
        let start = position - position % width;
        let mut window: Vec<u64> = (start..self.batches.min(start + width)).collect();
        shuffle(&mut random_stream(seed, !start), &mut window);
        window[(position - start) as usize]
    }
}

/// Keeps the other workers from waiting for the turn of one that has panicked.
struct AbortOnPanic<'a>(&'a Run<'a>);

impl Drop for AbortOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.abort();
        }
    }
}
