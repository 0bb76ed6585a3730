//! Puts a call's arguments into a macro's body, with `#` and `##`.

use super::Preprocessor;
use super::define::{Element, Macro, Role};
use super::expand::Call;
use crate::source::Location;
use crate::syntax::Fatal;
use crate::syntax::lexer::{Token, TokenKind, single_token};

struct Arguments<'a> {
    call: &'a Call,
    /// The position of the variable arguments.
    variable: Option<usize>,
    /// Each is expanded when first needed, and only once.
    expanded: Vec<Option<Vec<Token>>>,
}

impl Preprocessor<'_> {
    pub(super) fn substitute(&mut self, called: &Macro, call: &Call) -> Result<Vec<Token>, Fatal> {
        let variable = called.parameters.filter(|it| it.is_variadic).map(|it| it.count - 1);
        let expanded = vec![None; call.arguments.len()];
        self.fill(&called.body, &mut Arguments { call, variable, expanded })
    }

    fn fill(&mut self, body: &[Element], arguments: &mut Arguments) -> Result<Vec<Token>, Fatal> {
        let call = arguments.call;
        let mut result: Vec<Token> = Vec::with_capacity(body.len());
        // Where the left operand of a `##` starts. Empty operands paste as nothing.
        let mut left_operand = 0;
        for (index, element) in body.iter().enumerate() {
            // A predefined macro has no text to point to.
            let origin = element.token.location.origin.expand().or(call.location.origin.expand());
            let location = Location { origin: origin.into(), ..call.location };
            let token = Token { location, ..element.token };
            let start = result.len();
            let is_operand = element.is_stringified
                || element.is_pasted
                || body.get(index + 1).is_some_and(|next| next.is_pasted);
            match element.role {
                Role::Verbatim => result.push(token),
                Role::Parameter(position) if is_operand => result.extend(&call.arguments[position]),
                Role::Parameter(position) => result.extend(self.expanded(position, arguments)?),
                Role::IfVariableArguments(ref inner) => {
                    if !self.expanded(call.arguments.len() - 1, arguments)?.is_empty() {
                        result.extend(self.fill(inner, arguments)?);
                    }
                }
            }
            self.charge((result.len() - start).max(1), location)?;
            if element.is_stringified {
                let string = self.stringify(result.split_off(start), token)?;
                result.push(string);
            }
            if let Some(first) = result.get_mut(start) {
                first.follows_space = token.follows_space;
            }

            if !element.is_pasted {
                left_operand = start;
            } else if left_operand < start {
                let is_variable =
                    matches!(element.role, Role::Parameter(it) if Some(it) == arguments.variable);
                if is_variable && result[start - 1].kind == TokenKind::Comma {
                    // `, ## __VA_ARGS__` pastes nothing, and drops a comma that nothing follows.
                    result.truncate(result.len() - usize::from(result.len() == start));
                } else if start < result.len() {
                    let right = result.remove(start);
                    result[start - 1] = self.paste(result[start - 1], right, location)?;
                }
            }
        }
        Ok(result)
    }

    fn expanded<'a>(
        &mut self,
        position: usize,
        all: &'a mut Arguments,
    ) -> Result<&'a [Token], Fatal> {
        Ok(match &mut all.expanded[position] {
            Some(tokens) => tokens,
            empty => empty.insert(self.expand_all(all.call.arguments[position].clone())?),
        })
    }

    fn stringify(&mut self, mut tokens: Vec<Token>, place: Token) -> Result<Token, Fatal> {
        for token in &mut tokens {
            if matches!(
                token.kind,
                TokenKind::String | TokenKind::Character | TokenKind::UnclosedQuote
            ) {
                let escaped = escape(self.spelling(*token));
                self.charge(escaped.len(), place.location)?;
                *token = self.respell(*token, token.kind, &escaped);
            }
        }
        let text = format!("\"{}\"", self.spell(&tokens)?);
        Ok(self.respell(place, TokenKind::String, &text))
    }

    fn paste(&mut self, left: Token, right: Token, location: Location) -> Result<Token, Fatal> {
        let (first, second) = (self.spelling(left), self.spelling(right));
        let text = [first, second].concat();
        let kind = single_token(&text);
        if kind.is_none() && left.kind != TokenKind::Invalid {
            let message = format!("pasting '{first}' and '{second}' does not give one token");
            self.error(location, message);
        }
        self.charge(text.len(), location)?;
        Ok(self.respell(Token { location, ..left }, kind.unwrap_or(TokenKind::Invalid), &text))
    }
}

/// The text as it is written inside a string literal.
pub fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
