//! Lets builds and launches run on the caller's thread, whatever state that is in.
//!
//! Its stack may be small, or a fiber's whose size nobody can tell, so the work always moves to a
//! stack of its own. That takes no thread, and memory only for the pages that are touched.

use std::panic::{AssertUnwindSafe, catch_unwind};

use refcl_interp::DefaultFloatEnvironment;

use crate::{Result, Status};

/// Only the C compiler recurses as deep as its input is long, and it grows the stack as it needs.
const STACK_BYTES: usize = 16 << 20;

/// Runs `work` with room on the stack and in the default floating-point modes. A panic becomes an
/// error.
pub fn on_large_stack<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _modes = DefaultFloatEnvironment::enter();
    catch_unwind(AssertUnwindSafe(|| stacker::grow(STACK_BYTES, work))).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        // `stacker` has no other way to tell of this.
        Err(match cause.contains("failed to allocate stack") {
            true => Status::OutOfHostMemory.because("the host cannot provide memory for a stack"),
            false => Status::OutOfResources.because(format!("an internal error in refcl: {cause}")),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_stays_on_the_calling_thread() {
        let worker = on_large_stack(|| Ok(std::thread::current().id())).unwrap();
        assert_eq!(worker, std::thread::current().id());
    }

    #[test]
    fn a_stack_that_cannot_be_had_is_a_lack_of_memory() {
        let error = on_large_stack(|| stacker::grow(usize::MAX / 4, || Ok(()))).unwrap_err();
        assert_eq!(error.status, Status::OutOfHostMemory);
    }

    #[test]
    fn a_panic_becomes_an_error_that_names_it() {
        let error = on_large_stack::<()>(|| panic!("index {} is too large", 7)).unwrap_err();
        assert!(error.message.ends_with("index 7 is too large"), "{error}");
    }
}
