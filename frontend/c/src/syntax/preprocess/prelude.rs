//! Reads a device's prelude, which stands for what that device's compiler knows by itself.
//!
//! It comes before the macros of the options, so that none of those can change its meaning.

use refcl_ir::PRELUDE_NAME;

use super::Preprocessor;
use super::define::Binding;
use crate::Source;
use crate::names::Symbol;
use crate::source::Location;
use crate::syntax::Fatal;

/// Keeps the prelude's pragmas from reaching the source.
const ENDING: &str = "#pragma OPENCL FP_CONTRACT DEFAULT
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
";

impl Preprocessor<'_> {
    pub(super) fn open_prelude(&mut self) -> Result<(), Fatal> {
        let Some(prelude) = &self.environment.target.prelude else { return Ok(()) };
        let start = self.tables.sources.size();
        // The empty line keeps a final backslash from joining the two.
        let text = format!("{prelude}\n\n{ENDING}");
        self.open(
            Source { name: PRELUDE_NAME, bytes: text.as_bytes() },
            Some(Location::default()),
        )?;
        let offsets = start..self.tables.sources.size();
        self.tables.diagnostics.ignore_warnings_in(offsets.clone());
        self.tables.sources.prelude = offsets;
        Ok(())
    }

    /// A prelude that models an extension defines its macro.
    pub(super) fn has_extension_of_prelude(&self, name: Symbol) -> bool {
        self.environment.target.prelude.is_some()
            && matches!(self.macros[name], Binding::Defined(_))
    }
}
