//! Random programs must mean the same at every level, and come out in the promised shape.

use refcl_ir::analysis::{Cfg, Dominators, Loops};
use refcl_ir::passes::{Level, prepare};
use refcl_ir::{Function, Op, Terminator, verify, verify_function};

use crate::{generator, machine};

const PROGRAMS: u64 = 600;

#[test]
fn every_level_keeps_results_and_faults() {
    for seed in 0..PROGRAMS {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (module, main) = generator::module(&mut rng);
        verify(&module).unwrap();
        let byte = |_| [0, 0, 1, 0x80, 0xff, rng.u8(..), rng.u8(..), rng.u8(..)][rng.usize(..8)];
        let buffer: Vec<u8> = (0..generator::BUFFER_BYTES).map(byte).collect();
        let expected = machine::run(&module, &module.functions[main], &buffer);

        for level in [Level::Debug, Level::Checked, Level::Full] {
            let function = prepare(&module, main, level).unwrap();
            verify_function(&module, &function).unwrap();
            assert_promised_shape(&function);
            let outcome = machine::run(&module, &function, &buffer);
            assert!(outcome.buffer == expected.buffer, "seed {seed} at {level:?}");
            assert_eq!(outcome.faults, expected.faults, "seed {seed} at {level:?}");
        }
    }
}

fn assert_promised_shape(function: &Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg, &Dominators::new(function, &cfg));
    assert_eq!(loops.layout().len(), function.blocks.len());
    assert!(!function.insts.values().any(|inst| matches!(inst.op, Op::Call(_))));
    for id in loops.iter() {
        let &[before, latch] = cfg.predecessors(loops.header(id)) else { panic!("{function}") };
        assert!(matches!(function.blocks[before].terminator, Terminator::Jump(_)));
        assert!(!loops.contains(id, before) && loops.contains(id, latch));
    }
    for block in function.blocks.values() {
        if let Terminator::Branch { edges, .. } = &block.terminator {
            assert!(edges.iter().all(|edge| edge.args.is_empty()));
        }
    }
}
