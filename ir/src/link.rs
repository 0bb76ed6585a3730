//! Joins modules. Functions and variables that share a symbol become one, and every id moves to
//! its place in the joined tables.

use std::collections::hash_map::Entry;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::queue::QueueCall;
use crate::{
    FileId, FuncId, Function, Global, GlobalId, Linkage, Module, Op, SourceInfo, SourceTypeId,
    SpanId, TypeShape, ValueDef, Variable,
};

/// One `FILE:LINE:COLUMN: error: message` line for each fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct LinkError(Vec<String>);

impl LinkError {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn add(&mut self, source: &SourceInfo, span: SpanId, message: &str) {
        self.0.push(format!("{}: error: {message}", source.location(span)));
    }

    /// Gives `value` if no fault was added.
    pub(crate) fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

/// Imports that no module defines remain, as in a library: see [`Module::check_complete`].
pub fn link(modules: &[&Module]) -> Result<Module, LinkError> {
    let mut errors = LinkError::new();
    let functions = Resolution::new(modules, |module| &module.functions, &mut errors);
    let globals = Resolution::new(modules, |module| &module.globals, &mut errors);

    let mut linked = Module::default();
    if let Some(first) = modules.first() {
        linked.float_mode = first.float_mode;
        let roundings = |module: &Module| module.float_mode.values().map(|it| it.rounding);
        if modules.iter().any(|it| roundings(it) != roundings(first)) {
            errors.0.push("error: the inputs were built for devices that round differently".into());
        }
        // Flushing is only ever permitted, so one module that needs subnormals keeps them for all.
        for Module { float_mode: modes, .. } in modules {
            linked.float_mode.half.flush_subnormals &= modes.half.flush_subnormals;
            linked.float_mode.float.flush_subnormals &= modes.float.flush_subnormals;
            linked.float_mode.double.flush_subnormals &= modes.double.flush_subnormals;
        }
    }
    let mut moves = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        let ids = Ids {
            first_file: linked.source.files.len(),
            first_span: linked.source.spans.len(),
            first_type: linked.source.types.len(),
            functions: &functions.ids[index],
            globals: &globals.ids[index],
        };
        ids.append_source(&module.source, &mut linked.source);
        moves.push(ids);
    }
    linked.functions =
        functions.chosen.values().map(|&(m, item)| moves[m].function(item)).collect();
    linked.globals = globals.chosen.values().map(|&(m, item)| moves[m].global(item)).collect();
    errors.or(linked)
}

/// A function or a variable.
trait Symbol {
    fn symbol(&self) -> &str;
    fn name(&self) -> &str;
    fn linkage(&self) -> Linkage;
    fn declared(&self) -> SpanId;
    fn agrees_with(&self, other: &Self) -> bool;
}

impl Symbol for Function {
    fn symbol(&self) -> &str {
        &self.symbol
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn declared(&self) -> SpanId {
        self.declared
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.parameters == other.parameters && self.results == other.results
    }
}

impl Symbol for Global {
    fn symbol(&self) -> &str {
        &self.variable.name
    }

