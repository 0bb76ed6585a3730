//! Finds the memory that each pointer of an inlined kernel may lead to, and from that what the
//! kernel may read and write.
//!
//! A pointer starts as a parameter or as the address of a variable, and keeps that origin through
//! arithmetic. Selects and block parameters join the origins of their inputs. A pointer that is
//! loaded, or made from an integer, has only an address. It may lead to any global memory, and to
//! private or local memory if the kernel lets out an address there. A set of origins
//! only grows, and is given up past a fixed size, so each value is visited a bounded number of times.

use cranelift_entity::SecondaryMap;
use refcl_builtins::types::{AddressSpace, Permission};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::queue::QueueCall;
use crate::{
    Block, Function, GlobalId, InstData, Module, Op, ParameterKind, Slot, Type, Value, ValueDef,
};

/// Of a pointer with more origins than this, only the address spaces are kept.
const MOST_ORIGINS: usize = 8;

/// A piece of memory that pointers can belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Where null and stray pointers lead. It is empty, and their offsets are their addresses.
    Nowhere,
    /// The index of a kernel parameter.
    Parameter(usize),
    Global(GlobalId),
    Slot(Slot),
    /// Memory that the kernel can only reach by its address.
    Indirect,
}

/// Where a pointer may lead.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Targets {
    origins: SmallVec<[Origin; 1]>,
    /// Whether it may be any memory in `spaces`, in which case `origins` is empty.
    is_open: bool,
    /// Has a bit for each address space.
    spaces: u8,
    is_bare_address: bool,
}

impl Targets {
    /// The origin, if there is just one.
    pub fn only(&self) -> Option<Origin> {
        self.origins.first().copied().filter(|_| self.origins.len() == 1)
    }

    pub fn may_reach(&self, space: AddressSpace) -> bool {
        self.spaces & bit(space) != 0
    }

    /// Whether the pointer may have been loaded, or made from an integer.
    pub fn is_bare_address(&self) -> bool {
        self.is_bare_address
    }

    /// Says whether anything was added.
    fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.origins
            .extend(other.origins.iter().copied().filter(|it| !before.origins.contains(it)));
        self.spaces |= other.spaces;
        self.is_bare_address |= other.is_bare_address;
        self.is_open |= other.is_open || self.origins.len() > MOST_ORIGINS;
        if self.is_open {
            self.origins.clear();
        }
        *self != before
    }
}

fn bit(space: AddressSpace) -> u8 {
    1 << space as u8
}

fn turned_into_bits(inst: &InstData) -> &[Value] {
    match inst.op {
        Op::Store(_) => &inst.args[1..],
        Op::PointerToInt | Op::Queue(QueueCall::Launch(_)) => &inst.args[..],
        _ => &[],
    }
}

/// The union of many [`Targets`], with no limit on its size.
#[derive(Clone, Debug, Default)]
struct Union {
    origins: FxHashSet<Origin>,
    whole_spaces: u8,
}

