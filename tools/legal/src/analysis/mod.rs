//! Finds the values that are *loose*: those that a legal device might compute differently.
//!
//! Looseness starts at an operation with some freedom, and spreads to what is computed from it,
//! through memory, and from a branch to all that the branch decides. Each loose value knows which
//! freedoms reach it, which is what explains a legal difference. The sets only grow, so going over
//! the kernel until none does comes to an end. Everything else is exact, and costs a run nothing.

mod atomics;
mod forks;
mod freedom;
mod places;
mod unrounded;

use cranelift_entity::{EntitySet, SecondaryMap};
use refcl_ir::analysis::{Cfg, joins};
use refcl_ir::{
    Block, Function, Inst, InstData, Latitude, Leeway, Module, Op, Remark, Terminator, Value,
    ValueDef,
};
use rustc_hash::FxHashMap;

pub use self::atomics::{Atomics, Update};
pub use self::forks::Fork;
pub use self::freedom::{FreedomSet, Freedoms, has_padding};
pub use self::places::{Place, Places};
pub use self::unrounded::Unrounded;
use crate::allowance::Allowance;

pub struct Analysis {
    pub blocks: Vec<Block>,
    pub places: Places,
    pub atomics: Atomics,
    pub unrounded: Unrounded,
    pub freedoms: Freedoms,
    /// By the block that ends with the loose branch.
    pub forks: FxHashMap<Block, Fork>,
    pub loose: SecondaryMap<Value, FreedomSet>,
    pub loose_memory: FxHashMap<Place, FreedomSet>,
    /// The loose values whose ranges can reach memory, an address or a branch.
    pub needed: EntitySet<Value>,
}

/// The operands that an instruction's range follows from.
pub fn inputs(inst: &InstData) -> &[Value] {
    match inst.op {
        Op::Remark(Remark::Leeway(Leeway::Open(Latitude::Extreme))) => &inst.args,
        Op::Remark(Remark::Leeway(Leeway::Open(_))) => &inst.args[..1],
        Op::Remark(_) => &inst.args[1..],
        Op::Atomic(_) => &[],
        _ => &inst.args,
    }
}

impl Analysis {
    /// `first_alias` gives, for each parameter, the first that shares its storage.
    pub fn new(
        module: &Module,
        function: &Function,
        allowance: &Allowance,
        first_alias: &[usize],
    ) -> Self {
        let cfg = Cfg::new(function);
        let blocks = cfg.reverse_postorder().to_vec();
        let places = Places::new(module, function, &blocks, first_alias);
        let mut analysis = Self {
            atomics: Atomics::new(function, &cfg, &places),
            unrounded: Unrounded::new(function, &cfg, &places, allowance),
            blocks,
            places,
            freedoms: Freedoms::default(),
            forks: FxHashMap::default(),
            loose: SecondaryMap::new(),
            loose_memory: FxHashMap::default(),
            needed: EntitySet::new(),
        };
        analysis.seed(function, allowance);
        let joins = joins(function, &cfg);
        while analysis.spread(function, &joins) {}
        analysis.find_needed(function, &cfg);
        analysis
    }

    pub fn in_memory(&self, place: Place) -> FreedomSet {
        let overlapping = self.loose_memory.iter().filter(|(other, _)| other.overlaps(place));
        overlapping.fold(0, |all, (_, set)| all | set)
    }

    /// What reaches the memory that an instruction reads.
    pub fn read_by(&self, inst: &InstData) -> FreedomSet {
        self.places.read_by(inst).iter().fold(0, |all, &place| all | self.in_memory(place))
    }

