//! The text form, for people and for snapshots. Nothing reads it back.
//!
//! Only reachable blocks are shown. Blocks and values are numbered in the order of the text, so
//! that it does not depend on what the passes left behind in the tables.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::{Rounding, ScalarType};

use crate::analysis::{Cfg, Dominators, Loops};
use crate::{
    Access, Block, Edge, Function, Global, InstData, Linkage, Module, Number, Op, Slot, Terminator,
    Type, Value, ValueDef,
};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(&word(scalar)),
            Self::Pointer => f.write_str("ptr"),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (id, global) in &self.globals {
            writeln!(f, "{id} = {global}")?;
        }
        for (id, function) in &self.functions {
            let gap = if id.as_u32() > 0 || !self.globals.is_empty() { "\n" } else { "" };
            write!(f, "{gap}{id} = {function}")?;
        }
        Ok(())
    }
}

impl Display for Global {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{} {}", linkage_prefix(self.linkage), self.space.name(), self.variable.name)?;
        write!(f, ", size {}, align {}", self.size, self.align)?;
        if !self.contents.is_empty() {
            write!(f, ", \"{}\"", self.contents.escape_ascii())?;
        }
        self.relocations.iter().try_for_each(|pointer| {
            write!(f, ", at {}: {}{:+}", pointer.offset, pointer.target, pointer.addend)
        })
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let kind = if self.kernel.is_some() { "kernel" } else { "function" };
        let linkage = linkage_prefix(self.linkage);
        write!(f, "{linkage}{kind} {}({})", self.symbol, list(&self.parameters))?;
        if !self.results.is_empty() {
            write!(f, " -> {}", list(&self.results))?;
        }
        if self.blocks.is_empty() {
            return writeln!(f);
        }
        writeln!(f, " {{\n{}}}", Body::new(self))
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", self.element)?;
        if self.count > 1 {
            write!(f, "x{}", self.count)?;
        }
        if self.align as usize != self.bytes() {
            write!(f, ".align{}", self.align)?;
        }
        f.write_str(if self.volatile { ".volatile" } else { "" })
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Scalar(op) => f.write_str(&scalar_name(*op)),
            Self::PointerAdd { scale } => write!(f, "pointer_add.{scale}"),
            Self::Load(access) => write!(f, "load.{access}"),
            Self::Store(access) => write!(f, "store.{access}"),
            Self::Copy { size, align } => write!(f, "copy.{size}.align{align}"),
            Self::Clear { size, align } => write!(f, "clear.{size}.align{align}"),
            Self::Declare(slot) => write!(f, "declare {slot}"),
            Self::Call(callee) => write!(f, "call {callee}"),
            Self::Probe(probe) => write!(f, "{probe}"),
            Self::Alarm(probe) => write!(f, "alarm {probe}"),
            Self::WorkItem(query) => f.write_str(&word(query)),
            other => f.write_str(&word(other)),
        }
    }
}

struct Body<'a> {
    function: &'a Function,
    loops: Loops,
    numbers: SecondaryMap<Value, Option<usize>>,
    slots_in_use: SecondaryMap<Slot, bool>,
}

impl<'a> Body<'a> {
    fn new(function: &'a Function) -> Self {
        let cfg = Cfg::new(function);
        let loops = Loops::new(function, &cfg, &Dominators::new(function, &cfg));
        let mut numbers = SecondaryMap::new();
        let mut slots_in_use = SecondaryMap::new();
        let mut counter = 0..;
        for &block in loops.layout() {
            function.values_defined_in(block).for_each(|value| numbers[value] = counter.next());
            for value in function.values_used_in(block) {
                if let ValueDef::SlotAddress(slot) = function.values[value].def {
                    slots_in_use[slot] = true;
                }
            }
        }
        Self { function, loops, numbers, slots_in_use }
    }

