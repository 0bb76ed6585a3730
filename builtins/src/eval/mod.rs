//! Evaluates a [`ScalarOp`] on bits. Constant folding and execution both come here.

use crate::op::ScalarOp;
use crate::types::FloatMode;

/// What computes basic arithmetic and conversions. Both give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Backend {
    /// The processor, wherever the [`FloatMode`] allows.
    #[default]
    Host,
    SoftFloat,
}

/// One operation, looked up once and then called for many values.
#[derive(Clone, Copy, Debug)]
pub struct Evaluator {}

impl Evaluator {
    pub fn new(_op: ScalarOp, _mode: FloatMode, _backend: Backend) -> Self {
        todo!()
    }

    /// Operands that the operation lacks are ignored.
    #[inline]
    pub fn call(&self, _operands: [u64; 3]) -> u64 {
        todo!()
    }
}
