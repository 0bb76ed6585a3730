//! The instructions of the set OpenCL.std. Most are a builtin of OpenCL C with the same name.

use refcl_builtins::types::{AddressSpace, Arithmetic, Rounding, ScalarType, Sign};
use refcl_ir::Values;
use refcl_library::CType;
use spirv::OpenclStd100Op as Standard;

use super::builtin::Argument;
use super::convert::rounding;
use super::{Body, Operand};
use crate::error::{Result, bail};
use crate::types::{Type, arithmetic};
use crate::words::{self, known};

/// Gives a pointer the type that a builtin finds its overload by.
pub(super) fn point_to(argument: &mut Argument, ty: CType) {
    if let CType::Pointer { pointee, .. } = &mut argument.ty {
        **pointee = ty;
    }
}

/// As it ends a builtin's name.
fn width(ty: &Type) -> String {
    if ty.parts == 1 { String::new() } else { ty.parts.to_string() }
}

impl Body<'_, '_> {
    pub(super) fn standard(
        &mut self,
        code: u32,
        operands: &[u32],
        result: &Type,
    ) -> Result<Values> {
        use Standard::*;
        let op = known(Standard::from_u32(code), "instruction of OpenCL.std")?;
        let name = format!("{op:?}");
        match op {
            vloadn | vload_half | vload_halfn | vloada_halfn => {
                let operands = self.get_all(&words::first::<2>(operands)?)?;
                let name = name.trim_end_matches('n').to_owned() + &width(result);
                self.vector_access(&name, &operands, result, result)
            }
            vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r
            | vstorea_halfn | vstorea_halfn_r => {
                let (ids, mode) = words::split::<3>(operands)?;
                let suffix = match mode.first().copied().map(rounding).transpose()? {
                    None => "",
                    Some(Rounding::NearestEven) => "_rte",
                    Some(Rounding::TowardZero) => "_rtz",
                    Some(Rounding::TowardPositive) => "_rtp",
                    Some(Rounding::TowardNegative) => "_rtn",
                };
                let (operands, stem) = (self.get_all(&ids)?, name.trim_end_matches("_r"));
                let name = [stem.trim_end_matches('n'), &width(&operands[0].ty), suffix].concat();
                self.vector_access(&name, &operands, &operands[0].ty, result)
            }
            prefetch => Ok(Values::new()),
            printf => {
                let operands = self.get_all(operands)?;
                self.printf(&operands, result)
            }
            _ => {
                let operands = self.get_all(operands)?;
                self.same_in_c(op, &name, &operands, result).map_err(|it| it.within(name))
            }
        }
    }

    fn same_in_c(
        &mut self,
        op: Standard,
        name: &str,
        operands: &[Operand],
        result: &Type,
    ) -> Result<Values> {
        use Standard::*;
        let is_single = result.numbers()?.0 == ScalarType::F32;
        let (name, of_integers) = match (op, name.split_once('_')) {
            (fclamp, _) => ("clamp", Sign::Signed),
            (fmax_common, _) => ("max", Sign::Signed),
            (fmin_common, _) => ("min", Sign::Signed),
            (s_upsample, _) => {
                let [high, low] = operands else { bail!("it takes two operands") };
                let arguments =
                    [self.argument(high, Sign::Signed), self.argument(low, Sign::Unsigned)];
                return self.call_builtin("upsample", &arguments, result);
            }
            (nan | shuffle | shuffle2, _) => (name, Sign::Unsigned),
            (_, Some(("s", name))) => (name, Sign::Signed),
            (_, Some(("u", name))) => (name, Sign::Unsigned),
            // OpenCL C has these forms only for `float`, but SYCL has them for other types too.
            (_, Some(("native" | "half" | "fast", name))) if !is_single => (name, Sign::Signed),
            _ => (name, Sign::Signed),
        };
        self.builtin(name, of_integers, operands, result)
    }

    /// The pointer is the last operand, and points to halves or else to the vector's components.
    fn vector_access(
        &mut self,
        name: &str,
        operands: &[Operand],
        vector: &Type,
        result: &Type,
    ) -> Result<Values> {
        let mut arguments: Vec<_> =
            operands.iter().map(|it| self.argument(it, Sign::Unsigned)).collect();
        let component = match name.contains("_half") {
            true => Arithmetic::Half,
            false => arithmetic(vector.numbers()?.0, Sign::Unsigned),
        };
        arguments.iter_mut().for_each(|it| point_to(it, CType::scalar(component)));
        self.call_builtin(name, &arguments, result)
    }

    pub(super) fn printf(&mut self, operands: &[Operand], result: &Type) -> Result<Values> {
        let mut arguments: Vec<_> =
            operands.iter().map(|it| self.argument(it, Sign::Signed)).collect();
        // Compilers of C++ keep the format in any memory.
        if let Some(Argument { ty: CType::Pointer { space, .. }, .. }) = arguments.first_mut() {
            *space = AddressSpace::Constant;
        }
        self.call_builtin("printf", &arguments, result)
    }
}
