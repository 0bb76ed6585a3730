//! Reads a work-item's memory by the types of the source, and writes values as C would.

use refcl_builtins::number::f16;
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};
use refcl_checks::Describer;
use refcl_interp::{AllocationId, Launch, Memory, Origin};
use refcl_ir::{SourceInfo, SourceTypeId, TypeShape};

/// One value shows this many elements and members, however they nest.
const MAX_SHOWN_PARTS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub allocation: AllocationId,
    pub offset: u64,
}

impl Address {
    pub fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Radix {
    #[default]
    Decimal,
    /// The bits, of floating-point numbers too.
    Hexadecimal,
}

pub fn float_value(ty: ScalarType, bits: u64) -> f64 {
    match ty {
        ScalarType::F16 => f16::from_bits(bits as u16).into(),
        ScalarType::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// A floating-point number gets the fewest digits that tell it from its neighbours.
pub fn number_text(element: Arithmetic, bits: u64, radix: Radix) -> String {
    match (element, element.sign()) {
        _ if radix == Radix::Hexadecimal => format!("{bits:#x}"),
        (Arithmetic::Bool, _) => (bits != 0).to_string(),
        (Arithmetic::Half, _) => format!("{:?}", f16::from_bits(bits as u16)),
        (Arithmetic::Float, _) => format!("{:?}", f32::from_bits(bits as u32)),
        (Arithmetic::Double, _) => format!("{:?}", f64::from_bits(bits)),
        (_, Sign::Signed) => element.scalar_type().sign_extend(bits).to_string(),
        (_, Sign::Unsigned) => bits.to_string(),
    }
}

/// `5`, or `(1, 2, 3, 4)`.
pub fn numbers_text(element: Arithmetic, components: &[u64], radix: Radix) -> String {
    let texts: Vec<_> = components.iter().map(|&bits| number_text(element, bits, radix)).collect();
    if texts.len() == 1 { texts.concat() } else { format!("({})", texts.join(", ")) }
}

/// Memory as one lane sees it. An error says what cannot be read.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub launch: &'a Launch<'a>,
    pub memory: &'a dyn Memory,
    pub lane: usize,
}

impl<'a> Reader<'a> {
    pub fn source(&self) -> &'a SourceInfo {
        &self.launch.kernel.program().module().source
    }

    pub fn bits(&self, at: Address, ty: ScalarType) -> Result<u64, String> {
        let mut bytes = [0; 8];
        if self.memory.read(at.allocation, self.lane, at.offset, &mut bytes[..ty.bytes()]) {
            Ok(u64::from_le_bytes(bytes))
        } else if self.launch.allocations[at.allocation].origin == Origin::Nowhere {
            Err(format!("there is no memory at address {:#x}", at.offset))
        } else {
            let describer = Describer::new(self.launch);
            let element = describer.element(at.allocation, at.offset as i64, ty.bytes() as u64);
            Err(format!("{element} is outside the {}", describer.extent(at.allocation)))
        }
    }

    pub fn numbers(&self, at: Address, element: Arithmetic, count: u8) -> Result<Vec<u64>, String> {
        let ty = element.scalar_type();
        (0..count.into())
            .map(|index: u64| self.bits(at.plus(index * ty.bytes() as u64), ty))
            .collect()
    }

    pub fn pointer(&self, at: Address) -> Result<Address, String> {
        let (allocation, offset) = self.memory.locate(self.bits(at, ScalarType::I64)?);
        Ok(Address { allocation, offset })
    }

    /// `&data[3]`
    pub fn pointer_text(&self, target: Address, pointee_bytes: u64) -> String {
        let Address { allocation, offset } = target;
        match self.launch.allocations[allocation].origin {
            Origin::Nowhere if offset == 0 => "NULL".into(),
            Origin::Nowhere => format!("{offset:#x}"),
            _ => {
                let describer = Describer::new(self.launch);
                format!("&{}", describer.element(allocation, offset as i64, pointee_bytes))
            }
        }
    }

    pub fn text(&self, at: Address, ty: SourceTypeId, radix: Radix) -> Result<String, String> {
        self.text_within(at, ty, radix, &mut { MAX_SHOWN_PARTS })
    }

    /// As an array of `length` elements.
    pub fn array_text(
        &self,
        at: Address,
        element: SourceTypeId,
        length: u64,
        radix: Radix,
    ) -> Result<String, String> {
        self.braced(self.elements(at, element, length), radix, &mut { MAX_SHOWN_PARTS })
    }

    fn text_within(
        &self,
        at: Address,
        ty: SourceTypeId,
        radix: Radix,
        parts_left: &mut usize,
    ) -> Result<String, String> {
        let types = &self.source().types;
        match &types[ty].shape {
            &TypeShape::Numbers { element, count } => {
                Ok(numbers_text(element, &self.numbers(at, element, count)?, radix))
            }
            &TypeShape::Pointer { pointee, .. } => {
                Ok(self.pointer_text(self.pointer(at)?, types[pointee].size))
            }
            &TypeShape::Array { element, length } => {
                self.braced(self.elements(at, element, length), radix, parts_left)
            }
            TypeShape::Record(members) => {
                let members =
                    members.iter().map(|it| (it.name.as_str(), at.plus(it.offset), it.ty));
                self.braced(members, radix, parts_left)
            }
            TypeShape::Opaque => Ok(format!("<{}>", types[ty].name)),
        }
    }

    fn elements(
        &self,
        at: Address,
        element: SourceTypeId,
        length: u64,
    ) -> impl Iterator<Item = Part<'a>> {
        let size = self.source().types[element].size;
        (0..length).map(move |index| ("", at.plus(index.wrapping_mul(size)), element))
    }

    fn braced(
        &self,
        parts: impl Iterator<Item = Part<'a>>,
        radix: Radix,
        parts_left: &mut usize,
    ) -> Result<String, String> {
        let mut texts = Vec::new();
        for (name, at, ty) in parts {
            if *parts_left == 0 {
                texts.push("...".into());
                break;
            }
            *parts_left -= 1;
            let text = self.text_within(at, ty, radix, parts_left)?;
            texts.push(if name.is_empty() { text } else { format!("{name} = {text}") });
        }
        Ok(format!("{{{}}}", texts.join(", ")))
    }
}

/// A member with its name, or an element with none.
type Part<'a> = (&'a str, Address, SourceTypeId);
