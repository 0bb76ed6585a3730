//! Records places, variables and types of the source in the module, for reports and the debugger.

use refcl_builtins::types::{AddressSpace, Arithmetic};
use refcl_ir::{self as ir, Member, Site, SourceInfo, SourceType, SourceTypeId, TypeShape};
use rustc_hash::FxHashMap;

use crate::sema::tree::Variable;
use crate::sema::types::{Kind, Type, Types};
use crate::source::{Location, SourceMap, SpanTable};

pub(super) struct Describer<'a> {
    pub types: &'a Types,
    sources: &'a SourceMap,
    spans: SpanTable,
    info: SourceInfo,
    described: FxHashMap<Kind, SourceTypeId>,
    /// Types whose shape is still to come. Records may point to each other in chains of any length.
    shapeless: Vec<(SourceTypeId, Type)>,
}

impl<'a> Describer<'a> {
    pub fn new(types: &'a Types, sources: &'a SourceMap) -> Self {
        Self {
            types,
            sources,
            spans: SpanTable::default(),
            info: SourceInfo::default(),
            described: FxHashMap::default(),
            shapeless: Vec::new(),
        }
    }

    pub fn site(&mut self, location: Location) -> Site {
        Site { span: self.spans.span(location, self.sources, &mut self.info), inlined_at: None }
    }

    pub fn variable(&mut self, variable: &Variable) -> ir::Variable {
        let scope_end = variable.scope_end.map(|end| self.sources.position(end).line);
        ir::Variable {
            name: variable.name.clone(),
            ty: self.source_type(variable.ty),
            declared: self.site(variable.location),
            scope_end_line: scope_end.unwrap_or(u32::MAX),
        }
    }

    pub fn source_type(&mut self, ty: Type) -> SourceTypeId {
        let ty = ty.unqualified();
        *self.described.entry(ty.kind).or_insert_with(|| {
            let (name, size) = (self.types.spell(ty), self.types.size(ty).unwrap_or(0));
            let id = self.info.types.push(SourceType { name, size, shape: TypeShape::Opaque });
            self.shapeless.push((id, ty));
            id
        })
    }

    pub fn finish(mut self) -> SourceInfo {
        while let Some((id, ty)) = self.shapeless.pop() {
            self.info.types[id].shape = self.shape(ty);
        }
        self.info
    }

    fn shape(&mut self, ty: Type) -> TypeShape {
        let types = self.types;
        match (ty.kind, types.pointee(ty).or(types.element(ty))) {
            (Kind::Numbers(element, count), _) => TypeShape::Numbers { element, count },
            (Kind::Atomic(element), _) => TypeShape::Numbers { element, count: 1 },
            (Kind::Pointer(_), Some(pointee)) => {
                TypeShape::Pointer { space: pointee.space(), pointee: self.source_type(pointee) }
            }
            (Kind::Enqueue(ty), _) => {
                TypeShape::Numbers { element: Arithmetic::ULong, count: ty.words() }
            }
            (Kind::Pipe(..), _) => {
                let byte = self.source_type(Type::scalar(Arithmetic::UChar));
                TypeShape::Pointer { space: AddressSpace::Global, pointee: byte }
            }
            (Kind::Array(_, length), Some(element)) => {
                TypeShape::Array { element: self.source_type(element), length: length.unwrap_or(0) }
            }
            (Kind::Record(_), _) => {
                let mut members = Vec::new();
                self.add_members(ty, 0, &mut members);
                TypeShape::Record(members)
            }
            _ => TypeShape::Opaque,
        }
    }

    /// The members of an anonymous record are listed as those of the record around it.
    fn add_members(&mut self, record: Type, base: u64, members: &mut Vec<Member>) {
        for field in self.types.body(record).iter().flat_map(|body| &body.fields) {
            let offset = base + field.offset;
            match &field.name {
                Some(name) => {
                    members.push(Member {
                        name: name.to_string(),
                        offset,
                        ty: self.source_type(field.ty),
                    });
                }
                None => self.add_members(field.ty, offset, members),
            }
        }
    }
}
