//! The typed tree. Names are resolved, conversions are written out, and each operator has become
//! the [`ScalarOp`] that it means, so lowering and constant evaluation hold no rule of C.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use refcl_builtins::op::ScalarOp;
use refcl_ir::{GlobalId, Linkage, ParameterKind, Relocation};
use refcl_library::Overload;
use smallvec::SmallVec;

use super::types::{Signature, Type, Types};
use crate::source::Location;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LocalId(u32);
entity_impl!(LocalId, "local");

/// A place to jump to: a named label, a case, or the end of a loop or of its body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LabelId(u32);
entity_impl!(LabelId, "label");

#[derive(Default)]
pub(crate) struct Program {
    pub types: Types,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
}

pub(crate) struct Variable {
    pub name: Arc<str>,
    /// With its address space.
    pub ty: Type,
    pub location: Location,
    /// The end of the block that declares it; None at program scope.
    pub scope_end: Option<Location>,
    /// The bits of a read-only scalar whose initialiser is constant.
    pub known: Option<u64>,
}

pub(crate) struct Global {
    pub variable: Variable,
    pub linkage: Linkage,
    /// None until an initialiser is seen.
    pub data: Option<Data>,
}

/// The first bytes of a global; the rest are zero.
#[derive(Clone, Default)]
pub(crate) struct Data {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

pub(crate) struct Function {
    pub name: Arc<str>,
    pub location: Location,
    pub signature: Signature,
    /// What it will have if it is defined.
    pub linkage: Linkage,
    pub is_overloadable: bool,
    pub kernel: Option<Kernel>,
    pub body: Option<Body>,
}

#[derive(Default)]
pub(crate) struct Kernel {
    pub parameters: Vec<KernelParameter>,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    pub attributes: Vec<String>,
    pub uniform_groups: bool,
    pub is_block: bool,
}

pub(crate) struct KernelParameter {
    pub type_name: String,
    pub kind: ParameterKind,
}

pub(crate) struct Body {
    /// The parameters come first. A temporary has an empty name.
    pub locals: PrimaryMap<LocalId, Variable>,
    /// Of a block, the locals that receive its last parameters.
    pub captures: Vec<LocalId>,
    pub statements: Vec<Statement>,
    /// The closing brace.
    pub end: Location,
}

impl Function {
    /// The local that receives each parameter.
    pub fn parameter_locals(&self, body: &Body) -> Vec<LocalId> {
        let written = self.signature.parameters.len() - body.captures.len();
        body.locals.keys().take(written).chain(body.captures.iter().copied()).collect()
    }
}

#[derive(Clone)]
pub(crate) enum Statement {
    Expression(Expr),
    Declare(LocalId, Option<Initializer>),
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(LabelId, Location),
    /// Also `break` and `continue`.
    Goto(LabelId, Location),
    Return(Option<Expr>, Location),
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub condition: Option<Expr>,
    /// False for `do`.
    pub tests_first: bool,
    pub body: Vec<Statement>,
    pub step: Option<Expr>,
    pub latch: LabelId,
    pub exit: LabelId,
    pub location: Location,
}

#[derive(Clone)]
pub(crate) struct Switch {
    pub value: Expr,
    /// In ascending order, and disjoint.
    pub cases: Vec<Case>,
    pub default: LabelId,
    pub body: Vec<Statement>,
    pub exit: LabelId,
}

#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub first: i128,
    pub last: i128,
    pub label: LabelId,
}

/// Values to store at offsets in an object, in order.
#[derive(Clone)]
pub(crate) struct Initializer {
    pub items: Vec<(u64, Expr)>,
    /// Whether the items may leave bytes out, which must then be zero.
    pub has_gaps: bool,
}

/// Only a place's type has qualifiers. A condition has type `bool`, and that of a vector is a
/// vector of `bool`, which no program can name.
#[derive(Clone)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub location: Location,
}

pub(crate) type Components = SmallVec<[u8; 16]>;

