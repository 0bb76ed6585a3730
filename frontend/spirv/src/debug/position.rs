//! Follows the lines and scopes through a function, to give each instruction its place.
//!
//! An instruction with no line keeps that of the one before it. The calls that the compiler inlined
//! become call sites, just as those that refcl inlines do. Each needs a callee for its name, and gets
//! an import that nothing calls.

use refcl_ir::{self as ir, CallSite, CallSiteId, FuncId, Function, Site, Slot, SpanId, Variable};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::{Code, MAX_CHAIN};
use crate::index::Record;
use crate::lower::Body;
use crate::reader::{Declared, Reader};
use crate::types::Type;
use crate::words::{Id, Instruction};

#[derive(Default)]
pub struct Position {
    /// The slot of each variable, and of each parameter that is passed by value.
    pub slots: FxHashMap<Id, Slot>,
    /// If not, its instructions are listed.
    has_lines: bool,
    scope: Option<Id>,
    /// By the id of a `DebugInlinedAt`.
    calls: FxHashMap<Id, CallSiteId>,
    /// The last line that was seen in each scope, or in one inside it.
    last_lines: FxHashMap<Id, u32>,
    scopes_of_slots: Vec<(Slot, Id)>,
}

impl<'a> Reader<'a> {
    /// The place that three operands give, as a `DebugSource`, a line and a column.
    pub(super) fn span_in(
        &mut self,
        record: Record,
        [source, line, column]: [usize; 3],
    ) -> Option<SpanId> {
        let (line, column) = (self.literal_in(record, line)?, self.literal_in(record, column));
        // LLVM's translator gives a `DebugLine` the path itself.
        let path = self.record(record.id(source)).map_or(record.id(source), |it| it.id(0))?;
        self.span_at(path, line, column.unwrap_or(0))
    }

    fn span_at(&mut self, path: Id, line: u32, column: u32) -> Option<SpanId> {
        let source = &mut self.module.source;
        let file = (line > 0).then(|| self.places.file(path, self.index, source))??;
        Some(self.places.span(file, line, column, source))
    }

    /// The place that an instruction moves on to.
    fn line_of(&mut self, inst: Instruction<'a>) -> Option<SpanId> {
        match (inst.op, inst.operands) {
            (Op::Line, &[path, line, column]) => self.span_at(path, line, column),
            _ => {
                let record =
                    self.index.record(inst).filter(|it| it.kind() == Some(Code::DebugLine))?;
                self.span_in(record, [0, 1, 3])
            }
        }
    }

    fn scope_of(&self, inst: Instruction<'a>) -> Option<Record<'a>> {
        self.index.record(inst).filter(|it| it.kind() == Some(Code::DebugScope))
    }

    /// A scope and those around it, up to its function.
    fn scopes_from(&self, scope: Id) -> impl Iterator<Item = Id> + use<'_, 'a> {
        let parent = |&scope: &Id| {
            let record = self.record(Some(scope))?;
            match record.kind()? {
                Code::DebugLexicalBlock => record.id(3),
                Code::DebugLexicalBlockDiscriminator => record.id(2),
                Code::DebugTypeTemplate => record.id(0),
                _ => None,
            }
        };
        std::iter::successors(Some(scope), parent).take(MAX_CHAIN)
    }

    /// The `DebugFunction` that a scope is in.
    fn function_around(&self, scope: Id) -> Option<(Id, Record<'a>)> {
        let id = self.scopes_from(scope).last()?;
        Some((id, self.record(Some(id)).filter(|it| it.kind() == Some(Code::DebugFunction))?))
    }

    fn inlined_function(&mut self, scope: Id) -> Option<FuncId> {
        let (id, record) = self.function_around(scope)?;
        if let Some(&function) = self.source_types.inlined_functions.get(&id) {
            return Some(function);
        }
        let (name, declared) = (self.text_in(record, 0)?, self.span_in(record, [2, 3, 4])?);
        let symbol = format!("{name} at {}", self.module.source.location(declared));
        let heading = Function::new(name.into(), declared, Vec::new(), Vec::new());
        let function = self.module.functions.push(Function { symbol, ..heading });
        self.source_types.inlined_functions.insert(id, function);
        Some(function)
    }

    /// The place of a `DebugInlinedAt`, the scope that it is in, and the call that that is in.
    fn inlined_call(&mut self, id: Id) -> Option<(SpanId, Id, Option<Id>)> {
        let record = self.record(Some(id))?;
        // Only the latest set has a column.
        let has_column = !record.has_literals && self.record(record.id(1)).is_none();
        let column = if has_column { self.literal_in(record, 1)? } else { 0 };
        let scope = record.id(1 + usize::from(has_column))?;
        let source = self.scopes_from(scope).find_map(|scope| {
            let around = self.record(Some(scope))?;
            match around.kind()? {
                Code::DebugFunction => around.id(2),
                Code::DebugTypeTemplate => None,
                _ => around.id(0),
            }
        });
        let line = self.literal_in(record, 0)?.max(1);
        let span = self.span_at(self.record(source)?.id(0)?, line, column)?;
        Some((span, scope, record.id(2 + usize::from(has_column))))
    }
}

impl<'a> Body<'_, 'a> {
    pub fn enter_function(&mut self, declared: &Declared<'a>) {
        let reader = &mut *self.reader;
        let first_line = declared.body.iter().find_map(|&inst| reader.line_of(inst));
        let first_scope = declared.body.iter().find_map(|&inst| reader.scope_of(inst));
        let own = first_scope.and_then(|record| {
            // If the code was inlined, the outermost call is in this function.
            let (mut scope, mut call) = (record.id(0)?, record.id(1));
            for _ in 0..MAX_CHAIN {
                let Some(id) = call else { break };
                (_, scope, call) = reader.inlined_call(id)?;
            }
            reader.function_around(scope)
        });
        let function = &mut self.builder.function;
        self.position.has_lines = first_line.is_some();
        let mut heading = first_line;
        if let Some((id, record)) = own {
            reader.source_types.described_functions.insert(declared.id, id);
            heading = heading.and(reader.span_in(record, [2, 3, 4])).or(heading);
            if let Some(name) = reader.text_in(record, 0).filter(|it| !it.is_empty()) {
                function.name = name.into();
            }
        }
        function.declared = heading.unwrap_or_else(|| {
            let line = format!("OpFunction {}", ir::printable(&function.name));
            reader.places.list(&line, &mut reader.module.source)
        });
        self.builder.site.span = function.declared;
        function.blocks[Function::ENTRY].site = self.builder.site;
    }

