//! The text form of bytecode, for people and for tests. Nothing reads it back.
//!
//! `s3` is a uniform value, and `r2` a register with a value for each lane. `r2*` is a uniform value
//! that has been repeated over a register. Constants stand for themselves, and `@7` is an instruction.
//! `_` is the running value of a stretch, whose lines are joined by `|`.

use std::fmt::{self, Display, Formatter};

use refcl_ir::Op;
use refcl_ir::text::{constant, list, word};
use refcl_simd::{LaneOp, Link, Register};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::{
    AccessKind, Code, Instruction, Label, Location, MemoryInstruction, Place, ScalarId,
};

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut text =
            Text { code: self, registers: FxHashMap::default(), written: FxHashSet::default() };
        writeln!(f, "once for each thread:")?;
        for (index, instruction) in (0..).zip(&self.instructions) {
            if Label(index) == self.body {
                let order = if self.is_independent { ", in any order" } else { "" };
                writeln!(f, "for each batch{order}:")?;
            }
            writeln!(f, "{index:4}  {}", text.instruction(Label(index), instruction).trim_end())?;
        }
        Ok(())
    }
}

struct Text<'a> {
    code: &'a Code,
    /// Numbered in the order of the text.
    registers: FxHashMap<Register, usize>,
    /// Every other scalar so far is a constant.
    written: FxHashSet<ScalarId>,
}

impl Text<'_> {
    fn instruction(&mut self, label: Label, instruction: &Instruction) -> String {
        match instruction {
            Instruction::Scalar { .. } | Instruction::Threaded(_) | Instruction::Compute(_) => {
                let (op, result, args) = &self.code.operations[&label];
                self.assignment(&[*result], &operation(*op), args)
            }
            Instruction::Stretch(_) => {
                Vec::from_iter(self.code.links[&label].iter().map(|&it| self.link(it)))
                    .join("\n    | ")
            }
            Instruction::EachLane(each) => {
                let how = if each.only_doubtful { "doubtful_lanes" } else { "each_lane" };
                let name = format!("{how} {}", operation(self.code.operations[&label].0));
                self.assignment(&[each.result], &name, &each.args)
            }
            &Instruction::Splat { result, ty, source } => {
                let source = self.value(Location { ty, place: Place::Scalar(source) });
                format!("{} = splat {source}", self.register(result))
            }
            Instruction::Lookup(it) => self.assignment(&[it.2], &word(&it.0), &[it.1]),
            Instruction::Input(it) => self.assignment(&[it.1], &word(&it.0), &[]),
            Instruction::CacheIndex(it) => {
                format!("cache{} = offsets {}", it.0, self.register(it.2))
            }
            Instruction::Access(access) => self.access(access),
            Instruction::Neighbours(all) => format!("joined {}, or else:", self.access(all)),
            Instruction::Products(sum) => {
                format!(
                    "sum of {} products, then @{}, or else:",
                    sum.products.term_count(),
                    sum.end.0
                )
            }
            Instruction::EnterCompacting(_) => "enter_compacting".into(),
            Instruction::Effect(it) => self.assignment(&it.results, &it.op.to_string(), &it.args),
            Instruction::Jump(target) => format!("jump @{}", target.0),
            Instruction::Branch { condition, targets: [a, b] } => {
                format!("branch s{}, @{}, @{}", condition.0, a.0, b.0)
            }
            Instruction::Split { condition, targets: [a, b] } => {
                format!("split {}, @{}, @{}", self.register(*condition), a.0, b.0)
            }
            Instruction::Repeat(repeat) => {
                let polls = if repeat.polls { ", polling" } else { "" };
                let compacts = if repeat.compaction.is_some() { ", compacting" } else { "" };
                format!("repeat @{}{polls}{compacts}", repeat.target.0)
            }
            Instruction::EnterPolling(_) => "enter_polling".into(),
            Instruction::Gather(team) => format!("gather.{}", word(team)),
            Instruction::End => "end".into(),
        }
    }

    fn link(&mut self, link: Link) -> String {
        let mut applied = |op: LaneOp, operands: &[Option<Register>]| {
            let name = |it: &Option<Register>| it.map_or("_".into(), |it| self.register(it));
            format!("_ = {} {}", operation(op), list(operands.iter().map(name)))
        };
        match link {
            Link::Load(from) => format!("_ = {}", self.register(from)),
            Link::Store(to) => format!("{} = _", self.register(to)),
            Link::Canonical => "_ = canonical _".into(),
            Link::Apply { op, operands } => {
                applied(LaneOp::Scalar(op), &operands[..op.operand_types().len()])
            }
            Link::Accumulate { inner, outer, swapped, operands: [a, b] } => {
                applied(LaneOp::Fused { inner, outer, swapped }, &[Some(a), Some(b), None])
            }
        }
    }

    /// `load.f32 allocation[base + displacement + (index + bias) * scale]`
    fn access(&mut self, instruction: &MemoryInstruction) -> String {
        let MemoryInstruction { form, address, values, .. } = instruction;
        let scalar = |id| Location { place: Place::Scalar(id), ..address.index };
        let [allocation, base, index, bias] =
            [address.allocation, scalar(address.base), address.index, scalar(address.bias)]
                .map(|value| self.value(value));
        let sum = |terms: &[String]| {
            Vec::from_iter(terms.iter().map(String::as_str).filter(|&it| it != "0")).join(" + ")
        };
        let scaled = format!("({}) * {}", sum(&[index, bias]), form.scale);
        let scaled = if scaled.starts_with("()") { "0".into() } else { scaled };
        let offset = sum(&[base, form.displacement.cast_signed().to_string(), scaled]);
        let cache = address.index_cache.map(|it| format!(" by cache{it}")).unwrap_or_default();
        let ahead = if instruction.read_ahead.is_some() { " reading ahead" } else { "" };
        let name =
            format!("{}.{} #{allocation}[{offset}]{cache}{ahead}", word(&form.kind), form.access);
        match form.kind {
            AccessKind::Load => self.assignment(values, &name, &[]),
            _ => self.assignment(instruction.result.as_slice(), &format!("{name},"), values),
        }
    }

    fn assignment(&mut self, results: &[Location], name: &str, args: &[Location]) -> String {
        let args = list(args.iter().map(|&arg| self.value(arg)));
        self.written.extend(results.iter().filter_map(|result| result.as_scalar()));
        let equals = if results.is_empty() { "" } else { " = " };
        let results = list(results.iter().map(|&result| self.value(result)));
        format!("{results}{equals}{name} {args}").trim_end().into()
    }

    fn value(&mut self, Location { ty, place }: Location) -> String {
        match place {
            Place::Scalar(id) if self.written.contains(&id) => format!("s{}", id.0),
            Place::Scalar(id) => constant(ty.into(), self.code.scalars[id.0 as usize]),
            Place::Lanes(register) => self.register(register),
        }
    }

    fn register(&mut self, register: Register) -> String {
        let next = self.registers.len();
        let number = self.registers.entry(register).or_insert(next);
        format!("r{number}{}", if register.repeats() { "*" } else { "" })
    }
}

fn operation(op: LaneOp) -> String {
    match op {
        LaneOp::Scalar(op) => Op::Scalar(op).to_string(),
        LaneOp::Fused { inner, outer, swapped } => {
            let order = if swapped { ".swapped" } else { "" };
            format!("{}+{}{order}", Op::Scalar(inner), Op::Scalar(outer))
        }
        other => word(&other),
    }
}
