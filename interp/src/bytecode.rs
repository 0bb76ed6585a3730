//! The instructions of the lane engine. Each works on a whole batch of work-items.
//!
//! A value is either *uniform*, one number for the whole batch, or *varying*, a register with a number for
//! each lane. A branch on a uniform value takes all the running lanes along, and one on a varying value
//! splits them. A pointer is two values: the index of its allocation, and an offset.

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::collective::Team;
use refcl_builtins::eval::Evaluator;
use refcl_builtins::image::ImageQuery;
use refcl_builtins::types::{AddressSpace, ScalarType, Sign};
use refcl_ir::{Access, Block, Inst, Op, Site};
use refcl_simd::{
    Compute, LaneOp, Link, Products, Register, ScalarStep, Stretch, ThreadedCode, Transfer,
};
use rustc_hash::FxHashMap;

use crate::plan::Plan;
use crate::{AllocationId, Direction};

#[derive(Debug)]
pub struct Code {
    /// The prologue comes first. It computes what is the same for every batch.
    pub instructions: Vec<Instruction>,
    /// Has a step for each instruction.
    pub threaded: ThreadedCode,
    /// The operation, the result and the arguments behind each compiled loop, for the text form.
    pub operations: FxHashMap<Label, (LaneOp, Location, Box<[Location]>)>,
    /// The same for each stretch.
    pub links: FxHashMap<Label, Vec<Link>>,
    pub body: Label,
    pub scalars: Vec<u64>,
    pub register_bytes: usize,
    pub index_caches: usize,
    /// One for each [`MemoryInstruction`].
    pub routes: usize,
    /// The allocation of each load that may read ahead, if nothing else in the launch overlaps it.
    pub read_aheads: Vec<AllocationId>,
    /// The values that decide what loops do next.
    pub loop_state: Box<[Location]>,
    pub is_independent: bool,
    pub has_loops: bool,
    pub may_compact: bool,
    /// Whether some loop that compacts is entered only by lanes that took a branch.
    pub has_thin_loops: bool,
    pub takes_turns: bool,
    /// Once all lanes are here or beyond, the batch has no more use for its turn.
    pub past_turns: Option<Label>,
}

/// The index of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

/// The index of a uniform value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarId(pub u32);

impl ScalarId {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Scalar(ScalarId),
    Lanes(Register),
}

#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub ty: ScalarType,
    pub place: Place,
}

impl Location {
    #[inline(always)]
    pub fn as_scalar(self) -> Option<ScalarId> {
        if let Place::Scalar(id) = self.place { Some(id) } else { None }
    }

    #[inline(always)]
    pub fn scalar(self) -> ScalarId {
        self.as_scalar().expect("a varying value where a uniform one must be")
    }

    #[inline(always)]
    pub fn as_register(self) -> Option<Register> {
        if let Place::Lanes(register) = self.place { Some(register) } else { None }
    }

    #[inline(always)]
    pub fn register(self) -> Register {
        self.as_register().expect("a uniform value where lanes must be")
    }
}

#[derive(Debug)]
#[repr(u8)]
pub enum Instruction {
    Scalar {
        result: ScalarId,
        args: [ScalarId; 3],
        evaluator: Evaluator,
    },
    /// A scalar operation that needs no evaluator. The threaded code takes over from here.
    Threaded(ScalarStep),
    Splat {
        result: Register,
        ty: ScalarType,
        source: ScalarId,
    },
    Compute(Compute),
    Stretch(Stretch),
    EachLane(Box<EachLane>),
    /// With its key and its result.
    Lookup(Box<(Lookup, Location, Location)>),
    Input(Box<(Input, Location)>),
    /// Fills the index cache with this index.
    CacheIndex(Box<(usize, IndexCacheForm, Register)>),
    Access(Box<MemoryInstruction>),
    /// Does the accesses that follow, one for each of its values, unless any has a fault.
    Neighbours(Box<MemoryInstruction>),
    /// Does the loads and the arithmetic that follow, unless some load is irregular or has a fault.
    Products(Box<SumOfProducts>),
    Effect(Box<Effect>),

