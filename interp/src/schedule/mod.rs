//! Shares the batches of a launch among threads, with the same results however many there are.
//!
//! Workers claim batches from an ascending counter. Batches run in parallel until their first
//! operation whose result depends on order, and from there on take [`turns`]. A batch that seems
//! to be waiting for another is [`parked`].

mod parked;
mod pool;
mod turns;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use self::parked::Parked;
use self::turns::Turns;
use crate::bytecode::Code;
use crate::fault::FaultLog;
use crate::machine::{Machine, Pause, TurnState};
use crate::memory_map::MemoryMap;
use crate::plan::Plan;
use crate::{DefaultFloatEnvironment, Launch, Observer, OutOfMemory, Outcome};

/// Without loops, a launch of fewer instructions than this ends before another thread wakes.
const INSTRUCTIONS_WORTH_SHARING: u64 = 2_000;
/// A seed shuffles batches within windows of this many, so that a kernel whose groups wait for
/// earlier ones can still park them all.
const SHUFFLE_WINDOW: u64 = 256;
/// Neighbouring batches touch neighbouring memory, so a worker claims up to this many at once.
const MOST_BATCHES_CLAIMED: u64 = 64;
const CLAIMS_PER_WORKER: u64 = 32;

/// What all the workers of a launch share.
pub struct Run<'a> {
    pub launch: &'a Launch<'a>,
    pub observers: &'a [&'a dyn Observer],
    pub on_fault: &'a (dyn Fn(&crate::Fault) + Sync),
    pub plan: Plan,
    pub code: Arc<Code>,
    pub map: MemoryMap<'a>,
    pub group_counts: [u64; 3],
    pub group_count: u64,
    pub turns: Turns,
    pub printed: Mutex<Vec<u8>>,
    faults: Mutex<FaultLog>,
}

impl Run<'_> {
    pub fn abort(&self) {
        self.turns.cancel();
    }

    pub fn is_aborted(&self) -> bool {
        self.turns.is_cancelled()
    }

    pub fn add_faults(&self, faults: FaultLog) {
        self.faults.lock().merge(faults);
    }

    /// Which batch has a given turn.
    fn batch_at(&self, turn: u64, batches: u64) -> u64 {
        let Some(seed) = self.launch.settings.seed else { return turn };
        let start = turn - turn % SHUFFLE_WINDOW;
        let mut window: Vec<u64> = (start..batches.min(start + SHUFFLE_WINDOW)).collect();
        random_stream(seed, !start).shuffle(&mut window);
        window[(turn - start) as usize]
    }
}

pub fn random_stream(seed: u64, stream: u64) -> fastrand::Rng {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ stream)
}

/// The registers, local memory and private memory of one batch.
fn batch_bytes(launch: &Launch, map: &MemoryMap, plan: &Plan, code: &Code) -> usize {
    let private = (launch.kernel.private_bytes() as usize).saturating_mul(plan.capacity());
    let local = map.local_stride.saturating_mul(plan.groups_per_batch);
    code.register_bytes.saturating_add(private).saturating_add(local)
}

fn choose_plan(
    launch: &Launch,
    map: &MemoryMap,
    observed: bool,
) -> Result<(Plan, Arc<Code>), OutOfMemory> {
    let compile = |lanes| {
        let plan = Plan::new(launch, map.local_stride as u64, observed, lanes);
        launch.kernel.code(&plan).map(|code| (plan, code))
    };
    let (plan, code) = compile(launch.settings.batch_lanes)?;
    // The registers depend on the host, so they must not decide the order of anyone's turns.
    let may_widen = launch.settings.batch_lanes.is_none() && !code.takes_turns;
    match plan.wider_lanes(&launch.range, batch_bytes(launch, map, &plan, &code)) {
        Some(lanes) if may_widen => compile(Some(lanes)),
        _ => Ok((plan, code)),
    }
}

pub fn run(
    launch: &Launch,
    observers: &[&dyn Observer],
    on_fault: &(dyn Fn(&crate::Fault) + Sync),
) -> Result<Outcome, OutOfMemory> {
    let _environment = DefaultFloatEnvironment::enter();
    let map = MemoryMap::new(launch);
    let (plan, code) = choose_plan(launch, &map, !observers.is_empty())?;
    let run = Run {
        launch,
        observers,
        on_fault,
        code,
        plan,
        map,
        group_counts: launch.range.group_counts(),
        group_count: launch.range.group_count(),
        turns: Turns::default(),
        printed: Mutex::default(),
        faults: Mutex::default(),
    };

    let batches = plan.batch_count(&launch.range);
    let work = batches.saturating_mul(run.code.instructions.len() as u64);
    let is_short = !run.code.has_loops && !plan.observed && work < INSTRUCTIONS_WORTH_SHARING;
    let workers = if is_short { 1 } else { batches.min(launch.settings.threads.max(1) as u64) };
    let claim = if run.code.takes_turns {
        1
    } else {
        (batches / workers / CLAIMS_PER_WORKER).clamp(1, MOST_BATCHES_CLAIMED)
    };

    let (next, parked, failure) =
        (AtomicU64::new(0), Mutex::new(Parked::new(&run)), Mutex::new(None));
    pool::share(workers as usize, &|| {
        let _environment = DefaultFloatEnvironment::enter();
        let _unblocker = AbortOnPanic(&run);
        let claims = std::iter::repeat_with(|| next.fetch_add(claim, Relaxed))
            .take_while(|&first| first < batches);
        let turns = claims.flat_map(|first| first..batches.min(first + claim));
        if let Err(error) =
            work_through(&run, &parked, turns.map(|turn| (turn, run.batch_at(turn, batches))))
        {
            *failure.lock() = Some(error);
            run.abort();
        }
    });
    parked.into_inner().finish();

    let (faults, printed) =
        (run.faults.lock().take_sorted(), std::mem::take(&mut *run.printed.lock()));
    failure.into_inner().map_or(Ok(Outcome { faults, printed, aborted: run.is_aborted() }), Err)
}

fn work_through<'a>(
    run: &'a Run<'a>,
    parked: &Mutex<Parked<'a>>,
    batches: impl Iterator<Item = (u64, u64)>,
) -> Result<(), OutOfMemory> {
    let mut idle: Option<Box<Machine>> = None;
    for (turn, batch) in batches.take_while(|_| !run.is_aborted()) {
        let mut machine = idle.take().map_or_else(|| Machine::new(run), Ok)?;
        let pause = machine.start(turn, batch);
        let waits = matches!(pause, Pause::Waiting | Pause::Stuck);
        if waits {
            machine.take_turn();
        }
        let turn_state = machine.turn_state;
        let waiting = if waits { Some(machine) } else { idle.replace(machine) };
        if turn_state == TurnState::Held && !run.is_aborted() {
            parked.lock().serve(waiting.map(|machine| (machine, pause)));
        }
        if run.code.takes_turns && turn_state != TurnState::Passed {
            run.turns.pass(turn);
        }
    }
    Ok(())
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
