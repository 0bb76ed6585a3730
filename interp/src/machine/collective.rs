//! Barriers and collectives. A team is in one batch, and its lanes arrive together, so all that a
//! barrier has left to do is to notice when some are missing.

use std::ops::Range;

use refcl_builtins::atomic::FenceFlags;
use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_ir::Site;
use refcl_simd::Mask;

use super::Machine;
use crate::bytecode::Effect;
use crate::saturating_usize;
use crate::{Barrier, FaultKind};

impl Machine<'_> {
    /// The lanes of each team in the batch.
    pub(super) fn teams(&self, team: Team) -> impl Iterator<Item = Range<usize>> + use<> {
        let (groups, size) = (self.shape.groups, self.shape.group_size);
        let width =
            if team == Team::SubGroup { self.run.plan.sub_group_size as usize } else { size };
        (0..groups).flat_map(move |group| {
            (0..size)
                .step_by(width)
                .map(move |start| group * size + start..group * size + size.min(start + width))
        })
    }

    fn check_attendance(&mut self, site: Site, team: Team) {
        if self.mask == self.all_lanes {
            return;
        }
        for mut members in self.teams(team) {
            let present = self.mask.intersection(&Mask::from_range(members.clone()));
            let (arrived, expected) = (present.count(), members.len());
            if (1..expected).contains(&arrived)
                && let Some(absent) = members.find(|&lane| !present.contains(lane))
            {
                let absent = self.shape.work_item(&self.run.launch.range, absent);
                self.fault(
                    site,
                    &present,
                    1,
                    FaultKind::Divergence { team, arrived, expected, absent },
                );
            }
        }
    }

    pub(super) fn barrier(&mut self, effect: &Effect, team: Team) {
        self.check_attendance(effect.site, team);
        if let Some(first) = self.mask.first().filter(|_| !self.observers.is_empty()) {
            let [flags, scope] =
                [0, 1].map(|operand| self.values.get(effect.args[operand], first) as u32);
            let flags = FenceFlags::from_bits_truncate(flags);
            let barrier = Barrier {
                inst: effect.inst,
                site: effect.site,
                mask: &self.mask,
                team,
                flags,
                scope,
            };
            self.observers.tell(|observer| observer.barrier(&barrier));
        }
    }

    pub(super) fn collective(
        &mut self,
        effect: &Effect,
        op: CollectiveOp,
        team: Team,
        whole_team: bool,
    ) {
        if whole_team {
            self.check_attendance(effect.site, team);
        }
        let (mask, value, result) = (self.mask, effect.args[0], effect.results[0]);
        for members in self.teams(team) {
            let present = members.clone().filter(|&lane| mask.contains(lane));
            let Some(first) = present.clone().next() else { continue };
            match op {
                CollectiveOp::Reduce(_) => self.reduce(effect, members),
                CollectiveOp::ClusteredReduce(_) => {
                    let size = saturating_usize(self.values.get(effect.args[1], first)).max(1);
                    for start in members.clone().step_by(size) {
                        self.reduce(effect, start..members.end.min(start.saturating_add(size)));
                    }
                }
                CollectiveOp::InclusiveScan(_) | CollectiveOp::ExclusiveScan { .. } => {
                    let mut before = None;
                    for lane in present {
                        let through = self.combined(effect, before, lane);
                        let bits = match op {
                            CollectiveOp::ExclusiveScan { identity, .. } => {
                                before.unwrap_or(identity)
                            }
                            _ => through,
                        };
                        self.values.set(result, lane, bits);
                        before = Some(through);
                    }
                }
                CollectiveOp::First => {
                    self.values.fill(result, members, self.values.get(value, first));
                }
                CollectiveOp::Shuffle => present.for_each(|lane| {
                    let id = saturating_usize(self.values.get(effect.args[1], lane));
                    let source = members.start.saturating_add(id);
                    let takes_part = members.contains(&source) && mask.contains(source);
                    let bits = if takes_part { self.values.get(value, source) } else { 0 };
                    self.values.set(result, lane, bits);
                }),
            }
        }
    }

    fn combined(&self, effect: &Effect, before: Option<u64>, lane: usize) -> u64 {
        let own = self.values.get(effect.args[0], lane);
        before
            .zip(effect.combine.as_ref())
            .map_or(own, |(before, combine)| combine.call([before, own, 0]))
    }

    /// Like any step, this may overwrite the result in inactive lanes.
    fn reduce(&mut self, effect: &Effect, members: Range<usize>) {
        let column = self.values.column(effect.args[0]);
        let present = members.clone().filter(|&lane| self.mask.contains(lane));
        let combine = effect.combine.as_ref().expect("a reduction has an operation");
        let total = present.map(|lane| column.get(lane)).reduce(|a, b| combine.call([a, b, 0]));
        if let Some(total) = total {
            self.values.fill(effect.results[0], members, total);
        }
    }
}
