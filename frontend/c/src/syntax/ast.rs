//! The syntax tree. It keeps what was written, parentheses included, and knows no types beyond
//! which names are typedefs. Expressions and statements nest at most [`MAX_TREE_HEIGHT`] deep.
//!
//! Each `Error` variant stands for code whose error is already in the log.

use refcl_builtins::types::{AddressSpace, Arithmetic, Permission};

use crate::names::Symbol;
use crate::source::Location;

/// How deep expressions and statements may nest. A sum, or a chain of `else if`, is as deep as it
/// is long.
pub const MAX_TREE_HEIGHT: u32 = 16_384;

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub location: Location,
}

#[derive(Debug, Default)]
pub struct TranslationUnit {
    pub items: Vec<Item>,
}

/// What a file or a block is made of. Functions are defined only in files, and statements stand
/// only in blocks.
#[derive(Debug)]
pub enum Item {
    Function(Box<FunctionDefinition>),
    Declaration(Box<Declaration>),
    Statement(Statement),
    StaticAssert(Box<StaticAssert>),
    /// `#pragma OPENCL FP_CONTRACT`, which holds to the end of the block or file. `DEFAULT` is on.
    FpContract(bool),
    /// The identifiers in code that was skipped. It may have declared or used any of them.
    Error(Vec<Symbol>),
}

#[derive(Debug)]
pub struct FunctionDefinition {
    pub specifiers: Specifiers,
    /// Has a name. Its first derivation is a function, unless the program is wrong.
    pub declarator: Declarator,
    pub body: Block,
}

#[derive(Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: Vec<InitDeclarator>,
    pub location: Location,
}

#[derive(Debug)]
pub struct InitDeclarator {
    /// Has a name.
    pub declarator: Declarator,
    pub initializer: Option<Initializer>,
}

#[derive(Debug)]
pub struct StaticAssert {
    pub condition: Expr,
    pub message: Vec<u8>,
    pub location: Location,
}

/// The words before the declarators. Those that contradict each other are already reported.
#[derive(Debug)]
pub struct Specifiers {
    pub storage: Option<Storage>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub qualifiers: Qualifiers,
    pub ty: TypeSpecifier,
    /// `_Alignas` is here as `aligned`.
    pub attributes: Vec<Attribute>,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<AddressSpace>,
    pub access: Option<Permission>,
    pub is_pipe: bool,
}

#[derive(Debug)]
pub enum TypeSpecifier {
    Void,
    /// Written in keywords, such as `unsigned long int`, `half` or `bool`.
    Arithmetic(Arithmetic),
    /// A typedef name: the program's own, or a predeclared one.
    Named(Name),
    Record(Box<RecordSpecifier>),
    Enum(Box<EnumSpecifier>),
    TypeOf(Box<Operand>),
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Struct,
    Union,
}

#[derive(Debug)]
pub struct RecordSpecifier {
    pub kind: RecordKind,
    pub tag: Option<Name>,
    pub members: Option<Vec<Member>>,
    /// Those after the keyword and those directly after the closing brace.
    pub attributes: Vec<Attribute>,
    pub location: Location,
}

#[derive(Debug)]
pub enum Member {
    /// With no declarators, an anonymous struct or union.
    Fields {
        specifiers: Specifiers,
        declarators: Vec<FieldDeclarator>,
    },
    StaticAssert(Box<StaticAssert>),
    /// Skipped code, which may have declared any member.
    Error,
}

#[derive(Debug)]
pub struct FieldDeclarator {
    /// Has a name, unless it is a bit-field.
    pub declarator: Declarator,
    pub bit_width: Option<Expr>,
}

