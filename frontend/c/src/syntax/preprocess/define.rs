//! Macro definitions: `#define` and `#undef`, and the table that they fill.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::predefined::{self, Computed};
use crate::names::Symbol;
use crate::source::{Location, Origin};
use crate::syntax::lexer::{Lexer, Token, TokenKind};

#[derive(Clone, Default)]
pub enum Binding {
    /// Not yet looked for among the predefined macros, which are lexed only when first used.
    #[default]
    Unseen,
    Undefined,
    Defined(Definition),
}

#[derive(Clone)]
pub enum Definition {
    Written(Rc<Macro>),
    Computed(Computed),
}

pub struct Macro {
    /// None for an object-like macro.
    pub parameters: Option<Parameters>,
    pub body: Vec<Element>,
    /// None for a predefined macro.
    pub defined_at: Option<Location>,
    pub is_expanding: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parameters {
    /// With the one that takes the variable arguments.
    pub count: usize,
    pub is_variadic: bool,
}

/// One operand in a macro's body.
pub struct Element {
    pub token: Token,
    pub role: Role,
    /// Whether `#` stands before it.
    pub is_stringified: bool,
    /// Whether `##` stands before it.
    pub is_pasted: bool,
}

pub enum Role {
    Verbatim,
    Parameter(usize),
    /// `__VA_OPT__(...)`
    IfVariableArguments(Vec<Element>),
}

/// A place and a message.
type Mistake = (Location, &'static str);

/// The parameters that a body may name.
#[derive(Default)]
struct Scope {
    parameters: Option<Parameters>,
    positions: FxHashMap<Symbol, usize>,
}

impl Preprocessor<'_> {
    pub(super) fn lookup(&mut self, name: Symbol) -> Option<Definition> {
        if matches!(self.macros[name], Binding::Unseen) {
            self.macros[name] = self.predefine(name).map_or(Binding::Undefined, Binding::Defined);
        }
        match &self.macros[name] {
            Binding::Defined(definition) => Some(definition.clone()),
            Binding::Unseen | Binding::Undefined => None,
        }
    }

    fn predefine(&mut self, name: Symbol) -> Option<Definition> {
        let name = &self.tables.names[name];
        if let Some(computed) = Computed::named(name) {
            return Some(Definition::Computed(computed));
        }
        let text = predefined::definition(name, &self.environment)?;
        let tokens = Lexer::tokens_at(&text, Location::default(), &mut self.tables.names);
        self.parse_macro(&tokens, None).ok().map(|it| Definition::Written(Rc::new(it)))
    }

    pub(super) fn macro_name(&mut self, directive: Token, line: &[Token]) -> Option<Token> {
        let first = line.first().copied();
        let name =
            first.filter(|&it| it.kind == TokenKind::Identifier && self.spelling(it) != "defined");
        if name.is_none() {
            let message = format!("expected a macro name after '#{}'", self.spelling(directive));
            self.error(first.unwrap_or(directive).location, message);
        }
        name
    }

    pub(super) fn undefine(&mut self, directive: Token, line: &[Token]) {
        if let Some(name) = self.macro_name(directive, line) {
            self.macros[name.spelling] = Binding::Undefined;
        }
    }

    pub(super) fn define(&mut self, directive: Token, line: &[Token]) {
        let Some(name) = self.macro_name(directive, line) else { return };
        let mut tokens = line[1..].to_vec();
        for token in &mut tokens {
            let macro_name = self.tables.names.shared(name.spelling);
            let origin = Origin { macro_name, written: token.location };
            token.location.origin = self.tables.sources.add_origin(origin).into();
        }
        let new = self.parse_macro(&tokens, Some(name.location)).unwrap_or_else(|(at, message)| {
            self.error(Location::new(at.start, at.end), message);
            // Its uses are then passed over in silence.
            let body = vec![Element::verbatim(Token { kind: TokenKind::Invalid, ..name })];
            Macro { parameters: None, body, defined_at: None, is_expanding: Cell::new(false) }
        });
        if let Some(Definition::Written(old)) = self.lookup(name.spelling)
            && let Some(defined_at) = old.defined_at
            && (old.parameters != new.parameters || !same_body(&old.body, &new.body))
        {
            self.warning(
                "macro-redefined",
                name.location,
                format!("macro '{}' is redefined", self.spelling(name)),
            );
            self.tables.diagnostics.note(defined_at, "the previous definition is here");
        }
        self.macros[name.spelling] = Binding::Defined(Definition::Written(Rc::new(new)));
    }

    /// `tokens` are those after the macro's name.
    fn parse_macro(&mut self, tokens: &[Token], at: Option<Location>) -> Result<Macro, Mistake> {
        let (scope, body) = match tokens {
            [open, ..] if open.kind == TokenKind::OpenParen && !open.follows_space => {
                let close = tokens.iter().position(|token| token.kind == TokenKind::CloseParen);
                let close =
                    close.ok_or((open.location, "expected ')' after the macro's parameters"))?;
                (self.parse_parameters(&tokens[1..close], open.location)?, &tokens[close + 1..])
            }
            _ => (Scope::default(), tokens),
        };
        let is_variadic = scope.parameters.is_some_and(|parameters| parameters.is_variadic);
        let body = self.parse_body(body, &scope, is_variadic)?;
        Ok(Macro {
            parameters: scope.parameters,
            body,
            defined_at: at,
            is_expanding: Cell::new(false),
        })
    }

    fn parse_parameters(&mut self, list: &[Token], open: Location) -> Result<Scope, Mistake> {
        use TokenKind::{Comma, Ellipsis, Identifier};
        let mut positions = FxHashMap::default();
        let mut is_variadic = false;
        for parameter in list.split(|token| token.kind == Comma).filter(|_| !list.is_empty()) {
            let location = parameter.first().map_or(open, |token| token.location);
            if is_variadic {
                return Err((location, "'...' must be the macro's last parameter"));
            }
            let name;
            (name, is_variadic) = match *parameter {
                [Token { kind: Identifier, spelling, .. }] => (spelling, false),
                [Token { kind: Identifier, spelling, .. }, Token { kind: Ellipsis, .. }] => {
                    (spelling, true)
                }
                [Token { kind: Ellipsis, .. }] => (self.tables.names.intern("__VA_ARGS__"), true),
                _ => return Err((location, "expected the name of a macro parameter")),
            };
            if positions.insert(name, positions.len()).is_some() {
                return Err((location, "two of the macro's parameters have this name"));
            }
        }
        Ok(Scope {
            parameters: Some(Parameters { count: positions.len(), is_variadic }),
            positions,
        })
    }

    fn parse_body(
        &self,
        mut tokens: &[Token],
        scope: &Scope,
        allows_optional: bool,
    ) -> Result<Vec<Element>, Mistake> {
        let mut body = Vec::new();
        while let Some(&first) = tokens.first() {
            let is_pasted = take(&mut tokens, TokenKind::HashHash).is_some();
            if is_pasted && (body.is_empty() || tokens.is_empty()) {
                return Err((first.location, "'##' cannot be at either end of a macro"));
            }
            let hash = scope.parameters.and_then(|_| take(&mut tokens, TokenKind::Hash));
            let lone_hash = (first.location, "'#' must be followed by a macro parameter");
            let mut token = *tokens.split_off_first().ok_or(lone_hash)?;
            let role = match scope.positions.get(&token.spelling) {
                Some(&position) => Role::Parameter(position),
                None if allows_optional && self.spelling(token) == "__VA_OPT__" => {
                    let inner = take_parenthesized(&mut tokens)
                        .ok_or((token.location, "'__VA_OPT__' needs parentheses"))?;
                    Role::IfVariableArguments(self.parse_body(inner, scope, false)?)
                }
                None if hash.is_some() => return Err(lone_hash),
                None => Role::Verbatim,
            };
            token.follows_space = !body.is_empty() && hash.unwrap_or(token).follows_space;
            body.push(Element { token, role, is_stringified: hash.is_some(), is_pasted });
        }
        Ok(body)
    }
}

impl Element {
    fn verbatim(token: Token) -> Self {
        Self { token, role: Role::Verbatim, is_stringified: false, is_pasted: false }
    }
}

fn take(tokens: &mut &[Token], kind: TokenKind) -> Option<Token> {
    (tokens.first()?.kind == kind).then(|| tokens.split_off_first().copied())?
}

fn take_parenthesized<'a>(tokens: &mut &'a [Token]) -> Option<&'a [Token]> {
    take(tokens, TokenKind::OpenParen)?;
    let mut depth = 1;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.kind == TokenKind::OpenParen);
        depth -= i32::from(token.kind == TokenKind::CloseParen);
        depth == 0
    })?;
    let inner = &tokens[..close];
    *tokens = &tokens[close + 1..];
    Some(inner)
}

fn same_body(old: &[Element], new: &[Element]) -> bool {
    let key = |it: &Element| (it.token.spelling, it.is_stringified, it.is_pasted);
    old.iter().map(key).eq(new.iter().map(key))
}
