//! Statements that leave the flow of control alone, and the choice among all statements.

use super::Generator;
use super::expression::bits_of;
use super::memory::TALLY_LENGTH;
use super::scope::{Place, Role, Space};
use crate::case::Code;
use crate::choice::{Chooser, weighted};
use crate::types::{Class, Type};

const MAX_DEPTH: usize = 5;
const MAX_LOOP_DEPTH: usize = 3;

impl Generator {
    pub(super) fn statements_to_budget(&mut self) -> Vec<Code> {
        std::iter::from_fn(|| (self.scope.budget > 0).then(|| self.statement())).collect()
    }

    /// The body of a compound statement.
    pub(super) fn statements(&mut self) -> Vec<Code> {
        let most = self.scope.budget.clamp(1, 4);
        self.at(
            |position| position.depth += 1,
            |it| (0..it.random.usize(1..=most)).map(|_| it.statement()).collect(),
        )
    }

    fn statement(&mut self) -> Code {
        self.scope.budget = self.scope.budget.saturating_sub(1);
        let position = self.scope.position.clone();
        let may_nest = self.scope.budget > 0 && position.depth < MAX_DEPTH;
        let may_loop = may_nest && position.loop_depth < MAX_LOOP_DEPTH;
        let may_label = position.may_label && !self.scope.pending_labels.is_empty();
        let boost = if self.favours_control { 2 } else { 1 };
        let line = |text: Option<String>| text.map(Code::line);
        let chosen = weighted!(self;
            12 => line(self.assignment()),
            4 => line(Some(self.observation())),
            2 => line(self.call_statement()),
            2 => line(self.aiming()),
            1 => line(self.struct_copy()),
            2 * boost => line(self.swap()),
            2 => line(self.atomic()),
            6 * boost, if position.depth > 0 => line(self.jump()),
            8, if may_label => line(self.scope.pending_labels.pop().map(|it| format!("{it}:;"))),
            3, if position.is_converged => line(self.uniform_assignment()),
            3, if position.is_converged && self.case.is_extended => line(Some(self.collective())),
            5, if may_nest => Some(self.conditional()),
            1, if may_nest => Some(self.switch()),
            5 * boost, if may_loop => Some(self.counted_loop()),
            1, if may_loop => self.pointer_walk(),
            1, if may_loop => self.sliding_window(),
            1, if may_nest && !position.may_label => Some(self.tangle()),
            7, if position.is_converged && position.frozen.is_none() => self.exchange(),
            1, if position.is_converged && may_nest => Some(self.local_tally()),
        );
        chosen.unwrap_or_else(|| Code::line(self.observation()))
    }

    fn observation(&mut self) -> String {
        let ty = self.any_type();
        let value = self.value(ty, 2);
        self.hash(ty, &value)
    }

    /// Folds `value`, or a few of its components, into the function's hash.
    pub(super) fn hash(&mut self, ty: Type, value: &str) -> String {
        if !ty.is_vector() {
            return format!("h = h * 31 + {};", bits_of(ty, value));
        }
        let first = self.random.usize(..ty.width);
        let steps = (first..first + ty.width.min(4))
            .map(|index| self.hash(ty.component(), &format!("t.s{:x}", index % ty.width)));
        format!("{{ {ty} t = {value}; {} }}", steps.collect::<Vec<_>>().join(" "))
    }

