//! The `refcl` command.

fn main() {}
