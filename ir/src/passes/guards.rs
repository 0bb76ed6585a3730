//! Excuses a division by zero whose guard lies in another block or another function.
//!
//! [`super::quotients`] sees one block of one function, with its variables in memory. This runs on
//! the whole kernel once they are values. If a quotient flows into a guard, each value that is made
//! from it gets a flag that says whether a quotient by zero went into it. A select passes on the
//! flag of the arm that it chooses, and a mask of zeros clears it. The assertion then moves from the
//! division to each effect that such a value has, so a quotient that matters is never excused.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::{IntOp, ScalarOp};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::{Assertion, Block, Function, Inst, Op, Site, Terminator, Type, Value, ValueDef};

/// A quotient that goes into more values than this keeps its assertion, which keeps the time linear.
const MOST_VALUES: usize = 256;
/// How far a guard's condition may be from what it tests.
const MOST_STEPS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum User {
    /// With its place in an order in which operands come first.
    Inst(usize, Inst),
    Terminator(Block),
}

/// The divisions of one expression, a component each, and their assertions.
#[derive(Default)]
struct Division {
    quotients: Vec<Inst>,
    assertions: Vec<Inst>,
}

struct Pass<'a> {
    editor: &'a mut Editor,
    cfg: Cfg,
    users: SecondaryMap<Value, Vec<User>>,
    /// The new instructions, by the old one that they follow, or by the block that they end.
    after: SecondaryMap<Inst, Vec<Inst>>,
    at_end: SecondaryMap<Block, Vec<Inst>>,
    dropped: FxHashSet<Inst>,
}

pub fn run(editor: &mut Editor) {
    if !editor.insts.values().any(|inst| inst.op == Op::Assert(Assertion::Divisor)) {
        return;
    }
    let (cfg, mut users) = (Cfg::new(editor), SecondaryMap::<Value, Vec<User>>::new());
    let (mut divisions, mut places) = (BTreeMap::<_, Division>::new(), 0..);
    for &block in cfg.reverse_postorder() {
        for (&id, place) in editor.blocks[block].insts.iter().zip(&mut places) {
            let inst = &editor.insts[id];
            inst.args.iter().for_each(|&arg| users[arg].push(User::Inst(place, id)));
            match inst.op {
                Op::Assert(Assertion::Divisor) => {
                    divisions.entry((block, inst.site)).or_default().assertions.push(id)
                }
                Op::Scalar(ScalarOp::Int(IntOp::Div(_) | IntOp::Rem(_), _)) => {
                    divisions.entry((block, inst.site)).or_default().quotients.push(id);
                }
                _ => {}
            }
        }
        editor.blocks[block]
            .terminator
            .operands()
            .for_each(|&it| users[it].push(User::Terminator(block)));
    }
    let (after, at_end, dropped) = Default::default();
    let mut pass = Pass { editor, cfg, users, after, at_end, dropped };
    for ((_, site), division) in divisions.into_iter().filter(|(_, it)| !it.assertions.is_empty()) {
        if let Some((params, users)) =
            pass.follow(&division).filter(|(_, it)| pass.is_guarded(&division, it))
        {
            pass.move_assertions(&division, site, &params, &users);
        }
    }
    for &block in pass.cfg.reverse_postorder() {
        let with_new = |id| std::iter::once(id).chain(pass.after[id].iter().copied());
        let insts = pass.editor.take_insts(block).into_iter().flat_map(with_new);
        let insts =
            insts.filter(|id| !pass.dropped.contains(id)).chain(pass.at_end[block].iter().copied());
        pass.editor.blocks[block].insts.extend(insts);
    }
}

/// Whether some value within a few steps of `value`, towards its operands, passes a test.
fn comes_from(
    function: &Function,
    value: Value,
    steps: usize,
    test: &impl Fn(Value) -> bool,
) -> bool {
    let operands = function.definition(value).filter(|it| it.op.is_pure() && steps > 0);
    test(value)
        || operands
            .is_some_and(|it| it.args.iter().any(|&arg| comes_from(function, arg, steps - 1, test)))
}

/// Whether a value is all ones or all zeros, by a comparison.
fn is_mask(function: &Function, value: Value) -> bool {
    function.type_of(value) == Type::BOOL
        || function.definition(value).is_some_and(|inst| match inst.op {
            Op::Scalar(ScalarOp::IntToInt { .. } | ScalarOp::Int(IntOp::Not | IntOp::Neg, _)) => {
                comes_from(function, inst.args[0], 2, &|it| function.type_of(it) == Type::BOOL)
            }
            Op::Select => inst.args[1..].iter().all(|&it| function.constant_bits(it).is_some()),
            _ => false,
        })
}

