//! Checks ids, sizes and interfaces: all that needs no knowledge of control flow.

use std::fmt::Display;

use cranelift_entity::{EntityRef, PrimaryMap};
use refcl_builtins::collective::MAX_SUB_GROUP_SIZE;
use refcl_builtins::types::{AddressSpace, ScalarType};

use super::signature::is_vector_length;
use super::{Verdict, require};
use crate::graph::postorder;
use crate::queue::QueueCall;
use crate::{
    Function, Global, KernelInfo, Linkage, Module, Op, ParameterKind, Site, SourceInfo,
    SourceTypeId, Type, TypeShape, ValueData, ValueDef, Variable,
};

fn exists<Id: EntityRef + Display, T>(table: &PrimaryMap<Id, T>, id: Id) -> Verdict {
    require!(table.is_valid(id), "there is no {id}");
    Ok(())
}

fn check_alignment(align: u32) -> Verdict {
    require!(align.is_power_of_two(), "the alignment {align} is no power of two");
    Ok(())
}

pub fn check_source(source: &SourceInfo) -> Verdict {
    let SourceInfo { files, spans, types, units: _ } = source;
    let origin = |id| spans[id].origin.as_ref().map(|origin| origin.definition);
    for (id, span) in spans {
        exists(files, span.file)?;
        origin(id).map_or(Ok(()), |definition| exists(spans, definition))?;
    }
    require!(postorder(spans.keys(), origin).is_ok(), "a macro is its own origin");

    let parts = |id: SourceTypeId| match &types[id].shape {
        TypeShape::Array { element, .. } => vec![*element],
        TypeShape::Record(members) => members.iter().map(|member| member.ty).collect(),
        _ => Vec::new(),
    };
    for (id, ty) in types {
        parts(id).into_iter().try_for_each(|part| exists(types, part))?;
        match ty.shape {
            TypeShape::Pointer { pointee, .. } => exists(types, pointee)?,
            TypeShape::Numbers { count, .. } => {
                require!(is_vector_length(count), "{id} has {count} components");
            }
            _ => {}
        }
    }
    require!(postorder(types.keys(), parts).is_ok(), "a type contains itself");
    Ok(())
}

pub fn check_global(module: &Module, global: &Global) -> Verdict {
    let Global { variable, space, size, contents, relocations, .. } = global;
    exists(&module.source.types, variable.ty)?;
    exists(&module.source.spans, variable.declared.span)?;
    require!(variable.declared.inlined_at.is_none(), "it is declared in an inlined call");
    check_alignment(global.align)?;
    let has_storage = !matches!(space, AddressSpace::Private | AddressSpace::Generic);
    require!(has_storage, "it is in the {} address space", space.name());
    require!(contents.len() as u64 <= *size, "its contents are larger than it is");
    if *space == AddressSpace::Local || global.linkage == Linkage::Imported {
        require!(contents.is_empty() && relocations.is_empty(), "it cannot have contents");
    }
    for relocation in relocations {
        exists(&module.globals, relocation.target)?;
        let end = relocation.offset.checked_add(Type::Pointer.bytes() as u64);
        require!(end.is_some_and(|end| end <= *size), "a pointer lies outside it");
    }
    Ok(())
}

