//! Carries out `-cl-denorms-are-zero`, by flushing the `float` operands and results of arithmetic
//! with instructions of their own.
//!
//! The results are those of a device that flushes. But the option belongs to one translation unit,
//! not to the device, and instructions stay with their function through linking and inlining.

use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::ScalarType;

use crate::{Block, Function, InstData, Module, Op, Site, Type, Value};

const FLUSH: Op = Op::Scalar(ScalarOp::Float(FloatOp::Flush, ScalarType::F32));

impl Module {
    /// Doing this again changes nothing.
    pub fn flush_subnormals(&mut self) {
        if self.float_mode.float.flush_subnormals {
            return;
        }
        for function in self.functions.values_mut() {
            if function.insts.values().all(|inst| inst.op != FLUSH) {
                function.blocks.keys().for_each(|block| flush_in_block(function, block));
            }
        }
    }
}

fn flush_in_block(function: &mut Function, block: Block) {
    let float = Type::from(ScalarType::F32);
    for inst in std::mem::take(&mut function.blocks[block].insts) {
        let InstData { op, mut args, results, site } = function.insts[inst].clone();
        if matches!(op, Op::Scalar(op) if op.obeys_flushing()) {
            for arg in &mut args {
                if function.type_of(*arg) == float {
                    *arg = append(function, block, FLUSH, &[*arg], site);
                }
            }
            if function.type_of(results[0]) == float {
                // The old instruction becomes the flush, so that the result's users need no change.
                args = [append(function, block, op, &args, site)].into_iter().collect();
                function.insts[inst].op = FLUSH;
            }
            function.insts[inst].args = args;
        }
        function.blocks[block].insts.push(inst);
    }
}

/// Adds an instruction that gives a `float` to the end of the block.
fn append(function: &mut Function, block: Block, op: Op, args: &[Value], site: Site) -> Value {
    let inst = function.add_inst(op, args, &[ScalarType::F32.into()], site);
    function.blocks[block].insts.push(inst);
    function.insts[inst].results[0]
}
