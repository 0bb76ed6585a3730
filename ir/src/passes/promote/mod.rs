//! Moves variables from slots into SSA values, structs and arrays piece by piece.
//!
//! [`plan`] picks the pieces and [`params`] gives them block parameters. This file then walks down
//! the dominator tree, knowing each piece's current value, and rewrites the accesses. At
//! [`Level::Debug`] only the loads go, so that the slots still hold the variables.

mod bits;
mod params;
mod plan;

use std::ops::Range;

use smallvec::SmallVec;

use self::plan::{Field, Piece, Place, Plan};
use super::{Context, Level};
use crate::analysis::{Cfg, Dominators};
use crate::edit::{Editor, Replacements};
use crate::{Access, Block, Inst, InstData, Op, Site, Type, Value, ValueDef, Values};

pub fn run(editor: &mut Editor, context: Context) -> bool {
    let cfg = Cfg::new(editor);
    let Some(plan) = Plan::new(editor, &cfg, context) else { return false };
    let dominators = Dominators::new(editor, &cfg);
    let params = params::add(editor, &cfg, &dominators, &plan);

    let mut renamer = Renamer {
        current: plan.pieces.iter().map(|&piece| undefined(editor, piece)).collect(),
        history: Vec::new(),
        replacements: Replacements::default(),
        block: dominators.preorder()[0],
        keeps_writes: context.level == Level::Debug,
        plan: &plan,
        editor,
    };
    // The dominators of the block at hand, each with the length of the history at its end.
    let mut path = Vec::<(Block, usize)>::new();
    for &block in dominators.preorder() {
        while path.pop_if(|(above, _)| !dominators.dominates(*above, block)).is_some() {}
        renamer.rewind(path.last().map_or(0, |&(_, length)| length));
        renamer.rename_block(block, &params);
        path.push((block, renamer.history.len()));
    }
    true
}

fn undefined(editor: &mut Editor, piece: Piece) -> Value {
    editor.intern(piece.field.ty, ValueDef::Undefined(Some(piece.slot)))
}

struct Renamer<'a> {
    editor: &'a mut Editor,
    plan: &'a Plan,
    keeps_writes: bool,
    block: Block,
    /// The value of each piece.
    current: Vec<Value>,
    /// Each write's piece, and the value that it had before.
    history: Vec<(usize, Value)>,
    replacements: Replacements,
}

