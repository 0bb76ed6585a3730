//! Parses an expression by precedence climbing.

use logos::Logos;
use refcl_builtins::types::Arithmetic;
use refcl_frontend::{BinaryOp, parse_number};
use refcl_ir::Number;

use super::arithmetic::int;
use super::{Expression, Node};

/// This bounds the depth of the tree, and so every recursion over it.
const MAX_TOKENS: usize = 256;

/// From the loosest to the tightest.
const OPERATORS: &[&[BinaryOp]] = {
    use BinaryOp::*;
    &[
        &[LogicalOr],
        &[LogicalAnd],
        &[BitOr],
        &[BitXor],
        &[BitAnd],
        &[Equal, NotEqual],
        &[Less, LessEqual, Greater, GreaterEqual],
        &[ShiftLeft, ShiftRight],
        &[Add, Subtract],
        &[Multiply, Divide, Remainder],
    ]
};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[A-Za-z_][A-Za-z_0-9]*")]
    Name,
    #[regex(r"(0[xX][0-9a-fA-F]+|[0-9]+)[uUlL]*")]
    #[regex(r"(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)[fF]?")]
    Number,
    #[regex(r"->|<<|>>|<=|>=|==|!=|&&|\|\||\+\+|--|[-+*/%&|^~!<>=?:@.,()\[\]]")]
    Punctuator,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let mut tokens = Vec::new();
        for (token, span) in Token::lexer(text).spanned() {
            let spelling = text.get(span).unwrap_or(text);
            if matches!(spelling, "=" | "++" | "--") {
                return Err(format!("'{spelling}' would change the kernel's state"));
            }
            tokens.push((token.map_err(|()| format!("unexpected '{spelling}'"))?, spelling));
        }
        if tokens.len() > MAX_TOKENS {
            return Err(format!("an expression may have at most {MAX_TOKENS} tokens"));
        }
        let mut parser = Parser { rest: &tokens };
        let mut root = parser.conditional()?;
        if parser.accept("@") {
            root = Node::Elements([root, parser.conditional()?].into());
        }
        match parser.rest {
            [] => Ok(Self { text: text.into(), root }),
            _ => Err(parser.expected("an operator")),
        }
    }
}

struct Parser<'a> {
    rest: &'a [(Token, &'a str)],
}

type Parsed = Result<Node, String>;

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.rest.get(ahead).map_or("", |&(_, spelling)| spelling)
    }

    fn accept(&mut self, spelling: &str) -> bool {
        let is_next = self.peek(0) == spelling;
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn take(&mut self, wanted: Token) -> Option<&'a str> {
        let &(_, spelling) = self.rest.first().filter(|(token, _)| *token == wanted)?;
        self.rest = &self.rest[1..];
        Some(spelling)
    }

    fn require(&mut self, spelling: &str) -> Result<(), String> {
        if self.accept(spelling) { Ok(()) } else { Err(self.expected(&format!("'{spelling}'"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.peek(0) {
            "" => format!("expected {what} at the end"),
            found => format!("expected {what} before '{found}'"),
        }
    }

    fn conditional(&mut self) -> Parsed {
        let condition = self.binary(0)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let if_true = self.conditional()?;
        self.require(":")?;
        Ok(Node::Conditional([condition, if_true, self.conditional()?].into()))
    }

    fn binary(&mut self, loosest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Some((level, operator)) = self.operator().filter(|&(level, _)| level >= loosest) {
            self.rest = &self.rest[1..];
            left = Node::Binary(operator, [left, self.binary(level + 1)?].into());
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(usize, BinaryOp)> {
        OPERATORS.iter().enumerate().find_map(|(level, operators)| {
            Some((level, *operators.iter().find(|it| it.spelling() == self.peek(0))?))
        })
    }

    fn parenthesized_type(&mut self) -> Option<Arithmetic> {
        let (ty, tokens) = match [0, 1, 2, 3].map(|ahead| self.peek(ahead)) {
            ["(", name, ")", _] => (type_named(name)?, 3),
            ["(", "unsigned", name, ")"] => (type_named(&format!("u{name}"))?, 4),
            _ => return None,
        };
        self.rest = &self.rest[tokens..];
        Some(ty)
    }

    fn unary(&mut self) -> Parsed {
        if let Some(ty) = self.parenthesized_type() {
            return Ok(Node::Cast(ty, self.unary()?.into()));
        }
        if self.accept("sizeof") {
            let operand = match self.parenthesized_type() {
                Some(ty) => Node::Number(Number { ty, bits: 0 }),
                None => self.unary()?,
            };
            return Ok(Node::SizeOf(operand.into()));
        }
        fn with(operator: BinaryOp, operand: Node, value: i32) -> Node {
            Node::Binary(operator, [operand, Node::Number(int(value))].into())
        }
        let build: fn(Node) -> Node = match self.peek(0) {
            "*" => dereference,
            "&" => |operand| Node::AddressOf(operand.into()),
            "-" => |operand| with(BinaryOp::Multiply, operand, -1),
            "+" => |operand| with(BinaryOp::Multiply, operand, 1),
            "!" => |operand| with(BinaryOp::Equal, operand, 0),
            "~" => |operand| with(BinaryOp::BitXor, operand, -1),
            _ => return self.postfix(),
        };
        self.rest = &self.rest[1..];
        self.unary().map(build)
    }

    fn postfix(&mut self) -> Parsed {
        let mut node = self.primary()?;
        loop {
            if self.accept("[") {
                node = Node::Index([node, self.conditional()?].into());
                self.require("]")?;
                continue;
            } else if self.accept("->") {
                node = dereference(node);
            } else if !self.accept(".") {
                return Ok(node);
            }
            let member = self.take(Token::Name).ok_or_else(|| self.expected("a member"))?;
            node = Node::Member(node.into(), member.into());
        }
    }

    fn primary(&mut self) -> Parsed {
        if let Some(text) = self.take(Token::Number) {
            Ok(Node::Number(parse_number(text, Arithmetic::Double)?.value))
        } else if let Some(name) = self.take(Token::Name) {
            self.name_or_call(name)
        } else if self.accept("(") {
            let inner = self.conditional()?;
            self.require(")").map(|()| inner)
        } else {
            Err(self.expected("an expression"))
        }
    }

    fn name_or_call(&mut self, name: &str) -> Parsed {
        if !self.accept("(") {
            return Ok(match name {
                "true" | "false" => Node::Number(int((name == "true").into())),
                _ => Node::Name(name.into()),
            });
        }
        let mut arguments = Vec::new();
        while !self.accept(")") {
            if !arguments.is_empty() {
                self.require(",")?;
            }
            arguments.push(self.conditional()?);
        }
        Ok(Node::Call(name.into(), arguments))
    }
}

fn dereference(pointer: Node) -> Node {
    Node::Index([pointer, Node::Number(int(0))].into())
}

fn type_named(name: &str) -> Option<Arithmetic> {
    match name {
        "size_t" => Some(Arithmetic::ULong),
        "unsigned" => Some(Arithmetic::UInt),
        _ => Number::TYPES.into_iter().find(|ty| ty.name() == name),
    }
}
