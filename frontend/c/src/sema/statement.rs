//! Statements. Blocks are flattened, and every jump becomes a `goto` to a numbered label.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use refcl_builtins::types::Arithmetic;
use rustc_hash::FxHashMap;

use super::constant::integer_value;
use super::tree::{Case, Expr, ExprKind, LabelId, Loop, Statement, Switch};
use super::types::Type;
use super::undeclared::Wanted;
use super::{Checked, Checker, Reported};
use crate::names::Symbol;
use crate::source::Location;
use crate::syntax::ast::{self, Item, Name, StatementKind};

/// The labels of one function, and the statements around the current one that can be left.
#[derive(Default)]
pub(super) struct Jumps {
    /// Where each named label is defined.
    labels: PrimaryMap<LabelId, Option<Definition>>,
    named: FxHashMap<Symbol, LabelId>,
    gotos: Vec<Name>,
    exit: Option<LabelId>,
    latch: Option<LabelId>,
    switch: Option<OpenSwitch>,
    /// Each statement expression that has begun, as the range of `gotos` that lies inside it.
    /// No jump may enter one, since the expression around it would be half evaluated.
    regions: Vec<std::ops::Range<usize>>,
    region: Option<usize>,
}

#[derive(Clone, Copy)]
struct Definition {
    location: Location,
    region: Option<usize>,
}

struct OpenSwitch {
    element: Arithmetic,
    /// By their first values.
    cases: BTreeMap<i128, (Case, Location)>,
    default: Option<(LabelId, Location)>,
    /// Whether its cases may never run: it is dead itself, or its value is constant.
    is_dead: bool,
}

impl Jumps {
    fn new_label(&mut self) -> LabelId {
        self.labels.push(None)
    }

    fn label_named(&mut self, symbol: Symbol) -> LabelId {
        *self.named.entry(symbol).or_insert_with(|| self.labels.push(None))
    }
}

