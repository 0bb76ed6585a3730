//! Loops that end, though no arithmetic leads from one iteration's state to the next.
//!
//! Each is an odometer. A digit goes round a cycle of small numbers, and finds its next value by
//! branches or by a search. When it is back at its start, the next digit takes a step, and when the
//! last is back the loop ends, after as many iterations as the product of the cycles' lengths.

use super::Generator;
use super::model::{Item, run, run_alone};
use super::statement::{Expression, MAX_DEPTH};
use crate::case::Code;
use crate::choice::{Chooser, weighted};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
const MAX_CYCLE: usize = 9;
const MIN_LONE_CYCLE: usize = 6;
const MAX_LONE_CYCLE: usize = 24;
/// A loop with room for more iterations than this uses it up, and has no loops in its body.
const SHORT_LOOP: usize = 100;
/// A larger group would run out of local memory, with a slot for each work-item and digit.
const MAX_GROUP_WITH_OWN_SLOTS: usize = 64;

struct Digit {
    /// The value that follows each value.
    next: Vec<usize>,
    start: Expression,
    /// The lvalue that holds it, and the constant that holds its start.
    place: String,
    start_name: String,
    declaration: String,
    step: String,
}

struct Odometer {
    digits: Vec<Digit>,
    /// Whether each iteration hashes the first digit, or only counts.
    shows_digit: bool,
}

impl Odometer {
    fn iterations(&self) -> usize {
        self.digits.iter().map(|digit| digit.next.len()).product()
    }

    fn each(&self, text: impl Fn(&Digit) -> String, separator: &str) -> String {
        self.digits.iter().map(text).collect::<Vec<_>>().join(separator)
    }

    fn declarations(&self) -> String {
        let declare = |it: &Digit| {
            format!("const uint {} = {};{}", it.start_name, it.start.text, it.declaration)
        };
        self.each(declare, "\n")
    }

    fn reset(&self) -> String {
        self.each(|it| format!("{} = {};", it.place, it.start_name), " ")
    }

    fn is_under_way(&self) -> String {
        self.each(|it| format!("{} != {}", it.place, it.start_name), " || ")
    }

    /// One step, which does `at_end` if it was the last.
    fn advance(&self, at_end: &str) -> String {
        self.digits.iter().rfold(at_end.into(), |carry, Digit { step, place, start_name, .. }| {
            format!("{step}\nif ({place} == {start_name}) {{\n{carry}\n}}")
        })
    }

    fn observation(&self) -> String {
        format!("h = h * 31 + {};", if self.shows_digit { &self.digits[0].place } else { "1" })
    }

    /// What each iteration adds to the hash of a work-item that starts the loop in this state.
    fn observed(&self, item: &Item) -> impl Iterator<Item = u32> {
        let Digit { next, start, .. } = &self.digits[0];
        let values = std::iter::successors(Some(start.value(item) as usize), |&it| Some(next[it]));
        values.take(self.iterations()).map(|it| if self.shows_digit { it as u32 } else { 1 })
    }
}

impl Generator {
    /// A loop of one work-item's, of about `room` iterations at most.
    pub(super) fn counter_loop(&mut self, room: usize, depth: usize) -> Code {
        let odometer = self.odometer(room, false);
        let (name, going) = (self.name("again"), odometer.is_under_way());
        // How it starts, how it is left, whether its last step leaves it, and how it ends.
        let (head, leave, is_left, tail) = weighted!(self;
            3 => ("do {".into(), "break;".into(), false, format!("}} while ({going});")),
            2 => ("for (;;) {".into(), "break;".into(), true, "}".into()),
            2 => (
                format!("for (bool {name} = true; {name};) {{"),
                format!("{name} = false;"),
                true,
                "}".into(),
            ),
            1 => (
                format!("{name}: {{"),
                format!("goto {name}_end;"),
                true,
                format!("}} goto {name};\n{name}_end:;"),
            ),
        );
        // A flag that is never raised makes it look like a wait.
        let poll = match self.one_in(5) {
            true => format!("if (atomic_or({}, 0)) {leave}\n", self.add_scratch("never", 1)),
            false => String::new(),
        };
        let (declarations, reset) = (odometer.declarations(), odometer.reset());
        let opening =
            format!("{{\n{declarations}\n{reset}\n{head}\n    {}", odometer.observation());
        let advance = odometer.advance(if is_left { &leave } else { "" });
        let body = self.body(room / odometer.iterations(), depth);
        Code::block(opening, body, format!("{poll}{advance}\n{tail}\n}}")).for_item(
            move |item, memory, body| {
                for value in odometer.observed(&item.clone()) {
                    item.hash(value);
                    run_alone(body, item, memory);
                }
            },
        )
    }

