//! Named barriers. Each instruction that makes one has a variable of its own in local memory, and the
//! barrier is a pointer to that.

use std::rc::Rc;

use refcl_builtins::collective::MAX_NAMED_BARRIERS;
use refcl_builtins::types::AddressSpace;
use refcl_ir::{self as ir, Global, Linkage, ValueDef, Values};
use refcl_library::named_barrier;
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use spirv::Op;

use super::{Body, Operation};
use crate::error::{Error, Result, ensure};
use crate::reader::Declared;
use crate::types::Kind;
use crate::words::{Id, Instruction};

/// Only a kernel may make barriers, as two calls of another function would get the same variable.
/// A compiler may wrap a kernel in an entry point that calls it, so that counts as a kernel too.
pub fn check_named_barriers(functions: &[Rc<Declared>]) -> Result<()> {
    let mut makers = FxHashMap::<Id, bool>::default();
    for function in functions {
        let made = || function.body.iter().filter(|it| it.op == Op::NamedBarrierInitialize);
        if let Some(inst) = made().nth(MAX_NAMED_BARRIERS as usize) {
            let cause = format!("a kernel may make only {MAX_NAMED_BARRIERS} named barriers");
            return Err(inst.blame()(Error::new(cause)));
        }
        makers.extend(
            made().next().filter(|_| !function.is_entry_point).map(|_| (function.id, false)),
        );
    }
    for caller in functions {
        for call in caller.body.iter().filter(|it| it.op == Op::FunctionCall) {
            if let Some(was_called) = call.operands.get(2).and_then(|it| makers.get_mut(it))
                && (std::mem::replace(was_called, true) || !caller.is_entry_point)
            {
                let cause = "the function makes a named barrier, which only a kernel may do";
                return Err(call.blame()(Error::new(cause)));
            }
        }
    }
    Ok(())
}

impl Body<'_, '_> {
    pub(super) fn named_barrier(&mut self, operation: &Operation) -> Result<Option<Values>> {
        if operation.op != Op::NamedBarrierInitialize {
            return Ok(None);
        }
        ensure!(!self.is_constant, "a named barrier is no constant");
        let [count] = operation.first()?;
        let count = self.single(count, ir::Type::I32)?;
        let variable = self.reader.describe_global(operation.id, &operation.ty);
        let global = self.reader.module.globals.push(Global {
            variable,
            linkage: Linkage::Internal,
            space: AddressSpace::Local,
            size: named_barrier::BYTES,
            align: named_barrier::ALIGNMENT,
            contents: Vec::new(),
            relocations: Vec::new(),
            is_filled_alike: false,
            host_name: None,
        });
        let address = ValueDef::GlobalAddress(global);
        let object = self.builder.function.add_value(ir::Type::Pointer, address);
        named_barrier::initialize(&mut self.builder, object, count);
        Ok(Some(smallvec![object]))
    }

    pub(super) fn wait_at_named_barrier(&mut self, inst: Instruction) -> Result<()> {
        let [id, scope, semantics] = inst.first()?;
        let object = self.get(id)?;
        ensure!(matches!(object.ty.kind, Kind::NamedBarrier), "%{id} is not a named barrier");
        let (flags, scope) = (self.flags(semantics)?, self.scope(scope)?);
        named_barrier::wait(&mut self.builder, object.single()?, flags, scope);
        Ok(())
    }
}
