//! SPIR-V's types, with their layout in memory and the parts that their values are split into.

use std::rc::Rc;

use refcl_builtins::image::ImageKind;
use refcl_builtins::types::{AddressSpace, Arithmetic, Permission, ScalarType, Sign};
use refcl_ir as ir;
use refcl_library::{CType, EnqueueType, ImageType};
use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use crate::error::{Result, bail, ensure};
use crate::reader::Reader;
use crate::words::{self, Id, Instruction, known};

/// Walks over a type recurse, so it may nest only so deep.
const MAX_DEPTH: u32 = 256;
const MAX_BYTES: u64 = 1 << 48;
const MAX_COMPONENTS: u32 = 64;
/// The most parts of a struct or an array that is used as a value. In memory it may have any number.
const MAX_PARTS: u64 = 1 << 16;

#[derive(Debug)]
pub struct Type {
    pub id: Id,
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    /// How many parts a value has.
    pub parts: u64,
    pub depth: u32,
}

#[derive(Debug)]
pub enum Kind {
    Void,
    /// `bits` is less than the machine type has for an integer of an odd width.
    Scalar {
        machine: ScalarType,
        bits: u32,
    },
    Vector {
        element: Rc<Type>,
        count: u8,
    },
    Array {
        element: Rc<Type>,
        length: u64,
    },
    Struct(Vec<Member>),
    /// Types may point to each other in a circle, so this has only an id.
    Pointer {
        space: AddressSpace,
        pointee: Id,
    },
    Image(ImageType),
    Sampler,
    /// An image, then a sampler.
    SampledImage(ImageType),
    Event,
    Pipe(Permission),
    ReserveId,
    /// A pointer to its counters.
    NamedBarrier,
    /// A queue or an event of one. A range is a plain struct.
    Enqueue(EnqueueType),
    /// A function, or a struct whose members are unknown.
    Opaque,
}

/// A member of a struct, or an element of an array or a vector.
#[derive(Clone, Debug)]
pub struct Member {
    pub ty: Rc<Type>,
    pub offset: u64,
    /// Where its parts begin among those of the whole.
    pub first_part: u64,
}

impl Type {
    /// A scalar is its own component.
    pub fn component(&self) -> &Self {
        if let Kind::Vector { element, .. } = &self.kind { element } else { self }
    }

    /// The machine type and the true width of the components of a scalar or a vector.
    pub fn numbers(&self) -> Result<(ScalarType, u32)> {
        let Kind::Scalar { machine, bits } = self.component().kind else {
            bail!("it needs a scalar or a vector, and the type %{} is neither", self.id)
        };
        Ok((machine, bits))
    }

    pub fn is_odd(&self) -> bool {
        matches!(self.component().kind, Kind::Scalar { machine, bits } if bits != machine.bits())
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array { .. } | Kind::Struct(_))
    }

    pub fn member_count(&self) -> u64 {
        match self.kind {
            Kind::Vector { count, .. } => count.into(),
            Kind::Array { length, .. } => length,
            Kind::Struct(ref members) => members.len() as u64,
            _ => 0,
        }
    }

    pub fn member(&self, index: u64) -> Result<Member> {
        match &self.kind {
            _ if index >= self.member_count() => {
                bail!("the type %{} has no member {index}", self.id)
            }
            Kind::Struct(members) => Ok(members[index as usize].clone()),
            Kind::Vector { element, .. } | Kind::Array { element, .. } => Ok(Member {
                ty: element.clone(),
                offset: index * element.size,
                first_part: index.saturating_mul(element.parts),
            }),
            _ => unreachable!("no other type has members"),
        }
    }

    /// All that is no struct or array in a value, each with its offset.
    pub fn leaves(&self) -> Result<Vec<(u64, &Self)>> {
        ensure!(
            self.parts <= MAX_PARTS,
            "a value of the type %{} has more than the limit of {MAX_PARTS} numbers",
            self.id
        );
        let mut leaves = Vec::new();
        self.add_leaves(0, &mut leaves);
        Ok(leaves)
    }

    fn add_leaves<'t>(&'t self, offset: u64, leaves: &mut Vec<(u64, &'t Self)>) {
        match &self.kind {
            _ if self.parts == 0 => {}
            Kind::Array { element, length } => {
                (0..*length).for_each(|at| element.add_leaves(offset + at * element.size, leaves));
            }
            Kind::Struct(members) => {
                members.iter().for_each(|it| it.ty.add_leaves(offset + it.offset, leaves));
            }
            _ => leaves.push((offset, self)),
        }
    }

    /// The type of all the parts of a leaf.
    pub fn part_type(&self) -> ir::Type {
        match self.component().kind {
            Kind::Scalar { machine, .. } => machine.into(),
            Kind::Pointer { .. } | Kind::Pipe(_) | Kind::NamedBarrier => ir::Type::Pointer,
            Kind::Event | Kind::ReserveId | Kind::Enqueue(_) => ir::Type::I64,
            _ => ir::Type::I32,
        }
    }

    pub fn part_types(&self) -> Result<Vec<ir::Type>> {
        let leaves = self.leaves()?.into_iter();
        Ok(leaves
            .flat_map(|(_, it)| std::iter::repeat_n(it.part_type(), it.parts as usize))
            .collect())
    }

    /// What OpenCL C would call it. A pointer points to `void`, which fits any builtin.
    pub fn in_c(&self, sign: Sign) -> CType {
        match self.component().kind {
            Kind::Void => CType::Void,
            Kind::Scalar { machine, .. } => {
                CType::Numbers { element: arithmetic(machine, sign), count: self.parts as u8 }
            }
            Kind::Pointer { space, .. } => {
                CType::Pointer { space, is_const: false, pointee: CType::Void.into() }
            }
            Kind::Image(image) => CType::Image(image),
            Kind::Sampler => CType::Sampler,
            Kind::Event => CType::Event,
            // Each instruction says how large the packets are.
            Kind::Pipe(permission) => CType::Pipe { permission, packet_bytes: 0 },
            Kind::Enqueue(ty) => CType::Enqueue(ty),
            Kind::ReserveId => CType::ReserveId,
            _ => CType::Aggregate,
        }
    }
}

