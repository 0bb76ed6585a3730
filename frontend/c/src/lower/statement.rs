//! Lowers statements to blocks and branches.

use refcl_builtins::types::Sign;
use refcl_ir::{Block, Function, Terminator};

use super::Lowering;
use super::place::Memory;
use crate::sema::tree::{Case, Expr, LabelId, Loop, Statement, Switch};
use crate::source::Location;

impl Lowering<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Expression(expr) => drop(self.values(expr)),
                Statement::Declare(local, initializer) => {
                    self.declare(*local, initializer.as_ref())
                }
                Statement::If { condition, then, otherwise } => {
                    self.if_else(condition, then, otherwise)
                }
                Statement::Loop(repeat) => self.repeat(repeat),
                Statement::Switch(switch) => self.switch(switch),
                Statement::Label(label, location) => {
                    self.at(*location);
                    let block = self.label(*label);
                    self.fall_into(block);
                }
                Statement::Goto(label, location) => {
                    self.at(*location);
                    let block = self.label(*label);
                    self.builder.jump(block, &[]);
                    self.start_dead_block();
                }
                Statement::Return(value, location) => self.leave(value.as_ref(), *location),
            }
        }
    }

    fn label(&mut self, label: LabelId) -> Block {
        *self.labels[label].get_or_insert_with(|| self.builder.new_block())
    }

    fn fall_into(&mut self, block: Block) {
        self.builder.jump(block, &[]);
        self.builder.block = block;
    }

    fn if_else(&mut self, condition: &Expr, then: &[Statement], otherwise: &[Statement]) {
        self.at(condition.location);
        let if_true = self.builder.new_block();
        let if_false = (!otherwise.is_empty()).then(|| self.builder.new_block());
        let join = self.builder.new_block();
        self.branch(condition, if_true, if_false.unwrap_or(join));
        self.builder.block = if_true;
        self.statements(then);
        if let Some(if_false) = if_false {
            self.builder.jump(join, &[]);
            self.builder.block = if_false;
            self.statements(otherwise);
        }
        self.fall_into(join);
    }

    fn repeat(&mut self, repeat: &Loop) {
        let Loop { condition, tests_first, body, step, latch, exit, location } = repeat;
        self.at(*location);
        let header = self.builder.new_block();
        let (latch, exit) = (self.label(*latch), self.label(*exit));
        self.fall_into(header);
        if let (Some(condition), true) = (condition, tests_first) {
            self.continue_if(condition, exit);
        }
        self.statements(body);
        self.fall_into(latch);
        if let Some(step) = step {
            self.values(step);
        }
        if let (Some(condition), false) = (condition, tests_first) {
            self.continue_if(condition, exit);
        }
        self.at(*location);
        self.builder.jump(header, &[]);
        self.builder.block = exit;
    }

    fn continue_if(&mut self, condition: &Expr, otherwise: Block) {
        let next = self.builder.new_block();
        self.branch(condition, next, otherwise);
        self.builder.block = next;
    }

    fn switch(&mut self, switch: &Switch) {
        let value = self.value(&switch.value);
        self.at(switch.value.location);
        let sign = switch.value.ty.as_scalar().map_or(Sign::Signed, |element| element.sign());
        let default = self.label(switch.default);
        let case = |&Case { first, last, label, .. }| refcl_ir::Case {
            first: first as u64,
            last: last as u64,
            target: self.label(label),
        };
        let cases: Vec<_> = switch.cases.iter().map(case).collect();
        self.builder.switch(value, sign, &cases, default);
        self.start_dead_block();
        self.statements(&switch.body);
        let exit = self.label(switch.exit);
        self.fall_into(exit);
    }

    fn leave(&mut self, value: Option<&Expr>, location: Location) {
        match value {
            Some(value) if self.result.is_record() => {
                let pointer = self.builder.function.blocks[Function::ENTRY].params[0];
                let align = self.types.align(value.ty);
                self.store_from(Memory::new(pointer, value.ty, align, location), value);
                self.return_nothing();
            }
            Some(value) => {
                let values = self.values(value);
                self.at(location);
                self.builder.terminate(Terminator::Return(values));
            }
            None => {
                self.at(location);
                self.return_nothing();
            }
        }
        self.start_dead_block();
    }
}
