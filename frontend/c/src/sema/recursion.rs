//! Finds the functions that reach themselves, by a depth-first walk of the calls.

use cranelift_entity::SecondaryMap;

use super::tree::{FunctionId, Program};
use crate::diagnostics::Diagnostics;
use crate::source::Location;

/// A message names at most this many functions of a cycle.
const MAX_NAMED: usize = 16;

#[derive(Default)]
pub(super) struct CallGraph {
    calls: SecondaryMap<FunctionId, Vec<(FunctionId, Location)>>,
}

#[derive(Clone, Copy, Default)]
enum Visit {
    #[default]
    NotYet,
    /// At this position of the current path.
    OnPath(usize),
    Done,
}

impl CallGraph {
    pub fn add(&mut self, caller: FunctionId, callee: FunctionId, at: Location) {
        self.calls[caller].push((callee, at));
    }

    /// Reports each call that closes a cycle.
    pub fn report_cycles(&self, program: &Program, diagnostics: &mut Diagnostics) {
        let mut visits = SecondaryMap::<FunctionId, Visit>::new();
        for root in program.functions.keys() {
            if !matches!(visits[root], Visit::NotYet) {
                continue;
            }
            visits[root] = Visit::OnPath(0);
            let mut path = vec![(root, self.calls[root].iter())];
            while let Some((caller, calls)) = path.last_mut() {
                let Some(&(callee, at)) = calls.next() else {
                    visits[*caller] = Visit::Done;
                    path.pop();
                    continue;
                };
                match visits[callee] {
                    Visit::NotYet => {
                        visits[callee] = Visit::OnPath(path.len());
                        path.push((callee, self.calls[callee].iter()));
                    }
                    Visit::OnPath(start) => {
                        let name = |id: FunctionId| &*program.functions[id].name;
                        let cycle = &path[start..];
                        let mut names: Vec<_> =
                            cycle.iter().take(MAX_NAMED).map(|step| name(step.0)).collect();
                        names.extend((cycle.len() > MAX_NAMED).then_some("..."));
                        names.push(name(callee));
                        diagnostics.error(
                            at,
                            format!("OpenCL C allows no recursion: {}", names.join(" -> ")),
                        );
                    }
                    Visit::Done => {}
                }
            }
        }
    }
}
