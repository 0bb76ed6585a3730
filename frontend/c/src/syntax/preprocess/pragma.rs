//! `#pragma` and `_Pragma`. Those that are unknown, or only hints, are ignored.

use refcl_builtins::capability::Capability;

use super::Preprocessor;
use crate::syntax::Fatal;
use crate::syntax::lexer::{Lexer, Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, operator: Token) -> Result<(), Fatal> {
        let mut text = String::new();
        for expected in [TokenKind::OpenParen, TokenKind::String, TokenKind::CloseParen] {
            let Some(token) = self.next_expanded()?.filter(|token| token.kind == expected) else {
                self.error(operator.location, "'_Pragma' takes one string in parentheses");
                self.output.push(Token { kind: TokenKind::Invalid, ..operator });
                return Ok(());
            };
            if expected == TokenKind::String {
                let quoted = self.spelling(token);
                text = quoted[1..quoted.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
            }
        }
        self.charge(text.len(), operator.location)?;
        let tokens = Lexer::tokens_at(&text, operator.location, &mut self.tables.names);
        self.pragma(&tokens);
        Ok(())
    }

    pub(super) fn pragma(&mut self, line: &[Token]) {
        let words: Vec<_> = line.iter().take(7).map(|it| &self.tables.names[it.spelling]).collect();
        match words[..] {
            ["pack", ref rest @ ..] => {
                if let Err(message) = self.packing.obey(rest) {
                    self.warning(
                        "ignored-pragmas",
                        line[0].location,
                        format!("{message}, so this is ignored"),
                    );
                }
            }
            ["unroll" | "nounroll", ref count @ ..] | ["GCC", "unroll", ref count @ ..] => {
                let is_zero = matches!(count, ["0"] | ["(", "0", ")"]);
                self.loop_pragma(line[0].location, is_zero);
            }
            ["clang", "loop", ..] => self.loop_pragma(line[0].location, false),
            ["once"] => self.include_this_file_once(),
            ["OPENCL" | "STDC", "FP_CONTRACT", switch @ ("ON" | "OFF" | "DEFAULT"), ..]
            | ["clang", "fp", "contract", "(", switch @ ("on" | "off" | "fast"), ")", ..] => {
                let is_off = switch.eq_ignore_ascii_case("off");
                let kind = if is_off { TokenKind::ContractOff } else { TokenKind::ContractOn };
                self.output.push(Token { kind, ..line[1] });
            }
            ["OPENCL", "FP_CONTRACT", ..] => {
                self.warning(
                    "ignored-pragmas",
                    line[1].location,
                    "expected 'ON', 'OFF' or 'DEFAULT' in this pragma",
                );
            }
            // Whatever the device has can always be used. Only `half` draws a warning without this.
            ["OPENCL", "EXTENSION", name, ":", behaviour @ ("enable" | "disable")] => {
                let capabilities = self.environment.dialect.capabilities;
                let is_supported = Capability::named(name).is_some_and(|it| capabilities.has(it))
                    || self.has_extension_of_prelude(line[2].spelling);
                let is_enabled = behaviour == "enable";
                if is_enabled && name != "all" && !is_supported {
                    let message = format!("the device does not have the extension '{name}'");
                    self.warning("ignored-pragmas", line[2].location, message);
                } else if name == Capability::Fp16.name() || (name == "all" && !is_enabled) {
                    self.switch_half(is_enabled, line[0].location);
                }
            }
            ["OPENCL", "EXTENSION", ..] => {
                let message = "expected 'NAME : enable' or 'NAME : disable' in this pragma";
                self.warning("ignored-pragmas", line[1].location, message);
            }
            _ => {}
        }
    }
}
