//! Finds the values that are the same in all the lanes that compute them together.
//!
//! A value varies if an operand does, or if lanes can bring it different histories: at a block
//! where the two sides of a varying branch meet, and after a loop that lanes leave at different
//! times. Meeting points are found by carrying a label from each side of the branch along the
//! layout, as in Rosemann, Moll and Hack, "An abstract interpretation for SPMD divergence on
//! reducible control flow graphs".

use std::collections::BTreeMap;

use cranelift_entity::EntitySet;
use refcl_builtins::types::AddressSpace;
use refcl_ir::analysis::Loop;
use refcl_ir::{Block, Function, InstData, Op, Slot, Terminator, Value, WorkItemQuery};

use super::Stepping;
use crate::analysis::Control;
use crate::plan::{Grouping, Plan};
use crate::{Kernel, Origin};

/// How often each block may be visited before the analysis settles for a coarser answer.
const EFFORT_PER_BLOCK: usize = 256;

pub struct Uniformity<'a> {
    kernel: &'a Kernel,
    function: &'a Function,
    control: &'a Control,
    plan: &'a Plan,
    stepping: Stepping,
    varying: EntitySet<Value>,
    /// Blocks that lanes can reach by different edges at once.
    mixed: EntitySet<Block>,
    divergent_loops: EntitySet<Loop>,
    varying_branches: EntitySet<Block>,
    /// The [tables](crate::analysis) into which nothing goes that varies, as far as is known yet.
    uniform_tables: EntitySet<Slot>,
    effort_left: usize,
}

impl<'a> Uniformity<'a> {
    pub fn new(kernel: &'a Kernel, plan: &'a Plan, stepping: Stepping) -> Self {
        let control = &kernel.analysis().control;
        let mut this = Self {
            kernel,
            function: kernel.function(),
            control,
            plan,
            stepping,
            varying: EntitySet::new(),
            mixed: EntitySet::new(),
            divergent_loops: EntitySet::new(),
            varying_branches: EntitySet::new(),
            uniform_tables: kernel.analysis().tables.clone(),
            effort_left: EFFORT_PER_BLOCK * control.layout().len(),
        };
        if plan.is_scalar() {
            return this;
        }
        while stepping == Stepping::LockStep && this.effort_left > 0 {
            if !this.sweep() && this.effort_left > 0 {
                return this;
            }
        }
        this.effort_left = 0;
        control.layout()[1..].iter().for_each(|&block| _ = this.mixed.insert(block));
        if stepping == Stepping::LockStep {
            control.loops.iter().for_each(|each| _ = this.divergent_loops.insert(each));
        }
        this.sweep();
        this
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(value)
    }

    pub fn is_mixed(&self, block: Block) -> bool {
        self.mixed.contains(block)
    }

    /// Whether lanes that are together in `user` may have last run `defined_in` at different times.
    pub fn straggles(&self, defined_in: Block, user: Block) -> bool {
        let mut left = self
            .control
            .loops_around(defined_in)
            .take_while(|&each| !self.control.loops.contains(each, user));
        left.any(|each| self.divergent_loops.contains(each))
    }

    fn varies_in(&self, value: Value, user: Block) -> bool {
        self.varies(value)
            || self
                .control
                .defining_block(self.function, value)
                .is_some_and(|defined_in| self.straggles(defined_in, user))
    }

