//! Turns a kernel and all that it calls into one function for the engine.
//!
//! After inlining, the passes run in rounds until none finds anything to do. No pass duplicates or
//! merges a barrier or a collective, and every result keeps its bits.

mod addresses;
mod choices;
mod dead_code;
mod evaluate;
mod forward;
mod guards;
mod jumps;
mod libraries;
mod normalize;
mod promote;
mod quotients;
mod selects;
mod simplify;
mod unroll;

use cranelift_entity::SecondaryMap;

pub use self::choices::remark_on_choices;
pub use self::quotients::excuse_unused_quotients;
use self::unroll::Budget;
use crate::calls::CallGraph;
use crate::edit::Editor;
use crate::inline::{compact, inline};
use crate::{FuncId, Function, LinkError, Module, Remark, verify_function};

/// A round can open the way for the next, by one level of pointers to variables or of unrolled
/// loops. The limit keeps the time linear.
const MAX_ROUNDS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    /// Only inlines. Every variable stays in its slot, and every instruction survives.
    Debug,
    /// Also keeps variables in registers, folds constants and drops repeated or unused pure code.
    /// No access to what stays in memory is added, dropped or moved, whatever depends on an
    /// undefined value still does, and no branch becomes a select.
    Checked,
    /// Also unrolls short loops that write only private memory, which may then leave memory too.
    Unrolled,
    /// Whatever keeps the results and the faults that are always reported. Undefined values are
    /// zero.
    Full,
}

/// A fault that [`Module::check_complete`] finds too.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct PrepareError(#[from] LinkError);

/// The module must be valid, and the thread in the default floating-point environment.
///
/// The result has no call, and nothing in its tables that the entry does not reach. Each natural
/// loop has one back edge, and is entered by one jump. Only jumps carry arguments.
pub fn prepare(module: &Module, kernel: FuncId, level: Level) -> Result<Function, PrepareError> {
    let calls = CallGraph::new(module, kernel)?;
    let context = Context { module, level };
    let flatten = |id, optimized: &SecondaryMap<FuncId, Option<Function>>| {
        let body = |callee| optimized[callee].as_ref().or(module.functions.get(callee));
        let mut editor = inline(&module.functions[id], body);
        // A kernel that is called gets no parameters from the host.
        editor.kernel.take_if(|_| id != kernel);
        if level == Level::Full {
            editor.drop_remarks_that(|remark| !matches!(remark, Remark::Leeway(_)));
        }
        if level > Level::Debug {
            // Whatever a callee grows by would be multiplied by its calls.
            let unrolling = if id == kernel { Budget::new(&editor) } else { Budget::NONE };
            optimize(&mut editor, context, unrolling, id == kernel);
        }
        editor.function
    };

    // A function with several calls is optimised once, before it is copied. As each is at least
    // twice in the kernel, this costs no more than optimising the kernel does.
    let mut optimized = SecondaryMap::new();
    for &id in &calls.bottom_up {
        if level > Level::Debug && calls.call_counts[id] > 1 {
            optimized[id] = Some(compact(&flatten(id, &optimized)));
        }
    }
    let mut function = flatten(kernel, &optimized);
    normalize::run(&mut function);
    let mut function = if level > Level::Debug { compact(&function) } else { function };
    libraries::place_at_callers(&mut function, module);
    debug_assert_eq!(verify_function(module, &function), Ok(()));
    Ok(function)
}

/// Spares a kernel that was prepared at [`Level::Debug`] the loads of its simple variables, which
/// take their values from the stores instead. All else stays, so the variables can still be shown.
pub fn forward_variables(module: &Module, kernel: Function) -> Function {
    let mut editor = Editor::new(kernel);
    promote::run(&mut editor, Context { module, level: Level::Debug });
    normalize::run(&mut editor.function);
    debug_assert_eq!(verify_function(module, &editor.function), Ok(()));
    editor.function
}

#[derive(Clone, Copy)]
struct Context<'a> {
    module: &'a Module,
    level: Level,
}

impl Context<'_> {
    fn is_full(self) -> bool {
        self.level == Level::Full
    }
}

/// Each pass says whether it changed anything.
fn optimize(editor: &mut Editor, context: Context, mut unrolling: Budget, is_kernel: bool) {
    for round in 0..MAX_ROUNDS {
        let mut changed = jumps::thread(editor, context);
        changed |= jumps::merge_blocks(editor);
        changed |= promote::run(editor, context);
        // Before equal divisions are merged, which would give one the guards of another.
        if is_kernel && round == 0 {
            guards::run(editor);
        }
        changed |= simplify::run(editor, context);
        changed |= dead_code::run(editor, context);
        if context.is_full() {
            changed |= forward::run(editor, context);
            changed |= selects::run(editor);
        }
        if context.level >= Level::Unrolled {
            changed |= unroll::run(editor, context, &mut unrolling);
        }
        if !changed {
            break;
        }
    }
}
