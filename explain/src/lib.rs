//! Shows people what a kernel does: counts, a page and a debugger.