impl Renamer<'_> {
    fn set(&mut self, piece: usize, value: Value) {
        self.history.push((piece, std::mem::replace(&mut self.current[piece], value)));
    }

    fn rewind(&mut self, length: usize) {
        self.history.drain(length..).rev().for_each(|(piece, value)| self.current[piece] = value);
    }

    fn rename_block(&mut self, block: Block, params: &params::PieceParams) {
        self.block = block;
        let first_added = self.editor.blocks[block].params.len() - params[block].len();
        for (index, &piece) in (first_added..).zip(&params[block]) {
            self.set(piece, self.editor.blocks[block].params[index]);
        }
        for inst in self.editor.take_insts(block) {
            self.replacements.apply(&mut self.editor.insts[inst].args);
            let stays = self.keeps_writes && !matches!(self.editor.insts[inst].op, Op::Load(_));
            if self.rewrite(inst).is_none() || stays {
                self.editor.blocks[block].insts.push(inst);
            }
        }
        let terminator = &mut self.editor.blocks[block].terminator;
        self.replacements.apply(terminator.operands_mut());
        for edge in terminator.edges_mut() {
            edge.args.extend(params[edge.target].iter().map(|&piece| self.current[piece]));
        }
    }

    /// None if the instruction touches no promoted slot, and has to stay.
    fn rewrite(&mut self, id: Inst) -> Option<()> {
        let plan = self.plan;
        let inst = &self.editor.insts[id];
        let site = inst.site;
        let place = |operand: usize| plan.place(self.editor, inst.args[operand]);
        match inst.op {
            Op::Declare(slot) => self.fill(plan.promoted[slot].clone()?, undefined),
            Op::Clear { size, .. } => {
                let zero = |editor: &mut Editor, piece: Piece| editor.constant(piece.field.ty, 0);
                self.fill(plan.pieces_at(place(0)?, size), zero);
            }
            Op::Load(access) => {
                let place = place(0)?;
                for (field, result) in Field::elements(access).zip(inst.results.clone()) {
                    let value = self.read(place, field, site);
                    self.replacements.insert(result, value);
                }
            }
            Op::Store(access) => {
                let place = place(0)?;
                for (field, &value) in Field::elements(access).zip(&inst.args.clone()[1..]) {
                    self.write(place, field, value, site);
                }
            }
            Op::Copy { align, .. } => {
                let places = [place(0), place(1)];
                places[0].or(places[1])?;
                self.copy(&inst.clone(), places, align, &plan.copies[&id]);
            }
            _ => return None,
        }
        Some(())
    }

    fn fill(&mut self, pieces: Range<usize>, value: impl Fn(&mut Editor, Piece) -> Value) {
        for piece in pieces {
            let value = value(self.editor, self.plan.pieces[piece]);
            self.set(piece, value);
        }
    }

    /// Each piece of a field, with its offset in the field.
    fn parts(&self, place: Place, field: Field) -> SmallVec<[(u64, usize); 8]> {
        let offset = place.offset + field.offset;
        let pieces = self.plan.pieces_at(Place { offset, ..place }, field.size());
        pieces.map(|piece| (self.plan.pieces[piece].field.offset - offset, piece)).collect()
    }

    fn read(&mut self, place: Place, field: Field, site: Site) -> Value {
        let parts: SmallVec<[_; 8]> = (self.parts(place, field).into_iter())
            .map(|(offset, piece)| (offset, self.current[piece]))
            .collect();
        self.editor.at_end(self.block, site).assemble(&parts, field.ty)
    }

    fn write(&mut self, place: Place, field: Field, value: Value, site: Site) {
        for (offset, piece) in self.parts(place, field) {
            let ty = self.plan.pieces[piece].field.ty;
            let part = self.editor.at_end(self.block, site).extract(value, offset, ty);
            self.set(piece, part);
        }
    }

    /// An end that stays in memory is accessed in runs of fields of one type.
    fn copy(
        &mut self,
        inst: &InstData,
        [to, from]: [Option<Place>; 2],
        align: u32,
        split: &[Field],
    ) {
        let InstData { ref args, site, .. } = *inst;
        let runs = split.chunk_by(|a, b| a.ty == b.ty);
        for run in runs.flat_map(|run| run.chunks(Access::MAX_COUNT.into())) {
            let Field { offset, ty: element } = run[0];
            let align = 1 << (offset | u64::from(align)).trailing_zeros();
            let access = Access { element, count: run.len() as u8, align, volatile: false };
            let values: Values = if let Some(from) = from {
                run.iter().map(|&field| self.read(from, field, site)).collect()
            } else {
                let pointer = self.advance(args[1], offset, site);
                let mut cursor = self.editor.at_end(self.block, site);
                cursor.emit(Op::Load(access), &[pointer], &vec![element; run.len()]).into()
            };
            if let Some(to) = to {
                run.iter()
                    .zip(values)
                    .for_each(|(&field, value)| self.write(to, field, value, site));
            } else {
                let operands = [&[self.advance(args[0], offset, site)], &values[..]].concat();
                self.editor.at_end(self.block, site).emit(Op::Store(access), &operands, &[]);
            }
        }
    }

    fn advance(&mut self, pointer: Value, bytes: u64, site: Site) -> Value {
        let args = [pointer, self.editor.constant(Type::I64, bytes)];
        let mut cursor = self.editor.at_end(self.block, site);
        cursor.emit_one(Op::PointerAdd { scale: 1 }, &args, Type::Pointer)
    }
}