    pub(super) fn hash_all(&mut self, place: &Place) -> Code {
        let step = self.hash(place.ty, &place.text.replace('#', "i"));
        Code::line(match place.text.contains('#') {
            true => format!("for (int i = 0; i < {}; i++) {step}", place.length),
            false => step,
        })
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.writable_place(|_| true)?;
        let (mut target, mut ty) = (self.lvalue(&place, 2), place.ty);
        if ty.is_vector() && self.one_in(3) {
            let mut components: Vec<_> = (0..ty.width).map(|index| format!("{index:x}")).collect();
            self.random.shuffle(&mut components);
            ty = ty.with_width(self.random.usize(1..=ty.width.min(4)));
            target += &format!(".s{}", components[..ty.width].concat());
        }
        let depth = self.pick(&[0, 1, 1, 2, 2, 3]);
        // A uniform value must stop being one when only some work-items store it.
        let value = match self.one_in(4) {
            true => self.uniformly(|it| it.value(ty, depth)),
            false => self.value(ty, depth),
        };
        let wraps = ty.class == Class::Unsigned || ty.is_float();
        Some(weighted!(self;
            5 => format!("{target} = {value};"),
            4, if wraps => format!("{target} {}= {value};", self.pick(&["+", "-"])),
            1, if wraps && ty.bits >= 32 => format!("{target} *= {value};"),
            1, if wraps && !ty.is_float() => format!("{target}{};", self.pick(&["++", "--"])),
            2, if !ty.is_float() => format!("{target} {}= {value};", self.pick(&["^", "|", ">>"])),
        ))
    }

    /// In a loop, this makes the arguments of a jump depend on each other.
    fn swap(&mut self) -> Option<String> {
        let is_variable = |it: &Place| it.space == Space::Private && !it.text.contains('#');
        let Place { text: first, ty, .. } = self.writable_place(is_variable)?;
        let second =
            self.writable_place(|it| is_variable(it) && it.ty == ty && it.text != first)?;
        Some(format!("{{ {ty} t = {first}; {first} = {0}; {0} = t; }}", second.text))
    }

    fn uniform_assignment(&mut self) -> Option<String> {
        let place = self.find_place(|it| it.role == Role::Uniform && !it.text.starts_with('i'))?;
        Some(format!("{} = {};", place.text, self.uniformly(|it| it.value(place.ty, 2))))
    }

    fn aiming(&mut self) -> Option<String> {
        let pointer = self.random.choice(&self.scope.pointers)?.clone();
        let address = self.address(pointer.ty, pointer.space)?;
        Some(weighted!(self;
            4 => format!("{} = {address};", pointer.name),
            1 => format!("h += {} == {address};", pointer.name),
        ))
    }

    fn struct_copy(&mut self) -> Option<String> {
        let mut twins = self.random.choice(&self.scope.twins)?.clone();
        self.random.shuffle(&mut twins);
        let ([to, from], condition) = (twins, self.condition(1));
        Some(weighted!(self;
            1 => format!("{to} = {from};"),
            1 => format!("{to} = {condition} ? {from} : {to};"),
        ))
    }

    fn atomic(&mut self) -> Option<String> {
        let operand = self.value(Type::UINT, 1);
        if let Some(call) = self.random.choice(&self.scope.tallies).cloned() {
            return Some(call.replace('#', &self.index(TALLY_LENGTH, 1)).replace('@', &operand));
        }
        // Nobody else uses this slot, so the old value is certain.
        let place = self.writable_place(|it| it.ty == Type::UINT && it.space != Space::Private)?;
        let (slot, operation) = (self.lvalue(&place, 1), self.pick(&["add", "xchg", "max"]));
        Some(self.hash(Type::UINT, &format!("atomic_{operation}(&{slot}, {operand})")))
    }

    fn collective(&mut self) -> String {
        let (ty, group) = (self.pick(&[Type::UINT, Type::ULONG]), self.pick(&["work", "sub"]));
        let (value, operation) = (self.value(ty, 1), self.pick(&["add", "min", "max"]));
        let call = weighted!(self;
            4 => {
                let kind = self.pick(&["reduce", "scan_inclusive", "scan_exclusive"]);
                format!("{group}_group_{kind}_{operation}({value})")
            },
            1 => format!("sub_group_broadcast({value}, 0)"),
            1 => format!("!{group}_group_{}({})", self.pick(&["any", "all"]), self.condition(1)),
        );
        match self.writable_place(|it| it.ty == ty && !it.text.contains('#')) {
            Some(place) => format!("{} = {call};", place.text),
            None => self.hash(ty, &call),
        }
    }
}