    fn name(&self) -> &str {
        &self.variable.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn declared(&self) -> SpanId {
        self.variable.declared.span
    }

    fn agrees_with(&self, other: &Self) -> bool {
        // An `extern` array may leave its length out.
        self.space == other.space && (self.size == other.size || self.size.min(other.size) == 0)
    }
}

struct Resolution<'a, Id: EntityRef, Item> {
    /// The items of the linked module, each with the index of the module that it comes from.
    chosen: PrimaryMap<Id, (usize, &'a Item)>,
    /// For each module, what its ids become.
    ids: Vec<PrimaryMap<Id, Id>>,
}

impl<'a, Id: EntityRef + 'a, Item: Symbol> Resolution<'a, Id, Item> {
    fn new(
        modules: &[&'a Module],
        items: impl Fn(&'a Module) -> &'a PrimaryMap<Id, Item>,
        errors: &mut LinkError,
    ) -> Self {
        let mut chosen = PrimaryMap::<Id, (usize, &Item)>::new();
        let mut by_symbol = FxHashMap::default();
        let exported: FxHashSet<_> = (modules.iter().flat_map(|module| items(module).values()))
            .filter(|item| item.linkage() == Linkage::Exported)
            .map(Symbol::symbol)
            .collect();
        let mut resolve = |index: usize, item: &'a Item| {
            if item.linkage() == Linkage::Internal {
                return chosen.push((index, item));
            }
            let id = match by_symbol.entry(item.symbol()) {
                Entry::Vacant(entry) => return *entry.insert(chosen.push((index, item))),
                Entry::Occupied(entry) => *entry.get(),
            };
            let (rival_index, rival) = chosen[id];
            let fault = match (rival.linkage(), item.linkage()) {
                (Linkage::Exported, Linkage::Exported) => "is already defined",
                // Each file's `inline` function is its own, and they need not be alike.
                (Linkage::Weak, Linkage::Weak) if !exported.contains(item.symbol()) => {
                    return chosen.push((index, item));
                }
                _ if !item.agrees_with(rival) => "is declared with another type",
                (Linkage::Imported, Linkage::Weak | Linkage::Shared) | (_, Linkage::Exported) => {
                    chosen[id] = (index, item);
                    return id;
                }
                _ => return id,
            };
            let place = modules[rival_index].source.location(rival.declared());
            let message = format!("'{}' {fault} at {place}", item.name());
            errors.add(&modules[index].source, item.declared(), &message);
            id
        };
        let ids = (modules.iter().enumerate())
            .map(|(index, module)| items(module).values().map(|i| resolve(index, i)).collect())
            .collect();
        Self { chosen, ids }
    }
}

/// Where the ids of one module go.
struct Ids<'a> {
    first_file: usize,
    first_span: usize,
    first_type: usize,
    functions: &'a PrimaryMap<FuncId, FuncId>,
    globals: &'a PrimaryMap<GlobalId, GlobalId>,
}

impl Ids<'_> {
    fn move_span(&self, span: &mut SpanId) {
        *span = SpanId::new(self.first_span + span.index());
    }

    fn move_type(&self, ty: &mut SourceTypeId) {
        *ty = SourceTypeId::new(self.first_type + ty.index());
    }

    fn move_variable(&self, variable: &mut Variable) {
        self.move_type(&mut variable.ty);
        self.move_span(&mut variable.declared.span);
    }

    fn append_source(&self, source: &SourceInfo, linked: &mut SourceInfo) {
        linked.files.extend(source.files.values().cloned());
        linked.units.extend_from_slice(&source.units);
        for mut span in source.spans.values().cloned() {
            span.file = FileId::new(self.first_file + span.file.index());
            span.origin.iter_mut().for_each(|origin| self.move_span(&mut origin.definition));
            linked.spans.push(span);
        }
        for mut ty in source.types.values().cloned() {
            match &mut ty.shape {
                TypeShape::Pointer { pointee: inner, .. }
                | TypeShape::Array { element: inner, .. } => self.move_type(inner),
                TypeShape::Record(members) => {
                    members.iter_mut().for_each(|member| self.move_type(&mut member.ty));
                }
                TypeShape::Numbers { .. } | TypeShape::Opaque => {}
            }
            linked.types.push(ty);
        }
    }

    fn global(&self, original: &Global) -> Global {
        let mut global = original.clone();
        self.move_variable(&mut global.variable);
        for relocation in &mut global.relocations {
            relocation.target = self.globals[relocation.target];
        }
        global
    }

    fn function(&self, original: &Function) -> Function {
        let mut function = original.clone();
        self.move_span(&mut function.declared);
        for parameter in function.kernel.iter_mut().flat_map(|kernel| &mut kernel.parameters) {
            self.move_type(&mut parameter.ty);
        }
        function.blocks.values_mut().for_each(|block| self.move_span(&mut block.site.span));
        for inst in function.insts.values_mut() {
            self.move_span(&mut inst.site.span);
            if let Op::Call(callee) | Op::Queue(QueueCall::Launch(callee)) = &mut inst.op {
                *callee = self.functions[*callee];
            }
        }
        for value in function.values.values_mut() {
            if let ValueDef::GlobalAddress(global) = &mut value.def {
                *global = self.globals[*global];
            }
        }
        for variable in function.slots.values_mut().flat_map(|slot| &mut slot.variable) {
            self.move_variable(variable);
        }
        for call in function.call_sites.values_mut() {
            call.callee = self.functions[call.callee];
            self.move_span(&mut call.site.span);
        }
        function
    }
}