#[derive(Debug)]
pub struct EnumSpecifier {
    pub tag: Option<Name>,
    pub enumerators: Option<Vec<Enumerator>>,
    /// Those after the keyword and those directly after the closing brace.
    pub attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub struct Enumerator {
    pub name: Name,
    pub value: Option<Expr>,
}

/// One entry of `__attribute__((...))`.
#[derive(Debug)]
pub struct Attribute {
    /// Without the underscores of `__name__`.
    pub name: Name,
    /// A bare word, as in `endian(host)`, is an identifier expression.
    pub arguments: Vec<Operand>,
}

#[derive(Debug, Default)]
pub struct Declarator {
    pub name: Option<Name>,
    /// From the name outward, as it is read aloud: `*a[3]` is an array, then a pointer. Apply them
    /// to the specifiers' type from last to first.
    pub derivations: Vec<Derivation>,
    /// Those anywhere in or after the declarator.
    pub attributes: Vec<Attribute>,
    pub location: Location,
}

#[derive(Debug)]
pub enum Derivation {
    /// The qualifiers are those after the `*`, of the pointer itself.
    Pointer(Qualifiers),
    /// `^`. Its qualifiers are not kept, as a block is constant whatever they say.
    Block,
    /// The qualifiers are those inside a parameter's brackets.
    Array { length: Option<Expr>, qualifiers: Qualifiers },
    /// `()` and `(void)` both have no parameters.
    Function { parameters: Vec<TypeName>, is_variadic: bool },
}

/// A type as in a cast, where the declarator has no name, or a parameter, where it may have one.
#[derive(Debug)]
pub struct TypeName {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
    pub location: Location,
}

#[derive(Debug)]
pub enum Initializer {
    Expr(Expr),
    List(InitializerList),
}

#[derive(Debug)]
pub struct InitializerList {
    pub entries: Vec<InitializerEntry>,
    pub location: Location,
}

#[derive(Debug)]
pub struct InitializerEntry {
    pub designators: Vec<Designator>,
    pub value: Initializer,
}

#[derive(Debug)]
pub enum Designator {
    Member(Name),
    Index(Expr),
    /// `[first ... last]`
    Range(Expr, Expr),
}

#[derive(Debug)]
pub struct Block {
    pub items: Vec<Item>,
    pub closing_brace: Location,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: Box<StatementKind>,
    pub location: Location,
}

/// Attributes of statements, such as `opencl_unroll_hint`, are only hints and are not kept.
#[derive(Debug)]
pub enum StatementKind {
    Empty,
    Expr(Expr),
    Block(Block),
    If {
        condition: Expr,
        then: Statement,
        otherwise: Option<Statement>,
    },
    Switch {
        value: Expr,
        body: Statement,
    },
    While {
        condition: Expr,
        body: Statement,
    },
    DoWhile {
        body: Statement,
        condition: Expr,
    },
    /// `start` is a declaration or an expression statement.
    For {
        start: Option<Item>,
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Statement,
    },
    Labeled {
        label: Name,
        body: Statement,
    },
    /// `last` is the end of `case value ... last:`.
    Case {
        value: Expr,
        last: Option<Expr>,
        body: Statement,
    },
    Default(Statement),
    Goto(Name),
    Continue,
    Break,
    Return(Option<Expr>),
    /// As [`Item::Error`].
    Error(Vec<Symbol>),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: Box<ExprKind>,
    /// The whole expression.
    pub location: Location,
}

#[derive(Debug)]
pub enum ExprKind {
    /// `true` and `false` are identifiers too.
    Identifier(Symbol),
    /// An integer, floating or character constant: the bits of its value in its own type,
    /// zero-extended. The type already follows `-cl-single-precision-constant`, and is `float` where
    /// the device has no `double`.
    Number {
        ty: Arithmetic,
        bits: u64,
    },
    /// Adjacent literals joined, without the final NUL.
    String(Vec<u8>),
    Parenthesized(Expr),
    Unary {
        op: UnaryOp,
        operand: Expr,
    },
    Binary {
        op: BinaryOp,
        left: Expr,
        right: Expr,
        operator: Location,
    },
    /// `op` is that of a compound assignment.
    Assign {
        op: Option<BinaryOp>,
        target: Expr,
        value: Expr,
        operator: Location,
    },
    /// `then` is absent in `a ?: b`.
    Conditional {
        condition: Expr,
        then: Option<Expr>,
        otherwise: Expr,
    },
    /// Two or more.
    Comma(Vec<Expr>),
    /// Also a vector literal: `(int2)(1, 2).x` is a cast of a member of a parenthesized comma
    /// expression. `sizeof (int2)(1, 2)` is the size of such a cast.
    Cast {
        ty: Box<TypeName>,
        operand: Expr,
    },
    CompoundLiteral {
        ty: Box<TypeName>,
        list: InitializerList,
    },
    Call {
        callee: Expr,
        arguments: Vec<Expr>,
    },
    Index {
        base: Expr,
        index: Expr,
    },
    Member {
        base: Expr,
        member: Name,
        through_pointer: bool,
    },
    /// `sizeof`, `_Alignof` or `vec_step`.
    Query {
        query: TypeQuery,
        operand: Operand,
    },
    /// `({ ... })`
    Statements(Block),
    BlockLiteral(Box<BlockLiteral>),
    /// `_Generic`. The association with no type is the default.
    Generic {
        controlling: Expr,
        associations: Vec<(Option<TypeName>, Expr)>,
    },
    /// `__builtin_offsetof`
    OffsetOf {
        ty: Box<TypeName>,
        path: Vec<Designator>,
    },
    /// `__builtin_astype`
    AsType {
        operand: Expr,
        ty: Box<TypeName>,
    },
    /// `__builtin_convertvector`
    ConvertVector {
        operand: Expr,
        ty: Box<TypeName>,
    },
    /// `__builtin_types_compatible_p`
    TypesCompatible(Box<TypeName>, Box<TypeName>),
    Error,
}

/// `^ int (int x) { ... }`
#[derive(Debug)]
pub struct BlockLiteral {
    /// None if the result's type is left to the `return` statements.
    pub specifiers: Option<Specifiers>,
    /// Has no name. Its first derivation is a function.
    pub declarator: Declarator,
    pub body: Block,
}

#[derive(Debug)]
pub enum Operand {
    Expr(Expr),
    Type(Box<TypeName>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeQuery {
    Size,
    Alignment,
    VecStep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Complement,
    Not,
    Dereference,
    AddressOf,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    LogicalAnd,
    LogicalOr,
}

impl BinaryOp {
    pub const fn spelling(self) -> &'static str {
        match self {
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::Less => "<",
            Self::Greater => ">",
            Self::LessEqual => "<=",
            Self::GreaterEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::BitAnd => "&",
            Self::BitXor => "^",
            Self::BitOr => "|",
            Self::LogicalAnd => "&&",
            Self::LogicalOr => "||",
        }
    }
}
