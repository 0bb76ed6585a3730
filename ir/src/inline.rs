//! Copies the reachable part of a function into fresh tables, and callees into their calls.
//!
//! Inlining goes from the top down with a work list, so each instruction of the result is written
//! once however deep the calls are. Every call gets slots of its own, which name the call.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::{
    Block, CallSite, CallSiteId, Edge, FuncId, Function, InstData, Op, Site, Slot, Terminator,
    Type, Value, ValueDef, Values,
};

/// Drops whatever the entry does not reach from a function's tables.
pub fn compact(function: &Function) -> Function {
    inline(function, |_| None).function
}

/// Inlines every call for which `body` gives a function. None of those may reach itself.
pub fn inline<'a>(root: &'a Function, body: impl Fn(FuncId) -> Option<&'a Function>) -> Editor {
    let mut out = Editor::new(Function {
        symbol: root.symbol.clone(),
        linkage: root.linkage,
        kernel: root.kernel.clone(),
        ..Function::new(
            root.name.clone(),
            root.declared,
            root.parameters.clone(),
            root.results.clone(),
        )
    });
    if root.blocks.is_empty() {
        return out;
    }
    let entry = out.add_block(root.blocks[Function::ENTRY].site);
    let mut pending = vec![Call { callee: root, entry, site: None, continuation: None }];
    while let Some(call) = pending.pop() {
        let mut frame = Frame {
            out: &mut out,
            call,
            values: SecondaryMap::with_capacity(call.callee.values.len()),
            blocks: SecondaryMap::with_capacity(call.callee.blocks.len()),
            slots: SecondaryMap::new(),
            call_sites: SecondaryMap::new(),
        };
        frame.blocks[Function::ENTRY] = Some(call.entry);
        for &block in Cfg::new(call.callee).reverse_postorder() {
            frame.copy_block(block, &body, &mut pending);
        }
    }
    out
}

#[derive(Clone, Copy)]
struct Call<'a> {
    callee: &'a Function,
    /// The block that becomes the callee's entry.
    entry: Block,
    /// None for the root, as is `continuation`.
    site: Option<CallSiteId>,
    continuation: Option<Block>,
}

/// Maps the ids of one copy of a function to those of the result, as they are first needed.
struct Frame<'a, 'out> {
    out: &'out mut Editor,
    call: Call<'a>,
    values: SecondaryMap<Value, Option<Value>>,
    blocks: SecondaryMap<Block, Option<Block>>,
    slots: SecondaryMap<Slot, Option<Slot>>,
    call_sites: SecondaryMap<CallSiteId, Option<CallSiteId>>,
}

impl<'a> Frame<'a, '_> {
    fn copy_block(
        &mut self,
        original: Block,
        body: impl Fn(FuncId) -> Option<&'a Function>,
        pending: &mut Vec<Call<'a>>,
    ) {
        let source = self.call.callee;
        let data = &source.blocks[original];
        let mut block = self.block(original);
        self.copy_params(&data.params, block);
        for inst in source.insts_of(original) {
            let args: Values = inst.args.iter().map(|&arg| self.value(arg)).collect();
            let site = self.site(inst.site);
            if let Op::Call(id) = inst.op
                && let Some(callee) = body(id)
            {
                let (entry, rest) = (self.out.add_block(site), self.out.add_block(site));
                self.terminate(block, Terminator::Jump(Edge { target: entry, args }), site);
                self.copy_params(&inst.results, rest);
                let site = Some(self.out.call_sites.push(CallSite { callee: id, site }));
                pending.push(Call { callee, entry, site, continuation: Some(rest) });
                block = rest;
            } else {
                self.copy_inst(inst, &args, block, site);
            }
        }

        let mut terminator = data.terminator.clone();
        terminator.operands_mut().for_each(|operand| *operand = self.value(*operand));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.target = self.block(edge.target));
        if let (Terminator::Return(results), Some(target)) = (&terminator, self.call.continuation) {
            terminator = Terminator::Jump(Edge { target, args: results.clone() });
        }
        let site = self.site(data.site);
        self.terminate(block, terminator, site);
    }

    fn copy_params(&mut self, originals: &[Value], block: Block) {
        for &original in originals {
            let ty = self.call.callee.type_of(original);
            self.values[original] = Some(self.out.add_block_param(block, ty));
        }
    }

    fn copy_inst(&mut self, inst: &InstData, args: &[Value], block: Block, site: Site) {
        let op = match inst.op {
            Op::Declare(slot) => Op::Declare(self.slot(slot)),
            ref op => op.clone(),
        };
        let types: SmallVec<[Type; 16]> =
            inst.results.iter().map(|&result| self.call.callee.type_of(result)).collect();
        let mut cursor = self.out.at_end(block, site);
        for (&original, &copy) in inst.results.iter().zip(cursor.emit(op, args, &types)) {
            self.values[original] = Some(copy);
        }
    }

    fn terminate(&mut self, block: Block, terminator: Terminator, site: Site) {
        let data = &mut self.out.blocks[block];
        (data.terminator, data.site) = (terminator, site);
    }

    fn block(&mut self, original: Block) -> Block {
        let placeholder = Site { span: self.out.declared, inlined_at: None };
        *self.blocks[original].get_or_insert_with(|| self.out.add_block(placeholder))
    }

    fn value(&mut self, original: Value) -> Value {
        if let Some(value) = self.values[original] {
            return value;
        }
        let data = self.call.callee.values[original];
        let def = match data.def {
            ValueDef::SlotAddress(slot) => ValueDef::SlotAddress(self.slot(slot)),
            ValueDef::Undefined(slot) => ValueDef::Undefined(slot.map(|slot| self.slot(slot))),
            ValueDef::Constant(_) | ValueDef::GlobalAddress(_) => data.def,
            ValueDef::Param(_) | ValueDef::Result(_) => {
                unreachable!("{original} is used in {} before it is defined", self.call.callee.name)
            }
        };
        *self.values[original].insert(self.out.intern(data.ty, def))
    }

    fn slot(&mut self, original: Slot) -> Slot {
        if let Some(slot) = self.slots[original] {
            return slot;
        }
        let mut data = self.call.callee.slots[original].clone();
        data.inlined_at =
            self.site(Site { span: self.out.declared, inlined_at: data.inlined_at }).inlined_at;
        if let Some(variable) = &mut data.variable {
            variable.declared = self.site(variable.declared);
        }
        *self.slots[original].insert(self.out.slots.push(data))
    }

    /// Puts this call at the outer end of the chain of calls that the callee has inlined itself.
    fn site(&mut self, original: Site) -> Site {
        let originals = &self.call.callee.call_sites;
        let mut uncopied = Vec::new();
        let mut link = original.inlined_at;
        while let Some(id) = link.filter(|&id| self.call_sites[id].is_none()) {
            uncopied.push(id);
            link = originals[id].site.inlined_at;
        }
        let mut inlined_at = link.map_or(self.call.site, |id| self.call_sites[id]);
        for id in uncopied.into_iter().rev() {
            let site = Site { inlined_at, ..originals[id].site };
            inlined_at = Some(self.out.call_sites.push(CallSite { site, ..originals[id] }));
            self.call_sites[id] = inlined_at;
        }
        Site { inlined_at, ..original }
    }
}
