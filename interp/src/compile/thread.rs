//! Gives each instruction its step in the threaded code, which runs uniform work much faster.
//!
//! An instruction that has no such step leaves the threaded code, and the machine runs it.

use refcl_builtins::types::{ScalarType, Sign};
use refcl_simd::{ScalarAccess, ScalarStep};

use crate::bytecode::{AccessKind, Instruction, Location, MemoryInstruction};
use crate::plan::Plan;

pub fn step(instruction: &Instruction, plan: &Plan) -> ScalarStep {
    match *instruction {
        Instruction::Threaded(step) => step,
        Instruction::Access(ref access) if !plan.observed => {
            scalar_access(access).map_or(ScalarStep::LEAVE, Into::into)
        }
        Instruction::Jump(target) => ScalarStep::jump(target.0),
        Instruction::Branch { condition, targets } => {
            ScalarStep::branch(condition.0, targets.map(|target| target.0))
        }
        Instruction::Repeat(ref repeat) if !repeat.polls => ScalarStep::repeat(repeat.target.0),
        _ => ScalarStep::LEAVE,
    }
}

fn scalar_access(instruction: &MemoryInstruction) -> Option<ScalarAccess> {
    let MemoryInstruction { form, address, element_bytes, .. } = instruction;
    let scalar = |location: Location| Some(location.as_scalar()?.0);
    let [value] = instruction.values[..] else { return None };
    if !instruction.is_plain || form.access.align as usize > *element_bytes {
        return None;
    }
    Some(ScalarAccess {
        value: scalar(value)?,
        area: scalar(address.allocation)?,
        base: address.base.0,
        base_is_zero: instruction.base_is_zero,
        index: scalar(address.index)?,
        extends_sign: address.index.ty == ScalarType::I32 && form.sign == Sign::Signed,
        scale: form.scale.try_into().ok()?,
        displacement: form.displacement.cast_signed().try_into().ok()?,
        bytes: *element_bytes,
        stores: form.kind == AccessKind::Store,
    })
}
