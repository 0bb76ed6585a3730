//! Hands out columns, and finds those that can share memory.
//!
//! A column that is used in one block alone is dead outside its stretch of that block. No lane is
//! in two places at once, and steps write only the lanes that run, so such columns can share a home.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use refcl_ir::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(pub usize);

/// From when to when a column is in use, counted in instructions.
struct Life {
    first: usize,
    last: usize,
    /// None if it lasts for the whole kernel.
    block: Option<Block>,
}

#[derive(Default)]
pub struct Columns {
    lives: Vec<Life>,
    now: usize,
    block: Option<Block>,
}

impl Columns {
    pub fn next_instruction(&mut self, block: Block) {
        (self.now, self.block) = (self.now + 1, Some(block));
    }

    pub fn add(&mut self) -> Column {
        self.lives.push(Life { first: self.now, last: self.now, block: self.block });
        Column(self.lives.len() - 1)
    }

    pub fn note_use(&mut self, column: Column) {
        let life = &mut self.lives[column.0];
        life.last = self.now;
        life.block.take_if(|block| Some(*block) != self.block);
    }

    pub fn keep_throughout(&mut self, column: Column) {
        self.lives[column.0].block = None;
    }

    pub fn homes(&self) -> Vec<usize> {
        let (mut count, mut taken) = (0, BinaryHeap::new());
        let mut home_for = |life: &Life| {
            let is_free = |&Reverse((last, _)): &Reverse<(usize, usize)>| last < life.first;
            let home = match life.block.is_some() && taken.peek().is_some_and(is_free) {
                true => taken.pop().map_or(count, |Reverse((_, home))| home),
                false => count,
            };
            count = count.max(home + 1);
            taken.extend(life.block.map(|_| Reverse((life.last, home))));
            home
        };
        self.lives.iter().map(&mut home_for).collect()
    }
}
