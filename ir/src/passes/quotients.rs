//! Excuses a division by zero whose quotient is thrown away.
//!
//! In OpenCL C such a quotient is only an unspecified value, and the usual way to guard a vector
//! division is to compute it and then choose: `d != 0 ? n / d : 0`, `select` or a mask. So the
//! assertion becomes "the divisor is not zero, or nothing needs the quotient".
//!
//! Each block is read backwards, to find the condition under which each value is needed. An arm of
//! a select is needed if it is chosen, and an operand of `&` if the mask is not zero. Variables are
//! followed as values are. Whatever may leave the block, or has an effect, is always needed, so a
//! quotient that matters is never excused.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::Addresses;
use crate::analysis::Cfg;
use crate::{Assertion, Block, Builder, Function, InstData, Op, Slot, Value};

crate::entities! {
    NeedId = "need";
}

/// A condition of more parts than this is not worth computing: the value counts as needed.
const MOST_PARTS: usize = 32;

/// When a value is needed.
#[derive(Clone, Copy, Default, PartialEq)]
enum Need {
    #[default]
    Never,
    Always,
    When(NeedId),
}

#[derive(Clone, Copy)]
enum Condition {
    /// `guard` is zero, or is not, and `then` holds too.
    Guarded {
        guard: Value,
        is_zero: bool,
        then: Need,
    },
    Either(Need, Need),
}

struct ConditionData {
    condition: Condition,
    parts: usize,
    /// The place in the block after which all its guards are known.
    known_at: usize,
}

/// What a whole function does with a slot.
#[derive(Clone, Copy, Default)]
struct SlotUse {
    /// Whether it is anything but loads and stores of equal elements at known places.
    is_opaque: bool,
    element_bytes: Option<usize>,
    loaded_in: Option<Block>,
    is_loaded_in_several_blocks: bool,
}

/// An element of a slot, by its offset.
type Cell = (Slot, u64);

/// Takes a function as a front end has made it: each assertion stands just before its division.
pub fn excuse_unused_quotients(function: Function) -> Function {
    let divides = |inst: &InstData| inst.op == Op::Assert(Assertion::Divisor);
    if !function.insts.values().any(divides) {
        return function;
    }
    let cfg = Cfg::new(&function);
    let facts = Facts::new(&function, &cfg);
    let site = function.blocks[Function::ENTRY].site;
    let mut builder = Builder { function, block: Function::ENTRY, site };
    for &block in cfg.reverse_postorder() {
        if builder.function.insts_of(block).any(divides) {
            let mut needs = Needs::default();
            let excused = needs.find(&builder.function, &facts, block);
            builder.block = block;
            needs.rewrite(&mut builder, excused);
        }
    }
    builder.function
}

struct Facts {
    addresses: Addresses,
    slots: SecondaryMap<Slot, SlotUse>,
    /// The values that a terminator or another block uses.
    leaving: EntitySet<Value>,
}

impl Facts {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let addresses = Addresses::new(function, cfg);
        let (mut slots, mut leaving) = (SecondaryMap::<Slot, SlotUse>::new(), EntitySet::new());
        let mut defined_in = SecondaryMap::new();
        for &block in cfg.reverse_postorder() {
            function.values_defined_in(block).for_each(|value| defined_in[value] = Some(block));
            let foreign =
                function.values_used_in(block).filter(|&it| defined_in[it] != Some(block));
            let passed_on = || function.blocks[block].terminator.operands().copied();
            foreign.chain(passed_on()).for_each(|value| _ = leaving.insert(value));

            let slot_of = |value: Value| addresses.get(value).slot(function);
            passed_on().filter_map(slot_of).for_each(|slot| slots[slot].is_opaque = true);
            for inst in function.insts_of(block) {
                for (index, &arg) in inst.args.iter().enumerate() {
                    let Some(usage) = slot_of(arg).map(|slot| &mut slots[slot]) else { continue };
                    match (&inst.op, index, addresses.get(arg).offset) {
                        (Op::PointerAdd { .. }, ..) => {}
                        (Op::Load(access) | Op::Store(access), 0, Some(offset)) => {
                            let bytes = access.element.bytes();
                            usage.is_opaque |= *usage.element_bytes.get_or_insert(bytes) != bytes
                                || !offset.is_multiple_of(bytes as u64);
                            usage.is_loaded_in_several_blocks |= !inst.results.is_empty()
                                && *usage.loaded_in.get_or_insert(block) != block;
                        }
                        _ => usage.is_opaque = true,
                    }
                }
            }
        }
        Self { addresses, slots, leaving }
    }

    /// The cells that a load or a store touches, if its slot can be followed.
    fn cells(&self, function: &Function, inst: &InstData) -> Option<Vec<Cell>> {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        let address = self.addresses.get(inst.args[0]);
        let slot = address.slot(function).filter(|&slot| !self.slots[slot].is_opaque)?;
        let (first, bytes) = (address.offset?, access.element.bytes() as u64);
        Some((0..access.count.into()).map(|n| (slot, first.wrapping_add(n * bytes))).collect())
    }
}

