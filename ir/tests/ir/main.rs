//! Tests of the IR through its public interface.

mod analysis;
mod generator;
mod machine;
mod random_programs;
