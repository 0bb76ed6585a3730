//! The options that say what becomes of a warning. Warnings have the names that clang gives them.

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
    is_shown: BTreeMap<String, bool>,
    /// `-Werror=NAME` and `-Wno-error=NAME`
    is_error: BTreeMap<String, bool>,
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
                self.is_error.insert(name.into(), is_on);
                self.is_shown.extend(is_on.then(|| (name.into(), true)));
            }
            (_, None) => drop(self.is_shown.insert(name.into(), is_on)),
        }
        true
    }

    /// None if the warning of this name is hidden.
    pub(crate) fn severity(&self, name: &str) -> Option<Severity> {
        let is_shown = self.is_shown.get(name).copied().unwrap_or(!self.are_hidden);
        let is_error = self.is_error.get(name).copied().unwrap_or(self.are_errors);
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        (is_shown && !self.are_silenced).then_some(severity)
    }
}
