//! Replays logs against the shadow of one space, and records the races.
//!
//! A log has a batch's instructions in the order that they ran, and logs come in the order of the
//! batches' turns. That is an order in which the accesses could have happened, so whatever happens
//! before an access has been replayed before it, and each access need only look back.

use refcl_interp::{Mask, Offsets};

use super::cells::{Checker, Current, Found, LaneSpan};
use super::displaced::Allowance;
use super::history::{Event, History};
use super::log::{Access, Action};
use super::order::{LaneAtomic, Moment, SharedOrder};
use super::shadow::Shadow;
use super::{AtomicSync, BatchOrder, Log, RaceContext, Scope, Space};
use crate::lanes::for_each_run;

pub struct Detector {
    history: History,
    shadow: Shadow,
    order: SharedOrder,
    allowance: Allowance,
    found: Found,
}

impl Detector {
    pub fn new(context: &RaceContext) -> Self {
        let (shadow, order, allowance, found) = Default::default();
        Self { history: History::new(context.group_size), shadow, order, allowance, found }
    }

    /// Takes all accesses so far to happen before all that are to come.
    pub fn forget(&mut self) {
        self.history.forget();
        self.order = SharedOrder::default();
        if std::mem::take(&mut self.allowance).is_used {
            self.shadow.pages().for_each(|page| page.displaced.clear());
        }
    }

    pub fn replay(&mut self, log: &Log, batch: &mut BatchOrder, context: &RaceContext) {
        for entry in log.entries().iter().take_while(|_| !context.headroom.ran_out()) {
            let mask = log.mask(entry);
            match entry.action {
                Action::Access(ref access) => self.access(log, access, mask, batch, context),
                Action::Fence { order, scope } => {
                    batch.fence(mask, order, scope, &mut self.moment(context));
                }
                Action::Barrier { team, scope, is_fenced } => {
                    batch.barrier(mask, [team, scope], is_fenced, &mut self.moment(context));
                }
            }
        }
        self.found.races.drain().for_each(|(key, (race, _))| context.races.add(key, race));
        if context.headroom.ran_out() {
            *self = Self::new(context);
        }
    }

    fn moment<'a>(&'a mut self, context: &'a RaceContext) -> Moment<'a> {
        Moment { now: self.history.tick(), releases: &mut self.order.releases, context }
    }

    fn access(
        &mut self,
        log: &Log,
        access: &Access,
        mask: &Mask,
        batch: &mut BatchOrder,
        context: &RaceContext,
    ) {
        let Some(placement) = context.areas.placement(access.allocation) else { return };
        let shape = batch.shape;
        let mut current = access.kind.and_then(|kind| {
            let Access { inst, allocation, .. } = *access;
            let (first_group, group_size) = (shape.first_group, shape.group_size as u16);
            let event = Event { first_group, group_size, inst, allocation, kind };
            let stamp = self.history.add(event, &mut self.shadow, &context.headroom)?;
            Some(Current::new(event, stamp, access, log.stored(access)))
        });
        let offsets = log.offsets(access);
        for_each_run(mask, shape, |group, run| {
            if let (Offsets::Same(offset), None, Some(current)) =
                (offsets, access.sync, &mut current)
            {
                let address = placement.address(group, offset);
                let first = LaneSpan {
                    lanes: run.start..run.start + 1,
                    address,
                    offset,
                    bytes: access.bytes,
                };
                let (mut checker, shadow) = self.checker(current, batch, context);
                if checker.check_crowd(shadow, first, run.clone()) {
                    return;
                }
            }
            offsets.for_each_span(access.bytes, run, |lanes, offset| {
                let address = placement.address(group, offset);
                let span = LaneSpan { lanes, address, offset, bytes: access.bytes };
                match (access.sync, &mut current) {
                    (None, Some(current)) => self.check(current, span, batch, context),
                    (None, None) => {}
                    (Some(mut sync), current) => {
                        if placement.space == Space::Local {
                            sync.scope = sync.scope.min(Scope::WorkGroup);
                        }
                        for single in span.singles() {
                            self.atomic(sync, current.as_mut(), single, batch, context);
                        }
                    }
                }
            });
        });
    }

    /// One lane's atomic operation: it acquires, accesses its object, and releases.
    fn atomic(
        &mut self,
        sync: AtomicSync,
        current: Option<&mut Current>,
        single: LaneSpan,
        batch: &mut BatchOrder,
        context: &RaceContext,
    ) {
        let (object, lane) = (single.address, single.lanes.start);
        if sync.reads {
            LaneAtomic { batch, shared: &mut self.order, context, sync, object, lane }.read();
        }
        if let Some(current) = current {
            self.check(current, single, batch, context);
        }
        if sync.writes {
            let now = self.history.tick();
            LaneAtomic { batch, shared: &mut self.order, context, sync, object, lane }.write(now);
        }
    }

    fn check(
        &mut self,
        current: &mut Current,
        span: LaneSpan,
        batch: &BatchOrder,
        context: &RaceContext,
    ) {
        let (mut checker, shadow) = self.checker(current, batch, context);
        checker.check(shadow, span);
    }

    fn checker<'a, 'log>(
        &'a mut self,
        current: &'a mut Current<'log>,
        batch: &'a BatchOrder,
        context: &'a RaceContext,
    ) -> (Checker<'a, 'log>, &'a mut Shadow) {
        let Self { history, shadow, order: SharedOrder { releases, .. }, allowance, found } = self;
        (Checker { history, releases, batch, context, current, allowance, found }, shadow)
    }
}
