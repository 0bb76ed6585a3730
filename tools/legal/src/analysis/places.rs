//! The memory that each instruction may read and write.

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::types::AddressSpace;
use refcl_ir::analysis::{Origin, Pointers};
use refcl_ir::{Block, Function, InstData, Module, Op, ParameterKind, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// One piece of memory, or all of a space. Constant memory counts as global, as one buffer may be both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub space: AddressSpace,
    pub origin: Option<Origin>,
}

impl Place {
    pub fn overlaps(self, other: Self) -> bool {
        self.space == other.space && self.origin.zip(other.origin).is_none_or(|(a, b)| a == b)
    }
}

pub struct Places {
    pub pointers: Pointers,
    first_alias: Vec<usize>,
    /// The index of each parameter that is an image.
    images: FxHashMap<Value, usize>,
}

impl Places {
    pub fn new(
        module: &Module,
        function: &Function,
        blocks: &[Block],
        first_alias: &[usize],
    ) -> Self {
        let is_image = |index: usize| {
            matches!(function.kernel_parameters()[index].kind, ParameterKind::Image { .. })
        };
        let images = function.parameter_values().filter(|it| is_image(it.1));
        Self {
            pointers: Pointers::new(module, function, blocks),
            first_alias: first_alias.into(),
            images: images.map(|(value, index, _)| (value, index)).collect(),
        }
    }

    /// Arguments that share a storage are one place.
    pub fn place(&self, space: AddressSpace, origin: Option<Origin>) -> Place {
        let origin = origin.map(|origin| match origin {
            Origin::Parameter(index) => Origin::Parameter(self.first_alias[index]),
            other => other,
        });
        Place {
            space: if space == AddressSpace::Constant { AddressSpace::Global } else { space },
            origin,
        }
    }

    pub fn read_by(&self, inst: &InstData) -> SmallVec<[Place; 1]> {
        match inst.op {
            Op::Load(_) => self.of_pointer(inst.args[0]),
            Op::Copy { .. } => self.of_pointer(inst.args[1]),
            Op::ImageRead { .. } => self.of_image(inst.args[0]),
            _ => smallvec![],
        }
    }

    pub fn written_by(&self, inst: &InstData) -> SmallVec<[Place; 1]> {
        match inst.op {
            Op::Atomic(AtomicOp::Load) => smallvec![],
            Op::Store(_) | Op::Copy { .. } | Op::Clear { .. } | Op::Atomic(_) => {
                self.of_pointer(inst.args[0])
            }
            Op::ImageWrite(_) => self.of_image(inst.args[0]),
            _ => smallvec![],
        }
    }

    fn of_pointer(&self, pointer: Value) -> SmallVec<[Place; 1]> {
        use AddressSpace::{Constant, Global, Local, Private};
        let targets = self.pointers.of(pointer);
        let spaces =
            [Private, Local, Global, Constant].into_iter().filter(|&it| targets.may_reach(it));
        spaces.map(|space| self.place(space, targets.only())).collect()
    }

    fn of_image(&self, image: Value) -> SmallVec<[Place; 1]> {
        smallvec![
            self.place(
                AddressSpace::Global,
                self.images.get(&image).map(|&it| Origin::Parameter(it))
            )
        ]
    }
}
