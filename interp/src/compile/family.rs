//! Sorts accesses into *families*, whose addresses differ only by constants.

use cranelift_entity::EntityRef;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::Sign;
use refcl_ir::Type;

use super::graph::Reg;
use super::listing::Listing;
use crate::AllocationId;
use crate::bytecode::{AccessKind, AddressForm};

/// Where the parts of an address are among the arguments of its step.
const ALLOCATION: usize = 0;
pub const BASE: usize = 1;
pub const INDEX: usize = 2;
pub const BIAS: usize = 3;

/// What the addresses of a family have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Family {
    pub kind: AccessKind,
    pub allocation: AllocationId,
    base_and_index: [Reg; 2],
    /// Without its constant part.
    bias: Option<Reg>,
    sign: Sign,
    scale: u64,
    pub element: Type,
}

/// What sets one access apart from the others of its family.
#[derive(Clone, Copy)]
pub struct Place {
    pub displacement: u64,
    pub bias: i32,
    /// The sum of the two, in bytes.
    pub position: i64,
}

impl Family {
    /// For the arguments of an access. None if its allocation is not a constant.
    pub fn of(listing: &Listing, args: &[Reg], form: AddressForm) -> Option<(Self, Place)> {
        let AddressForm { kind, access, sign, scale, displacement } = form;
        let allocation = AllocationId::new(listing.regs[args[ALLOCATION]].constant()? as usize);
        let (other_bias, bias) = split_constant(listing, args[BIAS]);
        let position = displacement.wrapping_add(scale.wrapping_mul(bias as u64)) as i64;
        let (base_and_index, element) = ([args[BASE], args[INDEX]], access.element);
        let family =
            Self { kind, allocation, base_and_index, bias: other_bias, sign, scale, element };
        Some((family, Place { displacement, bias, position }))
    }
}

/// A 32-bit sum's other part, if it has one, and its constant part.
fn split_constant(listing: &Listing, reg: Reg) -> (Option<Reg>, i32) {
    match (listing.regs[reg].constant(), listing.regs[reg].operation()) {
        (Some(bits), _) => (None, bits as i32),
        (_, Some((ScalarOp::Int(IntOp::Add, _), &[a, b])))
            if let Some(bits) = listing.regs[b].constant() =>
        {
            (Some(a), bits as i32)
        }
        _ => (Some(reg), 0),
    }
}
