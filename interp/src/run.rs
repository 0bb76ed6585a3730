//! What all the batches of a launch share while it runs.
//!
//! The plan, the bytecode and the map of memory are fixed before the first batch starts, and are only
//! read after that. What batches add to, the faults and the printed text, is behind locks, and comes
//! out in an order that does not depend on the threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::bytecode::Code;
use crate::fault::FaultLog;
use crate::memory_map::MemoryMap;
use crate::plan::Plan;
use crate::turns::Turns;
use crate::{Fault, Launch, Observer, OutOfMemory, Outcome};

pub struct Run<'a> {
    pub launch: &'a Launch<'a>,
    pub observers: &'a [&'a dyn Observer],
    pub on_fault: &'a (dyn Fn(&Fault) + Sync),
    pub plan: Plan,
    pub code: Arc<Code>,
    pub map: MemoryMap<'a>,
    pub group_counts: [u64; 3],
    pub group_count: u64,
    pub turns: Turns,
    /// How many batches have passed their turn on and are still running.
    pub running_past_turn: AtomicUsize,
    pub printed: Mutex<Vec<u8>>,
    pub clock: AtomicU64,
    faults: Mutex<FaultLog>,
}

impl<'a> Run<'a> {
    pub fn new(
        launch: &'a Launch,
        observers: &'a [&'a dyn Observer],
        on_fault: &'a (dyn Fn(&Fault) + Sync),
    ) -> Result<Self, OutOfMemory> {
        let map = MemoryMap::new(launch);
        let (plan, code) = choose_plan(launch, &map, !observers.is_empty())?;
        Ok(Self {
            launch,
            observers,
            on_fault,
            plan,
            code,
            map,
            group_counts: launch.range.group_counts(),
            group_count: launch.range.group_count(),
            turns: Turns::default(),
            running_past_turn: AtomicUsize::new(0),
            printed: Mutex::default(),
            clock: AtomicU64::new(0),
            faults: Mutex::default(),
        })
    }

    /// The registers, local memory and private memory of one batch.
    pub fn batch_bytes(&self) -> usize {
        batch_bytes(self.launch, &self.map, &self.plan, &self.code)
    }

    pub fn abort(&self) {
        self.turns.cancel();
    }

    pub fn is_aborted(&self) -> bool {
        if self.launch.stop.is_some_and(|stop| stop.load(Relaxed)) {
            // This also wakes the batches that wait for their turn.
            self.abort();
        }
        self.turns.is_cancelled()
    }

    pub fn add_faults(&self, faults: FaultLog) {
        self.faults.lock().merge(faults);
    }

    pub fn take_outcome(&self) -> Outcome {
        let printed = std::mem::take(&mut *self.printed.lock());
        Outcome { faults: self.faults.lock().take_sorted(), printed, aborted: self.is_aborted() }
    }
}

/// Random numbers that depend on the launch's seed and on who asks for them.
pub fn random_stream(seed: u64, stream: u64) -> fastrand::Rng {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ stream)
}

/// `fastrand`'s own shuffle draws a `usize`, and so gives another order on a 32-bit host.
pub fn shuffle<T>(random: &mut fastrand::Rng, items: &mut [T]) {
    for index in 1..items.len() {
        items.swap(index, random.u64(..=index as u64) as usize);
    }
}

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
    let Launch { kernel, range, settings, arguments, .. } = launch;
    let offset_pointers = arguments.iter().any(|each| each.pointer_offset() != 0);
    let compile = |lanes| {
        let plan = Plan::new(kernel, range, settings, map.local_stride as u64, lanes);
        let plan = Plan { observed, offset_pointers, ..plan };
        launch.kernel.code(&plan).map(|code| (plan, code))
    };
    let (plan, code) = compile(launch.settings.batch_lanes)?;
    // The registers depend on the host, so they must not decide the order of anyone's turns.
    let may_widen = launch.settings.batch_lanes.is_none() && !code.takes_turns;
    match plan.wider_lanes(
        &launch.range,
        batch_bytes(launch, map, &plan, &code),
        code.has_thin_loops,
    ) {
        Some(lanes) if may_widen => compile(Some(lanes)),
        _ => Ok((plan, code)),
    }
}
