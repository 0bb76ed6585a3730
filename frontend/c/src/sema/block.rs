//! Blocks: their types, their literals, their variables and calls of them.
//!
//! OpenCL C lets no block be passed, returned, assigned or chosen, so the literal behind each use
//! is known here, and nothing of a block is left at run time. A literal becomes a function, with
//! one more parameter for each variable that it captures. A block variable becomes a copy of each
//! such variable, taken where it is declared, and a call passes those copies.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::{AddressSpace, Arithmetic};
use refcl_ir::Linkage;
use rustc_hash::FxHashMap;

use super::function::FunctionState;
use super::scope::Binding;
use super::specifier::Base;
use super::tree::{
    Body, Expr, ExprKind, Function, FunctionId, Initializer, LocalId, Place, Statement, Variable,
};
use super::types::{Kind, Type};
use super::{Checked, Checker, Reported, check_all, valid};
use crate::source::Location;
use crate::syntax::ast::{self, Name, Storage};

/// Nested literals and the uses of a block variable each repeat what is captured.
const MAX_CAPTURES: usize = 1 << 20;

/// A literal whose body is being checked.
pub(super) struct OpenLiteral {
    /// That of the scope which it stands in. Names of this depth or less are outside it.
    depth: usize,
    /// For each local of the function around it that it uses, the copy in the literal.
    captures: FxHashMap<LocalId, LocalId>,
    result: ResultType,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ResultType {
    Written,
    /// The first `return` will give it.
    Unknown,
    Inferred,
}

pub(super) struct BlockVariable {
    value: Checked<Expr>,
    /// Whether it is static or at program scope.
    is_lasting: bool,
}

impl Checker<'_> {
    pub(super) fn block_type(&mut self, function: Type, at: Location) -> Checked<Type> {
        self.require(Capability::FeatureDeviceEnqueue, |_| "a block".to_owned(), at)?;
        match valid(function)?.kind {
            Kind::Function(signature) => Ok(Type::new(Kind::Block(signature))),
            _ => self.fail(at, "a block needs a list of parameters, as in 'int (^name)(void)'"),
        }
    }

    pub(super) fn block_literal(
        &mut self,
        literal: &ast::BlockLiteral,
        at: Location,
    ) -> Checked<Expr> {
        let ast::BlockLiteral { specifiers, declarator, body } = literal;
        let (base, result) = match specifiers {
            Some(specifiers) => (self.specifiers(specifiers), ResultType::Written),
            None => {
                let base = Base { alias: Type::VOID.into(), attributes: Default::default() };
                (base, ResultType::Unknown)
            }
        };
        let declared = self.declarator(&base, declarator);
        let Kind::Block(signature) = self.block_type(declared.ty, declarator.location)?.kind else {
            return Err(Reported);
        };
        let name = self.next_block_name().into();
        let id = self.program.functions.push(Function {
            name,
            location: declarator.location,
            signature: self.types().signatures[signature].clone(),
            linkage: Linkage::Internal,
            is_overloadable: false,
            kernel: None,
            body: None,
        });

        let open =
            OpenLiteral { depth: self.scopes.depth(), captures: FxHashMap::default(), result };
        let state = FunctionState { id: Some(id), literal: Some(open), ..Default::default() };
        self.enclosing.push(std::mem::replace(&mut self.function, state));
        let was_dead = self.is_dead;
        let statements = self.function_body(&declared.parameters, body);
        self.is_dead = was_dead;
        let outer = self.enclosing.pop().ok_or(Reported)?;
        let FunctionState { locals, literal, .. } = std::mem::replace(&mut self.function, outer);

        let mut pairs = Vec::from_iter(literal.ok_or(Reported)?.captures);
        pairs.sort_by_key(|&(_, copy)| copy.as_u32());
        let (originals, captures): (Vec<_>, _) = pairs.into_iter().unzip();
        let values = check_all(originals.into_iter().map(|it| self.captured_value(it, at)))?;
        let function = &mut self.program.functions[id];
        self.program.types.signatures[signature].result = function.signature.result;
        function.signature.parameters.extend(values.iter().map(|value| value.ty));
        function.body = Some(Body { locals, captures, statements, end: body.closing_brace });
        Ok(Expr::new(ExprKind::Block(id, values), Type::new(Kind::Block(signature)), at))
    }

    /// `sort_block2` for the second literal in `sort`. Findings call a child launch by this.
    fn next_block_name(&mut self) -> String {
        let mut states = self.enclosing.iter_mut().chain([&mut self.function]);
        let Some(outermost) = states.next() else { unreachable!("the chain ends in a state") };
        outermost.literal_count += 1;
        let owner = outermost.id.map_or("program", |id| &self.program.functions[id].name);
        format!("{owner}_block{}", outermost.literal_count)
    }

    /// No kernel takes a `bool`, so one is passed as the byte that holds it.
    fn captured_value(&mut self, local: LocalId, at: Location) -> Checked<Expr> {
        let ty = valid(self.function.locals[local].ty)?;
        let value = self.load(Expr::place(Place::Local(local), ty, at))?;
        Ok(if value.ty == Type::BOOL { self.with_element(value, Arithmetic::UChar) } else { value })
    }

