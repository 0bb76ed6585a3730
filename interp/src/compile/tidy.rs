//! Small rewrites of the listing. All but the last save work, and change no value that is read. The last
//! is what makes it right for independent lanes to run a segment at different times.

use cranelift_entity::{EntitySet, SecondaryMap};
use refcl_builtins::atomic::AtomicOp;
use refcl_simd::LaneOp;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::graph::{Action, Pure, Reg, Regs, Shape, Step};
use super::listing::{Exit, Listing, Segment, SegmentId};
use crate::Kernel;
use crate::bytecode::AccessKind;
use crate::plan::Plan;

fn is_removable(step: &Step) -> bool {
    matches!(step.action, Action::Pure(_) | Action::Move { .. })
}

/// The registers that the branches and the effects of some segments are computed from in them.
pub fn needed_by<'a>(segments: impl Iterator<Item = &'a Segment>) -> EntitySet<Reg> {
    let mut sources: SecondaryMap<Reg, Regs> = SecondaryMap::new();
    let mut work: Vec<Reg> = Vec::new();
    for segment in segments {
        work.extend(segment.condition());
        for step in &segment.steps {
            match is_removable(step) {
                true => sources[step.results[0]].extend_from_slice(&step.args),
                false => work.extend(&step.args),
            }
        }
    }
    let mut live = EntitySet::new();
    while let Some(reg) = work.pop() {
        if live.insert(reg) {
            work.extend(&sources[reg]);
        }
    }
    live
}

pub fn drop_dead_steps(listing: &mut Listing) {
    let live = needed_by(listing.segments.values());
    for segment in listing.segments.values_mut() {
        segment.steps.retain(|step| !is_removable(step) || live.contains(step.results[0]));
        for step in &mut segment.steps {
            // An observer that bounds a floating-point sum needs what each atomic found.
            if let Action::Access { form, .. } = step.action
                && let AccessKind::Atomic(op) = form.kind
                && !matches!(op, AtomicOp::Float(_))
            {
                step.results.retain(|result| live.contains(*result));
            }
        }
    }
}

/// Merges an operation into its only user, which saves a trip through the register file.
pub fn fuse(listing: &mut Listing, kernel: &Kernel, plan: &Plan) {
    let reads = listing.read_counts();
    for segment in listing.segments.values_mut() {
        let mut candidates = FxHashMap::default();
        let mut steps: Vec<Option<Step>> = Vec::with_capacity(segment.steps.len());
        for mut step in segment.steps.drain(..) {
            if let Action::Pure(Pure::Lane(LaneOp::Scalar(outer))) = step.action
                && let [a, b] = step.args[..]
            {
                let fused =
                    [(a, b, false), (b, a, true)].into_iter().find_map(|(used, other, swapped)| {
                        let &(index, inner, [x, y]) = candidates.get(&used)?;
                        let op = LaneOp::Fused { inner, outer, swapped };
                        kernel.has_loop_for(plan, op).then(|| (index, op, smallvec![x, y, other]))
                    });
                if let Some((index, op, args)) = fused {
                    steps[index] = None;
                    (step.action, step.args) = (Action::Pure(Pure::Lane(op)), args);
                } else if reads[step.results[0]] == 1 {
                    candidates.insert(step.results[0], (steps.len(), outer, [a, b]));
                }
            }
            steps.push(Some(step));
        }
        segment.steps.extend(steps.into_iter().flatten());
    }
}

/// Moves a uniform comparison down to the selection that alone reads it, so that one step can do both.
pub fn sink_conditions(listing: &mut Listing) {
    let reads = listing.read_counts();
    for segment in listing.segments.values_mut() {
        let mut conditions = FxHashMap::default();
        let mut steps: Vec<Option<Step>> = Vec::with_capacity(segment.steps.len());
        for step in segment.steps.drain(..) {
            match step.action {
                Action::Pure(Pure::Lane(op))
                    if listing.regs[step.results[0]].shape == Shape::Uniform =>
                {
                    if let LaneOp::Select(_) = op
                        && let Some(index) = conditions.remove(&step.args[0])
                    {
                        let condition = Option::take(&mut steps[index]);
                        steps.push(condition);
                    } else if reads[step.results[0]] == 1 {
                        conditions.insert(step.results[0], steps.len());
                    }
                }
                _ => {}
            }
            steps.push(Some(step));
        }
        segment.steps.extend(steps.into_iter().flatten());
    }
}

