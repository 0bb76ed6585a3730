//! Evaluates the expression of an `#if`, in 64 bits, by precedence climbing.

use refcl_builtins::types::Arithmetic;

use super::{MAX_NESTING, Preprocessor};
use crate::names::Names;
use crate::source::Location;
use crate::syntax::lexer::{Token, TokenKind};
use crate::syntax::{Fatal, literal};

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Self {
        Self { bits: holds.into(), is_unsigned: false }
    }
}

/// The error is a place and a message.
type Evaluated = Result<Value, (Location, String)>;

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, directive: Token, line: Vec<Token>) -> Result<bool, Fatal> {
        let end = line.last().unwrap_or(&directive).location.after();
        let tokens = self.in_isolation(line, Self::expand_condition)?;
        if tokens.iter().any(|token| token.kind == TokenKind::Invalid) {
            return Ok(false);
        }
        let mut evaluator = Evaluator { tokens: &tokens, names: &self.tables.names, end, depth: 0 };
        let value = evaluator.expression(0, true).and_then(|value| match evaluator.tokens {
            [] => Ok(value),
            _ => Err(evaluator.expected("an operator")),
        });
        Ok(value.map_err(|(at, message)| self.error(at, message)).is_ok_and(|it| it.bits != 0))
    }

    /// Expands macros, and answers `defined`.
    fn expand_condition(&mut self) -> Result<Vec<Token>, Fatal> {
        let mut tokens = Vec::new();
        while let Some(token) = self.next_expanded()? {
            tokens.push(if self.spelling(token) == "defined" {
                self.defined(token)?
            } else {
                token
            });
        }
        Ok(tokens)
    }

    fn defined(&mut self, operator: Token) -> Result<Token, Fatal> {
        let is = |token: Option<Token>, kind| token.is_some_and(|token| token.kind == kind);
        let mut operand = self.next_unexpanded()?;
        let mut is_closed = true;
        if is(operand, TokenKind::OpenParen) {
            operand = self.next_unexpanded()?;
            is_closed = is(self.next_unexpanded()?, TokenKind::CloseParen);
        }
        let Some(name) = operand.filter(|name| name.kind == TokenKind::Identifier && is_closed)
        else {
            self.error(operator.location, "'defined' takes the name of one macro");
            return Ok(Token { kind: TokenKind::Invalid, ..operator });
        };
        let answer = if self.lookup(name.spelling).is_some() { "1" } else { "0" };
        Ok(self.respell(operator, TokenKind::Number, answer))
    }
}

struct Evaluator<'a> {
    tokens: &'a [Token],
    names: &'a Names,
    end: Location,
    depth: usize,
}

const CONDITIONAL_PRECEDENCE: u8 = 1;
const UNARY_PRECEDENCE: u8 = 12;

fn precedence(operator: TokenKind) -> Option<u8> {
    use TokenKind as Kind;
    Some(match operator {
        Kind::Comma => 0,
        Kind::Question => CONDITIONAL_PRECEDENCE,
        Kind::OrOr => 2,
        Kind::AndAnd => 3,
        Kind::Bar => 4,
        Kind::Caret => 5,
        Kind::Ampersand => 6,
        Kind::EqualEqual | Kind::BangEqual => 7,
        Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual => 8,
        Kind::ShiftLeft | Kind::ShiftRight => 9,
        Kind::Plus | Kind::Minus => 10,
        Kind::Star | Kind::Slash | Kind::Percent => 11,
        _ => return None,
    })
}