    fn value(&self, value: Value) -> String {
        let ty = self.function.type_of(value);
        match self.function.values[value].def {
            ValueDef::Constant(bits) => constant(ty, bits),
            ValueDef::Undefined(None) => "undefined".into(),
            ValueDef::Undefined(Some(slot)) => format!("undefined({slot})"),
            ValueDef::SlotAddress(slot) => format!("&{slot}"),
            ValueDef::GlobalAddress(global) => format!("&{global}"),
            ValueDef::Param(_) | ValueDef::Result(_) => match self.numbers[value] {
                Some(number) => format!("v{number}"),
                None => format!("missing({value})"),
            },
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn label(&self, block: Block, within_parentheses: String) -> String {
        let position = self.loops.position(block);
        if within_parentheses.is_empty() {
            format!("block{position}")
        } else {
            format!("block{position}({within_parentheses})")
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        self.label(edge.target, self.values(&edge.args))
    }

    fn inst(&self, inst: &InstData) -> String {
        let assignment = if inst.results.is_empty() { "" } else { " = " };
        let (results, args) = (self.values(&inst.results), self.values(&inst.args));
        format!("{results}{assignment}{} {args}", inst.op)
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        match terminator {
            Terminator::Jump(edge) => format!("jump {}", self.edge(edge)),
            Terminator::Branch { condition, edges } => {
                let edges = list(edges.iter().map(|edge| self.edge(edge)));
                format!("branch {}, {edges}", self.value(*condition))
            }
            Terminator::Return(values) => format!("return {}", self.values(values)),
            Terminator::Halt => "halt".into(),
        }
    }
}

impl Display for Body<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let function = self.function;
        for (slot, data) in function.slots.iter().filter(|&(slot, _)| self.slots_in_use[slot]) {
            let name = data.variable.as_ref().map_or("temporary", |variable| &variable.name);
            writeln!(f, "    {slot} = {name}, size {}, align {}", data.size, data.align)?;
        }
        for &block in self.loops.layout() {
            let data = &function.blocks[block];
            let typed = |&param| format!("{}: {}", self.value(param), function.type_of(param));
            writeln!(f, "{}:", self.label(block, list(data.params.iter().map(typed))))?;
            for &inst in &data.insts {
                writeln!(f, "    {}", self.inst(&function.insts[inst]).trim_end())?;
            }
            writeln!(f, "    {}", self.terminator(&data.terminator).trim_end())?;
        }
        Ok(())
    }
}

/// A constant as its type reads it.
pub fn constant(ty: Type, bits: u64) -> String {
    let number = Number::signed(ty.storage(), bits);
    match ty {
        Type::Scalar(ty) if ty != ScalarType::F16 && !number.to_f64().is_nan() => {
            number.to_string()
        }
        _ => format!("{ty}({bits:#x})"),
    }
}

fn scalar_name(op: ScalarOp) -> String {
    let conversion = |name: &str, from, to, rounding| match rounding {
        Rounding::NearestEven => format!("{name}.{}.{}", word(&from), word(&to)),
        _ => format!("{name}.{}.{}.{}", word(&from), word(&to), word(&rounding)),
    };
    let exact = Rounding::default();
    match op {
        ScalarOp::Int(op, ty) => word(&(op, ty)),
        ScalarOp::Float(op, ty) => word(&(op, ty)),
        ScalarOp::Math(function, ty) => word(&(function, ty)),
        ScalarOp::IntToInt { from, to, .. } if to < from => conversion("truncate", from, to, exact),
        ScalarOp::IntToInt { from, sign, to } => {
            conversion(&format!("extend.{}", word(&sign)), from, to, exact)
        }
        ScalarOp::IntToFloat { from, sign, to, rounding }
        | ScalarOp::FloatToInt { from, sign, to, rounding } => {
            conversion(&format!("convert.{}", word(&sign)), from, to, rounding)
        }
        ScalarOp::FloatToFloat { from, to, rounding } => conversion("convert", from, to, rounding),
        ScalarOp::Bitcast { from, to } => conversion("bitcast", from, to, exact),
        ScalarOp::Narrow { .. } | ScalarOp::Widen(_) => word(&op),
    }
}

/// A value's `Debug` form as one word: `AddSat(Signed)` becomes `add_sat.signed`.
pub fn word(value: &impl fmt::Debug) -> String {
    let debug = format!("{value:?}");
    let parts = debug.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|s| !s.is_empty());
    let snake_case = |part: &str| {
        let mut text = String::new();
        for c in part.chars() {
            if c.is_uppercase() && !text.is_empty() {
                text.push('_');
            }
            text.push(c.to_ascii_lowercase());
        }
        text
    };
    parts.map(snake_case).collect::<Vec<_>>().join(".")
}

/// With commas between the items.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn linkage_prefix(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Internal => "internal ",
        Linkage::Exported => "",
        Linkage::Weak => "weak ",
        Linkage::Shared => "shared ",
        Linkage::Imported => "imported ",
    }
}
