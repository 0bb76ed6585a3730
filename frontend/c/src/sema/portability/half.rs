//! `half` values with no pragma that enables them. Pointers to `half`, members of that type and
//! whole vectors need none.

use refcl_builtins::types::Arithmetic;

use crate::diagnostics::Nonportable;
use crate::sema::Checker;
use crate::sema::types::Type;
use crate::source::Location;

impl Checker<'_> {
    /// For a variable, a constant, a load or a store. One pragma mends all, so it warns once.
    pub(in crate::sema) fn warn_of_half(&mut self, ty: Type, at: Location) {
        if self.types().innermost(ty).as_scalar() == Some(Arithmetic::Half)
            && !self.has_warned_of_half
            && !self.preprocessed.half_pragmas.enable(at, self.sources)
        {
            self.has_warned_of_half = true;
            let problem = "a value of type 'half' needs \
                           '#pragma OPENCL EXTENSION cl_khr_fp16 : enable' before it";
            self.diagnostics.nonportable(Nonportable::Half, at, problem);
        }
    }
}
