//! Tells of each finding as it is first made: a launch may never end, and a debugger stops there.

use std::collections::HashSet;
use std::mem::discriminant;

use parking_lot::Mutex;
use refcl_interp::{BatchShape, Fault, Mask, WorkItem};
use refcl_ir::Site;

use crate::describe::Describer;
use crate::{Finding, Kind, Misstep, MisstepListener, RunningLaunch, faults};

/// Is given a finding and the work-item that is making it, before other observers hear of the
/// event. That keeps the checks from putting work off, so a launch with one is slow.
pub type Listener<'a> = &'a (dyn Fn(Finding, WorkItem) + Sync);

/// Where the findings of a launch go.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    pub describer: Describer<'a>,
    /// None when a launch is run again, and its findings are known.
    pub running: Option<&'a RunningLaunch<'a>>,
    pub listener: Option<Listener<'a>>,
    pub missteps: Option<MisstepListener<'a>>,
}

impl<'a> Audience<'a> {
    pub fn tell(&self, finding: Finding, work_item: WorkItem) {
        if let Some(listener) = self.listener {
            listener(finding.clone(), work_item);
        }
        if let Some(running) = self.running {
            running.sighted(finding, self.listener.is_some());
        }
    }

    /// Says which lanes are making the finding of this kind at this site.
    pub fn point_at(&self, kind: Kind, site: Site, shape: BatchShape, lanes: &Mask) {
        if let Some(listener) = self.missteps {
            listener(Misstep { kind, span: site.span, shape, lanes: *lanes });
        }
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
