//! Expressions, and the statements that each work-item runs on its own.

use std::sync::Arc;

use super::Generator;
use super::model::{Item, VARIABLES, run_alone};
use crate::case::Code;
use crate::choice::{Chooser, weighted};

/// A statement this deep has no body.
pub const MAX_DEPTH: usize = 2;

type Operator = fn(u32, u32) -> u32;

/// A `uint` expression, with its meaning.
#[derive(Clone)]
pub struct Expression {
    pub text: String,
    meaning: Arc<dyn Fn(&Item) -> u32 + Send + Sync>,
}

impl Expression {
    fn new(
        text: impl Into<String>,
        meaning: impl Fn(&Item) -> u32 + Send + Sync + 'static,
    ) -> Self {
        Self { text: text.into(), meaning: Arc::new(meaning) }
    }

    pub fn value(&self, item: &Item) -> u32 {
        (self.meaning)(item)
    }

    pub fn below(self, bound: usize) -> Self {
        Self::new(format!("({} % {bound}u)", self.text), move |it| self.value(it) % bound as u32)
    }
}

impl Generator {
    /// One that is the same throughout a work-group.
    pub(super) fn uniform_expression(&mut self) -> Expression {
        let number = self.random.u32(..100);
        weighted!(self;
            1 => Expression::new(format!("{number}u"), move |_| number),
            1 => Expression::new(format!("(group + {number}u)"), move |it| it.group + number),
        )
    }

    pub(super) fn expression(&mut self) -> Expression {
        let variable = self.random.usize(..VARIABLES.len());
        let operators: [(_, Operator); 4] = [
            ("+", u32::wrapping_add),
            ("-", u32::wrapping_sub),
            ("*", u32::wrapping_mul),
            ("^", |left, right| left ^ right),
        ];
        weighted!(self;
            2 => self.uniform_expression(),
            2 => Expression::new("gid", |it| it.gid),
            1 => Expression::new("lid", |it| it.lid),
            3 => Expression::new(VARIABLES[variable], move |it| it.variables[variable]),
            3 => {
                let (left, right) = (self.expression(), self.expression());
                let (symbol, apply) = self.pick(&operators);
                let text = format!("({} {symbol} {})", left.text, right.text);
                Expression::new(text, move |it| apply(left.value(it), right.value(it)))
            },
        )
    }

    /// The body of a statement at `depth`. It is often empty, as an analysis of a loop may give up,
    /// and so be right, once there is more in it.
    pub(super) fn body(&mut self, room: usize, depth: usize) -> Vec<Code> {
        let count = if depth < MAX_DEPTH { self.pick(&[0, 0, 1, 1, 2]) } else { 0 };
        (0..count).map(|_| self.statement(room, depth + 1)).collect()
    }

    /// Its loops go round about `room` times at most.
    pub(super) fn statement(&mut self, room: usize, depth: usize) -> Code {
        weighted!(self;
            4 => self.assignment(),
            2, if depth < MAX_DEPTH => self.conditional(room, depth),
            3, if room > 1 => self.counter_loop(room, depth),
            3, if self.pool.is_some() => self.pointer_use(),
        )
    }

    fn assignment(&mut self) -> Code {
        let (variable, value) = (self.random.usize(..VARIABLES.len()), self.expression());
        Code::line(format!("{} += {};", VARIABLES[variable], value.text)).for_item(
            move |item, _, _| {
                item.variables[variable] = item.variables[variable].wrapping_add(value.value(item));
            },
        )
    }

    fn conditional(&mut self, room: usize, depth: usize) -> Code {
        let condition = self.expression().below(self.random.usize(2..4));
        let body = vec![self.statement(room, depth + 1)];
        Code::block(format!("if {} {{", condition.text), body, "}").for_item(
            move |item, memory, body| {
                if condition.value(item) != 0 {
                    run_alone(body, item, memory);
                }
            },
        )
    }
}
