//! Prototypes and definitions of functions.

use cranelift_entity::PrimaryMap;
use refcl_builtins::types::AddressSpace;
use refcl_ir::Linkage;
use rustc_hash::FxHashSet;

use super::Checker;
use super::block::OpenLiteral;
use super::declarator::{Declared, Parameter};
use super::portability::redeclaration_problem;
use super::scope::Binding;
use super::statement::Jumps;
use super::tree::{Body, ExprKind, Function, FunctionId, LocalId, Statement, Variable};
use super::types::{Kind, SignatureId, Type};
use crate::diagnostics::Nonportable;
use crate::names::Symbol;
use crate::source::Location;
use crate::syntax::ast::{self, Derivation, Name, Storage};

/// What is known inside the function being checked. Program scope has one too, for temporaries.
#[derive(Default)]
pub(super) struct FunctionState {
    pub id: Option<FunctionId>,
    pub is_kernel: bool,
    pub locals: PrimaryMap<LocalId, Variable>,
    pub jumps: Jumps,
    /// Each is reported at its first use only.
    pub undeclared: FxHashSet<Symbol>,
    /// Whether a statement is missing from the tree because of an error.
    pub is_damaged: bool,
    /// If it is a block literal.
    pub literal: Option<OpenLiteral>,
    /// How many literals it has had, those inside each other included.
    pub literal_count: usize,
}

impl Checker<'_> {
    pub(super) fn declare_function(
        &mut self,
        name: Name,
        specifiers: &ast::Specifiers,
        declared: &Declared,
        signature: SignatureId,
    ) -> FunctionId {
        let signature = self.types().signatures[signature].clone();
        let is_overloadable = declared.attributes.is_overloadable;
        let linkage = match specifiers.storage {
            Some(Storage::Static) => Linkage::Internal,
            _ if specifiers.is_inline && !specifiers.is_kernel => Linkage::Weak,
            _ => Linkage::Exported,
        };
        if &self.names[name.symbol] == "main" {
            self.diagnostics.error(name.location, "an OpenCL C function cannot be called 'main'");
        }
        self.bind(name, Binding::Function);

        let namesakes = self.functions_named.entry(name.symbol).or_default();
        let (types, functions) = (&self.program.types, &mut self.program.functions);
        let same = namesakes
            .iter()
            .find(|&&id| types.same_parameters(&functions[id].signature, &signature));
        let plain =
            namesakes.iter().find(|&&id| !is_overloadable && !functions[id].is_overloadable);
        let earlier = same.or(plain).copied();
        let agrees = |id: &FunctionId| {
            same.is_some() && types.compatible(functions[*id].signature.result, signature.result)
        };
        let id = if let Some(id) = earlier.filter(agrees) {
            let is_static = linkage == Linkage::Internal;
            let problem = redeclaration_problem(&functions[id], is_static, is_overloadable);
            if let Some(problem) = problem {
                self.diagnostics.nonportable(Nonportable::Declaration, name.location, problem);
            }
            if functions[id].linkage == Linkage::Exported {
                functions[id].linkage = linkage;
            }
            id
        } else {
            let id = functions.push(Function {
                name: self.names.shared(name.symbol),
                location: name.location,
                signature,
                linkage,
                is_overloadable,
                kernel: None,
                body: None,
            });
            match earlier {
                None => namesakes.push(id),
                Some(earlier) => {
                    let earlier = functions[earlier].location;
                    self.report_clash("conflicting types for", name, earlier);
                    self.disputed_functions.insert(name.symbol);
                }
            }
            id
        };
        self.warn_of_function(id, name, specifiers);
        self.declare_kernel(id, specifiers.is_kernel, &declared.attributes, name.location);
        id
    }

    pub(super) fn define_function(&mut self, definition: &ast::FunctionDefinition) {
        let ast::FunctionDefinition { specifiers, declarator, body } = definition;
        self.check_storage(specifiers);
        let base = self.specifiers(specifiers);
        let declared = self.declarator(&base, declarator);
        let Some(name) = declarator.name else { return };
        let (Kind::Function(signature), Some(Derivation::Function { .. }), false) = (
            declared.ty.kind,
            declarator.derivations.first(),
            specifiers.storage == Some(Storage::Typedef),
        ) else {
            self.diagnostics
                .error(name.location, "only a function with a parameter list can have a body");
            self.skipped_names.insert(name.symbol);
            return;
        };
        let id = self.declare_function(name, specifiers, &declared, signature);
        let function = &self.program.functions[id];
        let (result, is_kernel) = (function.signature.result, function.kernel.is_some());
        if function.body.is_some() {
            self.report_clash("redefinition of", name, function.location);
        }
        if !result.is_void() && self.storable(result, name.location).is_err() {
            self.program.functions[id].signature.result = Type::ERROR;
        }
        if is_kernel {
            self.define_kernel(id, &declared.parameters);
        }

        let state = FunctionState { id: Some(id), is_kernel, ..FunctionState::default() };
        let outer = std::mem::replace(&mut self.function, state);
        let statements = self.function_body(&declared.parameters, body);
        self.is_dead = false;
        let FunctionState { locals, is_damaged, .. } = std::mem::replace(&mut self.function, outer);
        if !result.is_void()
            && !result.is_error()
            && !is_kernel
            && !is_damaged
            && surely_ends(&statements)
        {
            let message =
                format!("'{}' can end without returning a value", &self.names[name.symbol]);
            self.diagnostics.warning("return-type", body.closing_brace, message);
        }
        let function = &mut self.program.functions[id];
        function.location = name.location;
        function.body =
            Some(Body { locals, captures: Vec::new(), statements, end: body.closing_brace });
    }

    pub(super) fn function_body(
        &mut self,
        parameters: &[Parameter],
        body: &ast::Block,
    ) -> Vec<Statement> {
        let mut statements = Vec::new();
        self.in_block(body.closing_brace, |checker| {
            for parameter in parameters {
                checker.define_parameter(parameter.name, parameter.ty, parameter.location);
            }
            checker.items(&body.items, &mut statements);
        });
        self.check_gotos();
        statements
    }

    fn define_parameter(&mut self, name: Option<Name>, ty: Type, at: Location) {
        let ty = self.storable(ty, at).unwrap_or(Type::ERROR).in_space(AddressSpace::Private);
        let local = self.new_temporary(ty, at);
        if let Some(name) = name {
            self.function.locals[local].name = self.names.shared(name.symbol);
            self.scopes.names.insert(name, Binding::Local(local));
        }
    }
}

/// Whether some path runs past the last statement. In doubt it says no, as a warning hangs on it.
fn surely_ends(statements: &[Statement]) -> bool {
    statements.iter().all(|statement| match statement {
        Statement::Return(..) | Statement::Goto(..) | Statement::Switch(_) => false,
        Statement::Expression(expr) => {
            !matches!(expr.kind, ExprKind::Unreachable | ExprKind::Statements(..))
        }
        Statement::If { condition, then, otherwise } => match condition.bits() {
            Some(0) => surely_ends(otherwise),
            Some(_) => surely_ends(then),
            None => surely_ends(otherwise) || surely_ends(then),
        },
        Statement::Loop(repeat) => {
            repeat.tests_first
                && repeat.condition.as_ref().is_some_and(|test| test.bits().is_none())
        }
        Statement::Declare(..) | Statement::Label(..) => true,
    })
}
