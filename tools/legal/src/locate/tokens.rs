//! Cuts a source into tokens without preprocessing it.
//!
//! The device's compiler may take other sides of `#if` than refcl's does, and may define other
//! macros. So probes go into the text as it was written: into every side, and into macros' bodies.

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Empty for the edge of a directive, which no statement crosses.
    pub text: &'a str,
    pub start: usize,
    pub line: u32,
    pub is_in_macro: bool,
    /// Whether it is inside braces, or in a macro's body.
    pub is_in_body: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| is_in_word(c) && !c.is_ascii_digit())
    }
}

const OPERATORS: [&str; 20] = [
    "<<=", ">>=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "==", "!=", "<=", ">=", "->",
    "++", "--", "&&", "||", "##",
];

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The length of what `rest` starts with, and whether that is only space.
fn measure(rest: &str, first: char) -> (usize, bool) {
    let until = |found: Option<usize>| found.unwrap_or(rest.len());
    let splice = ["\\\n", "\\\r\n"].into_iter().find(|it| rest.starts_with(it));
    match first {
        _ if let Some(splice) = splice => (splice.len(), true),
        _ if rest.starts_with("//") => (until(rest.find('\n')), true),
        _ if rest.starts_with("/*") => (until(rest[2..].find("*/").map(|it| it + 4)), true),
        '"' | '\'' => {
            let mut is_escaped = false;
            let mut is_last = |c| {
                !std::mem::replace(&mut is_escaped, false)
                    && (c == first || c == '\n' || {
                        is_escaped = c == '\\';
                        false
                    })
            };
            let last = rest.char_indices().skip(1).find(|it| is_last(it.1));
            (until(last.map(|(at, c)| at + usize::from(c == first))), false)
        }
        _ if first.is_ascii_digit() => (until(rest.find(|c| !is_in_word(c) && c != '.')), false),
        _ if is_in_word(first) => (until(rest.find(|c| !is_in_word(c))), false),
        _ if let Some(operator) = OPERATORS.iter().find(|it| rest.starts_with(**it)) => {
            (operator.len(), false)
        }
        _ => (first.len_utf8(), first != '\n' && (first.is_whitespace() || first == '\u{feff}')),
    }
}

/// The tokens of each logical line.
fn lines(text: &str) -> Vec<Vec<Token<'_>>> {
    let (mut lines, mut current) = (Vec::new(), Vec::new());
    let (mut start, mut line) = (0, 1);
    while let Some(first) = text[start..].chars().next() {
        let (length, is_space) = measure(&text[start..], first);
        let piece = &text[start..start + length];
        match first {
            '\n' => lines.push(std::mem::take(&mut current)),
            _ if is_space => {}
            _ => current.push(Token {
                text: piece,
                start,
                line,
                is_in_macro: false,
                is_in_body: false,
            }),
        }
        (start, line) = (start + length, line + piece.matches('\n').count() as u32);
    }
    lines.push(current);
    lines
}

/// Of directives, only the bodies of macros are kept.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut depth, mut depths_at_if) = (Vec::new(), 0usize, Vec::new());
    for line in lines(text) {
        let [hash @ Token { text: "#", .. }, directive, rest @ ..] = &line[..] else {
            for token in line {
                depth = depth.saturating_sub((token.text == "}").into());
                tokens.push(Token { is_in_body: depth > 0, ..token });
                depth += usize::from(token.text == "{");
            }
            continue;
        };
        let edge = Token { text: "", ..*hash };
        tokens.push(edge);
        match (directive.text, rest) {
            ("if" | "ifdef" | "ifndef", _) => depths_at_if.push(depth),
            ("else" | "elif", _) => depth = depths_at_if.last().copied().unwrap_or(depth),
            ("endif", _) => _ = depths_at_if.pop(),
            ("define", [name, after @ ..]) => {
                let has_parameters =
                    after.first().is_some_and(|it| it.text == "(" && it.start == name.end());
                let parameters =
                    after.iter().position(|it| it.text == ")").filter(|_| has_parameters);
                let body = &after[parameters.map_or(0, |last| last + 1)..];
                tokens.extend(body.iter().map(|&it| Token {
                    is_in_macro: true,
                    is_in_body: true,
                    ..it
                }));
                tokens.push(Token { is_in_macro: true, ..edge });
            }
            _ => {}
        }
    }
    tokens
}

/// The index of the bracket that pairs with the one at `index`, in either direction.
pub fn partner(tokens: &[Token], index: usize) -> Option<usize> {
    let nesting = |index: usize| match tokens[index].text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    };
    let mut depth = 0;
    let closes = |&index: &usize| {
        depth += nesting(index);
        depth == 0
    };
    if nesting(index) > 0 {
        (index..tokens.len()).find(closes)
    } else {
        (0..=index).rev().find(closes)
    }
}
