//! Passes tags between the lanes of a work-group or a sub-group, as its functions pass values.

use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_interp::{Probe, saturating_usize};

use super::{Batch, History, Tag};

impl Batch<'_> {
    pub(super) fn collective(
        &self,
        op: CollectiveOp,
        team: Team,
        probe: &mut Probe,
        History { graph, .. }: &mut History,
    ) {
        let (operands, mask, group_size) = (probe.operands, probe.mask, self.shape.group_size);
        let tag = |operand: usize, lane| Tag::from_bits(operands[operand].get(lane));
        let detail = |lane| saturating_usize(operands[2].get(lane));
        let size = match team {
            Team::WorkGroup => group_size,
            Team::SubGroup => self.flow.launch.settings.sub_group_size as usize,
        };
        let start_of_team = |lane: usize| lane - lane % group_size % size;
        let start_of_cluster = |lane: usize| match op {
            CollectiveOp::ClusteredReduce(_) => {
                lane - (lane - start_of_team(lane)) % detail(lane).max(1)
            }
            _ => start_of_team(lane),
        };
        let (lanes, results) = (Vec::from_iter(mask.lanes()), probe.result(0));
        for members in lanes.chunk_by(|&one, &next| start_of_cluster(one) == start_of_cluster(next))
        {
            let mut so_far = Tag::default();
            for &lane in members {
                let before = so_far;
                if op.combiner().is_some() {
                    so_far = graph.merge(so_far, tag(0, lane));
                }
                results[lane] = match op {
                    CollectiveOp::ExclusiveScan { .. } => before,
                    CollectiveOp::First => tag(0, members[0]),
                    CollectiveOp::Shuffle => {
                        let source = members
                            .binary_search(&start_of_team(lane).saturating_add(detail(lane)));
                        let value = source.map_or(Tag::default(), |it| tag(0, members[it]));
                        graph.steer(value, tag(1, lane).node)
                    }
                    _ => so_far,
                }
                .bits();
            }
            if let CollectiveOp::Reduce(_) | CollectiveOp::ClusteredReduce(_) = op {
                members.iter().for_each(|&lane| results[lane] = so_far.bits());
            }
        }
    }
}
