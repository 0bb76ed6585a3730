//! Finds the loops in which a work-item may be waiting for another.

use cranelift_entity::SecondaryMap;
use refcl_builtins::types::AddressSpace;
use refcl_ir::analysis::Loop;
use refcl_ir::{Block, Function, InstData, Op, Value, ValueDef};
use rustc_hash::FxHashSet;

use super::control::condition;
use super::{Control, Layout, Provenance};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wait {
    /// Whether its way out depends on an atomic or a volatile read. Others must get to run.
    pub polls: bool,
    /// Whether its way out depends on nothing that it carries from one iteration to the next. If
    /// it goes round a few times while memory stays the same, it will do so until memory changes.
    pub memoryless: bool,
}

impl Wait {
    pub fn is_possible(self) -> bool {
        self.polls || self.memoryless
    }
}

pub struct Waits {
    of_loop: SecondaryMap<Loop, Wait>,
    /// For the cycles that are not loops.
    irreducible: Wait,
    pub any: Wait,
}

struct Finder<'a> {
    function: &'a Function,
    control: &'a Control,
    layout: &'a Layout,
    provenance: &'a Provenance,
}

impl Waits {
    pub fn new(
        function: &Function,
        control: &Control,
        layout: &Layout,
        provenance: &Provenance,
    ) -> Self {
        let finder = Finder { function, control, layout, provenance };
        let polls = !control.loops.is_reducible()
            && control.insts(function).any(|(_, inst)| finder.is_poll(inst));
        let irreducible = Wait { polls, memoryless: false };
        let mut waits = Self { of_loop: SecondaryMap::new(), irreducible, any: irreducible };
        for each in control.loops.iter() {
            let wait = finder.classify(each);
            waits.of_loop[each] = wait;
            waits.any.polls |= wait.polls;
            waits.any.memoryless |= wait.memoryless;
        }
        waits
    }

    /// For a back edge to `target`.
    pub fn at(&self, control: &Control, target: Block) -> Wait {
        let wait =
            control.loops.headed_by(target).map(|each| self.of_loop[each]).unwrap_or_default();
        let memoryless = wait.memoryless && control.loops.is_reducible();
        Wait { polls: wait.polls || self.irreducible.polls, memoryless }
    }
}

impl Finder<'_> {
    fn may_reach(&self, inst: &InstData, space: AddressSpace) -> bool {
        self.layout.may_reach(self.provenance.of(inst.args[0]), space)
    }

    fn is_poll(&self, inst: &InstData) -> bool {
        match inst.op {
            Op::Atomic(_) => !inst.results.is_empty(),
            Op::Load(access) if access.volatile => {
                self.may_reach(inst, AddressSpace::Global)
                    || self.may_reach(inst, AddressSpace::Local)
            }
            _ => false,
        }
    }

    fn classify(&self, each: Loop) -> Wait {
        let blocks = || self.control.blocks_of(each).map(|block| &self.function.blocks[block]);
        let insts = || blocks().flat_map(|b| &b.insts).map(|&inst| &self.function.insts[inst]);
        let header = self.control.loops.header(each);
        let carried = |value: &Value| self.function.values[*value].def == ValueDef::Param(header);
        let definition = |value: &Value| match self.function.values[*value].def {
            ValueDef::Result(inst) => Some(&self.function.insts[inst]),
            _ => None,
        };

        // What an atomic does to memory steers the loop as much as a condition does.
        let conditions = || blocks().filter_map(|block| condition(&block.terminator));
        let atomics = insts().filter(|inst| matches!(inst.op, Op::Atomic(_)));
        let steering = conditions().chain(atomics.flat_map(|inst| inst.args.clone()));
        let steering = self.slice(each, steering);
        let next_values = steering.iter().filter(|v| carried(v)).flat_map(|&v| self.incoming(v));
        let memoryless = !self.slice(each, next_values).iter().any(carried);

        let deciding = self.slice(each, conditions());
        let mut deciding = deciding.iter().filter_map(definition);
        let polls = insts().any(|inst| self.is_poll(inst))
            && deciding.any(|inst| match inst.op {
                // A variable in memory may hold what a poll returned.
                Op::Load(_) if self.may_reach(inst, AddressSpace::Private) => true,
                _ => self.is_poll(inst) || matches!(inst.op, Op::Collective { .. }),
            });
        Wait { polls, memoryless }
    }

    fn incoming(&self, param: Value) -> Vec<Value> {
        let ValueDef::Param(block) = self.function.values[param].def else { return Vec::new() };
        let index = self.function.blocks[block].params.iter().position(|&each| each == param);
        let sources = self.control.cfg.predecessors(block).iter();
        let edges = sources.flat_map(|&source| self.function.blocks[source].terminator.edges());
        edges
            .filter(|edge| edge.target == block)
            .filter_map(|edge| Some(edge.args[index?]))
            .collect()
    }

    /// The values of the loop that `roots` are computed from.
    fn slice(&self, each: Loop, roots: impl Iterator<Item = Value>) -> FxHashSet<Value> {
        let mut seen = FxHashSet::default();
        let mut work: Vec<Value> = roots.collect();
        while let Some(value) = work.pop() {
            let block = self.control.defining_block(self.function, value);
            if block.is_some_and(|b| self.control.loops.contains(each, b)) && seen.insert(value) {
                match self.function.values[value].def {
                    ValueDef::Result(inst) => work.extend(&self.function.insts[inst].args),
                    _ => work.extend(self.incoming(value)),
                }
            }
        }
        seen
    }
}
