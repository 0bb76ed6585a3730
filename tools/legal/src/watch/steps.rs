//! Runs the steps of a probe for the lanes that have reached it.

use std::ops::Range as Span;
use std::sync::atomic::Ordering::Relaxed;

use refcl_builtins::types::ScalarType;
use refcl_interp::{self as engine, Probe};
use refcl_ir::SpanId;
use refcl_simd::Isa;
use smallvec::SmallVec;

use super::Batch;
use crate::plan::{Column, Step};
use crate::range::{Doubt, Range, Reason};
use crate::rules::{Aim, Lanes, Loop, Rule};

impl Batch<'_> {
    pub(super) fn column(&self, column: Column) -> &Lanes {
        &self.columns[self.watch.plan.homes[column.0]]
    }

    pub(super) fn column_mut(&mut self, column: Column) -> &mut Lanes {
        &mut self.columns[self.watch.plan.homes[column.0]]
    }

    /// Lends out one column, to be filled from the others.
    fn filling(&mut self, column: Column, fill: impl FnOnce(&Self, &mut Lanes)) {
        let mut lanes = std::mem::take(self.column_mut(column));
        fill(self, &mut lanes);
        *self.column_mut(column) = lanes;
    }

    pub(super) fn step(
        &mut self,
        step: &Step,
        span: SpanId,
        probe: &mut Probe,
        runs: &[Span<usize>],
    ) {
        let lanes = || runs.iter().cloned().flatten();
        let covers = self.watch.pass.aim != Aim::Follow;
        match *step {
            Step::Import { to, operand } => {
                let pointer = (engine::Column::Same(0), ScalarType::I64);
                let (from, ty) = operand.map_or(pointer, |(index, ty)| (probe.operands[index], ty));
                let to = self.column_mut(to);
                runs.iter().for_each(|run| import(to, from, ty, run.clone()));
            }
            Step::Copy { to, from } => self.filling(to, |batch, to| {
                for run in runs {
                    to.low[run.clone()].copy_from_slice(&batch.column(from).low[run.clone()]);
                    to.high[run.clone()].copy_from_slice(&batch.column(from).high[run.clone()]);
                }
            }),
            Step::Compute { to, ref rule, ref in_lanes, ref operands } => {
                self.filling(to, |batch, to| {
                    let operands: SmallVec<[_; 4]> =
                        operands.iter().map(|&it| batch.column(it)).collect();
                    for run in runs {
                        batch.compute(to, rule, in_lanes.as_ref(), &operands, run.clone(), span);
                    }
                })
            }
            Step::Loosen(column, edges) => {
                let column = self.column_mut(column);
                lanes().for_each(|lane| column.set(lane, edges.apply(column.get(lane), span)));
            }
            Step::Load { ref results, pointer, is_shadowed } => {
                if is_shadowed {
                    self.finish_load(results, span);
                }
                for (pointer, lane) in
                    pointer.into_iter().flat_map(|it| lanes().map(move |lane| (it, lane)))
                {
                    if let Some(doubt) = self.doubt_about(pointer, lane, Reason::Address, span) {
                        results
                            .iter()
                            .flatten()
                            .for_each(|&it| self.column_mut(it).set(lane, doubt.into()));
                    }
                }
            }
            Step::Address { ref operands, ref places } if covers => {
                for lane in lanes() {
                    if let Some(doubt) = operands
                        .iter()
                        .find_map(|&it| self.doubt_about(it, lane, Reason::Address, span))
                    {
                        self.spoil(places, lane, doubt);
                    }
                }
            }
            Step::Branch { fork, condition, computed } => {
                for lane in lanes() {
                    let condition = self.column(condition).get(lane);
                    let flips =
                        !condition.is_single() && self.meet_doubtful_branch(fork, lane, condition);
                    probe.result(0)[lane] = probe.operands[computed].get(lane) ^ u64::from(flips);
                }
            }
            Step::Join { fork } if self.astray_count > 0 => {
                let (_, decided) = &self.watch.plan.forks[fork];
                for lane in lanes() {
                    if let Some((_, doubt)) = self.lanes[lane].astray.take_if(|it| it.0 == fork) {
                        decided.iter().for_each(|&it| self.column_mut(it).set(lane, doubt.into()));
                        self.astray_count -= 1;
                    }
                }
            }
            Step::Address { .. } | Step::Join { .. } => {}
            Step::Sample { .. } => lanes().for_each(|lane| self.sample(step, lane, span)),
            Step::Collect { .. } => self.collect(step, probe.mask, span),
        }
    }

    fn compute(
        &self,
        to: &mut Lanes,
        rule: &Rule,
        in_lanes: Option<&Loop>,
        operands: &[&Lanes],
        run: Span<usize>,
        span: SpanId,
    ) {
        if in_lanes.is_some_and(|in_lanes| in_lanes(to, operands, run.clone())) {
            return;
        }
        for lane in run {
            let ranges: SmallVec<[_; 9]> = operands.iter().map(|it| it.get(lane)).collect();
            if in_lanes.is_none() || !ranges.iter().chain([&to.get(lane)]).all(|it| it.is_finite())
            {
                to.set(lane, rule.apply(&ranges, self.watch.pass.aim, span));
            }
        }
    }

    /// Why a lane's value may not be refcl's, if that matters to this run.
    pub(super) fn doubt_about(
        &self,
        column: Column,
        lane: usize,
        reason: Reason,
        span: SpanId,
    ) -> Option<Doubt> {
        let range = self.column(column).get(lane);
        let matters = !range.is_single() && self.watch.pass.aim != Aim::Follow;
        matters.then(|| {
            Range::unknown_among(&[range]).and_then(Range::doubt).unwrap_or(Doubt { reason, span })
        })
    }

    /// Says whether the lane is to go the other way.
    fn meet_doubtful_branch(&mut self, fork: usize, lane: usize, condition: Range) -> bool {
        let (plan, pass) = (self.watch.plan, self.watch.pass);
        let state = self.lanes[lane];
        if pass.aim == Aim::Cover {
            let inherited = Range::unknown_among(&[condition]).and_then(Range::doubt);
            let own = Doubt { reason: Reason::Branch, span: plan.forks[fork].0.span };
            let (outermost, doubt) =
                *self.lanes[lane].astray.get_or_insert((fork, inherited.unwrap_or(own)));
            self.astray_count += usize::from(state.astray.is_none());
            let written = &plan.forks[outermost].0.written;
            // An unknown condition may itself come from a branch that the other run takes differently.
            if state.astray.is_some()
                || state.has_forked
                || inherited.is_some()
                || written.is_empty()
            {
                self.spoil(written, lane, doubt);
                return false;
            }
        } else if state.has_forked || condition.doubt().is_some() {
            return false;
        }
        self.lanes[lane].has_forked = true;
        self.watch.has_other_way.store(true, Relaxed);
        pass.flips
    }
}

