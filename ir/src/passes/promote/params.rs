//! Adds a block parameter wherever different values of a piece can meet: at the iterated dominance
//! frontier of the blocks that write it (Cytron et al.).
//!
//! If one write dominates all the reads that look outside their block, only blocks below that
//! write can need a parameter. A declaration is a write, so a variable costs nothing outside its
//! scope.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::plan::Plan;
use crate::analysis::{Cfg, Dominators};
use crate::passes::addresses::Extent;
use crate::{Block, Function, InstData, Op};

/// For each block, the indices of the pieces that its last parameters stand for.
pub type PieceParams = SecondaryMap<Block, Vec<usize>>;

/// Blocks are in the dominator tree's preorder.
#[derive(Clone, Default)]
struct Accesses {
    writes: SmallVec<[Block; 4]>,
    /// The first and last blocks that read the piece before they write it.
    exposed_reads: Option<[Block; 2]>,
}

pub fn add(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    plan: &Plan,
) -> PieceParams {
    let frontiers = frontiers(cfg, dominators);
    let mut params = PieceParams::new();
    for (piece, accesses) in find_accesses(function, dominators, plan).into_iter().enumerate() {
        let Accesses { writes: mut pending, exposed_reads: Some(reads) } = accesses else {
            continue;
        };
        let is_below = |top, block| top != block && dominators.dominates(top, block);
        let top = (pending.iter().copied())
            .rfind(|&write| reads.iter().all(|&read| is_below(write, read)))
            .unwrap_or(Function::ENTRY);
        pending.retain(|&mut write| is_below(top, write));
        while let Some(write) = pending.pop() {
            for &join in frontiers[write].iter().filter(|&&join| is_below(top, join)) {
                if params[join].last() != Some(&piece) {
                    params[join].push(piece);
                    function.add_block_param(join, plan.pieces[piece].field.ty);
                    pending.push(join);
                }
            }
        }
    }
    params
}

fn find_accesses(function: &Function, dominators: &Dominators, plan: &Plan) -> Vec<Accesses> {
    let mut all = vec![Accesses::default(); plan.pieces.len()];
    for &block in dominators.preorder() {
        let is_unwritten = |accesses: &&mut Accesses| accesses.writes.last() != Some(&block);
        for inst in function.insts_of(block) {
            let (read, written) = pieces_read_and_written(function, plan, inst);
            for accesses in all[read].iter_mut().filter(is_unwritten) {
                accesses.exposed_reads.get_or_insert([block; 2])[1] = block;
            }
            all[written].iter_mut().filter(is_unwritten).for_each(|it| it.writes.push(block));
        }
    }
    all
}

fn pieces_read_and_written(
    function: &Function,
    plan: &Plan,
    inst: &InstData,
) -> (Range<usize>, Range<usize>) {
    let behind = |operand: usize| {
        let (extent, pointers) = Extent::accessed_by(inst)?;
        Some(plan.pieces_at(plan.place(function, pointers[operand])?, extent.size))
    };
    let (read, written) = match inst.op {
        Op::Load(_) => (behind(0), None),
        Op::Copy { .. } => (behind(1), behind(0)),
        Op::Declare(slot) => (None, plan.promoted[slot].clone()),
        _ => (None, behind(0)),
    };
    (read.unwrap_or_default(), written.unwrap_or_default())
}

/// A join may be left out of a frontier if iterating finds it anyway. That keeps the table linear
/// for a ladder of `goto`s to labels that fall into each other.
fn frontiers(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
    let mut frontiers = SecondaryMap::<Block, SmallVec<_>>::new();
    for &join in cfg.reverse_postorder() {
        let top = dominators.immediate(join);
        for &predecessor in cfg.predecessors(join).iter().rev() {
            let mut runner = Some(predecessor);
            while let Some(block) = runner.filter(|_| runner != top) {
                let leads_to_join = |&last: &Block| {
                    last == join
                        || dominators.immediate(last) == top
                            && frontiers[last].last() == Some(&join)
                };
                if frontiers[block].last().is_some_and(leads_to_join) {
                    break;
                }
                frontiers[block].push(join);
                runner = dominators.immediate(block);
            }
        }
    }
    frontiers
}
