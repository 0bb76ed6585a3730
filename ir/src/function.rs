//! Functions, and the blocks, instructions and values that they are made of.

use cranelift_entity::PrimaryMap;
use refcl_builtins::types::ScalarType;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    CallSite, CallSiteId, GlobalId, KernelInfo, KernelParameter, Linkage, Op, ParameterKind, Site,
    SpanId, Variable,
};

crate::entities! {
    Block = "block";
    Inst = "inst";
    Value = "v";
    /// A piece of private memory that each work-item has for itself.
    Slot = "slot";
}

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Type {
    Scalar(ScalarType),
    /// An address in any space, with the allocation that it came from. Eight bytes in memory.
    Pointer,
}

impl Type {
    pub const BOOL: Self = Self::Scalar(ScalarType::Bool);
    pub const I32: Self = Self::Scalar(ScalarType::I32);
    pub const I64: Self = Self::Scalar(ScalarType::I64);

    /// The type of its bits in memory.
    pub const fn storage(self) -> ScalarType {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Pointer => ScalarType::I64,
        }
    }

    pub const fn bytes(self) -> usize {
        self.storage().bytes()
    }
}

impl From<ScalarType> for Type {
    fn from(scalar: ScalarType) -> Self {
        Self::Scalar(scalar)
    }
}

/// The tables may hold blocks, instructions and values that the entry no longer reaches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// As the source has it.
    pub name: String,
    /// The name for linking, which differs for an overloaded function.
    pub symbol: String,
    pub linkage: Linkage,
    pub declared: SpanId,
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
    pub kernel: Option<KernelInfo>,
    /// Empty for an imported function. The first is the entry, which nothing jumps to.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub values: PrimaryMap<Value, ValueData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub call_sites: PrimaryMap<CallSiteId, CallSite>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// A function with no body yet.
    pub fn new(name: String, declared: SpanId, parameters: Vec<Type>, results: Vec<Type>) -> Self {
        Self {
            symbol: name.clone(),
            name,
            linkage: Linkage::Imported,
            declared,
            parameters,
            results,
            kernel: None,
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            call_sites: PrimaryMap::new(),
        }
    }

    /// What the host calls a kernel.
    pub fn entry_name(&self) -> &str {
        self.kernel.as_ref().and_then(|kernel| kernel.entry_name.as_ref()).unwrap_or(&self.name)
    }

    /// Empty unless it is a kernel.
    pub fn kernel_parameters(&self) -> &[KernelParameter] {
        self.kernel.as_ref().map_or(&[], |kernel| &kernel.parameters)
    }

    /// Each value that a kernel receives, with the index of its parameter and of its component.
    pub fn parameter_values(&self) -> impl Iterator<Item = (Value, usize, usize)> {
        let components = self.kernel_parameters().iter().enumerate().flat_map(|(index, it)| {
            let count = if let ParameterKind::Numbers { count, .. } = it.kind { count } else { 1 };
            (0..count.into()).map(move |component| (index, component))
        });
        let values = self.blocks[Self::ENTRY].params.iter();
        values.zip(components).map(|(&value, (index, component))| (value, index, component))
    }

    /// Whether a site is inside the call that a slot belongs to.
    pub fn is_alive(&self, slot: Slot, site: Site) -> bool {
        let mut calls =
            std::iter::successors(site.inlined_at, |&call| self.call_sites[call].site.inlined_at);
        self.slots[slot].inlined_at.is_none_or(|own| calls.any(|call| call == own))
    }

    pub fn add_value(&mut self, ty: Type, def: ValueDef) -> Value {
        self.values.push(ValueData { ty, def })
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        match self.values[value].def {
            ValueDef::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The instruction that computes a value, if one does.
    pub fn definition(&self, value: Value) -> Option<&InstData> {
        match self.values[value].def {
            ValueDef::Result(inst) => Some(&self.insts[inst]),
            _ => None,
        }
    }

    pub fn insts_of(&self, block: Block) -> impl DoubleEndedIterator<Item = &InstData> {
        self.blocks[block].insts.iter().map(|&inst| &self.insts[inst])
    }

    /// A block's parameters and its instructions' results.
    pub fn values_defined_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let results = self.insts_of(block).flat_map(|inst| &inst.results);
        self.blocks[block].params.iter().chain(results).copied()
    }

    /// Every operand of a block's instructions and terminator.
    pub fn values_used_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let args = self.insts_of(block).flat_map(|inst| &inst.args);
        args.chain(self.blocks[block].terminator.operands()).copied()
    }

    /// Makes an instruction and its results, and leaves it to the caller to put it in a block.
    pub fn add_inst(&mut self, op: Op, args: &[Value], results: &[Type], site: Site) -> Inst {
        let def = ValueDef::Result(self.insts.next_key());
        let results = results.iter().map(|&ty| self.add_value(ty, def)).collect();
        self.insts.push(InstData { op, args: args.into(), results, site })
    }

    /// Makes an empty block that halts.
    pub fn add_block(&mut self, site: Site) -> Block {
        let terminator = Terminator::Halt;
        self.blocks.push(BlockData { params: Vec::new(), insts: Vec::new(), terminator, site })
    }

    pub fn add_block_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.add_value(ty, ValueDef::Param(block));
        self.blocks[block].params.push(value);
        value
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// The terminator's place.
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstData {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueData {
    pub ty: Type,
    pub def: ValueDef,
}

/// All but the first two belong to no block, and may be used anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueDef {
    Param(Block),
    Result(Inst),
    /// Zero-extended bits. A constant pointer is an address that belongs to no allocation.
    Constant(u64),
    /// Never initialised, with the variable that it was read from, if any. It runs as zero.
    Undefined(Option<Slot>),
    SlotAddress(Slot),
    GlobalAddress(GlobalId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
    /// None for a temporary.
    pub variable: Option<Variable>,
    /// The inlined call for whose duration it lives. No stored function has any.
    #[serde(skip)]
    pub inlined_at: Option<CallSiteId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub target: Block,
    pub args: Values,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Self { target, args: Values::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge when the `Bool` is true.
    Branch {
        condition: Value,
        edges: [Edge; 2],
    },
    Return(Values),
    /// Ends the work-item, however deep in calls it is.
    Halt,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch { edges, .. } => edges,
            Self::Return(_) | Self::Halt => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch { edges, .. } => edges,
            Self::Return(_) | Self::Halt => &mut [],
        }
    }

    /// Every value that it reads, its edges' arguments included.
    pub fn operands(&self) -> impl Iterator<Item = &Value> {
        let own: &[Value] = match self {
            Self::Branch { condition, .. } => std::slice::from_ref(condition),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Halt => &[],
        };
        own.iter().chain(self.edges().iter().flat_map(|edge| &edge.args))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (own, edges): (&mut [Value], &mut [Edge]) = match self {
            Self::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Self::Branch { condition, edges } => (std::slice::from_mut(condition), edges),
            Self::Return(values) => (values, &mut []),
            Self::Halt => (&mut [], &mut []),
        };
        own.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}