impl Union {
    fn add(&mut self, targets: &Targets) {
        self.origins.extend(&targets.origins);
        self.whole_spaces |= if targets.is_open { targets.spaces } else { 0 };
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pointers {
    targets: SecondaryMap<Value, Targets>,
    /// Of the origins that the kernel names.
    spaces: FxHashMap<Origin, AddressSpace>,
    read: Union,
    written: Union,
    exposed: Union,
}

impl Pointers {
    /// `kernel` must have no calls. `blocks` are its reachable ones.
    pub fn new(module: &Module, kernel: &Function, blocks: &[Block]) -> Self {
        let mut this = Self::default();
        let mut pending = this.sources(module, kernel);
        let everywhere = this.spaces.values().fold(bit(AddressSpace::Global), |a, &b| a | bit(b));
        let unshared = bit(AddressSpace::Private) | bit(AddressSpace::Local);
        let bare = Targets {
            is_open: true,
            is_bare_address: true,
            spaces: everywhere & !unshared,
            ..Targets::default()
        };

        let is_pointer = |value: &&Value| kernel.type_of(**value) == Type::Pointer;
        let insts = || blocks.iter().flat_map(|&block| kernel.insts_of(block));
        let mut flows_into: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        for inst in insts() {
            for &result in inst.results.iter().filter(is_pointer) {
                if let Op::PointerAdd { .. } | Op::Select = inst.op {
                    inst.args.iter().filter(is_pointer).for_each(|&it| flows_into[it].push(result));
                } else {
                    pending.push((result, bare.clone()));
                }
            }
        }
        for edge in blocks.iter().flat_map(|&block| kernel.blocks[block].terminator.edges()) {
            let pairs = edge.args.iter().zip(&kernel.blocks[edge.target].params);
            for (&arg, &param) in pairs.filter(|(arg, _)| is_pointer(arg)) {
                flows_into[arg].push(param);
            }
        }
        while let Some((value, incoming)) = pending.pop() {
            if this.targets[value].join(&incoming) {
                let grown = &this.targets[value];
                pending.extend(flows_into[value].iter().map(|&next| (next, grown.clone())));
            }
        }

        let let_out = || insts().flat_map(turned_into_bits).copied();
        let spaces = let_out().fold(0, |spaces, value| spaces | this.targets[value].spaces);
        this.targets
            .values_mut()
            .filter(|it| it.is_bare_address)
            .for_each(|it| it.spaces |= spaces);
        let_out().for_each(|value| this.exposed.add(&this.targets[value]));

        for inst in insts() {
            if let Op::Store(_) | Op::Copy { .. } | Op::Clear { .. } | Op::Atomic(_) = inst.op {
                this.written.add(&this.targets[inst.args[0]]);
            }
            if let Op::Load(_) | Op::Atomic(_) | Op::Copy { .. } = inst.op {
                let source = usize::from(matches!(inst.op, Op::Copy { .. }));
                this.read.add(&this.targets[inst.args[source]]);
            }
            if let Op::Queue(call) = inst.op {
                inst.args.iter().for_each(|&value| this.read.add(&this.targets[value]));
                if call == QueueCall::Profile {
                    this.written.add(&this.targets[inst.args[2]]);
                }
            }
        }
        this
    }

    /// The pointers that are not computed: parameters, addresses of variables and constants.
    fn sources(&mut self, module: &Module, kernel: &Function) -> Vec<(Value, Targets)> {
        let mut sources = Vec::new();
        for (value, index, _) in kernel.parameter_values() {
            let kind = kernel.kernel_parameters()[index].kind;
            sources.push((value, Origin::Parameter(index), kind.space()));
            if let ParameterKind::Image { permission, .. } = kind {
                let image = |unless| (permission != unless).then_some(Origin::Parameter(index));
                self.read.origins.extend(image(Permission::WriteOnly));
                self.written.origins.extend(image(Permission::ReadOnly));
            }
        }
        for (value, data) in kernel.values.iter().filter(|(_, data)| data.ty == Type::Pointer) {
            sources.push(match data.def {
                ValueDef::Param(_) | ValueDef::Result(_) => continue,
                ValueDef::SlotAddress(slot) => (value, Origin::Slot(slot), AddressSpace::Private),
                ValueDef::GlobalAddress(id) => {
                    (value, Origin::Global(id), module.globals[id].space)
                }
                _ => (value, Origin::Nowhere, AddressSpace::Global),
            });
        }
        self.spaces.extend(sources.iter().map(|&(_, origin, space)| (origin, space)));
        sources.retain(|&(value, ..)| kernel.type_of(value) == Type::Pointer);
        let targets = |(value, origin, space)| {
            (
                value,
                Targets { origins: smallvec![origin], spaces: bit(space), ..Targets::default() },
            )
        };
        sources.into_iter().map(targets).collect()
    }

    pub fn of(&self, pointer: Value) -> &Targets {
        &self.targets[pointer]
    }

    pub fn may_read(&self, origin: Origin) -> bool {
        self.is_in(&self.read, origin)
    }

    /// Whether the kernel has code that may change this memory.
    pub fn may_write(&self, origin: Origin) -> bool {
        self.is_in(&self.written, origin)
    }

    /// Whether the kernel may store a pointer to this memory, turn one into an integer, or give
    /// one to a child launch.
    pub fn may_expose(&self, origin: Origin) -> bool {
        self.is_in(&self.exposed, origin)
    }

    fn is_in(&self, union: &Union, origin: Origin) -> bool {
        let space = self.spaces.get(&origin).copied().unwrap_or(AddressSpace::Global);
        union.whole_spaces & bit(space) != 0 || union.origins.contains(&origin)
    }
}
