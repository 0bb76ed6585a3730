//! What work-groups and sub-groups do together. Each instruction is a builtin of OpenCL C, whose
//! name is put together from the scope and the operation.

use refcl_builtins::collective::Team;
use refcl_builtins::types::Sign;
use refcl_builtins::types::Sign::{Signed, Unsigned};
use refcl_ir::Values;
use refcl_library::CType;
use smallvec::smallvec;
use spirv::{GroupOperation, Op};

use super::builtin::Argument;
use super::standard::point_to;
use super::{Body, Operation};
use crate::error::{Result, bail, ensure};
use crate::words::{self, Instruction, known};

/// The combiner's name, the sign of its integers, and whether the whole team takes part.
fn combiner(op: Op) -> Option<(&'static str, Sign, bool)> {
    use Op::*;
    let (name, sign) = match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", Signed),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", Signed),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => ("min", Signed),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => ("max", Signed),
        GroupUMin | GroupNonUniformUMin => ("min", Unsigned),
        GroupUMax | GroupNonUniformUMax => ("max", Unsigned),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", Signed),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", Signed),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", Signed),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", Signed),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", Signed),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", Signed),
        _ => return None,
    };
    Some((name, sign, !(GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&op)))
}

/// The builtin that takes the operands after the scope as they are.
fn of_sub_group(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        GroupNonUniformElect => "sub_group_elect",
        GroupNonUniformAll => "sub_group_non_uniform_all",
        GroupNonUniformAny => "sub_group_non_uniform_any",
        GroupNonUniformAllEqual => "sub_group_non_uniform_all_equal",
        GroupNonUniformBroadcast => "sub_group_non_uniform_broadcast",
        GroupNonUniformBroadcastFirst => "sub_group_broadcast_first",
        GroupNonUniformBallot => "sub_group_ballot",
        GroupNonUniformInverseBallot => "sub_group_inverse_ballot",
        GroupNonUniformBallotBitExtract => "sub_group_ballot_bit_extract",
        GroupNonUniformBallotFindLSB => "sub_group_ballot_find_lsb",
        GroupNonUniformBallotFindMSB => "sub_group_ballot_find_msb",
        GroupNonUniformShuffle => "sub_group_shuffle",
        GroupNonUniformShuffleXor => "sub_group_shuffle_xor",
        GroupNonUniformShuffleUp => "sub_group_shuffle_up",
        GroupNonUniformShuffleDown => "sub_group_shuffle_down",
        GroupNonUniformRotateKHR => "sub_group_rotate",
        _ => return None,
    })
}

fn of_intel(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::SubgroupShuffleINTEL => "intel_sub_group_shuffle",
        Op::SubgroupShuffleXorINTEL => "intel_sub_group_shuffle_xor",
        Op::SubgroupShuffleUpINTEL => "intel_sub_group_shuffle_up",
        Op::SubgroupShuffleDownINTEL => "intel_sub_group_shuffle_down",
        _ => return None,
    })
}

pub(super) fn prefix(team: Team) -> &'static str {
    if team == Team::WorkGroup { "work_group" } else { "sub_group" }
}

