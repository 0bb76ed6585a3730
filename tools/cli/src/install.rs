//! `refcl install` and `refcl uninstall`: register the driver with the system's loader.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, path};

use anyhow::{Context, Result};
use refcl_system::vendors;

use crate::driver;

#[derive(clap::Args)]
pub struct Places {
    /// The folder where the loader looks for drivers. On Windows, a key of the machine's registry
    #[arg(long, value_name = "FOLDER", default_value = vendors::SYSTEM_PLACE)]
    vendors: PathBuf,
    /// The library goes in this folder's lib/refcl
    #[arg(long, value_name = "FOLDER", default_value = vendors::prefix().into_os_string())]
    prefix: PathBuf,
}

impl Places {
    /// The library and its registration. Fails if a file of another kind has taken either name.
    fn paths(&self) -> Result<(PathBuf, PathBuf)> {
        let library = path::absolute(self.prefix.join("lib/refcl").join(driver::FILE_NAME))?;
        let entry = vendors::entry(&self.vendors);
        driver::LIBRARY.check(&library)?;
        driver::REGISTRATION.check(&entry)?;
        Ok((library, entry))
    }

    pub fn install(self) -> Result<ExitCode> {
        let ((library, entry), source) = (self.paths()?, driver::library()?);
        let contents =
            fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?;
        let tell = |path: &Path, written: io::Result<()>| -> Result<()> {
            written.map_err(|cause| failure("write", path, cause))?;
            Ok(writeln!(io::stdout(), "wrote {}", path.display())?)
        };
        tell(&library, refcl_system::write_whole(&library, &contents))?;
        tell(&entry, vendors::register(&self.vendors, &library))?;
        Ok(ExitCode::SUCCESS)
    }

    pub fn uninstall(self) -> Result<ExitCode> {
        let (library, entry) = self.paths()?;
        let tell = |path: &Path, removed: io::Result<()>| -> Result<()> {
            let outcome = match removed {
                Ok(()) => "removed",
                Err(cause) if cause.kind() == ErrorKind::NotFound => "there was no",
                Err(cause) => return Err(failure("remove", path, cause)),
            };
            Ok(writeln!(io::stdout(), "{outcome} {}", path.display())?)
        };
        tell(&entry, vendors::unregister(&self.vendors, &library))?;
        tell(&library, fs::remove_file(&library))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn failure(verb: &str, path: &Path, cause: io::Error) -> anyhow::Error {
    let lacks_rights = cause.kind() == ErrorKind::PermissionDenied;
    let error = anyhow::Error::new(cause).context(format!("cannot {verb} {}", path.display()));
    if lacks_rights { error.context(vendors::RIGHTS_ADVICE) } else { error }
}