    /// The operands that say where an instruction writes, and those that say what.
    pub fn written<'a>(&'a self, id: Inst, inst: &'a InstData) -> (&'a [Value], &'a [Value]) {
        match inst.op {
            Op::Atomic(op) => match self.atomics.update(id) {
                Update::Accumulate { term, .. } => (&inst.args[..1], std::slice::from_ref(term)),
                _ => (
                    &inst.args[..1],
                    &inst.args[op.value_operands().max(1)..1 + op.value_operands()],
                ),
            },
            Op::Store(_) => inst.args.split_at(1),
            Op::ImageWrite(_) => inst.args.split_at(inst.args.len() - 4),
            Op::Copy { .. } | Op::Clear { .. } => (&inst.args, &[]),
            _ => (&[], &[]),
        }
    }

    fn seed(&mut self, function: &Function, allowance: &Allowance) {
        for &id in self.blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
            let inst = &function.insts[id];
            for &result in &inst.results {
                let ty = function.type_of(result).storage();
                self.loose[result] = self.freedoms.of_result(inst, ty, &self.unrounded, allowance);
            }
            let set = self.freedoms.of_write(id, inst, &self.atomics);
            for place in self.places.written_by(inst).into_iter().filter(|_| set != 0) {
                *self.loose_memory.entry(place).or_default() |= set;
            }
        }
        for &value in &self.atomics.retried {
            self.loose[value] = freedom::UNNAMED;
        }
    }

    /// Says whether any set grew.
    fn spread(&mut self, function: &Function, joins: &SecondaryMap<Block, Option<Block>>) -> bool {
        let mut has_grown = false;
        let mut grow = |known: &mut FreedomSet, more: FreedomSet| {
            has_grown |= more & !*known != 0;
            *known |= more;
        };
        for &block in &self.blocks {
            for &id in &function.blocks[block].insts {
                let inst = &function.insts[id];
                let of = |values: &[Value]| values.iter().fold(0, |all, &it| all | self.loose[it]);
                let (read, (address, data)) = (self.read_by(inst), self.written(id, inst));
                let (computed, written) = (of(inputs(inst)) | read, of(address) | of(data) | read);
                inst.results.iter().for_each(|&result| grow(&mut self.loose[result], computed));
                for place in self.places.written_by(inst).into_iter().filter(|_| written != 0) {
                    grow(self.loose_memory.entry(place).or_default(), written);
                }
            }
            let terminator = &function.blocks[block].terminator;
            for edge in terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    let set = self.loose[arg];
                    grow(&mut self.loose[param], set);
                }
            }
            if let Terminator::Branch { condition, .. } = *terminator
                && let set @ 1.. = self.loose[condition]
                && !self.atomics.retries.contains(block)
            {
                let new = || Fork::new(function, &self.blocks, &self.places, block, joins[block]);
                let fork = self.forks.entry(block).or_insert_with(new);
                fork.decided.iter().for_each(|&value| grow(&mut self.loose[value], set));
                fork.written
                    .iter()
                    .for_each(|&place| grow(self.loose_memory.entry(place).or_default(), set));
            }
        }
        has_grown
    }

    fn find_needed(&mut self, function: &Function, cfg: &Cfg) {
        let mut pending = Vec::new();
        for &block in &self.blocks {
            for &id in &function.blocks[block].insts {
                let (address, data) = self.written(id, &function.insts[id]);
                pending.extend(address.iter().chain(data));
            }
            if let Terminator::Branch { condition, .. } = function.blocks[block].terminator {
                pending.extend(self.forks.contains_key(&block).then_some(condition));
            }
        }
        while let Some(value) = pending.pop() {
            if self.loose[value] == 0 || !self.needed.insert(value) {
                continue;
            }
            match function.values[value].def {
                ValueDef::Result(inst) => pending.extend(inputs(&function.insts[inst])),
                ValueDef::Param(block) => pending.extend(arguments(function, cfg, block, value)),
                _ => {}
            }
        }
    }
}

/// What the jumps to a block give one of its parameters.
fn arguments(
    function: &Function,
    cfg: &Cfg,
    block: Block,
    param: Value,
) -> impl Iterator<Item = Value> {
    let index = function.blocks[block].params.iter().position(|&it| it == param);
    let edges =
        cfg.predecessors(block).iter().flat_map(|&from| function.blocks[from].terminator.edges());
    edges.filter(move |edge| edge.target == block).filter_map(move |edge| Some(edge.args[index?]))
}
