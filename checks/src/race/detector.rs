//! Replays logs against the shadow of one space, and records the races.
//!
//! A log has a batch's instructions in the order that they ran, and logs come in the order of the
//! batches' turns. That is an order in which the accesses could have happened, so whatever happens
//! before an access has been replayed before it, and each access need only look back.

use refcl_interp::Mask;

use super::cells::{Checker, Current, Found, Stretch};
use super::displaced::Allowance;
use super::history::{Event, History};
use super::log::{Access, Action};
use super::order::{Moment, SharedOrder, Signalling};
use super::shadow::Shadow;
use super::{BatchOrder, Log, Scope, Setting, Signal, Space};
use crate::lanes::for_each_run;

#[derive(Default)]
pub struct Detector {
    history: History,
    shadow: Shadow,
    order: SharedOrder,
    allowance: Allowance,
    found: Found,
}

impl Detector {
    /// Takes all accesses so far to happen before all that are to come.
    pub fn forget(&mut self) {
        self.history.forget();
        self.order = SharedOrder::default();
        if std::mem::take(&mut self.allowance).is_used {
            self.shadow.pages().for_each(|page| page.displaced.clear());
        }
    }

    pub fn replay(&mut self, log: &Log, batch: &mut BatchOrder, setting: &Setting) {
        for entry in log.entries().iter().take_while(|_| !setting.headroom.ran_out()) {
            let mask = &entry.mask;
            match entry.action {
                Action::Access(ref access) => self.access(log, access, mask, batch, setting),
                Action::Fence { order, scope } => {
                    batch.fence(mask, order, scope, &mut self.moment(setting));
                }
                Action::Barrier { team, scope, is_fenced } => {
                    batch.barrier(mask, [team, scope], is_fenced, &mut self.moment(setting));
                }
            }
        }
        self.found.races.drain().for_each(|(key, (race, _))| setting.races.add(key, race));
        if setting.headroom.ran_out() {
            *self = Self::default();
        }
    }

    fn moment<'a>(&'a mut self, setting: &'a Setting) -> Moment<'a> {
        Moment { now: self.history.tick(), releases: &mut self.order.releases, setting }
    }

    fn access(
        &mut self,
        log: &Log,
        access: &Access,
        mask: &Mask,
        batch: &mut BatchOrder,
        setting: &Setting,
    ) {
        let Some(placement) = setting.areas.placement(access.allocation) else { return };
        let shape = batch.shape;
        let mut current = access.manner.and_then(|manner| {
            let Access { inst, allocation, .. } = *access;
            let (first_group, group_size) = (shape.first_group, shape.group_size as u16);
            let event = Event { first_group, group_size, inst, allocation, manner };
            let stamp = self.history.add(event, &mut self.shadow, &setting.headroom)?;
            Some(Current::new(event, stamp, access, log.stored(access)))
        });
        for_each_run(mask, shape, |group, run| {
            log.for_each_stretch(access, run, |lanes, offset| {
                let address = placement.address(group, offset);
                let stretch = Stretch { lanes, address, offset, bytes: access.bytes };
                match (access.signal, &mut current) {
                    (None, Some(current)) => self.check(current, stretch, batch, setting),
                    (None, None) => {}
                    (Some(mut signal), current) => {
                        if placement.space == Space::Local {
                            signal.scope = signal.scope.min(Scope::WorkGroup);
                        }
                        for single in stretch.singles() {
                            self.signal(signal, current.as_mut(), single, batch, setting);
                        }
                    }
                }
            });
        });
    }

    /// One lane's atomic operation: it acquires, accesses its object, and releases.
    fn signal(
        &mut self,
        signal: Signal,
        current: Option<&mut Current>,
        single: Stretch,
        batch: &mut BatchOrder,
        setting: &Setting,
    ) {
        let (object, lane) = (single.address, single.lanes.start);
        if signal.reads {
            Signalling { batch, shared: &mut self.order, setting, signal, object, lane }.read();
        }
        if let Some(current) = current {
            self.check(current, single, batch, setting);
        }
        if signal.writes {
            let now = self.history.tick();
            Signalling { batch, shared: &mut self.order, setting, signal, object, lane }.write(now);
        }
    }

    fn check(
        &mut self,
        current: &mut Current,
        stretch: Stretch,
        batch: &BatchOrder,
        setting: &Setting,
    ) {
        let Self { history, shadow, order: SharedOrder { releases, .. }, allowance, found } = self;
        Checker { history, releases, batch, setting, current, allowance, found }
            .check(shadow, stretch);
    }
}
