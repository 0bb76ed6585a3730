//! Branches, loops, jumps and barriers.

use super::Generator;
use super::index::MAX_COUNTER;
use super::memory::{COMMUTATIVE_ATOMICS, TALLY_LENGTH};
use super::scope::{Place, Position, Role, Space};
use crate::case::Code;
use crate::choice::{Chooser, weighted};
use crate::types::Type;

const MAX_BACKWARD_JUMPS: usize = 4;

impl Generator {
    /// Decides whether the work-group stays together through the statement that `generate` makes.
    /// If so, its condition must be uniform.
    fn fork(&mut self, generate: impl FnOnce(&mut Self, bool) -> Code) -> Code {
        let together = self.scope.position.is_converged && self.random.bool();
        let part = |position: &mut Position| {
            if position.is_converged && !together {
                position.confine();
                position.is_converged = false;
            }
        };
        self.at(part, |it| generate(it, together))
    }

    fn uniform_if<T>(&mut self, must: bool, generate: impl FnOnce(&mut Self) -> T) -> T {
        if must || self.one_in(5) { self.uniformly(generate) } else { generate(self) }
    }

    pub(super) fn conditional(&mut self) -> Code {
        self.fork(|it, together| {
            let condition = it.uniform_if(together, |it| it.condition(1));
            let mut body = it.statements();
            if it.one_in(3) {
                body.push(Code::line("} else {".into()));
                body.extend(it.statements());
            }
            Code::block(format!("if ({condition}) {{"), body, "}")
        })
    }

    pub(super) fn switch(&mut self) -> Code {
        self.fork(|it, together| {
            let selector = it.uniform_if(together, |it| it.index(6, 2));
            let mut labels: Vec<_> = (0..6).map(|value| format!("case {value}:;")).collect();
            labels.push("default:;".into());
            it.random.shuffle(&mut labels);
            labels.truncate(it.random.usize(1..5));
            let cases = labels.into_iter().map(|label| {
                let body = it.at(|position| position.may_break = true, Self::statements);
                Code::block(label, body, if it.one_in(3) { "" } else { "    break;" })
            });
            Code::block(format!("switch ({selector}) {{"), cases.collect(), "}")
        })
    }

    fn loop_body(&mut self, counter: Option<String>) -> Vec<Code> {
        let enter = |position: &mut Position| {
            position.loop_depth += 1;
            (position.may_break, position.may_continue) = (true, true);
            position.may_label &= counter.is_none();
            position.counters.extend(counter);
        };
        self.at(enter, Self::statements)
    }

    /// The counter outlives the loop, so that later code can see where each work-item left it.
    pub(super) fn counted_loop(&mut self) -> Code {
        self.fork(|it, together| {
            let (i, ty) = (it.name("i"), it.pick(&[Type::INT, Type::INT, Type::UINT, Type::ULONG]));
            let most = if it.scope.position.loop_depth == 0 { MAX_COUNTER } else { 4 };
            let least = it.random.usize(..3);
            let bound = it.uniform_if(together, |it| it.index(most - least, 2));
            let bound = format!("({bound} + {least})");
            let start = if it.one_in(4) {
                it.uniform_if(together, |it| it.index(3, 1))
            } else {
                "0".into()
            };
            let step = it.pick(&[1, 1, 1, 2, 3]);
            let (opening, closing) = weighted!(it;
                5 => (format!("for ({i} = {start}; {i} < {bound}; {i} += {step}) {{"), "}".into()),
                1 => (format!("for ({i} = {bound}; (int){i} > 0; {i}--) {{"), "}".into()),
                1 => (format!("{i} = {start}; while ({i}++ < {bound}) {{"), "}".into()),
                2 => (format!("{i} = {start}; do {{"), format!("}} while (++{i} < {bound});")),
                1 => (format!("for ({i} = 0;; {i}++) {{ if ({i} >= {bound}) break;"), "}".into()),
            );
            it.declare(format!("{ty} {i} = 0;"));
            let role = if together { Role::Uniform } else { Role::Fixed };
            it.scope.places.push(Place::private(i.clone(), ty, role));
            let is_entered = it.scope.position.may_label && it.random.bool();
            Code::block(opening, it.loop_body((!is_entered).then_some(i)), closing)
        })
    }

    pub(super) fn pointer_walk(&mut self) -> Option<Code> {
        let array = self.find_place(|it| {
            it.space.is_read_only() && it.role == Role::Object && it.length > 16
        })?;
        Some(self.fork(|it, together| {
            let (walker, end, step) = (it.name("w"), it.name("e"), it.random.usize(1..4));
            let start = it.lvalue(&Place { length: array.length - 16, ..array.clone() }, 1);
            let (count, ty) = (it.uniform_if(together, |it| it.index(8, 1)), array.ty);
            let opening = format!(
                "for ({} {ty} *{walker} = &{start}, *{end} = {walker} + {count}; \
                 {walker} < {end}; {walker} += {step}) {{",
                array.space.qualifier()
            );
            let text = format!("(*{walker})");
            it.scope.places.push(Place { text: text.clone(), role: Role::Fixed, ..array });
            let mut body = vec![Code::line(it.hash(ty, &text))];
            body.extend(it.loop_body(Some(format!("({end} - {walker})"))));
            it.scope.places.retain(|place| place.text != text);
            Code::block(opening, body, "}")
        }))
    }

