//! Makes a kernel of each function that the module enqueues.
//!
//! Such a function takes a pointer to the bytes that its block has captured, then pointers to local
//! memory. Its kernel takes those bytes by value, and calls it.

use refcl_builtins::types::AddressSpace;
use refcl_ir::{
    self as ir, Builder, FuncId, Function, KernelInfo, KernelParameter, Linkage, ParameterKind,
    SourceType, Terminator, TypeShape,
};
use spirv::{Capability, Op};

use crate::error::{Result, bail, ensure};
use crate::reader::{Declared, Reader};
use crate::types::Kind;
use crate::words::Id;

/// Enough for any type.
const CAPTURE_ALIGNMENT: u32 = 128;

fn pointer_spaces<'d>(declared: &'d Declared) -> impl Iterator<Item = Option<AddressSpace>> + 'd {
    declared.parameters.iter().map(|(_, ty)| match ty.kind {
        Kind::Pointer { space, .. } => Some(space),
        _ => None,
    })
}

impl Reader<'_> {
    /// Compilers also list blocks as entry points, which the host could give no arguments.
    pub fn is_block_entry(&self, entry: &Declared) -> bool {
        let enqueues = self.index.requirements.iter().any(|inst| {
            inst.op == Op::Capability && inst.operands == [Capability::DeviceEnqueue as u32]
        });
        enqueues && pointer_spaces(entry).next() == Some(Some(AddressSpace::Generic))
    }

    /// The kernel for a function whose block captures `size` bytes.
    pub fn block_kernel(&mut self, id: Id, size: u64) -> Result<FuncId> {
        if let Some(&kernel) = self.blocks.get(&(id, size)) {
            return Ok(kernel);
        }
        let Some(invoked) = self.functions.get(&id).cloned() else {
            bail!("%{id} is not a function")
        };
        let spaces = Vec::from_iter(pointer_spaces(&invoked));
        let Function { name, declared, results, .. } = &self.module.functions[invoked.function];
        let is_local = |space: &Option<_>| *space == Some(AddressSpace::Local);
        ensure!(
            results.is_empty()
                && matches!(&spaces[..], [Some(_), rest @ ..] if rest.iter().all(is_local)),
            "%{id} must take a pointer and then pointers to local memory, and return nothing"
        );
        let heading =
            Function::new(name.clone(), *declared, vec![ir::Type::Pointer; spaces.len()], vec![]);
        let mut builder = Builder::new(Function { linkage: Linkage::Internal, ..heading });
        let arguments = builder.function.blocks[Function::ENTRY].params.clone();
        builder.emit(ir::Op::Call(invoked.function), &arguments, &[]);
        builder.terminate(Terminator::Return(Default::default()));

        let opaque = SourceType { name: "void".into(), size: 0, shape: TypeShape::Opaque };
        let ty = self.module.source.types.push(opaque);
        let parameters = (0..spaces.len()).map(|position| {
            let (name, kind) = match position {
                0 => ("block".into(), ParameterKind::Aggregate { size, align: CAPTURE_ALIGNMENT }),
                _ => (format!("arg{position}"), ParameterKind::Pointer(AddressSpace::Local)),
            };
            KernelParameter {
                name,
                type_name: "void*".into(),
                ty,
                kind,
                is_const: false,
                is_restrict: false,
                is_volatile: false,
                pipe: None,
                is_queue: false,
            }
        });
        builder.function.kernel = Some(KernelInfo {
            parameters: parameters.collect(),
            required_group_size: None,
            required_sub_group_size: None,
            attributes: String::new(),
            uniform_groups: self.target.uniform_groups,
            entry_name: None,
            is_constructor: false,
            is_block: true,
        });
        let kernel = self.module.functions.push(builder.function);
        self.blocks.insert((id, size), kernel);
        Ok(kernel)
    }

    /// Gives each kernel the place of its function, which is known once that has been read.
    pub fn place_blocks(&mut self) {
        for (&(id, _), &kernel) in &self.blocks {
            let span = self.module.functions[self.functions[&id].function].declared;
            let kernel = &mut self.module.functions[kernel];
            kernel.declared = span;
            kernel.insts.values_mut().for_each(|inst| inst.site.span = span);
            kernel.blocks.values_mut().for_each(|block| block.site.span = span);
        }
    }
}
