//! Runs a stretch of arithmetic with the running value in machine registers.
//!
//! A loop for each operation loads every operand from the register file, and stores every result. Here a
//! *tile* of lanes, as many as fill eight machine vectors, goes through all the [`Link`]s of a stretch
//! before the next tile starts. A link changes the tile's running value, which is stored only if it is
//! wanted again. Each lane is computed from that lane alone, so the order of the tiles changes nothing.
//!
//! Arithmetic leaves the bits of a NaN to the processor. Whoever needs them asks for [`Link::Canonical`].

#[cfg_attr(not(target_arch = "x86_64"), allow(unused))]
mod operations;
mod products;
#[cfg(target_arch = "x86_64")]
mod sums;
#[cfg(target_arch = "x86_64")]
mod tile;
#[cfg(target_arch = "x86_64")]
mod vector;

use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::ScalarType;

use self::operations::Operation;
pub use self::products::{Factor, Products, Terms};
use crate::mask::ChunkSet;
use crate::{Isa, Mask, Register, Registers};

/// One change to the running value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Load(Register),
    /// Leaves the running value as it is.
    Store(Register),
    /// Gives every NaN the same bits.
    Canonical,
    /// `op` of its operands in their order. None stands for the running value.
    Apply {
        op: ScalarOp,
        operands: [Option<Register>; 3],
    },
    /// `outer(inner(a, b), running)`, or `outer(running, inner(a, b))` when `swapped`.
    Accumulate {
        inner: ScalarOp,
        outer: ScalarOp,
        swapped: bool,
        operands: [Register; 2],
    },
}

impl Link {
    /// The size of the values that a stretch would compute `op` on. It can whatever the operands are.
    pub fn element_bytes(op: ScalarOp) -> Option<usize> {
        let ty = op.result_type();
        let is_wide = matches!(ty.bytes(), 4 | 8) && ty != ScalarType::Bool;
        (is_wide && Operation::with_running_value_at(op, 0).is_some()).then_some(ty.bytes())
    }

    /// Whether a stretch can do it. It can always apply an operation to a running first operand.
    pub fn is_supported(self) -> bool {
        self.parts().is_some()
    }

    pub fn reads(self, register: Register) -> bool {
        match self {
            Self::Load(from) => from == register,
            Self::Store(_) | Self::Canonical => false,
            Self::Apply { operands, .. } => operands.contains(&Some(register)),
            Self::Accumulate { operands, .. } => operands.contains(&register),
        }
    }

    /// The operation, and its first and last operands besides the running value.
    fn parts(self) -> Option<(Operation, Option<Register>, Option<Register>)> {
        Some(match self {
            Self::Load(from) => (Operation::Load, None, Some(from)),
            Self::Store(to) => (Operation::Store, None, Some(to)),
            Self::Canonical => (Operation::Canonical, None, None),
            Self::Apply { op, operands } => {
                let operands = &operands[..op.operand_types().len()];
                let others = || operands.iter().copied().flatten();
                let position = operands.iter().position(Option::is_none)?;
                let operation = match operands.len() - others().count() {
                    1 => Operation::with_running_value_at(op, position)?,
                    _ => Operation::with_running_value_twice(op)?,
                };
                (operation, others().next(), others().next_back())
            }
            Self::Accumulate { inner, outer, swapped, operands: [a, b] } => {
                (Operation::accumulating(inner, outer, swapped)?, Some(a), Some(b))
            }
        })
    }
}

/// A function of `tile.rs`, whose real type depends on the vectors.
type Function = unsafe fn();

/// A link has up to two operands besides the running value. If it has one, that is the last.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
struct Encoded {
    /// For a full tile, and for a single chunk.
    functions: [Function; 2],
    first: u32,
    /// Zero if the first operand repeats, so that every chunk finds it in the same place.
    first_mask: u32,
    last: u32,
}

/// For one instruction set and one size of value.
struct Code {
    run: Run,
    /// Takes whether the last operand repeats.
    functions: fn(Operation, bool) -> [Function; 2],
}

/// Takes the start of the register file, which must have room for the widest register at every offset
/// in the links, and the first of those. The last must be the end.
type Run = unsafe fn(*mut u8, *const Encoded, ChunkSet);

/// None where vectors have 128 bits, since eight of those are too few lanes for a tile.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn code(isa: Isa, element_bytes: usize) -> Option<Code> {
    #[cfg(target_arch = "x86_64")]
    return tile::code(isa, element_bytes);
    #[cfg(not(target_arch = "x86_64"))]
    None
}

#[derive(Clone, Debug)]
pub struct Stretch {
    run: Run,
    links: Box<[Encoded]>,
    highest: u32,
}

impl Stretch {
    /// Where the compiler does not turn the last call of a link into a jump, each takes a frame of stack.
    pub const MOST_LINKS: usize = 512;

    pub fn is_available(isa: Isa, element_bytes: usize) -> bool {
        code(isa, element_bytes).is_some()
    }

    /// None if it is not available or too long, or a link is not supported. The last must be a store, and
    /// none may store to a register that repeats.
    pub fn new(isa: Isa, element_bytes: usize, links: &[Link]) -> Option<Self> {
        let Code { run, functions } = code(isa, element_bytes)?;
        let encode = |(index, link): (usize, &Link)| {
            let (operation, first, last) = link.parts()?;
            let repeats = |operand: Option<Register>| operand.is_some_and(Register::repeats);
            let operation = match (operation, index + 1 == links.len()) {
                (Operation::Store, _) if repeats(last) => return None,
                (Operation::Store, true) => Operation::StoreAndEnd,
                (_, true) => return None,
                _ => operation,
            };
            Some(Encoded {
                functions: functions(operation, repeats(last)),
                first: first.map_or(0, |first| first.offset),
                first_mask: if repeats(first) { 0 } else { u32::MAX },
                last: last.map_or(0, |last| last.offset),
            })
        };
        let links: Box<[Encoded]> = links.iter().enumerate().map(encode).collect::<Option<_>>()?;
        let highest = links.iter().map(|link| link.first.max(link.last)).max()?;
        (links.len() <= Self::MOST_LINKS).then_some(Self { run, links, highest })
    }

    /// Computes every lane of the chunks that are live, active or not.
    #[inline(always)]
    pub fn run(&self, registers: &mut Registers, mask: &Mask) {
        // SAFETY: the file has room for the widest register at each operand's offset, the last link is the
        // end, and code is only chosen for an instruction set that the processor has.
        unsafe { (self.run)(registers.base(self.highest), self.links.as_ptr(), mask.live_chunks()) }
    }
}
