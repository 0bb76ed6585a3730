//! Splits text into preprocessing tokens. Line splices are removed first, and a table of them
//! leads each token back to where it was written.

use logos::Logos;

use crate::names::{Names, Symbol};
use crate::source::Location;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    #[regex(r"[ \t\x0B\x0C\x00\u{A0}\u{FEFF}]")]
    #[token("//", line_comment)]
    Space,
    #[token("\n")]
    Newline,
    #[token("/*", block_comment)]
    BlockComment,
    UnclosedComment,

    #[regex(r"[a-zA-Z_$]", identifier)]
    #[regex(r"[\u{C0}-\u{1FFF}\u{3040}-\u{D7FF}]", identifier)]
    Identifier,
    #[regex(r"\.?[0-9]", number)]
    Number,
    #[regex("L?'", |lexer| quoted(lexer, b'\'', TokenKind::Character))]
    Character,
    #[token("\"", |lexer| quoted(lexer, b'"', TokenKind::String))]
    String,
    /// A quote with no partner, and the rest of its line.
    UnclosedQuote,
    /// A character that C has no use for.
    Stray,
    /// What the preprocessor leaves in place of code whose error it has reported.
    Invalid,
    /// What the preprocessor leaves of `#pragma OPENCL FP_CONTRACT`.
    ContractOn,
    ContractOff,

    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    #[token("<:")]
    OpenBracket,
    #[token("]")]
    #[token(":>")]
    CloseBracket,
    #[token("{")]
    #[token("<%")]
    OpenBrace,
    #[token("}")]
    #[token("%>")]
    CloseBrace,
    #[token("#")]
    #[token("%:")]
    Hash,
    #[token("##")]
    #[token("%:%:")]
    HashHash,
    #[token(".")]
    Dot,
    #[token("...")]
    Ellipsis,
    #[token("->")]
    Arrow,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("?")]
    Question,
    #[token("++")]
    PlusPlus,
    #[token("--")]
    MinusMinus,
    #[token("~")]
    Tilde,
    #[token("!")]
    Bang,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("<<")]
    ShiftLeft,
    #[token(">>")]
    ShiftRight,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("<=")]
    LessEqual,
    #[token(">=")]
    GreaterEqual,
    #[token("==")]
    EqualEqual,
    #[token("!=")]
    BangEqual,
    #[token("&")]
    Ampersand,
    #[token("^")]
    Caret,
    #[token("|")]
    Bar,
    #[token("&&")]
    AndAnd,
    #[token("||")]
    OrOr,
    #[token("=")]
    Equal,
    #[regex(r"([-+*/%&^|]|<<|>>)=")]
    CompoundAssign,
}

type Scanner<'a> = logos::Lexer<'a, TokenKind>;

fn line_comment(scanner: &mut Scanner) {
    let rest = scanner.remainder();
    scanner.bump(rest.find('\n').unwrap_or(rest.len()));
}

fn block_comment(scanner: &mut Scanner) -> TokenKind {
    let rest = scanner.remainder();
    let (length, kind) = match rest.find("*/") {
        Some(end) => (end + 2, TokenKind::BlockComment),
        None => (rest.len(), TokenKind::UnclosedComment),
    };
    scanner.bump(length);
    kind
}

fn continues_identifier(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

fn identifier(scanner: &mut Scanner) {
    let rest = scanner.remainder();
    scanner.bump(rest.find(|character| !continues_identifier(character)).unwrap_or(rest.len()));
}

fn number(scanner: &mut Scanner) {
    let rest = scanner.remainder();
    let mut previous = '0';
    let ends_number = |character| {
        let is_sign = matches!((previous, character), ('e' | 'E' | 'p' | 'P', '+' | '-'));
        previous = character;
        !(is_sign || character == '.' || continues_identifier(character))
    };
    scanner.bump(rest.find(ends_number).unwrap_or(rest.len()));
}

fn quoted(scanner: &mut Scanner, quote: u8, kind: TokenKind) -> TokenKind {
    let mut escaped = false;
    let mut length = 0;
    for byte in scanner.remainder().bytes().take_while(|&byte| byte != b'\n') {
        length += 1;
        if byte == quote && !escaped {
            scanner.bump(length);
            return kind;
        }
        escaped = byte == b'\\' && !escaped;
    }
    scanner.bump(length);
    TokenKind::UnclosedQuote
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub spelling: Symbol,
    pub location: Location,
    pub starts_line: bool,
    pub follows_space: bool,
    /// Whether it named a macro during that macro's own expansion, and so is never expanded.
    pub is_painted: bool,
}

/// The text of a file as users save it, with every line ending in `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\0');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The kind of the token that `text` spells, if it spells exactly one.
pub fn single_token(text: &str) -> Option<TokenKind> {
    use TokenKind::{BlockComment, Space, UnclosedComment, UnclosedQuote};
    let mut scanner = TokenKind::lexer(text);
    let kind = scanner.next()?.ok()?;
    let is_token = !matches!(kind, Space | BlockComment | UnclosedComment | UnclosedQuote);
    (is_token && scanner.remainder().is_empty()).then_some(kind)
}

#[derive(Debug)]
pub struct Lexer {
    text: String,
    position: usize,
    base: u32,
    /// For each splice, its place in `text` and the bytes removed up to and with it.
    splices: Vec<(u32, u32)>,
}

impl Lexer {
    /// `base` is the offset of the text in the source map.
    pub fn new(written: &str, base: u32) -> Self {
        let mut text = String::with_capacity(written.len());
        let mut splices = Vec::new();
        let mut removed = 0;
        for line in written.split_inclusive('\n') {
            match line.trim_ascii_end().strip_suffix('\\') {
                Some(kept) => {
                    text.push_str(kept);
                    removed += (line.len() - kept.len()) as u32;
                    splices.push((text.len() as u32, removed));
                }
                None => text.push_str(line),
            }
        }
        Self { text, position: 0, base, splices }
    }

    pub fn next(&mut self, names: &mut Names) -> Option<Token> {
        let mut starts_line = self.position == 0;
        let mut follows_space = false;
        loop {
            let start = self.position;
            let rest = &self.text[start..];
            let mut scanner = TokenKind::lexer(rest);
            let (kind, length) = match scanner.next()? {
                Ok(kind) => (kind, scanner.span().end),
                Err(()) => (TokenKind::Stray, rest.ceil_char_boundary(1)),
            };
            self.position += length;
            match kind {
                TokenKind::Newline => (starts_line, follows_space) = (true, true),
                TokenKind::Space | TokenKind::BlockComment => follows_space = true,
                _ => {
                    let last_byte = self.written_offset(self.position - 1);
                    return Some(Token {
                        kind,
                        spelling: names.intern(&rest[..length]),
                        location: Location::new(self.written_offset(start), last_byte + 1),
                        starts_line,
                        follows_space,
                        is_painted: false,
                    });
                }
            }
        }
    }

    /// All the tokens of a text that is in no file, each placed at `location`.
    pub fn tokens_at(text: &str, location: Location, names: &mut Names) -> Vec<Token> {
        let mut lexer = Self::new(text, 0);
        std::iter::from_fn(|| lexer.next(names)).map(|token| Token { location, ..token }).collect()
    }

    fn written_offset(&self, position: usize) -> u32 {
        let passed = self.splices.partition_point(|&(place, _)| place as usize <= position);
        let removed = self.splices[..passed].last().map_or(0, |&(_, removed)| removed);
        self.base + position as u32 + removed
    }
}
