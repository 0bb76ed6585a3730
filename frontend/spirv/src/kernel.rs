//! Makes each entry point a kernel: how the host passes its parameters, and its execution modes.

use std::rc::Rc;

use refcl_builtins::collective::MAX_SUB_GROUP_SIZE;
use refcl_builtins::types::{AddressSpace, Arithmetic, ScalarType};
use refcl_ir::{
    Function, KernelInfo, KernelParameter, Linkage, ParameterKind, SourceType, TypeShape,
};
use refcl_library::{EnqueueType, ImageType};
use rustc_hash::FxHashSet;
use spirv::FunctionParameterAttribute::{ByVal, NoAlias, NoWrite};
use spirv::{Decoration, ExecutionMode, ExecutionModel, Op};

use crate::debug::demangled;
use crate::error::{Result, bail, ensure};
use crate::reader::{Declared, Reader};
use crate::types::{Kind, Type};
use crate::words::{self, Id, Instruction};

impl<'a> Reader<'a> {
    pub fn declare_kernel(&mut self, inst: Instruction) -> Result<()> {
        let ([model, id], rest) = inst.split()?;
        ensure!(model == ExecutionModel::Kernel as u32, "this entry point is not a kernel");
        let (name, _) = words::string(rest)?;
        let Some(entry) = self.functions.get(&id).filter(|it| !it.body.is_empty()).cloned() else {
            bail!("%{id} is not a function with a body")
        };
        if self.is_block_entry(&entry) {
            return Ok(());
        }
        let declared = self.wrapped_by(&entry).unwrap_or(entry.clone());
        let mut info = KernelInfo {
            parameters: self.kernel_parameters(&entry, declared.id)?,
            required_group_size: None,
            required_sub_group_size: None,
            attributes: String::new(),
            uniform_groups: self.target.uniform_groups,
            entry_name: None,
            is_constructor: false,
            is_block: false,
        };
        for &mode in self.index.execution_modes.get(&id).into_iter().flatten() {
            self.obey(mode, &mut info).map_err(mode.blame())?;
        }

        let mut function = declared.function;
        if self.module.functions[function].kernel.is_some() {
            let copy = self.module.functions[function].clone();
            self.spend(copy.insts.len() + copy.values.len())?;
            function = self.module.functions.push(Function { linkage: Linkage::Internal, ..copy });
        }
        let function = &mut self.module.functions[function];
        function.name = demangled(&name);
        info.entry_name = (function.name != name).then_some(name);
        function.kernel = Some(info);
        Ok(())
    }

