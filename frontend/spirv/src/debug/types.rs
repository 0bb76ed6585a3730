//! The names and types of variables and parameters, as reports and the debugger show them.
//!
//! Debug information gives the source's own. Without it they are made from SPIR-V's types, whose
//! integers have no sign and are shown as signed.

use refcl_builtins::types::{AddressSpace, Arithmetic, ScalarType, Sign};
use refcl_ir::{FuncId, Member, Site, SourceType, SourceTypeId, TypeShape, Variable};
use rustc_hash::FxHashMap;

use super::{Code, MAX_CHAIN, demangled};
use crate::index::{Index, Record};
use crate::reader::Reader;
use crate::types::{Kind, Type, address_space, arithmetic};
use crate::words::Id;

/// The name of a type is cut here, since it holds those of other types.
const MAX_NAME_CHARACTERS: usize = 200;

#[derive(Default)]
pub struct SourceTypes {
    /// Whether the module describes the variables in its functions.
    pub(super) has_locals: bool,
    /// The `DebugFunction` of each function.
    pub(super) described_functions: FxHashMap<Id, Id>,
    pub(super) inlined_functions: FxHashMap<Id, FuncId>,
    /// By the id of a type, or of a description. None while it is being made.
    made: FxHashMap<Id, Option<SourceTypeId>>,
    /// Pointers whose pointee is still to come, as types may point to each other in a circle.
    pending: Vec<(SourceTypeId, AddressSpace, Id)>,
    /// Descriptions: by the variable, by the function and the number of the parameter, and by name.
    globals: FxHashMap<Id, Id>,
    parameters: FxHashMap<(Id, Id), Id>,
    structs: FxHashMap<String, Id>,
    depth: usize,
}

impl SourceTypes {
    pub fn new(index: &Index) -> Self {
        let mut types = Self::default();
        let mut numbers = FxHashMap::default();
        for inst in index.declarations.iter().filter(|inst| inst.op == spirv::Op::Constant) {
            numbers.extend(inst.first().map(|[_, id, number]| (id, number)));
        }
        for (&id, &record) in &index.records {
            match (record.kind(), record.operands) {
                (Some(Code::DebugGlobalVariable), &[_, _, _, _, _, _, _, variable, ..]) => {
                    types.globals.insert(variable, id);
                }
                (Some(Code::DebugLocalVariable), &[_, _, _, _, _, function, _, ref rest @ ..]) => {
                    let number = rest.first().and_then(|it| match record.has_literals {
                        true => Some(it),
                        false => numbers.get(it),
                    });
                    types.parameters.extend(number.map(|&number| ((function, number), id)));
                    types.has_locals = true;
                }
                (Some(Code::DebugTypeComposite), &[name, _, _, _, _, _, _, _, _, _, ..]) => {
                    types.structs.extend(index.strings.get(&name).map(|name| (name.clone(), id)));
                }
                _ => {}
            }
        }
        types
    }
}

/// `struct.ns::Name.12`, as LLVM calls a struct, without its kind and its number.
fn struct_name(name: &str) -> &str {
    name.split('.').nth(1).unwrap_or(name)
}

fn numbers(element: Arithmetic, count: u64) -> (String, TypeShape) {
    match count {
        1 => (element.name().into(), TypeShape::Numbers { element, count: 1 }),
        2..=4 | 8 | 16 => (
            format!("{}{count}", element.name()),
            TypeShape::Numbers { element, count: count as u8 },
        ),
        _ => (format!("{}{count}", element.name()), TypeShape::Opaque),
    }
}

