//! What a front end tells the checks about places where the specification asks something of a
//! kernel, or leaves something to the device.
//!
//! A remark computes nothing: if it has a result, that is its first operand. A front end makes
//! remarks only for a device whose checks are on, or to judge another device's results, and they are
//! dropped before a kernel runs or a program is stored. So nothing else needs to know what they mean.

use refcl_builtins::bounds::{GeometricFn, Grade};
use refcl_builtins::collective::Team;
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::{AddressSpace, Rounding, Sign};
use serde::{Deserialize, Serialize};

use crate::analysis::Cfg;
use crate::edit::Replacements;
use crate::{Builder, Function, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Remark {
    /// `T, the operands that made it -> T`: with some operands, the device chooses this value.
    Open(Latitude),
    /// `Bool -> Bool`: the branch on this only chooses between values, as in `?:`.
    Choosing,
    /// `T, Bool -> T`: such a branch chose this value.
    Chosen,
    /// `event I64, destination Pointer, source Pointer, extent I64 * 3, steps I64 * 4 -> I64`: a
    /// whole group starts an async copy, whose `Copy` instruction has the same site. The extent is
    /// the pieces in a line, the lines in a plane, and the planes. The steps are the pieces from line
    /// to line and from plane to plane, in the destination and then in the source. Unless the call
    /// `has_lines`, a line is one element.
    CopyStarts { piece_bytes: u64, has_lines: bool },
    /// `flags I32 ->`: in this memory, a whole group's later async copies follow its earlier ones.
    CopiesFenced,
    /// `count I32, events Pointer ->`: a whole group has waited for async copies.
    CopiesAwaited,
    /// Operands `->`, which must obey a rule.
    Requires(Requirement),
    /// `T, the operands that made it -> T`: another device may get another value from them.
    /// These survive every pass, even where the value itself is folded to a constant.
    Leeway(Leeway),
}

/// Why a device's result may differ from refcl's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Leeway {
    /// It may be some ULPs off.
    Function(ScalarOp, Grade),
    /// A sum may take this product before it is rounded, if `FP_CONTRACT` or an option allows.
    Product {
        may_contract: bool,
    },
    Mad,
    Mix,
    SmoothStep,
    /// One component of the result. The operands are all the components of all the arguments.
    Geometric {
        function: GeometricFn,
        grade: Grade,
        width: u8,
        component: u8,
    },
    Open(Latitude),
}

/// An operation whose result is not specified for all operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Latitude {
    /// From floating point to an integer, with no saturation.
    Conversion(Sign, Rounding),
    /// Of signed integers.
    Quotient,
    /// `mul24` and `mad24`.
    Product24(Sign),
    /// The sign is of no account for floats.
    Clamp(Sign),
    SmoothStep,
    Mix,
    /// `min` and `max` of floats.
    Extreme,
    /// Its last two operands are the offset and the count.
    BitField,
    /// The lowest or the highest bit of a ballot.
    BallotEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Requirement {
    /// `I64`: an index into an array that is an element of another.
    InnerIndex { length: u64 },
    /// The id to read from, which the whole team must agree on.
    Broadcast(Team),
    /// `I32`: the size of a rotation's clusters.
    Cluster,
    /// `I32`: the order of a compare-exchange that fails.
    FailureOrder,
    /// `Pointer`: a generic pointer that is cast to this space.
    Space(AddressSpace),
}

impl Remark {
    /// Whether it is about its result alone, and so may go with that.
    pub fn is_pure(self) -> bool {
        matches!(self, Self::Open(_) | Self::Choosing | Self::Chosen | Self::Leeway(_))
    }
}

impl Builder {
    /// Gives `value` again, with a remark on it.
    pub fn remark_on(&mut self, value: Value, remark: Remark, details: &[Value]) -> Value {
        let operands = [&[value], details].concat();
        self.emit_one(Op::Remark(remark), &operands, self.function.type_of(value))
    }

    pub fn require(&mut self, requirement: Requirement, operands: &[Value]) {
        self.emit(Op::Remark(Remark::Requires(requirement)), operands, &[]);
    }
}

impl Function {
    /// Takes the remarks out of its reachable blocks. They stay in the table of instructions.
    pub fn drop_remarks(&mut self) {
        self.drop_remarks_that(|_| true);
    }

    pub(crate) fn drop_remarks_that(&mut self, goes: impl Fn(Remark) -> bool) {
        let is_dropped = |op: &Op| matches!(*op, Op::Remark(remark) if goes(remark));
        if !self.insts.values().any(|inst| is_dropped(&inst.op)) {
            return;
        }
        let mut replacements = Replacements::default();
        for &block in Cfg::new(self).reverse_postorder() {
            self.blocks[block].insts.retain(|&id| {
                let inst = &self.insts[id];
                let is_remark = is_dropped(&inst.op);
                if let Some(&result) = inst.results.first().filter(|_| is_remark) {
                    replacements.insert(result, replacements.get(inst.args[0]));
                }
                !is_remark
            });
            replacements.apply_to_block(self, block);
        }
    }
}