impl Checker<'_> {
    pub(super) fn items(&mut self, items: &[Item], out: &mut Vec<Statement>) {
        for (index, item) in items.iter().enumerate() {
            if let Item::Statement(statement) = item {
                self.warn_of_empty_body(statement, items.get(index + 1));
            }
            match item {
                Item::Function(definition) => self.define_function(definition),
                Item::Declaration(declaration) => self.declaration(declaration, out),
                Item::Statement(statement) => self.statement(statement, out),
                Item::StaticAssert(assertion) => self.static_assert(assertion),
                Item::FpContract(is_on) => self.may_contract = *is_on,
                Item::Error(names) => self.skip(names),
            }
        }
    }

    fn skip(&mut self, names: &[Symbol]) {
        self.skipped_names.extend(names);
        self.function.is_damaged = true;
    }

    fn statement(&mut self, statement: &ast::Statement, out: &mut Vec<Statement>) {
        if self.try_statement(statement, out).is_err() {
            self.function.is_damaged = true;
        }
        use StatementKind::{Break, Continue, Goto, Return};
        self.is_dead |= matches!(*statement.kind, Break | Continue | Goto(_) | Return(_));
    }

    fn body(&mut self, statement: &ast::Statement) -> Vec<Statement> {
        let mut statements = Vec::new();
        self.statement(statement, &mut statements);
        statements
    }

    fn try_statement(
        &mut self,
        statement: &ast::Statement,
        out: &mut Vec<Statement>,
    ) -> Checked<()> {
        let at = statement.location;
        match &*statement.kind {
            StatementKind::Empty => {}
            StatementKind::Expr(expr) => {
                out.push(Statement::Expression(self.value(expr)?));
                self.warn_of_unused_value(expr);
            }
            StatementKind::Block(block) => {
                self.in_block(block.closing_brace, |checker| checker.items(&block.items, out));
            }
            StatementKind::If { condition, then, otherwise } => {
                let condition = self.condition(condition);
                let (then, then_ends_dead) =
                    self.guarded(condition.as_ref().ok(), true, |checker| {
                        (checker.body(then), checker.is_dead)
                    });
                let (otherwise, otherwise_ends_dead) =
                    self.guarded(condition.as_ref().ok(), false, |checker| {
                        let body = otherwise.as_ref().map(|it| checker.body(it));
                        (body.unwrap_or_default(), checker.is_dead)
                    });
                self.is_dead = then_ends_dead && otherwise_ends_dead;
                out.push(Statement::If { condition: condition?, then, otherwise });
            }
            StatementKind::Switch { value, body } => out.push(self.switch(value, body)?),
            StatementKind::While { condition, body } => {
                out.push(self.repeat(Some(condition), true, body, None, at)?)
            }
            StatementKind::DoWhile { body, condition } => {
                out.push(self.repeat(Some(condition), false, body, None, at)?)
            }
            StatementKind::For { start, condition, step, body } => {
                let end = match &*body.kind {
                    StatementKind::Block(block) => block.closing_brace,
                    _ => body.location.after(),
                };
                let repeat = self.in_block(end, |checker| {
                    if let Some(Item::Declaration(declaration)) = start {
                        checker.warn_of_loop_declaration(declaration);
                    }
                    checker.items(start.as_slice(), out);
                    checker.repeat(condition.as_ref(), true, body, step.as_ref(), at)
                });
                out.push(repeat?);
            }
            StatementKind::Labeled { label, body } => {
                out.push(Statement::Label(self.define_label(*label), at));
                self.statement(body, out);
            }
            StatementKind::Case { value, last, body } => {
                out.extend(
                    self.case(value, last.as_ref(), at).map(|label| Statement::Label(label, at)),
                );
                self.statement(body, out);
            }
            StatementKind::Default(body) => {
                out.extend(self.default_case(at).map(|label| Statement::Label(label, at)));
                self.statement(body, out);
            }
            StatementKind::Goto(name) => {
                let jumps = &mut self.function.jumps;
                jumps.gotos.push(*name);
                out.push(Statement::Goto(jumps.label_named(name.symbol), at));
            }
            StatementKind::Continue => match self.function.jumps.latch {
                Some(latch) => out.push(Statement::Goto(latch, at)),
                None => return self.fail(at, "'continue' is not inside a loop"),
            },
            StatementKind::Break => match self.function.jumps.exit {
                Some(exit) => out.push(Statement::Goto(exit, at)),
                None => return self.fail(at, "'break' is not inside a loop or a 'switch'"),
            },
            StatementKind::Return(value) => {
                out.push(Statement::Return(self.returned(value.as_ref(), at)?, at))
            }
            StatementKind::Error(names) => self.skip(names),
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        condition: Option<&ast::Expr>,
        tests_first: bool,
        body: &ast::Statement,
        step: Option<&ast::Expr>,
        location: Location,
    ) -> Checked<Statement> {
        let condition = condition.map(|condition| self.condition(condition)).transpose();
        let guard = match &condition {
            Ok(Some(condition)) if tests_first => Some(condition),
            _ => None,
        };
        step.inspect(|step| self.warn_of_unused_value(step));
        let step = self.guarded(guard, true, |it| step.map(|step| it.value(step)).transpose());
        let jumps = &mut self.function.jumps;
        let (latch, exit) = (jumps.new_label(), jumps.new_label());
        let outer = (jumps.latch.replace(latch), jumps.exit.replace(exit));
        let body = self.guarded(guard, true, |checker| checker.body(body));
        (self.function.jumps.latch, self.function.jumps.exit) = outer;
        let (condition, step) = (condition?, step?);
        Ok(Statement::Loop(Box::new(Loop {
            condition,
            tests_first,
            body,
            step,
            latch,
            exit,
            location,
        })))
    }

    fn switch(&mut self, value: &ast::Expr, body: &ast::Statement) -> Checked<Statement> {
        let value = self.integer(value, "the value of a 'switch'").map(|value| self.promote(value));
        let element = value.as_ref().ok().and_then(|value| value.ty.as_scalar());
        let open = OpenSwitch {
            element: element.unwrap_or(Arithmetic::Long),
            cases: BTreeMap::new(),
            default: None,
            is_dead: self.is_dead || value.as_ref().is_ok_and(|value| value.bits().is_some()),
        };
        let jumps = &mut self.function.jumps;
        let exit = jumps.new_label();
        let (outer_switch, outer_exit) = (jumps.switch.replace(open), jumps.exit.replace(exit));
        let was_dead = self.is_dead;
        let body = self.body(body);
        (self.function.jumps.exit, self.is_dead) = (outer_exit, was_dead);
        let open =
            std::mem::replace(&mut self.function.jumps.switch, outer_switch).ok_or(Reported)?;
        let cases = open.cases.into_values().map(|(case, _)| case).collect();
        let default = open.default.map_or(exit, |(label, _)| label);
        Ok(Statement::Switch(Box::new(Switch { value: value?, cases, default, body, exit })))
    }

    fn case(
        &mut self,
        first: &ast::Expr,
        last: Option<&ast::Expr>,
        at: Location,
    ) -> Checked<LabelId> {
        let first_value = self.integer_constant(first, "the value of a 'case'");
        let last_value =
            last.map_or(first_value, |last| self.integer_constant(last, "the value of a 'case'"));
        let label = self.function.jumps.new_label();
        let Some(switch) = &mut self.function.jumps.switch else {
            return self.fail(at, "'case' is not inside a 'switch'");
        };
        self.is_dead = switch.is_dead;
        let [first_value, last_value] =
            [first_value?, last_value?].map(|it| integer_value(it as u64, switch.element));
        let below = switch.cases.range(..=last_value).next_back().map(|(_, case)| *case);
        if first_value > last_value {
            self.diagnostics.warning(
                "empty-case-range",
                first.location,
                "this range of cases is empty",
            );
        } else if let Some((earlier, location)) = below.filter(|(case, _)| case.last >= first_value)
        {
            let value = earlier.first.max(first_value);
            self.diagnostics
                .error(first.location, format!("this 'switch' already has a case for {value}"));
            self.diagnostics.note(location, "the earlier case is here");
        } else {
            let case = Case { first: first_value, last: last_value, label };
            switch.cases.insert(first_value, (case, first.location));
        }
        Ok(label)
    }

    fn default_case(&mut self, at: Location) -> Checked<LabelId> {
        let label = self.function.jumps.new_label();
        let Some(switch) = &mut self.function.jumps.switch else {
            return self.fail(at, "'default' is not inside a 'switch'");
        };
        self.is_dead = switch.is_dead;
        if let Some((_, earlier)) = switch.default.replace((label, at)) {
            self.diagnostics.error(at, "this 'switch' already has a 'default'");
            self.diagnostics.note(earlier, "the earlier case is here");
        }
        Ok(label)
    }

    fn define_label(&mut self, name: Name) -> LabelId {
        self.is_dead = false;
        let jumps = &mut self.function.jumps;
        let label = jumps.label_named(name.symbol);
        let definition = Definition { location: name.location, region: jumps.region };
        if let Some(earlier) = jumps.labels[label].replace(definition) {
            self.report_clash("redefinition of label", name, earlier.location);
        }
        label
    }

    /// Checks, at the end of a function, that each `goto` has a label that it may jump to.
    pub(super) fn check_gotos(&mut self) {
        let jumps = std::mem::take(&mut self.function.jumps);
        for (position, name) in jumps.gotos.iter().enumerate() {
            match jumps.labels[jumps.named[&name.symbol]] {
                None => drop(self.undeclared::<()>(*name, Wanted::Label)),
                Some(Definition { region: Some(region), .. })
                    if !jumps.regions[region].contains(&position) =>
                {
                    self.diagnostics
                        .error(name.location, "a 'goto' cannot jump into a statement expression");
                }
                Some(_) => {}
            }
        }
    }

    fn returned(&mut self, value: Option<&ast::Expr>, at: Location) -> Checked<Option<Expr>> {
        let value = value.map(|value| self.value(value)).transpose();
        self.infer_result(&value, at)?;
        let value = value?;
        let function = &self.program.functions[self.function.id.ok_or(Reported)?];
        let (name, result) = (&function.name, super::valid(function.signature.result)?);
        match value {
            None if result.is_void() => Ok(None),
            None => self
                .fail(at, format!("'{name}' must return a value of type {}", self.quote(result))),
            Some(value) if result.is_void() && !value.ty.is_void() => self.fail(
                value.location,
                format!("'{name}' returns 'void', so it cannot return a value"),
            ),
            Some(value) => self.convert(value, result).map(Some),
        }
    }

    /// `({ ... })`, whose value is that of its last statement.
    pub(super) fn statement_expression(
        &mut self,
        block: &ast::Block,
        at: Location,
    ) -> Checked<Expr> {
        if self.function.id.is_none() {
            return self.fail(at, "a statement expression must be inside a function");
        }
        let (last, items) = match block.items.split_last() {
            Some((Item::Statement(statement), before)) => match &*statement.kind {
                StatementKind::Expr(last) => (Some(last), before),
                _ => (None, &block.items[..]),
            },
            _ => (None, &block.items[..]),
        };
        let jumps = &mut self.function.jumps;
        let region = jumps.regions.len();
        jumps.regions.push(jumps.gotos.len()..jumps.gotos.len());
        let outer = (jumps.region.replace(region), jumps.switch.take());
        let mut statements = Vec::new();
        let last = self.in_block(block.closing_brace, |checker| {
            checker.items(items, &mut statements);
            last.map(|last| checker.value(last).map(Box::new)).transpose()
        });
        let jumps = &mut self.function.jumps;
        jumps.regions[region].end = jumps.gotos.len();
        (jumps.region, jumps.switch) = outer;
        let last = last?;
        if last.is_none() && self.function.is_damaged {
            // The statement that had the value may be the one that was lost.
            return Err(Reported);
        }
        let ty = last.as_ref().map_or(Type::VOID, |last| last.ty);
        Ok(Expr::new(ExprKind::Statements(statements, last), ty, at))
    }
}