impl Reader<'_> {
    pub fn describe_global(&mut self, id: Id, ty: &Type) -> Variable {
        let record = self.record(self.source_types.globals.get(&id).copied());
        let mut variable = self.describe(record, id, ty);
        // clang names a variable in a function `function.name`, and a string `.str`.
        if record.is_none() {
            let name = demangled(&variable.name);
            let last = name.rsplit(['.', ':']).find(|it| it.parse::<u32>().is_err());
            variable.name = last.filter(|_| !name.starts_with('.')).unwrap_or_default().into();
        }
        variable
    }

    /// `position` counts from 0.
    pub fn describe_parameter(
        &mut self,
        function: Id,
        position: usize,
        id: Id,
        ty: &Type,
    ) -> Variable {
        let SourceTypes { described_functions, parameters, .. } = &self.source_types;
        let key = described_functions.get(&function).map(|&it| (it, position as u32 + 1));
        let record = self.record(key.and_then(|key| parameters.get(&key)).copied());
        self.describe(record, id, ty)
    }

    /// The descriptions of both kinds of variable begin with the name, the type and the place.
    fn describe(&mut self, record: Option<Record>, id: Id, ty: &Type) -> Variable {
        let name = record.and_then(|it| self.text_in(it, 0)).filter(|it| !it.is_empty());
        let name = name.or(self.index.names.get(&id).map(String::as_str)).unwrap_or_default();
        let described = record.and_then(|it| self.described_type(it.id(1)?, ty.size));
        let span = record.and_then(|it| self.span_in(it, [2, 3, 4]));
        let span = span.unwrap_or_else(|| self.places.nowhere(&mut self.module.source));
        Variable {
            name: name.into(),
            ty: described.unwrap_or_else(|| self.source_type(ty)),
            declared: Site { span, inlined_at: None },
            scope_end_line: u32::MAX,
        }
    }

    pub fn member_name(&mut self, record: &Type, index: u64) -> String {
        let mut described = || {
            let name = struct_name(self.index.names.get(&record.id)?).rsplit("::").next()?;
            let ty = self.described_type(*self.source_types.structs.get(name)?, record.size)?;
            let TypeShape::Record(members) = &self.module.source.types[ty].shape else {
                return None;
            };
            let offset = record.member(index).ok()?.offset;
            let at = members.partition_point(|it| it.offset < offset);
            members.get(at).filter(|it| it.offset == offset).map(|it| it.name.clone())
        };
        let named =
            described().or(self.index.member_names.get(&(record.id, index as u32)).cloned());
        named.unwrap_or_else(|| format!("member{index}"))
    }

    fn add_type(&mut self, name: &str, size: u64, shape: TypeShape) -> SourceTypeId {
        let name = name.chars().take(MAX_NAME_CHARACTERS).collect();
        self.module.source.types.push(SourceType { name, size, shape })
    }

    fn add_pointer(&mut self, space: AddressSpace, pointee: Id) -> SourceTypeId {
        let pointer = self.add_type("void *", 8, TypeShape::Opaque);
        self.source_types.pending.push((pointer, space, pointee));
        pointer
    }

    fn add_array(&mut self, element: SourceTypeId, length: u64) -> SourceTypeId {
        let SourceType { name, size, .. } = &self.module.source.types[element];
        let (stem, inner) = name.split_at(name.find('[').unwrap_or(name.len()));
        let (name, size) = (format!("{stem}[{length}]{inner}"), size.saturating_mul(length));
        self.add_type(&name, size, TypeShape::Array { element, length })
    }

    /// Makes a type once. None if it is a part of itself, or nests too deep.
    fn made_once(
        &mut self,
        id: Id,
        make: impl FnOnce(&mut Self) -> Option<SourceTypeId>,
    ) -> Option<SourceTypeId> {
        if let Some(&made) = self.source_types.made.get(&id) {
            return made;
        }
        self.source_types.made.insert(id, None);
        self.source_types.depth += 1;
        let made = if self.source_types.depth <= 2 * MAX_CHAIN { make(self) } else { None };
        self.source_types.depth -= 1;
        self.source_types.made.insert(id, made);
        self.finish_pointers_unless_nested();
        made
    }

    fn finish_pointers_unless_nested(&mut self) {
        if self.source_types.depth > 0 {
            return;
        }
        self.source_types.depth += 1;
        while let Some((pointer, space, id)) = self.source_types.pending.pop() {
            // A compiler that no longer knows what a pointer points to says bytes.
            let is_byte =
                |ty: &Type| matches!(ty.kind, Kind::Scalar { machine: ScalarType::I8, .. });
            let plain = self.ty(id).ok().filter(|ty| !is_byte(ty)).map(|ty| self.source_type(&ty));
            let pointee = plain.or_else(|| self.description(id));
            let pointee = pointee.unwrap_or_else(|| self.add_type("void", 0, TypeShape::Opaque));
            let types = &mut self.module.source.types;
            let name =
                types[pointee].name.chars().take(MAX_NAME_CHARACTERS).collect::<String>() + " *";
            types[pointer] =
                SourceType { name, size: 8, shape: TypeShape::Pointer { space, pointee } };
        }
        self.source_types.depth -= 1;
    }

    pub(super) fn source_type(&mut self, ty: &Type) -> SourceTypeId {
        let made = self.made_once(ty.id, |reader| Some(reader.plain_type(ty)));
        made.unwrap_or_else(|| self.add_type("void", ty.size, TypeShape::Opaque))
    }

    fn plain_type(&mut self, ty: &Type) -> SourceTypeId {
        let (name, shape) = match &ty.component().kind {
            &Kind::Scalar { machine, .. } => numbers(arithmetic(machine, Sign::Signed), ty.parts),
            &Kind::Pointer { space, pointee } => return self.add_pointer(space, pointee),
            Kind::Array { element, length } => {
                let element = self.source_type(element);
                return self.add_array(element, *length);
            }
            Kind::Struct(members) => {
                let members = members.iter().zip(0..).map(|(member, index)| Member {
                    name: self.member_name(ty, index),
                    offset: member.offset,
                    ty: self.source_type(&member.ty),
                });
                let shape = TypeShape::Record(members.collect());
                let name = self.index.names.get(&ty.id).map_or("struct", |it| struct_name(it));
                (name.into(), shape)
            }
            Kind::Image(image) => {
                (refcl_library::image_name(image.kind, image.depth), TypeShape::Opaque)
            }
            Kind::Sampler => ("sampler_t".into(), TypeShape::Opaque),
            Kind::Event => ("event_t".into(), TypeShape::Opaque),
            Kind::Pipe(_) => ("pipe".into(), TypeShape::Opaque),
            Kind::NamedBarrier => ("named barrier".into(), TypeShape::Opaque),
            Kind::Enqueue(ty) => {
                (ty.name().into(), TypeShape::Numbers { element: Arithmetic::ULong, count: 1 })
            }
            Kind::ReserveId => ("reserve_id_t".into(), TypeShape::Opaque),
            _ => ("void".into(), TypeShape::Opaque),
        };
        self.add_type(&name, ty.size, shape)
    }

    /// None unless it is understood, and has the size of what it is to describe.
    pub(super) fn described_type(&mut self, id: Id, size: u64) -> Option<SourceTypeId> {
        self.description(id).filter(|&ty| self.module.source.types[ty].size == size)
    }

    fn description(&mut self, id: Id) -> Option<SourceTypeId> {
        let record = self.record(Some(id))?;
        self.made_once(id, |reader| match record.kind()? {
            Code::DebugTypeBasic => reader.basic_type(record),
            Code::DebugTypeQualifier | Code::DebugTypeTemplate => reader.description(record.id(0)?),
            Code::DebugTypedef => {
                let base = reader.description(record.id(1)?)?;
                // A pointer's shape comes later, and a struct's may be large.
                match reader.module.source.types[base].clone() {
                    SourceType { size, shape: shape @ TypeShape::Numbers { .. }, .. } => {
                        Some(reader.add_type(reader.text_in(record, 0)?, size, shape))
                    }
                    _ => Some(base),
                }
            }
            Code::DebugTypeEnum => reader.description(record.id(1)?),
            Code::DebugTypePointer => {
                let space = reader.literal_in(record, 1).and_then(|it| address_space(it).ok());
                Some(reader.add_pointer(space.unwrap_or(AddressSpace::Generic), record.id(0)?))
            }
            Code::DebugTypeVector => {
                let (base, count) =
                    (reader.description(record.id(0)?)?, reader.literal_in(record, 1)?);
                let SourceType { size, ref shape, .. } = reader.module.source.types[base];
                let &TypeShape::Numbers { element, count: 1 } = shape else { return None };
                let (name, shape) = numbers(element, count.into());
                Some(reader.add_type(&name, size * u64::from(count).next_power_of_two(), shape))
            }
            Code::DebugTypeArray => {
                let mut ty = reader.description(record.id(0)?)?;
                // A dimension is a constant or a range, and lower bounds of zero may follow them all.
                for index in (1..record.operands.len().min(MAX_CHAIN)).rev() {
                    let of_range = || reader.constant_in(reader.record(record.id(index))?, 2);
                    if let Some(length @ 1..) = reader.constant_in(record, index).or_else(of_range)
                    {
                        ty = reader.add_array(ty, length);
                    }
                }
                Some(ty)
            }
            Code::DebugTypeComposite => reader.composite_type(record),
            _ => None,
        })
    }

    fn basic_type(&mut self, record: Record) -> Option<SourceTypeId> {
        use ScalarType::*;
        const BOOLEAN: u32 = 2;
        const FLOAT: u32 = 3;
        const SIGNED: u32 = 4;
        const SIGNED_CHAR: u32 = 5;
        let (bits, encoding) = (self.constant_in(record, 1)?, self.literal_in(record, 2)?);
        let kinds: &[_] = match encoding {
            BOOLEAN => &[Bool],
            FLOAT => &[F16, F32, F64],
            _ => &[I8, I16, I32, I64],
        };
        let &machine = kinds.iter().find(|it| it.bytes() as u64 * 8 == bits)?;
        let sign =
            if matches!(encoding, SIGNED | SIGNED_CHAR) { Sign::Signed } else { Sign::Unsigned };
        let (name, shape) = numbers(arithmetic(machine, sign), 1);
        Some(self.add_type(&name, bits / 8, shape))
    }

    fn composite_type(&mut self, record: Record) -> Option<SourceTypeId> {
        let size = self.constant_in(record, 7).unwrap_or(0) / 8;
        let parts = record.operands.get(9..)?.iter();
        let mut members = Vec::from_iter(parts.filter_map(|&id| self.described_member(id, size)));
        members.sort_by_key(|member| member.offset);
        let name = self.text_in(record, 0).filter(|it| !it.is_empty()).unwrap_or("struct");
        let shape = if size == 0 { TypeShape::Opaque } else { TypeShape::Record(members) };
        Some(self.add_type(name, size, shape))
    }

    /// None for a function, a bit field or a static member. A base class counts as a member.
    fn described_member(&mut self, id: Id, whole: u64) -> Option<Member> {
        let record = self.record(Some(id))?;
        // The first set also names the struct that it belongs to.
        let extra = usize::from(record.has_literals);
        let (name, ty, offset) = match record.kind()? {
            Code::DebugTypeMember => (self.text_in(record, 0), record.id(1)?, 5 + extra),
            Code::DebugTypeInheritance => (None, record.id(extra)?, 1 + extra),
            _ => return None,
        };
        let ty = self.description(ty)?;
        let (first_bit, bits) =
            (self.constant_in(record, offset)?, self.constant_in(record, offset + 1));
        let SourceType { size, name: type_name, .. } = &self.module.source.types[ty];
        let is_whole = name.is_none() || bits == size.checked_mul(8) && first_bit.is_multiple_of(8);
        let fits = size.saturating_add(first_bit / 8) <= whole;
        let name = name.filter(|it| !it.is_empty()).unwrap_or(type_name);
        (is_whole && fits).then(|| Member { name: name.into(), offset: first_bit / 8, ty })
    }
}
