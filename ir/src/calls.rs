//! Finds what kernels reach, and whether all of it is defined and can be inlined.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Cfg;
use crate::graph::{Cycle, postorder};
use crate::{FuncId, Function, GlobalId, LinkError, Linkage, Module, Op, SpanId, ValueDef};

/// The most instructions, values, blocks and slots that a kernel may have with every call inlined.
const MAX_INLINED_SIZE: usize = 1 << 24;

impl Module {
    /// Checks that every kernel can run: nothing that it or a variable reaches is imported, no
    /// function reaches itself, and inlining stays within its limit.
    pub fn check_complete(&self) -> Result<(), LinkError> {
        let is_kernel = |function: &Function| function.kernel.is_some() && has_body(function);
        let kernels: Vec<_> =
            self.functions.keys().filter(|&id| is_kernel(&self.functions[id])).collect();
        let mut search = Search::new(self);
        for global in self.globals.values() {
            for relocation in &global.relocations {
                search.require_global(relocation.target, global.variable.declared.span);
            }
        }
        search.run(&kernels).map(drop)
    }
}

pub struct CallGraph {
    /// Each function comes after its callees.
    pub bottom_up: Vec<FuncId>,
    /// How many call instructions name each function.
    pub call_counts: SecondaryMap<FuncId, usize>,
}

impl CallGraph {
    pub fn new(module: &Module, kernel: FuncId) -> Result<Self, LinkError> {
        let mut search = Search::new(module);
        search.require_function(kernel, module.functions[kernel].declared);
        search.run(&[kernel])
    }
}

fn has_body(function: &Function) -> bool {
    function.linkage != Linkage::Imported
}

struct Search<'a> {
    module: &'a Module,
    calls: SecondaryMap<FuncId, Vec<(FuncId, SpanId)>>,
    missing_functions: EntitySet<FuncId>,
    missing_globals: EntitySet<GlobalId>,
    errors: LinkError,
}

impl<'a> Search<'a> {
    fn new(module: &'a Module) -> Self {
        Self {
            module,
            calls: SecondaryMap::new(),
            missing_functions: EntitySet::new(),
            missing_globals: EntitySet::new(),
            errors: LinkError::new(),
        }
    }

    fn run(mut self, kernels: &[FuncId]) -> Result<CallGraph, LinkError> {
        let bottom_up = postorder(kernels.iter().copied(), |id| self.scan(id));
        let bottom_up = bottom_up.unwrap_or_else(|cycle| {
            self.report_recursion(cycle);
            Vec::new()
        });

        let mut call_counts = SecondaryMap::new();
        let mut sizes = SecondaryMap::<FuncId, usize>::new();
        for &id in &bottom_up {
            let Function { insts, values, blocks, slots, call_sites, .. } =
                &self.module.functions[id];
            sizes[id] = insts.len() + values.len() + blocks.len() + slots.len() + call_sites.len();
            for &(callee, _) in &self.calls[id] {
                call_counts[callee] += 1;
                sizes[id] = sizes[id].saturating_add(sizes[callee]);
            }
        }
        for &kernel in kernels.iter().filter(|&&kernel| sizes[kernel] > MAX_INLINED_SIZE) {
            let Function { name, declared, .. } = &self.module.functions[kernel];
            let message = format!(
                "kernel '{name}' is too large: with its calls inlined it passes the limit of \
                 {MAX_INLINED_SIZE} instructions and values"
            );
            self.errors.add(&self.module.source, *declared, &message);
        }
        self.errors.or(CallGraph { bottom_up, call_counts })
    }

    /// Checks what a function names, and gives its callees.
    fn scan(&mut self, id: FuncId) -> Vec<FuncId> {
        let function = &self.module.functions[id];
        if !has_body(function) {
            return Vec::new();
        }
        for &block in Cfg::new(function).reverse_postorder() {
            for inst in function.insts_of(block) {
                if let Op::Call(callee) = inst.op {
                    self.require_function(callee, inst.site.span);
                    self.calls[id].push((callee, inst.site.span));
                }
            }
            let data = &function.blocks[block];
            let uses = function
                .insts_of(block)
                .flat_map(|inst| inst.args.iter().map(|arg| (arg, inst.site)))
                .chain(data.terminator.operands().map(|operand| (operand, data.site)));
            for (&value, site) in uses {
                if let ValueDef::GlobalAddress(global) = function.values[value].def {
                    self.require_global(global, site.span);
                }
            }
        }
        self.calls[id].iter().map(|&(callee, _)| callee).collect()
    }

    fn require_function(&mut self, id: FuncId, used_at: SpanId) {
        let function = &self.module.functions[id];
        if !has_body(function) && self.missing_functions.insert(id) {
            let message = format!("function '{}' is called but never defined", function.name);
            self.errors.add(&self.module.source, used_at, &message);
        }
    }

    fn require_global(&mut self, id: GlobalId, used_at: SpanId) {
        let global = &self.module.globals[id];
        if global.linkage == Linkage::Imported && self.missing_globals.insert(id) {
            let message = format!("variable '{}' is used but never defined", global.variable.name);
            self.errors.add(&self.module.source, used_at, &message);
        }
    }

    fn report_recursion(&mut self, Cycle { from, to }: Cycle<FuncId>) {
        let (caller, callee) = (&self.module.functions[from], &self.module.functions[to]);
        let call = self.calls[from].iter().find(|&&(callee, _)| callee == to);
        let message = format!(
            "this call in '{}' makes '{}' recursive, which OpenCL does not allow",
            caller.name, callee.name
        );
        self.errors.add(&self.module.source, call.map_or(caller.declared, |call| call.1), &message);
    }
}
