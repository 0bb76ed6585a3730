//! The analyses against their definitions, on random graphs.

use std::collections::BTreeSet;

use refcl_ir::analysis::{Cfg, Dominators, Loops};
use refcl_ir::{Block, Function, Type};

use crate::generator::empty_module;

fn random_graph(seed: u64) -> Function {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (_, mut builder) = empty_module(vec![Type::BOOL], Vec::new());
    let condition = builder.function.blocks[Function::ENTRY].params[0];
    let targets: Vec<_> = (0..rng.usize(1..14)).map(|_| builder.new_block()).collect();
    for block in builder.function.blocks.keys() {
        builder.block = block;
        let [first, second] = [(); 2].map(|()| targets[rng.usize(..targets.len())]);
        match rng.usize(..8) {
            0 => {}
            1..4 => builder.jump(first, &[]),
            _ => builder.branch(condition, first, second),
        }
    }
    builder.function
}

fn reached(function: &Function, start: Block, avoided: Option<Block>) -> BTreeSet<Block> {
    let mut seen = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && seen.insert(block) {
            pending
                .extend(function.blocks[block].terminator.edges().iter().map(|edge| edge.target));
        }
    }
    seen
}

#[test]
fn a_dominator_is_on_every_path_from_the_entry() {
    for seed in 0..2000 {
        let function = random_graph(seed);
        let dominators = Dominators::new(&function, &Cfg::new(&function));
        let reachable = reached(&function, Function::ENTRY, None);
        for above in function.blocks.keys() {
            let bypassing = reached(&function, Function::ENTRY, Some(above));
            for block in function.blocks.keys() {
                let expected = reachable.contains(&block) && !bypassing.contains(&block);
                assert_eq!(dominators.dominates(above, block), expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn the_layout_keeps_each_natural_loop_together() {
    for seed in 0..2000 {
        let function = random_graph(seed);
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&function, &cfg);
        let loops = Loops::new(&function, &cfg, &dominators);
        let order = cfg.reverse_postorder();
        for (index, &header) in order.iter().enumerate() {
            let predecessors = cfg.predecessors(header).iter().copied();
            for from in predecessors.clone().filter(|from| order[..index].contains(from)) {
                assert!(loops.position(from) < loops.position(header), "seed {seed}");
            }

            let latches: BTreeSet<_> =
                predecessors.filter(|&from| dominators.dominates(header, from)).collect();
            assert_eq!(loops.headed_by(header).is_some(), !latches.is_empty(), "seed {seed}");
            let Some(id) = loops.headed_by(header) else { continue };
            let is_inside = |&block: &Block| {
                block == header || !reached(&function, block, Some(header)).is_disjoint(&latches)
            };
            let expected: BTreeSet<_> = order.iter().copied().filter(is_inside).collect();
            let laid_out = &loops.layout()[loops.extent(id)];
            assert_eq!(laid_out[0], header, "seed {seed}");
            assert_eq!(BTreeSet::from_iter(laid_out.iter().copied()), expected, "seed {seed}");
            let around = loops.iter().filter(|&outer| loops.contains(outer, header));
            assert_eq!(loops.depth(id), around.count(), "seed {seed}");
        }
    }
}

#[test]
fn a_cycle_with_two_entries_is_irreducible() {
    for enters_twice in [false, true] {
        let (_, mut builder) = empty_module(vec![Type::BOOL], Vec::new());
        let condition = builder.function.blocks[Function::ENTRY].params[0];
        let [first, second] = [(); 2].map(|()| builder.new_block());
        builder.branch(condition, first, if enters_twice { second } else { first });
        for (from, to) in [(first, second), (second, first)] {
            builder.block = from;
            builder.jump(to, &[]);
        }
        let (function, cfg) = (&builder.function, Cfg::new(&builder.function));
        let loops = Loops::new(function, &cfg, &Dominators::new(function, &cfg));
        assert_eq!(loops.is_reducible(), !enters_twice);
    }
}