/// Computes a loop's next value straight into its parameter, if the old one is dead by then.
pub fn coalesce_loop_values(listing: &mut Listing) {
    type Position = (SegmentId, usize);
    let mut reads: SecondaryMap<Reg, Vec<Position>> = SecondaryMap::new();
    // With whether the step may read the register that it writes.
    let mut computed: SecondaryMap<Reg, Option<(Position, bool)>> = SecondaryMap::new();
    let mut last_exit: FxHashMap<SegmentId, SegmentId> = FxHashMap::default();
    for (id, segment) in &listing.segments {
        for (index, step) in segment.steps.iter().enumerate() {
            step.args.iter().for_each(|&arg| reads[arg].push((id, index)));
            let computes = match step.action {
                Action::Pure(_) => true,
                Action::Access { form, .. } => form.kind == AccessKind::Load,
                _ => false,
            };
            for &result in step.results.iter().filter(|_| computes) {
                computed[result] = Some(((id, index), step.works_in_place()));
            }
        }
        segment.condition().into_iter().for_each(|it| reads[it].push((id, usize::MAX)));
        for target in listing.successors(id) {
            let left = listing.loops_around(id).take_while(|each| !each.contains(&target));
            last_exit.extend(left.map(|each| (*each.start(), id)));
        }
    }

    let mut renamed: FxHashMap<Reg, Reg> = FxHashMap::default();
    for (id, latch) in listing.segments.iter().filter(|it| matches!(it.1.exit, Exit::Repeat(_))) {
        let Some(extent) = listing.loops_around(id).next() else { continue };
        for step in
            latch.steps.iter().filter(|step| matches!(step.action, Action::Move { masked: false }))
        {
            let (param, next) = (step.results[0], step.args[0]);
            let Some((position, works_in_place)) = computed[next] else { continue };
            // What follows the loop sees the old value only by way of an exit that comes later.
            let may_leave = last_exit.get(extent.start()).is_some_and(|&it| it >= position.0);
            let counted = reads[param].partition_point(|it| may_leave || it.0 <= *extent.end());
            let is_dead = reads[param][..counted]
                .last()
                .is_none_or(|&last| last < position || works_in_place && last == position);
            if is_dead
                && listing.segments[position.0].innermost == latch.innermost
                && listing.regs[param].shape == listing.regs[next].shape
            {
                renamed.entry(next).or_insert(param);
            }
        }
    }
    let rename = |reg: &mut Reg| *reg = renamed.get(reg).copied().unwrap_or(*reg);
    for segment in listing.segments.values_mut().filter(|_| !renamed.is_empty()) {
        segment
            .steps
            .iter_mut()
            .flat_map(|step| step.args.iter_mut().chain(&mut step.results))
            .for_each(rename);
        segment.steps.retain(|step| {
            !matches!(step.action, Action::Move { .. }) || step.args != step.results
        });
        if let Exit::Branch(condition, _) = &mut segment.exit {
            rename(condition);
        }
    }
}

/// Makes every varying value that another segment reads survive its segment's running again.
pub fn mask_values_that_leave_blocks(listing: &mut Listing) {
    let mut computed_in: SecondaryMap<Reg, Option<SegmentId>> = SecondaryMap::new();
    for (id, segment) in listing.segments.iter().skip(1) {
        let computing =
            segment.steps.iter().filter(|step| !matches!(step.action, Action::Move { .. }));
        computing.flat_map(|step| &step.results).for_each(|&reg| computed_in[reg] = Some(id));
    }
    let mut leaves = EntitySet::new();
    for (id, segment) in &listing.segments {
        let foreign = segment
            .reads()
            .filter(|&reg| computed_in[reg].is_some_and(|defined_in| defined_in != id));
        foreign
            .filter(|&reg| listing.regs[reg].shape == Shape::Varying)
            .for_each(|reg| _ = leaves.insert(reg));
    }
    for segment in listing.segments.values_mut() {
        for mut step in std::mem::take(&mut segment.steps) {
            let mut moves = Vec::new();
            for result in step.results.iter_mut().filter(|result| leaves.contains(**result)) {
                let temporary = listing.regs.push(listing.regs[*result].clone());
                moves.push(Step::moving(std::mem::replace(result, temporary), temporary, true));
            }
            segment.steps.push(step);
            segment.steps.extend(moves);
        }
    }
}