    /// A loop with no branch in it, in which each work-item slides a few neighbouring elements along a row.
    pub(super) fn sliding_window(&mut self) -> Option<Code> {
        const REACH: usize = MAX_COUNTER + 4;
        let array = self.find_place(|it| it.space.is_read_only() && it.length > 3 * REACH)?;
        let (i, stride, step) =
            (self.name("i"), self.pick(&[2, 3, 4, 8, 13]), self.pick(&[1, 1, 2, 3]));
        let row = format!("(int)(gid % {}) * {stride}", (array.length - REACH) / stride);
        let bound = self.uniformly(|it| it.index(MAX_COUNTER, 2));
        let mut taps = Vec::from_iter(0..self.random.usize(2..=4));
        if self.one_in(3) {
            self.random.shuffle(&mut taps);
        }
        let element = |tap| array.text.replace('#', &format!("({row} + {i} + {tap})"));
        let body = taps.into_iter().map(|tap| Code::line(self.hash(array.ty, &element(tap))));
        let opening = format!("for (int {i} = 0; {i} < {bound}; {i} += {step}) {{");
        Some(Code::block(opening, body.collect(), "}"))
    }

    pub(super) fn jump(&mut self) -> Option<String> {
        let position = self.scope.position.clone();
        let condition = self.uniform_if(position.is_converged, |it| it.condition(1));
        let jump = weighted!(self;
            1 => None,
            6, if position.may_break => Some("break;".into()),
            4, if position.may_continue => Some("continue;".into()),
            1, if position.may_return => Some(self.return_statement()),
            12, if !position.labels.is_empty() => {
                let label = self.pick(&position.labels);
                Some(match self.scope.pending_labels.contains(&label) {
                    true => format!("goto {label};"),
                    false => format!("if (fuel++ < {MAX_BACKWARD_JUMPS}) goto {label};"),
                })
            },
        );
        Some(format!("if ({condition}) {}", jump?))
    }

    /// Statements with labels anywhere among them, so that some loops have several entries.
    pub(super) fn tangle(&mut self) -> Code {
        let labels: Vec<_> = (0..self.random.u8(1..4)).map(|_| self.name("label")).collect();
        let outer = std::mem::replace(&mut self.scope.pending_labels, labels.clone());
        self.scope.budget += 4;
        let enter = |position: &mut Position| {
            if std::mem::take(&mut position.is_converged) {
                position.confine();
            }
            position.labels.extend(labels);
            position.may_label = true;
        };
        let mut body = self.at(enter, |it| [it.statements(), it.statements()].concat());
        let unplaced = std::mem::replace(&mut self.scope.pending_labels, outer);
        body.extend(unplaced.into_iter().map(|label| Code::line(format!("{label}:;"))));
        Code::block("{".into(), body, "}")
    }

    /// Between two barriers, work-items read each other's slots.
    pub(super) fn exchange(&mut self) -> Option<Code> {
        let area = self.random.choice(&self.scope.shared)?.clone();
        let size = "(get_local_size(0) * get_local_size(1) * get_local_size(2))";
        let owner = format!("({} % {size})", self.index(self.group_size(), 0));
        let other = Place { text: area.text.replace('@', &owner), role: Role::Fixed, ..area };
        let fence = if other.space == Space::Local { "LOCAL" } else { "GLOBAL" };
        let barrier = format!("barrier(CLK_{fence}_MEM_FENCE);");
        let read = self.lvalue(&other, 1);
        let mut body = vec![Code::line(self.hash(other.ty, &read))];
        self.scope.places.push(other.clone());
        let freeze = |position: &mut Position| {
            position.confine();
            position.frozen = Some(other.space);
        };
        body.extend(self.at(freeze, Self::statements));
        self.scope.places.retain(|it| it.role != Role::Fixed || it.text != other.text);
        Some(Code::block(barrier.clone(), body, barrier))
    }

    /// Local counters, which are cleared, changed by one commutative operation, and then read.
    pub(super) fn local_tally(&mut self) -> Code {
        let (name, operation) = (self.name("tally"), self.pick(&COMMUTATIVE_ATOMICS));
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
        self.declare(format!("local uint {name}[{TALLY_LENGTH}];"));
        let clear = format!("for (int i = 0; i < {TALLY_LENGTH}; i++) {name}[i] = 77777;");
        let call = format!("atomic_{operation}({name} + #, @);");
        let first = call.replace('#', &self.index(TALLY_LENGTH, 1)).replace('@', "gid");
        self.scope.tallies.push(call);
        let mut body = vec![Code::line(first)];
        body.extend(self.at(Position::confine, Self::statements));
        self.scope.tallies.pop();
        let slot = format!("{name}[{}]", self.index(TALLY_LENGTH, 1));
        let read = self.hash(Type::UINT, &slot);
        let opening = format!("if (lid == 0) {clear}\n{barrier}");
        Code::block(opening, body, format!("{barrier}\n{read}\n{barrier}"))
    }
}