fn import(to: &mut Lanes, from: engine::Column, ty: ScalarType, run: Span<usize>) {
    #[inline(always)]
    fn convert<T: Copy + Into<u64>>(low: &mut [f64], high: &mut [f64], from: &[T], ty: ScalarType) {
        for ((low, high), &bits) in low.iter_mut().zip(high).zip(from) {
            Range { low: *low, high: *high } = Range::of_bits(ty, bits.into());
        }
    }
    use engine::Column::*;
    let (low, high) = (&mut to.low[run.clone()], &mut to.high[run.clone()]);
    static ISA: std::sync::LazyLock<Isa> = std::sync::LazyLock::new(Isa::best);
    ISA.run(
        #[inline(always)]
        // Each of the common types gets a loop of its own.
        || match (from, ty) {
            (Same(bits), _) => {
                let value = Range::of_bits(ty, bits).low;
                low.fill(value);
                high.fill(value);
            }
            (Bits8(from), ScalarType::Bool) => convert(low, high, &from[run], ScalarType::Bool),
            (Bits8(from), _) => convert(low, high, &from[run], ScalarType::I8),
            (Bits16(from), _) => convert(low, high, &from[run], ty),
            (Bits32(from), ScalarType::F32) => convert(low, high, &from[run], ScalarType::F32),
            (Bits32(from), _) => convert(low, high, &from[run], ScalarType::I32),
            (Bits64(from), ScalarType::F64) => convert(low, high, &from[run], ScalarType::F64),
            (Bits64(from), _) => convert(low, high, &from[run], ScalarType::I64),
        },
    );
}
