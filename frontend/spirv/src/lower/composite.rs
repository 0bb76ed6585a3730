//! Making, taking apart and choosing between vectors, structs and arrays, which only moves parts.

use std::ops::Range;
use std::rc::Rc;

use refcl_builtins::op::IntOp;
use refcl_builtins::types::Sign;
use refcl_ir::{self as ir, Value, Values};
use spirv::Op;

use super::{Body, Operation};
use crate::error::{Result, bail, ensure};
use crate::types::Type;

/// The component of a shuffle that may have any value.
const UNUSED: u32 = u32::MAX;

/// Where the member at the end of a path of indices lies among a value's parts.
fn parts_at(ty: &Rc<Type>, indices: &[u32]) -> Result<Range<usize>> {
    let (mut ty, mut first) = (ty.clone(), 0);
    for &index in indices {
        let member = ty.member(index.into())?;
        (ty, first) = (member.ty, first + member.first_part as usize);
    }
    Ok(first..first + ty.parts as usize)
}

impl Body<'_, '_> {
    pub(super) fn composite(&mut self, operation: &Operation) -> Result<Option<Values>> {
        Ok(Some(match operation.op {
            Op::Undef => self.zeros(&operation.ty)?,
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::ArithmeticFenceEXT => {
                self.get(operation.first::<1>()?[0])?.parts
            }
            Op::CompositeConstruct | Op::SampledImage => {
                self.get_all(operation.operands)?.into_iter().flat_map(|it| it.parts).collect()
            }
            Op::CompositeExtract => {
                let ([whole], indices) = operation.split()?;
                let whole = self.get(whole)?;
                whole.parts[parts_at(&whole.ty, indices)?].into()
            }
            Op::CompositeInsert => {
                let ([member, whole], indices) = operation.split()?;
                let (member, mut whole) = (self.get(member)?, self.get(whole)?);
                let place = parts_at(&whole.ty, indices)?;
                ensure!(place.len() == member.parts.len(), "the member has another type");
                whole.parts[place].copy_from_slice(&member.parts);
                whole.parts
            }
            Op::VectorShuffle => {
                let ([left, right], components) = operation.split()?;
                let both = [self.get(left)?.parts, self.get(right)?.parts].concat();
                let pick = |&index: &u32| match both.get(index as usize) {
                    Some(&component) => Ok(component),
                    None if index == UNUSED => Ok(self.constant(operation.ty.part_type(), 0)),
                    None => bail!("the vectors have no component {index}"),
                };
                components.iter().map(pick).collect::<Result<_>>()?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = operation.first()?;
                let (vector, index) = (self.get(vector)?, self.index(index, Sign::Unsigned)?);
                let mut chosen = self.constant(operation.ty.part_type(), 0);
                for (&component, place) in vector.parts.iter().zip(0..) {
                    let is_here = self.equals(index, place);
                    chosen = self.choose(is_here, component, chosen)?;
                }
                Values::from_elem(chosen, 1)
            }
            Op::VectorInsertDynamic => {
                let [vector, new, index] = operation.first()?;
                let (vector, new) = (self.get(vector)?, self.get(new)?.single()?);
                let index = self.index(index, Sign::Unsigned)?;
                let replace = |(&old, place)| {
                    let is_here = self.equals(index, place);
                    self.choose(is_here, new, old)
                };
                vector.parts.iter().zip(0..).map(replace).collect::<Result<_>>()?
            }
            Op::Select => {
                let operands = self.get_all(&operation.first::<3>()?)?;
                self.each(operation.ty.parts, &operands, |it, of| it.choose(of[0], of[1], of[2]))?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn equals(&mut self, value: Value, bits: u64) -> Value {
        let bits = self.like(value, bits);
        self.builder.int(IntOp::Eq, &[value, bits])
    }

    fn choose(&mut self, condition: Value, if_true: Value, if_false: Value) -> Result<Value> {
        let [first, second, third] =
            [condition, if_true, if_false].map(|it| self.builder.function.type_of(it));
        ensure!(first == ir::Type::BOOL && second == third, "its operands have the wrong types");
        Ok(self.builder.select(condition, if_true, if_false))
    }
}
