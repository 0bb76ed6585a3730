//! Finds the *spots* of a source at which a value can be noted, and the functions that need the log.
//!
//! This reads tokens, not C, so it may take for a spot what is none. refcl's compiler then refuses
//! the probe, and the spot is dropped.

use std::ops::Range;

use super::tokens::{Token, partner};

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];
/// The words that can come before a statement or an expression, and are no part of a type.
const LEADING_WORDS: [&str; 9] =
    ["if", "while", "for", "switch", "else", "do", "return", "case", "sizeof"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An expression whose value is noted: an assignment, what is returned, or an operand.
    Value,
    /// A declarator, after which its variable is noted.
    Declaration,
    /// A compound assignment, before which its left side is noted.
    Before,
}

#[derive(Clone, Debug)]
pub struct Spot {
    /// Indexes the texts of a launch.
    pub text: usize,
    pub kind: Kind,
    pub bytes: Range<usize>,
    /// An expression with the type of what is noted, on one line.
    pub subject: String,
    /// The word before a declared name.
    pub declared_as: Option<String>,
    pub line: u32,
    pub is_in_macro: bool,
    /// The tokens that the value is computed from, and those of a left side that is also read.
    operands: Range<usize>,
    updated: Option<Range<usize>>,
}

/// One source or header.
pub struct Text<'a> {
    pub index: usize,
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
}

