//! Warns of pragmas that stand where clang refuses them.

use super::Preprocessor;
use crate::diagnostics::Nonportable;
use crate::source::Location;
use crate::syntax::lexer::TokenKind::{CloseBrace, ContractOff, ContractOn, OpenBrace};

/// `#pragma unroll` or one of its kin.
pub(super) struct LoopPragma {
    location: Location,
    /// The index in the output of the token that follows it.
    next: usize,
}

impl Preprocessor<'_> {
    pub(super) fn loop_pragma(&mut self, location: Location, has_count_zero: bool) {
        if has_count_zero {
            self.misplaced(location, "the count of '#pragma unroll' must be positive");
        }
        let next = self.output.len();
        if self.loop_pragmas.last().is_none_or(|last| last.next != next) {
            self.loop_pragmas.push(LoopPragma { location, next });
        }
    }

    pub(super) fn check_loop_pragmas(&mut self) {
        for LoopPragma { location, next } in std::mem::take(&mut self.loop_pragmas) {
            let word = self.output.get(next).map(|&token| self.spelling(token));
            if !matches!(word, Some("for" | "while" | "do" | "__attribute__")) {
                self.misplaced(location, "a loop must follow this pragma");
            }
        }
    }

    pub(super) fn check_contraction_pragmas(&mut self) {
        let (mut depth, mut starts_block) = (0_usize, false);
        for index in 0..self.output.len() {
            let token = self.output[index];
            match token.kind {
                ContractOn | ContractOff if depth > 0 && !starts_block => {
                    let problem = "in a block, this pragma must come before everything else";
                    self.misplaced(token.location, problem);
                }
                ContractOn | ContractOff => continue,
                OpenBrace => depth += 1,
                CloseBrace => depth = depth.saturating_sub(1),
                _ => {}
            }
            starts_block = token.kind == OpenBrace;
        }
    }

    fn misplaced(&mut self, location: Location, problem: &str) {
        self.tables.diagnostics.nonportable(Nonportable::Pragma, location, problem);
    }
}
