//! Works out what a kernel leaves, from the meaning that each statement was given as it was made.
//!
//! Work-groups run one after another, and in a group each statement is finished by every work-item
//! before the next begins. That is one legal order, and the kernels are made so that all orders
//! agree. Nothing here is shared with refcl: it never sees the source.

use std::fmt;
use std::sync::Arc;

use crate::Case;
use crate::case::Code;

/// The variables that any statement may use. The first is the hash, which ends up in `out`.
pub const VARIABLES: [&str; 4] = ["h", "a", "b", "c"];

#[derive(Clone, Copy)]
pub struct Item {
    pub gid: u32,
    pub lid: u32,
    pub group: u32,
    pub variables: [u32; VARIABLES.len()],
}

impl Item {
    pub fn hash(&mut self, value: u32) {
        self.variables[0] = self.variables[0].wrapping_mul(31).wrapping_add(value);
    }
}

/// The words of each argument.
pub type Memory = [Vec<u32>];

/// It gets the statements that the reducer has left in its body.
type Step<Who> = Arc<dyn Fn(&mut Who, &mut Memory, &[Code]) + Send + Sync>;

/// What a statement does.
#[derive(Clone, Default)]
pub enum Meaning {
    #[default]
    Nothing,
    ForItem(Step<Item>),
    ForGroup(Step<[Item]>),
}

impl fmt::Debug for Meaning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("..")
    }
}

impl Code {
    pub(super) fn for_item(
        self,
        meaning: impl Fn(&mut Item, &mut Memory, &[Code]) + Send + Sync + 'static,
    ) -> Self {
        Self { meaning: Meaning::ForItem(Arc::new(meaning)), ..self }
    }

    pub(super) fn for_group(
        self,
        meaning: impl Fn(&mut [Item], &mut Memory, &[Code]) + Send + Sync + 'static,
    ) -> Self {
        Self { meaning: Meaning::ForGroup(Arc::new(meaning)), ..self }
    }
}

pub fn run(statements: &[Code], items: &mut [Item], memory: &mut Memory) {
    for Code { meaning, body, .. } in statements {
        match meaning {
            Meaning::Nothing => {}
            Meaning::ForItem(step) => items.iter_mut().for_each(|item| step(item, memory, body)),
            Meaning::ForGroup(step) => step(items, memory, body),
        }
    }
}

pub fn run_alone(statements: &[Code], item: &mut Item, memory: &mut Memory) {
    run(statements, std::slice::from_mut(item), memory);
}

/// The last bytes of each argument.
pub fn contents_after(case: &Case) -> Vec<Vec<u8>> {
    let words =
        |bytes: Vec<u8>| bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect();
    let mut memory: Vec<Vec<u32>> = case.contents().into_iter().map(words).collect();
    let (items, size) = (case.global[0] as u32, case.local[0] as u32);
    for group in 0..items / size {
        let item = |lid| {
            let gid = group * size + lid;
            Item { gid, lid, group, variables: [0, gid, lid, group] }
        };
        run(&case.code, &mut (0..size).map(item).collect::<Vec<_>>(), &mut memory);
    }
    memory.iter().map(|words| words.iter().flat_map(|it| it.to_le_bytes()).collect()).collect()
}
