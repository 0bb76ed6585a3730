//! Evaluates an expression for one work-item, at one place in the kernel.

use refcl_builtins::types::Arithmetic;
use refcl_interp::{BatchShape, Origin};
use refcl_ir::{Member, Site, SourceType, SourceTypeId, TypeShape};

use super::{Expression, Node, Number, Operator};
use crate::debugger::scope::visible_from;
use crate::value::{Address, Radix, Reader, numbers_text};

type Result<T> = std::result::Result<T, String>;

pub struct Context<'a> {
    pub reader: Reader<'a>,
    pub shape: BatchShape,
    pub site: Site,
}

enum Value {
    /// Memory that has not been read.
    Object(Address, SourceTypeId),
    /// So many objects in a row.
    Objects(Address, SourceTypeId, u64),
    /// A scalar or a vector.
    Numbers(Arithmetic, Vec<u64>),
    /// With the type that it points to.
    Pointer(Address, SourceTypeId),
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Numbers(number.ty, vec![number.bits])
    }
}

impl Context<'_> {
    pub fn text(&self, expression: &Expression, radix: Radix) -> Result<String> {
        match self.evaluate(&expression.root)? {
            Value::Object(at, ty) => self.reader.text(at, ty, radix),
            Value::Objects(at, ty, count) => self.reader.array_text(at, ty, count, radix),
            Value::Numbers(element, components) => Ok(numbers_text(element, &components, radix)),
            Value::Pointer(target, ty) => Ok(self.reader.pointer_text(target, self.ty(ty).size)),
        }
    }

    pub fn truth(&self, expression: &Expression) -> Result<bool> {
        self.number(&expression.root).map(Number::is_true)
    }

    pub fn object(&self, expression: &Expression) -> Result<(Address, SourceTypeId)> {
        self.place(&expression.root)
    }

    fn ty(&self, ty: SourceTypeId) -> &SourceType {
        &self.reader.source().types[ty]
    }

    fn evaluate(&self, node: &Node) -> Result<Value> {
        let mode = self.reader.launch.kernel.program().module().float_mode;
        Ok(match node {
            Node::Number(number) => (*number).into(),
            Node::Name(name) => self.variable(name)?,
            Node::Call(name, arguments) => self.query(name, arguments)?.into(),
            Node::Index(operands) => {
                self.element(self.read(&operands[0])?, self.number(&operands[1])?.index()?)?
            }
            Node::Dereference(pointer) => self.element(self.read(pointer)?, 0)?,
            Node::Member(operand, name) => self.member(self.evaluate(operand)?, name)?,
            Node::AddressOf(operand) => {
                self.place(operand).map(|(at, ty)| Value::Pointer(at, ty))?
            }
            Node::SizeOf(operand) => Number::size(self.size(&self.evaluate(operand)?)).into(),
            Node::Negate(operand) => self.number(operand)?.negate(mode)?.into(),
            Node::Cast(ty, operand) => self.number(operand)?.convert(*ty).into(),
            Node::Conditional(operands) => {
                self.evaluate(&operands[if self.number(&operands[0])?.is_true() { 1 } else { 2 }])?
            }
            Node::Elements(operands) => {
                let (at, ty) = self.place(&operands[0])?;
                Value::Objects(at, ty, self.number(&operands[1])?.index()?)
            }
            Node::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let left = self.number(&operands[0])?;
                let decides = left.is_true() == (*operator == Operator::Or);
                left.apply(
                    *operator,
                    if decides { left } else { self.number(&operands[1])? },
                    mode,
                )?
                .into()
            }
            Node::Binary(operator, operands) => {
                match (*operator, self.read(&operands[0])?, self.read(&operands[1])?) {
                    (Operator::Subtract, Value::Pointer(end, ty), Value::Pointer(start, _)) => {
                        let bytes =
                            self.address(end).wrapping_sub(self.address(start)).cast_signed();
                        let count = bytes / self.ty(ty).size.max(1).cast_signed();
                        Number { ty: Arithmetic::Long, bits: count.cast_unsigned() }.into()
                    }
                    (Operator::Add | Operator::Subtract, Value::Pointer(at, ty), count)
                    | (Operator::Add, count, Value::Pointer(at, ty)) => {
                        let bytes = self.scalar(count)?.index()?.wrapping_mul(self.ty(ty).size);
                        Value::Pointer(
                            at.plus(if *operator == Operator::Add {
                                bytes
                            } else {
                                bytes.wrapping_neg()
                            }),
                            ty,
                        )
                    }
                    (_, left, right) => {
                        self.scalar(left)?.apply(*operator, self.scalar(right)?, mode)?.into()
                    }
                }
            }
        })
    }

    fn place(&self, node: &Node) -> Result<(Address, SourceTypeId)> {
        match self.evaluate(node)? {
            Value::Object(at, ty) => Ok((at, ty)),
            _ => Err("expected a variable, an element or a member of a struct".into()),
        }
    }

    fn read(&self, node: &Node) -> Result<Value> {
        self.load(self.evaluate(node)?)
    }

    fn number(&self, node: &Node) -> Result<Number> {
        self.scalar(self.read(node)?)
    }

    /// Reads numbers and pointers, and turns an array into a pointer.
    fn load(&self, value: Value) -> Result<Value> {
        let Value::Object(at, ty) = value else { return Ok(value) };
        Ok(match self.ty(ty).shape {
            TypeShape::Numbers { element, count } => {
                Value::Numbers(element, self.reader.numbers(at, element, count)?)
            }
            TypeShape::Pointer { pointee, .. } => Value::Pointer(self.reader.pointer(at)?, pointee),
            TypeShape::Array { element, .. } => Value::Pointer(at, element),
            TypeShape::Record(_) | TypeShape::Opaque => value,
        })
    }

    fn scalar(&self, value: Value) -> Result<Number> {
        match value {
            Value::Numbers(ty, components) if components.len() == 1 => {
                Ok(Number { ty, bits: components[0] })
            }
            Value::Pointer(target, _) => Ok(Number::size(self.address(target))),
            Value::Numbers(..) => {
                Err("operators take scalars here; choose a component, as in v.x".into())
            }
            Value::Object(_, ty) | Value::Objects(_, ty, _) => {
                Err(format!("a {} is not a number", self.ty(ty).name))
            }
        }
    }

    /// Private and local memory have no address outside the engine, so theirs only compare.
    fn address(&self, Address { allocation, offset }: Address) -> u64 {
        let data = &self.reader.launch.allocations[allocation];
        let start = match &data.view {
            _ if data.origin == Origin::Nowhere => 0,
            Some(view) => view.address(),
            None => u64::from(allocation.as_u32()) << 32,
        };
        start.wrapping_add(offset)
    }

    fn size(&self, value: &Value) -> u64 {
        match *value {
            Value::Object(_, ty) => self.ty(ty).size,
            Value::Objects(_, ty, count) => self.ty(ty).size.wrapping_mul(count),
            Value::Numbers(element, ref all) => {
                (element.scalar_type().bytes() * all.len().next_power_of_two()) as u64
            }
            Value::Pointer(..) => refcl_ir::Type::Pointer.bytes() as u64,
        }
    }

    fn variable(&self, name: &str) -> Result<Value> {
        let visible = visible_from(self.reader.launch, self.site);
        let found = visible.iter().rfind(|it| &*it.variable.name == name);
        let found = found.ok_or_else(|| format!("there is no variable '{name}' here"))?;
        Ok(Value::Object(found.address, found.variable.ty))
    }

    fn element(&self, base: Value, index: u64) -> Result<Value> {
        match base {
            Value::Pointer(at, ty) => {
                Ok(Value::Object(at.plus(index.wrapping_mul(self.ty(ty).size)), ty))
            }
            Value::Numbers(element, components) if components.len() > 1 => {
                let bits =
                    components.get(index as usize).ok_or("the vector has no such component")?;
                Ok(Value::Numbers(element, vec![*bits]))
            }
            _ => Err("expected a pointer or an array".into()),
        }
    }

    fn member(&self, operand: Value, name: &str) -> Result<Value> {
        match self.load(operand)? {
            Value::Object(at, ty) => {
                // The members of an unnamed member belong to its parent.
                let mut records = vec![(at, ty)];
                while let Some((at, ty)) = records.pop() {
                    let TypeShape::Record(members) = &self.ty(ty).shape else { continue };
                    let place = |member: &Member| (at.plus(member.offset), member.ty);
                    if let Some((at, ty)) = members.iter().find(|it| it.name == name).map(place) {
                        return Ok(Value::Object(at, ty));
                    }
                    records.extend(members.iter().filter(|it| it.name.is_empty()).map(place));
                }
                Err(format!("{} has no member '{name}'", self.ty(ty).name))
            }
            Value::Numbers(element, components) if components.len() > 1 => {
                let chosen = swizzle(name, &components).filter(|chosen| !chosen.is_empty());
                Ok(Value::Numbers(
                    element,
                    chosen.ok_or_else(|| format!("the vector has no component '{name}'"))?,
                ))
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
            ("get_local_linear_id", 0) => return Ok(Number::size(local)),
            ("get_sub_group_size", 0) => return uint(width.min(items - local / width * width)),
            ("get_num_sub_groups", 0) => return uint(items.div_ceil(width)),
            ("get_global_linear_id", 0) => {
                let along = |id, axis: usize| {
                    id * range.global[axis] + item.global[axis] - range.offset[axis]
                };
                return Ok(Number::size((0..3).rev().fold(0, along)));
            }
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
        let axis = self.number(&arguments[0])?.index()?;
        Ok(Number::size(by_axis.get(axis as usize).copied().unwrap_or(beyond)))
    }
}

fn swizzle(name: &str, components: &[u64]) -> Option<Vec<u64>> {
    let (all, half) = (components.iter().copied(), components.len().div_ceil(2));
    let pick = |index: Option<usize>| components.get(index?).copied();
    match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => Some(all.take(half).collect()),
        ("hi", _) => Some(all.skip(half).collect()),
        ("even", _) => Some(all.step_by(2).collect()),
        ("odd", _) => Some(all.skip(1).step_by(2).collect()),
        (_, Some(digits)) => {
            digits.chars().map(|it| pick(it.to_digit(16).map(|it| it as usize))).collect()
        }
        _ => name.chars().map(|it| pick("xyzw".find(it).or("rgba".find(it)))).collect(),
    }
}
