//! The text of a profile as it is written, with comments on what refcl cannot match.

use std::fmt::Display;

use crate::foreign::Failure;

#[derive(Default)]
pub struct Draft {
    pub text: String,
    /// What could not be found out, and why.
    pub gaps: Vec<String>,
}

/// The values that a profile's key takes.
#[derive(Clone, Copy)]
pub enum Allowed {
    UpTo(u64),
    PowerOfTwoUpTo(u64),
}

impl Allowed {
    /// TOML has no larger integers.
    pub const ANY_SIZE: Self = Self::UpTo(i64::MAX as u64);
    pub const ANY_COUNT: Self = Self::UpTo(u32::MAX as u64);

    pub fn nearest(self, value: u64) -> i64 {
        let nearest = match self {
            Self::UpTo(most) => value.min(most).max(1),
            Self::PowerOfTwoUpTo(most) => value.min(most).next_power_of_two(),
        };
        nearest.try_into().unwrap_or(i64::MAX)
    }
}

impl Draft {
    /// A driver's words may hold anything, and a comment no control character.
    pub fn comment(&mut self, words: impl Display) {
        self.text += &format!("# {}\n", words.to_string().replace(char::is_control, " "));
    }

    /// Comes before a key that cannot have the device's own value.
    pub fn comment_on_stand_in(&mut self, own: impl Display) {
        self.comment(format_args!("The device has {own}; this is the nearest that refcl has."));
    }

    pub fn key(&mut self, key: &str, value: impl Into<toml::Value>) {
        self.text += &format!("{key} = {}\n", value.into());
    }

    pub fn table(&mut self, name: &str) {
        self.text += &format!("\n[{name}]\n");
    }

    /// Zero is how a device says that it has no such thing, which leaves the default.
    pub fn limit(&mut self, key: &str, value: u64, allowed: Allowed) {
        if value == 0 {
            return;
        }
        let nearest = allowed.nearest(value);
        if nearest as u64 != value {
            self.comment_on_stand_in(value);
        }
        self.key(key, nearest);
    }

    pub fn gap(&mut self, subject: &str, failure: &Failure) {
        let gap = format!("{subject} could not be probed: {failure}");
        self.comment(&gap);
        self.gaps.push(gap);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_answer_of_a_device_becomes_a_profile_that_loads() {
        let mut draft = Draft::default();
        draft.key("version", 2);
        draft.gap("double", &Failure::Refused("two\nlines\0".into()));
        draft.key("name", "a \"b\" \\ é\x7f\n");
        draft.limit("sub_group_size", 24, Allowed::PowerOfTwoUpTo(128));
        draft.limit("compute_units", 9999, Allowed::UpTo(4096));
        draft.limit("cache_line_bytes", 0, Allowed::ANY_COUNT);
        draft.limit("global_memory_bytes", u64::MAX, Allowed::ANY_SIZE);
        let profile = refcl::Profile::from_toml(&draft.text, "".as_ref()).unwrap();
        assert_eq!(profile.name, "a \"b\" \\ é\x7f\n");
        let limits = [profile.sub_group_size, profile.compute_units, profile.cache_line_bytes];
        assert_eq!(limits, [32, 4096, 128]);
        assert!(draft.text.contains("# The device has 9999;"));
    }
}
