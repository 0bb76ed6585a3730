//! A resolved call with its arguments' values.

use std::slice::SliceIndex;

use super::Marks;
use crate::{CType, Overload};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::Arithmetic;
use refcl_ir::{Access, Builder, Value, Values};

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub overload: &'a Overload,
    pub arguments: &'a [Values],
    pub marks: Marks,
}

/// A scalar or vector type.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub element: Arithmetic,
    pub count: u8,
}

impl Numbers {
    /// The type itself, or the one that it points to or holds.
    fn within(ty: &CType) -> Self {
        match *ty {
            CType::Numbers { element, count } => Self { element, count },
            CType::Atomic(element) => Self { element, count: 1 },
            CType::AtomicFlag => Self { element: Arithmetic::Int, count: 1 },
            CType::Pointer { ref pointee, .. } => Self::within(pointee),
            _ => unreachable!("the signature table has {ty} where lowering expects numbers"),
        }
    }

    /// Its size and alignment in memory, where three components take the room of four.
    pub fn bytes(self) -> u32 {
        self.element.scalar_type().bytes() as u32 * u32::from(self.count).next_power_of_two()
    }

    pub fn access(self) -> Access {
        let element = self.element.scalar_type().into();
        Access { element, count: self.count, align: self.bytes(), volatile: false }
    }
}

impl Call<'_> {
    /// For a pointer, what it points to.
    pub fn parameter(self, index: usize) -> Numbers {
        Numbers::within(&self.overload.parameters[index])
    }

    pub fn result(self) -> Numbers {
        Numbers::within(&self.overload.result)
    }

    /// An argument that is not a vector.
    pub fn scalar(self, index: usize) -> Value {
        self.arguments[index][0]
    }

    /// An argument that only some overloads have.
    pub fn optional(self, index: usize) -> Option<Value> {
        self.arguments.get(index).map(|components| components[0])
    }

    /// The components of these arguments, one after the other.
    pub fn flattened(self, range: impl SliceIndex<[Values], Output = [Values]>) -> Values {
        self.arguments[range].iter().flatten().copied().collect()
    }

    /// Makes a value for each component of the first argument, from that component of every
    /// argument. A scalar argument goes with each.
    pub fn map(
        self,
        builder: &mut Builder,
        mut component: impl FnMut(&mut Builder, &[Value]) -> Value,
    ) -> Values {
        let at = |index: usize| -> Values {
            self.arguments.iter().map(|argument| argument[index % argument.len()]).collect()
        };
        (0..self.arguments[0].len()).map(|index| component(builder, &at(index))).collect()
    }

    pub fn apply(self, builder: &mut Builder, op: ScalarOp) -> Values {
        self.map(builder, |builder, operands| builder.scalar(op, operands))
    }
}