    Jump(Label),
    Branch {
        condition: ScalarId,
        targets: [Label; 2],
    },
    Split {
        condition: Register,
        targets: [Label; 2],
    },
    Repeat(Repeat),
    /// Some of the lanes enter a loop that may compact them. This label follows its back edge.
    EnterCompacting(Label),
    /// Lanes enter the loop with this header, which polls, afresh.
    EnterPolling(Block),
    /// Holds lanes back until their whole team is here.
    Gather(Team),
    End,
}

impl Instruction {
    pub fn labels(&mut self) -> &mut [Label] {
        match self {
            Self::Jump(target)
            | Self::Repeat(Repeat { target, .. })
            | Self::EnterCompacting(target) => std::slice::from_mut(target),
            Self::Branch { targets, .. } | Self::Split { targets, .. } => targets,
            _ => &mut [],
        }
    }
}

/// The back edge of a loop.
#[derive(Debug)]
pub struct Repeat {
    pub target: Label,
    pub header: Block,
    /// Whether the loop's way out may depend on atomic or volatile reads.
    pub polls: bool,
    pub site: Site,
    /// This loop or the innermost around it that may be waiting for another work-item.
    pub waiting_loop: Option<Site>,
    /// Whether lanes here can never leave the loop that `waiting_loop` names.
    pub is_closed: bool,
    pub compaction: Option<Box<Compaction>>,
}

/// What must move with a lane, in a loop where it does not matter which lane a work-item is in.
#[derive(Debug)]
pub struct Compaction {
    pub registers: Box<[Location]>,
    /// Where each row of private memory starts, and how many bytes a lane has in it.
    pub private: Box<[(usize, usize)]>,
    /// About how many steps of an iteration get cheaper with fewer chunks.
    pub steps: usize,
}

#[derive(Debug)]
pub struct SumOfProducts {
    pub products: Products,
    /// The first load of each family, with a request for the bytes of them all.
    pub families: Box<[MemoryInstruction]>,
    /// The instruction after those that it stands for.
    pub end: Label,
}

/// An operation that has no loop, computed for one active lane after another.
#[derive(Debug)]
pub struct EachLane {
    pub evaluator: Evaluator,
    pub args: Box<[Location]>,
    pub result: Location,
    /// Only for the lanes that an estimate left as NaN.
    pub only_doubtful: bool,
}

/// A question about the allocations of the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// Where an allocation starts.
    Address,
    /// The allocation that an address lies in or just past.
    Owner,
    IsIn(AddressSpace),
    Image(ImageQuery),
}

impl Lookup {
    pub fn result_type(self) -> ScalarType {
        match self {
            Self::Address => ScalarType::I64,
            Self::Owner | Self::Image(_) => ScalarType::I32,
            Self::IsIn(_) => ScalarType::Bool,
        }
    }
}

/// A value that the launch or the batch provides. A `u8` is an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// For a pointer, its offset.
    Argument {
        parameter: usize,
        component: usize,
    },
    Dimensions,
    GlobalSize(u8),
    GlobalOffset(u8),
    GroupCount(u8),
    FirstGroup(u8),
    FirstGlobalId(u8),
    LocalSize(u8),
    LocalId(u8),
    GroupInBatch,
    GroupId(u8),
}

impl Input {
    pub fn varies(self) -> bool {
        matches!(self, Self::LocalId(_) | Self::GroupInBatch | Self::GroupId(_))
    }

