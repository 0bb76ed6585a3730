//! Makes random modules that end: arithmetic, overlapping accesses to slots, copies, calls,
//! branches, counted loops and jumps between labels, which often make irreducible graphs.

use fastrand::Rng;
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::ScalarType::{self, *};
use refcl_builtins::types::Sign;
use refcl_ir::{
    Access, Block, Builder, FuncId, Function, Linkage, Module, Op, SlotData, SourceFile, Span,
    SpanId, Terminator, Type, Value, ValueDef,
};

pub const BUFFER_BYTES: u64 = 512;
const SLOT_BYTES: u64 = 32;
const INTEGERS: [ScalarType; 4] = [I8, I16, I32, I64];

/// A module with a file and a span, and a builder for a function of it.
pub fn empty_module(parameters: Vec<Type>, results: Vec<Type>) -> (Module, Builder) {
    let mut module = Module::default();
    let file =
        SourceFile { name: "test.cl".into(), text: "".into(), line_shift: 0, is_library: false };
    let file = module.source.files.push(file);
    let span = module.source.spans.push(Span { file, line: 1, column: 1, length: 1, origin: None });
    (module, builder(span, parameters, results))
}

fn builder(span: SpanId, parameters: Vec<Type>, results: Vec<Type>) -> Builder {
    let function = Function::new("test".into(), span, parameters, results);
    Builder::new(Function { linkage: Linkage::Internal, ..function })
}

/// The last function takes a buffer. The others take a pointer to at least a slot's bytes.
pub fn module(rng: &mut Rng) -> (Module, FuncId) {
    let (mut module, first) = empty_module(Vec::new(), Vec::new());
    for remaining in (0..rng.usize(1..4)).rev() {
        let generator = Generator {
            builder: builder(first.site.span, vec![Type::Pointer], vec![Type::I32]),
            parameter_bytes: if remaining == 0 { BUFFER_BYTES } else { SLOT_BYTES },
            narrowest_access: rng.usize(..INTEGERS.len()),
            module: &mut module,
            values: Vec::new(),
            slots: Vec::new(),
            labels: Vec::new(),
            rng,
        };
        let function = generator.function();
        module.functions.push(function);
    }
    let last = module.functions.keys().next_back().unwrap();
    (module, last)
}

struct Generator<'a> {
    rng: &'a mut Rng,
    module: &'a mut Module,
    builder: Builder,
    parameter_bytes: u64,
    /// An index into [`INTEGERS`], so that some functions have few overlaps.
    narrowest_access: usize,
    /// The scalars that dominate the block at hand.
    values: Vec<Value>,
    /// Addresses. The first slot counts jumps to labels.
    slots: Vec<Value>,
    labels: Vec<Block>,
}

