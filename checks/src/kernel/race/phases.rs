//! Cuts a kernel's code into *phases*: what may run between one barrier for local memory and the
//! next.
//!
//! The barriers cut the blocks into pieces, and pieces that an edge joins are in one phase. So a
//! group that leaves a barrier together stays in one phase until it meets the next, and accesses to
//! local memory in different phases cannot race.

use cranelift_entity::SecondaryMap;
use refcl_builtins::atomic::FenceFlags;
use refcl_builtins::collective::Team;
use refcl_ir::{Block, Function, Inst, InstData, Op};

use super::{Scope, Space};

/// A number below [`Phases::count`].
pub type Phase = usize;

#[derive(Debug)]
pub struct Phases {
    /// For a barrier that cuts, the phase after it.
    of: SecondaryMap<Inst, Phase>,
    cuts: SecondaryMap<Inst, bool>,
    pub count: usize,
}

impl Phases {
    pub const FIRST: Phase = 0;

    /// `blocks` start with the entry.
    pub fn new(function: &Function, blocks: &[Block]) -> Self {
        let (mut of, mut cuts) = (SecondaryMap::new(), SecondaryMap::new());
        let (mut ends, mut pieces) = (SecondaryMap::<Block, [usize; 2]>::new(), 0);
        for &block in blocks {
            ends[block][0] = pieces;
            for &inst in &function.blocks[block].insts {
                cuts[inst] = orders_local_memory(function, &function.insts[inst]);
                pieces += usize::from(cuts[inst]);
                of[inst] = pieces;
            }
            ends[block][1] = pieces;
            pieces += 1;
        }

        // Each piece points to a lower one of its phase, or else to itself.
        let mut lower = Vec::from_iter(0..pieces);
        for &block in blocks {
            for edge in function.blocks[block].terminator.edges() {
                let [a, b] =
                    [ends[block][1], ends[edge.target][0]].map(|it| lowest(&mut lower, it));
                lower[a.max(b)] = a.min(b);
            }
        }
        let (mut phases, mut count) = (Vec::new(), 0);
        for (piece, &lower) in lower.iter().enumerate() {
            phases.push(if lower == piece { count } else { phases[lower] });
            count += usize::from(lower == piece);
        }
        of.values_mut().for_each(|piece| *piece = phases[*piece]);
        Self { of, cuts, count }
    }

    pub fn of(&self, access: Inst) -> Phase {
        self.of[access]
    }

    /// None for a barrier that lies within a phase.
    pub fn after(&self, barrier: Inst) -> Option<Phase> {
        self.cuts[barrier].then(|| self.of[barrier])
    }
}

fn lowest(lower: &mut [usize], mut piece: usize) -> usize {
    while lower[piece] != piece {
        lower[piece] = lower[lower[piece]];
        piece = lower[piece];
    }
    piece
}

fn orders_local_memory(function: &Function, inst: &InstData) -> bool {
    let operand = |index: usize| function.constant_bits(inst.args[index]);
    let fences = |flags| Space::Local.is_fenced_by(FenceFlags::from_bits_truncate(flags as u32));
    matches!(inst.op, Op::Barrier(Team::WorkGroup))
        && operand(0).is_some_and(fences)
        && operand(1).is_some_and(|scope| Scope::from_bits(scope) >= Scope::WorkGroup)
}
