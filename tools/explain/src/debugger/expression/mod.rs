//! The C expressions that the debugger evaluates: those with no side effect, and gdb's `@`.
//! Constants and operators mean what they mean to the compiler.

mod arithmetic;
mod evaluate;
mod parse;

pub(super) use evaluate::Context;
use refcl_builtins::types::Arithmetic;
use refcl_frontend::BinaryOp;
use refcl_ir::Number;

#[derive(Clone, Debug)]
pub struct Expression {
    /// As the user wrote it.
    pub text: String,
    pub(super) root: Node,
}

/// `*p` is kept as `p[0]`, and the other unary operators as binary ones, such as `-x` as `x * -1`.
#[derive(Clone, Debug)]
pub(super) enum Node {
    Number(Number),
    Name(String),
    Call(String, Vec<Node>),
    Index(Box<[Node; 2]>),
    Member(Box<Node>, String),
    AddressOf(Box<Node>),
    SizeOf(Box<Node>),
    Cast(Arithmetic, Box<Node>),
    Binary(BinaryOp, Box<[Node; 2]>),
    Conditional(Box<[Node; 3]>),
    /// `first@count`
    Elements(Box<[Node; 2]>),
}
