//! Constants, with the specialisation constants set as the host asked.
//!
//! An `OpSpecConstantOp` is lowered as it would be in a function, and that code is then run on the
//! spot. So no operation has a second definition here.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::image::{Addressing, Filter, Sampler};
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_ir::{self as ir, Function, Value, ValueDef};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::error::{Error, Result, bail, ensure};
use crate::index::Index;
use crate::lower::{Body, Operation};
use crate::reader::Reader;
use crate::types::{Kind, Type};
use crate::words::{self, Id, Instruction, known};

#[derive(Debug)]
pub struct Constant {
    pub ty: Rc<Type>,
    pub contents: Contents,
}

/// A composite is not split until it is used as a value, as it may be a large table.
#[derive(Debug)]
pub enum Contents {
    Zero,
    Parts(Vec<Part>),
    Members(Vec<Rc<Constant>>),
}

/// Bits, to which the address of a variable may be added.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    pub variable: Option<Id>,
    pub bits: u64,
}

impl From<u64> for Part {
    fn from(bits: u64) -> Self {
        Self { variable: None, bits }
    }
}

impl Constant {
    /// The type must be small enough to be a value.
    pub fn add_parts(&self, parts: &mut Vec<Part>) {
        match &self.contents {
            _ if self.ty.parts == 0 => {}
            Contents::Zero => parts.resize(parts.len() + self.ty.parts as usize, Part::default()),
            Contents::Parts(own) => parts.extend(own),
            Contents::Members(members) => members.iter().for_each(|it| it.add_parts(parts)),
        }
    }
}

/// The size in bytes of the specialisation constant with this number.
pub fn size(index: &Index, number: u32) -> Option<usize> {
    let mut widths = FxHashMap::default();
    index.declarations.iter().find_map(|inst| match (inst.op, inst.operands) {
        (Op::TypeInt | Op::TypeFloat, &[id, bits, ..]) => widths.insert(id, bits).and(None),
        (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, &[ty, id, ..]) => {
            let bytes = widths.get(&ty).map_or(1, |bits| bits.div_ceil(8) as usize);
            (index.decoration(id, Decoration::SpecId) == Some(number)).then_some(bytes)
        }
        _ => None,
    })
}

