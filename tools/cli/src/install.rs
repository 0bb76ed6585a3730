//! `refcl install` and `refcl uninstall`: register the driver with the system's loader.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, path};

use anyhow::{Context, Result};

use crate::driver;

pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const ADVICE: &str = "the system's folders need root: try `sudo \"$(command -v refcl)\"`";

#[derive(clap::Args)]
pub struct Places {
    /// The folder where the loader looks for drivers
    #[arg(long, value_name = "FOLDER", default_value = SYSTEM_VENDORS)]
    vendors: PathBuf,
    /// The library goes in this folder's lib/refcl
    #[arg(long, value_name = "FOLDER", default_value = "/usr/local")]
    prefix: PathBuf,
}

impl Places {
    fn registration(&self) -> PathBuf {
        self.vendors.join(driver::REGISTRATION_NAME)
    }

    fn library(&self) -> io::Result<PathBuf> {
        path::absolute(self.prefix.join("lib/refcl").join(driver::FILE_NAME))
    }

    /// Fails if one of the two names has been taken by a file of another kind.
    fn check(&self) -> Result<()> {
        driver::LIBRARY.check(&self.library()?)?;
        Ok(driver::REGISTRATION.check(&self.registration())?)
    }

    pub fn install(self) -> Result<ExitCode> {
        self.check()?;
        let (source, library) = (driver::library()?, self.library()?);
        let contents =
            fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?;
        let line = driver::registration_of(&library);
        for (path, contents) in [(library, contents), (self.registration(), line)] {
            driver::write_whole(&path, &contents).map_err(advise)?;
            writeln!(io::stdout(), "wrote {}", path.display())?;
        }
        Ok(ExitCode::SUCCESS)
    }

    pub fn uninstall(self) -> Result<ExitCode> {
        self.check()?;
        for path in [self.registration(), self.library()?] {
            let outcome = match fs::remove_file(&path) {
                Ok(()) => "removed",
                Err(error) if error.kind() == ErrorKind::NotFound => "there was no",
                Err(error) => {
                    return Err(advise(
                        anyhow::Error::new(error)
                            .context(format!("cannot remove {}", path.display())),
                    ));
                }
            };
            writeln!(io::stdout(), "{outcome} {}", path.display())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn advise(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(ErrorKind::PermissionDenied) => error.context(ADVICE),
        _ => error,
    }
}