#[derive(Clone)]
pub(crate) enum ExprKind {
    Place(Place),
    /// The bits of a scalar, pointer, sampler or event, or of every component of a vector.
    Constant(u64),
    /// The operand is a place.
    Load(Box<Expr>),
    /// The operand is a place.
    AddressOf(Box<Expr>),
    Operation(Operation),
    /// A pointer, a `long` index and the bytes that each step takes.
    PointerAdd(Box<[Expr; 2]>, u64),
    PointerToInt(Box<Expr>),
    IntToPointer(Box<Expr>),
    /// The same bytes as another scalar or vector type.
    Reinterpret(Box<Expr>),
    /// The components of all the parts, in order.
    Concatenate(Vec<Expr>),
    /// The chosen components of a vector or scalar. One past the last is undefined.
    Shuffle(Box<Expr>, Components),
    /// Evaluates a condition, then only one of two values.
    Conditional(Box<[Expr; 3]>),
    /// Evaluates a vector condition and both vectors, and chooses each component.
    Select(Box<[Expr; 3]>),
    /// Evaluates each, and gives the last.
    Comma(Vec<Expr>),
    /// Evaluates the operand for its effects.
    Discard(Box<Expr>),
    /// Stores the second in the first, which is a place.
    Assign(Box<[Expr; 2]>, Assignment),
    /// Inside an update's new value, what the place held.
    Previous,
    Call(FunctionId, Vec<Expr>),
    Builtin(Box<Overload>, Vec<Expr>),
    /// A block's function, and the values that it has captured. It is never evaluated, since a
    /// call or an enqueue takes it apart.
    Block(FunctionId, Vec<Expr>),
    /// A queue, flags, a range, a wait count, a wait list, a place for the event, and then the
    /// arguments of the block's kernel.
    Enqueue(FunctionId, Vec<Expr>),
    /// A statement expression, with its last expression apart.
    Statements(Vec<Statement>, Option<Box<Expr>>),
    /// Copies this many bytes to the first pointer from the second, and gives the first.
    CopyBytes(Box<[Expr; 2]>, u64),
    /// Sets this many bytes at a pointer to a `uchar`, and gives the pointer.
    FillBytes(Box<[Expr; 2]>, u64),
    Unreachable,
    /// Asserts a condition that has no effects.
    Assume(Box<Expr>),
}

/// An expression that names memory.
#[derive(Clone)]
pub(crate) enum Place {
    Local(LocalId),
    Global(GlobalId),
    Dereference(Box<Expr>),
    /// A field, by its index, of a record that may be a place or a value.
    Member(Box<Expr>, usize),
    /// Components of a place that is a whole vector.
    Components(Box<Expr>, Components),
    /// A compound literal, or a value that had to be put in memory.
    Temporary(LocalId, Initializer),
}

/// An operation on each component of its operands.
#[derive(Clone)]
pub(crate) struct Operation {
    pub op: ScalarOp,
    pub operands: Vec<Expr>,
    /// Whether the last operand is evaluated first, as when `a > b` has become `b < a`.
    pub last_first: bool,
    /// Whether to assert that the exact result of signed arithmetic fits.
    pub asserts_fit: bool,
    /// Whether `FP_CONTRACT` is on for a product.
    pub may_contract: bool,
}

impl Operation {
    pub fn new(op: ScalarOp, operands: Vec<Expr>) -> Self {
        Self { op, operands, last_first: false, asserts_fit: false, may_contract: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Assignment {
    Plain,
    /// The new value has [`ExprKind::Previous`] in it.
    Update,
    /// An update that gives what the place held before.
    Postfix,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, location: Location) -> Self {
        Self { kind, ty, location }
    }

    pub fn place(place: Place, ty: Type, location: Location) -> Self {
        Self::new(ExprKind::Place(place), ty, location)
    }

    pub fn constant(bits: u64, ty: Type, location: Location) -> Self {
        Self::new(ExprKind::Constant(bits), ty, location)
    }

    /// The same bits under another type.
    pub fn retyped(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub fn bits(&self) -> Option<u64> {
        match self.kind {
            ExprKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_place(&self) -> bool {
        matches!(self.kind, ExprKind::Place(_))
    }
}