impl Reader<'_> {
    /// A variable counts as one: its value is its address.
    pub fn constant(&self, id: Id) -> Result<Rc<Constant>> {
        if let Some(constant) = self.constants.get(&id) {
            return Ok(constant.clone());
        }
        let Some(variable) = self.index.variables.get(&id) else {
            bail!("%{id} is not defined before it is used here")
        };
        let ty = self.ty(variable.operands[0])?;
        self.pointee(&ty)?;
        let contents = Contents::Parts(vec![Part { variable: Some(id), bits: 0 }]);
        Ok(Constant { ty, contents }.into())
    }

    /// The bits of a scalar constant.
    pub fn number(&self, id: Id) -> Result<u64> {
        match self.constants.get(&id).map(|it| &it.contents) {
            Some(Contents::Zero) => Ok(0),
            Some(Contents::Parts(parts)) if parts.len() == 1 => Ok(parts[0].bits),
            _ => bail!("%{id} must be a constant number"),
        }
    }

    pub fn declare_constant(&mut self, inst: Instruction) -> Result<()> {
        let ([ty, id], operands) = inst.split()?;
        let ty = self.ty(ty)?;
        let number = self.index.decoration(id, Decoration::SpecId);
        let given = number.and_then(|number| self.specialised.get(&number)).copied();
        let scalar = |default: u64| match ty.kind {
            Kind::Scalar { machine: ScalarType::Bool, .. } => {
                Ok(Contents::Parts(vec![u64::from(given.unwrap_or(default) != 0).into()]))
            }
            Kind::Scalar { bits, .. } => {
                let bits = given.unwrap_or(default) & u64::MAX >> (64 - bits);
                Ok(Contents::Parts(vec![bits.into()]))
            }
            _ => bail!("its type is not a scalar"),
        };
        let contents = match inst.op {
            Op::ConstantNull | Op::Undef => Contents::Zero,
            Op::ConstantTrue | Op::SpecConstantTrue => scalar(1)?,
            Op::ConstantFalse | Op::SpecConstantFalse => scalar(0)?,
            Op::Constant | Op::SpecConstant => scalar(words::number(operands))?,
            Op::ConstantComposite | Op::SpecConstantComposite => self.members(&ty, operands)?,
            Op::ConstantSampler if matches!(ty.kind, Kind::Sampler) => {
                Contents::Parts(vec![u64::from(sampler(operands)?.to_bits()).into()])
            }
            Op::SpecConstantOp => {
                let ([op], operands) = words::split(operands)?;
                let op = known(Op::from_u32(op), "opcode")?;
                Contents::Parts(self.compute(Operation { op, ty: ty.clone(), id, operands })?)
            }
            _ => bail!("refcl does not have this instruction"),
        };
        self.constants.insert(id, Constant { ty, contents }.into());
        Ok(())
    }

    fn members(&self, ty: &Type, ids: &[Id]) -> Result<Contents> {
        ensure!(ty.depth > 0, "its type has no members");
        ensure!(ids.len() as u64 == ty.member_count(), "it has the wrong number of members");
        let member = |(&id, index)| {
            let (member, wanted) = (self.constant(id)?, ty.member(index)?.ty);
            let shape = |it: &Type| (it.size, it.parts, it.depth);
            ensure!(shape(&member.ty) == shape(&wanted), "member {index} has the wrong type");
            Ok(member)
        };
        Ok(Contents::Members(ids.iter().zip(0..).map(member).collect::<Result<_>>()?))
    }

    fn compute(&mut self, operation: Operation) -> Result<Vec<Part>> {
        let declared = self.places.nowhere(&mut self.module.source);
        let mut body =
            Body::new(self, Function::new(String::new(), declared, Vec::new(), Vec::new()));
        body.is_constant = true;
        let results = body.operation(&operation)?;
        body.check_parts(&operation.ty, &results)?;
        let Body { builder, addresses, .. } = body;
        let function = Function { linkage: ir::Linkage::Internal, ..builder.function };
        ir::verify_function(&self.module, &function).map_err(Error::new)?;
        ensure!(function.blocks.len() == 1, "Op{:?} cannot make a constant", operation.op);

        let mut known = SecondaryMap::<Value, Part>::new();
        for (value, data) in &function.values {
            if let ValueDef::Constant(bits) = data.def {
                known[value] = bits.into();
            }
        }
        addresses.iter().for_each(|(&variable, &value)| known[value].variable = Some(variable));
        for inst in function.insts_of(Function::ENTRY) {
            let operands: Vec<Part> = inst.args.iter().map(|&arg| known[arg]).collect();
            let result = match (&inst.op, &operands[..]) {
                (ir::Op::Assert(_), _) => continue,
                (ir::Op::PointerToInt | ir::Op::IntToPointer | ir::Op::Remark(_), &[same, ..]) => {
                    same
                }
                (ir::Op::Select, &[condition, a, b]) => {
                    if condition.bits != 0 {
                        a
                    } else {
                        b
                    }
                }
                (&ir::Op::PointerAdd { scale }, &[base, Part { variable: None, bits }]) => {
                    Part { bits: base.bits.wrapping_add(bits.wrapping_mul(scale)), ..base }
                }
                (&ir::Op::Scalar(op), _) => self.fold(op, &operands)?,
                _ => bail!("Op{:?} cannot make a constant of these operands", operation.op),
            };
            inst.results.iter().for_each(|&value| known[value] = result);
        }
        Ok(results.iter().map(|&value| known[value]).collect())
    }

    fn fold(&self, op: ScalarOp, operands: &[Part]) -> Result<Part> {
        let mut bits = [0; 3];
        bits.iter_mut().zip(operands).for_each(|(bits, part)| *bits = part.bits);
        let bits = Evaluator::new(op, self.target.float_mode, Backend::default()).call(bits);
        match (op, operands) {
            _ if operands.iter().all(|it| it.variable.is_none()) => Ok(bits.into()),
            (
                ScalarOp::Int(IntOp::Add | IntOp::Sub, _),
                &[address, Part { variable: None, .. }],
            ) => Ok(Part { bits, ..address }),
            // A variable is not at a null address.
            (
                ScalarOp::Int(op @ (IntOp::Eq | IntOp::Ne), _),
                [_, Part { variable: None, bits: 0 }],
            ) => Ok(u64::from(op == IntOp::Ne).into()),
            _ => bail!("it computes with an address, which is not known until a launch"),
        }
    }
}

fn sampler(operands: &[u32]) -> Result<Sampler> {
    use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    let [addressing, normalized, is_linear] = words::first(operands)?;
    let modes = [Addressing::None, ClampToEdge, Clamp, Repeat, MirroredRepeat];
    let addressing = known(modes.get(addressing as usize).copied(), "addressing mode")?;
    let filter = if is_linear != 0 { Filter::Linear } else { Filter::Nearest };
    Ok(Sampler::new(normalized != 0, addressing, filter))
}