pub fn arithmetic(machine: ScalarType, sign: Sign) -> Arithmetic {
    use Arithmetic::*;
    let [signed, unsigned] = match machine {
        ScalarType::Bool => [Bool; 2],
        ScalarType::I8 => [Char, UChar],
        ScalarType::I16 => [Short, UShort],
        ScalarType::I32 => [Int, UInt],
        ScalarType::I64 => [Long, ULong],
        ScalarType::F16 => [Half; 2],
        ScalarType::F32 => [Float; 2],
        ScalarType::F64 => [Double; 2],
    };
    if sign == Sign::Signed { signed } else { unsigned }
}

pub fn address_space(storage_class: u32) -> Result<AddressSpace> {
    use StorageClass::*;
    Ok(match known(StorageClass::from_u32(storage_class), "storage class")? {
        Function | Private | Input => AddressSpace::Private,
        CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA => AddressSpace::Global,
        UniformConstant => AddressSpace::Constant,
        Workgroup => AddressSpace::Local,
        Generic => AddressSpace::Generic,
        other => bail!("OpenCL has no storage class {other:?}"),
    })
}

impl Reader<'_> {
    pub fn ty(&self, id: Id) -> Result<Rc<Type>> {
        let Some(ty) = self.types.get(&id) else { bail!("%{id} is not a type") };
        Ok(ty.clone())
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Rc<Type>> {
        let Kind::Pointer { pointee, .. } = pointer.kind else {
            bail!("it needs a pointer, and the type %{} is none", pointer.id)
        };
        self.ty(pointee)
    }

    pub fn declare_type(&mut self, inst: Instruction) -> Result<()> {
        let ([id], operands) = inst.split()?;
        let simple = |kind, size: u64, parts| Type {
            id,
            kind,
            size,
            align: size.max(1) as u32,
            parts,
            depth: 0,
        };
        let scalar = |machine: ScalarType, bits| {
            simple(Kind::Scalar { machine, bits }, machine.bytes() as u64, 1)
        };
        let ty = match (inst.op, operands) {
            (Op::TypeVoid, _) => simple(Kind::Void, 0, 0),
            (Op::TypeOpaque | Op::TypeFunction, _) => simple(Kind::Opaque, 0, 0),
            (Op::TypeBool, _) => scalar(ScalarType::Bool, 1),
            (Op::TypeInt, &[bits, ..]) => match bits {
                1..=8 => scalar(ScalarType::I8, bits),
                9..=16 => scalar(ScalarType::I16, bits),
                17..=32 => scalar(ScalarType::I32, bits),
                33..=64 => scalar(ScalarType::I64, bits),
                _ => bail!("integers have 1 to 64 bits here, and this has {bits}"),
            },
            (Op::TypeFloat, [16]) => scalar(ScalarType::F16, 16),
            (Op::TypeFloat, [32]) => scalar(ScalarType::F32, 32),
            (Op::TypeFloat, [64]) => scalar(ScalarType::F64, 64),
            (Op::TypeFloat, _) => bail!("the only floating-point types are half, float and double"),
            (Op::TypeVector, &[element, count]) => {
                let element = self.ty(element)?;
                ensure!(
                    matches!(element.kind, Kind::Scalar { .. }),
                    "its components are no scalars"
                );
                ensure!((1..=MAX_COMPONENTS).contains(&count), "it has {count} components");
                let size = element.size * u64::from(count.next_power_of_two());
                let kind = Kind::Vector { element, count: count as u8 };
                Type { depth: 1, ..simple(kind, size, count.into()) }
            }
            (Op::TypeArray, &[element, length]) => {
                let (element, length) = (self.ty(element)?, self.number(length)?);
                let (size, parts) =
                    (element.size.saturating_mul(length), element.parts.saturating_mul(length));
                let (align, depth) = (element.align, element.depth + 1);
                Type { id, kind: Kind::Array { element, length }, size, align, parts, depth }
            }
            (Op::TypeStruct, members) => self.struct_type(id, members)?,
            (Op::TypePointer, &[class, pointee]) => {
                simple(Kind::Pointer { space: address_space(class)?, pointee }, 8, 1)
            }
            // In a struct these take the room of a pointer, as they do for the host's compiler.
            (Op::TypeImage, _) => simple(Kind::Image(image_type(operands)?), 8, 1),
            (Op::TypeSampler, _) => simple(Kind::Sampler, 8, 1),
            (Op::TypeEvent, _) => simple(Kind::Event, 8, 1),
            (Op::TypePipe, &[0]) => simple(Kind::Pipe(Permission::ReadOnly), 8, 1),
            (Op::TypePipe, &[1]) => simple(Kind::Pipe(Permission::WriteOnly), 8, 1),
            (Op::TypePipe, _) => bail!("a pipe must be for reading or for writing"),
            (Op::TypeQueue, _) => simple(Kind::Enqueue(EnqueueType::Queue), 8, 1),
            (Op::TypeDeviceEvent, _) => simple(Kind::Enqueue(EnqueueType::Event), 8, 1),
            (Op::TypeReserveId, _) => simple(Kind::ReserveId, 8, 1),
            (Op::TypeNamedBarrier, _) => simple(Kind::NamedBarrier, 8, 1),
            (Op::TypeSampledImage, &[image]) => match self.ty(image)?.kind {
                Kind::Image(image) => simple(Kind::SampledImage(image), 8, 2),
                _ => bail!("%{image} is not a type of image"),
            },
            (Op::TypeInt | Op::TypeVector | Op::TypeArray | Op::TypePointer, _) => {
                bail!("it has the wrong number of operands")
            }
            _ => bail!("refcl does not have this type"),
        };
        ensure!(ty.size <= MAX_BYTES, "the type is larger than the limit of {MAX_BYTES} bytes");
        ensure!(ty.depth <= MAX_DEPTH, "the type nests deeper than the limit of {MAX_DEPTH}");
        ensure!(self.types.insert(id, ty.into()).is_none(), "%{id} is declared twice");
        Ok(())
    }

    fn struct_type(&self, id: Id, member_types: &[Id]) -> Result<Type> {
        let is_packed = self.index.is(id, Decoration::CPacked);
        let mut whole = Type { id, kind: Kind::Opaque, size: 0, align: 1, parts: 0, depth: 1 };
        let mut members = Vec::new();
        for &member in member_types {
            let ty = self.ty(member)?;
            let align = if is_packed { 1 } else { ty.align };
            let (offset, first_part) = (whole.size.next_multiple_of(align.into()), whole.parts);
            // Saturating, so that the limit on sizes sees it.
            whole.size = (offset + ty.size).min(MAX_BYTES + 1);
            whole.align = whole.align.max(align);
            whole.parts = whole.parts.saturating_add(ty.parts);
            whole.depth = whole.depth.max(ty.depth + 1);
            members.push(Member { ty, offset, first_part });
        }
        let size = whole.size.next_multiple_of(whole.align.into());
        Ok(Type { kind: Kind::Struct(members), size, ..whole })
    }
}

fn image_type(operands: &[u32]) -> Result<ImageType> {
    let ([_, dim, depth, is_array, is_multisampled, _, _], access) = words::split(operands)?;
    let kind = match (known(Dim::from_u32(dim), "dimension")?, is_array, is_multisampled) {
        (Dim::Dim1D, 0, 0) => ImageKind::D1,
        (Dim::Dim1D, 1, 0) => ImageKind::D1Array,
        (Dim::DimBuffer, 0, 0) => ImageKind::D1Buffer,
        (Dim::Dim2D, 0, 0) => ImageKind::D2,
        (Dim::Dim2D, 1, 0) => ImageKind::D2Array,
        (Dim::Dim3D, 0, 0) => ImageKind::D3,
        _ => bail!("the device has no images of this kind"),
    };
    let permission = match access.first().copied().and_then(AccessQualifier::from_u32) {
        Some(AccessQualifier::WriteOnly) => Permission::WriteOnly,
        Some(AccessQualifier::ReadWrite) => Permission::ReadWrite,
        _ => Permission::ReadOnly,
    };
    Ok(ImageType { kind, depth: depth == 1, permission })
}
