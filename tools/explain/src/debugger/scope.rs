//! What a place in the kernel is called, and which variables can be seen from it.

use refcl_builtins::types::AddressSpace;
use refcl_interp::{Launch, Origin};
use refcl_ir::{Function, Site, SourceFile, Variable};

use crate::outline::Frame;
use crate::value::Object;

/// The function of the source that a frame is a copy of.
pub fn function_of<'a>(launch: &Launch<'a>, frame: Frame) -> &'a Function {
    let kernel = launch.kernel.function();
    let functions = &launch.kernel.program().module().functions;
    frame.map_or(kernel, |call| &functions[kernel.call_sites[call].callee])
}

/// A line of a function.
#[derive(Clone, Copy, Debug)]
pub struct Position<'a> {
    pub function: &'a str,
    pub file: &'a SourceFile,
    /// As users see it, after any `#line`.
    pub line: u32,
    pub text: &'a str,
}

impl<'a> Position<'a> {
    pub(super) fn of(launch: &Launch<'a>, Site { span, inlined_at }: Site) -> Self {
        let source = &launch.kernel.program().module().source;
        let (function, file) =
            (&function_of(launch, inlined_at).name, &source.files[source.spans[span].file]);
        Self { function, file, line: source.line(span), text: source.line_text(span) }
    }
}

#[derive(Clone, Copy)]
pub struct Visible<'a> {
    pub variable: &'a Variable,
    pub object: Object,
    /// Whether it is declared in a function.
    pub is_local: bool,
}

/// In the order of their declarations, so that a later one hides an earlier one of its name.
pub fn visible_from<'a>(launch: &Launch<'a>, site: Site) -> Vec<Visible<'a>> {
    let module = launch.kernel.program().module();
    let spans = &module.source.spans;
    let (here, heading) =
        (&spans[site.span], &spans[function_of(launch, site.inlined_at).declared]);
    let is_open = |variable: &Variable| {
        let declared = &spans[variable.declared.span];
        (declared.line..=variable.scope_end_line).contains(&here.line)
            && module.source.files[declared.file].text == module.source.files[here.file].text
    };
    let mut visible = Vec::new();
    for (allocation, data) in launch.allocations.iter() {
        let (variable, is_local) = match data.origin {
            Origin::Slot(slot) => match &launch.kernel.function().slots[slot].variable {
                Some(variable) if variable.declared.inlined_at == site.inlined_at => {
                    (variable, true)
                }
                _ => continue,
            },
            Origin::Global(global) => {
                let variable = &module.globals[global].variable;
                let is_inside =
                    is_open(variable) && spans[variable.declared.span].line >= heading.line;
                (variable, data.space == AddressSpace::Local || is_inside)
            }
            _ => continue,
        };
        if !variable.name.is_empty() && (!is_local || is_open(variable)) {
            let object = Object { allocation, offset: 0, ty: variable.ty };
            visible.push(Visible { variable, object, is_local });
        }
    }
    visible.sort_by_key(|it| {
        let declared = &spans[it.variable.declared.span];
        (it.is_local, declared.line, declared.column)
    });
    visible
}