#[derive(Default)]
struct Needs {
    conditions: PrimaryMap<NeedId, ConditionData>,
}

impl Needs {
    /// Gives the place of each assertion whose quotient is not always needed.
    fn find(&mut self, function: &Function, facts: &Facts, block: Block) -> Vec<(usize, Need)> {
        let insts: Vec<&InstData> = function.insts_of(block).collect();
        let (from_quotients, outlives) = read_forwards(function, facts, block);
        let mut of_value: FxHashMap<Value, Need> = FxHashMap::default();
        let mut of_cell: FxHashMap<Cell, Need> = FxHashMap::default();
        let at_end = |(slot, _): Cell| if outlives(slot) { Need::Always } else { Need::Never };
        let mut excused = Vec::new();
        for (place, inst) in insts.iter().enumerate().rev() {
            let need_of = |value: &Value| match facts.leaving.contains(*value) {
                true => Need::Always,
                false => of_value.get(value).copied().unwrap_or_default(),
            };
            let mut of_args = vec![Need::Always; inst.args.len()];
            let need = inst.results.first().map_or(Need::Always, need_of);
            match (&inst.op, &inst.args[..], facts.cells(function, inst)) {
                (Op::Load(_), _, Some(cells)) => {
                    for (cell, result) in cells.into_iter().zip(&inst.results) {
                        let later = of_cell.entry(cell).or_insert(at_end(cell));
                        *later = self.either(*later, need_of(result));
                    }
                }
                (Op::Store(_), _, Some(cells)) => {
                    for (cell, of_arg) in cells.into_iter().zip(&mut of_args[1..]) {
                        *of_arg = of_cell.insert(cell, Need::Never).unwrap_or(at_end(cell));
                    }
                }
                (Op::Select, &[guard, ..], _) => {
                    let [chosen, other] =
                        [false, true].map(|it| self.guarded(guard, it, need, place));
                    of_args = vec![need, chosen, other];
                }
                // Two quotients must not excuse each other.
                (Op::Scalar(ScalarOp::Int(IntOp::And, _)), &[a, b], _) => {
                    let masked_by = |mask: Value| match function.constant_bits(mask) {
                        None if !from_quotients.contains(&mask) => {
                            self.guarded(mask, false, need, place)
                        }
                        _ => need,
                    };
                    of_args = [b, a].map(masked_by).into();
                }
                (Op::Assert(Assertion::Divisor), ..) => {
                    let quotient = insts.get(place + 1).and_then(|next| next.results.first());
                    excused.extend(quotient.map(|it| (place, need_of(it))));
                }
                (op, ..) if op.is_pure() => of_args.fill(need),
                _ => {}
            }
            for (&arg, need) in inst.args.iter().zip(of_args) {
                let known = of_value.entry(arg).or_default();
                *known = self.either(*known, need);
            }
        }
        // One component of a vector may go unused. A division that is not used at all is a mistake.
        let used = excused.iter().filter(|&&(_, need)| need != Need::Never);
        let used: FxHashSet<_> = used.map(|&(place, _)| insts[place].site).collect();
        excused.retain(|&(place, need)| need != Need::Always && used.contains(&insts[place].site));
        excused
    }

    fn guarded(&mut self, guard: Value, is_zero: bool, then: Need, place: usize) -> Need {
        match then {
            Need::Never => then,
            _ => self.add(Condition::Guarded { guard, is_zero, then }, &[then], place),
        }
    }

