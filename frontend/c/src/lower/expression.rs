//! Lowers expressions to the values of their components.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::ScalarType;
use refcl_ir::{self as ir, Access, Assertion, Block, Op, Terminator, Value, ValueDef, Values};
use refcl_library::{Promises, QueuedCommand};
use smallvec::{SmallVec, smallvec};

use super::{Lowering, representation, value_types};
use crate::sema::tree::{Assignment, Expr, ExprKind, FunctionId, Operation};

impl Lowering<'_, '_> {
    /// Lowers an expression that has one component.
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        self.values(expr)[0]
    }

    /// Lowers operands in order, and places what follows at their operator.
    fn operands(&mut self, operands: &[Expr], of: &Expr) -> Vec<Values> {
        let values = operands.iter().map(|operand| self.values(operand)).collect();
        self.at(of.location);
        values
    }

    pub(super) fn values(&mut self, expr: &Expr) -> Values {
        let (element, count) = representation(expr.ty);
        match &expr.kind {
            ExprKind::Constant(bits) => {
                let def = ValueDef::Constant(element.storage().truncate(*bits));
                smallvec![self.builder.function.add_value(element, def); count.into()]
            }
            ExprKind::Place(_) => smallvec![self.locate(expr).pointer],
            ExprKind::AddressOf(place) => self.values(place),
            ExprKind::Load(place) => {
                let memory = self.locate_for_access(place);
                self.load(&memory)
            }
            ExprKind::Operation(operation) => self.operation(operation, expr),
            ExprKind::PointerAdd(operands, scale) => {
                let operands = self.operands(&**operands, expr);
                smallvec![self.builder.pointer_add(operands[0][0], operands[1][0], *scale)]
            }
            ExprKind::PointerToInt(operand) => self.unary(Op::PointerToInt, operand, expr),
            ExprKind::IntToPointer(operand) => self.unary(Op::IntToPointer, operand, expr),
            ExprKind::Reinterpret(operand) => {
                let values = self.values(operand);
                self.at(expr.location);
                let Some((to, count)) = expr.ty.as_numbers() else { return values };
                refcl_library::reinterpret(&mut self.builder, &values, to, count)
            }
            ExprKind::Concatenate(parts) => {
                parts.iter().flat_map(|part| self.values(part)).collect()
            }
            ExprKind::Shuffle(vector, components) => {
                let values = self.values(vector);
                let chosen = components.iter().map(|&index| values.get(usize::from(index)));
                chosen
                    .map(|value| value.copied().unwrap_or_else(|| self.undefined(element)))
                    .collect()
            }
            ExprKind::Conditional(operands) => self.conditional(operands, expr),
            ExprKind::Select(operands) => {
                let operands = self.operands(&**operands, expr);
                let select =
                    |i| self.builder.select(operands[0][i], operands[1][i], operands[2][i]);
                (0..count.into()).map(select).collect()
            }
            ExprKind::Comma(operands) => self.operands(operands, expr).pop().unwrap_or_default(),
            ExprKind::Discard(operand) => {
                self.values(operand);
                Values::new()
            }
            ExprKind::Assign(operands, assignment) => self.assign(operands, *assignment),
            ExprKind::Previous => {
                let (memory, _) = self.updates.pop().expect("only an update has a previous value");
                let values = self.load(&memory);
                self.updates.push((memory, values.clone()));
                values
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, expr),
            ExprKind::Block(..) => Values::new(),
            ExprKind::Enqueue(function, operands) => {
                let operands = self.operands(operands, expr);
                let [queue, flags, wait_count, wait_list, event_place] =
                    [0, 1, 3, 4, 5].map(|index| operands[index][0]);
                let command = QueuedCommand { queue, wait_count, wait_list, event_place };
                let (block, arguments) = (
                    self.numbering.id(*function),
                    Vec::from_iter(operands[6..].iter().flatten().copied()),
                );
                smallvec![command.launch(&mut self.builder, block, flags, &operands[2], &arguments)]
            }
            ExprKind::Builtin(overload, arguments) => {
                let arguments = self.operands(arguments, expr);
                self.marks.call(&mut self.builder, overload, &arguments)
            }
            ExprKind::Statements(statements, last) => {
                self.statements(statements);
                match last {
                    // The record may be a variable, which the rest of the expression may change.
                    Some(last) if last.ty.is_record() => {
                        let (_, copy) = self.new_slot(last.ty, None, last.location);
                        self.store_from(copy.clone(), last);
                        smallvec![copy.pointer]
                    }
                    Some(last) => self.values(last),
                    None => Values::new(),
                }
            }
            ExprKind::CopyBytes(operands, size) => {
                let pointers: Values =
                    self.operands(&**operands, expr).into_iter().flatten().collect();
                if *size > 0 {
                    self.builder.emit(Op::Copy { size: *size, align: 1 }, &pointers, &[]);
                }
                smallvec![pointers[0]]
            }
            ExprKind::FillBytes(operands, size) => {
                let operands = self.operands(&**operands, expr);
                self.fill(operands[0][0], operands[1][0], *size);
                operands[0].clone()
            }
            ExprKind::Assume(condition) => {
                let holds = self.value(condition);
                self.at(expr.location);
                self.builder.emit(Op::Assert(Assertion::Assumed), &[holds], &[]);
                Values::new()
            }
            ExprKind::Unreachable => {
                self.at(expr.location);
                let never = self.builder.constant(ScalarType::Bool, 0);
                self.builder.emit(Op::Assert(Assertion::Unreached), &[never], &[]);
                self.builder.terminate(Terminator::Halt);
                self.start_dead_block();
                Values::new()
            }
        }
    }

    fn unary(&mut self, op: Op, operand: &Expr, expr: &Expr) -> Values {
        let operand = self.value(operand);
        self.at(expr.location);
        self.builder.emit(op, &[operand], &[representation(expr.ty).0])
    }

    fn operation(&mut self, operation: &Operation, expr: &Expr) -> Values {
        let Operation { op, operands, last_first, asserts_fit, may_contract } = operation;
        let (early, late) = operands.split_at(operands.len() - usize::from(*last_first));
        let late = self.operands(late, expr);
        let mut operands = self.operands(early, expr);
        operands.extend(late);
        let component = |index| {
            let operands: SmallVec<[Value; 3]> =
                operands.iter().map(|values| values[index]).collect();
            let promises = Promises { fits: *asserts_fit, may_contract: *may_contract };
            self.marks.operation(&mut self.builder, *op, &operands, promises)
        };
        (0..operands[0].len()).map(component).collect()
    }

    /// Ends the block with a branch on a condition. `&&` and `||` become branches of their own.
    pub(super) fn branch(&mut self, condition: &Expr, if_true: Block, if_false: Block) {
        self.at(condition.location);
        match &condition.kind {
            ExprKind::Constant(0) => self.builder.jump(if_false, &[]),
            ExprKind::Constant(_) => self.builder.jump(if_true, &[]),
            ExprKind::Conditional(operands) => {
                let [first, arms @ ..] = &**operands;
                let targets = arms.each_ref().map(|arm| match arm.bits() {
                    Some(0) => if_false,
                    Some(_) => if_true,
                    None => self.builder.new_block(),
                });
                self.branch(first, targets[0], targets[1]);
                for (arm, block) in arms.iter().zip(targets).filter(|(arm, _)| arm.bits().is_none())
                {
                    self.builder.block = block;
                    self.branch(arm, if_true, if_false);
                }
            }
            _ => {
                let value = self.value(condition);
                self.at(condition.location);
                self.builder.branch(value, if_true, if_false);
            }
        }
    }

    fn conditional(&mut self, [condition, arms @ ..]: &[Expr; 3], expr: &Expr) -> Values {
        self.at(expr.location);
        let [if_true, if_false, join] = [(); 3].map(|()| self.builder.new_block());
        // The checks can tell a choice only if one branch makes it.
        if self.marks.are_for_checks() && condition.bits().is_none() {
            let value = self.value(condition);
            self.at(condition.location);
            self.builder.branch(value, if_true, if_false);
        } else {
            self.branch(condition, if_true, if_false);
        }
        // Copying a record keeps its address out of a block parameter, where it would escape.
        let copy = expr.ty.is_record().then(|| self.new_slot(expr.ty, None, expr.location).1);
        for (arm, block) in arms.iter().zip([if_true, if_false]) {
            self.builder.block = block;
            let values = match &copy {
                Some(copy) => {
                    self.store_from(copy.clone(), arm);
                    Values::new()
                }
                None => self.values(arm),
            };
            self.at(arm.location);
            self.builder.jump(join, &values);
        }
        self.builder.block = join;
        if let Some(copy) = copy {
            return smallvec![copy.pointer];
        }
        value_types(expr.ty).map(|ty| self.builder.function.add_block_param(join, ty)).collect()
    }

    fn assign(&mut self, [target, value]: &[Expr; 2], assignment: Assignment) -> Values {
        if assignment == Assignment::Plain {
            let (values, align) = self.source(value);
            let mut memory = self.locate_for_access(target);
            memory.align = memory.align.min(align);
            self.store(&memory, &values);
            return if value.ty.is_record() { smallvec![memory.pointer] } else { values };
        }
        let memory = self.locate_for_access(target);
        self.updates.push((memory, Values::new()));
        let values = self.values(value);
        let (memory, previous) = self.updates.pop().expect("the update was just pushed");
        self.store(&memory, &values);
        if assignment == Assignment::Postfix { previous } else { values }
    }

    fn call(&mut self, function: FunctionId, arguments: &[Expr], expr: &Expr) -> Values {
        let callee = self.numbering.id(function);
        let mut arguments: Values = self.operands(arguments, expr).into_iter().flatten().collect();
        if expr.ty.is_record() {
            let (slot, result) = self.new_slot(expr.ty, None, expr.location);
            self.builder.emit(Op::Declare(slot), &[], &[]);
            arguments.insert(0, result.pointer);
            self.builder.emit(Op::Call(callee), &arguments, &[]);
            return smallvec![result.pointer];
        }
        self.builder.emit(Op::Call(callee), &arguments, &value_types(expr.ty).collect::<Vec<_>>())
    }

    /// Stores a byte `size` times, in a loop unless it is known to be zero.
    fn fill(&mut self, pointer: Value, byte: Value, size: u64) {
        let builder = &mut self.builder;
        if size == 0 {
            return;
        }
        if builder.function.constant_bits(byte) == Some(0) {
            builder.emit(Op::Clear { size, align: 1 }, &[pointer], &[]);
            return;
        }
        let [zero, one, size] = [0, 1, size].map(|bits| builder.constant(ScalarType::I64, bits));
        let [body, latch, exit] = [(); 3].map(|()| builder.new_block());
        let index = builder.function.add_block_param(body, ir::Type::I64);
        builder.jump(body, &[zero]);
        builder.block = body;
        let address = builder.pointer_add(pointer, index, 1);
        let access = Access { element: ScalarType::I8.into(), count: 1, align: 1, volatile: false };
        builder.store(access, address, &[byte]);
        let next = builder.int(IntOp::Add, &[index, one]);
        let done = builder.int(IntOp::Eq, &[next, size]);
        builder.branch(done, exit, latch);
        builder.block = latch;
        builder.jump(body, &[next]);
        builder.block = exit;
    }
}
