//! The options that say what becomes of a warning. Warnings have the names that clang gives them,
//! where it has any. A name also stands for those that continue it after a hyphen, so `-Wno-format`
//! hides `format-extra-args` too.

use std::collections::BTreeMap;

use crate::diagnostics::Severity;

/// Of two options on the same matter the later one holds, except that nothing undoes `-w`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Warnings {
    /// `-w`
    are_silenced: bool,
    /// `-Wno-everything`
    are_hidden: bool,
    /// `-Werror`
    are_errors: bool,
    /// `-WNAME` and `-Wno-NAME`
    is_shown: Switches,
    /// `-Werror=NAME` and `-Wno-error=NAME`
    is_error: Switches,
}

/// What options have said of each name, and when, so that the last word holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Switches {
    by_name: BTreeMap<String, (usize, bool)>,
    options_seen: usize,
}

impl Switches {
    fn set(&mut self, name: &str, is_on: bool) {
        self.options_seen += 1;
        self.by_name.insert(name.into(), (self.options_seen, is_on));
    }

    fn get(&self, name: &str) -> Option<bool> {
        let groups = name.match_indices('-').map(|(hyphen, _)| &name[..hyphen]);
        let last = groups.chain([name]).filter_map(|name| self.by_name.get(name)).max();
        last.map(|&(_, is_on)| is_on)
    }
}

impl Warnings {
    /// Says whether `flag` is an option on warnings. One that names a warning which refcl never
    /// gives has nothing to change.
    pub(super) fn obey(&mut self, flag: &str) -> bool {
        self.are_silenced |= flag == "-w";
        // With a comma, as in `-Wp,-DN`, it passes options on to another tool.
        let Some(request) = flag.strip_prefix("-W").filter(|it| !it.contains(',')) else {
            return flag == "-w";
        };
        let (is_on, name) = request.strip_prefix("no-").map_or((true, request), |it| (false, it));
        match (name, name.strip_prefix("error=")) {
            ("error", _) => self.are_errors = is_on,
            ("everything", _) => self.are_hidden = !is_on,
            (_, Some(name)) => {
                self.is_error.set(name, is_on);
                if is_on {
                    self.is_shown.set(name, true);
                }
            }
            (_, None) => self.is_shown.set(name, is_on),
        }
        true
    }

    /// None if the warning of this name is hidden.
    pub(crate) fn severity(&self, name: &str) -> Option<Severity> {
        let is_shown = self.is_shown.get(name).unwrap_or(!self.are_hidden);
        let is_error = self.is_error.get(name).unwrap_or(self.are_errors);
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        (is_shown && !self.are_silenced).then_some(severity)
    }
}
