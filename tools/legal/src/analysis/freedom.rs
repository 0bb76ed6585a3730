//! The freedoms that the specification gives a device in one kernel, in words.

use refcl_builtins::bounds::{self, Grade, ROUNDED};
use refcl_builtins::image::PixelType;
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::{Rounding, ScalarType};
use refcl_ir::{Inst, InstData, Latitude, Leeway, Op, Remark, SpanId};

use super::{Atomics, Unrounded, Update};
use crate::allowance::{Allowance, name};
use crate::rules::{Edges, Rounded};

/// Has a bit for each freedom of [`Freedoms`].
pub type FreedomSet = u64;

/// Stands for the freedoms that are not worth naming, such as the bits of a NaN, and for any that
/// there is no bit left for.
pub const UNNAMED: FreedomSet = 1;
const CONTRACTION: FreedomSet = 2;

#[derive(Clone, Debug)]
pub struct Freedom {
    pub words: String,
    /// Where the kernel first has it.
    pub span: SpanId,
    bit: FreedomSet,
}

#[derive(Debug, Default)]
pub struct Freedoms(Vec<Freedom>);

impl Freedoms {
    pub fn has_contraction(set: FreedomSet) -> bool {
        set & CONTRACTION != 0
    }

    pub fn among(&self, set: FreedomSet) -> impl Iterator<Item = &Freedom> {
        self.0.iter().filter(move |it| it.bit & set != 0)
    }

    fn named(&mut self, words: impl Into<String>, span: SpanId) -> FreedomSet {
        let words = words.into();
        if let Some(known) = self.0.iter().find(|it| it.words == words) {
            return known.bit;
        }
        let Some(bit @ 1..) = (2 * CONTRACTION).checked_shl(self.0.len() as u32) else {
            return UNNAMED;
        };
        self.0.push(Freedom { words, span, bit });
        bit
    }

    /// The freedoms that an instruction itself adds to its results, which are of type `ty`.
    pub(super) fn of_result(
        &mut self,
        inst: &InstData,
        ty: ScalarType,
        unrounded: &Unrounded,
        allowance: &Allowance,
    ) -> FreedomSet {
        let span = inst.site.span;
        let is_unrounded = || unrounded.of(inst.results[0]) == Rounded::Perhaps;
        match inst.op {
            Op::Scalar(ScalarOp::Float(_, ScalarType::F16)) if is_unrounded() => {
                self.named("half arithmetic in float", span)
            }
            Op::Scalar(op) => self.of_operation(op, Grade::Full, allowance, span),
            Op::Remark(Remark::Leeway(leeway)) => match leeway {
                Leeway::Function(op, grade) => self.of_operation(op, grade, allowance, span),
                Leeway::Product { .. } if is_unrounded() => {
                    CONTRACTION | self.named("contraction", span)
                }
                Leeway::Product { .. } => self.of_operation(
                    ScalarOp::Float(FloatOp::Mul, ty),
                    Grade::Full,
                    allowance,
                    span,
                ),
                Leeway::Mad => CONTRACTION | self.named("mad, fused or not", span),
                Leeway::Mix => self.named("the error of mix", span),
                Leeway::SmoothStep => self.named("the error of smoothstep", span),
                Leeway::Geometric { function, .. } => {
                    self.named(format!("the error of {function:?}").to_lowercase(), span)
                }
                Leeway::Open(Latitude::Extreme) => UNNAMED,
                Leeway::Open(_) if allowance.device_chooses => UNNAMED,
                Leeway::Open(_) => 0,
            },
            Op::Collective { op, .. } if matches!(op.combiner(), Some(ScalarOp::Float(..))) => {
                self.named("the order of a reduction", span)
            }
            Op::ImageRead { pixel, sampled } if sampled || pixel == PixelType::Float => {
                self.named("the precision of image reads", span)
            }
            Op::Atomic(_) => self.named("the order of atomics", span),
            Op::PointerToInt | Op::Printf(_) | Op::Clock => UNNAMED,
            _ => 0,
        }
    }

    fn of_operation(
        &mut self,
        op: ScalarOp,
        grade: Grade,
        allowance: &Allowance,
        span: SpanId,
    ) -> FreedomSet {
        let (operand, result) = (op.operand_types()[0], op.result_type());
        if matches!(op, ScalarOp::Bitcast { .. }) {
            return 0;
        }
        let mut set = match op {
            ScalarOp::Float(FloatOp::Neg | FloatOp::Abs | FloatOp::CopySign, _)
            | ScalarOp::IntToFloat { .. } => 0,
            _ if result.is_float() => UNNAMED,
            _ => 0,
        };
        if bounds::ulps(op, false) > ROUNDED
            && let bound = allowance.bound(op, grade)
            && bound.ulps > ROUNDED
        {
            let function = match (grade, name(op)) {
                (Grade::Full, name) if name == "divide" => "division".into(),
                (Grade::Full, name) => name,
                (Grade::Reduced, name) => format!("half_{name}"),
                (Grade::Native, name) => format!("native_{name}"),
            };
            set |= self.named(format!("{function} within {} ULP", bound.ulps), span);
        }
        if result.is_float() && allowance.roundings(result)[..] != [Rounding::NearestEven] {
            set |= self.named("the device's rounding", span);
        }
        if operand.is_float() && Edges::new(allowance, operand).is_some() {
            let words = match allowance.flushes(operand) {
                _ if allowance.unsafe_math => "relaxed math",
                true => "flushing",
                false => "the options on zeros and infinities",
            };
            set |= self.named(words, span);
        }
        set
    }

    /// The freedoms that an instruction itself adds to what it writes.
    pub(super) fn of_write(&mut self, id: Inst, inst: &InstData, atomics: &Atomics) -> FreedomSet {
        match inst.op {
            Op::Atomic(_) if *atomics.update(id) != Update::Commuting => {
                self.named("the order of atomics", inst.site.span)
            }
            Op::ImageWrite(PixelType::Float) => {
                self.named("the rounding of image writes", inst.site.span)
            }
            Op::Store(access) if has_padding(access) => UNNAMED,
            _ => 0,
        }
    }
}

/// Whether a store is of a three-component vector, whose fourth a device may write too.
pub fn has_padding(access: refcl_ir::Access) -> bool {
    access.count == 3 && access.align as usize == 4 * access.element.bytes()
}
