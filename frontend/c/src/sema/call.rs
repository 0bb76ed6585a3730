//! Calls to the program's functions and to the builtin table's.

use refcl_builtins::types::Arithmetic;
use refcl_library::{Builtin, CType, Mismatch, Overload};

use super::expression::without_parentheses;
use super::scope::Binding;
use super::tree::{Expr, ExprKind, FunctionId};
use super::types::{Kind, Type};
use super::undeclared::Wanted;
use super::{Checked, Checker, Reported, check_all, valid};
use crate::source::Location;
use crate::syntax::ast::{self, Name};

/// The overload of a builtin that a call gets.
pub(super) struct Choice {
    pub overload: Overload,
    /// Whether C's rules leave several, so that this is only the likeliest.
    pub is_guess: bool,
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        arguments: &[ast::Expr],
        at: Location,
    ) -> Checked<Expr> {
        let callee = without_parentheses(callee);
        if let ast::ExprKind::Identifier(symbol) = *callee.kind {
            let (name, text) = (Name { symbol, location: callee.location }, &self.names[symbol]);
            match self.scopes.names.visible(symbol).map(|entry| entry.meaning) {
                Some(Binding::Function) => {
                    let arguments = self.values(arguments)?;
                    return self.call_declared(name, arguments, at);
                }
                None if refcl_library::is_builtin(text, self.dialect) => {
                    let arguments = self.values(arguments)?;
                    let choice = self.resolve_builtin(text, &arguments);
                    let choice = choice
                        .or_else(|mismatch| self.report_mismatch(text, mismatch, &arguments, at))?;
                    return self.call_builtin(text, choice, arguments, at);
                }
                None => {
                    let special = self.block_builtin(text, arguments, at);
                    return special.or_else(|| self.intrinsic(text, arguments, at)).unwrap_or_else(
                        || {
                            self.values(arguments).ok();
                            self.undeclared(name, Wanted::Function)
                        },
                    );
                }
                Some(_) => {}
            }
        }
        let (callee, arguments) = (self.value(callee), self.values(arguments));
        let callee = callee?;
        if let Kind::Block(_) = callee.ty.kind {
            return self.call_block(callee, arguments?, at);
        }
        self.fail(
            callee.location,
            format!("only a function can be called, not {}", self.quote(callee.ty)),
        )
    }

    /// A builtin of the same name competes with the program's functions.
    fn call_declared(&mut self, name: Name, arguments: Vec<Expr>, at: Location) -> Checked<Expr> {
        if self.disputed_functions.contains(&name.symbol) {
            return Err(Reported);
        }
        let text = &self.names[name.symbol];
        let candidates = self.functions_named[&name.symbol].clone();
        let best = self.best_overloads(&candidates, &arguments);
        if refcl_library::is_builtin(text, self.dialect)
            && let Ok(choice) = self.resolve_builtin(text, &arguments)
        {
            let parameters: Vec<_> =
                choice.overload.parameters.iter().map(|ty| self.type_from_table(ty)).collect();
            // With no body in sight, the declaration only repeats the builtin's prototype.
            let is_repeated = !self.defined_functions.contains(&name.symbol);
            if self.prefers_builtin(&parameters, &best, &arguments, is_repeated) {
                if best.is_empty() {
                    self.warn_of_hidden_builtin(&candidates, at);
                }
                return self.call_builtin(text, choice, arguments, at);
            }
        }
        let problem = match (&candidates[..], &best[..]) {
            (&[function], _) | (_, &[function]) => {
                return self.call_function(function, arguments, at);
            }
            (_, []) => "no overload of",
            _ => "more than one overload of",
        };
        let found = self.types().spell_list(arguments.iter().map(|argument| argument.ty));
        self.diagnostics.error(at, format!("{problem} '{text}' fits the arguments ({found})"));
        for &candidate in if best.is_empty() { &candidates } else { &best } {
            let function = &self.program.functions[candidate];
            let parameters = self.types().spell_list(function.signature.parameters.iter().copied());
            self.diagnostics.note(function.location, format!("this one takes ({parameters})"));
        }
        Err(Reported)
    }

    pub(super) fn call_function(
        &mut self,
        id: FunctionId,
        mut arguments: Vec<Expr>,
        at: Location,
    ) -> Checked<Expr> {
        let function = &self.program.functions[id];
        let (signature, declared) = (function.signature.clone(), function.location);
        let expected = signature.parameters.len();
        if signature.is_variadic {
            arguments.truncate(expected);
        }
        if arguments.len() != expected {
            self.diagnostics
                .error(at, wrong_count(&function.name, &expected.to_string(), arguments.len()));
            self.diagnostics.note(declared, "it is declared here");
            return Err(Reported);
        }
        if let (Some(caller), false) = (self.function.id, self.is_unevaluated) {
            self.calls.add(caller, id, at);
        }
        let arguments = arguments.into_iter().zip(signature.parameters);
        let arguments =
            check_all(arguments.map(|(argument, parameter)| self.convert(argument, parameter)))?;
        if !valid(signature.result)?.is_void() {
            self.storable(signature.result, at)?;
        }
        Ok(Expr::new(ExprKind::Call(id, arguments), signature.result, at))
    }

    fn resolve_builtin(&self, name: &str, arguments: &[Expr]) -> Result<Choice, Mismatch> {
        let types = arguments.iter().map(|argument| match argument.ty.as_scalar() {
            None | Some(Arithmetic::Int) if self.is_null(argument) => CType::NullConstant,
            _ => self.type_for_table(argument.ty),
        });
        match refcl_library::resolve(name, &types.collect::<Vec<_>>(), self.dialect) {
            Ok(overload) => Ok(Choice { overload, is_guess: false }),
            Err(Mismatch::Ambiguous { likely: Some(overload), .. }) => {
                Ok(Choice { overload, is_guess: true })
            }
            Err(mismatch) => Err(mismatch),
        }
    }

    fn report_mismatch<T>(
        &mut self,
        name: &str,
        mismatch: Mismatch,
        arguments: &[Expr],
        at: Location,
    ) -> Checked<T> {
        match mismatch {
            Mismatch::ArgumentCount { expected } => {
                self.fail(at, wrong_count(name, &expected, arguments.len()))
            }
            Mismatch::Argument { index, expected } => {
                let (position, found) = (index + 1, self.quote(arguments[index].ty));
                self.fail(
                    arguments[index].location,
                    format!(
                        "argument {position} of '{name}' has type {found}, but must be {expected}"
                    ),
                )
            }
            Mismatch::Ambiguous { candidates, .. } => {
                let found = self.types().spell_list(arguments.iter().map(|argument| argument.ty));
                let candidates = candidates.join(", ");
                self.fail(at, format!("more than one overload of '{name}' fits the arguments ({found}): {candidates}"))
            }
        }
    }

    fn call_builtin(
        &mut self,
        name: &str,
        choice: Choice,
        arguments: Vec<Expr>,
        at: Location,
    ) -> Checked<Expr> {
        self.warn_of_builtin_call(name, &choice, &arguments, at);
        let overload = choice.overload;
        if overload.builtin == Builtin::Printf {
            self.check_printf(&arguments);
        }
        self.check_packet(&arguments)?;
        let mut result = self.type_from_table(&overload.result);
        // The table does not know what `to_global` and its kin point to.
        if let Some(returned) = self.types().pointee(result)
            && let Some(given) = arguments.first().and_then(|first| self.types().pointee(first.ty))
        {
            result = self.program.types.pointer_to(given.in_space(returned.space()));
        }
        let arguments = arguments.into_iter().zip(&overload.parameters);
        let arguments = check_all(
            arguments.map(|(argument, parameter)| self.builtin_argument(argument, parameter)),
        )?;
        Ok(Expr::new(ExprKind::Builtin(Box::new(overload), arguments), result, at))
    }

    fn builtin_argument(&mut self, argument: Expr, parameter: &CType) -> Checked<Expr> {
        let mut ty = self.type_from_table(parameter);
        if self.type_for_table(argument.ty) == *parameter {
            return Ok(argument);
        }
        if self.is_null(&argument) {
            self.warn_of_null(&argument, ty);
            return Ok(argument.retyped(ty));
        }
        // The table does not say which pointers may be volatile.
        if let Some(mut pointee) = self.types().pointee(ty) {
            pointee.qualifiers.is_volatile = true;
            ty = self.program.types.pointer_to(pointee);
        }
        self.convert(argument, ty)
    }

    fn type_for_table(&self, ty: Type) -> CType {
        if let Some(pointee) = self.types().pointee(ty) {
            let (space, is_const) = (pointee.space(), pointee.qualifiers.is_const);
            return CType::Pointer {
                space,
                is_const,
                pointee: Box::new(self.type_for_table(pointee)),
            };
        }
        match ty.kind {
            Kind::Void => CType::Void,
            Kind::Numbers(element, count) => CType::Numbers { element, count },
            Kind::Atomic(element) => CType::Atomic(element),
            Kind::AtomicFlag => CType::AtomicFlag,
            Kind::Image(image) => CType::Image(image),
            Kind::Sampler => CType::Sampler,
            Kind::Event => CType::Event,
            Kind::Pipe(_, permission) => {
                let packet_bytes = self.types().packet(ty).and_then(|it| self.types().size(it));
                CType::Pipe { permission, packet_bytes: packet_bytes.unwrap_or(0) }
            }
            Kind::Enqueue(ty) => CType::Enqueue(ty),
            Kind::ReserveId => CType::ReserveId,
            _ => CType::Aggregate,
        }
    }

    pub(super) fn type_from_table(&mut self, ty: &CType) -> Type {
        Type::new(match ty {
            CType::Void | CType::Aggregate | CType::Pipe { .. } => Kind::Void,
            CType::Numbers { element, count } => Kind::Numbers(*element, *count),
            CType::NullConstant => Type::INT.kind,
            CType::Pointer { space, is_const, pointee } => {
                let mut pointee = self.type_from_table(pointee).in_space(*space);
                pointee.qualifiers.is_const = *is_const;
                return self.program.types.pointer_to(pointee);
            }
            CType::Atomic(element) => Kind::Atomic(*element),
            CType::AtomicFlag => Kind::AtomicFlag,
            CType::Image(image) => Kind::Image(*image),
            CType::Sampler => Kind::Sampler,
            CType::Event => Kind::Event,
            CType::Enqueue(ty) => Kind::Enqueue(*ty),
            CType::ReserveId => Kind::ReserveId,
        })
    }
}

pub(super) fn wrong_count(name: &str, expected: &str, found: usize) -> String {
    let plural = if expected == "1" { "" } else { "s" };
    format!("'{name}' takes {expected} argument{plural}, not {found}")
}