    fn either(&mut self, a: Need, b: Need) -> Need {
        match (a, b) {
            (Need::Never, need) | (need, Need::Never) => need,
            (Need::When(_), Need::When(_)) if a != b => {
                self.add(Condition::Either(a, b), &[a, b], 0)
            }
            _ if a == b => a,
            _ => Need::Always,
        }
    }

    fn add(&mut self, condition: Condition, inner: &[Need], mut known_at: usize) -> Need {
        let mut parts = 1;
        for need in inner {
            if let Need::When(id) = *need {
                parts += self.conditions[id].parts;
                known_at = known_at.max(self.conditions[id].known_at);
            }
        }
        match parts > MOST_PARTS {
            true => Need::Always,
            false => Need::When(self.conditions.push(ConditionData { condition, parts, known_at })),
        }
    }

    /// Drops each excused assertion, or moves it to where its condition is known.
    fn rewrite(&self, builder: &mut Builder, excused: Vec<(usize, Need)>) {
        let insts = std::mem::take(&mut builder.function.blocks[builder.block].insts);
        let mut moved = vec![Vec::new(); insts.len()];
        let mut stays = vec![true; insts.len()];
        for (place, need) in excused.into_iter().rev() {
            stays[place] = false;
            if let Need::When(id) = need {
                moved[self.conditions[id].known_at].push((insts[place], need));
            }
        }
        for ((inst, stays), moved) in insts.into_iter().zip(stays).zip(moved) {
            builder.function.blocks[builder.block].insts.extend(stays.then_some(inst));
            for (assertion, need) in moved {
                let InstData { op, args, site, .. } = builder.function.insts[assertion].clone();
                builder.site = site;
                let is_unused = self.is_unused(builder, need);
                let holds = builder.int(IntOp::Or, &[args[0], is_unused]);
                builder.emit(op, &[holds], &[]);
            }
        }
    }

    fn is_unused(&self, builder: &mut Builder, need: Need) -> Value {
        let Need::When(id) = need else {
            return builder.constant(ScalarType::Bool, (need == Need::Never).into());
        };
        match self.conditions[id].condition {
            Condition::Guarded { guard, is_zero, then } => {
                let zero = builder.constant(builder.scalar_type(guard), 0);
                let is_set = builder.int(IntOp::Ne, &[guard, zero]);
                let fails = if is_zero { is_set } else { builder.int(IntOp::Not, &[is_set]) };
                let is_unused_later = self.is_unused(builder, then);
                builder.int(IntOp::Or, &[fails, is_unused_later])
            }
            Condition::Either(a, b) => {
                let both = [a, b].map(|need| self.is_unused(builder, need));
                builder.int(IntOp::And, &both)
            }
        }
    }
}

/// The values that depend on the block's quotients, and a test of whether a slot may be read after
/// the block has ended.
fn read_forwards(
    function: &Function,
    facts: &Facts,
    block: Block,
) -> (FxHashSet<Value>, impl Fn(Slot) -> bool) {
    let (mut values, mut slots, mut declared): (
        FxHashSet<Value>,
        FxHashSet<Slot>,
        FxHashSet<Slot>,
    ) = Default::default();
    for inst in function.insts_of(block) {
        let slot = inst.args.first().and_then(|&it| facts.addresses.get(it).slot(function));
        let depends = inst.args.iter().any(|arg| values.contains(arg))
            || slot.is_some_and(|slot| slots.contains(&slot));
        match inst.op {
            Op::Declare(slot) => _ = declared.insert(slot),
            Op::Store(_) if depends => slots.extend(slot),
            Op::Scalar(ScalarOp::Int(IntOp::Div(_) | IntOp::Rem(_), _)) => {
                values.insert(inst.results[0]);
            }
            _ if depends => values.extend(inst.results.iter().copied()),
            _ => {}
        }
    }
    let outlives = move |slot: Slot| {
        let usage = facts.slots[slot];
        block != Function::ENTRY && !declared.contains(&slot)
            || usage.is_loaded_in_several_blocks
            || usage.loaded_in.is_some_and(|it| it != block)
    };
    (values, outlives)
}
