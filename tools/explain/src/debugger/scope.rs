//! Which variables can be seen from a place in the kernel.

use refcl_builtins::types::AddressSpace;
use refcl_interp::{Launch, Origin};
use refcl_ir::{Function, Site, Variable};

use crate::outline::Frame;
use crate::value::Address;

/// The function of the source that a frame is a copy of.
pub fn function_of<'a>(launch: &Launch<'a>, frame: Frame) -> &'a Function {
    let kernel = launch.kernel.function();
    let functions = &launch.kernel.program().module().functions;
    frame.map_or(kernel, |call| &functions[kernel.call_sites[call].callee])
}

#[derive(Clone, Copy)]
pub struct Visible<'a> {
    pub variable: &'a Variable,
    pub address: Address,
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
            visible.push(Visible {
                variable,
                address: Address { allocation, offset: 0 },
                is_local,
            });
        }
    }
    visible.sort_by_key(|it| {
        let declared = &spans[it.variable.declared.span];
        (it.is_local, declared.line, declared.column)
    });
    visible
}
