//! Functions that a module imports, but that every driver is expected to have: builtins of OpenCL C
//! under their mangled names, and intrinsics of LLVM that its translator left in.

use refcl_builtins::types::Sign;
use refcl_ir::{FuncId, Values};
use refcl_library::{CType, is_builtin};

use super::standard::point_to;
use super::{Body, Operand};
use crate::debug::demangled_with_parameters;
use crate::error::Result;
use crate::types::Type;

/// The builtin for `llvm.NAME.TYPE`, and how many of the operands it takes.
fn intrinsic(name: &str) -> (&str, Sign, usize) {
    match name {
        "uadd.sat" => ("add_sat", Sign::Unsigned, 2),
        "sadd.sat" => ("add_sat", Sign::Signed, 2),
        "usub.sat" => ("sub_sat", Sign::Unsigned, 2),
        "ssub.sat" => ("sub_sat", Sign::Signed, 2),
        "umin" | "umax" => (&name[1..], Sign::Unsigned, 2),
        "smin" | "smax" => (&name[1..], Sign::Signed, 2),
        "abs" => ("abs", Sign::Signed, 1),
        "ctlz" => ("clz", Sign::Unsigned, 1),
        "cttz" => ("ctz", Sign::Unsigned, 1),
        "ctpop" => ("popcount", Sign::Unsigned, 1),
        "bitreverse" => ("bit_reverse", Sign::Unsigned, 1),
        "minnum" => ("fmin", Sign::Signed, 2),
        "maxnum" => ("fmax", Sign::Signed, 2),
        "fmuladd" => ("mad", Sign::Signed, 3),
        "powi" => ("pown", Sign::Signed, 2),
        "nearbyint" | "roundeven" => ("rint", Sign::Signed, 1),
        _ => (name, Sign::Signed, usize::MAX),
    }
}

/// `llvm.usub.sat.v4i32` without its prefix and its types.
fn intrinsic_name(symbol: &str) -> Option<String> {
    let is_type = |word: &str| {
        let rest = word.strip_prefix(['i', 'f', 'v', 'p']);
        rest.is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
    };
    let words = symbol.strip_prefix("llvm.")?.split('.').take_while(|word| !is_type(word));
    Some(Vec::from_iter(words).join("."))
}

impl Body<'_, '_> {
    /// None if the function is for the linker to find.
    pub(super) fn imported_builtin(
        &mut self,
        function: FuncId,
        operands: &[Operand],
        result: &Type,
    ) -> Result<Option<Values>> {
        let symbol = self.reader.module.functions[function].symbol.clone();
        if let Some(name) = intrinsic_name(&symbol) {
            let (name, sign, count) = intrinsic(&name);
            let operands = &operands[..count.min(operands.len())];
            let is_known = is_builtin(name, self.dialect());
            return is_known.then(|| self.builtin(name, sign, operands, result)).transpose();
        }
        let prototype = demangled_with_parameters(&symbol);
        match prototype.split_once('(') {
            None if symbol == "printf" => self.printf(operands, result).map(Some),
            Some((name, parameters)) if is_builtin(name, self.dialect()) => {
                self.mangled_builtin(name, parameters, operands, result).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The operands give the types, all but their signs, which only the name has.
    fn mangled_builtin(
        &mut self,
        name: &str,
        parameters: &str,
        operands: &[Operand],
        result: &Type,
    ) -> Result<Values> {
        let mut arguments = Vec::new();
        for (operand, parameter) in
            operands.iter().zip(parameters.split(',').chain(std::iter::repeat("")))
        {
            let sign = if parameter.contains("unsigned") { Sign::Unsigned } else { Sign::Signed };
            let mut argument = self.argument(operand, sign);
            let pointee = self.reader.pointee(&operand.ty).map(|it| it.in_c(sign));
            match pointee {
                Ok(CType::Numbers { element, .. }) if parameter.contains("Atomic") => {
                    point_to(&mut argument, CType::Atomic(element));
                }
                Ok(pointee) => point_to(&mut argument, pointee),
                Err(_) => {}
            }
            arguments.push(argument);
        }
        self.call_builtin(name, &arguments, result)
    }
}