impl Body<'_, '_> {
    pub(super) fn group(&mut self, operation: &Operation) -> Result<Option<Values>> {
        let op = operation.op;
        if let Some(name) = of_intel(op) {
            let operands = self.get_all(operation.operands)?;
            return self.builtin(name, Unsigned, &operands, &operation.ty).map(Some);
        }
        let team = |body: &Self| body.team(operation.first::<1>()?[0]);
        let rest = operation.operands.get(1..).unwrap_or_default();
        let parts = if let Some((combiner, sign, is_whole)) = combiner(op) {
            let ([extent], rest) = words::split(rest)?;
            let name = combining_name(team(self)?, is_whole, extent, combiner)?;
            self.by_component(&name, sign, rest, operation)?
        } else if let Some(name) = of_sub_group(op) {
            ensure!(team(self)? == Team::SubGroup, "its execution scope must be Subgroup");
            let is_clustered = op == Op::GroupNonUniformRotateKHR && rest.len() > 2;
            let name = if is_clustered { "sub_group_clustered_rotate" } else { name };
            let is_ballot = name.contains("ballot") || op == Op::GroupNonUniformElect;
            if is_ballot || op == Op::GroupNonUniformAllEqual {
                let operands = self.get_all(rest)?;
                self.builtin(name, Unsigned, &operands, &operation.ty)?
            } else {
                self.by_component(name, Unsigned, rest, operation)?
            }
        } else {
            match op {
                Op::GroupAll | Op::GroupAny | Op::GroupBroadcast => {
                    let name = format!("{}_{op:?}", prefix(team(self)?)).replace("Group", "");
                    self.by_component(&name.to_lowercase(), Unsigned, rest, operation)?
                }
                Op::GroupNonUniformBallotBitCount => {
                    let [extent, ballot] = words::first(rest)?;
                    let name = match GroupOperation::from_u32(extent) {
                        Some(GroupOperation::InclusiveScan) => "sub_group_ballot_inclusive_scan",
                        Some(GroupOperation::ExclusiveScan) => "sub_group_ballot_exclusive_scan",
                        _ => "sub_group_ballot_bit_count",
                    };
                    let ballot = self.get(ballot)?;
                    self.builtin(name, Unsigned, &[ballot], &operation.ty)?
                }
                Op::GroupAsyncCopy => self.start_copy(rest, operation)?,
                _ => return Ok(None),
            }
        };
        Ok(Some(parts))
    }

    /// Calls a builtin for each component of the first operand. The others go with each, and a
    /// vector among them, which is a work-item's id, as one argument for each dimension.
    fn by_component(
        &mut self,
        name: &str,
        sign: Sign,
        operands: &[u32],
        operation: &Operation,
    ) -> Result<Values> {
        let mut components = Vec::new();
        for (operand, index) in self.get_all(operands)?.iter().zip(0..) {
            let sign = if index == 0 { sign } else { Unsigned };
            let Argument { ty: CType::Numbers { element, .. }, parts } =
                self.argument(operand, sign)
            else {
                bail!("its operands must be numbers")
            };
            let scalar = |part| Argument { ty: CType::scalar(element), parts: smallvec![part] };
            components.push(Vec::from_iter(parts.into_iter().map(scalar)));
        }
        let Some((values, others)) = components.split_first() else {
            bail!("an operand is missing")
        };
        let mut parts = Values::new();
        for value in values {
            let arguments =
                Vec::from_iter([value].into_iter().chain(others.iter().flatten()).cloned());
            let result = self.call_builtin(name, &arguments, &operation.ty)?;
            parts.extend(result);
        }
        Ok(parts)
    }

    fn start_copy(&mut self, operands: &[u32], operation: &Operation) -> Result<Values> {
        let operands = self.get_all(&words::first::<5>(operands)?)?;
        let element = self.reader.pointee(&operands[0].ty)?.in_c(Unsigned);
        let mut arguments: Vec<_> = operands.iter().map(|it| self.argument(it, Unsigned)).collect();
        arguments.iter_mut().for_each(|it| point_to(it, element.clone()));
        self.call_builtin("async_work_group_strided_copy", &arguments, &operation.ty)
    }

    pub(super) fn wait_for_copies(&mut self, inst: Instruction) -> Result<()> {
        let [_, count, events] = inst.first()?;
        let (count, events) = (self.get(count)?, self.get(events)?);
        let arguments = [self.argument(&count, Signed), self.argument(&events, Unsigned)];
        self.call_by_name("wait_group_events", &arguments).map(drop)
    }
}

fn combining_name(team: Team, is_whole: bool, extent: u32, combiner: &str) -> Result<String> {
    // OpenCL C has the other combiners for a sub-group only in their non-uniform form.
    let is_basic = matches!(combiner, "add" | "min" | "max");
    let who = match team {
        Team::SubGroup if !is_whole || !is_basic => "sub_group_non_uniform",
        _ => prefix(team),
    };
    Ok(match known(GroupOperation::from_u32(extent), "group operation")? {
        GroupOperation::Reduce => format!("{who}_reduce_{combiner}"),
        GroupOperation::InclusiveScan => format!("{who}_scan_inclusive_{combiner}"),
        GroupOperation::ExclusiveScan => format!("{who}_scan_exclusive_{combiner}"),
        GroupOperation::ClusteredReduce => format!("{}_clustered_reduce_{combiner}", prefix(team)),
        other => bail!("OpenCL has no group operation {other:?}"),
    })
}
