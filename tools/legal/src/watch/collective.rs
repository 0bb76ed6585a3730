//! The ranges of work-group and sub-group functions. A device may combine values in any order.

use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::op::ScalarOp;
use refcl_interp::Mask;
use refcl_ir::SpanId;

use super::Batch;
use super::sum::Sum;
use crate::plan::{Column, Step};
use crate::range::{Range, Reason};

impl Batch<'_> {
    /// The result's column holds what refcl computed.
    pub(super) fn collect(&mut self, step: &Step, mask: &Mask, span: SpanId) {
        let &Step::Collect { result, op, team, value, detail } = step else { return };
        let group_size = self.shape.group_size;
        let team_size = match team {
            Team::WorkGroup => group_size,
            Team::SubGroup => self.watch.sub_group_size,
        };
        for group in (0..self.shape.lanes()).step_by(group_size) {
            for first in (group..group + group_size).step_by(team_size) {
                let team = first..(first + team_size).min(group + group_size);
                let members: Vec<_> = team.clone().filter(|&lane| mask.contains(lane)).collect();
                // On another device, a lane that is astray may be among them or not.
                let astray = team.filter_map(|lane| self.lanes[lane].astray).map(|it| it.1).next();
                let of_detail = || {
                    members
                        .iter()
                        .find_map(|&lane| self.doubt_about(detail?, lane, Reason::Address, span))
                };
                let ranges = match astray.or_else(of_detail) {
                    Some(doubt) => vec![Some(doubt.into()); members.len()],
                    None => self.team_ranges(op, first, &members, value, detail, span),
                };
                for (&lane, range) in members.iter().zip(ranges) {
                    range.iter().for_each(|&range| self.column_mut(result).set(lane, range));
                }
            }
        }
    }

    /// One for each member, or None where refcl's result is the only one.
    fn team_ranges(
        &self,
        op: CollectiveOp,
        first: usize,
        members: &[usize],
        value: Column,
        detail: Option<Column>,
        span: SpanId,
    ) -> Vec<Option<Range>> {
        let value = self.column(value);
        let moved = |from: usize| Some(value.get(from)).filter(|it| !it.is_single());
        let detail = |lane: usize| detail.map_or(0, |it| self.column(it).get(lane).low as usize);
        // The range after each member of a run.
        let scan = |lanes: &[usize], combine: ScalarOp| -> Vec<Option<Range>> {
            let (mut sum, mut doubt): (Option<Sum>, _) = (None, None);
            let mut include = |term: Range| match combine {
                ScalarOp::Float(op, ty) => {
                    sum.iter_mut().for_each(|sum| sum.include(op, term));
                    Some(
                        sum.get_or_insert_with(|| {
                            Sum::starting_with(term, op, ty, self.watch.allowance)
                        })
                        .range(span),
                    )
                }
                _ => {
                    let unknown = || Range::unknown_among(&[term]).unwrap_or(Reason::Bits.at(span));
                    doubt = doubt.or_else(|| (!term.is_single()).then(unknown));
                    doubt
                }
            };
            lanes.iter().map(|&lane| include(value.get(lane))).collect()
        };
        let reduce =
            |lanes: &[usize], combine| vec![scan(lanes, combine).pop().flatten(); lanes.len()];
        match op {
            CollectiveOp::Reduce(combine) => reduce(members, combine),
            CollectiveOp::ClusteredReduce(combine) => {
                let cluster = |lane: usize| (lane - first) / detail(lane).max(1);
                members
                    .chunk_by(|&a, &b| cluster(a) == cluster(b))
                    .flat_map(|it| reduce(it, combine))
                    .collect()
            }
            CollectiveOp::InclusiveScan(combine) => scan(members, combine),
            CollectiveOp::ExclusiveScan { combine, .. } => {
                [None].into_iter().chain(scan(members, combine)).collect()
            }
            CollectiveOp::First => members.iter().map(|_| moved(members[0])).collect(),
            CollectiveOp::Shuffle => {
                let source =
                    |lane: usize| members.binary_search(&first.saturating_add(detail(lane))).ok();
                let absent = Some(Reason::Chosen.at(span));
                members
                    .iter()
                    .map(|&lane| source(lane).map_or(absent, |it| moved(members[it])))
                    .collect()
            }
        }
    }
}
