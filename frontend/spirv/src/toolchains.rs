//! What the modules of particular toolchains mean, where they say less than their languages promise.
//!
//! The checks answer for the user's program. These faults are the toolchain's, are in every program
//! that uses the feature, and are nothing that the user could change.

use crate::debug::demangled;
use crate::index::Index;
use crate::words;

/// Where DPC++ keeps what a kernel's lambda captures. For `parallel_for_work_group` it is in local memory.
pub const SYCL_KERNEL_OBJECT: &str = "__SYCLKernel";

/// What C's `assert` calls, on Linux and on Windows. DPC++'s own definition tells nobody.
pub const FAILED_ASSERTIONS: [&str; 2] = ["__assert_fail", "_wassert"];

/// The capability of `SPV_INTEL_global_variable_decorations`, a draft that DPC++ still uses.
pub const DRAFT_VARIABLE_CAPABILITY: u32 = 6146;
/// Its decoration with the name by which the host reads and writes a variable.
pub const DRAFT_HOST_ACCESS: u32 = 6147;

/// Whether chipStar made the module, to which it always adds kernels of its own.
///
/// In HIP every barrier and fence is for all memory, and `__threadfence` is for the whole device.
/// chipStar gives each only some of that.
pub fn is_hip(index: &Index) -> bool {
    let mut names =
        index.entry_points.iter().filter_map(|it| words::string(it.operands.get(2..)?).ok());
    names.any(|(name, _)| name.starts_with("__chip_"))
}

/// Whether a function is DPC++'s inner barrier, or one of its reductions. They count on that barrier
/// for global memory too, though it names only local memory.
pub fn is_sycl_reduction(symbol: &str) -> bool {
    let name = demangled(symbol);
    let mut inner = name.strip_prefix("sycl::_V1::detail::").into_iter();
    inner.any(|it| {
        ["workGroupBarrier", "NDRangeReduction", "redu"].iter().any(|&own| it.starts_with(own))
    })
}
