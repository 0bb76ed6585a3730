//! Tells of each finding as it is first made, so that a debugger can stop there.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};

use parking_lot::Mutex;
use refcl_interp::{BatchObserver, BatchShape, Fault, FaultKind, Memory, Observer, WorkItem};
use refcl_ir::Site;

use crate::describe::Describer;
use crate::{Finding, faults};

/// Is given a finding and the work-item that is making it, before other observers hear of the
/// event.
pub type Listener<'a> = &'a (dyn Fn(Finding, WorkItem) + Sync);

/// Where the findings of a launch go.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    pub describer: Describer<'a>,
    pub listener: Option<Listener<'a>>,
}

/// Passes on the engine's faults.
pub struct LiveFaults<'a> {
    describer: Describer<'a>,
    listener: Listener<'a>,
    told: Mutex<HashSet<(Site, Discriminant<FaultKind>)>>,
}

impl<'a> LiveFaults<'a> {
    pub fn new(describer: Describer<'a>, listener: Listener<'a>) -> Self {
        Self { describer, listener, told: Mutex::default() }
    }
}

impl Observer for LiveFaults<'_> {
    fn batch(&self, _shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(self)
    }
}

impl BatchObserver for &LiveFaults<'_> {
    fn fault(&mut self, fault: &Fault, _lane: usize, _memory: &dyn Memory) {
        if self.told.lock().insert((fault.site, discriminant(&fault.kind))) {
            (self.listener)(faults::describe(&self.describer, fault), fault.work_item);
        }
    }
}
