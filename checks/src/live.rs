//! Tells of each finding as it is first made: a launch may never end, and a debugger stops there.

use std::collections::HashSet;
use std::mem::discriminant;

use parking_lot::Mutex;
use refcl_interp::{Fault, WorkItem};

use crate::describe::Describer;
use crate::{Finding, RunningLaunch, faults};

/// Is given a finding and the work-item that is making it, before other observers hear of the
/// event. That keeps the checks from putting work off, so a launch with one is slow.
pub type Listener<'a> = &'a (dyn Fn(Finding, WorkItem) + Sync);

/// Where the findings of a launch go.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    pub describer: Describer<'a>,
    pub running: &'a RunningLaunch<'a>,
    pub listener: Option<Listener<'a>>,
}

impl<'a> Audience<'a> {
    pub fn tell(&self, finding: Finding, work_item: WorkItem) {
        if let Some(listener) = self.listener {
            listener(finding.clone(), work_item);
        }
        self.running.sighted(finding, self.listener.is_some());
    }

    /// Passes on the first of the engine's faults of each kind at each place.
    pub fn on_fault(self) -> impl Fn(&Fault) + Sync + 'a {
        let told = Mutex::new(HashSet::new());
        move |fault| {
            if told.lock().insert((fault.site, discriminant(&fault.kind))) {
                self.tell(faults::describe(&self.describer, fault), fault.work_item);
            }
        }
    }
}