impl Pass<'_> {
    /// The block parameters that the quotients flow into, and all users of them, in order.
    fn follow(&self, division: &Division) -> Option<(Vec<Value>, Vec<User>)> {
        let mut pending =
            Vec::from_iter(division.quotients.iter().map(|&it| self.editor.insts[it].results[0]));
        let (mut seen, mut params, mut users) = (FxHashSet::default(), Vec::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            (users.len() + self.users[value].len() <= MOST_VALUES).then_some(())?;
            params.extend(
                matches!(self.editor.values[value].def, ValueDef::Param(_)).then_some(value),
            );
            for &user in &self.users[value] {
                users.push(user);
                match user {
                    User::Inst(_, id) if self.editor.insts[id].op.is_pure() => {
                        pending.extend(&self.editor.insts[id].results)
                    }
                    User::Inst(..) => {}
                    User::Terminator(block) => {
                        for edge in self.editor.blocks[block].terminator.edges() {
                            let pairs =
                                edge.args.iter().zip(&self.editor.blocks[edge.target].params);
                            pending
                                .extend(pairs.filter(|pair| *pair.0 == value).map(|pair| pair.1));
                        }
                    }
                }
            }
        }
        users.sort_unstable();
        users.dedup();
        Some((params, users))
    }

    /// A scalar is often an index that is clamped later, so its guard must test the divisor.
    fn is_guarded(&self, division: &Division, users: &[User]) -> bool {
        let tests_divisor = |guard| {
            let is_divisor =
                |value| division.quotients.iter().any(|&it| self.editor.insts[it].args[1] == value);
            division.assertions.len() > 1 || comes_from(self.editor, guard, MOST_STEPS, &is_divisor)
        };
        users.iter().any(|user| {
            let &User::Inst(_, id) = user else { return false };
            let inst = &self.editor.insts[id];
            match inst.op {
                Op::Select => tests_divisor(inst.args[0]),
                Op::Scalar(ScalarOp::Int(IntOp::And, _)) => {
                    inst.args.iter().any(|&it| is_mask(self.editor, it) && tests_divisor(it))
                }
                _ => false,
            }
        })
    }

    fn move_assertions(
        &mut self,
        division: &Division,
        site: Site,
        params: &[Value],
        users: &[User],
    ) {
        let mut flags =
            Flags { site, of: FxHashMap::default(), new: Vec::new(), editor: self.editor };
        for &param in params {
            let ValueDef::Param(block) = flags.editor.values[param].def else { continue };
            flags.of.insert(param, flags.editor.add_block_param(block, Type::BOOL));
        }
        // One quotient may be an operand of the next, and then gets its flag again below.
        let insts = users
            .iter()
            .filter_map(|user| if let &User::Inst(_, id) = user { Some(id) } else { None });
        for id in division.quotients.iter().copied().chain(insts) {
            flags.follow_inst(id, division.quotients.contains(&id));
            self.after[id].append(&mut flags.new);
        }
        for user in users {
            if let &User::Terminator(block) = user
                && let Terminator::Branch { condition, .. } = flags.editor.blocks[block].terminator
            {
                flags.assert_clear(&[condition]);
                self.at_end[block].append(&mut flags.new);
            }
        }
        for &param in params {
            let ValueDef::Param(block) = flags.editor.values[param].def else { continue };
            let index = flags.editor.blocks[block].params.iter().position(|&it| it == param);
            for from in FxHashSet::from_iter(self.cfg.predecessors(block).iter().copied()) {
                let mut terminator = flags.editor.blocks[from].terminator.clone();
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
                    edge.args.extend(index.map(|index| flags.get(edge.args[index])));
                }
                flags.editor.blocks[from].terminator = terminator;
            }
        }
        self.dropped.extend(&division.assertions);
    }
}

/// Makes the flags of one division.
struct Flags<'a> {
    editor: &'a mut Editor,
    site: Site,
    of: FxHashMap<Value, Value>,
    /// The instructions that are in no block yet.
    new: Vec<Inst>,
}

impl Flags<'_> {
    fn get(&mut self, value: Value) -> Value {
        self.of.get(&value).copied().unwrap_or_else(|| self.editor.constant(Type::BOOL, 0))
    }

    fn emit(&mut self, op: Op, args: &[Value]) -> Value {
        let inst = self.editor.add_inst(op, args, &[Type::BOOL], self.site);
        self.new.push(inst);
        self.editor.insts[inst].results[0]
    }

    fn int(&mut self, op: IntOp, args: &[Value]) -> Value {
        self.emit(Op::Scalar(ScalarOp::Int(op, self.editor.type_of(args[0]).storage())), args)
    }

    fn compare_with_zero(&mut self, op: IntOp, value: Value) -> Value {
        let zero = self.editor.constant(self.editor.type_of(value), 0);
        self.int(op, &[value, zero])
    }

    /// Whether one of the values has its flag set, or `also` is true.
    fn any(&mut self, values: &[Value], also: Option<Value>) -> Option<Value> {
        let flags =
            Vec::from_iter(values.iter().filter_map(|it| self.of.get(it).copied()).chain(also));
        flags.into_iter().reduce(|one, other| self.int(IntOp::Or, &[one, other]))
    }

    fn assert_clear(&mut self, values: &[Value]) {
        if let Some(any) = self.any(values, None) {
            let holds = self.int(IntOp::Not, &[any]);
            self.new.push(self.editor.add_inst(
                Op::Assert(Assertion::Divisor),
                &[holds],
                &[],
                self.site,
            ));
        }
    }

    fn follow_inst(&mut self, id: Inst, is_own_division: bool) {
        let inst = self.editor.insts[id].clone();
        let flag = match (&inst.op, &inst.args[..]) {
            (op, args) if !op.is_pure() => return self.assert_clear(args),
            (_, args) if is_own_division => {
                let is_by_zero = self.compare_with_zero(IntOp::Eq, args[1]);
                self.any(args, Some(is_by_zero))
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let arms = [condition, self.get(if_true), self.get(if_false)];
                let chosen = self.emit(Op::Select, &arms);
                self.any(&[condition], Some(chosen))
            }
            (Op::Scalar(ScalarOp::Int(IntOp::And, _)), &([value, mask] | [mask, value]))
                if is_mask(self.editor, mask) =>
            {
                let both = [self.get(value), self.compare_with_zero(IntOp::Ne, mask)];
                let passed = self.int(IntOp::And, &both);
                self.any(&[mask], Some(passed))
            }
            (_, args) => self.any(args, None),
        };
        self.of.extend(flag.map(|flag| (inst.results[0], flag)));
    }
}
