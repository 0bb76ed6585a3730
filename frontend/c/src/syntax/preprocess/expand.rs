//! Finds macro calls and rescans their results.
//!
//! A macro is switched off while its result is on the stack of expansions, and its name is painted
//! if it is read then. That does the work of hide sets in constant time for each token.

use std::rc::Rc;

use super::define::{Definition, Macro, Parameters};
use super::predefined::{self, Computed};
use super::{MAX_NESTING, Preprocessor};
use crate::source::Location;
use crate::syntax::Fatal;
use crate::syntax::lexer::{Token, TokenKind};

pub struct Expansion {
    tokens: std::vec::IntoIter<Token>,
    /// None for tokens that are expanded on their own: reading stops at their end.
    of: Option<Rc<Macro>>,
}

pub struct Call {
    pub arguments: Vec<Vec<Token>>,
    /// From the macro's name to the closing parenthesis.
    pub location: Location,
}

impl Preprocessor<'_> {
    pub(super) fn next_unexpanded(&mut self) -> Result<Option<Token>, Fatal> {
        while let Some(expansion) = self.expansions.last_mut() {
            if let Some(mut token) = expansion.tokens.next() {
                token.is_painted |= token.kind == TokenKind::Identifier
                    && matches!(self.lookup(token.spelling), Some(Definition::Written(it)) if it.is_expanding.get());
                return Ok(Some(token));
            }
            if !self.pop_finished_macro() {
                return Ok(None);
            }
        }
        self.next_in_text()
    }

    fn pop_finished_macro(&mut self) -> bool {
        let finished = self.expansions.pop_if(|it| it.of.is_some() && it.tokens.len() == 0);
        finished.and_then(|it| it.of).map(|it| it.is_expanding.set(false)).is_some()
    }

    fn parenthesis_follows(&mut self) -> bool {
        while self.pop_finished_macro() {}
        let next = match self.expansions.last() {
            Some(expansion) => expansion.tokens.as_slice().first().copied(),
            None => self.peek_in_file(),
        };
        next.is_some_and(|token| token.kind == TokenKind::OpenParen)
    }

    pub(super) fn next_expanded(&mut self) -> Result<Option<Token>, Fatal> {
        // A macro that expands to nothing still leaves its space.
        let mut follows_space = false;
        while let Some(mut token) = self.next_unexpanded()? {
            token.follows_space |= follows_space;
            let may_expand = token.kind == TokenKind::Identifier && !token.is_painted;
            let definition = match may_expand.then(|| self.lookup(token.spelling)).flatten() {
                Some(Definition::Written(definition)) => definition,
                Some(Definition::Computed(computed)) => {
                    return self.compute(computed, token).map(Some);
                }
                None => return Ok(Some(token)),
            };
            let call = match definition.parameters {
                None => Call { arguments: Vec::new(), location: token.location },
                Some(_) if !self.parenthesis_follows() => return Ok(Some(token)),
                Some(parameters) => match self.read_call(token, parameters)? {
                    Some(call) => call,
                    None => return Ok(Some(Token { kind: TokenKind::Invalid, ..token })),
                },
            };
            let mut tokens = self.substitute(&definition, &call)?;
            if let Some(first) = tokens.first_mut() {
                first.follows_space = false;
            }
            follows_space = token.follows_space;
            definition.is_expanding.set(true);
            self.expansions.push(Expansion { tokens: tokens.into_iter(), of: Some(definition) });
        }
        Ok(None)
    }

    /// Runs `read` with `tokens` as all that there is to read.
    pub(super) fn in_isolation<T>(
        &mut self,
        tokens: Vec<Token>,
        read: impl FnOnce(&mut Self) -> Result<T, Fatal>,
    ) -> Result<T, Fatal> {
        if self.nesting == MAX_NESTING {
            let location = tokens.first().map(|token| token.location).unwrap_or_default();
            let message = format!("macro calls nest deeper than the limit of {MAX_NESTING}");
            return Err(self.tables.fatal(location, message));
        }
        self.nesting += 1;
        self.expansions.push(Expansion { tokens: tokens.into_iter(), of: None });
        let result = read(self)?;
        while self.next_unexpanded()?.is_some() {}
        self.expansions.pop();
        self.nesting -= 1;
        Ok(result)
    }

    pub(super) fn expand_all(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Fatal> {
        self.in_isolation(tokens, |this| {
            std::iter::from_fn(|| this.next_expanded().transpose()).collect()
        })
    }

    /// Reads from the opening parenthesis. None after an error.
    fn read_call(&mut self, name: Token, parameters: Parameters) -> Result<Option<Call>, Fatal> {
        let Parameters { count, is_variadic } = parameters;
        self.next_unexpanded()?;
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut depth = 0;
        let close = loop {
            let Some(token) = self.next_unexpanded()? else {
                let message = format!("the call of macro '{}' has no ')'", self.spelling(name));
                return Err(self.tables.fatal(name.location, message));
            };
            self.charge(1, name.location)?;
            match token.kind {
                TokenKind::CloseParen if depth == 0 => break token,
                TokenKind::Comma
                    if depth == 0 && !(is_variadic && arguments.len() + 1 == count) =>
                {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen => depth -= 1,
                _ => {}
            }
            argument.push(token);
        };
        if count > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        let location = name.location.to(close.location);
        if arguments.len() != count {
            let (least, needed) = if is_variadic { ("at least ", count - 1) } else { ("", count) };
            let (name, given) = (self.spelling(name), arguments.len());
            let plural = if needed == 1 { "" } else { "s" };
            let message =
                format!("macro '{name}' takes {least}{needed} argument{plural}, not {given}");
            self.error(location, message);
            return Ok(None);
        }
        Ok(Some(Call { arguments, location }))
    }

    fn compute(&mut self, computed: Computed, name: Token) -> Result<Token, Fatal> {
        let position = || self.tables.sources.position(name.location);
        let value = match computed {
            Computed::File => {
                let text = format!("\"{}\"", super::substitute::escape(position().file_name));
                self.charge(text.len(), name.location)?;
                return Ok(self.respell(name, TokenKind::String, &text));
            }
            Computed::Line => position().shown_line(),
            Computed::Counter => {
                self.counter += 1;
                i64::from(self.counter - 1)
            }
            _ if !self.parenthesis_follows() => return Ok(name),
            _ => {
                let call = self.read_call(name, Parameters { count: 1, is_variadic: false })?;
                let argument = call.and_then(|mut call| call.arguments.pop()).unwrap_or_default();
                i64::from(if computed == Computed::HasInclude {
                    self.header_name(argument)?.is_some_and(|it| self.has_header(it))
                } else {
                    predefined::has(computed, &self.spell(&argument)?, self.environment.dialect)
                })
            }
        };
        Ok(self.respell(name, TokenKind::Number, &value.to_string()))
    }
}