pub fn check_function(module: &Module, function: &Function) -> Verdict {
    let Function { blocks, insts, values, slots, call_sites, .. } = function;
    let check_site = |site: Site| {
        exists(&module.source.spans, site.span)?;
        site.inlined_at.map_or(Ok(()), |call| exists(call_sites, call))
    };

    exists(&module.source.spans, function.declared)?;
    let is_imported = function.linkage == Linkage::Imported;
    require!(is_imported == blocks.is_empty(), "it must have a body or be imported, not both");
    if let Some(kernel) = &function.kernel {
        check_kernel(module, function, kernel)?;
    }
    for call in call_sites.values() {
        exists(&module.functions, call.callee)?;
        check_site(call.site)?;
    }
    let chains = postorder(call_sites.keys(), |call| call_sites[call].site.inlined_at);
    require!(chains.is_ok(), "a call is inlined into itself");
    for slot in slots.values() {
        check_alignment(slot.align)?;
        if let Some(Variable { ty, declared, .. }) = slot.variable {
            exists(&module.source.types, ty)?;
            check_site(declared)?;
        }
    }
    values.values().try_for_each(|&value| check_value(module, function, value))?;
    for inst in insts.values() {
        inst.args.iter().chain(&inst.results).try_for_each(|&value| exists(values, value))?;
        check_site(inst.site)?;
        match inst.op {
            Op::Declare(slot) => exists(slots, slot)?,
            Op::Call(callee) | Op::Queue(QueueCall::Launch(callee)) => {
                exists(&module.functions, callee)?
            }
            Op::Load(access) | Op::Store(access) => check_alignment(access.align)?,
            Op::Copy { align, .. } | Op::Clear { align, .. } => check_alignment(align)?,
            _ => {}
        }
    }
    for block in blocks.values() {
        block.insts.iter().try_for_each(|&inst| exists(insts, inst))?;
        let mut mentioned = block.params.iter().chain(block.terminator.operands());
        mentioned.try_for_each(|&value| exists(values, value))?;
        block.terminator.edges().iter().try_for_each(|edge| exists(blocks, edge.target))?;
        check_site(block.site)?;
    }
    Ok(())
}

fn check_value(module: &Module, function: &Function, ValueData { ty, def }: ValueData) -> Verdict {
    match def {
        ValueDef::Param(block) => exists(&function.blocks, block)?,
        ValueDef::Result(inst) => exists(&function.insts, inst)?,
        ValueDef::Constant(bits) => {
            require!(ty.storage().truncate(bits) == bits, "{bits:#x} does not fit in {ty}");
        }
        ValueDef::Undefined(None) => {}
        ValueDef::Undefined(Some(slot)) | ValueDef::SlotAddress(slot) => {
            exists(&function.slots, slot)?;
        }
        ValueDef::GlobalAddress(global) => exists(&module.globals, global)?,
    }
    let is_address = matches!(def, ValueDef::SlotAddress(_) | ValueDef::GlobalAddress(_));
    require!(!is_address || ty == Type::Pointer, "an address has the type {ty}");
    Ok(())
}

fn check_kernel(module: &Module, function: &Function, kernel: &KernelInfo) -> Verdict {
    let mut expected = Vec::new();
    for parameter in &kernel.parameters {
        let name = &parameter.name;
        exists(&module.source.types, parameter.ty)?;
        match parameter.kind {
            ParameterKind::Numbers { element, count } => {
                let is_passable = element != ScalarType::Bool && is_vector_length(count);
                require!(is_passable, "the host cannot pass '{name}'");
                expected.extend(std::iter::repeat_n(Type::from(element), count.into()));
            }
            ParameterKind::Aggregate { align, .. } => {
                check_alignment(align)?;
                expected.push(Type::Pointer);
            }
            ParameterKind::Pointer(space) => {
                let is_passable = !matches!(space, AddressSpace::Private | AddressSpace::Generic);
                require!(is_passable, "the host cannot pass '{name}'");
                expected.push(Type::Pointer);
            }
            ParameterKind::Image { .. } | ParameterKind::Sampler => expected.push(Type::I32),
        }
    }
    require!(expected == function.parameters, "its parameters differ from its kernel interface");
    require!(function.results.is_empty(), "it is a kernel with results");
    let lacks_body = function.linkage == Linkage::Imported;
    require!(!(kernel.is_block && lacks_body), "it is a block with no body");
    let has_empty_group = kernel.required_group_size.is_some_and(|size| size.contains(&0));
    require!(!has_empty_group, "its required work-group size is zero");
    let is_possible = |size: u32| size.is_power_of_two() && size <= MAX_SUB_GROUP_SIZE;
    require!(
        kernel.required_sub_group_size.is_none_or(is_possible),
        "its required sub-group size is no power of two, or too large"
    );
    Ok(())
}
