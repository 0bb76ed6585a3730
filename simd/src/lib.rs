//! Loops over lanes, compiled once for each instruction set.
