//! Writes an instruction of a function as text, for the places of code that has no lines.

use std::fmt::Write;

use refcl_builtins::types::ScalarType;
use spirv::{Op, OpenclStd100Op};

use crate::lower::gives_value;
use crate::reader::Reader;
use crate::types::Kind;
use crate::words::{Id, Instruction};

/// A line shows this many operands, and this much of each name.
const MAX_OPERANDS: usize = 20;
const MAX_NAME_CHARACTERS: usize = 40;

/// Whether an operand, counted from after the type and the id, is a number and no id.
fn is_literal(op: Op, index: usize) -> bool {
    match op {
        Op::Variable => index == 0,
        Op::Load | Op::CompositeExtract | Op::LifetimeStart | Op::LifetimeStop => index >= 1,
        Op::SelectionMerge => index >= 1,
        Op::Store | Op::CopyMemory | Op::CompositeInsert | Op::VectorShuffle => index >= 2,
        Op::LoopMerge => index >= 2,
        Op::CopyMemorySized | Op::BranchConditional => index >= 3,
        Op::Switch => index >= 2 && index.is_multiple_of(2),
        Op::ImageRead | Op::ImageSampleExplicitLod => index == 2,
        Op::ImageWrite => index == 3,
        _ => {
            index == 1
                && [
                    Op::GroupIAdd..=Op::GroupSMax,
                    Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor,
                    Op::GroupIMulKHR..=Op::GroupLogicalXorKHR,
                ]
                .iter()
                .any(|ops| ops.contains(&op))
        }
    }
}

impl Reader<'_> {
    /// Types are left out, and a scalar constant is shown as its value.
    pub(super) fn listed(&self, inst: Instruction) -> String {
        let (mut line, mut operands) = (String::from("    "), inst.operands);
        match *operands {
            [label] if inst.op == Op::Label => {
                let mut line = String::new();
                self.write_id(label, &mut line);
                return line + " = OpLabel";
            }
            [_, id, ref rest @ ..] if gives_value(inst.op) => {
                self.write_id(id, &mut line);
                line += " = ";
                operands = rest;
            }
            _ => {}
        }
        _ = write!(line, "Op{:?}", inst.op);
        if let (Op::ExtInst, &[_, code, ref rest @ ..]) = (inst.op, operands)
            && let Some(name) = OpenclStd100Op::from_u32(code)
        {
            _ = write!(line, " {name:?}");
            operands = rest;
        }
        for (index, &operand) in operands.iter().enumerate().take(MAX_OPERANDS) {
            line.push(' ');
            match is_literal(inst.op, index) {
                true => _ = write!(line, "{operand}"),
                false => self.write_id(operand, &mut line),
            }
        }
        line
    }

    fn write_id(&self, id: Id, line: &mut String) {
        let constant = self.constants.get(&id).map(|it| (&it.ty.kind, self.number(id)));
        let function = self.functions.get(&id).map(|it| &self.module.functions[it.function].name);
        _ = match (constant, function.or(self.index.names.get(&id))) {
            (Some((Kind::Scalar { machine, .. }, Ok(bits))), _) => match machine {
                ScalarType::F16 => write!(line, "{bits:#x}"),
                ScalarType::F32 => write!(line, "{:?}", f32::from_bits(bits as u32)),
                ScalarType::F64 => write!(line, "{:?}", f64::from_bits(bits)),
                ScalarType::Bool => write!(line, "{}", bits != 0),
                _ => write!(line, "{}", machine.sign_extend(bits)),
            },
            (_, Some(name)) if !name.is_empty() => {
                let shown = name.chars().filter(char::is_ascii_graphic).take(MAX_NAME_CHARACTERS);
                write!(line, "%{}", String::from_iter(shown))
            }
            _ => write!(line, "%{id}"),
        };
    }
}
