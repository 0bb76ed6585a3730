//! Finds the results that a device may use before it has rounded them.
//!
//! C lets a compiler contract only within an expression, but real ones do it wherever a product
//! reaches a sum, so that is allowed here too: through signs, choices, loops and private variables.
//! And `half` arithmetic may be done in `float` for as long as it is not stored.

use cranelift_entity::EntitySet;
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::{AddressSpace, ScalarType};
use refcl_ir::analysis::Cfg;
use refcl_ir::{Function, InstData, Leeway, Op, Remark, Value, ValueDef};

use super::{Places, arguments, inputs};
use crate::allowance::Allowance;
use crate::rules::Rounded;

pub struct Unrounded(EntitySet<Value>);

impl Unrounded {
    pub(super) fn new(
        function: &Function,
        cfg: &Cfg,
        places: &Places,
        allowance: &Allowance,
    ) -> Self {
        let is_half = |value: &Value| function.type_of(*value) == ScalarType::F16.into();
        let mut pending: Vec<Value> = Vec::new();
        for inst in cfg.reverse_postorder().iter().flat_map(|&block| function.insts_of(block)) {
            match inst.op {
                Op::Scalar(ScalarOp::Float(FloatOp::Add | FloatOp::Sub, _)) => {
                    pending.extend(&inst.args)
                }
                Op::Remark(Remark::Leeway(Leeway::Mad)) => pending.push(inst.args[3]),
                Op::Store(_)
                    if places
                        .written_by(inst)
                        .iter()
                        .any(|it| it.space == AddressSpace::Private) =>
                {
                    pending.extend(&inst.args[1..]);
                }
                _ => {}
            }
            if let Op::Scalar(_) | Op::Remark(_) = inst.op {
                pending.extend(inputs(inst).iter().filter(|it| is_half(it)));
            }
        }
        let (mut seen, mut unrounded) = (EntitySet::new(), EntitySet::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            if let ValueDef::Param(block) = function.values[value].def {
                pending.extend(arguments(function, cfg, block, value));
            }
            let Some(InstData { op, args, .. }) = function.definition(value) else { continue };
            match *op {
                Op::Select => pending.extend(&args[1..]),
                Op::Scalar(ScalarOp::Float(FloatOp::Neg, _) | ScalarOp::FloatToFloat { .. }) => {
                    pending.push(args[0])
                }
                Op::Remark(Remark::Leeway(Leeway::Product { may_contract }))
                    if may_contract || allowance.always_contracts =>
                {
                    unrounded.insert(value);
                }
                Op::Scalar(ScalarOp::Float(FloatOp::Add | FloatOp::Sub, _))
                | Op::Remark(Remark::Leeway(Leeway::Product { .. }))
                    if is_half(&value) =>
                {
                    unrounded.insert(value);
                }
                _ => {}
            }
        }
        Self(unrounded)
    }

    pub fn of(&self, value: Value) -> Rounded {
        if self.0.contains(value) { Rounded::Perhaps } else { Rounded::Always }
    }
}
