//! The instructions on pipes. Each is a builtin of OpenCL C with the same operands, but for a scope
//! before them if it is a team's, and the size and the alignment of a packet after them.

use refcl_builtins::types::Sign::Unsigned;
use refcl_ir::Values;
use refcl_library::CType;
use spirv::Op;

use super::builtin::Argument;
use super::group::prefix;
use super::{Body, Operation};
use crate::error::{Result, bail, ensure};
use crate::words::{self, Instruction};

/// The builtin's name, and whether a team calls it.
fn builtin_for(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    let name = match op {
        ReadPipe | ReservedReadPipe => "read_pipe",
        WritePipe | ReservedWritePipe => "write_pipe",
        ReserveReadPipePackets | GroupReserveReadPipePackets => "reserve_read_pipe",
        ReserveWritePipePackets | GroupReserveWritePipePackets => "reserve_write_pipe",
        CommitReadPipe | GroupCommitReadPipe => "commit_read_pipe",
        CommitWritePipe | GroupCommitWritePipe => "commit_write_pipe",
        GetNumPipePackets => "get_pipe_num_packets",
        GetMaxPipePackets => "get_pipe_max_packets",
        _ => return None,
    };
    Some((name, (GroupReserveReadPipePackets..=GroupCommitWritePipe).contains(&op)))
}

impl Body<'_, '_> {
    pub(super) fn pipe(&mut self, operation: &Operation) -> Result<Option<Values>> {
        if operation.op == Op::IsValidReserveId {
            let id = self.get_all(operation.operands)?;
            return self.builtin("is_valid_reserve_id", Unsigned, &id, &operation.ty).map(Some);
        }
        let Some(builtin) = builtin_for(operation.op) else { return Ok(None) };
        let (name, arguments) = self.pipe_call(builtin, operation.operands)?;
        self.call_builtin(&name, &arguments, &operation.ty).map(Some)
    }

    pub(super) fn commit_pipe(&mut self, inst: Instruction) -> Result<()> {
        let Some(builtin) = builtin_for(inst.op) else { bail!("it is no instruction on a pipe") };
        let (name, arguments) = self.pipe_call(builtin, inst.operands)?;
        self.call_by_name(&name, &arguments).map(drop)
    }

    fn pipe_call(
        &mut self,
        (name, has_team): (&str, bool),
        operands: &[u32],
    ) -> Result<(String, Vec<Argument>)> {
        let name = match has_team {
            true => format!("{}_{name}", prefix(self.team(words::first::<1>(operands)?[0])?)),
            false => name.to_owned(),
        };
        let [operands @ .., size, _alignment] = &operands[usize::from(has_team)..] else {
            bail!("an operand is missing")
        };
        let (size, operands) = (self.reader.number(*size)?, self.get_all(operands)?);
        ensure!(size <= u32::MAX.into(), "a packet cannot have {size} bytes");
        let mut arguments = Vec::from_iter(operands.iter().map(|it| self.argument(it, Unsigned)));
        if let Some(Argument { ty: CType::Pipe { packet_bytes, .. }, .. }) = arguments.first_mut() {
            *packet_bytes = size;
        }
        Ok((name, arguments))
    }
}
