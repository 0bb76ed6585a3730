//! Appends instructions to a function.

use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};

use crate::{Access, Block, Edge, Function, Op, Site, Terminator, Type, Value, ValueDef, Values};

/// A switch tests this many cases one after another rather than halving them again.
const LINEAR_CASES: usize = 3;

/// Where a switch goes for the values from `first` to `last`.
#[derive(Clone, Copy)]
pub struct Case {
    pub first: u64,
    pub last: u64,
    pub target: Block,
}

pub struct Builder {
    pub function: Function,
    /// Where the next instruction goes.
    pub block: Block,
    /// The place that the next instruction gets.
    pub site: Site,
}

impl Builder {
    /// Gives a function its entry block, whose parameters are the function's.
    pub fn new(mut function: Function) -> Self {
        let site = Site { span: function.declared, inlined_at: None };
        let block = function.add_block(site);
        for ty in function.parameters.clone() {
            function.add_block_param(block, ty);
        }
        Self { function, block, site }
    }

    pub fn emit(&mut self, op: Op, args: &[Value], results: &[Type]) -> Values {
        let inst = self.function.add_inst(op, args, results, self.site);
        self.function.blocks[self.block].insts.push(inst);
        self.function.insts[inst].results.clone()
    }

    pub fn emit_one(&mut self, op: Op, args: &[Value], result: Type) -> Value {
        self.emit(op, args, &[result])[0]
    }

    pub fn constant(&mut self, ty: ScalarType, bits: u64) -> Value {
        self.function.add_value(ty.into(), ValueDef::Constant(ty.truncate(bits)))
    }

    pub fn scalar_type(&self, value: Value) -> ScalarType {
        self.function.type_of(value).storage()
    }

    pub fn scalar(&mut self, op: ScalarOp, args: &[Value]) -> Value {
        self.emit_one(Op::Scalar(op), args, op.result_type().into())
    }

    pub fn int(&mut self, op: IntOp, args: &[Value]) -> Value {
        self.scalar(ScalarOp::Int(op, self.scalar_type(args[0])), args)
    }

    pub fn float(&mut self, op: FloatOp, args: &[Value]) -> Value {
        self.scalar(ScalarOp::Float(op, self.scalar_type(args[0])), args)
    }

    /// Truncates or extends an integer, if it is not a `to` already.
    pub fn resize(&mut self, value: Value, sign: Sign, to: ScalarType) -> Value {
        match self.scalar_type(value) {
            from if from == to => value,
            from => self.scalar(ScalarOp::IntToInt { from, sign, to }, &[value]),
        }
    }

    /// Reinterprets a value, if it is not a `to` already.
    pub fn bitcast(&mut self, value: Value, to: ScalarType) -> Value {
        match self.scalar_type(value) {
            from if from == to => value,
            from => self.scalar(ScalarOp::Bitcast { from, to }, &[value]),
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit_one(Op::Select, &[condition, if_true, if_false], self.function.type_of(if_true))
    }

    pub fn pointer_add(&mut self, pointer: Value, index: Value, scale: u64) -> Value {
        self.emit_one(Op::PointerAdd { scale }, &[pointer, index], Type::Pointer)
    }

    pub fn load(&mut self, access: Access, pointer: Value) -> Values {
        self.emit(Op::Load(access), &[pointer], &vec![access.element; access.count.into()])
    }

    pub fn store(&mut self, access: Access, pointer: Value, elements: &[Value]) {
        self.emit(Op::Store(access), &[&[pointer], elements].concat(), &[]);
    }

    pub fn new_block(&mut self) -> Block {
        self.function.add_block(self.site)
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        block.terminator = terminator;
        block.site = self.site;
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge { target, args: args.into() }));
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminate(Terminator::Branch { condition, edges: [if_true.into(), if_false.into()] });
    }

    /// Ends the block with a binary search for the case that holds `value`. The cases are sorted.
    pub fn switch(&mut self, value: Value, sign: Sign, cases: &[Case], default: Block) {
        let ty = self.scalar_type(value);
        if cases.len() > LINEAR_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let pivot = self.constant(ty, high[0].first);
            let is_low = self.int(IntOp::Lt(sign), &[value, pivot]);
            let blocks = [(); 2].map(|()| self.new_block());
            self.branch(is_low, blocks[0], blocks[1]);
            for (half, block) in [low, high].into_iter().zip(blocks) {
                self.block = block;
                self.switch(value, sign, half, default);
            }
            return;
        }
        for case in cases {
            let first = self.constant(ty, case.first);
            let holds = if case.first == case.last {
                self.int(IntOp::Eq, &[value, first])
            } else {
                let distance = self.int(IntOp::Sub, &[value, first]);
                let width = self.constant(ty, case.last.wrapping_sub(case.first));
                self.int(IntOp::Le(Sign::Unsigned), &[distance, width])
            };
            let next = self.new_block();
            self.branch(holds, case.target, next);
            self.block = next;
        }
        self.jump(default, &[]);
    }
}