impl Text<'_> {
    /// Past either end, it is as at the edge of a directive.
    fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |it| it.text)
    }

    fn word_before(&self, index: usize) -> &str {
        self.word(index.wrapping_sub(1))
    }

    fn is_name(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|it| it.is_name() && !LEADING_WORDS.contains(&it.text))
    }

    fn spot(&self, kind: Kind, whole: Range<usize>, subject: Range<usize>) -> Spot {
        let (first, last) = (&self.tokens[whole.start], &self.tokens[whole.end - 1]);
        let mut words = String::new();
        for index in subject.clone() {
            let is_spaced =
                index > subject.start && self.tokens[index - 1].end() < self.tokens[index].start;
            words.extend([if is_spaced { " " } else { "" }, self.word(index)]);
        }
        Spot {
            text: self.index,
            kind,
            bytes: first.start..last.end(),
            subject: words,
            declared_as: None,
            line: first.line,
            is_in_macro: first.is_in_macro,
            operands: whole,
            updated: None,
        }
    }

    /// Every assignment, initialised variable and returned value.
    pub fn spots(&self) -> Vec<Spot> {
        let at = |(index, token): (usize, &Token)| match token.text {
            "return" => {
                let value = index + 1..self.end_of_expression(index + 1)?;
                Some(self.spot(Kind::Value, value.clone(), value))
            }
            operator if ASSIGNMENTS.contains(&operator) && token.is_in_body => {
                self.assignment(index)
            }
            _ => None,
        };
        self.tokens.iter().enumerate().filter_map(at).collect()
    }

    fn assignment(&self, operator: usize) -> Option<Spot> {
        let (start, end) =
            (self.start_of_left_side(operator)?, self.end_of_expression(operator + 1)?);
        let (left, operands) = (start..operator, operator + 1..end);
        let is_declared = self.is_name(start.wrapping_sub(1))
            || self.word_before(start) == "," && self.is_in_declaration(start);
        if !is_declared {
            let updated = (self.word(operator) != "=").then(|| left.clone());
            return Some(Spot { operands, updated, ..self.spot(Kind::Value, start..end, left) });
        }
        // Pointers and arrays are not noted.
        let declared_as = Some(self.word_before(start).into());
        (left.len() == 1).then(|| Spot {
            operands,
            declared_as,
            ..self.spot(Kind::Declaration, start..end, left)
        })
    }

    fn start_of_left_side(&self, operator: usize) -> Option<usize> {
        let mut start = operator;
        loop {
            let before = start.checked_sub(1)?;
            let has_base = start < operator && self.is_name(start);
            start = match self.word(before) {
                "]" if !has_base => partner(&self.tokens, before)?,
                ")" => match partner(&self.tokens, before)? {
                    open if LEADING_WORDS.contains(&self.word_before(open)) => break,
                    // A macro with no semicolon, unless this is a cast.
                    open if (has_base || self.word(start) == "*")
                        && self.is_name(open.wrapping_sub(1)) =>
                    {
                        break;
                    }
                    open => open,
                },
                "." | "->" | "*" | "++" | "--" => before,
                _ if self.is_name(before) && !has_base && self.word(start) != "*" => before,
                _ => break,
            };
        }
        (start < operator && self.word(start) != ".").then_some(start)
    }

    /// None for an empty one, or one that a directive cuts through.
    fn end_of_expression(&self, start: usize) -> Option<usize> {
        let (mut index, mut open_choices) = (start, 0);
        loop {
            match self.word(index) {
                "(" | "[" | "{" => index = partner(&self.tokens, index)?,
                "?" => open_choices += 1,
                ":" if open_choices > 0 => open_choices -= 1,
                "," | ";" | ":" | ")" | "]" | "}" => break,
                "" if self.tokens.get(index)?.is_in_macro => break,
                _ => {}
            }
            index += 1;
        }
        (index > start && (start..index).all(|it| !self.word(it).is_empty())).then_some(index)
    }

    fn is_in_declaration(&self, mut index: usize) -> bool {
        while !["", ";", "{", "}", "(", ":"].contains(&self.word_before(index)) {
            index -= 1;
            if matches!(self.word(index), ")" | "]") {
                index = partner(&self.tokens, index).unwrap_or(index);
            }
        }
        self.is_name(index) && (self.is_name(index + 1) || self.word(index + 1) == "*")
    }

    /// The variables and elements that a spot's value is computed from.
    pub fn operands(&self, of: &Spot) -> Vec<Spot> {
        let has_no_effect = |left: &Range<usize>| {
            !left.clone().any(|it| ["++", "--", "="].contains(&self.word(it)))
        };
        let before = of.updated.clone().filter(has_no_effect);
        let mut spots = Vec::from_iter(
            before.map(|left| self.spot(Kind::Before, left.start..of.operands.end, left)),
        );
        let mut start = of.operands.start;
        while start < of.operands.end {
            let mut end = start + 1;
            if ["sizeof", "vec_step"].contains(&self.word(start)) {
                break;
            }
            if self.is_name(start) && ![".", "->", "##"].contains(&self.word_before(start)) {
                loop {
                    end = match self.word(end) {
                        "[" if let Some(close) = partner(&self.tokens, end) => close + 1,
                        "." | "->" => end + 2,
                        _ => break,
                    };
                }
                if !["(", "##"].contains(&self.word(end)) && end <= of.operands.end {
                    let operand = self.spot(Kind::Value, start..end, start..end);
                    let is_new = spots.iter().all(|it| it.subject != operand.subject);
                    spots.extend(is_new.then_some(operand));
                }
            }
            start = end;
        }
        spots
    }

    /// The functions that it defines.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        let is_definition = |&index: &usize| {
            let is_header = self.is_name(index)
                && !self.tokens[index].is_in_body
                && self.word(index + 1) == "(";
            is_header
                && partner(&self.tokens, index + 1).is_some_and(|close| {
                    let mut after = (close + 1..self.tokens.len()).map(|it| self.word(it));
                    after.find(|it| !it.is_empty()) == Some("{")
                })
        };
        (0..self.tokens.len())
            .filter(is_definition)
            .map(|it| self.word(it))
            .filter(|&it| it != "__attribute__")
    }

    /// Whether a name is handed to a macro, which might call it out of our sight.
    pub fn passes_on(&self, name: &str) -> bool {
        (0..self.tokens.len()).any(|index| {
            self.word(index) == name
                && ["(", ",", ""].contains(&self.word_before(index))
                && [")", ",", ""].contains(&self.word(index + 1))
        })
    }
}
