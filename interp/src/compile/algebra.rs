//! Makes scalar operations, simplified with what the plan adds to the optimiser's knowledge.
//!
//! Ids and sizes are 64 bits wide in the language but small in nearly every launch. Arithmetic on
//! them is done in 32 bits wherever [`Bounds`] show that this gives the same result.

use refcl_builtins::eval::Evaluator;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::ScalarType::{self, Bool, I32, I64};
use refcl_builtins::types::Sign::{self, Signed, Unsigned};
use refcl_simd::LaneOp;
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::graph::{Graph, Pure, Reg, Regs};
use crate::bytecode::Lookup;

/// How deep an expression is searched for a cheaper form.
pub const SEARCH_DEPTH: u32 = 6;

impl Graph<'_> {
    pub fn scalar(&mut self, op: ScalarOp, args: &[Reg]) -> Reg {
        let ty = op.result_type();
        if args.iter().all(|&arg| self.constant_bits(arg).is_some()) {
            let bits = std::array::from_fn(|n| {
                args.get(n).and_then(|&a| self.constant_bits(a)).unwrap_or(0)
            });
            let mode = self.kernel.program().module().float_mode;
            return self.constant(ty, Evaluator::new(op, mode, self.plan.backend).call(bits));
        }
        let bounds: SmallVec<[Bounds; 3]> = args.iter().map(|&arg| self.regs[arg].bounds).collect();
        let bounds = Bounds::of_result(op, &bounds);
        let simpler = match (op, args) {
            (ScalarOp::Int(op, ty), &[a, b]) if ty != Bool => self.simplify(op, a, b, bounds),
            (ScalarOp::IntToInt { sign, to, .. }, &[a]) => self.simplify_resize(a, sign, to),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.pure(Pure::Lane(LaneOp::Scalar(op)), args, ty, bounds))
    }

    pub fn int(&mut self, op: IntOp, a: Reg, b: Reg) -> Reg {
        self.scalar(ScalarOp::Int(op, self.ty(a)), &[a, b])
    }

    pub fn int_by(&mut self, op: IntOp, a: Reg, constant: u64) -> Reg {
        let b = self.constant(self.ty(a), constant);
        self.int(op, a, b)
    }

    pub fn resize(&mut self, reg: Reg, sign: Sign, to: ScalarType) -> Reg {
        match self.ty(reg) {
            from if from == to => reg,
            from => self.scalar(ScalarOp::IntToInt { from, sign, to }, &[reg]),
        }
    }

    pub fn select(&mut self, condition: Reg, a: Reg, b: Reg) -> Reg {
        match self.constant_bits(condition) {
            _ if a == b => a,
            Some(0) => b,
            Some(_) => a,
            None => {
                let (ty, bounds) = (self.ty(a), self.regs[a].bounds.union(self.regs[b].bounds));
                self.pure(Pure::Lane(LaneOp::Select(ty)), &[condition, a, b], ty, bounds)
            }
        }
    }

    pub fn look_up(&mut self, lookup: Lookup, key: Reg) -> Reg {
        let ty = lookup.result_type();
        self.pure(Pure::Lookup(lookup), &[key], ty, Bounds::of_type(ty))
    }

    pub fn operation(&self, reg: Reg) -> Option<(ScalarOp, Regs)> {
        self.regs[reg].operation().map(|(op, args)| (op, args.into()))
    }

    /// The narrower integer that `reg` extends, if any.
    pub fn extended(&self, reg: Reg) -> Option<(Reg, Sign)> {
        match self.operation(reg)? {
            (ScalarOp::IntToInt { from, sign, to }, args) if from.bits() < to.bits() => {
                Some((args[0], sign))
            }
            _ => None,
        }
    }

    fn simplify(&mut self, op: IntOp, a: Reg, b: Reg, bounds: Bounds) -> Option<Reg> {
        let commutes = matches!(op, IntOp::Add | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor);
        if commutes && self.constant_bits(a).is_some() {
            return Some(self.int(op, b, a));
        }
        if matches!(op, IntOp::Or | IntOp::Xor | IntOp::Add)
            && let Some(merged) = self.merge_halves(a, b).or_else(|| self.merge_halves(b, a))
        {
            return Some(merged);
        }
        let is_natural = self.regs[a].bounds.is_natural();
        let unsigned = |sign| sign == Unsigned || is_natural && self.regs[b].bounds.is_natural();
        match (op, self.constant_bits(b)) {
            (
                IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::Shl | IntOp::Shr(_),
                Some(0),
            ) => Some(a),
            (IntOp::Mul | IntOp::And, Some(0)) => Some(b),
            (IntOp::Mul, Some(n)) if n.is_power_of_two() => {
                Some(self.int_by(IntOp::Shl, a, n.ilog2().into()))
            }
            (IntOp::Div(sign), Some(n)) if n.is_power_of_two() && unsigned(sign) => {
                Some(self.int_by(IntOp::Shr(Unsigned), a, n.ilog2().into()))
            }
            (IntOp::Rem(sign), Some(n)) if n.is_power_of_two() && unsigned(sign) => {
                Some(self.int_by(IntOp::And, a, n - 1))
            }
            _ if self.ty(a) == I64 && (self.varies(a) || self.varies(b)) => {
                self.narrow(op, a, b, bounds)
            }
            _ => None,
        }
    }

    /// A cheaper form for the union of two values that have no bit in common: those that make a
    /// rotation, or a choice of bits by a mask.
    fn merge_halves(&mut self, a: Reg, b: Reg) -> Option<Reg> {
        let ((ScalarOp::Int(left, ty), a), (ScalarOp::Int(right, _), b)) =
            (self.operation(a)?, self.operation(b)?)
        else {
            return None;
        };
        match (left, right) {
            (IntOp::Shl, IntOp::Shr(Unsigned)) if a[0] == b[0] => {
                let (up, down) = (self.constant_bits(a[1])?, self.constant_bits(b[1])?);
                let bits = u64::from(ty.bits());
                ((1..bits).contains(&up) && down == bits - up)
                    .then(|| self.int(IntOp::RotateLeft, a[0], a[1]))
            }
            (IntOp::And, IntOp::And) => {
                let orders = |args: &[Reg]| [(args[0], args[1]), (args[1], args[0])];
                let (mask, if_clear, if_set) =
                    orders(&a).into_iter().find_map(|(not, clear)| {
                        let (ScalarOp::Int(IntOp::Not, _), mask) = self.operation(not)? else {
                            return None;
                        };
                        let (mask, set) = orders(&b).into_iter().find(|it| it.0 == mask[0])?;
                        Some((mask, clear, set))
                    })?;
                let differing = self.int(IntOp::Xor, if_clear, if_set);
                let flipped = self.int(IntOp::And, differing, mask);
                Some(self.int(IntOp::Xor, flipped, if_clear))
            }
            _ => None,
        }
    }

    /// Does a 64-bit operation in 32 bits, if its operands are at hand in that form.
    fn narrow(&mut self, op: IntOp, a: Reg, b: Reg, bounds: Bounds) -> Option<Reg> {
        if !self.has_free_low_half(a, 0) || !self.has_free_low_half(b, 0) {
            return None;
        }
        let [a_bounds, b_bounds] = [a, b].map(|reg| self.regs[reg].bounds);
        let both = a_bounds.union(b_bounds);
        let small_count = b_bounds.is_natural() && b_bounds.high < 32;
        let is_exact = match op {
            IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor => {
                bounds.fits(I32)
            }
            IntOp::Shl => bounds.fits(I32) && small_count,
            IntOp::Shr(_) => both.fits(I32) && both.is_natural() && small_count,
            IntOp::Div(_) | IntOp::Rem(_) => both.fits(I32) && both.is_natural(),
            // Sign extension keeps the unsigned order as well as the signed.
            IntOp::Min(_) | IntOp::Max(_) => both.fits(I32),
            _ => op.is_comparison() && both.fits(I32),
        };
        if !is_exact {
            return self.narrow_comparison(op, a, b);
        }
        let [a, b] = [a, b].map(|reg| self.resize(reg, Signed, I32));
        let narrow = self.int(op, a, b);
        Some(if op.is_comparison() { narrow } else { self.resize(narrow, Signed, I64) })
    }

    /// Compares a small id with a uniform limit of any size, by clamping the limit.
    fn narrow_comparison(&mut self, op: IntOp, a: Reg, b: Reg) -> Option<Reg> {
        let (id, limit) = if self.varies(a) { (a, b) } else { (b, a) };
        let Bounds { low, high } = self.regs[id].bounds;
        let is_unsigned =
            matches!(op, IntOp::Lt(Unsigned) | IntOp::Le(Unsigned) | IntOp::Eq | IntOp::Ne);
        if !is_unsigned || self.varies(limit) || low < 0 || high >= i32::MAX.into() {
            return None;
        }
        let clamped = self.int_by(IntOp::Min(Unsigned), limit, i32::MAX as u64);
        Some(if id == a { self.int(op, id, clamped) } else { self.int(op, clamped, id) })
    }

    /// Whether the low 32 bits can be had with no 64-bit work in lanes.
    fn has_free_low_half(&self, reg: Reg, depth: u32) -> bool {
        !self.varies(reg)
            || self.extended(reg).is_some()
            || depth > 0
                && self.wrapping_operation(reg).is_some_and(|(_, args)| {
                    args.iter().all(|&arg| self.has_free_low_half(arg, depth - 1))
                })
    }

    /// An operation whose low 32 bits depend only on those of its operands.
    fn wrapping_operation(&self, reg: Reg) -> Option<(IntOp, Regs)> {
        let (ScalarOp::Int(op, I64), args) = self.operation(reg)? else { return None };
        let wraps = match op {
            IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor => true,
            IntOp::Shl => self.constant_bits(args[1]).is_some_and(|count| count < 32),
            _ => false,
        };
        wraps.then_some((op, args))
    }

    fn simplify_resize(&mut self, reg: Reg, sign: Sign, to: ScalarType) -> Option<Reg> {
        let from = self.ty(reg);
        let inner = self.extended(reg);
        if to.bits() < from.bits() {
            if let Some((inner, inner_sign)) = inner {
                return Some(self.resize(inner, inner_sign, to));
            }
            let is_free =
                to == I32 && self.varies(reg) && self.has_free_low_half(reg, SEARCH_DEPTH / 2);
            let (op, args) = self.wrapping_operation(reg).filter(|_| is_free)?;
            let [a, b] = [args[0], args[1]].map(|arg| self.resize(arg, sign, to));
            return Some(self.int(op, a, b));
        }
        let is_same_as_signed =
            sign == Unsigned && from == I32 && self.regs[reg].bounds.is_natural();
        is_same_as_signed.then(|| self.resize(reg, Signed, to))
    }
}
