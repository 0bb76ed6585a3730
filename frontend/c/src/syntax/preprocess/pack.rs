//! `#pragma pack`. While it holds, each `struct` and `union` is given an attribute that says so.

use super::Preprocessor;
use crate::syntax::lexer::{Lexer, Token};

/// The attribute, whose argument is the greatest alignment that a member may have.
pub const PACK_ATTRIBUTE: &str = "pragma_pack";

#[derive(Default)]
pub(super) struct Packing {
    limit: Option<u32>,
    pushed: Vec<Option<u32>>,
}

impl Packing {
    /// `words` follow `pack`. The error is a message for the user.
    pub fn obey(&mut self, words: &[&str]) -> Result<(), &'static str> {
        let alignment = |word: &str| match word.parse() {
            Ok(0) => Ok(None),
            Ok(bytes @ (1 | 2 | 4 | 8 | 16)) => Ok(Some(bytes)),
            _ => Err("'#pragma pack' takes an alignment of 1, 2, 4, 8 or 16"),
        };
        match *words {
            ["(", ")"] => self.limit = None,
            ["(", "push", ")"] => self.pushed.push(self.limit),
            ["(", "push", ",", word, ")"] => {
                self.pushed.push(std::mem::replace(&mut self.limit, alignment(word)?));
            }
            ["(", "pop", ")"] => {
                self.limit = self.pushed.pop().ok_or("'#pragma pack(pop)' follows no 'push'")?;
            }
            ["(", word, ")"] => self.limit = alignment(word)?,
            _ => return Err("'#pragma pack' takes (N), (), (push), (push, N) or (pop)"),
        }
        Ok(())
    }
}

impl Preprocessor<'_> {
    /// Follows a token that has just been output.
    pub(super) fn mark_if_packed(&mut self, token: Token) {
        if let Some(limit) = self.packing.limit
            && matches!(self.spelling(token), "struct" | "union")
        {
            let text = format!("__attribute__(({PACK_ATTRIBUTE}({limit})))");
            self.output.extend(Lexer::tokens_at(&text, token.location, &mut self.tables.names));
        }
    }
}
