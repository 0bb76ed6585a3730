//! Reads a work-item's memory by the types of the source, and writes values as C would.

use std::fmt;

use refcl_builtins::types::Arithmetic;
use refcl_checks::{Describer, coordinates};
use refcl_interp::{AllocationId, Launch, Memory, Origin};
use refcl_ir::{Number, Part, SourceTypeId, Step, TypeShape};

/// One value has this many elements and members, however they nest.
const MAX_PARTS: usize = 200;

/// What a variable holds, or what an expression gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A scalar, or the components of a vector.
    Numbers(Vec<Number>),
    /// A pointer, by the name of what it points to, such as `data[3]`.
    PointerTo(String),
    /// A pointer to no memory.
    Address(u64),
    /// The elements of an array, or the members of a struct with their names.
    Aggregate(Vec<(Option<String>, Value)>),
    /// An image, a sampler or an event, by the name of its type.
    Opaque(String),
    /// Stands for the rest of an aggregate that is too large to show.
    Omitted,
}

impl Value {
    /// As it is displayed, but with each number written by `number`.
    pub fn text(&self, number: fn(&Number) -> String) -> String {
        let part = |(name, value): &(Option<String>, Self)| match name {
            Some(name) => format!("{name} = {}", value.text(number)),
            None => value.text(number),
        };
        match self {
            Self::Numbers(all) => coordinates(&Vec::from_iter(all.iter().map(number))),
            Self::PointerTo(target) => format!("&{target}"),
            Self::Address(0) => "NULL".into(),
            Self::Address(address) => format!("{address:#x}"),
            Self::Aggregate(all) => {
                format!("{{{}}}", Vec::from_iter(all.iter().map(part)).join(", "))
            }
            Self::Opaque(name) => format!("<{name}>"),
            Self::Omitted => "...".into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text(Number::to_string))
    }
}

/// Memory that is taken to hold a value of some type. It may lie outside its allocation.
#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub allocation: AllocationId,
    pub offset: u64,
    pub ty: SourceTypeId,
}

impl Object {
    /// Where one of its parts lies, or one of its neighbours.
    pub fn at(self, part: Part) -> Self {
        Self { offset: self.offset.wrapping_add(part.offset), ty: part.id, ..self }
    }
}

/// Memory as one lane sees it. An error says what cannot be read.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub launch: &'a Launch<'a>,
    pub memory: &'a dyn Memory,
    pub lane: usize,
}

impl<'a> Reader<'a> {
    pub fn whole(&self, object: Object) -> Part<'a> {
        Part::whole(&self.launch.kernel.program().module().source, object.ty)
    }

    pub fn value(&self, object: Object) -> Result<Value, String> {
        self.value_within(object, &mut { MAX_PARTS })
    }

    /// An array of `length` elements that starts with the object.
    pub fn array(&self, first: Object, length: u64) -> Result<Value, String> {
        let elements = (0..length).map(|index| self.whole(first).neighbour(index));
        self.aggregate(first, elements, &mut { MAX_PARTS })
    }

    /// The components of a scalar or a vector.
    pub fn numbers(&self, object: Object, ty: Arithmetic) -> Result<Vec<Number>, String> {
        let whole = self.whole(object);
        let components = whole.number().map(|_| whole).into_iter().chain(whole.parts());
        components.map(|part| self.number(object.at(part), ty)).collect()
    }

    /// Reads a pointer to a `ty`, and gives what it points to.
    pub fn target(&self, pointer: Object, ty: SourceTypeId) -> Result<Object, String> {
        let (allocation, offset) =
            self.memory.locate(self.number(pointer, Arithmetic::ULong)?.bits);
        Ok(Object { allocation, offset, ty })
    }

    pub fn pointer_to(&self, target: Object) -> Value {
        match self.launch.allocations[target.allocation].origin {
            Origin::Nowhere => Value::Address(target.offset),
            _ => Value::PointerTo(self.name(target, self.whole(target).size)),
        }
    }

    fn name(&self, at: Object, bytes: u64) -> String {
        Describer::new(self.launch).element(at.allocation, at.offset.cast_signed(), bytes)
    }

    fn number(&self, at: Object, ty: Arithmetic) -> Result<Number, String> {
        let bytes = &mut [0; 8][..ty.scalar_type().bytes()];
        if self.memory.read(at.allocation, self.lane, at.offset, bytes) {
            Ok(Number::read(ty, bytes))
        } else if self.launch.allocations[at.allocation].origin == Origin::Nowhere {
            Err(format!("there is no memory at address {:#x}", at.offset))
        } else {
            let extent = Describer::new(self.launch).extent(at.allocation);
            Err(format!("{} is outside the {extent}", self.name(at, bytes.len() as u64)))
        }
    }

    fn value_within(&self, object: Object, parts_left: &mut usize) -> Result<Value, String> {
        let whole = self.whole(object);
        match whole.ty().shape {
            TypeShape::Numbers { element, .. } => self.numbers(object, element).map(Value::Numbers),
            TypeShape::Pointer { pointee, .. } => {
                Ok(self.pointer_to(self.target(object, pointee)?))
            }
            TypeShape::Opaque => Ok(Value::Opaque(whole.ty().name.clone())),
            _ => self.aggregate(object, whole.parts(), parts_left),
        }
    }

    fn aggregate(
        &self,
        object: Object,
        parts: impl Iterator<Item = Part<'a>>,
        parts_left: &mut usize,
    ) -> Result<Value, String> {
        let mut values = Vec::new();
        for part in parts {
            if *parts_left == 0 {
                values.push((None, Value::Omitted));
                break;
            }
            *parts_left -= 1;
            let name = if let Step::Member(name) = part.step { Some(name.into()) } else { None };
            values.push((name, self.value_within(object.at(part), parts_left)?));
        }
        Ok(Value::Aggregate(values))
    }
}
