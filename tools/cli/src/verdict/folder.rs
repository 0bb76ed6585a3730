//! The folder through which a run reaches its processes: it holds the journal, the registration of
//! the driver and the variables.
//!
//! Tests clean and fill `TMPDIR`, so it is made elsewhere if it can be. They also run as other users,
//! so everyone may use it who knows its path. Only the run's processes do: its name is a secret,
//! inside a folder that cannot be listed.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result};
use refcl::Profile;
use refcl::internal::{Environment, Form, VARIABLES};
use refcl_checks::Ledger;
use refcl_system::files::{self, SHARED_FOLDERS, may_others, set_mode};
use refcl_system::vendors::STAND_IN;
use tempfile::TempDir;

use crate::driver;
use crate::flags::Variables;

const JOURNAL: &str = "journal.jsonl";

pub struct RunFolder {
    path: PathBuf,
    pub ledger: Ledger,
    _outer: TempDir,
}

impl RunFolder {
    pub fn create() -> Result<Self> {
        let temporary = env::temp_dir();
        let mut others = SHARED_FOLDERS.iter().map(Path::new).filter(|place| *place != temporary);
        let elsewhere = others.find_map(|place| Self::create_in(place).ok());
        let created = elsewhere.map_or_else(|| Self::create_in(&temporary), Ok);
        created.context("cannot create a temporary folder")
    }

    fn create_in(place: &Path) -> io::Result<Self> {
        let outer = tempfile::Builder::new().prefix("refcl-").tempdir_in(place)?;
        let path = outer.path().join(format!("{:016x}", RandomState::new().hash_one(())));
        set_mode(outer.path(), 0o711)?;
        fs::create_dir(&path)?;
        set_mode(&path, 0o755)?;
        let ledger = Ledger::create(&path.join(JOURNAL))?;
        Ledger::paths(&path.join(JOURNAL)).iter().try_for_each(|file| set_mode(file, 0o666))?;
        // Room for the first findings.
        files::reserve(ledger.journal_file(), 1 << 20);
        Ok(Self { path, ledger, _outer: outer })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join(JOURNAL)
    }

    /// Gives `program` refcl as its only platform, with these variables.
    pub fn select(&self, mut variables: Variables, program: &mut Command) -> Result<()> {
        self.gather_profile(&mut variables)?;
        let is_input = |form: &Form| matches!(form, Form::Input(_) | Form::NameOrInput(..));
        for name in
            VARIABLES.iter().flat_map(|it| it.1).filter(|it| is_input(&it.form)).map(|it| it.name)
        {
            if let Some(input) = variables.get(name).map(Path::new).filter(|it| it.is_absolute()) {
                variables.set(name, self.within_reach(input, &format!("{name}.toml")));
            }
        }
        let mut library = driver::library()?;
        if files::suits_libraries(&self.path)? {
            library = self.within_reach(&library, driver::FILE_NAME);
        }
        let texts =
            variables.iter().map(|(name, value)| (name.into(), value.display().to_string()));
        let write = || {
            Environment::leave(&self.path, texts.collect())?;
            STAND_IN.map(|name| fs::copy(&library, self.path.join(name))).transpose()?;
            refcl_client::select_driver(&library, &self.path, program.envs(variables.iter()))?;
            // Whatever the umask is.
            for entry in fs::read_dir(&self.path)? {
                let path = entry?.path();
                if !may_others(READ, &path) {
                    set_mode(&path, 0o644)?;
                }
            }
            io::Result::Ok(())
        };
        write().with_context(|| format!("cannot write in {}", self.path.display()))
    }

    /// A copy of a profile would not find its prelude's file, so the two become one.
    fn gather_profile(&self, variables: &mut Variables) -> Result<()> {
        let name = variables.get("REFCL_DEVICE").and_then(|it| it.to_str());
        let profile = name.and_then(|it| Profile::named(it).ok());
        if let Some(profile) = profile.filter(|it| it.prelude.is_some()) {
            let path = self.path.join("profile.toml");
            let written = fs::write(&path, profile.to_toml()?);
            written.with_context(|| format!("cannot write {}", path.display()))?;
            variables.set("REFCL_DEVICE", path);
        }
        Ok(())
    }

    /// The path of a file that the run's processes read, or of a copy if they might not get at it.
    fn within_reach(&self, file: &Path, name: &str) -> PathBuf {
        let (real, copy) = (dunce::canonicalize(file).unwrap_or(file.into()), self.path.join(name));
        let is_readable = may_others(READ, &real);
        let is_open = |path: &Path| path.ancestors().skip(1).all(|it| may_others(ENTER, it));
        if is_readable && is_open(file) && is_open(&real) && !real.starts_with(env::temp_dir()) {
            return file.into();
        }
        let is_linked = is_readable && fs::hard_link(&real, &copy).is_ok();
        // With no room for a copy, the file still serves this user.
        if is_linked || fs::copy(&real, &copy).is_ok() { copy } else { file.into() }
    }
}

const READ: u32 = 0o004;
const ENTER: u32 = 0o001;
