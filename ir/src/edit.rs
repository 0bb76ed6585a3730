//! What the passes share for changing a function in place.

use std::ops::{Deref, DerefMut};

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::ScalarOp;
use rustc_hash::FxHashMap;

use crate::{Block, Function, Inst, Op, Site, Type, Value, ValueData, ValueDef};

/// A function in which equal constants and addresses are one [`Value`].
pub struct Editor {
    pub function: Function,
    interned: FxHashMap<ValueData, Value>,
}

impl Editor {
    /// Only values that are made from here on are shared.
    pub fn new(function: Function) -> Self {
        Self { function, interned: FxHashMap::default() }
    }

    /// Finds or makes a value that belongs to no block.
    pub fn intern(&mut self, ty: Type, def: ValueDef) -> Value {
        let data = ValueData { ty, def };
        *self.interned.entry(data).or_insert_with(|| self.function.values.push(data))
    }

    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        let ty = ty.into();
        self.intern(ty, ValueDef::Constant(ty.storage().truncate(bits)))
    }

    /// Appends instructions to a block, all with one place.
    pub fn at_end(&mut self, block: Block, site: Site) -> Cursor<'_> {
        Cursor { editor: self, block, site }
    }

    /// Empties a block, so that a pass can put its instructions back one by one.
    pub fn take_insts(&mut self, block: Block) -> Vec<Inst> {
        let insts = &mut self.blocks[block].insts;
        std::mem::replace(insts, Vec::with_capacity(insts.len()))
    }
}

impl Deref for Editor {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}

pub struct Cursor<'a> {
    pub editor: &'a mut Editor,
    block: Block,
    site: Site,
}

impl Cursor<'_> {
    pub fn emit(&mut self, op: Op, args: &[Value], results: &[Type]) -> &[Value] {
        let inst = self.editor.add_inst(op, args, results, self.site);
        self.editor.blocks[self.block].insts.push(inst);
        &self.editor.insts[inst].results
    }

    pub fn emit_one(&mut self, op: Op, args: &[Value], result: Type) -> Value {
        self.emit(op, args, &[result])[0]
    }

    pub fn scalar(&mut self, op: ScalarOp, args: &[Value]) -> Value {
        self.emit_one(Op::Scalar(op), args, op.result_type().into())
    }
}

/// Values whose uses should read another value.
#[derive(Default)]
pub struct Replacements(SecondaryMap<Value, Option<Value>>);

impl Replacements {
    /// `new` must never be replaced itself, so passes go from definitions to uses.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.0[old] = Some(new);
    }

    pub fn get(&self, value: Value) -> Value {
        self.0[value].unwrap_or(value)
    }

    pub fn apply<'a>(&self, operands: impl IntoIterator<Item = &'a mut Value>) {
        operands.into_iter().for_each(|operand| *operand = self.get(*operand));
    }

    pub fn apply_to_block(&self, function: &mut Function, block: Block) {
        let data = &mut function.blocks[block];
        data.insts.iter().for_each(|&inst| self.apply(&mut function.insts[inst].args));
        self.apply(data.terminator.operands_mut());
    }
}
