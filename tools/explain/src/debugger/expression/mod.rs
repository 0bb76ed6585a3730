//! The C expressions that the debugger evaluates: those with no side effect, and gdb's `@`.

mod arithmetic;
mod evaluate;
mod parse;

pub use evaluate::Context;
use refcl_builtins::types::Arithmetic;

#[derive(Clone, Debug)]
pub struct Expression {
    /// As the user wrote it.
    pub text: String,
    root: Node,
}

#[derive(Clone, Debug)]
enum Node {
    Number(Number),
    Name(String),
    Call(String, Vec<Node>),
    Index(Box<[Node; 2]>),
    Member(Box<Node>, String),
    Dereference(Box<Node>),
    AddressOf(Box<Node>),
    SizeOf(Box<Node>),
    Negate(Box<Node>),
    Cast(Arithmetic, Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    Conditional(Box<[Node; 3]>),
    /// `first@count`
    Elements(Box<[Node; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Number {
    ty: Arithmetic,
    bits: u64,
}
