//! The remarks that tell the checks about C's own operators.

use refcl_builtins::bounds::Grade;
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::Sign;
use refcl_ir::{Block, Inst, Latitude, Leeway, Op, Remark, Terminator, Type, Value, Values};

use super::Lowering;

/// Longer arms count as a branch, so that a chain of `?:` takes linear time.
const MOST_ARM_INSTS: usize = 1024;

/// A `?:` whose arms are being lowered.
pub(super) struct Choice {
    pub condition: Value,
    /// The block that ends with the branch.
    pub block: Block,
    /// The arms' instructions are this one and all that are made later.
    pub first_inst: Inst,
}

impl Lowering<'_, '_> {
    /// Gives the result of an operation again.
    pub(super) fn remark_on_operation(
        &mut self,
        op: ScalarOp,
        operands: &[Value],
        result: Value,
        may_contract: bool,
    ) -> Value {
        if !self.has_remarks && !self.marks_leeway {
            return result;
        }
        let leeway = match op {
            ScalarOp::FloatToInt { sign, rounding, .. } => {
                Leeway::Open(Latitude::Conversion(sign, rounding))
            }
            ScalarOp::Int(IntOp::Div(Sign::Signed), _)
                if self.builder.function.constant_bits(operands[1]).is_none() =>
            {
                Leeway::Open(Latitude::Quotient)
            }
            ScalarOp::Float(FloatOp::Mul, _) => Leeway::Product { may_contract },
            ScalarOp::Float(FloatOp::Div, _) => Leeway::Function(op, Grade::Full),
            _ => return result,
        };
        let remark = match leeway {
            _ if self.marks_leeway => Remark::Leeway(leeway),
            Leeway::Open(latitude) => Remark::Open(latitude),
            _ => return result,
        };
        self.builder.remark_on(result, remark, operands)
    }

    /// If the arms had no effect, says that the branch only chose between these values.
    pub(super) fn remark_on_choice(&mut self, choice: Choice, mut values: Values) -> Values {
        let Choice { condition, block, first_inst } = choice;
        let function = &self.builder.function;
        let has_no_effect = |op: &Op| match op {
            Op::Load(access) => !access.volatile,
            Op::Assert(_) | Op::Remark(Remark::Requires(_)) => true,
            op => op.is_pure(),
        };
        let mut arms = function.insts.iter().rev().take_while(|&(id, _)| id >= first_inst);
        let is_choice = arms.by_ref().take(MOST_ARM_INSTS).all(|(_, it)| has_no_effect(&it.op))
            && arms.next().is_none()
            && values.iter().all(|&value| function.type_of(value) != Type::Pointer);
        if !is_choice {
            return values;
        }
        let join = std::mem::replace(&mut self.builder.block, block);
        self.builder.site = self.builder.function.blocks[block].site;
        let choosing = self.builder.remark_on(condition, Remark::Choosing, &[]);
        if let Terminator::Branch { condition, .. } =
            &mut self.builder.function.blocks[block].terminator
        {
            *condition = choosing;
        }
        self.builder.block = join;
        for value in &mut values {
            *value = self.builder.remark_on(*value, Remark::Chosen, &[condition]);
        }
        values
    }
}
