//! The instructions of device-side enqueue.
//!
//! The specification passes a range and the sizes of local memory as values, and LLVM's translator
//! passes pointers to them. Both are taken.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::ScalarType::I64;
use refcl_builtins::types::Sign::Unsigned;
use refcl_ir::queue::{QueueCall, RANGE_WORDS};
use refcl_ir::{self as ir, Value, Values};
use refcl_library::QueuedCommand;
use smallvec::smallvec;
use spirv::Op;

use super::{Body, Operation};
use crate::error::{Result, bail, ensure};
use crate::types::{Kind, Type};
use crate::words::{self, Id, Instruction};

/// The builtin of OpenCL C that has the same operands.
fn builtin_for(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GetDefaultQueue => "get_default_queue",
        Op::EnqueueMarker => "enqueue_marker",
        Op::CreateUserEvent => "create_user_event",
        Op::IsValidEvent => "is_valid_event",
        Op::RetainEvent => "retain_event",
        Op::ReleaseEvent => "release_event",
        Op::SetUserEventStatus => "set_user_event_status",
        Op::CaptureEventProfilingInfo => "capture_event_profiling_info",
        _ => return None,
    })
}

fn is_handle(ty: &Type) -> bool {
    matches!(ty.kind, Kind::Enqueue(_))
}

impl Body<'_, '_> {
    pub(super) fn enqueue(&mut self, operation: &Operation) -> Result<Option<Values>> {
        if let Some(name) = builtin_for(operation.op) {
            let operands = self.get_all(operation.operands)?;
            return self.builtin(name, Unsigned, &operands, &operation.ty).map(Some);
        }
        let (query, has_range) = match operation.op {
            Op::BuildNDRange => return self.build_range(operation).map(Some),
            Op::EnqueueKernel => return Ok(Some(smallvec![self.enqueue_kernel(operation)?])),
            Op::GetKernelWorkGroupSize => (QueueCall::MaxGroupSize, false),
            Op::GetKernelPreferredWorkGroupSizeMultiple => (QueueCall::GroupSizeMultiple, false),
            Op::GetKernelNDrangeSubGroupCount => (QueueCall::SubGroupCount, true),
            Op::GetKernelNDrangeMaxSubGroupSize => (QueueCall::MaxSubGroupSize, true),
            _ => return Ok(None),
        };
        let range = has_range.then(|| self.range(operation.first::<1>()?[0])).transpose()?;
        let operands = range.unwrap_or_default();
        Ok(Some(self.builder.emit(ir::Op::Queue(query), &operands, query.results())))
    }

    pub(super) fn change_event(&mut self, inst: Instruction) -> Result<()> {
        let Some(name) = builtin_for(inst.op) else { bail!("it is no instruction on an event") };
        let operands = self.get_all(inst.operands)?;
        let arguments = Vec::from_iter(operands.iter().map(|it| self.argument(it, Unsigned)));
        self.call_by_name(name, &arguments).map(drop)
    }

    /// To LLVM a queue and an event are pointers, which it converts and compares as such.
    pub(super) fn handle_as_pointer(&mut self, operation: &Operation) -> Result<Option<Values>> {
        use Op::{Bitcast, ConvertPtrToU, ConvertUToPtr, PtrEqual, PtrNotEqual};
        if !matches!(operation.op, Bitcast | ConvertPtrToU | ConvertUToPtr | PtrEqual | PtrNotEqual)
        {
            return Ok(None);
        }
        let [first] = operation.first()?;
        let operand = self.get(first)?;
        let value = match (operation.op, is_handle(&operand.ty), is_handle(&operation.ty)) {
            (ConvertUToPtr, _, true) => self.index(first, Unsigned)?,
            (ConvertPtrToU, true, _) => self.narrowed(operand.single()?, &operation.ty)?,
            (Bitcast, true, true) => operand.single()?,
            (Bitcast, false, true) => {
                let pointer = self.single(first, ir::Type::Pointer)?;
                self.builder.emit_one(ir::Op::PointerToInt, &[pointer], ir::Type::I64)
            }
            (op @ (PtrEqual | PtrNotEqual), true, _) => {
                let other = self.single(operation.first::<2>()?[1], ir::Type::I64)?;
                let test = if op == PtrEqual { IntOp::Eq } else { IntOp::Ne };
                self.builder.int(test, &[operand.single()?, other])
            }
            _ => return Ok(None),
        };
        Ok(Some(smallvec![value]))
    }

    fn build_range(&mut self, operation: &Operation) -> Result<Values> {
        let [global, local, offset] = operation.first()?;
        let lists = [self.words(offset)?, self.words(global)?, self.words(local)?];
        let dimensions = lists[1].len();
        ensure!(
            (1..=3).contains(&dimensions) && lists.iter().all(|it| it.len() == dimensions),
            "its sizes must all have the same number of dimensions, from 1 to 3"
        );
        let mut parts: Values = smallvec![self.word(dimensions as u32)];
        for mut list in lists {
            list.resize(3, self.builder.constant(I64, 0));
            parts.extend(list);
        }
        Ok(parts)
    }

    fn enqueue_kernel(&mut self, operation: &Operation) -> Result<Value> {
        let ([queue, flags, range, count, list, place], rest) = operation.split()?;
        let ([invoked, captured, size, _alignment], sizes) = words::split(rest)?;
        let block = self.reader.block_kernel(invoked, self.reader.number(size)?)?;
        let command = QueuedCommand {
            queue: self.single(queue, ir::Type::I64)?,
            wait_count: self.single(count, ir::Type::I32)?,
            wait_list: self.single(list, ir::Type::Pointer)?,
            event_place: self.single(place, ir::Type::Pointer)?,
        };
        let (flags, range) = (self.single(flags, ir::Type::I32)?, self.range(range)?);
        let mut arguments = vec![self.single(captured, ir::Type::Pointer)?];
        for &size in sizes {
            arguments.extend(self.words(size)?);
        }
        ensure!(
            arguments.len() == self.reader.module.functions[block].parameters.len(),
            "it needs a size for each pointer to local memory that %{invoked} takes"
        );
        Ok(command.launch(&mut self.builder, block, flags, &range, &arguments))
    }

    fn range(&mut self, id: Id) -> Result<Values> {
        let words = self.words(id)?;
        ensure!(words.len() == RANGE_WORDS, "%{id} is not a range");
        Ok(words)
    }

    /// The integers that an operand holds or points to, each as an `I64`.
    fn words(&mut self, id: Id) -> Result<Values> {
        let operand = self.get(id)?;
        let parts = match self.reader.pointee(&operand.ty) {
            Ok(pointee) => self.load(operand.single()?, &pointee, 1, false)?,
            Err(_) => operand.parts,
        };
        let widen = |part| {
            let ty = self.builder.function.type_of(part);
            ensure!([ir::Type::I32, ir::Type::I64].contains(&ty), "%{id} must hold integers");
            Ok(self.builder.resize(part, Unsigned, I64))
        };
        parts.into_iter().map(widen).collect()
    }
}
