//! Evaluates an expression for one work-item, at one place in the kernel.

use refcl_builtins::types::Arithmetic;
use refcl_frontend::BinaryOp;
use refcl_interp::{BatchShape, Origin};
use refcl_ir::{Number, Site, Step, TypeShape, components_named};

use super::Node;
use super::arithmetic::{apply, convert, int, is_true};
use crate::debugger::scope::visible_from;
use crate::ids::linear_global_id;
use crate::value::{Object, Reader, Value};

type Result<T> = std::result::Result<T, String>;

pub(in crate::debugger) struct Context<'a> {
    pub reader: Reader<'a>,
    pub shape: BatchShape,
    pub site: Site,
}

/// What a part of an expression gives. Memory is read only when its value is needed, so that `&`
/// and `sizeof` work on what cannot be read.
enum Operand {
    Object(Object),
    /// So many objects in a row.
    Objects(Object, u64),
    /// A scalar or a vector. Never empty.
    Numbers(Vec<Number>),
    Pointer(Object),
}

impl From<Number> for Operand {
    fn from(number: Number) -> Self {
        Self::Numbers(vec![number])
    }
}

fn size_t(bits: u64) -> Number {
    Number { ty: Arithmetic::ULong, bits }
}

impl Context<'_> {
    pub fn value(&self, node: &Node) -> Result<Value> {
        match self.evaluate(node)? {
            Operand::Object(object) => self.reader.value(object),
            Operand::Objects(first, count) => self.reader.array(first, count),
            Operand::Numbers(numbers) => Ok(Value::Numbers(numbers)),
            Operand::Pointer(target) => Ok(self.reader.pointer_to(target)),
        }
    }

    fn evaluate(&self, node: &Node) -> Result<Operand> {
        Ok(match node {
            Node::Number(number) => (*number).into(),
            Node::Name(name) => Operand::Object(self.variable(name)?),
            Node::Call(name, arguments) => self.query(name, arguments)?.into(),
            Node::Index(pair) => self.element(self.read(&pair[0])?, self.index(&pair[1])?)?,
            Node::Member(operand, name) => self.member(self.read(operand)?, name)?,
            Node::AddressOf(operand) => Operand::Pointer(self.place(operand)?),
            Node::SizeOf(operand) => size_t(self.size(self.evaluate(operand)?)).into(),
            Node::Cast(ty, operand) => convert(self.scalar(self.read(operand)?)?, *ty).into(),
            Node::Conditional(all) => {
                self.evaluate(&all[if self.holds(&all[0])? { 1 } else { 2 }])?
            }
            Node::Elements(pair) => Operand::Objects(self.place(&pair[0])?, self.index(&pair[1])?),
            Node::Binary(BinaryOp::LogicalAnd, pair) => {
                int((self.holds(&pair[0])? && self.holds(&pair[1])?).into()).into()
            }
            Node::Binary(BinaryOp::LogicalOr, pair) => {
                int((self.holds(&pair[0])? || self.holds(&pair[1])?).into()).into()
            }
            Node::Binary(op, pair) => {
                self.binary(*op, self.read(&pair[0])?, self.read(&pair[1])?)?
            }
        })
    }

    fn binary(&self, operator: BinaryOp, left: Operand, right: Operand) -> Result<Operand> {
        Ok(match (operator, left, right) {
            (BinaryOp::Subtract, Operand::Pointer(end), Operand::Pointer(start)) => {
                let bytes = self.address(end).wrapping_sub(self.address(start)).cast_signed();
                let count = bytes / self.reader.whole(end).size.max(1).cast_signed();
                Number { ty: Arithmetic::Long, bits: count.cast_unsigned() }.into()
            }
            (BinaryOp::Subtract, Operand::Pointer(at), count) => {
                Operand::Pointer(self.neighbour(at, self.integer(count)?.wrapping_neg()))
            }
            (BinaryOp::Add, Operand::Pointer(at), count)
            | (BinaryOp::Add, count, Operand::Pointer(at)) => {
                Operand::Pointer(self.neighbour(at, self.integer(count)?))
            }
            (_, left, right) => {
                let mode = self.reader.launch.kernel.program().module().float_mode;
                apply(operator, [self.scalar(left)?, self.scalar(right)?], mode)?.into()
            }
        })
    }

    pub fn place(&self, node: &Node) -> Result<Object> {
        match self.evaluate(node)? {
            Operand::Object(object) => Ok(object),
            _ => Err("expected a variable, an element or a member of a struct".into()),
        }
    }

    /// Reads numbers and pointers, and turns an array into a pointer.
    fn read(&self, node: &Node) -> Result<Operand> {
        let operand = self.evaluate(node)?;
        let Operand::Object(at) = operand else { return Ok(operand) };
        Ok(match self.reader.whole(at).ty().shape {
            TypeShape::Numbers { element, .. } => {
                Operand::Numbers(self.reader.numbers(at, element)?)
            }
            TypeShape::Pointer { pointee, .. } => {
                Operand::Pointer(self.reader.target(at, pointee)?)
            }
            TypeShape::Array { element, .. } => Operand::Pointer(Object { ty: element, ..at }),
            TypeShape::Record(_) | TypeShape::Opaque => operand,
        })
    }

    pub fn holds(&self, node: &Node) -> Result<bool> {
        self.scalar(self.read(node)?).map(is_true)
    }

    fn index(&self, node: &Node) -> Result<u64> {
        self.integer(self.read(node)?)
    }

    /// Extended to 64 bits.
    fn integer(&self, operand: Operand) -> Result<u64> {
        match self.scalar(operand)? {
            number if !number.ty.is_float() => Ok(number.to_integer() as u64),
            real => Err(format!("expected an integer, but found a {}", real.ty.name())),
        }
    }

    fn scalar(&self, operand: Operand) -> Result<Number> {
        match operand {
            Operand::Numbers(components) if components.len() == 1 => Ok(components[0]),
            Operand::Pointer(target) => Ok(size_t(self.address(target))),
            Operand::Numbers(_) => {
                Err("operators take scalars here; choose a component, as in v.x".into())
            }
            Operand::Object(object) | Operand::Objects(object, _) => {
                Err(format!("a {} is not a number", self.reader.whole(object).ty().name))
            }
        }
    }

    /// Private and local memory have no address outside the engine, so theirs only compare.
    fn address(&self, Object { allocation, offset, .. }: Object) -> u64 {
        let data = &self.reader.launch.allocations[allocation];
        let start = match &data.view {
            _ if data.origin == Origin::Nowhere => 0,
            Some(view) => view.address(),
            None => u64::from(allocation.as_u32()) << 32,
        };
        start.wrapping_add(offset)
    }

    fn size(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Object(object) => self.reader.whole(object).size,
            Operand::Objects(first, count) => self.reader.whole(first).size.wrapping_mul(count),
            Operand::Numbers(all) => {
                (all[0].ty.scalar_type().bytes() * all.len().next_power_of_two()) as u64
            }
            Operand::Pointer(_) => refcl_ir::Type::Pointer.bytes() as u64,
        }
    }

    fn variable(&self, name: &str) -> Result<Object> {
        let visible = visible_from(self.reader.launch, self.site);
        let found = visible.iter().rfind(|it| &*it.variable.name == name);
        found.map(|it| it.object).ok_or_else(|| format!("there is no variable '{name}' here"))
    }

    fn neighbour(&self, object: Object, index: u64) -> Object {
        object.at(self.reader.whole(object).neighbour(index))
    }

    fn element(&self, base: Operand, index: u64) -> Result<Operand> {
        match base {
            Operand::Pointer(first) => Ok(Operand::Object(self.neighbour(first, index))),
            Operand::Numbers(all) if all.len() > 1 => {
                Ok((*all.get(index as usize).ok_or("the vector has no such component")?).into())
            }
            _ => Err("expected a pointer or an array".into()),
        }
    }

    fn member(&self, operand: Operand, name: &str) -> Result<Operand> {
        match operand {
            Operand::Object(object) => {
                let record = self.reader.whole(object);
                let member = record.parts().find(|it| it.step == Step::Member(name));
                let member = member.map(|it| Operand::Object(object.at(it)));
                member.ok_or_else(|| format!("{} has no member '{name}'", record.ty().name))
            }
            Operand::Numbers(all) if all.len() > 1 => {
                // A swizzle may repeat components, and so be longer than any vector. Padding has no
                // value to show.
                let indices = components_named(name, all.len().min(16) as u8).into_iter().flatten();
                let chosen = Vec::from_iter(indices.filter_map(|it| all.get(it as usize).copied()));
                let chosen = (!chosen.is_empty()).then_some(Operand::Numbers(chosen));
                chosen.ok_or_else(|| format!("the vector has no component '{name}'"))
            }
            _ => Err(format!("'.{name}' needs a struct or a vector")),
        }
    }

    fn query(&self, name: &str, arguments: &[Node]) -> Result<Number> {
        let (launch, lane) = (self.reader.launch, self.reader.lane);
        let (range, width) = (&launch.range, u64::from(launch.settings.sub_group_size));
        let (item, local) =
            (self.shape.work_item(range, lane), (lane % self.shape.group_size) as u64);
        let items: u64 = range.local_size(item.group).map(u64::from).iter().product();
        let uint = |bits| Ok(Number { ty: Arithmetic::UInt, bits });
        let (by_axis, beyond) = match (name, arguments.len()) {
            ("get_work_dim", 0) => return uint(range.dimensions.into()),
            ("get_sub_group_id", 0) => return uint(local / width),
            ("get_sub_group_local_id", 0) => return uint(local % width),
            ("get_local_linear_id", 0) => return Ok(size_t(local)),
            ("get_sub_group_size", 0) => return uint(width.min(items - local / width * width)),
            ("get_num_sub_groups", 0) => return uint(items.div_ceil(width)),
            ("get_global_linear_id", 0) => return Ok(size_t(linear_global_id(range, item))),
            ("get_global_id", 1) => (item.global, 0),
            ("get_local_id", 1) => (item.local.map(u64::from), 0),
            ("get_group_id", 1) => (item.group, 0),
            ("get_global_offset", 1) => (range.offset, 0),
            ("get_global_size", 1) => (range.global, 1),
            ("get_local_size", 1) => (range.local_size(item.group).map(u64::from), 1),
            ("get_num_groups", 1) => (range.group_counts(), 1),
            _ => {
                return Err("only work-item functions can be called, as in get_global_id(0)".into());
            }
        };
        let axis = self.index(&arguments[0])?;
        Ok(size_t(by_axis.get(axis as usize).copied().unwrap_or(beyond)))
    }
}