impl Generator<'_> {
    fn function(mut self) -> Function {
        for _ in 0..5 {
            let function = &mut self.builder.function;
            let slot = function.slots.push(SlotData {
                size: SLOT_BYTES,
                align: 8,
                variable: None,
                inlined_at: None,
            });
            self.builder.emit(Op::Declare(slot), &[], &[]);
            let address =
                self.builder.function.add_value(Type::Pointer, ValueDef::SlotAddress(slot));
            self.slots.push(address);
        }
        for ty in [I8, I16, I32, I64, F32] {
            let pointer = self.within(self.parameter(), self.parameter_bytes, 8);
            self.values.extend(self.builder.load(access(ty, 1), pointer));
        }
        self.labels = (0..self.rng.usize(1..5)).map(|_| self.builder.new_block()).collect();
        for label in self.labels.clone() {
            self.builder.jump(label, &[]);
            self.builder.block = label;
            self.scope(3, I32);
        }
        let result = self.value(I32);
        self.builder.terminate(Terminator::Return([result][..].into()));
        self.builder.function
    }

    fn parameter(&self) -> Value {
        self.builder.function.blocks[Function::ENTRY].params[0]
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn scope(&mut self, depth: usize, result: ScalarType) -> Value {
        let outer_values = self.values.len();
        for _ in 0..self.rng.usize(..2 + 3 * depth) {
            self.statement(depth);
        }
        let result = self.value(result);
        self.values.truncate(outer_values);
        result
    }

    fn statement(&mut self, depth: usize) {
        let span = self.module.source.spans[self.builder.site.span].clone();
        self.builder.site.span = self.module.source.spans.push(span);
        let ty = self.pick(&[I8, I16, I32, I64, F32][self.narrowest_access..]);
        let access = access(ty, self.pick(&[1, 1, 1, 2, 3]));
        match self.rng.usize(..if depth == 0 { 13 } else { 20 }) {
            0..3 => {
                let pointer = self.place(access.bytes() as u64, true);
                self.values.extend(self.builder.load(access, pointer));
            }
            3..9 => {
                let pointer = self.place(access.bytes() as u64, true);
                let elements: Vec<_> = (0..access.count).map(|_| self.expression(ty, 3)).collect();
                self.builder.store(access, pointer, &elements);
            }
            9 => {
                let pointers = [self.place(8, false), self.place(8, false)];
                self.builder.emit(
                    Op::Copy { size: access.bytes().min(8) as u64, align: 1 },
                    &pointers,
                    &[],
                );
            }
            10 => {
                let (size, count) = (self.rng.u64(1..=SLOT_BYTES), self.rng.usize(1..3));
                let op =
                    [Op::Clear { size, align: 8 }, Op::Copy { size, align: 8 }][count - 1].clone();
                let pointers: Vec<_> = (0..count).map(|_| self.slot()).collect();
                self.builder.emit(op, &pointers, &[]);
            }
            11 => {
                let slot =
                    self.builder.function.slots.keys().nth(self.rng.usize(1..self.slots.len()));
                self.builder.emit(Op::Declare(slot.unwrap()), &[], &[]);
            }
            12 => {
                if let Some(callee) = self.rng.choice(self.module.functions.keys()) {
                    let pointer = self.slot();
                    self.values.push(self.builder.emit_one(
                        Op::Call(callee),
                        &[pointer],
                        Type::I32,
                    ));
                }
            }
            13..17 => {
                let ty = self.pick(&[ty, Bool]);
                self.branch(depth, ty);
            }
            17 | 18 => self.counted_loop(depth),
            _ => self.jump_to_label(),
        }
    }

    fn slot(&mut self) -> Value {
        self.slots[self.rng.usize(1..self.slots.len())]
    }

    fn within(&mut self, base: Value, bytes: u64, size: u64) -> Value {
        let step = size.next_power_of_two().min(8);
        let index = self.builder.constant(I64, self.rng.u64(..=(bytes - size) / step));
        self.builder.pointer_add(base, index, step)
    }

    fn place(&mut self, size: u64, may_fault: bool) -> Value {
        let slot = self.slot();
        match self.rng.usize(..100) {
            0 if may_fault => self.within(slot, 4 * SLOT_BYTES, size),
            1..40 => self.within(self.parameter(), self.parameter_bytes, size),
            _ => self.within(slot, SLOT_BYTES, size),
        }
    }

    fn branch(&mut self, depth: usize, ty: ScalarType) {
        let [if_true, if_false, join] = [(); 3].map(|()| self.builder.new_block());
        self.condition(if_true, if_false, 2);
        for side in [if_true, if_false] {
            self.builder.block = side;
            let depth = self.rng.usize(..depth);
            let result = self.scope(depth, ty);
            self.builder.jump(join, &[result]);
        }
        self.builder.block = join;
        self.values.push(self.builder.function.add_block_param(join, ty.into()));
    }

    /// Branches as `&&` and `||` do.
    fn condition(&mut self, if_true: Block, if_false: Block, depth: usize) {
        let outer_values = self.values.len();
        if depth == 0 || self.rng.bool() {
            let condition = self.expression(Bool, 2);
            self.builder.branch(condition, if_true, if_false);
        } else {
            let second = self.builder.new_block();
            let (first_true, first_false) = self.pick(&[(second, if_false), (if_true, second)]);
            self.condition(first_true, first_false, depth - 1);
            self.builder.block = second;
            self.condition(if_true, if_false, depth - 1);
        }
        self.values.truncate(outer_values);
    }

    fn counted_loop(&mut self, depth: usize) {
        let [header, body, exit] = [(); 3].map(|()| self.builder.new_block());
        let [zero, one, end] =
            [0, 1, self.rng.u64(..5)].map(|bits| self.builder.constant(I64, bits));
        self.builder.jump(header, &[zero]);
        self.builder.block = header;
        let counter = self.builder.function.add_block_param(header, Type::I64);
        self.values.push(counter);
        let goes_on = self.builder.int(IntOp::Lt(Sign::Signed), &[counter, end]);
        self.builder.branch(goes_on, body, exit);
        self.builder.block = body;
        let (element, array) = (self.scope(depth - 1, I64), self.slot());
        let pointer = self.builder.pointer_add(array, counter, 8);
        self.builder.store(access(I64, 1), pointer, &[element]);
        let next = self.builder.int(IntOp::Add, &[counter, one]);
        self.builder.jump(header, &[next]);
        self.builder.block = exit;
    }

    fn jump_to_label(&mut self) {
        let [one, limit] = [1, 6].map(|bits| self.builder.constant(I32, bits));
        let jumps = self.builder.load(access(I32, 1), self.slots[0])[0];
        let jumps = self.builder.int(IntOp::Add, &[jumps, one]);
        self.builder.store(access(I32, 1), self.slots[0], &[jumps]);
        let is_allowed = self.builder.int(IntOp::Lt(Sign::Unsigned), &[jumps, limit]);
        let [test, rest] = [(); 2].map(|()| self.builder.new_block());
        self.builder.branch(is_allowed, test, rest);
        self.builder.block = test;
        let label = self.labels[self.rng.usize(..self.labels.len())];
        self.condition(label, rest, 1);
        self.builder.block = rest;
    }

    /// A recent value, or one of the constants that identities look for.
    fn value(&mut self, ty: ScalarType) -> Value {
        let recent = self.values.iter().rev().filter(|&&v| self.builder.scalar_type(v) == ty);
        let chosen = self.rng.choice(recent.take(4).copied().collect::<Vec<_>>());
        chosen.filter(|_| self.rng.usize(..3) > 0).unwrap_or_else(|| {
            let power = 1u64 << self.rng.u32(..ty.bits());
            let float_power = self.rng.u64(..512) << 23;
            let bits = [0, 1, u64::MAX, power, power - 1, power.wrapping_neg(), self.rng.u64(..)];
            let bits = if ty == F32 { float_power } else { self.pick(&bits) };
            self.builder.constant(ty, bits)
        })
    }

    fn expression(&mut self, ty: ScalarType, depth: usize) -> Value {
        if depth == 0 || self.rng.usize(..5) == 0 {
            return self.value(ty);
        }
        let value = if self.rng.usize(..8) == 0 {
            let [condition, a, b] = [Bool, ty, ty].map(|ty| self.expression(ty, depth - 1));
            self.builder.select(condition, a, b)
        } else {
            let op = self.operation(ty);
            let args: Vec<_> =
                op.operand_types().into_iter().map(|ty| self.expression(ty, depth - 1)).collect();
            self.builder.scalar(op, &args)
        };
        self.values.push(value);
        value
    }

    fn operation(&mut self, result: ScalarType) -> ScalarOp {
        use IntOp::*;
        let (sign, other) = (self.pick(&[Sign::Signed, Sign::Unsigned]), self.pick(&INTEGERS));
        match (result, self.rng.usize(..8)) {
            (Bool, 0) => ScalarOp::Float(self.pick(&[FloatOp::Eq, FloatOp::Ne, FloatOp::Lt]), F32),
            (Bool, 1..4) => ScalarOp::Int(self.pick(&[And, Or, Xor, Not, Not, Eq, Ne]), Bool),
            (Bool, _) => ScalarOp::Int(self.pick(&[Eq, Ne, Lt(sign), Le(sign)]), other),
            (F32, 0..3) => ScalarOp::Bitcast { from: I32, to: F32 },
            (F32, _) => {
                ScalarOp::Float(self.pick(&[FloatOp::Neg, FloatOp::Mul, FloatOp::Div]), F32)
            }
            (I32, 0) => ScalarOp::Bitcast { from: F32, to: I32 },
            (to, 0..4) => ScalarOp::IntToInt { from: self.pick(&[other, other, Bool]), sign, to },
            _ => {
                let unsigned = [Not, Neg, Add, Sub, Mul, And, Or, Xor, Shl, RotateLeft];
                let signed = [Div(sign), Rem(sign), Shr(sign), Min(sign), Max(sign)];
                ScalarOp::Int(self.pick(&[&unsigned[..], &signed].concat()), result)
            }
        }
    }
}

pub fn access(element: ScalarType, count: u8) -> Access {
    Access { element: element.into(), count, align: element.bytes() as u32, volatile: false }
}