    /// What stands here for a local that was declared at this depth. Each literal between there and
    /// here gets a copy of it.
    pub(super) fn captured(
        &mut self,
        mut local: LocalId,
        depth: usize,
        at: Location,
    ) -> Checked<LocalId> {
        if self.function.literal.as_ref().is_none_or(|it| it.depth < depth) {
            return Ok(local);
        }
        self.count_captures(0, at)?;
        let mut states = Vec::from_iter(self.enclosing.iter_mut().chain([&mut self.function]));
        for level in 1..states.len() {
            let [.., outer, inner] = &mut states[..=level] else { continue };
            let Some(literal) = inner.literal.as_mut().filter(|it| it.depth >= depth) else {
                continue;
            };
            if let Some(&copy) = literal.captures.get(&local) {
                local = copy;
                continue;
            }
            let Variable { ref name, ty, location, scope_end, known } = outer.locals[local];
            let types = &mut self.program.types;
            let decayed = types.element(ty).map_or(ty.unqualified(), |it| types.pointer_to(it));
            let mut ty = decayed.in_space(AddressSpace::Private);
            ty.qualifiers.is_const = true;
            let variable = Variable { name: name.clone(), ty, location, scope_end, known };
            let copy = inner.locals.push(variable);
            literal.captures.insert(local, copy);
            self.captures_made += 1;
            local = copy;
        }
        Ok(local)
    }

    fn count_captures(&mut self, more: usize, at: Location) -> Checked<()> {
        self.captures_made += more;
        if self.captures_made <= MAX_CAPTURES {
            return Ok(());
        }
        self.fail(at, format!("the program's blocks capture more than {MAX_CAPTURES} variables"))
    }

    /// Takes in a `return`, in case it is in a literal that does not say what it returns.
    pub(super) fn infer_result(
        &mut self,
        returned: &Checked<Option<Expr>>,
        at: Location,
    ) -> Checked<()> {
        let (Some(id), Some(literal)) = (self.function.id, &mut self.function.literal) else {
            return Ok(());
        };
        let ty = match returned {
            Ok(value) => value.as_ref().map_or(Type::VOID, |value| value.ty),
            Err(_) => Type::ERROR,
        };
        let (state, earlier) = (literal.result, self.program.functions[id].signature.result);
        if state == ResultType::Unknown {
            literal.result = ResultType::Inferred;
            self.program.functions[id].signature.result =
                self.result_type(ty, at).unwrap_or(Type::ERROR);
        } else if state == ResultType::Inferred && !self.types().compatible(earlier, ty) {
            let (earlier, ty) = (self.quote(earlier), self.quote(ty));
            return self.fail(at, format!("this returns {ty}, but the block returns {earlier}"));
        }
        Ok(())
    }

    pub(super) fn block_variable(
        &mut self,
        name: Name,
        specifiers: &ast::Specifiers,
        ty: Type,
        initializer: Option<&ast::Initializer>,
        out: &mut Vec<Statement>,
    ) {
        let is_lasting = self.scopes.depth() == 0 || specifiers.storage.is_some();
        let value = match initializer {
            _ if specifiers.storage == Some(Storage::Extern) => {
                self.fail(name.location, "a block cannot be 'extern'")
            }
            Some(ast::Initializer::Expr(value)) => self.kept_block(value, ty, is_lasting, out),
            _ => self.fail(name.location, "a block variable must be initialised with a block"),
        };
        self.block_variables.push(BlockVariable { value, is_lasting });
        self.bind(name, Binding::Block(self.block_variables.len() - 1));
    }

    /// Copies what a block captures, and gives the block again with those copies.
    fn kept_block(
        &mut self,
        value: &ast::Expr,
        ty: Type,
        is_lasting: bool,
        out: &mut Vec<Statement>,
    ) -> Checked<Expr> {
        let value = self.value(value)?;
        let at = value.location;
        if !self.types().compatible(value.ty, ty) {
            let (from, to) = (self.quote(value.ty), self.quote(ty.unqualified()));
            return self.fail(at, format!("cannot convert {from} to {to}"));
        }
        let (function, captures) = self.block_parts(value)?;
        if is_lasting && !captures.is_empty() {
            return self.fail(at, "a static block cannot capture variables");
        }
        let copies = check_all(captures.into_iter().map(|value| {
            let ty = value.ty.in_space(AddressSpace::Private);
            let copy = self.new_temporary(ty, at);
            let initializer = Initializer { items: vec![(0, value)], has_gaps: false };
            out.push(Statement::Declare(copy, Some(initializer)));
            self.load(Expr::place(Place::Local(copy), ty, at))
        }))?;
        Ok(Expr::new(ExprKind::Block(function, copies), ty.unqualified(), at))
    }

    /// A use of a block variable that was declared at this depth.
    pub(super) fn block_named(
        &mut self,
        index: usize,
        depth: usize,
        at: Location,
    ) -> Checked<Expr> {
        let BlockVariable { value, is_lasting } = &self.block_variables[index];
        if !is_lasting && self.function.literal.as_ref().is_some_and(|it| it.depth >= depth) {
            return self.fail(at, "a block cannot capture another block");
        }
        if let Ok(Expr { kind: ExprKind::Block(_, captures), .. }) = value {
            self.count_captures(captures.len(), at)?;
        }
        Ok(Expr { location: at, ..self.block_variables[index].value.clone()? })
    }

    /// The function of a block, and what it has captured.
    pub(super) fn block_parts(&mut self, block: Expr) -> Checked<(FunctionId, Vec<Expr>)> {
        match block.kind {
            ExprKind::Block(function, captures) => Ok((function, captures)),
            _ => self.fail(block.location, "this must be a block literal or a block variable"),
        }
    }

    pub(super) fn call_block(
        &mut self,
        block: Expr,
        mut arguments: Vec<Expr>,
        at: Location,
    ) -> Checked<Expr> {
        let (function, captures) = self.block_parts(block)?;
        let expected = self.program.functions[function].signature.parameters.len() - captures.len();
        if arguments.len() != expected {
            let name = &self.program.functions[function].name;
            let problem = super::call::wrong_count(name, &expected.to_string(), arguments.len());
            return self.fail(at, problem);
        }
        arguments.extend(captures);
        self.call_function(function, arguments, at)
    }
}