    /// The block before it in the order of lowering may be anywhere, so what comes before a block's
    /// first line gets that line. In the function's first block it gets the heading.
    pub fn enter_block(&mut self, code: &[Instruction<'a>], is_first: bool) {
        if !self.position.has_lines {
            self.follow(code[0]);
        } else if !is_first {
            let first_line = code.iter().position(|&inst| self.reader.line_of(inst).is_some());
            for &inst in &code[..first_line.map_or(0, |at| at + 1)] {
                self.follow_place(inst);
            }
        }
    }

    /// Comes before an instruction is lowered.
    pub fn follow(&mut self, inst: Instruction<'a>) {
        let record = self.reader.index.record(inst);
        if self.position.has_lines {
            self.follow_place(inst);
        } else if record.is_none() && !matches!(inst.op, Op::Line | Op::NoLine) {
            let line = self.reader.listed(inst);
            self.builder.site.span = self.reader.places.list(&line, &mut self.reader.module.source);
        }
        if let Some(record) = record.filter(|it| it.kind() == Some(Code::DebugDeclare)) {
            self.name_variable(record);
        }
    }

    fn follow_place(&mut self, inst: Instruction<'a>) {
        if let Some(span) = self.reader.line_of(inst) {
            self.builder.site.span = span;
        } else if let Some(record) = self.reader.scope_of(inst) {
            self.position.scope = record.id(0);
            self.builder.site.inlined_at = self.call_site(record);
        } else if !matches!(inst.op, Op::ExtInst | Op::NoLine | Op::Line) {
            let line = self.reader.module.source.spans[self.builder.site.span].line;
            for scope in self.position.scope.iter().flat_map(|&it| self.reader.scopes_from(it)) {
                let last = self.position.last_lines.entry(scope).or_default();
                if line <= std::mem::replace(last, line.max(*last)) {
                    break;
                }
            }
        }
    }

    /// The call that a `DebugScope` was inlined by.
    fn call_site(&mut self, record: Record) -> Option<CallSiteId> {
        let (mut scope, mut call, mut unknown) = (record.id(0)?, record.id(1), Vec::new());
        while let Some(id) = call.filter(|id| !self.position.calls.contains_key(id)) {
            let callee =
                self.reader.inlined_function(scope).filter(|_| unknown.len() < MAX_CHAIN)?;
            let span;
            (span, scope, call) = self.reader.inlined_call(id)?;
            unknown.push((id, callee, span));
        }
        let mut inlined_at = call.map(|id| self.position.calls[&id]);
        for (id, callee, span) in unknown.into_iter().rev() {
            let site = Site { span, inlined_at };
            let call = self.builder.function.call_sites.push(CallSite { callee, site });
            self.position.calls.insert(id, call);
            inlined_at = Some(call);
        }
        inlined_at
    }

    /// What a variable is called in a module that does not describe its variables.
    pub fn describe_local(&mut self, id: Id, ty: &Type) -> Option<Variable> {
        let index = self.reader.index;
        let name = index.names.get(&id).filter(|_| !self.reader.source_types.has_locals)?;
        // clang keeps a parameter `x` in a variable `x.addr`.
        let name = name.trim_end_matches(".addr").into();
        let (ty, declared) = (self.reader.source_type(ty), self.builder.site);
        Some(Variable { name, ty, declared, scope_end_line: u32::MAX })
    }

    fn name_variable(&mut self, declaration: Record) -> Option<()> {
        let (record, &slot) =
            (self.reader.record(declaration.id(0))?, self.position.slots.get(&declaration.id(1)?)?);
        let size = self.builder.function.slots[slot].size;
        let ty = self.reader.described_type(record.id(1)?, size)?;
        let span = self.reader.span_in(record, [2, 3, 4]).unwrap_or(self.builder.site.span);
        let (name, declared) =
            (self.reader.text_in(record, 0)?.into(), Site { span, ..self.builder.site });
        let variable = Variable { name, ty, declared, scope_end_line: u32::MAX };
        let is_first = self.builder.function.slots[slot].variable.replace(variable).is_none();
        // A parameter has its number as one more operand, and its value already.
        if self.follows_source && is_first && record.id(7).is_none() {
            self.builder.emit(ir::Op::Declare(slot), &[], &[]);
        }
        self.position.scopes_of_slots.push((slot, record.id(5)?));
        Some(())
    }

    pub fn leave_function(&mut self) {
        for &(slot, scope) in &self.position.scopes_of_slots {
            let variable = self.builder.function.slots[slot].variable.as_mut();
            if let Some((variable, &line)) = variable.zip(self.position.last_lines.get(&scope)) {
                variable.scope_end_line = line;
            }
        }
    }
}
