//! The lane engine of refcl: runs SSA on batches of work-items.
