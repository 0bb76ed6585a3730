//! Where the values of the `REFCL_*` variables come from.
//!
//! A test runner may pass on only the variable that the loader needs. So `refcl run` also leaves its
//! variables in the folder that this one names, and they stand in for any that the process lacks.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use refcl_checks::Journal;
use serde::{Deserialize, Serialize};

use super::JOURNAL_VARIABLE;

/// The variables that send a loader to a folder of drivers.
pub const VENDOR_VARIABLES: [&str; 2] = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"];

const FILE_NAME: &str = "refcl-variables.toml";
const FORMAT_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Environment {
    version: u32,
    variables: BTreeMap<String, String>,
}

impl Environment {
    pub fn read() -> Self {
        let in_folder = |variable| {
            let text = fs::read_to_string(Path::new(&env::var_os(variable)?).join(FILE_NAME));
            toml::from_str(&text.ok()?).ok()
        };
        VENDOR_VARIABLES.into_iter().find_map(in_folder).unwrap_or_default()
    }

    /// Leaves variables for the processes whose loader is sent to `folder`.
    pub fn leave(folder: &Path, variables: BTreeMap<String, String>) -> io::Result<()> {
        let text = toml::to_string(&Self { version: FORMAT_VERSION, variables });
        fs::write(folder.join(FILE_NAME), text.map_err(io::Error::other)?)
    }

    /// An empty variable is unset, whatever the folder says.
    pub fn get(&self, name: &str) -> Option<OsString> {
        let value = env::var_os(name).or_else(|| self.variables.get(name).map(Into::into));
        value.filter(|value| !value.is_empty())
    }

    /// That of the `refcl` command that this process runs under.
    pub fn journal(&self) -> Option<Journal> {
        Journal::open(self.get(JOURNAL_VARIABLE)?.as_ref()).ok()
    }
}
