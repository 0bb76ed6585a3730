//! What refcl offers in every version of OpenCL C, though the specification added it later.

use refcl_builtins::capability::Version;

use crate::diagnostics::Nonportable;
use crate::sema::Checker;
use crate::sema::types::Type;
use crate::source::Location;
use crate::syntax::ast::Name;

/// The version that brought a builtin, a type or an enumerator that refcl has before it.
pub(super) fn first_version(name: &str) -> Version {
    match name {
        "popcount" | "printf" => Version::V1_2,
        "ctz"
        | "get_enqueued_local_size"
        | "get_enqueued_num_sub_groups"
        | "get_global_linear_id"
        | "get_local_linear_id" => Version::V2_0,
        "memory_scope_all_devices" => Version::V3_0,
        _ if name.starts_with("memory_scope") => Version::V2_0,
        _ => Version::V1_0,
    }
}

impl Checker<'_> {
    pub(super) fn warn_before(&mut self, version: Version, what: &str, at: Location) {
        if self.dialect.version < version {
            let (major, minor) = (version as u32 / 100, version as u32 / 10 % 10);
            let problem = format!("{what} needs -cl-std=CL{major}.{minor} or later");
            self.diagnostics.nonportable(Nonportable::Version, at, problem);
        }
    }

    /// For a use of a name that OpenCL C predeclares.
    pub(in crate::sema) fn warn_of_later_name(&mut self, name: &str, at: Location) {
        let version = first_version(name);
        if self.dialect.version < version {
            self.warn_before(version, &format!("'{name}'"), at);
        }
    }

    /// For `!`, `&&` and `||`.
    pub(in crate::sema) fn warn_of_float_logic(
        &mut self,
        operator: &str,
        operands: &[Type],
        at: Location,
    ) {
        if operands.iter().filter_map(|ty| ty.as_numbers()).any(|(element, _)| element.is_float()) {
            self.warn_before(Version::V1_2, &format!("'{operator}' on floating point"), at);
        }
    }

    /// For the components of a vector. Clang only warns of this, so the warning has clang's name.
    pub(in crate::sema) fn warn_of_colour_names(&mut self, components: Name) {
        let text = &self.names[components.symbol];
        if self.dialect.version < Version::V3_0 && text.starts_with(['r', 'g', 'b', 'a']) {
            let message = format!("'.{text}' needs -cl-std=CL3.0; use the letters of 'xyzw'");
            self.diagnostics.warning("opencl-unsupported-rgba", components.location, message);
        }
    }
}
