//! Places the code of a toolchain's headers at the user's line that called it.
//!
//! In SYCL or HIP nearly every instruction is inlined from a header, where the user has nothing to
//! mend. After this pass such a function looks as a builtin does, to reports, to the page and to the
//! debugger alike. The library also wraps the kernel: there, the user's outermost function takes the
//! kernel's place, and the wrapper's code goes to that function's heading.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Cfg;
use crate::{CallSiteId, Function, Module, Site};

/// Each call must come after the one that it is inlined into, as inlining leaves them.
pub fn place_at_callers(function: &mut Function, module: &Module) {
    let source = &module.source;
    if !source.files.values().any(|file| file.is_library) {
        return;
    }
    let cfg = Cfg::new(function);
    let mut sites = cfg.reverse_postorder().iter().flat_map(|&block| {
        function.insts_of(block).map(|inst| inst.site).chain([function.blocks[block].site])
    });
    let Some(first) = sites.find(|site| !source.is_in_library(site.span)) else { return };
    drop(sites);
    if source.is_in_library(function.declared) {
        let callees = function.calls_to(first).map(|call| module.functions[call.callee].declared);
        function.declared =
            callees.filter(|&it| !source.is_in_library(it)).last().unwrap_or(first.span);
    }
    let heading = Site { span: function.declared, inlined_at: None };

    let mut frames = Frames::default();
    let place = |site: Site, frames: &mut Frames| {
        let caller = site.inlined_at.and_then(|call| frames.callers[call]);
        if source.is_in_library(site.span) {
            frames.emptied.extend(site.inlined_at);
            return caller;
        }
        Some(Site { inlined_at: caller.and(site.inlined_at), ..site })
    };
    for (id, call) in &mut function.call_sites {
        frames.callers[id] = place(call.site, &mut frames);
        call.site = frames.callers[id].unwrap_or(heading);
    }
    let insts = function.insts.values_mut().map(|inst| &mut inst.site);
    for site in insts.chain(function.blocks.values_mut().map(|block| &mut block.site)) {
        *site = place(*site, &mut frames).unwrap_or(heading);
    }
    for slot in function.slots.values_mut() {
        // Code that has left a call still uses its variables, which must so outlive it.
        slot.inlined_at
            .take_if(|&mut call| frames.emptied.contains(call) || frames.callers[call].is_none());
        if let Some(variable) = &mut slot.variable {
            match source.is_in_library(variable.declared.span) {
                true => slot.variable = None,
                false => {
                    variable.declared = place(variable.declared, &mut frames).unwrap_or(heading)
                }
            }
        }
    }
}

#[derive(Default)]
struct Frames {
    /// The user's line that led to each call. None in the wrapper around the user's code.
    callers: SecondaryMap<CallSiteId, Option<Site>>,
    /// The calls from which some code has moved outward.
    emptied: EntitySet<CallSiteId>,
}
