//! Lowers the typed tree to IR.
//!
//! Every variable is a slot in memory, and later passes promote slots to registers. An expression
//! lowers to its components; a struct or a union lowers to a pointer to it.

mod describe;
mod expression;
mod place;
mod statement;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use refcl_builtins::types::ScalarType;
use refcl_ir::{self as ir, Builder, FuncId, Terminator, Value, ValueDef, Values};
use refcl_library::{EnqueueType, Marks};

use crate::Target;
use crate::sema::tree::{Body, Function, FunctionId, Global, Kernel, LabelId, LocalId, Program};
use crate::sema::types::{Kind, Type, Types};
use crate::source::{Location, SourceMap};
use describe::Describer;
use place::Memory;

pub(crate) fn lower(program: &Program, sources: &SourceMap, target: &Target) -> ir::Module {
    let mut describer = Describer::new(&program.types, sources);
    // Every unit of a program has the prelude's definitions, which must not clash when linked.
    let linkage = |linkage, defined_at| match linkage {
        ir::Linkage::Exported if sources.is_in_prelude(defined_at) => ir::Linkage::Weak,
        _ => linkage,
    };
    let globals = program.globals.values().map(|global| ir::Global {
        linkage: linkage(global.linkage, global.variable.location),
        ..lower_global(global, &mut describer)
    });
    let globals = globals.collect();

    let mut numbering = Numbering::default();
    for (id, _) in program.functions.iter().filter(|(_, function)| function.body.is_some()) {
        numbering.id(id);
    }
    let mut functions = PrimaryMap::new();
    while let Some(&id) = numbering.sources.get(functions.next_key()) {
        let function = &program.functions[id];
        let mut lowered = declare_function(function, &program.types, &mut describer);
        if let Some(body) = &function.body {
            lowered.linkage = linkage(function.linkage, function.location);
            lowered.kernel = (function.kernel.as_ref())
                .map(|kernel| kernel_info(kernel, function, body, &program.types, &mut describer));
            let lowering = Lowering {
                builder: Builder::new(lowered),
                types: &program.types,
                describer: &mut describer,
                numbering: &mut numbering,
                locals: PrimaryMap::new(),
                labels: SecondaryMap::new(),
                updates: Vec::new(),
                result: function.signature.result,
                marks: target.marks,
            };
            lowered = target.marks.finish(lowering.function(function, body));
        }
        functions.push(lowered);
    }
    ir::Module { functions, globals, source: describer.finish(), float_mode: target.float_mode }
}

/// The functions of the module: those that are defined, then each prototype when it is first
/// called, so that an unused one asks nothing of the linker.
#[derive(Default)]
struct Numbering {
    ids: SecondaryMap<FunctionId, Option<FuncId>>,
    sources: PrimaryMap<FuncId, FunctionId>,
}

impl Numbering {
    fn id(&mut self, function: FunctionId) -> FuncId {
        *self.ids[function].get_or_insert_with(|| self.sources.push(function))
    }
}

fn lower_global(global: &Global, describer: &mut Describer) -> ir::Global {
    let ty = global.variable.ty;
    let data = global.data.clone().unwrap_or_default();
    ir::Global {
        variable: describer.variable(&global.variable),
        linkage: global.linkage,
        space: ty.space(),
        size: describer.types.size(ty).unwrap_or(0),
        align: describer.types.align(ty),
        contents: data.bytes,
        relocations: data.relocations,
        is_filled_alike: false,
        host_name: None,
    }
}

/// A record result is written through a first parameter that the source does not show.
fn declare_function(function: &Function, types: &Types, describer: &mut Describer) -> ir::Function {
    let signature = &function.signature;
    let mut parameters = Vec::new();
    let mut results = Vec::new();
    let returned = if signature.result.is_record() { &mut parameters } else { &mut results };
    returned.extend(value_types(signature.result));
    parameters.extend(signature.parameters.iter().flat_map(|&ty| value_types(ty)));
    let declared = describer.site(function.location).span;
    let mut lowered = ir::Function::new(function.name.to_string(), declared, parameters, results);
    if function.is_overloadable {
        let parameters = signature.parameters.iter();
        lowered.symbol = format!("{}({})", function.name, types.spell_list(parameters.copied()));
    }
    lowered
}

fn kernel_info(
    kernel: &Kernel,
    function: &Function,
    body: &Body,
    types: &Types,
    describer: &mut Describer,
) -> ir::KernelInfo {
    let parameters = kernel.parameters.iter().zip(function.parameter_locals(body));
    let parameters = parameters.map(|(parameter, local)| {
        let variable = &body.locals[local];
        let pointee = types.pointee(variable.ty);
        ir::KernelParameter {
            name: variable.name.to_string(),
            type_name: parameter.type_name.clone(),
            ty: describer.source_type(variable.ty),
            kind: parameter.kind,
            is_const: pointee.is_some_and(Type::is_read_only),
            is_restrict: variable.ty.qualifiers.is_restrict,
            is_volatile: pointee.is_some_and(|pointee| pointee.qualifiers.is_volatile),
            is_queue: variable.ty.kind == Kind::Enqueue(EnqueueType::Queue),
            pipe: match variable.ty.kind {
                Kind::Pipe(_, permission) => Some(permission),
                _ => None,
            },
        }
    });
    ir::KernelInfo {
        parameters: parameters.collect(),
        required_group_size: kernel.required_group_size,
        required_sub_group_size: kernel.required_sub_group_size,
        attributes: kernel.attributes.join(" "),
        uniform_groups: kernel.uniform_groups,
        entry_name: None,
        is_constructor: false,
        is_block: kernel.is_block,
    }
}

