//! Computes the work-item queries from the inputs of a batch.
//!
//! The plan knows the size of a group and how the groups of a batch lie, so most ids are a part that is
//! the same in every batch plus a uniform part. The first is computed once for each thread.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::ScalarType::{I32, I64};
use refcl_builtins::types::Sign::Signed;
use refcl_ir::WorkItemQuery;

use super::bounds::Bounds;
use super::graph::{Graph, Pure, Reg};
use crate::bytecode::Input;
use crate::plan::Grouping;

impl Graph<'_> {
    pub fn work_item(&mut self, query: WorkItemQuery) -> Reg {
        let plan = self.plan;
        let whole = |axis: u8| u64::from(plan.local[usize::from(axis)]);
        match query {
            WorkItemQuery::Dimensions => self.input(Input::Dimensions, Bounds::up_to(3)),
            WorkItemQuery::GlobalSize(axis) => self.size(Input::GlobalSize(axis), axis),
            WorkItemQuery::GroupCount(axis) => self.size(Input::GroupCount(axis), axis),
            WorkItemQuery::GlobalOffset(axis) => {
                self.input(Input::GlobalOffset(axis), self.id_bounds(axis))
            }
            WorkItemQuery::LocalSize(axis) if !plan.uniform_groups => {
                self.input(Input::LocalSize(axis), Bounds { low: 1, high: whole(axis) as i64 })
            }
            WorkItemQuery::LocalSize(axis) | WorkItemQuery::EnqueuedLocalSize(axis) => {
                self.constant(I64, whole(axis))
            }
            WorkItemQuery::MaxSubGroupSize => {
                // A size that the kernel requires is promised even to a smaller work-group.
                let required =
                    self.function.kernel.as_ref().and_then(|it| it.required_sub_group_size);
                let fitting = plan.sub_group_size.min(plan.group_size() as u32);
                self.constant(I64, required.unwrap_or(fitting).into())
            }
            WorkItemQuery::LocalId(axis) if whole(axis) == 1 => self.constant(I64, 0),
            WorkItemQuery::LocalId(axis) => {
                self.input(Input::LocalId(axis), Bounds::up_to(whole(axis) as i64 - 1))
            }
            WorkItemQuery::GroupId(axis) => {
                let (first, further) = self.group_id(axis);
                self.int(IntOp::Add, further, first)
            }
            // The part that varies is the same in every batch, if the plan allows.
            WorkItemQuery::GlobalId(axis) => {
                let (_, further) = self.group_id(axis);
                let local = self.work_item(WorkItemQuery::LocalId(axis));
                let further = self.int_by(IntOp::Mul, further, whole(axis));
                let within_batch = self.int(IntOp::Add, further, local);
                let first = match plan.grouping {
                    Grouping::Scattered => Input::GlobalOffset(axis),
                    _ => Input::FirstGlobalId(axis),
                };
                let first = self.input(first, self.id_bounds(axis));
                self.int(IntOp::Add, within_batch, first)
            }
        }
    }

    /// A uniform id, and how much further each lane's group is.
    fn group_id(&mut self, axis: u8) -> (Reg, Reg) {
        let (zero, mut bounds) = (self.constant(I64, 0), self.id_bounds(axis));
        if bounds.is_natural() {
            bounds.high /= i64::from(self.plan.local[usize::from(axis)]);
        }
        let further = match self.plan.grouping {
            Grouping::Scattered => return (zero, self.input(Input::GroupId(axis), bounds)),
            Grouping::Row if axis == 0 => self
                .input(Input::GroupInBatch, Bounds::up_to(self.plan.groups_per_batch as i64 - 1)),
            _ => zero,
        };
        (self.input(Input::FirstGroup(axis), bounds), further)
    }

    fn id_bounds(&self, axis: u8) -> Bounds {
        self.plan.id_bits[usize::from(axis)]
            .map_or(Bounds::of_type(I64), |bits| Bounds::up_to(1 << bits))
    }

    fn size(&mut self, input: Input, axis: u8) -> Reg {
        let bounds = self.id_bounds(axis);
        self.input(input, if bounds.is_natural() { Bounds { low: 1, ..bounds } } else { bounds })
    }

    /// An `I64`, whose lanes are filled in 32 bits if they can be.
    fn input(&mut self, input: Input, bounds: Bounds) -> Reg {
        let ty = if input.varies() && bounds.fits(I32) { I32 } else { I64 };
        let reg = self.pure(Pure::Input(input), &[], ty, bounds);
        self.resize(reg, Signed, I64)
    }
}