    /// No function may call an entry point, so compilers make each a wrapper that passes its
    /// parameters on. What it calls has the names and the lines, and is the real kernel.
    fn wrapped_by(&self, entry: &Declared) -> Option<Rc<Declared<'a>>> {
        let mut code = entry.body.iter().filter(|&&inst| {
            !matches!(inst.op, Op::Label | Op::Line | Op::NoLine)
                && self.index.record(inst).is_none()
        });
        let (call, end) = code.next().zip(code.next())?;
        let ([_, _, callee], arguments) = call.split().ok()?;
        let callee = self.functions.get(&callee)?;
        let shape = |(id, ty): &(Id, Rc<Type>)| (ty.id, self.index.has_attribute(*id, ByVal));
        let is_wrapper = (call.op, end.op) == (Op::FunctionCall, Op::Return)
            && !callee.body.is_empty()
            && self.module.functions[callee.function].results.is_empty()
            && entry.parameters.iter().map(|it| &it.0).eq(arguments)
            && entry.parameters.iter().all(|it| !it.1.is_aggregate())
            && entry.parameters.iter().map(shape).eq(callee.parameters.iter().map(shape));
        is_wrapper.then(|| callee.clone())
    }

    fn obey(&self, inst: Instruction, info: &mut KernelInfo) -> Result<()> {
        let ([_, mode], operands) = inst.split()?;
        match ExecutionMode::from_u32(mode) {
            Some(ExecutionMode::LocalSize) => {
                info.required_group_size = Some(words::first(operands)?)
            }
            Some(ExecutionMode::LocalSizeId) => {
                let [x, y, z] = words::first(operands)?.map(|id| self.number(id));
                info.required_group_size = Some([x? as u32, y? as u32, z? as u32]);
            }
            Some(ExecutionMode::SubgroupSize) => {
                let [size] = words::first(operands)?;
                ensure!(
                    size.is_power_of_two() && size <= MAX_SUB_GROUP_SIZE,
                    "a sub-group's size must be a power of two up to {MAX_SUB_GROUP_SIZE}, not {size}"
                );
                info.required_sub_group_size = Some(size);
            }
            Some(ExecutionMode::Initializer) => {
                ensure!(info.parameters.is_empty(), "a constructor cannot have parameters");
                info.is_constructor = true;
            }
            _ => {}
        }
        Ok(())
    }

    /// `function` is the one with the code, which a wrapper shares its parameters with.
    fn kernel_parameters(
        &mut self,
        entry: &Declared,
        function: Id,
    ) -> Result<Vec<KernelParameter>> {
        let mut parameters = Vec::<KernelParameter>::new();
        let mut names = FxHashSet::default();
        let inner = self.functions[&function].clone();
        for (position, (&(outer, _), &(id, ref ty))) in
            entry.parameters.iter().zip(&inner.parameters).enumerate()
        {
            let is_by_value = self.index.has_attribute(id, ByVal);
            let ty = if is_by_value { self.pointee(ty)? } else { ty.clone() };
            let Some(kind) = parameter_kind(&ty, is_by_value) else {
                bail!("the host cannot pass parameter {position}, of the type %{}", ty.id)
            };
            let named = if self.index.names.contains_key(&outer) { outer } else { id };
            let mut variable = self.describe_parameter(function, position, named, &ty);
            let is_queue = matches!(ty.kind, Kind::Enqueue(EnqueueType::Queue));
            if is_queue {
                // Debug information calls it a pointer, but a launch file gives it a number.
                let shape = TypeShape::Numbers { element: Arithmetic::ULong, count: 1 };
                let queue =
                    SourceType { name: EnqueueType::Queue.name().into(), size: ty.size, shape };
                variable.ty = self.module.source.types.push(queue);
            }
            // A launch file needs a name for each.
            let is_named = !variable.name.is_empty() && names.insert(variable.name.clone());
            parameters.push(KernelParameter {
                name: if is_named { variable.name.to_string() } else { format!("arg{position}") },
                type_name: self.module.source.types[variable.ty].name.replace(" *", "*"),
                ty: variable.ty,
                kind,
                is_const: !is_by_value && self.index.has_attribute(id, NoWrite),
                is_restrict: !is_by_value
                    && (self.index.has_attribute(id, NoAlias)
                        || self.index.is(id, Decoration::Restrict)),
                is_volatile: self.index.is(id, Decoration::Volatile),
                is_queue,
                pipe: if let Kind::Pipe(permission) = ty.kind { Some(permission) } else { None },
            });
        }
        Ok(parameters)
    }
}

fn parameter_kind(ty: &Type, is_by_value: bool) -> Option<ParameterKind> {
    Some(match ty.component().kind {
        _ if is_by_value || ty.is_aggregate() => {
            ParameterKind::Aggregate { size: ty.size, align: ty.align }
        }
        Kind::Scalar { machine, .. } if machine != ScalarType::Bool && !ty.is_odd() => {
            ParameterKind::Numbers { element: machine, count: ty.parts as u8 }
        }
        Kind::Pointer { space: AddressSpace::Private | AddressSpace::Generic, .. } => return None,
        Kind::Pointer { space, .. } => ParameterKind::Pointer(space),
        Kind::Image(ImageType { kind, depth, permission }) => {
            ParameterKind::Image { kind, depth, permission }
        }
        Kind::Pipe(_) => ParameterKind::Pointer(AddressSpace::Global),
        Kind::Enqueue(EnqueueType::Queue) => {
            ParameterKind::Numbers { element: ScalarType::I64, count: 1 }
        }
        Kind::Sampler => ParameterKind::Sampler,
        _ => return None,
    })
}
