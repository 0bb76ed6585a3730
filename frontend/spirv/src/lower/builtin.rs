//! Calls the builtins of OpenCL C by name, converting to and from their types as C would.

use refcl_builtins::capability::{Dialect, Version};
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};
use refcl_ir::{Value, Values};
use refcl_library::{CType, Mismatch, conversion, is_builtin, resolve};
use smallvec::smallvec;
use spirv::BuiltIn;

use super::{Body, Operand};
use crate::error::{Result, bail, ensure};
use crate::types::Type;

/// An operand, with a sign for its integers.
#[derive(Clone)]
pub struct Argument {
    pub ty: CType,
    pub parts: Values,
}

impl Body<'_, '_> {
    /// Every version has every builtin, since SPIR-V has no versions of the language.
    pub(super) fn dialect(&self) -> Dialect {
        Dialect { version: Version::V3_1, capabilities: self.reader.target.capabilities }
    }

    pub(super) fn argument(&mut self, operand: &Operand, sign: Sign) -> Argument {
        let bits = operand.ty.numbers().map_or(u32::MAX, |(_, bits)| bits);
        let parts = operand.parts.iter().map(|&part| self.filled(part, bits, sign)).collect();
        Argument { ty: operand.ty.in_c(sign), parts }
    }

    /// Calls a builtin with operands whose integers all have one sign.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        sign: Sign,
        operands: &[Operand],
        result: &Type,
    ) -> Result<Values> {
        // What others give depends on how many bits there are.
        let ignores_width = matches!(name, "abs" | "min" | "max" | "clamp" | "popcount");
        let has_odd = operands.iter().any(|it| it.ty.is_odd());
        ensure!(ignores_width || !has_odd, "'{name}' cannot take integers of an odd width");
        let arguments: Vec<_> = operands.iter().map(|it| self.argument(it, sign)).collect();
        self.call_builtin(name, &arguments, result)
    }

    pub(super) fn call_builtin(
        &mut self,
        name: &str,
        arguments: &[Argument],
        result: &Type,
    ) -> Result<Values> {
        let (parts, ty) = self.call_by_name(name, arguments)?;
        let (CType::Numbers { element, .. }, Ok((machine, bits))) = (ty, result.numbers()) else {
            return Ok(parts);
        };
        let to = crate::types::arithmetic(machine, Sign::Unsigned);
        let convert = |part| self.converted(part, element, to).map(|it| self.masked(it, bits));
        parts.into_iter().map(convert).collect()
    }

    /// Gives the builtin's own result, and its type.
    pub(super) fn call_by_name(
        &mut self,
        name: &str,
        arguments: &[Argument],
    ) -> Result<(Values, CType)> {
        let types: Vec<_> = arguments.iter().map(|it| it.ty.clone()).collect();
        let overload = match resolve(name, &types, self.dialect()) {
            Ok(overload) => overload,
            Err(_) if !is_builtin(name, self.dialect()) => bail!("the device has no '{name}'"),
            Err(Mismatch::ArgumentCount { expected }) => {
                bail!("'{name}' takes {expected} operands")
            }
            Err(Mismatch::Argument { index, expected }) => {
                bail!("argument {} of '{name}' must be {expected}", index + 1)
            }
            Err(Mismatch::Ambiguous { .. }) => {
                bail!("'{name}' cannot take operands of these types")
            }
        };
        let mut values = Vec::new();
        for (argument, parameter) in arguments.iter().zip(&overload.parameters) {
            values.push(match (&argument.ty, parameter) {
                (&CType::Numbers { element: from, .. }, &CType::Numbers { element: to, count }) => {
                    let parts = argument.parts.iter().cycle().take(count.into());
                    parts.map(|&part| self.converted(part, from, to)).collect::<Result<_>>()?
                }
                _ => argument.parts.clone(),
            });
        }
        Ok((self.reader.target.marks.call(&mut self.builder, &overload, &values), overload.result))
    }

    fn converted(&mut self, value: Value, from: Arithmetic, to: Arithmetic) -> Result<Value> {
        match conversion(from, to, None) {
            None => Ok(value),
            Some(_) if to == Arithmetic::Bool && !from.is_float() => Ok(self.is_nonzero(value)),
            Some(op) => self.scalar(op, &[value]),
        }
    }

    pub(super) fn number_argument(&mut self, element: Arithmetic, bits: u64) -> Argument {
        let parts = smallvec![self.builder.constant(element.scalar_type(), bits)];
        Argument { ty: CType::scalar(element), parts }
    }

    pub(super) fn built_in_value(&mut self, built_in: BuiltIn, ty: &Type) -> Result<Values> {
        let (name, has_dimensions) = match built_in {
            BuiltIn::GlobalInvocationId => ("get_global_id", true),
            BuiltIn::GlobalSize => ("get_global_size", true),
            BuiltIn::GlobalOffset => ("get_global_offset", true),
            BuiltIn::LocalInvocationId => ("get_local_id", true),
            BuiltIn::WorkgroupSize => ("get_local_size", true),
            BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", true),
            BuiltIn::WorkgroupId => ("get_group_id", true),
            BuiltIn::NumWorkgroups => ("get_num_groups", true),
            BuiltIn::WorkDim => ("get_work_dim", false),
            BuiltIn::GlobalLinearId => ("get_global_linear_id", false),
            BuiltIn::LocalInvocationIndex => ("get_local_linear_id", false),
            BuiltIn::SubgroupSize => ("get_sub_group_size", false),
            BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", false),
            BuiltIn::NumSubgroups => ("get_num_sub_groups", false),
            BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", false),
            BuiltIn::SubgroupId => ("get_sub_group_id", false),
            BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", false),
            BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", false),
            BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", false),
            BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", false),
            BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", false),
            BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", false),
            other => bail!("OpenCL has no built-in variable {other:?}"),
        };
        ensure!(ty.numbers()?.0 != ScalarType::Bool, "{built_in:?} must be made of integers");
        if !has_dimensions {
            return self.call_builtin(name, &[], ty);
        }
        let mut parts = Values::new();
        for dimension in 0..ty.parts {
            let dimension = self.number_argument(Arithmetic::UInt, dimension);
            parts.extend(self.call_builtin(name, &[dimension], ty)?);
        }
        Ok(parts)
    }
}