    pub fn changes_with_batch(self, plan: &Plan) -> bool {
        match self {
            Self::FirstGroup(_)
            | Self::FirstGlobalId(_)
            | Self::LocalSize(_)
            | Self::GroupId(_) => true,
            Self::LocalId(_) => !plan.uniform_groups,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Load,
    Store,
    Atomic(AtomicOp),
}

/// The offset of an access is `base + displacement + (index + bias) * scale`, where the inner
/// sum wraps in the index's type and is then extended by `sign`.
#[derive(Clone, Copy, Debug)]
pub struct AddressForm {
    pub kind: AccessKind,
    pub access: Access,
    pub sign: Sign,
    pub scale: u64,
    pub displacement: u64,
}

/// The accesses that an index cache of an index is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IndexCacheForm {
    pub scale: u32,
    pub bytes: u32,
    pub is_local: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub allocation: Location,
    pub base: ScalarId,
    pub index: Location,
    pub bias: ScalarId,
    /// The index in 32 bits, saturated; or lanes of zeros if it is uniform and the values are not.
    pub narrow: Location,
    /// The index of an index cache of `narrow`.
    pub index_cache: Option<usize>,
}

impl Address {
    pub const REGISTERS: usize = 6;

    pub fn new(parts: &[Location], index_cache: Option<usize>) -> Self {
        Self {
            allocation: parts[0],
            base: parts[1].scalar(),
            index: parts[2],
            bias: parts[3].scalar(),
            narrow: parts[4],
            index_cache,
        }
    }
}

/// What the checks need to know of an access.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub inst: Inst,
    pub site: Site,
    pub direction: Direction,
    pub bytes: u64,
    /// An access that is partly out of bounds loses whole components of this size.
    pub component_bytes: u64,
    pub align: u32,
    /// Whether the pointer may have only an address, so that its allocation is a guess.
    pub is_bare_address: bool,
}

/// The components of a copy or a clear: the widest that fit, up to those of most private memory.
pub fn copied_word(size: u64, align: u32) -> ScalarType {
    match (size | u64::from(align)).trailing_zeros() {
        0 => ScalarType::I8,
        1 => ScalarType::I16,
        _ => ScalarType::I32,
    }
}

/// Wraps an index in its type and extends it to 64 bits, with no branch.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    bits: u64,
    sign_bit: u64,
}

impl Extension {
    pub fn new(ty: ScalarType, sign: Sign) -> Self {
        let sign_bit = u64::from(sign == Sign::Signed) << (ty.bits() - 1);
        Self { bits: ty.truncate(u64::MAX), sign_bit }
    }

    #[inline(always)]
    pub fn apply(self, index: u64) -> u64 {
        (index & self.bits ^ self.sign_bit).wrapping_sub(self.sign_bit)
    }
}

#[derive(Debug)]
pub struct MemoryInstruction {
    pub request: Request,
    pub form: AddressForm,
    pub extension: Extension,
    pub element_bytes: usize,
    pub address: Address,
    pub base_is_zero: bool,
    /// What is loaded or stored, or the operands of an atomic.
    pub values: Box<[Location]>,
    /// For a load or a store whose values are in lanes.
    pub transfer: Option<Transfer>,
    /// Below [`Code::routes`].
    pub route: usize,
    /// An index into [`Code::read_aheads`].
    pub read_ahead: Option<usize>,
    /// Whether it needs neither a turn nor an order of lanes.
    pub is_plain: bool,
    pub result: Option<Location>,
    /// The arithmetic of a floating-point atomic.
    pub combine: Option<Evaluator>,
}

impl MemoryInstruction {
    #[inline(always)]
    pub fn base_and_bias(&self, scalars: &[u64]) -> (u64, u32) {
        (scalars[self.address.base.index()], scalars[self.address.bias.index()] as u32)
    }

    /// The offset of a lane whose index is `index`.
    #[inline(always)]
    pub fn offset(&self, scalars: &[u64], index: u64) -> u64 {
        let (base, bias) = self.base_and_bias(scalars);
        let index = self.extension.apply(index.wrapping_add(bias.into()));
        base.wrapping_add(self.form.displacement).wrapping_add(index.wrapping_mul(self.form.scale))
    }
}

/// Any other instruction of the SSA form that has an effect.
#[derive(Debug)]
pub struct Effect {
    pub inst: Inst,
    pub site: Site,
    pub op: Op,
    pub args: Box<[Location]>,
    pub results: Box<[Location]>,
    pub combine: Option<Evaluator>,
}
