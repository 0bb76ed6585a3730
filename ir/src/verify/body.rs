//! Checks the reachable blocks: each value is defined once, where it says, before all its uses,
//! and every operand has the right type.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::{Verdict, require, signature};
use crate::analysis::{Cfg, Dominators};
use crate::{Block, Function, Inst, Module, Terminator, Type, Value, ValueDef};

pub fn check(module: &Module, function: &Function) -> Verdict {
    if function.blocks.is_empty() {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let mut checker = Checker {
        module,
        function,
        dominators: Dominators::new(function, &cfg),
        defined_in: SecondaryMap::with_capacity(function.values.len()),
        placed: EntitySet::new(),
    };
    require!(cfg.predecessors(Function::ENTRY).is_empty(), "its entry has a predecessor");
    let entry_types = checker.types(&function.blocks[Function::ENTRY].params);
    require!(*entry_types == function.parameters, "its entry's parameters are not its own");
    cfg.reverse_postorder().iter().try_for_each(|&block| checker.check_block(block))
}

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    dominators: Dominators,
    /// The block of each value whose definition has been passed.
    defined_in: SecondaryMap<Value, Option<Block>>,
    placed: EntitySet<Inst>,
}

impl Checker<'_> {
    fn check_block(&mut self, block: Block) -> Verdict {
        let (data, source) = (&self.function.blocks[block], &self.module.source);
        self.define(&data.params, ValueDef::Param(block), block)?;
        for &id in &data.insts {
            let inst = &self.function.insts[id];
            let place = || format!("{} at {}", inst.op, source.location(inst.site.span));
            self.check_inst(id, block).map_err(|error| error.within(place()))?;
        }
        let place = || format!("the end of {block} at {}", source.location(data.site.span));
        self.check_terminator(&data.terminator, block).map_err(|error| error.within(place()))
    }

    fn check_inst(&mut self, id: Inst, block: Block) -> Verdict {
        let inst = &self.function.insts[id];
        require!(self.placed.insert(id), "it is in two places");
        inst.args.iter().try_for_each(|&arg| self.check_use(arg, block))?;
        self.define(&inst.results, ValueDef::Result(id), block)?;
        let (args, results) = (self.types(&inst.args), self.types(&inst.results));
        let fits = signature::fits(self.module, &inst.op, &args, &results);
        require!(fits, "it cannot take {args:?} and give {results:?}");
        Ok(())
    }

    fn check_terminator(&self, terminator: &Terminator, block: Block) -> Verdict {
        terminator.operands().try_for_each(|&operand| self.check_use(operand, block))?;
        for edge in terminator.edges() {
            let params = self.types(&self.function.blocks[edge.target].params);
            let args = self.types(&edge.args);
            require!(args == params, "{} takes {params:?}, not {args:?}", edge.target);
        }
        match terminator {
            Terminator::Branch { condition, .. } => {
                let ty = self.function.type_of(*condition);
                require!(ty == Type::BOOL, "the condition has the type {ty}");
            }
            Terminator::Return(values) => {
                let types = self.types(values);
                require!(*types == self.function.results, "it cannot return {types:?}");
            }
            Terminator::Jump(_) | Terminator::Halt => {}
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value], def: ValueDef, block: Block) -> Verdict {
        for &value in values {
            require!(self.function.values[value].def == def, "{value} is defined elsewhere");
            require!(self.defined_in[value].replace(block).is_none(), "{value} is defined twice");
        }
        Ok(())
    }

    fn check_use(&self, value: Value, block: Block) -> Verdict {
        if let ValueDef::Param(_) | ValueDef::Result(_) = self.function.values[value].def {
            let dominates = |definer| self.dominators.dominates(definer, block);
            require!(
                self.defined_in[value].is_some_and(dominates),
                "{value} is not yet defined here"
            );
        }
        Ok(())
    }

    fn types(&self, values: &[Value]) -> SmallVec<[Type; 16]> {
        values.iter().map(|&value| self.function.type_of(value)).collect()
    }
}
