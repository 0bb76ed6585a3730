//! The flags that `run` and `launch` share. Each one only sets a `REFCL_*` variable, so the bare
//! library can do all that the command can, short of judging a whole run.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use refcl::Settings;
use refcl::internal::{Environment, Form, JOURNAL_VARIABLE, VARIABLES, Variable};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    pub given: Variables,
    /// Pass even if nothing was checked, or a pattern of --kernel matched no launch
    #[arg(long, help_heading = "Checks")]
    allow_empty: bool,
    /// Fail on warnings too
    #[arg(long, help_heading = "Checks")]
    strict: bool,
    /// Write this run's findings to the file that --baseline names
    #[arg(long, help_heading = "Checks")]
    pub update_baseline: bool,
    /// Write the findings to this file, as SARIF
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    pub sarif: Option<PathBuf>,
}

impl Flags {
    pub fn allows_empty(&self) -> Result<bool> {
        Ok(is_on("REFCL_ALLOW_EMPTY")? || self.allow_empty)
    }

    pub fn is_strict(&self) -> Result<bool> {
        Ok(is_on("REFCL_STRICT")? || self.strict)
    }

    /// Those of the flags, and of the environment for the rest.
    pub fn variables(&self) -> Result<Variables> {
        let mut variables = Variables::default();
        for (_, &Variable { name, ref form, .. }) in
            rows().filter(|it| it.1.name != JOURNAL_VARIABLE)
        {
            let value = self.given.get(name).map(Into::into).or_else(|| variable(name));
            let Some(value) = value.filter(|it| !it.is_empty()) else { continue };
            let is_input = match form {
                Form::NameOrInput(..) => value.as_encoded_bytes().contains(&b'.'),
                form => matches!(form, Form::Input(_)),
            };
            match is_input || matches!(form, Form::Output(..)) {
                true => variables.set(name, lasting(value, is_input)?),
                false => variables.set(name, value),
            }
        }
        variables.settings()?;
        Ok(variables)
    }
}

fn is_on(name: &str) -> Result<bool> {
    let value = variable(name).unwrap_or("0".into());
    ensure!(value == "0" || value == "1", "{name}={}: expected 0 or 1", value.display());
    Ok(value == "1")
}

/// Each with its heading.
fn rows() -> impl Iterator<Item = (&'static str, &'static Variable)> {
    VARIABLES.into_iter().flat_map(|(heading, rows)| rows.iter().map(move |row| (heading, row)))
}

/// `--check-nan` for `REFCL_CHECK_NAN`.
fn flag(&Variable { name, help, ref form }: &Variable) -> Arg {
    let long = name.trim_start_matches("REFCL_").to_lowercase().replace('_', "-");
    let flag = Arg::new(name).long(&long).help(help).action(ArgAction::Set);
    let flag = flag.value_parser(value_parser!(OsString));
    match *form {
        Form::Switch(_) => flag.num_args(0).default_missing_value("1"),
        Form::Off(_) => flag.long(format!("no-{long}")).num_args(0).default_missing_value("0"),
        Form::Choice(words, _) => flag
            .value_name(long.to_uppercase())
            .value_parser(PossibleValuesParser::new(words).map(OsString::from)),
        Form::Text(value, _) => flag.value_name(value).allow_hyphen_values(value == "OPTIONS"),
        Form::Input(_) => flag.value_name("FILE").value_hint(ValueHint::FilePath),
        Form::NameOrInput(value, _) | Form::Output(value, _) => {
            flag.value_name(value).value_hint(ValueHint::AnyPath)
        }
    }
}

impl clap::Args for Variables {
    fn augment_args(command: Command) -> Command {
        let with_flags = rows().filter(|(_, row)| !row.help.is_empty());
        command.args(with_flags.map(|(heading, row)| flag(row).help_heading(heading)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name| Some((name, matches.try_get_one::<OsString>(name).ok()??.clone()));
        Ok(Self(rows().filter_map(|(_, row)| given(row.name)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|more| self.0.extend(more.0))
    }
}

/// An empty variable is unset.
pub fn variable(name: &str) -> Option<OsString> {
    Environment::read().get(name)
}

/// A path that every process of a run can use, whichever folder it works in.
fn lasting(path: OsString, is_input: bool) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    ensure!(path.to_str().is_some(), "the path {} is not UTF-8", path.display());
    ensure!(
        !(is_input && refcl_system::files::is_pipe(&path)),
        "{} is a pipe, but it is read more than once: save it to a file",
        path.display()
    );
    Ok(path)
}

/// Values of `REFCL_*` variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variables(BTreeMap<&'static str, OsString>);

impl Variables {
    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.0.insert(name, value.into());
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(name).map(OsString::as_os_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.0.iter().map(|(name, value)| (*name, value.as_os_str()))
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(Settings::from_variables(|name| Some(self.get(name)?.to_string_lossy().into_owned()))?)
    }
}
