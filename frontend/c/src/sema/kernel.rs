//! What a kernel may be, and how the host passes each of its parameters.

use refcl_builtins::capability::Version;
use refcl_builtins::types::{AddressSpace, Arithmetic, ScalarType};
use refcl_ir::{Linkage, ParameterKind};
use refcl_library::{EnqueueType, ImageType};
use rustc_hash::FxHashSet;

use super::attribute::Attributes;
use super::declarator::Parameter;
use super::tree::{FunctionId, KernelParameter};
use super::types::{Kind, Type};
use super::{Checked, Checker, Reported};
use crate::source::Location;

impl Checker<'_> {
    /// Takes in what one declaration of a function says about its being a kernel.
    pub(super) fn declare_kernel(
        &mut self,
        id: FunctionId,
        is_kernel: bool,
        attributes: &Attributes,
        at: Location,
    ) {
        let function = &mut self.program.functions[id];
        if is_kernel && function.kernel.is_none() {
            let result = function.signature.result;
            if !result.is_void() && !result.is_error() {
                self.diagnostics.error(at, "a kernel must return 'void'");
            }
            if function.linkage == Linkage::Internal {
                self.diagnostics.error(at, "a kernel cannot be 'static'");
            }
            let uniform_groups =
                self.options.uniform_groups.unwrap_or(self.dialect.version < Version::V2_0);
            function.kernel.get_or_insert_default().uniform_groups = uniform_groups;
        }
        for (text, at) in &attributes.of_kernel {
            match &mut function.kernel {
                Some(kernel) if kernel.attributes.contains(text) => {}
                Some(kernel) => kernel.attributes.push(text.clone()),
                None => self.diagnostics.error(*at, format!("only a kernel can have '{text}'")),
            }
        }
        if let Some(kernel) = &mut function.kernel {
            kernel.required_group_size =
                attributes.required_group_size.or(kernel.required_group_size);
            kernel.required_sub_group_size =
                attributes.required_sub_group_size.or(kernel.required_sub_group_size);
        }
    }

    pub(super) fn define_kernel(&mut self, id: FunctionId, parameters: &[Parameter]) {
        let parameters = parameters.iter().filter_map(|parameter| {
            let kind = self.parameter_kind(parameter).ok()?;
            self.warn_of_kernel_parameter(parameter);
            let written = parameter.written_type.clone();
            let type_name = written.unwrap_or_else(|| self.types().spell_bare(parameter.ty));
            Some(KernelParameter { type_name, kind })
        });
        let parameters = parameters.collect();
        self.program.functions[id].kernel.get_or_insert_default().parameters = parameters;
    }

    fn parameter_kind(&mut self, parameter: &Parameter) -> Checked<ParameterKind> {
        let (ty, at) = (parameter.ty.unqualified(), parameter.location);
        if parameter.is_address_sized {
            let name = parameter.written_type.as_deref().unwrap_or("size_t");
            return self.fail(at, format!("a kernel's parameter cannot have type '{name}', whose size the host does not know"));
        }
        if let Some(pointee) = self.types().pointee(ty) {
            return match pointee.space() {
                AddressSpace::Private | AddressSpace::Generic => {
                    self.fail(at, "a kernel's pointer parameter must point to 'global', 'constant' or 'local' memory")
                }
                _ if pointee.is_pointer() && self.dialect.version < Version::V2_0 => {
                    self.fail(at, "a kernel's parameter cannot be a pointer to a pointer before OpenCL C 2.0")
                }
                space => Ok(ParameterKind::Pointer(space)),
            };
        }
        if let Some(part) = self.part_hosts_cannot_pass(ty, &mut FxHashSet::default()) {
            let verb = if ty.is_record() { "have a member of" } else { "have" };
            return self
                .fail(at, format!("a kernel's parameter cannot {verb} type {}", self.quote(part)));
        }
        self.kind_of_value(ty)
    }

    /// How a kernel receives what is not a pointer.
    pub(super) fn kind_of_value(&self, ty: Type) -> Checked<ParameterKind> {
        Ok(match ty.kind {
            Kind::Enqueue(ty) => {
                ParameterKind::Numbers { element: ScalarType::I64, count: ty.words() }
            }
            Kind::Event | Kind::ReserveId => {
                ParameterKind::Numbers { element: ScalarType::I64, count: 1 }
            }
            Kind::AtomicFlag => ParameterKind::Numbers { element: ScalarType::I32, count: 1 },
            Kind::Numbers(element, count) => {
                ParameterKind::Numbers { element: element.scalar_type(), count }
            }
            Kind::Atomic(element) => {
                ParameterKind::Numbers { element: element.scalar_type(), count: 1 }
            }
            Kind::Image(ImageType { kind, depth, permission }) => {
                ParameterKind::Image { kind, depth, permission }
            }
            Kind::Pipe(..) => ParameterKind::Pointer(AddressSpace::Global),
            Kind::Sampler => ParameterKind::Sampler,
            Kind::Record(_) => {
                let size = self.types().size(ty).ok_or(Reported)?;
                ParameterKind::Aggregate { size, align: self.types().align(ty) }
            }
            _ => return Err(Reported),
        })
    }

    fn part_hosts_cannot_pass(&self, ty: Type, seen: &mut FxHashSet<Kind>) -> Option<Type> {
        let ty = self.types().innermost(ty).unqualified();
        match ty.kind {
            Kind::Numbers(Arithmetic::Bool, _)
            | Kind::Event
            | Kind::ReserveId
            | Kind::Enqueue(EnqueueType::Event | EnqueueType::Range)
            | Kind::AtomicFlag => Some(ty),
            Kind::Pointer(_) if self.dialect.version < Version::V2_0 => Some(ty),
            Kind::Record(_) if seen.insert(ty.kind) => {
                let mut fields = self.types().body(ty)?.fields.iter();
                fields.find_map(|field| self.part_hosts_cannot_pass(field.ty, seen))
            }
            _ => None,
        }
    }
}