    /// A loop of the whole group's, whose state one member keeps in local memory.
    pub(super) fn group_counter_loop(&mut self, room: usize) -> Code {
        let (odometer, keeper) = (self.odometer(room, true), self.any_member());
        let by_keeper = |text: String| format!("if (lid == {keeper}) {{\n{text}\n}}\n{BARRIER}");
        let (declarations, reset) = (odometer.declarations(), by_keeper(odometer.reset()));
        let opening = format!("{{\n{declarations}\n{reset}\ndo {{\n    {}", odometer.observation());
        let (advance, going) = (by_keeper(odometer.advance("")), odometer.is_under_way());
        let depth = if odometer.iterations() > SHORT_LOOP { MAX_DEPTH } else { 0 };
        let body = self.body(room / odometer.iterations(), depth);
        Code::block(opening, body, format!("{BARRIER}\n{advance}\n}} while ({going});\n}}"))
            .for_group(move |items, memory, body| {
                for value in odometer.observed(&items[0].clone()) {
                    items.iter_mut().for_each(|item| item.hash(value));
                    run(body, items, memory);
                }
            })
    }

    fn odometer(&mut self, mut room: usize, is_shared: bool) -> Odometer {
        // One long cycle and nothing else: with a second digit, the first would hand a value on.
        if !is_shared && (MIN_LONE_CYCLE..=SHORT_LOOP).contains(&room) && self.one_in(3) {
            let length = self.random.usize(MIN_LONE_CYCLE..=MAX_LONE_CYCLE);
            return Odometer {
                digits: vec![self.digit(length, false)],
                shows_digit: self.random.bool(),
            };
        }
        let (mut digits, is_long) = (Vec::new(), room > SHORT_LOOP);
        while digits.is_empty() || room > 1 && (is_long || self.one_in(3)) {
            let length = self.random.usize(2..=room.min(MAX_CYCLE));
            digits.push(self.digit(length, is_shared));
            room /= length;
        }
        Odometer { digits, shows_digit: self.random.bool() }
    }

    fn digit(&mut self, length: usize, is_shared: bool) -> Digit {
        let (mut cycle, mut next): (Vec<_>, _) = ((0..length).collect(), vec![0; length]);
        self.random.shuffle(&mut cycle);
        (0..length).for_each(|at| next[cycle[at]] = cycle[(at + 1) % length]);
        let (name, size) = (self.name("s"), self.group_size);
        let (declaration, place) = weighted!(self;
            1, if is_shared => (String::new(), self.declare("local uint @;")),
            8, if !is_shared => (format!(" uint {name};"), name.clone()),
            1, if !is_shared => (format!(" volatile uint {name};"), name.clone()),
            2, if !is_shared => (format!(" uint {name}[2];"), format!("{name}[lid & 1]")),
            2, if !is_shared && size <= MAX_GROUP_WITH_OWN_SLOTS => {
                (String::new(), self.declare(&format!("local uint @[{size}];")) + "[lid]")
            },
            1, if !is_shared => (String::new(), self.add_scratch("state", self.items()) + "[gid]"),
        );
        let start = if is_shared { self.uniform_expression() } else { self.expression() };
        let (step, start_name) = (self.step(&next, &place), format!("{name}_start"));
        Digit { next, start: start.below(length), place, start_name, declaration, step }
    }

    /// A statement that replaces the value in `place` by the one that follows it.
    fn step(&mut self, next: &[usize], place: &str) -> String {
        let length = next.len();
        let arms = |arm: &dyn Fn(usize, usize) -> String| -> String {
            next.iter().enumerate().map(|(from, &to)| arm(from, to)).collect()
        };
        let mut previous = vec![0; length];
        (0..length).for_each(|from| previous[next[from]] = from);
        let list = format!("{previous:?}").replace('[', "{").replace(']', "}");
        let searching = |generator: &mut Self, search: String| {
            let table = match generator.random.bool() {
                true => generator.declare(&format!("uint @[] = {list};")),
                false => generator.define(&format!("constant uint @[] = {list};")),
            };
            format!("{{ {} }}", search.replace('@', &table))
        };
        // Never reached. Without it, one path would carry the old value on, for an analysis to see.
        let otherwise = if self.one_in(4) { String::new() } else { format!("{place} = 0;") };
        weighted!(self;
            5 => searching(self, format!(
                "uint j = 0; while (j < {length} && @[j] != {place}) j++; {place} = j;"
            )),
            2 => searching(self, format!(
                "for (uint j = 0; j < {length}; j++) if (@[j] == {place}) {{ {place} = j; break; }}"
            )),
            2 => arms(&|from, to| format!("if ({place} == {from}) {place} = {to}; else ")) + &format!("{{ {otherwise} }}"),
            2 => {
                let cases = arms(&|from, to| format!("case {from}: {place} = {to}; break; "));
                format!("switch ({place}) {{ {cases}default:; {otherwise} }}")
            },
            1 => {
                let returns = arms(&|from, to| format!("if (s == {from}) return {to}; "));
                let helper = self.define(&format!("uint @(uint s) {{ {returns}return 0; }}"));
                format!("{place} = {helper}({place});")
            },
        )
    }
}