    /// Whether anything changed.
    fn sweep(&mut self) -> bool {
        let function = self.function;
        let mut changed = false;
        self.effort_left = self.effort_left.saturating_sub(self.control.layout().len());
        for &block in self.control.layout() {
            let data = &function.blocks[block];
            if self.is_mixed(block) {
                data.params.iter().for_each(|&param| changed |= self.varying.insert(param));
            }
            for inst in data.insts.iter().map(|&inst| &function.insts[inst]) {
                let has_varying_operand = inst.args.iter().any(|&arg| self.varies_in(arg, block));
                let may_write_apart = match inst.op {
                    Op::Store(_) | Op::Clear { .. } => has_varying_operand,
                    Op::Copy { .. } => has_varying_operand || !self.reads_alike(inst.args[1]),
                    _ => false,
                };
                if let Some(table) =
                    may_write_apart.then(|| self.uniform_table(inst.args[0])).flatten()
                {
                    changed |= self.uniform_tables.remove(table);
                }
                if self.is_source(inst) || has_varying_operand {
                    inst.results.iter().for_each(|&result| changed |= self.varying.insert(result));
                }
            }
            match &data.terminator {
                Terminator::Jump(edge) => {
                    for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params)
                    {
                        changed |= self.varies_in(arg, block) && self.varying.insert(param);
                    }
                }
                Terminator::Branch { condition, .. }
                    if self.varies_in(*condition, block) && self.varying_branches.insert(block) =>
                {
                    self.follow_both_sides(block);
                    changed = true;
                }
                _ => {}
            }
        }
        changed
    }

    /// Whether the results vary even when the operands do not.
    fn is_source(&self, inst: &InstData) -> bool {
        let group_varies = |axis| match self.plan.grouping {
            Grouping::Single => false,
            Grouping::Row => axis == 0,
            Grouping::Scattered => true,
        };
        let local_varies = |axis| self.plan.local[usize::from(axis)] > 1;
        match inst.op {
            Op::WorkItem(WorkItemQuery::LocalId(axis)) => local_varies(axis),
            Op::WorkItem(WorkItemQuery::GroupId(axis)) => group_varies(axis),
            Op::WorkItem(WorkItemQuery::GlobalId(axis)) => local_varies(axis) || group_varies(axis),
            Op::Load(_) if self.stepping == Stepping::LockStep => !self.reads_alike(inst.args[0]),
            ref op => !op.is_pure(),
        }
    }

    /// Whether one value of the pointer leads to the same bytes in all lanes.
    fn reads_alike(&self, pointer: Value) -> bool {
        !self.is_per_lane(pointer) || self.uniform_table(pointer).is_some()
    }

    fn uniform_table(&self, pointer: Value) -> Option<Slot> {
        match self.kernel.analysis().pointers.of(pointer).only()? {
            Origin::Slot(slot) => self.uniform_tables.contains(slot).then_some(slot),
            _ => None,
        }
    }

    /// Whether one value of the pointer may mean different memory in different lanes.
    pub fn is_per_lane(&self, pointer: Value) -> bool {
        let reaches = |space| self.kernel.analysis().pointers.of(pointer).may_reach(space);
        reaches(AddressSpace::Private)
            || reaches(AddressSpace::Local) && self.plan.grouping != Grouping::Single
    }

    /// Marks where the lanes that a branch parts can meet, and the loops they can leave apart.
    fn follow_both_sides(&mut self, branch: Block) {
        let (function, control) = (self.function, self.control);
        let loops = &control.loops;
        let successors = |block| function.blocks[block].terminator.edges().iter().map(|e| e.target);
        // The blocks that lanes have reached, by position, each with the label of their path.
        let mut frontier = BTreeMap::new();
        successors(branch).for_each(|side| self.reach(&mut frontier, side, side));
        let mut around = loops.innermost(branch);
        let mut some_go_round = false;

        while let Some((&position, &label)) = frontier.first_key_value() {
            if self.effort_left == 0 {
                return;
            }
            self.effort_left -= 1;
            if let Some(left) = around.filter(|&each| !loops.extent(each).contains(&position)) {
                if std::mem::take(&mut some_go_round) {
                    self.divergent_loops.insert(left);
                    self.effort_left = self.effort_left.saturating_sub(loops.extent(left).len());
                    let targets = control.blocks_of(left).flat_map(successors);
                    for exit in targets.filter(|&target| !loops.contains(left, target)) {
                        self.mixed.insert(exit);
                        frontier.insert(loops.position(exit), exit);
                    }
                }
                around = loops.parent(left);
                continue;
            }
            if frontier.len() == 1 && !some_go_round {
                return;
            }
            frontier.pop_first();
            let block = control.layout()[position];
            for next in successors(block) {
                if control.goes_back(block, next) {
                    some_go_round |= loops.headed_by(next) == around;
                } else {
                    self.reach(&mut frontier, next, label);
                }
            }
        }
    }

    fn reach(&mut self, frontier: &mut BTreeMap<usize, Block>, block: Block, label: Block) {
        let known = frontier.entry(self.control.loops.position(block)).or_insert(label);
        if *known != label {
            *known = block;
            self.mixed.insert(block);
        }
    }
}