impl Evaluator<'_> {
    fn place(&self) -> Location {
        self.tokens.first().map_or(self.end, |token| token.location)
    }

    fn expected(&self, what: &str) -> (Location, String) {
        (self.place(), format!("expected {what} in the condition"))
    }

    /// An expression, and the token that closes it.
    fn closed_by(&mut self, kind: TokenKind, spelling: &str, is_live: bool) -> Evaluated {
        let value = self.expression(0, is_live)?;
        if self.tokens.first().is_none_or(|token| token.kind != kind) {
            return Err(self.expected(spelling));
        }
        self.tokens = &self.tokens[1..];
        Ok(value)
    }

    /// An operand that `&&`, `||` or `?:` passes over is not live, and may divide by zero.
    fn expression(&mut self, lowest: u8, is_live: bool) -> Evaluated {
        if self.depth == MAX_NESTING {
            let message = format!("the condition nests deeper than the limit of {MAX_NESTING}");
            return Err((self.place(), message));
        }
        self.depth += 1;
        let mut left = self.operand(is_live)?;
        while let Some((operator, rest)) = self.tokens.split_first()
            && let Some(level) = precedence(operator.kind).filter(|&level| level >= lowest)
        {
            self.tokens = rest;
            let holds = left.bits != 0;
            if operator.kind == TokenKind::Question {
                let then = self.closed_by(TokenKind::Colon, "':'", is_live && holds)?;
                let otherwise = self.expression(CONDITIONAL_PRECEDENCE, is_live && !holds)?;
                let bits = if holds { then.bits } else { otherwise.bits };
                left = Value { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned };
                continue;
            }
            let is_decided = matches!(
                (operator.kind, holds),
                (TokenKind::OrOr, true) | (TokenKind::AndAnd, false)
            );
            let right = self.expression(level + 1, is_live && !is_decided)?;
            if is_live
                && right.bits == 0
                && matches!(operator.kind, TokenKind::Slash | TokenKind::Percent)
            {
                return Err((operator.location, "division by zero in the condition".into()));
            }
            left = apply(operator.kind, left, right);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, is_live: bool) -> Evaluated {
        let no_value = self.expected("a value");
        let Some(token) = self.tokens.split_off_first() else { return Err(no_value) };
        let text = &self.names[token.spelling];
        let number = match token.kind {
            TokenKind::Identifier => return Ok(Value::truth(text == "true")),
            TokenKind::OpenParen => return self.closed_by(TokenKind::CloseParen, "')'", is_live),
            TokenKind::Plus | TokenKind::Minus | TokenKind::Tilde | TokenKind::Bang => {
                let value = self.expression(UNARY_PRECEDENCE, is_live)?;
                return Ok(match token.kind {
                    TokenKind::Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    TokenKind::Tilde => Value { bits: !value.bits, ..value },
                    TokenKind::Bang => Value::truth(value.bits == 0),
                    _ => value,
                });
            }
            TokenKind::Number => literal::number(text, Arithmetic::Double),
            TokenKind::Character => literal::character(text),
            _ => return Err(no_value),
        };
        let literal::Number { ty, bits } =
            number.map_err(|message| (token.location, message))?.value;
        match ty {
            Arithmetic::Int => Ok(Value { bits: bits as i32 as u64, is_unsigned: false }),
            // Here every constant has 64 bits, so 0xFFFFFFFF is signed.
            Arithmetic::UInt | Arithmetic::Long => {
                Ok(Value { bits, is_unsigned: text.contains(['u', 'U']) })
            }
            Arithmetic::ULong => Ok(Value { bits, is_unsigned: true }),
            _ => Err((token.location, "a condition cannot have a floating constant".into())),
        }
    }
}

fn apply(operator: TokenKind, left: Value, right: Value) -> Value {
    use TokenKind as Kind;
    let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let widen =
        |value: Value| if is_unsigned { value.bits.into() } else { i128::from(value.bits as i64) };
    let (a, b) = (widen(left), widen(right));
    let result = match operator {
        Kind::OrOr => return Value::truth(a != 0 || b != 0),
        Kind::AndAnd => return Value::truth(a != 0 && b != 0),
        Kind::EqualEqual => return Value::truth(a == b),
        Kind::BangEqual => return Value::truth(a != b),
        Kind::Less => return Value::truth(a < b),
        Kind::Greater => return Value::truth(a > b),
        Kind::LessEqual => return Value::truth(a <= b),
        Kind::GreaterEqual => return Value::truth(a >= b),
        Kind::Bar => a | b,
        Kind::Caret => a ^ b,
        Kind::Ampersand => a & b,
        Kind::ShiftLeft => a << right.bits.min(64),
        Kind::ShiftRight => a >> right.bits.min(64),
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::Star => a.wrapping_mul(b),
        Kind::Slash => a.checked_div(b).unwrap_or(0),
        Kind::Percent => a.checked_rem(b).unwrap_or(0),
        _ => return right,
    };
    Value { bits: result as u64, is_unsigned }
}