/// The type of each value that an expression of this type lowers to, and how many there are.
fn representation(ty: Type) -> (ir::Type, u8) {
    match ty.kind {
        Kind::Numbers(element, count) => (element.scalar_type().into(), count),
        Kind::Atomic(element) => (element.scalar_type().into(), 1),
        Kind::Pointer(_) | Kind::Array(..) | Kind::Record(_) | Kind::Pipe(..) => {
            (ir::Type::Pointer, 1)
        }
        Kind::Image(_) | Kind::Sampler | Kind::AtomicFlag => (ir::Type::I32, 1),
        Kind::Event | Kind::ReserveId => (ir::Type::I64, 1),
        Kind::Enqueue(ty) => (ir::Type::I64, ty.words()),
        Kind::Void | Kind::Function(_) | Kind::Block(_) | Kind::Error => (ir::Type::I32, 0),
    }
}

fn value_types(ty: Type) -> impl ExactSizeIterator<Item = ir::Type> {
    let (element, count) = representation(ty);
    std::iter::repeat_n(element, count.into())
}

/// The state of lowering one function.
struct Lowering<'a, 'program> {
    builder: Builder,
    types: &'program Types,
    describer: &'a mut Describer<'program>,
    numbering: &'a mut Numbering,
    locals: PrimaryMap<LocalId, (ir::Slot, Memory)>,
    labels: SecondaryMap<LabelId, Option<ir::Block>>,
    /// The places that are being updated, the innermost last, with what was read from each.
    updates: Vec<(Memory, Values)>,
    result: Type,
    marks: Marks,
}

impl Lowering<'_, '_> {
    fn function(mut self, function: &Function, body: &Body) -> ir::Function {
        for variable in body.locals.values() {
            let described = (!variable.name.is_empty()).then(|| self.describer.variable(variable));
            let local = self.new_slot(variable.ty, described, variable.location);
            self.locals.push(local);
        }
        let received = self.builder.function.blocks[ir::Function::ENTRY].params.clone();
        let mut received = &received[usize::from(self.result.is_record())..];
        let types = &function.signature.parameters;
        for (local, passed) in function.parameter_locals(body).into_iter().zip(types) {
            let mut memory = self.locals[local].1.clone();
            // They differ for a captured `bool`.
            memory.ty.kind = passed.kind;
            let (values, rest) = received.split_at(value_types(memory.ty).len());
            if memory.ty.is_record() {
                // The caller's record may be a member of a packed one.
                memory.align = 1;
            }
            self.store(&memory, values);
            received = rest;
        }
        self.statements(&body.statements);
        self.at(body.end);
        self.return_nothing();
        self.builder.function
    }

    fn return_nothing(&mut self) {
        let results = self.builder.function.results.clone();
        let values = results.into_iter().map(|ty| self.undefined(ty)).collect();
        self.builder.terminate(Terminator::Return(values));
    }

    fn new_slot(
        &mut self,
        ty: Type,
        variable: Option<ir::Variable>,
        location: Location,
    ) -> (ir::Slot, Memory) {
        let (size, align) = (self.size(ty), self.types.align(ty));
        let slot = self.builder.function.slots.push(ir::SlotData {
            size,
            align,
            variable,
            inlined_at: None,
        });
        let pointer = self.address(ValueDef::SlotAddress(slot));
        (slot, Memory::new(pointer, ty, align, location))
    }

    fn size(&self, ty: Type) -> u64 {
        self.types.size(ty).unwrap_or(0)
    }

    /// Places the instructions that follow.
    fn at(&mut self, location: Location) {
        self.builder.site = self.describer.site(location);
    }

    fn address(&mut self, def: ValueDef) -> Value {
        self.builder.function.add_value(ir::Type::Pointer, def)
    }

    fn undefined(&mut self, ty: ir::Type) -> Value {
        self.builder.function.add_value(ty, ValueDef::Undefined(None))
    }

    fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.builder.constant(ScalarType::I64, bytes);
        self.builder.pointer_add(pointer, bytes, 1)
    }

    /// Goes on in a block that nothing reaches, after a jump. The jumps that join the
    /// enclosing statements must not seem to be that one again, so they get the function's place.
    fn start_dead_block(&mut self) {
        self.builder.site.span = self.builder.function.declared;
        self.builder.block = self.builder.new_block();
    }
}
