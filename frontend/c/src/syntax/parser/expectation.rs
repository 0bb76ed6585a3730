//! Says in the words of C what the parser would have taken.

/// The names of terminals, as the grammar writes them.
pub struct Expected(pub Vec<String>);

impl Expected {
    pub fn has(&self, terminal: &str) -> bool {
        self.0.iter().any(|name| name.trim_matches('"') == terminal)
    }

    /// The likeliest of the things that could have come.
    pub fn describe(&self) -> String {
        let phrase = if self.has("if") {
            "a statement"
        } else if self.has("NUMBER") {
            "an expression"
        } else if self.has("_Static_assert") {
            "a declaration"
        } else if self.has("TYPE") || (self.has("struct") && !self.has("*")) {
            "a type"
        } else if self.has("NAME") {
            "a name"
        } else if self.has("STRING") {
            "a string"
        } else {
            let closers = [")", "]", ";", ":", "}", "while", ",", "=", "(", "{"];
            return match closers.into_iter().find(|closer| self.has(closer)) {
                Some(closer) => self.describe_closer(closer),
                None => "something else".into(),
            };
        };
        phrase.into()
    }

    pub fn describe_closer(&self, closer: &str) -> String {
        match closer {
            ";" if self.has("+") => "';' after the expression".into(),
            ";" if self.has(",") || self.has("QUALIFIER") => "';' after the declaration".into(),
            ";" => "';' after the statement".into(),
            "}" if self.has(",") => "',' or '}'".into(),
            ")" if self.has(",") && !self.has("COMPOUND_ASSIGN") => "',' or ')'".into(),
            _ => format!("'{closer}'"),
        }
    }
}
