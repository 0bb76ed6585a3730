//! Finds the operations that make a NaN from numbers, or an infinity from finite numbers. Those
//! that only pass one on are not reported.

use std::ops::{ControlFlow, Range};

use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_interp::{
    AllocationId, BatchObserver, BatchShape, Direction, Mask, Memory, Observer, Probe,
};
use refcl_ir::{Block, Function, Number, Op, Site};
use smallvec::{SmallVec, smallvec};

use super::{Check, Watch};
use crate::describe::Describer;
use crate::lanes::Item;
use crate::live::Audience;
use crate::probes::Probes;
use crate::tally::{Sighting, Tally};
use crate::{Finding, Kind};

/// Follows each operation that can make one with a probe of its result and its operands.
pub fn instrument(function: &mut Function, blocks: &[Block]) -> Probes<ScalarOp> {
    Probes::after_each(function, blocks, |_, inst| match inst.op {
        Op::Scalar(op) if can_make_one(op) => {
            smallvec![(op, inst.results.iter().chain(&inst.args).copied().collect())]
        }
        _ => SmallVec::new(),
    })
}

fn can_make_one(op: ScalarOp) -> bool {
    use FloatOp::{Add, Div, Fma, Mul, Sqrt, Sub};
    match op {
        ScalarOp::Float(op, _) => matches!(op, Add | Sub | Mul | Div | Fma | Sqrt),
        ScalarOp::Math(..) => op.result_type().is_float(),
        ScalarOp::FloatToFloat { from, to, .. } => to.bytes() < from.bytes(),
        ScalarOp::IntToFloat { to, .. } => to == ScalarType::F16,
        _ => false,
    }
}

struct Computation {
    op: ScalarOp,
    operands: SmallVec<[Number; 3]>,
}

pub struct NonFiniteCheck<'a> {
    probes: &'a Probes<ScalarOp>,
    tally: Tally<'a, (Site, Kind), Computation>,
}

impl Check for Probes<ScalarOp> {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        Some(Box::new(NonFiniteCheck { probes: self, tally: Tally::new(audience, describe) }))
    }
}

impl Watch for NonFiniteCheck<'_> {
    fn findings(self: Box<Self>) -> Vec<Finding> {
        self.tally.findings()
    }
}

fn describe(
    describer: &Describer,
    (site, kind): (Site, Kind),
    item: Item,
    made_in: &Computation,
) -> Finding {
    let (made, help) = match kind {
        Kind::Nan => ("a NaN", "keep the operands in the operation's domain"),
        _ => ("an infinity", "guard against a zero operand, or scale the operands down"),
    };
    let message = format!("{} makes {made} in {}", describer.item(item), made_in.text());
    describer.finding(kind, site, message, help)
}

impl Computation {
    fn text(&self) -> String {
        let operands: Vec<_> = self.operands.iter().map(Number::to_string).collect();
        let call = |name: String| format!("{}({})", name.to_lowercase(), operands.join(", "));
        match self.op {
            ScalarOp::Float(FloatOp::Add, _) => operands.join(" + "),
            ScalarOp::Float(FloatOp::Sub, _) => operands.join(" - "),
            ScalarOp::Float(FloatOp::Mul, _) => operands.join(" * "),
            ScalarOp::Float(FloatOp::Div, _) => operands.join(" / "),
            ScalarOp::Float(op, _) => call(format!("{op:?}")),
            ScalarOp::Math(function, _) => call(format!("{function:?}")),
            _ => format!("the conversion of {}", operands.concat()),
        }
    }
}

impl Observer for NonFiniteCheck<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(Batch { check: self, shape })
    }
}

struct Batch<'a> {
    check: &'a NonFiniteCheck<'a>,
    shape: BatchShape,
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        false
    }

    fn probes(&self) -> Range<u32> {
        self.check.probes.ids()
    }

    fn probe(&mut self, probe: &mut Probe, _memory: &dyn Memory) -> ControlFlow<()> {
        probe.is_news = false;
        let Some(&op) = self.check.probes.role(probe.id) else { return ControlFlow::Continue(()) };
        for lane in probe.mask.lanes() {
            let result = Number::signed(op.result_type(), probe.operands[0].get(lane)).to_f64();
            if result.is_finite() {
                continue;
            }
            let columns = probe.operands[1..].iter().zip(op.operand_types());
            let operands: SmallVec<_> =
                columns.map(|(column, ty)| Number::signed(ty, column.get(lane))).collect();
            let kind = match result.is_nan() {
                true if !operands.iter().any(|it: &Number| it.to_f64().is_nan()) => Kind::Nan,
                false if operands.iter().all(|it| it.to_f64().is_finite()) => Kind::Infinity,
                _ => continue,
            };
            let (item, detail) = (Item::of_lane(self.shape, lane), Computation { op, operands });
            let lanes = Mask::from_iter([lane]);
            self.check.tally.audience.point_at(kind, probe.site, self.shape, &lanes);
            self.check.tally.add((probe.site, kind), Sighting { item, count: 1, detail });
        }
        ControlFlow::Continue(())
    }
}
