//! Drops the instructions and block parameters that no effect or branch depends on.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Context;
use super::addresses::{Addresses, Extent};
use crate::analysis::Cfg;
use crate::{Function, InstData, Op, Terminator, Value, ValueDef};

pub fn run(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    let addresses = Addresses::new(function, &cfg);
    // A load that may fault has to stay, to be reported.
    let is_safe_load = |inst: &InstData| {
        let (Op::Load(_), (access, pointers)) = (&inst.op, Extent::accessed_by(inst)?) else {
            return None;
        };
        let address = addresses.get(pointers[0]);
        let offset = address.offset?;
        Some(Extent::of_root(context.module, function, address.root)?.admits(offset, access))
    };

    let mut live_insts = EntitySet::with_capacity(function.insts.len());
    let mut param_indices = SecondaryMap::<Value, u32>::new();
    let mut pending = function.blocks[Function::ENTRY].params.clone();
    for &block in cfg.reverse_postorder() {
        let data = &function.blocks[block];
        data.params.iter().zip(0..).for_each(|(&param, index)| param_indices[param] = index);
        for &id in &data.insts {
            let inst = &function.insts[id];
            if !(inst.op.is_pure() || context.is_full() && is_safe_load(inst) == Some(true)) {
                live_insts.insert(id);
                pending.extend(&inst.args);
            }
        }
        match &data.terminator {
            Terminator::Branch { condition, .. } => pending.push(*condition),
            Terminator::Return(values) => pending.extend(values),
            Terminator::Jump(_) | Terminator::Halt => {}
        }
    }

    let mut live_params = EntitySet::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        match function.values[value].def {
            ValueDef::Result(inst) if live_insts.insert(inst) => {
                pending.extend(&function.insts[inst].args);
            }
            ValueDef::Param(block) if live_params.insert(value) => {
                let edges = (cfg.predecessors(block).iter())
                    .flat_map(|&from| function.blocks[from].terminator.edges())
                    .filter(|edge| edge.target == block);
                pending.extend(edges.map(|edge| edge.args[param_indices[value] as usize]));
            }
            _ => {}
        }
    }

    for &block in cfg.reverse_postorder() {
        let terminator = &mut function.blocks[block].terminator;
        let mut terminator = std::mem::replace(terminator, Terminator::Halt);
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live_params.contains(param)));
        }
        function.blocks[block].terminator = terminator;
    }
    let mut changed = false;
    for &block in cfg.reverse_postorder() {
        let data = &mut function.blocks[block];
        let size = data.params.len() + data.insts.len();
        data.params.retain(|&param| live_params.contains(param));
        data.insts.retain(|&inst| live_insts.contains(inst));
        changed |= data.params.len() + data.insts.len() < size;
    }
    changed
}
