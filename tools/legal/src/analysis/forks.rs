//! What a branch decides, for when it could legally go either way.
//!
//! All paths from a branch meet again at its *join*, its immediate post-dominator. The blocks on the
//! way there are its region. Which way it went can only matter through what the region writes, and
//! through the values that leave the region.

use cranelift_entity::EntitySet;
use refcl_ir::{Block, Function, Op, SpanId, Value};

use super::{Place, Places};

#[derive(Clone, Debug)]
pub struct Fork {
    pub span: SpanId,
    /// None if its paths meet only where the kernel ends.
    pub join: Option<Block>,
    /// The values that leave the region, and the results of collectives inside it.
    pub decided: Vec<Value>,
    pub written: Vec<Place>,
}

impl Fork {
    pub(super) fn new(
        function: &Function,
        blocks: &[Block],
        places: &Places,
        branch: Block,
        join: Option<Block>,
    ) -> Self {
        let (mut region, mut pending) = (EntitySet::new(), vec![branch]);
        let (mut defined, mut decided, mut written) = (EntitySet::new(), Vec::new(), Vec::new());
        while let Some(from) = pending.pop() {
            let targets = function.blocks[from].terminator.edges().iter().map(|edge| edge.target);
            for block in targets.filter(|&block| Some(block) != join && region.insert(block)) {
                pending.push(block);
                function.values_defined_in(block).for_each(|value| _ = defined.insert(value));
                for inst in function.insts_of(block) {
                    decided.extend(
                        inst.results.iter().filter(|_| matches!(inst.op, Op::Collective { .. })),
                    );
                    for place in places.written_by(inst) {
                        written.extend((!written.contains(&place)).then_some(place));
                    }
                }
            }
        }
        let outside = blocks.iter().filter(|&&block| !region.contains(block));
        decided.extend(
            outside
                .flat_map(|&block| function.values_used_in(block))
                .filter(|&it| defined.contains(it)),
        );
        decided.extend(join.iter().flat_map(|&join| &function.blocks[join].params));
        decided.sort();
        decided.dedup();
        Self { span: function.blocks[branch].site.span, join, decided, written }
    }
}
